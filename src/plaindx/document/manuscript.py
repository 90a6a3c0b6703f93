"""The report, rearranged as the draft of a paper. What only the author can know is a marked gap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from plaindx.document.blocks import (
    Block,
    Bullets,
    Document,
    Figure,
    Interactive,
    Link,
    Paragraph,
    References,
    Section,
    Span,
    Table,
    Terms,
    Text,
    joined,
    pieces,
    plain,
    strong,
    walk,
)
from plaindx.document.build import document_of
from plaindx.document.flow import flow_figure
from plaindx.document.formats import plural
from plaindx.document.names import Names
from plaindx.document.paper_results import (
    Found,
    abstract_sentences,
    cohort_sentences,
    see,
    tested_sentences,
    verdict_sections,
)
from plaindx.document.task import n_candidates, tasks_of
from plaindx.document.tripod import Checklist, Work
from plaindx.results.analysis import Results

B = TypeVar("B")

_PLACED_APART = ("verdict", "risks", "calculator", "cohort", "methods")
_FOR_THE_SCREEN = ("dependent", "other-cards", "other-models", "rule-key", "rule-settings")
_GAPS = "Text like this is for you to supply, or to delete. Check every other sentence too: it is a draft."


def manuscript(found: Found) -> Document:
    """The draft. Each table and figure has its number in its caption, and a `name` that is fit for its file."""
    report = document_of(found)
    parts = {section.name: section for section in report.sections}
    evidence = [_split(section) for section in report.sections if section.name not in _PLACED_APART]
    results = [*_main_results(found, parts["verdict"]), *(block for main, _ in evidence for block in main)]
    participants, further = _participants(found, parts["cohort"]), [block for _, rest in evidence for block in rest]
    present = {block.name for block in walk([*participants, *results, *further]) if isinstance(block, Table | Figure)}
    checklist = Checklist(_work(found), present)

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
        section("results", "Results", section("participants", "Participants", *participants), *results),
        Section("closing", "Discussion", [section("discussion", "Interpretation"), limitations]),
        section("declarations", "Declarations", *report.footer),
        Section("references", "References", [References()]),
    ]
    numbers = _Numbers()
    sections = [numbers.given(own, "") for own in main]
    titles = {own.name: own.title for own in reversed(list(walk(main))) if isinstance(own, Section)}
    supplement = numbers.given(Section("supplement", "Supplement", further), "S")
    table = checklist.table(titles | {"title": "Title"}, numbers.labels)
    sections += [supplement] * bool(further) + [numbers.given(Section("checklist", "Checklist", [table]), "S")]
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


def _participants(found: Found, cohort: Section) -> list[Block]:
    target = found.targets[0].name if isinstance(found, Results) else found.target
    flow = [flow_figure(found.flow, target, Names(found.study, found.labels, found.units))] if found.flow else []
    shown: list[Table | Figure] = [*flow, *_within([cohort], "by-outcome", Table)]
    described = "The patients are described below", see(*dict.fromkeys(own.name for own in shown)), "."
    return [Paragraph(joined([*cohort_sentences(found), described])), *shown]


def _main_results(found: Found, verdict: Section) -> Iterator[Block]:
    """What stands in the report's `verdict`, without its tiles: the tables have their figures."""
    if not isinstance(found, Results):
        tables = _within([verdict], "verdict", Table)
        yield Section("verdict", "Main result", [Paragraph(" ".join(tested_sentences(found))), *tables])
    elif tasks_of(found):
        yield from verdict_sections(found)
    else:
        yield from _as_prose(_within([verdict], "verdict", Section))


def _as_prose(blocks: Sequence[Block]) -> Iterator[Block]:
    """Lists become paragraphs, and nothing is folded or interactive."""
    for block in blocks:
        match block:
            case Bullets(items):
                yield Paragraph(joined(items))
            case Interactive():
                yield from block.fallback
            case Section():
                title = f"{block.title} ({block.hint})" if block.hint else block.title
                inner = block.blocks[:1] if block.name == "short-list" else block.blocks  # The rest names a file.
                yield Section(block.name, title, list(_as_prose(inner)))
            case _:
                yield block


def _split(section: Section) -> tuple[list[Block], list[Block]]:
    """What the report shows unfolded, and its measures, are for the results. The rest is for the supplement."""
    kept = [own for own in section.blocks if not (isinstance(own, Section) and own.name in _FOR_THE_SCREEN)]
    folded = [own for own in kept if isinstance(own, Section) and own.style == "folded"]
    if any(isinstance(own, Section) and own.style == "open" for own in kept):
        measures = next((own for own in folded if own.name == "measures"), None)
        folded = [own for own in folded if own is not measures]
    shown = [own for own in kept if not any(own is other for other in folded)]
    main, rest = (list(_as_prose([replace(section, blocks=part)] if part else [])) for part in (shown, folded))
    return main, rest


def _limitations(report: Document) -> Iterator[Paragraph]:
    """What the panel of risks found, without its ratings and its advice."""
    for panel in _within(report.sections, "risks", Terms):
        for name, text in panel.items:
            yield Paragraph(
                joined([strong(f"{plain(name)}."), *(p.strip() for p in pieces(text) if isinstance(p, str))])
            )


class _Numbers:
    """Numbers tables and figures in the order in which it meets them.

    Attributes:
        labels: For each name that the report gave them, their labels, such as "Table 2".
    """

    def __init__(self) -> None:
        self.labels: dict[str, list[str]] = {}
        self._counts = Counter[str]()

    def given(self, section: Section, prefix: str) -> Section:
        """The section with numbers that start with `prefix`. A link to one of its own tables reads as that number."""
        own: dict[str, list[str]] = {}
        blocks = [self._numbered(block, prefix, own) for block in section.blocks]

        def cited(piece: Text) -> Text:
            return "; ".join(own[piece.to]) if isinstance(piece, Link) and piece.to in own else piece

        blocks = [replace(b, text=list(map(cited, pieces(b.text)))) if isinstance(b, Paragraph) else b for b in blocks]
        return replace(section, blocks=blocks)

    def _numbered(self, block: Block, prefix: str, of_section: dict[str, list[str]]) -> Block:
        if isinstance(block, Section):
            return self.given(block, prefix)
        if not isinstance(block, Table | Figure):
            return block
        series = f"{'Table' if isinstance(block, Table) else 'Figure'} {prefix}"
        self._counts[series] += 1
        label = f"{series}{self._counts[series]}"
        for labels in (self.labels, of_section):
            labels.setdefault(block.name, []).append(label)
        name = f"{label.lower().replace(' ', '-')}-{block.name.replace('table-1', 'patients')}"
        if isinstance(block, Table):
            return replace(block, name=name, caption=f"{label}. {block.caption}")
        return replace(block, name=name, title=f"{label}. {block.title}")
