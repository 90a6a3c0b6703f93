"""Which rows a study covers: those that its include and subset keep and that have a site, and those it holds out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from plaindx.cohort.audit.headings import Heading, heading_of
from plaindx.cohort.audit.repeats import numbered
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Rows
from plaindx.cohort.flow import Step, count_patients
from plaindx.cohort.outcome import decoded
from plaindx.cohort.rare import FEWEST_PATIENTS, is_answer, without_levels
from plaindx.errors import PlaindxError, suggest
from plaindx.levels import Level, level_key, level_text, match_levels
from plaindx.schema.derive import evaluate
from plaindx.schema.formulas import Formula, equality
from plaindx.schema.frames import Frame
from plaindx.study import Study

MAX_SITES = 200
_HEADINGS_OF_PERSONS = (Heading.PATIENT_ID, Heading.ID, Heading.NAME, Heading.CONTACT)
_SET_ASIDE_AS_PERSONAL = ("identifier", "name", "address or contact", "free text")
_MOST_ANSWERS = 20  # A column of more different values is no question with a few answers.


def development_rows(cohort: Cohort, frame: Frame, study: Study) -> Cohort:
    """The rows of a whole table that the study keeps and does not hold out, for a job that runs no audit.

    `cohort` is `frame` encoded, and includes the columns of the subset.
    """
    kept = staying(selection_steps(cohort, frame, study), cohort.n_rows)
    return rows_of(cohort, np.flatnonzero(kept & ~held_out_rows(frame, study, kept)))


def selection_steps(table: Cohort, frame: Frame, study: Study) -> list[Step]:
    """Each condition that a row must meet, in order. A row that does not tell whether it meets one leaves."""
    design = study.design
    steps = [Step("include", text, rows_where(text, "design.include", frame, study)) for text in design.include]
    for name, wanted in design.subset.items():
        steps.append(Step("subset", name, _holds(table[name], decoded(wanted, study.column(name)))))
    if not (kept := staying(steps, table.n_rows)).any():
        keys = " and ".join(dict.fromkeys(step.reason for step in steps))
        raise PlaindxError(f"No row meets every condition of [design] {keys}. Remove or widen one.")
    if table.sites is not None and not table.sites.known[kept].all():
        steps.append(Step("no site", table.sites.name, table.sites.known))
        check_sites(rows_of(table.select(()), np.flatnonzero(kept)).sites)
    return steps


def staying(steps: list[Step], n_rows: int) -> Any:
    """Whether each row stays at every step."""
    return np.logical_and.reduce([np.ones(n_rows, bool), *(step.stays for step in steps)])


def rows_where(text: str, place: str, frame: Frame, study: Study) -> Any:
    """Whether the formula `text` is true of each row. `place` names its setting in messages."""
    return evaluate(Formula(text, place), frame, study, condition=True).fill_null(False).to_numpy()


def held_out_rows(frame: Frame, study: Study, kept: Any) -> Any:
    """Whether each row is among those `kept`, and in the study's holdout."""
    if (text := study.design.holdout) is None:
        return np.zeros(frame.n_rows, bool)
    held = rows_where(text, "design.holdout", frame, study) & kept
    if not held.any() or (held == kept).all():
        raise PlaindxError(
            f"The holdout `{text}` is true of {'every' if held.any() else 'no'} row in the study. It must set some "
            "rows apart for testing, and leave the others to learn from."
        )
    return held


def personal_columns(frame: Frame, study: Study, patients: Rows | None, set_aside: Mapping[str, str]) -> set[str]:
    """The columns by which the study's `include` and `subset` could give a person away.

    They are the site, ids, names and the like, and any column of which the study names a value that few patients have.
    `set_aside` says why the audit took columns for no predictors.
    """
    design = study.design
    if not (design.include or design.subset):
        return set()
    formulas = (*design.include, *(column.formula for column in study.columns.values() if column.formula))
    named = [pair for text in formulas for pair in Formula(text, "design.include").named_values()]
    named += [(name, level) for name, levels in design.subset.items() for level in levels]
    found = {name for name in frame.names if heading_of(name) in _HEADINGS_OF_PERSONS}
    found |= {name for name, reason in set_aside.items() if reason in _SET_ASIDE_AS_PERSONAL}
    found |= {name for name in (design.patient_id, design.site) if name}
    for name, value in named:
        if name not in found and _tells_of_few(name, value, frame, study, patients):
            found.add(name)
    return found


def _tells_of_few(name: str, value: Level, frame: Frame, study: Study, patients: Rows | None) -> bool:
    """Whether a few patients have this value, and it is no ordinary answer such as `yes` or grade 4."""
    try:
        holders = count_patients(patients, rows_where(equality(name, value), "design.include", frame, study))
    except PlaindxError:  # The column cannot hold such a value.
        return False
    return 0 < holders < FEWEST_PATIENTS and not (is_answer(value) and frame.series(name).n_unique() <= _MOST_ANSWERS)


def _holds(column: Column, wanted: tuple[Level, ...]) -> Any:
    if isinstance(column, Category):
        codes, levels = column.codes, column.levels
    else:
        codes, values = column.ranked()
        levels = tuple(values.tolist())
    places = match_levels(wanted, levels)
    if None in places:
        absent = level_text(wanted[places.index(None)])
        hint = suggest(absent, map(level_text, levels)) if len(levels) <= 20 else "Check its spelling."
        raise PlaindxError(f"subset asks for {absent!r} in {column.name!r}, which no row has. {hint}")
    keys = set(map(level_key, wanted))
    return np.array([False, *(level_key(level) in keys for level in levels)]).take(codes)


def rows_of(table: Cohort, rows: Rows) -> Cohort:
    """These rows of a whole table, with their patients numbered from 0 and only their own sites.

    Unlike `Cohort.take`, this leaves lazy numbers to be read at each use.
    """
    if len(rows) < table.n_rows:
        columns = {column.name: _part(column, rows) for column in table}
        table = replace(table.select(()).take(rows), columns=columns, positions=rows)
    return replace(
        table,
        patients=None if table.patients is None else numbered(table.patients),
        sites=table.sites and replace(without_levels(table.sites, table.sites.counts() == 0), ordered=False),
    )


def _part(column: Column, rows: Rows) -> Column:
    if isinstance(column, Category) or not column.lazy:
        return column.take(rows)
    return Number(column.name, lambda: column.numbers.take(rows), column.cuts)


def check_sites(sites: Category | None) -> None:
    """Refuse sites that cannot be held out in turn."""
    if sites is None:
        return
    if len(sites.levels) < 2:
        raise PlaindxError(
            f"The site column {sites.name!r} has {'a single site' if sites.levels else 'no values'} in the rows "
            "studied, so no site can be held out. Leave the site option out, or add another site's patients."
        )
    if len(sites.levels) > MAX_SITES or len(sites.levels) == len(sites.codes):
        raise PlaindxError(
            f"The site column {sites.name!r} has {len(sites.levels):,} different values. Sites need several patients "
            f"each, and the limit is {MAX_SITES:,}. Name the column that holds the hospital."
        )
