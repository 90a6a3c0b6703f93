"""What a search may do: the user's arcs, the number of parents, and the size of cliques."""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.bayes.findings import Findings
from plaindx.bayes.network import check_table_size
from plaindx.bayes.settings import Arcs
from plaindx.errors import PlaindxError


class Arc(NamedTuple):
    parent: int
    child: int
    gain: float


class Graph(NamedTuple):
    """The arcs that a search chose, beside those required. `order` lists the findings with parents first."""

    order: list[int]
    arcs: list[Arc]

    @property
    def gain(self) -> float:
        return math.fsum(arc.gain for arc in self.arcs)


class Constraints(NamedTuple):
    """`allowed[child, parent]` says which arcs a search may add. `max_parents` does not count node 0."""

    allowed: NDArray[np.bool_]
    required: list[list[int]]
    max_parents: int

    def among_earlier(self, order: Sequence[int]) -> NDArray[np.bool_]:
        rank = np.zeros(len(self.required), np.intp)
        rank[list(order)] = np.arange(len(order))
        return self.allowed & (rank < rank[:, None])


def constraints_of(findings: Findings, require: Arcs, forbid: Arcs, max_parents: int) -> Constraints:
    """Arcs of a column that has no node, because it is constant or was not selected, are dropped."""
    names, sizes = findings.names, findings.data.sizes
    allowed = ~np.eye(len(names), dtype=np.bool_)
    allowed[0] = allowed[:, 0] = False
    required: list[list[int]] = [[] for _ in names]
    for parent, child in _numbered([*require, *forbid], names):
        allowed[child, parent] = False
    for parent, child in _numbered(require, names):
        required[child].append(parent)
    for child, parents in enumerate(required):
        if parents:
            check_table_size(names[child], sizes[[0, *parents, child]], "the number of its parents in require")
        if len(parents) > max_parents:
            raise PlaindxError(
                f"require gives {names[child]!r} {len(parents)} findings as parents, and there is room for "
                f"{max_parents}. Remove an arc, or raise max_parents, which counts the class. TAN has room for one."
            )
    if require and (stuck := set(range(1, len(names))) - set(parents_first(required, range(1, len(names))))):
        raise PlaindxError(f"The arcs in require form a cycle, at or before {names[min(stuck)]!r}. Remove one of them.")
    return Constraints(allowed, required, max_parents)


def _numbered(arcs: Arcs, names: list[str]) -> list[tuple[int, int]]:
    places = {name: place for place, name in enumerate(names)}
    return [(places[parent], places[child]) for parent, child in arcs if parent in places and child in places]


def parents_first(parents: Sequence[Iterable[int]], preferred: Iterable[int]) -> list[int]:
    """The order nearest to `preferred` that has parents before children. Nodes on or after a cycle are left out."""
    rank = {node: place for place, node in enumerate(preferred)}
    children: dict[int, list[int]] = {node: [] for node in rank}
    waiting = dict.fromkeys(rank, 0)
    for child in rank:
        for parent in parents[child]:
            children[parent].append(child)
            waiting[child] += 1
    ready, order = [(place, node) for node, place in rank.items() if not waiting[node]], []
    while ready:
        order.append(node := heapq.heappop(ready)[1])
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, (rank[child], child))
    return order


def within_cliques(
    graph: Graph, required: Sequence[Sequence[int]], sizes: list[int], max_cells: int
) -> list[list[int]]:
    """Each node's parents: those required, then the arcs from the strongest down that keep every clique small.

    The cliques are those of summing out the findings in reverse order, so a clique tree no larger than this exists.
    """
    cliques = _Cliques(graph.order, sizes)
    parents = [list(own) for own in required]
    for child, own in enumerate(required):
        for parent in own:
            cliques.add(parent, child, math.inf)
    for parent, child, _ in sorted(graph.arcs, key=lambda arc: -arc.gain):
        if cliques.add(parent, child, max_cells):
            parents[child].append(parent)
    return parents


class _Cliques:
    """Each node's earlier neighbours, with the edges that summing out later nodes fills in."""

    def __init__(self, order: list[int], sizes: list[int]) -> None:
        self.rank = {node: place for place, node in enumerate(order)}
        self.sizes = sizes
        self.earlier: dict[int, set[int]] = {node: set() for node in order}

    def add(self, parent: int, child: int, max_cells: float) -> bool:
        """Add an arc and return True, unless it would make a clique of more than `max_cells` cells."""
        node, joining, grown = child, {parent}, {}
        while not joining <= self.earlier[node]:
            grown[node] = members = joining | self.earlier[node]
            if self.sizes[0] * self.sizes[node] * math.prod(map(self.sizes.__getitem__, members)) > max_cells:
                return False
            node = max(members, key=self.rank.__getitem__)
            joining = members - {node}
        self.earlier.update(grown)
        return True
