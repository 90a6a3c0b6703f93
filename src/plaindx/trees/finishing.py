"""A pruned draft becomes a `Tree`: only the nodes and columns in use, with thresholds in the user's units."""

from collections import defaultdict

import numpy as np

from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.trees import _shape_kernels
from plaindx.trees.grower import counts_at_nodes
from plaindx.trees.layout import (
    LEAF,
    THRESHOLD,
    TOLERANCE,
    Draft,
    Floats,
    Integers,
    Records,
    Table,
    lay_out,
    threshold_of,
)
from plaindx.trees.tree import Tree

Readings = dict[str, Feature | None]


def finish(table: Table, draft: Draft, y: Classes, readings: Readings) -> Tree:
    """The draft's first tree as a `Tree`.

    `readings` has each column's feature by name, or None for a number whose cuts are to be the tree's own thresholds.
    """
    order, parents = np.empty((2, len(draft.nodes)), np.int64)
    count = _shape_kernels.breadth_first(draft.nodes, order, parents)
    order, parents = order[:count], parents[:count]
    nodes, counts = draft.nodes.take(order), draft.counts.take(order, axis=0)
    inner = nodes["test"] != LEAF
    nodes.view(np.uint8).reshape(count, -1)[~inner] = 0
    members = _members_in_use(nodes, draft.members)
    lay_out(nodes)
    features = _set_features(nodes, inner.nonzero()[0], readings)
    complete = counts if table.codes.min(initial=1) else _complete(table, draft, y).take(order, axis=0)
    shares = draft.places["share"].take(order)
    return Tree(features, nodes, members, counts, complete, shares, _probabilities(counts, parents))


def _complete(table: Table, draft: Draft, y: Classes) -> Floats:
    """Each node's class counts among the rows that reach it with no tested value missing.

    Setting every share to zero makes a row stop at its first missing value.
    """
    unshared = draft._replace(places=np.zeros(len(draft.places), draft.places.dtype))
    return counts_at_nodes(table, unshared, y, np.zeros(len(y), np.int64))


def _members_in_use(nodes: Records, members: Records) -> Records:
    sizes = nodes["n_members"]
    places = np.repeat(nodes["first_member"] - (sizes.cumsum() - sizes), sizes)
    return members.take(places + np.arange(len(places)))


def _probabilities(counts: Floats, parents: Integers) -> Floats:
    """Each node's shares of the classes. A leaf that no patient reached takes its parent's."""
    counts = np.where(counts.sum(axis=1, keepdims=True) < TOLERANCE, counts.take(parents, axis=0), counts)
    return counts / counts.sum(axis=1, keepdims=True)


def _set_features(nodes: Records, inner: Integers, readings: Readings) -> tuple[Feature, ...]:
    """The features that the `inner` nodes test. Those nodes' `feature` and `cut` are renumbered to refer to them."""
    columns, cuts, thresholds = (nodes[field][inner].tolist() for field in ("feature", "cut", "threshold"))
    by_column = defaultdict(list)
    for place, column in enumerate(columns):
        by_column[column].append(place)
    features: list[Feature] = []
    by_place = list(readings.items())
    for column, places in sorted(by_column.items()):
        name, feature = by_place[column]
        if feature is None:
            edges = sorted({thresholds[place] for place in places})
            feature = Feature(name, cuts=tuple(edges), closed="above")
            states = {edge: state for state, edge in enumerate(edges, 1)}
            for place in places:
                cuts[place] = states[thresholds[place]]
        elif nodes["test"][inner[places[0]]] == THRESHOLD:
            for place in places:
                thresholds[place] = threshold_of(feature, cuts[place])
        for place in places:
            columns[place] = len(features)
        features.append(feature)
    nodes["feature"][inner], nodes["cut"][inner], nodes["threshold"][inner] = columns, cuts, thresholds
    return tuple(features)
