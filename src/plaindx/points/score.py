"""The fitted points score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.feature import Feature
from plaindx.conditions.condition import Condition
from plaindx.points.layout import Floats, Points
from plaindx.scoring.calibration import SMALLEST, Calibration
from plaindx.scoring.forms import Additive, Line
from plaindx.scoring.model import Probabilities, Size
from plaindx.scoring.unknown import Unknown

_MOST_POINTS = 10**6  # Limits on a model file, far above any fitted score, under which no total can overflow.
_MOST_LOG_ODDS = 1e6
_ROWS_AT_ONCE = 4096  # So that the weights of incomplete patients' findings stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class PointsScore:
    """A class's probability is proportional to exp(its intercept + `scale` × its total of points).

    Attributes:
        features: The findings that give points.
        points: A table for each feature, with a column per class and row k for state k. Row 0 has the points that
            a reader adds by hand for an unknown finding. Of two classes only one is given points, and the other
            has none and an intercept of zero.
        intercepts: One for each class.
        scale: The log odds that one point is worth.
        is_card: Whether it was fitted to a budget of lines, and is shown as a list to tick off.
        unknown: How `predict_proba` allows for unknown findings. Without it they get the points of row 0.
        ordered: The categories whose levels are steps of a scale, so that their lines can read "at least".
    """

    kind: ClassVar[str] = "points"

    features: tuple[Feature, ...]
    points: tuple[Points, ...]
    intercepts: tuple[float, ...]
    scale: float
    is_card: bool = False
    unknown: Unknown | None = None
    ordered: tuple[str, ...] = ()

    @property
    def n_classes(self) -> int:
        """How many classes it tells apart."""
        return len(self.intercepts)

    @property
    def size(self) -> Size:
        """Its findings, and their states."""
        return Size(len(self.features), sum(feature.n_states for feature in self.features))

    @property
    def n_lines(self) -> int:
        """How many conditions give points: one for each threshold, and one for each set of levels."""
        return sum(_count_lines(feature, table[1:]) for feature, table in zip(self.features, self.points, strict=True))

    @property
    def lines(self) -> tuple[Line, ...]:
        """For two classes: the score as a list to tick off. A patient gets the points of every line that they meet.

        A range that is closed at both ends is one entry here, and counts as two in `n_lines`.
        """
        scored = self.scored_classes[0]
        tables = zip(self.features, self.points, strict=True)
        return tuple(line for f, table in tables for line in _lines_of(f, table[1:, scored], f.name in self.ordered))

    @property
    def form(self) -> Additive:
        """The same score for showing and exporting. Only a card has `lines` there."""
        lines = self.lines if self.is_card and self.n_classes == 2 else ()
        return Additive(self.features, self.points, self.intercepts, self.scale, lines, self.unknown)

    def calibrated(self, calibration: Calibration) -> Self:
        """The same points, with the calibration in the scale and the intercepts. A blank patient's risk stays."""
        if not self.features:
            return self
        intercepts = calibration.slope * np.array(self.intercepts) + calibration.offsets
        if self.n_classes == 2:
            intercepts -= intercepts[1 - self.scored_classes[0]]
        scale = float(f"{calibration.slope * self.scale:.4g}")
        changed = replace(self, intercepts=tuple((intercepts.round(3) + 0.0).tolist()), scale=scale)
        if self.unknown is None:
            return changed
        return changed.allowing_for(self.unknown, self.probabilities(self.unknown.neutral.sum(axis=0)[None])[0])

    def allowing_for(self, unknown: Unknown, prevalence: Floats) -> Self:
        """The score with this correction, its neutral points moved so that a blank patient gets these class shares.

        Row 0 of `points` gets the neutral points in whole numbers. They are rounded together, so that their sum is
        kept. Whether a column was measured is never unknown, and has no part in that sum.
        """
        gap = (np.log(np.maximum(prevalence, SMALLEST)) - self.intercepts) / self.scale - unknown.neutral.sum(axis=0)
        gap -= gap[1 - self.scored_classes[0]] if self.n_classes == 2 else gap.mean()
        neutral = (unknown.neutral + np.outer(unknown.importance / unknown.importance.sum(), gap)).round(4) + 0.0
        points = tuple(table.copy() for table in self.points)
        summed = np.array([not feature.recorded for feature in self.features])
        for table, by_hand in zip(points, _whole_points(neutral, points, summed), strict=True):
            table[0] = by_hand
        return replace(self, points=points, unknown=replace(unknown, neutral=neutral))

    @property
    def scored_classes(self) -> list[int]:
        """The classes whose points a reader adds up: one of two, or else all."""
        if self.n_classes != 2:
            return list(range(self.n_classes))
        return [0 if self._is_scored(0) else 1]

    def _is_scored(self, place: int) -> bool:
        return bool(self.intercepts[place]) or any(table[:, place].any() for table in self.points)

    def toward(self, positive: int | None) -> Self:
        """The same probabilities, with points that count toward this class of the two."""
        if positive is None or self.n_classes != 2:
            return self
        own = np.arange(2) == positive
        leads = [table[:, positive] - table[:, 1 - positive] for table in self.points]
        shift = self.scale * sum(int(lead.min()) for lead in leads)
        intercept = round(self.intercepts[positive] - self.intercepts[1 - positive] + shift, 10)
        points = tuple((lead - lead.min())[:, None] * own for lead in leads)
        if unknown := self.unknown:
            neutral = unknown.neutral[:, positive] - unknown.neutral[:, 1 - positive] - [lead.min() for lead in leads]
            unknown = replace(unknown, neutral=np.outer(neutral.round(10), own) + 0.0)
        intercepts = (0.0, intercept) if positive else (intercept, 0.0)
        return replace(self, points=points, intercepts=intercepts, unknown=unknown)

    def totals(self, cohort: Cohort) -> Points:
        """Each patient's points as a reader adds them up, with row 0 for what is unknown: a column per class."""
        totals = np.zeros((cohort.n_rows, self.n_classes), np.int64)
        for feature, table in zip(self.features, self.points, strict=True):
            totals += table.take(cohort.states(feature), axis=0)
        return totals

    def probabilities(self, totals: Points | Floats) -> Probabilities:
        """The probabilities that these totals stand for. Both have a row per patient and a column per class."""
        return Additive(self.features, self.points, self.intercepts, self.scale).probabilities(totals)

    def predict_proba(self, cohort: Cohort) -> Probabilities:
        """A row per patient and a column per class. A complete patient's depends on their totals alone."""
        if self.unknown is None:
            return self.probabilities(self.totals(cohort))
        states, totals = cohort.matrix(self.features), np.zeros((cohort.n_rows, self.n_classes))
        for table, own in zip(self.points, states, strict=True):
            totals += table.take(own, axis=0)
        incomplete = np.flatnonzero(~states.all(axis=0))
        for first in range(0, len(incomplete), _ROWS_AT_ONCE):
            rows = incomplete[first : first + _ROWS_AT_ONCE]
            totals[rows] = self.unknown.totals(self.points, states[:, rows])
        return self.probabilities(totals)

    def risk_table(self) -> list[tuple[int, float]]:
        """For two classes: each total from the lowest to the highest, and its probability of the scored class."""
        (scored,) = self.scored_classes
        lowest = sum(int(table[:, scored].min()) for table in self.points)
        totals = np.arange(lowest, sum(int(table[:, scored].max()) for table in self.points) + 1)
        risks = self.probabilities(totals[:, None] * (np.arange(2) == scored))[:, scored]
        return list(zip(totals.tolist(), risks.tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data."""
        return {
            "features": [feature.to_dict() for feature in self.features],
            "points": [table.tolist() for table in self.points],
            "intercepts": list(self.intercepts),
            "scale": self.scale,
            "is_card": self.is_card,
            "ordered": list(self.ordered),
            "unknown": self.unknown and self.unknown.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises ValueError, KeyError or TypeError for damaged data."""
        features = tuple(map(Feature.from_dict, data["features"]))
        intercepts, scale = tuple(map(float, data["intercepts"])), float(data["scale"])
        if not (intercepts and scale > 0 and all(abs(number) <= _MOST_LOG_ODDS for number in (scale, *intercepts))):
            raise ValueError("a points score needs finite intercepts and a positive scale")
        points = tuple(_checked(f, table, len(intercepts)) for f, table in zip(features, data["points"], strict=True))
        unknown = Unknown.from_dict(data["unknown"], len(features), len(intercepts)) if data.get("unknown") else None
        ordered = tuple(map(str, data.get("ordered", ())))
        score = cls(features, points, intercepts, scale, bool(data.get("is_card")), unknown, ordered)
        if score.n_classes == 2 and score._is_scored(0) and score._is_scored(1):
            raise ValueError("of two classes, only one may have points and an intercept")
        return score


def _whole_points(neutral: Floats, tables: Sequence[Points], summed: NDArray[np.bool_]) -> Floats:
    """`neutral`, which has a row per finding and a column per class, in whole points within each finding's range.

    If each went to the nearest, ten findings of 0.4 would add up to 0, and ten of 0.6 to 10. So among the findings that
    are `summed`, those nearest to a half are rounded the other way until the sum is the nearest whole number to theirs.
    """
    known, starts = np.concatenate([table[1:] for table in tables]), np.cumsum([0, *(len(t) - 1 for t in tables[:-1])])
    lowest, highest = np.minimum.reduceat(known, starts), np.maximum.reduceat(known, starts)
    whole = np.rint(neutral).clip(lowest, highest)
    short = np.rint(neutral[summed].sum(axis=0)) - whole[summed].sum(axis=0)
    steps = ((whole + np.sign(short)).clip(lowest, highest) - whole) * summed[:, None]
    errors = np.where(steps, np.abs(whole + steps - neutral), np.inf)
    return whole + steps * (errors.argsort(axis=0, kind="stable").argsort(axis=0) < np.abs(short))


def _count_lines(feature: Feature, points: Points) -> int:
    """The lines of one finding, from a row of points for each of its states."""
    return (feature.n_states if feature.cuts is not None else len(set(map(tuple, points.tolist())))) - 1


def _lines_of(feature: Feature, points: Points, ordered: bool) -> Iterator[Line]:
    """A line for each step up in points, met by the states that reach it. The two arms of a U are separate lines."""
    found: dict[tuple[int, ...], int] = {}
    for lower, higher in pairwise(np.unique(points).tolist()):
        states = np.flatnonzero(points >= higher)
        runs = [states] if feature.cuts is None else np.split(states, np.flatnonzero(np.diff(states) > 1) + 1)
        for run in map(tuple, map(np.ndarray.tolist, runs)):
            found[run] = found.get(run, 0) + higher - lower
    return (Line(Condition(feature, states, ordered), worth) for states, worth in found.items())


def _checked(feature: Feature, cells: Any, n_classes: int) -> Points:
    table = np.array(cells)
    if table.shape != (feature.n_states + 1, n_classes):
        raise ValueError(f"the points of {feature.name!r} do not match its states and the classes")
    if table.dtype.kind != "i" or table.min() < -_MOST_POINTS or table.max() > _MOST_POINTS:
        raise ValueError(f"the points of {feature.name!r} are not small whole numbers")
    return table.astype(np.int64)
