"""One goal's search as short tasks, and the refusal of a search that is too large."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.conditions.table import NO_ITEM
from plaindx.counting.bitsets import intersections, sizes
from plaindx.errors import PlaindxError
from plaindx.rules.layout import MOST_SIBLINGS, Antecedents, Consequents
from plaindx.rules.thresholds import Bars

MAX_RULES = 50_000_000
# Work is measured in 64-bit words of patients counted. One core does about 2e9 a second, so the limit is about an hour.
_MAX_WORK, _SURELY_SHORT = 7e12, 1e11
_SMALL_TASK, _LARGE_TASK, _FEW_TASKS = 3e6, 4e8, 12
_NODE_WORK, _COUNT_WORK = 40, 8
_BUFFER = 2**15
_PROBES = (8, 256)


class Search(NamedTuple):
    """All that a task needs to search one goal. No rule can pass with fewer than `least` patients."""

    items: Antecedents
    tree: Consequents
    bars: Bars
    max_items: int
    least: int

    @property
    def width(self) -> int:
        return self.max_items - 1

    @property
    def node_work(self) -> int:
        """About the work of counting one antecedent with its consequents."""
        counts = np.count_nonzero(self.tree.opposite < 0) * (self.tree.masks.shape[1] + _COUNT_WORK)
        return int(_NODE_WORK + self.items.bits.shape[1] + counts)


class Branch(NamedTuple):
    """The antecedents that extend `prefix` by an item from `start` to before `stop`, up to `max_depth` items."""

    prefix: tuple[int, ...]
    start: int
    stop: int
    max_depth: int


class _Limits(NamedTuple):
    floor: int
    stop: int
    max_depth: int
    max_items: int
    least: int


class _Work(NamedTuple):
    path: NDArray[np.intp]
    stack: NDArray[np.uint64]
    cells: NDArray[np.uint64]
    used: NDArray[np.bool_]
    first: NDArray[np.intp]
    queue: NDArray[np.intp]
    counts: NDArray[np.intp]
    viable: NDArray[np.bool_]


def search_branch(search: Search, branch: Branch) -> list[NDArray[np.int32]]:
    """The passing rules of a branch, as several arrays of the rows that the kernel `walk` writes."""
    from plaindx.rules._kernels import walk

    floor, pieces = len(branch.prefix), []
    limits = _Limits(floor, branch.stop, branch.max_depth, search.max_items, search.least)
    work = _work(search, (*branch.prefix, branch.start))
    while work.path[floor] != NO_ITEM:
        found = np.empty((_BUFFER + len(search.tree.masks), search.width + 3), np.int32)
        n_found = walk(search.items, search.tree, search.bars, limits, work, found)
        pieces.append(found[:n_found] if 2 * n_found > len(found) else found[:n_found].copy())
        refuse_rules(sum(map(len, pieces)))
    return pieces


def _work(search: Search, start: tuple[int, ...]) -> _Work:
    items, tree, width = search.items, search.tree, search.width
    path = np.array([*start, *[NO_ITEM] * (width - len(start))], np.intp)
    stack = np.empty((width, items.bits.shape[1]), np.uint64)
    stack[0] = np.iinfo(np.uint64).max
    cells = np.empty((width * (MOST_SIBLINGS + 1 if len(items.starts) else 1), tree.masks.shape[1]), np.uint64)
    used = np.zeros(max(items.block[-1], tree.block[-1]) + 1, np.bool_)
    first, queue, counts = (np.empty(size, np.intp) for size in (width, len(tree.masks) + 1, len(tree.block)))
    return _Work(path, stack, cells, used, first, queue, counts, np.empty(len(tree.block), np.bool_))


def branches_of(search: Search) -> list[Branch]:
    """Branches of about equal work, in dictionary order. Raises at once if the search would be too large."""
    below = _nodes_below(search.items.after, search.width)
    nodes = np.diff([level[0] for level in below])
    lengths = np.bincount(search.tree.length, minlength=search.max_items).cumsum()[::-1]
    if nodes @ lengths[: search.width] > MAX_RULES or nodes.sum() * search.node_work > _SURELY_SHORT:
        nodes = _sampled_nodes(search)
    work = nodes.sum() * search.node_work
    n_tasks = max(min(_FEW_TASKS, work / _SMALL_TASK), work / _LARGE_TASK)
    if n_tasks < 2:
        return [Branch((), 0, len(search.items.after), search.width)]
    below = below[: int(nodes.argmax()) + 2]
    return list(_split(search, (), below, below[-1][0] / n_tasks))


def _nodes_below(after: NDArray[np.intp], width: int) -> list[NDArray[np.float64]]:
    """A table in which `[d][i]` is the number of antecedents of at most d items, using only the items from i on."""
    below = [np.zeros(len(after) + 1)]
    for _ in range(width):
        below.append(np.minimum(np.append((1 + below[-1][after])[::-1].cumsum()[::-1], 0), 1e100))
    return below


def _split(search: Search, prefix: tuple[int, ...], below: list[Any], most: float) -> Iterator[Branch]:
    """Branches that together cover all extensions of `prefix`, each with about `most` antecedents."""
    after, later = search.items.after, below[len(below) - 1 - len(prefix)]
    start = int(after[prefix[-1]]) if prefix else 0
    while start < len(after):
        stop = max(start + 1, int((-later).searchsorted(most - later[start], side="right")) - 1)
        if later[start] - later[stop] > max(1, 2 * most):
            yield Branch(prefix, start, stop, len(prefix) + 1)
            yield from _split(search, (*prefix, start), below, most)
        else:
            yield Branch(prefix, start, stop, search.width)
        start = stop


def _sampled_nodes(search: Search) -> NDArray[np.float64]:
    """Estimate how many antecedents the search visits at each depth, and refuse it if it is too large.

    A small sample is tried first, and a larger one if the estimate comes near a limit.
    """
    for n_probes in _PROBES:
        nodes, n_rules = _probe(search, n_probes)
        work = nodes.sum() * search.node_work
        if n_rules < MAX_RULES / 10 and work < _SURELY_SHORT:
            break
    refuse_rules(n_rules)
    if work > _MAX_WORK:
        raise PlaindxError(
            f"The search would take hours: it has {_roughly(nodes.sum())} or more antecedents to count. "
            "Under [rules], lower max_items or raise min_support, or ignore some columns."
        )
    return nodes


def _probe(search: Search, n_probes: int) -> tuple[NDArray[np.float64], float]:
    """The antecedents visited at each depth and the rules found, by Knuth's estimate of the size of a search tree.

    It follows up to `n_probes` antecedents at each depth, favouring those that many items can still extend.
    """
    random, items = np.random.default_rng(0), search.items
    n_items = len(items.after)
    level: dict[tuple[int, ...], float] = {(): 1.0}
    nodes, n_rules = np.zeros(search.width), 0.0
    for depth in range(search.width):
        children = []
        for prefix, weight in level.items():
            start = int(items.after[prefix[-1]]) if prefix else 0
            nodes[depth] += weight * (n_items - start)
            n_rules += weight * sum(map(len, search_branch(search, Branch(prefix, start, n_items, depth + 1))))
            if depth + 1 < search.width:
                children.append((prefix, weight, _extendable(search, prefix, start)))
        if n_rules > 10 * MAX_RULES or nodes.sum() * search.node_work > 10 * _MAX_WORK:
            break
        level = _drawn(children, n_items - items.after, n_probes, random)
    return nodes, n_rules


def _extendable(search: Search, prefix: tuple[int, ...], start: int) -> NDArray[np.intp]:
    bits = search.items.bits
    within: Any = intersections(bits, np.array([prefix])) if prefix else np.iinfo(np.uint64).max
    frequent = sizes(bits[start:] & within) >= search.least
    return start + np.flatnonzero(frequent & (search.items.after[start:] < len(bits)))


def _drawn(children: list[Any], following: Any, n_probes: int, random: Any) -> dict[tuple[int, ...], float]:
    """A systematic sample of the children, with the number of nodes that each stands for."""
    parent = np.arange(len(children)).repeat([len(items) for _, _, items in children])
    if not len(parent):
        return {}
    item = np.concatenate([items for _, _, items in children])
    mass = (np.array([weight for _, weight, _ in children])[parent] * following[item] ** 2.0).cumsum()
    step = mass[-1] / n_probes
    picks, times = np.unique(mass.searchsorted(step * (np.arange(n_probes) + random.random())), return_counts=True)
    return {
        (*children[parent[pick]][0], int(item[pick])): n * step / following[item[pick]] ** 2.0
        for pick, n in zip(picks, times, strict=True)
    }


def refuse_rules(n_rules: float) -> None:
    if n_rules > MAX_RULES:
        raise PlaindxError(
            f"The search is too large for memory: {_roughly(n_rules)} or more rules would pass, and the limit is "
            f"{MAX_RULES:,}. Under [rules], raise min_support or min_confidence, or lower max_items."
        )


def _roughly(count: float) -> str:
    return f"about {round(count, 1 - int(math.log10(count))):,.0f}"
