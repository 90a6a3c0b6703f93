"""Excel and OpenDocument workbooks: which sheet holds the patients, and its cells as text."""

import re
import zipfile
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from plaindx.errors import PlaindxError, suggest
from plaindx.reading.archives import check_archive
from plaindx.reading.distinct import Habit, Hints
from plaindx.reading.layout import SAMPLE_ROWS, Row, Sample, find_layout
from plaindx.reading.limits import MOST_SHEET_CELLS, check_shape
from plaindx.reading.markup import Markup, markup_of
from plaindx.reading.notes import Ambiguity, Note, summed
from plaindx.reading.rows import as_rows, column_names, keys, not_patients, without
from plaindx.reading.table import Cells, Keep
from plaindx.study import Study

_MUCH_SMALLER = 10
_STRUCK = "rows with cells that are struck through were read like the others. To leave them out, delete them"


@dataclass
class _Sheet:
    """`cells` start in the first row, and `left` columns from A."""

    name: str
    cells: pl.DataFrame
    left: int

    @cached_property
    def rows(self) -> list[Row]:
        return as_rows(self.cells.head(SAMPLE_ROWS))

    @cached_property
    def size(self) -> int:
        return sum(column.count() for column in self.cells)

    @cached_property
    def header(self) -> set[str]:
        try:
            return set(find_layout(self.rows, Study.model_construct()).names) - {""}
        except PlaindxError:
            return set()

    @cached_property
    def looks_like_data(self) -> bool:
        """A page of notes has no column of figures, and none whose values repeat."""
        sample = Sample(self.rows)
        return sample.typical > 1 and sum(map(any, self.rows)) > 2 and any(sample.of_figures + sample.of_levels)

    def describes(self, other: "_Sheet") -> bool:
        """Whether a column lists the other sheet's names, as in a codebook or a summary."""
        columns = zip(*self.rows, strict=True)
        return any(len(other.header.intersection(c)) >= max(2, min(len(other.header), len(c)) / 2) for c in columns)


def read_workbook(path: Path, study: Study, keep: Keep) -> Cells:
    """The cells of the sheet that holds the patients, as the sheet shows them."""
    if zipfile.is_zipfile(path):
        check_archive(path)
    book = fastexcel.read_excel(path.read_bytes())
    sheet, notes = _chosen_sheet(book, study)
    markup, numbers = markup_of(path, sheet.name), _load(book, sheet.name, "float").to_polars()
    shown = (_as_shown(*both, markup, sheet.left + n) for n, both in enumerate(zip(sheet.cells, numbers, strict=True)))
    cells = pl.DataFrame(list(shown))
    layout = find_layout(as_rows(cells.head(SAMPLE_ROWS + (study.data.header or 0))), study, keep is Keep.EVERY_ROW)
    start = layout.start
    skipped = not_patients(cells.slice(start), layout.header, study.data.footer, keep)
    merged = [(c - sheet.left, a, min(b, cells.height - 1)) for c, a, b in markup.merged if start <= a < b]
    cells, row_notes = without(_filled_down(cells, merged).slice(start), skipped)
    places, name_notes = column_names(layout, cells)
    hidden = sum(start <= row < sheet.cells.height and row - start not in skipped for row in markup.hidden)
    errors = {p: sum(row >= start for row in markup.shown["error", sheet.left + p]) for p in places.values()}
    struck = {row for p in places.values() for row in markup.shown["struck", sheet.left + p] if row >= start}
    counted = [
        Note(_STRUCK, count=len(struck), caution=True),
        Note("cells that are merged down several rows were read in each of them", count=len(merged)),
        Note("hidden rows were read like the others. To leave them out, delete them", count=hidden, caution=True),
        *(
            Note("cells with an error such as #DIV/0! were read as missing", name, errors[p])
            for name, p in places.items()
        ),
    ]
    return Cells.of(
        (cells.to_series(place).alias(name) for name, place in places.items()),
        [*notes, *layout.notes, *row_notes, *summed(counted), *name_notes],
        {name: Hints.of(study, name, Habit.WORKBOOK) for name in places},
    )


def _load(book: fastexcel.ExcelReader, name: str, dtype: Any) -> fastexcel.ExcelSheet:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, schema_sample_rows=1, dtypes=dtype)
    check_shape(sheet.height, sheet.width, MOST_SHEET_CELLS)
    return sheet


def _as_sheet(loaded: fastexcel.ExcelSheet) -> _Sheet:
    cells = loaded.to_polars()
    cells.columns = keys(cells.width)
    left = loaded.selected_columns[0].absolute_index if cells.width else 0
    return _Sheet(loaded.name, cells, left)


def _chosen_sheet(book: fastexcel.ExcelReader, study: Study) -> tuple[_Sheet, list[Note]]:
    names, wanted = book.sheet_names, study.data.sheet
    if wanted is not None:
        return _as_sheet(_load(book, _sheet_name(wanted, names), "string")), []
    loaded = (_load(book, name, "string") for name in names)
    sheets = [_as_sheet(sheet) for sheet in loaded if sheet.visible == "visible" and sheet.height]
    if not sheets:
        raise PlaindxError("It has no visible sheet with cells.")
    if len(sheets) == 1:
        return sheets[0], []
    sheet = _likeliest(sheets, study)
    choices = (sheet.name, *(other.name for other in sheets if other is not sheet))
    return sheet, [
        Note(f"the sheet {sheet.name!r} was read. To read another, pass --sheet", key="sheet", choices=choices)
    ]


def _sheet_name(wanted: str | int, names: list[str]) -> str:
    text = str(wanted)
    if text.isdecimal() and 1 <= int(text) <= len(names) and wanted not in names:
        return names[int(text) - 1]
    if text not in names:
        raise Ambiguity(f"It has no sheet {wanted!r}. {suggest(text, names)}", "sheet", names)
    return text


def _likeliest(sheets: list[_Sheet], study: Study) -> _Sheet:
    """Of the sheets that look like data and have the study's columns, the one that is far the largest."""
    sheets = [sheet for sheet in sheets if not any(sheet.describes(other) for other in sheets)] or sheets
    sheets = [sheet for sheet in sheets if set(study.columns) <= sheet.header] or sheets
    sheets = [sheet for sheet in sheets if sheet.looks_like_data] or sheets
    best, *others = sorted(sheets, key=lambda sheet: -sheet.size)
    for other in others:
        is_sibling = bool(other.header) and 2 * len(other.header & best.header) > len(best.header)
        if other.looks_like_data and (is_sibling or _MUCH_SMALLER * other.size > best.size):
            raise Ambiguity(
                f"The sheets {best.name!r} and {other.name!r} both look like data. "
                f'Choose one, as in --sheet "{best.name}".',
                "sheet",
                [sheet.name for sheet in (best, *others)],
            )
    return best


def _as_shown(texts: pl.Series, numbers: pl.Series, markup: Markup, column: int) -> pl.Series:
    """A column with its percentages and times written as in a CSV, and with the digits that the library rounded off."""
    rounded = ((texts.cast(pl.Float64, strict=False) != numbers) & numbers.is_finite()).arg_true()
    if len(rounded):
        texts = texts.scatter(rounded, numbers.gather(rounded).cast(pl.String))
    if rows := [row for row in markup.shown["percentage", column] if row < len(texts)]:
        percentages = (texts.gather(rows).cast(pl.Float64, strict=False) * 100).round(10).cast(pl.String) + "%"
        texts = texts.scatter(rows, percentages.fill_null(texts.gather(rows)))
    if rows := [row for row in markup.shown["time", column] if row < len(texts)]:
        texts = texts.scatter(rows, [text and _as_time(text) for text in texts.gather(rows)])
    if known := {row: text for row, text in markup.texts.get(column, {}).items() if row < len(texts)}:
        texts = texts.scatter(list(known), list(known.values()))
    return texts


def _as_time(text: str) -> str:
    """The library writes 30 hours as 1900-01-01 06:00:00."""
    if match := re.fullmatch(r"(1899-12-31|190\d-\d\d-\d\d) (\d\d)(:\d\d:\d\d).*", text):
        return f"{24 * (date.fromisoformat(match[1]) - date(1899, 12, 31)).days + int(match[2])}{match[3]}"
    return text


def _filled_down(cells: pl.DataFrame, merged: list[tuple[int, int, int]]) -> pl.DataFrame:
    sources = {column: np.arange(cells.height) for column in {column for column, _, _ in merged}}
    for column, first, last in merged:
        sources[column][first : last + 1] = first
    return pl.DataFrame([own.gather(sources[place]) if place in sources else own for place, own in enumerate(cells)])
