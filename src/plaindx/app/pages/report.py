"""Running the analysis, reading its report, and taking files away."""

import tempfile
import zipfile
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, g, render_template, send_file, url_for

from plaindx.app.guard import SAVED_PAGES
from plaindx.app.jobs import running as jobs
from plaindx.app.pages.common import IN_PROJECT, Pending, result, running
from plaindx.app.projects import EARLIER, PAPER, RESULTS, STUDY, NotHere, Project, fingerprint, parsed
from plaindx.app.workers import Job
from plaindx.study import Study

pages = Blueprint("report", __name__, url_prefix=IN_PROJECT)


def reported_study(project: Project) -> Study | None:
    """The settings of the project's results, if it has any."""
    path = project.folder / RESULTS / STUDY
    return parsed(path.read_bytes()) if path.exists() else None


def has_current_report(project: Project, study: Study) -> bool:
    """Whether its results are those of this study, and of its table as it is now."""
    reported = reported_study(project)
    return reported is not None and fingerprint(reported) == fingerprint(study) and not project.data_are_newer


def is_analysing(project: Project) -> bool:
    """Whether its analysis is running, or waiting to."""
    return (job := _analysis(project)) is not None and not job.ended.is_set()


def _analysis(project: Project) -> Job | None:
    return running().workers.long.get((project, "analysis"))


def files_of(project: Project, pattern: str) -> list[str]:
    """The relative names of the project's files that match a pattern."""
    return sorted(
        path.relative_to(project.folder).as_posix() for path in project.folder.glob(pattern) if path.is_file()
    )


def saved_models(project: Project) -> dict[str, str]:
    """A name for the file of each recommended model and of its card. Those on all findings come before the stages'.

    Where nothing predicts, the results hold a card but no recommended model, and that card is not offered.
    """
    found, pattern = {}, f"{RESULTS}/models/*/recommended"
    for name in (*files_of(project, f"{pattern}.json"), *files_of(project, f"{pattern}-*.json")):
        folder, _, rest = name.rpartition("/recommended")
        stage = rest.removesuffix(".json")[1:]
        about = folder.rpartition("/")[2] + f", at {stage}" * bool(stage)
        found[name] = f"The recommended model for {about}"
        if (project.folder / (card := f"{folder}/card{rest}")).exists():
            found[card] = f"The report’s card for {about}"
    return found


@pages.post("/run")
def run() -> dict[str, str]:
    """Start an analysis, in place of any that is running under other settings."""
    project, study, worker = g.project, g.project.study, running().workers.long
    study.check_has_target()
    if earlier := _analysis(project):
        worker.cancel(lambda job: job is earlier and job.arguments != (study,))
        worker.forget(lambda job: job is earlier)
    worker.submit((project, "analysis"), Job("Running the analysis", project.folder, jobs.analyze, (study,)))
    return {"go": url_for(".report")}


@pages.get("/report")
def report() -> str:
    project, job = g.project, _analysis(g.project)
    if job and is_analysing(project):
        raise Pending(job)
    study, reported = project.study, reported_study(project)
    models = saved_models(project)
    has_card = any(Path(name).name == "card.json" for name in models)
    is_current = has_current_report(project, study)
    if is_current and has_card:
        project.saw_card(study)
    return render_template(
        "report.html",
        study=study,
        reported=reported,
        is_current=is_current,
        failure=job and job.failure,
        has_card=has_card,
        models=models,
        earlier=files_of(project, f"{EARLIER}/*/report.html"),
    )


@pages.get("/manuscript")
def manuscript() -> str:
    if not reported_study(g.project):
        raise NotHere
    result(running().workers.long, "Writing the manuscript", jobs.write_paper)
    return render_template("manuscript.html")


@pages.get("/view/<path:name>")
def view(name: str) -> Response:
    """A saved page, such as a report, to be shown in a frame or a tab."""
    if not name.endswith(".html"):
        raise NotHere
    response = send_file(g.project.file(name), "text/html")
    response.headers["Content-Security-Policy"] = SAVED_PAGES
    return response


@pages.get("/download/<path:name>")
def download(name: str) -> Response:
    return send_file(g.project.file(name), "application/octet-stream", as_attachment=True)


@pages.get(f"/archive/<any({RESULTS}, {PAPER}):folder>")
def archive(folder: str) -> Any:
    packed = tempfile.TemporaryFile(dir=running().projects.root)  # noqa: SIM115 (closed once it is sent)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as files:
        for name in files_of(g.project, f"{folder}/**/*"):
            if not any(part.startswith(".") for part in Path(name).parts):
                files.write(g.project.file(name), name)
    packed.seek(0)
    return send_file(packed, "application/zip", as_attachment=True, download_name=f"{g.project.name}-{folder}.zip")
