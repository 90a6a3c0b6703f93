"""A fitted tree's answers, from the patients' own numbers."""

from typing import Any, NamedTuple

import numpy as np

from plaindx.counting.jit import kernel, subroutine
from plaindx.trees.layout import EACH, LEAF, THRESHOLD, Floats, Integers, Records

ABREAST = 64  # Rows that go down the tree together.


class Patients(NamedTuple):
    """A row's value of a feature is `cells[row * row_step + first_cell[feature]]`: a number, a state from 1, or NaN."""

    cells: Floats
    row_step: int
    first_cell: Integers


class Walk(NamedTuple):
    """A tree's arrays, and room for the branches that one patient has yet to follow."""

    nodes: Records
    members: Any
    shares: Floats
    probabilities: Floats
    waiting: Integers
    weights: Floats
    reached: Any


@kernel
def any_outside(patients: Patients, n_rows: int, bounds: Floats) -> bool:
    """Whether a known value lies outside its feature's row of `bounds`."""
    cells, row_step, first_cell = patients
    outside = False
    for feature in range(len(bounds)):
        first, low, high = first_cell[feature], bounds[feature, 0], bounds[feature, 1]
        for row in range(n_rows):
            value = cells[np.uint64(first + row * row_step)]
            outside |= (value < low) | (value > high)
    return outside


@kernel
def predict(walk: Walk, patients: Patients, answers: Floats, leaves: Integers) -> None:
    """Add each row's probabilities to `answers`. Where a tested value is missing, the row follows every branch.

    `leaves` receives the leaf of each row that met no missing value, and -1 for the others.
    """
    nodes, members, shares, probabilities, waiting, weights, reached = walk
    cells, row_step, first_cell = patients
    for first in range(0, len(answers), ABREAST):
        n_rows = min(ABREAST, len(answers) - first)
        _pass_thresholds(nodes, patients, first, n_rows, reached)
        for row in range(first, first + n_rows):
            at, weight, height, complete = np.int64(reached[np.uint32(row - first)]), 1.0, 0, True
            while True:
                node = nodes[np.uint32(at)]
                if node["test"] == LEAF:
                    for label in range(answers.shape[1]):
                        answers[row, label] += weight * probabilities[np.uint32(at), label]
                else:
                    value = cells[row * row_step + first_cell[node["feature"]]]
                    if value == value:
                        at = node["first_child"] + _branch(node, members, value)
                        continue
                    complete = False
                    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
                        waiting[height], weights[height] = child, weight * shares[child]
                        height += shares[child] > 0
                if height == 0:
                    break
                height -= 1
                at, weight = waiting[height], weights[height]
            leaves[row] = at if complete else -1


@subroutine
def _pass_thresholds(nodes: Records, patients: Patients, first: int, n_rows: int, reached: Any) -> None:
    """Move `n_rows` rows down together while they meet thresholds on known numbers, noting their nodes in `reached`.

    The loop has no jump that the processor could mispredict. It ends once three quarters of the rows have stopped.
    """
    cells, row_step, first_cell = patients
    for step in range(n_rows):
        reached[step] = 0
    n_moved = n_rows
    while 4 * n_moved > n_rows:
        n_moved, row_start = 0, first * row_step
        for step in range(n_rows):
            at = reached[step]
            node = nodes[at]
            value = cells[np.uint64(row_start + first_cell[np.uint32(node["feature"])])]
            child = np.uint32(node["first_child"] + (value > node["threshold"]))
            moves = (node["test"] == THRESHOLD) & (value == value)
            reached[step] = child if moves else at
            n_moved, row_start = n_moved + moves, row_start + row_step


@subroutine
def _branch(node: Any, members: Any, value: float) -> Any:
    """Which child, counted from 0, a known value goes to."""
    if node["test"] == THRESHOLD:
        return np.int64(value > node["threshold"])
    if node["test"] == EACH:
        return np.int64(value) - 1
    for place in range(node["first_member"], node["first_member"] + node["n_members"]):
        if members[place] == value:
            return 0
    return 1
