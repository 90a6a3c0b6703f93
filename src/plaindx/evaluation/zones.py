"""How patients fared in a model's zones of risk, and under its flags for diagnoses that must not be missed."""

from typing import Literal

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.evaluation.finishing import RULE_IN, RULE_OUT, Finished, sensitivity_not_to_miss
from plaindx.evaluation.problem import Problem
from plaindx.evaluation.procedure import Tested
from plaindx.prediction.zones import Zone
from plaindx.results.analysis import Alert
from plaindx.results.card import ZoneResult, Zones
from plaindx.scoring.answers import Answers

_NAMES: tuple[Literal["low", "middle", "high"], ...] = ("low", "middle", "high")


def zones_of(problem: Problem, saved: Finished, answers: Answers, tested: Rows, *, is_card: bool) -> Zones | None:
    """The zones of a saved model, and how held-out patients fared in them. None with more than two classes.

    Args:
        problem: What the model predicts.
        saved: The model of all the patients, whose bounds these are.
        answers: The held-out answers.
        tested: The zone of each answer, from 0 to 2.
        is_card: Whether to give each zone's totals.
    """
    if (positive := problem.target.positive) is None:
        return None
    totals, risks = risk_by_total(saved, positive) if is_card else (None, _training_risks(problem, saved, positive))
    own = saved.zones(risks)
    reached = np.unique(own)
    # A zone that the saved model does not reach in its own patients is joined to the next one up.
    tested, ill = reached.take(reached.searchsorted(tested), mode="clip"), answers.y == positive
    zones = [
        ZoneResult(
            name=_NAMES[zone],
            lowest=lowest,
            totals=None if totals is None else (int(totals[own == zone].min()), int(totals[own == zone].max())),
            patients=answers.share(tested == zone),
            ill=answers.risk(positive, tested == zone),
        )
        for zone, lowest in zip(reached.tolist(), (0.0, *(saved.bounds[zone] for zone in reached[:-1])), strict=True)
    ]
    rule_out, rule_in = problem.settings.rule_out, problem.settings.rule_in
    met = answers.share(tested > 0, ill), answers.share(tested < 2, ~ill)
    return Zones(rule_out or RULE_OUT, rule_in or RULE_IN, bool(rule_out or rule_in), zones, *met)


def risk_by_total(card: Finished, positive: int) -> tuple[Rows, Numbers]:
    """Each total of a card from the lowest to the highest, and its probability of the positive class."""
    totals = np.array([total for total, _ in card.model.risk_table()])
    proba = card.model.probabilities(totals[:, None] * (np.arange(2) == positive))
    return totals, card.shift.apply(proba)[:, positive]


def _training_risks(problem: Problem, saved: Finished, positive: int) -> Numbers:
    return saved.probabilities(problem.part(problem.plan.everyone, saved.model))[:, positive]


def for_model_file(zones: Zones | None) -> tuple[Zone, ...]:
    """The zones as a saved model holds them: none, unless there are several and each was tested on some patient."""
    if zones is None or len(zones.zones) < 2 or not all(zone.ill for zone in zones.zones):
        return ()
    return tuple(Zone(z.name, z.lowest, z.ill.total, z.ill.count, z.ill.value) for z in zones.zones if z.ill)


def alerts_of(saved: Finished, tested: Tested) -> list[Alert]:
    """For each `must_not_miss` class: the saved model's threshold, and how it does on held-out patients."""
    answers, asked, alerts = tested.answers, sensitivity_not_to_miss(tested.problem.settings), []
    for label, flagged in tested.flagged.items():
        ill = answers.y == label
        shares = answers.share(flagged, ill), answers.share(flagged), answers.risk(label, flagged)
        alerts.append(Alert(label, asked, saved.alerts[label], *shares))
    return alerts
