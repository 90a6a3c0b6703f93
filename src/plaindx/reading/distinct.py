"""A column of text as its distinct values, with what is known of it from outside its cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Self

import polars as pl

from plaindx.levels import level_key
from plaindx.reading.notes import Note
from plaindx.reading.spellings import PADDING
from plaindx.study import Study

MISSING_NOTE = "spellings such as NA, ? and 'not recorded' were read as missing"
_FEW_LEVELS = 6
_SHORT = 1000  # Rows. Up to here, counting in Python costs less than starting a Polars query.


class Habit(Enum):
    """What the rest of a file says about its decimal mark."""

    UNKNOWN = auto()
    POINTS = auto()  # Commas between fields, and no decimal comma.
    COMMAS = auto()  # Decimal commas, and no decimal point.
    SEMICOLONS = auto()  # Semicolons between fields, and no decimal mark that is beyond doubt.
    WORKBOOK = auto()  # Cells that hold numbers arrive with a decimal point, whatever was typed.


@dataclass(frozen=True)
class Hints:
    """`levels` and `missing` hold the `level_key` of each level and missing code in the study."""

    kind: str | None = None
    levels: frozenset[str] = frozenset()
    missing: frozenset[str] = frozenset()
    decimal: str | None = None
    habit: Habit = Habit.UNKNOWN
    dates: str | None = None
    is_id: bool = False

    @classmethod
    def of(cls, study: Study, name: str, habit: Habit = Habit.UNKNOWN) -> Self:
        column = study.column(name)
        is_text = column.levels or name in (study.design.patient_id, study.design.site)
        return cls(
            kind="number" if column.cuts else column.kind or ("category" if is_text else None),
            levels=frozenset(map(level_key, (*(column.levels or ()), *column.codes, *column.codes.values()))),
            missing=frozenset(map(level_key, column.missing)),
            decimal=study.data.decimal_of(name),
            habit=habit,
            dates=study.data.dates,
            is_id=name == study.design.patient_id,
        )

    @classmethod
    def of_each(cls, study: Study, names: Iterable[str], habit: Habit) -> dict[str, Self]:
        """By name. The columns that the study does not mention share one."""
        marks = study.data.decimal if isinstance(study.data.decimal, dict) else {}
        mentioned = {*study.columns, *marks, study.design.patient_id, study.design.site}
        usual = cls(decimal=study.data.decimal_of(""), habit=habit, dates=study.data.dates)
        return {name: cls.of(study, name, habit) if name in mentioned else usual for name in names}

    @property
    def trusts_points(self) -> bool:
        """Whether 1.234 is a little more than one, unless another cell of its column says otherwise."""
        return self.decimal != "," and self.habit not in (Habit.COMMAS, Habit.SEMICOLONS)

    def is_code(self, text: str) -> bool:
        return bool(self.missing) and level_key(text) in self.missing


class Distinct:
    """`texts` are the values without their padding. Cells are counted only when a note or a rule needs it."""

    def __init__(self, name: str, typed: list[str], counts: Callable[[], Sequence[int]], hints: Hints) -> None:
        self.name, self.typed, self.hints, self._count = name, typed, hints, counts
        self.texts = [text.strip(PADDING) for text in typed]
        self.notes: list[Note] = []
        self.unit: str | None = None  # The one that most of its numbers are written with.

    @cached_property
    def counts(self) -> Sequence[int]:
        return self._count()

    def cells(self, places: Iterable[int]) -> int:
        return sum(self.counts[place] for place in places)

    def note(self, text: str, places: Iterable[int], *, caution: bool = False) -> None:
        if count := self.cells(places):
            self.notes.append(Note(text, self.name, count, caution))

    def note_missing(self, places: Iterable[int]) -> None:
        self.note(MISSING_NOTE, (place for place in places if self.texts[place]))


def tally(cells: pl.Series) -> dict[str, int]:
    """Cells per text."""
    counts = {text: count for text, count in Counter(cells.head(_SHORT).to_list()).items() if text is not None}
    if len(cells) > _SHORT and len(counts) <= _FEW_LEVELS:  # Comparing with each of a few is quicker than hashing.
        counts = {text: int((cells == text).sum()) for text in counts}
    if sum(counts.values()) == len(cells) - cells.null_count():
        return counts
    return dict(cells.drop_nulls().alias("text").value_counts().sort("text").iter_rows())
