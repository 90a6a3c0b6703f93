"""Whether a column of text holds numbers, and which."""

import re
from collections import defaultdict

import numpy as np

from plaindx.levels import level_key
from plaindx.reading.distinct import Distinct, Habit
from plaindx.reading.notes import Ambiguity
from plaindx.reading.numerals import (
    EXACT_FLOATS,
    FLAGS,
    TIME_OR_VOLUME,
    TIMES,
    Numeral,
    Value,
    parse_numeral,
    unit_key,
    within_bound,
)
from plaindx.reading.spellings import is_missing_number, means_zero

COMMAS_NOTE = "commas were read as decimal marks"
RARE = 0.05
_MOST_GRADES, _HIGHEST_GRADE = 10, 20
_MANY_NUMBERS, _FEW_WORDS = 20, 3
_ZERO_PADDED = re.compile(r"0[0-9]+")
_OTHER = {".": ",", ",": "."}
_DIGIT = re.compile(r"\d")

Numerals = dict[int, Numeral]


def read_numbers(column: Distinct) -> list[Value | None] | None:
    """Each text's number, or None if the column is text."""
    numerals = _numerals(column)
    if not numerals and column.hints.kind != "number":
        return None
    others = [place for place in range(len(column.texts)) if place not in numerals]
    blanks = {place for place in others if is_missing_number(column.texts[place])}
    codes = {place for place in others if column.hints.is_code(column.texts[place])} - blanks
    words = [place for place in others if place not in blanks and place not in codes]
    undetected = [place for place in words if means_zero(column.texts[place], column.name)]
    zeros = dict.fromkeys(undetected if undetected and _come_near_zero(numerals) else (), 0)
    words = [place for place in words if place not in zeros]
    if not _words_are_strays(column, numerals, words) or _is_text_after_all(column, numerals):
        return None
    values = _values(column, numerals) | zeros
    column.unit = min((numeral.unit for numeral in numerals.values() if numeral.unit), default=None)
    column.note("words such as negative and undetectable were read as 0", zeros, caution=True)
    column.note_missing(blanks)
    column.note("the study's missing codes were read as missing", codes)
    column.note(
        'text among numbers was read as missing. To keep it, give the column kind = "category"', words, caution=True
    )
    if all(isinstance(value, int) or (value.is_integer() and abs(value) < EXACT_FLOATS) for value in values.values()):
        return [int(values[place]) if place in values else None for place in range(len(column.texts))]
    return [float(values[place]) if place in values else None for place in range(len(column.texts))]


def _numerals(column: Distinct) -> Numerals:
    """The texts that are numbers. Those with another unit than most cells have are not: 6 months among years."""
    parsed = ((place, parse_numeral(text)) for place, text in enumerate(column.texts) if _DIGIT.search(text))
    numerals = {place: numeral for place, numeral in parsed if numeral}
    if column.hints.missing:  # Codes such as 999 are applied with the rest of the study.
        numerals = {
            place: numeral
            for place, numeral in numerals.items()
            if not ((numeral.bound or numeral.unit) and column.hints.is_code(column.texts[place]))
        }
    if not any(numeral.unit for numeral in numerals.values()):
        return numerals
    units = {numeral.unit for numeral in numerals.values()}
    if len(units) > 1 and units <= {"", *FLAGS} and not TIME_OR_VOLUME.search(column.name.replace("_", " ")):
        return {at: own._replace(unit="", has_remark=True) if own.unit else own for at, own in numerals.items()}
    by_unit: dict[str, Numerals] = defaultdict(dict)
    for place, numeral in numerals.items():
        by_unit[unit_key(numeral.unit)][place] = numeral
    usual, *others = sorted(sorted(by_unit), key=lambda unit: -column.cells(by_unit[unit]))
    other = next(iter(others), "") if usual == "" else ""
    if other in others and _have_one_unit(column, by_unit[usual], by_unit[other], usual or other):
        return by_unit[usual] | by_unit[other]
    return by_unit[usual]


def _have_one_unit(column: Distinct, many: Numerals, few: Numerals, unit: str) -> bool:
    """Whether bare numbers and those with this `unit` are alike, as where some typed 81 and others 81 kg.

    The middle of the `few` must lie among the middle of the `many`. That shows nothing of 6 months among years.
    """
    if unit in TIMES[1:] and unit not in column.name.lower():
        return False
    first, second = ([_either_value(own) for own in numerals.values()] for numerals in (many, few))
    low, high = np.quantile(first, [0.15, 0.85])
    return column.cells(few) >= 3 and bool(low <= np.median(second) <= high)


def _either_value(numeral: Numeral) -> Value:
    return (numeral.with_comma or 0) if numeral.with_point is None else numeral.with_point


def _distinct_values(numerals: Numerals) -> set[Value]:
    return set(map(_either_value, numerals.values()))


def _come_near_zero(numerals: Numerals) -> bool:
    """Whether these are measurements that reach down toward zero and not below it, as a concentration does."""
    values = sorted(_distinct_values(numerals))
    return len(values) > _MOST_GRADES and 0 <= values[0] < 0.4 * values[len(values) // 2]


def _are_grades(numerals: Numerals) -> bool:
    """A few small whole numbers, which may well be levels beside `None` or `4a`."""
    values = _distinct_values(numerals)
    return len(values) <= _MOST_GRADES and all(value in range(_HIGHEST_GRADE + 1) for value in values)


def _words_are_strays(column: Distinct, numerals: Numerals, words: list[int]) -> bool:
    if not words:
        return True
    if _are_grades(numerals):
        return False
    in_words, in_numbers = column.cells(words), column.cells(numerals)
    if in_words <= RARE * (in_words + in_numbers) or (in_words == 1 and in_numbers >= 3):
        return True
    is_many = len({numeral.digits for numeral in numerals.values()}) >= _MANY_NUMBERS
    if is_many and in_words <= in_numbers and len({level_key(column.texts[place]) for place in words}) <= _FEW_WORDS:
        return True
    if not is_many and (in_words > in_numbers or len(numerals) <= _MOST_GRADES // 2):
        return False
    column.note(
        "words among many numbers keep the column text. If they mean missing, list them under its missing codes",
        words,
        caution=True,
    )
    return False


def _is_text_after_all(column: Distinct, numerals: Numerals) -> bool:
    if any(isinstance(numeral.with_point, int) and abs(numeral.with_point) >= 2**63 for numeral in numerals.values()):
        return True
    return column.hints.kind != "number" and (_are_bands(numerals) or _are_padded_codes(column, numerals))


def _are_bands(numerals: Numerals) -> bool:
    """`<40` and `>=40` with no plain number, or grades such as 0, 1, 2 and `>2` that a number would merge."""
    plain = {numeral.digits for numeral in numerals.values() if not numeral.bound}
    merged = any(numeral.bound == ">" and numeral.digits in plain for numeral in numerals.values())
    is_marked = any(numeral.has_remark for numeral in numerals.values())  # The grade 2? or 2* may be one of its own.
    return not plain or ((merged or is_marked) and _are_grades(numerals))


def _are_padded_codes(column: Distinct, numerals: Numerals) -> bool:
    """Leading zeros that are common, or that fill a fixed width as in postcodes. A lone 05 is a slip."""
    padded = [place for place in numerals if _ZERO_PADDED.fullmatch(column.texts[place].strip("'=\""))]
    if not padded:
        return False
    widths = {len(column.texts[place]) for place in numerals}
    if column.cells(padded) < RARE * column.cells(numerals) and not (len(widths) == 1 and min(widths) >= 3):
        return False
    column.note('leading zeros keep the column text. For numbers, give it kind = "number"', padded)
    return True


def _values(column: Distinct, numerals: Numerals) -> dict[int, Value]:
    doubts = {numeral.doubt for numeral in numerals.values()}
    settled = {sign: _decimal_mark(column, numerals, sign) for sign in ".," if sign in doubts}
    values, commas, grouped = {}, [], []
    for place, numeral in numerals.items():
        mark = numeral.proves or settled.get(numeral.doubt or "", ".")
        value = numeral.with_point if mark == "." else numeral.with_comma
        assert value is not None
        values[place] = within_bound(value, numeral.bound)
        if mark == "," and "," in numeral.digits:
            commas.append(place)
        if not numeral.digits.replace(mark, "").isdigit():
            grouped.append(place)
    column.note(COMMAS_NOTE, commas)
    column.note("thousands separators were dropped", grouped)
    column.note("the unit beside each number was dropped", (place for place in numerals if numerals[place].unit))
    column.note("signs such as ~, * and H beside numbers were dropped", (p for p in numerals if numerals[p].has_remark))
    column.note(
        "values written with < were read as half their limit, and those with ≤, ≥, > or + as the limit",
        (place for place in numerals if numerals[place].bound),
    )
    return values


def _decimal_mark(column: Distinct, numerals: Numerals, sign: str) -> str:
    """The decimal mark of cells such as 1,234: by the column's other cells, the study, then the file's habit."""
    proofs = [numeral for numeral in numerals.values() if numeral.proves]
    habit, other = column.hints.habit, _OTHER[sign]
    if any(numeral.proves == sign for numeral in proofs):
        return sign
    stored = habit is Habit.WORKBOOK and sign == "."
    if any(sign in numeral.digits or not stored for numeral in proofs):
        return other
    if stored or column.hints.decimal:
        return "." if stored else str(column.hints.decimal)
    if sign == "." and habit not in (Habit.COMMAS, Habit.SEMICOLONS):
        return "."
    return _mark_without_proof(column, numerals, sign)


def _mark_without_proof(column: Distinct, numerals: Numerals, sign: str) -> str:
    habit = column.hints.habit
    doubtful = [place for place, numeral in numerals.items() if numeral.doubt == sign]
    # Three fixed decimals would give 950,000 and trimmed ones 5,7. So 950 beside 5,700 shows thousands.
    has_hundreds = any(len(numeral.digits) == 3 and numeral.digits.isdigit() for numeral in numerals.values())
    if has_hundreds and any(numerals[place].digits.endswith("0") for place in doubtful):
        return _OTHER[sign]
    if sign == "," and habit in (Habit.COMMAS, Habit.POINTS):
        return "," if habit is Habit.COMMAS else "."
    if sign == "." and habit is Habit.SEMICOLONS:
        text = 'points were read as decimal marks. If they separate thousands, write decimal = "," under [data]'
        column.note(text, doubtful, caution=True)
        return "."
    raise Ambiguity(
        f"Column {column.name!r} holds {min(column.texts[place] for place in doubtful)!r}, and nothing shows whether "
        f'"{sign}" is its decimal mark or separates thousands. In the study (--study), under [data], write '
        f'decimal = "{sign}" for the first or decimal = "{_OTHER[sign]}" for the second.',
        "decimal",
        ".,",
        column.name,
    )
