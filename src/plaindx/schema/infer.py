"""Deciding what the columns of a training table mean: each one's kind, levels, unit and values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from plaindx.errors import PlaindxError
from plaindx.levels import Level, answers_among, level_key, level_text, match_levels, number_text
from plaindx.reading.distinct import Distinct, Hints
from plaindx.reading.levels import meanings_of
from plaindx.reading.notes import Note
from plaindx.reading.numerals import unit_key
from plaindx.reading.order import order_levels
from plaindx.reading.table import Declared
from plaindx.schema.frames import Coded, Frame, Measured, Numbers, as_coded, recode
from plaindx.schema.record import ColumnRecord, Kind
from plaindx.study import Study

_MISSING_CODES = "the study's missing codes were read as missing"
_MOST_CODES = 5  # Whole numbers with so few values are codes, such as a pain type from 1 to 4.
_MOST_CLASS_CODES = 20
_NOTHING = Declared()
_SAYS_NO = answers_among(["yes", "no"]) | dict.fromkeys(("x", "+", "✓", "✔"), 0) | {"-": 1}


class Inferred(NamedTuple):
    """One column: its record, without ranges; its values; and a note of each reinterpretation.

    `values` are Coded for a category, by the record's levels, Measured for a number, and a Series for a date.
    """

    record: ColumnRecord
    values: Coded | Measured | pl.Series
    notes: list[Note]


def infer(frame: Frame, name: str, study: Study, *, guess: bool = True) -> Inferred:
    """Settle what one column means, by the study, then by what its file declares, then by its cells.

    With `guess`, text is cleaned as in a file, and whole numbers with few values become a category.
    Without it, as for estimators, a column's type is its kind unless the study says otherwise.
    """
    return _Inference(frame, name, study, guess).result()


def numeric_codes(missing: Iterable[Level]) -> list[float]:
    """Those of a column's missing codes that are numbers."""
    return [float(key) for key in map(level_key, missing) if _is_number(key)]


def is_tick_box(levels: Sequence[Level]) -> bool:
    """Whether a column with these levels holds only a mark for yes, such as `x` or 1, so that a blank may mean no."""
    return len(levels) == 1 and _SAYS_NO.get(level_key(levels[0])) == 0


class _Inference:
    def __init__(self, frame: Frame, name: str, study: Study, guess: bool) -> None:
        self.frame, self.name, self.study, self.guess = frame, name, study, guess
        self.settings = settings = study.column(name)
        self.declared = _NOTHING if name in frame.derived else frame.declared.get(name, _NOTHING)
        self.codes, self.unit = self.declared.codes | settings.codes, self.declared.unit
        unknown = (code for code in self.declared.missing if level_text(code) not in settings.codes)
        self.missing = tuple(dict.fromkeys((*settings.missing, *unknown)))
        is_category = settings.levels or (self.codes and not settings.kind)
        self.kind = "number" if settings.cuts else "category" if is_category else settings.kind
        self.notes: list[Note] = []

    def result(self) -> Inferred:
        raw = self.frame.column(self.name)
        typed = self._interpreted(raw) if isinstance(raw, Coded) else raw
        if typed is None:
            return Inferred(self._record("date", dates=self.declared.dates), self.frame.series(self.name), self.notes)
        typed = self._of_numbers(typed) if isinstance(typed, Measured) else typed
        if isinstance(typed, Measured):
            return Inferred(self._record("number", plausible=self.settings.range), typed, self.notes)
        typed = self._in_declared_order(self._named(typed))
        if self.settings.missing_as_value and is_tick_box(typed.values):
            # The finding is that the cell is filled. Another table may write "no" where this one leaves it blank.
            self.missing = tuple(dict.fromkeys((*self.missing, *(word for word, no in _SAYS_NO.items() if no))))
        return Inferred(self._record("category", levels=tuple(typed.values), codes=self.codes), typed, self.notes)

    def _record(self, kind: Kind, **known: Any) -> ColumnRecord:
        settings, declared = self.settings, self.declared
        unit = settings.unit or self.unit
        if unit and self.unit and unit_key(unit) != unit_key(self.unit):
            self.notes.append(Note(f"the study's unit is {unit}, but the file's is {self.unit}", self.name, None, True))
        formula = settings.formula if self.name in self.frame.derived else None
        return ColumnRecord(
            self.name, kind, settings.label or declared.label, unit, missing=self.missing, formula=formula, **known
        )

    def _note(self, text: str, count: Any, caution: bool = False) -> None:
        if count:
            self.notes.append(Note(text, self.name, int(count), caution))

    def _interpreted(self, raw: Coded) -> Coded | Measured:
        values = self._without_missing_codes(raw)
        if (self.guess and not raw.declared and not self.frame.cleaned) or self.kind == "number":
            values = self._cleaned(raw, values)
        known = [value for value in values if value is not None]
        if (self.kind == "number" or not raw.declared) and not any(isinstance(value, str) for value in known):
            numbers = np.array([None, *values], np.float64).take(raw.codes)
            return Measured(numbers, integers=all(isinstance(value, int) for value in known))
        if self.kind == "number":
            word = next((value for value in known if isinstance(value, str) and not _is_number(value)), known[0])
            raise PlaindxError(
                f"Column {self.name!r} should hold numbers, but holds text such as {word!r}. "
                "Correct it, list it under the column's missing codes, or make the column a category."
            )
        if raw.declared:
            levels: list[Any] = [value if isinstance(value, Level) else str(value) for value in known]
            ordered = raw.ordered or _in_natural_order(tuple(levels))
        else:
            natural, ordered = _ordered(tuple(dict.fromkeys(known)))
            levels = list(natural)
        places = dict(zip(known if raw.declared else levels, range(1, len(levels) + 1), strict=True))
        unchanged = levels == raw.values
        codes = raw.codes if unchanged else recode(raw.codes, [places.get(v, 0) for v in values], len(levels))
        return Coded(codes, levels, raw.declared, ordered)

    def _without_missing_codes(self, raw: Coded) -> list[Any]:
        if not self.missing:
            return raw.values
        keys = set(map(level_key, self.missing))
        gone = [value is not None and level_key(value) in keys for value in raw.values]
        self._note(_MISSING_CODES, raw.counts()[np.flatnonzero(gone)].sum())
        return [None if is_gone else value for value, is_gone in zip(raw.values, gone, strict=True)]

    def _cleaned(self, raw: Coded, values: list[Any]) -> list[Any]:
        texts = [place for place, value in enumerate(values) if isinstance(value, str)]
        hints = Hints.of(self.study, self.name)
        column = Distinct(self.name, [values[place] for place in texts], lambda: raw.counts()[texts].tolist(), hints)
        replaced = dict(zip(texts, meanings_of(column), strict=True))
        self.notes += column.notes
        self.unit = self.unit or column.unit
        return [replaced.get(place, value) for place, value in enumerate(values)]

    def _of_numbers(self, raw: Measured) -> Coded | Measured:
        numbers = raw.numbers
        if (infinite := np.isinf(numbers)).any():
            if not self.guess:
                raise PlaindxError(f"Column {self.name!r} holds infinity. Use NaN for a missing value.")
            numbers = self._blank(numbers, infinite, "infinite values were read as missing")
        if self.missing and (codes := numeric_codes(self.missing)):
            numbers = self._blank(numbers, np.isin(numbers, codes), _MISSING_CODES)
        if self.settings.range:
            low, high = self.settings.range
            text = f"values outside the range {number_text(low)} to {number_text(high)} were read as missing"
            numbers = self._blank(numbers, (numbers < low) | (numbers > high), text, caution=True)
        guesses = self.guess and not self.kind
        coded = as_coded(numbers) if self.kind == "category" else self._as_codes(numbers) if guesses else None
        if coded is None:
            return raw if numbers is raw.numbers else Measured(numbers, raw.integers)
        whole = raw.integers or (self.guess and all(value.is_integer() for value in coded.values))
        return Coded(coded.codes, list(map(int, coded.values)) if whole else coded.values, ordered=self.kind is None)

    def _blank(self, numbers: Numbers, gone: Any, text: str, caution: bool = False) -> Numbers:
        self._note(text, gone.sum(), caution)
        return np.where(gone, np.nan, numbers)

    def _as_codes(self, numbers: Numbers) -> Coded | None:
        """The column as a category, if it holds a few whole numbers."""
        most = _MOST_CLASS_CODES if self.settings.role == "target" else _MOST_CODES
        first = {value for value in numbers[:64].tolist() if value == value}  # Enough to rule out most measurements.
        if self.settings.role == "comparator" or len(first) > most or not all(map(float.is_integer, first)):
            return None
        coded = as_coded(numbers, first)
        n_values = len(coded.values)
        few = n_values <= 2 or (n_values <= most and np.count_nonzero(coded.codes) >= 4 * n_values)
        return coded if few and n_values and all(map(float.is_integer, coded.values)) else None

    def _named(self, column: Coded) -> Coded:
        """Codes give way to their names, in the order in which the study lists them. Codes may share a name."""
        if not self.codes or list(dict.fromkeys(self.codes.values())) == column.values:
            return column
        codes, names = tuple(self.codes), list(self.codes.values())
        places = match_levels(tuple(column.values), (*codes, *names))
        found = [old if at is None else names[at % len(names)] for old, at in zip(column.values, places, strict=True)]
        unnamed = [level_text(level) for level in found if level not in names]
        strays = sum(n for n, at in zip(column.counts(), places, strict=True) if at is None)
        self._note("values that no code names were kept as levels of their own", strays, caution=True)
        levels = list(dict.fromkeys([*(name for name in names if name in found), *unnamed]))
        new_codes = [levels.index(level_text(level)) + 1 for level in found]
        return Coded(recode(column.codes, new_codes, len(levels)), levels, True, _in_natural_order(tuple(levels)))

    def _in_declared_order(self, column: Coded) -> Coded:
        if self.settings.levels is None:
            return column
        declared = tuple(dict.fromkeys(self.codes.get(level_text(own), own) for own in self.settings.levels))
        places = match_levels(tuple(column.values), declared)
        for level, place, count in zip(column.values, places, column.counts(), strict=True):
            if place is None and count:
                raise PlaindxError(
                    f"Column {self.name!r} holds {level_text(level)!r}, which is not among its levels in the "
                    "study. Add it to levels, or to the column's missing codes."
                )
        codes = recode(column.codes, [0 if place is None else place + 1 for place in places], len(declared))
        return replace(column, codes=codes, values=list(declared), ordered=True)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _ordered(levels: tuple[str, ...]) -> tuple[list[str], bool]:
    """As `order_levels`. In a wide table, many columns have the same few levels."""
    return (_ordered_few if len(levels) <= _MOST_CODES else order_levels)(levels)


_ordered_few = lru_cache(maxsize=256)(order_levels)


@lru_cache(maxsize=256)
def _in_natural_order(levels: tuple[Any, ...]) -> bool:
    """Whether declared text levels are a scale that is known to be ordered, such as none, mild, severe."""
    if len(levels) < 3 or not all(isinstance(level, str) for level in levels):
        return False
    natural, ordered = order_levels(list(levels))
    return ordered and list(levels) in (natural, natural[::-1])
