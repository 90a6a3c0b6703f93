"""The audit of the candidate predictors, in one pass that holds a block of columns at a time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from plaindx.cohort.audit import screen
from plaindx.cohort.audit.entry import AuditEntry, Kind, Remedy, Unusable
from plaindx.cohort.audit.headings import Heading, heading_of
from plaindx.cohort.audit.later import Question, Timing, may_name_a_time, timing
from plaindx.cohort.audit.leaks import LeakTest, Sign
from plaindx.cohort.audit.repeats import in_memory
from plaindx.cohort.audit.times import follows_times, is_shaped_like_follow_up, rank_correlation
from plaindx.cohort.audit.values import odd_values, plain_columns, within
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Numbers, Rows
from plaindx.cohort.outcome import Target
from plaindx.cohort.rare import rare_levels, without_levels
from plaindx.cohort.roles import defining_columns, is_candidate
from plaindx.study import Study

_SAMPLE = 2000
_BLOCK_CELLS = 100_000  # So many fit in the processor's cache. A block of a registry is a single column.
_FEW_COLUMNS = 8
_NO_WAY_BACK = ("date", "empty", "numbers mixed with text", "two numbers in a cell")


class PredictorAudit:
    """Decides which columns of a table are predictors, by its development `rows` alone.

    `known` holds the columns that are already known to be none, with the reason.

    Attributes:
        kept: The predictors, with all rows of the table, and without their rare levels and impossible values.
        set_aside: Why each other candidate is none.
        entries: What the user should know of both.
    """

    def __init__(
        self, table: Cohort, rows: Rows, targets: Mapping[str, Target], study: Study, known: Mapping[str, Unusable]
    ) -> None:
        self.kept: dict[str, Column] = {}
        self.set_aside: dict[str, str] = {}
        self.entries: list[AuditEntry] = []
        self._table, self._rows, self._study = table, rows, study
        self._patients = None if table.patients is None else table.patients[rows]
        names = [name for name in table.columns if is_candidate(table.source(name), study)]
        outcomes = [self._studied(table[name]) for name in targets]
        self._tests = {
            o.name: LeakTest(o.name, targets[o.name].labels(o), self._patients, len(names)) for o in outcomes
        }
        self._defining = {name: defining_columns(study, name) for name in targets}
        question = Question.of(outcomes)
        self._timings = {name: timing(table[name], question) for name in names if name not in known}
        self._sample = np.arange(0, len(rows), 1 + len(rows) // _SAMPLE)
        self._ages = self._sampled([name for name in self._timings if heading_of(name) is Heading.AGE])
        for outcome in outcomes:
            self._find_times(targets[outcome.name], outcome, question)
        del outcomes, outcome  # In a registry, each is as large as the column that is being checked.
        self._stays = self._sampled([name for name, own in self._timings.items() if own in ("follow-up time", "stay")])
        size = 1 + _BLOCK_CELLS // len(rows)
        for start in range(0, len(names), size):
            self._check_block(names[start : start + size], known)
        for test in self._tests.values():
            self.entries += map(self._weighed, test.entries(lambda name: self._studied(self.kept[name])))
        if unstaged := tuple(name for name, reason in self.set_aside.items() if reason == "no stage"):
            self.entries.append(AuditEntry("no stage", "set aside", unstaged))

    def _find_times(self, target: Target, outcome: Column, question: Question) -> None:
        """Mark as follow-up times the numbers that are shaped like one, under a heading that allows it."""
        labels = target.labels(outcome.take(self._sample))
        is_case = labels != np.bincount(labels + 1, minlength=2)[1:].argmax()
        is_case = is_case & (labels >= 0) if target.positive is None else labels == target.positive
        for name, own in self._timings.items():
            column = self._table[name]
            if own not in (None, "perhaps later") or not isinstance(column, Number):
                continue
            numbers = self._sampled([name])[0] if may_name_a_time(name, question) else None
            if numbers is None or not is_shaped_like_follow_up(numbers, is_case, ~is_case & (labels >= 0), self._ages):
                continue
            if self._tests[target.name].goes_with(self._studied(column)):
                self._timings[name] = "follow-up time"

    def _weighed(self, entry: AuditEntry) -> AuditEntry:
        """A column that only nearly gives the outcome away is not doubted once its stage says when it is known."""
        is_staged = all(self._study.column(self._table.source(name)).stage for name in entry.columns)
        return replace(entry, level="note") if entry.kind == "near leak" and is_staged else entry

    def _studied(self, column: Column) -> Column:
        """The development rows, in memory, so that a lazy column is read once."""
        return column.take(self._rows) if len(self._rows) < self._table.n_rows else in_memory(column)

    def _sampled(self, names: list[str]) -> list[Numbers]:
        columns = (self._table[name] for name in names[:20])
        return [column.numbers[self._rows[self._sample]] for column in columns if isinstance(column, Number)]

    def _check_block(self, names: list[str], known: Mapping[str, Unusable]) -> None:
        """Clear the ordinary columns all at once, which is much faster than one by one. Then decide on each."""
        studied = {name: self._studied(self._table[name]) for name in names if name not in known}
        together = list(studied.values()) if len(studied) > _FEW_COLUMNS else []
        self._plain = plain_columns(together)
        self._cleared = {target: test.cleared(together) for target, test in self._tests.items()}
        for name in names:
            if name in known:
                self._set_aside(name, known[name])
            else:
                self._check(self._table[name], studied.pop(name))

    def _check(self, whole: Column, column: Column) -> None:
        """Keep a column of the table or set it aside. `column` holds its development rows."""
        name = whole.name
        settings = self._study.column(self._table.source(name))
        if reason := screen.unusable(column, settings, len(self._rows)):
            return self._set_aside(name, reason)
        if settings.role is None and not settings.cuts and self._is_birth_date(column):
            return self._set_aside(name, "date")
        if not (settings.role or settings.cuts or settings.require) and (years := screen.calendar_years(column)).size:
            return self._set_aside(name, "calendar year", values=(float(np.quantile(years, 0.75, method="higher")),))
        entries: list[AuditEntry] = []
        if isinstance(whole, Category) and isinstance(column, Category):
            rare = rare_levels(whole, column, self._patients, settings)
            if rare.any() and np.count_nonzero(column.counts()[~rare]) >= 2:
                entries.append(AuditEntry("rare levels", "note", (name,), count=int(column.counts()[rare].sum())))
                whole, column = without_levels(whole, rare), without_levels(column, rare)
            elif rare.any() and not (settings.role or settings.require or name in self._study.models.prior):
                return self._set_aside(name, "too rare")
        if self._study.design.stages and settings.stage is None:
            self.set_aside[name] = "no stage"
            return None
        odd, believed = ([], None) if column in self._plain else odd_values(column, has_range=bool(settings.range))
        if believed and isinstance(whole, Number) and isinstance(column, Number):
            whole, column = within(whole, believed), within(column, believed)
        if self._comes_later(column):
            self.entries += (entry for entry in odd if entry.kind == "missing code")
            return None
        self.kept[name] = whole
        self.entries += entries + odd
        if settings.target_keys:
            remedies = (Remedy("role", "target", (name,)),)
            self.entries.append(
                AuditEntry("not a target", "warning", (name,), settings.target_keys[0], remedies=remedies)
            )
        return None

    def _set_aside(self, name: str, reason: Kind, target: str | None = None, values: tuple[float, ...] = ()) -> None:
        self.set_aside[name] = "leak" if reason == "leak by being recorded" else reason
        if reason == "date" and any(name in record.inputs for record in self._table.schema):
            return  # It is used already, in the way that the entry would advise.
        source = self._table.source(name)
        if reason == "constant" and source == name and self._study.column(name).missing_as_value:
            return  # Whether it is filled in is a finding of its own, and has its own entry if that is constant too.
        remedies = (Remedy("role", "predictor", (source,)),) * (reason not in _NO_WAY_BACK)
        if reason == "constant":
            remedies = (Remedy("missing_as_value", True, (source,)),) * (source == name)
        self.entries.append(AuditEntry(reason, "set aside", (name,), target=target, values=values, remedies=remedies))

    def _is_birth_date(self, column: Column) -> bool:
        """Whether it is a count of days that falls as age rises: a date of birth that lost its format."""
        if not (isinstance(column, Number) and self._ages and (column.numbers[:50] > 10_000).any()):
            return False
        return any(rank_correlation(column.numbers[self._sample], ages) < -0.95 for ages in self._ages)

    def _timing(self, column: Column) -> Timing | None:
        own = self._timings[column.name]
        may_follow = own is None and self._stays and heading_of(column.name) is not Heading.AGE
        if may_follow and follows_times(column.take(self._sample), self._stays):
            return "stay"
        return own

    def _comes_later(self, column: Column) -> bool:
        """Set the column aside if it gives a target away or follows it, unless the study has a place for it."""
        name, source = column.name, self._table.source(column.name)
        settings, own = self._study.column(source), self._timing(column)
        tests = {target: test for target, test in self._tests.items() if source not in self._defining[target]}
        has_role = settings.role is not None or settings.require or len(tests) < len(self._tests)
        signs = {name: None if column in self._cleared[name] else test.sign(column) for name, test in tests.items()}
        doubts: list[AuditEntry] = []
        for target, sign in signs.items():
            has_place = has_role or settings.stage is not None
            if sign in (Sign.LEAK, Sign.RECORDED):
                kind: Kind = "leak" if sign is Sign.LEAK else "leak by being recorded"
                is_sure = not has_role
            elif own is None or (has_place and own.startswith("perhaps")):
                continue
            else:
                kind = "follow-up time" if own in ("follow-up time", "perhaps follow-up") else "later event"
                goes_with = tests[target].goes_with(column)
                support = {"perhaps follow-up": goes_with, "perhaps later": sign is Sign.NEAR}
                is_sure = not has_place and support.get(own, True)
                if not (is_sure or goes_with):
                    continue
            if is_sure:
                self._set_aside(name, kind, target)
                return True
            doubts.append(
                AuditEntry(kind, "warning", (name,), target=target, remedies=(Remedy("role", "ignore", (source,)),))
            )
        self.entries += doubts
        for target, sign in signs.items():
            if target not in [doubt.target for doubt in doubts]:
                tests[target].remember(column, sign, is_cleared=column in self._cleared[target])
        return False
