"""The whole procedure, tested: choose a model and calibrate it, without the tested patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers, Rows
from plaindx.counting.tasks import run
from plaindx.evaluation.chance import after_passing, least_variance
from plaindx.evaluation.entry import Entry
from plaindx.evaluation.finishing import Finished, by_hand, calibrated, sample_of
from plaindx.evaluation.matching import matched
from plaindx.evaluation.problem import Problem
from plaindx.scoring.answers import Answers
from plaindx.scoring.auc import auc
from plaindx.scoring.intervals import Estimate
from plaindx.scoring.metrics import Metrics, measure
from plaindx.scoring.thresholds import TIE, called, decide


class _Trial(NamedTuple):
    """What all folds share. `saved` has, for each class with a threshold, the saved model's risks in `sample`."""

    picks: Sequence[Entry]
    blanks: Sequence[str]
    on_paper: bool
    sample: Rows
    saved: dict[int, Numbers]


class _Fold(NamedTuple):
    """`matches` has, for each class with a threshold, a place in the trial's sample for each tested row."""

    proba: Numbers
    matches: dict[int, Rows]
    auc: float
    aucs_without: list[float]


@dataclass(frozen=True, eq=False)
class Tested:
    """What the folds' models answered for patients whom they had not met.

    Decisions, zones and flags are the saved model's, for the training row of the same rank: see `matching`.

    Attributes:
        problem: What they predict.
        answers: Those of every split.
        matches: With two classes, the row of `problem` that each answer was matched with. Otherwise empty.
        zones: With two classes, the zone of each answer, from 0 to 2. Otherwise empty.
        flagged: For each `must_not_miss` class, whether each answer flagged it.
        aucs: By split.
        aucs_without: The same with each of some columns left blank. NaN where the split's model does not use it.
    """

    problem: Problem
    answers: Answers
    matches: Rows
    zones: Rows
    flagged: dict[int, Any]
    aucs: Numbers
    aucs_without: dict[str, Numbers]

    def metrics(self, threshold: float | None) -> Metrics:
        """Its figures as they are measured. Net benefit is at `threshold`."""
        positive = self.problem.target.positive
        return measure(self.answers, positive, threshold, least_variance(self.problem, self.aucs, self.answers))

    @cached_property
    def stated_auc(self) -> Estimate | None:
        """Its AUC, lowered for having had to beat chance."""
        measured = self.answers.auc(least_variance(self.problem, self.aucs, self.answers))
        return measured and after_passing(self.problem, measured)

    def deciding_as(self, other: Self) -> Self:
        """Its own probabilities with the other's decisions."""
        return replace(self, answers=replace(self.answers, decided=other.answers.decided))


def as_stated(problem: Problem, metrics: Metrics) -> Metrics:
    """The figures with the AUC lowered for having had to beat chance."""
    if metrics.auc is None:
        return metrics
    stated = after_passing(problem, metrics.auc)
    per_class = [replace(own, auc=stated) for own in metrics.per_class] if problem.n_classes == 2 else metrics.per_class
    return replace(metrics, auc=stated, per_class=per_class)


def try_picks(picks: Sequence[Entry], saved: Finished, blanks: Sequence[str] = (), *, on_paper: bool = False) -> Tested:
    """Calibrate and test each split's model of the entry that is picked for it.

    Args:
        picks: An entry for each split.
        saved: The model of all the patients, whose thresholds are tested.
        blanks: Columns to leave blank, one at a time, for `aucs_without`.
        on_paper: Whether all are cards, to be added up by hand.
    """
    problem, positive = picks[0].problem, picks[0].problem.target.positive
    saved, sample, risks = saved.by_hand() if on_paper else saved, _sample_to_match(problem), {}
    if labels := list(saved.alerts) if positive is None else [positive]:
        risks = dict(zip(labels, saved.probabilities(problem.part(sample, saved.model)).T[labels], strict=True))
    folds = run(_try_fold, _Trial(picks, blanks, on_paper, sample, risks), range(len(picks)))
    matches = {label: np.concatenate([fold.matches[label] for fold in folds]) for label in labels}
    proba, rows, zones = [fold.proba for fold in folds], *np.empty((2, 0), np.intp)
    if positive is None:
        decided = [decide(own, None, None) for own in proba]
    else:
        own = risks[positive][matches[positive]]
        rows, zones = sample[matches[positive]], saved.zones(own)
        decided = [called(own, positive, saved.threshold or 0.0)]
    return Tested(
        problem=problem,
        answers=problem.answers(proba, decided),
        matches=rows,
        zones=zones,
        flagged={label: risks[label][matches[label]] >= lowest - TIE for label, lowest in saved.alerts.items()},
        aucs=np.array([fold.auc for fold in folds]),
        aucs_without=dict(zip(blanks, np.array([fold.aucs_without for fold in folds]).T, strict=True)),
    )


def _sample_to_match(problem: Problem) -> Rows:
    """A sample of the training rows, with all those of a fold that trains on so few that it could miss them."""
    sample, kept = sample_of(problem), np.zeros(len(problem.y), np.bool_)
    for rows in (sample, *(train for train, _ in problem.plan.splits if len(train) < len(sample))):
        kept[rows] = True
    return np.flatnonzero(kept)


def _try_fold(trial: _Trial, split: int) -> _Fold:
    problem, model = trial.picks[split].problem, calibrated(trial.picks[split], split)
    model, (train, rows) = by_hand(model) if trial.on_paper else model, problem.plan.splits[split]
    y, weights, test = problem.y[rows], problem.weights_of(rows), problem.part(rows, model)
    proba, features, matches = problem.shift.apply(model.predict_proba(test)), model.features, {}
    if trial.saved:
        places = np.flatnonzero(np.isin(trial.sample, train, kind="table"))
        trained = problem.shift.apply(model.predict_proba(problem.part(trial.sample[places], model)))
        for label, saved in trial.saved.items():
            matches[label] = places[matched(proba[:, label], y, trained[:, label], saved[places], split)]
    states = test.matrix(features)

    def auc_without(column: str) -> float:
        kept = np.array([feature.source != column for feature in features], np.bool_)
        if kept.all():
            return np.nan
        return auc(y, model.predict_proba(Cohort.of_states(features, states * kept[:, None])), weights)

    return _Fold(proba, matches, auc(y, proba, weights), list(map(auc_without, trial.blanks)))
