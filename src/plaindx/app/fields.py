"""The study's keys as the controls of a form: what each is called, and how typed text becomes its value."""

import csv
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from plaindx.errors import PlaindxError
from plaindx.levels import level_text


def number(text: str) -> int | float:
    """A typed number, which is whole if it was typed so."""
    try:
        if math.isfinite(value := float(text.replace("−", "-"))):
            return int(value) if re.fullmatch(r"\s*[-−+]?\d{1,15}\s*", text) else value
    except ValueError:
        pass
    raise PlaindxError(f"{text!r} is not a number. Write it with a point and no unit, such as 37.5.")


def _share(text: str) -> int | float:
    """`0.95` or `95%`. A bare `2` could mean 2% or be a slip, and is refused."""
    if text.endswith("%"):
        return float(f"{number(text[:-1]) / 100:.12g}")
    if (share := number(text)) > 1:
        raise PlaindxError(f"{text!r} is no share. Write {text}% if that is what you mean.")
    return share


def _numbers(text: str) -> list[int | float]:
    if re.search(r"\d,\d", text):
        raise PlaindxError(f"{text!r} can be read in two ways. Write decimals as 37.5, and lists as 40, 60.")
    return [number(part) for part in re.split(r"[,;\s]+", text) if part]


def _words(text: str) -> list[str]:
    return [word.strip() for word in next(csv.reader([text], skipinitialspace=True)) if word.strip()]


def _levels(text: str) -> list[str | int | float]:
    return [number(word) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", word) else word for word in _words(text)]


def _codes(text: str) -> dict[str, str]:
    pairs = [[side.strip() for side in word.split("=", 1)] for word in _words(text)]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise PlaindxError("Write each code with its meaning, such as 1 = male, 2 = female.")
    return dict(pairs)


@dataclass(frozen=True)
class Field:
    """One key's control.

    Attributes:
        label: Its name on the page.
        hint: An example or a few words, shown under it.
        parse: Turns typed text into the key's value.
        choices: For a menu, the label of each value. The value "" removes the key.
        unset: What an empty box shows.
        names_a_column: Whether the table's columns are offered while typing.
    """

    label: str
    hint: str = ""
    parse: Callable[[str], Any] = str
    choices: Mapping[str, str] = field(default_factory=dict)
    unset: str = ""
    names_a_column: bool = False

    def name_of(self, value: Any) -> str:
        """What a button calls a value."""
        return self.choices.get(text := text_of("", value), text)


def _switch(label: str, off: str = "No") -> Field:
    return Field(label, "", lambda text: text == "true", {"": off, "true": "Yes"})


ROLES = {
    "": "Finding, if the audit agrees",
    "predictor": "Finding, despite the audit",
    "ignore": "Left out",
    "comparator": "Score to beat",
    "target": "Outcome",
    "either": "Either side of a rule",
}
_AUTOMATIC = {"": "Worked out from the file"}
_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1256": "Arabic",
    "shift_jis": "Japanese",
    "gbk": "Chinese",
}
FIELDS: dict[str, dict[str, Field]] = {
    "data": {
        "sheet": Field("Sheet", "Its name, in a workbook"),
        "header": Field("Row of the column names", "0 if there is none", number),
        "footer": Field("Rows to drop at the end", "Such as totals", number),
        "names": Field("Column names", "For a file without any, in order: age, sex, pain", _words),
        "encoding": Field("Encoding", choices=_AUTOMATIC | _ENCODINGS),
        "separator": Field("Separator", choices=_AUTOMATIC | {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}),
        "decimal": Field("Decimal mark", choices=_AUTOMATIC | {".": "Point: 1.5", ",": "Comma: 1,5"}),
        "dates": Field("Dates", choices=_AUTOMATIC | {"day-first": "Day first", "month-first": "Month first"}),
        "uneven_rows": Field("Rows of another length", choices={"": "Ask", "skip": "Skip them", "pad": "Pad them"}),
        "dictionary": Field("REDCap data dictionary"),
    },
    "design": {
        "patient_id": Field("Patient id", "The column that says whose row it is", names_a_column=True),
        "one_row_each": _switch("Each row is a different patient", "Worked out from the table"),
        "site": Field("Site", "Each site is held out in turn", names_a_column=True),
        "include": Field("Who is in the study", "age >= 18 AND sex = 'female'"),
        "holdout": Field("Holdout", "Rows that only test: year >= 2020"),
        "subgroups": Field("Subgroups to report", "Such as sex, ward", _words, names_a_column=True),
        "stages": Field("Stages, earliest first", "Such as bedside, laboratory, imaging", _words),
        "min_cell_count": Field("Smallest count to publish", "Such as 11. No model is then saved", number),
    },
    "models": {
        "max_lines": Field("Most lines", parse=number, unset="Auto"),
        "max_points": Field("Most points for a line", parse=number, unset="Auto"),
        "max_findings": Field("Most findings", parse=number, unset="Auto"),
    },
    "columns": {
        "role": Field("Role", choices=ROLES),
        "stage": Field("Stage", "When it is known, such as bedside"),
        "label": Field("Label", "What the report calls it"),
        "unit": Field("Unit", "Such as mg/l"),
        "kind": Field("Kind", choices=_AUTOMATIC | {"number": "Number", "category": "Category"}),
        "cuts": Field("Cuts", "Thresholds for a number: 40, 60", _numbers),
        "codes": Field("Codes", "1 = male, 2 = female", _codes),
        "levels": Field("Levels, lowest first", "none, mild, severe", _levels),
        "missing": Field("Values that mean missing", "999, not done", _levels),
        "range": Field("Believable range", "Lowest and highest: 10, 80", _numbers),
        "formula": Field("Formula", "weight / POWER(height / 100, 2)"),
        "missing_as_value": _switch("A blank counts as a value"),
        "require": _switch("Required on the card"),
        "direction": Field(
            "Direction", choices={"": "Either", "rising": "Raises the risk", "falling": "Lowers the risk"}
        ),
        "rule_out": Field("Cases above the low-risk zone", "95% unless you say otherwise", _share),
        "rule_in": Field("Others below the high-risk zone", "90% unless you say otherwise", _share),
        "min_sensitivity": Field("Least sensitivity", "The share of cases to find, such as 90%", _share),
        "threshold": Field("Call a case from a risk of", "In place of a least sensitivity: 20%", _share),
        "prevalence": Field("True share of cases", "For a case-control sample: 2%", _share),
        "defined_by": Field("Defined by", "Columns that went into the diagnosis", _words, names_a_column=True),
        "must_not_miss": Field("Must not be missed", "Among many classes: ectopic pregnancy", _levels),
        "time": Field("Length of follow-up", "The column that holds it", names_a_column=True),
        "horizon": Field("Predict by", "In that column's unit: 365", number),
        "competing": Field("Competing event", "Such as other_death = 1"),
    },
}


def value_of(section: str, key: str, text: str) -> Any:
    """The value of a key from its control's text, or None to remove the key."""
    own = FIELDS[section][key]
    text = text if text in own.choices or own.names_a_column else text.strip()
    return own.parse(text) if text and (text.strip() or text in own.choices) else None


def text_of(key: str, value: Any) -> str:
    """What a control shows for a value. Several formulas under `include` read as one."""
    if value is None or isinstance(value, bool):
        return "true" if value else ""
    if key in FIELDS["columns"] and FIELDS["columns"][key].parse is _share:
        return f"{100 * value:.10g}%"
    if key == "include":
        return " AND ".join(f"({part})" if len(value) > 1 else part for part in value)
    if isinstance(value, Mapping):
        value = [f"{code} = {name}" for code, name in value.items()]
    if not isinstance(value, list | tuple):
        return level_text(value)
    words = map(level_text, value)
    return ", ".join('"{}"'.format(word.replace('"', '""')) if re.search(r',|^"', word) else word for word in words)
