"""Numbers that are probably not measurements: codes for "missing", and slips of the keyboard."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from plaindx.cohort.audit.codes import is_an_amount, plain_levels
from plaindx.cohort.audit.entry import AuditEntry, Remedy
from plaindx.cohort.audit.headings import Heading, heading_of, words_of
from plaindx.cohort.columns import Category, Column, Number, Numbers
from plaindx.schema.extremes import CUSTOMARY_CODES, end_of_tail, have_usual_ends, missing_codes, usual_ends
from plaindx.schema.measures import measure_of
from plaindx.schema.ranges import ranges_of
from plaindx.schema.record import Bounds

_OLDEST = 122
_MOST_SHOWN = 3
_FEWEST_VALUES = 8  # A group with fewer may be a limit of detection, or the steps of a dose.
_LONGEST_SHOWN = 10_000  # A longer number, unless it is round, may be an id or a date in the wrong cell.


def plain_columns(columns: Sequence[Column]) -> set[Column]:
    """Columns of numbers in which `odd_values` is sure to find nothing, found in one pass over all."""
    numbers = [c for c in columns if isinstance(c, Number) and heading_of(c.name) is not Heading.AGE]
    if not numbers:
        return set()
    ordered = np.sort([column.numbers for column in numbers])
    may_have_two_units = (ordered[:, 0] >= 0) & (ordered[:, 1:] / 2 > ordered[:, :-1]).any(axis=1)
    return set(compress(numbers, have_usual_ends(ordered) & ~may_have_two_units))


def odd_values(column: Column, *, has_range: bool = False) -> tuple[list[AuditEntry], Bounds | None]:
    """The entries about a column's odd values, and the range to believe if some values cannot be right.

    That is the range by which a model will judge new patients. With `has_range`, the study has already given one.
    """
    name, ordered = column.name, _ordered(column)
    if len(ordered) < 2:
        return [], None
    entries, believed = [], None
    if codes := missing_codes(ordered):
        if doubted := tuple(code for code in codes if code or not is_an_amount(name)):
            count, remedy = int(np.isin(ordered, doubted).sum()), _as_missing(doubted, name)
            entries.append(
                AuditEntry("missing code", "warning", (name,), None, count, values=doubted, remedies=(remedy,))
            )
        ordered = ordered[~np.isin(ordered, codes)]
    if has_range:
        return entries, None
    low, high = _without_impossible_ages(name, ordered, *usual_ends(ordered))
    start, stop = ordered.searchsorted(low), ordered.searchsorted(high, "right")
    if len(far := np.append(ordered[:start], ordered[stop:])):
        is_age = heading_of(name) is Heading.AGE  # Children's ages have a long tail, yet 140 is none of them.
        last = high if is_age else end_of_tail(ordered, high, is_long=measure_of(name).soars)
        least, most = ranges_of(name, ordered[start : ordered.searchsorted(last, "right")])[0] or (low, last)
        is_impossible = ((far < least) | (far > most)) & (far != 0) & isinstance(column, Number)
        if is_impossible.any():
            believed = (least, most)
            entries.append(
                AuditEntry(
                    "impossible value",
                    "warning",
                    (name,),
                    count=int(is_impossible.sum()),
                    values=_shown(far[is_impossible]),
                )
            )
        if len(rest := far[~is_impossible]):
            remedies = (_as_missing(_shown(rest), name),) * (len(set(rest)) == len(_shown(rest)))
            entries.append(
                AuditEntry("outlier", "warning", (name,), count=len(rest), values=_shown(rest), remedies=remedies)
            )
    if len(apart := _in_another_unit(ordered[start:stop])):
        entries.append(AuditEntry("outlier", "warning", (name,), count=len(apart), values=_shown(apart)))
    return entries, believed


def _in_another_unit(ordered: Numbers) -> Numbers:
    """The smaller of two groups of measurements that lie further apart, as a ratio, than either is wide.

    Heights in metres among centimetres do, however many they are. Either group may be the right one.
    """
    ordered = ordered[ordered.searchsorted(0, "right") :] if len(ordered) and ordered[0] >= 0 else ordered[:0]
    if len(ordered) < 2 or ordered[-1] < 2 * ordered[0]:
        return ordered[:0]
    ratios = ordered[1:] / ordered[:-1]
    groups = np.split(ordered, [ratios.argmax() + 1])
    widths = (group[-1 - len(group) // 10] / group[len(group) // 10] for group in groups)
    is_apart = ratios.max() > max(2, *widths) and all(len(np.unique(group)) >= _FEWEST_VALUES for group in groups)
    return min(groups, key=len) if is_apart else ordered[:0]


def _without_impossible_ages(name: str, ordered: Numbers, low: float, high: float) -> Bounds:
    """An age in years lies from 0 to 122. If the values run on past either end, they are months, or centred."""
    if heading_of(name) is not Heading.AGE or not set(words_of(name)) <= {"age", "years", "yrs"}:
        return low, high
    n_negative, n_young, n_old, n_possible = ordered.searchsorted([0, 3, 106, _OLDEST + 0.5]).tolist()
    if n_possible == n_old and len(ordered) - n_possible <= 0.1 * len(ordered):
        high = min(high, _OLDEST)
    return max(low, 0) if n_negative == n_young <= 0.1 * len(ordered) else low, high


def within(column: Number, believed: Bounds) -> Number:
    """The column with the values outside these bounds missing. Zero may be true, and stays."""

    def numbers() -> Numbers:
        own = column.numbers
        return np.where(((own < believed[0]) | (own > believed[1])) & (own != 0), np.nan, own)

    return Number(column.name, numbers if column.lazy else numbers(), column.cuts)


def _ordered(column: Column) -> Numbers:
    """The known numbers in order. A category has some only if its levels are numbers."""
    if not isinstance(column, Category):
        ordered = np.sort(column.numbers)
        return ordered[: ordered.searchsorted(np.inf)]
    levels = column.levels
    if any(isinstance(level, str) for level in levels) or (len(levels) < 4 and CUSTOMARY_CODES.isdisjoint(levels)):
        return np.empty(0)
    return np.sort(np.repeat(np.array(levels, np.float64), column.counts()))


def _as_missing(values: Iterable[float], name: str) -> Remedy:
    return Remedy("missing", plain_levels(values), (name,))


def _shown(values: Numbers) -> tuple[float, ...]:
    """Up to three that identify nobody: the lowest two, and the highest."""
    is_short = ((np.abs(values) < _LONGEST_SHOWN) & (values == values.round(3))) | (values % _LONGEST_SHOWN == 0)
    shown = np.unique(values[is_short]).tolist()
    return (*shown[:-1][: _MOST_SHOWN - 1], *shown[-1:])
