"""From a table and a study to what an analysis works on: encoded once, audited, with every column's part settled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from plaindx.cohort.audit.entry import with_notes
from plaindx.cohort.audit.predictors import PredictorAudit
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category
from plaindx.cohort.participants import Enrolment, Participants
from plaindx.cohort.roles import defining_columns
from plaindx.cohort.selection import personal_columns
from plaindx.errors import PlaindxError
from plaindx.levels import level_text
from plaindx.reading.notes import Note
from plaindx.schema.record import Schema
from plaindx.study import Study


@dataclass(frozen=True, eq=False)
class Prepared(Participants):
    """The participants of a study, whose `cohort` also holds the predictors that passed the audit.

    Attributes:
        predictors: The columns that models and rules may use.
        stages: For each stage, its own predictors and the earlier ones. Without stages there is one, "all".
        defined_by: For each target, the columns that went into it: by the study's word, or through formulas.
        labels: What the study or the file calls each column that is in use.
        inferred: What was decided without the study saying so, as the results' study.toml records it.
        names: Every column of the table.
        personal: The columns on which no condition of the study may go into a model file.
    """

    predictors: list[str]
    stages: dict[str, list[str]]
    defined_by: dict[str, tuple[str, ...]]
    labels: dict[str, str]
    inferred: dict[str, Any]
    names: list[str]
    personal: set[str]

    @property
    def schema(self) -> Schema:
        """How each column of `cohort` was read. It holds no level that the audit dropped."""
        return self.cohort.schema


def prepare(data: Any, study: Study, notes: Iterable[Note] = (), labels: Mapping[str, str] | None = None) -> Prepared:
    """Audit a table for a `study`, and return what an analysis works on.

    `data` is a Polars, pandas or lazy frame. `notes` and `labels` are what reading its file gave.
    Raises PlaindxError if the study does not fit the table, or if no honest analysis of it is possible.
    """
    enrolment = Enrolment(data, study)
    audit = PredictorAudit(enrolment.table, enrolment.development, enrolment.targets, study, enrolment.set_aside)
    found = enrolment.participants(audit.kept)
    cohort, used = found.cohort, found.cohort.columns
    stages = _stages(cohort.select(audit.kept), study, audit.set_aside)
    _check_overlap(found, list(audit.kept))

    entries = with_notes([*audit.entries, *found.findings], (*notes, *cohort.notes), used)
    schema = _schema_in_use(cohort)
    named = {name: study.column(name).label or (labels or {}).get(name) for name in (*used, *found.subgroups)}
    common: dict[str, Any] = {
        "predictors": list(audit.kept),
        "stages": stages,
        "defined_by": {name: defining_columns(study, name) for name in found.targets},
        "labels": {name: label for name, label in named.items() if label},
        "inferred": _inferred(found, audit.set_aside, study),
        "names": enrolment.frame.names,
        "personal": personal_columns(enrolment.frame, study, enrolment.table.patients, audit.set_aside),
    }

    def completed(part: Participants, **own: Any) -> Prepared:
        own["cohort"] = replace(part.cohort, notes=(), schema=schema)
        return Prepared(**vars(part) | common | own)

    return completed(found, findings=entries, held_out=found.held_out and completed(found.held_out))


def _stages(predictors: Cohort, study: Study, set_aside: Mapping[str, str]) -> dict[str, list[str]]:
    order = study.design.stages
    if not predictors.columns:
        reasons = ", ".join(f"{name!r} ({reason})" for name, reason in list(set_aside.items())[:8])
        cause = f"Set aside: {reasons}." if reasons else "Every column is a target, is ignored or has another part."
        remedy = "Give columns a stage" if order else 'Add findings, or give a column role = "predictor"'
        raise PlaindxError(f"No usable predictor is left. {cause} {remedy} in the study.")
    if unusable := [name for name in study.models.prior if name not in predictors.columns]:
        raise PlaindxError(f"[models] prior names {unusable[0]!r}, which no model may use. List only predictors.")
    if not order:
        return {"all": list(predictors.columns)}
    stage_of = {name: study.column(predictors.source(name)).stage for name in predictors.columns}
    if order[0] not in stage_of.values():
        raise PlaindxError(f"The first stage, {order[0]!r}, has no usable predictor. Give it one, or remove it.")
    return {stage: [name for name in stage_of if stage_of[name] in order[: i + 1]] for i, stage in enumerate(order)}


def _check_overlap(found: Participants, predictors: list[str]) -> None:
    """Refuse a table whose outcomes and findings stand in different rows, which would look as if nothing predicts."""
    for name in found.targets:
        has_outcome = found.cohort[name].known
        if not any((found.cohort[other].known & has_outcome).any() for other in predictors):
            raise PlaindxError(
                f"No row has both a value of {name!r} and a finding: they stand in different rows, as in an export "
                "with a row per visit or event. Join each patient's rows into one, and run again."
            )


def _schema_in_use(cohort: Cohort) -> Schema:
    records = dict(cohort.schema.select(map(cohort.source, cohort.columns)).records)
    for column in cohort:
        if isinstance(column, Category) and not column.recorded and records[column.name].levels != column.levels:
            records[column.name] = records[column.name].with_levels(column.levels)
    return Schema(records)


def _inferred(found: Participants, set_aside: Mapping[str, str], study: Study) -> dict[str, Any]:
    two_classes = {name: target for name, target in found.targets.items() if target.positive is not None}
    record = {
        "patient_id": None if study.design.patient_id else found.patient_id,
        "positive": {name: level_text(target.classes[target.positive or 0]) for name, target in two_classes.items()},
        "set_aside": dict(set_aside),
        "kinds": {column.name: "category" if isinstance(column, Category) else "number" for column in found.cohort},
    }
    return {key: value for key, value in record.items() if value is not None}
