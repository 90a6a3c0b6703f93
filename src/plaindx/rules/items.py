"""Columns become items: a level or a bin, or its negation."""

from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from plaindx.cohort.bins import blind_features, feature_of
from plaindx.cohort.blocks import SAMPLE
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, count_states
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import positive_class, target_of
from plaindx.conditions.condition import Condition
from plaindx.counting.tasks import run, workers
from plaindx.errors import PlaindxError
from plaindx.levels import Level, level_key, match_levels
from plaindx.study import ColumnSettings, Study

ILL, HEALTHY, MIXED = "ill", "healthy", "mixed"
TERTILES = 3
_MOST_NEGATED = 1000
_THREADED_ROWS = 50_000


class Item(NamedTuple):
    """`size` of the `known` rows meet the condition. Only a target's items have a `direction`.

    An item on a grid stands for one side of its column, at any of `n_thresholds` thresholds.
    """

    condition: Condition
    size: int
    known: int
    in_antecedent: bool = True
    in_consequent: bool = False
    direction: str | None = None
    n_thresholds: int = 1


def rule_columns(cohort: Cohort, study: Study) -> list[str]:
    """The columns that may stand in a rule, on either side."""
    return [name for name in cohort.columns if takes_part(cohort.source(name), study)]


def takes_part(name: str, study: Study) -> bool:
    settings = study.column(name)
    if settings.role == "target":
        return True
    staged = settings.stage is not None or not study.design.stages
    return staged and settings.role in (None, "predictor", "either") and name not in study.bookkeeping


def items_of(cohort: Cohort, study: Study) -> tuple[list[Item], dict[str, Column]]:
    """The items in the order of their columns, and those columns with their states remembered."""
    tasks = [(cohort[name], study.column(cohort.source(name))) for name in rule_columns(cohort, study)]
    if cohort.n_rows <= SAMPLE:  # Short columns are quicker together, and remember their cuts. Long ones take a thread.
        blind_features([column for column, _ in tasks], TERTILES)
    with column_workers(cohort):
        made = run(_column_items, None, tasks)
    return [item for items, _ in made for item in items], {column.name: column for _, column in made}


def column_workers(cohort: Cohort) -> AbstractContextManager[None]:
    """Threads for work on whole columns, unless those are short, or are read one at a time to save memory."""
    one_at_a_time = cohort.n_rows < _THREADED_ROWS or any(isinstance(c, Number) and c.lazy for c in cohort)
    return workers(jobs=1 if one_at_a_time else None)


def _column_items(_: None, task: tuple[Column, ColumnSettings]) -> tuple[list[Item], Column]:
    column, settings = task
    is_target = settings.role == "target"
    if is_target and isinstance(column, Category) and column.recorded:
        return [], column
    if isinstance(column, Category):
        feature = column.feature
    else:
        feature, column = column.binned(partial(feature_of, n_bins=2 if is_target else TERTILES))
    counts = count_states(column.states(feature), feature.n_states).tolist()
    parts: list[tuple[int, ...]] = [(state,) for state, count in enumerate(counts) if count]
    ill = _ill_states(column, feature, counts, settings) if is_target else None
    if ill is not None and isinstance(column, Category) and settings.positive and len(parts) > 2:
        parts = [tuple(state for (state,) in parts if (state in ill) == side) for side in (False, True)]
    if len(parts) < 2:
        return [], column
    conditions = [Condition(feature, states) for states in parts]
    if settings.negate and len(parts) > 2:
        conditions += _negations(conditions)
    sides = not is_target, is_target or settings.role == "either"
    known = sum(counts)
    items = [Item(c, sum(counts[s] for s in c.states), known, *sides, _direction(c, counts, ill)) for c in conditions]
    return items, column


def _negations(conditions: list[Condition]) -> list[Condition]:
    if len(conditions) > _MOST_NEGATED:
        raise PlaindxError(
            f"Column {conditions[0].column!r} has {len(conditions):,} levels, and negate takes at most "
            f"{_MOST_NEGATED:,}. Remove negate, or merge its levels."
        )
    return [condition.negated() for condition in conditions]


def _ill_states(column: Column, feature: Feature, counts: list[int], settings: ColumnSettings) -> set[int]:
    """The states of the positive class or, among many classes, those whose label does not deny disease."""
    if feature.cuts:  # One row per bin stands in for the numbers, so that a registry is not read again.
        (column,) = Cohort.of_states([feature], np.flatnonzero([0, *counts]).astype(np.uint32)[None])
        column = Number(column.name, cast(Number, column).numbers, feature.cuts)
    target = target_of(column, settings)
    if target.feature.cuts is not None:
        (cut,) = target.feature.cuts
        return {state for state, (low, _) in enumerate(feature.bins) if (low >= cut) == target.positive}
    if target.positive is None:
        return {state for state, level in enumerate(feature.levels) if not _denies_disease(level)}
    places = match_levels(feature.levels, target.feature.levels)
    return {s for s, at in enumerate(places) if at is not None and target.class_of_state[at] == target.positive}


def _denies_disease(level: Level) -> bool:
    """Grade 0, or a label that sounds more well than "mild" does."""
    return level_key(level) == "0" or positive_class((level, "mild"), [1, 2]) == 1


def _direction(condition: Condition, counts: list[int], ill: set[int] | None) -> str | None:
    if ill is None:
        return None
    kinds = {state in ill for state in condition.states if counts[state]}
    return MIXED if len(kinds) > 1 else ILL if True in kinds else HEALTHY
