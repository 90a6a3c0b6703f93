"""The document of `plaindx analyze` and of `plaindx rules`."""

from collections.abc import Iterator

from plaindx.document import frame, methods, risks
from plaindx.document.audit import audit_section, audit_summary
from plaindx.document.blocks import Block, Bullets, Document, Paragraph, Section, Text, joined, strong
from plaindx.document.calculator import calculator_section
from plaindx.document.cohort import table_one_section
from plaindx.document.flow import flow_sections
from plaindx.document.formats import known, listed, plural, ratio
from plaindx.document.performance import AUC_MEANING, INTERVALS
from plaindx.document.risks import Risk
from plaindx.document.rules import best_rules, rules_section, rules_summary
from plaindx.document.rules_methods import rules_methods
from plaindx.document.stage import gains_table, model_section, verdict_section
from plaindx.document.task import Task, featured, n_candidates, names_of, tasks_of
from plaindx.document.verdict import Verdict, verdict_of
from plaindx.results.analysis import Results
from plaindx.results.reasons import UnusedSetting

_ENOUGH_IN_A_CLASS = 20
_LONGEST_TITLE = 70
_WHY_UNUSED = {
    "not_compared": "it steers only {models}, which this run did not compare",
    "not_recommended": "it steers only {models}, and another model is recommended",
    "needs_two_classes": "it is for an outcome with two classes",
    "needs_many_classes": "it is for an outcome with more than two classes",
    "column_unused": "that column is no predictor",
    "other_design": "sites or blocks set the folds",
    "no_repeat_visits": "no patient has two rows",
}


def analysis_document(results: Results) -> Document:
    """The whole report, and its summary for the terminal."""
    names, tasks = names_of(results), tasks_of(results)
    targets = listed(names.columns([target.name for target in results.targets]))
    if len(results.targets) > 1 and len(targets) > _LONGEST_TITLE:
        targets = plural(len(results.targets), "outcome")
    cohort = f"{methods.patients_of(results)}, {plural(n_candidates(results), 'finding')}"
    return Document(
        title=f"Rules for {targets}" if results.provenance.command == "rules" else f"What predicts {targets}",
        opening=frame.opening(results.provenance, cohort, results.study.design.min_cell_count),
        sections=list(_sections(results, tasks)),
        summary=list(_summary(results, tasks)),
        footer=frame.footer(results.provenance),
    )


def _sections(results: Results, tasks: list[Task]) -> Iterator[Section]:
    names, first = names_of(results), featured(tasks)
    compared = [task for task in tasks if task.stage.comparison]
    unused = [Paragraph(_unused(setting), "warning") for setting in results.unused_settings]
    if tasks:
        yield Section("verdict", "Verdict", [*_verdicts(results, tasks, first), *unused])
        yield risks.risks_section(_risks(results, tasks, first), results.audit)
    else:
        yield Section(
            "verdict", "The best rules", [*best_rules(results, names), *risks.audit_warning(results.audit), *unused]
        )
    if calculator := calculator_section(results, names):
        yield calculator
    yield from (model_section(task, task is first) for task in compared)
    yield rules_section(results, names)
    tables = [table_one_section(target.table_one, names, alone=len(results.targets) == 1) for target in results.targets]
    targets = [target.name for target in results.targets]
    flow = flow_sections(results.flow, targets, names, drawn=bool(tasks)) if results.flow else ()
    yield Section("cohort", "The cohort", [*flow, *tables, audit_section(results.audit, names)])
    models = methods.model_methods(compared) if compared else []
    paragraphs = [("Data", methods.data_methods(results)), *models, ("Rules", rules_methods(results, names))]
    yield frame.methods_section(results.provenance, paragraphs)


def _verdicts(results: Results, tasks: list[Task], first: Task | None) -> Iterator[Block]:
    for task in tasks:
        yield verdict_section(task, task is first or len(tasks) == 1)
        if len(task.target.stages) > 1 and task.stage is task.target.stages[-1]:
            yield gains_table(task.target, task.subject.question)
    if any(task.stage.metrics for task in tasks):
        yield Paragraph(
            f"{AUC_MEANING} Held-out patients are those whom the tested model had not seen. {INTERVALS}", "note"
        )


def _risks(results: Results, tasks: list[Task], first: Task | None) -> Iterator[Risk]:
    """Sample size goes by the task that is shortest of patients, and missing data by the one that starts unfolded."""
    if sized := [(size, task) for task in tasks if (size := task.stage.sample_size)]:
        size, task = min(sized, key=lambda pair: ratio(pair[0].at_hand, pair[0].needed) or 0)
        yield risks.sample_size_risk(size, task.heading * (len(tasks) > 1))
    else:
        counts = [n for target in results.targets for n in target.class_counts]
        yield risks.smallest_class_risk(counts, _ENOUGH_IN_A_CLASS, "Add patients, or merge rare classes.")
    yield risks.visits_risk(results.audit, results.n_rows, results.n_patients)
    doubts = [doubt for task in tasks for doubt in task.stage.doubts]
    yield risks.doubt_risk(results.audit, [target.name for target in results.targets], doubts, names_of(results))
    task = first or tasks[0]
    unknown = ratio(task.target.table_one.missing, results.n_patients)
    missing = risks.missing_risk(task.stage.completeness * task.predicts, unknown if known(unknown) else None)
    yield risks.with_suspect_codes(missing, results.audit, names_of(results))
    yield _elsewhere(results)


def _elsewhere(results: Results) -> Risk:
    design = results.study.design
    advice = "Before any use, test the saved model on another cohort: in the app’s last step, or with plaindx validate."
    if design.site:
        return Risk("Validation elsewhere", "caution", "Each site was tested on a model of the others.", advice)
    if design.holdout:
        return Risk("Validation elsewhere", "caution", f"Only in this table’s holdout ({design.holdout}).", advice)
    return Risk("Validation elsewhere", "bad", "Not done: every figure came from this one cohort.", advice)


def _unused(setting: UnusedSetting) -> str:
    why = _WHY_UNUSED[setting.reason].format(models=listed(setting.models) or "some models")
    return f"The setting {setting.key} had no effect: {why}."


def _summary(results: Results, tasks: list[Task]) -> Iterator[Section]:
    """The verdict comes last, where it stays on the screen."""
    names = names_of(results)
    if chosen := list(_chosen(results)):
        yield Section("chosen", "Chosen", [Bullets(chosen)])
    yield from audit_summary(results.audit, names)
    if results.unused_settings:
        yield Section("unused", "Settings with no effect", [Bullets(list(map(_unused, results.unused_settings)))])
    yield from rules_summary(results, names)
    if len(tasks) == 1:
        yield from _one_verdict(tasks[0])
    elif tasks:
        yield Section("verdict", "Verdict", [Bullets(list(map(_in_brief, tasks)))])


def _chosen(results: Results) -> Iterator[str]:
    names, chosen = names_of(results), results.inferred.get("rules", {})
    if cases := [names.question(t.name, t.classes, t.positive) for t in results.targets if t.positive is not None]:
        yield f"Counted as a case: {listed(cases)}."
    settings = [f"{key} = {chosen[key]:g}" for key in ("max_items", "min_support") if key in chosen]
    if settings:
        yield f"For the rules: {listed(settings)}. See study.toml."


def _one_verdict(task: Task) -> Iterator[Section]:
    """Its card, and then the verdict without its details."""
    verdict, card = verdict_of(task), task.stage.card
    if card and card.lines and task.predicts:
        lines = [
            (strong(plural(line.points, "point")), " if ", task.subject.names.condition(line.test))
            for line in card.lines
        ]
        yield Section("card", f"The card for {task.subject.question}", [Bullets(lines)])
    said = [*verdict.lead, *verdict.card, *verdict.remarks, *verdict.recap]
    yield Section("verdict", "Verdict", [Bullets([*_doubts(verdict), *said])])


def _in_brief(task: Task) -> Text:
    verdict = verdict_of(task)
    return joined([f"At {task.stage.stage}:" * (len(task.target.stages) > 1), *_doubts(verdict), *verdict.lead])


def _doubts(verdict: Verdict) -> list[Text]:
    return [strong(" ".join(verdict.doubts))] if verdict.doubts else []
