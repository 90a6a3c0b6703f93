"""Choose each node's test from the best splits that the search found, one for each column."""

import numpy as np

from plaindx.counting.jit import kernel, subroutine
from plaindx.trees.layout import (
    EACH,
    SUBSET,
    THRESHOLD,
    TOLERANCE,
    UNUSABLE,
    Criterion,
    Draft,
    Floats,
    Records,
    Search,
    Table,
)

_MANY_LEVELS = 0.3  # A category with this many levels per training row counts as having very many.
_NEAR_MEAN = 1e-3  # A gain this far below the average still counts as average, as in J48.
_BETTER = 1 + 1e-14  # A gain must beat the best by this factor, so that rounding error does not break a tie.
_NEAR_MIDDLE = 1e-7  # How far shortening may move a midpoint, as a share of the gap between its two values.


@kernel
def choose(
    table: Table, search: Search, criterion: Criterion, draft: Draft, n_nodes: int, n_members: int
) -> tuple[int, int]:
    """Write the chosen test into each node of the search. A node with no usable split stays a leaf.

    `n_nodes` and `n_members` count the draft's entries in use, and are returned with the new ones added. The children
    get their numbers here but are not written, so the caller can still make room for them.
    """
    for place, at in enumerate(search.nodes):
        column = _by_gain(search.splits, place) if criterion.gini else _by_ratio(search.splits, place, table)
        if column < 0:
            continue
        node, split = draft.nodes[at], search.splits[place, column]
        node["feature"], node["first_child"], node["n_children"] = column, n_nodes, 2
        draft.places[at]["missing_branch"] = split["missing_branch"]
        if not table.unordered[column]:
            values = table.values[table.first_value[column] :]
            node["test"] = THRESHOLD
            node["cut"], node["threshold"] = _threshold(values, split["low"], split["high"], criterion.gini)
        elif criterion.two_way:
            node["test"], node["first_member"], node["n_members"] = SUBSET, n_members, split["n_members"]
            for step in range(split["n_members"]):
                draft.members[n_members + step] = search.members[column, draft.places[at]["start"] + step]
            n_members += split["n_members"]
        else:
            node["test"], node["n_children"] = EACH, table.n_codes[column]
        n_nodes += node["n_children"]
    return n_nodes, n_members


@subroutine
def _by_gain(splits: Records, place: int) -> int:
    """CART's choice: the first column with the highest gain, or -1 if none is usable."""
    best, bar = -1, 0.0
    for column in range(splits.shape[1]):
        if splits[place, column]["gain"] > bar:
            best, bar = column, splits[place, column]["gain"] * _BETTER
    return best


@subroutine
def _by_ratio(splits: Records, place: int, table: Table) -> int:
    """C4.5's choice: the first column with the best gain ratio among those of at least average gain, or else -1.

    Categories of very many levels stay out of the average, unless there are no other columns.
    """
    most_levels = _MANY_LEVELS * table.codes.shape[1] - TOLERANCE
    sum_of_all = sum_of_plain = 0.0
    n_usable, n_plain, any_plain = 0, 0, False
    for column in range(splits.shape[1]):
        gain, plain = splits[place, column]["gain"], not table.unordered[column] or table.n_codes[column] < most_levels
        any_plain |= plain
        if gain != UNUSABLE:
            sum_of_all, n_usable = sum_of_all + gain, n_usable + 1
            sum_of_plain, n_plain = sum_of_plain + gain * plain, n_plain + plain
    mean = sum_of_plain / n_plain if any_plain else sum_of_all / n_usable  # NaN for none, which no gain reaches.
    best, ratio = -1, 0.0
    for column in range(splits.shape[1]):
        split = splits[place, column]
        if split["gain"] >= mean - _NEAR_MEAN and split["ratio"] - ratio > TOLERANCE:
            best, ratio = column, split["ratio"]
    return best


@subroutine
def _threshold(values: Floats, low: int, high: int, halfway: bool) -> tuple[np.int64, float]:
    """The cut and the threshold of a split between the codes `low` and `high`.

    The cut is the last code whose value is not above the midpoint of the two. The threshold is that midpoint if
    `halfway` (CART), and else the cut's own value (C4.5).
    """
    middle = _short_middle(values[low], values[high])
    limit = middle if halfway else middle + TOLERANCE
    cut, above = np.int64(low), np.int64(high)
    while above - cut > 1:
        between = (cut + above) // 2
        if values[between] <= limit:
            cut = between
        else:
            above = between
    return cut, middle if halfway else values[cut]


@subroutine
def _short_middle(low: float, high: float) -> float:
    """The midpoint without the digits that only rounding put there: 1.15, not 1.1500000000000001."""
    middle, scale = low / 2 + high / 2, 1.0
    for _ in range(23):  # Larger powers of ten are not exact.
        short = np.rint(middle * scale) / scale + 0.0
        if abs(short - middle) <= _NEAR_MIDDLE * (high / 2 - low / 2) and low <= short < high:
            return short
        scale *= 10
    return middle if low <= middle < high else low
