"""The thresholds that are worth trying on a number: a fine grid of round values, chosen without the outcome."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from plaindx.cohort.blocks import Cuts, by_column, learned_cuts
from plaindx.cohort.columns import Number, Numbers, Rows

MOST_THRESHOLDS = 120
_FEWEST_CELLS, _MOST_CELLS, _CELLS_PER_ROOT = 12, 60, 1.5
_FEWEST_BEYOND = 3  # Rows on either side of a threshold.


def round_thresholds(column: Number) -> Cuts:
    """At most `MOST_THRESHOLDS` values t, rising, for conditions `x >= t` and `x < t`. Declared cuts play no part.

    The sorted values are divided into 12 to 60 cells, more for a longer column, and each cell gives its roundest
    number. Cells are narrowest in the tails, where one patient in a hundred can matter. A column with few different
    values gets a threshold between every two of them.
    """
    return grids_of([column])[0]


def grids_of(columns: Sequence[Number]) -> list[Cuts]:
    """The `round_thresholds` of each column, found for many at a time."""
    return learned_cuts(columns, round_thresholds, _thresholds)


@lru_cache(maxsize=2**14)
def n_digits(value: float) -> float:
    """The significant digits of a number, of which a last 5 counts for little: 1 for 60, 1.3 for 65 and 2 for 61."""
    digits = f"{abs(value):.15g}".partition("e")[0].replace(".", "").strip("0")
    return len(digits) - 0.7 * (len(digits) > 1 and digits.endswith("5"))


def _thresholds(block: Numbers) -> list[Cuts]:
    """For each row of sorted values, which ends in any NaN."""
    n_known = np.count_nonzero(block == block, axis=1)
    owners, places, values = _cell_edges(block, n_known)
    is_cell = owners[1:] == owners[:-1]
    owners, low, high = owners[1:][is_cell], values[:-1][is_cell], values[1:][is_cell]
    cuts, steps = _roundest(low, high)
    # A cell with no number as round as half its width is left to its neighbours, unless nothing lies inside it.
    kept = (np.diff(places)[is_cell] == 1) | (2.000001 * steps >= high - low)
    fewest = (n_known // 10).clip(1, _FEWEST_BEYOND)[owners]
    kept &= (block[owners, fewest - 1] < cuts) & (cuts <= block[owners, n_known[owners] - fewest])
    return by_column(cuts[kept], np.bincount(owners[kept], minlength=len(block)))


def _cell_edges(block: Numbers, n_known: Rows) -> tuple[Rows, Rows, Numbers]:
    """The values that end a cell: for each, its row of the block, its place among the different values, and itself."""
    is_new = block == block
    is_new[:, 1:] &= block[:, 1:] != block[:, :-1]
    starts = np.flatnonzero(is_new)  # The different values of all the rows, end to end.
    owners, row_starts = starts // block.shape[1], np.arange(len(block))[:, None] * block.shape[1]
    n_values = np.bincount(owners, minlength=len(block))
    n_cells = np.rint(_CELLS_PER_ROOT * np.sqrt(n_known)).clip(_FEWEST_CELLS, _MOST_CELLS)
    many = n_values - 1 > 2 * n_cells
    cells, last = n_cells[many, None], n_values.cumsum()[many, None] - 1
    edges = np.arange(_MOST_CELLS + 1)
    shares = np.sin(np.minimum(edges, cells) * (np.pi / 2 / cells)) ** 2
    places = starts.searchsorted(
        row_starts[many] + np.rint(shares * (n_known[many, None] - 1)).astype(np.intp), "right"
    )
    places -= 1
    is_edge = ~many[owners]
    is_edge[places] = True
    # A value that fills a cell, such as 0, is cut off on both sides.
    fills = (places[:, 1:] == places[:, :-1]) & (edges[1:] <= cells)
    for step in (-1, 1):
        is_edge[(places[:, 1:] + step).clip(last + 1 - n_values[many, None], last)[fills]] = True
    places = np.flatnonzero(is_edge)
    return owners[places], places, block.take(starts[places])


def _roundest(low: Numbers, high: Numbers) -> tuple[Numbers, Numbers]:
    """For each cell, the roundest number above `low` and at most `high`, and the step of which it is a multiple."""
    power = np.ceil(np.log10(high / 2 - low / 2) + math.log10(2) + 1e-9).clip(-290, 300) - 1
    up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)  # 7 / 10 is 0.7, but 7 * 0.1 is not.
    cuts, steps = high, np.zeros(len(high))
    for multiple in (1, 5, 10):
        step = multiple * up / down
        option = np.floor(high / step + 1e-6) * multiple * up / down + 0.0
        inside = (low < option) & (option <= high)
        cuts, steps = np.where(inside, option, cuts), np.where(inside, step, steps)
    return cuts, steps
