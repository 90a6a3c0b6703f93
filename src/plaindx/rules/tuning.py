"""Thresholds from the data.

Trying every threshold in every rule would take thousands of times as long as a search of fixed bins. So the search
tries one threshold for each side of a column, and the best rules then have theirs moved along the grid. The evidence
allows for every threshold of the grid in every rule, tried or not, so no way of choosing them can flatter it.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import Numbers, Rows
from plaindx.conditions.bits import Patients, condition_bits
from plaindx.conditions.condition import Condition, ThresholdRange
from plaindx.conditions.recount import recount, sides_to_count
from plaindx.conditions.table import NO_ITEM, RuleTable, Side, padded
from plaindx.counting.bitsets import pack
from plaindx.rules.candidates import n_log_n
from plaindx.rules.grid import N_CODES, Grid
from plaindx.rules.mined import MinedRules
from plaindx.rules.plan import Plan

# A search starts from the middle of a column, unless a threshold gains this much log likelihood, as chance seldom does.
_CLEAR_GAIN = 5.0
# A starting condition holds for at most this share of patients. Else `x < t` and `x >= t` could both settle at the
# same end of a column, and a risk at its other end would be missed.
_MOST_AT_START = 2 / 3
_SOME_GAIN, _MOST_SINGLES, _MOST_PAIRED, _MOST_PROMISING = 2.5, 20, 5, 60
_ENOUGH_ROWS = 1500  # A rule that holds for many times more rows is tuned on a sample that has about this many.
# Thresholds within this log likelihood of the best form a 95% set for a step (Hansen, Econometrica 2000;68:575).
_ABOUT_AS_WELL = 7.35 / 2


class _GridArrays(NamedTuple):
    """The arrays of a `Grid` that the kernel reads. `packed` is `codes` seen as words of eight codes each."""

    codes: NDArray[np.uint8]
    packed: NDArray[np.uint64]
    n_states: Rows
    prices: Numbers


class _Rules(NamedTuple):
    """The rules to tune, with a row for each.

    `columns` and `rising` give each condition's column of the grid, or -1 if it has no threshold, and whether it holds
    above the threshold. `fixed` lists the bitsets of the other conditions and of "the outcome is recorded", and
    `consequents` those of the outcome. A rule must reach `support` rows and `confidence`. To sample a large rule, only
    one word of rows in every `strides` is read.
    """

    columns: Rows
    rising: NDArray[np.bool_]
    fixed: Rows
    consequents: Rows
    support: Numbers
    confidence: Numbers
    strides: Rows


class _Settings(NamedTuple):
    """Whether thresholds `move`, and the largest share of the rows that a condition may hold for.

    A threshold's range takes in the cuts whose gain is within `tolerance` of its own.
    """

    move: bool
    most_share: float = 1.0
    tolerance: float = 0.0


class _Work(NamedTuple):
    sets: NDArray[np.uint64]
    below: NDArray[np.int64]
    gains: Numbers
    passes: NDArray[np.bool_]
    n_log_n: Numbers


class _Tuned(NamedTuple):
    """For each rule and condition: its cut, the log likelihood that it gains, and the cuts that end its range."""

    cuts: Rows
    gains: Numbers
    lowest: Rows
    highest: Rows


class _Uncounted(NamedTuple):
    """Rules that have not been counted. `count` is a guess at their patients, which decides how thinly to sample."""

    conditions: tuple[Condition, ...]
    antecedents: Any
    consequents: Any
    count: Any


class Start(NamedTuple):
    """Where the search of some rows starts.

    `plan` has each side of a column at its most telling threshold. `promising` are short rules on the most telling
    sides, as antecedent, consequent item and goal. They are worth tuning even if they fail the bars as they stand.
    """

    plan: Plan
    promising: list[tuple[tuple[int, ...], int, int]]


def start_of(plan: Plan, rows: Rows | None) -> Start:
    """Try each side of each column of the grid, alone, for each consequent item, on `rows` or on all."""
    grid, items = plan.grid, list(plan.items)
    sides = np.flatnonzero(plan.on_grid[:, 0] >= 0)
    outcomes = np.flatnonzero([item.in_consequent for item in items])
    if not len(sides) or not len(outcomes):
        return Start(plan, [])
    left, right = sides.repeat(len(outcomes))[:, None], np.tile(outcomes, len(sides))[:, None]
    sizes = np.array([items[outcome].size for outcome in outcomes])
    singles = _Uncounted(plan.conditions, left, right, np.tile(sizes, len(sides)))
    found = _tuned(singles, plan.on_grid, (0.0, 0.0), plan, rows, _Settings(True, _MOST_AT_START))
    gains, cuts = found.gains.reshape(len(sides), -1), found.cuts.reshape(len(sides), -1)
    for place in np.flatnonzero(gains.max(axis=1) >= _CLEAR_GAIN).tolist():
        column, _, rising = plan.on_grid[sides[place]].tolist()
        at = column, int(cuts[place, gains[place].argmax()]), rising
        items[sides[place]] = items[sides[place]]._replace(condition=grid.condition(*at), size=grid.size(*at))
    return Start(replace(plan, items=items), _promising(plan, sides, outcomes, gains))


def _promising(plan: Plan, sides: Rows, outcomes: Rows, gains: Numbers) -> list[tuple[tuple[int, ...], int, int]]:
    """For each outcome: its best sides alone, and the very best in pairs, in the first goal that allows them."""
    scored: dict[tuple[tuple[int, ...], int], tuple[float, int]] = {}
    for outcome, own in zip(outcomes.tolist(), gains.T, strict=True):
        best = np.argsort(-own, kind="stable")[: min(_MOST_SINGLES, np.count_nonzero(own >= _SOME_GAIN))]
        gain_of = dict(zip(sides[best].tolist(), own[best].tolist(), strict=True))
        for goal, block_of in enumerate(plan.blocks_of_items):
            kept = [item for item in gain_of if item in block_of] if outcome in block_of else []
            pairs = combinations(kept[:_MOST_PAIRED], 2) if plan.max_items > 2 else ()
            for side in (*zip(kept, strict=True), *pairs):
                if len({block_of[item] for item in (*side, outcome)}) > len(side):
                    key = tuple(sorted(side, key=block_of.__getitem__)), outcome
                    scored.setdefault(key, (min(map(gain_of.__getitem__, side)), goal))
    return [(*key, scored[key][1]) for key in sorted(scored, key=lambda key: -scored[key][0])[:_MOST_PROMISING]]


def promising_rules(start: Start, like: MinedRules, rows: Rows | None) -> MinedRules:
    """`start.promising` as a table that is counted on `rows`. `like` is what the search of `start.plan` found."""
    left, right = padded([left for left, _, _ in start.promising]), padded([[right] for _, right, _ in start.promising])
    goals = np.array([goal for _, _, goal in start.promising], like.goal.dtype)
    return recount(replace(like, antecedents=left, consequents=right, goal=goals), start.plan.cohort, rows)


def at_best_thresholds(rules: MinedRules, plan: Plan, rows: Rows | None) -> MinedRules:
    """The rules of `plan` with their thresholds moved, and counted on `rows`. New conditions follow the old ones."""
    found = _tuned(rules, plan.on_grid, _bars(rules, plan), plan, rows, _Settings(move=True))
    columns, cuts, rising = plan.on_grid[rules.antecedents].transpose(2, 0, 1)
    moved = (columns >= 0) & (found.cuts != cuts)
    keys, places = np.unique((2 * (columns * N_CODES + found.cuts) + rising)[moved], return_inverse=True)
    new = (plan.grid.condition(key // 2 // N_CODES, key // 2 % N_CODES, key % 2) for key in keys.tolist())
    antecedents = rules.antecedents.copy()
    antecedents[moved] = len(rules.conditions) + places
    return recount(replace(rules, conditions=(*rules.conditions, *new), antecedents=antecedents), plan.cohort, rows)


def ranges_of(rules: MinedRules, plan: Plan) -> list[tuple[ThresholdRange, ...]]:
    """For each threshold of each rule, the lowest and highest that pass the bars and divide the patients as well."""
    grid, cohort = plan.grid, plan.cohort
    if not grid.features:
        return [()] * len(rules)
    rows_each = 1.0 if cohort.patients is None else cohort.n_rows / len(np.unique(cohort.patients))
    on_grid = grid.located(rules.conditions)
    found = _tuned(rules, on_grid, _bars(rules, plan), plan, None, _Settings(False, 1.0, _ABOUT_AS_WELL * rows_each))
    return [
        tuple(
            ThresholdRange(grid.features[column].name, *(grid.threshold(column, end, rising) for end in ends))
            for (column, _, rising), *ends in zip(*own, strict=True)
            if column >= 0
        )
        for own in zip(on_grid[rules.antecedents].tolist(), found.lowest.tolist(), found.highest.tolist(), strict=True)
    ]


def _bars(rules: RuleTable, plan: Plan) -> tuple[Any, Any]:
    """The support and confidence to aim for. They are floats, so what is found must still be checked exactly."""
    bars = plan.bars(rules)
    confidence = np.maximum(bars.confidence_top / bars.confidence_bottom, bars.lift_top / bars.lift_bottom)
    return bars.patients, confidence - 1e-12


def _tuned(
    rules: RuleTable | _Uncounted, on_grid: Rows, bars: Any, plan: Plan, rows: Rows | None, settings: _Settings
) -> _Tuned:
    """Run the kernel. `on_grid` locates the rules' conditions, and `bars` is the support and confidence to reach."""
    from plaindx.rules._grid_kernels import tune

    columns, cuts, rising = on_grid[rules.antecedents].transpose(2, 0, 1).copy()
    bits, fixed, consequents = _bitsets(rules, np.where(columns < 0, rules.antecedents, NO_ITEM), plan, rows)
    support, confidence = (np.full(len(cuts), bar, np.float64) for bar in bars)
    strides = np.maximum(1, rules.count // _ENOUGH_ROWS).astype(np.intp)
    arrays = _Rules(columns, rising > 0, fixed, consequents, support, confidence, strides)
    sets = np.empty((cuts.shape[1] + 2, bits.shape[1]), np.uint64)
    work = _Work(sets, np.empty((N_CODES, 2), np.int64), np.empty(N_CODES), np.empty(N_CODES, np.bool_), _n_log_n())
    tuned = _Tuned(cuts, np.zeros(cuts.shape), cuts.copy(), cuts.copy())
    tune(_arrays_of(plan.grid), bits, arrays, settings, work, tuned)
    return tuned


def _bitsets(rules: RuleTable | _Uncounted, unmoved: Side, plan: Plan, rows: Rows | None) -> tuple[Any, Rows, Rows]:
    """Bitsets over all of the cohort, of which the last is `rows`, and the `fixed` and `consequents` of `_Rules`."""
    conditions, left, right, known = sides_to_count(rules.conditions, unmoved, rules.consequents)
    bits = condition_bits(conditions, Patients(plan.cohort))
    if rows is not None:
        chosen = np.zeros(plan.cohort.n_rows, np.bool_)
        chosen[rows] = True
        bits[-1] = pack(chosen)
    return bits, np.hstack((left, known)).astype(np.intp), right.astype(np.intp)


def _arrays_of(grid: Grid) -> _GridArrays:
    return _GridArrays(grid.codes, grid.codes.view(np.uint64), grid.n_states, grid.prices)


@cache
def _n_log_n() -> Numbers:
    return n_log_n(2**14)
