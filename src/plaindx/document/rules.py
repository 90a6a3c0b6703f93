"""The rules' part of a document: the best rules, the short list with its search, and the terminal's summary."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from plaindx.conditions.condition import Condition
from plaindx.document.blocks import Block, Bullets, Interactive, Paragraph, Row, Section, Table, Text, aside, quiet
from plaindx.document.formats import count, decimal, known, percent, plural
from plaindx.document.names import Names
from plaindx.document.rules_methods import about_tests, rules_key, search_settings
from plaindx.document.rules_trees import against_trees
from plaindx.document.rules_words import RuleWords, tier_tag
from plaindx.results.analysis import Results
from plaindx.results.rules import ListedRule
from plaindx.rules.choices import TOO_FEW, why_empty
from plaindx.rules.evidence import TIERS

_FIRST_SHOWN, _IN_A_PAPER = 8, 12
_SORTS = {"expected": "expected_confidence", "confidence": "confidence", "count": "count", "lift": "lift"}


@dataclass(frozen=True)
class _Filter:
    """A menu above the table. `places` has each rule's value, and each of `options` a label and the values it keeps."""

    name: str
    places: list[int]
    options: list[tuple[str, list[int]]]


def rules_section(results: Results, names: Names) -> Section:
    """The short list, how to read it, how the search was set, and rules against trees."""
    words, rules = RuleWords(results, names), results.rules
    settings = [*search_settings(rules.choices, names), *(about_tests(rules, names) if rules.short_list else ())]
    blocks = [
        *(_short_list(words) if rules.short_list else [Paragraph(f"No rule is listed. {_why_empty(results)}")]),
        *([Section("rule-settings", "How the search was set", [Bullets(settings)], "folded")] if settings else []),
        *against_trees(results, names),
    ]
    return Section("rules", "Rules", blocks)


def best_rules(results: Results, names: Names) -> list[Block]:
    """A box for each target, with its best confirmed and likely rules."""
    words, boxes = RuleWords(results, names), list[Block]()
    for target in results.targets:
        blocks: list[Block] = []
        for rule in _best(results, target.name, 6 if len(results.targets) == 1 else 3):
            ranges = f" {ranges}." if (ranges := words.ranges(rule)) else ""
            record = f"{words.record(rule)}{ranges} Evidence: ", tier_tag(rule.evidence), "."
            blocks += [Paragraph(words.sentence(rule), "lead"), Paragraph(record, "note")]
        none = [
            Paragraph(_none_believed(results, target.name, names), "lead"),
            Paragraph("That does not show that the findings are useless: a weak link needs more patients.", "note"),
        ]
        boxes.append(Section("best-rules", names.column(target.name), blocks or none, "box"))
    return boxes


def rules_summary(results: Results, names: Names) -> list[Section]:
    """For the terminal: how many rules are listed, and the best few."""
    words, rules = RuleWords(results, names), results.rules.short_list
    if not rules:
        return [Section("rules", "No rule is listed", [Bullets([_why_empty(results)])])]
    items: list[Text] = []
    for target in results.targets:
        best = _best(results, target.name, 2 if len(results.targets) > 1 or target.stages else 4)
        items += [(words.sentence(r), " ", quiet(f"{r.evidence.capitalize()}. {words.record(r)}")) for r in best]
        items += [] if best else [_none_believed(results, target.name, names)]
    return [Section("rules", f"Rules: {len(rules)} listed ({_by_tier(rules)})", [Bullets(items)])]


def _best(results: Results, target: str, most: int) -> list[ListedRule]:
    """The believable rules about this target alone. Its classes take turns, so that both directions are heard."""
    by_class: dict[Condition, list[ListedRule]] = {}
    for rule in results.rules.short_list:
        if rule.targets == (target,) and rule.evidence != "exploratory" and not rule.circular:
            by_class.setdefault(rule.consequent[0], []).append(rule)
    return [rule for turn in zip_longest(*by_class.values()) for rule in turn if rule][:most]


def _none_believed(results: Results, target: str, names: Names) -> str:
    circular = ", circular ones aside" * any(r.circular and target in r.targets for r in results.rules.short_list)
    return f"No listed rule about {names.column(target)} alone is confirmed or likely{circular}."


def _why_empty(results: Results) -> str:
    rules = results.rules
    if any(rules.n_by_evidence.values()):
        return TOO_FEW
    return why_empty(rules.choices, any_passes=bool(rules.n_passing))


def _by_tier(rules: Sequence[ListedRule]) -> str:
    counts = Counter[str](rule.evidence for rule in rules)
    return ", ".join(f"{counts[tier]} {tier}" for tier in TIERS)


def _short_list(words: RuleWords) -> Iterator[Block]:
    rules, choices = words.results.rules.short_list, words.results.rules.choices
    believed = any(rule.evidence != "exploratory" for rule in rules)
    if believed:
        listed = f"The short list had {plural(len(rules), 'rule')}: {_by_tier(rules)}."
        yield Paragraph(f"{listed} A rule is an association, not a cause.")
    else:
        yield Paragraph("No rule is confirmed or likely: chance alone could have given every one on the short list.")
    passing = (
        f"{'With numbers in fixed bins' if choices.searched else 'In all'}, "
        f"{plural(words.results.rules.n_passing, 'rule')} reached the least support, confidence and lift. "
        f"all_rules.parquet lists them{', with this sample’s unweighted shares' * bool(words.results.rules.moved)}, "
        "and most are chance."
    )
    blocks: list[Block] = [_search(words), Paragraph(passing, "note")]
    yield Section("short-list", "The short list", blocks, "open" if believed else "folded", plural(len(rules), "rule"))
    yield Section("rule-key", "How to read a rule", [rules_key(words)], "folded")


def _search(words: RuleWords) -> Interactive:
    results = words.results
    rules, tested = results.rules.short_list, results.rules.tested
    conditions = {c: at for at, c in enumerate(dict.fromkeys(c for r in rules for c in (*r.antecedent, *r.consequent)))}
    sorts = _SORTS | ({"stability": "stability"} if tested else {})
    rows = [
        {
            "cells": _cells(rule, words),
            "conditions": [conditions[condition] for condition in (*rule.antecedent, *rule.consequent)],
            "sorts": [getattr(rule, field) or 0 for field in sorts.values()],
            "extends": bool(rule.covered_by),
        }
        for rule in rules
    ]
    data = {
        "columns": _columns(tested),
        "rows": rows,
        "spellings": list(map(words.spellings, conditions)),
        "filters": list(_filters(rules, words.names)),
        "sorts": [f"{words.unit}s" if name == "count" else name for name in sorts],
        "tested": tested,
        "first_shown": _FIRST_SHOWN,
    }
    return Interactive("rules", data, ["rules.js"], _for_a_paper(words))


def _for_a_paper(words: RuleWords) -> list[Block]:
    """A table of the best rules, shared among the targets, or nothing if none can be believed."""
    results = words.results
    each = max(2, _IN_A_PAPER // len(results.targets))
    rules = sorted((r for target in results.targets for r in _best(results, target.name, each)), key=lambda r: r.rank)
    rows = [Row(_cells(rule, words)) for rule in rules]
    notes = (
        f"Confidence is the share of {words.unit}s meeting the “if” part that meet the “then” part. Its interval "
        "ignores that the rule was picked from many, for which the expected confidence allows. Lift is confidence over "
        "the outcome’s share in the cohort."
    )
    notes += " Both are weighted to the true share of cases; the counts are not." * any(map(words.is_moved, rules))
    columns = _columns(results.rules.tested)
    return [Table("best-rules", "The best rules", columns, rows, notes, (0, 1, 2))] if rows else []


def _columns(tested: bool) -> list[Text]:
    confidence, expected = ("Confidence", aside("95% interval")), ("Expected", aside("in new patients"))
    return ["#", "Rule", "Evidence", "True of", confidence, expected, "Lift", *["Stability"] * tested]


def _cells(rule: ListedRule, words: RuleWords) -> list[Text]:
    interval = f"{percent(rule.confidence_low)} to {percent(rule.confidence_high)}" * known(rule.confidence_low)
    seen = count(rule.count) + f" of {count(rule.covered)}" * known(rule.covered) + " rows" * (words.unit == "row")
    return [
        str(rule.rank),
        (words.sentence(rule), aside(words.remarks(rule))),
        tier_tag(rule.evidence),
        (seen, aside("in this sample")) if words.is_moved(rule) else seen,
        (percent(rule.confidence), aside(interval)),
        percent(rule.expected_confidence),
        decimal(rule.lift),
        *[percent(rule.stability)] * words.results.rules.tested,
    ]


def _filters(rules: Sequence[ListedRule], names: Names) -> Iterator[_Filter]:
    """Only those that tell some rules from others."""
    value_of: dict[str, Callable[[ListedRule], str]] = {
        "About": lambda rule: " and ".join(names.columns(rule.targets)),
        "Evidence": lambda rule: rule.evidence,
        "Direction": lambda rule: rule.direction,
        "Ordonez’s terms": lambda rule: rule.ordonez_class,
        "Goal": lambda rule: rule.goal,
        "Stage": lambda rule: rule.stage or "",
    }
    for name, value in value_of.items():
        values = [str(value(rule)) for rule in rules]
        distinct = list(TIERS) if name == "Evidence" else sorted(set(values))
        options = [(label, [place]) for place, label in enumerate(distinct) if label in values]
        if len(options) > 1:
            options = [("confirmed or likely", [0, 1])] * (name == "Evidence") + options
            yield _Filter(name, list(map(distinct.index, values)), options)
