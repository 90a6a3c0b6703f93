"""C4.5's best split of each node on each column, with the tolerances of Weka's J48.

The gain is the information that the split gives about the known rows, in bits, over the weight of all the rows.
The ratio divides it by the split's own information, in which the missing rows count as one more branch.
"""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine
from plaindx.trees.layout import TOLERANCE, UNUSABLE, Criterion, Floats, Integers, Search, Table, Tally

_MOST_NEEDED = 25.0  # Each side of a cut needs a tenth of the weight per class, but never more than this.
_TRACE = 1e-9  # Rounding can leave a class that has no known row with this much weight, of either sign.
_CLASS = 2**16 - 1  # The bits of a tally's key that hold the class.
_WHOLE_LOGS = np.array([count * math.log2(count or 1) for count in range(4096)])
# The rows of the working memory `sums`, by class: the weight left of the cut, the weight of all rows whose value is
# known, and one over the class's share of those. They are NumPy integers, so that Numba never takes them for literals.
_LEFT, _KNOWN, _INVERSE = np.arange(3)


@subroutine
def _weighted_log(weight: float) -> float:
    """weight × log2(weight), from a table where the weight is a small whole number."""
    if 0 <= weight < len(_WHOLE_LOGS) and weight == np.int32(weight):
        return _WHOLE_LOGS[np.uint32(weight)]
    return 0.0 if weight < TOLERANCE else weight * math.log2(weight)


@subroutine
def _information(sums: Floats, row: int) -> float:
    """The total weight in one row of `sums`, times the entropy of its classes in bits."""
    weight = parts = 0.0
    for label in range(sums.shape[1]):
        weight += sums[row, label]
        parts += _weighted_log(sums[row, label])
    return _weighted_log(weight) - parts


@subroutine
def _information_on_right(sums: Floats) -> float:
    weight = parts = 0.0
    for label in range(sums.shape[1]):
        weight += sums[_KNOWN, label] - sums[_LEFT, label]
        parts += _weighted_log(sums[_KNOWN, label] - sums[_LEFT, label])
    return _weighted_log(weight) - parts


@subroutine
def _ratio(gain: float, branch_logs: float, known: float, weight: float) -> float:
    own = _weighted_log(weight) - branch_logs - _weighted_log(weight - known)
    return 0.0 if abs(own) < TOLERANCE else gain * weight / own


@subroutine
def _sum_known(
    keys: Integers, weights: Floats, start: int, end: int, total: Floats, sums: Floats
) -> tuple[Any, float, float]:
    """Prepare `sums` for one node and column, whose tally runs from `start` to `end` with missing values first.

    Returns the first entry with a known value, the weight of the known rows, and the weight of all rows.
    """
    first, missing, weight = np.int64(start), 0.0, 0.0
    for label in range(len(total)):
        sums[_LEFT, label], sums[_KNOWN, label], weight = 0, total[label], weight + total[label]
    while first < end and keys[first] >> 32 == 0:
        sums[_KNOWN, keys[first] & _CLASS] -= weights[first]
        missing += weights[first]
        first += 1
    return np.uint32(first), weight - missing, weight


@kernel
def best_cuts(
    table: Table, columns: Integers, search: Search, tally: Tally, criterion: Criterion, sums: Floats
) -> None:
    """Write into `search.splits` each node's best threshold on each of these ordered columns."""
    keys, weights, pair = tally.keys, tally.weights, 0
    for place, node in enumerate(search.nodes):
        for column in columns:
            values = table.values[table.first_value[column] :]
            end = tally.starts[pair + 1]
            start, known, weight = _sum_known(keys, weights, tally.starts[pair], end, search.counts[node], sums)
            pair += 1
            least = 0.1 * known / criterion.n_declared_classes
            least = criterion.min_leaf if least - criterion.min_leaf < TOLERANCE else min(least, _MOST_NEEDED)
            split = search.splits[place, column]
            split["gain"] = UNUSABLE
            n_cuts, left = np.int64(0), 0.0
            for entry in range(np.int64(start), np.int64(end) - 1):
                left += weights[entry]
                n_cuts += _is_cut(keys, values, entry, min(left, known - left) - least)
            if n_cuts:
                _scan(keys, weights, values, (start, end), (known, weight, least), n_cuts, sums, split)


@subroutine
def _is_cut(keys: Integers, values: Floats, entry: int, spare_weight: float) -> bool:
    """Whether a cut may follow this entry: the next value is far enough off, and both sides are heavy enough."""
    low, high = np.uint32(keys[entry] >> 32), np.uint32(keys[entry + 1] >> 32)
    return (values[low] + values[0] < values[high]) & (spare_weight > -TOLERANCE)


@subroutine
def _scan(
    keys: Integers, weights: Floats, values: Floats, span: Any, sizes: Any, n_cuts: Any, sums: Floats, split: Any
) -> None:
    """Write into `split` the first cut with the best gain, less a charge of log2(n_cuts) bits for having a choice.

    A cut's information in nats is at most its χ² statistic, which needs no logarithm and is updated as each entry moves
    left. So the gain is worked out only for a cut whose χ² could pay the charge and beat the best so far.
    """
    known, weight, least = sizes
    for label in range(sums.shape[1]):
        sums[_INVERSE, label] = known / max(sums[_KNOWN, label], _TRACE)
    charge, before_split = math.log2(n_cuts) / weight, np.nan
    best, bar = 0.0, (charge - 10 * TOLERANCE) * weight * math.log(2)
    left = best_left = squares = 0.0
    for entry in range(np.int64(span[0]), np.int64(span[1]) - 1):
        label, moved = keys[entry] & _CLASS, weights[entry]
        squares += moved * (2 * sums[_LEFT, label] + moved) * sums[_INVERSE, label]
        sums[_LEFT, label] += moved
        left += moved
        if (squares - left * left) * known < bar * left * (known - left):
            continue
        if _is_cut(keys, values, entry, min(left, known - left) - least):
            if before_split != before_split:
                before_split = _information(sums, _KNOWN)
            gain = (before_split - _information(sums, _LEFT) - _information_on_right(sums)) / weight
            if gain - best > TOLERANCE:
                best, best_left, bar = gain, left, max(bar, gain * weight * math.log(2))
                split["low"], split["high"] = keys[entry] >> 32, keys[entry + 1] >> 32
    if best - charge >= TOLERANCE:
        branch_logs = _weighted_log(best_left) + _weighted_log(known - best_left)
        split["gain"], split["ratio"] = best - charge, _ratio(best - charge, branch_logs, known, weight)
        split["missing_branch"] = 0


@kernel
def best_levels(columns: Integers, search: Search, tally: Tally, criterion: Criterion, sums: Floats) -> None:
    """Write into `search.splits` each node's split on each of these categories.

    It has a branch per level or, in a two-way tree, sets the level with the best gain ratio against the rest.
    """
    keys, weights, least, pair = tally.keys, tally.weights, criterion.min_leaf - TOLERANCE, 0
    for place, node in enumerate(search.nodes):
        for column in columns:
            end = tally.starts[pair + 1]
            start, known, weight = _sum_known(keys, weights, tally.starts[pair], end, search.counts[node], sums)
            pair += 1
            split = search.splits[place, column]
            split["gain"], split["ratio"], split["n_members"], split["missing_branch"] = UNUSABLE, 0, 1, 0
            before_split = _information(sums, _KNOWN)
            n_large, size, after_split, branch_logs = 0, 0.0, 0.0, 0.0
            for entry in range(start, end):
                code = keys[entry] >> 32
                sums[_LEFT, keys[entry] & _CLASS] += weights[entry]
                size += weights[entry]
                if entry + 1 < end and keys[np.int64(entry) + 1] >> 32 == code:
                    continue
                within = _information(sums, _LEFT)
                if not criterion.two_way:
                    n_large += size > least
                    after_split, branch_logs = after_split + within, branch_logs + _weighted_log(size)
                elif min(size, known - size) > least:
                    gain = _gain(before_split - within - _information_on_right(sums), known, weight)
                    ratio = _ratio(gain, _weighted_log(size) + _weighted_log(known - size), known, weight)
                    split["gain"] = max(split["gain"], 0.0)
                    if code == 1 or ratio - split["ratio"] > TOLERANCE:
                        split["gain"], split["ratio"] = gain, ratio
                        search.members[column, search.places[node]["start"]] = code
                size = 0.0
                for label in range(sums.shape[1]):
                    sums[_LEFT, label] = 0
            if n_large >= 2:
                split["gain"] = _gain(before_split - after_split, known, weight)
                split["ratio"] = _ratio(split["gain"], branch_logs, known, weight)


@subroutine
def _gain(information: float, known: float, weight: float) -> float:
    return 0.0 if information * known / weight < TOLERANCE else information / weight
