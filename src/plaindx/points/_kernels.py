"""Block coordinate descent for an additive logistic model over states.

Each row keeps its odds, and a change to one finding multiplies them by a factor per state. So a pass over the rows
takes no exponential, and everything else is work on a table with a cell per state. The passes have a loop of
their own for two classes, where a loop over one column would take half of the time.
"""

import math
from typing import Any

from plaindx.counting.jit import kernel, subroutine
from plaindx.points.layout import BENDS, FREEDOM, MAIN, OCCAM, SQUARES, Design, Fit, Room

_LONGEST_STEP = 1.0  # In log odds. Newton's step overshoots where a class is nearly absent from a state.
_SOFTMAX_RATE = 0.7  # Classes step at once, each blind to the others, which can double the step.
_TINY = 1e-12
# The rows of `work`: per state, the log likelihood's derivatives and the change in log odds; per coefficient, its step.
_SLOPE, _CURVATURE, _CHANGE, _STEP = range(4)


@kernel
def orthogonalise(design: Design) -> None:
    """Centre each term on the patients who have the finding, and take the earlier terms out of it."""
    basis, counts = design.basis, design.counts
    for finding in range(len(design.n_terms)):
        first, end = design.starts[finding] + 1, design.starts[finding + 1]
        for term in range(1, design.n_terms[finding] + 1):
            for earlier in range(term):
                product, square = 0.0, _TINY
                for slot in range(first, end):
                    product += counts[slot] * basis[term, slot] * basis[earlier, slot]
                    square += counts[slot] * basis[earlier, slot] * basis[earlier, slot]
                for slot in range(first, end):
                    basis[term, slot] -= product / square * basis[earlier, slot]


@subroutine
def _expect(states: Any, odds: Any, shares: Any, sums: Any) -> None:
    """Per state and class, the sums of p and of p(1 - p)."""
    if odds.shape[1] == 1:
        for row in range(len(states)):
            state, chance = states[row], odds[row, 0] * shares[row]
            sums[0, state, 0] += chance
            sums[1, state, 0] += chance * (1.0 - chance)
        return
    for row in range(len(states)):
        state, share = states[row], shares[row]
        for column in range(odds.shape[1]):
            chance = odds[row, column] * share
            sums[0, state, column] += chance
            sums[1, state, column] += chance * (1.0 - chance)


@subroutine
def _multiply(states: Any, factors: Any, odds: Any, shares: Any) -> None:
    if odds.shape[1] == 1:
        for row in range(len(states)):
            odds[row, 0] *= factors[states[row], 0]
        for row in range(len(states)):
            shares[row] = 1.0 / (1.0 + odds[row, 0])
        return
    for row in range(len(states)):
        state, total = states[row], 0.0
        for column in range(odds.shape[1]):
            odds[row, column] *= factors[state, column]
            total += odds[row, column]
        shares[row] = 1.0 / total


@subroutine
def _record(summary: Any, coefficient: float, curvature: float, penalty: float) -> None:
    summary[SQUARES] += coefficient * coefficient
    summary[FREEDOM] += curvature / (curvature + penalty)
    summary[OCCAM] += math.log(1.0 + curvature / penalty)


@subroutine
def _step_terms(
    basis: Any, first: int, coefficients: Any, penalties: Any, work: Any, n_slots: int, summary: Any
) -> None:
    """One Newton step for each term in turn. `coefficients` has a cell per term, the constant's being unused."""
    slope, curvature, change, steps = work[_SLOPE], work[_CURVATURE], work[_CHANGE], work[_STEP]
    for term in range(1, len(coefficients)):
        part = MAIN if term == 1 else BENDS
        pull, stiffness = -penalties[part] * coefficients[term], 0.0
        for state in range(n_slots):
            value = basis[term, first + state]
            pull += value * slope[state]
            stiffness += value * value * curvature[state]
        steps[term] = pull / (stiffness + penalties[part])
        for state in range(n_slots):
            moved = steps[term] * basis[term, first + state]
            change[state] += moved
            slope[state] -= moved * curvature[state]
        _record(summary[part], coefficients[term] + steps[term], stiffness, penalties[part])


@subroutine
def _step_levels(counts: Any, coefficients: Any, penalty: float, work: Any, summary: Any) -> None:
    """One Newton step for all levels, with a Lagrange multiplier that keeps the patients' mean effect at zero."""
    slope, curvature, change, steps = work[_SLOPE], work[_CURVATURE], work[_CHANGE], work[_STEP]
    drift, give = 0.0, _TINY
    for state in range(1, len(counts)):
        drift += counts[state] * (slope[state] - penalty * coefficients[state]) / (curvature[state] + penalty)
        give += counts[state] * counts[state] / (curvature[state] + penalty)
    for state in range(1, len(counts)):
        stiffness = curvature[state] + penalty
        steps[state] = (slope[state] - penalty * coefficients[state] - counts[state] * drift / give) / stiffness
        change[state] += steps[state]
        slope[state] -= steps[state] * curvature[state]
        free = 1.0 - counts[state] * counts[state] / (stiffness * give)
        _record(summary, coefficients[state] + steps[state], curvature[state] * free, penalty)


@subroutine
def _step_intercept(work: Any, n_slots: int) -> float:
    slope, curvature, change = work[_SLOPE], work[_CURVATURE], work[_CHANGE]
    pull, stiffness = 0.0, _TINY
    for state in range(n_slots):
        pull += slope[state]
        stiffness += curvature[state]
    for state in range(n_slots):
        change[state] += pull / stiffness
        slope[state] -= pull / stiffness * curvature[state]
    return pull / stiffness


@subroutine
def _propose(design: Design, fit: Fit, finding: int, column: int, work: Any, n_slots: int) -> float:
    """Fill `work` with one class's step for one finding, and return the log likelihood that it should gain."""
    first, n_terms = design.starts[finding], design.n_terms[finding]
    coefficients, penalties, summary = fit.coefficients[column], fit.penalties[finding], fit.summaries[finding]
    _step_intercept(work, n_slots)
    if n_terms:
        _step_terms(design.basis, first, coefficients[first : first + n_terms + 1], penalties, work, n_slots, summary)
    else:
        _step_levels(design.counts[first : first + n_slots], coefficients[first:], penalties[MAIN], work, summary[MAIN])
    _step_intercept(work, n_slots)
    gain = 0.0
    for state in range(n_slots):
        change, step = work[_CHANGE, state], work[_STEP, state]
        penalty = penalties[BENDS] if n_terms and state > 1 else penalties[MAIN]
        gain += work[_CURVATURE, state] * change * change + penalty * step * step
    return gain / 2


@subroutine
def _accept(fit: Fit, first: int, column: int, work: Any, n_slots: int, factors: Any) -> None:
    """Take the step, shortened if it is long, and note the factor by which it multiplies each state's odds."""
    change = work[_CHANGE, :n_slots]
    rate = 1.0 if len(fit.intercepts) == 1 else _SOFTMAX_RATE
    for state in range(len(change)):
        if abs(change[state]) * rate > _LONGEST_STEP:
            rate = _LONGEST_STEP / abs(change[state])
    fit.intercepts[column] += rate * change[0]
    for state in range(len(change)):
        fit.coefficients[column, first + state] += rate * work[_STEP, state]
        fit.effects[column, first + state] += rate * (change[state] - change[0])
        factors[state, column] = math.exp(rate * change[state])


@kernel
def sweep(design: Design, fit: Fit, findings: Any, accept: bool, gains: Any, room: Room) -> None:
    """Propose a step for each finding in turn, add to its gain and its summary, and take the step if `accept`."""
    sums, factors, work = room
    for place in range(len(findings)):
        finding = findings[place]
        first, n_slots = design.starts[finding], design.starts[finding + 1] - design.starts[finding]
        for state in range(n_slots):
            for column in range(len(fit.intercepts)):
                sums[0, state, column] = sums[1, state, column] = 0.0
        _expect(design.states[finding], fit.odds, fit.shares, sums)
        for column in range(len(fit.intercepts)):
            for state in range(n_slots):
                work[_SLOPE, state] = fit.observed[first + state, column] - sums[0, state, column]
                work[_CURVATURE, state] = sums[1, state, column]
                work[_CHANGE, state] = work[_STEP, state] = 0.0
            gains[place] += _propose(design, fit, finding, column, work, n_slots)
            if accept:
                _accept(fit, first, column, work, n_slots, factors)
        if accept:
            _multiply(design.states[finding], factors, fit.odds, fit.shares)
