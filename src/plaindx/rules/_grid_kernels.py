"""Numbers placed on their grid, and each threshold of a rule moved to where it best divides the patients.

`tuning` describes the arrays. A cut c lies between a column's states c - 1 and c, which have the codes c and c + 1.
"""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import inlined, kernel, popcount

_ONES, _HIGH_BITS, _GATHER = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080), np.uint64(0x0002040810204081)
# A cut with this share of the best gain is always within a threshold's range. Where the risk rises smoothly, chance
# alone moves a strong gain by more than any fixed tolerance.
_NEARLY_ALL = 0.85
_SURE = 2.5  # Standard errors by which a sample must clear a bar, for all rows to clear it too.


@kernel
def place_on_grid(numbers: Any, edges: Any, codes: Any) -> None:
    """Write each number's code: how many `edges` are at or below it, which is 0 for NaN.

    `edges` holds minus infinity, then the cuts, and is padded with NaN to a length of 128.
    """
    for row in range(len(numbers)):
        number, code = numbers[row], np.uint64(0)
        for step in (64, 32, 16, 8, 4, 2, 1):
            code += np.uint64(step) * np.uint64(number >= edges[code + np.uint64(step - 1)])
        codes[row] = code


@inlined
def _fill(grid: Any, column: int, cut: int, rising: bool, stride: int, sets: Any, place: int) -> None:
    """Write into `sets[place]` the rows above a cut if `rising`, and else below it, in every `stride`-th word.

    Codes are below 128, so adding 128 - c to eight of them at once sets the high bit of those that are c or more.
    """
    to_cut, to_first = np.uint64(127 - cut) * _ONES, np.uint64(127) * _ONES
    flipped = np.uint64(0) if rising else _HIGH_BITS
    for word in range(0, sets.shape[1], stride):
        met = np.uint64(0)
        for part in range(8):
            codes = grid.packed[column, 8 * word + part]
            inside = ((codes + to_cut) ^ flipped) & (codes + to_first) & _HIGH_BITS
            met |= (inside * _GATHER) >> np.uint64(56) << np.uint64(8 * part)
        sets[place, word] = met


@inlined
def _intersect(bits: Any, members: Any, rule: int, stride: int, sets: Any, place: int) -> None:
    for word in range(0, sets.shape[1], stride):
        common = bits[len(bits) - 1, word]
        for member in range(members.shape[1]):
            common &= bits[members[rule, member], word]
        sets[place, word] = common


@inlined
def _tally(grid: Any, rules: Any, rule: int, place: int, work: Any) -> None:
    """Count the rows that meet the rule's other conditions: those below each cut, without and with the consequent."""
    column, width, sets, below = rules.columns[rule, place], rules.columns.shape[1], work.sets, work.below
    for code in range(grid.n_states[column] + 1):
        below[code, 0] = below[code, 1] = 0
    for word in range(0, sets.shape[1], rules.strides[rule]):
        rest, outcome = sets[width, word], sets[width + 1, word]
        for other in range(width):
            if other != place and rules.columns[rule, other] >= 0:
                rest &= sets[other, word]
        while rest:
            lower = rest - np.uint64(1)
            bit = np.uint64(popcount(lower & ~rest))
            below[grid.codes[column, np.uint64(64 * word) + bit], (outcome >> bit) & np.uint64(1)] += 1
            rest &= lower
    below[0, 0] = below[0, 1] = 0  # A missing value says nothing of where the cut belongs.
    for code in range(grid.n_states[column]):
        below[code + 1, 0] += below[code, 0]
        below[code + 1, 1] += below[code, 1]


@inlined
def _n_log_n(known: Any, n: int) -> float:
    return known[n] if n < len(known) else n * math.log(n)


@inlined
def _fit(known: Any, hits: int, total: int) -> float:
    """The log likelihood of so many hits at their own rate."""
    return _n_log_n(known, hits) + _n_log_n(known, total - hits) - _n_log_n(known, total)


@inlined
def _score(grid: Any, rules: Any, rule: int, place: int, most_share: float, work: Any) -> None:
    """For each cut: the log likelihood that dividing the tallied rows there gains, and whether the rule passes."""
    n_states, below, known = grid.n_states[rules.columns[rule, place]], work.below, work.n_log_n
    all_hits, total = below[n_states, 1], below[n_states, 0] + below[n_states, 1]
    undivided, stride, bar = _fit(known, all_hits, total), rules.strides[rule], rules.confidence[rule]
    for cut in range(1, n_states):
        hits, covered = below[cut, 1], below[cut, 0] + below[cut, 1]
        if rules.rising[rule, place]:
            hits, covered = all_hits - hits, total - covered
        gain = _fit(known, hits, covered) + _fit(known, all_hits - hits, total - covered) - undivided
        work.gains[cut] = gain if hits * total > all_hits * covered else -gain
        doubt = _SURE * math.sqrt(hits) if stride > 1 else 0.0
        enough = (hits - doubt) * stride >= rules.support[rule] and covered <= most_share * total
        work.passes[cut] = enough and hits - doubt * math.sqrt(abs(1 - bar)) >= bar * covered


@inlined
def _best_cut(grid: Any, column: int, strictly: bool, work: Any) -> int:
    """The cut with the highest gain less its price, which is lower for a rounder cut.

    A cut at which the rule fails its bars has its gain halved or, if `strictly`, is chosen only where all cuts fail.
    """
    best, best_score = 1, -np.inf
    for cut in range(1, grid.n_states[column]):
        score = work.gains[cut]
        if not work.passes[cut]:
            score = score - 1e9 if strictly else score - abs(score) / 2
        if score - grid.prices[column, cut] > best_score:
            best, best_score = cut, score - grid.prices[column, cut]
    return best


@inlined
def _range_end(cut: int, step: int, n_states: int, tolerance: float, work: Any) -> int:
    """The farthest cut from `cut`, going by `step`, at which the rule passes and gains about as much.

    Cuts on the way that gain less do not end the range, since chance makes such dips.
    """
    end, enough = cut, min(work.gains[cut] - tolerance, _NEARLY_ALL * work.gains[cut])
    for other in range(cut, 0 if step < 0 else n_states, step):
        if work.passes[other] and work.gains[other] >= enough:
            end = other
    return end


@kernel
def tune(grid: Any, bits: Any, rules: Any, settings: Any, work: Any, tuned: Any) -> None:
    """Visit each threshold of each rule in turn, and move it to its best cut given the rule's other conditions.

    With several thresholds there is a second round. A rule may fail its bars in the first, on the way to a better
    place. Without `settings.move`, thresholds stay, and each is visited once for its gain and range.
    """
    width, cuts = rules.columns.shape[1], tuned.cuts
    for rule in range(len(cuts)):
        stride, n_thresholds = rules.strides[rule], 0
        _intersect(bits, rules.fixed, rule, stride, work.sets, width)
        _intersect(bits, rules.consequents, rule, stride, work.sets, width + 1)
        for place in range(width):
            n_thresholds += rules.columns[rule, place] >= 0
        stale, n_rounds = -1, 2 if settings.move and n_thresholds > 1 else 1  # Bit p: `sets[p]` is out of date.
        for visit in range(n_rounds * width):
            place = visit % width
            column = rules.columns[rule, place]
            if column < 0:
                continue
            for other in range(width):
                own = rules.columns[rule, other]
                if other != place and own >= 0 and stale >> other & 1:
                    _fill(grid, own, cuts[rule, other], rules.rising[rule, other], stride, work.sets, other)
                    stale &= ~(1 << other)
            _tally(grid, rules, rule, place, work)
            _score(grid, rules, rule, place, settings.most_share, work)
            cut = _best_cut(grid, column, visit // width == n_rounds - 1, work) if settings.move else cuts[rule, place]
            stale |= (cut != cuts[rule, place]) << place
            cuts[rule, place], tuned.gains[rule, place] = cut, work.gains[cut]
            tuned.lowest[rule, place] = _range_end(cut, -1, grid.n_states[column], settings.tolerance, work)
            tuned.highest[rule, place] = _range_end(cut, 1, grid.n_states[column], settings.tolerance, work)
