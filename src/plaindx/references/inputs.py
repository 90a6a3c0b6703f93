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
    """A category's levels, numbered from 0 with the commonest first. `numbers[state]` is 0 for a missing value too."""

    feature: Feature
    numbers: NDArray[np.uint8]

    @classmethod
    def of(cls, column: Category, most: int, *, keep_order: bool = False) -> Self:
        """Levels past the `most` commonest share the number `most`. `keep_order` numbers levels as they are listed."""
        counts = column.counts()
        numbers = np.arange(len(counts)) if keep_order else (-counts).argsort(kind="stable").argsort()
        commonest = numbers[counts.argmax()] if len(counts) else 0
        return cls(column.feature, np.minimum(np.append(commonest, numbers), most).astype(np.uint8))

    def read(self, cohort: Cohort) -> NDArray[np.uint8]:
        return self.numbers.take(cohort.states(self.feature))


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
