"""Targets and rules as plain results."""

from dataclasses import fields

import numpy as np

from plaindx.cohort.outcome import Target
from plaindx.cohort.prepare import Prepared
from plaindx.cohort.roles import defining_columns
from plaindx.cohort.summary import table_one
from plaindx.results.analysis import TargetResult
from plaindx.results.rules import ListedRule, RuleResults
from plaindx.rules.choices import choices_of
from plaindx.rules.found import FoundRules
from plaindx.rules.holdout import covering_rules
from plaindx.study import Study


def describe_target(prepared: Prepared, target: Target) -> TargetResult:
    """The target's classes and its Table 1, without any model."""
    labels = target.labels(prepared.cohort[target.name])
    counts = np.bincount(labels + 1, minlength=len(target.classes) + 1)[1:].tolist()
    return TargetResult(target.name, list(target.classes), target.positive, counts, table_one(prepared, target))


def describe_rules(found: FoundRules, study: Study) -> RuleResults:
    """What `find_rules` found under this study."""
    rules, choices = found.short_list, choices_of(found.plan)
    tested = "stability" in rules.extra
    covers = covering_rules(rules, found.plan) if tested else [None] * len(rules)
    table = rules.to_polars().with_columns(base_count=rules.base_count, base_total=rules.base_total)
    table = table.rename({"class": "ordonez_class", rules.heading("support"): "support"})
    figures = table.select(field.name for field in fields(ListedRule) if field.name in table.columns)
    listed, defined_by = [], {target: defining_columns(study, target) for target in study.targets}
    for place, (row, cover) in enumerate(zip(figures.iter_rows(named=True), covers, strict=True)):
        antecedent, consequent = rules.antecedent(place), rules.consequent(place)
        defining = {name for condition in consequent for name in defined_by.get(condition.column, ())}
        rule = ListedRule(
            rank=place + 1,
            antecedent=tuple(condition.reduced() for condition in antecedent),
            consequent=tuple(condition.reduced() for condition in consequent),
            ranges=found.ranges[place],
            circular=any(condition.column in defining for condition in antecedent) if choices.defining else None,
            covered_by=None if cover is None else cover + 1,
            **row,
        )
        listed.append(rule)
    return RuleResults(len(found.all), listed, found.n_by_evidence, choices, tested, found.moved)
