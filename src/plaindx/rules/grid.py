"""The columns on which the short list tries thresholds, and each row's place on their grids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.blocks import SAMPLE
from plaindx.cohort.columns import Category, Codes, Column, Number, Numbers
from plaindx.cohort.feature import Feature
from plaindx.conditions.condition import Condition
from plaindx.conditions.grid import MOST_THRESHOLDS, grids_of, n_digits, round_thresholds
from plaindx.counting.bitsets import WORD, n_words
from plaindx.counting.tasks import run
from plaindx.levels import Level

N_CODES = 128  # More than any grid has. The kernel needs the high bit of each code for itself.


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns with a state between every two thresholds. Cut c of a column lies between its states c - 1 and c.

    Attributes:
        features: Each column's states.
        codes: A row per column, with each patient's state from 1, padded with zeros to whole words of patients.
        below: `below[column, c]` rows have a recorded value below cut c.
    """

    features: list[Feature]
    codes: NDArray[np.uint8]
    below: NDArray[np.int64]

    @cached_property
    def places(self) -> dict[str, int]:
        """Each column's place, by name."""
        return {feature.name: place for place, feature in enumerate(self.features)}

    @cached_property
    def n_states(self) -> NDArray[np.intp]:
        return np.array([feature.n_states for feature in self.features], np.intp)

    @cached_property
    def middles(self) -> NDArray[np.intp]:
        """For each column, the cut that comes nearest to halving its patients."""
        nearest = np.abs(2 * self.below[:, 1:] - self.below[:, -1:]).argmin(axis=1) + 1
        return np.minimum(nearest, self.n_states - 1)

    @cached_property
    def prices(self) -> Numbers:
        """The log likelihood that each cut must gain over a rounder one to be preferred."""
        prices = np.zeros(self.below.shape)
        for own, feature in zip(prices, self.features, strict=True):
            own[1 : len(feature.cuts or ()) + 1] = list(map(n_digits, feature.cuts or ()))
        return prices

    def condition(self, column: int, cut: int, rising: bool) -> Condition:
        """That the column is at or above the cut if `rising`, and else below it."""
        feature = self.features[column]
        return Condition(feature, _states(cut, feature.n_states) if rising else _states(0, cut), feature.cuts is None)

    def size(self, column: int, cut: int, rising: bool) -> int:
        """How many rows meet that condition."""
        below = int(self.below[column, cut])
        return int(self.below[column, -1]) - below if rising else below

    def located(self, conditions: Sequence[Condition]) -> NDArray[np.intp]:
        """A row for each condition, and a last for `NO_ITEM`: its column or else -1, its cut, and 1 if it is rising."""
        rows = [
            (self.places.get(c.feature.name, -1), c.states[0] or len(c.states), c.states[0] > 0) for c in conditions
        ]
        return np.array([*rows, (-1, 0, 0)], np.intp)

    def threshold(self, column: int, cut: int, rising: bool) -> Level:
        """The value or level that the text of that condition names."""
        feature = self.features[column]
        return feature.levels[cut if rising else cut - 1] if feature.cuts is None else feature.cuts[cut - 1]


NO_GRID = Grid([], np.empty((0, 0), np.uint8), np.empty((0, N_CODES), np.int64))


class _OnGrid(Number):
    """A number whose states on its grid are at hand."""

    def __init__(self, column: Number, feature: Feature, codes: Codes):
        super().__init__(column.name, partial(getattr, column, "numbers"))
        self._feature, self._codes = feature, codes

    def states(self, feature: Feature) -> Codes:
        return self._codes if feature is self._feature else super().states(feature)


def can_have_grid(column: Column) -> bool:
    """Whether it is a number without declared cuts, or a scale of three or more steps."""
    if isinstance(column, Number):
        return column.cuts is None
    return column.ordered and len(column.levels) <= MOST_THRESHOLDS and int(np.count_nonzero(column.counts())) > 2


def grid_of(columns: list[Column], n_rows: int) -> tuple[Grid, dict[str, Column]]:
    """The grid of those columns that have a threshold, and those columns as they remember their states."""
    codes = np.zeros((len(columns), WORD * n_words(n_rows)), np.uint8)
    if n_rows <= SAMPLE:  # Short columns are quicker together, and remember their thresholds. Long ones take a thread.
        grids_of([column for column in columns if isinstance(column, Number)])
    placed = run(_place, None, list(zip(columns, codes[:, :n_rows], strict=True)))
    kept = [place for place, (feature, _, _) in enumerate(placed) if feature.n_states > 1]
    if len(kept) < len(columns):
        return grid_of([columns[place] for place in kept], n_rows)
    below = np.array([below for _, _, below in placed], np.int64).reshape(-1, N_CODES)
    return Grid([feature for feature, _, _ in placed], codes, below), {column.name: column for _, column, _ in placed}


def _place(_: None, task: tuple[Column, Any]) -> tuple[Feature, Column, Any]:
    from plaindx.rules._grid_kernels import place_on_grid

    column, codes = task
    if isinstance(column, Category):
        feature, codes[:] = column.feature, column.codes
    else:
        held = Number(column.name, column.numbers) if column.lazy else column
        feature, edges = Feature(column.name, cuts=round_thresholds(held)), np.full(N_CODES, np.nan)
        edges[: feature.n_states] = -np.inf, *(feature.cuts or ())
        numbers = np.ascontiguousarray(held.numbers).view()
        numbers.flags.writeable = False
        place_on_grid(numbers, edges, codes)
        column = _OnGrid(column, feature, codes)
    counts = np.bincount(codes, minlength=N_CODES)
    return feature, column, counts.cumsum() - counts[0]


@lru_cache(maxsize=2**14)
def _states(start: int, stop: int) -> tuple[int, ...]:
    return tuple(range(start, stop))
