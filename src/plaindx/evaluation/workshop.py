"""Shaping a card: its figures under one steering after another, without the rest of an analysis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from plaindx.cohort.columns import Numbers
from plaindx.cohort.prepare import Prepared
from plaindx.errors import PlaindxError, suggest
from plaindx.evaluation.card import describe_card, try_card
from plaindx.evaluation.contest import Contest, Standings, hold_contests
from plaindx.evaluation.finishing import finish
from plaindx.evaluation.predictors import predictor_of
from plaindx.evaluation.problem import Problem, problem_for
from plaindx.evaluation.target import check_steering, usable_columns
from plaindx.evaluation.variants import steering_keys, unsteered_card
from plaindx.points.learner import CARD, fit_card
from plaindx.points.score import PointsScore
from plaindx.points.steering import Steering
from plaindx.prediction.predictor import Predictor
from plaindx.results.card import CardResult
from plaindx.scoring.differences import Difference
from plaindx.scoring.learner import Training
from plaindx.study import Study


class CardWorkshop:
    """The card of one target and stage, which can be built and tested again quickly under other constraints.

    The first card does each fold's costly work, which later ones reuse. Whatever changes the table or the folds, such
    as a column's role or `cuts`, needs a new workshop on a newly prepared cohort. Use it from one thread at a time.

    Args:
        prepared: The audited cohort.
        study: The study that it was prepared with.
        target: The name of a two-class target. By default the first.
        stage: By default the last.
    """

    def __init__(self, prepared: Prepared, study: Study, target: str | None = None, stage: str | None = None) -> None:
        target, self._stage = target or next(iter(prepared.targets)), stage or list(prepared.stages)[-1]
        for kind, name, known in (("target", target, prepared.targets), ("stage", self._stage, prepared.stages)):
            if name not in known:
                raise PlaindxError(f"The study has no {kind} {name!r}. {suggest(name, known)}")
        if prepared.targets[target].positive is None:
            raise PlaindxError(f"A card needs two classes, and {target!r} has more. Name one with positive.")
        whole = problem_for(prepared, prepared.targets[target], study)
        if whole is None or not (columns := usable_columns(prepared, target, self._stage)):
            raise PlaindxError(f"There are too few patients or findings to test a card for {target!r}.")
        self._problem = whole.using(columns)
        self._trainings: dict[int | None, Training] = {}
        self._fitters: dict[str, Callable[[Training], PointsScore]] = {}
        self._last_aucs: Numbers = np.empty(0)

    def card(self, study: Study | None = None, *, quickly: bool = False) -> tuple[CardResult, Predictor]:
        """The card's figures and the card itself, as a full analysis gives them, without `others`.

        Args:
            study: It may differ from the workshop's in `require`, `direction`, `max_lines`, `max_points`,
                `max_findings`, the target's thresholds and zones, and `variants_tried`.
            quickly: Whether to leave `steering` None. It needs the unsteered cards, which take as long as this one.
        """
        problem = replace(self._problem, study=study or self._problem.study)
        check_steering(problem.cohort, problem.target, problem.study)
        steering = Steering.of(problem.study, problem.target.positive)
        fitter = self._fitters.setdefault(repr(steering), partial(fit_card, steering=steering))
        with threadpool_limits(1):  # As in an analysis.
            standings = self._tested(problem, fitter)
            entry = replace(standings.entries[0], problem=problem)
            if steering_keys(problem) and not quickly:
                standings = replace(standings, unsteered_aucs=self._tested(problem, unsteered_card).entries[0].aucs)
            saved = finish(entry)
            card = describe_card(entry, standings, saved, try_card(entry, saved))
        self._last_aucs = entry.aucs
        return replace(card, steering=None) if quickly else card, predictor_of(entry, saved, self._stage, card)

    def against(self, fold_aucs: Sequence[float]) -> Difference | None:
        """The AUC of the last card built, less that of a model with these AUCs in the same splits."""
        return self._problem.difference(self._last_aucs, np.array(fold_aucs, float))

    def _tested(self, problem: Problem, fitter: Callable[[Training], PointsScore]) -> Standings:
        """The cards of this fitter in every split. None is fitted twice."""
        # The fitter carries the steering. In the contest's study, it would have unsteered cards fitted as well.
        plain = {"columns": {problem.target.name: problem.settings}, "models": Study().models}
        problem = replace(problem, study=problem.study.model_copy(update=plain))
        candidate = replace(CARD, fit=lambda on: on.once(fitter))
        return hold_contests([Contest(problem, [candidate], extras=False, trainings=self._trainings)])[0]
