"""Blocks as HTML. Every piece of text is escaped on its way in."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup, escape

from plaindx.counting.processes import spares
from plaindx.document import formats
from plaindx.document.blocks import (
    Block,
    Bullets,
    Cite,
    Figure,
    Interactive,
    Link,
    Paragraph,
    References,
    Row,
    Section,
    Span,
    Table,
    Tag,
    Terms,
    Text,
    Tiles,
    pieces,
    walk,
)

_SPANS = {
    "strong": Markup("<b>{}</b>"),
    "quiet": Markup('<span class="quiet">{}</span>'),
    "code": Markup("<code>{}</code>"),
    "aside": Markup(" <small>{}</small>"),
    "gap": Markup("<mark>{}</mark>"),
}
_FORMATS = ("count", "decimal", "signed", "measured", "percent", "risk", "p_value", "signs", "listed", "plural")
_MANY_COLUMNS = 11
_all = Markup("").join


def static(*names: str) -> Markup:
    """These files of `static/`, one after another."""
    folder = files("plaindx.report") / "static"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


@cache
def _environment() -> Environment:
    loader = PackageLoader("plaindx.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {name: getattr(formats, name) for name in _FORMATS}
    environment.filters |= {"text": _of_page("text"), "blocks": _of_page("blocks")}
    environment.globals["zip"] = zip
    return environment


def _of_page(method: str) -> Any:
    """A filter that calls a method of the `Page` that is filling the template."""
    return pass_context(lambda context, value: getattr(context["page"], method)(value))


class Page:
    """Turns the blocks of one page into HTML. It gives them their ids, and numbers citations as it meets them.

    Attributes:
        interactive: The interactive parts met so far, whose scripts and styles the page must take in.
    """

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.interactive: list[Interactive] = []
        self._names = {block.name for block in walk(blocks) if isinstance(block, Section | Table | Figure)}
        self._uses: dict[str, int] = {}
        self._cited: dict[str, int] = {}

    def fill(self, template: str, values: dict[str, Any]) -> Markup:
        """A template of `templates/`, filled in."""
        return Markup(_environment().get_template(template).render(values, page=self))

    def text(self, text: Text) -> Markup:
        """Running text."""
        return escape(text) if isinstance(text, str) else _all(map(self._piece, pieces(text)))

    def blocks(self, blocks: Sequence[Block], depth: int = 2) -> Markup:
        """Sections get headings of the level `depth`. Figures or tables that follow each other may share a row."""
        parts = []
        for kind, run in groupby(blocks, type):
            inner = Markup("\n").join(self._block(block, depth) for block in run)
            parts.append(_element("div", inner, "row") if kind in (Figure, Table) else inner)
        return Markup("\n").join(parts)

    def _piece(self, piece: str | Span | Tag | Link | Cite) -> str:
        match piece:
            case Span(text, style):
                return _SPANS[style].format(text)
            case Tag(text, tone):
                return Markup('<span class="tag {}">{}</span>').format(tone, text)
            case Link(text, to):
                return Markup('<a href="#{}">{}</a>').format(to, text) if to in self._names else text
            case Cite(source):
                return f"\N{NO-BREAK SPACE}[{self._cited.setdefault(source, len(self._cited) + 1)}]"
        return piece

    def _block(self, block: Block, depth: int) -> Markup:
        match block:
            case Section():
                return self._section(block, depth)
            case Paragraph(text, style):
                return _element("p", self.text(text), style)
            case Bullets(items, numbered):
                return _element("ol" if numbered else "ul", _all(_element("li", self.text(item)) for item in items))
            case Terms(items):
                pairs = (_element("dt", self.text(term)) + _element("dd", self.text(words)) for term, words in items)
                return _element("dl", _all(pairs), "key")
            case Tiles():
                return self._tiles(block)
            case Table():
                return self._table(block)
            case Figure():
                return self._figure(block)
            case Interactive():
                self.interactive.append(block)
                return self.fill(f"{block.name}.html", dict(block.data))
            case References():
                return _element("ol", _all(_element("li", source) for source in self._cited), "note")

    def _id(self, name: str) -> str:
        """The name itself for the first block that has it."""
        self._uses[name] = self._uses.get(name, 0) + 1
        return name if self._uses[name] == 1 else f"{name}--{self._uses[name]}"

    def _section(self, section: Section, depth: int) -> Markup:
        title = escape(section.title) + (" " + _element("span", section.hint, "quiet") if section.hint else "")
        heading, name = _element(f"h{min(depth, 6)}", title), self._id(section.name)
        shape = {
            "plain": '<section id="{}">{}\n{}</section>',
            "box": '<section id="{}" class="box">{}\n{}</section>',
            "open": '<details id="{}" open><summary>{}</summary>\n{}</details>',
            "folded": '<details id="{}"><summary>{}</summary>\n{}</details>',
        }[section.style]
        return Markup(shape).format(name, heading, self.blocks(section.blocks, depth + 1))

    def _tiles(self, block: Tiles) -> Markup:
        tiles = (
            _element("div", _element("dt", self.text(t.name)) + _element("dd", self.text(t.value)), t.tone)
            for t in block.tiles
        )
        return _element("dl", _all(tiles), "tiles") + self._note(block.caption)

    def _table(self, table: Table) -> Markup:
        kinds = ["text" if place in table.text_columns else "plain" for place in range(len(table.columns))]
        head = _all(_element("th", self.text(name), kind) for name, kind in zip(table.columns, kinds, strict=True))
        rows = Markup("\n").join(self._row(row, kinds) for row in table.rows)
        return Markup(
            '<div class="table" id="{name}"><p class="caption">{caption}</p><div class="scroll" tabindex="0">'
            '<table aria-label="{caption}"{slim}><thead><tr>{head}</tr></thead>\n<tbody>{rows}</tbody></table></div>'
            "{notes}</div>"
        ).format(
            name=self._id(table.name),
            caption=table.caption,
            slim=Markup(' class="slim"') if len(kinds) >= _MANY_COLUMNS else "",
            head=head,
            rows=rows,
            notes=self._note(table.notes),
        )

    def _row(self, row: Row, kinds: list[str]) -> Markup:
        first, *rest = map(self.text, row.cells)
        if row.style == "group" and not rest:
            return Markup('<tr class="group"><th colspan="{}"><span>{}</span></th></tr>').format(len(kinds), first)
        rest += [Markup()] * (len(kinds) - len(row.cells))
        cells = _all(_element("td", cell, kind) for cell, kind in zip(rest, kinds[1:], strict=True))
        return _element("tr", _element("th", first, kinds[0]) + cells, row.style)

    def _figure(self, figure: Figure) -> Markup:
        name = self._id(figure.name)
        drawing = spares.sharing(_svg, figure)(figure, name)
        return Markup(
            '<figure id="{0}"><div class="scroll" tabindex="0">{1}</div><figcaption><b>{2}.</b> {3} '
            '<button type="button" data-file="{0}.svg" hidden>Save as SVG</button></figcaption></figure>'
        ).format(name, Markup(drawing), figure.title, self.text(figure.caption))

    def _note(self, text: Text) -> Markup:
        words = self.text(text)
        return words and _element("p", words, "note")


def _element(tag: str, content: str, kind: str = "plain") -> Markup:
    """`kind` is its class, and comes from the blocks' own few words, never from a user."""
    opening = tag if kind == "plain" else f'{tag} class="{kind}"'
    return Markup(f"<{opening}>{escape(content)}</{tag}>")


def _svg(figure: Figure, key: str) -> str:
    from plaindx.report.figures import svg  # matplotlib is slow to load, and many pages have no figure.

    return svg(figure, key)
