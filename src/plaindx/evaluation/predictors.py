"""The models of all the patients, as they are saved."""

from collections.abc import Sequence
from dataclasses import replace

from plaindx.cohort.columns import Number
from plaindx.cohort.encode import schema_for
from plaindx.evaluation.entry import Entry
from plaindx.evaluation.finishing import Finished
from plaindx.evaluation.problem import Problem
from plaindx.evaluation.scope import scope_to_save
from plaindx.evaluation.zones import for_model_file
from plaindx.prediction.predictor import Predictor
from plaindx.prediction.profile import Profile
from plaindx.results.analysis import StageResult
from plaindx.results.card import CardResult
from plaindx.schema.record import Schema
from plaindx.scoring.metrics import Metrics
from plaindx.scoring.model import Model, columns_of
from plaindx.study import Study

_RATES = ("sensitivity", "specificity", "ppv", "npv")
_OF_TARGET = {"label", "time", "horizon", "competing", "rule_out", "rule_in"}


def predictor_of(entry: Entry, saved: Finished, stage: str, stated: StageResult | CardResult | None) -> Predictor:
    """An entry's finished model with all that it needs for new patients, and the figures `stated` of it, if any are."""
    problem, model, metrics = entry.problem, saved.model, stated.metrics if stated else None
    rows = problem.plan.everyone
    cohort = problem.part(rows, model)
    return Predictor(
        name=entry.name,
        model=model,
        target=problem.target,
        calibration=saved.shift,
        policy=problem.policy,
        threshold=saved.threshold,
        profile=Profile.of(cohort, problem.y[rows], problem.n_classes, model.features),
        study=_for_new_patients(problem, columns_of(model)),
        stage=stage,
        auc=metrics.auc.value if metrics and metrics.auc else entry.auc,
        schema=schema_for(cohort, (*model.features, problem.target.feature)),
        prevalence=() if problem.weights is None else tuple(problem.shares(weighted=True).tolist()),
        zones=for_model_file(stated.zones if stated else None),
        must_not_miss=saved.alerts,
        stated=_figures(metrics, problem.target.positive) if metrics else {},
    )


def with_ranges(problem: Problem, models: Sequence[Model]) -> Problem:
    """The problem with the ranges of these models' numbers in its schema, so that each is worked out once."""
    numbers = [f for model in models for f in model.features if isinstance(problem.cohort.columns.get(f.name), Number)]
    cohort = problem.cohort.select(dict.fromkeys(f.name for f in numbers)).take(problem.rows[problem.plan.everyone])
    schema = Schema(problem.cohort.schema.records | schema_for(cohort, numbers).records)
    return replace(problem, cohort=replace(problem.cohort, schema=schema))


def _figures(metrics: Metrics, positive: int | None) -> dict[str, float]:
    """The held-out figures that a validation sets beside its own."""
    estimates = {"accuracy": metrics.accuracy, "calibration_slope": metrics.calibration_slope}
    if positive is not None:
        estimates |= {name: getattr(metrics.per_class[positive], name) for name in _RATES}
    limits = {"auc_low": metrics.auc.low, "auc_high": metrics.auc.high} if metrics.auc else {}
    return limits | {name: own.value for name, own in estimates.items() if own}


def _for_new_patients(problem: Problem, columns: list[str]) -> Study:
    """What a model needs of its study: how to show its columns, how to read its outcome, and whom it is meant for."""
    study, target = problem.study, problem.target.name
    kept = {name: study.column(name).model_dump(include={"label", "cost", "stage"}) for name in columns}
    kept[target] = study.column(target).model_dump(include=_OF_TARGET) | {"role": "target"}
    design, needed = scope_to_save(study, problem.personal)
    kept |= {name: kept.get(name, {}) | settings for name, settings in needed.items()}
    design |= study.design.model_dump(include={"patient_id", "stages"})
    return Study.from_dict({"design": design, "columns": kept})
