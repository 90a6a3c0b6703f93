"""The Flask application: its pages, the headers of every answer, and what is shown in place of a page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, g, render_template, request
from jinja2 import StrictUndefined
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from plaindx.app import fields, guard
from plaindx.app.failure import Failure
from plaindx.app.pages import card, home, report, settings, setup, use
from plaindx.app.pages.common import Pending, Running
from plaindx.app.projects import LARGEST_UPLOAD, NotHere, Project, Projects
from plaindx.app.wording import on_screen, without_options
from plaindx.app.workers import Workers
from plaindx.document import formats
from plaindx.errors import PlaindxError
from plaindx.report.safe import printable

_LARGEST_FORM = 2**25  # It may name every column of a wide table.


def create_site(projects: Projects, workers: Workers, stop: Callable[[], None]) -> Flask:
    """The application. It checks no key, so it must be served behind `guard.guarded`. Quit calls `stop`."""
    site = Flask("plaindx.app", root_path=str(Path(__file__).parent))
    site.config.update(MAX_CONTENT_LENGTH=LARGEST_UPLOAD, MAX_FORM_MEMORY_SIZE=_LARGEST_FORM)
    site.extensions["plaindx"] = Running(projects, workers, stop)
    site.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    site.jinja_env.globals.update(FIELDS=fields.FIELDS, text_of=fields.text_of, LARGEST_UPLOAD=LARGEST_UPLOAD)
    site.jinja_env.filters |= {name: getattr(formats, name) for name in ("count", "plural", "percent", "signs")}
    site.jinja_env.filters |= {
        "printable": printable,
        "on_screen": on_screen,
        "without_options": without_options,
        "rendered": lambda html: Markup(printable(html)),
    }
    for module in (home, settings, setup, report, card, use):
        site.register_blueprint(module.pages)

    @site.url_value_preprocessor
    def find_project(_: str | None, values: dict[str, Any] | None) -> None:
        g.project = None
        if values and "project" in values:
            g.project = Project.named(projects.root, values.pop("project"))

    @site.url_defaults
    def stay_in_project(endpoint: str, values: dict[str, Any]) -> None:
        if g.get("project") and site.url_map.is_endpoint_expecting(endpoint, "project"):
            values.setdefault("project", g.project.name)

    @site.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(guard.HEADERS)
        response.headers.setdefault("Content-Security-Policy", guard.OWN_PAGES)
        return response

    site.register_error_handler(Pending, lambda wait: (render_template("busy.html", job=wait.job), 202))
    site.register_error_handler(Exception, lambda error: _refusal(site, error))
    return site


def _refusal(site: Flask, error: Exception) -> tuple[Any, int]:
    """A page, or for a request that a script sent, its message alone."""
    if isinstance(error, PlaindxError):
        failure, status = Failure.of(error), 422
    elif isinstance(error, NotHere):
        failure, status = Failure("There is no such project or file. It may have been deleted."), 404
    elif isinstance(error, HTTPException):
        failure, status = Failure(str(error.description)), error.code or 400
    else:
        site.logger.error("A request failed", exc_info=error)
        failure, status = Failure.of(error), 500
    if request.method == "POST":
        return {"error": printable(failure.message)}, status
    return render_template("failed.html", failure=failure), status
