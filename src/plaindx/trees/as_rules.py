"""A tree as rules: one per leaf, with the conditions on each column merged into one.

A missing value meets no condition, so a rule counts only the patients who have every column of its path recorded.
A leaf with no such patient gives no rule.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.conditions.condition import Condition
from plaindx.conditions.table import RuleTable, padded
from plaindx.errors import PlaindxError
from plaindx.trees.layout import LEAF, Integers
from plaindx.trees.predicting import leaves_reached
from plaindx.trees.tree import Tree


def tree_rules(tree: Tree, cohort: Cohort, consequents: Sequence[Condition]) -> RuleTable:
    """The rules, counted on these patients. `consequents` has a condition per class, on one column of the cohort."""
    _check(tree, consequents)
    classes = np.full(cohort.n_rows, -1)
    for place, consequent in enumerate(consequents):
        classes[consequent.holds(cohort)] = place
    recorded = consequents[0].recorded().holds(cohort)
    leaves, classes = leaves_reached(tree, cohort)[recorded], classes[recorded]
    right = classes == tree.probabilities.argmax(axis=1).take(leaves)
    count, covered = (np.bincount(at + 1, minlength=len(tree.nodes) + 1)[1:] for at in (leaves[right], leaves))
    base_counts = np.bincount(classes + 1, minlength=tree.n_classes + 1)
    return replace(_table(tree, consequents, count, covered, base_counts), n_rows=cohort.n_rows)


def training_rules(tree: Tree, consequents: Sequence[Condition]) -> RuleTable:
    """The rules, counted on the patients that the tree was grown on, which need not be at hand."""
    _check(tree, consequents)
    complete = tree.complete.astype(np.int64)
    count = complete[np.arange(len(complete)), tree.probabilities.argmax(axis=1)]
    return _table(tree, consequents, count, complete.sum(axis=1), np.append(0, complete[0]))


def _check(tree: Tree, consequents: Sequence[Condition]) -> None:
    if len(consequents) != tree.n_classes or len({consequent.feature.name for consequent in consequents}) > 1:
        raise PlaindxError(f"The tree has {tree.n_classes} classes. Give a consequent for each, all on one column.")


def _table(
    tree: Tree, consequents: Sequence[Condition], count: Integers, covered: Integers, base_counts: Integers
) -> RuleTable:
    """The rules of the leaves that cover a patient. `count` and `covered` have an entry per node.

    `base_counts` has the patients whose outcome is none of the classes, and then those of each class.
    """
    items: dict[Condition, int] = {}
    leaves, sides = [], []
    for leaf, path in _paths(tree):
        if covered[leaf]:
            leaves.append(leaf)
            sides.append([items.setdefault(condition, len(items)) for condition in path])
    classes, total = tree.probabilities[leaves].argmax(axis=1), int(base_counts.sum())
    return RuleTable(
        conditions=(*items, *consequents),
        antecedents=padded(sides),
        consequents=(len(items) + classes).astype(np.int32)[:, None],
        count=count[leaves],
        covered=covered[leaves],
        base_count=base_counts[classes + 1],
        base_total=np.full(len(leaves), total),
        n_rows=total,
    )


def _paths(tree: Tree) -> Iterator[tuple[int, list[Condition]]]:
    """Each leaf from left to right, with a condition per column in the order in which its path first tests them."""
    paths: list[dict[str, Condition]] = [{}]
    if len(tree.nodes) == 1:
        yield 0, []
    for node, depth, condition in tree.branches():
        above, name = paths[depth - 1], condition.feature.name
        paths[depth:] = [above | {name: _both(above[name], condition) if name in above else condition}]
        if tree.nodes["test"][node] == LEAF:
            yield node, list(paths[depth].values())


def _both(first: Condition, second: Condition) -> Condition:
    if first.feature.cuts is None:
        return Condition(first.feature, tuple(sorted(set(first.states) & set(second.states))))
    intervals = first.intervals() + second.intervals()
    low, high = max(low for low, _ in intervals), min(high for _, high in intervals)
    if low >= high or not first.states:
        return Condition(first.feature, ())
    feature = replace(first.feature, cuts=tuple(edge for edge in (low, high) if math.isfinite(edge)))
    return Condition(feature, (int(math.isfinite(low)),))
