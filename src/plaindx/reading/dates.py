"""Columns of dates and time stamps, in the spellings that their first cells show."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from plaindx.reading.distinct import MISSING_NOTE, Hints, tally
from plaindx.reading.notes import Note, summed
from plaindx.reading.numeric import RARE
from plaindx.reading.spellings import PADDING, is_missing_number
from plaindx.reading.table import Declared, Order

ORDERS: tuple[Order, Order] = ("day-first", "month-first")
_SIGNS = r"([-/. ]*)"
_MONTH = r"((?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_YEAR = r"(\d{4}|\d\d)"
_TIME = re.compile(r"([ t:]|, )\d\d?:\d\d(:\d\d(?:\.\d+)?)?( ?[ap]m)?(z| ?[-+]\d\d:?\d\d)?$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?")
# With points and a short year, only 01.02.20 is a date: 1.2.20 is as likely a code.
_YEAR_LAST = re.compile(rf"(?!\d\.\d\d?\.\d\d$)\d\d?([-/.]|\. )\d\d?\1{_YEAR}")
_DAY_THEN_NAME = re.compile(rf"\d\d?{_SIGNS}{_MONTH}([-/., ]*){_YEAR}", re.IGNORECASE)
_NAME_THEN_DAY = re.compile(rf"{_MONTH}{_SIGNS}\d\d?([-/., ]+){_YEAR}", re.IGNORECASE)
_LONGEST = 48
_MOST_SHAPES = 60
_ASSUMPTIONS = (
    ("^%d..?%m", "the day first"),
    ("^%m.%d", "the month first"),
    ("%y", "two-digit years from 1970 to 2069"),
    ("%#z", "times in UTC"),
)
_NO_ORDER = (
    "dates stay text, because the cells do not settle the order of day and month. "
    'Write dates = "day-first" or "month-first" under [data]'
)


def date_formats(text: str) -> tuple[str, str] | None:
    """The format of a date or a time stamp if the day comes first, and if the month does. Often they are one."""
    if not 6 <= len(text) <= _LONGEST or not text.isascii():
        return None
    time = _TIME.search(text)
    formats = _day_formats(text[: time.start()] if time else text)
    if formats is None or time is None:
        return formats
    lead, seconds, half, zone = time.groups("")
    clock = lead + ("%I:%M" if half else "%H:%M") + (seconds and ":%S%.f")
    clock += (half and f"{half[:-2]}%p") + (zone and "%#z")
    return formats[0] + clock, formats[1] + clock


def _day_formats(text: str) -> tuple[str, str] | None:
    if match := _YEAR_LAST.fullmatch(text):
        sign, year = match[1], _year(match[2])
        return sign.join(["%d", "%m", year]), sign.join(["%m", "%d", year])
    if match := _YEAR_FIRST.fullmatch(text):
        only = match[1].join(["%Y", "%m", "%d"])
    elif match := _DAY_THEN_NAME.fullmatch(text):
        only = f"%d{match[1]}{_month(match[2])}{match[3]}{_year(match[4])}"
    elif match := _NAME_THEN_DAY.fullmatch(text):
        only = f"{_month(match[1])}{match[2]}%d{match[3]}{_year(match[4])}"
    else:
        return None
    return only, only


def _year(digits: str) -> str:
    return "%Y" if len(digits) == 4 else "%y"


def _month(name: str) -> str:
    return "%b" if len(name) == 3 else "%B"


def parse_dates(cells: pl.Series, formats: Sequence[str]) -> pl.Series:
    """Each cell in the first of the formats that fits it, or null. Stamps with a time zone are in UTC."""
    stamps = pl.repeat(None, len(cells), dtype=pl.Datetime("us"), eager=True)
    for spelling in formats:
        if stamps.null_count() > cells.null_count():
            found = cells.str.to_datetime(spelling, time_unit="us", strict=False).dt.replace_time_zone(None)
            stamps = stamps.fill_null(found.set(found < datetime(1000, 1, 1), None))  # %Y also takes two digits.
    return stamps


def formats_in(cells: pl.Series) -> dict[Order, list[str]]:
    """The formats that these unpadded cells show, for each order of day and month."""
    shapes = cells.drop_nulls().str.replace_all("[0-9]", "1").unique(maintain_order=True).head(_MOST_SHAPES)
    found = list(filter(None, map(date_formats, shapes)))
    return {order: list(dict.fromkeys(both[place] for both in found)) for place, order in enumerate(ORDERS)}


def customary_order(formats: dict[Order, list[str]]) -> Order | None:
    """Day first, if every format that could be read both ways has points, as in 01.02.2020."""
    return "day-first" if all("%m." in own or own in formats["day-first"] for own in formats["month-first"]) else None


class DateCleaner:
    """Day and month come in the order that the study names, or else in the only one that fits every cell."""

    def __init__(self, name: str, hints: Hints, formats: dict[Order, list[str]]) -> None:
        self._name, self._hints, self._formats = name, hints, formats
        given = hints.dates or customary_order(formats)
        self._odd: dict[Order, Counter[str]] = {order: Counter() for order in ORDERS if given in (None, order)}
        self._filled, self._has_times = 0, False
        self.declared = Declared()

    def parse(self, cells: pl.Series) -> dict[Order, pl.Series]:
        bare = cells.str.strip_chars(PADDING)
        return {order: parse_dates(bare, self._formats[order]) for order in self._odd}

    def add(self, cells: pl.Series, readings: dict[Order, pl.Series]) -> None:
        self._filled += cells.count()
        for order, stamps in readings.items():
            self._has_times |= bool((stamps != stamps.dt.truncate("1d")).any())
            self._odd[order].update(tally(cells.filter(stamps.is_null()).str.strip_chars(PADDING)))

    def settle(self) -> list[Note] | None:
        best, *others = sorted(self._odd, key=lambda order: self._odd[order].total())
        odd = self._odd[best]
        missing = sum(n for text, n in odd.items() if is_missing_number(text) or self._hints.is_code(text))
        strays, dates = odd.total() - missing, self._filled - odd.total()
        if not dates or strays > RARE * (strays + dates):
            return None
        if any(not odd.keys() < self._odd[other].keys() for other in others):
            return [Note(_NO_ORDER, self._name, dates, True, "dates", ORDERS)]
        self.declared = Declared(dates=best)
        facts = [fact for sign, fact in _ASSUMPTIONS if any(re.search(sign, own) for own in self._formats[best])]
        return summed(
            [
                Note(f"dates were read with {' and '.join(facts)}", self._name, dates if facts else 0),
                Note(MISSING_NOTE, self._name, missing - odd[""]),
                Note("text among dates was read as missing", self._name, strays, caution=True),
            ]
        )

    def convert(self, cells: pl.Series, readings: dict[Order, pl.Series]) -> pl.Series:
        if (order := self.declared.dates) is None:
            return cells.str.strip_chars(PADDING).set(~cells.str.contains("[0-9]"), None)
        return readings[order] if self._has_times else readings[order].cast(pl.Date)
