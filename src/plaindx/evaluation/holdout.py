"""The saved models on the rows of `design.holdout`."""

from dataclasses import replace

from plaindx.cohort.columns import Rows
from plaindx.cohort.participants import Participants
from plaindx.evaluation.card import answers_of
from plaindx.evaluation.comparators import against_score
from plaindx.evaluation.cutoffs import cutoff_table
from plaindx.evaluation.finishing import Finished
from plaindx.evaluation.problem import Problem, outcomes_of
from plaindx.evaluation.subgroups import breakdown, by_completeness
from plaindx.evaluation.zones import zones_of
from plaindx.results.analysis import Holdout
from plaindx.results.card import Zones
from plaindx.results.groups import Breakdown, Comparator
from plaindx.scoring.answers import Answers
from plaindx.scoring.curves import curves_of_main_classes
from plaindx.scoring.metrics import measure


def subgroups_of(prepared: Participants, rows: Rows, answers: Answers, positive: int | None) -> list[Breakdown]:
    """A breakdown by each of the study's subgroup columns. `answers.rows` count among these `rows` of the cohort."""
    return [breakdown(answers, column.take(rows), positive) for column in prepared.subgroups.values()]


def comparators_of(prepared: Participants, rows: Rows, answers: Answers, positive: int | None) -> list[Comparator]:
    """Each of the study's existing scores beside the model, likewise. With many classes there are none."""
    if positive is None:
        return []
    return [against_score(answers, prepared.cohort[name].take(rows), positive) for name in prepared.comparators]


def try_on_holdout(held_out: Participants, problem: Problem, chosen: Finished, card: Finished | None) -> Holdout | None:
    """How the chosen model and the card do on the held-out rows. None if none of those has an outcome."""
    rows, y, weights = outcomes_of(held_out, problem.target, problem.study)
    if not len(rows):
        return None
    cohort, positive = held_out.cohort.select(problem.cohort.columns).take(rows), problem.target.positive

    def zones(saved: Finished, answers: Answers) -> Zones | None:
        return zones_of(problem, saved, answers, saved.zones(answers.proba[:, positive or 0]), is_card=saved is card)

    answers = answers_of(chosen, cohort, y, positive, weights)
    found = Holdout(
        n_rows=answers.n_rows,
        n_patients=answers.n_patients,
        class_counts=answers.class_counts,
        metrics=measure(answers, positive, chosen.threshold),
        curves=curves_of_main_classes(answers, positive),
        completeness=by_completeness(answers, cohort, chosen.model.features, positive),
        subgroups=subgroups_of(held_out, rows, answers, positive),
        comparators=comparators_of(held_out, rows, answers, positive),
        zones=zones(chosen, answers),
    )
    if card is None or positive is None:
        return found
    answers = answers_of(card.by_hand(), cohort, y, positive, weights)
    card_zones = zones(card, answers)
    return replace(
        found,
        zones=card_zones if chosen is card else found.zones,
        card_metrics=measure(answers, positive, card.threshold),
        card_zones=card_zones,
        card_cutoffs=cutoff_table(answers.of_class(positive), card.model.totals(cohort)[:, positive]),
    )
