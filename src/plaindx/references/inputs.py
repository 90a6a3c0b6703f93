"""What both references read from a cohort: a sample of its rows, its numbers in blocks, and levels by frequency."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.blocks import shares_of
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Number, Numbers, Rows
from plaindx.cohort.feature import Feature

MOST_ROWS = 100_000


class Levels(NamedTuple):
    """The levels of some categories, each numbered from 0 with its commonest first.

    State s of `features[f]` has the number `numbers[starts[f] + s]`. A missing value has that of the commonest level.
    """

    features: list[Feature]
    starts: Rows
    numbers: NDArray[np.uint8]

    @classmethod
    def of(cls, columns: Sequence[Category], most: int, *, keep_order: bool = False) -> Self:
        """Levels past the `most` commonest share the number `most`. `keep_order` leaves an ordered scale in order."""
        sizes = np.array([len(column.levels) + 1 for column in columns], np.intp)
        starts, owners = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        counts = np.concatenate([sizes[:0], *(np.bincount(c.codes, minlength=len(c.levels) + 1) for c in columns)])
        counts[starts] = -1  # So a missing value comes last among its column's states.
        order, places = np.lexsort((-counts, owners)), np.arange(len(owners)) - starts[owners]
        numbers = np.empty_like(places)
        numbers[order] = places
        in_order = np.array([keep_order and column.ordered for column in columns], np.bool_)[owners]
        numbers[in_order] = places[in_order] - 1
        numbers[starts] = numbers[order[starts]]
        return cls([column.feature for column in columns], starts, numbers.clip(0, most).astype(np.uint8))

    def read(self, cohort: Cohort) -> NDArray[np.uint8]:
        """A row for each category, with the number of each patient's level."""
        numbers = np.empty((len(self.features), cohort.n_rows), np.uint8)
        for places in shares_of(len(numbers), cohort.n_rows):
            states = np.array([cohort.states(feature) for feature in self.features[places]])
            numbers[places] = self.numbers.take(states + self.starts[places, None])
        return numbers


def sampled(cohort: Cohort, seed: int) -> tuple[Cohort, Rows]:
    """All rows, or a random `MOST_ROWS` of them; and their row numbers."""
    if cohort.n_rows <= MOST_ROWS:
        return cohort, np.arange(cohort.n_rows)
    rows = np.sort(np.random.default_rng(seed).choice(cohort.n_rows, MOST_ROWS, replace=False))
    return cohort.take(rows), rows


def by_kind(cohort: Cohort) -> tuple[list[str], list[Category]]:
    """The names of the columns of numbers, and the categories."""
    return [c.name for c in cohort if isinstance(c, Number)], [c for c in cohort if isinstance(c, Category)]


def number_blocks(cohort: Cohort, names: Sequence[str]) -> Iterator[tuple[slice, Numbers]]:
    """A few of these columns at a time: their places in `names`, and a new array with a row for each."""
    for places in shares_of(len(names), cohort.n_rows):
        columns = [cohort[name] for name in names[places]]
        yield places, np.array([c.numbers for c in columns if isinstance(c, Number)])


def quantiles(block: Numbers, shares: Numbers) -> Numbers:
    """For each row of the block, its known values at these shares of their order. NaN where none is known."""
    n_known = np.count_nonzero(block == block, axis=1)
    places = np.rint(np.multiply.outer(np.maximum(n_known - 1, 0), shares)).astype(np.intp)
    return np.take_along_axis(np.sort(block, axis=1), places, axis=1)
