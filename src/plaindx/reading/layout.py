"""Where a table starts among the first rows of a file or sheet, and what its columns are called."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, islice, takewhile, zip_longest
from statistics import median_low
from typing import NamedTuple

from plaindx.errors import PlaindxError
from plaindx.levels import level_key
from plaindx.reading.dates import date_formats
from plaindx.reading.limits import check_shape
from plaindx.reading.notes import Ambiguity, Note, summed
from plaindx.reading.numerals import parse_numeral
from plaindx.reading.spellings import is_missing_number
from plaindx.study import Study

SAMPLE_ROWS = 100
_MOST_ABOVE, _MOST_BELOW = 50, 2
_FEWEST_NUMBERED = 5
JUDGED_COLUMNS = 200
_LINE_BREAK = re.compile(r"\s*[\r\n]\s*")
_INVISIBLE = str.maketrans("\u00a0\u2007\u2009\u202f\u3000", " " * 5, "\u200b\ufeff\u00ad")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """`names` has "" for a field with no name. `start` is the place of the first row after the header."""

    names: list[str]
    start: int
    header: Row
    notes: list[Note]


@lru_cache(maxsize=4096)
def is_figure(cell: str) -> bool:
    return parse_numeral(cell) is not None or date_formats(cell) is not None


def filled(row: Row) -> int:
    return len(row) - row.count("")


class Votes(NamedTuple):
    """How much a row looks like names, and like a patient. `words` counts words above columns of figures."""

    names: int
    data: int
    words: int


class Sample:
    """What the columns hold in some rows, as a yardstick for one row."""

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if any(row)]
        self.typical = median_low(map(filled, rows[len(rows) // 2 :])) if rows else 0
        distinct = list(dict.fromkeys(tuple(row[:JUDGED_COLUMNS]) for row in rows))
        columns = list(zip_longest(*distinct, fillvalue=""))
        self.seen = [Counter(column) for column in columns]
        self.of_figures = [_holds_figures(column[len(column) // 2 :]) for column in columns]
        self.of_levels = [any(count > 1 and cell for cell, count in seen.items()) for seen in self.seen]

    def votes(self, row: Row) -> Votes:
        names = data = words = 0
        for cell, seen, of_figures, of_levels in zip(row, self.seen, self.of_figures, self.of_levels, strict=False):
            if not cell or is_missing_number(cell):
                continue
            if of_figures and is_figure(cell):
                data += 2
            elif seen[cell] > 1:
                data += 1
            elif of_figures:
                names, words = names + 2, words + 1
            else:
                names += of_levels
        return Votes(names, data, words)

    def is_subheading(self, row: Row) -> bool:
        """Whether it has words above figures, and nothing that a patient's row would have."""
        if not any(row) or (votes := self.votes(row)).data:
            return _numbers_the_columns(row) and self.seen[0].total() > 2 * _FEWEST_NUMBERED
        if not votes.words:  # Dashes for "no unit", or a rule under the names.
            return len(row) > 1 and not "".join(row).strip("-")
        cells = [(cell, of_figures) for cell, of_figures in zip(row, self.of_figures, strict=False) if cell]
        words = {cell for cell, of_figures in cells if of_figures and not is_missing_number(cell)}
        return len(words) > 1 or all(of_figures or cell == "-" for cell, of_figures in cells)


def _numbers_the_columns(row: Row) -> bool:
    """Whether it reads 1, 2, 3 and so on, as above or below the names of a printed form."""
    return len(row) >= _FEWEST_NUMBERED and all(cell == str(number) for number, cell in enumerate(row, 1))


def _holds_figures(cells: Sequence[str]) -> bool:
    known = list(islice(filterfalse(is_missing_number, cells), 7))
    return 2 * sum(map(is_figure, known)) > len(known)


def find_layout(rows: Sequence[Row], study: Study, every_row: bool = False) -> Layout:
    """`rows` are the first rows, empty ones too, with their cells unpadded.

    With `every_row`, a row under the header is a patient unless it completes the names.
    """
    if not any(map(any, rows)):
        raise PlaindxError("It is empty.")
    check_shape(1, max(map(len, rows)))
    sample = Sample(rows)
    place, start = _header_and_start(rows, sample, study)
    header = [] if place is None else rows[place]
    above = sum(map(any, rows[: start if place is None else place]))
    below = 0 if place is None else len(list(takewhile(sample.is_subheading, rows[start : start + _MOST_BELOW])))
    if every_row and below:
        below = int(_joined(header, rows[start]) != header)
    body = [row for row in rows[start + below :] if any(row)]
    names, notes = _names(_joined(header, rows[start]) if below else header, body, study)
    wanted = set(study.columns) - set(names)
    if wanted and wanted <= {row[0] for row in body} and filled(names) > len(body):
        raise PlaindxError(
            f"{min(wanted)!r} heads a row, so each patient seems to have a column. Give each patient a row: in a "
            "spreadsheet, copy the table and paste it with Transpose."
        )
    counted = [
        Note("rows above the table were skipped", count=above),
        Note("rows of headings under the names, such as units, were skipped", count=below, caution=True),
    ]
    return Layout(names, start + below, header, summed(counted) + notes)


def _header_and_start(rows: Sequence[Row], sample: Sample, study: Study) -> tuple[int | None, int]:
    if (number := study.data.header) is not None:
        if number and not any(map(any, rows[number - 1 : number])):
            raise PlaindxError(f"Row {number} is empty, so it is not the header. Correct header under [data].")
        return (number - 1 if number else None), number
    place = _find_header(rows[: _MOST_ABOVE + 1], sample, study)
    if place is not None:
        return place, place + 1
    return None, next(place for place, row in enumerate(rows) if _is_wide(row, sample))


def _is_wide(row: Row, sample: Sample) -> bool:
    """Wider than a title. R and pandas leave the first name out."""
    return 2 * filled(row) > sample.typical or (len(row) == 2 and not row[0] and bool(row[1]))


def _find_header(rows: Sequence[Row], sample: Sample, study: Study) -> int | None:
    """The row most like names, among those above the first full row of data."""
    given = study.data.names
    expected = set(map(_name, given or study.columns)) - {""}
    scores = {}
    for place, row in enumerate(rows):
        if not _is_wide(row, sample) or _numbers_the_columns(row):
            continue
        votes = sample.votes(row)
        has_expected = bool(expected) and expected <= set(map(_name, row))
        if votes.data > votes.names and not has_expected:
            if filled(row) >= sample.typical:
                break
        elif has_expected or votes.words or not given:
            scores[place] = has_expected, votes.names, votes.names and len(set(row) - {""})
    return max(scores, key=scores.__getitem__, default=None)


def _joined(header: Row, below: Row) -> Row:
    """A heading that was merged across `sys` and `dia` gives `BP sys` and `BP dia`."""
    names, group = list(header), None
    for place, (name, part) in enumerate(zip(header, below, strict=False)):
        if not part.strip("-"):
            group = None
        elif name:
            group = place
        elif group is not None:
            names[group], names[place] = f"{header[group]} {below[group]}", f"{header[group]} {part}"
    return names if len(set(names) - {""}) == filled(names) else header


def _name(cell: str) -> str:
    return unicodedata.normalize("NFC", _LINE_BREAK.sub(" ", cell)).translate(_INVISIBLE)


def _names(header: Row, body: Sequence[Row], study: Study) -> tuple[list[str], list[Note]]:
    if study.data.names or not header:
        return _names_from_study(header, body, study)
    # The study's own spelling of a name wins, as it may have µ for μ or a space that does not break.
    spelled = {unicodedata.normalize("NFKC", _name(name)): name for name in study.columns}
    names = [spelled.get(unicodedata.normalize("NFKC", name), name) for name in map(_name, header)]
    if _has_row_names(header, body):
        names.insert(0, "")
    notes, seen, taken = [], Counter[str](), set(names)
    for place, name in enumerate(names):
        seen[name] += 1
        if name and seen[name] > 1:
            while (renamed := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            names[place] = renamed
            notes.append(Note(f"column {place + 1} repeats the name {name!r}, and is called {renamed!r}", caution=True))
    return names, notes


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R writes each row's name in a first field that the header lacks."""
    longer = len(header) > 1 and len(body) > 1 and all(len(row) == len(header) + 1 for row in body)
    return longer and any(row[-1] for row in body) and len({row[0] for row in body} - {""}) == len(body)


def _names_from_study(header: Row, body: Sequence[Row], study: Study) -> tuple[list[str], list[Note]]:
    rows = [header] if header else body
    widths = [(len(row), len(row) - next(n for n, cell in enumerate(reversed(row)) if cell)) for row in rows]
    most = Counter(width for width, _ in widths).most_common(1)[0][0]
    fields = min(most, max(used for _, used in widths))
    names = list(study.data.names or study.columns)
    if fields <= len(names) <= most:
        source = "[data] names" if study.data.names else "the order of [columns]"
        return names + [""] * (most - len(names)), [Note(f"the columns took their names from {source} in the study")]
    if study.data.names:
        raise PlaindxError(f"It has {fields} columns, but names under [data] lists {len(names)}. List one for each.")
    first = '"first", "second", ...' if fields > 1 else '"first"'
    raise Ambiguity(
        f"It has no header: its first row looks like a patient. In the study (--study), under [data], write "
        f"names = [{first}] with {fields} names. If a row does hold the names, write its number, as in header = 1.",
        "names",
    )


def headings_for(found: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """The file's heading for each name that it can answer to: its own, or that of a `known` column that the file lacks
    and that differs from this one heading in case or spacing alone.
    """
    headings, spare, keys = {heading: heading for heading in found}, defaultdict(list), Counter(map(level_key, known))
    for heading in headings.keys() - known:
        spare[level_key(heading)].append(heading)
    for name in known:
        alike = spare[level_key(name)]
        if name not in headings and len(alike) == keys[level_key(name)] == 1:
            headings[name] = alike[0]
    return headings
