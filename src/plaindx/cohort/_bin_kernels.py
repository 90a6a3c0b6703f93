"""Where to cut a column whose known values are in rising order. `bins` and `supervised` describe the methods."""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine

_SLACK = 0.15  # How far a quantile may move toward a round number, as a share of one bin's patients.
_TIE = 1e-9


@kernel
def roundest(low: float, high: float, near: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`; of several, the nearest to `near`."""
    top = min(math.floor(math.log10(max(abs(low), abs(high)))), 300)
    for power in range(top - 1, max(top - 16, -300), -1):
        scale = 10.0 ** np.float64(abs(power))  # A negative power of ten is not exact, so divide by the positive one.
        for multiple in (10.0, 5.0):
            below = multiple * np.floor((near / scale if power > 0 else near * scale) / multiple)
            best = np.inf
            for count in (below, below + multiple):
                option = (count * scale if power > 0 else count / scale) + 0.0
                if low < option <= high and abs(option - near) < abs(best - near):
                    best = option
            if best < np.inf:
                return best
    return high


@subroutine
def _count_below(ordered: Any, value: float) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@kernel
def quantile_cuts(block: Any, starts: Any, cuts: Any) -> None:
    """Write the cuts of each row of `block`, which rises and ends in any NaN, at the start of that row of `cuts`.

    `starts` is room for a number per value.
    """
    for column in range(len(block)):
        ordered, n_starts = block[column], 0
        ordered = ordered[: _count_below(ordered, np.inf)]
        for place in range(1, len(ordered)):
            starts[n_starts] = place
            n_starts += ordered[place] != ordered[place - 1]
        _cut_at_quantiles(ordered, starts[:n_starts], cuts[column])


@subroutine
def _cut_at_quantiles(ordered: Any, starts: Any, cuts: Any) -> None:
    """A cut can only stand at a place where a new value `starts`."""
    size, count, last_place = len(ordered) / (len(cuts) + 1), 0, -1
    after = 0
    for step in range(min(len(cuts), len(starts))):
        first = nearest = last = step
        if len(starts) > len(cuts):
            wanted = (step + 1) * size
            while after < len(starts) - 1 and starts[after] < wanted:
                after += 1
            nearest = after
            if after > 0 and wanted - starts[after - 1] <= starts[after] - wanted:
                nearest = after - 1
            first = last = nearest
            reach = max(abs(starts[nearest] - wanted), _SLACK * size) + 1e-6
            while first > 0 and starts[first - 1] >= wanted - reach:
                first -= 1
            while last < len(starts) - 1 and starts[last + 1] < wanted + reach:
                last += 1
        cut = roundest(ordered[starts[first] - 1], ordered[starts[last]], ordered[starts[nearest]])
        place = _count_below(ordered, cut)
        if place > last_place:
            cuts[count], count, last_place = cut, count + 1, place


@subroutine
def _spread(counts: Any, terms: Any) -> tuple[float, int]:
    """The number of classes times their entropy, and that number."""
    n_rows, n_present, parts = 0, 0, 0.0
    for count in counts:
        n_rows, n_present, parts = n_rows + count, n_present + (count > 0), parts + terms[count]
    return n_present * (terms[n_rows] - parts) / n_rows, n_present


@kernel
def mdl_cut(ordered: Any, classes: Any, terms: Any, slack: float, gains: Any, counts: Any) -> tuple[float, int]:
    """The best cut, and the rows below it: 0 if it does not pay. It may lose `slack` bits for a rounder number.

    `terms` holds n log₂ n. `gains` is room for a number per row, and `counts` for two rows of one per class.
    """
    n_rows, below, above = len(ordered), counts[0], counts[1]
    for label in range(len(below)):
        below[label] = above[label] = 0
    for label in classes:
        above[label] += 1
    spread, n_present = _spread(above, terms)
    best, most, moved = 0, -np.inf, 0.0
    for size in range(1, n_rows):
        label = classes[size - 1]
        earlier, later = below[label], above[label] - 1
        moved += terms[earlier + 1] - terms[earlier] - terms[later + 1] + terms[later]
        below[label], above[label] = earlier + 1, later
        gains[size] = terms[n_rows] - terms[size] - terms[n_rows - size] + moved
        if ordered[size] != ordered[size - 1] and gains[size] > most + _TIE * n_rows:
            best, most = size, gains[size]
    if best == 0:
        return 0.0, 0
    for label in classes[best : n_rows - 1]:
        below[label], above[label] = below[label] - 1, above[label] + 1
    cost = math.log2(n_rows - 1.0) + n_present * math.log2(3.0) + math.log2(1 - 2 * 3.0 ** np.float64(-n_present))
    if most <= cost - spread + _spread(below, terms)[0] + _spread(above, terms)[0] + _TIE * n_rows:
        return 0.0, 0
    first = last = best
    for step in (-1, 1):
        for size in range(best + step, n_rows if step > 0 else 0, step):
            if ordered[size] != ordered[size - 1]:
                if most - gains[size] >= slack - _TIE * n_rows:
                    break
                first, last = min(first, size), max(last, size)
    cut = roundest(ordered[first - 1], ordered[last], ordered[best])
    return cut, _count_below(ordered, cut)
