"""All that is asked about the targets: a comparison of models at each stage of each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from plaindx.bayes.dependence import dependence_of
from plaindx.catalogue import candidates_for
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Target
from plaindx.cohort.prepare import Prepared
from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.evaluation.contest import Contest, Standings, hold_contests
from plaindx.evaluation.describe import describe_target
from plaindx.evaluation.finishing import classes_not_to_miss
from plaindx.evaluation.problem import Problem, problem_for
from plaindx.evaluation.stage import describe_circular, describe_stage
from plaindx.points.learner import CARD
from plaindx.points.steering import Steering
from plaindx.results.analysis import DependenceMap, StageResult, TargetResult, Weighting
from plaindx.results.reasons import Skipped
from plaindx.scoring.learner import REFERENCE, Candidate
from plaindx.study import Study

_MAPPED = 30  # Findings in the dependence map.
_MOST_MAPPED_ROWS = 200_000


def check_target(prepared: Prepared, target: Target, study: Study) -> None:
    """Refuse settings that make no sense for this target, before any work is done."""
    settings, n_classes = study.column(target.name), len(target.classes)
    watched = classes_not_to_miss(target.name, target.classes, settings)
    for key in ("threshold", "prevalence", *(() if watched else ("min_sensitivity",))):
        if target.positive is None and getattr(settings, key):
            raise PlaindxError(
                f"The target {target.name!r} has {n_classes} classes, so {key} has no meaning yet. "
                "Name the class to detect with positive."
            )
    if prepared.comparators and all(other.positive is None for other in prepared.targets.values()):
        raise PlaindxError(
            f"The comparator {prepared.comparators[0]!r} is one score, and {target.name!r} has {n_classes} classes. "
            "Name the class that the score detects with the target's positive."
        )
    if all(candidate.family == REFERENCE for candidate in _asked_for(study, n_classes, 1)[0]):
        raise PlaindxError(
            f"models.compare leaves no model to recommend for {target.name!r}. Add one such as 'points': the "
            "references are never recommended, and a card needs two classes."
        )
    check_steering(prepared.cohort.select(prepared.predictors), target, study)


def check_steering(predictors: Cohort, target: Target, study: Study) -> None:
    """Refuse constraints on the scores that contradict each other."""
    steering = Steering.of(study, target.positive)
    steering.check(predictors, len(target.classes))
    if target.positive is not None:
        steering.check_card(predictors)


def usable_columns(prepared: Prepared, target: str, stage: str) -> list[str]:
    """The columns of a stage that did not go into the definition of a target."""
    return [name for name in prepared.stages[stage] if prepared.cohort.source(name) not in prepared.defined_by[target]]


@dataclass(frozen=True, eq=False)
class _Stage:
    """One stage of one target. `circular` is its contest with the columns that define the outcome, if it has any."""

    bare: StageResult
    contest: Contest | None
    circular: Contest | None


def evaluate_targets(
    prepared: Prepared, study: Study, meanwhile: Callable[[], object], after_folds: Callable[[], None]
) -> list[TargetResult]:
    """Compare models at every stage of every target, and give all their figures.

    This thread calls `meanwhile` while other workers begin on the folds, and `after_folds` once those are done.
    """
    problems = [problem_for(prepared, target, study) for target in prepared.targets.values()]
    stages = [_stage(prepared, problem, name) for problem in problems if problem for name in prepared.stages]
    contests = [contest for stage in stages for contest in (stage.contest, stage.circular) if contest]
    standings = dict(zip(contests, hold_contests(contests, meanwhile), strict=True))
    after_folds()
    described = iter(run(_describe, (prepared, standings), stages, label="Testing the choice of model"))
    results = []
    for target, problem in zip(prepared.targets.values(), problems, strict=True):
        result = describe_target(prepared, target)
        if problem is None:
            results.append(replace(result, stages=[StageResult(*own, "too_small") for own in prepared.stages.items()]))
        else:
            results.append(_with_stages(result, problem, [next(described) for _ in prepared.stages]))
    return results


def _asked_for(study: Study, n_classes: int, n_columns: int) -> tuple[list[Candidate], list[Candidate]]:
    candidates, too_slow = candidates_for(study, n_columns)
    return [candidate for candidate in candidates if n_classes == 2 or candidate.name != CARD.name], too_slow


def _stage(prepared: Prepared, whole: Problem, name: str) -> _Stage:
    def contest(columns: list[str]) -> tuple[Contest, dict[str, Skipped]]:
        candidates, too_slow = _asked_for(whole.study, whole.n_classes, len(columns))
        if whole.n_classes == 2 and CARD not in candidates:
            candidates = [CARD, *candidates]
        return Contest(whole.using(columns), candidates), {
            c.name: Skipped("too_wide", c.most_columns) for c in too_slow
        }

    offered, columns, circular = prepared.stages[name], usable_columns(prepared, whole.target.name, name), None
    if len(columns) < len(offered):
        circular = contest(offered)[0]
        circular = replace(circular, candidates=[c for c in circular.candidates if c.family != REFERENCE], extras=False)
    main, skipped = contest(columns) if columns else (None, {})
    return _Stage(StageResult(name, columns, "no_findings", skipped=skipped), main, circular)


def _describe(shared: tuple[Prepared, dict[Contest, Standings]], stage: _Stage) -> tuple[StageResult, Numbers | None]:
    (prepared, standings), bare = shared, stage.bare
    for contest in filter(None, (stage.contest, stage.circular)):
        if not standings[contest].own:
            name, failure = contest.problem.target.name, next(iter(standings[contest].failures.values()))
            raise PlaindxError(f"models.compare leaves no model to recommend for {name!r}. {failure.error}")
    if stage.circular:
        problem = stage.circular.problem
        defining = [name for name in prepared.defined_by[problem.target.name] if name in problem.cohort.columns]
        bare = replace(bare, circular=describe_circular(standings[stage.circular], defining))
    return describe_stage(bare, standings[stage.contest], prepared) if stage.contest else (bare, None)


def _with_stages(
    result: TargetResult, problem: Problem, described: list[tuple[StageResult, Numbers | None]]
) -> TargetResult:
    """Each stage gets its gain over the one before, and its saved models get those that are recommended later."""
    stages: list[StageResult] = []
    earlier: Numbers | None = None
    for place, (stage, aucs) in enumerate(described, 1):
        gain = None if earlier is None or aucs is None else problem.difference(aucs, earlier)
        later = tuple(other.recommended for other, _ in described[place:] if other.recommended)
        stages.append(replace(stage, gain=gain, models={n: replace(m, later=later) for n, m in stage.models.items()}))
        earlier = aucs
    return replace(
        result,
        design=problem.plan.design,
        policy=problem.policy,
        stages=stages,
        dependence=_dependence(problem),
        weighting=_weighting(problem),
    )


def _dependence(problem: Problem) -> DependenceMap:
    rows = np.arange(0, len(problem.y), 1 + len(problem.y) // _MOST_MAPPED_ROWS)
    found = dependence_of(problem.part(rows), problem.y[rows], problem.n_classes, _MAPPED)
    bits = [[None if math.isnan(cell) else cell for cell in row] for row in found.information.tolist()]
    return DependenceMap(list(found.names), bits)


def _weighting(problem: Problem) -> Weighting | None:
    if problem.weights is None or (positive := problem.target.positive) is None:
        return None
    sample, true = (float(problem.shares(weighted=weighted)[positive]) for weighted in (False, True))
    return Weighting(sample, true, problem.settings.prevalence is not None, problem.settings.horizon)
