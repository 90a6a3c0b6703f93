"""What the distinct values of an undeclared text column mean. Files and frames are both cleaned here."""

import re
import unicodedata
from collections import Counter
from typing import Any

from plaindx.levels import Level, answers_among, level_key
from plaindx.reading.dates import date_formats
from plaindx.reading.distinct import Distinct
from plaindx.reading.numeric import read_numbers
from plaindx.reading.spellings import SOFTWARE_MISSING, is_missing

MOST_MERGED = 2000  # More distinct texts than this are names or identifiers, whose case may matter.
PADDING_NOTE = "spaces around values were dropped"
_RANGE = re.compile(r"\d+ ?[-–/] ?\d+")
_DAY_AND_MONTH = re.compile(r"\d\d?[-. ]+[^\W\d]{3}\.?|[^\W\d]{3}[-. ]\d\d")
_DURATION = re.compile(r"\d+:\d\d(:\d\d)?")
_PAIR = re.compile(r"\d{1,3} ?(?:[/+']|y|yrs?|w|wks?|ft) ?\d{1,3} ?(?:\"|[a-z]{0,6})", re.IGNORECASE)
_GENOTYPE = re.compile(r"(?:([a-hj-z])\1){1,2}")  # Not II, which is a stage.


def meanings_of(column: Distinct) -> list[Level | None]:
    """What each text means: all numbers or all text, with None for missing. The notes gather in `column`."""
    meanings: list[Any] | None = None if column.hints.kind == "category" else read_numbers(column)
    return _read_levels(column) if meanings is None else meanings


def holds_two_numbers(text: str) -> bool:
    """Whether a cell is written as 120/80, 38+3 and 1:30 are."""
    return bool(_PAIR.fullmatch(text) or _DURATION.fullmatch(text))


def _read_levels(column: Distinct) -> list[Any]:
    texts, declared = column.texts, column.hints.levels
    many = len(texts) > MOST_MERGED
    gone = {
        place
        for place, text in enumerate(texts)
        if (not text or text in SOFTWARE_MISSING if many else is_missing(text)) and level_key(text) not in declared
    }
    levels = [None if place in gone else text for place, text in enumerate(texts)]
    column.note_missing(gone)
    column.note(PADDING_NOTE, (place for place, level in enumerate(levels) if level and level != column.typed[place]))
    if many:
        return levels
    _note_spreadsheet_habits(column)
    return _merged(column, levels)


def _note_spreadsheet_habits(column: Distinct) -> None:
    texts = {place: text for place, text in enumerate(column.texts) if any(map(str.isdigit, text[:6]))}
    if any(map(_RANGE.fullmatch, texts.values())):
        dates = (place for place, text in texts.items() if date_formats(text) or _DAY_AND_MONTH.fullmatch(text))
        advice = "Format the column as text, and type them again"
        column.note(f"ranges such as 3-5 seem to have become dates in a spreadsheet. {advice}", dates, caution=True)
    pairs = [place for place, text in texts.items() if _PAIR.fullmatch(text)]
    if 2 * len(pairs) > max(len(column.texts), 16):
        advice = "Give each number a column of its own, or write them as one number"
        column.note(f"two numbers in a cell, as in 120/80 or 38+3, stay text. {advice}", pairs, caution=True)
    durations = [place for place, text in texts.items() if _DURATION.fullmatch(text)]
    if 2 * len(durations) > len(column.texts):
        column.note(
            "times or durations such as 1:30 stay text. Write them as minutes or hours", durations, caution=True
        )


def _merged(column: Distinct, levels: list[str | None]) -> list[str | None]:
    """Spellings of one level take the commonest of them, but a word before 1 or 0."""
    levels = [level and unicodedata.normalize("NFC", level) for level in levels]
    keys = {level: _key(level) for level in levels if level}
    if sides := answers_among(keys.values()):
        keys = {level: str(sides[key]) for level, key in keys.items()}
    if len(set(keys.values())) == len(keys):
        return levels
    cells: Counter[str | None] = Counter()
    for level, count in zip(levels, column.counts, strict=True):
        cells[level] += count
    ranked = sorted(keys, key=lambda level: (not level.isdigit(), cells[level], level.isascii(), -len(level), level))
    usual = {keys[level]: level for level in ranked}
    merged = [level and usual[keys[level]] for level in levels]
    column.note(
        "spellings of one level, such as Yes, yes and Y, were merged",
        (place for place, level in enumerate(levels) if level != merged[place]),
    )
    return merged


def _key(level: str) -> str:
    key = level_key(unicodedata.normalize("NFKC", level)).removesuffix(".")
    return level if _GENOTYPE.fullmatch(key) else key  # AA, Aa and aa are three genotypes.
