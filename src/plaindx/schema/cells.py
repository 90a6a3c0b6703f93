"""One new cell as a value, by its column's record alone."""

import math
import unicodedata
from typing import Any

import polars as pl

from plaindx.levels import Level, level_key
from plaindx.reading.dates import ORDERS, customary_order, formats_in, parse_dates
from plaindx.reading.notes import Ambiguity
from plaindx.reading.numerals import FLAGS, TIME_OR_VOLUME, TIMES, Numeral, parse_numeral, unit_key, within_bound
from plaindx.reading.spellings import PADDING, is_missing, is_missing_number, means_zero
from plaindx.reading.table import Order
from plaindx.schema.measures import measure_of
from plaindx.schema.record import ColumnRecord

# Why a cell was not believed. Each is also the text of a note.
UNREADABLE = "cells that hold no number or date were not used"
OTHER_UNIT = "numbers that are written with another unit were not used"
IMPLAUSIBLE = "numbers outside the plausible range were not used"
CODE = "numbers such as 999, -9 and 0, which look like codes for not known, were not used"
ZERO = "zeros, which this measurement cannot be, were not used"
UNKNOWN = "values that the model does not know were not used"


def level_in(cell: Level, record: ColumnRecord) -> tuple[Level | None, str | None]:
    """The level that a cell stands for, or None if it is missing; and the reason if it was not believed."""
    if isinstance(cell, str):
        cell = cell.strip(PADDING)
    if level_key(cell) in map(level_key, record.missing):
        return None, None
    if (level := record.level_of(cell)) is not None:
        return level, None
    if isinstance(cell, str):
        if (is_missing if record.levels and isinstance(record.levels[0], str) else is_missing_number)(cell):
            return None, None
        numeral = parse_numeral(cell)  # As in 1,0 for the level 1.
        plain = numeral.with_comma if numeral and not (numeral.bound or numeral.unit or numeral.doubt) else None
        level = record.level_of(unicodedata.normalize("NFKC", cell).removesuffix(".") if plain is None else plain)
    if not record.levels:
        return cell, None
    return level, UNKNOWN if level is None else None


def number_in(cell: Any, record: ColumnRecord, decimal: str | None) -> tuple[float, str | None]:
    """The number in a cell, or NaN; and the reason if it was not believed. Its range is not judged here."""
    if not isinstance(cell, str):
        return float(cell), None
    text = cell.strip(PADDING)
    if is_missing_number(text) or level_key(text) in map(level_key, record.missing):
        return math.nan, None
    if (numeral := parse_numeral(text)) is None:
        return (0.0, None) if means_zero(text, record.name) else (math.nan, UNREADABLE)
    if numeral.unit and not _is_own_unit(numeral.unit, record):
        return math.nan, OTHER_UNIT
    value = numeral.with_comma if _decimal_mark(numeral, record, decimal) == "," else numeral.with_point
    assert value is not None
    return float(within_bound(value, numeral.bound)), None


def _decimal_mark(numeral: Numeral, record: ColumnRecord, decimal: str | None) -> str:
    """1,234 has two readings, a thousandfold apart. Unless the study says which, it is the one nearer the usual."""
    if mark := numeral.proves or decimal:
        return mark
    if numeral.doubt != "," or not (bounds := record.usual or record.plausible):
        return "."
    return "," if abs(numeral.with_comma or 0) * 30 > sum(map(abs, bounds)) / 2 else "."


def _is_own_unit(written: str, record: ColumnRecord) -> bool:
    """Where training gave no unit, it must go with the column's heading or label, or be % for values up to 100.

    A record with no range says nothing of its scale, so any unit will do unless its heading is of a time.
    """
    if written in FLAGS and not TIME_OR_VOLUME.search(f"{record.name} {record.unit}".replace("_", " ")):
        return True
    if record.unit:
        return unit_key(written) == unit_key(record.unit)
    words = "".join(c if c.isalnum() or c in "/%" else " " for c in f"{record.name} {record.label or ''}").split()
    measure, highest = measure_of(record.name), (record.plausible or (0, math.inf))[1]
    units = set(map(unit_key, (*words, *(measure.units if measure.limits and highest <= measure.limits[1] else ()))))
    if "age" in units and units.isdisjoint(TIMES):
        units.add("years")
    if record.plausible is None and units.isdisjoint(TIMES):
        return True
    return unit_key(written) in units or (written == "%" and 2 < (record.usual or (0, 0))[1] <= 120)


def dates_in(name: str, cells: pl.Series, order: Order | None) -> pl.Series:
    """Text cells as time stamps, null where there is none. Raises Ambiguity unless the order of day and month is sure.

    It is sure where each cell can be read only one way, or where `order` is given and no cell contradicts it.
    """
    cells = cells.cast(pl.String).str.strip_chars(PADDING)
    formats = formats_in(cells)
    order = order or customary_order(formats)
    first, second = (parse_dates(cells, formats[own]) for own in sorted(ORDERS, key=lambda own: own != order))
    if (first.is_null() & second.is_not_null() if order else first != second).any():
        raise Ambiguity(
            f"Column {name!r} holds dates whose order of day and month is not sure. In the study (--study), "
            'under [data], write dates = "day-first" or dates = "month-first".',
            "dates",
            ORDERS,
            name,
        )
    return first.fill_null(second)
