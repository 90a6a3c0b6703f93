"""The commands and their help. The work is imported only when a command runs, which keeps `--help` quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from plaindx import __version__
from plaindx.cli import options as o

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Demo(StrEnum):
    heart = "heart"
    abdominal = "abdominal"


class Format(StrEnum):
    bif = "bif"
    dot = "dot"
    sql = "sql"


def _run(name: str, *, jobs: int | None = None, cluster: str | None = None, **arguments: Any) -> None:
    """Call the function of this name in `jobs`, with a command's arguments."""
    from plaindx.cli.running import perform

    def job() -> None:
        if name in ("analyze", "demo") and cluster is None:
            from plaindx.analysis.warming import start_spares

            start_spares(arguments.get("data"))  # They get ready while this process loads its own libraries.
        from plaindx.cli import jobs

        getattr(jobs, name)(**arguments)

    perform(job, jobs, cluster)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"plaindx {__version__}")
        raise typer.Exit


@app.callback()
def plaindx(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the rules and the smallest readable model that predict a diagnosis, and how well they will hold."""


@app.command()
def demo(
    cohort: Annotated[Demo, typer.Argument(help="Which simulated cohort.")] = Demo.heart,
    out: o.Folder = Path("demo"),
    jobs: o.Jobs = None,
) -> None:
    """Run the whole analysis on a simulated cohort."""
    _run("demo", **locals())


@app.command()
def init(
    data: o.Data,
    out: o.File = Path("study.toml"),
    target: o.Targets = None,
    ignore: o.Ignored = None,
    patient_id: o.PatientId = None,
    site: o.Site = None,
    study: o.StudyFile = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
) -> None:
    """Draft a commented study file to edit."""
    _run("init", **locals())


@app.command("rules", help="Find the rules alone, and write a report.")
@app.command("analyze", help="Find the rules and the simplest good model, test them, and write a report.")
def analyze(
    context: typer.Context,
    data: o.Data,
    out: o.Folder = Path("results"),
    target: o.Targets = None,
    ignore: o.Ignored = None,
    patient_id: o.PatientId = None,
    site: o.Site = None,
    study: o.StudyFile = None,
    seed: o.Seed = None,
    jobs: o.Jobs = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    min_cell_count: o.MinCellCount = None,
    cluster: o.Cluster = None,
) -> None:
    arguments = {name: value for name, value in locals().items() if name != "context"}
    _run(str(context.info_name), **arguments)


@app.command()
def predict(
    model: o.Model,
    data: o.Data,
    out: o.File = Path("predictions.csv"),
    patient_id: o.PatientId = None,
    study: o.StudyFile = None,
    jobs: o.Jobs = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
) -> None:
    """Give each patient's prediction, probabilities and reasons, as CSV or Parquet."""
    _run("predict", **locals())


@app.command()
def validate(
    model: o.Model,
    data: o.Data,
    out: o.Folder = Path("validation"),
    adjust: Annotated[
        bool, typer.Option("--adjust", help="Also save the model with its risks fitted to this cohort.")
    ] = False,
    patient_id: o.PatientId = None,
    site: o.Site = None,
    study: o.StudyFile = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    min_cell_count: o.MinCellCount = None,
) -> None:
    """Test a saved model on another cohort."""
    _run("validate", **locals())


@app.command()
def check(
    data: o.Data,
    out: o.Folder = Path("check"),
    target: o.Targets = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A score's column or formula. Repeatable.")
    ] = None,
    patient_id: o.PatientId = None,
    site: o.Site = None,
    study: o.StudyFile = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    min_cell_count: o.MinCellCount = None,
) -> None:
    """Test a published score or risk equation on your patients."""
    _run("check", **locals())


@app.command()
def paper(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder that a run wrote.")],
    out: o.Folder = Path("paper"),
) -> None:
    """Draft a manuscript in Word from saved results, with its figures, tables and a card to print."""
    _run("paper", **locals())


@app.command("app")
def open_app(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port. By default, any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    projects: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where projects are kept. [default: ~/plaindx]")
    ] = None,
) -> None:
    """Do the whole job in your browser. Nothing leaves this machine."""
    from plaindx.app.server import serve
    from plaindx.cli.running import mistakes_reported

    with mistakes_reported():
        serve(port, browser, projects)


@app.command()
def shortcut() -> None:
    """Put an icon on your desktop that starts the app."""
    from plaindx.cli.desktop import add_shortcut
    from plaindx.cli.running import mistakes_reported, say

    with mistakes_reported():
        say(f"To start the app, double-click {add_shortcut()}")


@app.command()
def export(
    model: o.Model,
    to: Annotated[Format, typer.Option(case_sensitive=False, help="The format to write.")],
    out: o.File,
) -> None:
    """Write a saved model in another tool's format."""
    _run("export", **locals())
