"""A level is one value of a category, as the user wrote it. Here: how levels print and when two are one."""

import math
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

Level = bool | int | float | str

# Each pair holds the spellings of two opposite answers.
_ANSWERS = (
    ("yes y true 1 checked ja j oui si sí sim tak", "no n false 0 unchecked nein nee non não nie"),
    ("male m man", "female f woman"),
    ("männlich m", "weiblich w"),
    ("true t", "false f"),
    ("positive pos +ve positiv", "negative neg -ve negativ"),
    ("left l lt", "right r rt"),
)
_SIDES = [{word: side for side, words in enumerate(pair) for word in words.split()} for pair in _ANSWERS]


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return str(int(value)) if abs(value) < 1e15 and value == int(value) else repr(float(value))


def level_text(level: Level) -> str:
    return number_text(level) if isinstance(level, float) else str(level)


@lru_cache(maxsize=4096, typed=True)
def level_key(level: Level) -> str:
    """Equal for spellings of one level: `1`, `1.0` and `"1"`; `Yes`, `yes` and `"yes "`."""
    text = " ".join(unicodedata.normalize("NFC", level_text(level)).split()).casefold()
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdecimal() and decimals.isdecimal() and math.isfinite(float(text)):
        return number_text(float(text))
    return text


def answers_among(keys: Iterable[str]) -> dict[str, int]:
    """If all these `level_key`s spell one pair of answers, such as M, F and male: 0 or 1 for every such spelling."""
    keys = set(keys)
    return next((sides for sides in _SIDES if keys <= sides.keys()), {})


def match_levels(found: tuple[Level, ...], known: tuple[Level, ...]) -> list[int | None]:
    """The place of each found level among the known ones: by exact spelling, or else by `level_key`.

    Spreadsheets and databases store true and false as 1 and 0, so those match too.
    """
    exact = {level_text(level): place for place, level in enumerate(known)}
    places = [exact.get(level_text(level)) for level in found]
    if None not in places:
        return places
    loose = {level_key(level): place for place, level in reversed(list(enumerate(known)))}
    for truth, digit in (("true", "1"), ("false", "0")):
        loose = {new: loose[old] for new, old in ((truth, digit), (digit, truth)) if old in loose} | loose
    return [loose.get(level_key(level)) if at is None else at for level, at in zip(found, places, strict=True)]
