"""Columns, levels and conditions as the study names them: by label, with units, and with codes spelt out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from plaindx.cohort.feature import Feature, interval_text
from plaindx.conditions.condition import Condition
from plaindx.document.formats import measured, signs
from plaindx.levels import Level, level_key, level_text
from plaindx.study import Study

_HAS_A_WORD = re.compile(r"^[^\W\d]|[^\W\d]{3}")  # Unlike `2` or `50 to < 70`.
_TRUTHS = {"true": "yes", "false": "no"}
_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])")


@dataclass(frozen=True)
class Names:
    """How to call things in front of a reader. With no arguments, each goes by its name in the table.

    Attributes:
        study: Gives `label`, `unit` and `codes`.
        labels: For columns that the study does not label, those that came with the file.
        units: Likewise for units.
    """

    study: Study = field(default_factory=Study)
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def column(self, column: str) -> str:
        """Its label, or else its name."""
        return self.study.column(column).label or self.labels.get(column) or column

    def columns(self, columns: Sequence[str]) -> list[str]:
        """The label or name of each."""
        return [self.column(column) for column in columns]

    def unit(self, column: str) -> str:
        """Its unit, or ""."""
        return self.study.column(column).unit or self.units.get(column) or ""

    def heading(self, column: str, unit: str | None = None) -> str:
        """`Age, years`: for a row or an axis whose figures carry no unit. `unit` stands in for the column's own."""
        name, unit = self.column(column), unit or self.unit(column)
        return name if not unit or name.endswith((f"({unit})", f"[{unit}]", f" {unit}")) else f"{name}, {unit}"

    def level(self, column: str, level: Level) -> str:
        """`female` for the code 2, `yes` for a true condition, and `≥ 50` for the class `>= 50`."""
        codes = _TRUTHS | {level_key(code): name for code, name in self.study.column(column).codes.items()}
        return codes.get(level_key(level)) or signs(level_text(level))

    def states(self, feature: Feature) -> list[str]:
        """Each state of a feature without its column: `female`, or `50 to < 70 years`."""
        if feature.cuts is None:
            return [self.level(feature.name, level) for level in feature.levels]
        return [self._with_unit(feature.source, signs(name)) for name in feature.state_names]

    def outcome(self, column: str, level: Level) -> str:
        """`LAD ≥ 50%`, `Diagnosis = flu`, or with a horizon `Died = yes by 365 days`."""
        text = self.level(column, level)
        if text.startswith(("<", ">", "≥", "≤")):
            return self._with_unit(column, f"{self.column(column)} {text}")
        return f"{self.column(column)} = {text}{self._by_horizon(column)}"

    def classes(self, target: str, classes: Sequence[Level]) -> list[str]:
        """A name for each class. `≥ 50` or `yes` says nothing without its column, but one of many diagnoses does."""
        alone = [self.level(target, level) for level in classes]
        if len(classes) > 2 and all(map(_HAS_A_WORD.search, alone)):
            return alone
        return [self.outcome(target, level) for level in classes]

    def question(self, target: str, classes: Sequence[Level], positive: int | None) -> str:
        """What is predicted: the positive class, or with many classes the column."""
        return self.column(target) if positive is None else self.outcome(target, classes[positive])

    def condition(self, condition: Condition) -> str:
        """`Age ≥ 60 years`, `Age 50 to < 60 years`, `Sex = female` or `Pain = mild or severe`."""
        feature, name = condition.feature, self.column(condition.column)
        if feature.cuts is not None:
            ranges = " or ".join(interval_text(*edges, feature.closed) for edges in condition.intervals())
            runs_on = name[-1:].isdigit() and ranges[:1] not in "<>"  # As in `Weight in 1982 60 to < 80`.
            return self._with_unit(condition.column, f"{name}{':' * runs_on} {signs(ranges)}")
        if bound := condition.bound():
            return f"{name} {signs(f'{bound[0]} {self.level(feature.name, bound[1])}')}"
        states, others = self.states(feature), condition.negated().states
        if len(condition.states) > 2 and len(others) == 1:
            return f"{name} ≠ {states[others[0]]}"
        if len(condition.states) > 2 * len(others) > 0:
            return f"{name} other than {' or '.join(states[state] for state in others)}"
        levels = " or ".join(states[state] for state in condition.states)
        return f"{name} = {levels}{self._by_horizon(condition.column)}"

    def _by_horizon(self, column: str) -> str:
        """` by 365 days`, or "" for a column with no horizon. A heading such as `fu_days` gives the unit."""
        settings = self.study.column(column)
        if settings.time is None:
            return ""
        horizon, time = measured(settings.horizon), self.column(settings.time)
        if unit := self.unit(settings.time):
            return f" by {horizon} {unit}"
        if len(named := _TIME_UNIT.findall(time.lower())) == 1:
            return f" by {horizon} {named[0]}{'s' * (settings.horizon != 1)}"
        return f" by {time} = {horizon}"

    def _with_unit(self, column: str, text: str) -> str:
        unit = self.unit(column)
        return text + unit if unit in ("", "%") else f"{text} {unit}"
