"""The whole table encoded for the audit: its findings, and also the ids and dates that tell its patients apart."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from plaindx.cohort.audit import screen
from plaindx.cohort.audit.codes import codes_in, plain_levels, unknown_outcomes
from plaindx.cohort.audit.entry import AuditEntry, Unusable
from plaindx.cohort.audit.headings import Heading, heading_of
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Numbers
from plaindx.cohort.encode import encode
from plaindx.cohort.rare import FEWEST_PATIENTS, without_rare_classes
from plaindx.errors import PlaindxError
from plaindx.levels import level_key
from plaindx.reading.spellings import SOFTWARE_MISSING
from plaindx.schema.derive import with_formulas
from plaindx.schema.frames import Frame
from plaindx.schema.record import Schema
from plaindx.study import ColumnSettings, Study

_LARGE, _FIRST_ROWS = 100_000, 20_000
_MANY_LEVELS = 1000
_MOST_IGNORED_CELLS = 2_000_000


class Intake(NamedTuple):
    """A whole table, ready for the audit.

    Attributes:
        frame: The table, with the columns that the study's formulas add.
        table: Every row, encoded, with `sites`. A column of dates, or of very many names or ids, has a stand-in that
            says only which rows share a value.
        set_aside: Why each such stand-in can be no predictor.
        study: The study, with the codes for "not known" that were found added to its columns' `missing`.
        entries: One for each column with such codes.
    """

    frame: Frame
    table: Cohort
    set_aside: dict[str, Unusable]
    study: Study
    entries: list[AuditEntry]


def intake(data: Any, study: Study) -> Intake:
    """Encode a Polars, pandas or lazy frame. Columns that hold codes for "not known" are read again without them."""
    frame = with_formulas(data, study)
    table, set_aside = _whole_table(frame, study)
    names = [name for name in table.columns if name not in set_aside and _may_have_codes(name, frame, study)]
    entries = codes_in(table[name] for name in names)
    for name in study.with_role("target"):  # With a follow-up time, a patient who was lost still counts until then.
        entries += unknown_outcomes(table[name]) if name in names and not study.column(name).time else []
    entries = [entry for entry in entries if not _are_named(entry, study)]
    if not entries:
        return Intake(frame, table, set_aside, study, [])
    settings = dict(study.columns)
    for entry in entries:
        own = study.column(entry.columns[0])
        settings[entry.columns[0]] = own.model_copy(
            update={"missing": (*own.missing, *entry.levels, *plain_levels(entry.values))}
        )
    study = study.model_copy(update={"columns": settings})
    if frame.derived:  # A formula may have read one of the codes.
        frame = with_formulas(data, study)
        return Intake(frame, *_whole_table(frame, study), study, entries)
    mended = encode(frame, study, [entry.columns[0] for entry in entries])
    schema = Schema(table.schema.records | mended.schema.records)
    table = replace(table, columns=table.columns | mended.columns, schema=schema)
    return Intake(frame, table, set_aside, study, entries)


def _may_have_codes(name: str, frame: Frame, study: Study) -> bool:
    """Not if the study says which values are right, nor in an id, a site or the result of a formula."""
    own = study.column(name)
    if own.range or own.levels or own.formula or name in study.bookkeeping:
        return False
    return heading_of(name) not in (Heading.PATIENT_ID, Heading.ID) and name in frame


def _are_named(entry: AuditEntry, study: Study) -> bool:
    """Whether the study gives one of the suspected codes a meaning."""
    own = study.column(entry.columns[0])
    named = map(level_key, (*(own.positive or ()), *own.must_not_miss, *own.codes))
    return not set(named).isdisjoint(map(level_key, (*entry.values, *entry.levels)))


def _whole_table(frame: Frame, study: Study) -> tuple[Cohort, dict[str, Unusable]]:
    if not frame.n_rows or not frame.names:
        raise PlaindxError("The table is empty: it has no patients. Check the file, and the sheet if it has several.")
    study.check_names(frame.names)
    design, settings = study.design, dict(study.columns)
    if design.site is not None:
        settings[design.site] = study.column(design.site).model_copy(update={"kind": "category", "cuts": None})
    needed = [*study.bookkeeping, *design.subgroups, *(own.time for own in settings.values() if own.time)]
    ids = {n for n in frame.names if n == design.patient_id or heading_of(n) is Heading.PATIENT_ID}
    # A user who ignores an id has not said that its rows are different patients.
    ignored = [name for name, own in settings.items() if own.role == "ignore" and name not in needed]
    settings |= {name: ColumnSettings(role="ignore", missing=settings[name].missing) for name in ignored}
    skipped = set(ignored) - ids if len(ignored) * frame.n_rows > _MOST_IGNORED_CELLS else set()
    names, study = [n for n in frame.names if n not in skipped], study.model_copy(update={"columns": settings})

    set_aside = _at_a_glance(frame, study, [name for name in names if name == design.patient_id or name not in needed])
    cohort = encode(frame, study, [name for name in names if name not in set_aside])
    dates = [name for name in names if name not in cohort.columns and name not in set_aside]
    if dated := [name for name in needed if name in dates]:
        raise PlaindxError(
            f"{dated[0]!r} holds dates or lists, which cannot be ids, sites, subgroups, a subset or a length of "
            "follow-up. Make it text, or work out a number from it with a formula."
        )
    too_long = [column.name for column in cohort if column.name in ids and _is_rounded(column)]
    columns = cohort.columns | {name: _stand_in(frame, name, study) for name in (*set_aside, *dates, *too_long)}
    sites = columns[design.site] if design.site else None
    assert not isinstance(sites, Number)
    # A site of two patients would be named, and count as much as any other. A column of only such is refused later.
    if sites is not None and np.count_nonzero(sites.counts() >= FEWEST_PATIENTS) > 1:
        sites = without_rare_classes(sites, np.arange(frame.n_rows), None, ColumnSettings())
    return replace(cohort, columns=columns, sites=sites), set_aside | dict.fromkeys(dates, "date")


def _at_a_glance(frame: Frame, study: Study, names: list[str]) -> dict[str, Unusable]:
    """In a large table, names and text ids are recognised from the first rows, since encoding them takes longest."""
    if frame.n_rows < _LARGE or isinstance(frame.data, np.ndarray):
        return {}
    head = encode(frame.head(_FIRST_ROWS), study, [name for name in names if _is_undeclared(study.column(name))])
    many = (column for column in head if isinstance(column, Category) and len(column.levels) > _MANY_LEVELS)
    return {column.name: reason for column in many if (reason := screen.looks_like(column, _FIRST_ROWS))}


def _is_undeclared(settings: ColumnSettings) -> bool:
    return settings.role in (None, "ignore") and not (settings.missing_as_value or settings.levels or settings.cuts)


def _is_rounded(ids: Column) -> bool:
    """Whether the numbers are too long for a float, which would make neighbours one patient."""
    if isinstance(ids, Number):
        return bool((ids.numbers >= 2**53).any())
    return any(not isinstance(level, str) and level >= 2**53 for level in ids.levels[-1:])


def _stand_in(frame: Frame, name: str, study: Study) -> Number:
    """Numbers that are equal where the cells are, exactly however long those are. They are worked out on each use."""
    missing = ["", "none", "<na>", *map(level_key, (*SOFTWARE_MISSING, *study.column(name).missing))]

    def ranks() -> Numbers:
        cells = frame.series(name)
        if cells.dtype.is_temporal():
            return cells.to_physical().cast(pl.Float64).to_numpy()
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            return np.full(len(cells), np.nan)
        text = cells.cast(pl.String).str.strip_chars()
        absent = text.str.to_lowercase().is_in(missing).fill_null(True).to_numpy()
        return np.where(absent, np.nan, text.rank("dense").to_numpy())

    return Number(name, ranks)
