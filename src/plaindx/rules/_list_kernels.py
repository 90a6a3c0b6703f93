"""The next rule of a rule list. Rows are grouped by class, so one pass counts every class."""

from typing import Any

from plaindx.counting.jit import inlined, kernel, popcount

_WHOLE_RULE = -1


@inlined
def _counts(patients: Any, candidates: Any, candidate: int, length: int, tested: int, label: int) -> tuple[int, int]:
    """The patients left of one class who meet the rule, and who fail it: in any way, or by condition `tested` alone."""
    (meeting, failing, starts, left), met, failed = patients, 0, 0
    if length <= 2 and tested == _WHOLE_RULE:  # The usual case, in a loop that LLVM turns into vector instructions.
        first, last = candidates[candidate, 0], candidates[candidate, length - 1]
        for word in range(starts[label], starts[label + 1]):
            met += popcount(left[word] & meeting[first, word] & meeting[last, word])
            failed += popcount(left[word] & (failing[first, word] | failing[last, word]))
        return met, failed
    for word in range(starts[label], starts[label + 1]):
        meets, among, fails = left[word], left[word], left[word] ^ left[word]
        for place in range(length):
            item = candidates[candidate, place]
            meets &= meeting[item, word]
            if tested in (_WHOLE_RULE, place):
                fails |= failing[item, word]
            else:
                among &= meeting[item, word]
        met, failed = met + popcount(meets), failed + popcount(among & fails)
    return met, failed


@inlined
def _division(patients: Any, n_log_n: Any, candidates: Any, candidate: int, length: int, tested: int) -> Any:
    """The log likelihood gained by telling apart the two groups that `_counts` counts, and two facts about the first.

    Those are its doubt, which is its size times the entropy of its classes, and its size.
    """
    n_met, n_failed, inside, outside, before = 0, 0, 0.0, 0.0, 0.0
    for label in range(len(patients[2]) - 1):
        met, failed = _counts(patients, candidates, candidate, length, tested, label)
        n_met, n_failed = n_met + met, n_failed + failed
        inside, outside, before = inside - n_log_n[met], outside - n_log_n[failed], before - n_log_n[met + failed]
    inside, outside = inside + n_log_n[n_met], outside + n_log_n[n_failed]
    return before + n_log_n[n_met + n_failed] - inside - outside, inside, n_met


@kernel
def best_candidate(patients: Any, n_log_n: Any, prices: Any, candidates: Any) -> tuple[int, float]:
    """The place and score of the best candidate, or -1 if none gains more than its price.

    The gain is in log likelihood, from giving those who meet the rule and those who fail it each their own
    probabilities. A patient who does neither, because of a missing finding, is left out. The score also charges for
    the doubt left among the rule's patients, since no later rule can reach them. That favours small rules, so each
    condition must also gain enough by itself, among the patients who meet the others.
    """
    doubt_price, rule_price, condition_price, own_price, least = prices
    best, best_score = -1, -1e300
    for candidate in range(len(candidates)):
        length = 0
        for place in range(candidates.shape[1]):
            length += candidates[candidate, place] >= 0
        score, is_better = 0.0, True
        for tested in range(_WHOLE_RULE, length if length > 1 else 0):
            gain, doubt, n_met = _division(patients, n_log_n, candidates, candidate, length, tested)
            if tested == _WHOLE_RULE:
                gain -= rule_price + condition_price * (length - 1)
                score = gain - doubt_price * doubt
            is_better = gain > (0 if tested == _WHOLE_RULE else own_price) and n_met >= least and score > best_score
            if not is_better:
                break
        if is_better:
            best, best_score = candidate, score
    return best, best_score
