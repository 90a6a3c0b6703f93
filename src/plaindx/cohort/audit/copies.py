"""Rows that are copies of each other: equal in every finding, and in too much detail for that to be chance."""

from collections.abc import Iterable, Sequence
from math import comb, log
from typing import Any

import numpy as np

from plaindx.cohort.columns import Category, Column, Rows

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SAMPLE = 20_000
_MANY_VALUES = 20
_INDEPENDENT = 0.6
_FEWEST_COPIES = 3  # One or two change no result, and may be different patients, one of whose rows was misfiled.


class RowHashes:
    """A 64-bit hash of each row, built a column at a time."""

    def __init__(self, n_rows: int) -> None:
        self.hashes = np.zeros(n_rows, np.uint64)

    def add(self, column: Column) -> None:
        """Mix one more column into each row's hash."""
        if isinstance(column, Category):
            self.hashes += column.codes
        else:
            self.hashes += np.fmin(column.numbers + 0.0, np.inf).view(np.uint64)  # One zero, and one NaN.
        self.hashes ^= self.hashes >> np.uint64(32)
        self.hashes *= _MIXER

    def has_ties(self) -> bool:
        """Whether any two rows are equal in the columns added so far."""
        ordered = np.sort(self.hashes)
        return bool((ordered[1:] == ordered[:-1]).any())

    def groups(self) -> Rows:
        """A number from 0 for each distinct row."""
        return np.unique(self.hashes, return_inverse=True)[1]


def copied_rows(hashes: RowHashes, columns: Sequence[Column]) -> tuple[Rows | None, int]:
    """For each row, the first row of which it is a copy, or itself; None if there are no copies.

    `hashes` holds the `columns`. The second result counts the rows that equal an earlier one, by chance or not.
    """
    if not columns or not hashes.has_ties():
        return None, 0
    _, firsts, groups, sizes = np.unique(hashes.groups(), return_index=True, return_inverse=True, return_counts=True)
    copied = sizes > 1
    copied[copied] = _beyond_chance(columns, firsts[copied], firsts)
    originals = np.where(copied[groups], firsts[groups], np.arange(len(groups)))
    n_copies, n_equal = int((sizes[copied] - 1).sum()), len(groups) - len(firsts)
    are_copies = n_copies >= _FEWEST_COPIES and _n_near_twins(columns, firsts) < n_equal
    return originals if are_copies else None, n_equal


def _n_near_twins(columns: Sequence[Column], distinct_rows: Rows) -> int:
    """About how many of the distinct rows differ from another in just one column of few values.

    Where rows are equal by chance or by design, as matched controls are, such near misses outnumber the twins.
    """
    rows = distinct_rows[:_SAMPLE]
    parts = [RowHashes(len(rows)) for _ in columns]
    for place, (part, column) in enumerate(zip(parts, columns, strict=True)):
        part.hashes += np.uint64(place << 32)
        for _ in range(2):  # Mixed only once, the hashes of small codes could cancel in the sum.
            part.add(column.take(rows))
    whole = np.sum([part.hashes for part in parts], axis=0)
    coarse = (part for part, column in zip(parts, columns, strict=True) if isinstance(column, Category))
    return sum(len(rows) - len(np.unique(whole - part.hashes)) for part in coarse)


def _beyond_chance(columns: Iterable[Column], rows: Rows, distinct_rows: Rows) -> Any:
    """Whether a twin of each row, among all the distinct ones, is a chance of under 1 in 1,000.

    A value's detail is -ln(the share of rows that have it). Findings go together, so a row's most telling value counts
    in full and the others in part. Where a quarter of the twins are copies, the table has been copied from, and it is
    enough for the rest to be unlikely. Elsewhere, a copy also needs a measurement that has many values.
    """
    total, most = np.zeros(len(rows)), np.zeros(len(rows))
    measured = np.zeros(len(rows), bool)
    sample = distinct_rows[:: 1 + len(distinct_rows) // _SAMPLE]
    for column in columns:
        detail = _detail(column, rows, sample)
        total += detail
        if not isinstance(column, Category) and len(np.unique(column.numbers[sample])) > _MANY_VALUES:
            measured |= detail > 0
        np.maximum(most, detail, out=most)
    sure = most + _INDEPENDENT * (total - most) > log(1000 * len(distinct_rows))
    if 4 * sure.sum() >= max(len(rows), 12):
        return sure | (total > log(10 * len(distinct_rows)))
    return sure & measured


def _detail(column: Column, rows: Rows, sample: Rows) -> Any:
    """A number that no other row has is as likely as a tie between two rows. Missing values tell nothing."""
    if isinstance(column, Category):
        shares = np.append(1, column.counts() / max(1, int(np.count_nonzero(column.codes))))
        return _surprise(shares)[column.codes[rows]]
    numbers = column.numbers
    own, known = numbers[rows], np.sort(numbers[sample])
    known = known[: known.searchsorted(np.inf)]
    size = max(2, len(known))
    counts = known.searchsorted(own, "right") - known.searchsorted(own)
    tie = min(1 / size, (np.count_nonzero(known[1:] == known[:-1]) + 1) / comb(size, 2))
    return _surprise(np.where(counts > 1, counts / size, tie)) * ~np.isnan(own)


def _surprise(shares: Any) -> Any:
    """What most patients have counts for nothing: the all-normal row is common however many columns there are."""
    return -np.log(np.where((shares > 0) & (shares <= 0.6), shares, 1))
