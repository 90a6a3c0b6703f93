"""Columns to set aside without looking at the outcome. An ordinary column is cleared by its name and first rows."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from plaindx.cohort.audit.entry import Unusable
from plaindx.cohort.audit.headings import Heading, heading_of, names_a_moment, names_staff, word_set, words_of
from plaindx.cohort.audit.people import are_people
from plaindx.cohort.columns import MAX_STATES, Category, Column, Number, Numbers
from plaindx.cohort.rare import is_answer
from plaindx.levels import Level, level_key, level_text
from plaindx.reading.levels import holds_two_numbers
from plaindx.study import ColumnSettings

_UNDECLARED = ColumnSettings.model_construct()
_HEAD = 24
_SAMPLE = 5000
_FEW_LEVELS = 20
_BY_HEADING: dict[Heading, Unusable] = {
    Heading.PATIENT_ID: "identifier",
    Heading.NAME: "name",
    Heading.CONTACT: "address or contact",
    Heading.DATE: "date",
}
_MONTH = r"(?:jan|feb|fev|mar|mär|apr|avr|ma[iy]|ju[nli]|aug|sep|o[ck]t|nov|de[cz])[a-zé]{0,6}\.?"
_FORMS: dict[Unusable, str] = {
    "date": rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d\d(?:\d\d)?"
    rf"|(?:\d\d?\.?[- /]?)?{_MONTH}[- /]?(?:\d\d?,? )?\d\d(?:\d\d)?|(?:19|20)\d\d-[01]\d)(?:[ T:,]+\d\d?:\d.*)?",
    "address or contact": r"[^@\s]+@[^@\s]+\.[a-z]{2,}|https?://\S+|[+(]\d[\d ()./-]{7,}\d|\d{3}[ .-]\d{3}[ .-]\d{4}"
    r"|\d+[a-z]? .{2,40} (?:street|st|road|rd|avenue|ave|lane|drive|way)\b.*|\D{2,40}(?:straße|strasse|str\.) \d.*",
    "identifier": r"\d{3}-\d\d-\d{4}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{24,}",
}
_ANY_FORM = re.compile("|".join(_FORMS.values()), re.IGNORECASE | re.DOTALL)
_SERIAL = re.compile(r"(\D*)\d[\d_/-]{2,}")
_PLAIN_NUMBER = re.compile(r"[<>]?-?\d{1,6}([.,]\d+)?")
_YEAR, _YEARS = word_set("year years yr jahr ano annee anno jaar rok"), (1900, 2100)
_BIRTH = word_set("birth born dob nacimiento naissance nascita")
_MOST_RESTARTS = 12
_SPREADSHEET_DAYS = (32_874, 51_136)  # The years 1990 to 2039, as Excel counts days.


def unusable(column: Column, settings: ColumnSettings, n_rows: int) -> Unusable | None:
    """Why the column should be set aside. None if it is usable, or if the study gives it a role or cuts."""
    if settings.role is not None or settings.cuts:
        return None
    if _is_form_status(column):
        return "form status"
    return _of_category(column, n_rows) if isinstance(column, Category) else _of_numbers(column.numbers, column.name)


def looks_like(column: Column, n_rows: int) -> Unusable | None:
    """The same, whatever the study says."""
    return unusable(column, _UNDECLARED, n_rows)


def calendar_years(column: Column) -> Numbers:
    """The known values of a column that says in which year a patient was seen. Of any other column, none.

    A model could only learn from it what changed in the past. A year of birth is an age, and is not meant.
    """
    words = set(words_of(column.name))
    if not words & _YEAR or words & _BIRTH:
        return np.empty(0)
    if isinstance(column, Number):
        years = column.numbers[column.known]
    else:
        of_level = [level if isinstance(level, int | float) else 0 for level in column.levels]
        years = np.array(of_level, np.float64)[column.codes[column.known] - 1]
    return years if ((years >= _YEARS[0]) & (years <= _YEARS[1])).all() else np.empty(0)


def _is_form_status(column: Column) -> bool:
    """REDCap's own columns. A form is 0 or "Incomplete", 1 or "Unverified", or 2 or "Complete"."""
    words = words_of(column.name)
    if words[:1] == ("redcap",):
        return True
    if words[-1:] != ("complete",) or not isinstance(column, Category):
        return False
    levels = set(map(level_key, column.levels))
    return levels <= {"complete", "incomplete", "unverified"} or ("2" in levels and levels <= {"0", "1", "2"})


def _are_dates(numbers: Numbers, name: str) -> bool:
    """Whether numbers are dates that lost their format: days as a spreadsheet or statistics program counts them."""
    known = numbers[:_SAMPLE][~np.isnan(numbers[:_SAMPLE])]
    if len(known) < _FEW_LEVELS:
        return False
    low, middle, high = np.quantile(known, (0.02, 0.5, 0.98))
    if names_a_moment(name):  # From 1970 in R, from 1960 in SAS and Stata, from 1900 in Excel; or as seconds.
        return bool(middle > 1e8 or (middle > 7000 and high < _SPREADSHEET_DAYS[1] and low > middle / 5))
    is_round = not (known % 10).any()
    return bool(_SPREADSHEET_DAYS[0] < low and high < _SPREADSHEET_DAYS[1] and high - low < 11_000 and not is_round)


def _of_numbers(numbers: Numbers, name: str) -> Unusable | None:
    heading = heading_of(name)
    head = [value for value in numbers[:_HEAD].tolist() if value == value]
    n_distinct = len(set(head))
    if n_distinct < 2:
        known = numbers[~np.isnan(numbers)]
        if not len(known) or known.min() == known.max():
            return "constant" if len(known) else "empty"
        head = known[:_HEAD].tolist()
    if heading in (Heading.CONTACT, Heading.DATE):
        return _BY_HEADING[heading]
    if heading in (Heading.OTHER, Heading.MEASURE) and max(head) > 7000 and _are_dates(numbers, name):
        return "date"
    if heading in (Heading.AGE, Heading.MEASURE) or not all(map(float.is_integer, head)):
        return None
    if heading is Heading.PATIENT_ID:
        return "identifier"
    if heading is Heading.OTHER and n_distinct < len(head) and head[0] < 1e7 and head != sorted(head):
        return None
    return "identifier" if _are_keys(numbers[~np.isnan(numbers)], heading) else None


def _are_keys(known: Numbers, heading: Heading) -> bool:
    """Whether whole numbers were handed out rather than measured.

    Among n measurements spread over a range R, at least n²/2R pairs are expected to tie. Keys never tie.
    """
    sample = known[:_SAMPLE]
    values = np.unique(sample)
    if (values != np.rint(values)).any() or values[0] < 0:
        return False
    if heading is Heading.ID:
        return len(values) > _FEW_LEVELS or 2 * len(values) > len(sample)
    if values[0] >= 1e7 and values[-1] < 10 * values[0] and (values % 1000).any():
        return True  # Equally long, with every digit used: a phone number, a record number or a date.
    if _counts_up(sample, len(values)):
        return True
    if len(values) < (0.98 if heading is Heading.NUMBERED else 1) * len(sample):
        return False
    span = values[-1] - values[0] + 1
    if len(values) >= 50 and values[0] >= 1e5 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}"):
        # Equally long and spread evenly over most numbers of that length, as no measurement is.
        evenness = np.abs((values - values[0]) / span - np.linspace(0, 1, len(values))).max()
        if values[-1] > 5 * values[0] and evenness < 2 / np.sqrt(len(values)):
            return True
    is_in_order = (sample[1:] > sample[:-1]).all()  # As a register's numbers are, when some were left out.
    return bool(len(values) ** 2 / (2 * span) > (2 if heading is Heading.NUMBERED else 4 if is_in_order else 12))


def _counts_up(sample: Numbers, n_values: int) -> bool:
    """Row numbers, or patients numbered from 0 or 1 with each one's visits together.

    Row numbers may start again for each site. A count that starts again for each patient is an hour or a day.
    """
    steps = np.diff(sample)
    if n_values > _FEW_LEVELS and (steps == 1).mean() > 0.95 and np.count_nonzero(steps < 0) < _MOST_RESTARTS:
        return True
    visits = sample[0] <= 1 and n_values > _FEW_LEVELS and len(sample) <= _FEW_LEVELS * n_values
    return bool((visits or n_values == len(sample) >= 5) and np.isin(steps, (0, 1)).all())


def _of_category(column: Category, n_rows: int) -> Unusable | None:
    if len(set(column.codes[:_HEAD].tolist()) - {0}) < 2:
        first = column.codes.max(initial=0)
        if not ((column.codes != first) & column.known).any():
            return "constant" if first else "empty"
    levels = column.levels
    heading = heading_of(column.name)
    if column.recorded:
        return None
    if heading in _BY_HEADING and _fits_heading(levels, heading):
        return _BY_HEADING[heading]
    if not isinstance(levels[0], str):
        return None
    middle = str(levels[len(levels) // 2])
    is_short = len(middle.encode()) < 6  # In bytes, since two Chinese characters make a whole name.
    if len(levels) < 5 and len(levels) < n_rows and is_short and not names_staff(column.name):
        return None
    return _of_text(column, heading)


def _fits_heading(levels: Sequence[Level], heading: Heading) -> bool:
    """`has_phone`, `up_to_date` and `PID` (the disease) hold answers, and `patient` may hold two groups."""
    texts = _spread(levels)
    if heading is Heading.PATIENT_ID:
        answers = any(text.isalpha() and len(text) > 1 and is_answer(text) for text in texts)
        return (len(levels) > 5 or not answers) and (len(levels) > 2 or all(re.search(r"\d\d", t) for t in texts))
    if heading is Heading.DATE:
        return _mostly(re.compile(r"\d{4}|\d[-/.]\d+[-/.]\d").search, texts)
    if heading is Heading.CONTACT and len(levels) <= 5 and not _mostly(re.compile(r"[\d@]").search, texts):
        return False  # Such as the kinds of `street drugs`.
    return not _mostly(lambda text: is_answer(text) and not (text.isdecimal() and len(text) > 1), texts)


def _of_text(column: Category, heading: Heading) -> Unusable | None:
    texts = _spread(column.levels)
    if _mostly(_ANY_FORM.fullmatch, texts):
        return max(_FORMS, key=lambda form: sum(bool(re.fullmatch(_FORMS[form], t, re.I | re.S)) for t in texts))
    if not column.ordered and are_people(texts, column.name):
        return "name"
    if column.ordered or (len(texts) < 5 and heading is Heading.OTHER):
        return None
    counts = column.counts()
    n_known, n_levels, n_single = int(counts.sum()), np.count_nonzero(counts), np.count_nonzero(counts == 1)
    wordy = 3 * sum(" " in text for text in texts) > len(texts)
    if heading is Heading.REMARKS and (n_single or n_levels > _FEW_LEVELS):
        return "free text"
    if wordy and 2 * n_single > n_levels >= 5 and n_single * (10 if n_levels > _FEW_LEVELS else 4) >= n_known:
        return "free text"
    if n_levels > _FEW_LEVELS and heading is Heading.NAMED:
        return "name"
    if n_levels > _FEW_LEVELS and (heading is Heading.ID or _are_serials(texts)):
        return "identifier"
    if not _mostly_distinct(int(n_levels), n_known):
        return None
    if _mostly(_PLAIN_NUMBER.fullmatch, texts) and not all(map(_PLAIN_NUMBER.fullmatch, map(str, column.levels))):
        return "numbers mixed with text"
    if heading not in (Heading.ID, Heading.NUMBERED) and _mostly(holds_two_numbers, texts):  # Case no. 123/20 is an id.
        return "two numbers in a cell"
    return "name" if heading is Heading.NAMED else "free text" if wordy else "identifier"


def _mostly_distinct(n_levels: int, n_known: int) -> bool:
    """The more levels there are, the more rows each may have and still stand for one patient's visits."""
    rows_each = 1 if n_levels < 10 else 2 if n_levels <= 50 else 5
    return n_levels > MAX_STATES or (n_levels >= 5 and n_known <= rows_each * n_levels)


def _are_serials(texts: list[str]) -> bool:
    """One prefix and a counter, as in P001. Diagnosis codes have several prefixes, and plain numbers have none."""
    prefixes = {match[1] if (match := _SERIAL.fullmatch(text)) else "" for text in texts}
    return len(prefixes) == 1 and prefixes != {""}


def _spread(levels: Sequence[Level]) -> list[str]:
    """The starts of some fifty levels from all over the list."""
    return [level_text(level)[:200] for level in levels[:: 1 + len(levels) // 60]]


def _mostly(test: Callable[[str], object], texts: list[str]) -> bool:
    return 2 * sum(map(bool, map(test, texts))) > len(texts)
