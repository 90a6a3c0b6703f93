"""Formulas on a table: the columns that they add, and conditions such as who is in the study."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from plaindx.levels import Level, level_key
from plaindx.reading.clean import clean
from plaindx.reading.dates import date_formats
from plaindx.reading.distinct import Hints
from plaindx.schema.cells import dates_in
from plaindx.schema.formulas import Formula, Spellings
from plaindx.schema.frames import Coded, Frame, Measured
from plaindx.schema.infer import infer, numeric_codes
from plaindx.schema.ranges import with_ranges
from plaindx.schema.record import ColumnRecord, Schema
from plaindx.study import Study

Typed = tuple[ColumnRecord, Coded | Measured | pl.Series]

_FEWEST_PATIENTS = 5  # A level that fewer hold is not saved.


def with_formulas(data: Any, study: Study) -> Frame:
    """The table with a column for each formula in the study. A formula may read the results of others.

    A table that lacks a formula's inputs may bring the column ready. Doing this twice changes nothing.
    """
    frame = Frame.of(data)
    formulas = {name: own.formula for name, own in study.columns.items() if own.formula and name not in frame.derived}
    if not formulas:
        return frame
    names = list(dict.fromkeys([*frame.names, *formulas]))
    records = {name: ColumnRecord(name, "number", formula=formulas.get(name)) for name in names}
    for name in formulas:
        if name in frame and not set(records[name].inputs) <= set(names):
            records[name] = ColumnRecord(name, "number")
        elif formula := records[name].parsed_formula:
            formula.check_inputs([other for other in names if other != name or name in frame])
    for record in Schema(records).select(formulas):
        if record.parsed_formula:
            typed = _inputs(record.parsed_formula, frame, study)
            values = record.parsed_formula.values(*formula_table(typed))
            saved = {name: _to_save(*both, formulas.values()) for name, both in typed.items() if name != record.name}
            frame = frame.with_column(record.name, values, saved)
    return frame


def evaluate(formula: Formula, data: Any, study: Study, *, condition: bool = False) -> pl.Series:
    """A formula's value for each row of a table, whose columns are read as the study says.

    With `condition`, each value is true, false, or null where the row does not tell.
    """
    typed = _inputs(formula, Frame.of(data), study)
    return (formula.holds if condition else formula.values)(*formula_table(typed))


def _inputs(formula: Formula, frame: Frame, study: Study) -> dict[str, Typed]:
    formula.check_inputs(frame.names)
    return {name: _input(frame, name, _for_input(study, name, formula)) for name in formula.inputs}


def _input(frame: Frame, name: str, study: Study) -> Typed:
    """A column as `infer` gives it, or as dates if it is text that holds them."""
    record, values, _ = infer(frame, name, study)
    first = [date_formats(level) for level in record.levels[:20] if isinstance(level, str)]
    if 2 * sum(map(bool, first)) <= len(first):
        return record, values
    dates, _, shown = clean(frame.series(name).cast(pl.String).alias(name), Hints(dates=study.data.dates))
    dates = dates if shown.dates else dates_in(name, dates, study.data.dates)
    return replace(record, kind="date", levels=(), dates=shown.dates), dates


def _for_input(study: Study, name: str, formula: Formula) -> Study:
    """A formula may convert its own column. The range and the levels in the study then describe its result."""
    if study.column(name).formula != formula.text:
        return study
    raw = type(study.column(name)).model_construct(missing=study.column(name).missing)
    return study.model_copy(update={"columns": {name: raw}})


def formula_table(typed: Mapping[str, Typed]) -> tuple[pl.DataFrame, Spellings]:
    """Typed columns as a formula reads them, with the spellings by which it may name their levels."""
    columns, spellings = {}, {}
    for name, (record, values) in typed.items():
        if isinstance(values, Coded):
            held = held_in_formulas(replace(record, levels=tuple(values.values)))
            columns[name] = pl.Series([None, *held.values()], strict=False).gather(values.codes)
            if record.levels and any(isinstance(level, str | bool) for level in held):
                spellings[name] = {key: held[level] for key, level in record.spellings.items()}
        else:
            columns[name] = pl.Series(values.numbers) if isinstance(values, Measured) else values
    return pl.DataFrame(columns), spellings


def held_in_formulas(record: ColumnRecord) -> dict[Level, Level]:
    """What a formula sees for each level: its code if each has one number for a code, so that sums of codes work."""
    codes = {name: number for code, name in record.codes.items() for number in numeric_codes([code])}
    if len(codes) == len(record.codes) and all(level in codes for level in record.levels):
        return {level: codes[str(level)] for level in record.levels}
    return {level: level for level in record.levels}


def _to_save(record: ColumnRecord, values: Coded | Measured | pl.Series, formulas: Iterable[str]) -> ColumnRecord:
    """An input's record with its ranges, and without the words that few patients hold and no formula names."""
    if not isinstance(values, Coded):
        return with_ranges(record, values.numbers) if isinstance(values, Measured) else record
    written = " ".join(formulas).casefold()
    return record.with_levels(
        level
        for level, count in zip(record.levels, values.counts(), strict=True)
        if count >= _FEWEST_PATIENTS or not isinstance(level, str) or f"'{level_key(level)}'" in written
    )
