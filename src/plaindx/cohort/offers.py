"""The settings that a drafted study offers as comments, each where the table calls for it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.audit.headings import SITES, Heading, heading_of, word_set, words_of
from plaindx.cohort.bins import quantile_cuts
from plaindx.cohort.columns import Category, Column, Number
from plaindx.cohort.outcome import Target
from plaindx.cohort.prepare import Prepared
from plaindx.levels import level_text
from plaindx.study import Study
from plaindx.study.design import CARD_LINES, CARD_POINTS

MOST_LEVELS = 12
_GROUPS = SITES | word_set("sex gender race ethnicity")
_CHOSEN = {
    "max_items": "as chosen for this table",
    "min_support": "as chosen for this table; unset, it is lower for a rare diagnosis",
}


class Offer(NamedTuple):
    """A key, a value for it that the user may well have to change, and what it does."""

    key: str
    value: Any
    effect: str


def section_offers(prepared: Prepared, study: Study, rule_choices: Mapping[str, Any]) -> dict[str, list[Offer]]:
    """The offers for each section but the columns. `rule_choices` holds what was chosen for this table's rules."""
    from_redcap = bool(_set_aside_as(prepared, "form status"))
    return {
        "data": [
            Offer("sheet", "Sheet1", "which sheet of a workbook holds the patients"),
            *[Offer("dictionary", "dictionary.csv", "REDCap's data dictionary, for labels and codes")] * from_redcap,
        ],
        "design": list(_design_offers(prepared, study)),
        "rules": [
            *(Offer(key, value, _CHOSEN[key]) for key, value in rule_choices.items()),
            Offer("min_confidence", 0.7, "how often a rule must be right; unset, it is lower for a rare diagnosis"),
            Offer("min_lift", 1.2, "how many times the base rate; unset, it is lower for a very common class"),
        ],
        "models": [
            Offer("max_lines", CARD_LINES, "of every score; unset, only the card is limited"),
            Offer("max_points", CARD_POINTS, "for one line of any score; unset, only the card is limited"),
            Offer("max_depth", study.models.max_depth, "of a tree"),
        ],
    }


def _design_offers(prepared: Prepared, study: Study) -> Iterator[Offer]:
    columns = list(prepared.cohort.select(prepared.predictors))
    numbers = [column for column in columns if isinstance(column, Number)]
    groups = [c.name for c in columns if isinstance(c, Category) and _GROUPS.intersection(words_of(c.name))]
    yield Offer("patient_id", prepared.patient_id or "id", "keeps a patient's rows in one fold")
    if prepared.cohort.patients is not None and not study.design.patient_id:
        yield Offer("one_row_each", True, "if each row is a different patient after all")
    if ages := [column.name for column in numbers if heading_of(column.name) is Heading.AGE]:
        yield Offer("include", f"{_quoted(ages[0])} >= 18", "who is in the study; others are counted and left out")
    if year := next((entry for entry in prepared.findings if entry.kind == "calendar year"), None):
        yield Offer("holdout", f"{_quoted(year.columns[0])} >= {year.values[0]:.0f}", "these only test")
    elif dates := [name for name in _set_aside_as(prepared, "date") if not _is_birth(name)]:
        yield Offer("holdout", f"{_quoted(dates[0])} >= '2020-01-01'", "these rows only test")
    if groups:
        yield Offer("subgroups", groups[:3], "held-out figures for each of their levels")
    site = next((name for name in groups if SITES.intersection(words_of(name))), "hospital")
    yield Offer("site", site, "each site is held out in turn")
    yield Offer("stages", ["bedside", "laboratory", "imaging"], "earliest first; then give each finding its stage")
    yield Offer("seed", study.design.seed, "fixes the folds")


def formula_offers(prepared: Prepared) -> Iterator[tuple[str, list[Offer]]]:
    """Columns that the table lacks but could work out, each with its offers."""
    numbers = {words_of(c.name)[:1]: c for c in prepared.cohort if isinstance(c, Number)}
    headings = {word for name in prepared.names for word in words_of(name)}
    if (weight := numbers.get(("weight",))) and (height := numbers.get(("height",))) and "bmi" not in headings:
        metres = _quoted(height.name) + " / 100" * bool(np.nanmedian(height.numbers) > 3)
        formula = Offer("formula", f"{_quoted(weight.name)} / POWER({metres}, 2)", "from kilograms and metres")
        yield "BMI", [formula, Offer("unit", "kg/m²", "shown beside its values")]
    dates = sorted(_set_aside_as(prepared, "date"), key=_is_birth)
    if "age" not in headings and len(dates) > 1 and _is_birth(dates[-1]) and not _is_birth(dates[0]):
        yield "age", [Offer("formula", f"({_quoted(dates[0])} - {_quoted(dates[-1])}) / 365.25", "in years")]


def predictor_offers(column: Column) -> list[Offer]:
    """Names for a category's codes, or cuts for a number."""
    if isinstance(column, Number):
        cuts = [int(cut) if cut.is_integer() else cut for cut in map(float, quantile_cuts(column, 3))]
        return [Offer("cuts", cuts, "about thirds, blind to the outcome; clinical limits are better")] * bool(cuts)
    is_coded = bool(codes := _code_offers(column))
    return [
        *codes,
        *[Offer("kind", "number", "if these are amounts, not codes")] * (is_coded and len(column.levels) > 2),
    ]


def _code_offers(column: Column) -> list[Offer]:
    if isinstance(column, Number) or any(isinstance(level, str | bool) for level in column.levels):
        return []
    codes = list(map(level_text, column.levels))
    names = ["no", "yes"] if codes == ["0", "1"] else [f"name of {code}" for code in codes]
    return [Offer("codes", dict(zip(codes, names, strict=True)), "what the codes stand for")] * (len(codes) <= 6)


def target_offers(target: Target, prepared: Prepared) -> Iterator[Offer]:
    """What to predict and how to decide; and a horizon, if the table has a follow-up time."""
    column = prepared.cohort[target.name]
    yield from _code_offers(column)
    if target.feature.cuts:
        yield Offer("cuts", list(target.feature.cuts), "models predict the first cut and above")
    elif target.positive is None:
        yield Offer("positive", target.classes[1:MOST_LEVELS], "sets these classes against the rest")
        yield Offer("must_not_miss", target.classes[-1:], "flagged even when they are not the likeliest")
    else:
        yield Offer("positive", target.classes[target.positive], "the class that counts as a case")
    if target.positive is not None:
        yield Offer("min_sensitivity", 0.9, "the share of cases to catch; or else")
        yield Offer("threshold", 0.2, "the probability from which a patient is called a case")
        yield Offer("rule_out", 0.95, "the share of cases above the low-risk zone")
        yield Offer("rule_in", 0.9, "the share of the others below the high-risk zone")
        counts = np.bincount(target.labels(column) + 1)[1:]
        if not counts.max() % counts.min():  # A whole number of controls for each case.
            yield Offer("prevalence", 0.02, "if this is a case-control sample, the share of cases in practice")
    if times := _set_aside_as(prepared, "follow-up time"):
        yield Offer("time", times[0], "with horizon: predict the outcome by then, allowing for those lost earlier")
        yield Offer("horizon", 365, "in the unit of that time")
        yield Offer("competing", "other_death = 1", "an event after which the outcome cannot happen")
    yield Offer("defined_by", ["column"], "findings that went into the diagnosis")


def _set_aside_as(prepared: Prepared, reason: str) -> list[str]:
    return [name for name, own in prepared.inferred["set_aside"].items() if own == reason]


def _is_birth(name: str) -> bool:
    return not {"dob", "birth", "born", "birthdate", "birthday"}.isdisjoint(words_of(name))


def _quoted(name: str) -> str:
    """The column as a formula names it."""
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'
