"""Logistic regression with a ridge penalty whose strength the training rows choose.

The penalty is the one under which the outcomes are likeliest, found by MacKay's iteration: it becomes the number of
coefficients that the data determine, divided by the sum of their squares. That needs no further cross-validation.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.counting.minimise import minimise
from plaindx.references.inputs import Levels, by_kind, number_blocks, quantiles, sampled
from plaindx.scoring.model import Probabilities

Matrix = NDArray[np.float32]

_MOST_LEVELS = 32
_FARTHEST = 1e6  # Standard deviations. A new patient's value beyond this would overflow.
_FIRST_PENALTY, _PENALTIES = 10.0, (0.1, 1e6)
_MOST_PENALTIES, _SAME_PENALTY = 8, 0.15  # The search ends when the penalty's logarithm changes by less.
_INTERCEPT_PENALTY = 0.01  # It keeps the intercept of a class with no row finite.
_LEAST_GAIN = 0.02  # Of log likelihood.


class _Design(NamedTuple):
    """How columns become terms: a number less its mean over its spread, and an indicator per common level."""

    numbers: list[str]
    medians: Numbers
    means: Numbers
    spreads: Numbers
    categories: Levels

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        numbers, categories = by_kind(cohort)
        medians, means, spreads = np.empty((3, len(numbers), 1))
        for places, block in number_blocks(cohort, numbers):
            medians[places] = np.nan_to_num(quantiles(block, np.array([0.5])))
            np.copyto(block, medians[places], where=np.isnan(block))
            sizes = np.abs(block).max(axis=1, keepdims=True).clip(1e-300)  # Squares of huge values must not overflow.
            block /= sizes
            means[places], spreads[places] = block.mean(1, keepdims=True) * sizes, block.std(1, keepdims=True) * sizes
        spreads[spreads == 0] = np.inf
        return cls(numbers, medians, means, spreads, Levels.of(categories, _MOST_LEVELS))

    def read(self, cohort: Cohort) -> Matrix:
        """A row per term and a column per patient. The first term is the constant 1."""
        terms = [np.ones((1, cohort.n_rows), np.float32)]
        for places, block in number_blocks(cohort, self.numbers):
            np.copyto(block, self.medians[places], where=np.isnan(block))
            block -= self.means[places]
            block /= self.spreads[places]
            terms.append(block.clip(-_FARTHEST, _FARTHEST).astype(np.float32))
        # Under a ridge penalty, one indicator times √2 does the work of the two of a yes-or-no finding.
        n_levels = np.array([feature.n_states for feature in self.categories.features], np.intp)
        is_pair, n_terms = n_levels == 2, np.where(n_levels == 2, 1, n_levels.clip(0, _MOST_LEVELS))
        owners = np.arange(len(n_terms)).repeat(n_terms)
        levels = np.arange(len(owners)) - (n_terms.cumsum() - n_terms - is_pair)[owners]
        indicators = self.categories.read(cohort)[owners] == levels.astype(np.uint8)[:, None]
        matrix = np.concatenate([*terms, indicators], dtype=np.float32)
        matrix[len(matrix) - len(owners) :] *= np.where(is_pair[owners], 2**0.5, 1).astype(np.float32)[:, None]
        return matrix


@dataclass(frozen=True, eq=False)
class Logistic:
    """`coefficients` has a row per class and a column per term. With two classes it has one row, for the second."""

    design: _Design
    coefficients: Numbers
    penalty: float

    def predict_proba(self, cohort: Cohort) -> Probabilities:
        scores = self.coefficients.astype(np.float32) @ self.design.read(cohort)
        return np.exp(_log_probabilities(scores)).T.copy()


def _log_probabilities(scores: Matrix) -> Numbers:
    """With a row per class. A single row of scores is set against a first class whose score is 0."""
    logs = np.vstack([np.zeros(scores.shape), scores]) if len(scores) == 1 else scores.astype(np.float64)
    logs -= logs.max(axis=0)
    return logs - np.log(np.exp(logs).sum(axis=0))


def fit_logistic(cohort: Cohort, y: Classes, n_classes: int, seed: int) -> Logistic:
    """Fitted to at most 100,000 rows, which `seed` draws. `y` holds each row's class, from 0 and below `n_classes`."""
    part, rows = sampled(cohort, seed)
    design = _Design.of(part)
    terms = design.read(part)
    centres = np.append(0, terms[1:].mean(axis=1))
    terms -= centres.astype(np.float32)[:, None]
    n_patients = len(rows) if part.patients is None else len(np.unique(part.patients))
    fit = _Fit(terms, y[rows], n_classes)
    for _ in range(_MOST_PENALTIES):
        fit.settle()
        # A patient's several rows are not several patients' worth of evidence.
        better = float(np.clip(fit.likelier_penalty(len(rows) / n_patients), *_PENALTIES))
        if abs(np.log(better / fit.penalty)) < _SAME_PENALTY:
            break
        fit.penalty = better
    else:
        fit.settle()
    fit.coefficients[:, 0] -= fit.coefficients @ centres
    return Logistic(design, fit.coefficients, fit.penalty)


class _Fit:
    """The coefficients under one penalty after another. `terms` are centred, but for the constant."""

    def __init__(self, terms: Matrix, y: Classes, n_classes: int) -> None:
        self.terms, self.squares = terms, np.einsum("tn,tn->t", terms, terms).astype(np.float64) / len(y)
        self.is_own = np.arange(n_classes)[:, None] == y
        self.scored = slice(1 if n_classes == 2 else 0, n_classes)
        self.coefficients = np.zeros((len(self.is_own[self.scored]), len(terms)))
        self.fitted = np.full(self.is_own.shape, 1 / n_classes)
        self.penalty = _FIRST_PENALTY

    @property
    def _penalties(self) -> Numbers:
        return np.append(_INTERCEPT_PENALTY, np.full(len(self.terms) - 1, self.penalty))

    @property
    def _variances(self) -> Numbers:
        """How much each row tells about each class's score."""
        return (self.fitted * (1 - self.fitted))[self.scored]

    def settle(self) -> None:
        curvatures = np.outer(self._variances.sum(axis=1), self.squares) + self._penalties
        self.coefficients = minimise(self._loss, self.coefficients, curvatures, least_gain=_LEAST_GAIN)

    def _loss(self, coefficients: Numbers) -> tuple[float, Numbers]:
        logs = _log_probabilities(coefficients.astype(np.float32) @ self.terms)
        self.fitted, pulls = np.exp(logs), self._penalties * coefficients
        errors = (self.fitted - self.is_own)[self.scored].astype(np.float32)
        return (pulls * coefficients).sum() / 2 - (logs * self.is_own).sum(), errors @ self.terms.T + pulls

    def likelier_penalty(self, rows_per_patient: float) -> float:
        """The coefficients that the data determine are counted as if the terms were unrelated to each other.

        A row then tells less about one coefficient the more doubt about its score the other coefficients leave.
        """
        variances, squares = self._variances / rows_per_patient, self.squares[1:]
        penalty, doubt = self.penalty / rows_per_patient, np.zeros((len(variances), 1))
        for _ in range(10):
            information = (variances / (1 + variances * doubt * rows_per_patient)).sum(axis=1, keepdims=True) * squares
            doubt = (squares / (information + penalty)).sum(axis=1, keepdims=True)
        determined = (information / (information + penalty)).sum()
        return rows_per_patient * determined / max(np.square(self.coefficients[:, 1:]).sum(), 1e-300)
