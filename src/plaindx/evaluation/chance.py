"""Whether a held-out AUC beats chance, and what may be stated of one that does."""

import math
from typing import Literal

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.evaluation.problem import Problem
from plaindx.scoring.answers import Answers
from plaindx.scoring.differences import fold_variance
from plaindx.scoring.intervals import Estimate, Z, count_patients
from plaindx.scoring.metrics import LEAST_CASES

_BEYOND_CHANCE = 2.33  # Standard errors: one run in a hundred on noise.
_WORTH_FINDING = 0.7  # An interval that reaches this AUC has not ruled out a useful model.
_CORRECTIONS = 2
_WIDER = 1.3  # Cross-validated AUC spreads about so many times as widely as that of fixed models.


def chance_bar(problem: Problem) -> float:
    """The `Problem.mean` of AUC that noise exceeds in about one run of a hundred.

    It follows from the spread of the stratified Mann-Whitney statistic. A patient's rows count as one.
    """
    y, patients = problem.y, problem.patients
    outside = y != np.bincount(y).argmax()
    rows_each = max(len(part) / count_patients(part) for part in (patients, patients[outside]))
    information = 12 * problem.information.sum() / problem.plan.design.repeats / rows_each
    return 0.5 + _BEYOND_CHANCE * _WIDER / math.sqrt(information) if information else math.inf


def least_variance(problem: Problem, aucs: Numbers, answers: Answers) -> float:
    """DeLong's variance takes the models as fixed; the spread of the folds' `aucs` shows what their training adds.

    Sites differ for other reasons than chance. There the interval is for the mean of these sites, and is widened by
    as much as training usually adds. A coarse model's ties make DeLong's variance small, but not that of its training.
    So it counts as no less than that of scores without ties, which shrinks like a share's as the AUC nears 1.
    """
    if problem.plan.design.kind != "sites":
        return fold_variance(aucs, problem.plan.test_to_train)
    if answers.area is None:
        return 0.0
    without_ties = answers.area.value * (1 - answers.area.value) / (3 * problem.information.sum())
    return _WIDER**2 * max(answers.auc_variance(), float(without_ties))


def status_of(
    problem: Problem, answers: Answers, aucs: Numbers, auc: Estimate | None
) -> Literal["predicts", "chance", "too_small"]:
    """What to conclude from held-out answers, which have these `aucs` by split and this `auc` in all."""
    if auc is None or answers.n_in_smaller_class < LEAST_CASES:
        return "too_small"
    if problem.mean(aucs) > _bar(problem, auc):
        return "predicts"
    return "too_small" if auc.high >= _WORTH_FINDING else "chance"


def _bar(problem: Problem, auc: Estimate) -> float:
    if problem.plan.design.kind == "sites":  # The interval of a mean of sites is as wide as the smallest one makes it.
        return chance_bar(problem)
    return max(chance_bar(problem), 0.5 + _BEYOND_CHANCE * (auc.value - auc.low) / Z)


def after_passing(problem: Problem, auc: Estimate) -> Estimate:
    """An AUC, lowered for being stated only if it beats chance. Far above the bar, it stays as it is.

    Of the cohorts with one true AUC, only the luckier pass, and their mean is that of a normal distribution cut off at
    the bar. That excess is taken off, and worked out again at the lowered value. Repeated for ever, this would give
    the conditional estimate of greatest likelihood, which falls without limit near the bar; two rounds remove most
    of the bias. An AUC below the bar keeps the share of its lead over 0.5 that one at the bar would keep.
    """
    if auc.value <= 0.5 or math.isinf(bar := _bar(problem, auc)):
        return auc
    error = (bar - 0.5) / _BEYOND_CHANCE  # Not the AUC's own, which is too small in just the cohorts that were lucky.
    lowered = passed = max(auc.value, bar)
    for _ in range(_CORRECTIONS):
        lowered = max(0.5, passed - error * _mean_beyond((bar - lowered) / error))
    excess = (passed - lowered) * (auc.value - 0.5) / (passed - 0.5)
    return Estimate(auc.value - excess, max(0.0, auc.low - excess), auc.high)


def _mean_beyond(edge: float) -> float:
    """The mean of a standard normal variable, given that it exceeds `edge`."""
    return math.sqrt(2 / math.pi) * math.exp(-(edge**2) / 2) / math.erfc(edge / math.sqrt(2))
