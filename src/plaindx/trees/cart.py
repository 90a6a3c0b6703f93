"""CART (Breiman, Friedman, Olshen and Stone 1984)."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Rows
from plaindx.cohort.outcome import Classes
from plaindx.errors import PlaindxError
from plaindx.scoring.folds import assign_folds
from plaindx.scoring.model import Probabilities
from plaindx.trees import _shape_kernels
from plaindx.trees.finishing import finish
from plaindx.trees.grower import check_settings, counts_at_nodes, grow
from plaindx.trees.layout import LEAF, Criterion, Draft, Floats, Integers, Table
from plaindx.trees.recounting import recount
from plaindx.trees.table import table_of
from plaindx.trees.tree import Tree

N_FOLDS = 5
_STEPS = 64  # A teacher's probabilities are rounded to multiples of one over this.
_LEAST_GAIN = 0.001  # The share of the root's impurity that a split of a teacher's tree must remove.
_SAME = 1e-9  # Prices and losses this close, relatively, differ by rounding alone.


def fit_cart(
    cohort: Cohort,
    y: Classes,
    n_classes: int,
    *,
    max_depth: int | None = None,
    min_samples_leaf: int = 1,
    prune: bool = True,
    declared_cuts: bool = False,
    seed: int = 0,
) -> Tree:
    """Split two ways by Gini impurity, and prune by cost-complexity.

    The price per leaf is the one with the best Brier score in five-fold cross-validation.
    Unlike the error rate, that score keeps the splits that find a rare diagnosis without making it the majority.

    Parameters:
        cohort: The predictors.
        y: Each row's class, from 0.
        n_classes: How many classes there are. Some may have no row.
        max_depth, min_samples_leaf, prune: As in `CARTClassifier`.
        declared_cuts: Whether a number that has cuts is split only there.
        seed: Draws the folds of pruning.
    """
    check_settings(y, n_classes, max_depth, min_samples_leaf)
    if not isinstance(seed, Integral) or seed < 0:
        raise PlaindxError(f"The seed must be a whole number of 0 or more, not {seed!r}.")
    table, readings = table_of(cohort, declared_cuts=declared_cuts, keep_order=True)
    criterion = Criterion(True, True, float(min_samples_leaf), int(n_classes))
    folds = assign_folds(y, N_FOLDS, seed, cohort.patients) if prune else None
    if folds is None or not folds.any():  # A single patient leaves nobody to hold out.
        return finish(table, grow(table, y, n_classes, criterion, max_depth), y, readings)
    samples = [np.flatnonzero(folds != fold).astype(np.uint32) for fold in range(folds.max() + 1)]
    draft = grow(table, y, n_classes, criterion, max_depth, samples)
    _prune(table, draft, y, folds)
    return finish(table, draft, y, readings)


def fit_cart_to_teacher(
    cohort: Cohort, y: Classes, teacher: Probabilities, *, max_depth: int | None, min_samples_leaf: int
) -> Tree:
    """A CART tree whose splits imitate a larger model, and whose nodes count the real patients and outcomes.

    That model's probabilities hold less noise than the outcomes, so a small tree finds better splits in them. A split
    stays if it removes a thousandth of the impurity, and more than the 1/n that any split of n patients' outcomes
    removes by chance. Thresholds are round, and a patient with a missing value goes down both branches.

    Parameters:
        cohort: The predictors.
        y: Each row's class, from 0.
        teacher: The larger model's probabilities, with a row per patient and a column per class.
        max_depth, min_samples_leaf: As in `CARTClassifier`.
    """
    n_classes = teacher.shape[1]
    check_settings(y, n_classes, max_depth, min_samples_leaf)
    table, readings = table_of(cohort, declared_cuts=False, keep_order=True)
    criterion = Criterion(True, True, float(min_samples_leaf), n_classes)
    divided, classes, weights = _divided(table, teacher)
    draft = grow(divided, classes, n_classes, criterion, max_depth, weights=weights)
    impurity = 1 - np.square(draft.counts[0] / len(y)).sum()
    _cut_off(draft, prices_of_splits(draft)[0] <= impurity * max(1 / len(y), _LEAST_GAIN))
    recount(table, draft, y)
    return finish(table, draft, y, readings)


def _divided(table: Table, teacher: Probabilities) -> tuple[Table, Classes, Floats]:
    """The table with a row for each patient and likely class, with those rows' classes and weights.

    A weight is the teacher's probability, rounded to a multiple of 1/64 so that sums of weights are exact.
    """
    steps = np.diff(np.rint(teacher.cumsum(axis=1) * _STEPS), axis=1, prepend=0)
    rows, classes = steps.nonzero()
    codes = table.codes if len(rows) == len(teacher) else table.codes.take(rows, axis=1)
    return table._replace(codes=codes), classes.astype(np.int32), steps[rows, classes] / _STEPS


def prices_of_splits(draft: Draft) -> tuple[Floats, Integers]:
    """For each node, the price per leaf at which it is pruned, and the root of its tree.

    Prices are in Gini impurity per training row of that tree, so those of trees of different sizes can be compared.
    """
    counts, n_nodes = draft.counts[:-1], len(draft.nodes)
    weights = counts.sum(axis=1)
    prices, roots = np.zeros(n_nodes), np.arange(n_nodes)
    risks = weights - (counts * counts).sum(axis=1) / weights
    _shape_kernels.weakest_links(draft.nodes, risks, prices, np.empty(n_nodes, np.int64))
    _shape_kernels.hand_down(draft.nodes, prices, roots)
    return prices / weights[roots], roots


def _prune(table: Table, draft: Draft, y: Classes, folds: Rows) -> None:
    """Prune the draft's first tree at the price at which the folds' trees do best on their held-out rows.

    Each pruned form of the first tree is the best over a range of prices, and is judged at that range's geometric mean.
    """
    prices, roots = prices_of_splits(draft)
    steps = np.unique(prices[roots == 0])
    steps = steps[np.append(steps[1:] > steps[:-1] * (1 + _SAME) + _SAME / len(y), True)]
    candidates = np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)
    # A split counts toward the loss at each candidate below its own price.
    changes = np.bincount(candidates.searchsorted(prices), _loss_changes(table, draft, y, folds), len(candidates) + 1)
    losses = changes[::-1].cumsum()[::-1][1:]
    best = np.flatnonzero(losses <= losses.min() + _SAME * len(y))[-1]
    _cut_off(draft, prices <= steps[best])


def _cut_off(draft: Draft, pruned: NDArray[np.bool_]) -> None:
    draft.nodes["test"][pruned], draft.nodes["n_children"][pruned] = LEAF, 0


def _loss_changes(table: Table, draft: Draft, y: Classes, folds: Rows) -> Floats:
    """What each split adds to the summed Brier score of the rows that its tree never saw."""
    counts, held_out = draft.counts[:-1], counts_at_nodes(table, draft, y, folds + 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    losses = (held_out * (1 - 2 * shares + (shares * shares).sum(axis=1, keepdims=True))).sum(axis=1)
    first = draft.nodes["first_child"]
    return np.where(draft.nodes["test"] == LEAF, 0.0, losses[first] + losses[first + 1] - losses)
