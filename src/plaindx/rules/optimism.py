"""The confidence to expect on new patients. The best of many rules look better than they are.

A rule's confidence is shrunk toward its consequent's base rate, as if it also covered m average patients. Each tier
has its own m: the one at which the rules that folds of this cohort select are, on average, as right as expected on
the patients that those folds held out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.rules.evidence import TIERS
from plaindx.rules.holdout import N_FOLDS, Fold
from plaindx.rules.selection import Selection

_ONE_FOLD_ROWS = 20_000
_PLENTY = 5000  # With so many patients behind every rule, selection moves none by more than about 0.02.
_STRENGTHS = np.append(0, np.geomspace(0.25, 1e6, 120))
# The m of each tier where the folds select no such rule, and how many of the folds' rules that guess is worth.
_USUAL, _USUAL_WEIGHT = np.array([4.0, 8.0, 12.0]), 2.0
# Folds have fewer patients, so more of their exploratory rules are chance. This allowance was set on public cohorts.
_FOR_ALL_PATIENTS = np.array([1.0, 1.0, 0.85])


class _Outcomes(NamedTuple):
    """For each rule that a fold selected: its figures on the training rows, and its counts on the held-out ones."""

    tier: Any
    covered: Any
    confidence: Any
    base_rate: Any
    held_count: Any
    held_covered: Any


def folds_needed(selection: Selection, n_rows: int) -> int:
    """How many folds `expected_confidence` needs."""
    if not len(selection.listed) or selection.listed.covered.min() >= _PLENTY:
        return 0
    return 1 if n_rows > _ONE_FOLD_ROWS else N_FOLDS


def expected_confidence(selection: Selection, folds: Sequence[Fold]) -> Numbers:
    """For each listed rule, the confidence to expect on new patients."""
    rules, strengths = selection.listed, _USUAL
    if folds:
        outcomes = _Outcomes(*map(np.concatenate, zip(*map(_outcomes_of, folds), strict=True)))
        strengths = _FOR_ALL_PATIENTS * [_strength(outcomes, place) for place in range(len(TIERS))]
    return _shrunk(rules.confidence, rules.covered, rules.base_rate, strengths[selection.evidence.tier])


def _outcomes_of(fold: Fold) -> _Outcomes:
    (rules, evidence, _), held = fold.selection, fold.held_out
    return _Outcomes(evidence.tier, rules.covered, rules.confidence, rules.base_rate, held.count, held.covered)


def _strength(outcomes: _Outcomes, tier: int) -> float:
    own = _Outcomes(*(values[(outcomes.tier == tier) & (outcomes.held_covered > 0)] for values in outcomes))
    if not len(own.tier):
        return float(_USUAL[tier])
    # Each rule counts about once, and less if only a patient or two tested it.
    weight = own.held_covered / (own.held_covered + 2.0)
    observed = own.held_count / own.held_covered
    usual = _shrunk(own.confidence, own.covered, own.base_rate, _USUAL[tier])
    trust = weight.sum() / (weight.sum() + _USUAL_WEIGHT)
    aim = weight @ (trust * observed + (1 - trust) * usual)
    expected = _shrunk(own.confidence, own.covered, own.base_rate, _STRENGTHS[:, None]) @ weight
    return float(_STRENGTHS[np.abs(expected - aim).argmin()])


def _shrunk(confidence: Any, covered: Any, base_rate: Any, strength: Any) -> Numbers:
    return base_rate + (confidence - base_rate) * covered / (covered + strength)
