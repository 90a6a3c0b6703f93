"""The library's two ways from a frame to rules."""

import warnings
from collections.abc import Sequence
from typing import Any

from plaindx.cohort.audit.screen import unusable
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.encode import encode
from plaindx.cohort.selection import development_rows
from plaindx.counting.tasks import workers
from plaindx.errors import PlaindxError
from plaindx.rules.found import list_rules
from plaindx.rules.items import takes_part
from plaindx.rules.mined import MinedRules
from plaindx.rules.plan import plan_search, with_grid
from plaindx.rules.search import search
from plaindx.schema.derive import with_formulas
from plaindx.schema.frames import Frame
from plaindx.study import Study

Names = str | Sequence[str]


class AuditWarning(UserWarning):
    """The audit set columns aside, or found something in the table that needs a look."""


def mine_rules(
    table: Any,
    study: Study | None = None,
    *,
    target: Names = (),
    ignore: Names = (),
    seed: int | None = None,
    jobs: int | None = None,
) -> MinedRules:
    """Every rule that passes the thresholds, from a Polars or pandas frame. Most will be chance: see `short_list`.

    This is Ordonez's search: numbers are in the bins of their `cuts`, or else in thirds. Identifiers, names and free
    text are left out, as are rows that the study excludes or holds out. No column is checked for giving the outcome
    away.

    Parameters:
        table: A row per patient.
        study: The roles, cuts, groups and thresholds.
        target: Outcome columns, added to the study's.
        ignore: Columns to leave out, added to the study's.
        seed: Has no effect here, since the search is exhaustive.
        jobs: How many threads to use. By default, all cores.

    Returns:
        The table of rules, by goal and then in the order of the columns. If it is empty, its `reason` says why.
        Under a prevalence or a horizon it has `sample_confidence` and so on, and only `short_list` gives risks.
    """
    study = _completed(study, target=target, ignore=ignore, seed=seed)
    frame = with_formulas(table, study)
    study.check_names(frame.names)
    if not frame.n_rows:
        raise PlaindxError("The table is empty: it has no patients. Check the file, or the filter that made it.")
    with workers(jobs=jobs):
        return search(plan_search(_usable(frame, study), study, frame.names))


def short_list(
    table: Any,
    study: Study | None = None,
    *,
    target: Names = (),
    ignore: Names = (),
    seed: int | None = None,
    jobs: int | None = None,
) -> MinedRules:
    """The short list of `plaindx rules`: at most 200, best first, with their evidence and expected confidence.

    Evidence is only as good as the table, so this runs the audit, and gives what that finds as one `AuditWarning`.
    Numbers without declared cuts get their thresholds from the data.

    Parameters:
        table: A Polars or pandas frame.
        study: The roles, cuts, groups and thresholds, and how patients and sites are told apart.
        target: Outcome columns, added to the study's.
        ignore: Columns to leave out, added to the study's.
        seed: Draws the folds behind `expected_confidence`, and the row by which a patient with several is tested.
        jobs: How many threads to use. By default, all cores.

    Returns:
        The table of rules, with the columns that docs/rules.md describes. If it is empty, its `reason` says why.
    """
    from plaindx.cohort.prepare import prepare

    study = _completed(study, target=target, ignore=ignore, seed=seed)
    with workers(jobs=jobs):
        prepared = prepare(table, study)
        if texts := [entry.text for entry in prepared.findings if entry.level != "note"]:
            warnings.warn("\n".join(texts), AuditWarning, stacklevel=2)
        plan = with_grid(plan_search(prepared.cohort, study), prepared.cohort)
        return list_rules(plan, None, prepared.follow_up).short_list


def _completed(study: Study | None, **changes: Any) -> Study:
    if not isinstance(study, Study | None):
        raise PlaindxError(f"study must be a Study, not {study!r}. Use Study.load, or name the outcome with target=.")
    study = (study or Study.model_construct()).updated(**changes)
    if not study.with_role("target", "either"):
        raise PlaindxError('No target is named. Pass target="COLUMN", or give a column role = "target" in the study.')
    return study


def _usable(frame: Frame, study: Study) -> Cohort:
    if any(study.column(name).time for name in study.targets):
        from plaindx.cohort.prepare import prepare  # It works out the outcome by the horizon.

        return prepare(frame, study).cohort
    subset = study.design.subset
    cohort = encode(frame, study, [name for name in frame.names if takes_part(name, study) or name in subset])
    if dated := [name for name in subset if name not in cohort.columns]:
        raise PlaindxError(f"The subset's column {dated[0]!r} holds dates or lists. Make it text.")
    if subset or study.design.include or study.design.holdout:
        cohort = development_rows(cohort, frame, study)
    return cohort.select(c.name for c in cohort if not unusable(c, study.column(cohort.source(c.name)), cohort.n_rows))
