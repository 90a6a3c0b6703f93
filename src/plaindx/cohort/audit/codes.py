"""Values that surely stand for "not known", such as an age of 999. They are read as if the study listed them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from plaindx.cohort.audit.entry import AuditEntry
from plaindx.cohort.audit.headings import Heading, heading_of, word_set, words_of
from plaindx.cohort.columns import Category, Column, Numbers
from plaindx.levels import level_key
from plaindx.schema.extremes import CUSTOMARY_CODES, missing_codes, reaches_away

_NINES = (99, 99.9, 999, 999.9, 9999)
_MANY_VALUES = 10
_FEWEST_IN_A_PILE = 6
_FEW_ZEROS = 0.02
_NO_OUTCOME = re.compile(
    r"(results? )?(pending|awaited)|awaiting results?|tb[cd]|lost|ltfu|lost.to.(follow.?up|fu)|no (data|result)"
    r"|not.(done|tested|performed|assessed|evaluated|evaluable|collected|reported)"
)
_NEVER_ZERO = word_set(
    "chol cholesterol ldl hdl tg trig triglycerides glucose glu gluc hba sodium na potassium chloride creatinine creat "
    "urea bun albumin hb hgb haemoglobin hemoglobin hct haematocrit hematocrit platelets platelet plt ph inr bmi "
    "weight wt height ht waist skin skinfold temp temperature bp trestbps dbp diastolic pressure ef lvef"
)
# Words that leave such a measurement what it is. With any other, as in "weight loss", zero may be true.
_QUALIFIERS = word_set(
    "serum plasma blood total fasting resting baseline admission body birth level count thickness circumference "
    "a c d f g l m kg cm mm mg dl hg mmol umol lb lbs in"
)
# Zero is an ordinary value of an amount, and a true one of a vital sign in cardiac arrest.
_AMOUNTS = word_set(
    "dose doses units cigarettes cigs pack packs drinks alcohol days weeks months years hours minutes time duration "
    "number score volume size loss gain change"
)
_VITAL_SIGNS = word_set("pulse heart hr rr resp respiratory sbp systolic map")


def codes_in(columns: Iterable[Column]) -> list[AuditEntry]:
    """An entry for each of these columns that holds such codes, with them as its `values`."""
    found: dict[str, tuple[list[float], int]] = {}
    unknown: Any = False  # The rows in which some zero stands for "not known".
    with_zeros: list[Column] = []
    for column in columns:
        numbers = _numbers(column)
        if not len(numbers):
            continue
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if low == 0 and not isinstance(column, Category):
            with_zeros.append(column)
        if _may_hold_codes(column.name, numbers, low, high) and (codes := _sure_codes(column.name, numbers)):
            found[column.name] = codes, int(np.isin(numbers, codes).sum())
            unknown = unknown | (numbers == 0) if 0 in codes else unknown
    for column in with_zeros if np.count_nonzero(unknown) >= 20 else ():
        codes, count = found.get(column.name, ([], 0))
        if 0 not in codes and _zeros_coincide(column.name, numbers := _numbers(column), unknown):
            found[column.name] = sorted([0.0, *codes]), count + int((numbers == 0).sum())
    return [
        AuditEntry("read as missing", "warning", (name,), count=count, values=tuple(codes))
        for name, (codes, count) in found.items()
    ]


def unknown_outcomes(target: Column) -> list[AuditEntry]:
    """An entry if some classes of the target only say that the outcome is not known, with them as its `levels`."""
    if not isinstance(target, Category):
        return []
    counts = {str(level): count for level, count in zip(target.levels, target.counts().tolist(), strict=True) if count}
    words = tuple(level for level in counts if _NO_OUTCOME.fullmatch(level_key(level)))
    if not words or len(counts) - len(words) < 2:
        return []
    return [AuditEntry("read as missing", "warning", (target.name,), count=sum(map(counts.pop, words)), levels=words)]


def plain_levels(values: Iterable[float]) -> tuple[float, ...]:
    """The values as a study lists them: 999, not 999.0."""
    return tuple(int(value) if value.is_integer() else value for value in values)


def is_an_amount(name: str) -> bool:
    """Whether the heading names something of which a patient may well have none, such as a dose."""
    return not _AMOUNTS.isdisjoint(words_of(name)) and heading_of(name) is not Heading.AGE


def _numbers(column: Column) -> Numbers:
    """Each row's number. Empty for a category, unless its levels are numbers and one is a customary code."""
    if not isinstance(column, Category):
        return column.numbers
    if CUSTOMARY_CODES.isdisjoint(column.levels) or any(isinstance(level, str) for level in column.levels):
        return np.empty(0)
    return np.array([np.nan, *column.levels]).take(column.codes)


def _may_hold_codes(name: str, numbers: Numbers, low: float, high: float) -> bool:
    """A quick test that spares most columns a sort."""
    if (low < 0 and low in CUSTOMARY_CODES) or (high > 0 and high in CUSTOMARY_CODES):
        return True
    if low == 0 and (_is_never_zero(name) or heading_of(name) is Heading.AGE or _has_few_zeros(numbers)):
        return True
    fewest = max(_FEWEST_IN_A_PILE, len(numbers) // 200)
    counts = ((code, np.count_nonzero(numbers == code)) for code in _NINES if low < code < high)
    return any(count >= fewest and count > 4 * np.count_nonzero(numbers == int(code) - 1) for code, count in counts)


def _sure_codes(name: str, numbers: Numbers) -> list[float]:
    ordered = np.sort(numbers[numbers == numbers])
    if codes := _after_the_answers(ordered):
        return codes
    suspects = missing_codes(ordered)
    rest = ordered[~np.isin(ordered, [code for code in suspects if code])]
    values, counts = np.unique(rest, return_counts=True)
    codes = [code for code in suspects if code and _is_sure(code, int((ordered == code).sum()), values, counts)]
    codes += [code for code in _NINES if _piles_up(code, values, counts)]
    if values[0] == 0 and len(values) > _MANY_VALUES and _zero_is_a_code(name, rest, stands_apart=0 in suspects):
        codes.append(0)
    return sorted(map(float, codes))


def _after_the_answers(ordered: Numbers) -> list[float]:
    """A 9, or a 7 or 8 with it, that comes after a gap in answers numbered from 0 or 1: "refused" and "don't know"."""
    if ordered[-1] != 9 or ordered[0] not in (0, 1):
        return []
    values = np.unique(ordered)
    answers, codes = values[values < 7], values[values >= 7]
    are_numbered = len(answers) > 1 and (np.diff(answers) == 1).all() and answers[-1] + 3 <= codes[0]
    is_minority = 3 <= np.count_nonzero(ordered >= 7) <= len(ordered) / 3
    return codes.tolist() if are_numbered and is_minority and set(codes[:-1]) in (set(), {7}, {8}) else []


def _is_sure(code: float, count: int, values: Numbers, counts: Any) -> bool:
    """Whether a code beyond the end of the other `values`, which have these `counts`, cannot be a true value."""
    if code >= 1e5 and not code % 10:  # A laboratory may report colonies or copies up to such a limit.
        return bool(code > 20 * values[-1])
    if code > 0:
        is_far = reaches_away(code, values) > 2 and (code > 9 or values[-1] <= 2)
        return bool(is_far or count >= 3)
    if code > -7 and count < 2 and values[0] <= 1:  # It may be the last value of a tail.
        return False
    # The tail of a difference thins out toward its end, and has fractions if the rest has.
    thins_out = code > -7 and values[0] == 0 and count <= counts[0] <= 0.7 * counts.max() and not (values % 1).any()
    return not thins_out


def _piles_up(code: float, values: Numbers, counts: Any) -> bool:
    """Whether many more rows have this code than any value near it, as a weight of 99 among weights to 140 kg may.

    A pile that ends a run of values is the top of a scale, such as the 99th percentile.
    """
    place = int(values.searchsorted(code))
    if (
        len(values) <= _MANY_VALUES
        or place == len(values)
        or values[place] != code
        or counts[place] < _FEWEST_IN_A_PILE
    ):
        return False
    if values[-1] <= np.ceil(code + 0.01) and code - values[place - 1] <= 2 * np.median(np.diff(values)):
        return False
    is_near = (np.abs(values - code) <= 0.12 * code) & (values != code)
    return bool(counts[place] >= max(4 * counts[is_near].max(initial=0) + 2, counts.sum() // 200))


def _is_never_zero(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _NEVER_ZERO) and words <= _NEVER_ZERO | _QUALIFIERS


def _has_few_zeros(numbers: Numbers) -> bool:
    return bool(np.count_nonzero(numbers == 0) <= max(2, _FEW_ZEROS * len(numbers)))


def _zero_is_a_code(name: str, numbers: Numbers, *, stands_apart: bool) -> bool:
    if _is_never_zero(name):  # Glucose in urine is mostly zero.
        return stands_apart or 2 * int(np.count_nonzero(numbers)) > len(numbers)
    if not stands_apart or is_an_amount(name):
        return False
    if _VITAL_SIGNS.intersection(words_of(name)):
        return bool(np.count_nonzero(numbers == 0) <= 2)
    return heading_of(name) is Heading.AGE or _has_few_zeros(numbers)


def _zeros_coincide(name: str, numbers: Numbers, unknown: Any) -> bool:
    """Whether a measurement is zero nearly wherever another one's zero means "not known", and seldom else."""
    is_zero = numbers == 0
    coincide = not unknown.all() and is_zero[unknown].mean() >= 0.9 and is_zero[~unknown].mean() <= 0.5
    return bool(coincide and not is_an_amount(name) and len(np.unique(numbers)) > 2 * _MANY_VALUES)
