"""Sending rows down a tree: while it grows, and while C4.5 prunes it.

The last row of a draft's `counts` belongs to no node. It sums the rows whose value is missing.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.counting.jit import kernel, subroutine
from plaindx.trees.layout import EACH, LEAF, SUBSET, TOLERANCE, Draft, Floats, Integers, Pool, Records

Codes = NDArray[np.uint32]

NO_ROOM = -1.0  # Returned in place of an estimate of errors when the pool is too small.
_NEAR = 0.1  # A simpler tree wins if its estimated errors are within this of the other's.


class Pruning(NamedTuple):
    """The settings and working memory of C4.5's pruning. To "raise" a branch is to put it in its parent's place.

    `deviate` is the normal quantile of `confidence`. `trial` holds the counts that a branch would have if raised.

    For each node, `errors` is its subtree's estimated errors, `shared` says whether that subtree divides a row with a
    missing value among branches, and `touched` marks the leaves that the current trial has added rows to.

    `walkers` is room for each row's place in the pool and the node that it has reached. The one number in `steps_left`
    counts down as rows pass through nodes. Once it reaches 0, no more branches are raised.
    """

    confidence: float
    deviate: float
    trial: Draft
    errors: Floats
    shared: NDArray[np.bool_]
    touched: NDArray[np.bool_]
    stack: Integers
    walkers: tuple[Codes, Codes]
    steps_left: Integers


@subroutine
def _plain_branch(node: Any, code: Any) -> Any:
    """The branch that a code takes at a `THRESHOLD` or `EACH` test, counted from 1, or 0 for a missing value."""
    return code if node["test"] == EACH else (code > 0) + (code > node["cut"])


@subroutine
def _branch(node: Any, members: Any, code: Any) -> Any:
    """`_plain_branch` for any test. The members of a subset are sorted, so a binary search finds the code."""
    if node["test"] != SUBSET or code == 0:
        return _plain_branch(node, code)
    low, size = np.int64(node["first_member"]), np.int64(node["n_members"])
    while size > 1:
        half = size // 2
        low, size = low + half * (members[low + half] <= code), size - half
    return 1 + (members[low] != code)


@subroutine
def _weigh(codes: Codes, draft: Draft, at: int, pool: Pool) -> int:
    """Note the branch of each row of node `at`, and set its children's class counts and shares.

    Each child's `end` holds its number of rows for now, until `_deal` gives it a place. Returns their sum.
    """
    nodes, members, counts, places = draft
    rows, classes, weights, branches = pool
    node, place = nodes[at], places[at]
    first, last = np.uint32(node["first_child"]), np.uint32(node["first_child"] + node["n_children"])
    for child in range(first, last):
        places[child]["end"] = 0
        for label in range(counts.shape[1]):
            counts[child, label] = 0
    column, n_missing, known, spare = np.uint32(node["feature"]), 0, 0.0, len(counts) - 1
    for label in range(counts.shape[1]):
        counts[spare, label] = 0
    if node["test"] == SUBSET:
        for step in range(place["start"], place["end"]):
            branches[step] = _branch(node, members, np.int64(codes[column, rows[step]]))
    else:
        for step in range(place["start"], place["end"]):
            branches[step] = _plain_branch(node, np.int64(codes[column, rows[step]]))
    for step in range(place["start"], place["end"]):
        if branches[step] == 0:
            n_missing += 1
            counts[spare, classes[step]] += weights[step]
        else:
            to, known = np.uint32(first + branches[step] - 1), known + weights[step]
            counts[to, classes[step]] += weights[step]
            places[to]["end"] += 1
    size = 0
    for child in range(first, last):
        if place["missing_branch"]:
            share = 1.0 if child + 1 == first + place["missing_branch"] else 0.0
        else:
            share = _weight(counts, child) / known if known >= TOLERANCE else 1 / node["n_children"]
        places[child]["share"] = share
        if share > TOLERANCE:
            places[child]["end"] += n_missing
            for label in range(counts.shape[1]):
                counts[child, label] += share * counts[spare, label]
        size += places[child]["end"]
    return size


@subroutine
def _deal(nodes: Records, places: Records, at: int, pool: Pool, into: Pool, top: int) -> int:
    """Copy the rows of node `at` to its children in `into`, from place `top` on, and return the next free place.

    `_weigh` must have been called on the node. A row with a missing value goes to each child, weighted by its share.
    """
    rows, classes, weights, branches = pool
    new_rows, new_classes, new_weights, _ = into
    first, last = np.uint32(nodes[at]["first_child"]), np.uint32(nodes[at]["first_child"] + nodes[at]["n_children"])
    for child in range(first, last):
        place = places[child]
        place["start"], place["end"], top = top, top, top + place["end"]
    for step in range(places[at]["start"], places[at]["end"]):
        if branches[step]:
            place = places[np.uint32(first + branches[step] - 1)]
            to, weight = place["end"], weights[step]
            new_rows[to], new_classes[to], new_weights[to], place["end"] = rows[step], classes[step], weight, to + 1
            continue
        for child in range(first, last):
            place = places[child]
            if place["share"] > TOLERANCE:
                to, weight = place["end"], weights[step] * place["share"]
                new_rows[to], new_classes[to], new_weights[to], place["end"] = rows[step], classes[step], weight, to + 1
    return top


@subroutine
def _weight(counts: Floats, node: int) -> float:
    weight = 0.0
    for label in range(counts.shape[1]):
        weight += counts[node, label]
    return weight


@subroutine
def _errors(counts: Floats, node: int) -> float:
    most = 0.0
    for label in range(counts.shape[1]):
        most = max(most, counts[node, label])
    return _weight(counts, node) - most


@kernel
def weigh_children(codes: Codes, draft: Draft, parents: Integers, pool: Pool) -> int:
    """Set the counts and shares of the children of `parents`, and return how many rows they hold in all."""
    size = 0
    for at in parents:
        if draft.nodes[at]["test"] != LEAF:
            size += _weigh(codes, draft, at, pool)
    return size


@kernel
def deal_rows(draft: Draft, parents: Integers, pool: Pool, into: Pool, min_leaf: float, children: Integers) -> int:
    """List in `children` those that are large and mixed enough to split, and return how many there are.

    A parent with such a child has its rows copied to its children in the pool `into`.
    """
    top, count = np.int64(0), 0
    for at in parents:
        node, before = draft.nodes[at], count
        for child in range(node["first_child"], node["first_child"] + node["n_children"]):
            large = _weight(draft.counts, child) >= 2 * min_leaf - TOLERANCE
            if large and _errors(draft.counts, child) >= TOLERANCE:
                children[count] = child
                count += 1
        if count > before:
            top = _deal(draft.nodes, draft.places, at, pool, into, top)
    return count


@subroutine
def _leaf_errors(counts: Floats, node: int, confidence: float, deviate: float) -> float:
    """The errors expected of a node as a leaf: Quinlan's upper confidence bound on its training errors.

    The bound is exact for no error, Wilson's with a continuity correction for one or more, and linear in between.
    """
    weight, errors = _weight(counts, node), _errors(counts, node)
    if weight < TOLERANCE:
        return 0.0
    whole = max(errors, 1.0)
    if whole + 0.5 >= weight:
        extra = max(weight - whole, 0.0)
    else:
        rate, spread = (whole + 0.5) / weight, deviate * deviate / weight
        root = math.sqrt(rate / weight - rate * rate / weight + spread / (4 * weight))
        extra = weight * (rate + spread / 2 + deviate * root) / (1 + spread) - whole
    if errors < 1:
        at_zero = weight * (1 - confidence ** (1 / weight))
        extra = at_zero + errors * (extra - at_zero)
    return errors + extra


@subroutine
def _pass_down(codes: Codes, draft: Draft, at: int, pool: Pool) -> bool:
    """Give a node's rows to its children, in the same pool. Returns False if it has no room for them."""
    nodes, places, place = draft.nodes, draft.places, draft.places[at]
    size, top = _weigh(codes, draft, at, pool), np.int64(place["top"])
    first, last = nodes[at]["first_child"], nodes[at]["first_child"] + nodes[at]["n_children"]
    only_leaves = True
    for child in range(first, last):
        only_leaves &= nodes[child]["test"] == LEAF
    if only_leaves:
        return True
    if top + size > len(pool.rows):
        return False
    end, back = _deal(nodes, places, at, pool, pool, top), 0
    if size == place["end"] - place["start"]:  # The same rows in another order, so a deep tree needs no more room.
        back, end = top - place["start"], top
        for step in range(place["start"], place["end"]):
            source = np.uint32(step + back)
            pool.rows[step], pool.classes[step] = pool.rows[source], pool.classes[source]
            pool.weights[step] = pool.weights[source]
    for child in range(first, last):
        places[child]["start"] -= back
        places[child]["end"] -= back
        places[child]["top"] = end
    return True


@subroutine
def _errors_with_siblings(
    codes: Codes, draft: Draft, at: int, branch: int, pool: Pool, pruning: Pruning, floor: int
) -> float:
    """The result of `_errors_if_raised`, found faster by sending down `branch` only the rows of its siblings.

    Returns NaN if one of them meets a missing value, since the shares of the branches would then change.
    """
    nodes, members, counts, places = draft
    added, touched, stack = pruning.trial.counts, pruning.touched, pruning.stack
    errors, height, n_rows = pruning.errors[branch], floor, 0
    rows, parent, (steps, reached) = pool.rows, nodes[at], pruning.walkers
    for step in range(places[at]["start"], places[at]["end"]):
        taken = _branch(parent, members, np.int64(codes[np.uint32(parent["feature"]), rows[step]]))
        steps[n_rows], reached[n_rows] = step, branch
        n_rows += parent["first_child"] + taken - 1 != branch
    while n_rows:  # All rows move a level at a time, so that their loads overlap.
        n_missing = n_walking = 0
        pruning.steps_left[0] -= n_rows
        for place in range(n_rows):
            step, node = steps[place], nodes[reached[place]]
            code = np.int64(codes[np.uint32(node["feature"]), rows[step]])
            taken = _branch(node, members, code) if node["test"] == SUBSET else _plain_branch(node, code)
            reached[place] = node["first_child"] + taken - 1
            n_missing += taken == 0
        if n_missing:
            errors = np.nan
            break
        for place in range(n_rows):
            step, leaf = steps[place], reached[place]
            steps[n_walking], reached[n_walking] = step, leaf
            if nodes[leaf]["test"] != LEAF:
                n_walking += 1
                continue
            if not touched[leaf]:
                touched[leaf], stack[height], height = True, leaf, height + 1
                for label in range(counts.shape[1]):
                    added[leaf, label] = counts[leaf, label]
            added[leaf, pool.classes[step]] += pool.weights[step]
        n_rows = n_walking
    for place in range(floor, height):
        leaf = stack[place]
        touched[leaf] = False
        errors += _leaf_errors(added, leaf, pruning.confidence, pruning.deviate) - pruning.errors[leaf]
    return errors


@subroutine
def _errors_if_raised(codes: Codes, branch: int, pool: Pool, pruning: Pruning, floor: int, limit: float) -> float:
    """The estimated errors of `branch` if it had all its parent's rows, or `NO_ROOM`. It stops early above `limit`."""
    trial, stack, errors = pruning.trial, pruning.stack, 0.0
    stack[floor], height = branch, floor + 1
    while height > floor and errors <= limit:
        height -= 1
        at = stack[height]
        pruning.steps_left[0] -= np.int64(trial.places[at]["end"] - trial.places[at]["start"])
        if not _pass_down(codes, trial, at, pool):
            return NO_ROOM
        node = trial.nodes[at]
        for child in range(node["first_child"], node["first_child"] + node["n_children"]):
            if trial.nodes[child]["test"] == LEAF:
                errors += _leaf_errors(trial.counts, child, pruning.confidence, pruning.deviate)
            else:
                stack[height] = child
                height += 1
    return errors


@kernel
def prune_by_errors(codes: Codes, draft: Draft, pool: Pool, pruning: Pruning, height: int) -> int:
    """Prune from the leaves up, working through the first `height` entries of `pruning.stack`.

    The entry `n` means that node n has yet to pass its rows to its children, and `~n` that it is to be judged next.
    Returns the height that is left. That is above 0 if the pool is too small: call again with a larger one.
    """
    nodes, counts, stack, errors, shared = draft.nodes, draft.counts, pruning.stack, pruning.errors, pruning.shared
    while height:
        at = stack[height - 1] if stack[height - 1] >= 0 else ~stack[height - 1]
        node = nodes[at]
        first, last = node["first_child"], node["first_child"] + node["n_children"]
        if stack[height - 1] >= 0 and node["test"] != LEAF:
            pruning.steps_left[0] -= np.int64(draft.places[at]["end"] - draft.places[at]["start"])
            if not _pass_down(codes, draft, at, pool):
                break
            stack[height - 1], shared[at] = ~at, _weight(counts, len(counts) - 1) > 0
            for child in range(first, last):
                stack[height] = child
                height += 1
            continue
        as_leaf = _leaf_errors(counts, at, pruning.confidence, pruning.deviate)
        as_tree, largest, most = 0.0 if last > first else as_leaf, at, 0.0
        for child in range(first, last):
            as_tree += errors[child]
            shared[at] |= shared[child] and nodes[child]["test"] != LEAF
            if most - _weight(counts, child) < TOLERANCE:
                largest, most = child, _weight(counts, child)
        as_branch, limit = as_leaf, as_tree + _NEAR + TOLERANCE
        if pruning.steps_left[0] <= 0:
            as_branch = np.inf
        elif nodes[largest]["test"] != LEAF:
            as_branch = (
                np.nan if shared[at] else _errors_with_siblings(codes, draft, at, largest, pool, pruning, height)
            )
        if as_branch != as_branch:
            pruning.trial.places[largest] = draft.places[at]
            as_branch = _errors_if_raised(codes, largest, pool, pruning, height, limit)
            if as_branch == NO_ROOM:
                break
        if as_leaf < limit and as_leaf < as_branch + _NEAR + TOLERANCE:
            node["test"], node["n_children"], errors[at] = LEAF, 0, as_leaf
        elif as_branch < limit:
            nodes[at], stack[height - 1] = nodes[largest], at
            continue
        else:
            errors[at] = as_tree
        height -= 1
    return height


@kernel
def count_rows(codes: Codes, draft: Draft, y: Integers, roots: Integers, counts: Floats, stack: Floats) -> None:
    """Send each row down from its node in `roots`, and add it to the `counts` of every node that it reaches.

    A row with a missing value is divided among the children by their shares in the draft.
    """
    nodes, members, _, places = draft
    for row in range(len(y)):
        at, weight, height = roots[row], 1.0, 0
        while True:
            counts[at, y[row]] += weight
            node = nodes[at]
            if node["test"] != LEAF and codes[node["feature"], row]:
                at = node["first_child"] + _branch(node, members, np.int64(codes[node["feature"], row])) - 1
                continue
            for child in range(node["first_child"], node["first_child"] + node["n_children"]):
                stack[height, 0], stack[height, 1] = child, weight * places[child]["share"]
                height += places[child]["share"] > 0
            if height == 0:
                break
            height -= 1
            at, weight = np.int64(stack[height, 0]), stack[height, 1]
