"""One rule in words."""

from dataclasses import dataclass, replace
from functools import cached_property

from plaindx.conditions.condition import Condition, ThresholdRange
from plaindx.document.blocks import Tag, Text, Tone, joined, strong
from plaindx.document.formats import count, known, percent, plural, ratio, signs
from plaindx.document.names import Names
from plaindx.results.analysis import Results
from plaindx.results.rules import ListedRule

_TONES: dict[str, Tone] = {"confirmed": "good", "likely": "caution", "exploratory": "plain"}


def tier_tag(tier: str) -> Tag:
    """A tier of evidence as a badge."""
    return Tag(tier, _TONES[tier])


@dataclass(frozen=True)
class RuleWords:
    """Words the rules of these results, with columns and levels called by these names."""

    results: Results
    names: Names

    @cached_property
    def unit(self) -> str:
        """What a rule's counts are of: "patient", or "row" where a patient can have several."""
        return "row" if self.results.rules.choices.by_patient else "patient"

    def sentence(self, rule: ListedRule) -> Text:
        """`If Age ≥ 60 years and Sex = male, then LAD = stenotic.`"""
        left, right = (
            joined((strong(self.names.condition(condition)) for condition in side), " and ")
            for side in (rule.antecedent, rule.consequent)
        )
        # A rule for a rare class can be believed, and still be wrong more often than right.
        unlikely = any(known(share) and share < 0.5 for share in (rule.confidence, rule.expected_confidence))
        return "If ", left, ", then ", right, " is more likely than usual." if unlikely else "."

    def is_moved(self, rule: ListedRule) -> bool:
        """Whether the cohort's share of its outcome is not the true one, owing to a horizon or a stated prevalence."""
        return any(condition.column in self.results.rules.moved for condition in rule.consequent)

    def record(self, rule: ListedRule) -> str:
        """How often the rule was true, and how often to expect that."""
        seen = f"True of {count(rule.count)} of {plural(rule.covered, self.unit)}"
        if not known(rule.covered):
            seen = f"True of {plural(rule.count, self.unit)}"
        if known(rule.confidence):
            moved = self.is_moved(rule)
            overall = ratio(rule.confidence, rule.lift) if moved else ratio(rule.base_count, rule.base_total)
            shares = f"{percent(rule.confidence)}{f', against {percent(overall)} overall' * known(overall)}"
            seen += f" ({'at the true share of cases, ' * moved}{shares})"
        expected = f"; expect {percent(rule.expected_confidence)} in new patients"
        return f"{seen}{expected * known(rule.expected_confidence)}."

    def ranges(self, rule: ListedRule) -> str:
        """`Thresholds about as good: Age 56 to 59 years`, for the thresholds that could be moved, or ""."""
        wide = [self._range(own) for own in rule.ranges or () if own.low != own.high]
        return f"Thresholds about as good: {'; '.join(wide)}" if wide else ""

    def _range(self, own: ThresholdRange) -> str:
        ends = " to ".join(self.names.level(own.column, end) for end in (own.low, own.high))
        return f"{self.names.column(own.column)} {ends} {self.names.unit(own.column)}".rstrip().replace(" %", "%")

    def remarks(self, rule: ListedRule) -> str:
        """The small print under a rule. The commonest of Ordonez's classes goes without saying."""
        remarks = [
            rule.circular and "Circular: it uses a column that defines the outcome",
            self.ranges(rule),
            rule.ordonez_class in ("medically significant", "uninteresting")
            and f"In Ordonez’s terms, {rule.ordonez_class}",
            rule.stage and f"Known at {rule.stage}",
            rule.passes_test and "Holds in both halves",
            rule.covered_by and f"Extends rule {rule.covered_by}",
        ]
        return " · ".join(remark for remark in remarks if isinstance(remark, str) and remark)

    def spellings(self, condition: Condition) -> list[str]:
        """The ways in which a reader might type a condition: by label or name, and by code or its meaning."""
        column, label = condition.column, self.names.column(condition.column)
        code_of = {meaning: code for code, meaning in self.names.study.column(column).codes.items()}
        levels = tuple(code_of.get(str(level), level) for level in condition.feature.levels)
        coded = replace(condition, feature=replace(condition.feature, levels=levels))
        tails = [self.names.condition(condition).removeprefix(label)]
        tails += [text.removeprefix(column) for own in (condition, coded) if (text := str(own)).startswith(column)]
        return list(dict.fromkeys(head + signs(tail) for head in (label, column) for tail in tails))
