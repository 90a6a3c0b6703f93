"""Shaping the card, and printing it."""

from typing import Any

from flask import Blueprint, Response, g, redirect, render_template, request, url_for

from plaindx.app.failure import Failure
from plaindx.app.fields import FIELDS, text_of
from plaindx.app.guard import PRINTED_PAGES
from plaindx.app.jobs import shaping
from plaindx.app.pages.common import IN_PROJECT, column_names, result, running, submit
from plaindx.app.pages.report import has_current_report, is_analysing, reported_study
from plaindx.app.projects import NotHere
from plaindx.errors import PlaindxError, suggest
from plaindx.study import Study

pages = Blueprint("card", __name__, url_prefix=IN_PROJECT)


def _asked(study: Study) -> tuple[str, str | None]:
    """The target and the stage that the address names. By default they are the first target and the last stage."""
    target, stage = request.args.get("target"), request.args.get("stage")
    return target if target in study.targets else study.targets[0], stage if stage in study.design.stages else None


def _shown(study: Study, reported: Study, *, quickly: bool = False) -> shaping.ShownCard:
    if study.design.min_cell_count:
        raise PlaindxError(
            "With a smallest count to publish, no model is kept, and so no card can be shaped. "
            "Clear that setting on the audit's page, shape the card, and then set it again."
        )
    if g.project.data_are_newer or not shaping.differs_only_in_card(study, reported):
        raise PlaindxError("The outcome, the patients or the columns have changed. Update the report first.")
    worker = running().workers.long
    shown = result(worker, "Building and testing the card", shaping.card, study, *_asked(study), quickly)
    g.project.saw_card(study)  # A card that is refused for its results was tried all the same.
    if isinstance(shown, str):
        raise PlaindxError(shown)
    return shown


@pages.get("/card")
def card() -> Any:
    study, reported = g.project.study, reported_study(g.project)
    if not (study.targets and reported) or is_analysing(g.project):
        return redirect(url_for("report.report"))
    (target, stage), is_current = _asked(study), has_current_report(g.project, study)
    shown, failure = None, None
    try:
        shown = _shown(study, reported, quickly=True)
    except PlaindxError as error:
        failure = Failure.of(error)
    if shown and is_current:
        submit(running().workers.long, "Getting ready to shape the card", shaping.get_ready, study, target, stage)
    values = {"shown": shown, "failure": failure, "target": target, "stage": stage, "is_current": is_current}
    return render_template("card.html", study=study, choices=_choices(study, reported), **values)


def _choices(study: Study, reported: Study) -> list[tuple[str, str, str]]:
    """Each setting of a column that shapes the card, as its column, key and words. The newer ones come first."""
    found = []
    for name, own in study.columns.items():
        words = {
            "role": own.role == "ignore" and "dropped",
            "require": own.require and "required",
            "direction": own.direction and FIELDS["columns"]["direction"].choices[own.direction].lower(),
            "cuts": own.role != "target" and own.cuts and f"cut at {text_of('cuts', own.cuts)}",
        }
        found += [(name, key, text) for key, text in words.items() if text]
    return sorted(found, key=lambda c: getattr(study.column(c[0]), c[1]) == getattr(reported.column(c[0]), c[1]))


@pages.post("/card/require")
def require() -> dict[str, str]:
    """Require the finding whose name was typed, and bring it back if it was dropped."""
    study, name = g.project.study, request.form["finding"]
    if name not in (names := column_names(study)):
        raise PlaindxError(f"The table has no column {name!r}. {suggest(name, names)}")
    back = {("columns", name, "role"): None} if study.column(name).role == "ignore" else {}
    g.project.change({**back, ("columns", name, "require"): True})
    return {}


@pages.get("/card/page")
def page() -> Response:
    """The card alone, to print or, with `download`, to keep."""
    if not ((study := g.project.study).targets and (reported := reported_study(g.project))):
        raise NotHere
    response = Response(_shown(study, reported).page, headers={"Content-Security-Policy": PRINTED_PAGES})
    if "download" in request.args:
        response.headers["Content-Disposition"] = "attachment; filename=card.html"
    return response
