"""Exact posteriors: the collect pass of Lauritzen and Spiegelhalter (1988), on a clique tree for each patient.

A tree for the whole network can be far too large where a patient's own is tiny. So known findings are entered first,
barren nodes are dropped, and only the connected components of what is still hidden get a tree.
"""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plaindx.bayes.inference.flat import FlatNetwork
from plaindx.bayes.inference.records import AXIS, FACTOR, MOST_AXES, NODE, Batch, Graph, Scratch
from plaindx.counting.tasks import run, thread_count
from plaindx.errors import PlaindxError

Cells = NDArray[np.float64]
States = NDArray[np.uint16]

MAX_CLIQUE_CELLS = 2**28
_BATCH = 512
# No factor exceeds 1, so underflow costs a term at most 1e-308. Beside a total above this, that is nothing.
_LEAST_TOTAL = 1e-200
_MOST_PLAIN_TABLES = 400  # A product of more tables is nearly always below that total, so logs are used at once.


def posteriors(flat: FlatNetwork, query: int, states: States, max_cells: int) -> Cells:
    """The probabilities of the states of node `query`, a row per patient. Impossible findings give a row of NaN."""
    _check(flat, query, states, max_cells)
    graph, cells = _arrange(flat, query)
    result = np.empty((states.shape[1], graph.width))

    def solve(_: None, share: range) -> None:
        solver = _Solver(graph, cells, flat.order, int(query), max_cells)
        for start in share:
            result[start : start + _BATCH] = solver.posteriors(states[:, start : start + _BATCH])

    starts = range(0, len(result), _BATCH)
    threads = min(thread_count(), len(starts))
    run(solve, None, [starts[thread::threads] for thread in range(threads)])
    return result


def _check(flat: FlatNetwork, query: int, states: States, max_cells: int) -> None:
    if not isinstance(max_cells, Real) or not 1 <= max_cells <= 2**40:
        raise PlaindxError(f"max_cells must be a number from 1 to 2**40, not {max_cells!r}.")
    if not 0 <= query < len(flat.sizes):
        raise PlaindxError(f"The network has {len(flat.sizes)} nodes, so none is at place {query}.")
    if states.ndim != 2 or len(states) != len(flat.sizes) or states.dtype.kind != "u":
        raise PlaindxError(f"Expected unsigned states with a row for each of the {len(flat.sizes)} nodes.")
    if len(over := np.flatnonzero(states.max(axis=1, initial=0) > flat.sizes)):
        raise PlaindxError(f"Row {over[0]} holds a state above the {flat.sizes[over[0]]} that its node has.")


def _arrange(flat: FlatNetwork, query: int) -> tuple[Graph, Cells]:
    from plaindx.bayes.inference._table_kernels import arrange

    n_nodes, width = len(flat.sizes), int(flat.sizes[query])
    factors, axes = np.zeros(n_nodes, FACTOR), np.zeros(len(flat.families), AXIS)
    cells = np.empty(width + len(flat.cells))
    cells[:width] = 1
    arrange(flat, int(query), factors, axes, cells)
    used = axes["node"][: factors["last"][-1]]
    users = np.repeat(np.arange(n_nodes), factors["last"] - factors["first"])[used.argsort(kind="stable")]
    counts = np.bincount(used, minlength=n_nodes)
    nodes = np.zeros(n_nodes, NODE)
    nodes["size"], nodes["weight"], nodes["place"] = flat.sizes, np.rint(1024 * np.log2(flat.sizes)), -1
    nodes["last"] = counts.cumsum()
    nodes["first"] = nodes["last"] - counts
    return Graph(nodes, factors, axes, users, width), cells


class _Solver:
    """One thread's work. It shares the graph and the cells until it has to write messages beside them."""

    def __init__(self, graph: Graph, cells: Cells, order: NDArray[np.int64], query: int, max_cells: int) -> None:
        self.graph, self.order, self.query, self.max_cells = graph, order, query, max_cells
        self.free = len(cells)
        self.cells = {False: cells}  # By whether they are logs.
        self.scratch: Scratch | None = None
        self.starts_in_logs = bool(graph.factors["wide"].sum() > _MOST_PLAIN_TABLES)

    def posteriors(self, states: States) -> Cells:
        if self.starts_in_logs:
            return self._from_logs(states)
        joint = self._joint(states, in_logs=False)
        totals = joint.sum(axis=1, keepdims=True)
        joint /= np.maximum(totals, _LEAST_TOTAL)
        if len(faint := np.flatnonzero(totals < _LEAST_TOTAL)):
            joint[faint] = self._from_logs(states[:, faint])
        return joint

    def _from_logs(self, states: States) -> Cells:
        with np.errstate(divide="ignore", invalid="ignore", under="ignore"):  # Impossible findings become NaN.
            if True not in self.cells:
                self.cells[True] = np.log(self.cells[False][: self.free])
            logs = self._joint(states, in_logs=True)
            joint = np.exp(logs - logs.max(axis=1, keepdims=True))
            return joint / joint.sum(axis=1, keepdims=True)

    def _joint(self, states: States, in_logs: bool) -> Cells:
        from plaindx.bayes.inference._table_kernels import assign_roles, multiply_known

        joint = np.full((states.shape[1], self.graph.width), 0.0 if in_logs else 1.0)
        batch = Batch(np.array(states, np.uint16, order="C"), np.empty(states.shape, np.uint8), joint, in_logs)
        multiply_known(self.graph, self.cells[in_logs], batch, np.empty((4, len(joint)), np.uint64))
        if assign_roles(self.graph, self.order, self.query, batch):
            self._sum_hidden(batch)
        return joint

    def _sum_hidden(self, batch: Batch) -> None:
        from plaindx.bayes.inference._clique_kernels import sum_hidden

        if self.scratch is None:
            self.graph, self.scratch = _with_room_for_messages(self.graph), _scratch(self.graph)
        while True:
            cells = self.cells[batch.in_logs]
            patient, room, total = sum_hidden(self.graph, cells, batch, self.scratch, self.free, float(self.max_cells))
            if patient < 0:
                return
            if total > self.max_cells:
                raise _too_large(total, self.max_cells)
            self.cells[batch.in_logs] = _extended(cells[: self.free], max(2**16, int(1.5 * (room - self.free))))


def _extended(array: NDArray[Any], more: int) -> NDArray[Any]:
    longer = np.empty(len(array) + more, array.dtype)
    longer[: len(array)] = array
    return longer


def _with_room_for_messages(graph: Graph) -> Graph:
    n_nodes = len(graph.nodes)
    factors, axes = _extended(graph.factors, n_nodes), _extended(graph.axes, n_nodes * MOST_AXES)
    return graph._replace(nodes=graph.nodes.copy(), factors=factors, axes=axes)


def _scratch(graph: Graph) -> Scratch:
    n_nodes = len(graph.nodes)
    return Scratch(
        members=np.empty(n_nodes, np.int64),
        tables=np.empty(n_nodes, np.int64),
        links=np.empty((n_nodes, (n_nodes + 63) // 64), np.uint64),
        costs=np.empty(n_nodes, np.int64),
        scores=np.empty(n_nodes, np.int64),
        neighbours=np.empty(MOST_AXES, np.int64),
        cursors=np.empty(2 * n_nodes + 2, np.int64),
        strides=np.empty((2 * n_nodes + 2, MOST_AXES), np.int64),
        digits=np.empty(MOST_AXES, np.int64),
        term=np.empty(graph.width),
    )


def _too_large(total: float, max_cells: int) -> PlaindxError:
    needed = f"{total:,.0f}" if total < 2**MOST_AXES else f"over {2**MOST_AXES:,}"
    return PlaindxError(
        f"Summing out one patient's missing findings needs a clique tree of {needed} cells, and max_cells is "
        f"{max_cells:,}. Record more findings, learn the network with a lower max_parents, or raise max_cells in "
        "BayesNet.posterior (a cell takes up to 4 bytes)."
    )
