"""What a sheet shows and the workbook library does not tell: merged cells, hidden rows, percentages, times, errors."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

from plaindx.reading.archives import column_number, opendocument_tags, whole_tags

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]+([0-9]{1,7})"')
_HIDDEN = re.compile(rb'<(?:\w+:)?row r="([0-9]{1,7})"[^<>]*? hidden="(?:1|true)"')
_CELL_WITH = rb'<(?:\w+:)?c r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*? %s[^<>]*+(?<!/)>'
_BUILT_IN = {"9": "%", "10": "%"} | dict.fromkeys(("18", "19", "20", "21", "45", "46", "47"), "h:m")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]hms][^]]*\]', re.IGNORECASE)
_TIME_VALUE = re.compile(rb'time-value="PT([0-9]+)H([0-9]+)M([0-9]+)')
_SPANNED = re.compile(rb'number-rows-spanned="([0-9]{1,7})"')


@dataclass
class Markup:
    """Rows and columns count from 0 at A1. `merged` has each range's column, first row and last row.

    `shown` lists the rows of the cells that are a "percentage", a "time", an "error" or, in xlsx, "struck" through,
    by that word and their column.
    `texts` has, by column and row, the cells that the library leaves empty: the durations of an ods file.
    """

    merged: list[tuple[int, int, int]] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    shown: dict[tuple[str, int], list[int]] = field(default_factory=lambda: defaultdict(list))
    texts: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))


def markup_of(path: Path, sheet: str) -> Markup:
    """The markup of one sheet of an xlsx, xls or ods file."""
    if not zipfile.is_zipfile(path):
        return _of_old_excel(path, sheet)
    with zipfile.ZipFile(path) as archive:
        return (_of_opendocument if "content.xml" in archive.namelist() else _of_excel)(archive, sheet)


def _elements(archive: zipfile.ZipFile, name: str, path: str) -> list[ElementTree.Element]:
    """The elements at this path in a small part of the archive."""
    return ElementTree.fromstring(archive.read(name)).findall(path) if name in archive.namelist() else []


def _tags(archive: zipfile.ZipFile, name: str, path: str) -> list[dict[str, str]]:
    """The attributes of the `_elements`, without their namespaces."""
    return [{key.rpartition("}")[2]: value for key, value in own.items()} for own in _elements(archive, name, path)]


def _of_excel(archive: zipfile.ZipFile, sheet: str) -> Markup:
    ids = [tag["id"] for tag in _tags(archive, "xl/workbook.xml", "{*}sheets/{*}sheet") if tag["name"] == sheet]
    targets = [tag["Target"] for tag in _tags(archive, "xl/_rels/workbook.xml.rels", "*") if tag["Id"] in ids]
    codes = _BUILT_IN | {tag["numFmtId"]: tag["formatCode"] for tag in _tags(archive, "xl/styles.xml", "{*}numFmts/*")}
    formats = _tags(archive, "xl/styles.xml", "{*}cellXfs/*")
    shown = [_shown_as(codes.get(tag.get("numFmtId", ""), "")) for tag in formats]
    styles = {kind: "|".join(str(n) for n, own in enumerate(shown) if own == kind) for kind in filter(None, shown)}
    strikes = (font.find("{*}strike") for font in _elements(archive, "xl/styles.xml", "{*}fonts/*"))
    fonts = {str(n) for n, own in enumerate(strikes) if own is not None and own.get("val") not in ("0", "false")}
    if struck := [str(n) for n, tag in enumerate(formats) if tag.get("fontId") in fonts]:
        styles["struck"] = "|".join(struck)
    attributes = {kind: f's="(?:{numbers})"' for kind, numbers in styles.items()} | {"error": 't="e"'}
    markup = Markup()
    for target in targets:
        for text in whole_tags(archive, archive.getinfo("xl/" + target.removeprefix("/xl/"))):
            markup.merged += [(column_number(c) - 1, int(a) - 1, int(b) - 1) for c, a, b in _MERGED.findall(text)]
            markup.hidden += [int(row) - 1 for row in _HIDDEN.findall(text)]
            for kind, attribute in attributes.items():
                for letters, row in re.findall(_CELL_WITH % attribute.encode(), text):
                    markup.shown[kind, column_number(letters) - 1].append(int(row) - 1)
    return markup


def _shown_as(code: str) -> str | None:
    """Whether a number format shows a percentage or a time without its day."""
    code = _LITERAL.sub("", code).lower()
    return "percentage" if "%" in code else "time" if ":" in code and not re.search("[dy]", code) else None


def _of_old_excel(path: Path, name: str) -> Markup:
    import xlrd

    options = dict.fromkeys(("formatting_info", "on_demand", "ragged_rows", "ignore_workbook_corruption"), True)
    book = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO(), **options)
    sheet = book.sheet_by_name(name)
    codes = {key: own.format_str or "" for key, own in book.format_map.items()}
    shown = [_shown_as(codes.get(style.format_key, "")) for style in book.xf_list]
    markup = Markup([(left, top, below - 1) for top, below, left, _ in sheet.merged_cells])
    markup.hidden = [row for row, about in sheet.rowinfo_map.items() if about.hidden]
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if key := "error" if kind == xlrd.XL_CELL_ERROR else kind and shown[sheet.cell_xf_index(row, column)]:
                markup.shown[key, column].append(row)
    return markup


def _of_opendocument(archive: zipfile.ZipFile, sheet: str) -> Markup:
    markup, is_chosen = Markup(), False
    for kind, attributes, _, rows, columns in opendocument_tags(whole_tags(archive, archive.getinfo("content.xml"))):
        if not kind:
            is_chosen = f'table:name="{sheet}"' in unescape(attributes.decode())
        elif is_chosen and kind == b"-row":
            markup.hidden += rows[:100_000] if re.search(b'visibility="(collapse|filter)"', attributes) else ()
        elif is_chosen:
            if spanned := _SPANNED.search(attributes):
                markup.merged.append((columns.start, rows.start, rows.start + int(spanned[1]) - 1))
            for column in columns if b'value-type="percentage"' in attributes else ():
                markup.shown["percentage", column] += rows
            if time := _TIME_VALUE.search(attributes):
                for column in columns:
                    markup.texts[column] |= dict.fromkeys(rows, b":".join(time.groups()).decode())
    return markup
