"""Stratified folds that keep each patient's rows together."""

from typing import NamedTuple

import numpy as np

from plaindx.cohort.columns import Codes, Rows
from plaindx.cohort.outcome import Classes


class Split(NamedTuple):
    """The rows that a model is trained on, and those that test it."""

    train: Rows
    test: Rows


def assign_folds(y: Classes, n_folds: int, seed: int | tuple[int, ...], patients: Rows | None = None) -> Rows:
    """Each row's fold. None is empty: with fewer patients than folds, there are fewer folds.

    Patients are shuffled, sorted by class and dealt out in turn, so classes and folds are balanced to within one.
    """
    if patients is None:
        strata, patient_of_row = y, np.arange(len(y))
    else:
        _, first_rows, patient_of_row = np.unique(patients, return_index=True, return_inverse=True)
        strata = y[first_rows]
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.intp)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    return folds[patient_of_row]


def stratified_splits(
    y: Classes, n_folds: int, seed: int | tuple[int, ...], patients: Rows | None = None
) -> list[Split]:
    """Each fold held out in turn. A single patient gives no split."""
    return held_out_in_turn(assign_folds(y, n_folds, seed, patients))


def held_out_in_turn(folds: Rows | Codes) -> list[Split]:
    """A split for each value of `folds`, which has one for each row, unless it leaves no row to train on."""
    splits = (Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds))
    return [split for split in splits if len(split.train)]
