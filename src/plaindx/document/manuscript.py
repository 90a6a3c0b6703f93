"""The report, rearranged as the draft of a paper. What only the author can know is a marked gap."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from plaindx.document.blocks import (
    Block,
    Document,
    Paragraph,
    References,
    Section,
    Span,
    Table,
    Terms,
    joined,
    pieces,
    plain,
    strong,
    walk,
)
from plaindx.document.build import document_of
from plaindx.document.formats import plural
from plaindx.document.paper_displays import Displays, as_paragraph, for_paper, taken
from plaindx.document.paper_results import (
    Found,
    abstract_sentences,
    cohort_sentences,
    participants,
    tested_sentences,
    verdict_sections,
)
from plaindx.document.task import n_candidates, tasks_of
from plaindx.document.tripod import Checklist, Work
from plaindx.results.analysis import Results
from plaindx.results.check import Check

B = TypeVar("B")

_GAPS = "Text like this is for you to supply, or to delete. Check every other sentence too: it is a draft."


def manuscript(found: Found) -> Document:
    """The draft, with about five tables and figures in its main text and the rest in its supplement.

    Each is cited in order, and has its number in its caption and a `name` that is fit for its file.
    """
    report, displays = document_of(found), Displays()
    parts = {section.name: section for section in report.sections}
    patients = participants(found, _within(report.sections, "by-outcome", Table), displays)
    results = list(_results(found, parts, displays))
    checklist = Checklist(_work(found), displays.labels)

    def section(name: str, title: str, *blocks: Block) -> Section:
        return Section(name, title, [*blocks, *map(Paragraph, checklist.gaps(name))])

    methods = [
        section("setting", "Setting and participants"),
        section("measures", "Outcome and predictors"),
        section("analysis", "Analysis", *_within(parts["methods"].blocks, "methods-text", Paragraph)),
    ]
    limitations = section("limitations", "Limitations", *_limitations(report))
    main = [
        section("abstract", "Abstract", *_abstract(found, report)),
        section("introduction", "Introduction"),
        Section("methods", "Methods", methods),
        section("results", "Results", section("participants", "Participants", *patients), *results),
        Section("closing", "Discussion", [section("discussion", "Interpretation"), limitations]),
    ]
    titles = {own.name: own.title for own in reversed(list(walk(main))) if isinstance(own, Section)}
    table, cited = displays.numbered(
        [checklist.table(titles | {"title": "Title", "declarations": "Declarations"}, displays.labels)], "S"
    )
    sections = [
        *main,
        section("declarations", "Declarations", Paragraph(f"The TRIPOD+AI checklist is in {cited}."), *report.footer),
        Section("references", "References", [References()]),
        Section("supplement", "Supplement", [*displays.supplement, Section("checklist", "Checklist", table)]),
    ]
    notices = [own for own in report.opening if own.style == "warning"]
    gaps = [Paragraph(gap) for gap in (*checklist.gaps("title"), Span(f"[Authors. {_GAPS}]", "gap"))]
    return Document(report.title, [*gaps, *notices], sections)


def _work(found: Found) -> list[Work]:
    if not isinstance(found, Results):
        return ["evaluation"]
    if found.provenance.command == "rules":
        return []
    return ["development", "evaluation"] if found.study.design.holdout else ["development"]


def _within(blocks: Sequence[Block], name: str, kind: type[B]) -> list[B]:
    """The blocks of this kind that lie directly in the sections of this name."""
    sections = (own for own in walk(blocks) if isinstance(own, Section) and own.name == name)
    return [block for section in sections for block in section.blocks if isinstance(block, kind)]


def _abstract(found: Found, report: Document) -> Iterator[Paragraph]:
    """Its figures: how many patients and cases there were, and the head of each verdict."""
    tasks = tasks_of(found) if isinstance(found, Results) else []
    if isinstance(found, Results) and (n_models := max((len(task.stage.comparison) for task in tasks), default=0)):
        compared = f"{plural(n_models, 'model')} on {plural(n_candidates(found), 'candidate predictor')}"
        yield Paragraph(
            [strong("Methods."), f" We compared {compared}, testing each on patients whom it had not seen."]
        )
    rules = [own.text for own in _within(report.sections, "best-rules", Paragraph)[:4]]
    yield Paragraph(joined([strong("Results."), *cohort_sentences(found), *abstract_sentences(found), *rules]))


def _results(found: Found, parts: dict[str, Section], displays: Displays) -> Iterator[Block]:
    """All that follows the participants. `parts` has the report's sections by their names."""
    if not isinstance(found, Results):
        evidence = [*_within([parts["verdict"]], "verdict", Table), *parts["evidence"].blocks]
        evidence += [parts["shifts"]] if "shifts" in parts else []
        names = ("performance", "comparators") if isinstance(found, Check) else ("stated-and-found", "calibration")
        main, rest = taken(list(for_paper(evidence)), (*names, "roc"))
        blocks = [Paragraph(" ".join(tested_sentences(found))), *displays.shown(main)]
        further = displays.supplied("Performance", rest)
        yield Section("verdict", "Main result", [*blocks, *as_paragraph([further])])
        return
    has_models = bool(tasks_of(found))
    yield from (
        verdict_sections(found, parts, displays)
        if has_models
        else for_paper(_within([parts["verdict"]], "verdict", Section))
    )
    main, rest = taken(list(for_paper(parts["rules"].blocks)), () if has_models else ("best-rules",))
    said = [block.text for block in rest if isinstance(block, Paragraph)]
    further = displays.supplied("Rules", [block for block in rest if not isinstance(block, Paragraph)])
    yield Section("rules", "Rules", [Paragraph(joined([*said, further])), *displays.shown(main)])


def _limitations(report: Document) -> Iterator[Paragraph]:
    """What the panel of risks found, without its ratings and its advice."""
    for panel in _within(report.sections, "risks", Terms):
        for name, text in panel.items:
            yield Paragraph(
                joined([strong(f"{plain(name)}."), *(p.strip() for p in pieces(text) if isinstance(p, str))])
            )
