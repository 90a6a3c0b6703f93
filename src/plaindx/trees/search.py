"""The best split of many nodes on every column, in tasks that threads share."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plaindx.cohort.outcome import Classes
from plaindx.counting.tasks import run, thread_count
from plaindx.trees import _gain_kernels, _gini_kernels, _tally_kernels
from plaindx.trees.grid import Grid, grids_of, has_few_values
from plaindx.trees.layout import SPLIT, Criterion, Draft, Integers, Pool, Search, Table, Tally

_SORTED_CELLS = 2**14  # Rows times columns that are sorted in one task. They stay in the cache.
_GRID_CELLS = 2**17  # Rows times columns in one task on a grid. More fit, since their tally is short.
_THREADED_CELLS = 100_000


class _Task(NamedTuple):
    """Some nodes and columns to search. The columns are all ordered, or all unordered.

    Without a `grid`, their rows are tallied by sorting. The tally has at most `n_entries`.
    """

    search: Search
    columns: Integers
    grid: Grid | None
    n_entries: int


class Searcher:
    """Finds the best splits of batches of nodes, and keeps each thread's working memory from one to the next."""

    def __init__(self, table: Table, y: Classes, n_classes: int, criterion: Criterion) -> None:
        self.table, self.criterion, self.n_classes = table, criterion, n_classes
        few, kinds = has_few_values(table, n_classes), (~table.unordered, table.unordered)
        self.grids = [grid for kind in kinds for grid in grids_of(table, (kind & few).nonzero()[0], y, n_classes)]
        self.sorted = [(kind & ~few).nonzero()[0] for kind in kinds]
        self.has_subsets = criterion.two_way and bool(table.unordered.any())
        self.benches = [_Bench(self)]

    def search(self, draft: Draft, nodes: Integers, pool: Pool, n_rows: int) -> Search:
        """Each node's best split on each column. `n_rows` is at least the number of rows that the nodes hold."""
        n_columns = len(self.table.codes)
        members = np.empty((n_columns, len(pool.rows) if self.has_subsets else 0), np.uint16)
        search = Search(nodes, draft.counts, draft.places, np.zeros((len(nodes), n_columns), SPLIT), members)
        tasks = [*self._sorting_tasks(search, n_rows), *self._grid_tasks(search, n_rows)]
        if n_rows * n_columns < _THREADED_CELLS or len(tasks) == 1:
            _work_through((pool, iter(tasks)), self.benches[0])
        else:
            n_threads = min(thread_count(), max(2, n_columns // 3))  # Each holds as much memory as two columns.
            self.benches += [_Bench(self) for _ in range(len(self.benches), n_threads)]
            run(_work_through, (pool, iter(tasks)), self.benches)
        return search

    def _sorting_tasks(self, search: Search, n_rows: int) -> Iterator[_Task]:
        step = max(1, _SORTED_CELLS // n_rows)
        for columns in self.sorted:
            for at in range(0, len(columns), step):
                yield _Task(search, columns[at : at + step], None, step * n_rows)

    def _grid_tasks(self, search: Search, n_rows: int) -> Iterator[_Task]:
        for columns, grid in self.grids:
            for part, size in _parts(search, n_rows, _GRID_CELLS // len(columns)):
                yield _Task(part, columns, grid, min(size * len(columns), len(part.nodes) * len(grid.keys)))


def _parts(search: Search, n_rows: int, wanted: int) -> list[tuple[Search, int]]:
    """Divide the search into runs of nodes with about `wanted` rows. Returns each with its rows, the largest first."""
    if n_rows <= wanted:
        return [(search, n_rows)]
    sizes = search.places["end"][search.nodes] - search.places["start"][search.nodes]
    before = np.append(0, sizes.cumsum(dtype=np.int64))
    bounds = sorted({*before.searchsorted(np.arange(0, before[-1], wanted)).tolist(), len(sizes)})
    parts = [
        (search._replace(nodes=search.nodes[a:b], splits=search.splits[a:b]), int(before[b] - before[a]))
        for a, b in pairwise(bounds)
    ]
    return sorted(parts, key=lambda part: -part[1])


def _work_through(work: tuple[Pool, Iterator[_Task]], bench: "_Bench") -> None:
    """Take tasks from an iterator that all threads share. No two tasks write to the same cell of the result."""
    pool, tasks = work
    for task in tasks:
        bench.fill_tally(task, pool)
        bench.find_splits(task.search, task.columns)


class _Bench:
    """One thread's working memory."""

    def __init__(self, searcher: Searcher) -> None:
        self.table, self.criterion = table, criterion = searcher.table, searcher.criterion
        n_levels = int(table.n_codes.max(initial=0, where=table.unordered)) + 1 if criterion.gini else 0
        self.sums = np.empty((n_levels + 3, searcher.n_classes))
        self.levels = np.empty((3, n_levels), np.int64)
        n_cells = max((len(grid.keys) for _, grid in searcher.grids), default=0)
        self.cells, self.marks = np.zeros(n_cells), np.zeros(n_cells // 64 + 1, np.uint64)
        self.digits = np.empty(2**_tally_kernels.MOST_DIGIT_BITS, np.uint32)
        self.room = 0

    def fill_tally(self, task: _Task, pool: Pool) -> None:
        search, columns, grid, n_entries = task
        if n_entries >= self.room:
            self.room = size = max(n_entries + 1, _SORTED_CELLS)
            self.tally = Tally(np.empty(size, np.int64), np.empty(size), np.empty(size, np.uint32))
        if grid is None:
            spare = self.tally.weights.view(np.int64)
            _tally_kernels.tally_by_sorting(self.table.codes, columns, search, pool, self.tally, spare, self.digits)
        else:
            _tally_kernels.tally_grid(grid, search, pool, self.tally, self.cells, self.marks)

    def find_splits(self, search: Search, columns: Integers) -> None:
        table, tally, criterion = self.table, self.tally, self.criterion
        if table.unordered[columns[0]] and criterion.gini:
            _gini_kernels.best_subsets(columns, search, tally, criterion, self.sums, self.levels)
        elif table.unordered[columns[0]]:
            _gain_kernels.best_levels(columns, search, tally, criterion, self.sums)
        elif criterion.gini:
            _gini_kernels.best_cuts(columns, search, tally, criterion, self.sums)
        else:
            _gain_kernels.best_cuts(table, columns, search, tally, criterion, self.sums)
