"""The four pages before a run: the table, the outcome, the columns and the audit."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, g, redirect, render_template, request, url_for

from plaindx.app.failure import Failure
from plaindx.app.fields import FIELDS, text_of
from plaindx.app.jobs import looking
from plaindx.app.pages.common import IN_PROJECT, column_names, overview, result, running
from plaindx.app.pages.settings import chosen_columns
from plaindx.cohort.audit.entry import AuditEntry
from plaindx.document import audit as wording
from plaindx.errors import PlaindxError
from plaindx.study import Study

pages = Blueprint("setup", __name__, url_prefix=IN_PROJECT)
_LISTED, _MOST_ENTRIES = 100, 100
_AUDITED_AT_ONCE = 500_000  # Cells. Auditing a larger table after every change to a column would hold the user up.


@pages.get("/table")
def table() -> str:
    study = None
    try:
        study = g.project.study
        read = overview(study)
    except PlaindxError as error:
        return render_template("table.html", study=study, read=None, failure=Failure.of(error))
    notes = [(note, wording.found_text(AuditEntry.of_note(note))) for note in read.notes]
    return render_template("table.html", study=study, read=read, notes=notes, failure=None)


@pages.get("/outcome")
def outcome() -> str:
    study = g.project.study
    outcomes = result(running().workers.quick, "Reading the outcome", looking.outcomes, study)
    return render_template("outcome.html", study=study, outcomes=outcomes, **_listing(study))


@pages.get("/columns")
def columns() -> str:
    study, found = g.project.study, None
    listing, read = _listing(study), overview(study)
    if study.targets and read.n_rows * len(read.names) <= _AUDITED_AT_ONCE:
        with suppress(Failure):  # The audit's own page says why.
            found = _audited(study)
    return render_template("columns.html", study=study, audit=found, **listing)


def _audited(study: Study) -> looking.Audit:
    return result(running().workers.quick, "Auditing the table", looking.audit, study)


@pages.post("/columns/editor")
def editor() -> dict[str, str]:
    """The settings of the chosen columns. Where they differ, a control shows None."""
    study, names = g.project.study, chosen_columns()
    texts = {key: {text_of(key, getattr(study.column(name), key)) for name in names} for key in FIELDS["columns"]}
    shared = {key: own.pop() if len(own) == 1 else None for key, own in texts.items()}
    return {"html": render_template("editor.html", study=study, names=names, shared=shared)}


def _listing(study: Study) -> dict[str, Any]:
    """The columns that match the search `q`, and a look at those of one `page` of them."""
    names, labels = column_names(study), overview(study).labels
    labels = {name: study.column(name).label or labels.get(name, "") for name in names}
    words = request.args.get("q", "").casefold().split()
    matching = [name for name in names if all(word in f"{name} {labels[name]}".casefold() for word in words)]
    last = max(len(matching) - 1, 0) // _LISTED
    page = min(max(request.args.get("page", 0, int), 0), last)
    shown = matching[page * _LISTED :][:_LISTED]
    glimpses = result(running().workers.quick, "Reading the columns", looking.glimpses, study, shown)
    listing = {"matching": matching, "glimpses": glimpses, "labels": labels, "page": page, "last": last}
    return {"listing": listing | {"first": page * _LISTED + 1}, "names": names}


@pages.get("/audit")
def audit() -> Any:
    study = g.project.study
    if not study.targets:
        return redirect(url_for(".outcome"))
    names, found, failure = column_names(study), None, None
    try:
        found = _audited(study)
    except Failure as error:
        failure = error
    return render_template(
        "audit.html", study=study, names=names, audit=found, failure=failure, wording=wording, most=_MOST_ENTRIES
    )
