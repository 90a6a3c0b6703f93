"""Kernels that read a tree's nodes but no patients. They rely on a child standing after its parent in the array."""

import numpy as np

from plaindx.counting.jit import kernel
from plaindx.trees.layout import LEAF, Floats, Integers, Records

_NO_BETTER = 1e-3  # A subtree must save more training errors than this to be kept, as in J48.


@kernel
def breadth_first(nodes: Records, order: Integers, parents: Integers) -> int:
    """List in `order` the nodes that can be reached from the root, and return their number.

    `parents` receives the place in that list of each one's parent.
    """
    order[0], parents[0], place, count = 0, 0, 0, 1
    while place < count:
        node = nodes[order[place]]
        for branch in range(node["n_children"]):
            order[count], parents[count] = node["first_child"] + branch, place
            count += 1
        place += 1
    return count


@kernel
def collapse(nodes: Records, errors: Floats) -> None:
    """Make a leaf of each subtree that makes no fewer training errors than its root would alone.

    `errors` comes with each node's errors as a leaf, and is overwritten with those of its subtree.
    """
    for at in range(len(nodes) - 1, -1, -1):
        node, below = nodes[at], 0.0
        if node["test"] != LEAF:
            for child in range(node["first_child"], node["first_child"] + node["n_children"]):
                below += errors[child]
            if below >= errors[at] - _NO_BETTER:
                node["test"], node["n_children"] = LEAF, 0
            errors[at] = below


@kernel
def weakest_links(nodes: Records, risks: Floats, prices: Floats, stack: Integers) -> None:
    """Write into `prices` the price per leaf from which each node is better as a leaf than as its best subtree.

    `risks` is each node's cost as a leaf. The price is the risk that the subtree saves per split, counting only the
    splits that are worth that price themselves. It is raised from 0 until no further split drops out.
    """
    for at in range(len(nodes) - 1, -1, -1):
        price, n_before = 0.0, -1
        while nodes[at]["test"] != LEAF:
            stack[0], height, risk, n_splits = at, 1, 0.0, 0
            while height:
                height -= 1
                below = stack[height]
                if below != at and prices[below] <= price:
                    risk += risks[below]
                else:
                    stack[height], stack[height + 1] = nodes[below]["first_child"], nodes[below]["first_child"] + 1
                    height, n_splits = height + 2, n_splits + 1
            if n_splits == n_before:
                break
            price, n_before = max(price, (risks[at] - risk) / n_splits), n_splits
        prices[at] = price


@kernel
def hand_down(nodes: Records, prices: Floats, roots: Integers) -> None:
    """Lower each node's price to at most its parent's, since a split goes when its parent does. Also fill `roots`."""
    for at in range(len(nodes)):
        for child in range(nodes[at]["first_child"], nodes[at]["first_child"] + nodes[at]["n_children"]):
            prices[child], roots[child] = min(prices[child], prices[at]), roots[at]


@kernel
def shrink(parents: Integers, counts: Floats, strength: float, probabilities: Floats) -> None:
    """Smooth from the root down: each node gains `strength` patients who have its parent's `probabilities`."""
    for at in range(len(parents)):
        weight = np.float64(strength)
        for label in range(counts.shape[1]):
            weight += counts[at, label]
        for label in range(counts.shape[1]):
            probabilities[at, label] = (counts[at, label] + strength * probabilities[parents[at], label]) / weight
