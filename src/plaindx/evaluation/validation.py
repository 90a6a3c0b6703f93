"""A saved model on another cohort: how well it does there, how that cohort differs, and whether the model held."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Column
from plaindx.cohort.participants import Participants
from plaindx.cohort.summary import table_of
from plaindx.evaluation.cutoffs import cutoff_table
from plaindx.evaluation.finishing import RULE_IN, RULE_OUT
from plaindx.evaluation.holdout import comparators_of, subgroups_of
from plaindx.evaluation.problem import outcomes_of
from plaindx.evaluation.subgroups import by_completeness, by_site
from plaindx.prediction.predictor import Predictor
from plaindx.prediction.zones import zone_places
from plaindx.results.analysis import Provenance
from plaindx.results.card import Cutoff, ZoneResult, Zones
from plaindx.results.validation import Adjustment, Conclusion, Shift, Validation
from plaindx.scoring.answers import Answers
from plaindx.scoring.calibration import Calibration, maximise
from plaindx.scoring.curves import curves_of_main_classes
from plaindx.scoring.intervals import Estimate
from plaindx.scoring.metrics import LEAST_CASES, Metrics, measure
from plaindx.study import Study

NOTABLE_FALL = 0.05  # Of AUC. A model has held only if the cohort also rules out a fall twice as large.
_USEFUL = 0.7  # An interval that reaches this AUC has not ruled out a useful model.
_NOTABLE_SHIFT = 0.2


def validate_model(
    predictor: Predictor, table: Cohort, doubted: dict[str, Any], who: Participants, study: Study, source: Provenance
) -> Validation:
    """Score a model on the participants of a table.

    Args:
        predictor: The model.
        table: Every row of the table, as the model reads it.
        doubted: For each column that has any, the rows of `table` whose value was not believed.
        who: The rows that count, with their outcomes.
        study: The settings for this cohort.
        source: Where the table came from.
    """
    target, positive = predictor.target, predictor.target.positive
    rows, y, weights = outcomes_of(who, target, study)
    people = who.cohort.take(rows)
    places = rows if people.positions is None else people.positions
    cohort = replace(table.take(places), patients=people.patients)

    def answers_of(model: Predictor) -> Answers:
        proba = model.probabilities(cohort)
        return Answers.once(y, proba, model.decide(proba), people.patients, people.sites, weights)

    answers = answers_of(predictor)
    metrics = measure(answers, positive, predictor.threshold)
    conclusion = conclusion_of(metrics.auc, predictor.auc, answers.n_in_smaller_class)
    sizes = predictor.prevalence or predictor.profile.classes, np.bincount(y, weights, len(target.classes))
    there, here = (np.divide(own, np.sum(own)).tolist() for own in sizes)
    adjusted = adjustment = None
    if metrics.auc and conclusion != "reversed":
        change = _recalibration(answers, metrics)
        adjusted = replace(predictor.adjusted(change, y), prevalence=tuple(here))
        after = answers_of(adjusted)
        figures = measure(after, positive, adjusted.threshold), curves_of_main_classes(after, positive)
        adjustment = Adjustment(change.slope, adjusted.threshold, *figures)

    records = [predictor.schema[name] for name in (*predictor.columns, target.name)]
    labels = {record.name: record.label for record in records if record.label}
    shown: dict[str, Column] = {name: cohort[name] for name in predictor.columns if name in cohort.columns}
    described = replace(people, columns=shown | people.columns, schema=predictor.schema)
    return Validation(
        provenance=source,
        study=study,
        labels=labels,
        units={record.name: record.unit for record in records if record.unit},
        target=target.name,
        classes=list(target.classes),
        positive=positive,
        auc=metrics.auc.value if metrics.auc else None,
        n_rows=len(y),
        n_patients=answers.n_patients,
        class_counts=answers.class_counts,
        flow=who.flow,
        table_one=table_of(described, target, [*who.comparators, *shown], labels),
        audit=who.findings,
        model=predictor.name,
        conclusion=conclusion,
        threshold=predictor.threshold,
        stated_auc=predictor.auc,
        stated=predictor.stated,
        training_class_counts=list(predictor.profile.classes),
        stated_prevalence=None if positive is None else there[positive],
        prevalence=None if positive is None else here[positive],
        metrics=metrics,
        curves=curves_of_main_classes(answers, positive),
        sites=by_site(answers, people.sites, positive) if people.sites else [],
        completeness=by_completeness(answers, cohort, predictor.model.features, positive),
        subgroups=subgroups_of(who, rows, answers, positive),
        comparators=comparators_of(who, rows, answers, positive),
        zones=_zones(predictor, answers),
        cutoffs=_cutoffs(predictor, cohort, answers),
        shifts=_shifts(predictor, cohort, {name: own[places] for name, own in doubted.items()}),
        adjustment=adjustment,
        adjusted=adjusted,
    )


def conclusion_of(found: Estimate | None, stated: float | None, n_cases: int) -> Conclusion:
    """Whether the AUC that was `found`, on so many patients outside the largest class, bears out the `stated` one."""
    if found is None or n_cases < LEAST_CASES:
        return "unclear"
    if found.high < 0.5:
        return "reversed"
    if found.low <= 0.5:
        return "failed" if found.high < max(_USEFUL, (stated or 0) - NOTABLE_FALL) else "unclear"
    if stated is None:
        return "unclear"
    if stated - found.value >= NOTABLE_FALL:
        return "worse" if found.high < stated else "unclear"
    return "held" if stated - found.low < 2 * NOTABLE_FALL else "unclear"


def _recalibration(answers: Answers, metrics: Metrics) -> Calibration:
    """New offsets, and a new slope too where the cohort clearly calls for one. The order of patients stays."""
    pulls, slope = np.full(answers.proba.shape[1] + 1, 1e-3), metrics.calibration_slope
    if not (slope and slope.low > 0 and not slope.low <= 1 <= slope.high):
        pulls[0] = np.inf
    best = maximise(answers.y, answers.proba, pulls, answers.weights)
    return Calibration(float(best[0]), tuple(best[1:].tolist()))


def _zones(predictor: Predictor, answers: Answers) -> Zones | None:
    if not predictor.zones or (positive := predictor.target.positive) is None:
        return None
    places, ill = zone_places(predictor.zones, answers.proba[:, positive]), answers.y == positive
    zones = [
        ZoneResult(
            zone.name, zone.lowest, None, answers.share(places == place), answers.risk(positive, places == place)
        )
        for place, zone in enumerate(predictor.zones)
    ]
    names, asked = np.array([zone.name for zone in zones])[places], predictor.study.column(predictor.target.name)
    met = answers.share(names != "low", ill), answers.share(names != "high", ~ill)
    return Zones(
        asked.rule_out or RULE_OUT, asked.rule_in or RULE_IN, bool(asked.rule_out or asked.rule_in), zones, *met
    )


def _cutoffs(predictor: Predictor, cohort: Cohort, answers: Answers) -> list[Cutoff]:
    """Of the patients who have all the findings, since only their risk follows from their total."""
    if predictor.points is None or (positive := predictor.target.positive) is None:
        return []
    states = cohort.matrix(predictor.model.features)
    totals = sum(map(np.take, predictor.points, states), np.zeros(cohort.n_rows))
    complete = states.all(axis=0)
    return cutoff_table(answers.where(complete).of_class(positive), totals[complete])


def _shifts(predictor: Predictor, cohort: Cohort, doubted: dict[str, Any]) -> list[Shift]:
    shifts = []
    for feature, by_class in zip(predictor.model.features, predictor.profile.states, strict=True):
        blank, *before = np.sum(by_class, axis=0).tolist()
        unusable, *now = np.bincount(cohort.states(feature), minlength=feature.n_states + 1).tolist()
        unknown = int(np.count_nonzero(doubted.get(feature.name, False)))
        distance, shifted = None, False
        if sum(before) and sum(now):
            distance = float(np.abs(np.divide(before, sum(before)) - np.divide(now, sum(now))).sum() / 2)
            by_chance = math.sqrt(feature.n_states * (1 / sum(before) + 1 / sum(now)))
            shifted = distance >= max(_NOTABLE_SHIFT, 0.75 * by_chance)
        rise = unusable / cohort.n_rows - blank / max(1, blank + sum(before))
        counts = [*before, blank, 0], [*now, unusable - unknown, unknown]
        shifts.append(Shift(feature.name, feature.state_names, *counts, distance, shifted, rise >= _NOTABLE_SHIFT))
    return shifts
