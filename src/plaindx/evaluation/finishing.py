"""A fitted model gets its calibration and its thresholds, from probabilities of patients that it did not train on."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from plaindx.catalogue import fit_all
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers, Rows
from plaindx.errors import PlaindxError, suggest
from plaindx.evaluation.entry import Entry, HeldOut
from plaindx.evaluation.plan import are_representative, inner_splits
from plaindx.evaluation.problem import Problem
from plaindx.levels import level_text, match_levels
from plaindx.points.score import PointsScore
from plaindx.scoring.calibration import Calibration, fit_calibration
from plaindx.scoring.thresholds import TIE, settled
from plaindx.study import ColumnSettings

RULE_OUT, RULE_IN = 0.95, 0.9
_NOT_MISSED = 0.9
_ALWAYS_FLAGGED = 0.1  # Unless a sensitivity is asked for: a clear-cut diagnosis would reach it at a risk of 90%.
_ENOUGH_CASES = 20_000  # Beyond so many, a sample of the training rows shows a model's probabilities well enough.


@dataclass(frozen=True, eq=False)
class Finished:
    """A model as it would be used.

    Attributes:
        model: With its calibration worked in.
        shift: What moves its probabilities to the true prevalence.
        threshold: From which a patient is called a case. None with many classes.
        bounds: With two classes, the probabilities at which the middle and the high zone start. Otherwise empty.
        alerts: The threshold of each `must_not_miss` class, by its place.
    """

    model: Any
    shift: Calibration
    threshold: float | None
    bounds: tuple[float, ...]
    alerts: dict[int, float]

    def probabilities(self, cohort: Cohort) -> Numbers:
        """At the true prevalence, with a row per patient and a column per class."""
        return self.shift.apply(self.model.predict_proba(cohort))

    def by_hand(self) -> Self:
        """A card as it is used on paper."""
        return replace(self, model=by_hand(self.model))

    def zones(self, risks: Numbers) -> Rows:
        """For probabilities of the positive class: 0 in the low zone, 1 in the middle one and 2 in the high one."""
        return np.searchsorted(self.bounds, risks + TIE, "right")


def by_hand(card: PointsScore) -> PointsScore:
    """The card whose risk follows from the total alone, with the printed points for an unknown finding."""
    return replace(card, unknown=None)


def sensitivity_not_to_miss(settings: ColumnSettings) -> float:
    """The sensitivity that the thresholds of a target's `must_not_miss` classes are fitted for."""
    return settings.min_sensitivity or settings.rule_out or _NOT_MISSED


def classes_not_to_miss(name: str, classes: tuple[Any, ...], settings: ColumnSettings) -> list[int]:
    """The places of the `must_not_miss` classes of the target of this name. With two classes there are none."""
    if len(classes) == 2:
        return []
    places = match_levels(settings.must_not_miss, classes)
    if None in places:
        absent = level_text(settings.must_not_miss[places.index(None)])
        hint = suggest(absent, [level_text(label) for label in classes])
        raise PlaindxError(f"must_not_miss for {name!r} lists {absent!r}, which no patient has. {hint}")
    return [place for place in dict.fromkeys(places) if place is not None]


def calibrated(entry: Entry, split: int | None) -> Any:
    """An entry's model of one split, or for None that of all the patients, calibrated without the rows that test it."""
    return _calibrated(entry, split)[0]


def _calibrated(entry: Entry, split: int | None) -> tuple[Any, HeldOut]:
    raw = entry.final if split is None else entry.fits[split].model
    held_out = _held_out(entry, raw, split)
    model = raw.calibrated(fit_calibration(held_out.y, held_out.proba, held_out.repeats))
    return model.toward(entry.problem.target.positive), held_out


def sample_of(problem: Problem) -> Rows:
    """Enough of the saved models' training rows to show how a model's probabilities are spread in each class.

    They are drawn at random: every other row of a table of matched pairs would be of one class.
    """
    rows = problem.plan.everyone
    sizes = np.bincount(problem.y[rows])
    one_in = 1 + sizes[sizes > 0].min() // _ENOUGH_CASES
    return rows[np.random.default_rng(problem.study.design.seed).random(len(rows)) * one_in < 1]


def finish(entry: Entry, *, zoned: bool = True) -> Finished:
    """An entry's model of all the patients, with its calibration and thresholds.

    Unless it is `zoned`, it gets no bounds, which saves predicting for its training rows.
    """
    problem, (model, held_out) = entry.problem, _calibrated(entry, None)
    positive, settings, train = problem.target.positive, problem.settings, problem.plan.everyone
    threshold = problem.policy.fixed(problem.y[train], problem.weights_of(train))
    watched = classes_not_to_miss(problem.target.name, problem.target.classes, settings)
    fitter = _ThresholdFitter(problem, held_out, entry.final, model)
    if positive is not None and problem.policy.kind == "sensitivity":
        threshold = fitter.threshold(positive, problem.policy.value or 1)
    if positive is None or not zoned:
        asked, most = sensitivity_not_to_miss(settings), 1 if settings.min_sensitivity else _ALWAYS_FLAGGED
        alerts = {label: min(most, fitter.threshold(label, asked)) for label in watched}
        return Finished(model, problem.shift, threshold, (), alerts)
    middle = fitter.threshold(positive, settings.rule_out or RULE_OUT)
    high = 1 - fitter.threshold(1 - positive, settings.rule_in or RULE_IN)
    return Finished(model, problem.shift, threshold, _in_order(middle, high, threshold or 0.0, settings), {})


def _in_order(middle: float, high: float, threshold: float, settings: ColumnSettings) -> tuple[float, float]:
    """The bounds of the zones, which may cross where a strong model meets both aims with room to spare.

    A bound that the study asks for stays put. A default one gives way to the other, and to the threshold, so that
    nobody in the low zone is called a case and everybody in the high zone is.
    """
    lowest = middle if settings.rule_out else min(middle, high, threshold)
    return lowest, max(lowest, high) if settings.rule_in else max(middle, high, threshold)


class _ThresholdFitter:
    """Thresholds for a finished model, from the held-out probabilities of its versions before calibration."""

    def __init__(self, problem: Problem, held_out: HeldOut, raw: Any, model: Any) -> None:
        self.rows = sample_of(problem)
        self.problem, self.held_out, self.raw, self.model = problem, held_out, raw, model
        self._probabilities: tuple[Numbers, Numbers] | None = None

    def _before_and_after(self) -> tuple[Numbers, Numbers]:
        """The training rows' probabilities without and with the calibration. Most models never need them."""
        if self._probabilities is None:
            cohort, shift = self.problem.part(self.rows, self.raw), self.problem.shift
            self._probabilities = self.raw.predict_proba(cohort), shift.apply(self.model.predict_proba(cohort))
        return self._probabilities

    def threshold(self, label: int, sensitivity: float) -> float:
        """The probability of this class that so large a share of its new patients will reach.

        It is carried through the calibration by rank: as many of the class's training rows lie below it as before.
        """
        own = self.problem.y[self.rows] == label
        before, after = (proba[own, label] for proba in self._before_and_after())
        old, new = (np.concatenate(([0], np.sort(cases), [1])) for cases in (before, after))
        carried = float(np.interp(self.held_out.threshold(label, sensitivity), old, new))
        return settled(carried, after, sensitivity, self.problem.weights_of(self.rows[own]))


def _held_out(entry: Entry, model: Any, split: int | None) -> HeldOut:
    """Held-out probabilities of the rows that this model was trained on.

    The other folds have given those already. They will not do if they trained on too few rows to resemble the model,
    or if they are sites, since they trained on the site that is about to be tested and carry its own prevalence.
    """
    problem, plan = entry.problem, entry.problem.plan
    if are_representative(plan.splits):
        if split is None:
            return entry.held_out(range(len(plan.splits)), plan.design.repeats)
        if plan.design.kind != "sites" and plan.design.folds > 2:
            return entry.held_out(plan.others(split))
    on, tested, proba = problem.training(split), [], []
    for train, test in inner_splits(on.cohort, on.y, on.seed):
        if not isinstance(inner := fit_all([entry.candidate], on.take(train))[entry.name], PlaindxError):
            tested.append(test)
            proba.append(inner.predict_proba(on.cohort.take(test)))
    if not tested:  # All the rows are one patient's.
        tested, proba = [np.arange(len(on.y))], [model.predict_proba(on.cohort)]
    rows = problem.training_rows(split)[np.concatenate(tested)]
    return HeldOut(problem.y[rows], np.concatenate(proba), problem.weights_of(rows))
