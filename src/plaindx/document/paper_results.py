"""The prose of a manuscript's results: who took part, and the verdicts told as findings, without their advice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plaindx.document import tested
from plaindx.document.blocks import Block, Paragraph, Section, Table, joined
from plaindx.document.card import card_at_a_glance
from plaindx.document.check import check_verdict
from plaindx.document.cohort import table_one
from plaindx.document.flow import flow_figure
from plaindx.document.formats import count, count_of, plural, total
from plaindx.document.frame import cohort_size
from plaindx.document.names import Names
from plaindx.document.paper_displays import Displays, as_paragraph, for_paper, taken
from plaindx.document.stage import gains_table
from plaindx.document.task import Task, analysed, featured, names_of, tasks_of
from plaindx.document.validation import validation_verdict
from plaindx.document.verdict import verdict_of, weighting_sentences
from plaindx.results.analysis import Results, TargetResult
from plaindx.results.check import Check
from plaindx.results.validation import Validation

Found = Results | Validation | Check
_ROWS_ON_A_PAGE = 40
_AGE_OR_SEX = re.compile(r"(age|sex|gender)(?![a-z])", re.IGNORECASE)


def participants(found: Found, tables: list[Table], displays: Displays) -> list[Block]:
    """How many took part, their flow, and one table of them. The other `tables` of patients go to the supplement.

    If the first is longer than a page, it goes there too, and the main text describes only the findings in use.
    """
    target = found.targets[0].name if isinstance(found, Results) else found.target
    flow = [flow_figure(found.flow, target, Names(found.study, found.labels, found.units))] if found.flow else []
    main, rest = tables[:1], tables[1:]
    task = featured(tasks_of(found)) if isinstance(found, Results) else None
    if task and len(tables[0].rows) > _ROWS_ON_A_PAGE and (short := _findings_in_use(task)):
        main, rest = [short], tables
    shown, cited = displays.numbered([*flow, *main])
    described = f"The patients are described below ({cited})." * bool(cited)
    further = displays.supplied("Participants", rest, "a fuller description")
    return [Paragraph(joined([*cohort_sentences(found), described, further])), *shown]


def _findings_in_use(task: Task) -> Table | None:
    """Table 1 of just age, sex and the findings of the model and of its card, if those are not all of its columns."""
    whole, card = task.target.table_one, task.stage.card
    used = {own.column for own in task.stage.reliance} | {line.column for line in (card.lines if card else ())}
    columns = tuple(own for own in whole.columns if own.name in used or _AGE_OR_SEX.match(own.label or own.name))
    if len(columns) in (0, len(whole.columns)):
        return None
    table = table_one(replace(whole, columns=columns, columns_omitted=0), task.subject.names)
    return replace(table, notes=joined([table.notes, "The other findings are described in the supplement."]))


def cohort_sentences(found: Found) -> Iterator[str]:
    """How many patients had a known outcome, and how many were cases; the same for a holdout."""
    if isinstance(found, Results):
        for target in found.targets:
            yield from _cohort_of(found, target)
        return
    subject, size = tested.subject_of(found), cohort_size(found.n_rows, found.n_patients)
    if found.positive is None:
        yield f"We analysed {size}."
    else:
        yield f"Of {size}, {_cases(found.class_counts, found.positive, subject.weighted)} had {subject.question}."


def _cohort_of(results: Results, target: TargetResult) -> Iterator[str]:
    names, size, weighted = names_of(results), analysed(results, target), bool(target.weighting)
    question, held_out = names.question(target.name, target.classes, target.positive), target.table_one.held_out
    if target.positive is None:
        yield f"We analysed {size}, in {plural(len(target.classes), 'class')} of {question}."
    else:
        yield f"Of {size}, {_cases(target.class_counts, target.positive, weighted)} had {question}."
    if missing := target.table_one.missing:
        yield f"The outcome was not known for {plural(missing, 'more patient')}."
    if held_out:
        cases = ""
        if target.positive is not None and not held_out.classes_omitted:
            cases = f", of whom {_cases(held_out.counts, target.positive, weighted)} were cases"
        yield f"We held out {plural(held_out.total, 'other patient')} for testing{cases}."


def _cases(counts: Sequence[int | None], positive: int, weighted: bool) -> str:
    """Where figures are weighted, the sample's share of cases is no risk, and is left out."""
    return count(counts[positive]) if weighted else count_of(counts[positive], total(counts))


def abstract_sentences(found: Found) -> Iterator[str]:
    """The head of the verdict on each target, at its last stage."""
    if not isinstance(found, Results):
        yield from tested_sentences(found)[: len(found.scores) if isinstance(found, Check) else 1]
        yield from tested.weighting_sentences(found)
        return
    for task in (task for task in _tasks(found) if task.stage is task.target.stages[-1]):
        verdict = verdict_of(task)
        if len(task.target.stages) > 1:
            yield f"We used the findings of all {len(task.target.stages)} stages, the last being {task.stage.stage}."
        yield from (*verdict.doubts, *verdict.lead)
        if task.predicts:
            yield from (*verdict.recap[:1], *weighting_sentences(task), *verdict.card[:1])


def tested_sentences(found: Validation | Check) -> list[str]:
    """The verdict of a validation or a check."""
    return (
        check_verdict(found, for_paper=True) if isinstance(found, Check) else validation_verdict(found, for_paper=True)
    )


def verdict_sections(results: Results, parts: Mapping[str, Section], displays: Displays) -> Iterator[Section]:
    """For each target and stage, all that is said of the chosen model and only then the card, lest "it" mean either.

    Only the task that the report features has tables and figures in the main text. `parts` has the report's sections
    by their names.
    """
    tasks = _tasks(results)
    first = featured(tasks) or tasks[0]
    for task in tasks:
        verdict, card = verdict_of(task), task.stage.card
        blocks: list[Block] = [Paragraph(doubt, "warning") for doubt in verdict.doubts]
        blocks += [*as_paragraph([*verdict.lead, *verdict.recap, *verdict.remarks]), *as_paragraph(verdict.details)]
        glance = card_at_a_glance(task, card) if card and task.predicts else []
        evidence = list(for_paper(own.blocks if (own := parts.get(f"model-{task.place}")) else ()))
        names = ["stages"] * (task.target is first.target)
        if len(task.target.stages) > 1 and task.stage is task.target.stages[-1]:
            evidence.append(gains_table(task.target, task.subject.question))
        if task is first and task.predicts:
            names = [*["performance"] * (not glance), "calibration", "sites", *names]
        main, rest = taken(evidence, names)
        blocks += displays.shown(main)
        tables, cited = displays.numbered(glance if task is first else [])
        said = [f"The card gives each patient a total of points ({cited})." * bool(cited), *verdict.card]
        blocks += [*as_paragraph(said), *tables]
        if task is first:
            further = displays.supplied(task.heading, rest)
        else:
            rest = [*[Section("card", "The card", glance)] * bool(glance), *rest]
            further = displays.supplied(task.heading, rest, f"{'the card and ' * bool(glance)}the full results")
        blocks += as_paragraph([further])
        yield Section(f"verdict-{task.place}", task.heading, blocks)


def _tasks(results: Results) -> list[Task]:
    return [replace(task, for_paper=True) for task in tasks_of(results)]
