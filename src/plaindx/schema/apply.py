"""New patients' cells become values by a saved schema. No row's values depend on another row."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.errors import PlaindxError, suggest
from plaindx.levels import level_key
from plaindx.reading.clean import plain_numbers
from plaindx.reading.spellings import PADDING, is_missing_number
from plaindx.schema import cells
from plaindx.schema.derive import formula_table
from plaindx.schema.frames import Coded, Frame, Measured, Numbers, as_coded, of_polars, recode
from plaindx.schema.infer import numeric_codes
from plaindx.schema.record import ColumnRecord, Schema
from plaindx.schema.tally import FAR, Tallies, Tally
from plaindx.study import DataSettings

Mask = NDArray[np.bool_]
Values = Coded | Measured | pl.Series

_NO_SETTINGS = DataSettings.model_construct()


@dataclass(frozen=True)
class Applied:
    """New patients' values.

    Attributes:
        values: By column: Coded by the record's levels, Measured, or a Series of dates.
        doubted: For each column that has any, the rows whose value was not believed and is now missing.
        tallies: The counts from which notes and refusals follow.
    """

    n_rows: int
    values: dict[str, Values]
    doubted: dict[str, Mask]
    tallies: Tallies

    def flags(self) -> pl.Series:
        """For each row, the columns whose value was not believed, parted by "; ". It is "" where all were."""
        named = [pl.when(pl.Series(rows)).then(pl.lit(name)) for name, rows in self.doubted.items()]
        if not named:
            return pl.repeat("", self.n_rows, eager=True).alias("flags")
        return pl.select(flags=pl.concat_str(named, separator="; ", ignore_nulls=True)).to_series()


def needed(schema: Schema, names: Iterable[str], available: Collection[str]) -> list[str]:
    """The columns that are read, from a table that has those `available`, to give the columns `names`.

    A formula is worked out where the table has its inputs, and else the table must bring the column ready.
    Raises PlaindxError if it has neither.
    """
    found: list[str] = []
    available = available if isinstance(available, dict) else dict.fromkeys(available)
    for name in names:
        if _is_worked_out(schema, name, available):
            inputs = schema[name].inputs
            found += [name] * (name in inputs) + needed(schema, (own for own in inputs if own != name), available)
        elif name in available:
            found.append(name)
        else:
            hint = hint if (hint := suggest(name, available)).startswith("Did") else ""
            raw = f", or the columns of its formula, {schema[name].formula}" if schema[name].formula else ""
            raise PlaindxError(
                f"The model needs the column {name!r}, which this table lacks. Add or rename it{raw}. {hint}".strip()
            )
    return list(dict.fromkeys(found))


def _is_worked_out(schema: Schema, name: str, available: Collection[str]) -> bool:
    inputs = schema[name].inputs
    return bool(inputs) and all(
        own in available or (own != name and _is_worked_out(schema, own, available)) for own in inputs
    )


def apply(schema: Schema, data: Any, names: Iterable[str], settings: DataSettings | None = None) -> Applied:
    """The values of the columns `names` in a frame of any type, whether it holds raw cells or numbers.

    `settings` may give the decimal mark and the order of dates. No column is refused here: see `Tallies.check`.
    """
    frame, names = Frame.of(data), list(names)
    needed(schema, names, frame.names)
    reader = _Reader(schema, frame, settings or _NO_SETTINGS)
    values = {name: reader.values(name) for name in names}
    return Applied(frame.n_rows, values, reader.doubted, Tallies(reader.tallies))


class _Reader:
    def __init__(self, schema: Schema, frame: Frame, settings: DataSettings) -> None:
        self._schema, self._frame, self._settings = schema, frame, settings
        self._values: dict[str, Values] = {}
        self.doubted: dict[str, Mask] = {}
        self.tallies: dict[str, Tally] = {}

    def values(self, name: str) -> Values:
        if name not in self._values:
            record = self._schema[name]
            if record.parsed_formula and _is_worked_out(self._schema, name, self._frame.names):
                typed = {own: self._input(record, own) for own in record.inputs}
                table = Frame(record.parsed_formula.values(*formula_table(typed)).alias(name).to_frame())
            else:
                table = self._frame
            self._values[name] = self._read(record, table)
        return self._values[name]

    def _dates(self, record: ColumnRecord, raw: pl.Series, tally: Tally) -> pl.Series:
        if raw.dtype in (pl.Date, pl.Datetime, pl.Duration):
            return raw
        texts = raw.cast(pl.String)
        dates = cells.dates_in(record.name, texts, self._settings.dates or record.dates)
        codes = set(map(level_key, record.missing))
        odd = texts.filter(dates.is_null()).drop_nulls().unique()
        wrong = [text for text in odd if not is_missing_number(text.strip(PADDING)) and level_key(text) not in codes]
        self._doubt(texts.is_in(wrong).fill_null(False).to_numpy(), cells.UNREADABLE, tally)
        tally.filled = dates.count() + tally.doubted.total()
        return dates

    def _input(self, record: ColumnRecord, name: str) -> tuple[ColumnRecord, Values]:
        if name != record.name:
            return self._schema[name], self.values(name)
        raw = self._frame.column(name)  # The formula converts its own column, and the record describes the result.
        is_text = isinstance(raw, Coded) and "'" in str(record.formula)
        plain = ColumnRecord(name, "category" if is_text else "number", missing=record.missing)
        return plain, self._read(plain, self._frame)

    def _read(self, record: ColumnRecord, table: Frame) -> Values:
        name = record.name
        tally = self.tallies[name] = Tally(record, table.n_rows)
        if record.kind == "date":
            return self._dates(record, table.series(name), tally)
        if record.kind == "number" and (texts := table.texts(name)) is not None:
            plain = plain_numbers(texts, self._settings.decimal_of(name) or ".")  # The others are read one by one.
            numbers = plain.to_numpy()
            if plain.null_count() > texts.null_count():
                odd = np.isnan(numbers)
                rest = of_polars(texts.filter(pl.Series(odd)))
                assert isinstance(rest, Coded)
                codes = np.zeros(len(texts), rest.codes.dtype)
                codes[odd] = rest.codes
                numbers = np.fmax(numbers, self._numbers(record, Coded(codes, rest.values), tally))
            return Measured(self._believed(record, numbers, tally))
        if (raw := table.column(name)) is None:
            raise PlaindxError(f"Column {name!r} holds dates, times or lists, where the model expects none.")
        if record.kind == "category":
            return self._levels(record, raw if isinstance(raw, Coded) else as_coded(raw.numbers), tally)
        return Measured(self._believed(record, self._numbers(record, raw, tally), tally))

    def _levels(self, record: ColumnRecord, raw: Coded, tally: Tally) -> Coded:
        read = [(None, None) if cell is None else cells.level_in(cell, record) for cell in raw.values]
        levels = list(record.levels or dict.fromkeys(level for level, _ in read if level is not None))
        counts = raw.counts()
        filled = [place for place, meaning in enumerate(read) if meaning != (None, None) and counts[place]]
        tally.filled = int(counts[filled].sum())
        tally.spellings = frozenset(level_key(raw.values[place]) for place in filled[:50])
        self._doubt_cells(raw, [reason for _, reason in read], tally)
        places: dict[Any, int] = {level: place for place, level in enumerate(levels, 1)}
        return Coded(recode(raw.codes, [places.get(level, 0) for level, _ in read], len(levels)), levels)

    def _numbers(self, record: ColumnRecord, raw: Any, tally: Tally) -> Numbers:
        if isinstance(raw, Measured):
            return raw.numbers
        decimal = self._settings.decimal_of(record.name)
        read = [(np.nan, None) if cell is None else cells.number_in(cell, record, decimal) for cell in raw.values]
        self._doubt_cells(raw, [reason for _, reason in read], tally)
        tally.filled = tally.doubted.total()
        return np.array([np.nan, *(number for number, _ in read)]).take(raw.codes)

    def _doubt_cells(self, raw: Coded, reasons: list[str | None], tally: Tally) -> None:
        for reason in sorted(set(filter(None, reasons))):
            self._doubt(np.array([False, *(own == reason for own in reasons)]).take(raw.codes), reason, tally)

    def _doubt(self, rows: Mask, reason: str, tally: Tally) -> None:
        if count := np.count_nonzero(rows):
            tally.doubted += Counter({reason: int(count)})
            self.doubted[tally.record.name] = rows | self.doubted.get(tally.record.name, False)

    def _believed(self, record: ColumnRecord, numbers: Numbers, tally: Tally) -> Numbers:
        if record.missing and (codes := numeric_codes(record.missing)):
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        tally.filled += int(np.count_nonzero(numbers == numbers))
        tally.highest = float(np.fmax.reduce(numbers, initial=-np.inf))
        lowest = np.fmin.reduce(numbers, initial=np.inf)
        low, high = record.plausible or (-np.finfo(float).max, np.finfo(float).max)
        codes = [code for code in record.suspect if lowest <= code <= tally.highest]
        if codes or lowest < low or tally.highest > high:
            outside, is_code = (numbers < low) | (numbers > high), np.isin(numbers, codes)
            self._doubt(is_code, cells.CODE, tally)
            self._doubt(outside & (numbers != 0), cells.IMPLAUSIBLE, tally)
            self._doubt(outside & (numbers == 0), cells.ZERO, tally)
            numbers = np.where(outside | is_code, np.nan, numbers)
        if record.typical:
            logs = np.log(numbers[numbers > 0])
            tally.positive, tally.log_sum, tally.log_squares = len(logs), float(logs.sum()), float((logs**2).sum())
        if record.usual:
            low, high = record.usual
            unusual = numbers[(numbers < low) | (numbers > high)]
            is_far = (unusual > FAR * high) | ((unusual > 0) & (FAR * unusual < low)) if low >= 0 else False
            tally.unusual, tally.far = int(np.count_nonzero(unusual)), int(np.count_nonzero(is_far))
        return numbers
