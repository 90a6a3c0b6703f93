"""Columns of text cells become typed columns, whole or a batch at a time, with the same values either way.

A column's cleaner has Polars `parse` each batch, takes stock of it (`add`), decides (`settle`), and then gives each
batch's values (`convert`). `settle` returns its notes, or None if the column is not as its first cells were: a second
pass then judges every distinct text.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from plaindx.reading.dates import DateCleaner, date_formats, formats_in
from plaindx.reading.distinct import MISSING_NOTE, Distinct, Hints, tally
from plaindx.reading.levels import MOST_MERGED, PADDING_NOTE, meanings_of
from plaindx.reading.limits import LONGEST_CELL, check_cells
from plaindx.reading.notes import Ambiguity, Note, summed
from plaindx.reading.numerals import EXACT_FLOATS, parse_numeral
from plaindx.reading.spellings import PADDING, SOFTWARE_MISSING, is_missing_number
from plaindx.reading.table import Declared

Pieces = Callable[[], Iterable[pl.DataFrame | dict[str, pl.Series]]]
# A column's values, the notes on them, and the unit or the order of dates that its cells show.
Cleaned = tuple[pl.Series, list[Note], Declared]

_FIRST_CELLS, _EXAMPLES = 200, 1000
_ZERO_PADDED = re.compile(r"(?m)^0[0-9]")
_WHOLE = re.compile(r"(?m)^-?[0-9]+$")
_WITH_MARK = {mark: re.compile(rf"(?m)^-?[0-9]*[{mark}][0-9]+$") for mark in ".,"}


def plain_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """The cells that are bare numbers with this decimal mark, or whole ones if it is "". The others are null."""
    if not mark:
        return cells.cast(pl.Int64, strict=False)
    if mark == ",":
        cells = cells.str.replace_many([",", "."], [".", "?"])
    numbers = cells.cast(pl.Float64, strict=False)
    ends: Any = (numbers.min() or 0, numbers.max() or 0)
    is_exact = math.isfinite(numbers.sum()) and max(map(abs, ends)) < EXACT_FLOATS
    return numbers if is_exact else numbers.set(~(numbers.abs() < EXACT_FLOATS), None)


def are_whole(numbers: pl.Series) -> bool:
    """Whether floats can be held as integers. Most measurements show in their first rows that they cannot."""
    if not all(number is None or float(number).is_integer() for number in numbers.head(16).to_list()):
        return False
    return numbers.dtype.is_integer() or ((numbers == numbers.floor()) & (numbers.abs() < EXACT_FLOATS)).all()


def narrowed(numbers: pl.Series) -> pl.Series:
    """Whole numbers as integers, so that a column has one type however its file stored it."""
    is_float = numbers.dtype == pl.Float64 and numbers.null_count() < len(numbers)
    return numbers.cast(pl.Int64) if is_float and are_whole(numbers) else numbers


class ValueCleaner:
    """Numbers and levels, as `meanings_of` judges their distinct texts.

    With a `mark`, Polars reads the `plain_numbers`, and only examples of those are judged beside the other texts.
    `odd` counts those other texts, if they were counted beforehand.
    """

    def __init__(self, name: str, hints: Hints, mark: str | None = None, odd: Counter[str] | None = None) -> None:
        self._name, self._hints, self._mark = name, hints, mark
        self._odd = odd or Counter[str]()
        self._examples: list[pl.Series] = []
        self._n_plain, self._n_marked, self._whole = 0, 0, True
        self.declared = Declared()

    def parse(self, cells: pl.Series) -> pl.Series | None:
        return None if self._mark is None else plain_numbers(cells, self._mark)

    def add(self, cells: pl.Series, numbers: pl.Series | None) -> None:
        if numbers is None:
            self._odd.update(tally(cells))
            return
        self._whole = self._whole and are_whole(numbers)
        if numbers.null_count() > cells.null_count():
            self._odd.update(tally(cells.filter(numbers.is_null())))
            cells = cells.filter(numbers.is_not_null())
        self._n_plain += len(cells) - cells.null_count()
        self._n_marked += int(cells.str.contains(",", literal=True).sum()) if self._mark == "," else 0
        if sum(map(len, self._examples)) < _EXAMPLES:
            self._examples.append(cells if len(cells) <= _EXAMPLES else cells.drop_nulls()[:: len(cells) // _EXAMPLES])

    def settle(self) -> list[Note] | None:
        examples = self._weighted_examples()
        counts = examples | self._odd
        check_cells(self._name, counts)
        column = Distinct(self._name, list(counts), lambda: list(counts.values()), self._hints)
        meanings = dict(zip(counts, meanings_of(column), strict=True))
        is_text = self._hints.kind == "category" or any(isinstance(meaning, str) for meaning in meanings.values())
        if self._mark is not None:
            plain = plain_numbers(pl.Series(list(examples), dtype=pl.String), self._mark).to_list()
            if is_text or plain != [meanings[text] for text in examples]:
                return None
        kinds = {type(meaning) for meaning in meanings.values()}
        is_whole = self._whole and float not in kinds and (int in kinds or self._n_plain)
        self._type = pl.String if is_text else pl.Int64 if is_whole else pl.Float64
        self._changes = {text: meanings[text] for text in self._odd if meanings[text] != text}
        self.declared = Declared(unit=column.unit)
        return column.notes

    def _weighted_examples(self) -> dict[str, int]:
        """Plain cells whose counts add up to those of all. They are not needed where nothing else is in doubt."""
        is_sure = self._mark == "" or (self._mark == "." and self._hints.trusts_points)
        if is_sure and all(is_missing_number(text.strip(PADDING)) for text in self._odd):
            return {"1": self._n_plain} if self._odd else {}
        counts = tally(pl.concat(self._examples)) if self._examples else {}
        for has_comma, total in ((True, self._n_marked), (False, self._n_plain - self._n_marked)):
            if texts := [text for text in counts if ("," in text) == has_comma]:
                counts[texts[0]] += total - sum(counts[text] for text in texts)
        return counts

    def convert(self, cells: pl.Series, numbers: pl.Series | None) -> pl.Series:
        if self._type is pl.String:
            return cells.replace(self._changes) if self._changes else cells
        numbers = (cells.clear(len(cells)) if numbers is None else numbers).cast(self._type)
        if known := {text: number for text, number in self._changes.items() if number is not None}:
            return numbers.fill_null(cells.replace_strict(known, default=None, return_dtype=self._type))
        return numbers


class NameCleaner:
    """Identifiers, names and free text lose their padding and `missing` spellings, and are otherwise as typed."""

    def __init__(self, name: str, missing: Iterable[str]) -> None:
        self._name, self._missing, self.declared = name, ["", *missing], Declared()
        self._notes: list[Note] = []

    def parse(self, cells: pl.Series) -> pl.Series:
        bare = cells.str.strip_chars(PADDING)
        check_cells(self._name, bare.filter(bare.str.len_bytes() > LONGEST_CELL))
        return bare.set(gone, None) if (gone := bare.is_in(self._missing)).any() else bare

    def add(self, cells: pl.Series, names: pl.Series) -> None:
        self._notes.append(Note(MISSING_NOTE, self._name, int((cells.filter(names.is_null()) != "").sum())))
        self._notes.append(Note(PADDING_NOTE, self._name, int((names != cells).sum())))

    def settle(self) -> list[Note]:
        return summed(self._notes)

    def convert(self, cells: pl.Series, names: pl.Series) -> pl.Series:
        return names


Cleaner = ValueCleaner | NameCleaner | DateCleaner


def _cleaner_for(name: str, cells: pl.Series, hints: Hints) -> Cleaner:
    """The cleaner that the first cells call for."""
    if hints.is_id:
        return NameCleaner(name, ())
    head = (cells.drop_nulls() if cells.has_nulls() else cells).head(2 * MOST_MERGED)
    first = head.head(_FIRST_CELLS).to_list()
    lines = "\n".join(first)
    if hints.kind != "category" and not _ZERO_PADDED.search(lines):
        marked = {mark: len(pattern.findall(lines)) if mark in lines else 0 for mark, pattern in _WITH_MARK.items()}
        mark = max(marked, key=marked.__getitem__)
        if 2 * marked[mark] > len(first) or 2 * (marked[mark] + len(_WHOLE.findall(lines))) > len(first):
            return ValueCleaner(name, hints, mark if marked[mark] else "")
    if hints.kind is None and any(date_formats(text.strip(PADDING)) for text in set(first)):
        return DateCleaner(name, hints, formats_in(head.str.strip_chars(PADDING)))
    if len(head) > MOST_MERGED and not hints.levels and head.n_unique() > MOST_MERGED:
        words = sum(parse_numeral(text.strip(PADDING)) is None for text in first)
        if hints.kind == "category" or 4 * (words + len(_ZERO_PADDED.findall(lines))) > 3 * len(first):
            return NameCleaner(name, SOFTWARE_MISSING)
    return ValueCleaner(name, hints)


def _unnamed(cells: pl.Series) -> pl.Series:
    """The cells without their name, since Polars would take one such as ^x$ or * for a pattern."""
    return cells.alias("")


def _survey(pieces: Pieces, texts: Mapping[str, Hints]) -> tuple[dict[str, Cleaner], list[Note], dict[str, Any]]:
    """A settled cleaner for each column in `texts`, their notes, and what each parsed of the last piece."""
    cleaners: dict[str, Cleaner] = {}
    notes: dict[str, list[Note] | None] = dict.fromkeys(texts)
    parsed: dict[str, Any] = {}
    for is_first_pass in (True, False):
        names = [name for name in texts if notes[name] is None]
        cleaners |= {} if is_first_pass else {name: ValueCleaner(name, texts[name]) for name in names}
        for piece in pieces() if names else ():
            for name in names:
                cells = _unnamed(piece[name])
                if name in cleaners or cells.count():
                    cleaner = cleaners[name] = cleaners.get(name) or _cleaner_for(name, cells, texts[name])
                    parsed[name] = cleaner.parse(cells)
                    cleaner.add(cells, parsed[name])
        for name in filter(cleaners.__contains__, names):
            with suppress(*[Ambiguity] * is_first_pass):  # The cells that were passed over may settle it.
                notes[name] = cleaners[name].settle()
    return cleaners, [note for own in notes.values() for note in own or ()], parsed


def clean(cells: pl.Series, hints: Hints) -> Cleaned:
    """The values of a whole column of text cells, with the notes on them and what they declare."""
    name = cells.name
    cleaners, notes, parsed = _survey(lambda: [{name: cells}], {name: hints})
    return cleaners[name].convert(_unnamed(cells), parsed[name]).alias(name), notes, cleaners[name].declared


def clean_batches(pieces: Callable[[], Iterable[pl.DataFrame]], texts: Mapping[str, Hints]) -> Iterator[pl.DataFrame]:
    """The pieces with the columns in `texts` cleaned. Each call of `pieces` goes through the file once more."""
    cleaners: dict[str, Any] = _survey(pieces, texts)[0]
    for piece in pieces():
        columns = {column.name: _unnamed(column) for column in piece}
        yield pl.DataFrame(
            columns | {name: own.convert(columns[name], own.parse(columns[name])) for name, own in cleaners.items()}
        )
