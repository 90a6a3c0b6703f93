"""Where a column's real values end, and the wrong ones begin: codes for "missing", and slips of the keyboard.

A true tail thins out by degrees, however long it is. Wrong values lie beyond a gap, and most of them far beyond it.
Distances are measured against the "reach": the way from the middle of the column to the last value before the gap.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_HIGH_CODES = frozenset(
    (9, 99.9, 999.9, 99.99, 999.99, *(int(digit * length) for digit in "789" for length in range(2, 11)))
).union((10**length - less for length in range(2, 7) for less in (2, 3)), (10**power for power in range(5, 11)))
_LOW_CODES = frozenset(-code for code in (1, 2, 3, 7, 8, *_HIGH_CODES))
CUSTOMARY_CODES = _HIGH_CODES | _LOW_CODES

_MANY_VALUES = 10
_ENOUGH_ROWS = 50  # Fewer leave gaps in any tail.
_MOST_WRONG = 0.1  # The share of rows that may be wrong at one end, codes aside.
_ABSURD = 1000  # So many reaches away, a value is wrong however few rows there are.
_LONG_TAIL = 2.2  # The 95th percentile over the median: 1.3 for a blood pressure, and 3 or more for a troponin.
_WIDEST_GAP = 1000  # As a ratio, between one true value of a long tail and the next.


def usual_ends(ordered: Numbers) -> tuple[float, float]:
    """The lowest and the highest value that is neither a code for "missing" nor far from the others.

    `ordered` holds a column's finite numbers in rising order, at least one.
    """
    codes = missing_codes(ordered)
    body = ordered[~np.isin(ordered, codes)] if codes else ordered
    while len(rest := _without_far_values(body)) < len(body):
        body = rest
    # Several zeros may be true, as the cigarettes of those who do not smoke are.
    has_zeros = 0 in codes and np.count_nonzero(ordered == 0) > 2
    return 0.0 if has_zeros else float(body[0]), float(body[-1])


def end_of_tail(ordered: Numbers, high: float, *, is_long: bool = False) -> float:
    """The highest of these sorted numbers that may be true, where the usual ones end at `high`.

    In a column with a long tail, a gap proves nothing: the troponin of an infarct lies far beyond all others, or at
    the assay's ceiling. To doubt it would take the finding from the sickest patients. The usual values must show such
    a tail, unless the caller knows that it `is_long`.
    """
    stop = int(ordered.searchsorted(high, "right"))
    if stop == len(ordered) or high <= 0 or not (is_long or _has_long_tail(ordered[:stop])):
        return high
    tail = ordered[stop - 1 :]
    return float(tail[np.append(tail[1:] / _WIDEST_GAP > tail[:-1], True).argmax()])


def _has_long_tail(ordered: Numbers) -> bool:
    positive = ordered[ordered.searchsorted(0, "right") :]
    if ordered[len(ordered) // 20] < 0 or np.count_nonzero(np.diff(positive)) < _MANY_VALUES:
        return False
    return bool(positive[len(positive) * 19 // 20] / _LONG_TAIL >= positive[len(positive) // 2])


def have_usual_ends(ordered: Numbers) -> Any:
    """For a matrix with a sorted column in each row, NaN last: whether each surely has no code and no far value."""
    n_known = (ordered == ordered).sum(axis=1)
    last, n_outer = n_known - 1, np.maximum(1, (_MOST_WRONG * n_known).astype(int))

    def at(places: Any) -> Numbers:
        return ordered[np.arange(len(ordered)), places.clip(0, last)]

    lowest, highest, is_signed = ordered[:, 0], at(last), at(n_known // 20) < 0
    may_be_code = np.isin([lowest, highest], list(CUSTOMARY_CODES)).any(axis=0) | (lowest == 0)
    high = _is_far_out(at(last // 2), at(last - n_outer), highest, is_signed)
    low = _is_far_out(at(last - last // 2), at(n_outer), lowest, is_signed)
    return ~(may_be_code | high | low | (at(n_known // 3) == lowest))


def missing_codes(ordered: Numbers) -> list[float]:
    """Customary codes, such as 999 and -9, that stand apart at either end of these sorted numbers.

    Zero counts as one where the measurements keep well clear of it.
    """
    if ordered[0] != 0 and ordered[0] not in _LOW_CODES and ordered[-1] not in _HIGH_CODES:
        return []
    values = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    start, stop = 0, len(values)
    while start < stop and values[start] in _LOW_CODES:
        start += 1
    while start < stop and values[stop - 1] in _HIGH_CODES:
        stop -= 1
    rest = values[start:stop]
    if len(rest) < 2:
        return []
    codes = [code for code in values[stop:].tolist() if _stands_apart(code, rest, ordered)]
    # A power of ten that a long tail leads up to is an assay's ceiling.
    codes = [code for code in codes if code % 10 or code > end_of_tail(ordered, rest[-1])]
    if start and rest[0] >= 0 and not _is_scale(values[:start], rest, len(ordered)):
        codes += values[:start].tolist()
    elif start:
        codes += [code for code in values[:start].tolist() if code <= -9 and _stands_apart(code, rest, ordered)]
    if rest[0] == 0 and len(rest) > _MANY_VALUES and _stands_apart(0, rest[1:], ordered):
        codes.append(0.0)
    return sorted(codes)


def _is_scale(negatives: Numbers, rest: Numbers, n_rows: int) -> bool:
    """Whether the negative values carry on a short scale, such as -1, 0, 1, or may be a difference's tail."""
    adjoins = negatives[-1] >= -3 and rest[0] <= 1 and n_rows < _ENOUGH_ROWS
    mirrors = len(rest) <= 3 and np.array_equal(-negatives[::-1], rest)
    return bool(adjoins or mirrors or (negatives[-1] == -1 and rest[0] == 0 and (len(negatives) > 1 or rest[-1] <= 2)))


def reaches_away(code: float, values: Numbers) -> float:
    """How many reaches `code` lies beyond the nearer end of these distinct, sorted values."""
    edge = values[-1] if code > values[-1] else values[0]
    reach = abs(edge - values[len(values) // 2])
    return float(abs(code - edge) / reach) if reach else np.inf


def _stands_apart(code: float, rest: Numbers, ordered: Numbers) -> bool:
    """A code that several rows have needs a smaller gap than a single value does."""
    gap = min(abs(code - rest[0]), abs(code - rest[-1]))
    repeated = ordered.searchsorted(code, "right") - ordered.searchsorted(code) > 1
    return bool(reaches_away(code, rest) > (0.3 if repeated else 2) and gap > 3 * np.median(np.diff(rest)))


def _without_far_values(ordered: Numbers) -> Numbers:
    """The sorted numbers without the plainest group of far values at each end. There may be more behind it."""
    # Where many rows have the lowest value, as at a limit of detection, only the others show how far values reach.
    n_lowest = int(ordered.searchsorted(ordered[0], "right"))
    rest = ordered[n_lowest:] if len(ordered) > n_lowest > len(ordered) / 3 else ordered
    low, high = rest is ordered and _reaches_far(rest[::-1]), _reaches_far(rest)
    if not (low or high) or np.count_nonzero(ordered[1:] != ordered[:-1]) < 3:
        return ordered
    steps = np.diff(rest[len(rest) // 10 : len(rest) - len(rest) // 10])
    steps = steps if steps.any() else np.diff(ordered)
    least_gap = 3 * float(np.median(steps[steps > 0]))
    return ordered[low * _n_far(rest[::-1], least_gap) : len(ordered) - high * _n_far(rest, least_gap)]


def _reaches_far(outward: Numbers) -> bool:
    """A quick test that clears most columns: whether the last value is far enough out for `_n_far` to find any."""
    n_inside = max(0, len(outward) - max(1, int(_MOST_WRONG * len(outward))) - 1)
    middle, edge, last = map(float, outward[[(len(outward) - 1) // 2, n_inside, -1]])
    n_lowest = len(outward) // 20
    return bool(_is_far_out(middle, edge, last, min(outward[n_lowest], outward[-1 - n_lowest]) < 0))


def _is_far_out(middle: Any, edge: Any, last: Any, is_signed: Any) -> Any:
    """Whether `last` lies three reaches beyond `edge` or, in a column of positive values, at half or twice of it."""
    by_ratio = ~is_signed & (edge > 0) & ((last <= edge / 2) | (last / 2 >= edge))
    return (abs(last - edge) > 3 * abs(edge - middle)) | by_ratio


def _n_far(outward: Numbers, least_gap: float) -> int:
    """How many of the last values are wrong. `outward` is sorted toward the end that is looked at."""
    rising, middle = outward[-1] > outward[0], outward[(len(outward) - 1) // 2]
    tail = outward[-max(1, int(_MOST_WRONG * len(outward))) - 1 :]
    gaps = np.flatnonzero((np.abs(np.diff(tail)) > least_gap) & (tail[:-1] != middle))
    if not len(gaps):
        return 0
    edge, typical, n_beyond = tail[gaps], tail[(gaps + len(tail)) // 2], len(tail) - 1 - gaps
    with np.errstate(all="ignore"):
        width, distance = (tail[gaps + 1] - edge) / (edge - middle), (typical - edge) / (edge - middle)
        if middle <= 0 or outward[len(outward) // 20 if rising else -1 - len(outward) // 20] < 0:
            is_far = (width > 3) | ((distance > 8) & (width > 0.5))
        else:
            # Positive values are often skewed, so they must also be a multiple or a fraction of the last good one.
            factor = np.abs(np.log(np.maximum(typical, 0) / edge))
            is_far = (factor > 1.5 * np.abs(np.log(edge / middle))) & (factor > np.log(2))
            if rising:
                is_wide = tail[0] > 1.3 * middle  # Such a column may have a second hump, as creatinine on dialysis.
                is_far &= (width > np.where(n_beyond > 5, 0.25, 2.5)) & (factor > np.log(8) * is_wide)
            else:
                is_far &= width > np.where(n_beyond > 5, 0.2, 0.6)
    is_far = (is_far & (len(outward) >= _ENOUGH_ROWS)) | (width > _ABSURD)
    return int(n_beyond[np.argmax(np.where(is_far, width, 0))]) if is_far.any() else 0
