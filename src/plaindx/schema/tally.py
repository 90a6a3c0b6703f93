"""Counts of what was not believed in new patients' columns, and the refusals and notes that follow from them."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from plaindx.errors import PlaindxError, UnseenCategoryWarning, in_words
from plaindx.levels import level_text, number_text
from plaindx.reading.notes import Note, ReadingWarning
from plaindx.schema.cells import CODE, OTHER_UNIT, UNKNOWN, ZERO
from plaindx.schema.measures import measure_of
from plaindx.schema.record import Bounds, ColumnRecord

_FEWEST_WRONG = 3  # One or two such cells are slips. They are flagged, however short the table.
_FEWEST_SHIFTED = 10
_MOST_SHOWN = 4
_MOST_DRIFT = math.log(1.6)  # How far two cohorts may differ, beside a change of unit.
_MOST_SPREAD = 1.6  # As a multiple of the standard deviation in training, a quarter of the usual range.
EMPTY = "no row has a value"
FAR = 3  # A number is far out beyond this many times the usual range's end, or below that part of its start.


@dataclass
class Tally:
    """The cells of one column.

    Attributes:
        rows: All of them.
        filled: Cells that are not missing.
        doubted: Cells that were not believed, by the reason.
        unusual: Numbers that were believed, and lie outside the usual range.
        far: Those of them that lie `FAR` times beyond it.
        highest: The highest number.
        positive: The believed numbers above zero, where the record has a typical value.
        log_sum: The sum of their logarithms.
        log_squares: The sum of the squares of those.
        spellings: The `level_key` of each distinct cell of a category, up to a few dozen.
    """

    record: ColumnRecord
    rows: int = 0
    filled: int = 0
    doubted: Counter[str] = field(default_factory=Counter)
    unusual: int = 0
    far: int = 0
    highest: float = -math.inf
    positive: int = 0
    log_sum: float = 0.0
    log_squares: float = 0.0
    spellings: frozenset[str] = frozenset()

    def __add__(self, other: Self) -> "Tally":
        return Tally(
            self.record,
            self.rows + other.rows,
            self.filled + other.filled,
            self.doubted + other.doubted,
            self.unusual + other.unusual,
            self.far + other.far,
            max(self.highest, other.highest),
            self.positive + other.positive,
            self.log_sum + other.log_sum,
            self.log_squares + other.log_squares,
            frozenset(sorted(self.spellings | other.spellings)[:50]),
        )

    def notes(self) -> Iterator[Note]:
        yield from (Note(reason, self.record.name, n, caution=True) for reason, n in self.doubted.items() if n)
        if self.rows >= _FEWEST_SHIFTED and not self.filled:
            yield Note(EMPTY, self.record.name, caution=True)
        if self.record.usual and self.filled >= _FEWEST_SHIFTED and 2 * self.unusual > self.filled:
            text = f"most values lie outside the usual range of {self._span(self.record.usual)}. Check their unit"
            yield Note(text, self.record.name, self.unusual, caution=True)

    def refusal(self) -> str | None:
        """Why the column as a whole cannot mean what it meant in training, with the remedy; or None if it can."""
        record, zeros = self.record, self.doubted[ZERO] + self.doubted[CODE]  # Both stand for "not measured".
        wrong, filled = self.doubted.total() - zeros + self.far, self.filled - zeros
        is_mostly_wrong = wrong >= _FEWEST_WRONG and 2 * wrong > filled
        if record.kind == "category":
            return self._unknown_levels() if self._is_shifted() or (is_mostly_wrong and self._is_foreign()) else None
        if record.kind == "date":
            return f"Column {record.name!r} should hold dates, such as 2020-01-31." if is_mostly_wrong else None
        is_fraction = record.usual and 10 <= record.usual[1] <= 120 and 0 < self.highest <= 1
        if not (is_mostly_wrong or (is_fraction and filled >= _FEWEST_SHIFTED)):
            return self._other_unit()
        if not record.unit and 2 * self.doubted[OTHER_UNIT] > wrong:
            return (
                f"Column {record.name!r} is written with a unit, and the training table gave none. If it is the "
                f'same, say so in the study (--study): under [columns."{record.name}"], write unit = "...". If not, '
                "convert the column."
            )
        bounds = record.usual or record.plausible
        expected = f"values that are usually from {self._span(bounds)}" if bounds else "plain numbers"
        return (
            f"Column {record.name!r} does not fit the model, which expects {expected}: "
            f"{wrong if is_mostly_wrong else filled:,} of its {filled:,} values are far from that, have another unit "
            "or are no numbers. Convert the column to the model's unit. If the values are right, or are codes for "
            f'"not known", set range or missing under [columns."{record.name}"] in the study (--study).'
        )

    def _other_unit(self) -> str | None:
        """The refusal of values that are each plausible, but differ from training as two common units do."""
        record = self.record
        is_enough = self.positive >= _FEWEST_SHIFTED or self.unusual >= self.positive >= _FEWEST_WRONG
        if not (record.typical and record.usual and is_enough):
            return None
        mean, (low, high) = self.log_sum / self.positive, record.usual
        shift, variance = mean - math.log(record.typical), self.log_squares / self.positive - mean**2
        # A unit moves all values alike. Children weigh less than adults, but also differ far more among themselves.
        if low > 0 and variance > (_MOST_SPREAD * math.log(high / low) / 4) ** 2:
            return None
        for factor in measure_of(record.name).factors:
            # Cohorts also differ by less than twofold, so there most values must be unusual too.
            is_near = abs(abs(shift) - math.log(factor)) < min(0.3 * math.log(factor), _MOST_DRIFT)
            if is_near and (factor > 2 or 2 * self.unusual > self.positive):
                name = record.name if record.name.isidentifier() else f'"{record.name}"'
                formula = f"{name} {'/' if shift > 0 else '*'} {number_text(factor)}"
                return (
                    f"Column {record.name!r} seems to have another unit: its values are about {math.exp(shift):.2g} "
                    f"times those that the model learned from, which were usually from {self._span(record.usual)}. "
                    f'Convert it, or in the study (--study), under [columns."{record.name}"], write '
                    f"formula = {formula!r}. If the values are right as they are, set a range there."
                )
        return None

    def _is_foreign(self) -> bool:
        """Whether unknown cells show another coding. A few cells do not, nor a few new levels beside all the old."""
        levels = self.record.levels
        has_all = {self.record.spellings.get(key) for key in self.spellings} >= set(levels)
        is_extended = has_all and len(self.spellings) <= len(levels) + 3
        return len(levels) > 1 and not is_extended and 20 * self.doubted.total() > self.rows

    def _is_shifted(self) -> bool:
        """Whether the cells are the model's codes plus or minus one, as 1 and 2 for 0 and 1, beside any others."""
        codes = {key for key in self.record.spellings if key.isdecimal()}
        shifts = [{str(int(code) + step) for code in codes} for step in (-1, 1)]
        has_moved = any(shift <= self.spellings and self.spellings.isdisjoint(codes - shift) for shift in shifts)
        return self.filled >= _FEWEST_WRONG and len(codes) > 1 and has_moved

    def _unknown_levels(self) -> str:
        record = self.record
        found, levels = sorted(self.spellings), [level_text(level) for level in record.levels]
        example = ", ".join(f'"{code}" = "..."' for code in found[:2]) if len(found) <= 2 * len(levels) else "..."
        return (
            f"Column {record.name!r} holds {_some(found)}, but the model knows {_some(levels)}. Recode the column, or "
            f'name each in the study (--study): under [columns."{record.name}"], write codes = {{ {example} }}.'
        )

    def _span(self, bounds: Bounds) -> str:
        return f"{number_text(bounds[0])} to {number_text(bounds[1])} {self.record.unit or ''}".rstrip()


def _some(texts: list[str]) -> str:
    return in_words([repr(text[:40]) for text in texts[:_MOST_SHOWN]] + ["others"] * (len(texts) > _MOST_SHOWN))


@dataclass(frozen=True)
class Tallies:
    """A tally for each column. Those of a file's batches are added with `+`, starting from `Tallies()`."""

    columns: dict[str, Tally] = field(default_factory=dict)

    def __add__(self, other: Self) -> "Tallies":
        both = {name: tally + other.columns[name] for name, tally in self.columns.items() if name in other.columns}
        return Tallies(self.columns | other.columns | both)

    def notes(self) -> list[Note]:
        """What was not used and what looks odd, by column. No note holds a patient's value."""
        return [note for tally in self.columns.values() for note in tally.notes()]

    def refusals(self) -> list[str]:
        """A message for each column that is mostly implausible or unknown to the model."""
        return [text for tally in self.columns.values() if (text := tally.refusal())]

    def check(self) -> None:
        """Raise a PlaindxError with all the `refusals`, if there are any."""
        if refusals := self.refusals():
            raise PlaindxError("\n".join(refusals))

    def warn(self, stacklevel: int = 4) -> None:
        """Pass on unknown levels as an UnseenCategoryWarning, and refusals and other doubts as a ReadingWarning."""
        notes = self.notes()
        if listed := ", ".join(f"{note.count:,} in {note.column!r}" for note in notes if note.text == UNKNOWN):
            message = f"Cells with a category that training never saw were treated as missing: {listed}."
            warnings.warn(message, UnseenCategoryWarning, stacklevel=stacklevel)
        if others := [*self.refusals(), *(str(note) for note in notes if note.text not in (UNKNOWN, EMPTY))]:
            warnings.warn("\n".join(others), ReadingWarning, stacklevel=stacklevel)
