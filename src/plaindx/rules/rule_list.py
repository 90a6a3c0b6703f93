"""An ordered list of rules as a classifier: a patient gets the probabilities of the first rule that they meet."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Rows
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.conditions.condition import Condition
from plaindx.errors import PlaindxError
from plaindx.rules.covering import cover
from plaindx.rules.dividing import MET, UNKNOWN, Answers, Shares, estimate, portions, shares_for
from plaindx.rules.evidence import one_row_each
from plaindx.scoring.balance import balanced
from plaindx.scoring.calibration import Calibration
from plaindx.scoring.forms import Branch, DecisionGraph, Node
from plaindx.scoring.model import Probabilities, Size

Rules = tuple[tuple[Condition, ...], ...]

_COPIES = 8
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class RuleList:
    """A fitted list of rules. See `scoring.model.Model` for its methods.

    A patient with a missing finding may or may not meet a rule, and gets the mean of the answers that they could get.

    Attributes:
        rules: Each rule's conditions, in the order in which they are tried.
        shares: For each of those conditions, how much of a patient meets it if its finding is missing.
        counts: Training patients, with a column per class. Each is in the row of the first rule that they are known
            to meet, or else in a last row.
        probabilities: The answer of each rule, and in a last row that for patients who meet none.
    """

    kind: ClassVar[str] = "rule_list"

    rules: Rules
    shares: Shares
    counts: NDArray[np.int64]
    probabilities: Probabilities

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(dict.fromkeys(condition.feature for rule in self.rules for condition in rule))

    @property
    def n_classes(self) -> int:
        return self.counts.shape[1]

    @property
    def size(self) -> Size:
        return Size(len(self.rules), self.n_lines)

    @property
    def n_lines(self) -> int:
        return sum(map(len, self.rules))

    @property
    def form(self) -> DecisionGraph:
        features, nodes = self.features, list[Node]()
        leaves = [
            Node(probabilities=answer, counts=seen)
            for answer, seen in zip(self.probabilities.tolist(), self.counts.tolist(), strict=True)
        ]
        for rule, shares, leaf in zip(self.rules, self.shares, leaves, strict=False):
            next_rule = len(nodes) + len(rule) + 1
            for condition, share in zip(rule, shares, strict=True):
                met = Branch(condition.states, len(nodes) + 1, share)
                not_met = Branch(condition.negated().states, next_rule, 1 - share)
                nodes.append(Node(features.index(condition.feature), (met, not_met), ordered=condition.ordered))
            nodes.append(leaf)
        return DecisionGraph(features, (*nodes, leaves[-1]), "list")

    def predict_proba(self, cohort: Cohort) -> Probabilities:
        answers = _answers(self.rules, cohort)
        proba = self.probabilities.take(_first_met(self.rules, answers), axis=0)
        incomplete = np.flatnonzero(answers.max(axis=0, initial=0) == UNKNOWN)
        proba[incomplete] = np.einsum("rn,rc->nc", portions(answers[:, incomplete], self.shares), self.probabilities)
        return proba

    def calibrated(self, calibration: Calibration) -> Self:
        """With calibrated answers, under which a patient with no findings still gets the training prevalence."""
        blank = portions(np.full((self.n_lines, 1), UNKNOWN, np.uint8), self.shares)
        prevalence = (blank * self.probabilities).sum(axis=0)
        return replace(self, probabilities=balanced(calibration.apply(self.probabilities), blank[:, 0], prevalence))

    def toward(self, positive: int | None) -> Self:
        return self

    def to_dict(self) -> dict[str, Any]:
        features = self.features
        return {
            "features": [feature.to_dict() for feature in features],
            "rules": [
                [{"feature": features.index(c.feature), "states": list(c.states), "ordered": c.ordered} for c in rule]
                for rule in self.rules
            ],
            "shares": list(map(list, self.shares)),
            "counts": self.counts.tolist(),
            "probabilities": self.probabilities.tolist(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """A file of version 1 has no `shares`. They are then worked out from how many patients each rule took."""
        features = dict(enumerate(map(Feature.from_dict, data["features"])))
        if len({feature.name for feature in features.values()}) < len(features):
            raise ValueError("a feature is listed twice")
        rules = tuple(tuple(_condition(features[c["feature"]], c) for c in rule) for rule in data["rules"])
        counts, probabilities = np.array(data["counts"], np.int64), np.array(data["probabilities"], np.float64)
        if not all(rules) or counts.ndim != 2 or len(counts) != len(rules) + 1 or counts.shape != probabilities.shape:
            raise ValueError("the rules and their probabilities do not match")
        if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1)):
            raise ValueError("a rule's probabilities do not sum to 1")
        if "shares" in data:
            shares = tuple(tuple(map(float, own)) for own in data["shares"])
        else:
            shares = shares_for(counts.sum(axis=1), [[0.5] * len(rule) for rule in rules])
        if list(map(len, shares)) != list(map(len, rules)) or not all(0 <= s <= 1 for own in shares for s in own):
            raise ValueError("each condition needs a share between 0 and 1")
        return cls(rules, shares, counts, probabilities)


def fit_rule_list(
    cohort: Cohort,
    y: Classes,
    n_classes: int,
    *,
    teacher: Probabilities | None = None,
    seed: int = 0,
    max_conditions: int = 2,
    max_rules: int | None = None,
) -> RuleList:
    """Mine rules of up to `max_conditions` conditions, and list those that best sort the patients still left.

    Parameters:
        cohort: The predictors.
        y: Each row's class, from 0.
        n_classes: How many classes there are.
        teacher: A larger model's probabilities for these rows. If given, the rules are chosen to fit them. Each
            rule's own probabilities always come from `y`, shrunk toward those of all the patients who reach it.
        seed: Picks which of a patient's rows is used, where they have several.
        max_conditions: The most conditions in one rule.
        max_rules: The most rules: by default 10, and two more for each class beyond the second.
    """
    for name, value in (("max_conditions", max_conditions), ("max_rules", 1 if max_rules is None else max_rules)):
        if not isinstance(value, int | np.integer) or value < 1:
            raise PlaindxError(f"{name} must be a whole number of 1 or more, not {value!r}.")
    labels = y[:, None] if teacher is None else _drawn(teacher)
    if (rows := one_row_each(cohort, seed)) is not None:
        cohort, y, labels = cohort.take(rows), y[rows], labels[rows]
    rules = _with_used_cuts(cover(cohort, labels, n_classes, int(max_conditions), max_rules or 6 + 2 * n_classes))
    answers = _answers(rules, cohort)
    shares, probabilities = estimate(answers, list(map(len, rules)), y, n_classes)
    counts = np.bincount(_first_met(rules, answers) * n_classes + y, minlength=probabilities.size)
    return RuleList(rules, shares, counts.reshape(-1, n_classes), probabilities)


def _drawn(teacher: Probabilities) -> Classes:
    """`_COPIES` classes for each patient, in about the proportions of the teacher's probabilities.

    The search counts rows and takes no weights, so each patient becomes several rows. Their classes are read off at
    even steps through the cumulative probabilities. Each patient starts at another offset, so rounding cancels out.
    """
    starts = np.arange(len(teacher)) * _GOLDEN_RATIO % 1
    steps = (starts[:, None] + np.arange(_COPIES)) / _COPIES
    return (steps[:, :, None] >= teacher.cumsum(axis=1)[:, None, :-1]).sum(axis=2, dtype=np.int32)


def _first_met(rules: Rules, answers: Answers) -> Rows:
    """The first rule that each patient is known to meet, or else the number of rules."""
    first, waiting, rows = np.zeros(answers.shape[1], np.uint32), np.ones(answers.shape[1], np.bool_), iter(answers)
    for rule in rules:
        waiting &= ~np.logical_and.reduce([next(rows) == MET for _ in rule])
        first += waiting
    return first.astype(np.intp)


def _answers(rules: Rules, cohort: Cohort) -> Answers:
    conditions = [condition for rule in rules for condition in rule]
    states = {feature: cohort.states(feature) for feature in dict.fromkeys(c.feature for c in conditions)}
    answers = np.empty((len(conditions), cohort.n_rows), np.uint8)
    for row, condition in zip(answers, conditions, strict=True):
        codes = states[condition.feature]
        row[:] = condition.met_by(codes).view(np.uint8) + UNKNOWN * (codes == 0).view(np.uint8)
    return answers


def _with_used_cuts(rules: list[tuple[Condition, ...]]) -> Rules:
    """The same rules over features that have no cut beyond those in the rules."""
    edges: dict[str, set[float]] = {}
    for condition in (c for rule in rules for c in rule if c.feature.cuts):
        edges.setdefault(condition.feature.name, set()).update(*condition.intervals())
    return tuple(tuple(c.on_cuts(edges[c.feature.name]) if c.feature.cuts else c for c in rule) for rule in rules)


def _condition(feature: Feature, data: dict[str, Any]) -> Condition:
    states = data["states"]
    if not states or not all(type(state) is int and 0 <= state < feature.n_states for state in states):
        raise ValueError(f"a condition on {feature.name!r} has states that the feature lacks")
    return Condition(feature, tuple(sorted(set(states))), bool(data.get("ordered")))
