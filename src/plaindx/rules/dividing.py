"""How a rule list divides a patient among its rules when a finding is missing, and the probabilities that follow.

A condition's "share" is how much of a patient meets it if its finding is missing. `answers` has a row for each
condition of the list, in order, and a column for each patient: `MET`, `NOT_MET` or `UNKNOWN`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.conditions.table import distinct_sides
from plaindx.scoring.balance import balanced

NOT_MET, MET, UNKNOWN = range(3)
Answers = NDArray[np.uint8]
Shares = tuple[tuple[float, ...], ...]  # By rule, and then by condition.

_PRIOR_PATIENTS = 3.0
_ROUNDS = 8
_LEAST_SHARE = 1e-9


def portions(answers: Answers, shares: Shares) -> Numbers:
    """How much of each patient ends at each rule: a row per rule, and a last row for those who meet none."""
    ends, rows = np.ones((len(shares) + 1, answers.shape[1])), iter(answers)
    for taken, own in zip(ends, shares, strict=False):
        taken[:] = ends[-1]
        for share in own:
            taken *= np.array([0.0, 1.0, share]).take(next(rows))
        ends[-1] -= taken
    return ends


def shares_for(totals: Numbers, proportions: Sequence[Sequence[float]]) -> Shares:
    """The shares under which a patient with no findings is divided among the rules in proportion to `totals`.

    That fixes the product of each rule's shares. The product is divided among the rule's conditions so that the
    logarithms of their shares are in the ratios of those of `proportions`, which lie strictly between 0 and 1.
    """
    reaching = np.maximum(totals[::-1].cumsum()[::-1], _LEAST_SHARE)
    taken = (totals / reaching).clip(_LEAST_SHARE, 1)
    return tuple(
        tuple((share ** (np.log(own) / np.log(own).sum())).tolist())
        for share, own in zip(taken, proportions, strict=False)
    )


def estimate(answers: Answers, lengths: Sequence[int], y: Classes, n_classes: int) -> tuple[Shares, Numbers]:
    """The shares, and each rule's probabilities. Under them, a patient with no findings gets the prevalence in `y`.

    A training patient with a missing finding counts toward each rule that they could meet, by how well it explains
    their class (expectation-maximisation). Spreading them by the shares alone would blur every rule.
    """
    patterns, places = distinct_sides(np.vstack((answers, y), dtype=np.int32).T)
    answers, y, sizes = patterns.T[:-1].astype(np.uint8), patterns.T[-1], np.bincount(places)
    proportions = shares = tuple(_proportions(answers, lengths, sizes))
    probabilities = np.ones((len(lengths) + 1, n_classes))
    for _ in range(_ROUNDS if (answers == UNKNOWN).any() else 1):
        weights = portions(answers, shares) * probabilities[:, y]
        weights *= sizes / weights.sum(axis=0)
        counts = np.array([np.bincount(y, row, n_classes) for row in weights], np.float64)
        shares, probabilities = shares_for(counts.sum(axis=1), proportions), _shrunk(counts)
    return shares, balanced(probabilities, counts.sum(axis=1), _prevalence(counts))


def _proportions(answers: Answers, lengths: Sequence[int], sizes: Any) -> Iterator[tuple[float, ...]]:
    """For each condition of each rule, the share that meets it, of the patients who reach it and have its finding."""
    left, rows = sizes.astype(np.float64), iter(answers)
    for length in lengths:
        taken, own = left, []
        for _, row in zip(range(length), rows, strict=False):
            own.append(float((taken[row == MET].sum() + 0.5) / (taken[row != UNKNOWN].sum() + 1)))
            taken = taken * np.array([0.0, 1.0, own[-1]]).take(row)
        left = left - taken
        yield tuple(own)


def _shrunk(counts: Numbers) -> Numbers:
    """Each rule's shares of the classes, as if it also held a few patients like all those who reach it."""

    def toward(own: Numbers, prior: Numbers) -> Numbers:
        return (own + _PRIOR_PATIENTS * prior) / (own.sum(axis=1, keepdims=True) + _PRIOR_PATIENTS)

    reaching = counts[::-1].cumsum(axis=0)[::-1]
    prior = toward(reaching, _prevalence(counts))
    prior[-1] = prior[max(len(prior) - 2, 0)]
    return toward(counts, prior)


def _prevalence(counts: Numbers) -> Numbers:
    """Each class's share, but a tenth of a patient for a class that has none, so that no probability is zero."""
    by_class = np.maximum(counts.sum(axis=0), 0.1)
    return by_class / by_class.sum()
