"""Fit the numbers by which a score answers when findings are unknown.

The findings' points are taken as normal within each class, with one covariance. The log odds given the known findings
are then linear in their points, with weights that need a matrix inverse for each pattern of blanks. `Unknown` has a
closed form in its place, which SQL can hold. It is exact with one finding unknown, and its damping is chosen to come
closest with one finding known.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.outcome import Classes
from plaindx.points.layout import PRIOR_PATIENTS, Floats, Points
from plaindx.points.score import PointsScore
from plaindx.scoring.unknown import Unknown

_UNRELATED = 20  # A covariance is drawn toward zero as by so many patients in whom the findings are unrelated.
_NOISE = 0.05  # Added to each variance, as a share of it, so that two copies of one finding leave an inverse.
_DAMPINGS = np.arange(0, 0.96, 0.05)
_DECIMALS = 4


def with_unknown(score: PointsScore, states: NDArray[np.uint16], y: Classes, sizes: NDArray[np.intp]) -> PointsScore:
    """The score with its correction for unknown findings.

    Args:
        score: The score without it.
        states: A row per finding and a column per patient, for the training patients or a sample of them.
        y: Those patients' classes.
        sizes: The number of all training patients in each class.
    """
    if not score.features:
        return score
    n_classes, tables = score.n_classes, [table[1:] for table in score.points]
    counts = [
        np.bincount(own.astype(np.intp) * n_classes + y, minlength=table.size).reshape(table.shape)[1:]
        for own, table in zip(states, score.points, strict=True)
    ]
    unknown = _unknown(tables, counts, _covariance(tables, states, y))
    return score.allowing_for(unknown, _prevalence(sizes))


def migrated(model: dict[str, Any], profile: dict[str, Any]) -> dict[str, Any]:
    """The data of a score from a model file of version 1, with a correction made from the file's `profile`.

    That has counts by finding, class and state, but none of pairs of findings, which are therefore taken as unrelated.
    Its whole points for unknown findings stay as they were stored, since they may be on a printed card.
    """
    score = PointsScore.from_dict(model)
    if not score.features:
        return model
    counts = [np.array(table, np.intp).T[1:] for table in profile["states"]]
    unknown = _unknown([table[1:] for table in score.points], counts, np.eye(len(counts)))
    corrected = score.allowing_for(unknown, _prevalence(np.array(profile["classes"], np.intp)))
    return replace(corrected, points=score.points).to_dict()


def _prevalence(counts: NDArray[np.intp]) -> Floats:
    """Each class's share of the patients, which stays above zero for a class that has none."""
    return (counts + PRIOR_PATIENTS / len(counts)) / (counts.sum() + PRIOR_PATIENTS)


def _unknown(tables: Sequence[Points], counts: Sequence[NDArray[np.intp]], covariance: Floats) -> Unknown:
    """The correction, before its neutral points are moved to give a blank patient exactly the prevalence.

    Args:
        tables: For each finding, its points by state and class, without the row for a missing value.
        counts: For each finding, its training patients by state and class.
        covariance: From `_covariance`.
    """
    starts = np.cumsum([0, *map(len, tables[:-1])])
    raw, patients = np.concatenate(tables), np.concatenate(counts)
    points, everyone = _comparable(raw), patients.sum(axis=1, keepdims=True)

    def mean(values: Floats, weights: NDArray[np.intp], prior: Floats | float) -> Floats:
        """Over each finding's states, with one more patient who has the value `prior`."""
        return (np.add.reduceat(values * weights, starts) + prior) / (np.add.reduceat(weights, starts) + 1)

    overall = mean(points, everyone, 0.0)
    # Halfway between the means of a class and of all others, two normal densities are equal.
    midway = (mean(points, patients, overall) + mean(points, everyone - patients, overall)) / 2
    variances = (mean(points**2, everyone, 0.0) - overall**2).sum(axis=1) + 1e-9
    transfers, damping = _transfers(covariance)
    parts = midway + mean(raw - points, everyone, 0.0), transfers, damping, variances / variances.sum()
    return Unknown(*(part.round(_DECIMALS) + 0.0 for part in parts))


def _covariance(tables: Sequence[Points], states: NDArray[np.uint16], y: Classes) -> Floats:
    """The covariance of the findings' points within a class, summed over the classes that are given points.

    `tables` are as for `_unknown`. `states` has a row per finding and a column per patient, with 0 for missing.
    """
    sizes = np.array([len(table) for table in tables])
    points = _comparable(np.concatenate(tables))
    points = points[:, points.any(axis=0)]
    known = (states > 0).astype(float)
    own = points[states + (np.cumsum(sizes) - sizes - 1)[:, None]] * known[..., None]
    for place in range(tables[0].shape[1]):
        rows = np.flatnonzero(y == place)
        seen = known[:, rows, None]
        own[:, rows] -= seen * (own[:, rows].sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
    flat, pairs = own.reshape(len(own), -1), np.einsum("jn,kn->jk", known, known)
    products = np.einsum("jn,kn->jk", flat, flat)
    spreads = np.sqrt(np.diag(products) / np.maximum(np.diag(pairs), 1) + 0.01)
    # Where blanks differ between the findings, the correlations of pairs need not be possible together.
    correlations = products / (pairs + _UNRELATED) / np.outer(spreads, spreads)
    np.fill_diagonal(correlations, 1)
    np.fill_diagonal(correlations, 1 + _NOISE - min(0, np.linalg.eigvalsh(correlations)[0]))
    return correlations * np.outer(spreads, spreads)


def _comparable(points: Points) -> Floats:
    """Among many classes, points that a state gives to all of them alike say nothing, and are taken away."""
    return points - (points.mean(axis=1, keepdims=True) if points.shape[1] > 2 else 0.0)


def _transfers(covariance: Floats) -> tuple[Floats, Floats]:
    precision, variances = np.linalg.inv(covariance), np.diag(covariance)
    slopes = np.eye(len(variances)) - precision / np.diag(precision)[:, None]  # Row j: finding j on all the others.
    shared = np.maximum(np.diag(precision) * variances - 1, 1e-9)  # R² / (1 - R²) of those regressions.
    dampings = np.outer(_DAMPINGS, shared / shared.sum())
    alone = np.einsum("dj,jk->dk", 1 - dampings, slopes) / (1 - _DAMPINGS[:, None] + dampings)
    wanted = covariance.sum(axis=0) / variances - 1
    damping = dampings[((alone - wanted) ** 2 * variances).sum(axis=1).round(9).argmin()]
    return slopes * (1 - damping)[:, None], damping
