"""The rules that a search found, as plain data. Counts are of rows, unless a name says patients."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from plaindx.conditions.condition import Condition, ThresholdRange
from plaindx.conditions.table import AND, SAMPLE
from plaindx.results.withheld import WITHHELD
from plaindx.rules.choices import SearchChoices

Tier = Literal["confirmed", "likely", "exploratory"]
Source = Literal["search", "c45", "cart"]


@dataclass(frozen=True)
class ListedRule:
    """One rule of the short list. docs/rules.md defines its figures, which follow from its four counts.

    Under a prevalence or a horizon, the confidences and the lift are weighted to the population. The counts are not.

    Attributes:
        rank: Its place on the list, from 1.
        antecedent: The conditions after "if".
        consequent: The conditions after "then".
        ranges: One for each condition of `antecedent` whose threshold was chosen from the data.
        count: Rows that meet both sides.
        covered: Rows that meet the antecedent and have the consequent's columns recorded.
        base_count: Rows that meet the consequent.
        base_total: Rows that have the consequent's columns recorded.
        support: `count` over all rows.
        confidence: `count / covered`.
        lift: `confidence` over `base_count / base_total`.
        evidence: How far it can be believed.
        expected_confidence: The confidence to expect on new patients.
        confidence_low: The lower end of Wilson's 95% interval for `confidence`.
        confidence_high: The upper end.
        p_value: The largest of its tests' p-values.
        q_value: `p_value` after allowing for the whole search. It is no q-value in Storey's sense, and can exceed 1.
        ordonez_class: Its class in Ordonez's terms.
        goal: The first goal that finds it, or "all".
        direction: Whether its consequent means "ill" or "healthy", or is "mixed".
        stage: The stage at which all its findings are known, where the study has stages.
        circular: Whether it uses a column that went into the definition of its outcome. None if no column did.
        stability: After `analyze`, the share of folds that list it too, at any thresholds.
        passes_test: After `analyze`, whether it passes in both halves of each of several halvings.
        covered_by: After `analyze`, the rank of a shorter rule to which it only adds conditions.
    """

    rank: int
    antecedent: tuple[Condition, ...]
    consequent: tuple[Condition, ...]
    ranges: tuple[ThresholdRange, ...]
    count: int
    covered: int
    base_count: int
    base_total: int
    support: float
    confidence: float
    lift: float
    evidence: Tier
    expected_confidence: float
    confidence_low: float
    confidence_high: float
    p_value: float
    q_value: float
    ordonez_class: str
    goal: str
    direction: str
    stage: str | None = None
    circular: bool | None = None
    stability: float | None = None
    passes_test: bool | None = None
    covered_by: int | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        """The columns of the consequent."""
        return tuple(condition.column for condition in self.consequent)


@dataclass(frozen=True)
class RuleSource:
    """How the rules of the search, or of one kind of tree, did on patients whom they were found without.

    Attributes:
        source: The search, or the kind of tree.
        n_rules: How many rules it gave, as a mean over the folds.
        answered: Patients who meet one of its rules. Each is judged by the first that they meet.
        right: Those of them for whom that rule was true.
        right_by_chance: The share that would be right if the findings said nothing of the outcome.
    """

    source: Source
    n_rules: float
    answered: int
    right: int
    right_by_chance: float | None


@dataclass(frozen=True)
class RulesAgainstTrees:
    """The search and two kinds of tree on like terms: the same findings, folds, length of rule and thresholds.

    Attributes:
        n_patients: The patients who were held out in turn.
        sources: The search, and then the trees.
        rival: The kind of tree that was right for more patients.
        n_shared: Patients for whom both the search and the rival had a rule.
        search_right: Those of them for whom the search was right.
        rival_right: Those of them for whom the rival was right.
        answer: Which was clearly more often right on those patients: "search", "trees" or "neither". It is "chance"
            if no source did clearly better than chance.
    """

    n_patients: int
    sources: tuple[RuleSource, ...]
    rival: Source
    n_shared: int
    search_right: int
    rival_right: int
    answer: Literal["search", "trees", "neither", "chance"]


@dataclass(frozen=True)
class RuleResults:
    """All that was found about rules.

    Attributes:
        n_passing: How many rules pass the thresholds with numbers in fixed bins, as all_rules.parquet lists them.
        short_list: The best rules, strongest evidence first.
        n_by_evidence: For each tier, the rules that beat their shorter forms, listed or not.
        choices: How the search was set, and why.
        tested: Whether the rules were tested on held-out patients, as `analyze` does.
        moved: The targets with a prevalence or a horizon, to which the rules about them are weighted.
    """

    n_passing: int
    short_list: list[ListedRule]
    n_by_evidence: dict[str, int]
    choices: SearchChoices
    tested: bool = False
    moved: tuple[str, ...] = ()

    @property
    def table(self) -> pl.DataFrame:
        """rules.csv: a row per rule. A withheld value is empty."""
        absent = {"stage"} if not self.choices.has_stages else set()
        absent |= {"circular"} if not self.choices.defining else set()
        absent |= {"stability", "passes_test", "covered_by"} if not self.tested else set()
        schema = {name: kind for name, kind in _COLUMNS.items() if name not in absent}
        rows = ([row[name] for name in schema] for row in map(_row, self.short_list))
        cells = [[None if cell is WITHHELD else cell for cell in row] for row in rows]
        return pl.DataFrame(cells, schema, orient="row").rename({"support": SAMPLE + "support"} if self.moved else {})


_COLUMNS = {
    **dict.fromkeys(("antecedents", "consequents"), pl.String),
    **dict.fromkeys(("count", "covered"), pl.Int64),
    **dict.fromkeys(("support", "confidence", "lift"), pl.Float64),
    "evidence": pl.String,
    **dict.fromkeys(("expected_confidence", "confidence_low", "confidence_high", "p_value", "q_value"), pl.Float64),
    **dict.fromkeys(("class", "goal", "direction", "targets", "threshold_ranges", "stage"), pl.String),
    "stability": pl.Float64,
    "passes_test": pl.Boolean,
    **dict.fromkeys(("rank", "covered_by"), pl.Int64),
    "circular": pl.Boolean,
}


def _row(rule: ListedRule) -> dict[str, object]:
    return vars(rule) | {
        "antecedents": AND.join(map(str, rule.antecedent)),
        "consequents": AND.join(map(str, rule.consequent)),
        "class": rule.ordonez_class,
        "targets": AND.join(rule.targets),
        "threshold_ranges": AND.join(map(str, rule.ranges)) or None,
    }
