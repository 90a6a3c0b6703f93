"""How the rules were found: the methods paragraph, the settings of the search, and the key to its terms."""

from collections.abc import Iterator, Sequence

from plaindx.document import sources
from plaindx.document.blocks import Terms, Text, joined
from plaindx.document.formats import count, known, listed, plural
from plaindx.document.names import Names
from plaindx.document.rules_words import RuleWords, tier_tag
from plaindx.results.analysis import Results
from plaindx.results.rules import RuleResults
from plaindx.rules.choices import SearchChoices
from plaindx.rules.plan import PAPER_MAX_ITEMS


def rules_methods(results: Results, names: Names) -> Text:
    """One paragraph for the methods of a paper."""
    choices, goals = results.rules.choices, list(results.study.rules.goals)
    support = f"support of at least {choices.min_support:g}, " if known(choices.min_support) else ""
    tests = "conservative tests stratified by site" if choices.by_site else "Fisher exact tests"
    return joined(
        [
            (
                "We searched association rules under Ordonez’s constraints",
                sources.ORDONEZ,
                f", with at most {choices.max_items} conditions, {support}confidence of at least "
                f"{choices.min_confidence:g} and lift of at least {choices.min_lift:g}.",
            ),
            *_giving_way(choices, names),
            f"There was one search for each goal ({listed(goals)})." * bool(goals),
            _THRESHOLDS * bool(choices.searched),
            *_binned(choices, names),
            "A missing value met no condition.",
            (
                "By Webb’s test of productive rules",
                sources.WEBB,
                ", each rule was compared with the base rate and with each rule of one condition fewer, by one-sided "
                f"{tests}{' on one random row of each patient' * choices.by_patient}.",
            ),
            "The largest p-value was multiplied by the number of rule lengths and by the number of possible rules of "
            f"that length{', and by the number of thresholds in each of the rule’s grids' * bool(choices.searched)}.",
            (
                "A rule was called confirmed at a family-wise error of 5%, and likely at a false discovery rate of 10% "
                "by the weighted procedure of Genovese, Roeder and Wasserman",
                sources.GENOVESE,
                ".",
            ),
            "Its expected confidence was shrunk toward the base rate, by as much as rules selected from parts of the "
            "cohort fell short on the rest.",
            *_moved(results.rules.moved, names),
        ]
    )


_THRESHOLDS = (
    "Numbers without declared cuts, and ordered levels, gave one-sided conditions on a grid of round values that was "
    "fixed without the outcome. Each threshold was placed where it best divided the patients who met the rule’s other "
    "conditions. Those that gained 85% as much log likelihood, or came within 3.7, were taken to do about as well."
)


def search_settings(choices: SearchChoices, names: Names) -> Iterator[str]:
    """What was chosen for a search where the study of `names` left it open, and how to change that."""
    given, unit = names.study.rules, "row" if choices.by_patient else "patient"
    if given.max_items is None:
        why = "as in Ordonez’s study" if choices.max_items == PAPER_MAX_ITEMS else "to suit the size of the table"
        yield f"Rules have at most {choices.max_items} conditions in all, {why}. To change that, set max_items."
    if given.min_support is None and known(choices.min_count):
        yield f"A rule must be true of {plural(choices.min_count, unit)} or more. To change that, set min_support."
    if choices.searched:
        yield (
            f"The short list chooses its own thresholds for {listed(names.columns(choices.searched), 5)}. "
            "To fix those of a number, set its cuts."
        )
    yield from _binned(choices, names)
    yield from _giving_way(choices, names)


def about_tests(rules: RuleResults, names: Names) -> Iterator[str]:
    """What the evidence of a short list allows for."""
    choices = rules.choices
    yield f"The evidence allows for all {count(choices.n_possible)} rules that the search could have found."
    if choices.by_patient:
        yield "Counts are of rows. The tests use one row of each patient, drawn at random."
    if choices.by_site:
        yield "The tests compare patients within each site, so a finding that only reveals the site is not believed."
    yield from _moved(rules.moved, names)


def _moved(targets: Sequence[str], names: Names) -> Iterator[str]:
    if targets:
        yield (
            f"In rules about {listed(names.columns(targets))}, confidence and lift were weighted to the true share of "
            "cases. The counts, the tests and the least confidence and lift for a rule to be found were not."
        )


def _binned(choices: SearchChoices, names: Names) -> Iterator[str]:
    if choices.binned:
        yield (
            f"{listed(names.columns(choices.binned), 5)} {'was' if len(choices.binned) == 1 else 'were'} cut at round "
            "values into parts of about equal size, without regard to any other column."
        )


def _giving_way(choices: SearchChoices, names: Names) -> Iterator[str]:
    given = names.study.rules
    rare, common = (listed(list(map(names.condition, own or ())), 5) for own in (choices.rare, choices.common))
    if rare and given.min_confidence is None:
        yield f"For a class of under a quarter of the cohort ({rare}), a confidence of twice its share was enough."
    if rare and given.min_support is None:
        yield "For so small a class, a fifth of its members, and at least 3, was enough support."
    if common and given.min_lift is None:
        yield (
            f"For a class of over five sevenths of the cohort ({common}), halving the share of the others took the "
            "place of lift."
        )


def rules_key(words: RuleWords) -> Terms:
    """What the terms in the table of rules mean."""
    rules = words.results.rules
    terms: list[tuple[Text, Text]] = [
        (
            tier_tag("confirmed"),
            "It beats the base rate and its own shorter forms, after allowing for every rule and threshold that could "
            "have been found. The chance that any confirmed rule is a fluke is at most 5%.",
        ),
        (tier_tag("likely"), "It passes a milder test, which aims to let through at most one fluke in ten."),
        (tier_tag("exploratory"), "Chance could have given it. Take it as an idea for another cohort."),
        (
            "Confidence",
            f"Of the {words.unit}s that meet the “if” part, the share that meet the “then” part. Its interval ignores "
            "that the rule was picked from many.",
        ),
        (
            "Expected",
            "The confidence to expect in new patients. The best of many rules look better than they are, so quote "
            "this one.",
        ),
        ("Lift", "The confidence divided by the outcome’s share in the whole cohort."),
    ]
    if rules.choices.searched:
        meaning = (
            "These divide the patients about as well as the rule’s own. With none named, the others did worse here."
        )
        terms.append(("Thresholds about as good", meaning))
    if rules.tested:
        terms += [
            ("Stability", "How often the rule was listed again, at any thresholds, in a search of part of the cohort."),
            ("Holds in both halves", "It passed in each half of several random halvings of the cohort."),
            ("Extends", "It adds conditions to that shorter rule, and says the same. Ordonez calls that one a cover."),
        ]
    classes = (
        "A rule is uninteresting if an outcome spans 70% or more of its column’s declared range. Otherwise it is "
        "medically significant with a confidence of 90% or more, a lift of 2 or more and at least two outcomes. The "
        "rest are interesting but not significant. These are the paper’s names: they say nothing about chance."
    )
    return Terms([*terms, ("Ordonez’s terms", classes)])
