"""A table of mined rules, which also knows each rule's goal and its class in Ordonez's terms."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.conditions.condition import Condition
from plaindx.conditions.table import NO_ITEM, RuleTable, renumbered, stacked
from plaindx.rules.goals import ONLY_GOAL
from plaindx.scoring.thresholds import TIE
from plaindx.study import Study

CLASSES = ("medically significant", "interesting but not significant", "uninteresting")
SIGNIFICANT, INTERESTING, UNINTERESTING = range(3)
_WIDE = Fraction(7, 10)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MinedRules(RuleTable):
    """`goal` is each rule's place among the study's goals."""

    goal: NDArray[Any]
    study: Study

    @property
    def is_fair_sample(self) -> bool:
        return not weighted_targets(self.study)

    def take(self, rules: Any) -> Self:
        return replace(super().take(rules), goal=self.goal[rules])

    def followed_by(self, later: Self) -> Self:
        """These rules and then `later`, whose conditions begin with these rules' own. `extra` columns are dropped."""
        arrays: dict[str, Any] = {"extra": {}}
        for name in ("antecedents", "consequents", "count", "covered", "base_count", "base_total", "goal"):
            both = [getattr(self, name), getattr(later, name)]
            arrays[name] = stacked(both) if both[0].ndim > 1 else np.concatenate(both)
        return replace(later, **arrays)

    def classes(self) -> NDArray[np.intp]:
        """Places in `CLASSES`. A consequent that spans 70% or more of its column's declared range is uninteresting.

        Otherwise a rule is medically significant with confidence 0.9, lift 2, and two or more consequent items.
        Where `extra` has the weighted confidence and lift, it is judged by those.
        """
        items, consequents = renumbered(self.consequents)
        outcomes = [self.conditions[item] for item in items]
        wide = np.array([*(_is_wide(c, self.study.column(c.column).range) for c in outcomes), False])
        if "confidence" in self.extra:
            strong = (self.extra["confidence"] >= 0.9 - TIE) & (self.extra["lift"] >= 2 - TIE)
        else:
            strong = (10 * self.count >= 9 * self.covered) & (
                self.count * self.base_total >= 2 * self.covered * self.base_count
            )
        several = (self.consequents[:, 1:2] != NO_ITEM).any(axis=1)
        classes = np.where(strong & several, SIGNIFICANT, INTERESTING)
        for place in consequents.T if wide.any() else ():
            classes[wide[place]] = UNINTERESTING
        return classes

    def labels(self) -> dict[str, pl.Series]:
        """The `class` and `goal` of each rule, as text."""
        goals = list(self.study.rules.goals) or [ONLY_GOAL]
        return {"class": pl.Series(CLASSES).gather(self.classes()), "goal": pl.Series(goals).gather(self.goal)}

    def to_polars(self) -> pl.DataFrame:
        return super().to_polars().with_columns(**self.labels()).rename({"class": self.heading("class")})


def weighted_targets(study: Study) -> tuple[str, ...]:
    """The targets with a prevalence or a horizon, whose share of cases among the rows is not the population's."""
    return tuple(name for name in study.targets if study.column(name).time or study.column(name).prevalence)


def _is_wide(condition: Condition, declared: tuple[float, float] | None) -> bool:
    if declared is None or condition.feature.cuts is None:
        return False
    lowest, highest = declared

    def clipped(edge: float) -> Fraction:
        return Fraction(repr(min(max(edge, lowest), highest)))

    span = sum(clipped(high) - clipped(low) for low, high in condition.intervals())
    return span >= _WIDE * (clipped(highest) - clipped(lowest))
