"""CSV and its relatives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.reading.blocks import Block, blocks
from plaindx.reading.distinct import Habit, Hints
from plaindx.reading.fields import Records, find_separator
from plaindx.reading.layout import SAMPLE_ROWS, Row, find_layout
from plaindx.reading.limits import check_shape
from plaindx.reading.notes import Ambiguity, Note, summed, which_encoding
from plaindx.reading.rows import column_names, not_patients, without
from plaindx.reading.table import Cells, Keep
from plaindx.study import Study

_SURE = r"(?m)^-?(?:[0-9]*{0}(?:[0-9]{{1,2}}|[0-9]{{4,}})|(?:0|[0-9]{{4,}}){0}[0-9]+|[0-9]+{1}[0-9]{{3}}{0}[0-9]+)$"
_SURE_POINT, _SURE_COMMA = re.compile(_SURE.format(r"\.", ",")), re.compile(_SURE.format(",", r"\."))
_MARKUP = re.compile(rb'\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*"|\{\\rtf)', re.IGNORECASE)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_AT_ONCE = 4
_BLANK = Note("blank lines were skipped")
_TRIMMED = Note("empty fields past the last column were dropped", caution=True)
_PADDED = Note("rows with too few fields were filled up with missing values at their end", caution=True)
_UNEVEN = Note("rows with too many or too few fields were not read", caution=True)


def read_delimited(path: Path, study: Study, keep: Keep) -> Cells:
    """Patients alone are read into memory at once. Other rows are streamed."""
    file = _Delimited(path, study, keep)
    pieces = file.pieces()
    first = _all_rows(pieces) if keep is Keep.PATIENTS else next(pieces)
    places, notes = column_names(file.layout, first)
    file.fixed_notes += notes
    file.notes += notes

    def named(names: Sequence[str]) -> Iterator[pl.DataFrame]:
        for piece in [first] if keep is Keep.PATIENTS else file.pieces():
            chosen = piece[:, [places[name] for name in names]]
            chosen.columns = list(names)
            yield chosen

    return Cells(list(places), named, file.notes, Hints.of_each(study, places, file.habit))


def _all_rows(pieces: Iterator[pl.DataFrame]) -> pl.DataFrame:
    held, rows = [], 0
    for piece in pieces:
        check_shape(rows := rows + piece.height, piece.width)
        held.append(piece)
    return pl.concat(held, rechunk=False)


class _Delimited:
    """A text file whose separator and header have been found. `notes` are those of the latest pass through it."""

    def __init__(self, path: Path, study: Study, keep: Keep) -> None:
        self._path, self._settings, self._keep = path, study.data, keep
        first = next(blocks(path, study.data.encoding, []))
        _check_is_text(first.text[:4096])
        self._separator = study.data.separator or find_separator(first)
        self._first = Records(first, self._separator)
        rows = self._first.first_rows(SAMPLE_ROWS + (study.data.header or 0))
        self.layout = find_layout(rows, study, keep is Keep.EVERY_ROW)
        body = [row for row in rows[self.layout.start :] if any(row)]
        self.habit = _habit(self._separator, body)
        self._width = len(self.layout.names)
        self._needed = max(place + 1 for place, name in enumerate(self.layout.names) if name)
        self._pads = study.data.uneven_rows == "pad" or _leaves_ends_out(body, self._needed)
        self._all_end_in_a_separator = all(len(row) > self._width for row in body)
        self.fixed_notes = list(self.layout.notes)
        self.notes: list[Note] = []

    def pieces(self) -> Iterator[pl.DataFrame]:
        """One pass over the file, a few blocks at a time, so that no core waits."""
        counted: list[Note] = []
        rest = blocks(self._path, self._settings.encoding, self.fixed_notes)
        while some := list(islice(rest, _AT_ONCE)):
            for piece, notes in run(_Delimited._piece, self, some):
                counted = summed(counted + notes)
                self.notes[:] = self.fixed_notes + counted
                yield piece

    def _piece(self, block: Block) -> tuple[pl.DataFrame, list[Note]]:
        notes: list[Note] = []
        is_first = block.line == 1
        records, start = (self._first, self.layout.start) if is_first else (Records(block, self._separator), 0)
        cells, widths = records.cells(self._width).slice(start), records.widths[start:]
        settings = self._settings
        reasons = not_patients(cells, self.layout.header, settings.footer, self._keep, is_last=block.is_last)
        # A remark at the foot is no sign of a file that was cut off, even where it is kept as a row.
        is_kept = block.is_last and self._keep is Keep.EVERY_ROW and widths[-1:].sum() < self._needed
        remarks = not_patients(cells, self.layout.header, None, Keep.PATIENTS) if is_kept else reasons
        uneven = []
        for row in np.flatnonzero((widths < self._needed) | (widths > self._width)).tolist():
            is_long = widths[row] > self._width
            if not records.has_content(start + row, self._width if is_long else 0):
                if widths[row] == 1:
                    reasons[row] = _BLANK
                elif is_long and row not in reasons and not self._all_end_in_a_separator:
                    notes.append(replace(_TRIMMED, count=1))
            elif row not in reasons and row not in remarks:
                if settings.uneven_rows == "skip":
                    uneven.append(row)
                elif is_long or not self._pads:
                    raise self._uneven_row(records.line_of(start + row), widths[row])
                else:
                    notes.append(replace(_PADDED, count=1))
        if uneven and self._keep is Keep.EVERY_ROW:  # They stay as empty rows, so that no later row moves up.
            cells = pl.DataFrame([column.scatter(uneven, None) for column in cells])
            notes.append(replace(_UNEVEN, count=len(uneven)))
        else:
            reasons |= dict.fromkeys(uneven, _UNEVEN)
        cells, skipped = without(cells, reasons)
        return cells, notes + skipped

    def _uneven_row(self, line: int, fields: int) -> Ambiguity:
        if fields > self._width:
            cause, other = f"A cell may hold {self._separator!r} without quotes", ""
        else:
            cause, other = "The file may be cut off", ', or "pad" to read their last fields as missing'
        return Ambiguity(
            f"Line {line} has {fields} fields, but the table has {self._width} columns. {cause}. Correct the "
            f'line. Or in the study (--study), under [data], write uneven_rows = "skip" to leave such rows out{other}.',
            "uneven_rows",
            ("skip", "pad") if other else ("skip",),
        )


def _check_is_text(start: bytes) -> None:
    if 10 * len(_CONTROL.findall(start)) > len(start):
        raise which_encoding("It is not a table in a format that plaindx reads, unless it is text in utf-16-le.")
    if _MARKUP.match(start):
        raise PlaindxError("It holds HTML, XML, JSON or RTF, not a table. Save the table as CSV or xlsx.")


def _leaves_ends_out(body: list[Row], needed: int) -> bool:
    """Some programs write no separators for the empty cells that end a row. Then no full row ends in one."""
    return sum(len(row) < needed for row in body[:-1]) >= 2 and all(row[-1] for row in body)


def _habit(separator: str, body: list[Row]) -> Habit:
    cells = "\n".join(chain.from_iterable(body))
    points, commas = "." in cells and _SURE_POINT.search(cells), "," in cells and _SURE_COMMA.search(cells)
    if commas:
        return Habit.UNKNOWN if points else Habit.COMMAS
    if points:
        return Habit.POINTS if separator == "," else Habit.UNKNOWN
    return Habit.SEMICOLONS if separator == ";" else Habit.UNKNOWN
