"""Whether searching for rules did better than reading them off a decision tree."""

from plaindx.document.blocks import Block, Paragraph, Row, Section, Table, Text, strong
from plaindx.document.formats import count, known, percent, plural, ratio
from plaindx.document.names import Names
from plaindx.results.analysis import Results
from plaindx.results.rules import RulesAgainstTrees, RuleSource

_SOURCES = {"search": "The search", "c45": "A C4.5 tree", "cart": "A CART tree"}
_ANSWERS = {
    "search": "the searched rules were right more often than a decision tree’s",
    "trees": "a decision tree’s rules were right more often than the searched ones",
    "neither": "neither the searched rules nor a decision tree’s were clearly more often right",
    "chance": "neither the searched rules nor a decision tree’s did clearly better than guessing",
}
_COLUMNS = ("Rules from", "Rules", "Patients with a rule", "Rule was right", "Right by guessing")


def against_trees(results: Results, names: Names) -> list[Block]:
    """A sentence for each target, and the figures behind them in a folded table. Nothing after `plaindx rules`."""
    compared = {target.name: target.rules_vs_trees for target in results.targets if target.rules_vs_trees}
    if not compared:
        return []
    rows = []
    for target, found in compared.items():
        rows += [Row([names.column(target)], "group"), *(_row(source, found) for source in found.sources)]
    defining = " Columns that define the outcome were left out." * bool(results.rules.choices.defining)
    notes = (
        "Each path through a tree is read as a rule. Both sides had the same findings and at most three conditions a "
        "rule, and kept only rules that reached the same support, confidence and lift. Each patient was judged by the "
        f"first rule that they met, among rules found without them. Guessing goes by the outcome’s share.{defining}"
    ) + " These shares are this sample’s, and are not weighted to the true share of cases." * bool(results.rules.moved)
    table = Table(
        "rules-against-trees", "Searched rules and the rules of trees, on new patients", _COLUMNS, rows, notes
    )
    sentences = [Paragraph(_answer(names.column(target), found)) for target, found in compared.items()]
    return [Section("rules-and-trees", "Rules against trees", [*sentences, table], "folded", _hint(compared))]


def _hint(compared: dict[str, RulesAgainstTrees]) -> str:
    answers = {found.answer for found in compared.values()}
    return _ANSWERS.get(answers.pop(), "") if len(answers) == 1 else "the answer differs between the outcomes"


def _answer(target: str, found: RulesAgainstTrees) -> Text:
    search, rival = (next(own for own in found.sources if own.source == name) for name in ("search", found.rival))
    lead = strong(f"For {target}, {_ANSWERS[found.answer]}.")
    if found.answer == "chance":
        return lead
    shares = [ratio(right, found.n_shared) for right in (found.search_right, found.rival_right)]
    reach = [percent(ratio(own.answered, found.n_patients)) for own in (search, rival)]
    both = (
        f" Among the {plural(found.n_shared, 'new patient')} for whom both had a rule, the search was right for "
        f"{percent(shares[0])} and the tree for {percent(shares[1])}."
    )
    return (
        lead,
        both * all(map(known, shares)),
        f" The search had a rule for {reach[0]} of patients, and the tree for {reach[1]}.",
    )


def _row(source: RuleSource, found: RulesAgainstTrees) -> Row:
    shares = ratio(source.answered, found.n_patients), ratio(source.right, source.answered), source.right_by_chance
    n_rules = round(source.n_rules) if known(source.n_rules) else source.n_rules
    return Row([_SOURCES[source.source], count(n_rules), *map(percent, shares)], "member")
