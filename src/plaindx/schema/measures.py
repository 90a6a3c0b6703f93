"""What the heading of a common measurement says of its values, whatever the training patients had."""

import math
import re
from functools import lru_cache
from typing import NamedTuple


class Measure(NamedTuple):
    """One kind of measurement, which is never negative.

    Attributes:
        words: A pattern for the headings that name it, in lower case and with single spaces between words.
        limits: No patient lies outside these, in its commonest unit.
        typical: A column whose middle or thresholds lie outside this span has another unit or meaning.
        units: How the commonest unit is written.
        factors: The ratios between the units in which it is commonly given.
        soars: Whether illness can raise it a thousandfold, so that a cohort may lack the next patient's level.
    """

    words: str
    limits: tuple[float, float] | None = None
    typical: tuple[float, float] = (-math.inf, math.inf)
    units: tuple[str, ...] = ()
    factors: tuple[float, ...] = ()
    soars: bool = False

    def limits_for(self, low: float, high: float) -> tuple[float, float] | None:
        """Its limits, if they suit a column whose upper half, or whose thresholds, run from `low` to `high`."""
        return self.limits if self.typical[0] <= low and high <= self.typical[1] else None


_AGE = "^(patient ?)?(age|alter|edad|idade|leeftijd)( ?in)?( ?(years?|yrs?|y))?$"
_PRESSURE = "[sd]?bp|blood pressure|(?<!end )(?<!peak )(sys|dia)stolic(?! (velocity|volume))"
_MARKERS = (
    "(hs ?)?(trop(onina?e?)?|c? ?tn) ?[it]?|cp?k|creat[a-z]* (phospho)?kinase|myoglobin|lipase|amylase|ala?t|asa?t"
    "|s?g[op]t|(b|beta|β)? ?hcg|psa|afp|cea|ca ?(125|19 ?9)|ferritin|(nt)? ?(pro)? ?bnp|procalcitonin|viral load"
)
_MEASURES = (
    Measure(_AGE, (0, 125), (0, 124), ("years",), (12,)),
    Measure("(lv)?ef|ejection fraction|s[ap]o2|(o2|oxygen) ?sat[a-z]*", (1, 100), (10, 100), ("%",)),
    Measure("temp|temperature?a?", (10, 50), (25, 45), ("c",)),
    Measure("bmi|imc", (5, 200), (8, 100), ("kg/m2",)),
    Measure(_PRESSURE, (0, 370), (40, 300), ("mmhg",), (7.5, 10)),
    Measure("pulse|heart rate", (0, 370), (20, 300), ("bpm",)),
    Measure("(body|birth)? ?weight|wt|^kgs?$|^lbs?$|(körper)?gewicht|poids|peso|waga", factors=(2.2046,)),
    Measure("height|stature|^(body )?length( cm)?$|waist|(körper)?grö(ss|ß)e|taille|talla|altura", factors=(2.54,)),
    Measure("ha?emoglobina?|hb|hgb", factors=(1.611, 6.206, 10)),
    Measure("(hb ?)?a1c", factors=(7.5,)),
    Measure(_MARKERS, soars=True),
    Measure("[ck]reat[a-z]*|s?cr", factors=(88.4,)),
    Measure("t?bili[a-z]*", factors=(17.1,)),
    Measure("gluc[a-z]*|glukose|fbs|fpg", factors=(18,)),
    Measure("t?chol|cholesterol|cholesterin|[hl]dl", factors=(38.67,)),
    Measure("trig|triglycerides?|tg", factors=(88.57,)),
    Measure("uric|urate", factors=(16.8, 59.5)),
    Measure("albumina?|alb|total protein", factors=(10,)),
    Measure("calcium", factors=(2, 4)),
    Measure("pa?c?o2", factors=(7.5,)),
    Measure("count|wbc|leu[ck]o[a-z]*|platelets?|diameter|size|volume|concentration|duration|dose|length|cm|kg"),
)
_UNKNOWN = Measure("")
_DERIVED = re.compile(r"centile|\bratio\b|\brank\b")
_SIGNED = re.compile(
    r"\b(base (excess|deficit)|[as]?be|changes?|delta|diff(erence)?|[zt] ?scores?|z|sds|balance|axis|log[0-9]*|ln"
    r"|oldpeak|st (depression|deviation|elevation|shift)|gain|loss|residual|slope)\b|[δ∆]"
)


@lru_cache(maxsize=1024)
def measure_of(heading: str) -> Measure:
    """The measurement that a heading names. Nothing is known of one that names none, or a figure made from one."""
    words = _words(heading)
    if _SIGNED.search(words) or _DERIVED.search(words) or not _any_measure().search(words):
        return _UNKNOWN
    return next(measure for measure in _MEASURES if re.search(rf"\b({measure.words})\b", words))


def may_be_negative(heading: str) -> bool:
    """Whether a heading names a difference, a score around zero or the like."""
    return _SIGNED.search(_words(heading)) is not None


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|∆", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", heading).lower()))


@lru_cache
def _any_measure() -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(measure.words for measure in _MEASURES)})\b")
