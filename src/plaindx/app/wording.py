"""The library's messages in the words of the app, whose users type no option and edit no study.toml."""

import re
from collections.abc import Callable

from plaindx.app.fields import FIELDS, ROLES

_LABELS = {key: f"“{field.label}”" for fields in FIELDS.values() for key, field in fields.items()}
_KEY = f"(?P<key>{'|'.join(_LABELS)})"
_FROM_AN_OPTION_ON = re.compile(r"(?<=[.]) (?:(?![.] ).)*[ (]--[a-z].*", re.DOTALL)
_Rewordings = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_OF_A_REFUSED_SETTING: _Rewordings = [
    (r"^(?:data|design|models|columns\..+?)(?:\.\w+)?: (.)", lambda found: found[1].upper()),
    (r'^Require puts (.*) role = "ignore"', rf"{_LABELS['require']} puts \1 the role “{ROLES['ignore']}”"),
    (r"^Time and horizon go", f"{_LABELS['time']} and {_LABELS['horizon']} go"),
    (r"^Competing needs time and horizon", "{competing} needs {time} and {horizon}".format(**_LABELS)),
    (r"^Both threshold and min_sensitivity", "Both {threshold} and {min_sensitivity}".format(**_LABELS)),
]
_OF_ADVICE: _Rewordings = [
    (rf"^design\.{_KEY}(?=: in the formula)", lambda found: _label(found)),
    (rf"^columns\.(?P<column>.+?)\.{_KEY}(?=: in the formula)", lambda found: f"{_label(found)} of {found['column']}"),
    (r"In the study \(--study\), under \[data\], write names = .* with (\d+) names", r"Type its \1 column names"),
    (r"write its number, as in header = 1", "give its number as {header} under [data]".format(**_LABELS)),
    (r"In the study \(--study\), u", "U"),
    (r" in the study \(--study\)", ""),
    (r"--patient-id \(patient_id under \[design\] in the study\)", f"{_LABELS['patient_id']} under [design]"),
    (r"one_row_each = true", 'one_row_each = "Yes"'),
    (
        rf"(?:[Ww]rite|set|give it) {_KEY} = ",
        lambda found: f"{'S' if found[0][0] == 'W' else 's'}et {_label(found)} to ",
    ),
    (r" and horizon = (\S+) in the study, with competing", r" and {horizon} to \1, with {competing}".format(**_LABELS)),
    (r"set range or missing", "set {range} or {missing}".format(**_LABELS)),
    (rf"(?:pass|(?P<word>with)) --{_KEY}", lambda found: f"{found['word'] or 'set'} {_label(found)} under [data]"),
    (r"every condition of \[design\] include\b", f"every condition of {_LABELS['include']}"),
    (r'give a column role = "predictor" in the study', f"give a column the role “{ROLES['predictor']}” under Columns"),
    (r"(a stage|a kind or cuts|list its levels) in the study", r"\1 under Columns"),
    (
        r"its levels in the study\. Add it to levels, or to the column's missing codes",
        "its levels. Add it to {levels} or to {missing}, under Columns".format(**_LABELS),
    ),
    (r'Name the diagnosis with --target, or role = "target" in the study', "Choose one under Outcome"),
    # The tables of the study file. Only advice on another cohort's file names a column's table.
    (r"(?<=nder )\[data\]", "“Change how the file is read”"),
    (r"(?<=nder )\[design\]", "Audit, Design"),
    (r'(?<=nder )\[columns\.".*?"\]', "“Match a column”"),
    (r"with positive, under the target in a study file", "by ticking it under Outcome"),
    (r"give its codes in a study file", "give its codes under “Match a column”"),
]


def on_screen(message: str) -> str:
    """The message, naming the app's controls where it named a command's option or a key of the study file."""
    return _reworded(message, _OF_ADVICE)


def beside_its_control(refusal: str) -> str:
    """Why a setting was refused, without its place in the study file, since the page shows where it was typed."""
    return _reworded(refusal, _OF_A_REFUSED_SETTING)


def _reworded(message: str, rewordings: _Rewordings) -> str:
    for pattern, replacement in rewordings:
        message = re.sub(pattern, replacement, message)
    return message


def without_options(question: str) -> str:
    """A question of the reader, up to the first later sentence that names a command's option. Buttons replace that."""
    return _FROM_AN_OPTION_ON.sub("", question)


def _label(found: re.Match[str]) -> str:
    return _LABELS[found["key"]]
