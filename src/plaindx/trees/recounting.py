"""A grown tree made ready for reading: its nodes count the real patients, and its thresholds are round."""

from typing import Any

import numpy as np

from plaindx.cohort.bins import roundest
from plaindx.cohort.outcome import Classes
from plaindx.trees.layout import EACH, LEAF, THRESHOLD, Draft, Floats, Integers, Table


def recount(table: Table, draft: Draft, y: Classes) -> None:
    """Send the table's rows down the draft's first tree, and rewrite its counts, shares and thresholds.

    A row with a missing value is divided among the branches as the other rows at that node are. So a patient with no
    findings is spread over the leaves as the whole cohort is, and a value's being missing says nothing by itself.
    """
    waiting: list[tuple[int, Integers, Floats]] = [(0, np.arange(len(y)), np.ones(len(y)))]
    while waiting:
        at, rows, weights = waiting.pop()
        node = draft.nodes[at]
        draft.counts[at] = np.bincount(y.take(rows), weights, draft.counts.shape[1])
        if node["test"] == LEAF:
            continue
        codes = table.codes[node["feature"]].take(rows)
        branches = _branches(node, draft.members, codes)
        if node["test"] == THRESHOLD:
            _round_threshold(node, table, codes, branches)
        sizes = np.bincount(branches, weights, node["n_children"] + 1)[1:]
        shares = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
        missing = branches == 0
        for branch, share in enumerate(shares):
            child, going = (
                node["first_child"] + branch,
                np.flatnonzero((branches == branch + 1) | missing & (share > 0)),
            )
            draft.places["share"][child] = share
            waiting.append((child, rows.take(going), weights.take(going) * np.where(missing.take(going), share, 1)))


def _branches(node: Any, members: Any, codes: Any) -> Integers:
    """Each row's branch from 1, and 0 for a missing value."""
    if node["test"] == EACH:
        return codes.astype(np.int64)
    if node["test"] == THRESHOLD:
        second = codes > node["cut"]
    else:
        second = ~np.isin(codes, members[node["first_member"] : node["first_member"] + node["n_members"]])
    return (codes > 0) * (1 + second)


def _round_threshold(node: Any, table: Table, codes: Any, branches: Integers) -> None:
    """The roundest threshold that splits this node's patients as its own does."""
    first, second = codes[branches == 1], codes[branches == 2]
    if len(first) and len(second):
        values = table.values[table.first_value[node["feature"]] :]
        low, high = values[first.max()], values[second.min()]
        # The threshold may equal `low` but not `high`. `roundest` allows the opposite, so the signs are flipped.
        node["threshold"] = 0.0 - roundest(-high, -low, -(low / 2 + high / 2))
