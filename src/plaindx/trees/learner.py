"""The trees that an analysis compares."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from plaindx.counting.tables import sample_rows
from plaindx.scoring.calibration import Calibration
from plaindx.scoring.learner import Candidate, Learner, Training
from plaindx.trees.c45 import fit_c45
from plaindx.trees.cart import fit_cart_to_teacher
from plaindx.trees.tree import Tree

_HEEDS = ("models.max_depth", "models.min_leaf")
_SAMPLE = 100_000
_MOST_TAUGHT = 5_000  # With more rows, the outcomes themselves place a small tree's splits as well as a teacher.


def _limits(on: Training) -> dict[str, Any]:
    settings = on.study.models
    return {"max_depth": settings.max_depth, "min_samples_leaf": settings.min_leaf or max(2, len(on.y) // 100)}


def _c45(on: Training) -> Tree:
    on = _narrowed(on, _c45)
    return _smoothed(fit_c45(on.cohort, on.y, on.n_classes, binary_splits=True, round_thresholds=True, **_limits(on)))


def _cart(on: Training) -> Tree:
    on = _narrowed(on, _cart)
    teacher = on.teacher if len(on.y) <= _MOST_TAUGHT else np.eye(on.n_classes)[on.y]
    return _smoothed(fit_cart_to_teacher(on.cohort, on.y, teacher, **_limits(on)))


def _narrowed(on: Training, fit: Callable[[Training], Tree]) -> Training:
    """For a very long table, keep only the columns that the tree of a sample uses. That saves most of the memory."""
    if len(on.y) <= 2 * _SAMPLE:
        return on
    used = [feature.name for feature in fit(on.take(sample_rows(len(on.y), _SAMPLE))).features]
    return replace(on, cohort=on.cohort.select(used)) if used else on


def _smoothed(tree: Tree) -> Tree:
    """Smooth the tree, then rescale its odds so that a patient with no findings gets the prevalence again."""
    return tree.smoothed().calibrated(Calibration.none(tree.n_classes))


_CANDIDATES = (
    Candidate("c45", "C4.5 tree", "tree", _c45, heeds=_HEEDS),
    Candidate("cart", "CART tree", "tree", _cart, heeds=_HEEDS),
)
LEARNER = Learner(Tree, lambda _study, _n_columns: _CANDIDATES)
