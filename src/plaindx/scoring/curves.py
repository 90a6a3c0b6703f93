"""ROC, calibration and decision curves of one class against the rest. Their size does not grow with the cohort."""

from dataclasses import dataclass

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.scoring.answers import Answers
from plaindx.scoring.intervals import Share

_MOST_CLASSES = 4
_ROC_POINTS = 100
_THRESHOLDS = np.arange(1, 99) / 100


@dataclass(frozen=True)
class RiskGroup:
    """Patients of similar risk: their `count`, their mean `predicted` risk, and the `observed` share of cases."""

    count: int
    predicted: float
    observed: Share | None


@dataclass(frozen=True)
class Curves:
    """The curves of the class at the place `label`, over all rows together, whichever fold or hospital they are in.

    Attributes:
        label: The class's place.
        roc: Pairs of 1 - specificity and sensitivity.
        calibration: Up to ten groups, from the lowest risk.
        decision: Triples of a threshold, the model's net benefit there, and that of treating everyone.
    """

    label: int
    roc: list[tuple[float, float]]
    calibration: list[RiskGroup]
    decision: list[tuple[float, float, float]]


def curves_of_main_classes(answers: Answers, positive: int | None) -> list[Curves]:
    """The curves of the positive class, or else of the largest few. There are none if `answers` hold one class."""
    counts = np.bincount(answers.y)
    if np.count_nonzero(counts) < 2:
        return []
    largest = [label for label in np.argsort(-counts, kind="stable")[:_MOST_CLASSES].tolist() if counts[label]]
    return [curves_of(answers.of_class(label), label) for label in (largest if positive is None else [positive])]


def curves_of(answers: Answers, label: int) -> Curves:
    """The curves of class 1 of `answers`, which stands for the class at the place `label`. Both classes must occur."""
    risks = answers.proba[:, 1]
    ranked, steps = risks if answers.scores is None else answers.scores, np.linspace(0, 1, _ROC_POINTS // 2)
    cuts = [np.quantile(ranked[answers.y == side], steps, method="lower") for side in (0, 1)]
    well, ill = _reaching(answers, ranked, np.unique(np.concatenate([*cuts, [np.inf]])))[:, ::-1]
    roc = zip((well / well[-1]).tolist(), (ill / ill[-1]).tolist(), strict=True)
    odds, (false_alarms, found) = _THRESHOLDS / (1 - _THRESHOLDS), _reaching(answers, risks, _THRESHOLDS)
    model, everyone = found - odds * false_alarms, ill[-1] - odds * well[-1]
    decision = zip(_THRESHOLDS.tolist(), model.tolist(), everyone.tolist(), strict=True)
    return Curves(label, list(roc), _risk_groups(answers), list(decision))


def _reaching(answers: Answers, values: Numbers, cuts: Numbers) -> Numbers:
    """For class 0 and class 1, and each of the sorted cuts: the share of all patients who are in it and reach it."""
    cells = 2 * cuts.searchsorted(values, "right") + answers.y
    between = np.bincount(cells, answers.weights, 2 * len(cuts) + 2).reshape(-1, 2)
    return (between[:0:-1].cumsum(axis=0)[::-1] / between.sum()).T


def _risk_groups(answers: Answers) -> list[RiskGroup]:
    """Up to ten groups of equal size, with about 30 patients or more in each."""
    risks, n_groups = answers.proba[:, 1], min(10, max(2, answers.n_patients // 30))
    group = np.quantile(risks, np.arange(1, n_groups) / n_groups).searchsorted(risks, "right")
    parts = (np.flatnonzero(group == number) for number in np.flatnonzero(np.bincount(group)))
    tested_each, weights = len(answers.y) / answers.n_patients, answers.weights
    return [
        RiskGroup(
            round(len(part) / tested_each),
            float(np.average(risks[part], weights=None if weights is None else weights[part])),
            answers.risk(1, part),
        )
        for part in parts
    ]
