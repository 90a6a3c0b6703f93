"""What each command does. Each imports only what it needs, since start-up is most of a small job."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from plaindx.analysis.source import study_of
from plaindx.cli.running import say
from plaindx.errors import PlaindxError
from plaindx.export.files import check_replaceable, check_writable, file_hash, is_signed, replacing, signed
from plaindx.study import Study


def _study(
    study: Path | None, target: list[str] | None = None, ignore: list[str] | None = None, **options: Any
) -> Study:
    return study_of(study, target=target or (), ignore=ignore or (), **options)


def _show(results: Any, out: Path) -> None:
    from plaindx.report.terminal import print_summary

    print_summary(results)
    say(f"\nThe report is {out / 'report.html'}")


def _checked_folder(
    out: Path, command: str, about: Iterable[str], names: Sequence[str], study: Study, data: Path, *others: Path
) -> None:
    """Before the work starts. The table is hashed only where there are earlier results to compare it with."""
    from plaindx.analysis.folder import RESULTS, Question, check_folder
    from plaindx.analysis.saved import ADJUSTED

    sha256 = file_hash(data) if (out / RESULTS).exists() else None
    inputs = [Path(path) for path in (data, study.data.dictionary, *others) if path]
    saves_models = ADJUSTED in names or (command == "analyze" and not study.design.min_cell_count)
    check_folder(out, Question(command, tuple(about), data.name, sha256, saves_models=saves_models), names, inputs)


def _analysis(job: Any, command: str, data: Path, study: Study, out: Path) -> None:
    from plaindx.analysis.saved import ANALYSIS_FILES

    study.check_has_target()
    _checked_folder(out, command, study.targets, ANALYSIS_FILES, study, data)
    results = job(data, study)
    results.save(out)
    _show(results, out)


def demo(cohort: str, out: Path) -> None:
    from plaindx.analysis.demo import demo_source
    from plaindx.analysis.folder import Question, check_folder
    from plaindx.analysis.models import analyze
    from plaindx.analysis.saved import ANALYSIS_FILES

    source, study = demo_source(cohort)
    check_folder(out, Question("analyze", tuple(study.targets), source.name, source.sha256), ANALYSIS_FILES)
    results = analyze(source, study)
    results.save(out, {str(source.name): source.frame.write_csv})
    _show(results, out)


def analyze(data: Path, out: Path, **settings: Any) -> None:
    from plaindx.analysis.models import analyze

    _analysis(analyze, "analyze", data, _study(**settings), out)


def rules(data: Path, out: Path, **settings: Any) -> None:
    from plaindx.analysis.rules import analyze_rules

    _analysis(analyze_rules, "rules", data, _study(**settings), out)


def init(data: Path, out: Path, **settings: Any) -> None:
    from plaindx.analysis.rules import draft

    if out.exists():
        raise PlaindxError(f"{out} exists already. Remove it, or give another file with --out.")
    check_writable(out)
    text, findings = draft(data, _study(**settings))
    with replacing(out) as partial:
        partial.write_text(text, encoding="utf-8")
    for finding in findings:
        say(finding)
    table, study = (f'"{path}"' if " " in str(path) else path for path in (data, out))
    say(f"Wrote {out}. Edit it, then run: plaindx analyze {table} --study {study}")


def predict(model: Path, data: Path, out: Path, **settings: Any) -> None:
    from plaindx.document.predictions import meant_for, predictions_summary
    from plaindx.export.model_file import load_model
    from plaindx.export.predictions import holds_predictions, write_predictions

    if out.exists() and data.exists() and out.samefile(data):
        raise PlaindxError(f"--out would overwrite the input {data}. Give another file.")
    check_replaceable(out, "predictions", holds_predictions)
    predictor = load_model(model).reading_with(_study(**settings))
    written = write_predictions(predictor, data, out, needs_id=bool(settings["patient_id"]))
    for line in predictions_summary(written.rows, written.incomplete, written.blank, written.flagged, written.notes):
        say(line)
    if scope := meant_for(predictor.study):
        say(scope)
    say(f"The predictions are in {out}")


def validate(model: Path, data: Path, out: Path, adjust: bool, **settings: Any) -> None:
    from plaindx.analysis.saved import ADJUSTED, REPORT
    from plaindx.analysis.validate import validate
    from plaindx.export.model_file import load_model

    predictor, study = load_model(model), _study(**settings)
    if adjust and study.design.min_cell_count:
        raise PlaindxError("There is no adjusted model to save with a minimum cell count. Validate without adjusting.")
    _checked_folder(
        out, "validate", [predictor.target.name, predictor.name], [REPORT, *[ADJUSTED] * adjust], study, data, model
    )
    results = validate(model, data, study)
    results.save(out, adjusted=adjust)
    _show(results, out)
    if adjust and results.adjusted:
        say(f"The model as adjusted to this cohort is {out / ADJUSTED}")


def check(data: Path, out: Path, score: list[str] | None, **settings: Any) -> None:
    from plaindx.analysis.check import check, scores_of
    from plaindx.analysis.saved import REPORT

    study = _study(**settings)
    names = scores_of(study, score or ())
    _checked_folder(out, "check", [*study.targets, *names], [REPORT, "study.toml", "cutoffs.csv"], study, data)
    results = check(data, study, score=names)
    results.save(out)
    _show(results, out)


def paper(results: Path, out: Path) -> None:
    from plaindx.analysis.paper import paper

    paper(results, out)
    say(f"The manuscript is {out / 'manuscript.docx'}")


def export(model: Path, to: str, out: Path) -> None:
    from plaindx.export.formats import export_model
    from plaindx.export.model_file import load_model

    check_replaceable(out, "a model's exports", is_signed)
    text = signed(export_model(load_model(model), to), "--" if to == "sql" else "//")
    with replacing(out, keep_earlier=True) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")
    say(f"Wrote {out}")
