"""A minimum cell count: results from which no smaller count can be worked out.

Hiding small cells is not enough, since a hidden cell is its total less the others, in its own table or in another. So
every count is rounded to a multiple of the minimum, and one below it, zero included, is withheld. Shares are worked
out again from the rounded counts, so that their digits tell nothing more. Other figures keep two decimals.
"""

import math
from dataclasses import fields, is_dataclass, replace
from functools import singledispatchmethod
from typing import Any, TypeVar

import numpy as np
import polars as pl

from plaindx.cohort.audit.entry import AuditEntry
from plaindx.cohort.summary import ColumnSummary, Quartiles
from plaindx.conditions.table import RuleTable
from plaindx.results.analysis import Results, TargetResult
from plaindx.results.card import Cutoff, ZoneResult
from plaindx.results.declared import Treatment, declared
from plaindx.results.groups import Subgroup
from plaindx.results.rules import ListedRule
from plaindx.results.withheld import WITHHELD
from plaindx.scoring.curves import Curves
from plaindx.scoring.intervals import Estimate, Share, at_odds, wilson
from plaindx.scoring.metrics import ClassMetrics

R = TypeVar("R")


def published(results: R, least: int | None) -> R:
    """Any results, or a part of them, as they may be shown under this minimum cell count. None changes nothing."""
    return results if least is None else _Publisher(least).record(results)


def published_rules(rules: RuleTable, least: int | None, n_rows: int) -> pl.DataFrame:
    """The table of these rules under a minimum cell count. `n_rows` is the published size of the cohort."""
    table = rules.to_polars()
    if least is None:
        return table
    figures = _rule_figures(rules.count, rules.covered, rules.base_count, rules.base_total, n_rows or math.nan, least)
    headed = {name if name in table.columns else rules.heading(name): own for name, own in figures.items()}
    columns = (pl.Series(name, own, nan_to_null=True) for name, own in headed.items() if name in table.columns)
    return table.with_columns(own.cast(table.schema[own.name]) for own in columns).drop_nulls("count")


def _rounded(counts: Any, least: int) -> Any:
    """To the nearest multiple of `least`, and NaN below it."""
    return np.where(np.asarray(counts) < least, np.nan, np.floor(np.divide(counts, least) + 0.5) * least)


def _rule_figures(count: Any, covered: Any, base: Any, base_total: Any, n_rows: float, least: int) -> dict[str, Any]:
    """For one rule or many. A rule's patients and its exceptions are each a cell, and so are those of its base rate."""
    hits, base_hits = _rounded(count, least), _rounded(base, least)
    among, base_among = hits + _rounded(covered - count, least), base_hits + _rounded(base_total - base, least)
    counts = {"count": hits, "covered": among, "base_count": base_hits, "base_total": base_among}
    shares = {"support": hits / n_rows, "confidence": hits / among, "lift": hits / among * base_among / base_hits}
    return counts | {name: np.round(share, 3) for name, share in shares.items()}


def _coarse(figure: float) -> float:
    """To two decimals, or to one digit where that would leave nothing of a small figure."""
    return round(figure, 2) if abs(figure) >= 0.01 else float(f"{figure:.0e}")


def _factor(exact: float) -> float:
    """To two digits, and 1 where it hardly matters."""
    return 1.0 if 0.9 < exact < 1.1 else float(f"{exact:.2g}")


def _weight(share: float, count: int, total: int) -> float:
    """By what factor weighting moved the odds of a `share`, which is neither 0 nor 1, from those of its counts."""
    return _factor(share / (1 - share) * (total - count) / count)


def _without(record: R, *names: str) -> R:
    return replace(record, **{name: _private(getattr(record, name)) for name in names})  # type: ignore[type-var]


def _private(value: Any) -> Any:
    """A collection is emptied, so that it can still be gone through."""
    return type(value)() if isinstance(value, list | tuple | dict) else None if value is None else WITHHELD


def _without_gaps(record: R, *names: str) -> R:
    """A share that is undefined would say that a count is zero, so it is withheld like one of a small count."""
    return replace(record, **{name: getattr(record, name) or WITHHELD for name in names})  # type: ignore[type-var]


def _thinned(cutoffs: list[Cutoff]) -> list[Cutoff]:
    """A value that few patients have stays only where the published rates change, lest it list their values."""
    rates = [(own.sensitivity, own.specificity) for own in cutoffs]
    changes = zip(rates, [(WITHHELD, WITHHELD), *rates], strict=False)
    return [
        own for own, (now, before) in zip(cutoffs, changes, strict=True) if own.patients or (any(now) and now != before)
    ]


class _Publisher:
    def __init__(self, least: int) -> None:
        self.least = least

    def record(self, record: Any) -> Any:
        """Each field as it is declared, and then whatever its type needs beyond that."""
        treatments = declared(type(record))
        named = (field.name for field in fields(record) if field.metadata.get("data", True) or field.name in treatments)
        changes = {name: self._value(getattr(record, name), treatments.get(name)) for name in named}
        return self._finished(record, replace(record, **changes))

    def _value(self, value: Any, treatment: Treatment | None) -> Any:
        if value is None or treatment == "safe":
            return value
        if treatment in (None, "private"):
            return _private(value)
        if isinstance(value, list | tuple):
            items = [self._value(item, treatment) for item in value]
            return type(value)(_thinned(items) if items and isinstance(items[0], Cutoff) else items)
        if isinstance(value, dict):
            return {key: self._value(item, treatment) for key, item in value.items()}
        if is_dataclass(value):
            return self.record(value)
        if treatment == "count":
            return self._count(value)
        return _coarse(value) if treatment == "figure" else WITHHELD

    def _count(self, count: float) -> Any:
        return WITHHELD if count < self.least else int(_rounded(count, self.least))

    def _interval(self, hits: int, misses: int, weight: float = 1.0, rows_each: float = 1.0) -> Estimate:
        """The share that these rounded counts give. Its interval also allows for the rounding."""
        slack, n = self.least // 2, max(1, round((hits + misses) / rows_each))
        low, value, high = (weight * (hits + by) / (weight * (hits + by) + misses - by) for by in (-slack, 0, slack))
        return Estimate(round(value, 3), round(wilson(low, 0, n).low, 3), round(wilson(high, 0, n).high, 3))

    @singledispatchmethod
    def _finished(self, exact: Any, shown: Any) -> Any:
        return shown

    @_finished.register
    def _(self, exact: Share, shown: Share) -> Any:
        """Weights and repeat visits carry over."""
        hits, misses = self._count(exact.count), self._count(exact.total - exact.count)
        if not (hits and misses and 0 < exact.value < 1):
            return WITHHELD
        plain = wilson(exact.value, 0, exact.total)
        rows_each = ((exact.high - exact.low) / (plain.high - plain.low)) ** 2
        found = self._interval(hits, misses, _weight(exact.value, exact.count, exact.total), _factor(max(1, rows_each)))
        return Share(found.value, found.low, found.high, hits, hits + misses)

    @_finished.register
    def _(self, exact: Quartiles, shown: Quartiles) -> Any:
        return shown if shown.count else WITHHELD

    @_finished.register
    def _(self, exact: ColumnSummary, shown: ColumnSummary) -> Any:
        """A standardised difference is that of the levels' shares, and so would give their counts back."""
        return _without(shown, "difference") if exact.levels or WITHHELD in shown.quartiles else shown

    @_finished.register
    def _(self, exact: Subgroup, shown: Subgroup) -> Any:
        if sum(exact.class_counts) - max(exact.class_counts) >= self.least:
            return shown
        return _without(shown, "auc", "predicted", "calibration_slope", "calibration_intercept")

    @_finished.register
    def _(self, exact: ClassMetrics, shown: ClassMetrics) -> Any:
        return (
            _without_gaps(shown, "ppv", "npv")
            if shown.count
            else _without_gaps(_without(shown, *vars(shown)), *vars(shown))
        )

    @_finished.register
    def _(self, exact: ZoneResult, shown: ZoneResult) -> Any:
        return _without_gaps(shown, "ill")

    @_finished.register
    def _(self, exact: AuditEntry, shown: AuditEntry) -> Any:
        """An odd value may be one patient's true value. So may a suspected code for "not known" that few rows hold."""
        if exact.kind in ("outlier", "impossible value") or (exact.kind == "missing code" and not shown.count):
            return replace(
                shown, kind="outlier" if exact.kind == "missing code" else exact.kind, values=(), remedies=()
            )
        return shown

    @_finished.register
    def _(self, exact: Cutoff, shown: Cutoff) -> Any:
        """The likelihood ratios, with the widest interval that the published sensitivity and specificity allow."""
        shown = _without_gaps(shown, "ppv", "npv", "lr_positive", "lr_negative")
        if not ((found := shown.sensitivity) and (cleared := shown.specificity)):
            return shown
        ends = list(zip((found.value, found.low, found.high), (cleared.value, cleared.low, cleared.high), strict=True))
        if not all(0 < end < 1 for _, end in ends):
            return shown
        value, high, low = (_coarse((1 - a) / b) for a, b in ends)
        positive = Estimate(*(_coarse(a / (1 - b)) for a, b in ends))
        return replace(shown, lr_positive=positive, lr_negative=Estimate(value, low, high))

    @_finished.register
    def _(self, exact: Curves, shown: Curves) -> Any:
        """The points of the ROC curve are shares of the cases and of the others, whom the risk groups count."""
        n_ill = sum(group.observed.count for group in exact.calibration if isinstance(group.observed, Share))
        sizes = np.array([sum(group.count for group in exact.calibration) - n_ill, n_ill])
        above, below = (
            _rounded(np.round(side * sizes), self.least) for side in (np.array(exact.roc), 1 - np.array(exact.roc))
        )
        inner = [tuple(point) for point in np.round(above / (above + below), 3).tolist() if not np.isnan(point).any()]
        roc = list(dict.fromkeys([(0.0, 0.0), *inner, (1.0, 1.0)])) if inner else []
        return replace(shown, roc=roc, calibration=[group for group in shown.calibration if group.observed])

    @_finished.register
    def _(self, exact: TargetResult, shown: TargetResult) -> Any:
        """A threshold may be the share of cases."""
        if all(shown.class_counts) or exact.positive is None:
            return shown
        stages = [replace(own, card=own.card and _without(own.card, "threshold")) for own in shown.stages]
        return _without(replace(shown, stages=[_without(s, "threshold", "sample_size") for s in stages]), "weighting")

    @_finished.register
    def _(self, exact: Results, shown: Results) -> Any:
        """A rule of too few patients is left out."""
        pairs = zip(exact.rules.short_list, shown.rules.short_list, strict=True)
        listed = [self._rule(*pair, shown.n_rows) for pair in pairs if pair[0].count >= self.least]
        return replace(shown, rules=replace(shown.rules, short_list=listed))

    def _rule(self, exact: ListedRule, shown: ListedRule, n_rows: int) -> ListedRule:
        counts = exact.count, exact.covered, exact.base_count, exact.base_total
        changes: dict[str, Any] = {
            name: WITHHELD if np.isnan(own) else int(own) if isinstance(getattr(exact, name), int) else float(own)
            for name, own in _rule_figures(*counts, n_rows, self.least).items()
        }
        if changes["covered"]:
            weight = _weight(exact.confidence, exact.count, exact.covered)
            found = self._interval(changes["count"], changes["covered"] - changes["count"], weight)
            changes |= {"confidence": found.value, "confidence_low": found.low, "confidence_high": found.high}
            if changes["base_total"]:
                base_weight = _weight(exact.confidence / exact.lift, exact.base_count, exact.base_total)
                base = at_odds(changes["base_count"] / changes["base_total"], base_weight)
                changes["lift"] = round(at_odds(changes["count"] / changes["covered"], weight) / base, 3)
        # It lies close to the exact confidence, so it is rounded more. But a small risk must not become none.
        expected, step = exact.expected_confidence, 0.01 if exact.covered >= 100 * self.least else 0.05
        expected = float(f"{expected:.0e}") if expected < 0.1 else round(step * math.floor(expected / step + 0.5), 2)
        return replace(shown, **changes, expected_confidence=expected)
