"""The requests that change a study. Each changes only the keys that it names, so two tabs do not undo each other."""

import json
from functools import partial
from typing import Any

from flask import Blueprint, abort, g, request

from plaindx.app.fields import FIELDS, value_of
from plaindx.app.jobs import looking
from plaindx.app.pages.common import IN_PROJECT, addressed, column_names, result, running
from plaindx.app.projects import DICTIONARY, Project, receive
from plaindx.app.wording import beside_its_control
from plaindx.cohort.audit.entry import Remedy
from plaindx.errors import PlaindxError
from plaindx.study import Study

pages = Blueprint("settings", __name__, url_prefix=f"{IN_PROJECT}/settings")
_ABOUT_CELLS = {"kind", "cuts", "codes", "levels", "missing", "range", "formula"}
_LARGEST_STUDY = 2**25


def chosen_columns() -> list[str]:
    """The request's `columns`. They travel as JSON, since a form would change the line breaks in a name."""
    names = _json(request.form.get("columns", "[]"))
    return names if isinstance(names, list) and all(isinstance(name, str) for name in names) else abort(400)


@pages.post("/<any(data, design, models, columns):section>")
def change(section: str) -> dict[str, str]:
    """Set each key of this section that the form holds, for each of its `columns` if the section is theirs."""
    try:
        _change(section, addressed(), chosen_columns())
    except PlaindxError as refusal:
        raise PlaindxError(beside_its_control(str(refusal))) from None
    return {}


def _change(section: str, project: Project, names: list[str]) -> None:
    values = {key: value_of(section, key, request.form[key]) for key in FIELDS[section] if key in request.form}
    if section != "columns":
        project.change(
            {(section, key): value for key, value in values.items()}, _check_names if section == "design" else None
        )
        return
    study = project.study
    if "cuts" in values and "splits_outcome" in request.form:  # Its cases were one side of the old cut.
        values["positive"] = None
    changes: dict[tuple[str, ...], Any] = {(section, name, key): values[key] for name in names for key in values}
    if "role" in values and values["role"] != "target":
        former = set(names).intersection(study.targets)
        changes |= {(section, name, key): None for name in former for key in study.column(name).target_keys}
    if (stage := values.get("stage")) and stage not in study.design.stages:
        changes["design", "stages"] = [*study.design.stages, stage]
    if any(values.get(key) for key in _ABOUT_CELLS):
        project.change(changes, partial(_check_cells, names))
    else:
        project.change(changes, _check_names if values.keys() & {"time", "defined_by"} else None)


def _check_cells(names: list[str], study: Study) -> None:
    result(running().workers.quick, "Checking the columns", looking.check_columns, study, names)


def _check_names(study: Study) -> None:
    study.check_names(column_names(g.project.study))


@pages.post("/new-column")
def add_column() -> dict[str, str]:
    name, formula = request.form["name"].strip(), request.form["formula"].strip()
    if not (name and formula):
        raise PlaindxError("Give the new column a name and a formula.")
    if name in column_names(g.project.study):
        raise PlaindxError(f"There is a column {name!r} already. Choose another name.")
    g.project.change({("columns", name, "formula"): formula}, partial(_check_cells, [name]))
    return {}


@pages.post("/forget-column")
def forget_column() -> dict[str, str]:
    g.project.change({("columns", name): None for name in chosen_columns()})
    return {}


@pages.post("/cases")
def choose_cases() -> dict[str, str]:
    levels = [_json(level) for level in request.form.getlist("level")]
    positive = levels[0] if len(levels) == 1 else levels or None
    g.project.change({("columns", name, "positive"): positive for name in chosen_columns()})
    return {}


@pages.post("/answer")
def answer() -> dict[str, str]:
    """Settle a question of the file's reader. A decimal mark is settled for the form's column alone."""
    project, key, value = addressed(), request.form["key"], _json(request.form["value"])
    if key == "decimal" and (names := chosen_columns()):
        earlier = project.study.data.decimal
        value = (earlier if isinstance(earlier, dict) else {}) | dict.fromkeys(names, value)
    project.change({("data", key): value})
    return {}


@pages.post("/remedy")
def apply_remedy() -> dict[str, str]:
    key, value, names = request.form["key"], _json(request.form["value"]), chosen_columns()
    study = Remedy(key, tuple(value) if isinstance(value, list) else value, tuple(names)).applied(g.project.study)
    changes: dict[tuple[str, ...], Any] = {("columns", name, key): getattr(study.column(name), key) for name in names}
    g.project.change(changes or {("design", key): getattr(study.design, key)})
    return {}


@pages.post("/study")
def replace_study() -> dict[str, str]:
    if (request.content_length or 0) > _LARGEST_STUDY:
        raise PlaindxError("This file is too large to be a study. Choose a file that ends in .toml.")
    addressed().replace_study(request.get_data())
    return {}


@pages.post("/dictionary")
def add_dictionary() -> dict[str, str]:
    project = addressed()
    receive(request.stream, project.folder / DICTIONARY)
    project.change({("data", "dictionary"): DICTIONARY})
    return {}


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        abort(400)
