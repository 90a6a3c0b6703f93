"""How far the rows of a group agree with each other: the evidence that they are one patient's.

Rows in a group are compared with random rows, and with rows of the next group. The second comparison matters, because
rows also resemble each other in a table that is sorted, or where one column follows from another. There the next group
is nearly as close as the group itself. The next patient is not.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.audit.headings import Heading, heading_of
from plaindx.cohort.columns import Category, Column, Numbers, Rows
from plaindx.schema.frames import code_type

SURE = 4.5  # Standard errors. Chance gives as many about once in 300,000 tries.
_MOST_PAIRS = 3000
_MOST_DISTANCES = 2_000_000
_FINE = 0.15  # Two patients share a fine measurement less often than this.
_DEPENDENT = 0.5  # The share of a measurement's variance that others must explain for it to add nothing.


class Pairs(NamedTuple):
    """Each of the `rows` with a `partner` in its own group and a `neighbour` in the next group."""

    rows: Rows
    partner: Rows
    neighbour: Rows


class Likeness(NamedTuple):
    """Per column, how alike paired rows are: 1 if equal, 0 if as unlike as the rows that they are compared with.

    `error` is the standard error that chance alone would give. Both are NaN for a column with no recorded pair.
    """

    value: Numbers
    error: Numbers

    def at_least(self, least: float, errors: float = SURE) -> Any:
        """Whether each column is so alike, and beyond chance."""
        return (self.value >= least) & (self.value > errors * self.error)


class Witnesses:
    """Some columns of some rows, ready to be compared in pairs. Those among `ids` are no measurements.

    Attributes:
        names: The columns.
        codes: A row per column, with each value's rank or level, and 0 for missing.
        chance: How often two random rows have the same value.
        is_fine: Whether it is a measurement with many values, such as an age or a height.
        is_outcome: Whether it is an outcome. Outcomes confirm a grouping, but never define one.
        is_age: Whether its heading says that it is an age.
        is_exact_age: Whether its heading does or its values could be adults' ages, and they are not rounded to fives.
    """

    def __init__(self, columns: Sequence[Column], outcomes: Sequence[Column], ids: Collection[str]) -> None:
        every = [*columns, *outcomes]
        self.names = [column.name for column in every]
        self.codes = np.array([c.codes if isinstance(c, Category) else c.ranked()[0] for c in every])
        self.codes = self.codes.astype(np.int16 if self.codes.max() < 2**15 else np.int32)
        self.n_rows = self.codes.shape[1]
        self._is_number = np.array([not isinstance(column, Category) for column in every])
        self._quantiles = np.empty(self.codes.shape, np.float32)
        self.chance = np.ones(len(every))
        for place, codes in enumerate(self.codes):
            counts = np.bincount(codes)[1:]
            if n_known := counts.sum():
                self.chance[place] = ((counts / n_known) ** 2).sum()
            self._quantiles[place] = np.append(np.nan, (counts.cumsum() - counts / 2) / max(n_known, 1)).take(codes)
        self.is_outcome = np.arange(len(every)) >= len(columns)
        self.is_fine = (
            self._is_number & (self.chance < _FINE) & ~self.is_outcome & [name not in ids for name in self.names]
        )
        self.is_age = self.is_fine & [heading_of(name) is Heading.AGE for name in self.names]
        self.is_exact_age = self.is_fine & list(map(_are_exact_ages, every))
        rng = np.random.default_rng(0)
        self._shuffled = rng.permutation(self.n_rows)
        first, second = rng.integers(0, self.n_rows, (2, _MOST_PAIRS))
        apart = self._distances(first, second)
        self._usual = np.where((usual := _mean(apart)) > 0, usual, np.nan)
        self._spread = np.sqrt(_mean((apart - self._usual[:, None]) ** 2))

    def pairs(self, groups: Rows) -> Pairs:
        """A few random pairs from each group, so that no large one outweighs the rest. Group 0 stands for none."""
        order = self._shuffled[np.argsort(groups[self._shuffled].astype(code_type(groups.max())), kind="stable")]
        order = order[groups[order] > 0]
        starts = np.flatnonzero(np.diff(groups[order], prepend=0))
        own = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(order)))
        places = np.flatnonzero(own[1:] == own[:-1])
        places = places[places - starts[own[places]] < np.clip(_MOST_PAIRS // max(1, len(starts)), 4, 20)]
        places = places[:: 1 + len(places) // _MOST_PAIRS]
        following = np.where(own[places] + 1 < len(starts), own[places] + 1, own[places] - 1)
        sizes = np.diff(starts, append=len(order))
        return Pairs(order[places], order[places + 1], order[starts[following] + places % sizes[following]])

    def nearest(self, places: Sequence[int]) -> Pairs:
        """Some rows, each with the row nearest to it in these measurements, and with one a few patients further off."""
        # Whole numbers keep the sums exact, so that the number of threads cannot change a tie.
        points = np.rint(100 * np.nan_to_num(self._quantiles[places][:, self._shuffled], nan=0.5))
        rows = np.arange(min(self.n_rows, np.clip(_MOST_DISTANCES // self.n_rows, 200, 1000)))
        distances = (points**2).sum(axis=0) - 2 * points[:, rows].T @ points
        distances[rows, rows] = np.inf
        rank = min(self.n_rows // 10, 40)
        further = (distances == np.partition(distances, rank, axis=1)[:, [rank]]).argmax(axis=1)
        return Pairs(*self._shuffled[[rows, distances.argmin(axis=1), further]])

    def closeness(self, rows: Rows, others: Rows) -> Likeness:
        """How much closer these rows lie than random ones. Numbers count by their quantiles."""
        distances = self._distances(rows, others)
        with np.errstate(all="ignore"):
            error = self._spread / self._usual / np.sqrt((distances == distances).sum(axis=1))
            return Likeness(1 - _mean(distances) / self._usual, error)

    def contrast(self, pairs: Pairs) -> Likeness:
        """How much closer rows lie to their partners than to their neighbours."""
        within, beside = self.closeness(pairs.rows, pairs.partner), self.closeness(pairs.rows, pairs.neighbour)
        return Likeness(within.value - beside.value, np.hypot(within.error, beside.error))

    def sameness(self, rows: Rows, others: Rows, baseline: Rows | None = None) -> Likeness:
        """How much more often the rows have exactly the same value than random ones, or than `rows` and `baseline`."""
        same, n_pairs = self._same(rows, others)
        expected = self.chance if baseline is None else np.fmax(self.chance, self._same(rows, baseline)[0])
        with np.errstate(all="ignore"):
            # A few extra matches are always allowed for, since rare matches are far from normally distributed.
            error = np.sqrt((expected * (1 - expected) * n_pairs + 1) * (1 if baseline is None else 2)) / n_pairs
            return Likeness((same - expected) / (1 - expected), error / (1 - expected))

    @cached_property
    def is_sorted(self) -> Any:
        """Whether the table is sorted by each column, if only within the groups of other columns.

        From row to row, such a column takes few large steps, or they all go one way until a steadier column changes.
        """
        steps, changes = np.diff(self._quantiles, axis=1), np.diff(self.codes, axis=1) != 0
        ups, downs = (steps > 0.25).sum(axis=1), (steps < -0.25).sum(axis=1)
        is_sorted = np.minimum(ups, downs) < np.maximum(3, 0.3 * (ups + downs))
        restlessness = changes.mean(axis=1) / (1.001 - self.chance)
        for place in np.flatnonzero(self.is_fine & ~is_sorted):
            steadier = restlessness < min(0.8, restlessness[place])
            own = steps[place][~changes[steadier].any(axis=0)]
            up, down = np.count_nonzero(own > 0.05), np.count_nonzero(own < -0.05)
            is_sorted[place] = min(up, down) <= 0.02 * max(up, down) and max(up, down) >= 12
        return is_sorted

    def are_matched_sets(self, groups: Rows) -> bool:
        """Whether nearly every group has one case, and the rest of its rows are controls."""
        for outcome in self.codes[self.is_outcome]:
            if (rows := (outcome > 0) & (groups > 0)).any():
                sizes, is_case = np.bincount(groups[rows]), outcome[rows] != np.bincount(outcome[rows]).argmax()
                if ((np.bincount(groups[rows], is_case) == 1) & (sizes > 1)).sum() >= 0.85 * np.count_nonzero(sizes):
                    return True
        return False

    def independent(self, places: Sequence[int]) -> list[int]:
        """These measurements without those that follow from the others, as BMI does from weight and height."""
        kept = sorted(places, key=lambda place: -self.chance[place])
        while len(kept) > 1:
            values = np.nan_to_num(self._quantiles[kept].astype(np.float64), nan=0.5)
            explained = 1 - 1 / np.diag(np.linalg.inv(np.corrcoef(values) + 1e-6 * np.eye(len(kept))))
            if not len(dependent := np.flatnonzero(explained > _DEPENDENT)):
                break
            del kept[dependent[-1]]
        return kept

    def _distances(self, rows: Rows, others: Rows) -> Any:
        distances = np.abs(self._quantiles.take(rows, axis=1) - self._quantiles.take(others, axis=1))
        distances[~self._is_number] = np.sign(distances[~self._is_number])
        return distances

    def _same(self, rows: Rows, others: Rows) -> tuple[Numbers, Any]:
        """Per column, the share of pairs that are equal, and the pairs in which both values are recorded."""
        first, second = self.codes.take(rows, axis=1), self.codes.take(others, axis=1)
        known = (first != 0) & (second != 0)
        n_pairs = known.sum(axis=1)
        return ((first == second) & known).sum(axis=1) / np.where(n_pairs, n_pairs, np.nan), n_pairs


def _are_exact_ages(column: Column) -> bool:
    """Not where many are multiples of five: people who guess their age differ from those who know it."""
    if isinstance(column, Category) or not len(values := column.ranked()[1]):
        return False
    are_adults = 15 <= values[0] <= values[-1] - 25 <= 80 and not (values % 1).any()
    if not (are_adults or heading_of(column.name) is Heading.AGE):
        return False
    ages = column.numbers[column.known]
    return bool((ages % 5 == 0).mean() < 0.2 + 3 / np.sqrt(len(ages)))


def _mean(values: Any) -> Numbers:
    """Of each row without its NaNs, and NaN if it has nothing else."""
    n_known = (values == values).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(n_known, n_known, np.nan)


class Evidence:
    """What the witnesses say of one grouping of their rows.

    Attributes:
        close: Per column, `Witnesses.closeness` within the groups.
        contrast: Per column, `Witnesses.contrast`.
        same: Per column, `Witnesses.sameness` within the groups.
        n_measured: The fine measurements that could be compared.
        n_unrelated: Those in which a group's rows are no more alike than any others.
        ages_agree: Whether a group's rows have nearly one age. None if no age tells.
        outcome_confirms: Whether a group's rows share their outcome far more than neighbouring groups do.
        outcome_agrees: Whether they mostly share it, which they also do in a table that is sorted by outcome.
        outcome_is_fixed: Whether they share it almost without exception.
        are_matched_sets: See `Witnesses.are_matched_sets`.
    """

    def __init__(self, witnesses: Witnesses, groups: Rows) -> None:
        pairs = witnesses.pairs(groups)
        self.close, self.contrast = witnesses.closeness(pairs.rows, pairs.partner), witnesses.contrast(pairs)
        self.same = witnesses.sameness(pairs.rows, pairs.partner)
        self.n_measured = int((witnesses.is_fine & ~np.isnan(self.close.value)).sum())
        self.n_unrelated = int((witnesses.is_fine & (self.close.value < 0.1)).sum())
        ages = self.close.value[witnesses.is_age & (self.close.error < 0.25)]
        self.ages_agree = bool(ages.max() >= 0.5) if len(ages) else None
        outcomes = witnesses.is_outcome
        self.outcome_confirms = bool(self.contrast.at_least(0.25)[outcomes].any())
        self.outcome_agrees = bool(self.close.at_least(0.7, errors=3)[outcomes].any())
        self.outcome_is_fixed = bool(self.same.at_least(0.97)[outcomes].any())
        self.are_matched_sets = witnesses.are_matched_sets(groups)
