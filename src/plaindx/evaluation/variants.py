"""Scores beside the main ones: those that nobody steered, and cards that do without a finding."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from plaindx.cohort.columns import Number, Numbers
from plaindx.counting.tasks import run
from plaindx.evaluation.problem import Problem
from plaindx.points.learner import fit_card, fit_detailed
from plaindx.points.score import PointsScore
from plaindx.points.steering import Steering
from plaindx.scoring.auc import auc
from plaindx.scoring.learner import Training
from plaindx.scoring.model import columns_of

MOST_OTHERS = 3
_MOST_TRIED = 5
_MOST_ROWS = 50_000


def steering_keys(problem: Problem) -> list[str]:
    """The study's keys that constrain the card of this problem."""
    limits = problem.study.models.model_dump(include={"max_lines", "max_points", "max_findings"}, exclude_defaults=True)
    columns = {name: problem.study.column(name) for name in problem.cohort.columns}
    wishes = (
        (name, key) for name in columns for key in ("require", "direction", "cuts") if getattr(columns[name], key)
    )
    return [*(f"models.{key}" for key in limits), *(f"columns.{name}.{key}" for name, key in wishes)]


def unsteered_card(on: Training) -> PointsScore:
    """The card of these rows under none of the study's constraints."""
    return fit_card(*_unsteered(on))


def unsteered_aucs(problem: Problem, size: int) -> Numbers:
    """In each split, the AUC of the detailed score of at most `size` findings under none of the study's constraints."""
    return np.array(run(_unsteered_auc, (problem, size), range(len(problem.plan.splits))))


def _unsteered_auc(shared: tuple[Problem, int], split: int) -> float:
    problem, size = shared
    (on, steering), rows = _unsteered(problem.training(split)), problem.plan.splits[split].test
    score = fit_detailed(on, size, steering)
    return auc(problem.y[rows], score.predict_proba(problem.part(rows, score)), problem.weights_of(rows))


def _unsteered(on: Training) -> tuple[Training, Steering]:
    """These rows without their declared cuts, and the steering that constrains nothing."""
    free = {c.name: Number(c.name, c.numbers) for c in on.cohort if isinstance(c, Number) and c.cuts}
    if free:
        on = replace(on, cohort=replace(on.cohort, columns=on.cohort.columns | free))
    return on, Steering(positive=Steering.of(on.study, on.positive).positive)


def card_without(problem: Problem, on: Training, column: str) -> PointsScore:
    """The card of these rows that obeys the problem's study and does not use this column."""
    return fit_card(on, Steering.of(problem.study, on.positive), [column])


def other_cards(problem: Problem, on: Training, card: PointsScore) -> dict[str, PointsScore]:
    """Cards that seem to do as well on the training rows with other findings, by the finding that each does without.

    The costliest findings are tried first, and then those worth the most points.
    """
    rows = np.arange(0, len(on.y), 1 + len(on.y) // _MOST_ROWS)
    cohort, y = on.cohort.take(rows), on.y[rows]
    bar, found = auc(y, card.predict_proba(cohort)) - problem.study.design.margin, {}
    for column in list(_dispensable(problem, card))[:_MOST_TRIED]:
        other = card_without(problem, on, column)
        if set(columns_of(other)) - set(columns_of(card)) and auc(y, other.predict_proba(cohort)) >= bar:
            found[column] = other
        if len(found) == MOST_OTHERS:
            break
    return found


def _dispensable(problem: Problem, card: PointsScore) -> Iterator[str]:
    worth = {f.source: float(np.ptp(table[1:])) for f, table in zip(card.features, card.form.tables, strict=True)}
    ranked = sorted(worth, key=lambda name: (-(problem.study.column(name).cost or 0), -worth[name]))
    return (name for name in ranked if not problem.study.column(name).require)
