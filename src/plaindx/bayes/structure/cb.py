"""CB (Singh and Valtorta, 1995): independence tests give an order of the nodes, and K2 their parents."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from plaindx.bayes.structure.constraints import Constraints, Graph, parents_first
from plaindx.bayes.structure.k2 import K2
from plaindx.bayes.structure.skeleton import LARGEST_SUBSET, MAX_DEGREE, Skeleton
from plaindx.counting.tables import Tables

Edges = Sequence[tuple[int, int]]

_TEST_ROWS = 10_000  # The tests only order the nodes. K2 sees every row.


def cb(tables: Tables, constraints: Constraints, roots: Sequence[int] = ()) -> Graph:
    """The best graph that K2 finds, under orders of the nodes that begin with `roots`.

    Each new order comes from tests that condition on one more finding. The search ends when the K2 score stops rising.
    """
    sample = tables.data.thinned(_TEST_ROWS)
    skeleton = Skeleton(tables if sample is tables.data else Tables(sample, tables.max_cells))
    while skeleton.degree > MAX_DEGREE and skeleton.size < LARGEST_SUBSET:
        skeleton.test_next_size()
    k2 = K2(tables)
    k2.score_all_pairs()
    best = k2.search(_order(skeleton, k2, constraints, roots), constraints)
    while skeleton.size < LARGEST_SUBSET:
        skeleton.test_next_size()
        graph = k2.search(_order(skeleton, k2, constraints, roots), constraints)
        if graph.gain <= best.gain:
            break
        best = graph
    return best


class _Directions:
    """A graph whose edges are directed one by one, never into a cycle."""

    def __init__(self, n_nodes: int, edges: Edges) -> None:
        self.neighbours: list[list[int]] = [[] for _ in range(n_nodes)]
        self.parents: list[list[int]] = [[] for _ in range(n_nodes)]
        self.children: list[list[int]] = [[] for _ in range(n_nodes)]
        self._depth = [0] * n_nodes  # A parent's is less than its child's, which cuts short the search for a cycle.
        for first, second in edges:
            self.neighbours[first].append(second)
            self.neighbours[second].append(first)

    def is_open(self, first: int, second: int) -> bool:
        return first not in self.parents[second] and second not in self.parents[first]

    def direct(self, parent: int, child: int) -> bool:
        if not self.is_open(parent, child) or self._reaches(child, parent):
            return False
        self.parents[child].append(parent)
        self.children[parent].append(child)
        self._deepen(parent)
        return True

    def _reaches(self, start: int, goal: int) -> bool:
        stack, seen, limit = [start], set(), self._depth[goal]
        while stack:
            for node in self.children[stack.pop()]:
                if node == goal:
                    return True
                if self._depth[node] < limit and node not in seen:
                    seen.add(node)
                    stack.append(node)
        return False

    def _deepen(self, start: int) -> None:
        depth, queue = self._depth, [start]
        for node in queue:
            for child in self.children[node]:
                if depth[child] <= depth[node]:
                    depth[child] = depth[node] + 1
                    queue.append(child)


def _order(skeleton: Skeleton, k2: K2, constraints: Constraints, roots: Sequence[int]) -> list[int]:
    """An order for K2: direct the skeleton's edges, then list the nodes with parents before their children."""
    n_nodes = len(constraints.required)
    edges = [edge for edge in skeleton.edges() if edge[0] not in roots and edge[1] not in roots]
    graph = _Directions(n_nodes, edges)
    for child, parents in enumerate(constraints.required):
        for parent in parents:
            graph.direct(parent, child)
    for first, second in edges:
        if constraints.allowed[second, first] != constraints.allowed[first, second]:
            graph.direct(*((first, second) if constraints.allowed[second, first] else (second, first)))
    _direct_colliders(graph, skeleton, edges)
    _direct_by_score(graph, [edge for edge in edges if graph.is_open(*edge)], k2, constraints.max_parents)
    return parents_first(graph.parents, dict.fromkeys([*roots, *range(1, n_nodes)]))


def _direct_colliders(graph: _Directions, skeleton: Skeleton, edges: Edges) -> None:
    """Direct a → c ← b where a and b are independent given a set without c, and then the edges that follow from it.

    An edge c – d follows as c → d if d → c would make a new such collider. An edge that colliders claim in both
    directions stays undirected.
    """
    claimed: set[tuple[int, int]] = set()
    for middle, neighbours in enumerate(graph.neighbours):
        for first, second in combinations(neighbours, 2):
            if not skeleton.adjacent[first, second] and middle not in skeleton.separator(first, second):
                claimed.update(((first, middle), (second, middle)))
    arcs = [arc for edge in edges for arc in (edge, edge[::-1]) if arc in claimed and arc[::-1] not in claimed]
    directed = [arc for arc in arcs if graph.direct(*arc)]
    for parent, middle in directed:
        for child in graph.neighbours[middle]:
            follows = child != parent and (child, middle) not in claimed and not skeleton.adjacent[parent, child]
            if follows and graph.direct(middle, child):
                directed.append((middle, child))


def _direct_by_score(graph: _Directions, edges: Edges, k2: K2, max_parents: int) -> None:
    """Each open edge points to the end whose K2 score gains more, given the parents that the tests gave it."""
    wanted = np.zeros((len(graph.parents),) * 2, np.bool_)
    for first, second in edges:
        wanted[first, second] = wanted[second, first] = True
    gains = k2.gains([(node, *own[: max_parents - 1]) for node, own in enumerate(graph.parents)], wanted)
    for first, second in edges:
        parent, child = (first, second) if gains[second, first] >= gains[first, second] else (second, first)
        if not graph.direct(parent, child):
            graph.direct(child, parent)
