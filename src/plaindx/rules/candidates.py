"""The search whose rules a rule list is drawn from. Unlike a study's search, it may look at the outcome."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from plaindx.cohort.bins import blind_features
from plaindx.cohort.blocks import SAMPLE, shares_of
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import MAX_STATES, Category, Codes, Column, Number, Numbers, code_type
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.conditions.condition import Condition
from plaindx.conditions.grid import n_digits, round_thresholds
from plaindx.counting.tables import tally
from plaindx.rules.goals import ONLY_GOAL, Space
from plaindx.rules.items import Item
from plaindx.rules.plan import Plan
from plaindx.rules.thresholds import Thresholds
from plaindx.study import RuleSettings, Study

_FEWEST_BINS, _MOST_BINS, _ROWS_PER_BIN = 4, 40, 75
_MOST_CUTS, _MOST_LEVELS = 4, 30
_COLUMNS, _MOST_COLUMNS = 10, 50
_STEP_PRICE, _DIGIT_PRICE, _BIN_PRICE = 5.0, 0.5, 3.0
_SUPPORT, _FEWEST_PATIENTS, _LIFT = 0.03, 2, 1.1


def n_log_n(most: int) -> Numbers:
    counts = np.arange(most + 1.0)
    return counts * np.log(np.maximum(counts, 1))


def candidate_plan(cohort: Cohort, labels: Classes, by_class: Any, weights: Numbers, max_conditions: int) -> Plan:
    """A search of the most telling columns and cuts, for any rule that makes a class likelier.

    `labels` has one or more classes for each patient, and the plan's cohort has a row for each label.
    """
    y, patients = labels.ravel(), np.arange(len(labels)).repeat(labels.shape[1])
    name = max(cohort.columns, key=len, default="") + " class"  # Longer than any other name.
    target = Category(name, y.astype(code_type(len(by_class))) + 1, tuple(range(len(by_class))))
    feature = target.feature
    items = [Item(Condition(feature, (c,)), n, len(y), False, True) for c, n in enumerate(by_class.tolist()) if n]
    blocks = {name: list(range(len(items)))}
    columns: dict[str, Column] = {name: target}
    for telling in _most_telling(cohort, labels, len(by_class), weights):
        feature, column = _finely(telling), telling if len(y) == len(labels) else telling.take(patients)
        if isinstance(column, Number):
            feature, column = column.binned(partial(_given, feature))
        table = _table(column.states(feature), y[:, None], feature.n_states, len(by_class))[1:]
        counts = table.sum(axis=1).tolist()
        parts = _parts(feature, column, table, weights, labels.shape[1] * _prices(feature, table, len(labels)))
        blocks.setdefault(feature.source, []).extend(range(len(items), len(items) + len(parts)))
        conditions = [Condition(feature, part, isinstance(column, Category) and column.ordered) for part in parts]
        items += [Item(c, sum(counts[state] for state in c.states), sum(counts)) for c in conditions]
        columns[column.name] = column
    rarest = int(by_class[by_class > 0].min())
    support = max(_FEWEST_PATIENTS * labels.shape[1], min(math.ceil(_SUPPORT * len(y)), rarest // 4)) / len(y)
    settings = RuleSettings.model_construct(min_support=support, min_confidence=0.0, min_lift=_LIFT, goals={})
    study, spaces = Study.model_construct(rules=settings, columns={}), [Space(ONLY_GOAL, list(blocks.values()))]
    max_items = min(max_conditions, len(blocks)) + 1
    return Plan(Cohort(columns, len(y)), study, items, spaces, Thresholds(settings, support), max_items)


def _most_telling(cohort: Cohort, labels: Classes, n_classes: int, weights: Numbers) -> list[Column]:
    """The columns whose levels or bins leave the least doubt, after what chance would give, in the cohort's order."""
    columns, n_kept = list(cohort), min(_COLUMNS + 2 * n_classes, _MOST_COLUMNS)
    if len(columns) <= n_kept:
        return columns
    features, worth = blind_features(columns, _n_bins(len(labels))), np.empty(len(columns))
    for places, starts, table in _tables(cohort, features, labels, n_classes):
        by_chance = (np.add.reduceat(table.any(axis=1), starts, dtype=np.intp) - 1) * (n_classes - 1) / 2
        worth[places] = np.add.reduceat(_doubt(table, weights), starts) + by_chance * labels.shape[1]
    return [columns[place] for place in sorted(np.argsort(worth, kind="stable")[:n_kept])]


def _tables(cohort: Cohort, features: list[Feature], labels: Classes, n_classes: int) -> Iterator[tuple[Any, Any, Any]]:
    """The `_table` of each feature, several end to end: their places, the row where each begins, and the rows."""
    if len(labels) > SAMPLE or max(feature.n_states for feature in features) > MAX_STATES:
        for place, feature in enumerate(features):
            yield [place], [0], _table(cohort.states(feature), labels, feature.n_states, n_classes)
        return
    own_labels = _table(np.arange(len(labels), dtype=np.uint32), labels, len(labels) - 1, n_classes).astype(np.float64)
    for places in shares_of(len(features), len(labels)):
        starts = np.cumsum([0, *(feature.n_states + 1 for feature in features[places])])
        yield places, starts[:-1], tally(cohort.matrix(features[places]), starts, own_labels).astype(np.intp)


def _n_bins(n_patients: int) -> int:
    return min(max(n_patients // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)


def _prices(feature: Feature, table: Any, n_patients: int) -> Numbers:
    """The log likelihood that each cut must gain over others to be preferred.

    The best of many cuts is flattered by chance. So the cuts of a few equal bins are free, and any other must
    show a clear step. Rounder cuts cost less.
    """
    if not feature.cuts:
        return np.zeros(max(0, feature.n_states - 1))
    below, n_bins = table.sum(axis=1).cumsum(), _n_bins(n_patients)
    prices = _DIGIT_PRICE * np.array(list(map(n_digits, feature.cuts)))
    distances = np.abs(below[:-1] * n_bins / max(1, below[-1]) - np.arange(1, n_bins)[:, None])  # In bins.
    prices[(distances * _BIN_PRICE + prices).argmin(axis=1)] -= _STEP_PRICE
    return prices


def _finely(column: Column) -> Feature:
    """A category's levels, a number's declared cuts, or else its grid of round thresholds."""
    if isinstance(column, Category):
        return column.feature
    return Feature(column.name, cuts=column.cuts or round_thresholds(column))


def _given(feature: Feature, _column: Number) -> Feature:
    return feature


def _table(states: Codes, labels: Classes, n_states: int, n_classes: int) -> Any:
    """Labels by state and class, with the missing first."""
    cells = np.multiply(states, n_classes, dtype=np.intp)[:, None] + labels
    return np.bincount(cells.ravel(), minlength=(n_states + 1) * n_classes).reshape(-1, n_classes)


def _doubt(tables: Any, weights: Numbers) -> Any:
    """The negative log likelihood of each row of class counts under its own shares."""
    return weights[tables.sum(axis=-1)] - weights[tables].sum(axis=-1)


def _parts(feature: Feature, column: Column, table: Any, weights: Numbers, prices: Numbers) -> list[tuple[int, ...]]:
    """Below and above the best cuts or steps of a scale; or else each of the commonest levels, and all but that."""
    states = tuple(range(feature.n_states))
    if len(states) <= 2:
        return [(state,) for state in states if len(states) == 2]
    if isinstance(column, Number) or column.ordered:
        return [part for cut in _best_cuts(table, weights, prices) for part in (states[:cut], states[cut:])]
    common = sorted(np.argsort(-table.sum(axis=1), kind="stable")[:_MOST_LEVELS].tolist())
    others = [states[:state] + states[state + 1 :] for state in common if len(states) <= _MOST_LEVELS]
    return [(state,) for state in common] + others


def _best_cuts(table: Any, weights: Numbers, prices: Numbers) -> list[int]:
    """Each in turn is the one that most lowers the doubt, given those before it, after its price."""
    inner = np.arange(1, len(table))
    if len(inner) <= _MOST_CUTS:
        return inner.tolist()
    below, edges = np.vstack((0 * table[0], table.cumsum(axis=0))), np.array([0, len(table)])
    for _ in range(_MOST_CUTS):
        place = edges.searchsorted(inner)
        low, cut, high = below[edges[place - 1]], below[inner], below[edges[place]]
        whole, left, right = _doubt(np.array([high - low, cut - low, high - cut]), weights)
        edges = np.union1d(edges, inner[(whole - left - right - prices).argmax()])
    return edges[1:-1].tolist()
