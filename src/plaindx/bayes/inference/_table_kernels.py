"""Kernels that work table by table, on many patients at once."""

import numpy as np
from numpy.typing import NDArray

from plaindx.bayes.inference.flat import FlatNetwork, Integers
from plaindx.bayes.inference.records import BARREN, HIDDEN, KNOWN, Batch, Graph, Records
from plaindx.counting.jit import kernel, subroutine

Cells = NDArray[np.float64]


@kernel
def arrange(flat: FlatNetwork, query: int, factors: Records, axes: Records, cells: Cells) -> None:
    """Describe each table as a factor, and copy it with the queried node's axis innermost.

    A node of one state says nothing, so it gets no axis.
    """
    width, n_axes = flat.sizes[query], 0
    for node in range(len(flat.sizes)):
        factor, source = factors[node], flat.cells[flat.cell_starts[node] : flat.cell_starts[node + 1]]
        factor["start"], factor["first"] = width + flat.cell_starts[node], n_axes
        stride, inner, depth = len(source), 1, 1
        for member in flat.families[flat.family_starts[node] : flat.family_starts[node + 1]]:
            stride //= flat.sizes[member]
            if member == query:
                factor["wide"], inner, depth = 1, stride, width
            elif flat.sizes[member] > 1:
                axes[n_axes]["node"], axes[n_axes]["stride"] = member, stride * depth
                n_axes += 1
        factor["last"] = n_axes
        has_zero = _transpose(source, cells[factor["start"] :], depth, inner)
        factor["vital"] = factor["wide"] | has_zero


@subroutine
def _transpose(source: Cells, target: Cells, depth: int, inner: int) -> bool:
    """From shape (any, depth, inner) to (any, inner, depth). Says whether a cell is zero."""
    has_zero = False
    for block in range(0, len(source), depth * inner):
        for place in range(inner):
            for state in range(depth):
                value = source[np.uint64(block + state * inner + place)]
                target[np.uint64(block + place * depth + state)] = value
                has_zero |= value == 0
    return has_zero


@kernel
def assign_roles(graph: Graph, order: Integers, query: int, batch: Batch) -> bool:
    """Fill `batch.roles`, and return whether any node is hidden for any patient.

    A missing node is hidden if it is an ancestor of a known node or of the queried one, and else barren.
    """
    roles, states, n_patients = batch.roles, batch.states, len(batch.joint)
    for node in order:
        for patient in range(n_patients):
            roles[node, patient] = KNOWN if (states[node, patient] != 0) | (node == query) else BARREN
    found = False
    for node in order[::-1]:
        for axis in range(graph.factors[node]["first"], graph.factors[node]["last"]):
            parent = graph.axes[axis]["node"]
            if parent != node:
                own, above = roles[node], roles[parent]
                for patient in range(n_patients):
                    hidden = (own[patient] != BARREN) & (above[patient] == BARREN)
                    above[patient] = HIDDEN if hidden else above[patient]
                    found |= hidden
    return found


@kernel
def multiply_known(graph: Graph, cells: Cells, batch: Batch, rows: NDArray[np.uint64]) -> None:
    """Multiply into `batch.joint` each table for which the patient has all findings.

    `rows` is room for each patient's first cell in four tables.
    """
    filled, zero = 0, -np.inf if batch.in_logs else 0.0
    for node in range(len(graph.nodes)):
        factor = graph.factors[node]
        if factor["vital"]:
            _locate(graph, node, batch.states, rows[filled])
        if factor["wide"]:
            filled += 1
        elif factor["vital"]:
            for patient in range(len(batch.joint)):
                if cells[rows[filled, patient]] == zero:
                    for state in range(graph.width):
                        batch.joint[patient, state] = zero
        if filled == 4 or node == len(graph.nodes) - 1:
            for spare in range(filled, 4):
                for patient in range(len(batch.joint)):
                    rows[spare, patient] = 0
            _multiply_four(cells, rows, batch.joint, batch.in_logs)
            filled = 0


@subroutine
def _locate(graph: Graph, node: int, states: NDArray[np.uint16], rows: NDArray[np.uint64]) -> None:
    """Write each patient's first cell in the node's table, or 0, where the ones are, if they lack a finding of it."""
    factor = graph.factors[node]
    start = factor["start"]
    for patient in range(len(rows)):
        rows[patient] = start
    for axis in range(factor["first"], factor["last"]):
        found, stride = states[graph.axes[axis]["node"]], np.uint64(graph.axes[axis]["stride"])
        for patient in range(len(rows)):
            moved = rows[patient] + np.uint64(found[patient]) * stride - stride
            rows[patient] = moved if (found[patient] != 0) & (rows[patient] != 0) else np.uint64(0)


@subroutine
def _multiply_four(cells: Cells, rows: NDArray[np.uint64], joint: Cells, in_logs: bool) -> None:
    """Multiply in four tables at once. A loop over so few states spends most of its time starting and storing."""
    width = np.uint64(joint.shape[1])
    for patient in range(len(joint)):
        a, b, c, d = rows[0, patient], rows[1, patient], rows[2, patient], rows[3, patient]
        if in_logs:
            for k in range(width):
                joint[patient, k] += (cells[a + k] + cells[b + k]) + (cells[c + k] + cells[d + k])
        else:
            for k in range(width):
                joint[patient, k] *= (cells[a + k] * cells[b + k]) * (cells[c + k] * cells[d + k])
