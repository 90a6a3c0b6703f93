"""A small logistic regression, which the search for a card fits once for every change that it tries."""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import inlined, kernel, subroutine

_MOST_STEPS = 40
_BITS, _MIXER = 11, np.uint64(0x9E3779B97F4A7C15)  # Of the hash by which a log odds is looked up.
N_KNOWN = 2**_BITS
_SETTLED = 1e-3  # Newton's method stops when its next step promises less log likelihood than this.


@subroutine
def _solve(work: Any, vector: Any, solution: Any) -> None:
    """Gaussian elimination, which needs no pivots for the positive definite matrix in `work`, and overwrites it."""
    size = len(vector)
    for row in range(size):
        solution[row] = vector[row]
    for pivot in range(size):
        for row in range(size):
            if row != pivot:
                factor = work[row, pivot] / work[pivot, pivot]
                solution[row] -= factor * solution[pivot]
                for column in range(pivot, size):
                    work[row, column] -= factor * work[pivot, column]
    for row in range(size):
        solution[row] /= work[row, row]


@inlined
def _add_patients(
    size: int,
    values: Any,
    taught: Any,
    coefficients: Any,
    known: Any,
    chances: Any,
    slope: Any,
    curvature: Any,
    loss: float,
) -> float:
    """Add every patient's part to `slope` and `curvature`, and return `loss` with theirs."""
    for row in range(len(taught)):
        log_odds = 0.0
        for one in range(size):
            log_odds += values[row, one] * coefficients[one]
        place = np.float64(log_odds).view(np.uint64) * _MIXER >> np.uint64(64 - _BITS)
        if known[place, 0] != log_odds:
            small = math.exp(-abs(log_odds))
            known[place, 0], known[place, 1] = log_odds, (1.0 if log_odds > 0 else small) / (1.0 + small)
            known[place, 2] = max(log_odds, 0.0) + math.log(1.0 + small)
        chance = chances[row] = known[place, 1]
        loss += known[place, 2] - taught[row] * log_odds
        for one in range(size):
            slope[one] += values[row, one] * (taught[row] - chance)
            weighted = values[row, one] * chance * (1.0 - chance)
            for other in range(size):
                curvature[one, other] += weighted * values[row, other]
    return loss


@kernel
def regress(values: Any, taught: Any, ridges: Any, coefficients: Any, chances: Any, room: Any, known: Any) -> float:
    """Move `coefficients` to the least cross-entropy from `taught` plus a penalty, and return that sum.

    The penalty on coefficients b is b · ridges · b / 2.
    `values` has a row per patient and a column per coefficient. `chances` receives the fitted probabilities.
    `room` has a column per coefficient and two rows more. A card gives few different log odds, so each is remembered
    in one of the `N_KNOWN` rows of `known`, with its chance and its log(1 + odds).
    """
    size, least = len(coefficients), np.inf
    slope, step, curvature = room[0], room[1], room[2:]
    for slot in range(len(known)):
        known[slot, 0] = np.nan
    for done in range(_MOST_STEPS):
        loss = 0.0
        for one in range(size):
            slope[one] = 0.0
            for other in range(size):
                curvature[one, other] = ridges[one, other]
                slope[one] -= ridges[one, other] * coefficients[other]
            loss -= slope[one] * coefficients[one] / 2
        if size == 2:  # The usual size. Knowing it, the compiler unrolls the loops.
            loss = _add_patients(np.int64(2), values, taught, coefficients, known, chances, slope, curvature, loss)
        else:
            loss = _add_patients(size, values, taught, coefficients, known, chances, slope, curvature, loss)
        if done == _MOST_STEPS - 1:
            return loss
        if loss > least:  # The step overshot: take half of it back.
            for one in range(size):
                step[one] /= 2
                coefficients[one] -= step[one]
            continue
        least, promised = loss, 0.0
        _solve(curvature, slope, step)
        for one in range(size):
            promised += step[one] * slope[one] / 2
        if promised < _SETTLED:
            break
        for one in range(size):
            coefficients[one] += step[one]
    return least
