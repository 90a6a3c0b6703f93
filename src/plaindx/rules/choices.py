"""The settings that a search used, for the report and for saying why it found no rule."""

from dataclasses import dataclass
from typing import Any

from plaindx.cohort.roles import defining_columns
from plaindx.conditions.condition import Condition
from plaindx.rules.plan import Plan
from plaindx.rules.thresholds import PAPER_CONFIDENCE, PAPER_LIFT, RARE_SHARE, is_common

TOO_FEW = "Each of the best rules would tell of too few patients to be shown."


@dataclass(frozen=True)
class SearchChoices:
    """The settings of a search, whether the study gave them or they were chosen to suit the table.

    Attributes:
        max_items: The most conditions in a rule, both sides together.
        min_support: The least share of rows that meet both sides.
        min_count: The same, as a number of rows.
        min_confidence: The least confidence.
        min_lift: The least lift.
        rare: Classes of under a quarter of the rows. Their rules need less support and confidence, unless the study
            sets those.
        common: Classes of over 5 in 7 rows. Their rules need less lift, unless the study sets it.
        searched: The columns on which the short list tried thresholds.
        binned: The numbers without declared cuts that the short list took in fixed bins, such as a target.
        n_possible: How many rules the short list could have held, counting every threshold.
        by_patient: Whether patients have several rows, so that the tests used one row of each.
        by_site: Whether the tests compared patients within sites.
        has_stages: Whether the study has stages.
        defining: The columns that went into the definition of a target.
    """

    max_items: int
    min_support: float
    min_count: int
    min_confidence: float
    min_lift: float
    rare: tuple[Condition, ...]
    common: tuple[Condition, ...]
    searched: tuple[str, ...]
    binned: tuple[str, ...]
    n_possible: int
    by_patient: bool
    by_site: bool
    has_stages: bool
    defining: tuple[str, ...]


def choices_of(plan: Plan) -> SearchChoices:
    """The settings of this plan."""
    study, cohort, given = plan.study, plan.cohort, plan.study.rules
    classes = [item for item in plan.items if item.direction is not None]
    return SearchChoices(
        max_items=plan.max_items,
        min_support=plan.thresholds.support,
        min_count=plan.thresholds.min_count(cohort.n_rows),
        min_confidence=PAPER_CONFIDENCE if given.min_confidence is None else given.min_confidence,
        min_lift=PAPER_LIFT if given.min_lift is None else given.min_lift,
        rare=tuple(item.condition.reduced() for item in classes if item.size < RARE_SHARE * item.known),
        common=tuple(item.condition.reduced() for item in classes if is_common(item.size, item.known)),
        searched=tuple(plan.grid.places),
        binned=tuple(_cuts_chosen(plan)),
        n_possible=sum(plan.count_rules(lambda item: item.n_thresholds).values()),
        by_patient=cohort.patients is not None,
        by_site=cohort.sites is not None,
        has_stages=bool(study.design.stages),
        defining=tuple(dict.fromkeys(name for target in study.targets for name in defining_columns(study, target))),
    )


def chosen(plan: Plan) -> dict[str, Any]:
    """The values chosen for the settings that the study left unset, under the keys that a study file uses for them."""
    settings = {"max_items": plan.max_items, "min_support": plan.thresholds.support}
    record: dict[str, Any] = {key: value for key, value in settings.items() if getattr(plan.study.rules, key) is None}
    return record | ({"cuts": cuts} if (cuts := _cuts_chosen(plan)) else {})


def _cuts_chosen(plan: Plan) -> dict[str, list[float]]:
    features = {c.feature.name: c.feature for c in plan.conditions if c.feature.name not in plan.grid.places}
    return {name: list(f.cuts) for name, f in features.items() if f.cuts and plan.study.column(name).cuts is None}


def why_empty(choices: SearchChoices, *, any_passes: bool) -> str:
    """The `reason` of a table with no rule. `any_passes` says whether some rule passed the thresholds."""
    if any_passes:
        return "Rules pass the thresholds, but none does better than the base rate and its own shorter forms."
    if not choices.n_possible:
        return (
            "No rule can be formed: no usable predictor may stand with a target. "
            "Check the roles, stages, groups and goals, and that the predictors vary."
        )
    return (
        f"No rule of up to {choices.max_items} items has support {choices.min_support:g}, confidence "
        f"{choices.min_confidence:g} and lift {choices.min_lift:g}. "
        "To see weaker rules, lower min_support, min_confidence or min_lift under [rules]."
    )
