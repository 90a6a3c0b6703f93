"""All that a search finds, and the short list with how far each rule can be believed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.horizon import FollowUp
from plaindx.cohort.rare import tell_of_few
from plaindx.conditions.condition import ThresholdRange
from plaindx.conditions.recount import recount
from plaindx.conditions.table import AND
from plaindx.rules.choices import chosen
from plaindx.rules.evidence import TIERS, one_row_each
from plaindx.rules.holdout import N_FOLDS, Fold, folds_of, passes_in_halves, stability
from plaindx.rules.mined import MinedRules
from plaindx.rules.optimism import expected_confidence, folds_needed
from plaindx.rules.plan import Plan, plan_search, with_grid
from plaindx.rules.search import search
from plaindx.rules.selection import Selection, direction_of, select_from
from plaindx.rules.tuning import ranges_of
from plaindx.rules.weighting import OddsFactors, odds_factors
from plaindx.scoring.intervals import at_odds, wilson
from plaindx.study import Study


@dataclass(frozen=True, eq=False)
class Listing:
    """The short list, and what it was made from.

    Attributes:
        short_list: The best rules, with their evidence and descriptions as extra columns.
        ranges: For each of them, the range of each threshold that was chosen from the data.
        n_by_evidence: For each tier, the productive rules, listed or not.
        moved: The targets with a prevalence or a horizon. The columns of confidence and lift are weighted for them.
        plan: What was searched.
        folds: The same search on parts of the cohort. All folds are there if `short_list` has a column `stability`.
    """

    short_list: MinedRules
    ranges: list[tuple[ThresholdRange, ...]]
    n_by_evidence: dict[str, int]
    moved: tuple[str, ...]
    plan: Plan
    folds: list[Fold]


@dataclass(frozen=True, eq=False)
class FoundRules(Listing):
    """The short list, and beside it the paper's search, in which numbers have fixed bins.

    Attributes:
        all: Every rule of that search that passes the thresholds, but for those about all except a few patients.
        chosen: What the study left unset for that search.
    """

    all: MinedRules
    chosen: dict[str, Any]


def find_rules(
    cohort: Cohort, study: Study, follow_up: Mapping[str, FollowUp] | None = None, *, tested: bool = False
) -> FoundRules:
    """Both searches of an audited cohort, which holds predictors and targets. Tests allow for its patients and sites.

    `follow_up` is `Prepared.follow_up`, for targets with a horizon. `tested` adds the columns `stability` and
    `passes_test` to the short list, which takes longer on a large cohort.
    """
    plan = plan_search(cohort, study)
    everything, unset = search(plan), chosen(plan)
    plan = with_grid(plan, cohort)
    listing = list_rules(plan, None if plan.grid.features else everything, follow_up or {}, tested=tested)
    private = tell_of_few(everything.base_count, everything.base_total)
    kept = everything.take(np.flatnonzero(~private)) if private.any() else everything
    return FoundRules(**vars(listing), all=kept, chosen=unset)


def list_rules(
    plan: Plan, mined: MinedRules | None, follow_up: Mapping[str, FollowUp], *, tested: bool = False
) -> Listing:
    """The short list alone. `mined` is as `select_from` takes it, and the rest as `find_rules` does."""
    selection = select_from(plan, None, mined)
    needed = folds_needed(selection, plan.cohort.n_rows)
    rules, folds = selection.listed, folds_of(plan, N_FOLDS if tested else needed)
    ranges = ranges_of(rules, plan)
    factors = odds_factors(rules, plan, follow_up)
    figures = _evidence(selection, plan, expected_confidence(selection, folds[:needed]))
    if factors.targets:
        figures |= _in_the_population(rules, figures, factors)
    rules = rules.with_columns(**figures)
    rules = rules.with_columns(**_descriptions(rules, ranges, plan))
    if tested:
        rules = rules.with_columns(stability=stability(rules, plan, folds), passes_test=passes_in_halves(rules, plan))
    return Listing(rules, ranges, dict(zip(TIERS, selection.n_by_tier, strict=True)), factors.targets, plan, folds)


def _evidence(selection: Selection, plan: Plan, expected: Numbers) -> dict[str, Any]:
    """The interval is Wilson's at 95%, for as many patients as the rule covers. It ignores that the rule was chosen."""
    rules, (log_p, log_q, tier), _ = selection
    tested = one_row_each(plan.cohort, plan.study.design.seed)
    patients = rules.covered if tested is None else np.maximum(1, recount(rules, plan.cohort, tested).covered)
    intervals = [wilson(share, 0.0, n) for share, n in zip(rules.confidence.tolist(), patients.tolist(), strict=True)]
    return {
        "evidence": _texts([TIERS[place] for place in tier]),
        "expected_confidence": expected,
        "confidence_low": np.array([interval.low for interval in intervals]),
        "confidence_high": np.array([interval.high for interval in intervals]),
        "p_value": np.exp(np.minimum(log_p, 0)),
        "q_value": np.exp(np.minimum(log_q, 700)),
    }


def _in_the_population(rules: MinedRules, figures: dict[str, Any], factors: OddsFactors) -> dict[str, Any]:
    """Confidence, lift and the shares among `figures`, weighted. They replace the columns that the counts give."""
    shares = {name: figures[name] for name in ("expected_confidence", "confidence_low", "confidence_high")}
    moved = {name: at_odds(share, factors.rule) for name, share in (shares | {"confidence": rules.confidence}).items()}
    return moved | {"lift": moved["confidence"] / at_odds(rules.base_rate, factors.base)}


def _descriptions(rules: MinedRules, ranges: list[tuple[ThresholdRange, ...]], plan: Plan) -> dict[str, Any]:
    each = range(len(rules))
    columns = {name: labels.to_list() for name, labels in rules.labels().items()}
    columns["direction"] = [direction_of(side, plan) for side in rules.consequents.tolist()]
    columns["targets"] = [AND.join(condition.column for condition in rules.consequent(rule)) for rule in each]
    columns["threshold_ranges"] = [AND.join(map(str, own)) or None for own in ranges]
    if stages := plan.study.design.stages:
        needed = [{plan.study.column(condition.column).stage for condition in rules.antecedent(rule)} for rule in each]
        columns["stage"] = [next(stage for stage in reversed(stages) if stage in own) for own in needed]
    return {name: _texts(texts) for name, texts in columns.items()}


def _texts(texts: Sequence[str | None]) -> Any:
    return np.array(texts, dtype=object)
