"""Step 1 of CB: the edges that no χ² test, at 0.1 and within classes, can remove."""

from functools import cache
from itertools import combinations, count, islice

import numpy as np

from plaindx.counting.tables import Nodes, Tables
from plaindx.counting.tables_constants import CHI_SQUARE, INDEPENDENT

MAX_DEGREE = 15
LARGEST_SUBSET = 4
_SUBSETS = 30  # Tried for each edge and size. All subsets of 30 neighbours would be 4,060 tests at size 3.
_BLOCK = 20_000


class Skeleton:
    """An undirected graph of the findings, thinned by tests that condition on `size` other findings.

    All tests of one size see the graph as it was before them, so the order of the columns does not matter.
    """

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.size = 0
        self.strength = tables.pairs(CHI_SQUARE)
        self.adjacent = self.strength > INDEPENDENT
        self._separators = np.zeros((*self.adjacent.shape, LARGEST_SUBSET), np.uint16)

    @property
    def degree(self) -> int:
        return int(self.adjacent.sum(axis=1).max())

    def separator(self, first: int, second: int) -> list[int]:
        """The subset that made these two independent, padded with 0."""
        return self._separators[min(first, second), max(first, second)].tolist()

    def edges(self) -> list[tuple[int, int]]:
        """The edges, strongest first. One is kept only if it is among the `MAX_DEGREE` strongest of both its ends."""
        strongest = self._strongest().tolist()
        pairs = [(a, b) for a, own in enumerate(strongest) for b in own if a < b and a in strongest[b]]
        return sorted(pairs, key=lambda pair: -self.strength[pair])

    def test_next_size(self) -> None:
        self.size += 1
        subsets, neighbours = _subsets(self.size), self._strongest()
        edges = np.argwhere(np.triu(self.adjacent))
        for start in range(0, len(edges), _BLOCK):
            pairs = edges[start : start + _BLOCK]
            pools = self._pools(pairs, neighbours)
            found = self.tables.separators(pairs, pools, subsets)
            gone = np.flatnonzero(found >= 0)
            first, second = pairs[gone].T
            self.adjacent[first, second] = self.adjacent[second, first] = False
            self._separators[first, second, : self.size] = pools[gone[:, None], subsets[found[gone]]]

    def _strongest(self) -> Nodes:
        """Each node's strongest neighbours, padded with 0."""
        ranked = np.zeros((len(self.adjacent), MAX_DEGREE), np.int64)
        for best, adjacent, strength in zip(ranked, self.adjacent, self.strength, strict=True):
            nodes = adjacent.nonzero()[0]
            best[: len(nodes)] = nodes[(-strength[nodes]).argsort(kind="stable")[:MAX_DEGREE]]
        return ranked

    def _pools(self, pairs: Nodes, neighbours: Nodes) -> Nodes:
        """For each pair, the findings to condition on: the neighbours of either end, padded with -1.

        Those that depend most on both ends come first.
        """
        first, second = pairs[:, :1], pairs[:, 1:]
        nodes = np.sort(neighbours[pairs].reshape(len(pairs), -1), axis=1)
        promise = np.minimum(self.strength[first, nodes], self.strength[second, nodes]).clip(-1e9)
        useless = (nodes == 0) | (nodes == first) | (nodes == second)
        useless[:, 1:] |= nodes[:, 1:] == nodes[:, :-1]
        nodes[useless], promise[useless] = -1, -np.inf
        return np.take_along_axis(nodes, (-promise).argsort(axis=1, kind="stable"), axis=1)


@cache
def _subsets(size: int) -> Nodes:
    """The first `_SUBSETS` sets of `size` places in a pool. Those that use only earlier places come first."""
    every = ((*rest, last) for last in count() for rest in combinations(range(last), size - 1))
    return np.array(list(islice(every, _SUBSETS)), np.int64)
