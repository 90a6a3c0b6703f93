"""A document as a Word file, with native tables. Users' text goes in as text, never as a field or markup."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from plaindx.document.blocks import (
    Block,
    Bullets,
    Cite,
    Document,
    Figure,
    Interactive,
    Paragraph,
    References,
    Row,
    Section,
    Span,
    Table,
    Terms,
    Text,
    Tiles,
    pieces,
    plain,
    strong,
)
from plaindx.report.safe import printable

_A4, _MARGIN = (210, 297), 20  # In millimetres.
_FONT = "Times New Roman"
_CELL_SIZES = {"Table": 9.5, "SmallTable": 7.5}  # In points, by how the names of the cells' styles start.
_LAYOUTS = (("Table", False), ("SmallTable", False), ("Table", True), ("SmallTable", True))  # Type, and if sideways.
_LETTER, _CELL_PADDING = 0.18, 4.2  # In millimetres; a letter's for each point of its size.
_NARROWEST_WORDS, _LONGEST_WORD, _WIDEST_CELL = 22, 40, 70  # In letters.
_KEPT_WHOLE = 16  # Rows of a table.
_LONGEST_TITLE = 255
_CONTINUED = ", continued"


def word_file(document: Document, pictures: Mapping[str, bytes]) -> bytes:
    """The .docx file. `pictures` has the PNG of each figure, by its name. The same input gives the same bytes."""
    writer = _Writer(pictures)
    properties = writer.file.core_properties
    properties.title, properties.author, properties.comments = printable(document.title)[:_LONGEST_TITLE], "", ""
    writer.paragraph(document.title, "Title")
    writer.blocks([*document.opening, *document.sections, *document.footer], 1)
    return writer.finished()


class _Writer:
    """It sets styles by their ids, on the XML itself: python-docx would search all styles for every cell."""

    def __init__(self, pictures: Mapping[str, bytes]) -> None:
        self.file, self._pictures = docx.Document(), pictures
        self._cited: dict[str, int] = {}
        self._references: Any = None
        self._sideways = False
        _set_styles(self.file.styles)
        _set_page(self.file.sections[0], sideways=False)
        self.file.sections[0].footer.paragraphs[0]._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    def finished(self) -> bytes:
        """The references go in last, since a supplement after them may cite more. The archive gets no dates."""
        for source, number in self._cited.items() if self._references else ():
            self._references.insert_paragraph_before(f"{number}. {source}", "Note")
        dated, undated = io.BytesIO(), io.BytesIO()
        self.file.save(dated)
        with zipfile.ZipFile(dated) as old, zipfile.ZipFile(undated, "w") as new:
            for name in old.namelist():
                entry = zipfile.ZipInfo(name)
                entry.create_system = 0
                new.writestr(entry, old.read(name), zipfile.ZIP_DEFLATED)
        return undated.getvalue()

    def paragraph(self, text: Text, style: str = "Normal") -> Any:
        paragraph = self.file.add_paragraph()
        self._fill(paragraph._p, text, style)
        return paragraph

    def blocks(self, blocks: Sequence[Block], depth: int) -> None:
        for block in blocks:
            if (sideways := _starts_sideways(block)) != self._sideways:
                _set_page(self.file.add_section(), sideways=sideways)
                self._sideways = sideways
            match block:
                case Section(name, title, inner):
                    heading = self.paragraph(title, f"Heading{min(depth, 4)}")
                    if name == "supplement":  # A journal takes it as a file of its own.
                        heading.paragraph_format.page_break_before = True
                    self.blocks(inner, depth + 1)
                case Paragraph(text, style):
                    self.paragraph(text, {"note": "Note", "warning": "Warning"}.get(style, "Normal"))
                case Bullets(items, numbered):
                    for item in items:
                        self.paragraph(item, "ListNumber" if numbered else "ListBullet")
                case Terms(items):
                    self.blocks([Bullets([(strong(plain(term)), ": ", words) for term, words in items])], depth)
                case Tiles(tiles, caption):
                    self.blocks([Terms([(own.name, own.value) for own in tiles]), Paragraph(caption, "note")], depth)
                case Table():
                    self._table(block)
                case Figure():
                    self._figure(block)
                case Interactive():
                    self.blocks(block.fallback, depth)
                case References():
                    self._references = self.paragraph("", "Note")

    def _fill(self, paragraph: Any, text: Text, style: str, *, in_cell: bool = False, bold: bool = False) -> None:
        """In a cell, an aside has a line of its own."""
        paragraph.style = style
        for piece in filter(None, pieces(text)):
            run, words = paragraph.add_r(), printable(plain(piece))
            if isinstance(piece, Cite):
                words = f"\N{NO-BREAK SPACE}[{self._cited.setdefault(piece.source, len(self._cited) + 1)}]"
            elif in_cell and isinstance(piece, Span) and piece.style == "aside":
                run.add_br()
                words = words.lstrip()
            if bold or (isinstance(piece, Span) and piece.style == "strong"):
                run.style = "Strong"
            if isinstance(piece, Span) and piece.style == "gap":
                run.get_or_add_rPr().highlight_val = WD_COLOR_INDEX.YELLOW
            run.add_t(words.replace("\n", " "))

    def _figure(self, figure: Figure) -> None:
        paragraph = self.paragraph("")
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(io.BytesIO(self._pictures[figure.name]))
        scale = min(1, Mm(_A4[0] - 2 * _MARGIN) / picture.width, Mm(210) / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", printable(figure.title))
        self.paragraph([strong(f"{figure.title}."), " ", figure.caption], "Note")

    def _table(self, table: Table) -> None:
        size, _, widths = _layout(table)
        if sum(widths) > Mm(_A4[1] - 2 * _MARGIN + 1) and len(widths) > 2:
            self.blocks(_halves(table), 0)
            return
        self.paragraph(table.caption, "Caption")
        rows = [Row(table.columns, "marked"), *table.rows]
        native = self.file.add_table(len(rows), len(widths))
        native.autofit = False
        for column, width in zip(native.columns, widths, strict=True):
            column.width = width
        _borders(native._tbl.tblPr, "w:tblBorders", ("top", "bottom"), "w:tblLayout")
        for place, (row, element) in enumerate(zip(rows, native._tbl.tr_lst, strict=True)):
            element.get_or_add_trPr().extend(map(OxmlElement, ("w:cantSplit", "w:tblHeader")[: 2 - bool(place)]))
            heads_members = row.style == "group" and any(own.style == "member" for own in rows[place + 1 : place + 2])
            for at, (cell, width) in enumerate(zip(element.tc_lst, widths, strict=True)):
                cell.width, paragraph = width, cell.p_lst[0]
                style = f"{size}{'Words' if at == 0 or at in table.text_columns else 'Figures'}"
                bold = row.style == "marked" or (row.style == "group" and at == 0)
                self._fill(paragraph, row.cells[at : at + 1], style, in_cell=True, bold=bold)
                if at == 0 and (len(rows) <= _KEPT_WHOLE or place in (0, len(rows) - 1) or heads_members):
                    paragraph.pPr.keepNext_val = True
                if at == 0 and row.style == "member":
                    paragraph.pPr.ind_left = Mm(3)
                if place == 0:
                    _borders(cell.tcPr, "w:tcBorders", ("bottom",))
        self.paragraph(table.notes, "Note")


def _halves(table: Table) -> list[Table]:
    """A table too wide for any page as two, each with its first column."""

    def part(places: Sequence[int], **changes: Any) -> Table:
        rows = [replace(row, cells=[row.cells[at : at + 1] for at in places]) for row in table.rows]
        words = [new for new, old in enumerate(places) if old in table.text_columns]
        return replace(table, columns=[table.columns[at] for at in places], rows=rows, text_columns=words, **changes)

    middle = (len(table.columns) + 1) // 2
    caption = f"{table.caption.removesuffix(_CONTINUED)}{_CONTINUED}"
    return [part(range(middle), notes=""), part([0, *range(middle, len(table.columns))], caption=caption)]


def _starts_sideways(block: Block) -> bool:
    """A heading turns with the table that follows it."""
    if isinstance(block, Section):
        return any(map(_starts_sideways, block.blocks[:1]))
    return isinstance(block, Table) and _layout(block)[1]


def _layout(table: Table) -> tuple[str, bool, list[Any]]:
    """The first of `_LAYOUTS` in which no word or figure breaks, or else the last; and the width of each column."""
    least, most = [1] * len(table.columns), [1] * len(table.columns)  # In letters.
    for place, row in enumerate([Row(table.columns), *table.rows]):
        for at, cell in enumerate(row.cells):
            lines = re.split(r" (?=\()", plain(cell))  # Near enough to where an aside starts its own line.
            longest, word = min(_WIDEST_CELL, max(map(len, lines))), max(map(len, plain(cell).split()), default=0)
            needed = longest
            if place == 0 or at in table.text_columns:  # It may wrap. A heading is bold, and so a letter wider.
                needed = max(min(word + 1, _LONGEST_WORD), min(longest, _NARROWEST_WORDS) * bool(place))
            indent = 2 * (at == 0 and row.style == "member")
            least[at] = max(least[at], needed + indent)
            most[at] = max(most[at], least[at], longest * bool(place) + indent)
    for style, sideways in _LAYOUTS:
        letter, room = _LETTER * _CELL_SIZES[style], _A4[sideways] - 2 * _MARGIN
        tight, loose = ([own * letter + _CELL_PADDING for own in letters] for letters in (least, most))
        if sum(tight) <= room:
            break
    ease = min(1, max(0, room - sum(tight)) / max(1e-9, sum(loose) - sum(tight)))
    return style, sideways, [Mm(low + ease * (high - low)) for low, high in zip(tight, loose, strict=True)]


def _borders(properties: Any, tag: str, sides: Sequence[str], *before: str) -> None:
    """Thin rules. Word insists on the order of properties, so `before` names any that must follow."""
    borders = OxmlElement(tag)
    borders.extend(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}) for side in sides)
    properties.insert_element_before(borders, *before)


def _set_page(section: Any, *, sideways: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if sideways else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = map(Mm, _A4[::-1] if sideways else _A4)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(_MARGIN)


def _set_styles(styles: Any) -> None:
    """Plain black type, as journals ask. An author can restyle the whole file through these."""
    sizes = {"Note": 9.5, "Warning": 11}
    sizes |= {f"{start}{end}": size for start, size in _CELL_SIZES.items() for end in ("Words", "Figures")}
    for name, size in sizes.items():
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(size)
        layout = style.paragraph_format
        if name.endswith(("Words", "Figures")):
            layout.space_before, layout.space_after, layout.line_spacing = Pt(1), Pt(1), 1
            layout.alignment = WD_ALIGN_PARAGRAPH.RIGHT if name.endswith("Figures") else WD_ALIGN_PARAGRAPH.LEFT
    styles["Warning"].font.bold = True
    styles["Note"].paragraph_format.space_before = Pt(3)
    styles["Normal"].paragraph_format.space_after = Pt(6)
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Caption"].paragraph_format.space_before, styles["Caption"].font.size = Pt(10), Pt(10)
    styles["Title"].font.size = Pt(20)
    for name in ("Normal", "Title", "Caption", "Heading 1", "Heading 2", "Heading 3", "Heading 4"):
        font = styles[name].font
        font.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()  # The theme's font would win otherwise.
        font.name, font.color.rgb = _FONT, RGBColor(0, 0, 0)
