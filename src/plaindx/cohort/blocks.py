"""Many columns of numbers as the rows of one array, so that a wide table costs no Python for each column."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import Number, Numbers

Cuts = tuple[float, ...]

SAMPLE = 20_000  # Cuts from so many rows are far more exact than a round edge needs.
_BLOCK_CELLS = 2**18


def shares_of(n_columns: int, n_rows: int) -> Iterator[slice]:
    """The places of all the columns, so many at a time that their cells stay in the processor's cache."""
    step = max(1, _BLOCK_CELLS // max(1, n_rows))
    return (slice(start, min(start + step, n_columns)) for start in range(0, n_columns, step))


def learned_cuts(columns: Sequence[Number], key: Hashable, learn: Callable[[Numbers], list[Cuts]]) -> list[Cuts]:
    """Each column's cuts of some kind, which the column then remembers under `key`. All columns are equally long.

    `learn` gets an array with a row for each of several columns: its values in rising order, and then NaN. Of a long
    column, the row has about `SAMPLE` evenly spaced values.
    """
    new = [column for column in columns if key not in column.learned]
    for places in shares_of(len(new), SAMPLE if not new or new[0].lazy else len(new[0].numbers)):
        samples = [_sample(column.numbers) for column in new[places]]
        block = np.full((len(samples), max(1, *map(len, samples))), np.nan)
        for row, sample in zip(block, samples, strict=True):
            row[: len(sample)] = sample
        block.sort(axis=1)
        for column, cuts in zip(new[places], learn(block), strict=True):
            column.learned[key] = cuts
    return [column.learned[key] for column in columns]


def _sample(numbers: Numbers) -> Numbers:
    if len(numbers) <= SAMPLE:
        return numbers
    known = numbers[~missing] if (missing := np.isnan(numbers)).any() else numbers
    return known[:: max(1, len(known) // SAMPLE)].copy()  # A view would keep all of a lazy column in memory.


def by_column(cuts: Numbers, counts: NDArray[np.intp]) -> list[Cuts]:
    """The cuts of several columns, which lie end to end, as a tuple for each column. `counts` has their lengths."""
    remaining = iter(cuts.tolist())
    return [tuple(islice(remaining, count)) for count in counts.tolist()]
