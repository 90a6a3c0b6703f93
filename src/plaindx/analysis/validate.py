"""`dx.validate`: a saved model on another cohort."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from plaindx.analysis.saved import Validated
from plaindx.analysis.source import source_of, study_of
from plaindx.analysis.testing import study_for_testing
from plaindx.cohort.audit.entry import with_notes
from plaindx.cohort.columns import Column
from plaindx.cohort.encode import new_patients
from plaindx.cohort.participants import participants
from plaindx.document.validation import validation_verdict
from plaindx.errors import PlaindxError
from plaindx.evaluation.scope import rows_in_scope, within_scope
from plaindx.evaluation.validation import validate_model
from plaindx.export.model_file import load_model
from plaindx.prediction.predictor import Predictor
from plaindx.results.publishing import published
from plaindx.schema.frames import Frame
from plaindx.study import Study


def validate(
    model: Predictor | str | os.PathLike[str], table: Any, study: Study | str | None = None, **options: Any
) -> Validated:
    """Score a saved model on another cohort, and say whether it held.

    Args:
        model: A model, or the path of its file.
        table: A Polars or pandas frame, or the path of a file, that holds the model's findings and its outcome.
        study: A `Study`, or the path of a study file. What counts is how to read the table and its columns, who is
            included, the comparators, `patient_id`, `site`, `subgroups` and `min_cell_count`. Without an `include`
            or a `subset` of its own, those that the model was built under apply.
        **options: Additions to the study: any key of `[data]` or `[design]`.

    Returns:
        The results, which can show and save themselves. Their fields are the keys of results.json.
    """
    study = study_of(study, **options)
    predictor = (model if isinstance(model, Predictor) else load_model(model)).reading_with(study)
    source, target = source_of(table, study, raw=predictor.schema.records), predictor.target
    frame = Frame.of(source.frame)
    if target.name not in frame and not predictor.schema[target.name].formula:
        raise PlaindxError(f"Validation needs the outcome column {target.name!r}, which this table lacks.")
    cohort, applied = new_patients(frame, predictor.schema, (*predictor.model.features, target.feature), study.data)
    study, inherited, not_inherited = within_scope(predictor.study, _for_this_cohort(predictor, study, frame), frame)
    unknown = applied.doubted.get(target.name)
    _check_outcome(predictor, cohort[target.name], unknown is not None and unknown[rows_in_scope(study, frame)].any())
    applied.tallies.check()

    who = participants(frame, study, {target.name: (target, cohort[target.name])})
    found = validate_model(predictor, cohort, applied.doubted, who, study, source.provenance("validate", study))
    notes = [*source.notes, *applied.tallies.notes()]
    audit = with_notes(found.audit, notes, [*predictor.schema.records, *who.comparators])
    found = replace(found, audit=audit, inherited=inherited, not_inherited=not_inherited)
    if least := study.design.min_cell_count:
        found = replace(published(found, least), adjusted=None)
    inputs = source.files if isinstance(model, Predictor) else (*source.files, Path(model).absolute())
    return Validated(**vars(replace(found, verdict=validation_verdict(found))), inputs=inputs)


def _check_outcome(predictor: Predictor, outcome: Column, has_unknown_values: bool) -> None:
    """An outcome that the model does not know is no missing value: with two classes, it means another coding."""
    feature = predictor.target.feature
    if not outcome.known.any() or (has_unknown_values and len(feature.levels) == 2):
        cause = "holds values that the model does not know" if has_unknown_values else "is empty"
        raise PlaindxError(
            f"The outcome column {feature.name!r} {cause}. Record it as one of "
            f"{', '.join(map(repr, feature.state_names))}, or give its codes in a study file."
        )


def _for_this_cohort(predictor: Predictor, study: Study, frame: Frame) -> Study:
    """The outcome is the model's own, by the model's horizon. Its patient id counts if the table has that column."""
    name, saved_id = predictor.target.name, predictor.study.design.patient_id
    asked = predictor.study.column(name).model_dump(include={"time", "horizon", "competing"}, exclude_none=True)
    columns = {other: own for other, own in study.columns.items() if own.role != "target"}
    outcome = study.column(name).model_dump(include={"time", "horizon", "competing", "prevalence"}, exclude_none=True)
    study = study_for_testing(study.model_copy(update={"columns": columns}), frame.names)
    settings = study.model_dump(exclude_defaults=True)
    formula = {} if name in frame else {"formula": predictor.schema[name].formula}
    settings.setdefault("columns", {})[name] = asked | outcome | formula
    if saved_id and saved_id in frame and not (study.design.patient_id or study.design.one_row_each):
        settings.setdefault("design", {})["patient_id"] = saved_id
    return Study.from_dict(settings)
