"""The audit's entries in words: what was found, and what to do about it."""

from collections.abc import Sequence
from dataclasses import replace

from plaindx.cohort.audit.entry import SEVERITIES, AuditEntry, Kind, Remedy
from plaindx.document.blocks import Block, Bullets, Paragraph, Section, Text, quiet
from plaindx.document.formats import plural
from plaindx.document.names import Names
from plaindx.errors import in_words
from plaindx.levels import number_text
from plaindx.study import toml

_MOST_NAMED, _MOST_LISTED, _MOST_IN_TERMINAL = 8, 200, 5
_TITLES = {"set aside": "Set aside", "warning": "Warnings", "note": "Notes"}
# These decide whether the results can be believed, so a terminal shows them however many other entries there are.
_AFTER_OUTCOME = ("leak", "leak by being recorded", "later event", "follow-up time")
_NEVER_FOLDED = (*_AFTER_OUTCOME, "joint leak", "repeated ids", "repeat visits", "copied rows")
_ASKED_FOR = "It is in use. If it is not known when the decision is made, {remedy}"
_BRING_BACK = "To use {it}, {remedy}"
_IF_LATER = "Ignore any column that is not known when the decision is made: {remedy}"
_ONLY_IF_KNOWN = "Use a column only if it is known when the decision is made."
_IF_EARLIER = "If {it} is known when the decision is made, {remedy}"

# For each kind: what was found, and the advice. Advice that names a {remedy} is given only if the entry has one.
_WORDS: dict[Kind, tuple[str, str]] = {
    "identifier": ("{each} looks like an identifier.", _BRING_BACK),
    "name": ("{each} looks like people's names.", _BRING_BACK),
    "address or contact": ("{each} looks like an address or a contact.", _BRING_BACK),
    "free text": ("{each} looks like free text.", _BRING_BACK),
    "date": (
        "{each} holds dates or times.",
        "To use it, add a column to study.toml whose formula gives an age or a duration, and run again.",
    ),
    "numbers mixed with text": (
        "{each} mixes numbers and text.",
        'To use it, set kind = "number" for it in study.toml, list the text under missing, and run again.',
    ),
    "two numbers in a cell": (
        "{each} holds two numbers in a cell, as in 120/80 or 1:30.",
        "To use it, give each number a column of its own in your table, or write them as one number.",
    ),
    "constant": ("{each} has only one value.", 'If a blank means "no", {remedy}'),
    "empty": ("{each} has no values.", ""),
    "form status": ("{each} says whether a form was filled in, which is no finding.", _BRING_BACK),
    "follow-up time": ("{each} looks like a follow-up time, which is known only afterwards.", _IF_EARLIER),
    "too rare": (
        "{each} has no two values that more than a few patients share: too few to learn from, or to be shown.",
        _BRING_BACK,
    ),
    "calendar year": ("{each} is a calendar year, which will be a later one for every new patient.", _BRING_BACK),
    "no stage": (
        "Stages are declared, so columns without one are left out: {columns}.",
        "Give each its stage in study.toml, and run again.",
    ),
    "leak": ("{each} gives {target} away: its value alone tells the outcome.", _IF_EARLIER),
    "leak by being recorded": (
        "{each} gives {target} away: whether it is recorded at all tells the outcome.",
        _IF_EARLIER,
    ),
    "later event": ("{each} seems to become known only with {target}, or afterwards.", _IF_EARLIER),
    "near leak": (
        "{each} nearly gives {target} away: alone, it settles the outcome for many patients. That may be a strong "
        "finding.",
        "If it went into the diagnosis, it belongs under the target's defined_by. " + _IF_LATER,
    ),
    "joint leak": ("Together, {columns} give {target} away, which is too good to believe.", _IF_LATER),
    "missing by outcome": (
        "{each} is missing more often with one outcome of {target} than with another.",
        "Check why: a model may do worse where tests are ordered differently.",
    ),
    "not a target": ("{columns} sets {quoted}, yet is a predictor.", "If it is an outcome, {remedy}"),
    "read as missing": (
        'In {columns}, {values} seems to stand for "not known", and counts as missing.',
        "If it is a true value, give the column a range or levels that include it in study.toml, and run again.",
    ),
    "missing code": ("In {columns}, {values} may stand for a missing value.", "If so, {remedy}"),
    "outlier": ("{columns} holds values far from its others{such_as}. Check them.", "If they are wrong, {remedy}"),
    "impossible value": (
        "{columns} holds values that cannot be right{such_as}. They count as missing.",
        "Correct them in the table or, if they are right, give the column a range in study.toml; then run again.",
    ),
    "rare levels": (
        "In {columns}, values that only a few patients have are not shown, and count as missing.",
        "To keep them, list the column's levels in study.toml, and run again.",
    ),
    "repeated ids": (
        "Rows with the same {columns} are one patient's, and stay on one side of every fold.",
        "If another column identifies patients, name it as patient_id in study.toml and run again. If each row is a "
        "different patient, {remedy}",
    ),
    "ids filled down": ("{columns} is written only in each patient's first row, and was filled down.", ""),
    "ids at several sites": (
        "Some values of {columns} occur at more than one site, and each is taken as one patient.",
        "If the sites number their patients separately, add the site to the id, and run again.",
    ),
    "ids reused": (
        "Values of {columns} recur with another {quoted}, in rows whose ages and findings have nothing in common. "
        "They count as different patients.",
        "",
    ),
    "repeat visits": (
        "Rows agree in {columns} far more often than different patients would. They count as visits of one patient, "
        "and stay on one side of every fold.",
        "If a column identifies patients, name it as patient_id in study.toml and run again. If each row is a "
        "different patient, {remedy}",
    ),
    "copied rows": (
        "Some rows repeat another in every finding, in too much detail to be chance. They count as one patient, and "
        "stay on one side of every fold.",
        "Remove them if they were entered twice. If each row is a different patient, {remedy}",
    ),
    "equal rows": (
        "Some rows agree in every finding. That can be chance, so they count as different patients.",
        "Remove any that were entered twice.",
    ),
    "include": ("The study keeps rows where {quoted}. Others are left out.", ""),
    "subset": ("The study keeps rows whose {columns} is among {levels}. Others are left out.", ""),
    "no site": (
        "Rows with no {columns}, or with one that only a few rows have, belong to no site, and are left out.",
        "To keep them, fill it in or correct it, and run again.",
    ),
    "holdout": ("Rows where {quoted} are held out. They only test, and take no part in any choice.", ""),
    "on both sides": (
        "Held-out rows of patients who also have other rows are left out, so that the test is on new patients.",
        "",
    ),
    "no outcome": ("Rows with no value of {columns} are left out of its models.", ""),
    "unknown outcome": ("Rows whose {columns} is none of the model's classes are left out.", ""),
    "rare class": (
        "Classes of {columns} that only a few patients have are not shown, and their rows are left out of its models.",
        "To count them as cases or as non-cases, give it a positive in study.toml, and run again.",
    ),
    "pooled classes": (
        "Classes of {columns} that only a few patients have are pooled as {levels}.",
        "To merge them otherwise, give it codes in study.toml, and run again.",
    ),
    "lost": (
        "Rows whose follow-up ends before the horizon of {values} have no known {columns}. The models allow for "
        "them. Table 1 and the rules count only the others, among whom cases are commoner.",
        "",
    ),
    "classes": (
        "{columns} has several classes, and each is predicted.",
        "To set some against the rest, list them as its positive in study.toml, and run again.",
    ),
    "positive class": ("The positive class of {columns} is {against}.", "To change that, {remedy}"),
    "median split": (
        "{columns} is a number, and was split near its median. The positive class is {against}.",
        "To choose the split, give it cuts in study.toml, and run again.",
    ),
    "tiny class": (
        "{columns} has too few cases of {levels} to learn from or to test on.",
        "Add cases, or merge rare classes.",
    ),
    "few events": (
        "{columns} has few events, so its figures are uncertain.",
        "Go by their intervals, and test on more cases.",
    ),
}
# In place of advice that names study.toml, where no button can stand in for it.
_ON_SCREEN: dict[Kind, str] = {
    "date": "To use it, add a column whose formula gives an age or a duration.",
    "numbers mixed with text": "To use it, make it a number, and list its text among the values that mean missing.",
    "no stage": "Give each its stage to use it.",
    "impossible value": "Correct them in the table or, if they are right, give the column a range.",
    "read as missing": "If it is a true value, give the column a range or levels that include it.",
    "rare levels": "To keep them, list its levels under Settings, More.",
    "rare class": "Tick the classes that count as a case, under Outcome.",
    "classes": "Tick the classes that count as a case, under Outcome.",
    "near leak": f'{_ONLY_IF_KNOWN} If it went into the diagnosis, enter it under Outcome, More, "Defined by".',
    "repeated ids": "If another column identifies patients, choose it as the patient id.",
    "repeat visits": "If a column identifies patients, choose it as the patient id.",
    "copied rows": "Remove them if they were entered twice.",
    "median split": "To choose the split, give it cuts.",
    "pooled classes": "To merge them otherwise, give several the same name under its codes.",
}


def audit_section(entries: Sequence[AuditEntry], names: Names) -> Section:
    """All entries for the report, by severity."""
    blocks: list[Block] = []
    if any("study.toml" in advice_text(entry) for entry in entries):
        blocks.append(
            Paragraph("In the app, make these changes under Audit, which has a button or a link for each.", "note")
        )
    for level in SEVERITIES:
        if own := [entry for entry in entries if entry.level == level]:
            items = _items(own, names, _MOST_LISTED, "results.json")
            blocks.append(Section(f"audit-{level.replace(' ', '-')}", _TITLES[level], [items]))
    return Section("audit", "Audit of the data", blocks or [Paragraph("The audit found nothing to report.")])


def audit_summary(entries: Sequence[AuditEntry], names: Names) -> list[Section]:
    """The first few entries of each sort for a terminal, and every one that casts doubt on the results."""
    groups = {
        "Set aside": [entry for entry in entries if entry.level == "set aside"],
        "Warnings": [entry for entry in entries if entry.level == "warning"],
        "Reinterpreted": [
            e for e in entries if e.level == "note" and e.kind in ("reading", "rare levels", "ids filled down")
        ],
    }
    return [
        Section("audit", title, [_items(own, names, _MOST_IN_TERMINAL, "the report")])
        for title, own in groups.items()
        if own
    ]


def _items(entries: Sequence[AuditEntry], names: Names, most: int, elsewhere: str) -> Bullets:
    entries = _merged(entries)
    grave = [entry for entry in entries if entry.kind in _NEVER_FOLDED]
    others = [entry for entry in entries if entry.kind not in _NEVER_FOLDED]
    shown = others[: max(most - len(grave), 2)]
    if len(shown) == len(others) - 1:
        shown = others
    rest = [f"{len(others) - len(shown):,} more are in {elsewhere}."] if len(shown) < len(others) else []
    return Bullets([*(_item(entry, names) for entry in (*grave, *shown)), *rest])


def _merged(entries: Sequence[AuditEntry]) -> list[AuditEntry]:
    """Three or more columns that are set aside for one reason share an entry."""
    alike: dict[object, list[AuditEntry]] = {}
    for place, entry in enumerate(entries):
        alike.setdefault((entry.kind, entry.target) if entry.level == "set aside" else place, []).append(entry)
    merged: list[AuditEntry] = []
    for own in alike.values():
        merged += own if len(own) < 3 else [replace(own[0], columns=tuple(c for e in own for c in e.columns))]
    return merged


def _item(entry: AuditEntry, names: Names) -> Text:
    """The entry with the counts behind it. Columns go by their headings, as study.toml needs them; a label follows."""
    labels = [label for column in entry.columns[:1] if (label := names.column(column)) != column] * (
        len(entry.columns) == 1
    )
    noun = "further row" if entry.count and entry.patients else "row"
    counts = [plural(number, unit) for number, unit in ((entry.patients, "patient"), (entry.count, noun)) if number]
    details = "; ".join([*labels, *counts])
    return (entry_text(entry), " ", quiet(f"({details})")) if details else entry_text(entry)


def entry_text(entry: AuditEntry) -> str:
    """What was found and what to do about it, in whole sentences. It holds no count of rows or patients."""
    return " ".join(filter(None, (found_text(entry), advice_text(entry))))


def found_text(entry: AuditEntry) -> str:
    """What was found, without the advice."""
    if entry.kind not in _WORDS:  # A reader's note, which comes in words.
        note = str(entry.quoted).rstrip(".")
        return f"In {_listed(entry.columns)}, {note}." if entry.columns else f"{note[:1].upper()}{note[1:]}."
    columns = _listed(
        entry.columns,
        _MOST_LISTED if entry.level == "set aside" and entry.kind in (*_AFTER_OUTCOME, "no stage") else _MOST_NAMED,
    )
    values = in_words(list(map(number_text, entry.values))) or _listed(entry.levels)
    return _WORDS[entry.kind][0].format(
        columns=columns,
        each=f"Each of {columns}" if len(entry.columns) > 1 else columns,
        target=repr(entry.target),
        quoted=entry.quoted,
        values=values,
        such_as=f", such as {values}" if values else "",
        levels=_listed(entry.levels) or "some classes",
        against=", against ".join(map(repr, entry.levels)),
    )


def advice_text(entry: AuditEntry) -> str:
    """What to do about the entry, or "" if there is nothing to do."""
    advice = _WORDS.get(entry.kind, ("", ""))[1]
    if advice is _IF_EARLIER and entry.level == "warning":
        advice = _ASKED_FOR
    if "{remedy}" not in advice:
        return advice
    if not entry.remedies:
        return ""
    return advice.format(
        it="it" if len(entry.columns) == 1 else "one",
        remedy=f"set {_setting(entry.remedies[0], entry)} in study.toml, and run again.",
    )


def advice_on_screen(entry: AuditEntry) -> str:
    """The advice for a user who has a button for each remedy and edits no file. "" if the buttons say it all."""
    if entry.kind in _AFTER_OUTCOME or entry.kind == "joint leak":
        return _ONLY_IF_KNOWN
    if entry.kind in _ON_SCREEN:
        return _ON_SCREEN[entry.kind]
    advice = advice_text(entry)
    return "" if "study.toml" in advice else advice.replace(", and run again", "").replace(" and run again", "")


def remedy_label(remedy: Remedy) -> str:
    """A few words for a button that applies the remedy."""
    columns, value = _listed(remedy.columns), remedy.value
    shown = in_words([toml.value_text(item) for item in value]) if isinstance(value, tuple) else repr(value)
    labels = {
        ("role", "predictor"): f"Use {columns} as a finding",
        ("role", "ignore"): f"Leave out {columns}",
        ("role", "target"): f"Predict {columns} too",
    }
    by_key = {
        "one_row_each": "Each row is a different patient",
        "missing": f"Read {shown} as missing",
        "missing_as_value": "Count a blank as a value",
        "positive": f"Count {shown} as the case",
    }
    return labels.get((remedy.key, str(value))) or by_key.get(remedy.key, f"Set {remedy.key} to {shown}")


def _setting(remedy: Remedy, entry: AuditEntry) -> str:
    line = f"{remedy.key} = {toml.value_text(remedy.value)}"
    if not remedy.columns:
        return f"{line} under [design]"
    if not set(remedy.columns) <= set(entry.columns):
        return f"{line} for {_listed(remedy.columns)}"
    return f"{line} for {'it' if len(entry.columns) == 1 else 'that column'}"


def _listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """`'a', 'b' and 'c'`, or the first few of a long list."""
    return in_words([repr(name) for name in names[:most]] + ["others"] * (len(names) > most))
