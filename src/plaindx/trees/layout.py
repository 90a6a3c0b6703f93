"""The flat data that the tree kernels share. `FlatTree` documents a node's fields."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.feature import Feature

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]

LEAF, THRESHOLD, SUBSET, EACH = range(4)
TOLERANCE = 1e-6  # J48 takes weights and gains this close for equal.
UNUSABLE = -1.0  # The gain of a column on which a node cannot be split.

_WHOLE_FIELDS = ("test", "feature", "cut", "first_child", "n_children", "first_member", "n_members")
NODE = np.dtype([("threshold", "f8"), *((name, "i4") for name in _WHOLE_FIELDS)], align=True)

# Where a growing node's rows are: from `start` to `end` of a pool, which is free from `top` on. The node gets `share`
# of each row that lacks the value which its parent tests. If `missing_branch` is not 0, the node sends all rows that
# lack the value of its own test to that child, counted from 1.
PLACE = np.dtype([("share", "f8"), ("start", "u4"), ("end", "u4"), ("top", "u4"), ("missing_branch", "i4")])

# The best split of one node on one column: between the codes `low` and `high`, or of `n_members` levels from the rest.
SPLIT = np.dtype(
    [("gain", "f8"), ("ratio", "f8"), ("low", "u4"), ("high", "u4"), ("n_members", "i4"), ("missing_branch", "i4")]
)


@dataclass(frozen=True, eq=False)
class FlatTree:
    """Flat arrays with an entry per node, in breadth-first order from the root at 0.

    A node's children are the `n_children` nodes from `first_child`. Its `test` looks at the patient's state of
    `features[feature]`, counted from 1:

    - `LEAF`: there is no test, and the node's other fields are 0.
    - `THRESHOLD`: states up to `cut` go to the first child, and the others to the second. For a number this is the
      same as `value <= threshold`.
    - `SUBSET`: the `n_members` states from `members[first_member]` go to the first child, the others to the second.
    - `EACH`: state k goes to the k-th child.

    A leaf's answer is its row of `probabilities`. Where the tested value is missing, a node's answer is the sum over
    its children of `shares[child]` times the child's answer. `counts` is each node's training weight by class,
    and `complete` counts only the patients who reached it with no tested value missing.
    """

    features: tuple[Feature, ...]
    nodes: Records
    members: NDArray[np.uint16]
    counts: Floats
    complete: Floats
    shares: Floats
    probabilities: Floats

    @property
    def n_classes(self) -> int:
        return self.counts.shape[1]


class Table(NamedTuple):
    """A row of `codes` per column, from 1 to `n_codes`, with 0 for missing.

    In a column that is split in order, code k stands for `values[first_value + k]`. C4.5 puts no cut between two
    values that are within `values[first_value]` of each other.
    """

    codes: NDArray[np.uint32]
    n_codes: Integers
    unordered: NDArray[np.bool_]
    values: Floats
    first_value: Integers


class Criterion(NamedTuple):
    """How splits are judged: by Gini impurity if `gini`, and else by C4.5's gain ratio.

    `two_way` splits a category into two sets, not a branch per level. `min_leaf` is the least weight of a branch. C4.5
    can ask for more on each side of a threshold, by an amount that depends on `n_declared_classes`.
    """

    gini: bool
    two_way: bool
    min_leaf: float
    n_declared_classes: int


class Draft(NamedTuple):
    """Trees that are still being grown or pruned, with an entry of `nodes`, `counts` and `places` for each node.

    Unlike in a `FlatTree`, a node's `feature` is a column of the table, and its `cut` one of that column's codes.
    """

    nodes: Records
    members: NDArray[np.uint16]
    counts: Floats
    places: Records


class Pool(NamedTuple):
    """The rows of several nodes, end to end. `branches` notes where each goes next, from 1, with 0 for missing."""

    rows: NDArray[np.uint32]
    classes: NDArray[np.uint16]
    weights: Floats
    branches: NDArray[np.uint16]


class Tally(NamedTuple):
    """The weight of a node's rows by code and class, for each pair of a node and a column in turn.

    Pair p has the entries from `starts[p]` to `starts[p + 1]`, sorted by code. An entry's key is `code << 32 | class`.
    """

    keys: Integers
    weights: Floats
    starts: NDArray[np.uint32]


class Search(NamedTuple):
    """The nodes to split, with the draft's `counts` and `places`, and the best `splits` by node and column.

    For a split into subsets, the levels of the first branch stand in the column's row of `members`, from the place
    `start` of the node.
    """

    nodes: Integers
    counts: Floats
    places: Records
    splits: Records
    members: NDArray[np.uint16]


def empty_pool(size: int) -> Pool:
    return Pool(np.empty(size, np.uint32), np.empty(size, np.uint16), np.empty(size), np.empty(size, np.uint16))


def lay_out(nodes: Records) -> None:
    """Point nodes that stand in breadth-first order at their children and members."""
    for first, count, origin in (("first_child", "n_children", 1), ("first_member", "n_members", 0)):
        sizes = nodes[count]
        nodes[first] = (sizes.cumsum() - sizes + origin) * (sizes > 0)


def threshold_of(feature: Feature, cut: int) -> float:
    """The largest value in the feature's first `cut` states. A category's values are its states."""
    if feature.cuts is None:
        return float(cut)
    edge = feature.cuts[cut - 1]
    return edge if feature.closed == "above" else math.nextafter(edge, -math.inf)
