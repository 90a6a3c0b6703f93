"""The grower that C4.5 and CART share. It splits a batch of nodes of one depth at a time, without recursion."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.columns import Rows
from plaindx.cohort.outcome import Classes
from plaindx.errors import PlaindxError
from plaindx.trees import _choice_kernels, _routing_kernels
from plaindx.trees.layout import NODE, PLACE, Criterion, Draft, Floats, Integers, Pool, Table, empty_pool
from plaindx.trees.search import Searcher

MAX_CLASSES = 1000
_MOST_BYTES = 2**31  # The memory allowed for the nodes. One pool of rows may take twice as much.
_BYTES_PER_ROW = 16
_SMALL_BATCH = 2**16
_MOST_SPLITS = 2**18  # Nodes times columns in one batch.


class _Batch(NamedTuple):
    """Nodes of one depth that are split together. Their rows lie in `pool` in order, within `n_rows` places."""

    nodes: Integers
    pool: Pool
    n_rows: int
    depth: int


def check_settings(y: Classes, n_classes: int, max_depth: Any, min_samples_leaf: Any) -> None:
    for name, value in (("max_depth", 1 if max_depth is None else max_depth), ("min_samples_leaf", min_samples_leaf)):
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
            raise PlaindxError(f"{name} must be a whole number of 1 or more, not {value!r}.")
    if n_classes > MAX_CLASSES:
        raise PlaindxError(f"There are {n_classes:,} classes, and a tree's limit is {MAX_CLASSES:,}. Merge rare ones.")
    if len(y) == 0 or y.min() < 0 or y.max() >= n_classes:
        raise PlaindxError("A tree needs at least one row, and a class for every row. Leave out rows without one.")


def grow(
    table: Table,
    y: Classes,
    n_classes: int,
    criterion: Criterion,
    max_depth: int | None,
    samples: Sequence[Rows] = (),
    weights: Floats | None = None,
) -> Draft:
    """A tree of all rows from node 0, and one of each further sample of rows from nodes 1, 2 and so on.

    A row counts as one patient, unless `weights` gives each its own weight.
    """
    if len(y) != table.codes.shape[1]:
        raise PlaindxError(f"The table has {table.codes.shape[1]:,} rows, but there are {len(y):,} labels.")
    roots = list(enumerate([np.arange(len(y), dtype=np.uint32), *samples]))
    grower = _Grower(Searcher(table, y, n_classes, criterion), max_depth, len(roots))
    for together in [roots] if len(y) * len(roots) <= _SMALL_BATCH else [[root] for root in roots]:
        grower.grow(y, weights, together)
    nodes, members, counts, places = grower.draft
    return Draft(nodes[: grower.n_nodes], members, counts[: grower.n_nodes + 1], places[: grower.n_nodes])


def counts_at_nodes(table: Table, draft: Draft, y: Classes, roots: Rows) -> Floats:
    """The class weights that reach each node, when each row starts at its own root."""
    counts, stack = np.zeros((len(draft.nodes), draft.counts.shape[1])), np.empty((len(draft.nodes), 2))
    _routing_kernels.count_rows(table.codes, draft, y.astype(np.int64), roots.astype(np.int64), counts, stack)
    return counts


def fill_pool(pool: Pool, start: int, rows: Any, y: Classes) -> None:
    span = slice(start, start + len(rows))
    pool.rows[span], pool.classes[span], pool.weights[span] = rows, y.take(rows), 1.0


def checked_pool(size: int) -> Pool:
    """An empty pool, or an error if it is too large, as copies of rows with missing values can make it."""
    if size * _BYTES_PER_ROW > 2 * _MOST_BYTES:
        raise _too_large()
    return empty_pool(size)


def _too_large() -> PlaindxError:
    return PlaindxError(
        "This tree would need gigabytes of memory. Set max_depth, raise min_samples_leaf, use two-way splits, "
        "or leave out categories with very many levels."
    )


def _enlarged(array: Any, size: int) -> Any:
    larger = np.zeros((size, *array.shape[1:]), array.dtype)
    larger.view(np.uint8)[: len(array.view(np.uint8))] = array.view(np.uint8)  # Records copy slowly, field by field.
    return larger


class _Grower:
    def __init__(self, searcher: Searcher, max_depth: int | None, n_roots: int) -> None:
        self.searcher, self.table, self.criterion = searcher, searcher.table, searcher.criterion
        self.max_depth, n_classes = max_depth, searcher.n_classes
        self.n_nodes, self.n_members, room = n_roots, 0, 256 * n_roots
        self.draft = Draft(
            np.zeros(room, NODE), np.zeros(0, np.uint16), np.zeros((room, n_classes)), np.zeros(room, PLACE)
        )

    def grow(self, y: Classes, weights: Floats | None, roots: list[tuple[int, Any]]) -> None:
        waiting = [self._plant(y, weights, roots)]
        while waiting:
            batch = waiting.pop()
            if len(batch.nodes):
                waiting += self._halves(batch) if self._is_too_large(batch) else self._split(batch)

    def _plant(self, y: Classes, weights: Floats | None, roots: list[tuple[int, Any]]) -> _Batch:
        """Give each root its rows, and return the batch of those roots that may be split."""
        pool, start, mixed = empty_pool(sum(len(rows) for _, rows in roots)), 0, []
        for node, rows in roots:
            end = start + len(rows)
            fill_pool(pool, start, rows, y)
            if weights is not None:
                pool.weights[start:end] = weights.take(rows)
            counts = np.bincount(pool.classes[start:end], pool.weights[start:end], self.searcher.n_classes)
            self.draft.counts[node] = counts
            self.draft.places[node] = (1.0, start, end, end, 0)
            if counts.max() < counts.sum() >= 2 * self.criterion.min_leaf:
                mixed.append(node)
            start = end
        return _Batch(np.array(mixed, np.int64), pool, start, 0)

    def _is_too_large(self, batch: _Batch) -> bool:
        """Whether to halve the batch, which bounds memory: rows with missing values are copied at each depth."""
        n_columns, n_rows = self.table.codes.shape
        too_many = batch.n_rows > max(n_rows, _SMALL_BATCH) or len(batch.nodes) * n_columns > _MOST_SPLITS
        return too_many and len(batch.nodes) > 1

    def _halves(self, batch: _Batch) -> list[_Batch]:
        return [self._batch(nodes, batch.pool, batch.depth) for nodes in np.array_split(batch.nodes, 2)]

    def _batch(self, nodes: Integers, pool: Pool, depth: int) -> _Batch:
        places = self.draft.places
        return _Batch(nodes, pool, int(places["end"][nodes[-1]] - places["start"][nodes[0]]), depth)

    def _split(self, batch: _Batch) -> list[_Batch]:
        """Split the nodes. Returns their children that may be split in turn."""
        nodes, pool, _, depth = batch
        n_children = self._choose(batch)
        size = _routing_kernels.weigh_children(self.table.codes, self.draft, nodes, pool)
        if depth + 1 == self.max_depth:
            return []
        into, children = checked_pool(size), np.empty(n_children, np.int64)
        n_open = _routing_kernels.deal_rows(self.draft, nodes, pool, into, self.criterion.min_leaf, children)
        return [self._batch(children[:n_open], into, depth + 1)] if n_open else []

    def _choose(self, batch: _Batch) -> int:
        """Set the nodes' tests, and make room for their children. Returns the number of those."""
        search = self.searcher.search(self.draft, batch.nodes, batch.pool, batch.n_rows)
        if self.searcher.has_subsets and (needed := self.n_members + batch.n_rows) > len(self.draft.members):
            self.draft = self.draft._replace(members=_enlarged(self.draft.members, 2 * needed))
        before = self.n_nodes
        self.n_nodes, self.n_members = _choice_kernels.choose(
            self.table, search, self.criterion, self.draft, self.n_nodes, self.n_members
        )
        if self.n_nodes >= len(self.draft.nodes):
            self._add_nodes()
        return self.n_nodes - before

    def _add_nodes(self) -> None:
        nodes, members, counts, places = self.draft
        if self.n_nodes * (NODE.itemsize + PLACE.itemsize + counts[0].nbytes) > _MOST_BYTES:
            raise _too_large()
        size = 2 * self.n_nodes
        self.draft = Draft(_enlarged(nodes, size), members, _enlarged(counts, size), _enlarged(places, size))
