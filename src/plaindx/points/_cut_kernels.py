"""Choose a number's few thresholds from a fine grid."""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine

ROUND, STEP = 1, 2  # Why a threshold was chosen.
N_EDGES = 128  # More than any grid has thresholds, and a power of two for the binary search.

_BAND_ROWS, _BAND_SHARES = 30, (0.04, 0.06)  # A band holds so many rows, but between these shares of all.
_TAIL_ROWS, _TAIL_SHARES = 15, (0.02, 0.05)  # The same for the lowest band and the highest.
_NARROWEST = 0.15  # Of a band's width: a threshold closer than this to its lower edge would only cut off that value.
_WIDE = 4.0  # Less round thresholds are begun on only in a band of so many times the least size.
_MOST_STEPS = 3
_AS_GOOD = 1.0  # A rounder threshold is preferred to one that gains less than so much more log likelihood.


@subroutine
def _roundness(cut: float) -> float:
    """The largest of ..., 10, 5, 1, 0.5, 0.1, ... of which the cut is a multiple."""
    if cut == 0:
        return np.inf
    step = 10.0 ** math.floor(math.log10(abs(cut)) + 1e-9)
    for _ in range(15):
        for unit in (5 * step, step):
            if abs(cut / unit - np.rint(cut / unit)) < 1e-12 * abs(cut / unit):
                return unit
        step /= 10
    return 0.0


@subroutine
def _log_likelihood(below: Any, low: int, high: int) -> float:
    """Of the classes of the patients between two edges, by their own shares."""
    total, size = 0.0, below[high, -1] - below[low, -1]
    for column in range(below.shape[1] - 1):
        count = below[high, column] - below[low, column]
        if count > 0:
            total += count * math.log(count / size)
    return total


@subroutine
def _neighbour(chosen: Any, edge: int, way: int) -> int:
    edge += way
    while not chosen[edge]:
        edge += way
    return edge


@subroutine
def _choose_round(edges: Any, below: Any, roundness: Any, tried: Any, chosen: Any) -> None:
    """From the roundest down, and of equals from the median out, take each threshold that leaves full enough bands."""
    last = len(chosen) - 1
    size, finest = below[last, -1], np.inf
    band = min(max(_BAND_ROWS / size, _BAND_SHARES[0]), _BAND_SHARES[1])
    tail = min(max(_TAIL_ROWS / size, _TAIL_SHARES[0]), _TAIL_SHARES[1])
    for _ in range(last - 1):
        edge = 0
        for other in range(1, last):
            nearer = abs(below[other, -1] - size / 2) < abs(below[edge, -1] - size / 2)
            rounder = roundness[other] > roundness[edge] or (roundness[other] == roundness[edge] and nearer)
            if not tried[other] and (not edge or rounder):
                edge = other
        tried[edge], low, high = 1, _neighbour(chosen, edge, -1), _neighbour(chosen, edge, 1)
        left, right = below[edge, -1] - below[low, -1], below[high, -1] - below[edge, -1]
        narrow = low > 0 and high < last and edges[edge] - edges[low] < _NARROWEST * (edges[high] - edges[low])
        full = left >= size * (band if low else tail) and right >= size * (band if high < last else tail)
        if full and not narrow and (roundness[edge] >= finest or left + right > size * band * _WIDE):
            chosen[edge], finest = ROUND, roundness[edge]


@subroutine
def _choose_step(below: Any, roundness: Any, clear: float, gains: Any, chosen: Any) -> bool:
    """Add the threshold at which the outcome changes most within a band, if it changes clearly."""
    best = 0
    for edge in range(len(chosen)):
        gains[edge] = 0.0
        if not chosen[edge]:
            low, high = _neighbour(chosen, edge, -1), _neighbour(chosen, edge, 1)
            apart = _log_likelihood(below, low, edge) + _log_likelihood(below, edge, high)
            gains[edge] = apart - _log_likelihood(below, low, high)
            best = edge if gains[edge] > gains[best] else best
    if gains[best] < clear:
        return False
    enough = gains[best] - _AS_GOOD
    for edge in range(_neighbour(chosen, best, -1), _neighbour(chosen, best, 1)):
        if gains[edge] > enough and roundness[edge] > roundness[best]:
            best = edge
    chosen[best] = STEP
    return True


@kernel
def choose_cuts(edges: Any, sizes: Any, block: Any, y: Any, clear: float, below: Any, work: Any, chosen: Any) -> None:
    """For each row of numbers in `block`, mark those of its `edges` that are chosen as `ROUND` or `STEP`.

    A row of `edges` holds -inf, as many thresholds as `sizes` says, and then inf. No band is left with too few
    patients, unless the outcome `y` steps inside it by more than the log likelihood `clear`.
    `below` is room for the patients below each edge, by class and in all, and `work` for two numbers per edge.
    """
    roundness, spare = work[0], work[1]
    for column in range(len(block)):
        own, last = edges[column], sizes[column] + 1
        for edge in range(last + 1):
            roundness[edge], spare[edge] = _roundness(own[edge]) if 0 < edge < last else 0.0, 0.0
            for label in range(below.shape[1]):
                below[edge, label] = 0.0
        for row in range(len(y)):
            value, edge, step = block[column, row], 0, N_EDGES // 2
            while step:
                edge, step = edge + step * (own[np.uint64(edge + step)] <= value), step // 2
            below[edge + 1, y[row]] += value == value
            below[edge + 1, -1] += value == value
        for edge in range(1, last + 1):
            for label in range(below.shape[1]):
                below[edge, label] += below[edge - 1, label]
        marks = chosen[column, : last + 1]
        marks[0] = marks[last] = ROUND
        _choose_round(own, below, roundness, spare, marks)
        for _ in range(_MOST_STEPS):
            if not _choose_step(below, roundness, clear, spare, marks):
                break
