"""The area under the ROC curve, measured within groups of rows: folds or hospitals.

Pairs from different folds would compare two models' scales, and pairs from different hospitals would reward a
model for recognising the hospital. With more than two classes, each class is set against the rest and weighted by
its share of the patients. Where rows have weights, a pair of rows counts as the product of theirs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.cohort.outcome import Classes

FEW_CASES = 10


class Area(NamedTuple):
    """`influence` is each row's first-order effect on `value` (DeLong, DeLong and Clarke-Pearson 1988)."""

    value: float
    influence: Numbers


class _Ranking(NamedTuple):
    """One class against the rest.

    Attributes:
        share: How much this class counts among the classes.
        cells: For each row, twice the rank of its score among the distinct scores, plus one if it is in the class.
        parts: For each distinct score, the share of the others and the share of the class who have it.
        totals: The weight of the others, and that of the class.
    """

    share: float
    cells: Rows
    parts: Numbers
    totals: Numbers

    @property
    def placements(self) -> Numbers:
        """Like `parts`: the share of the other side that such a row is rightly ordered against. A tie counts half."""
        below = self.parts.cumsum(axis=0) - self.parts / 2
        return np.column_stack((1 - below[:, 1], below[:, 0]))

    @property
    def area(self) -> float:
        others, cases = self.parts.T
        return float((cases * (others.cumsum() - others / 2)).sum())


def _rankings(y: Classes, proba: Numbers, weights: Numbers | None) -> list[_Ranking]:
    """None if the rows hold a single class."""
    sizes = np.bincount(y, weights, minlength=proba.shape[1])
    if np.count_nonzero(sizes) < 2:
        return []
    shares = {1: 1.0} if len(sizes) == 2 else {label: sizes[label] / sizes.sum() for label in np.flatnonzero(sizes)}
    rankings = []
    for label, share in shares.items():
        scores = proba[:, label]
        order = scores.argsort()
        ordered, cells = scores[order], np.zeros(len(y), np.intp)
        cells[order[1:]] = 2 * (ordered[1:] != ordered[:-1]).cumsum()
        n_cells = cells[order[-1]] + 2
        cells += y == label
        totals = np.array((sizes.sum() - sizes[label], sizes[label]))
        rankings.append(_Ranking(share, cells, np.bincount(cells, weights, n_cells).reshape(-1, 2) / totals, totals))
    return rankings


def auc(y: Classes, proba: Numbers, weights: Numbers | None = None) -> float:
    """The AUC of `proba`, which has a column per class, within one group. NaN if `y` holds a single class."""
    rankings = _rankings(y, proba, weights)
    return min(1.0, float(sum(ranking.share * ranking.area for ranking in rankings))) if rankings else np.nan


def site_weight(y: Classes) -> float:
    """How much a site of these classes counts in a mean over sites.

    All count the same, since each is one example of a new site. But an AUC that rests on fewer than ten rows outside
    the largest class is mostly chance, and counts in proportion to them.
    """
    return min(1.0, (len(y) - int(np.bincount(y, minlength=1).max())) / FEW_CASES)


def mean_auc(
    y: Classes, proba: Numbers, groups: Sequence[Any], weights: Numbers | None = None, *, alike: bool
) -> Area | None:
    """The mean over the groups (slices or row numbers) that hold two classes, or None if none does.

    Groups that are `alike` are random parts of one population, so their spread counts as sampling error. Others are
    sites, and count by `site_weight`.
    """
    placed, counted, centres = np.zeros((3, len(y)))
    areas, counts = [], []
    for rows in groups:
        if rankings := _rankings(y[rows], proba[rows], None if weights is None else weights[rows]):
            counts.append(count := 1.0 if alike else site_weight(y[rows]))
            placed[rows] = sum((count * r.share * r.placements / r.totals).take(r.cells) for r in rankings)
            counted[rows] = sum((count * r.share / r.totals).take(r.cells & 1) for r in rankings)
            areas.append(sum(r.share * r.area for r in rankings))
            centres[rows] = areas[-1]
    if not areas:
        return None
    value = min(1.0, float(np.average(areas, weights=counts)))
    influence = (placed - counted * (value if alike else centres)) / sum(counts)
    return Area(value, influence if weights is None else influence * weights)


def against_rest(scores: Numbers) -> Numbers:
    """One score per row, in the two-class shape that `auc` takes."""
    return np.column_stack((-scores, scores))
