"""The points score as a scikit-learn classifier."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.outcome import Classes, positive_class
from plaindx.errors import PlaindxError
from plaindx.estimators.base import Classifier
from plaindx.levels import match_levels
from plaindx.points.score import PointsScore
from plaindx.points.steering import Steering
from plaindx.study import Study

_LIMITS = {"max_findings": None, "max_lines": 100, "max_points": 100}  # The highest value of each, as in a study.


class PointsClassifier(Classifier):
    """A few findings, whole points for each, and a total that maps to a probability.

    With two classes and `max_lines` or `max_points`, given here or in the study, it fits a card: a short list of
    conditions to tick off. Otherwise it fits a detailed score, which keeps any such limit too. Of two classes, points
    count toward the one that the study's target calls `positive`, or else toward the one that looks like the disease.

    Args:
        max_findings: The most columns to use. None takes the study's limit, and without one lets the data decide.
        max_lines: The most lines. A line is one threshold, or one set of levels. None takes the study's limit, and
            without one a card has at most 10.
        max_points: The most points for a line of a card, or a band of a detailed score. None takes the study's limit,
            and without one a card's line has at most 5.
        study: Says how columns are read, and steers the score by their `require`, `direction` and `cuts`.
        n_jobs: The threads for encoding. One fit runs on one thread.

    Attributes:
        model_: The fitted `PointsScore`, which `describe()` prints.
        n_lines_: How many lines it has.
        classes_: The labels, in the order of the columns of `predict_proba`.
        n_declared_classes_: Their number, counting the levels of a categorical y that no row has.
        schema_: How each column that the model uses is read, and which of its values are believed.
        target_name_: The name of y, or "class".
        columns_: The name that each column of X goes by. An array's are x0, x1 and so on.
        n_features_in_: The number of columns of X.
        feature_names_in_: Their names, if X is a frame whose names are all text.
    """

    def __init__(
        self,
        max_findings: int | None = None,
        *,
        max_lines: int | None = None,
        max_points: int | None = None,
        study: Study | None = None,
        n_jobs: int | None = None,
    ):
        self.max_findings = max_findings
        self.max_lines = max_lines
        self.max_points = max_points
        self.study = study
        self.n_jobs = n_jobs

    @property
    def n_lines_(self) -> int:
        self._require_fit()
        return self.model_.n_lines

    def _learn(self, cohort: Cohort, y: Classes, n_classes: int) -> PointsScore:
        from plaindx.points.learn import ScoreFitter

        study = self.study or Study()
        positive = self._positive(study, y) if n_classes == 2 else None
        steering = replace(Steering.of(study, positive), **self._limits())
        if absent := [name for name in steering.require if name not in cohort.columns]:
            raise PlaindxError(
                f"The study requires {absent[0]!r}, and X has no such column. Add it, or remove require."
            )
        steering.check(cohort, n_classes)
        fitter = ScoreFitter(cohort, y, n_classes)
        # Where nothing beats chance, a limit must not be filled up with noise. Only required findings stay.
        if n_classes <= 2 and (steering.max_lines or steering.max_points):
            noise = () if fitter.has_signal else set(map(cohort.source, cohort.columns)) - set(steering.require)
            return fitter.card(steering, noise).toward(positive)
        return fitter.detailed(steering.max_findings if fitter.has_signal else None, steering).toward(positive)

    def _positive(self, study: Study, y: Classes) -> int:
        classes = tuple(self.classes_.tolist())
        name = study.targets[0] if len(study.targets) == 1 else self.target_name_
        named = set(match_levels(study.column(name).positive or (), classes)) - {None}
        return (named.pop() or 0) if len(named) == 1 else positive_class(classes, np.bincount(y).tolist())

    def _limits(self) -> dict[str, Any]:
        given = {name: value for name in _LIMITS if (value := getattr(self, name)) is not None}
        for name, value in given.items():
            if (
                isinstance(value, bool)
                or not isinstance(value, Integral)
                or not 1 <= int(value) <= (_LIMITS[name] or np.inf)
            ):
                highest = f" to {_LIMITS[name]}" if _LIMITS[name] else ""
                raise PlaindxError(f"{name} must be a whole number from 1{highest}, or None, not {value!r}.")
        return {name: int(value) for name, value in given.items()}
