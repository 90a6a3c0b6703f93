"""Who trains and who is tested: the folds that every model of a target shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Rows
from plaindx.cohort.outcome import Classes
from plaindx.errors import PlaindxError
from plaindx.results.analysis import Design
from plaindx.scoring.folds import Split, held_out_in_turn, stratified_splits
from plaindx.study import DesignSettings

_LEAST_PER_FOLD = 4
_LEAST_TRAINING = 0.4


@dataclass(frozen=True, eq=False)
class Plan:
    """`splits` lists one repeat after another. `everyone` is the rows that the saved models train on."""

    design: Design
    splits: list[Split]
    everyone: Rows

    @cached_property
    def rows(self) -> Rows:
        """The tested rows, split by split."""
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def split_of_row(self) -> Rows:
        """For each of `rows`, the number of the split that tests it."""
        return np.repeat(np.arange(len(self.splits)), [len(split.test) for split in self.splits])

    @property
    def test_to_train(self) -> float:
        """How many rows are tested for each that trains."""
        return sum(len(split.test) for split in self.splits) / sum(len(split.train) for split in self.splits)

    @property
    def widening(self) -> float:
        """How many times as much a held-out share varies about the saved model's as that of a fixed model would.

        The folds' models are not the saved one, and differ from it the more, the more rows they go without. The factor
        is 2 for two sites and 1.1 for ten folds, which gives simulated cohorts about 95% coverage. Repeats average
        those differences out while they narrow no interval, and so need none.
        """
        return 1 + self.test_to_train if self.design.repeats == 1 else 1.0

    def others(self, split: int) -> list[int]:
        """The other splits of the same repeat: those that test none of this one's patients."""
        first = split - split % self.design.folds
        return [other for other in range(first, first + self.design.folds) if other != split]


def plan_for(cohort: Cohort, y: Classes, positions: Rows, settings: DesignSettings, n_columns: int = 0) -> Plan:
    """The folds for rows of the classes `y`.

    `cohort` gives their patients and sites. `positions` are their places in the user's table, which `reserved` and
    `block_size` refer to. With many columns, `n_columns` lowers the number of repeats.
    """
    testable = np.flatnonzero(positions >= settings.reserved)
    if len(testable) < _LEAST_PER_FOLD:
        raise PlaindxError(f"reserved = {settings.reserved} leaves almost no patient to test. Reserve fewer rows.")
    kind: Literal["folds", "blocks", "sites"]
    repeats = 1
    if cohort.sites is not None:
        kind, splits = "sites", held_out_in_turn(cohort.sites.codes)
    elif settings.block_size:
        blocks = (positions[testable] - settings.reserved) // settings.block_size
        kind, splits = "blocks", [_testing(testable[blocks == block], len(y)) for block in np.unique(blocks)]
    else:
        n_folds, repeats = _folds_and_repeats(y[testable], settings, n_columns)
        patients = None if cohort.patients is None else cohort.patients[testable]
        drawn = (stratified_splits(y[testable], n_folds, (settings.seed, r), patients) for r in range(repeats))
        kind, splits = "folds", [_testing(testable[split.test], len(y)) for repeat in drawn for split in repeat]
    splits = [_apart(split, cohort.patients, settings.drop_repeats) for split in splits]
    if len(splits) < 2 * repeats or not all(len(split.train) for split in splits):
        raise PlaindxError(
            "The design leaves fewer than two groups of patients to test, or nobody to train on. Check patient_id, "
            "site, reserved and block_size: each fold needs patients of its own with a recorded outcome."
        )
    everyone = _apart(Split(np.arange(len(y)), np.arange(0)), cohort.patients, settings.drop_repeats).train
    return Plan(Design(kind, len(splits) // repeats, repeats, cohort.patients is not None), splits, everyone)


def are_representative(splits: list[Split]) -> bool:
    """Whether each trains on enough of the rows for its model to stand for the model of them all."""
    return all(len(split.train) >= _LEAST_TRAINING * (len(split.train) + len(split.test)) for split in splits)


def inner_splits(cohort: Cohort, y: Classes, seed: int) -> list[Split]:
    """Splits of one fold's training rows, to fit its calibration. A large cohort needs only one."""
    if cohort.sites is not None and 2 <= len(np.unique(cohort.sites.codes)) <= 5:
        splits = [_apart(split, cohort.patients, False) for split in held_out_in_turn(cohort.sites.codes)]
        if are_representative(splits):
            return splits
    splits = stratified_splits(y, 5 if _is_small(len(y), len(cohort.columns)) else 3, seed, cohort.patients)
    return splits[:1] if len(y) - np.bincount(y).max() > 3000 else splits


def _folds_and_repeats(y: Classes, settings: DesignSettings, n_columns: int) -> tuple[int, int]:
    """Repeats steady the figures of a small cohort, and add nothing to a large one."""
    if settings.folds and settings.folds > len(y) // _LEAST_PER_FOLD:
        raise PlaindxError(
            f"folds = {settings.folds} leaves fewer than {_LEAST_PER_FOLD} patients in a fold, and AUC is measured "
            f"within each fold. Set folds to {max(2, len(y) // _LEAST_PER_FOLD)} or less."
        )
    most = 10 if len(y) <= 5000 else 5 if len(y) <= 200_000 else 3
    outside_largest = len(y) - int(np.bincount(y, minlength=1).max())
    return settings.folds or max(2, min(most, outside_largest)), settings.repeats or (
        3 if _is_small(len(y), n_columns) else 1
    )


def _is_small(n_rows: int, n_columns: int) -> bool:
    return n_rows <= 1000 and n_rows * n_columns <= 300_000


def _testing(test: Rows, n_rows: int) -> Split:
    return Split(np.delete(np.arange(n_rows), test), test)


def _apart(split: Split, patients: Rows | None, drop_repeats: bool) -> Split:
    """No tested patient trains. With `drop_repeats`, the others train on their first row alone."""
    if patients is None:
        return split
    train = split.train[~np.isin(patients[split.train], patients[split.test])]
    if drop_repeats:
        train = train[np.sort(np.unique(patients[train], return_index=True)[1])]
    return Split(train, split.test)
