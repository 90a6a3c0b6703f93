"""Performance in parts of the cohort. Each function takes the `Answers` of any model or score.

The columns and cohorts that they take have the rows that `answers.rows` counts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category
from plaindx.cohort.feature import Feature
from plaindx.levels import level_text
from plaindx.results.groups import Breakdown, Subgroup, Weakness
from plaindx.scoring.answers import Answers
from plaindx.scoring.intervals import Estimate, Z
from plaindx.scoring.metrics import LEAST_CASES, calibration_intercept, calibration_slope, rates

COMPLETE, INCOMPLETE = "all findings recorded", "some finding missing"
_LOWER_WITHIN = 0.03
_WEAKER_BY = {"auc": 0.05, "sensitivity": 0.15}
_MISCALIBRATED_BY = 1.5  # A ratio of odds: a risk of 10% where it is 14%.
_FALSE_ALARMS = 0.05  # The chance that a column with no weak subgroup is said to have one.


def by_site(answers: Answers, sites: Category, positive: int | None) -> list[Subgroup]:
    """The figures of each site. One is scored as soon as it holds two classes."""
    return [_subgroup(name, answers.where(own), positive, 1) for name, own in _parts(answers, sites)]


def by_completeness(
    answers: Answers, cohort: Cohort, features: Sequence[Feature], positive: int | None
) -> list[Subgroup]:
    """The figures of the patients who have all of a model's `features`, and of those who do not."""
    complete = np.take(cohort.matrix(features).all(axis=0), answers.rows)
    return [
        _subgroup(COMPLETE, answers if complete.all() else answers.where(complete), positive, LEAST_CASES),
        _subgroup(INCOMPLETE, answers.where(~complete), positive, LEAST_CASES),
    ]


def breakdown(answers: Answers, column: Category, positive: int | None) -> Breakdown:
    """The figures at each level of a column, and where they are clearly worse than in the other patients."""
    parts = list(_parts(answers, column))
    groups = [_subgroup(name, answers.where(own), positive, LEAST_CASES) for name, own in parts]
    scored = [group for group in groups if group.auc]
    if not scored or (overall := answers.auc()) is None:
        return Breakdown(column.name, groups)
    within = _pooled(scored, "auc")
    assert within is not None
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (4 * len(scored)))  # Three measures, one of them two-sided.
    weaknesses = [found for group in scored for found in _weaknesses(group, [g for g in scored if g is not group], bar)]
    weaknesses.sort(key=lambda found: (found.measure, -abs(found.value - found.expected)))
    return Breakdown(column.name, groups, within[0], overall.value - within[0] >= _LOWER_WITHIN, weaknesses)


def _parts(answers: Answers, column: Category) -> Iterator[tuple[str, np.ndarray]]:
    codes, names = column.codes[answers.rows], ("not recorded", *map(level_text, column.levels))
    for code in np.flatnonzero(np.bincount(codes)):
        yield names[code], np.flatnonzero(codes == code)


def _subgroup(name: str, answers: Answers, positive: int | None, least: int) -> Subgroup:
    """It is scored only if it has `least` patients outside its largest class."""
    group = Subgroup(name, answers.n_in_smaller_class >= least, answers.n_patients, answers.class_counts)
    if not group.scored:
        return group
    group = replace(group, auc=answers.auc(), calibration_slope=calibration_slope(answers))
    if positive is not None:
        answers = answers.of_class(positive)
        group = replace(group, observed=answers.prevalence(1))
    if answers.scores is not None:
        return group
    if positive is not None:
        predicted, intercept = answers.average(answers.proba[:, 1]), calibration_intercept(answers)
        group = replace(group, **rates(answers), predicted=predicted, calibration_intercept=intercept)
    return replace(group, accuracy=answers.accuracy())


def _weaknesses(group: Subgroup, others: list[Subgroup], bar: float) -> Iterator[Weakness]:
    """`bar` is the number of standard errors beyond which a gap is not put down to chance."""
    for measure in ("auc", "sensitivity"):
        if (own := getattr(group, measure)) and (rest := _pooled(others, measure)):
            expected, variance = rest
            if expected - own.value >= max(_WEAKER_BY[measure], bar * (_variance(own) + variance) ** 0.5):
                yield Weakness(group.name, measure, own.value, expected)
    shift, observed, predicted = group.calibration_intercept, group.observed, group.predicted
    if shift and observed and predicted and abs(shift.value) >= bar * _variance(shift) ** 0.5:
        odds = sorted((predicted * (1 - observed.value), observed.value * (1 - predicted)))
        if odds[1] >= _MISCALIBRATED_BY * odds[0]:
            yield Weakness(group.name, "calibration", predicted, observed.value)


def _pooled(groups: list[Subgroup], measure: str) -> tuple[float, float] | None:
    """The mean of a figure over subgroups, and its variance. Cases weigh a sensitivity, and patients an AUC."""
    known = [
        (group.count * (group.observed.value if measure == "sensitivity" and group.observed else 1), own)
        for group in groups
        if (own := getattr(group, measure))
    ]
    if not (total := sum(count for count, _ in known)):
        return None
    return sum(n * own.value for n, own in known) / total, sum((n / total) ** 2 * _variance(own) for n, own in known)


def _variance(estimate: Estimate) -> float:
    return ((estimate.high - estimate.low) / (2 * Z)) ** 2
