"""The rows and columns of cells that are not patients and findings: empty ones, totals, and R's row names."""

import math
import re
from collections import Counter
from collections.abc import Collection, Container, Iterator
from dataclasses import replace
from functools import cache
from itertools import dropwhile, islice, takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.reading.layout import JUDGED_COLUMNS, SAMPLE_ROWS, Layout, Row, Sample, filled, is_figure
from plaindx.reading.notes import Note
from plaindx.reading.spellings import PADDING, is_missing_number
from plaindx.reading.table import Keep

_EMPTY = Note("empty rows were skipped")
_HEADER = Note("rows that repeat the header were skipped")
_SECTION = Note("rows with only a word where a number belongs, such as titles of sections, were skipped", caution=True)
_FOOT = Note("totals or remarks at the foot were skipped. To keep them, write footer = 0 under [data]", caution=True)
_TOTAL = Note("totals among the patients were skipped. To keep them, write footer = 0 under [data]", caution=True)
_UNUSED = Note("last rows with only an id were skipped. To keep them, write footer = 0 under [data]", caution=True)
_FEWEST_UNUSED, _MOST_UNUSED = 3, 10_000
_LABEL_COLUMNS, _MOST_TOTALS, _JUDGED_TOTALS = 2, 2000, 5
_MOST_AT_FOOT = 20
_FEWEST_ABOVE = 2
_TOTALS = r"(grand |sub)?totals?|sum|mean|average|median|std?\.? ?dev|count|gesamt|summe|mittelwert|moyenne|promedio"
_OTHERS = (
    r"avg|mode|min(imum)?|max(imum)?|range|iqr|variance|n|percent|%|s\.?d|sem?|std|standard (deviation|error)"
    r"|anzahl|standardabweichung|[ée]cart[- ]type|media|mediana"
)
_ENDING = r"( (of )?(all|patients|cases|subjects|age|value)| ?\(.*\))?[.:=]?"
_SURELY_TOTAL = re.compile(rf"({_TOTALS}){_ENDING}", re.IGNORECASE)
_HOLDS_TOTAL = rf"(?i)^ *({_TOTALS}|sub.total|zwischensumme|sous.total|teilergebnis)\b|\b(sub)?total *$"
_STATISTIC = re.compile(rf"({_TOTALS}|{_OTHERS}){_ENDING}", re.IGNORECASE)


def keys(width: int) -> list[str]:
    """Frames of cells go by place, since Polars reads names such as ^x$ or * as patterns."""
    return [str(place) for place in range(width)]


def as_rows(cells: pl.DataFrame) -> list[Row]:
    """The cells without their padding, and with "" for null."""
    texts = pl.concat(cells.get_columns()).str.strip_chars(PADDING).fill_null("").to_list() if cells.width else []
    return [texts[row :: cells.height] for row in range(cells.height)]


def not_patients(
    cells: pl.DataFrame, header: Row, footer: int | None, keep: Keep, *, is_last: bool = True
) -> dict[int, Note]:
    """The rows of text cells to skip, each with its reason. `footer` is the study's count of rows at the foot."""
    guesses = keep is not Keep.EVERY_ROW
    first = cells.to_series(0)
    odd = ((first < "0") | (first > ":")).fill_null(True).arg_true()  # Most rows start with a digit, and are patients.
    empty = dict.fromkeys(_rows_like(cells, odd, [""] * cells.width), _EMPTY)
    # Exports that were joined end to end bring their headers along.
    reasons = dict.fromkeys(_rows_like(cells, odd, header), _HEADER) if guesses and filled(header) > 1 else {}
    if is_last and (footer or (guesses and footer is None)):
        reasons = dict.fromkeys(_foot_rows(cells, empty | reasons, footer), _FOOT) | reasons
    for column, labels in enumerate(cells[:, :_LABEL_COLUMNS] if guesses and footer != 0 and len(odd) else ()):
        places = odd.filter(labels.gather(odd).str.contains(_HOLDS_TOTAL)).to_list()
        if 0 < len(places) <= min(_MOST_TOTALS, cells.height // 3) and not reasons.keys() >= set(places):
            reasons = dict.fromkeys(_totals(cells[:, :JUDGED_COLUMNS], column, places), _TOTAL) | reasons
    if keep is not Keep.PATIENTS:
        return reasons
    alone = _rows_like(cells, odd, [""] * cells.width, 1) if cells.width > 2 and 2 * len(odd) < len(first) else []
    words = [row for row in alone if not (is_missing_number(cell := (first[row] or "").strip()) or is_figure(cell))]
    unused = _unused_rows(cells) if is_last and footer is None else ()
    return dict.fromkeys(words if footer != 0 else (), _SECTION) | dict.fromkeys(unused, _UNUSED) | reasons | empty


def _unused_rows(cells: pl.DataFrame) -> range:
    """The last rows of a sheet that was numbered in advance: each has a number of its own, and no other value."""
    if cells.width <= _FEWEST_UNUSED:
        return range(0)
    start = max(0, cells.height - _MOST_UNUSED)
    for place in range(1, cells.width):
        if cells.height - start < _FEWEST_UNUSED:
            return range(0)
        texts = cells.to_series(place).slice(start).to_list()
        start += len(list(dropwhile(lambda cell: is_missing_number((cell or "").strip(PADDING)), reversed(texts))))
    numbers = cells.to_series(0).slice(start).drop_nulls()
    is_numbered = len(numbers) >= _FEWEST_UNUSED and numbers.is_unique().all() and numbers.str.contains(r"\d *$").all()
    return range(start, cells.height) if start and is_numbered else range(0)


def _totals(cells: pl.DataFrame, column: int, places: list[int]) -> Iterator[int]:
    """Those of the rows at `places`, whose label in this column speaks of a total, that are totals.

    A total or subtotal gastrectomy is none. So the rows with one label go together, if most of them show it.
    """
    sample = Sample(as_rows(without(cells, dict.fromkeys(places, _TOTAL))[0].head(SAMPLE_ROWS)))
    of_words = [own for own, seen in enumerate(sample.seen) if own > column and _holds_only_words(seen)]
    could_be_a_level = column >= len(sample.seen) or (sample.of_levels[column] and not sample.of_figures[column])
    starts = dict(zip(places, [0, *(place + 1 for place in places)], strict=False))

    def shows_it(place: int) -> bool:
        (row,) = as_rows(cells[place])
        figures = [cell for cell in row[column + 1 :] if not is_missing_number(cell)]
        has_own_id = column > 0 and row[0] != "" and not sample.of_levels[0]
        if has_own_id or not all(map(is_figure, figures)):
            return False
        is_misplaced = not could_be_a_level and (bool(of_words) or sample.of_figures[column])
        if not figures or is_misplaced or any(is_figure(row[own]) for own in of_words):
            return True
        return _is_sum_of(cells[starts[place] : place] if starts[place] < place else cells[place + 1 :], row)

    labels = cells[places, column]
    for label in labels.unique():
        rows = pl.Series(places).filter(labels == label).to_list()
        if 2 * sum(map(shows_it, rows[:_JUDGED_TOTALS])) > len(rows[:_JUDGED_TOTALS]):
            yield from rows


def _is_sum_of(block: pl.DataFrame, row: Row) -> bool:
    """Whether most figures of the row are the sums or means of their columns in the block."""
    figures = [(cell, _numbers(own)) for cell, own in zip(row, block, strict=True) if is_figure(cell)]
    return 2 * sum(_statistic(cell, above) in ("sum", "mean") for cell, above in figures) > len(figures)


def _numbers(column: pl.Series) -> NDArray[np.float64]:
    return column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()


def _statistic(cell: str, above: NDArray[np.float64]) -> str | None:
    """Which statistic of the numbers above it the cell is, to the digits that it shows."""
    above = above[np.isfinite(above)]
    if len(above) <= _FEWEST_ABOVE or not (number := re.fullmatch(r"-?\d+(?:[.,](\d+))?", cell)):
        return None
    value, slack = float(cell.replace(",", ".")), 0.51 * 10.0 ** -len(number[1]) if number[1] else 0
    found = {"min": above.min(), "max": above.max(), "sum": above.sum(), "mean": above.mean(), "count": len(above)}
    found |= {"median": np.median(above), "sd": above.std(ddof=1)}
    return next((name for name, own in found.items() if math.isclose(value, own, rel_tol=1e-6, abs_tol=slack)), None)


def without(cells: pl.DataFrame, reasons: dict[int, Note]) -> tuple[pl.DataFrame, list[Note]]:
    """The cells without these rows, and a note for each reason."""
    if reasons:
        cells = cells.filter(pl.repeat(True, cells.height, eager=True).scatter(sorted(reasons), False))
    return cells, [replace(reason, count=count) for reason, count in Counter(reasons.values()).items()]


def _rows_like(cells: pl.DataFrame, rows: pl.Series, pattern: Row, start: int = 0) -> list[int]:
    """Those of `rows` whose cells, from the column at `start` on, are the pattern's but for padding and case."""
    for place in range(start, min(cells.width, len(pattern))):
        if rows.is_empty():
            break
        texts = cells.to_series(place).gather(rows).str.strip_chars(PADDING).fill_null("")
        rows = rows.filter(texts.str.to_lowercase() == pattern[place].lower() if pattern[place] else texts == "")
    return rows.to_list()


def _foot_rows(cells: pl.DataFrame, skipped: Container[int], declared: int | None) -> list[int]:
    """The totals, formulas and remarks under a table of text cells: the last `declared` rows, if that is given."""
    upwards = (place for place in reversed(range(cells.height)) if place not in skipped)
    places = sorted(islice(upwards, declared or SAMPLE_ROWS))
    if declared or len(places) <= _FEWEST_ABOVE:
        return places if declared else []
    cells = cells[:, :JUDGED_COLUMNS]
    rows = as_rows(cells[places])
    held_back = min(_MOST_AT_FOOT, len(rows) // 3)
    foot = _Foot(rows[: len(rows) - held_back], cells)
    count, most = 0, min(_MOST_AT_FOOT, len(rows) - _FEWEST_ABOVE)
    while count < most and (more := foot.holds(rows[-1], places[len(rows) - 1]) or foot.statistics(rows, places)):
        count, rows = count + more, rows[:-more]
    return places[len(rows) :]


class _Foot:
    """Tells a row at the foot from the patients above it."""

    def __init__(self, above: list[Row], cells: pl.DataFrame) -> None:
        self._sample, self._cells = Sample(above), cells
        self._of_words = [place for place, seen in enumerate(self._sample.seen) if _holds_only_words(seen)]
        self._numbers = cache(lambda column: _numbers(cells.to_series(column)))

    def holds(self, row: Row, place: int) -> bool:
        """Whether the row's words, or the lack of them, show that it is no patient."""
        if not any(row):
            return False
        column, label = next((column, cell) for column, cell in enumerate(row) if cell)
        if is_figure(label) or is_missing_number(label):
            return self._has_counts_for_words(row)
        if not (self._is_total(row, column) or self._is_remark(row, column) or self._has_counts_for_words(row)):
            return False
        return not (self._cells.to_series(column).head(place) == label).any()  # A total gastrectomy is no total.

    def statistics(self, rows: list[Row], places: list[int]) -> int:
        """How many of the last `rows` hold only statistics of the rows above them all, whatever their labels."""
        for count in range(1, min(_MOST_AT_FOOT + 1, len(rows) - _FEWEST_ABOVE)):
            last, place = rows[-count:], places[len(rows) - count]
            found = list(takewhile(bool, (self._statistics_in(row, place) for row in reversed(last))))
            if len(found) < count:
                continue
            # Figures alone, under only some of the columns, need less proof.
            are_bare = all(
                len(own) == filled(row) < self._sample.typical for own, row in zip(found, last[::-1], strict=True)
            )
            is_apart = place > places[len(rows) - count - 1] + 1 and 3 * count <= len(rows)
            if any(map(_are_sums, found)) or (are_bare and (is_apart or (count == 1 and _is_telling(found[0])))):
                return count
        return 0

    def _statistics_in(self, row: Row, place: int) -> list[tuple[str, str]]:
        """Each figure with its statistic of the rows before `place`. Empty if some cell could only be a patient's."""
        found, n_words = [], 0
        for column, cell in enumerate(row):
            if is_figure(cell):
                if not (name := _statistic(cell, self._numbers(column)[:place])):
                    return []
                found.append((cell, name))
            elif not is_missing_number(cell):
                n_words += 1
                if n_words > 1 or (self._cells[:place, column] == cell).any():
                    return []
        return [] if dict(found).keys() <= {"0", "1"} else found

    def _is_total(self, row: Row, column: int) -> bool:
        """A statistic's name before figures. Max or S.D. may be a patient, unless among figures or beside a total."""
        figures = [cell for cell in row[column + 1 :] if not is_missing_number(cell)]
        if not (_STATISTIC.fullmatch(row[column]) and all(map(is_figure, figures))):
            return False
        if _SURELY_TOTAL.fullmatch(row[column]) or self._holds_figures(column):
            return True
        labels = self._cells.to_series(column).drop_nulls().tail(_MOST_AT_FOOT)
        return any(_SURELY_TOTAL.fullmatch(label.strip(PADDING)) for label in labels)

    def _holds_figures(self, column: int) -> bool:
        return self._sample.of_figures[column : column + 1] == [True]

    def _is_remark(self, row: Row, column: int) -> bool:
        """A line that is mostly empty, and starts with a sentence or with a word where figures belong."""
        if filled(row) > 2 or 2 * filled(row) > self._sample.typical or any(map(is_figure, row[column + 2 :])):
            return False
        label = row[column]
        is_tally = filled(row[column : column + 2]) == 2 and not any(map(str.isdigit, label))  # As in "Men, 61".
        if self._holds_figures(column) and (filled(row) == 1 or is_tally):
            return True
        return label.count(" ") >= 3 or label[-1] in ":`" or label[0] in "*#("

    def _has_counts_for_words(self, row: Row) -> bool:
        """Formulas that were dragged across every column leave figures under the columns of words."""
        cells = [row[place] for place in self._of_words if not is_missing_number(row[place])]
        return len(cells) >= 2 and all(map(is_figure, cells))


def _are_sums(found: list[tuple[str, str]]) -> bool:
    """Whether most of a row's figures are sums, or means that no patient would have by chance."""
    means = [cell for cell, name in found if name == "mean"]
    are_rare = any(len(cell) > 6 for cell in means) or (len(found) > 2 and not all(map(str.isdigit, means)))
    return len(found) > 1 and 2 * (sum(name == "sum" for _, name in found) + are_rare * len(means)) > len(found)


def _is_telling(found: list[tuple[str, str]]) -> bool:
    """Whether a row's figures hold a sum or a long mean, or are three of one statistic."""
    is_of_one_kind = len(dict(found)) >= 3 and len({name for _, name in found}) == 1
    return is_of_one_kind or any(name == "sum" or (name == "mean" and len(cell) > 6) for cell, name in found)


def _holds_only_words(cells: Collection[str]) -> bool:
    return not any(map(is_figure, cells)) and not all(map(is_missing_number, cells))


def column_names(layout: Layout, cells: pl.DataFrame) -> tuple[dict[str, int], list[Note]]:
    """The place of each column by its name. Of the unnamed ones, empty ones and a first of row names are left out."""
    places, notes = {}, []
    for place, name in enumerate(layout.names):
        if not name:
            column = cells.to_series(place)
            if (column.str.strip_chars(PADDING) == "").all():
                continue
            if place == 0 and column.n_unique() == len(column):
                notes.append(Note("the unnamed first column holds row names, and was left out"))
                continue
            name = f"column {place + 1}"
            while name in layout.names:
                name += "_"
            notes.append(Note("this column had no name, and was named by its place", name))
        places[name] = place
    return places, notes
