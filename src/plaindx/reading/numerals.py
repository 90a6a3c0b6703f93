"""One cell as a number: what it is worth if the decimal mark is a point, and if it is a comma."""

import math
import re
import unicodedata
from typing import NamedTuple

Value = int | float

_UNITS = (
    r"%|‰|[°º] ?[cf]?|[$€£]|[kmμunp]?g|[dmμuf]?l|[cmμk]?m[23]?|mm ?hg|kpa|lbs?|in|bpm|m?s|sec|min|h|hrs?|hours?|d|days?"
    r"|wks?|weeks?|mo|months?|y|yrs?|years?|jahre|ans|años|m?iu|/(?:10|15|30)|°|(?<= )[cf]|years? old"
    r"|(?:[x×*] ?)?10[\^e*]?(?:3|6|9|12) ?/[μum]?l|[a-zμ]{0,5}(?:/[a-zμ]{1,4}[23]?){1,2}"
)
_NUMERAL = re.compile(
    rf"""(?P<bound>[<>]=?|[≤≥])?\ ?(?P<money>[$€£]\ ?)?(?:(?P<sign>[-+])\ ?)?(?P<late_money>[$€£])?
    (?P<digits>[.,]?[0-9]+(?:[.,' ][0-9]+)*\.?)(?P<exponent>e[-+]?[0-9]{{1,3}})?
    \ ?(?P<unit>{_UNITS.replace(" ", "[ ]")})?""",
    re.VERBOSE,
)
_TOP_CODE = re.compile(r"[1-9][0-9]+ ?\+")  # An age of 90+. With one digit, it is a grade.
_WRITTEN_WITH = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,' ][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("−–’·٫٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "--'.." + "0123456789" * 2)
_SAME_UNITS = (
    "years year yearsold yearold yrs yr y a jahre ans años",
    "months month mo",
    "weeks week wks wk",
    "days day d",
    "hours hour hrs hr h",
    "s sec",
    "c oc celsius",
    "f of fahrenheit",
    "bpm /min beats/min",
    "lb lbs",
    "u/l iu/l",
    "% percent",
)
_USUAL_SPELLING = {word: words.split()[0] for words in _SAME_UNITS for word in words.split()}
TIMES = ("years", "months", "weeks", "days", "hours")
FLAGS = ("H", "L")  # A laboratory's "high" and "low". Under a heading of time or volume, they are hours and litres.
TIME_OR_VOLUME = re.compile(r"(?i)(?<![a-z/])(ml|min|minutes|days)\b|time|duration|stay|volume|output|loss|intake")
# What is written around a number without changing it: ~70, 70?, 70*, 70 ↑, 70 (H), 70 (haemolysed), '70 and ="70".
_REMARKS = re.compile(
    r"^(?:[~≈']|ca\.|approx\.?|about) ?|^=\"(.*)\"$"
    r"| ?(?:[*?!↑↓]+|HH|LL|\((?:[HL]|(?i:high|low|ha?emoly[sz]ed|lipa?emic|estimated|approx\.?))\))$"
)
_LONGEST = 64
EXACT_FLOATS = 2**53


class Numeral(NamedTuple):
    """`digits` is the number as typed, without sign, bound, exponent or unit.

    `has_remark` tells that a sign such as ~ or * stood beside it.
    """

    digits: str
    with_point: Value | None
    with_comma: Value | None
    bound: str = ""
    unit: str = ""
    has_remark: bool = False

    @property
    def proves(self) -> str | None:
        """The decimal mark, where only one of the two gives a number."""
        return "." if self.with_comma is None else "," if self.with_point is None else None

    @property
    def doubt(self) -> str | None:
        """The sign that may be either a decimal mark or a thousands separator, as in 1,234."""
        if self.with_point == self.with_comma or self.proves:
            return None
        return "." if "." in self.digits else ","


def parse_numeral(text: str) -> Numeral | None:
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    elif text.isdigit():
        return Numeral(text, int(text), int(text))
    if _TOP_CODE.fullmatch(text):
        text = "≥" + text.rstrip(" +")
    n_remarks = 0
    if (match := _NUMERAL.fullmatch(text.lower())) is None:
        text, n_remarks = _REMARKS.subn(r"\1", text)
        if not (n_remarks and (match := _NUMERAL.fullmatch(text.lower()))):
            return None
    bound, money, sign, late_money, digits, exponent, unit = match.groups("")
    with_point, with_comma = _value(sign, digits, exponent, "."), _value(sign, digits, exponent, ",")
    if exponent and None not in (with_point, with_comma):  # No one groups thousands before an exponent.
        with_point, with_comma = (
            (None, with_comma) if "," in digits else (with_point, None if "." in digits else with_comma)
        )
    if with_point is None and with_comma is None:
        return None
    unit = text[-1] if unit.upper() == text[-1] in FLAGS else (money + late_money + unit).replace(" ", "")
    return Numeral(digits, with_point, with_comma, bound, unit, n_remarks > 0)


def _value(sign: str, digits: str, exponent: str, mark: str) -> Value | None:
    if not _WRITTEN_WITH[mark].fullmatch(digits):
        return None
    plain = sign + digits.translate(_TO_PLAIN[mark])
    if "." not in plain and not exponent:
        return int(plain)
    value = float(plain + exponent)
    return value if math.isfinite(value) else None


def unit_key(unit: str) -> str:
    """Equal for spellings of one unit, such as µmol/L and umol/l, or yrs and years."""
    key = unicodedata.normalize("NFKC", unit).casefold().translate(str.maketrans("μ", "u", " °^")).replace("mcg", "ug")
    key = key.lstrip("x×*") if "10" in key else key or "c" * (unit == "°")
    return _USUAL_SPELLING.get(key, key)


def within_bound(limit: Value, bound: str) -> Value:
    """`<5` is half its limit, so that it falls below a cut at 5. `≤5`, `≥5` and `>5` are the limit itself."""
    return limit - (abs(limit) or 1) / 2 if bound == "<" else limit
