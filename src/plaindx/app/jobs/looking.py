"""Looking at a table before any model is built: how it was read, its columns, its outcome and its audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from plaindx.app.jobs.table import prepared, source
from plaindx.app.scores import ScoreLine
from plaindx.errors import PlaindxError, suggest
from plaindx.levels import Level, level_text
from plaindx.reading.notes import Note
from plaindx.study import ColumnSettings, Study

_FIRST_ROWS, _FIRST_COLUMNS, _LONGEST_CELL = 6, 30, 40
_BARS, _LEVELS_NAMED = 16, 4


@dataclass(frozen=True)
class Overview:
    """A table as it was read. `first_rows` holds the first few cells of the first few columns, as text."""

    n_rows: int
    names: list[str]
    labels: dict[str, str]
    notes: tuple[Note, ...]
    first_rows: list[list[str]]


@dataclass(frozen=True)
class Glimpse:
    """One column at a glance.

    Attributes:
        kind: "number", "category" or "date"; or "fault", where `summary` says why its settings do not fit it.
        summary: Its range, or its first levels.
        bars: The rows in each bin or level.
        missing: The share of rows that have no value.
    """

    name: str
    kind: str
    summary: str = ""
    bars: list[int] = field(default_factory=list)
    missing: float = 0.0


@dataclass(frozen=True)
class Outcome:
    """A target's classes.

    Attributes:
        classes: Each level or side of the cut, with its rows and whether they count as cases.
        cut: For a number, where it is split.
        fault: Why it cannot be predicted as it is set, if so.
    """

    name: str
    classes: list[tuple[Level, int, bool]] = field(default_factory=list)
    cut: float | None = None
    fault: str | None = None


def overview(study: Study) -> Overview:
    """Read the table."""
    from plaindx.schema.frames import Frame

    read = source(study)
    frame = Frame.of(read.frame)
    corner = frame.data[:_FIRST_ROWS, :_FIRST_COLUMNS].rows()
    cells = [[_cell_text(cell)[:_LONGEST_CELL] for cell in row] for row in corner]
    return Overview(frame.n_rows, frame.names, read.labels, read.notes, cells)


def _cell_text(cell: Any) -> str:
    return "" if cell is None or cell != cell else f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def glimpses(study: Study, names: Sequence[str]) -> list[Glimpse]:
    """These columns, as the study has them read. One whose settings do not fit says so, and hides no other."""
    from plaindx.schema.derive import with_formulas
    from plaindx.schema.frames import Frame

    frame, fault = Frame.of(source(study).frame), "The table has no such column."
    try:
        frame = with_formulas(frame, study)
    except PlaindxError as error:
        fault = str(error)
    found = []
    for name in names:
        try:
            is_there = name in (frame.derived if study.column(name).formula and name not in frame else frame)
            found.append(_glimpse(frame, name, study) if is_there else Glimpse(name, "fault", fault))
        except PlaindxError as error:
            found.append(Glimpse(name, "fault", str(error)))
    return found


def check_columns(study: Study, names: Sequence[str]) -> None:
    """Refuse settings that do not fit these columns' cells."""
    for glimpse in glimpses(study, names):
        if glimpse.kind == "fault":
            raise PlaindxError(glimpse.summary)


def check_line(study: Study, line: ScoreLine, formula: str) -> None:
    """Refuse a line of a score that does not fit its column, in the words of the form and not of the formula."""
    names = [*overview(study).names, *study.columns]
    if line.column not in names:
        raise PlaindxError(f"The table has no column {line.column!r}. {suggest(line.column, names)}")
    name = max(names, key=len) + " as a line"
    trial = study.model_copy(update={"columns": study.columns | {name: ColumnSettings(formula=formula)}})
    if glimpses(trial, [name])[0].kind != "fault":
        return
    (own,) = glimpses(study, [line.column])
    if own.kind == "fault":
        raise PlaindxError(own.summary)
    remedy = (
        "Choose “is” or “is not”, with one of those" if own.kind == "category" else "Compare a number with a number"
    )
    raise PlaindxError(f"This does not fit {line.column!r}, which holds {own.summary or 'dates or nothing'}. {remedy}.")


def _glimpse(frame: Any, name: str, study: Study) -> Glimpse:
    import numpy as np

    from plaindx.document.formats import measured
    from plaindx.schema.frames import Coded, Measured
    from plaindx.schema.infer import infer

    record, values, _ = infer(frame, name, study)
    if isinstance(values, Coded):
        counts, levels = values.counts(), [level_text(level)[:_LONGEST_CELL] for level in record.levels[:_LEVELS_NAMED]]
        more = len(record.levels) - len(levels)
        summary = ", ".join(levels) + f" and {more:,} more" * bool(more)
        return Glimpse(name, "category", summary, counts[:_BARS].tolist(), 1 - counts.sum() / frame.n_rows)
    if not isinstance(values, Measured):
        return Glimpse(name, "date", missing=values.null_count() / frame.n_rows)
    if not len(known := values.numbers[np.isfinite(values.numbers)]):
        return Glimpse(name, "number", missing=1.0)
    summary = f"{measured(known.min().item())} to {measured(known.max().item())} {record.unit or ''}".strip()
    bars = np.histogram((known - known.min()) / (np.ptp(known) or 1), _BARS, (0, 1))[0]
    return Glimpse(name, "number", summary, bars.tolist(), 1 - len(known) / frame.n_rows)


def outcomes(study: Study) -> list[Outcome]:
    """The classes of each target, in all rows of the table."""
    frame, found = source(study).frame, []
    for name in study.targets:
        try:
            found.append(_outcome(frame, name, study))
        except PlaindxError as error:
            found.append(Outcome(name, fault=str(error)))
    return found


def _outcome(frame: Any, name: str, study: Study) -> Outcome:
    from plaindx.cohort.columns import count_states
    from plaindx.cohort.encode import encode
    from plaindx.cohort.roles import checked_target

    check_columns(study, [name])
    cohort = encode(frame, study, [name])
    target = checked_target(cohort[name], study, cohort.n_rows)
    feature = target.feature
    counts = count_states(cohort[name].states(feature), feature.n_states).tolist()
    levels = feature.state_names if feature.cuts else feature.levels
    is_case = [own == target.positive for own in target.class_of_state]
    classes = [own for own in zip(levels, counts, is_case, strict=True) if own[1]]
    return Outcome(name, classes, feature.cuts[0] if feature.cuts else None)


@dataclass(frozen=True)
class Audit:
    """The audit's entries, and what an analysis would work on.

    `unused` has each column that gives no predictor, with the audit's reason in a word or two if it set it aside.
    `n_held_out` counts the patients of the holdout, who are not among `n_patients`.
    """

    entries: list[Any]
    n_patients: int
    predictors: list[str]
    unused: dict[str, str]
    n_held_out: int


def audit(study: Study) -> Audit:
    """Audit the table, as an analysis does first."""
    found = prepared(study)
    used, reasons = set(map(found.cohort.source, found.predictors)), found.inferred["set_aside"]
    unused = {name: reasons.get(name, "") for name in (*found.names, *study.columns) if name not in used}
    return Audit(
        found.findings, found.n_patients, found.predictors, unused, found.held_out.n_patients if found.held_out else 0
    )
