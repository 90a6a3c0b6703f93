"""The natural order of text levels: known scales, bands of numbers, stages, or else as a person would sort them."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

# Each scale runs from low to high. Words of one rank are parted by "/".
_SCALES = (
    "no/none/nil/absent/negative/neg/normal/asymptomatic/-/0, trace/minimal/very mild/(+)/±, mild/slight/light, "
    "mild to moderate, moderate, moderate to severe, severe/marked/heavy, very severe, critical/extreme",
    "no/none/nil/absent/negative/neg/normal/-/0, trace/(+)/±, +/1+, ++/2+, +++/3+, ++++/4+",
    "no/none, very low, low/below normal/decreased/reduced, normal/medium/mid/moderate/intermediate/average, "
    "borderline/above normal, elevated/increased/raised, high/well above normal, very high",
    "no/none/absent/negative, trace, small/few, medium/moderate, large/many",
    "never, rarely/seldom, occasionally, sometimes, often/frequently, very often/usually, always",
    "very poor/very bad, poor/bad, fair/moderate/average, good, very good, excellent",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "underweight, normal/normal weight/healthy weight, overweight, obese, severely obese/morbidly obese",
    "well/well differentiated, moderate/moderately differentiated, poor/poorly differentiated, undifferentiated",
    "no/none, local/localized/localised, regional, generalized/generalised/distant",
    "keine/kein/nein, leicht/gering, mittel/mäßig/moderat, schwer/stark",
    "no, yes",
    "false, true",
    "unchecked, checked",
)
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6, "vii": 7, "viii": 8}
_STAGE = re.compile(
    r"((?:stage|grade|class|nyha|asa|ccs|killip|ecog|figo|level) ?|[cp]?[tn]|g|)"
    r"([0-9]|iv|vi{0,3}|i{1,3}) ?([a-d][0-9]?)?(?: [a-z ]+)?"
)
_NUMBER = r"(-?[0-9]+(?:[.,][0-9]+)?)"
_UNIT = r" ?(?:%|[a-zµμ/]+)?"
_BELOW = re.compile(rf"(?:<=?|≤|under|below|less than|up to|lt) ?{_NUMBER}{_UNIT}")
_ABOVE = re.compile(rf"(?:>=?|≥|over|above|more than|gt|ge) ?{_NUMBER}{_UNIT}")
_AND_ABOVE = re.compile(rf"{_NUMBER}{_UNIT} ?(?:\+|(?:and|or) (?:over|above|more|older)){_UNIT}")
_BETWEEN = re.compile(rf"[(\[>]? ?{_NUMBER}{_UNIT} ?(?:-|–|to|, ) ?<? ?{_NUMBER}{_UNIT}[)\]]?")
_EXACTLY = re.compile(rf"{_NUMBER} ?%?")
_DIGITS = re.compile(r"([0-9]+)")
_LONGEST_SCALE = 100

Ranks = list[Any] | None


def order_levels(levels: Iterable[str]) -> tuple[list[str], bool]:
    """The levels in their natural order, and whether that order means something."""
    levels = sorted(levels, key=_natural_key)
    if not 2 <= len(levels) <= _LONGEST_SCALE:
        return levels, False
    keys = [" ".join(level.casefold().replace("_", " ").split()) for level in levels]
    rankers: tuple[Callable[[list[str]], Ranks], ...] = (_on_a_scale, _as_stages, _as_bands)
    for ranker in rankers:
        if (ranks := ranker(keys)) is not None:
            return [levels[place] for place in sorted(range(len(levels)), key=ranks.__getitem__)], True
    return levels, False


def _natural_key(level: str) -> tuple[list[Any], str]:
    """Runs of digits compare as numbers, so that ward 9 comes before ward 10."""
    parts: list[Any] = _DIGITS.split(level.casefold())
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0")) for digits in parts[1::2]]
    return parts, level


@cache
def _scales() -> list[dict[str, int]]:
    return [{word: rank for rank, words in enumerate(s.split(", ")) for word in words.split("/")} for s in _SCALES]


def _on_a_scale(keys: list[str]) -> Ranks:
    keys = ["none" if key == "n" else key for key in keys]
    return next(([scale[key] for key in keys] for scale in _scales() if all(key in scale for key in keys)), None)


def _as_stages(keys: list[str]) -> Ranks:
    """I, IIa, III; stage 1, stage 2; T1a, T2. Bare digits may be codes with no order, so they are not stages."""
    matches = [match for key in keys if (match := _STAGE.fullmatch(key))]
    if len(matches) < len(keys) or len({match[1].strip() for match in matches}) > 1:
        return None
    if not matches[0][1] and all(match[2].isdigit() and not match[3] for match in matches):
        return None
    return [(int(match[2]) if match[2].isdigit() else _ROMAN[match[2]], match[3] or "") for match in matches]


def _as_bands(keys: list[str]) -> Ranks:
    """<40, 40-59, 60+. At least one level must be a band and not a single number."""
    if all(_EXACTLY.fullmatch(key) for key in keys):
        return None
    ranks = [_band(key.replace("$", "")) for key in keys]
    return None if None in ranks else ranks


def _band(key: str) -> tuple[float, int] | None:
    if key in ("none", "no", "never"):
        return float("-inf"), 0
    for side, pattern in enumerate((_BELOW, _EXACTLY, _BETWEEN, _AND_ABOVE, _ABOVE)):
        if match := pattern.fullmatch(key):
            return float(match[1].replace(",", ".")), side
    return None
