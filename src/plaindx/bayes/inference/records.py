"""The records that the inference kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

# A table, or a message between two cliques. Its cells begin at `start`, and its axes are `axes[first:last]`.
# The queried node is not among those: a `wide` factor has it as a further axis, the innermost.
# A factor is `vital` if it is wide or holds a zero. No other can change a posterior or make findings impossible.
# `at` is its first cell for the patient at hand, and `next` links the factors of one clique.
FACTOR = np.dtype([(name, np.int64) for name in ("start", "first", "last", "wide", "vital", "at", "next")])
AXIS = np.dtype([("node", np.int64), ("stride", np.int64)])
# A node of `size` states, whose `weight` is a scaled log of that. `users[first:last]` are the tables that have it as
# an axis. The rest is working memory for one patient: its `place` in its component, the `step` that sums it out, the
# first factor of its clique (`head`), and its `axis` in the clique at hand.
NODE = np.dtype([(name, np.int64) for name in ("size", "weight", "first", "last", "place", "step", "head", "axis")])

# What a node is to one patient. A barren node is missing, as are all its descendants, so it sums to 1 and is ignored.
# Any other missing node is hidden, until it has been summed out.
BARREN, KNOWN, HIDDEN, SUMMED = 0, 1, 2, 3
MOST_AXES = 48


class Graph(NamedTuple):
    """A network arranged for one queried node of `width` states. Factor i is the table of node i.

    The factors' cells are in a separate array. It begins with `width` ones, which stand in for a factor to be skipped.
    """

    nodes: Records
    factors: Records
    axes: Records
    users: NDArray[np.int64]
    width: int


class Batch(NamedTuple):
    """Some patients: their states and roles by node, and a row each of P(queried node, findings) so far."""

    states: NDArray[np.uint16]
    roles: NDArray[np.uint8]
    joint: NDArray[np.float64]
    in_logs: bool


class Scratch(NamedTuple):
    """Room for one component: its nodes, its tables, its moral graph as bitsets, and the clique at hand."""

    members: NDArray[np.int64]
    tables: NDArray[np.int64]
    links: NDArray[np.uint64]
    costs: NDArray[np.int64]
    scores: NDArray[np.int64]
    neighbours: NDArray[np.int64]
    cursors: NDArray[np.int64]
    strides: NDArray[np.int64]
    digits: NDArray[np.int64]
    term: NDArray[np.float64]
