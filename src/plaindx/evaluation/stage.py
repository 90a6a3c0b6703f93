"""One comparison of models, from its standings to its result."""

from dataclasses import replace

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.cohort.prepare import Prepared
from plaindx.counting.tasks import run
from plaindx.evaluation.card import describe_card, steering_cost, try_card
from plaindx.evaluation.chance import status_of
from plaindx.evaluation.choice import choose, choose_for_each_fold, obedient
from plaindx.evaluation.comparison import rivals_of, score_of
from plaindx.evaluation.contest import Standings
from plaindx.evaluation.doubts import doubts_about, reliance_of
from plaindx.evaluation.entry import Entry
from plaindx.evaluation.finishing import Finished, finish
from plaindx.evaluation.holdout import comparators_of, subgroups_of, try_on_holdout
from plaindx.evaluation.predictors import predictor_of, with_ranges
from plaindx.evaluation.problem import Problem
from plaindx.evaluation.procedure import Tested, as_stated, try_picks
from plaindx.evaluation.sample_size import count_parameters, sample_size
from plaindx.evaluation.sizes import by_size
from plaindx.evaluation.subgroups import by_completeness, by_site
from plaindx.evaluation.variants import steering_keys, unsteered_aucs
from plaindx.evaluation.zones import alerts_of, zones_of
from plaindx.points.learner import POINTS
from plaindx.prediction.predictor import Predictor
from plaindx.results.analysis import CARD, Circular, StageResult
from plaindx.results.card import CardResult, SteeringCost, Zones
from plaindx.results.reasons import Choice, SampleSize
from plaindx.scoring.curves import curves_of_main_classes
from plaindx.scoring.intervals import Estimate, count_patients
from plaindx.scoring.model import columns_of

_WORTH_TELLING = 0.005


def describe_stage(bare: StageResult, standings: Standings, prepared: Prepared) -> tuple[StageResult, Numbers]:
    """The result with all its figures and models, and the AUC of the whole procedure in each split."""
    chosen, choice, picks = _choices(standings)
    problem, positive = chosen.problem, chosen.problem.target.positive
    saved = dict(zip((entry.name for entry in standings.own), run(_finish_final, chosen, standings.own), strict=True))
    tested, on_paper = _tried(chosen, picks, saved[chosen.name], standings.card, saved.get(CARD))
    if standings.card and on_paper and _gains_nothing(choice, tested, on_paper):
        chosen, choice = standings.card, Choice("card_nearly", choice.best, choice.margin)
        tested, on_paper = _tried(chosen, picks, saved[CARD], chosen, saved[CARD])
    answers, pooled, model = tested.answers, problem.pooled(tested.answers), saved[chosen.name]
    measured = tested.metrics(model.threshold)
    status = status_of(problem, answers, tested.aucs, measured.auc)
    if status == "predicts" and not chosen.final.features:
        status = "chance"
    metrics = as_stated(problem, measured) if status == "predicts" else measured
    lowered = metrics.auc and measured.auc and measured.auc.value - metrics.auc.value >= _WORTH_TELLING
    reliance = reliance_of(tested, metrics.auc.value) if metrics.auc else []
    card = _card(standings, saved[CARD], chosen, on_paper) if on_paper else None
    if card and chosen.name == CARD:
        zones: Zones | None = card.zones
    else:
        zones = zones_of(problem, model, answers, tested.zones, is_card=False)
    best = max(standings.entries, key=lambda entry: entry.auc or 0)
    recommended = chosen if status == "predicts" else None
    references = {e.name: problem.difference(tested.aucs, e.aucs) for e in standings.entries if e.final is None}
    cohort = problem.part(np.arange(len(problem.y)), model.model)
    stated = {CARD: on_paper, chosen.name: tested}
    result = replace(
        bare,
        status=status,
        comparison=run(
            lambda _, e: score_of(e, best, stated.get(e.name), recommended=e is recommended), None, standings.entries
        ),
        skipped=bare.skipped | standings.failures,
        chosen=chosen.name,
        choice=choice,
        threshold=model.threshold,
        metrics=metrics,
        auc_as_measured=measured.auc if lowered else None,
        curves=curves_of_main_classes(answers, positive),
        by_size=by_size(standings.entries, standings.orders),
        against_references={name: found for name, found in references.items() if found},
        better=rivals_of(tested, [entry for entry in standings.entries if entry is not chosen]) if recommended else [],
        doubts=doubts_about(problem.target.name, metrics, reliance, prepared.findings) if recommended else [],
        reliance=reliance,
        sites=by_site(answers, cohort.sites, positive) if cohort.sites else [],
        completeness=by_completeness(pooled, cohort, model.model.features, positive),
        subgroups=subgroups_of(prepared, problem.rows, pooled, positive),
        comparators=comparators_of(prepared, problem.rows, pooled, positive),
        zones=zones,
        card=card,
        steering=_steering(chosen, metrics.auc) if recommended else None,
        never_found=[] if positive is not None else _never_found(tested),
        alerts=alerts_of(model, tested),
        sample_size=_sample_size(problem, metrics.auc.value if recommended and metrics.auc else None),
        holdout=try_on_holdout(prepared.held_out, problem, model, saved.get(CARD)) if prepared.held_out else None,
    )
    return replace(result, models=_predictors(result, standings, saved)), tested.aucs


def describe_circular(standings: Standings, defining: list[str]) -> Circular:
    """What is stated of a contest that could also use the columns `defining`, which define its outcome."""
    chosen, _, picks = _choices(standings)
    return Circular(defining, chosen.candidate.title, try_picks(picks, finish(chosen)).stated_auc)


def _choices(standings: Standings) -> tuple[Entry, Choice, list[Entry]]:
    """The choice on all the splits, its reason, and the choice for each split."""
    problem = standings.own[0].problem
    entries = obedient(problem, standings.own)
    chosen, choice = choose(problem, entries, list(range(len(problem.plan.splits))))
    return chosen, choice, choose_for_each_fold(problem, entries)


def _finish_final(chosen: Entry, entry: Entry) -> Finished:
    return finish(entry, zoned=entry is chosen or entry.name == CARD)


def _tried(
    chosen: Entry, picks: list[Entry], saved: Finished, card: Entry | None, saved_card: Finished | None
) -> tuple[Tested, Tested | None]:
    """The whole procedure, and beside it any card as it is used on paper.

    `saved` and `saved_card` are the models of all the patients, of `chosen` and of `card`. Where the card is chosen,
    the procedure takes its decisions from the folds' cards, so that they agree with its table of cut-offs.
    """
    tested = try_picks(picks, saved, columns_of(chosen.final))
    if card is None or saved_card is None:
        return tested, None
    if chosen is not card:
        return tested, try_card(card, saved_card)
    cards = [card] * len(picks)
    exact = tested if picks == cards else try_picks(cards, saved)
    return tested.deciding_as(exact), exact if _is_complete(card) else try_card(card, saved)


def _is_complete(card: Entry) -> bool:
    """Whether every row has all the findings of every fold's card, so that adding up by hand changes nothing."""
    names = {feature.name for model in (card.final, *(fit.model for fit in card.fits)) for feature in model.features}
    return all(card.problem.cohort[name].known.all() for name in names)


def _gains_nothing(choice: Choice, procedure: Tested, card: Tested) -> bool:
    """Whether the card was passed over for its AUC, although choosing in each fold gives no higher AUC than it has."""
    passed_over = any(own.model == CARD and own.measure == "auc" for own in choice.passed_over)
    ours, theirs = card.stated_auc, procedure.stated_auc
    return bool(passed_over and ours and theirs and ours.value >= theirs.value)


def _card(standings: Standings, saved: Finished, chosen: Entry, on_paper: Tested) -> CardResult:
    entry = standings.card
    assert entry is not None
    card = describe_card(entry, standings, saved, on_paper)
    if entry is chosen:
        return card
    return replace(card, against_recommended=entry.problem.difference(on_paper.aucs, chosen.aucs))


def _steering(chosen: Entry, auc: Estimate | None) -> SteeringCost | None:
    if chosen.candidate.series != POINTS or not steering_keys(chosen.problem):
        return None
    return steering_cost(chosen, unsteered_aucs(chosen.problem, chosen.candidate.size), auc)


def _predictors(stage: StageResult, standings: Standings, saved: dict[str, Finished]) -> dict[str, Predictor]:
    """The card and the chosen model get their zones, and the figures that are stated of them."""
    problem = with_ranges(standings.own[0].problem, [own.model for own in saved.values()])

    def predictor(_: None, entry: Entry) -> Predictor:
        stated = stage if entry.name == stage.chosen else stage.card if entry.name == CARD else None
        return predictor_of(replace(entry, problem=problem), saved[entry.name], stage.stage, stated)

    return {model.name: model for model in run(predictor, None, standings.own)}


def _never_found(tested: Tested) -> list[int]:
    answers = tested.answers
    return np.setdiff1d(answers.y, answers.y[answers.decided == answers.y]).tolist()


def _sample_size(problem: Problem, auc: float | None) -> SampleSize | None:
    if problem.n_classes != 2:
        return None
    n_patients = count_patients(problem.patients)
    n_cases = min(count_patients(problem.patients[problem.y == label]) for label in (0, 1))
    return sample_size(n_patients, min(n_cases, n_patients // 2), count_parameters(problem.cohort), auc)
