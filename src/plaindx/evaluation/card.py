"""The figures of the card."""

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.evaluation.contest import Standings
from plaindx.evaluation.cutoffs import cutoff_table
from plaindx.evaluation.entry import Entry
from plaindx.evaluation.finishing import Finished
from plaindx.evaluation.odds import lines_with_odds, plain_lines
from plaindx.evaluation.procedure import Tested, as_stated, try_picks
from plaindx.evaluation.variants import steering_keys
from plaindx.evaluation.zones import risk_by_total, zones_of
from plaindx.results.card import CardResult, OtherCard, SteeringCost
from plaindx.scoring.answers import Answers
from plaindx.scoring.curves import curves_of_main_classes
from plaindx.scoring.intervals import Estimate
from plaindx.scoring.thresholds import TIE, decide

_MOST_LOST = 0.05  # Another card does about as well only if its interval rules out a loss of so much AUC.


def try_card(entry: Entry, saved: Finished) -> Tested:
    """What the folds' cards answer when they are added up by hand. `saved` is the card of all the patients."""
    return try_picks([entry] * len(entry.fits), saved, on_paper=True)


def describe_card(entry: Entry, standings: Standings, saved: Finished, tested: Tested) -> CardResult:
    """All figures of a card but its comparison with the recommended model.

    Args:
        entry: The card's entry in a contest.
        standings: That contest's.
        saved: The card of all the patients.
        tested: What `try_card` gives.
    """
    problem, positive = entry.problem, entry.problem.target.positive
    zones = zones_of(problem, saved, tested.answers, tested.zones, is_card=True)
    assert positive is not None and saved.threshold is not None and zones is not None
    rows = problem.plan.everyone
    cohort = problem.part(rows, saved.model)
    own = answers_of(saved.by_hand(), cohort, problem.y[rows], positive, problem.weights_of(rows)).of_class(positive)
    totals, risks = risk_by_total(saved, positive)
    scored = saved.model.totals(cohort)[:, positive]
    held_out = tested.answers.of_class(positive), scored[rows.searchsorted(tested.matches)]
    metrics = as_stated(problem, tested.metrics(saved.threshold))
    return CardResult(
        lines=lines_with_odds(saved.model, cohort, own),
        cutoffs=cutoff_table(own, scored, held_out),
        threshold=saved.threshold,
        threshold_total=min(totals[risks >= saved.threshold - TIE].tolist(), default=None),
        metrics=metrics,
        curves=curves_of_main_classes(tested.answers, positive),
        zones=zones,
        returns=entry.selected(),
        others=_others(entry, standings, metrics.auc),
        steering=steering_cost(entry, standings.unsteered_aucs, metrics.auc),
        variants_tried=problem.study.design.variants_tried,
    )


def answers_of(saved: Finished, cohort: Cohort, y: Classes, positive: int | None, weights: Numbers | None) -> Answers:
    """What a saved model answers for the rows of a cohort, whose classes are `y`."""
    proba = saved.probabilities(cohort)
    return Answers.once(y, proba, decide(proba, positive, saved.threshold), cohort.patients, cohort.sites, weights)


def _others(entry: Entry, standings: Standings, auc: Estimate | None) -> list[OtherCard]:
    """Those that also held in the folds. If no fold's card has the finding, the folds have not tested its loss."""
    problem, others = entry.problem, []
    for column, (card, aucs) in standings.other_cards.items():
        was_tested = any(column in fit.columns for fit, own in zip(entry.fits, aucs, strict=True) if not np.isnan(own))
        gap = problem.difference(aucs, entry.aucs) if was_tested else None
        if gap and gap.estimate.value >= -problem.study.design.margin and gap.estimate.low >= -_MOST_LOST:
            lines = plain_lines(card.toward(problem.target.positive))
            others.append(OtherCard(column, lines, _moved(auc, gap.estimate.value), gap))
    return others


def steering_cost(entry: Entry, free_aucs: Numbers, auc: Estimate | None) -> SteeringCost | None:
    """What the study's steering costs a score whose stated AUC is `auc`, and which has `free_aucs` by split without."""
    if not (keys := steering_keys(entry.problem)):
        return None
    cost = entry.problem.difference(entry.aucs, free_aucs)
    return SteeringCost(keys, _moved(auc, -cost.estimate.value) if cost else None, cost)


def _moved(auc: Estimate | None, by: float) -> Estimate | None:
    """Another score's AUC: this one's, moved by their mean difference on the same folds."""
    return auc and Estimate(*np.clip(np.array((auc.value, auc.low, auc.high)) + by, 0, 1).tolist())
