"""One target, the columns that may predict it, and the folds on which models are tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from plaindx import catalogue
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers, Rows
from plaindx.cohort.outcome import Classes, Target
from plaindx.cohort.participants import Participants
from plaindx.cohort.prepare import Prepared
from plaindx.evaluation.plan import Plan, plan_for
from plaindx.scoring.answers import Answers
from plaindx.scoring.auc import FEW_CASES, site_weight
from plaindx.scoring.calibration import Calibration, logs
from plaindx.scoring.differences import Difference, compare_folds
from plaindx.scoring.intervals import count_patients
from plaindx.scoring.learner import Training
from plaindx.scoring.metrics import LEAST_CASES
from plaindx.scoring.model import Model
from plaindx.scoring.thresholds import Policy
from plaindx.scoring.weights import row_weights
from plaindx.study import ColumnSettings, Study


@dataclass(frozen=True, eq=False)
class Problem:
    """What a comparison of models works on.

    Attributes:
        cohort: The columns that models may use.
        rows: The cohort's rows that have an outcome. `y`, `weights` and `plan` count among these.
        y: Their classes.
        weights: How much each counts in held-out figures, under a prevalence or a horizon. Models are fitted without.
        target: What is predicted.
        plan: The folds.
        study: The settings.
        personal: The columns on which no condition of the study may go into a model file.
    """

    cohort: Cohort
    rows: Rows
    y: Classes
    weights: Numbers | None
    target: Target
    plan: Plan
    study: Study
    personal: set[str]

    @property
    def n_classes(self) -> int:
        return len(self.target.classes)

    @property
    def settings(self) -> ColumnSettings:
        """Those of the target."""
        return self.study.column(self.target.name)

    @cached_property
    def policy(self) -> Policy:
        return Policy.of(self.settings, self.y, self.target.positive, self.weights)

    @cached_property
    def patients(self) -> Rows:
        return np.arange(len(self.y)) if self.cohort.patients is None else self.cohort.patients[self.rows]

    def shares(self, *, weighted: bool) -> Numbers:
        """The share of each class: the true one, or else that among the rows."""
        sizes = np.bincount(self.y, self.weights if weighted else None, self.n_classes)
        return sizes / sizes.sum()

    @cached_property
    def shift(self) -> Calibration:
        """What moves a model's probabilities from the classes' shares among the rows to their true shares."""
        return Calibration.none(self.n_classes).shifted(
            logs(self.shares(weighted=True)) - logs(self.shares(weighted=False)) if self.weights is not None else 0.0
        )

    def using(self, columns: Sequence[str]) -> Self:
        """The same target and folds, with only these columns."""
        return replace(self, cohort=self.cohort.select(columns))

    def part(self, rows: Rows, model: Model | None = None) -> Cohort:
        """Some of the rows with an outcome: every column, or only those that this model reads."""
        cohort = self.cohort if model is None else self.cohort.select(feature.name for feature in model.features)
        rows = self.rows[rows]
        is_whole = len(rows) == cohort.n_rows and (rows[1:] > rows[:-1]).all()  # A copy of a registry is large.
        return cohort if is_whole else cohort.take(rows)

    def weights_of(self, rows: Rows) -> Numbers | None:
        return None if self.weights is None else self.weights[rows]

    def training_rows(self, split: int | None) -> Rows:
        """Those of a split or, for None, those of the saved models."""
        return self.plan.everyone if split is None else self.plan.splits[split].train

    def training(self, split: int | None) -> Training:
        """The same rows, ready for models to be fitted."""
        rows = self.training_rows(split)
        return catalogue.training(self.part(rows), self.y[rows], self.n_classes, self.study, self.target.positive)

    def answers(self, proba: Sequence[Numbers], decided: Sequence[Classes]) -> Answers:
        """The held-out answers of all the splits, from those of each in turn."""
        y, patients, weights = self._tested
        plan, joined = self.plan, (np.concatenate(proba), np.concatenate(decided))
        alike = plan.design.kind != "sites"
        return Answers(y, *joined, plan.rows, patients, plan.split_of_row, alike, weights, widening=plan.widening)

    @cached_property
    def _tested(self) -> tuple[Classes, Rows, Numbers | None]:
        return self.y[self.plan.rows], self.patients[self.plan.rows], self.weights_of(self.plan.rows)

    def pooled(self, answers: Answers) -> Answers:
        """With the folds of a repeat as one group, since part of a cohort may be too few to score within a fold."""
        design = self.plan.design
        return answers if design.kind == "sites" else replace(answers, group=answers.group // design.folds)

    @cached_property
    def information(self) -> Numbers:
        """How much each split's AUC can tell (van Elteren): about the same for folds, but not for sites."""
        sizes = np.array([len(split.test) for split in self.plan.splits])
        largest = np.array([np.bincount(self.y[split.test]).max() for split in self.plan.splits])
        return largest * (sizes - largest) / (sizes + 1)

    def mean(self, scores: Numbers, splits: Sequence[int] | slice = slice(None)) -> float:
        """The mean of a score per split, over some splits, weighted by `information`."""
        weights = self.information[splits]
        return float(np.nansum(scores[splits] * weights) / (weights.sum() or 1))

    def difference(self, ours: Numbers, theirs: Numbers) -> Difference | None:
        """One score per split less another, by the corrected t-test unless the study asks for the plain one."""
        design = self.study.design
        test_to_train = self.plan.test_to_train if design.test == "corrected" else 0
        return compare_folds(ours - theirs, test_to_train, design.margin, self._split_weights)

    def stated_mean(self, aucs: Numbers) -> float | None:
        """The mean of an AUC per split, as a stated AUC takes it. None if no split has one."""
        scored = ~np.isnan(aucs)
        return float(np.average(aucs[scored], weights=self._split_weights[scored])) if scored.any() else None

    @cached_property
    def _split_weights(self) -> Numbers:
        """Folds count the same. A site of one class has no AUC, but has an accuracy, so it counts a little."""
        if self.plan.design.kind != "sites":
            return np.ones(len(self.plan.splits))
        return np.array([site_weight(self.y[split.test]) or 1 / FEW_CASES for split in self.plan.splits])


def outcomes_of(prepared: Participants, target: Target, study: Study) -> tuple[Rows, Classes, Numbers | None]:
    """The rows that have an outcome, their classes, and how much each counts if they do not all count the same."""
    labels = target.labels(prepared.cohort[target.name])
    rows = np.flatnonzero(labels >= 0)
    followed = prepared.follow_up[target.name].weights[rows] if target.name in prepared.follow_up else None
    return (
        rows,
        labels[rows],
        row_weights(labels[rows], target.positive, study.column(target.name).prevalence, followed),
    )


def problem_for(prepared: Prepared, target: Target, study: Study) -> Problem | None:
    """The problem of predicting a target from all the predictors. None if the patients are too few to test a model."""
    rows, y, weights = outcomes_of(prepared, target, study)
    cohort = prepared.cohort.select(prepared.predictors)
    patients = rows if cohort.patients is None else cohort.patients[rows]
    if min(count_patients(patients[y != label]) for label in range(len(target.classes))) < LEAST_CASES:
        return None
    positions = rows if cohort.positions is None else cohort.positions[rows]
    plan = plan_for(cohort.select(()).take(rows), y, positions, study.design, len(cohort.columns))
    if plan.design.kind == "sites" and not any(np.ptp(y[train]) and np.ptp(y[test]) for train, test in plan.splits):
        return None
    return Problem(cohort, rows, y, weights, target, plan, study, prepared.personal)
