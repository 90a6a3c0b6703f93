"""CART's best split of each node on each column.

A split's gain is Σ left² / Σ left + Σ right² / Σ right over the class weights, which is highest where the weighted
Gini impurity is lowest. Rows with a missing value all go to the side where they gain most, but never alone.
"""

from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine
from plaindx.trees.layout import UNUSABLE, Criterion, Floats, Integers, Search, Tally

MOST_LEVELS_TRIED_IN_FULL = 14
_MOST_ORDERS = 8
_BETTER = 1 + 1e-14  # A gain must beat the best by this factor, so that rounding error does not break a tie.
_CLASS = 2**16 - 1  # The bits of a tally's key that hold the class.
_LEFT, _FIRST_LEVEL = 0, 1  # Rows of `sums`: class weights on the left, then of each level.


@kernel
def best_cuts(columns: Integers, search: Search, tally: Tally, criterion: Criterion, sums: Floats) -> None:
    """Write into `search.splits` each node's best threshold on each of these ordered columns.

    Only a node's best column matters to CART. So a column that does not beat the earlier ones is marked `UNUSABLE`, and
    no time goes into recording its cuts.
    """
    keys, pair = tally.keys, 0
    for place, node in enumerate(search.nodes):
        best, total = UNUSABLE, search.counts[node]
        for column in columns:
            start, end = tally.starts[pair], tally.starts[pair + 1]
            pair += 1
            split, known = search.splits[place, column], start
            split["gain"] = best
            while known < end and keys[known] >> 32 == 0:
                known += 1
            for branch in range(2 if known == start else 1, 3):
                first = start if branch == 1 else np.uint32(known)
                if _scan(keys, tally.weights, first, end, total, criterion.min_leaf, sums, split):
                    split["missing_branch"] = 0 if known == start else branch
            split["gain"], best = split["gain"] if split["gain"] > best else UNUSABLE, split["gain"]


@subroutine
def _scan(
    keys: Integers, weights: Floats, start: int, end: int, total: Floats, least: float, sums: Floats, split: Any
) -> bool:
    """Try each cut, moving the tally's entries left one by one. Returns whether one beat and replaced `split`."""
    left = left_squares = right = right_squares = 0.0
    for label in range(len(total)):
        sums[_LEFT, label] = 0
        right += total[label]
        right_squares += total[label] * total[label]
    bar, found = split["gain"] * _BETTER, False
    for entry in range(np.int64(start), np.int64(end) - 1):
        label, weight = keys[entry] & _CLASS, weights[entry]
        before = sums[_LEFT, label]
        sums[_LEFT, label] = before + weight
        left_squares += weight * (2 * before + weight)
        right_squares -= weight * (2 * (total[label] - before) - weight)
        left, right = left + weight, right - weight
        if left_squares * right + right_squares * left > bar * left * right:
            low, high = keys[entry] >> 32, keys[entry + 1] >> 32
            if 0 < low < high and left >= least and right >= least:
                split["gain"], split["low"], split["high"] = left_squares / left + right_squares / right, low, high
                bar, found = split["gain"] * _BETTER, True
    return found


@kernel
def best_subsets(
    columns: Integers, search: Search, tally: Tally, criterion: Criterion, sums: Floats, work: Integers
) -> None:
    """Write into `search.splits` each node's best division of each of these categories into two sets of levels.

    `work` is room for three rows, with a column per level at the node: its code, an order of the levels, and its side
    in the best division so far.
    """
    pair = 0
    for place, node in enumerate(search.nodes):
        for column in columns:
            n_levels, previous = np.int64(0), -1  # A plain 0 would have each subroutine compiled twice.
            for entry in range(tally.starts[pair], tally.starts[pair + 1]):
                code = tally.keys[entry] >> 32
                if code != previous:
                    work[0, n_levels], previous = code, code
                    for label in range(sums.shape[1]):
                        sums[_FIRST_LEVEL + n_levels, label] = 0
                    n_levels += 1
                sums[_FIRST_LEVEL + n_levels - 1, tally.keys[entry] & _CLASS] += tally.weights[entry]
            pair += 1
            split, total = search.splits[place, column], search.counts[node]
            gain, exact = _try_orders(sums, total, work, n_levels, criterion.min_leaf)
            if not exact and n_levels <= MOST_LEVELS_TRIED_IN_FULL:
                gain = _try_all(sums, total, work, n_levels, criterion.min_leaf)
            split["gain"] = gain
            if gain != UNUSABLE:
                _list_lighter_side(sums, work, n_levels, search.members[column], search.places[node]["start"], split)


@subroutine
def _move(sums: Floats, total: Floats, level: int, sign: float) -> tuple[float, float]:
    """Move a level to the left (`sign` 1) or back (-1). Returns the new gain, and the weight of the lighter side."""
    left = left_squares = right = right_squares = 0.0
    for label in range(len(total)):
        sums[_LEFT, label] += sign * sums[_FIRST_LEVEL + level, label]
        here, there = sums[_LEFT, label], total[label] - sums[_LEFT, label]
        left, left_squares = left + here, left_squares + here * here
        right, right_squares = right + there, right_squares + there * there
    return left_squares / left + right_squares / right, min(left, right)


@subroutine
def _try_orders(sums: Floats, total: Floats, work: Integers, n_levels: Any, least: float) -> tuple[float, bool]:
    """Sort the levels by their share of one class and try each cut of that order, for each of the larger classes.

    Returns the best gain, and whether no other subset can beat it. That is so with two classes (Breiman et al. 1984),
    unless the best cut was refused for leaving a side too light, or with only missing values.
    """
    n_present, weight = 0, 0.0
    for label in range(len(total)):
        n_present, weight = n_present + (total[label] > 0), weight + total[label]
    best, best_of_any, n_orders = UNUSABLE, UNUSABLE, 1 if n_present == 2 else _MOST_ORDERS
    for label in range(len(total)):
        if n_orders == 0 or 2 * n_present * total[label] < weight:
            continue
        n_orders -= 1
        _order_by_share(sums, label, work[1], n_levels)
        n_left = 0
        for count in range(1, n_levels):
            gain, lighter = _move(sums, total, work[1, count - 1] & _CLASS, 1.0)
            best_of_any = max(best_of_any, gain)
            first_alone = count == 1 and work[0, work[1, 0] & _CLASS] == 0
            last_alone = count == n_levels - 1 and work[0, work[1, count] & _CLASS] == 0
            if gain > best * _BETTER and lighter >= least and not (first_alone or last_alone):
                best, n_left = gain, count
        for count in range(n_levels if n_left else 0):
            work[2, work[1, count] & _CLASS] = count < n_left
    return best, n_levels < 3 or (n_present == 2 and best_of_any <= best * _BETTER)


@subroutine
def _order_by_share(sums: Floats, label: int, order: Integers, n_levels: Any) -> None:
    """Sort the levels by their share of the class `label`, and clear the left side of `sums`.

    Each entry of `order` has the share in its high bits and the level's place in its low 16. This is a Shell sort.
    """
    for other in range(sums.shape[1]):
        sums[_LEFT, other] = 0
    for level in range(n_levels):
        weight = 0.0
        for other in range(sums.shape[1]):
            weight += sums[_FIRST_LEVEL + level, other]
        order[level] = np.int64(sums[_FIRST_LEVEL + level, label] / weight * 2.0**46) << 16 | level
    gap = n_levels
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for level in range(gap, n_levels):
            word, at = order[level], level
            while at >= gap and order[at - gap] > word:
                order[at] = order[at - gap]
                at -= gap
            order[at] = word


@subroutine
def _try_all(sums: Floats, total: Floats, work: Integers, n_levels: Any, least: float) -> float:
    """Every subset without the last level, in Gray code order, so that each step moves one level."""
    for label in range(len(total)):
        sums[_LEFT, label] = 0
    best, best_subset, subset = UNUSABLE, 0, 0
    for step in range(1, 1 << (n_levels - 1)):
        level = 0
        while not step >> level & 1:
            level += 1
        subset ^= 1 << level
        gain, lighter = _move(sums, total, level, 1.0 if subset >> level & 1 else -1.0)
        if gain > best * _BETTER and lighter >= least and not (subset == 1 and work[0, 0] == 0):
            best, best_subset = gain, subset
    for level in range(n_levels):
        work[2, level] = best_subset >> level & 1
    return best


@subroutine
def _list_lighter_side(sums: Floats, work: Integers, n_levels: Any, members: Integers, at: int, split: Any) -> None:
    """Write the levels of the lighter side to `members`, from place `at`, and note where missing values go.

    Levels that are not listed take the second branch. So one that no row at this node has goes with the majority.
    """
    balance = 0.0
    for level in range(n_levels):
        for label in range(sums.shape[1]):
            balance += sums[_FIRST_LEVEL + level, label] * (2 * work[2, level] - 1)
    lighter = work[2, 0] if balance == 0 else np.int64(balance < 0)
    split["n_members"], split["missing_branch"] = 0, 0
    for level in range(n_levels):
        if work[0, level] == 0:
            split["missing_branch"] = 1 if work[2, level] == lighter else 2
        elif work[2, level] == lighter:
            members[at + split["n_members"]] = work[0, level]
            split["n_members"] += 1
