"""A manuscript's tables and figures: which stand in its main text, which in its supplement, and their numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plaindx.document.blocks import Block, Bullets, Figure, Interactive, Link, Paragraph, Section, Table, joined, pieces
from plaindx.document.formats import sentence_case
from plaindx.errors import in_words

Display = Table | Figure

# What the prose says that a table or figure of the main text shows, by its name.
_SHOWS = {
    "best-rules": "the best rules",
    "calibration": "how the model’s predicted risks compared with the observed ones",
    "comparators": "how the scores compared",
    "performance": "the measures of performance",
    "roc": "the ROC curve",
    "sites": "the performance at each site",
    "stages": "what each stage added",
    "stated-and-found": "the performance that was stated for the model, beside that in this cohort",
}
# What a paper calls a section of the report, by its name. Any other keeps its title.
_TOPICS = {
    "adjusted": "the model as adjusted to this cohort",
    "by-site": "performance by site",
    "by-subgroup": "performance in subgroups",
    "card-cutoffs": "the card at each cut-off",
    "card-lines": "the odds ratios of the card’s lines",
    "card-performance": "the card’s performance",
    "card-risks": "the card’s risk for every total",
    "comparison": "the comparison of models",
    "curves": "curves of performance",
    "cutoffs": "each cut-off",
    "defining-columns": "the result with the columns that define the outcome",
    "existing-scores": "the comparison with existing scores",
    "findings-missing": "performance with findings missing",
    "leans-on": "the weight of each finding",
    "measures": "further measures",
    "recommended": "the chosen model in full",
    "rules-and-trees": "a comparison with the rules of trees",
    "selected": "how often each finding was selected",
    "shifts": "how the two cohorts differed",
    "short-list": "the best rules",
    "zones": "the zones of risk",
}
_FOR_THE_SCREEN = ("dependent", "other-cards", "other-models", "rule-key", "rule-settings")
_WITHOUT_PROSE = ("leans-on", "short-list")  # Their paragraphs advise the user, or name a file.


def for_paper(blocks: Sequence[Block], tested: str = "") -> Iterator[Block]:
    """The report's blocks with nothing folded, interactive or empty, and without what only helps a reader on screen.

    `tested`, such as " in the holdout", is added to the title of each table and figure.
    """
    for block in blocks:
        match block:
            case Bullets(items):
                yield Paragraph(joined(items))
            case Interactive():
                yield from block.fallback
            case Section(name, title, inner) if name not in _FOR_THE_SCREEN:
                where = f" {block.hint}" * block.hint.startswith("in ")
                inner = [own for own in inner if not (name in _WITHOUT_PROSE and isinstance(own, Paragraph))]
                if inner := list(for_paper(inner, where)):
                    yield Section(name, sentence_case(_TOPICS[name]) + where if name in _TOPICS else title, inner)
            case Table() | Figure():
                yield _titled(block, "", tested)
            case Paragraph(text) if any(isinstance(piece, Link) for piece in pieces(text)):
                pass  # It only points to another part of the report.
            case Section():
                pass
            case _:
                yield block


def taken(blocks: Sequence[Block], names: Sequence[str]) -> tuple[list[Display], list[Block]]:
    """The first table or figure of each of these `names` that there is, and the `blocks` without those."""
    found: dict[str, Display] = {}

    def rest(blocks: Sequence[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Section):
                if inner := list(rest(block.blocks)):
                    yield replace(block, blocks=inner)
            elif isinstance(block, Display) and block.name in names and block.name not in found:
                found[block.name] = block
            else:
                yield block

    left = list(rest(blocks))
    return [found[name] for name in names if name in found], left


def as_paragraph(sentences: Sequence[str]) -> list[Block]:
    """One paragraph of the sentences that are not empty, or none."""
    return [Paragraph(" ".join(filter(None, sentences)))] if any(sentences) else []


def _titled(display: Display, before: str, after: str = "") -> Display:
    if isinstance(display, Table):
        return replace(display, caption=f"{before}{display.caption}{after}")
    return replace(display, title=f"{before}{display.title}{after}")


class Displays:
    """Numbers tables and figures in the order in which they are cited, and collects the supplement.

    Attributes:
        labels: For each name that the report gave them, their labels, such as "Table 2".
        supplement: Its sections so far.
    """

    def __init__(self) -> None:
        self.labels: dict[str, list[str]] = {}
        self.supplement: list[Block] = []
        self._counts = Counter[str]()

    def numbered(self, blocks: Sequence[Block], prefix: str = "") -> tuple[list[Block], str]:
        """The blocks with their numbers, and how to cite them all: `Tables S1 to S3; Figure S1`, or "" if none."""
        numbers: dict[str, list[str]] = {}

        def given(block: Block) -> Block:
            if isinstance(block, Section):
                return replace(block, blocks=list(map(given, block.blocks)))
            if not isinstance(block, Display):
                return block
            kind = "Table" if isinstance(block, Table) else "Figure"
            self._counts[kind + prefix] += 1
            numbers.setdefault(kind, []).append(number := f"{prefix}{self._counts[kind + prefix]}")
            self.labels.setdefault(block.name, []).append(f"{kind} {number}")
            name = f"{kind}-{number}-{block.name.replace('table-1', 'patients')}".lower()
            return replace(_titled(block, f"{kind} {number}. "), name=name)

        blocks = list(map(given, blocks))
        spans = {kind: f"{own[0]} to {own[-1]}" if own[2:] else in_words(own) for kind, own in numbers.items()}
        return blocks, "; ".join(f"{kind}{'s' * bool(numbers[kind][1:])} {span}" for kind, span in spans.items())

    def shown(self, displays: Sequence[Display]) -> list[Block]:
        """For the main text: a paragraph that says what each shows, and then they themselves."""
        each = [(self.numbered([own]), _SHOWS[own.name]) for own in displays]
        said = [f"{cited} shows {what}." for (_, cited), what in each]
        return [*as_paragraph(said), *(block for (blocks, _), _ in each for block in blocks)]

    def supplied(self, title: str, blocks: Sequence[Block], topic: str = "") -> str:
        """Put the blocks in the supplement under this `title`, and return the sentence that cites them, if any.

        It names the `topic` of them all or, without one, that of each section among them.
        """
        parts = [(topic, blocks)] if topic else [(_topic(block), [block]) for block in blocks]
        each = [(about, *self.numbered(own, "S")) for about, own in parts]
        if blocks:
            self.supplement.append(Section("supplied", title, [block for _, own, _ in each for block in own]))
        cited = [f"{about} ({citation})" for about, _, citation in each if citation]
        return f"The supplement gives {in_words(cited)}." * bool(cited)


def _topic(block: Block) -> str:
    """The words by which the prose cites a section that has been through `for_paper`."""
    if not isinstance(block, Section):
        return "more"
    return block.title[:1].lower() + block.title[1:] if block.name in _TOPICS else f"the results for {block.title}"
