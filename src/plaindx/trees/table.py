"""A cohort as the one matrix of codes that the grower reads."""

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import MAX_STATES, Category, Column
from plaindx.cohort.feature import Feature
from plaindx.cohort.ranks import rank_into
from plaindx.counting.tasks import run, thread_count, workers
from plaindx.errors import PlaindxError
from plaindx.trees.layout import Table

_THREADED_ROWS = 20_000
_APART = 1e-5  # J48 puts no cut between values that are closer.
_TINY = 0.01  # In a column whose values are all smaller, such as one in mol/L, that rule would forbid good cuts.


def table_of(cohort: Cohort, *, declared_cuts: bool, keep_order: bool) -> tuple[Table, dict[str, Feature | None]]:
    """The cohort as a `Table`, and each column's feature by name: None for a number that may be cut anywhere.

    The codes of such a number are its ranks. With `declared_cuts`, a number that has cuts is split only there. With
    `keep_order`, an ordered category is split in order, as a number is.
    """
    columns = list(cohort)
    features = [_fixed_feature(column, declared_cuts) for column in columns]
    unordered = [isinstance(column, Category) and not (keep_order and column.ordered) for column in columns]
    room = [1 + (cohort.n_rows if feature is None else feature.n_states) for feature in features]
    ends = np.cumsum([0, *room])
    codes = np.empty((len(columns), cohort.n_rows), np.uint32)
    table = Table(codes, np.zeros(len(columns), np.int64), np.array(unordered, bool), np.empty(ends[-1]), ends[:-1])
    tasks = list(zip(range(len(columns)), columns, features, strict=True))
    n_threads = min(thread_count(), max(2, len(columns) // 5))  # Each needs about five columns' worth of memory.
    with workers(jobs=1 if cohort.n_rows < _THREADED_ROWS else n_threads):
        run(_fill, table, tasks)
    return table, dict(zip(cohort.columns, features, strict=True))


def _fixed_feature(column: Column, declared_cuts: bool) -> Feature | None:
    if not isinstance(column, Category):
        return Feature(column.name, cuts=column.cuts) if declared_cuts and column.cuts else None
    if len(column.levels) > MAX_STATES:
        raise PlaindxError(
            f"Column {column.name!r} has {len(column.levels):,} levels, and a tree's limit is {MAX_STATES:,}. "
            "Leave it out, or merge its levels."
        )
    return column.feature


def _fill(table: Table, task: tuple[int, Column, Feature | None]) -> None:
    place, column, feature = task
    if feature is None:
        assert not isinstance(column, Category)
        values = rank_into(column.numbers, table.codes[place])
    else:
        table.codes[place] = column.states(feature)
        values = np.arange(1.0, feature.n_states + 1)
    first = table.first_value[place] + 1
    table.values[first : first + len(values)] = values
    table.values[first - 1] = _APART if len(values) and max(values[-1], -values[0]) >= _TINY else 0.0
    table.n_codes[place] = len(values)
