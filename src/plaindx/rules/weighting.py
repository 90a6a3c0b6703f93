"""A rule's shares in the population, where a stated prevalence or a horizon makes the rows no fair sample of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.cohort.horizon import FollowUp
from plaindx.conditions.condition import Condition
from plaindx.conditions.table import RuleTable
from plaindx.rules.items import ILL
from plaindx.rules.mined import weighted_targets
from plaindx.rules.plan import Plan
from plaindx.scoring.weights import row_weights


class OddsFactors(NamedTuple):
    """What turns odds among the rows into odds in the population. It is 1 for a rule about no weighted target.

    Attributes:
        rule: For each rule, the factor for its confidence.
        base: For each rule, the factor for its consequent's share of all.
        targets: The targets that have a prevalence or a horizon.
    """

    rule: Numbers
    base: Numbers
    targets: tuple[str, ...]


def odds_factors(rules: RuleTable, plan: Plan, follow_up: Mapping[str, FollowUp]) -> OddsFactors:
    """Each factor is the mean weight of the rows that meet the consequent, over that of the rows that do not.

    The weights are those of the models' held-out figures. A rule with no exception takes its consequent's factor.
    """
    targets = weighted_targets(plan.study)
    factors, outcomes = np.ones((2, len(rules))), {}
    for place in range(len(rules) if targets else 0):
        consequent = tuple(rules.consequent(place))
        if not any(condition.column in targets for condition in consequent):
            continue
        if consequent not in outcomes:
            outcomes[consequent] = _outcome(consequent, plan, follow_up)
        rows, met, weights = outcomes[consequent]
        covered = _meet(rules.antecedent(place), plan)[rows]
        base = _ratio(met, weights) or 1.0
        factors[:, place] = _ratio(met[covered], weights[covered]) or base, base
    return OddsFactors(factors[0], factors[1], targets)


def _outcome(consequent: tuple[Condition, ...], plan: Plan, follow_up: Mapping[str, FollowUp]) -> tuple[Any, Any, Any]:
    """The rows that have the consequent's columns recorded, whether each meets it, and how much each counts."""
    rows = np.flatnonzero(_meet([condition.recorded() for condition in consequent], plan))
    names = [condition.column for condition in consequent]
    # A patient must stay until the last of several outcomes is known, which is the least likely.
    followed = [follow_up[name].weights[rows] for name in names if name in follow_up]
    weights: Any = np.max(followed, axis=0) if followed else np.ones(len(rows))
    for name in names:
        ill = [item.condition for item in plan.items if item.condition.column == name and item.direction == ILL]
        if ill and (prevalence := plan.study.column(name).prevalence):
            is_case = np.logical_or.reduce([condition.holds(plan.cohort) for condition in ill])[rows]
            weights = row_weights(is_case.astype(np.int32), 1, prevalence, weights)
    return rows, _meet(list(consequent), plan)[rows], weights


def _meet(conditions: list[Condition], plan: Plan) -> Any:
    """Whether each row meets them all."""
    return np.logical_and.reduce([condition.holds(plan.cohort) for condition in conditions])


def _ratio(met: Any, weights: Numbers) -> float | None:
    return float(weights[met].mean() / weights[~met].mean()) if met.any() and not met.all() else None
