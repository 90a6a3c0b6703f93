"""What a document is made of: plain data that HTML, the terminal, a notebook and Word each render in their own way.

No block holds markup. Every `str` is shown as it stands, so users' text needs no escaping here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from plaindx.document.drawings import Drawing

Tone = Literal["plain", "good", "caution", "bad"]


@dataclass(frozen=True)
class Span:
    """A few words that stand out.

    An "aside" is small print that goes with a figure or a name, such as an interval: under it on the page, and in
    brackets after it in plain text. A "gap" marks what only the author of a paper can supply.
    """

    text: str
    style: Literal["strong", "quiet", "code", "aside", "gap"]


@dataclass(frozen=True)
class Tag:
    """A word or two in a coloured badge, such as "confirmed"."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Link:
    """Words that lead to the section, table or figure whose `name` is `to`. If there is none, they are plain words."""

    text: str
    to: str


@dataclass(frozen=True)
class Cite:
    """A citation, shown as a space and its number in the `References`. `source` is the whole reference."""

    source: str


# Running text. The parts of a sequence follow each other with nothing between them.
Text: TypeAlias = str | Span | Tag | Link | Cite | Sequence["Text"]


def strong(text: str) -> Span:
    return Span(text, "strong")


def quiet(text: str) -> Span:
    return Span(text, "quiet")


def code(text: str) -> Span:
    return Span(text, "code")


def aside(text: str | None) -> Text:
    """Small print after a figure or a name, or nothing if there is no text."""
    return Span(text, "aside") if text else ""


def joined(parts: Iterable[Text], between: Text = " ") -> Text:
    """The parts that are not empty, with `between` between them."""
    return [piece for part in parts if part for piece in (between, part)][1:]


def pieces(text: Text) -> Iterator[str | Span | Tag | Link | Cite]:
    """The text as a flat run, for a renderer."""
    if isinstance(text, str | Span | Tag | Link | Cite):
        yield text
    else:
        for part in text:
            yield from pieces(part)


def plain(text: Text) -> str:
    """The words alone: an aside goes in brackets, and citations are left out."""
    words = ""
    for piece in pieces(text):
        if isinstance(piece, Span) and piece.style == "aside":
            words += f" ({piece.text})"
        elif not isinstance(piece, Cite):
            words += piece if isinstance(piece, str) else piece.text
    return words


@dataclass(frozen=True)
class Paragraph:
    """A "lead" is larger than plain text and a "note" smaller. A "warning" stands out in every rendering."""

    text: Text
    style: Literal["plain", "lead", "note", "warning"] = "plain"


@dataclass(frozen=True)
class Bullets:
    """A list of items, which may be numbered."""

    items: Sequence[Text]
    numbered: bool = False


@dataclass(frozen=True)
class Terms:
    """Pairs of a term and what it means."""

    items: Sequence[tuple[Text, Text]]


@dataclass(frozen=True)
class Tile:
    """One headline figure."""

    name: Text
    value: Text
    tone: Tone = "plain"


@dataclass(frozen=True)
class Tiles:
    """Headline figures side by side, under an optional `caption` such as the threshold at which they hold."""

    tiles: Sequence[Tile]
    caption: Text = ""


@dataclass(frozen=True)
class Row:
    """A row of a table, whose first cell names it. It may have fewer cells than the table has columns.

    A "group" row heads the "member" rows that follow it, which are indented. A "marked" row is highlighted.
    """

    cells: Sequence[Text]
    style: Literal["plain", "group", "member", "marked"] = "plain"


@dataclass(frozen=True)
class Table:
    """A table, which a paper also writes as a CSV file.

    Attributes:
        name: Lower case with hyphens, such as "cutoffs". It names the file; it need not be unique in the document.
        caption: Its title, without a number or a full stop.
        columns: The headings.
        rows: The rows.
        notes: Small print under it.
        text_columns: The places of the columns that hold words, which are set left and may wrap. Others hold figures.
    """

    name: str
    caption: str
    columns: Sequence[Text]
    rows: Sequence[Row]
    notes: Text = ""
    text_columns: Sequence[int] = (0,)


@dataclass(frozen=True)
class Figure:
    """A drawing with its words. `name` is as a table's, `title` has no full stop, and `caption` is whole sentences."""

    name: str
    title: str
    drawing: Drawing
    caption: Text = ""


@dataclass(frozen=True)
class Interactive:
    """A part that only a browser can run. Every other rendering shows `fallback` in its place.

    Attributes:
        name: The page fills `report/templates/NAME.html` with `data`, and takes in `report/static/NAME.css`.
        data: The template's variables. Its filter `text` renders any `Text`, and `blocks` a sequence of blocks.
        scripts: The files in `report/static/` that it needs, in order. Each is taken in once for the whole page.
        fallback: What Word and the terminal show.
    """

    name: str
    data: Mapping[str, Any]
    scripts: Sequence[str] = ()
    fallback: Sequence["Block"] = ()


@dataclass(frozen=True)
class References:
    """The place of the numbered list of all that the document cites."""


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, whose level follows from how deep it lies.

    Attributes:
        name: Lower case with hyphens, for links and for a paper to pick it by. A link finds the first of that name.
        title: The heading.
        blocks: What it holds, which may be further sections.
        style: On screen, an "open" or "folded" section can be folded, and print leaves out what is folded.
            A "box" has a frame around it.
        hint: A few quiet words after the title, which say what is inside.
    """

    name: str
    title: str
    blocks: Sequence["Block"]
    style: Literal["plain", "open", "folded", "box"] = "plain"
    hint: str = ""


Block: TypeAlias = Section | Paragraph | Bullets | Terms | Tiles | Table | Figure | Interactive | References


@dataclass(frozen=True)
class Document:
    """All that is said about one run.

    Attributes:
        title: The question.
        opening: What stands under the title in every rendering: the cohort, and notices such as "simulated".
        sections: The report. Its contents list their titles.
        summary: The sections for the terminal, which should fit on one screen.
        footer: The small print.
    """

    title: str
    opening: Sequence[Paragraph]
    sections: Sequence[Section]
    summary: Sequence[Section] = field(default_factory=tuple)
    footer: Sequence[Paragraph] = field(default_factory=tuple)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each block in reading order, those inside sections and fallbacks too."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Interactive):
            yield from walk(block.blocks if isinstance(block, Section) else block.fallback)
