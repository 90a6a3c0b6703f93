"""Columns become findings, and ordered findings get a trend and bends.

The size of each term sets its prior against the others': a term twice as large needs half the coefficient.
"""

from itertools import pairwise

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.counting.tables import tally
from plaindx.points import _kernels
from plaindx.points.cuts import features_of, sample_of
from plaindx.points.layout import Design, Floats, Places

_CUT_ROWS = 20_000
# The log likelihood that a step must gain: more for each further class, and where more columns could show one by luck.
_CLEAR_STEP, _PER_CLASS = 5.0, 2.0
_MOST_TERMS = 24
_TREND_SIZE = 0.7  # A yes or no then differs by √2, as two levels of a category do, and a number by as much over 2 SD.
_TAIL = 0.1  # Keeps the logit of an extreme rank near its normal score.
_FADING = 1.25  # The k-th bend has the size k ** -_FADING. A random walk's would be 1 / k.
_STEP_SIZE = 5.0  # Against the first bend, whose size is 1.
_FEW_STATES = 5  # So few may be codes whose order means nothing, so their bends are twice as large.


def design_of(cohort: Cohort, y: Classes, rows_per_patient: float) -> tuple[list[Feature], Design]:
    """A finding for each column that has two states or more. The classes `y` serve only to find a number's steps."""
    rows = sample_of(len(y), _CUT_ROWS)
    classes = y.take(rows).astype(np.int32)
    clear = rows_per_patient * (_CLEAR_STEP + _PER_CLASS * classes.max() + np.log1p(len(cohort.columns)))
    features, steps = features_of(cohort, rows, classes, float(clear))
    features = [feature for feature in features if feature.n_states > 1]
    n_states = np.array([feature.n_states for feature in features], np.intp)
    n_terms = np.minimum(n_states - 1, _MOST_TERMS) * [_is_ordered(cohort, feature) for feature in features]
    states, starts = cohort.matrix(features), np.concatenate(([0], np.cumsum(n_states + 1)))
    counts = tally(states, starts, np.ones((cohort.n_rows, 1))).ravel()
    shares = _known_shares(starts, counts)
    basis = _raw_basis(starts, shares, int(n_terms.max(initial=2)))
    for feature, (first, end) in zip(features, pairwise(starts.tolist()), strict=True):
        # Cosines would smear a step over its neighbours, so it becomes the first of the bends.
        for state in steps.get(feature.name, ()):
            basis[3:, first:end] = basis[2:-1, first:end].copy()
            basis[2, first:end] = _STEP_SIZE * (np.arange(end - first) >= state)
    design = Design(states, starts, counts, shares, n_terms.astype(np.intp), basis)
    _kernels.orthogonalise(design)
    basis[1] *= _trend_scales(starts, shares, basis[1])
    return features, design


def _is_ordered(cohort: Cohort, feature: Feature) -> bool:
    column = cohort[feature.name]
    return not isinstance(column, Category) or column.ordered or feature.n_states == 2


def _per_finding(starts: Places, values: Floats) -> Floats:
    """In each slot, the sum over its finding's slots."""
    return np.add.reduceat(values, starts[:-1]).repeat(np.diff(starts))


def _known_shares(starts: Places, counts: Floats) -> Floats:
    known = counts.copy()
    known[starts[:-1]] = 0
    return known / np.maximum(_per_finding(starts, known), 1)


def _raw_basis(starts: Places, shares: Floats, n_terms: int) -> Floats:
    """Functions of a state's mid-rank: 1, a logit, then ever smaller and faster cosines."""
    n_slots, below = np.diff(starts), np.cumsum(shares)
    ranks = below - below[starts[:-1]].repeat(n_slots) - shares / 2
    bend_sizes = np.where(n_slots - 1 <= _FEW_STATES, 2, 1).repeat(n_slots) * (shares > 0)
    basis = np.ones((n_terms + 1, len(shares)))
    basis[1] = np.log((ranks + _TAIL) / (1 - ranks + _TAIL))
    waves = np.arange(2, n_terms + 1)[:, None]
    basis[2:] = np.cos(np.pi * waves * ranks) * bend_sizes / (waves - 1) ** _FADING
    basis[:, starts[:-1]] = 0
    return basis


def _trend_scales(starts: Places, shares: Floats, trend: Floats) -> Floats:
    """Trends are standardised, but less so where one state holds most patients: a rare sign is no stronger for it."""
    evenness = np.clip(2 * (1 - _per_finding(starts, shares**2)), 0, 1)
    variances = _per_finding(starts, shares * trend**2)
    return _TREND_SIZE * np.sqrt(np.divide(evenness, variances, out=np.zeros_like(trend), where=variances > 1e-12))
