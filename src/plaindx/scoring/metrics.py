"""How well probabilities and decisions did on patients who took no part in making them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.cohort.outcome import Classes
from plaindx.scoring import intervals
from plaindx.scoring.answers import Answers
from plaindx.scoring.calibration import derivatives, maximise
from plaindx.scoring.intervals import Estimate, Share

_COMMON = 0.1
LEAST_CASES = 5  # Outside the largest class. With fewer, nothing is concluded.


@dataclass(frozen=True)
class ClassMetrics:
    """One class against the rest. A figure is None where nobody falls under its denominator.

    Attributes:
        count: The patients in the class.
        auc: Of the class's own probability.
        sensitivity: The share of them who are given the class.
        specificity: The share of the rest who are not.
        ppv: The share who have the class, among those who are given it.
        npv: The share who lack it, among those who are not.
        brier: The mean squared error of its probability.
        log_loss: In natural logarithms.
        missed_per_100: Per 100 patients of any class, those who have it and are not given it.
        false_alarms_per_100: Those who are given it and lack it.
        calibration_slope: 1 is ideal. Below it the probabilities are too extreme.
        calibration_intercept: With the slope held at 1. Below 0 the probabilities are too high on average.
        net_benefit: True positives less false positives times the threshold's odds, per patient.
    """

    count: int
    auc: Estimate | None
    sensitivity: Share | None
    specificity: Share | None
    ppv: Share | None
    npv: Share | None
    brier: Estimate | None
    log_loss: Estimate | None
    missed_per_100: Estimate | None
    false_alarms_per_100: Estimate | None
    calibration_slope: Estimate | None
    calibration_intercept: Estimate | None
    net_benefit: Estimate | None


@dataclass(frozen=True)
class Metrics:
    """The figures of all classes together, and of each.

    Attributes:
        count: The patients who were tested.
        auc: The mean within folds or sites. With many classes, of each against the rest, weighted by its share.
        accuracy: The share who are given the right class.
        majority_accuracy: The accuracy of always naming the largest class.
        brier: The mean squared error, summed over classes if there are more than two.
        log_loss: In natural logarithms.
        calibration_slope: One slope for all classes.
        per_class: In the order of the classes.
        common_classes: The places of those with a tenth of the patients or more, and at least their even share.
        common_accuracy: Among the patients of those classes.
        rare_accuracy: Among the rest.
        confusion: The rows of each true class by the class that they were given. With repeats, it is their mean.
        top3_accuracy: With more than two classes, the share whose class is among the three likeliest.
    """

    count: int
    auc: Estimate | None
    accuracy: Share | None
    majority_accuracy: Share | None
    brier: Estimate
    log_loss: Estimate
    calibration_slope: Estimate | None
    per_class: list[ClassMetrics]
    common_classes: list[int]
    common_accuracy: Share | None
    rare_accuracy: Share | None
    confusion: list[list[float]]
    top3_accuracy: Share | None = None


def common_classes(y: Classes, n_classes: int, weights: Numbers | None = None) -> Rows:
    """Those with a tenth of the patients or more, and at least their even share."""
    sizes = np.bincount(y, weights)
    return np.flatnonzero(sizes / sizes.sum() >= max(_COMMON, 1 / n_classes) - 1e-9)


def measure(answers: Answers, positive: int | None, threshold: float | None, least_variance: float = 0.0) -> Metrics:
    """Every metric with its interval.

    Args:
        answers: What was answered.
        positive: The class that `threshold` is for.
        threshold: The probability at which net benefit is measured. One half if None.
        least_variance: A floor for the variance of the AUC.
    """
    n_classes = answers.proba.shape[1]
    common = common_classes(answers.y, n_classes, answers.weights)
    is_common = np.isin(answers.y, common)
    thresholds = [0.5 if threshold is None else threshold if c == positive else 1 - threshold for c in range(n_classes)]
    cells = np.bincount(answers.y * n_classes + answers.decided, minlength=n_classes**2).reshape(n_classes, n_classes)
    auc, slope = answers.auc(least_variance), calibration_slope(answers)
    per_class = []
    for label in range(n_classes):
        own = answers.of_class(label)
        shared = (auc, slope) if n_classes == 2 else (own.auc(), calibration_slope(own))
        per_class.append(_class_metrics(own, thresholds[label], *shared))
    return Metrics(
        count=answers.n_patients,
        auc=auc,
        accuracy=answers.accuracy(),
        majority_accuracy=answers.prevalence(int(np.bincount(answers.y, answers.weights).argmax())),
        brier=answers.mean(answers.squared_errors(), least=0),
        log_loss=answers.mean(answers.surprises(), least=0),
        calibration_slope=slope,
        per_class=per_class,
        common_classes=common.tolist(),
        common_accuracy=answers.accuracy(is_common),
        rare_accuracy=answers.accuracy(~is_common),
        confusion=(cells * (answers.n_rows / len(answers.y))).tolist(),
        top3_accuracy=answers.top3_accuracy(),
    )


def _class_metrics(answers: Answers, threshold: float, auc: Estimate | None, slope: Estimate | None) -> ClassMetrics:
    ill, called = answers.y == 1, answers.decided == 1
    return ClassMetrics(
        count=answers.class_counts[1],
        auc=auc,
        **rates(answers),
        brier=answers.mean(answers.squared_errors(), least=0),
        log_loss=answers.mean(answers.surprises(), least=0),
        missed_per_100=_per_100(answers.share(ill & ~called)),
        false_alarms_per_100=_per_100(answers.share(~ill & called)),
        calibration_slope=slope,
        calibration_intercept=calibration_intercept(answers),
        net_benefit=answers.mean(called * np.where(ill, 1.0, -threshold / (1 - threshold))) if threshold < 1 else None,
    )


def rates(answers: Answers) -> dict[str, Any]:
    """The sensitivity, specificity, ppv and npv of class 1, by those names."""
    ill, called = answers.y == 1, answers.decided == 1
    return {
        "sensitivity": answers.share(called, ill),
        "specificity": answers.share(~called, ~ill),
        "ppv": answers.risk(1, called),
        "npv": answers.risk(0, ~called),
    }


def _per_100(estimate: Estimate | None) -> Estimate | None:
    return estimate and Estimate(100 * estimate.value, 100 * estimate.low, 100 * estimate.high)


def calibration_slope(answers: Answers) -> Estimate | None:
    """1 is ideal; below it, the probabilities are too extreme."""
    pulls = np.full(answers.proba.shape[1] + 1, 1e-6)
    pulls[1] = np.inf  # Only differences between offsets matter.
    return _recalibrated(answers, pulls, 0)


def calibration_intercept(answers: Answers) -> Estimate | None:
    """For class 1 of two. 0 is ideal; below it, the probabilities are too high on average."""
    return _recalibrated(answers, np.array([np.inf, np.inf, 1e-6]), 2)


def _recalibrated(answers: Answers, pulls: Numbers, wanted: int) -> Estimate | None:
    """One coefficient of a recalibration, or None where the outcomes cannot pin it down, as under perfect separation.

    It is None too for a score that is no probability, whose risks were fitted to these very outcomes.
    """
    if answers.n_in_smaller_class < LEAST_CASES or answers.scores is not None:
        return None
    best, free = maximise(answers.y, answers.proba, pulls, answers.weights), np.isfinite(pulls)
    scores, information = derivatives(answers.y, answers.proba, best, answers.weights)
    covariance = np.zeros(information.shape)
    covariance[np.ix_(free, free)] = np.linalg.inv(information[free][:, free] + np.diag(pulls[free]))
    if not 0 < covariance[wanted, wanted] < 100:
        return None
    influence = np.einsum("pn,p->n", scores, covariance[wanted])
    return intervals.normal(float(best[wanted]), answers.widening * intervals.variance_of(influence, answers.patients))
