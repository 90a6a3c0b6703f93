"""The jobs that write results into a project, each as its command would in the project's folder."""

from pathlib import Path

from plaindx.app.jobs.table import table_path
from plaindx.app.projects import EARLIER, PAPER, RESULTS, unused
from plaindx.app.wording import on_screen
from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.export.files import patiently
from plaindx.study import Study

PREDICTIONS = "predictions.csv"


def analyze(study: Study) -> None:
    """`plaindx analyze`. Results of another question, which the command would refuse to replace, move to `earlier/`."""
    from plaindx.analysis.folder import Question, check_folder
    from plaindx.analysis.models import analyze

    results = analyze(table_path(study), study)
    source, saves_models = results.provenance, bool(results.model_files())
    question = Question("analyze", tuple(study.targets), source.input, source.sha256, saves_models=saves_models)
    try:
        check_folder(Path(RESULTS), question, (), results.inputs)
    except PlaindxError:
        (aside := unused(Path(EARLIER, RESULTS))).parent.mkdir(exist_ok=True)
        patiently(Path(RESULTS).rename, aside)
        if Path(PAPER).exists():
            patiently(Path(PAPER).rename, aside / PAPER)
    run(lambda _, folder: results.save(folder), None, [RESULTS], label="Writing the report")


def write_paper() -> None:
    """`plaindx paper`."""
    from plaindx.analysis.paper import paper

    paper(RESULTS, PAPER)


def predict(study: Study, model: str) -> list[str]:
    """`plaindx predict`. Returns what the command says, in the app's words."""
    from plaindx.document.predictions import predictions_summary
    from plaindx.export.model_file import load_model
    from plaindx.export.predictions import write_predictions

    done = write_predictions(load_model(model).reading_with(study), Path(table_path(study)), Path(PREDICTIONS))
    said = predictions_summary(done.rows, done.incomplete, done.blank, done.flagged, done.notes)
    return [on_screen(line[:1].upper() + line[1:]) for line in said]


def validate(study: Study, model: str) -> list[str]:
    """`plaindx validate`, which also saves the model as adjusted to this cohort if there can be one."""
    from plaindx.analysis.validate import validate

    found = validate(model, table_path(study), study)
    found.save(RESULTS, adjusted=found.adjusted is not None)
    return []


def check(study: Study, score: str, out: str) -> None:
    """`plaindx check`, for the column `score` of this study."""
    from plaindx.analysis.check import check

    check(table_path(study), study, score=score).save(out)


def check_model(path: Path) -> None:
    """Refuse a file that holds no model."""
    from plaindx.export.model_file import load_model

    load_model(path)
