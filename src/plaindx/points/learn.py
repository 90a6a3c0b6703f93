"""Learn points scores: the card, and detailed scores of any number of findings.

All start from one additive model of all findings, which settles the thresholds that a number may be cut at, the way
that each finding counts, and the probabilities to imitate. A detailed score then has a budget of findings, and a card
a budget of lines.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.outcome import Classes
from plaindx.counting.tables import tally
from plaindx.errors import PlaindxError
from plaindx.points.bands import Shape, shape_of
from plaindx.points.card import CardSearch
from plaindx.points.cuts import sample_of
from plaindx.points.design import design_of
from plaindx.points.detailed import CANDIDATES, Path, Selection, projected
from plaindx.points.full import fit_full
from plaindx.points.layout import PRIOR_PATIENTS, Floats
from plaindx.points.lines import Lines
from plaindx.points.overlap import with_unknown
from plaindx.points.rounding import rounded, score_of, with_fewest_cuts
from plaindx.points.score import PointsScore
from plaindx.points.sharpness import matching_shift
from plaindx.points.steering import UNSTEERED, Steering
from plaindx.scoring.model import Probabilities

_MOST_FINDINGS = 32
# Unless a size is asked for, a finding must gain so much log likelihood, and this share of the gain so far.
_LEAST_GAIN, _LEAST_SHARE = 0.3, 0.004
_LINE_GAIN, _LINE_SHARE = 0.1, 0.007  # The same for a line of a card, as a share of the full model's gain.
_BAND_SHARES, _SURE_GAIN = (0.004, 0.033), 1.5
_PRICE_RISE = 1.15
_LEAST_EVIDENCE = 2.0
_SAMPLE = 20_000  # The full model's answers for so many patients settle a card or an intercept as well as all would.
_LEAST_KEPT = 0.1  # A finding is left out if its direction leaves less than this share of its spread.


def fit_points(cohort: Cohort, y: Classes, n_classes: int, *, max_findings: int | None = None) -> PointsScore:
    """The detailed score of at most `max_findings` findings; without it, of as many as are worth adding, up to 32."""
    return ScoreFitter(cohort, y, n_classes).detailed(max_findings)


def fit_points_path(cohort: Cohort, y: Classes, n_classes: int, sizes: Sequence[int]) -> list[PointsScore]:
    """For each of `sizes`, the score that `fit_points` gives with that `max_findings`.

    All cost about as much as the largest.
    `y` has the class of each row of the encoded `cohort`, as a place among `n_classes`.
    """
    fitter = ScoreFitter(cohort, y, n_classes)
    return [fitter.detailed(size) for size in sizes]


class ScoreFitter:
    """The additive model of all findings, from which any score of the same patients is drawn at little cost.

    Args:
        cohort: The training patients' findings.
        y: Their classes, counted from 0.
        n_classes: How many classes there are, with any that no patient here has.
    """

    def __init__(self, cohort: Cohort, y: Classes, n_classes: int) -> None:
        self._cohort, self._n_classes = cohort, n_classes
        n_patients = len(y) if cohort.patients is None else np.count_nonzero(np.bincount(cohort.patients))
        rows_per_patient = len(y) / int(n_patients)
        self._features, self._design = design_of(cohort, y, rows_per_patient)
        self._full = fit_full(self._design, _outcomes(y, max(n_classes, 2)), rows_per_patient)
        doubt = self._full.probabilities * (1 - self._full.probabilities)
        self._curvatures = tally(self._design.states, self._design.starts, doubt).T.copy()
        rows = sample_of(len(y), _SAMPLE)
        self._taught = self._full.probabilities[rows].T.copy()
        self._sampled, self._sampled_y = self._design.states.take(rows, axis=1), y[rows]
        self._sizes = np.bincount(y, minlength=n_classes)
        self._strongest_first = tuple(np.argsort(-self._full.strengths, kind="stable").tolist())
        self._paths: dict[tuple[tuple[int, ...], ...], Path] = {}

    @property
    def probabilities(self) -> Probabilities:
        """The additive model's answer for the training patients: a row per patient and a column per class."""
        own = self._full.probabilities
        return own if self._n_classes > 2 else np.hstack((1 - own, own))[:, : self._n_classes]

    @property
    def has_signal(self) -> bool:
        """Whether the full model beats no findings at all, by more where there are more columns."""
        return self._full.evidence >= max(_LEAST_EVIDENCE, math.log1p(len(self._features)))

    def detailed(self, size: int | None, steering: Steering = UNSTEERED) -> PointsScore:
        """The score of at most `size` findings, or with None of as many as are worth adding.

        The steering's required findings are in it even if they are more than `size`.
        """
        if size is not None and size < 0:
            raise PlaindxError(f"A points score cannot have {size} findings. Ask for 0 or more.")
        if self._n_classes == 1:
            return PointsScore((), (), (0.0,), 1.0)
        required, others = self._usable(steering)
        if (required, others) not in self._paths:
            self._paths[required, others] = Path(self._design, self._full, required, others)
        path = self._paths[required, others]
        size = self._sufficient(path, len(required)) if size is None else max(size, len(required))
        size = min(size, steering.max_findings or size, steering.max_lines or size)
        return self._rounded(path.at(size), steering, required)

    def card(self, steering: Steering = UNSTEERED, without: Collection[str] = ()) -> PointsScore:
        """The score of two classes that is closest to the full model within the steering's limits.

        It uses no column of `without`, not even a required one.
        """
        assert self._n_classes <= 2
        steering.check_card(self._cohort)
        required, others = self._usable(steering, without)
        usable = (*required, *others[: max(CANDIDATES, steering.card_lines)])
        if self._n_classes == 1 or not usable:
            return replace(self.detailed(0), is_card=True)
        # A finding may count another way once those that it stands in for are gone.
        effects = projected(self._design, self._full, usable) if without else self._full.effects
        shapes = {finding: self._shape(finding, effects, steering) for finding in usable}
        candidates, taught = Lines(self._features, self._design, shapes, self._sampled), self._taught[0]
        gain = self._full.gain * len(taught) / self._cohort.n_rows
        search = CardSearch(candidates, taught, steering, required, max(_LINE_GAIN, _LINE_SHARE * gain))
        draft = search.finished(search.plainest())
        points = np.zeros_like(self._curvatures)
        for line, worth in zip(draft.lines, draft.points, strict=True):
            points[0, candidates.slots(line)] += worth
        chosen = list(dict.fromkeys(candidates.findings[draft.lines].tolist()))
        score = self._finished(chosen, points, draft.scale, np.array([draft.intercept]))
        return replace(score, is_card=True)

    def _centred_totals(self, chosen: Sequence[int], points: Floats) -> Floats:
        """The sampled patients' totals less the mean, with a row for each row of `points`. Missing counts as mean."""
        design, totals = self._design, np.zeros((len(points), len(self._sampled_y)))
        for finding in chosen:
            slots = slice(design.starts[finding], design.starts[finding + 1])
            centred = points[:, slots] - (points[:, slots] * design.known_shares[slots]).sum(axis=1, keepdims=True)
            centred[:, 0] = 0
            totals += centred.take(self._sampled[finding], axis=1)
        return totals

    def _finished(self, chosen: Sequence[int], points: Floats, scale: float, typical: Floats) -> PointsScore:
        """The score with these points, and with intercepts near `typical` that give the right mean risk."""
        starts = self._design.starts
        chosen = [finding for finding in chosen if points[:, starts[finding] : starts[finding + 1]].any()]
        log_odds = typical[:, None] + scale * self._centred_totals(chosen, points)
        typical = typical + matching_shift(log_odds, self._taught)
        score = score_of(self._features, self._design, chosen, points, scale, typical)
        return with_fewest_cuts(with_unknown(score, self._sampled[chosen], self._sampled_y, self._sizes))

    def _usable(self, steering: Steering, without: Collection[str] = ()) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The required findings, and the others from the strongest down, but for those that defy their direction."""
        steering.check_limits(self._cohort, self._n_classes)
        if not (without or steering.require or steering.directions):
            return (), self._strongest_first
        required, others = [], []
        for finding in self._strongest_first:
            feature = self._features[finding]
            if feature.source in without:
                continue
            if feature.name in steering.require:
                required.append(finding)
            elif not steering.sign(feature.name) or self._bears_direction(finding, steering):
                others.append(finding)
        return tuple(required), tuple(others)

    def _bears_direction(self, finding: int, steering: Steering) -> bool:
        free, held = (self._shape(finding, self._full.effects, wishes) for wishes in (UNSTEERED, steering))
        return held.spread > _LEAST_KEPT * free.spread

    def _shape(self, finding: int, effects: Floats, steering: Steering) -> Shape:
        direction = steering.sign(self._features[finding].name)
        return shape_of(self._design, finding, effects, self._curvatures, direction)

    def _sufficient(self, path: Path, least: int) -> int:
        """How many findings are worth having, and no fewer than `least`."""
        if not self.has_signal:
            return least
        for size in range(least, _MOST_FINDINGS):
            gain = path.at(size).gain
            if path.at(size + 1).gain - gain < max(_LEAST_GAIN, _LEAST_SHARE * gain):
                return size
        return max(least, _MOST_FINDINGS)

    def _rounded(self, selection: Selection, steering: Steering, required: Collection[int]) -> PointsScore:
        """The selection in bands and whole points. While they make too many lines, every band must be worth more."""
        shapes = {finding: self._shape(finding, selection.effects, steering) for finding in selection.chosen}
        effects, spreads = np.zeros_like(selection.effects), np.array([shape.spread for shape in shapes.values()])
        prices = np.array([_band_price(math.sqrt(spread * spreads.mean())) for spread in spreads])
        fallbacks = {finding: shapes[finding].upper_half() for finding in required}
        while True:
            for shape, price in zip(shapes.values(), prices.tolist(), strict=True):
                effects[:, shape.slots] = shape.joined(price)
            scale, points = rounded(self._design, selection.chosen, effects, fallbacks, steering.max_points)
            if not steering.max_lines or sum(shape.n_lines(points) for shape in shapes.values()) <= steering.max_lines:
                return self._finished(selection.chosen, points, scale, selection.intercepts)
            prices = np.maximum(prices, _PRICE_RISE * max(prices.min(), _LINE_GAIN))


def _band_price(spread: float) -> float:
    """The log likelihood that a band must be worth, from the geometric mean of its finding's spread and the average.

    It is a small share of that, and a smaller one where there are patients enough to be sure of a small difference.
    """
    return min(max(_SURE_GAIN, _BAND_SHARES[0] * spread), _BAND_SHARES[1] * spread)


def _outcomes(y: Classes, n_classes: int) -> Floats:
    scored = np.arange(1 if n_classes == 2 else 0, n_classes)
    prior = PRIOR_PATIENTS / len(y)
    return ((y[:, None] == scored) + prior / n_classes) / (1 + prior)
