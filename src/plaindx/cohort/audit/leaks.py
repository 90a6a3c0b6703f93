"""Columns that give the outcome away, or nearly do, by their values or by being recorded at all."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import compress
from math import log
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.audit.chance import NO_MATCH, Match, match_by_cuts, match_by_level, split_evidence
from plaindx.cohort.audit.entry import AuditEntry, Remedy
from plaindx.cohort.audit.joint import joint_leak
from plaindx.cohort.columns import Category, Codes, Column, Number, Numbers, Rows
from plaindx.cohort.outcome import Classes

_FALSE_ALARMS = 0.001  # The chance, over all columns, that shuffled outcomes would raise a sign.
_GIVES_AWAY, _NEARLY = 0.97, 0.85
_SETTLED = 0.4  # The share of a class that lies where almost no other patient does.
_ROWS_PER_SIDE = 4000
_FEW_VALUES = 50  # A number with so few values may be a code, whose order means nothing.
_WEAK = 0.25  # Every sign needs the two sides' distributions to differ by more than this.
_UNEQUAL_GAPS = 0.1  # The least difference between the sides' shares of missing values that is reported.
_MOST_SUSPECTS = 3
_STRONG, _AS_STRONG = 0.6, 0.15  # The contrast of a strong finding, and how far it may fall short of another's.
_FIRST_PAIRED, _MOST_PAIRED = 25, 40  # The first columns are tried in pairs, and then those that show a sign.


class Sign(Enum):
    """A column tells the outcome by its value (LEAK) or by being recorded, nearly does, or has gaps that go with it."""

    LEAK = auto()
    RECORDED = auto()
    NEAR = auto()
    GAPS = auto()


class _Outcomes(NamedTuple):
    """`side` is the class, or with more than two classes whether it is the commonest."""

    rows: Rows
    y: Classes
    side: Classes


class LeakTest:
    """Tests columns against one target. A large table is screened on a sample, and a leak confirmed on all rows."""

    def __init__(self, target: str, labels: Classes, patients: Rows | None, n_columns: int) -> None:
        rows = np.flatnonzero(labels >= 0)
        y = labels[rows]
        side = (y == np.bincount(y).argmax()).astype(np.int32)
        self._all = self._sample = _Outcomes(rows, y, side)
        if len(rows) > 2 * _ROWS_PER_SIDE:
            sample = np.concatenate([_drawn(np.flatnonzero(side == value)) for value in (0, 1)])
            self._sample = _Outcomes(rows[sample], y[sample], side[sample])
        # A patient's visits are not fresh evidence.
        n_patients = len(rows) if patients is None else np.count_nonzero(np.bincount(patients[rows]))
        self._needed = log(max(1, n_columns) / _FALSE_ALARMS)
        self._target, self._n_patients = target, int(n_patients)
        self._signs: dict[str, Sign] = {}
        self._contrasts: dict[str, float] = {}
        self._paired: list[Column] = []

    def cleared(self, columns: Sequence[Column]) -> set[Column]:
        """Those of these columns that differ too little by outcome to show any sign, found in one pass over all."""
        if not columns:
            return set()
        rows, _, side = self._sample
        categories = [column for column in columns if isinstance(column, Category)]
        numbers = [column for column in columns if isinstance(column, Number)]
        # Summed over some rows, these weights give the difference between the two sides' shares of those rows.
        weights = np.array([1, -1])[side] / np.bincount(side)[side]
        is_clear: list[bool] = []
        if categories:
            codes = np.array([column.codes for column in categories]).take(rows, axis=1)
            is_clear += _differ_little(codes, 0, weights).tolist()
        if numbers:
            values = np.array([column.numbers for column in numbers]).take(rows, axis=1)
            is_clear += _differ_little(np.fmax(values, -np.inf), -np.inf, weights).tolist()
        return set(compress([*categories, *numbers], is_clear))

    def sign(self, column: Column) -> Sign | None:
        """The gravest sign that the column shows, if any."""
        sign = self._sign(column, self._sample)
        if sign in (Sign.LEAK, Sign.RECORDED, Sign.NEAR) and self._sample is not self._all:
            return self._sign(column, self._all)
        return sign

    def goes_with(self, column: Column) -> bool:
        """Whether the column differs by outcome at all, by Kolmogorov and Smirnov's test at about 1%."""
        table = _by_side(column, self._sample)[1]
        sizes = table.sum(axis=1) * min(1, self._n_patients / table.sum())
        return bool(_contrast(table, isinstance(column, Category)) * np.sqrt(sizes.prod() / sizes.sum()) > 1.63)

    def remember(self, column: Column, sign: Sign | None, *, is_cleared: bool) -> None:
        """Note a predictor that is kept, its sign, and whether it was among those `cleared`, for `entries`."""
        if sign is not None:
            self._signs[column.name] = sign
        if not is_cleared:
            self._contrasts[column.name] = _contrast(_by_side(column, self._sample)[1], isinstance(column, Category))
        if len(self._paired) < (_MOST_PAIRED if sign is Sign.NEAR else _FIRST_PAIRED):
            self._paired.append(column.take(self._sample.rows))

    def entries(self, column_of: Callable[[str], Column]) -> Iterator[AuditEntry]:
        """What is to be said of the remembered predictors. `column_of` gives one with all its rows."""
        target = self._target
        pair = joint_leak(self._paired, self._sample.y, self._evidence_needed(self._sample))
        if pair and self._sample is not self._all:
            whole = [column_of(name).take(self._all.rows) for name in pair]
            pair = joint_leak(whole, self._all.y, self._evidence_needed(self._all))
        if pair:
            remedies = tuple(Remedy("role", "ignore", (name,)) for name in pair)
            yield AuditEntry("joint leak", "warning", pair, target=target, remedies=remedies)
        strong = [own for name, own in self._contrasts.items() if own >= _STRONG and name not in self._signs]
        for names in self._subjects(Sign.NEAR):
            # A leak stands alone. Among several findings that are nearly as strong, it is only the best of them.
            if sum(own >= max(map(self._contrasts.__getitem__, names)) - _AS_STRONG for own in strong) >= 3:
                continue
            yield AuditEntry("near leak", "warning", names, target=target, remedies=(Remedy("role", "ignore", names),))
        for names in self._subjects(Sign.GAPS):
            yield AuditEntry("missing by outcome", "note", names, target=target)

    def _subjects(self, sign: Sign) -> list[tuple[str, ...]]:
        """Each column with this sign by itself. Where many share it, it describes the cohort, and is said once."""
        names = [name for name, own in self._signs.items() if own is sign]
        return [tuple(names)] if len(names) > _MOST_SUSPECTS else [(name,) for name in names]

    def _evidence_needed(self, outcomes: _Outcomes) -> float:
        return self._needed * max(1, len(outcomes.rows) / self._n_patients)

    def _sign(self, column: Column, outcomes: _Outcomes) -> Sign | None:
        (states, table), needed = _by_side(column, outcomes), self._evidence_needed(outcomes)
        is_category = isinstance(column, Category)
        contrast = _contrast(table, is_category or table.shape[1] <= _FEW_VALUES)
        if contrast > _WEAK and (sign := _Suspect(states, outcomes.y, table, is_category, needed).sign()):
            return sign
        return Sign.GAPS if _gaps_differ(table[:, 0].tolist(), table.sum(axis=1).tolist(), needed) else None


def _by_side(column: Column, outcomes: _Outcomes) -> tuple[Codes, Any]:
    """Each row's level or rank, and a table that counts rows by side and state."""
    part = column.take(outcomes.rows)
    states = part.codes if isinstance(part, Category) else part.ranked()[0]
    size = int(states.max()) + 1
    return states, np.bincount(states + outcomes.side * size, minlength=2 * size).reshape(2, size)


def _contrast(table: Any, by_level: bool) -> float:
    """The most by which the two sides differ in their shares of some levels, or of the ranks below some cut."""
    excess = table[0] / table[0].sum() - table[1] / table[1].sum()
    return float(np.abs(excess).sum() / 2 if by_level else np.abs(excess.cumsum()).max())


def _differ_little(cells: Any, missing: float, weights: Numbers) -> Any:
    """For a matrix with a row per column, whether `_contrast` and the gaps of each are too weak for any sign.

    `cells` holds codes or numbers, of which the lowest possible, `missing`, stands for no value.
    """
    are_codes = cells.dtype.kind != "f"
    order = cells.argsort(kind="stable" if are_codes else None)
    ordered, is_new = np.take_along_axis(cells, order, 1), np.ones(cells.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    excess = np.add.reduceat(weights.take(order).ravel(), np.flatnonzero(is_new))  # One for each value of each column.
    n_values, has_gaps = is_new.sum(axis=1), ordered[:, 0] == missing
    firsts = n_values.cumsum() - n_values
    by_level = np.add.reduceat(np.abs(excess), firsts) / 2
    by_cut = np.maximum.reduceat(np.abs(excess.cumsum()), firsts)  # Each column's excesses add up to zero.
    contrast = np.where(are_codes | (n_values - has_gaps < _FEW_VALUES), by_level, by_cut)
    return (contrast < _WEAK - 1e-9) & (np.abs(excess[firsts]) * has_gaps < _UNEQUAL_GAPS - 1e-9)


def _drawn(rows: Rows) -> Rows:
    return rows if len(rows) <= _ROWS_PER_SIDE else np.random.default_rng(0).choice(rows, _ROWS_PER_SIDE, False)


def _gaps_differ(missing: list[int], totals: list[int], needed: float) -> bool:
    difference = abs(missing[0] / totals[0] - missing[1] / totals[1])
    return difference >= _UNEQUAL_GAPS and split_evidence(missing, totals) > needed


class _Suspect(NamedTuple):
    """One column that differs by outcome. `table` counts rows by side and state."""

    states: Codes
    y: Classes
    table: Any
    is_category: bool
    needed: float

    def sign(self) -> Sign | None:
        known = self.states != 0
        if not known.all() and self._is_told_by_record(known):
            return Sign.RECORDED
        overall = self._share(self.states, self.y)
        where_known = overall if known.all() else self._share(self.states[known], self.y[known])
        if overall >= _GIVES_AWAY or (where_known >= _GIVES_AWAY and known.mean() >= 0.5):
            return Sign.LEAK
        groups, log_rules = self._groups()
        shares = groups / self.table.sum(axis=1, keepdims=True)
        pure = (groups >= _GIVES_AWAY * groups.sum(axis=0)) & (shares[::-1] <= 0.02)
        least = _SETTLED if self.y.max() == 1 else _GIVES_AWAY  # Of many classes, one often has a sign of its own.
        settles_many = self._stands_out(groups, (shares * pure).max(axis=0), least, log_rules)
        # Lambda is harder to reach the rarer a class is. Youden's index equals it where two classes are equally common.
        divides = self.y.max() == 1 and self._stands_out(groups, np.abs(shares[0] - shares[1]), _NEARLY, log_rules)
        return Sign.NEAR if settles_many or divides or overall >= _NEARLY or where_known >= _GIVES_AWAY else None

    def _is_told_by_record(self, known: Any) -> bool:
        """Being recorded matches the outcome, or happens to most of one class and to almost nobody else."""
        if self._believed(match_by_level(known, self.y)) >= _GIVES_AWAY:
            return True
        totals = np.bincount(self.y)
        recorded = np.bincount(self.y[known], minlength=len(totals))
        own, own_total = int(recorded.max()), int(totals[recorded.argmax()])
        other, other_total = int(recorded.sum()) - own, len(known) - own_total
        one_sided = 3 * own >= 2 * own_total and other <= 0.02 * min(own, other_total)
        return one_sided and split_evidence((own, other), (own_total, other_total)) > self.needed

    def _share(self, states: Codes, y: Classes) -> float:
        if not states.any():
            return 0.0
        by_level = match_by_level(states, y) if self.is_category or self.table.shape[1] <= _FEW_VALUES else NO_MATCH
        by_cuts = NO_MATCH if self.is_category else match_by_cuts(states, y)
        return max(self._believed(by_level), self._believed(by_cuts))

    def _believed(self, match: Match) -> float:
        return match.share if match.evidence > self.needed else 0.0

    def _groups(self) -> tuple[Any, float]:
        """Rows by side below and above each cut, and ln of how many such groups there could have been."""
        known = self.table[:, 1:]
        if self.is_category:
            known = known[:, known.any(axis=0)]
            known = known[:, np.argsort(known[0] / known.sum(axis=0), kind="stable")]
        below = known.cumsum(axis=1)
        log_rules = known.shape[1] * log(2) if self.is_category else log(2 * known.shape[1])
        return np.hstack([below, below[:, -1:] - below]), log_rules

    def _stands_out(self, groups: Any, scores: Any, least: float, log_rules: float) -> bool:
        best = scores.argmax()
        evidence = split_evidence(groups[:, best].tolist(), self.table.sum(axis=1).tolist())
        return bool(scores[best] >= least and evidence - log_rules > self.needed)
