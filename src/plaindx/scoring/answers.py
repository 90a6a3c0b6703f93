"""What a model or a score answered for patients whose class is known, and the simplest figures of that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from plaindx.cohort.columns import Category, Numbers, Rows
from plaindx.cohort.outcome import Classes
from plaindx.scoring import intervals
from plaindx.scoring.auc import FEW_CASES, Area, against_rest, mean_auc, site_weight
from plaindx.scoring.calibration import logs, maximise
from plaindx.scoring.intervals import Estimate, Share

_BY_ROW = ("y", "proba", "decided", "rows", "patients", "group", "weights", "scores")


@dataclass(frozen=True, eq=False)
class Answers:
    """One answer for each time that a row was tested. Every interval counts a patient once.

    Attributes:
        y: The true class.
        proba: The probability of each class, in columns.
        decided: The class that was given.
        rows: The row's number, from 0.
        patients: Its patient's number, from 0.
        group: Its fold or hospital. AUC is measured within each.
        groups_alike: Whether the groups are random parts of one population, as folds are and hospitals are not.
        weights: How much it counts, where the rows are no fair sample. None if all count the same.
        scores: For an existing score that is no probability, its value, which rises with the risk of class 1.
        widening: How many times the variance of every figure but the AUC is raised, where the answers come from other
            models than the one that the figure is stated of. See `Plan.widening`.
    """

    y: Classes
    proba: Numbers
    decided: Classes
    rows: Rows
    patients: Rows
    group: Rows
    groups_alike: bool = True
    weights: Numbers | None = None
    scores: Numbers | None = None
    widening: float = 1.0

    @classmethod
    def once(
        cls,
        y: Classes,
        proba: Numbers,
        decided: Classes,
        patients: Rows | None = None,
        sites: Category | None = None,
        weights: Numbers | None = None,
    ) -> Self:
        """The answers of one finished model, a row at a time. With `sites`, AUC is the mean within them."""
        rows = np.arange(len(y))
        group = np.zeros(len(y), np.intp) if sites is None else sites.codes.astype(np.intp)
        return cls(y, proba, decided, rows, rows if patients is None else patients, group, False, weights)

    @classmethod
    def of_patients(
        cls, y: Classes, patients: Rows | None = None, sites: Category | None = None, weights: Numbers | None = None
    ) -> Self:
        """Rows with the cases as class 1 and no answers yet, for `of_score` to fill in."""
        return cls.once(y, np.full((len(y), 2), 0.5), np.zeros(len(y), np.int32), patients, sites, weights)

    def where(self, kept: Any) -> Self:
        """The answers that a mask or a list of places picks."""
        return replace(self, **{name: own[kept] for name in _BY_ROW if (own := getattr(self, name)) is not None})

    def of_class(self, chosen: int) -> Self:
        """One class, as class 1, against the rest."""
        if chosen == 1 and self.proba.shape[1] == 2:
            return self
        own = self.proba[:, chosen]
        y, decided = ((labels == chosen).astype(np.int32) for labels in (self.y, self.decided))
        return replace(self, y=y, decided=decided, proba=np.column_stack((1 - own, own)))

    def of_score(self, scores: Numbers, threshold: float = 0.5) -> Self:
        """An existing score's answers in place of these, which must have the cases as class 1.

        `scores` has a value for each answer, and none is missing. Fractions between 0 and 1 are taken for risks. Any
        other score gets the risks of a logistic fit to these patients. A case is called from a risk of `threshold`.
        """
        is_risk = bool(((scores >= 0) & (scores <= 1)).all() and (scores % 1).any())
        risks = scores if is_risk else self._fitted_risks(scores)
        proba, decided = np.column_stack((1 - risks, risks)), (risks >= threshold).astype(np.int32)
        return replace(self, proba=proba, decided=decided, scores=None if is_risk else scores, widening=1.0)

    def _fitted_risks(self, scores: Numbers) -> Numbers:
        if not len(scores):
            return scores
        standard = np.clip((scores - scores.mean()) / (scores.std() or 1), -30, 30)
        odds = np.column_stack((np.ones(len(scores)), np.exp(standard)))
        slope, _, offset = maximise(self.y, odds, np.array([1e-3, np.inf, 1e-3]), self.weights)
        return (1 + np.tanh((slope * standard + offset) / 2)) / 2

    @cached_property
    def n_rows(self) -> int:
        return intervals.count_patients(self.rows)

    @cached_property
    def n_patients(self) -> int:
        return intervals.count_patients(self.patients)

    @cached_property
    def class_counts(self) -> list[int]:
        """The patients in each class."""
        return [intervals.count_patients(self.patients[self.y == label]) for label in range(self.proba.shape[1])]

    @cached_property
    def n_in_smaller_class(self) -> int:
        """The patients outside the largest class."""
        return intervals.count_patients(self.patients[self.y != np.bincount(self.y, minlength=1).argmax()])

    def average(self, values: Any) -> float:
        """The weighted mean of a value per answer."""
        return float(np.average(values, weights=self.weights))

    def mean(self, values: Numbers, least: float = -np.inf) -> Estimate:
        """The same with its interval, which goes no lower than `least`."""
        value, influence = self._mean_and_influence(values, slice(None))
        return intervals.normal(value, self.widening * intervals.variance_of(influence, self.patients), least)

    def share(self, hits: Any, among: Any = slice(None), weight_ratio: float = 1.0) -> Share | None:
        """The share of `hits` among some of the answers, both as masks. None where there is no such answer.

        Repeats do not narrow its interval: one model answers a patient once, whatever other versions of it say.
        `weight_ratio` is as `wilson` takes it.
        """
        if not len(patients := self.patients[among]):
            return None
        (value, influence), repeats = self._mean_and_influence(hits, among), len(self.y) / self.n_rows
        variance = max(intervals.variance_of(influence, patients), repeats * float(np.square(influence).sum()))
        n = min(intervals.count_patients(patients), len(patients) / repeats)
        found = intervals.wilson(value, variance * self.widening, n / self.widening, weight_ratio)
        counts = (round(n / repeats) for n in (int(np.count_nonzero(hits[among])), len(patients)))
        return Share(found.value, found.low, found.high, *counts)

    def risk(self, label: int, among: Any = slice(None)) -> Share | None:
        """The share of one class among some of the answers, such as a predictive value."""
        return self.share(self.y == label, among, self.weight_ratio(label))

    def prevalence(self, label: int) -> Share | None:
        """The share of one class among all the answers. No model has a part in it, so it is never widened."""
        return replace(self, widening=1.0).share(self.y == label)

    def weight_ratio(self, label: int) -> float:
        """How many times as much an answer of this class weighs as another, on average."""
        if self.weights is None or (own := self.y == label).all() or not own.any():
            return 1.0
        return float(self.weights[own].mean() / self.weights[~own].mean())

    def _mean_and_influence(self, values: Any, among: Any) -> tuple[float, Numbers]:
        values, weights = values[among], None if self.weights is None else self.weights[among]
        value = float(np.average(values, weights=weights))
        return value, (values - value) * (1 / len(values) if weights is None else weights / weights.sum())

    def accuracy(self, among: Any = slice(None)) -> Share | None:
        """The share who were given the right class."""
        return self.share(self.decided == self.y, among)

    def top3_accuracy(self) -> Share | None:
        """The share whose class is among the three likeliest, where a tie counts against it. None with two classes."""
        if self.proba.shape[1] <= 2:
            return None
        return self.share((self.proba >= self._own_probabilities()[:, None]).sum(axis=1) <= 3)

    def squared_errors(self) -> Numbers:
        """The Brier score's terms: summed over classes, but with two classes those of one, as is usual."""
        if self.proba.shape[1] == 2:
            return np.square(self.proba[:, 1] - self.y)
        return np.square(self.proba - (self.y[:, None] == np.arange(self.proba.shape[1]))).sum(axis=1)

    def surprises(self) -> Numbers:
        """The terms of the log loss."""
        return -logs(self._own_probabilities())

    def _own_probabilities(self) -> Numbers:
        return self.proba[np.arange(len(self.y)), self.y]

    @cached_property
    def area(self) -> Area | None:
        """The AUC with each answer's influence, scaled so that DeLong's variances divide by n - 1."""
        ranked = self.proba if self.scores is None else against_rest(self.scores)
        if (area := mean_auc(self.y, ranked, self._groups(), self.weights, alike=self.groups_alike)) is None:
            return None
        cells = self.y if self.groups_alike else self.y + self.proba.shape[1] * self.group
        n = np.maximum(2, np.bincount(cells) * self.n_patients / len(self.y))
        return Area(area.value, area.influence * np.sqrt(n / (n - 1)).take(cells))

    def auc_variance(self) -> float:
        """DeLong's variance, raised where there are so few cases that it is far too small."""
        assert self.area is not None
        few = self.area.value * (1 - self.area.value) * self._scarcity()
        return max(few, intervals.variance_of(self.area.influence, self.patients))

    def auc(self, least_variance: float = 0.0) -> Estimate | None:
        """The mean AUC within groups, with an interval in Wilson's form. None if no group holds two classes."""
        if self.area is None:
            return None
        return intervals.wilson(self.area.value, max(least_variance, self.auc_variance()), self.n_in_smaller_class)

    def _groups(self) -> list[Any]:
        order = None if (np.diff(self.group) >= 0).all() else np.argsort(self.group, kind="stable")
        starts = np.flatnonzero(np.diff(self.group if order is None else self.group[order])) + 1
        if order is not None:
            return np.split(order, starts)
        return list(map(slice, (0, *starts), (*starts, len(self.y))))

    def _scarcity(self) -> float:
        """With under ten cases, the AUC is taken to vary like a share of twice as many (after Hanley and McNeil)."""
        parts = [self] if self.groups_alike else [self.where(rows) for rows in self._groups()]
        counted = [(site_weight(part.y), n) for part in parts if (n := part.n_in_smaller_class)]
        return sum(w**2 / (2 * n) for w, n in counted if n < FEW_CASES) / sum(w for w, _ in counted) ** 2
