"""One candidate's record over the folds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.evaluation.problem import Problem
from plaindx.scoring.answers import Answers
from plaindx.scoring.auc import auc
from plaindx.scoring.learner import REFERENCE, Candidate, Training
from plaindx.scoring.model import columns_of
from plaindx.scoring.thresholds import decide, settled, threshold_for


class FoldFit(NamedTuple):
    """One model in one fold.

    Attributes:
        model: None for a reference, which is too large to keep.
        columns: Those of the user's table that it reads.
        kept: Its probabilities for the tested rows. Of two classes only the second's are kept, to save memory.
        auc: Among the tested rows.
        own_cases: Where a sensitivity is asked for, its probabilities for the cases that it was trained on.
    """

    model: Any
    columns: list[str]
    kept: Numbers
    auc: float
    own_cases: Numbers | None

    @classmethod
    def of(cls, candidate: Candidate, model: Any, problem: Problem, split: int, on: Training, test: Cohort) -> Self:
        """Test a model that was fitted `on` a split's training rows. `test` is that split's other rows."""
        rows, proba, own = problem.plan.splits[split].test, model.predict_proba(test), None
        if problem.policy.kind == "sensitivity":
            own = model.predict_proba(on.cohort)[on.y == problem.target.positive, problem.target.positive]
        scores = proba[:, 1].copy() if problem.n_classes == 2 else proba
        area = auc(problem.y[rows], proba, problem.weights_of(rows))
        if candidate.family == REFERENCE:
            return cls(None, list(dict.fromkeys(map(test.source, test.columns))), scores, area, own)
        return cls(model, columns_of(model), scores, area, own)

    @property
    def proba(self) -> Numbers:
        """The probabilities of the tested rows, a column per class, as the model gave them."""
        return self.kept if self.kept.ndim == 2 else np.column_stack((1 - self.kept, self.kept))


class HeldOut(NamedTuple):
    """A model's probabilities, before any calibration, for rows that it was not trained on.

    Each row appears `repeats` times.
    """

    y: Classes
    proba: Numbers
    weights: Numbers | None
    repeats: int = 1

    def threshold(self, label: int, sensitivity: float) -> float:
        """The probability of this class that so large a share of its new patients will reach."""
        own = self.y == label
        weights = None if self.weights is None else self.weights[own]
        return threshold_for(self.proba[own, label], sensitivity, self.repeats, weights)


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate's model in each split, and its `final` model of all the patients, which a reference lacks."""

    problem: Problem
    candidate: Candidate
    fits: list[FoldFit]
    final: Any

    @property
    def name(self) -> str:
        return self.candidate.name

    @cached_property
    def aucs(self) -> Numbers:
        """By split, as are the next two. NaN where the split holds one class."""
        return np.array([fit.auc for fit in self.fits])

    @cached_property
    def accuracies(self) -> Numbers:
        return accuracy_by_split(self.answers())

    @cached_property
    def specificities(self) -> Numbers:
        """The most that each split allows at the sensitivity that is asked for."""
        problem, tested = self.problem, zip(self.problem.plan.splits, self.fits, strict=True)
        return np.array([problem.policy.best_specificity(problem.y[split.test], fit.proba) for split, fit in tested])

    @property
    def auc(self) -> float | None:
        """The mean over the splits."""
        return self.problem.stated_mean(self.aucs)

    @cached_property
    def n_columns(self) -> float:
        """The mean over the splits, as are the next two."""
        return float(np.mean([len(fit.columns) for fit in self.fits]))

    @cached_property
    def n_lines(self) -> float:
        return float(np.mean([fit.model.n_lines for fit in self.fits]))

    @cached_property
    def size(self) -> tuple[float, float] | None:
        return None if self.final is None else tuple(np.mean([fit.model.size for fit in self.fits], axis=0).tolist())

    @property
    def readable(self) -> bool:
        return self.n_columns <= self.candidate.readable_up_to

    def selected(self) -> dict[str, float]:
        """For each column that any split's model uses, the share that do, the commonest first."""
        uses = Counter(column for fit in self.fits for column in fit.columns)
        return {column: count / len(self.fits) for column, count in uses.most_common()}

    def held_out(self, splits: Sequence[int], repeats: int = 1) -> HeldOut:
        """What its models answered in these splits."""
        rows = np.concatenate([self.problem.plan.splits[split].test for split in splits])
        proba = np.concatenate([self.fits[split].proba for split in splits])
        return HeldOut(self.problem.y[rows], proba, self.problem.weights_of(rows), repeats)

    def answers(self) -> Answers:
        """Its held-out answers without calibration, but with thresholds that are set as the saved model's is."""
        proba = [self.problem.shift.apply(fit.proba) for fit in self.fits]
        return self.problem.answers(proba, [self._decided(split, own) for split, own in enumerate(proba)])

    def _decided(self, split: int, shifted: Numbers) -> Classes:
        problem, fit, policy = self.problem, self.fits[split], self.problem.policy
        train = problem.training_rows(split)
        if fit.own_cases is None or policy.positive is None or policy.value is None:
            return decide(shifted, policy.positive, policy.fixed(problem.y[train], problem.weights_of(train)))
        threshold = self.held_out(problem.plan.others(split)).threshold(policy.positive, policy.value)
        weights = problem.weights_of(train[problem.y[train] == policy.positive])
        return decide(fit.proba, policy.positive, settled(threshold, fit.own_cases, policy.value, weights))


def accuracy_by_split(answers: Answers) -> Numbers:
    """The share of right answers in each split."""
    weights = 1.0 if answers.weights is None else answers.weights
    right = np.bincount(answers.group, (answers.decided == answers.y) * weights)
    return right / np.bincount(answers.group, answers.weights)
