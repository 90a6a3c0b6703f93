"""The thresholds at which a score may cut a number."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.blocks import Cuts, by_column, shares_of
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Number
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.conditions.grid import grids_of
from plaindx.points import _cut_kernels
from plaindx.points.layout import Floats, Places

_FEW_THRESHOLDS = 5  # A grid of so few, as of a grade or a count, is kept whole.


def sample_of(n_rows: int, most: int) -> Places:
    """All rows, or `most` of them. They are drawn at random, because a table's order may repeat itself."""
    return np.arange(n_rows) if n_rows <= most else np.sort(np.random.default_rng(0).choice(n_rows, most, False))


def features_of(cohort: Cohort, rows: Places, y: Classes, clear: float) -> tuple[list[Feature], dict[str, list[int]]]:
    """A category's levels, a number's declared cuts, or else up to some twenty round thresholds and any clear steps.

    Args:
        cohort: The findings.
        rows: Those from which to choose.
        y: The class of each of those rows.
        clear: The log likelihood that a step in the outcome must gain to be believed.

    Returns:
        A feature for each column; and by name, the states at which a clear step begins, counted from 1.
    """
    free = [column for column in cohort if isinstance(column, Number) and column.cuts is None]
    cuts = {column.name: grid for column, grid in zip(free, grids_of(free), strict=True)}
    fine = [column for column in free if len(cuts[column.name]) > _FEW_THRESHOLDS]
    steps: dict[str, list[int]] = {}
    for places in shares_of(len(fine), len(rows)):
        names, block = [c.name for c in fine[places]], np.array([c.numbers.take(rows) for c in fine[places]])
        edges, chosen = _choose([cuts[name] for name in names], block, y, clear)
        cuts.update(zip(names, by_column(edges[chosen > 0], np.count_nonzero(chosen, axis=1)), strict=True))
        for place, edge in np.argwhere(chosen == _cut_kernels.STEP).tolist():
            steps.setdefault(names[place], []).append(int(np.count_nonzero(chosen[place, : edge + 1])) + 1)
    features = [
        c.feature if isinstance(c, Category) else Feature(c.name, cuts=cuts.get(c.name, c.cuts)) for c in cohort
    ]
    return features, steps


def _choose(grids: Sequence[Cuts], block: Floats, y: Classes, clear: float) -> tuple[Floats, NDArray[np.int8]]:
    """The grids as the rows of an array, and for each threshold why it is chosen, or else 0."""
    sizes = np.array([len(grid) for grid in grids])
    edges, chosen = (
        np.full((len(grids), _cut_kernels.N_EDGES), np.inf),
        np.zeros((len(grids), _cut_kernels.N_EDGES), np.int8),
    )
    edges[:, 0] = -np.inf
    edges[:, 1:][np.arange(edges.shape[1] - 1) < sizes[:, None]] = list(chain.from_iterable(grids))
    below, work = np.empty((edges.shape[1], y.max() + 2)), np.empty((2, edges.shape[1]))
    _cut_kernels.choose_cuts(edges, sizes, block, y, clear, below, work, chosen)
    return edges, chosen * np.isfinite(edges)
