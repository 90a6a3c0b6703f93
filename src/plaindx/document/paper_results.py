"""The prose of a manuscript's results: who took part, and the verdicts told as findings, without their advice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from plaindx.document import tested
from plaindx.document.blocks import Block, Link, Paragraph, Section, Text, joined
from plaindx.document.card import card_at_a_glance
from plaindx.document.check import check_verdict
from plaindx.document.formats import count, count_of, plural, total
from plaindx.document.frame import cohort_size
from plaindx.document.stage import gains_table
from plaindx.document.task import Task, analysed, names_of, tasks_of
from plaindx.document.validation import validation_verdict
from plaindx.document.verdict import verdict_of, weighting_sentences
from plaindx.results.analysis import Results, TargetResult
from plaindx.results.check import Check
from plaindx.results.validation import Validation

Found = Results | Validation | Check


def see(*names: str) -> Text:
    """` (Table 2; Table 3)`, once the manuscript has numbered the tables and figures of these names."""
    return " (", joined((Link(name, name) for name in names), "; "), ")"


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
        yield from (*verdict.doubts, *verdict.lead)
        if task.predicts:
            yield from (*verdict.recap[:1], *weighting_sentences(task), *verdict.card[:1])


def tested_sentences(found: Validation | Check) -> list[str]:
    """The verdict of a validation or a check."""
    return (
        check_verdict(found, for_paper=True) if isinstance(found, Check) else validation_verdict(found, for_paper=True)
    )


def verdict_sections(results: Results) -> Iterator[Block]:
    """For each target and stage, all that is said of the chosen model and only then the card, lest "it" mean either."""
    for task in _tasks(results):
        verdict, card = verdict_of(task), task.stage.card
        paragraphs = [*verdict.lead, *verdict.recap, *verdict.remarks], verdict.details
        blocks: list[Block] = [Paragraph(doubt, "warning") for doubt in verdict.doubts]
        blocks += (Paragraph(" ".join(sentences)) for sentences in paragraphs if sentences)
        if tables := card_at_a_glance(task, card) if card and task.predicts else []:
            shown = "The card gives each patient a total of points", see(*(table.name for table in tables)), "."
            blocks += [Paragraph(joined([shown, *verdict.card])), *tables]
        yield Section(f"verdict-{task.place}", task.heading, blocks)
        if len(task.target.stages) > 1 and task.stage is task.target.stages[-1]:
            yield gains_table(task.target, task.subject.question)


def _tasks(results: Results) -> list[Task]:
    return [replace(task, for_paper=True) for task in tasks_of(results)]
