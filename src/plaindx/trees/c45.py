"""C4.5 (Quinlan 1993), as Weka's J48 behaves."""

import warnings
from numbers import Real
from statistics import NormalDist

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.outcome import Classes
from plaindx.errors import PlaindxError
from plaindx.trees import _routing_kernels, _shape_kernels
from plaindx.trees.finishing import finish
from plaindx.trees.grower import check_settings, checked_pool, fill_pool, grow
from plaindx.trees.layout import LEAF, Criterion, Draft, Pool, Table
from plaindx.trees.recounting import recount
from plaindx.trees.table import table_of
from plaindx.trees.tree import Tree

# Pruning stops raising branches after the larger of these two amounts of work. A step is one row passing one node.
_STEPS_PER_STEP_OF_GROWING = 100
_STEPS_FOR_ANY_TREE = 2**29  # A few seconds.


def fit_c45(
    cohort: Cohort,
    y: Classes,
    n_classes: int,
    *,
    binary_splits: bool = False,
    max_depth: int | None = None,
    min_samples_leaf: int = 2,
    confidence: float = 0.25,
    prune: bool = True,
    declared_cuts: bool = False,
    n_declared_classes: int | None = None,
    round_thresholds: bool = False,
) -> Tree:
    """Split by gain ratio, send missing values down every branch by weight, and prune by estimated errors.

    Parameters:
        cohort: The predictors.
        y: Each row's class, from 0.
        n_classes: How many classes there are. Some may have no row.
        binary_splits, max_depth, min_samples_leaf, confidence, prune: As in `C45Classifier`.
        declared_cuts: Whether a number that has cuts is split only there.
        n_declared_classes: Each side of a cut needs a tenth of the weight per class, up to 25. J48 counts all declared
            classes for this, so give their number if it is above `n_classes`.
        round_thresholds: Whether each threshold is the roundest number that splits its node's patients alike, in
            place of J48's value from the data.
    """
    check_settings(y, n_classes, max_depth, min_samples_leaf)
    if not isinstance(confidence, Real) or not 0 < confidence <= 0.5:
        raise PlaindxError(f"confidence must be above 0 and at most 0.5, not {confidence!r}. The usual value is 0.25.")
    table, readings = table_of(cohort, declared_cuts=declared_cuts, keep_order=False)
    criterion = Criterion(False, bool(binary_splits), float(min_samples_leaf), int(n_declared_classes or n_classes))
    draft = grow(table, y, n_classes, criterion, max_depth)
    _shape_kernels.collapse(draft.nodes, draft.counts.sum(axis=1) - draft.counts.max(axis=1))
    if prune:
        _prune(table, draft, y, float(confidence))
    if round_thresholds:
        recount(table, draft, y)
    return finish(table, draft, y, readings)


def _prune(table: Table, draft: Draft, y: Classes, confidence: float) -> None:
    """From the leaves up, replace a subtree by a leaf or by its largest branch where that is expected to err less."""
    n_rows, n_nodes = len(y), len(draft.nodes)
    trial = draft._replace(counts=np.empty_like(draft.counts), places=np.zeros(n_nodes, draft.places.dtype))
    stack = np.zeros(n_nodes + 1, np.int64)
    walkers = np.empty(n_rows + 1, np.uint32), np.empty(n_rows + 1, np.uint32)
    by_node = np.empty(n_nodes), np.zeros(n_nodes, bool), np.zeros(n_nodes, bool)
    grown = int((draft.places["end"] - draft.places["start"])[draft.nodes["test"] != LEAF].sum())
    steps_left = np.array([max(_STEPS_FOR_ANY_TREE, _STEPS_PER_STEP_OF_GROWING * grown)])
    deviate = -NormalDist().inv_cdf(confidence)
    pruning = _routing_kernels.Pruning(confidence, deviate, trial, *by_node, stack, walkers, steps_left)
    pool, height = checked_pool(2 * n_rows), 1
    fill_pool(pool, 0, np.arange(n_rows), y)
    while height := _routing_kernels.prune_by_errors(table.codes, draft, pool, pruning, height):
        pool = _doubled(pool)
    if steps_left[0] <= 0:
        warnings.warn(
            "This tree is so deep that raising its branches would take very long. Its upper part was pruned without "
            "that step, and may differ from J48's. Set max_depth, or merge the levels of large categories.",
            stacklevel=5,
        )


def _doubled(pool: Pool) -> Pool:
    larger = checked_pool(2 * len(pool.rows))
    size = len(pool.rows)
    larger.rows[:size], larger.classes[:size], larger.weights[:size] = pool.rows, pool.classes, pool.weights
    return larger
