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
from plaindx.schema.measures import may_be_negative

_NINES = (99, 99.9, 999, 999.9, 9999)
_MANY_VALUES = 10
_FEWEST_IN_A_PILE = 6
_LAST_ROWS = 10
_REPORT = "(results?|histology|pathology|biopsy)"
_NO_OUTCOME = re.compile(
    rf"({_REPORT} )?(pending|awaited)|(awaiting|pending)( {_REPORT})?|tbd|no (data|result)"
    r"|not.(done|tested|performed|assessed|evaluated|evaluable|collected|reported)"
)
_UNSETTLED = re.compile(r"ltfu|lost.to.(follow.?up|fu)|non.?diagnostic|inconclusive|uninterpretable")
_PRESSURES = word_set("bp trestbps dbp diastolic pressure")
_NEVER_ZERO = _PRESSURES | word_set(
    "chol cholesterol ldl hdl trig triglycerides glucose glu gluc hba sodium na potassium chloride creatinine creat "
    "urea bun albumin hb hgb haemoglobin hemoglobin hct haematocrit hematocrit platelets platelet plt ph inr bmi "
    "weight wt height ht waist skin skinfold temp temperature ef lvef fibrinogen calcium magnesium phosphate "
    "bicarbonate urate osmolality ldh alp aptt mcv mch mchc rdw rbc fev fvc"
)
# Words that leave such a measurement what it is. With any other, as in "weight loss", zero may be true.
_QUALIFIERS = word_set(
    "serum plasma blood total fasting resting baseline admission body birth level count thickness circumference "
    "a c d f g l m kg cm mm mg dl hg mmol umol lb lbs in"
)
_AMOUNTS = word_set(
    "dose doses units cigarettes cigs pack packs drinks alcohol days weeks months years hours minutes time duration "
    "number score volume size loss gain change"
)
_VITAL_SIGNS = word_set("pulse heart hr rr resp respiratory sbp systolic map")


def codes_in(columns: Iterable[Column]) -> list[AuditEntry]:
    """An entry for each of these columns that holds such codes, with them as its `values`."""
    found: dict[str, tuple[list[float], int]] = {}
    with_zeros: list[Column] = []
    for column in columns:
        name, numbers = column.name, _numbers(column)
        if not len(numbers):
            continue
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if _may_hold_codes(numbers, low, high) and (codes := _sure_codes(name, np.sort(numbers[numbers == numbers]))):
            is_code = np.isin(numbers, codes)
            found[name], low = (codes, int(is_code.sum())), np.fmin.reduce(numbers[~is_code])
        if low == 0 and not isinstance(column, Category):
            with_zeros.append(column)
    for column in _with_false_zeros(with_zeros):
        codes, count = found.get(column.name, ([], 0))
        found[column.name] = sorted([0.0, *codes]), count + int((_numbers(column) == 0).sum())
    return [
        AuditEntry("read as missing", "warning", (name,), count=count, values=tuple(codes))
        for name, (codes, count) in found.items()
    ]


def unknown_outcomes(target: Column) -> list[AuditEntry]:
    """An entry if some classes of the target only say that the outcome is not known, with them as its `levels`.

    "Lost to follow-up" and "inconclusive" do so only beside two classes. Among more, as for tuberculosis, each is an
    outcome of its own.
    """
    if not isinstance(target, Category):
        return []
    counts = {str(level): count for level, count in zip(target.levels, target.counts().tolist(), strict=True) if count}
    words = tuple(level for level in counts if _NO_OUTCOME.fullmatch(level_key(level)))
    lost = tuple(level for level in counts if _UNSETTLED.fullmatch(level_key(level)))
    words += lost if len(counts) - len(words) - len(lost) == 2 else ()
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


def _may_hold_codes(numbers: Numbers, low: float, high: float) -> bool:
    """A quick test that spares most columns a sort."""
    if (low < 0 and low in CUSTOMARY_CODES) or (high > 0 and high in CUSTOMARY_CODES):
        return True
    fewest = max(_FEWEST_IN_A_PILE, len(numbers) // 200)
    counts = ((code, np.count_nonzero(numbers == code)) for code in _NINES if low < code < high)
    return any(count >= fewest and count > 4 * np.count_nonzero(numbers == int(code) - 1) for code, count in counts)


def _sure_codes(name: str, ordered: Numbers) -> list[float]:
    """The codes, other than zero, among these sorted numbers."""
    if codes := _after_the_answers(ordered):
        return codes
    suspects = [code for code in missing_codes(ordered) if code]
    rest = ordered[~np.isin(ordered, suspects)]
    values, counts = np.unique(rest, return_counts=True)
    codes = [code for code in suspects if _is_sure(code, int((ordered == code).sum()), values, counts)]
    codes += [code for code in _NINES if _piles_up(code, values, counts)]
    if may_be_negative(name):
        codes = [code for code in codes if not -99 < code < 0]
    return sorted(float(code) for code in codes if heading_of(name) is Heading.AGE or not _is_ceiling(code, rest))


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
        is_far = reaches_away(code, values) > 2 and (code in _NINES or code > 999 or values[-1] <= 2)
        return bool(is_far or count >= 3)
    if code <= -7 or values[0] > 1:
        return True
    # A scale or a difference may go on a step below zero, but seldom with more rows than zero has.
    return bool(count > (counts[0] if values[0] == 0 else 1))


def _piles_up(code: float, values: Numbers, counts: Any) -> bool:
    """Whether many more rows have this code than any value near it, as a weight of 99 among weights to 140 kg may."""
    count = counts[values == code].sum()
    is_near = (np.abs(values - code) <= 0.12 * code) & (values != code)
    fewest = max(_FEWEST_IN_A_PILE, 4 * counts[is_near].max(initial=0) + 2, counts.sum() // 200)
    return bool(len(values) > _MANY_VALUES and count >= fewest)


def _is_ceiling(code: float, ordered: Numbers) -> bool:
    """Whether the sorted numbers run up to the code and end there, as at the limit of an assay or the 99th percentile.

    They do if the gap below it is no wider than two of their steps, or than the last ten rows before it are spread.
    """
    last = ordered[: ordered.searchsorted(code)][-_LAST_ROWS:]
    if code < _NINES[0] or not len(last) or ordered[-1] > code + 1:
        return False
    steps = np.diff(np.unique(ordered[ordered < code]))
    return bool(code - last[-1] <= max(2 * np.median(steps) if len(steps) > 3 else 0, last[-1] - last[0]))


def _with_false_zeros(columns: list[Column]) -> list[Column]:
    """Of columns whose lowest value, other codes aside, is zero: those in which it means "not measured".

    Only a heading can show that, or another such column whose zeros are in the same rows: the zeros of an unknown
    measurement may be those of the sickest patients. Where a vital sign is zero, so may a blood pressure truly be.
    """
    others = [column for column in columns if _VITAL_SIGNS.isdisjoint(words_of(column.name))]
    if len(others) < len(columns):
        others = [column for column in others if _PRESSURES.isdisjoint(words_of(column.name))]
    sure = list(filter(_cannot_be_zero, others))
    unknown: Any = False
    for column in sure:
        unknown = unknown | (_numbers(column) == 0)
    if np.count_nonzero(unknown) < 20:
        return sure
    return [own for own in others if own in sure or _zeros_coincide(own.name, _numbers(own), unknown)]


def _cannot_be_zero(column: Column) -> bool:
    """Whether the heading names an age or a measurement that is never zero, and the other values keep clear of it."""
    words, is_age = set(words_of(column.name)), heading_of(column.name) is Heading.AGE
    if not (is_age or (words & _NEVER_ZERO and words <= _NEVER_ZERO | _QUALIFIERS)):
        return False
    numbers = _numbers(column)
    ordered = np.sort(numbers[numbers == numbers])
    positive = ordered[ordered > 0]
    if len(np.unique(positive)) < _MANY_VALUES:
        return False
    # Glucose in urine is mostly zero, and comes close to it.
    keeps_clear = not is_age and 2 * len(positive) > len(ordered) and 10 * positive[0] >= np.median(positive)
    return bool(keeps_clear or 0 in missing_codes(ordered))


def _zeros_coincide(name: str, numbers: Numbers, unknown: Any) -> bool:
    """Whether a measurement is zero nearly wherever another one's zero means "not known", and seldom else."""
    is_zero = numbers == 0
    coincide = not unknown.all() and is_zero[unknown].mean() >= 0.9 and is_zero[~unknown].mean() <= 0.5
    return bool(coincide and not is_an_amount(name) and len(np.unique(numbers)) > 2 * _MANY_VALUES)
