"""Mined rules beside the rules of decision trees, after Ordonez (2006)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Number, Rows
from plaindx.cohort.outcome import Classes, Target
from plaindx.cohort.prepare import Prepared, prepare
from plaindx.conditions.condition import Condition
from plaindx.conditions.recount import recount
from plaindx.conditions.table import SAMPLE, RuleTable, n_items
from plaindx.counting.tasks import run
from plaindx.rules.evidence import one_row_each
from plaindx.rules.mined import weighted_targets
from plaindx.scoring.folds import Split, stratified_splits
from plaindx.study import Study
from plaindx.trees.as_rules import tree_rules
from plaindx.trees.c45 import fit_c45
from plaindx.trees.cart import fit_cart
from plaindx.trees.splits import split_distances
from plaindx.trees.tree import Tree

MOST_SIMPLE = 3  # Conditions before the arrow.
TREES: tuple[Literal["c45", "cart"], ...] = ("c45", "cart")
HEIGHTS = (3, 5, 10)
MOST_GROWN_ON = 20_000
_CUTS_HEIGHT = 3
_MOST_SPLITS = 5
_MOST_CELLS = 2_000_000  # Rows times columns for one tree. The trees of all the splits together get about as many.


@dataclass(frozen=True)
class RuleSummary:
    """One source of rules: `mined`, `c45` or `cart`. A figure is None where there is nothing to measure.

    A simple rule has one to `MOST_SIMPLE` conditions. `n_confident` of those have a confidence of 0.9 or more.
    `confidence` is how often a simple rule is right when it applies, and `held_out_confidence` the same for rules
    that were found without the patients they are tried on. `median_patients` match both sides of a simple rule.
    Of a tree's `n_splits_with_cuts` on numbers that have declared cuts, `n_splits_on_cuts` divide the patients as one
    of those does. `median_share_between` is the share of all patients that such a split and its nearest cut put on
    different sides. `n_grown_on` is below the cohort's size where it was sampled.
    """

    source: str
    label: str
    n_rules: int
    n_simple: int
    n_confident: int
    confidence: float | None
    median_patients: float | None
    held_out_confidence: float | None = None
    height: int | None = None
    declared_cuts: bool | None = None
    n_grown_on: int | None = None
    n_splits_with_cuts: int | None = None
    n_splits_on_cuts: int | None = None
    median_share_between: float | None = None


class TreeSetUp(NamedTuple):
    """One of `TREES`, pruned, with two-way splits: at any value, or only at the study's `declared_cuts`."""

    source: str
    height: int
    declared_cuts: bool = False

    @property
    def label(self) -> str:
        cuts = "declared cuts" if self.declared_cuts else "automatic splits"
        return f"{'C4.5' if self.source == 'c45' else 'CART'}, {cuts}, height {self.height}"

    def fit(self, findings: Cohort, y: Classes, n_classes: int, seed: int) -> Tree:
        limits: dict[str, Any] = {"max_depth": self.height, "declared_cuts": self.declared_cuts}
        if self.source == "c45":
            return fit_c45(findings, y, n_classes, binary_splits=True, **limits)
        return fit_cart(findings, y, n_classes, seed=seed, **limits)


class _Sample(NamedTuple):
    """Trees are grown on `train` and their rules counted on `test`, which holds the target too."""

    train: Cohort
    y: Classes
    test: Cohort


def rules_against_trees(mined: RuleTable, data: Any, study: Study) -> pl.DataFrame:
    """Ordonez's comparison of mined rules with the rules of trees.

    Columns that went into the definition of a target are left out on both sides. Of a patient's rows, one is used.

    Parameters:
        mined: What `mine_rules(data, study)` gave.
        data: The table of patients.
        study: Its study.

    Returns:
        A row for each target and source of rules, with the fields of `RuleSummary` as columns. Under a prevalence or a
        horizon, the headings of the two confidences start with `sample_`, since they are not weighted.
    """
    prepared, seed, rows = prepare(data, study), study.design.seed, []
    cohort = prepared.cohort
    if (tested := one_row_each(cohort, seed)) is not None:
        cohort = cohort.take(tested)
    for name, target in prepared.targets.items():
        findings = fair_findings(prepared, target)
        is_fair = np.array([*(condition.feature.name in findings for condition in mined.conditions), True])
        fair = about(mined.take(np.flatnonzero(is_fair[mined.antecedents].all(axis=1))), target)
        fair = fair if fair.n_rows == cohort.n_rows else recount(fair, cohort)
        splits = stratified_splits(target.labels(cohort[name]), _MOST_SPLITS, seed)
        rows += [{"target": name, **asdict(row)} for row in compare(fair, cohort, target, findings, splits, seed=seed)]
    unweighted = ("confidence", "held_out_confidence") if weighted_targets(study) else ()
    return pl.DataFrame(rows, infer_schema_length=None).rename({name: SAMPLE + name for name in unweighted})


def fair_findings(prepared: Prepared, target: Target) -> list[str]:
    """The predictors that did not go into the definition of the target."""
    defining = prepared.defined_by[target.name]
    return [name for name in prepared.predictors if prepared.cohort.source(name) not in defining]


def compare(
    mined: RuleTable,
    cohort: Cohort,
    target: Target,
    predictors: list[str],
    splits: Sequence[Split] = (),
    *,
    seed: int = 0,
) -> list[RuleSummary]:
    """The mined rules about the target alone, then pruned two-way C4.5 and CART at each height.

    Where predictors have declared cuts, both are also grown on those. `splits` are rows of `cohort`; up to five of
    them give the held-out confidence. A large cohort's trees are grown on a sample, and counted on everyone.
    """
    set_ups = [TreeSetUp(source, height, False) for source in TREES for height in HEIGHTS]
    if any(isinstance(column, Number) and column.cuts for column in cohort.select(predictors)):
        set_ups += [TreeSetUp(source, _CUTS_HEIGHT, True) for source in TREES]
    samples = _samples(cohort.select([*predictors, target.name]), target, splits, seed)
    trees = run(_summarise_tree, (samples, consequents_of(target), seed), set_ups)
    return [summarise(about(mined, target), "mined", "Mined rules"), *trees]


def summarise(rules: RuleTable, source: str, label: str, held_out: Sequence[RuleTable] = ()) -> RuleSummary:
    """`held_out` has, for each split, the rules of its training rows as counted on its other rows."""
    short = simple(rules)
    n_confident = int(np.count_nonzero(10 * short.count.astype(np.int64) >= 9 * short.covered.astype(np.int64)))
    median = float(np.median(short.count)) if len(short) else None
    unseen = _confidence([simple(table) for table in held_out])
    return RuleSummary(source, label, len(rules), len(short), n_confident, _confidence([short]), median, unseen)


def simple(rules: RuleTable) -> RuleTable:
    """The rules of one to `MOST_SIMPLE` conditions that cover someone."""
    lengths = n_items(rules.antecedents)
    return rules.take(np.flatnonzero((lengths >= 1) & (lengths <= MOST_SIMPLE) & (rules.covered > 0)))


def _confidence(tables: Sequence[RuleTable]) -> float | None:
    covered = sum(int(rules.covered.sum()) for rules in tables)
    return sum(int(rules.count.sum()) for rules in tables) / covered if covered else None


def about(rules: RuleTable, target: Target) -> RuleTable:
    """The rules whose consequent is the target alone."""
    on_target = np.array([*(condition.feature.name == target.name for condition in rules.conditions), True])
    return rules.take(np.flatnonzero(on_target[rules.consequents].all(axis=1)))


def consequents_of(target: Target) -> list[Condition]:
    """A condition for each class."""
    states = np.array(target.class_of_state)
    return [Condition(target.feature, tuple(np.flatnonzero(states == k).tolist())) for k in range(len(target.classes))]


def growing_rows(rows: Rows, y: Classes, n_columns: int, seed: int) -> Rows:
    """Those of `rows` that have an outcome, or a sample of them if a tree on all would be slow."""
    rows, most = rows[y[rows] >= 0], _most_rows(n_columns)
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def _most_rows(n_columns: int) -> int:
    return min(MOST_GROWN_ON, max(_MOST_CELLS // (n_columns + 1), 1000))


def _samples(cohort: Cohort, target: Target, splits: Sequence[Split], seed: int) -> list[_Sample]:
    """Everyone first, and then the splits."""
    y = target.labels(cohort[target.name])
    findings = cohort.select(name for name in cohort.columns if name != target.name)
    sample = partial(growing_rows, y=y, n_columns=len(findings.columns), seed=seed)
    everyone = sample(np.arange(len(y)))
    samples = [_Sample(findings.take(everyone), y[everyone], cohort)]
    for split in splits[: max(1, min(_MOST_SPLITS, _most_rows(len(findings.columns)) // len(everyone)))]:
        if len(train := sample(split.train)):
            samples.append(_Sample(findings.take(train), y[train], cohort.take(sample(split.test))))
    return samples


def _summarise_tree(shared: tuple[list[_Sample], list[Condition], int], set_up: TreeSetUp) -> RuleSummary:
    samples, consequents, seed = shared
    trees = [set_up.fit(sample.train, sample.y, len(consequents), seed) for sample in samples]
    rules, *held_out = (tree_rules(tree, sample.test, consequents) for tree, sample in zip(trees, samples, strict=True))
    distances = split_distances(trees[0], samples[0].test)
    between = [split.patients_between for split in distances if split.patients_between is not None]
    return replace(
        summarise(rules, set_up.source, set_up.label, held_out),
        height=set_up.height,
        declared_cuts=set_up.declared_cuts,
        n_grown_on=len(samples[0].y),
        n_splits_with_cuts=len(between),
        n_splits_on_cuts=between.count(0),
        median_share_between=float(np.median(between)) / rules.n_rows if between else None,
    )
