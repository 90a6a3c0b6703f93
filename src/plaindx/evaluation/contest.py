"""Every candidate, fitted and tested on the same folds. The folds of all targets and stages run side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from plaindx.catalogue import fit_all
from plaindx.cohort.columns import Numbers
from plaindx.counting.tasks import nothing, run
from plaindx.errors import PlaindxError
from plaindx.evaluation.entry import Entry, FoldFit
from plaindx.evaluation.problem import Problem
from plaindx.evaluation.sizes import ORDERED, AlongOrder, along_order
from plaindx.evaluation.variants import card_without, other_cards, steering_keys, unsteered_card
from plaindx.points.score import PointsScore
from plaindx.results.analysis import CARD
from plaindx.results.reasons import Skipped
from plaindx.scoring.auc import auc
from plaindx.scoring.learner import REFERENCE, Candidate, Training

_SPLITS_FOR_OTHER_CARDS = 10


@dataclass(frozen=True, eq=False)
class Contest:
    """Some candidates for one problem.

    Attributes:
        problem: What they predict, from what, and on which folds.
        candidates: What is fitted.
        extras: Whether to follow naive Bayes along its order, and to look for other cards.
        trainings: If given, each split's `Training` is kept here with all that was fitted to it, and is used again.
    """

    problem: Problem
    candidates: list[Candidate]
    extras: bool = True
    trainings: dict[int | None, Training] | None = None

    def training(self, split: int | None) -> Training:
        if self.trainings is None:
            return self.problem.training(split)
        if split not in self.trainings:
            self.trainings[split] = self.problem.training(split)
        return self.trainings[split]


@dataclass(frozen=True, eq=False)
class Standings:
    """What came of a contest.

    Attributes:
        entries: The candidates that could be fitted in every split.
        failures: The others, by name.
        orders: `along_order` in each split.
        unsteered_aucs: In each split, the AUC of the card that nobody steered. NaN if nobody steered the main one.
        other_cards: By the finding that it does without: a card of all the patients, and its AUC in each split. That
            is NaN in the splits that did not try it.
    """

    entries: list[Entry]
    failures: dict[str, Skipped]
    orders: list[AlongOrder]
    unsteered_aucs: Numbers
    other_cards: dict[str, tuple[PointsScore, Numbers]]

    @property
    def own(self) -> list[Entry]:
        """The entries without the references."""
        return [entry for entry in self.entries if entry.final is not None]

    @property
    def card(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == CARD), None)


class _Task(NamedTuple):
    """A contest's number, and a split or else None for all the patients. Cards are also tried `without` each column."""

    contest: int
    split: int | None
    without: tuple[str, ...] = ()


@dataclass
class _Done:
    """`fitted` has each candidate's error or else its `FoldFit`; for all the patients, its model."""

    fitted: dict[str, Any]
    order: AlongOrder = field(default_factory=list)
    unsteered_auc: float = np.nan
    without: dict[str, Any] = field(default_factory=dict)


def hold_contests(contests: Sequence[Contest], meanwhile: Callable[[], object] = nothing) -> list[Standings]:
    """Fit and test everything, on the threads or the cluster in force.

    Other cards can be tried only once the main card's findings are known, so each contest's last few splits wait.
    This thread calls `meanwhile` before it joins in.
    """
    first, waiting = [], []
    for number, contest in enumerate(contests):
        splits = range(len(contest.problem.plan.splits))
        has_card = contest.extras and any(candidate.name == CARD for candidate in contest.candidates)
        # An even number wait, so that two cores end together.
        n_first = max(len(splits) % 2, len(splits) - _SPLITS_FOR_OTHER_CARDS) if has_card else len(splits)
        first += [_Task(number, split) for split in (None, *splits[:n_first])]
        waiting += [_Task(number, split) for split in splits[n_first:]]
    done = _run(contests, first, "Comparing models", meanwhile)
    waiting = [task._replace(without=tuple(done[task.contest, None].without)) for task in waiting]
    done |= _run(contests, waiting, "Comparing models and cards") if waiting else {}
    return [
        _standings(contest, done[number, None], [done[number, s] for s in range(len(contest.problem.plan.splits))])
        for number, contest in enumerate(contests)
    ]


def _run(
    contests: Sequence[Contest], tasks: list[_Task], label: str, meanwhile: Callable[[], object] = nothing
) -> dict[tuple[int, int | None], _Done]:
    remote = all(contest.trainings is None for contest in contests)
    results = run(_fit, contests, tasks, label=label, remote=remote, meanwhile=meanwhile)
    return {(task.contest, task.split): result for task, result in zip(tasks, results, strict=True)}


def _fit(contests: Sequence[Contest], task: _Task) -> _Done:
    contest, split = contests[task.contest], task.split
    problem, on = contest.problem, contest.training(split)
    candidates = [c for c in contest.candidates if split is not None or c.family != REFERENCE]
    done = _Done(fit_all(candidates, on))
    card = done.fitted.get(CARD)
    if isinstance(card, PlaindxError):  # The study's constraints contradict each other.
        raise card
    if split is None:
        done.without = other_cards(problem, on, card) if card and contest.extras else {}
        return done
    rows = problem.plan.splits[split].test
    test = problem.part(rows)
    for candidate in candidates:
        if not isinstance(model := done.fitted[candidate.name], PlaindxError):
            done.fitted[candidate.name] = FoldFit.of(candidate, model, problem, split, on, test)

    def auc_of(other: PointsScore) -> float:
        return auc(problem.y[rows], other.predict_proba(test), problem.weights_of(rows))

    if card and steering_keys(problem):
        done.unsteered_auc = auc_of(on.once(unsteered_card))
    for column in task.without:
        main = done.fitted[CARD]
        done.without[column] = auc_of(card_without(problem, on, column)) if column in main.columns else main.auc
    if contest.extras and ORDERED in done.fitted:
        done.order = along_order(problem, split, on)
    return done


def _standings(contest: Contest, final: _Done, folds: list[_Done]) -> Standings:
    entries, failures = [], {}
    for candidate in contest.candidates:
        fits, model = [fold.fitted[candidate.name] for fold in folds], final.fitted.get(candidate.name)
        if errors := [fit for fit in (*fits, model) if isinstance(fit, PlaindxError)]:
            failures[candidate.name] = Skipped("failed", error=str(errors[0]))
        else:
            entries.append(Entry(contest.problem, candidate, fits, model))
    others = {
        column: (card, np.array([fold.without.get(column, np.nan) for fold in folds]))
        for column, card in final.without.items()
    }
    unsteered = np.array([fold.unsteered_auc for fold in folds])
    return Standings(entries, failures, [fold.order for fold in folds], unsteered, others)
