"""Scores of contingency tables within classes, for many families of columns at once.

A family is a row of node numbers: a child, then its parents, padded with -1. Node 0 is the class, and every table is
stratified by it. A table counts the rows in which all of its columns are recorded.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.counting.tables_constants import BIT_STATES, CHI_SQUARE, K2_GAIN
from plaindx.counting.tasks import run, thread_count

Nodes = NDArray[np.int64]
Scores = NDArray[np.float64]

_MASKS = 96
_THREADED_CELLS = 500_000
_TASKS_PER_THREAD = 4


class States(NamedTuple):
    """A row of `codes` per node and a column per patient. Codes count from 1 to `sizes`, and 0 is missing."""

    codes: NDArray[np.uint16]
    sizes: Nodes

    @property
    def n_nodes(self) -> int:
        return len(self.sizes)

    @property
    def n_rows(self) -> int:
        return self.codes.shape[1]

    def rows(self, rows: NDArray[np.intp]) -> "States":
        return States(self.codes.take(rows, axis=1), self.sizes)

    def nodes(self, nodes: Sequence[int]) -> "States":
        return States(self.codes.take(nodes, axis=0), self.sizes.take(nodes))

    def thinned(self, most_rows: int) -> "States":
        """All rows, or a fixed random sample of so many."""
        return self if self.n_rows <= most_rows else self.rows(sample_rows(self.n_rows, most_rows))


class _Index(NamedTuple):
    """A bitset per state, from `starts[node]`. Rows are sorted by class, and class k begins at word `words[k]`."""

    bits: NDArray[np.uint64]
    starts: Nodes
    words: NDArray[np.uint64]
    by_class: Nodes
    complete: NDArray[np.bool_]


class _Question(NamedTuple):
    families: Nodes
    wanted: NDArray[np.bool_]
    measure: int
    terms: Scores
    max_cells: int
    mirrored: bool
    scores: Scores


class _Tests(NamedTuple):
    pairs: Nodes
    pools: Nodes
    subsets: Nodes
    max_cells: int
    found: Nodes


class _Work(NamedTuple):
    table: NDArray[np.int32]
    keys: NDArray[np.uint32]
    masks: NDArray[np.uint64]
    totals: Nodes
    sums: Nodes


def sample_rows(n_rows: int, most: int) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(most, n_rows), replace=False))


def padded(families: Sequence[Sequence[int]]) -> Nodes:
    width = max(map(len, families), default=1)
    return np.array([(*family, *(-1,) * (width - len(family))) for family in families], np.int64).reshape(-1, width)


def entropy_terms(largest: int) -> Scores:
    """n log₂ n, for each n from 0."""
    terms = np.arange(largest + 1.0)
    terms[1:] *= np.log2(terms[1:])
    return terms


def tally(states: NDArray[np.uint16], starts: NDArray[np.intp], values: Scores) -> Scores:
    """For each state of each finding, the sum of its patients' rows of `values`.

    `states` has a row per finding and a column per patient. State s of finding f gives row `starts[f] + s` of the
    result, and `starts` ends with the number of those rows.
    """
    from plaindx.counting import tables_kernels

    sums = np.zeros((starts[-1], values.shape[1]))
    tables_kernels.tally(states, starts, values, sums)
    return sums


def in_shares(work: Callable[[Nodes], Any], n_tasks: int, n_cells: int) -> None:
    """Call `work` on interleaved shares of the tasks: on threads if it reads enough cells to be worth it."""
    threads = thread_count() if n_cells >= _THREADED_CELLS else 1
    n_shares = 1 if threads == 1 else min(n_tasks, _TASKS_PER_THREAD * threads)
    run(lambda _, first: work(np.arange(first, n_tasks, n_shares, dtype=np.int64)), None, range(n_shares))


class Tables:
    """Scores tables of up to `max_cells` cells. A larger one is never allocated, and scores minus infinity.

    INFORMATION is N × I(child; candidate | class, parents) in bits. K2_GAIN is the rise in the child's log K2 score
    when the candidate joins its parents, both scores on the same rows. CHI_SQUARE is the test of their independence,
    as a normal deviate.
    """

    def __init__(self, data: States, max_cells: int) -> None:
        self.data, self.max_cells = data, max_cells
        self._terms: dict[int, Scores] = {}

    def pairs(self, measure: int) -> Scores:
        """The score of each child (row) with each candidate (column), with no parent but the class."""
        n_nodes = self.data.n_nodes
        # The column of more states goes on the inner axis, where loops are long and it needs no masks.
        rank = self.data.sizes * n_nodes + np.arange(n_nodes)
        wanted = rank[:, None] < rank
        wanted[0] = False
        return self._score(np.arange(n_nodes, dtype=np.int64).reshape(-1, 1), wanted, measure, mirrored=True)

    def additions(self, families: Nodes, wanted: NDArray[np.bool_], measure: int) -> Scores:
        """The score of each family (row) with each candidate (column) that is `wanted`."""
        return self._score(families, np.ascontiguousarray(wanted), measure, mirrored=False)

    def separators(self, pairs: Nodes, pools: Nodes, subsets: Nodes) -> Nodes:
        """For each pair, the first of `subsets` (places in its pool) that makes it independent, or -1."""
        from plaindx.counting.tables_kernels import find_separators

        pairs, pools, subsets = (np.ascontiguousarray(array, np.int64) for array in (pairs, pools, subsets))
        tests = _Tests(pairs, pools, subsets, self.max_cells, np.full(len(pairs), -1, np.int64))
        n_cells = len(pairs) * len(subsets) * self.data.n_rows

        def find(tasks: Nodes) -> None:
            find_separators(self.data, tests, tasks, self._work(0), np.empty(subsets.shape[1] + 1, np.int64))

        in_shares(find, len(pairs), n_cells)
        return tests.found

    def _score(self, families: Nodes, wanted: NDArray[np.bool_], measure: int, *, mirrored: bool) -> Scores:
        from plaindx.counting.tables_kernels import score_additions

        scores, index = np.full(wanted.shape, -np.inf), self._index
        question = _Question(families, wanted, measure, self._terms_of(measure), self.max_cells, mirrored, scores)
        n_words, n_cells = index.bits.shape[1], int(np.count_nonzero(wanted)) * self.data.n_rows
        in_shares(lambda t: score_additions(self.data, index, question, t, self._work(n_words)), len(families), n_cells)
        return scores

    def _terms_of(self, measure: int) -> Scores:
        if measure not in self._terms:
            largest = 0 if measure == CHI_SQUARE else self.data.n_rows + int(self.data.sizes.max())
            if measure == K2_GAIN:
                self._terms[measure] = np.log(np.arange(largest + 1).clip(1)).cumsum()
            else:
                self._terms[measure] = entropy_terms(largest)
        return self._terms[measure]

    def _work(self, n_words: int) -> _Work:
        """Pages that a kernel never touches cost nothing."""
        largest = int(self.data.sizes.max())
        return _Work(
            table=np.empty(2 * self.max_cells + largest + 1, np.int32),
            keys=np.empty(self.data.n_rows, np.uint32),
            masks=np.empty((_MASKS, n_words), np.uint64),
            totals=np.empty(_MASKS * self.data.sizes[0], np.int64),
            sums=np.zeros(largest + 1, np.int64),
        )

    @cached_property
    def _index(self) -> _Index:
        from plaindx.counting.tables_kernels import fill_index

        codes, sizes = self.data
        in_class = np.bincount(codes[0], minlength=sizes[0] + 1)[1:]
        words = np.append(0, (-(-in_class // 64)).cumsum()).astype(np.uint64)
        starts = np.append(0, np.where(sizes <= BIT_STATES, sizes, 0).cumsum())
        bits, by_class = np.zeros((starts[-1], words[-1]), np.uint64), np.zeros((starts[-1], sizes[0]), np.int64)
        index = _Index(bits, starts, words, by_class, np.zeros(len(sizes), np.bool_))
        order = codes[0].argsort(kind="stable")

        def fill(nodes: Nodes) -> None:
            fill_index(self.data, order, in_class, index, nodes, np.empty(BIT_STATES + 1, np.uint64))

        in_shares(fill, len(sizes), codes.size)
        return index
