"""Using a model on other patients, and checking a published score on the project's own."""

import csv
import re
from functools import partial
from itertools import islice
from typing import Any

from flask import Blueprint, g, render_template, request, url_for

from plaindx.app.failure import Failure
from plaindx.app.fields import value_of
from plaindx.app.jobs import looking
from plaindx.app.jobs import running as jobs
from plaindx.app.pages.common import IN_PROJECT, addressed, column_names, result, running
from plaindx.app.pages.report import files_of, has_current_report, reported_study, saved_models
from plaindx.app.projects import CHECKS, MODELS, RESULTS, USES, Project, fingerprint, receive, safe_name, unused
from plaindx.app.scores import TESTS, ScoreLine, formula_of, quoted
from plaindx.errors import PlaindxError
from plaindx.study import Study

pages = Blueprint("use", __name__, url_prefix=IN_PROJECT)
_MODEL, _ADJUSTED = "model/model.json", "adjusted.json"
_MATCHED = ("codes", "unit", "missing", "range", "formula")
_ROWS_SHOWN = 8
_LONG_SHARE = re.compile(r"0\.\d{7,}")
_TITLES = {"predict": "Scoring the patients", "validate": "Validating the model"}


def _models(project: Project) -> dict[str, str]:
    """The name of each model to choose from, by its file."""
    adjusted = {
        name: f"{own.record['model']}, adjusted to {own.table}"
        for own in Project.all_in(project.folder / USES)
        if (project.folder / (name := f"{USES}/{own.name}/{RESULTS}/{_ADJUSTED}")).exists()
    }
    return (
        saved_models(project) | adjusted | {name: name.partition("/")[2] for name in files_of(project, f"{MODELS}/*/*")}
    )


@pages.get("/use")
def use() -> str:
    project, reported = g.project, reported_study(g.project)
    return render_template(
        "use.html",
        reported=reported,
        is_out_of_date=reported and not has_current_report(project, project.study),
        models=_models(project),
        uses=Project.all_in(project.folder / USES),
        checks=files_of(project, f"{CHECKS}/*/report.html"),
    )


@pages.post("/models")
def add_model() -> dict[str, str]:
    name = safe_name(request.args["name"])
    path = unused(g.project.folder / MODELS / "added") / name
    receive(request.stream, path)
    try:
        result(running().workers.quick, "Opening the model", jobs.check_model, path)
    except Failure:
        path.unlink()
        path.parent.rmdir()
        raise
    return {"go": url_for(".use", model=path.relative_to(g.project.folder).as_posix())}


@pages.post("/use/<any(predict, validate):job>")
def add_patients(job: str) -> dict[str, str]:
    """Keep the file beside a copy of the model, which a later run of the analysis then cannot change."""
    project, table, models = g.project, safe_name(request.args["name"]), _models(g.project)
    if (model := request.args.get("model")) not in models:
        raise PlaindxError("Choose a model first.")
    folder = project.folder / USES / f"{job}-{table.partition('.')[0]}"
    patients = Project.create(folder, table, request.stream, job=job, model=models[model])
    with project.file(model).open("rb") as file:
        receive(file, patients.folder / _MODEL)
    return {"go": url_for(".used", use=patients.name)}


@pages.get("/used")
def used() -> str:
    """The predictions or the validation for one file. They are worked out again only if its settings changed."""
    patients = Project.named(g.project.folder / USES, request.args["use"])
    study, record, failure = patients.study, patients.record, None
    if record.get("done") != (state := fingerprint(study)):
        job = jobs.predict if record["job"] == "predict" else jobs.validate
        try:
            said = result(running().workers.long, _TITLES[record["job"]], job, study, _MODEL, project=patients)
            patients.remember(done=state, said=said)
        except Failure as error:
            failure = error
    values = {"failure": failure, "folder": f"{USES}/{patients.name}", "first_rows": _first_predictions(patients)}
    adjusted = (patients.folder / RESULTS / _ADJUSTED).exists() and f"{values['folder']}/{RESULTS}/{_ADJUSTED}"
    return render_template("used.html", patients=patients, study=study, adjusted=adjusted, **values)


@pages.post("/used/match")
def match_column() -> dict[str, str]:
    """Say what the file calls a column of the model, and how to read its cells.

    It adds to what was said of that column before. With nothing said, all that is undone.
    """
    name, theirs = request.form["name"], request.form.get("theirs", "")
    values = {key: value_of("columns", key, request.form.get(key, "")) for key in _MATCHED}
    if theirs not in ("", name) and not values["formula"]:
        values["formula"] = quoted(theirs, '"')
    given = {key: value for key, value in values.items() if value}
    addressed().change({("columns", name, key): value for key, value in (given or values).items()})
    return {}


def _first_predictions(patients: Project) -> list[list[str]]:
    """The heading and the first rows of the predictions, if there are any."""
    if not (path := patients.folder / jobs.PREDICTIONS).exists():
        return [[]]
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = islice(csv.reader(file), 1 + _ROWS_SHOWN)
        return [[f"{float(cell):.3g}" if _LONG_SHARE.fullmatch(cell) else cell for cell in row] for row in rows]


def _score(project: Project) -> tuple[str, list[ScoreLine]]:
    name, lines = project.record.get("score", ("", [()] * 3))
    return name, [ScoreLine(*line) for line in lines]


@pages.get("/score")
def score() -> str:
    study, (name, lines) = g.project.study, _score(g.project)
    return render_template("score.html", study=study, names=column_names(study), name=name, lines=lines, tests=TESTS)


@pages.post("/score")
def save_score() -> dict[str, str]:
    """Keep the lines as they were typed. With `check`, go on to test them."""
    lines = [ScoreLine(*line) for line in zip(*map(request.form.getlist, ScoreLine._fields), strict=False)]
    g.project.remember(score=(request.form["name"].strip(), lines))
    if "check" not in request.args:
        return {}
    g.project.study.check_has_target()
    formula_of(lines, partial(result, running().workers.quick, "Checking a line", looking.check_line, g.project.study))
    return {"go": url_for(".checked", target=request.form.get("target"))}


def _with_score(project: Project) -> tuple[Study, str]:
    """The project's study with the score as a column and only one target, and the score's name."""
    study, (name, lines) = project.study, _score(project)
    study.check_has_target()
    name, taken = name or "Published score", set(column_names(study))
    while name in taken:
        name += " (as entered)"
    settings = study.model_dump(exclude_defaults=True)
    target = request.values.get("target") if request.values.get("target") in study.targets else study.targets[0]
    for other in set(study.targets) - {target}:
        settings["columns"][other]["role"] = "ignore"
    settings["columns"][name] = {"formula": formula_of(lines)}
    return Study.from_dict(settings), name


@pages.get("/score/checked")
def checked() -> Any:
    study, name = _with_score(g.project)
    out, failure = f"{CHECKS}/{safe_name(name).partition('.')[0]}-{fingerprint(study)[:6]}", None
    try:
        result(running().workers.long, "Checking the score", jobs.check, study, name, out)
    except Failure as error:
        failure = error
    return render_template("checked.html", name=name, folder=out, failure=failure)
