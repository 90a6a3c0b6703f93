"""A table becomes a cohort: a training table by inferring its schema, and new patients by applying a saved one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Numbers
from plaindx.cohort.feature import Feature, status_name
from plaindx.counting.tasks import run, workers
from plaindx.errors import PlaindxError
from plaindx.levels import Level
from plaindx.reading.notes import Note
from plaindx.schema.apply import Applied, apply
from plaindx.schema.derive import with_formulas
from plaindx.schema.frames import Coded, Frame, Measured
from plaindx.schema.infer import infer as infer_column
from plaindx.schema.infer import is_tick_box
from plaindx.schema.measures import measure_of
from plaindx.schema.ranges import suspect_codes, with_ranges
from plaindx.schema.record import ColumnRecord, Schema
from plaindx.study import DataSettings, Study

NOT_MEASURED, MEASURED = "not measured", "measured"
_THREADED_ROWS = 20_000
_NO_STUDY = Study.model_construct()


class _Job(NamedTuple):
    frame: Frame
    study: Study
    guess: bool


def encode(data: Any, study: Study | None = None, names: Iterable[str] | None = None, *, infer: bool = True) -> Cohort:
    """Encode the named columns, or all that the study does not ignore, with its formulas. Dates are left out.

    With `infer`, text is cleaned as in a file, and numbers that look like codes become categories.
    Without it, as for estimators, a column's type is its kind unless the study says otherwise.
    """
    study = study or _NO_STUDY
    frame = with_formulas(data, study)
    names = [name for name in frame.names if study.column(name).role != "ignore"] if names is None else list(names)
    with workers(jobs=1 if frame.n_rows < _THREADED_ROWS or frame.lazy else None):
        encoded = run(_encode_column, _Job(frame, study, infer), names)
    columns: dict[str, Column] = {}
    for _, column, _ in encoded:
        if column is not None:
            columns[column.name] = column
            if study.column(column.name).missing_as_value:
                if status_name(column.name) in names:
                    raise PlaindxError(
                        f"missing_as_value adds a column {status_name(column.name)!r}. Rename the one so named."
                    )
                is_ticked = isinstance(column, Category) and is_tick_box(column.levels)
                levels = ("no", "yes") if is_ticked else (NOT_MEASURED, MEASURED)
                columns[status_name(column.name)] = _was_measured(column.name, column.known, levels)
    schema = Schema({record.name: record for record, _, _ in encoded} | frame.inputs)
    return Cohort(columns, frame.n_rows, notes=tuple(note for *_, notes in encoded for note in notes), schema=schema)


def _encode_column(job: _Job, name: str) -> tuple[ColumnRecord, Column | None, list[Note]]:
    frame, study, guess = job
    record, values, notes = infer_column(frame, name, study, guess=guess)
    settings = study.column(name)
    if isinstance(values, Coded):
        return record, Category(name, values.codes, record.levels, values.ordered), notes
    if isinstance(values, Measured):
        return (
            record,
            Number(name, (lambda: _numbers(job, name)) if frame.lazy else values.numbers, settings.cuts),
            notes,
        )
    if settings.kind or settings.cuts or settings.levels or settings.role not in (None, "ignore"):
        raise PlaindxError(
            f"Column {name!r} holds dates, times or lists, which plaindx cannot use. "
            "Turn it into a number, such as an age in years, with a formula; or into a category."
        )
    return record, None, notes


def _numbers(job: _Job, name: str) -> Numbers:
    """A column that is known to hold numbers, read again."""
    values = infer_column(job.frame, name, job.study, guess=job.guess).values
    assert isinstance(values, Measured)
    return values.numbers


def _was_measured(name: str, known: Any, levels: tuple[Level, ...]) -> Category:
    return Category(status_name(name), known.astype(np.uint8) + 1, levels, recorded=name)


def schema_for(cohort: Cohort, features: Sequence[Feature]) -> Schema:
    """The schema that a model saves: the columns of its features, and those that their formulas read.

    A category keeps only its feature's levels. A number gets its ranges from the rows of `cohort`, unless the
    cohort's schema has them already.
    """
    records = dict(cohort.schema.records)
    valued = {feature.name: feature for feature in features if not feature.recorded}
    for name in dict.fromkeys(feature.source for feature in features):
        column, feature = cohort.columns.get(name), valued.get(name)
        record = records.get(name) or ColumnRecord(name, "number" if isinstance(column, Number) else "category")
        if not isinstance(column, Number):
            records[name] = record.with_levels(feature.levels if feature else ())
        elif not record.usual:
            records[name] = with_ranges(replace(record, kind="number", levels=(), codes={}), column.numbers)
    return Schema(records).select(feature.source for feature in features)


def schema_of_features(features: Sequence[Feature], study: Study | None = None) -> Schema:
    """For a model that was saved with no schema: its features' kinds and levels, and the study's missing codes.

    Its numbers have only the limits that their headings and thresholds give.
    """
    records = {}
    for feature in sorted(features, key=lambda feature: not feature.recorded):
        name, settings = feature.source, (study or _NO_STUDY).column(feature.source)
        # Such a model may have learned a sheet's 52% as 0.52. With a range, however wide, 52% is refused.
        cuts = feature.cuts
        limits = measure_of(name).limits_for(cuts[0], cuts[-1]) if cuts else None
        plausible = limits or ((-1e15, 1e15) if cuts and 0 < cuts[0] <= cuts[-1] < 1 else None)
        records[name] = ColumnRecord(
            name,
            "category" if feature.cuts is None else "number",
            settings.label,
            levels=() if feature.recorded else feature.levels,
            missing=settings.missing,
            plausible=plausible,
            suspect=suspect_codes(name, plausible, cuts[0], 5 * abs(cuts[-1])) if cuts else (),
        )
    return Schema(records).select(feature.source for feature in features)


def new_patients(
    data: Any, schema: Schema, features: Sequence[Feature], settings: DataSettings | None = None
) -> tuple[Cohort, Applied]:
    """A frame of new patients as a cohort with these features' columns, and the record of what was not believed.

    Nothing is refused here, since the frame may be one batch of a file. Call `check` on the sum of the tallies.
    """
    applied = apply(schema, data, dict.fromkeys(feature.source for feature in features), settings)
    columns: dict[str, Column] = {}
    for feature in features:
        name, values = feature.source, applied.values[feature.source]
        if isinstance(values, Measured):
            column: Column = Number(name, values.numbers)
        else:
            assert isinstance(values, Coded)
            column = Category(name, values.codes, tuple(values.values))
        if feature.recorded:  # A level that the model does not know was measured all the same.
            is_other = isinstance(column, Category) and applied.doubted.get(name, False)
            column = _was_measured(name, column.known | is_other, feature.levels)
        columns[feature.name] = column
    return Cohort(columns, applied.n_rows, schema=schema), applied
