"""How far a tree's thresholds lie from the cuts that the study declares."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Number, Numbers
from plaindx.cohort.feature import Feature
from plaindx.trees.layout import THRESHOLD
from plaindx.trees.tree import Tree


@dataclass(frozen=True)
class SplitDistance:
    """A tree's split of a number, beside the nearest cut that the study declares for that column.

    `distance` is in the column's units. `patients_between` counts those whom the split and the cut put on different
    sides. Where that is 0 the two agree, as `AGE <= 59` and a cut at 60 do for whole years. The last three fields are
    None for a column with no declared cuts.
    """

    column: str
    node: int
    threshold: float
    nearest_cut: float | None = None
    distance: float | None = None
    patients_between: int | None = None


def split_distances(tree: Tree, cohort: Cohort) -> list[SplitDistance]:
    """Each split of a number in `tree`, from the root down, beside the nearest cut that `cohort` declares for it.

    Of two cuts that are equally near, the lower is taken.
    """
    columns = [cohort[feature.name] for feature in tree.features]
    ordered = {c.name: np.sort(c.numbers) for c in columns if isinstance(c, Number) and c.cuts}
    found = []
    for node in np.flatnonzero(tree.nodes["test"] == THRESHOLD).tolist():
        feature, column = tree.conditions(node)[0].feature, columns[tree.nodes["feature"][node]]
        if feature.cuts is not None and isinstance(column, Number):
            beside = _beside(feature, column.cuts, ordered[column.name]) if column.cuts else ()
            found.append(SplitDistance(column.name, node, feature.cuts[0], *beside))
    return found


def _beside(split: Feature, cuts: tuple[float, ...], ordered: Numbers) -> tuple[float, float, int]:
    (threshold,) = split.cuts or ()
    distance, cut = min((abs(Decimal(str(cut)) - Decimal(str(threshold))), cut) for cut in cuts)  # 0.1, not 0.0999...
    below_split = ordered.searchsorted(threshold, "right" if split.closed == "above" else "left")
    return cut, float(distance), abs(int(below_split - ordered.searchsorted(cut)))
