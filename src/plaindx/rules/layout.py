"""The flat arrays that the search kernel reads.

An antecedent is first reduced to cells, and each consequent is a mask over those cells. In a small cohort the cells
are the antecedent's own words. In a large one, rows are grouped by their pattern of outcomes, and a cell is the
antecedent's count in one group: one pass over the rows then serves every consequent.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import Rows
from plaindx.conditions.bits import Patients, condition_bits
from plaindx.conditions.table import NO_ITEM, Side, stacked
from plaindx.counting.bitsets import WORD, Bits, grouped_rows, intersections, n_words, sizes
from plaindx.errors import PlaindxError
from plaindx.rules.goals import Space
from plaindx.rules.plan import Plan
from plaindx.rules.thresholds import Bars

Places = NDArray[np.intp]
MOST_SIBLINGS = 7
_MOST_PATTERNS = 2**16
_MOST_CELLS = 2**28  # 2 GiB of consequents.
_GROUP_COST = 12  # Starting on a group takes as long as counting so many words.


class Layout(NamedTuple):
    """How the patients are arranged in bitsets: as they come, or grouped by their pattern of outcomes.

    If they are grouped, group g begins at word `starts[g]` and has `weights[g]` rows, and `cells` has one word for each
    group, filled with copies of one of its rows. If not, those two arrays are empty and `cells` is `patients`.
    """

    patients: Patients
    cells: Patients
    starts: NDArray[np.uint64]
    weights: NDArray[np.uint64]

    def totals(self, masks: Bits) -> NDArray[np.int64]:
        """The number of patients within each mask over the cells."""
        return (masks & self.weights).sum(axis=1).astype(np.int64) if len(self.starts) else sizes(masks)


class Antecedents(NamedTuple):
    """The items that may stand in an antecedent, in the order of their blocks, with a row of `bits` for each.

    `after` is the first item of the next block, and `starts` is that of the `Layout`. An item with k `siblings` holds
    exactly the patients who are in none of the k items before it, so it can be counted by subtraction.
    """

    bits: Bits
    starts: NDArray[np.uint64]
    block: Places
    after: Places
    siblings: Places


class Consequents(NamedTuple):
    """The consequents as a tree, shorter ones first, in which a child extends its parent by one item.

    The first `children[0]` are single items. The children of c are those from `children[c]` up to `children[c + 1]`,
    and `last` is the single item that ends each. A single item's `opposite` is an earlier one that holds exactly the
    other patients, or else -1.

    `masks` marks the cells that meet each consequent, and `recorded` those that have its columns recorded, with a last
    row for all outcomes at once. `recorded` is empty if no outcome is missing.
    """

    masks: Bits
    recorded: Bits
    children: Places
    last: Places
    block: Places
    length: Places
    opposite: Places


class Outcomes(NamedTuple):
    """The consequents as the kernel reads them, and as a table of rules does."""

    tree: Consequents
    bars: Bars
    sides: Side
    base_count: NDArray[np.int64]
    base_total: NDArray[np.int64]


def layout_of(plan: Plan, rows: Rows | None) -> Layout:
    """Group the rows by their pattern of outcomes, if there are so few patterns that this makes counting faster."""
    patients = Patients(plan.cohort, rows)
    words = n_words(patients.n_rows)
    passes = sum(item.in_consequent for item in plan.items) / 2
    patterns = _patterns(plan, rows, most=words * (passes - 1) / (_GROUP_COST + passes / 3))
    if patterns is None:
        return Layout(patients, patients, np.empty(0, np.uint64), np.empty(0, np.uint64))
    codes, counts = patterns
    order, starts = grouped_rows(codes, counts, rows)
    cells = Patients(plan.cohort, order[starts[:-1] * WORD].repeat(WORD))
    return Layout(Patients(plan.cohort, order), cells, starts.astype(np.uint64), counts.astype(np.uint64))


def _patterns(plan: Plan, rows: Rows | None, most: float) -> tuple[NDArray[Any], Places] | None:
    """A code for each row's pattern of outcomes, and the rows in each pattern. None if there are over `most`."""
    features = list(dict.fromkeys(item.condition.feature for item in plan.items if item.in_consequent))
    if most < 2 * len(features) or not features:
        return None
    codes, n_codes = np.zeros(plan.cohort.n_rows, np.uint16), 1
    for feature in features:
        if n_codes * (feature.n_states + 1) >= _MOST_PATTERNS:
            occurs = np.bincount(codes) > 0
            codes, n_codes = (occurs.cumsum() - 1).astype(np.uint16).take(codes), int(occurs.sum())
        if (n_codes := n_codes * (feature.n_states + 1)) >= _MOST_PATTERNS:
            return None
        codes *= feature.n_states + 1
        codes += plan.cohort.states(feature).astype(np.uint16, copy=False)
    codes = codes if rows is None else codes.take(rows)
    counts = np.bincount(codes)
    counts = counts[counts > 0]
    return (codes.astype(np.min_scalar_type(n_codes - 1)), counts) if len(counts) <= most else None


def antecedents_of(
    plan: Plan, space: Space, bits: Bits, row_of: dict[int, int], layout: Layout
) -> tuple[Antecedents, Side]:
    """A goal's antecedent items for the kernel, and their numbers in the plan followed by `NO_ITEM`.

    `row_of` gives the row of `bits` for each item that is worth trying.
    """
    items, block = _in_blocks(space, row_of)
    own = bits[[row_of[item] for item in items]]
    siblings = _siblings(plan, items) if len(layout.starts) else np.zeros(len(items), np.intp)
    arrays = Antecedents(own, layout.starts, block, block.searchsorted(block, side="right"), siblings)
    return arrays, np.array([*items, NO_ITEM], np.int32)


def _in_blocks(space: Space, wanted: Any) -> tuple[list[int], Places]:
    pairs = [(item, place) for place, block in enumerate(space.blocks) for item in block if item in wanted]
    return [item for item, _ in pairs], np.array([place for _, place in pairs], np.intp)


def _siblings(plan: Plan, items: list[int]) -> Places:
    siblings, run, held, feature = np.zeros(len(items), np.intp), 0, 0, None
    for place, item in enumerate(plan.items[item] for item in items):
        if item.condition.feature is not feature:
            run, held, feature = 0, 0, item.condition.feature
        held += item.size if len(item.condition.states) == 1 else 2 * plan.cohort.n_rows
        siblings[place] = run if held == plan.cohort.n_rows and run <= MOST_SIBLINGS else 0
        run += 1
    return siblings


def outcomes_of(plan: Plan, space: Space, layout: Layout, n_rows: int) -> Outcomes:
    """Every consequent that is frequent enough by itself."""
    items, block = _in_blocks(space, {place for place, item in enumerate(plan.items) if item.in_consequent})
    conditions = [plan.conditions[item] for item in items]
    single = condition_bits(conditions, layout.cells)[:-1]
    members, masks, n_children = _grown(plan, single, block, layout, plan.thresholds.min_count(n_rows))
    length = (members != NO_ITEM).sum(axis=1)
    recorded, base_total = masks[:0], np.full(len(masks), n_rows, np.int64)
    if any(plan.items[item].known < plan.cohort.n_rows for item in items):
        known = condition_bits([condition.recorded() for condition in conditions], layout.cells)
        recorded = np.vstack((intersections(known, members), np.bitwise_and.reduce(known)))
        base_total = layout.totals(recorded[:-1])
    last = members[np.arange(len(members)), length - 1]
    children = np.concatenate(([len(items)], len(items) + n_children.cumsum()))
    tree = Consequents(masks, recorded, children, last, block, length, _opposites(plan, items))
    is_class = np.array([plan.items[item].direction is not None for item in items], np.bool_)[last] & (length == 1)
    base_count = layout.totals(masks)
    bars = plan.thresholds.bars(base_count, base_total, is_class, n_rows)
    return Outcomes(tree, bars, np.array([*items, NO_ITEM], np.int32)[members], base_count, base_total)


def _grown(plan: Plan, single: Bits, block: Places, layout: Layout, min_count: int) -> tuple[Places, Bits, Places]:
    """The items of each consequent, its mask, and how many extend it by one item of a later block."""
    levels, masks, n_children = [np.arange(len(single))[:, None]], [single], []
    while len(levels) < plan.max_consequents and len(levels[-1]):
        first = block.searchsorted(block[levels[-1][:, -1]], side="right")
        n_later = len(single) - first
        _refuse_too_many(int(n_later.sum()) + sum(map(len, levels)), single.shape[1])
        parent = np.arange(len(first)).repeat(n_later)
        item = np.arange(len(parent)) - (n_later.cumsum() - len(single))[parent]
        both = masks[-1][parent]
        both &= single[item]
        frequent = np.flatnonzero(layout.totals(both) >= min_count)
        if not len(frequent):
            break
        n_children.append(np.bincount(parent[frequent], minlength=len(first)))
        levels.append(np.column_stack((levels[-1][parent[frequent]], item[frequent])))
        masks.append(both[frequent])
    members = stacked(levels).astype(np.intp)
    return members, np.vstack(masks), np.concatenate((*n_children, np.zeros(len(levels[-1]), np.intp)))


def _refuse_too_many(n_consequents: int, n_cells: int) -> None:
    if n_consequents * (2 * n_cells + 32) > _MOST_CELLS:
        raise PlaindxError(
            f"The search is too large for memory: it has {n_consequents:,} consequents to try. "
            "Under [rules], lower max_consequents or max_items, or raise min_support."
        )


def _opposites(plan: Plan, items: list[int]) -> Places:
    opposite = np.full(len(items), -1, np.intp)
    places: dict[tuple[str, tuple[int, ...]], int] = {}
    for place, item in enumerate(plan.items[item] for item in items):
        condition = item.condition
        if item.known == plan.cohort.n_rows and 2 * len(condition.states) >= condition.feature.n_states:
            opposite[place] = places.get((condition.feature.name, condition.negated().states), -1)
        places[condition.feature.name, condition.states] = place
    return opposite
