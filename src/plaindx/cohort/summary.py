"""Table 1: the patients by outcome, as plain data of bounded size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Numbers, Rows
from plaindx.cohort.outcome import Classes, Target
from plaindx.cohort.prepare import Prepared
from plaindx.cohort.rare import FEWEST_PATIENTS
from plaindx.counting.tasks import run, workers
from plaindx.levels import level_text

MAX_COLUMNS, MAX_LEVELS, MAX_CLASSES = 200, 12, 24
# Threads only queue for Python's lock on fewer rows, and on more each would hold several copies of a large column.
_THREADED_ROWS = range(50_000, 2_000_000)
OTHERS = "(all others)"


@dataclass(frozen=True)
class Quartiles:
    """Of the values of `count` patients, interpolated linearly as R and NumPy do by default."""

    count: int
    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class LevelCounts:
    """The patients of each class who have this level. Their sum is the overall count."""

    level: str
    counts: tuple[int, ...]


@dataclass(frozen=True)
class ColumnSummary:
    """One column of the table, by class.

    Attributes:
        name: The column.
        label: What the study or the file calls it.
        kind: A number has `quartiles` and `overall`, and a category has `levels`.
        missing: The patients of each class who have no value.
        quartiles: For each class. None where so few have a value that the quartiles would be their own values.
        levels: In the column's order. Past the limit, the rarest are pooled as the last.
        unit: The unit of a number.
        overall: The quartiles of all classes together.
        difference: With two classes, the size of the standardised difference between them: the difference of means over
            the root of the mean variance, or for a category Yang and Dalton's form of it. None if it is not finite.
    """

    name: str
    label: str | None
    kind: Literal["number", "category"]
    missing: tuple[int, ...]
    quartiles: tuple[Quartiles | None, ...] = ()
    levels: tuple[LevelCounts, ...] = ()
    unit: str | None = None
    overall: Quartiles | None = None
    difference: float | None = None


@dataclass(frozen=True)
class TableOne:
    """Comparators and predictors by class. All counts but `rows` are of patients.

    A patient with several rows is in the rarest class that any of them has, with the first values recorded in it.

    Attributes:
        target: The outcome.
        classes: The classes shown. Past the limit, the rarest are pooled as the last.
        counts: The patients of each.
        missing: The patients with no outcome, who are in no column.
        columns: A summary of each column that fitted.
        columns_omitted: How many did not fit.
        total: The patients of the overall column, which is the sum of `counts`.
        rows: Their rows.
        classes_omitted: Classes too small to describe without describing single patients. They are in no column.
        held_out: The same table of the study's holdout, if it has one. Its patients are in none of the other counts.
    """

    target: str
    classes: tuple[str, ...]
    counts: tuple[int, ...]
    missing: int
    columns: tuple[ColumnSummary, ...]
    columns_omitted: int
    total: int = 0
    rows: int = 0
    classes_omitted: tuple[str, ...] = ()
    held_out: "TableOne | None" = None


def table_one(prepared: Prepared, target: Target | str) -> TableOne:
    """Table 1 of the prepared rows for one target, or for the target of that name."""
    if isinstance(target, str):
        target = prepared.targets[target]
    names = [*prepared.comparators, *prepared.predictors]
    held_out = table_of(prepared.held_out.cohort, target, names, prepared.labels) if prepared.held_out else None
    return replace(table_of(prepared.cohort, target, names, prepared.labels), held_out=held_out)


def table_of(cohort: Cohort, target: Target, names: Sequence[str], labels: Mapping[str, str]) -> TableOne:
    """Table 1 of any cohort that holds the target: the columns `names`, some of which have `labels`."""
    classes = list(map(level_text, target.classes))
    y, of_patient = _classes_of_patients(target.labels(cohort[target.name]), cohort.patients, len(classes))
    n_missing, *counts = np.bincount(of_patient + 1, minlength=len(classes) + 1).tolist()
    shown = [place for place, count in enumerate(counts) if count >= FEWEST_PATIENTS]
    pools = _pooled([classes[place] for place in shown], np.array(counts)[shown], MAX_CLASSES)
    members = [[shown[place] for place in places] for _, places in pools]
    sizes = tuple(sum(counts[place] for place in places) for places in members)
    groups = [np.flatnonzero(np.isin(y, places)) for places in members]
    names = names if groups else []

    def summary(_: None, name: str) -> ColumnSummary:
        unit = cohort.schema[name].unit if name in cohort.schema else None
        return _summary(cohort[name], labels.get(name), unit, groups, sizes, cohort.patients)

    with workers(jobs=None if cohort.n_rows in _THREADED_ROWS else 1):
        columns = tuple(run(summary, None, names[:MAX_COLUMNS]))
    of_row = of_patient if cohort.patients is None else of_patient[cohort.patients]
    return TableOne(
        target=target.name,
        classes=tuple(name for name, _ in pools),
        counts=sizes,
        missing=n_missing,
        columns=columns,
        columns_omitted=len(names) - len(columns),
        total=sum(sizes),
        rows=int(np.isin(of_row, shown).sum()),
        classes_omitted=tuple(name for place, name in enumerate(classes) if place not in shown),
    )


def _classes_of_patients(labels: Classes, patients: Rows | None, n_classes: int) -> tuple[Classes, Classes]:
    """The rows' classes, with -1 for those that are not their patient's class; and each patient's class."""
    if patients is None:
        return labels, labels
    of_patient = np.full(int(patients.max()) + 1, -1, labels.dtype)
    for label in np.argsort(-np.bincount(labels + 1, minlength=n_classes + 1)[1:], kind="stable"):
        of_patient[patients[labels == label]] = label
    return np.where(labels == of_patient[patients], labels, -1), of_patient


def _pooled(names: list[str], counts: Any, most: int) -> list[tuple[str, list[int]]]:
    """Each name with its place, in order. Of too many, the commonest stay and the rest share one entry."""
    if len(names) <= most:
        return [(name, [place]) for place, name in enumerate(names)]
    by_size = np.argsort(-counts, kind="stable").tolist()
    return [*((names[place], [place]) for place in sorted(by_size[: most - 1])), (OTHERS, by_size[most - 1 :])]


def _summary(
    column: Column, label: str | None, unit: str | None, groups: list[Rows], sizes: Any, patients: Rows | None
) -> ColumnSummary:
    parts = _recorded(column, groups, patients)
    missing = tuple(size - len(part) for size, part in zip(sizes, parts, strict=True))
    comparable = len(parts) == 2 and min(map(len, parts)) >= FEWEST_PATIENTS
    if isinstance(column, Category):
        table = np.array([np.bincount(part, minlength=len(column.levels) + 1)[1:] for part in parts])
        pools = _pooled(column.feature.state_names, table.sum(axis=0), MAX_LEVELS)
        levels = tuple(LevelCounts(name, tuple(table[:, places].sum(axis=1).tolist())) for name, places in pools)
        difference = _difference_of_shares(np.array([level.counts for level in levels]).T) if comparable else None
        return ColumnSummary(column.name, label, "category", missing, levels=levels, difference=difference)
    difference = _difference_of_means(*parts) if comparable else None
    quartiles, overall = tuple(map(_quartiles, parts)), _quartiles(np.concatenate(parts))
    return ColumnSummary(column.name, label, "number", missing, quartiles, (), unit, overall, difference)


def _recorded(column: Column, groups: list[Rows], patients: Rows | None) -> list[Any]:
    """For each group of rows, the first code or number that was recorded for each of its patients."""
    cells = column.codes if isinstance(column, Category) else column.numbers
    known = cells != 0 if isinstance(column, Category) else cells == cells
    parts = []
    for rows in groups if known.all() else (rows[known[rows]] for rows in groups):
        parts.append(cells[rows if patients is None else rows[np.unique(patients[rows], return_index=True)[1]]])
    return parts


def _quartiles(numbers: Numbers) -> Quartiles | None:
    """Sorts its argument, which is faster than NumPy's selection."""
    if len(numbers) < FEWEST_PATIENTS:
        return None
    numbers.sort()
    places = (len(numbers) - 1) * np.array((0.25, 0.5, 0.75))
    below, above = numbers[np.floor(places).astype(np.intp)], numbers[np.ceil(places).astype(np.intp)]
    return Quartiles(len(numbers), *(below + (above - below) * (places % 1)).tolist())


def _difference_of_means(first: Numbers, second: Numbers) -> float | None:
    with np.errstate(all="ignore"):
        difference = abs(first.mean() - second.mean()) / np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    return float(difference) if np.isfinite(difference) else None


def _difference_of_shares(counts: Any) -> float | None:
    """The Mahalanobis distance between two classes' shares of the levels, under the mean of their covariances."""
    if not counts.all(axis=0).any():  # The classes share no level.
        return None
    shares = counts / counts.sum(axis=1, keepdims=True)
    covariance, gap = np.diag(shares.mean(axis=0)) - shares.T @ shares / 2, shares[0] - shares[1]
    return float(np.sqrt(max(0, gap @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ gap)))
