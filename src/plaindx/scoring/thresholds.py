"""From probabilities to decisions."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.study import ColumnSettings

_RARE = 0.2  # Below this share, a threshold of one half tends to call nobody ill.
TIE = 1e-12  # Probabilities this close are equal, since SQL and JavaScript round in other ways.
_CROWD = 5  # So many cases with one probability are a total of a score, or a leaf of a tree.
_MORE_MISSED = 0.2
_ROUNDING = 1e-9  # A threshold stays this far below a probability that must reach it, wherever that is computed.


@dataclass(frozen=True)
class Policy:
    """How the threshold is set.

    Attributes:
        kind: The "likeliest" class is given; or the threshold is the "prevalence", is "declared", or is fitted for a
            "sensitivity".
        positive: The place of the class that the threshold is for. None with more than two classes.
        value: The threshold that was declared, or the sensitivity that was asked for.
    """

    kind: Literal["likeliest", "prevalence", "declared", "sensitivity"]
    positive: int | None
    value: float | None = None

    @classmethod
    def of(cls, settings: ColumnSettings, y: Classes, positive: int | None, weights: Numbers | None = None) -> Self:
        """The policy for a target with these settings, whose rows have the classes `y` and count by `weights`."""
        if positive is None:
            return cls("likeliest", None)
        if settings.threshold is not None:
            return cls("declared", positive, settings.threshold)
        if settings.min_sensitivity is not None:
            return cls("sensitivity", positive, settings.min_sensitivity)
        lopsided = not _RARE <= np.average(y == positive, weights=weights) <= 1 - _RARE
        return cls("prevalence" if lopsided else "likeliest", positive)

    def fixed(self, y: Classes, weights: Numbers | None = None) -> float | None:
        """The threshold for training rows of these classes, under any policy but a sensitivity."""
        if self.positive is None:
            return None
        if self.kind == "prevalence":
            if weights is not None and 0 < (share := float(np.average(y == self.positive, weights=weights))) < 1:
                return share
            return float(np.count_nonzero(y == self.positive) + 0.5) / (len(y) + 1)  # Never 0 or 1.
        return self.value if self.kind == "declared" else 0.5

    def best_specificity(self, y: Classes, proba: Numbers) -> float:
        """The most that these very patients allow at the sensitivity that is asked for. NaN if none is."""
        if self.kind != "sensitivity" or not (well := y != self.positive).any():
            return np.nan
        cases = np.sort(proba[~well, self.positive])
        highest = cases[int(len(cases) * (1 - (self.value or 1)) + 1e-9)] if len(cases) else 1.0
        return float(np.mean(proba[well, self.positive] < highest))


def threshold_for(cases: Numbers, sensitivity: float, repeats: int = 1, weights: Numbers | None = None) -> float:
    """The threshold that a new case reaches with the probability `sensitivity`.

    A new case falls below the k-th lowest of n known ones with probability k / (n + 1), so the threshold is that
    order statistic, interpolated. With too few cases to reach so far, it lies between zero and the lowest.

    Args:
        cases: The held-out probabilities of the cases.
        sensitivity: The share of new cases who should reach the threshold.
        repeats: How many times each case appears.
        weights: How much each counts.
    """
    if not len(cases):
        return 0.0
    order = np.argsort(cases)
    counts = np.ones(len(cases)) if weights is None else weights[order] / weights.mean()
    places = (counts.cumsum() + (repeats - counts) / 2) / (len(cases) + repeats)
    return float(np.interp(1 - sensitivity, np.append(0.0, places), np.append(0.0, cases[order])))


def settled(threshold: float, own: Numbers, sensitivity: float, weights: Numbers | None = None) -> float:
    """A held-out threshold, moved to the better side of a probability that many of the model's own cases share.

    A score or a tree gives few different probabilities. The folds' versions of one scatter to both sides of the
    threshold, but the model has all its cases on one side. They are left below it only if that comes nearer to the
    sensitivity, and misses at most a fifth more cases than were allowed.

    Args:
        threshold: What `threshold_for` gave.
        own: The probabilities that the model gives to the cases that it was trained on.
        sensitivity: What was asked for.
        weights: How much each of those cases counts.
    """
    if not len(own):
        return threshold
    levels, level_of, counts = np.unique(own, return_inverse=True, return_counts=True)
    missed = np.append(0.0, np.bincount(level_of, weights).cumsum())
    excess = missed / missed[-1] - (1 - sensitivity)  # By a threshold at each level, and by one above them all.
    at = min(int(np.searchsorted(excess, 1e-9, "right")), len(levels)) - 1
    if counts[at] < _CROWD or (at and threshold <= levels[at - 1]):
        return threshold
    if at + 1 < len(levels) and excess[at + 1] < min(-excess[at], _MORE_MISSED * (1 - sensitivity)):
        at += 1
    return max(0.0, float(levels[at] - max(levels[at] * _ROUNDING, 10 * TIE)))


def decide(proba: Numbers, positive: int | None, threshold: float | None) -> Classes:
    """The positive class where its probability reaches the threshold; without one, the likeliest class."""
    if positive is None or threshold is None:
        return (proba >= proba.max(axis=1, keepdims=True) - TIE).argmax(axis=1).astype(np.int32)
    return called(proba[:, positive], positive, threshold)


def called(risks: Numbers, positive: int, threshold: float) -> Classes:
    """Of two classes: the positive one where `risks`, its probabilities, reach the threshold, and else the other."""
    return np.where(risks >= threshold - TIE, positive, 1 - positive).astype(np.int32)
