"""All that is settled before a search, without looking at how findings relate to the outcome."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Rows
from plaindx.conditions.condition import Condition
from plaindx.conditions.table import RuleTable, n_items
from plaindx.counting.bitsets import n_words
from plaindx.rules.goals import Space, columns_kept_by_value, count_sides, spaces_of
from plaindx.rules.grid import NO_GRID, Grid, can_have_grid, grid_of
from plaindx.rules.items import Item, column_workers, items_of
from plaindx.rules.thresholds import Bars, Thresholds
from plaindx.study import Study

PAPER_MAX_ITEMS = 4
# A default search stays within these, so that it takes seconds at most and its rules fit in memory.
_MOST_ANTECEDENTS, _MOST_RULES, _MOST_WORDS = 1_000_000, 10_000_000, 2 * 10**10
_MOST_CONSEQUENT_WORDS = 5 * 10**7


@dataclass(frozen=True, eq=False)
class Plan:
    """The items, goals and thresholds of a search, with a cohort that remembers the states of the items' columns.

    `max_items` is the most items in a rule, both sides together, which Ordonez calls kappa. Each column of `grid` has
    two items, one for each side of a threshold that may move.
    """

    cohort: Cohort
    study: Study
    items: list[Item]
    spaces: list[Space]
    thresholds: Thresholds
    max_items: int
    grid: Grid = NO_GRID

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(item.condition for item in self.items)

    @cached_property
    def on_grid(self) -> Rows:
        """For each item, its column of the grid, its cut and its side, as `Grid.located` gives them."""
        return self.grid.located(self.conditions)

    @cached_property
    def blocks_of_items(self) -> list[dict[int, int]]:
        """For each goal, the block of each item that it keeps."""
        return [{item: at for at, block in enumerate(space.blocks) for item in block} for space in self.spaces]

    @property
    def max_consequents(self) -> int:
        return min(self.study.rules.max_consequents or self.max_items, self.max_items - 1)

    @cached_property
    def possible_rules(self) -> dict[int, int]:
        """The size of the search space by rule length, over all goals, whether or not a rule has any patient.

        Rules that differ only in their thresholds count as one.
        """
        return self.count_rules(lambda _: 1)

    def count_rules(self, times: Callable[[Item], int]) -> dict[int, int]:
        """The possible rules by length, with each item counted `times(item)` times."""
        by_length: Counter[int] = Counter()
        for space in self.spaces:
            for (left, right), count in count_sides(space, self.items, self.max_items, times).items():
                if left and 0 < right <= self.max_consequents:
                    by_length[left + right] += count
        return dict(sorted(by_length.items()))

    def bars(self, rules: RuleTable) -> Bars:
        """What each of these rules must reach on the rows that it was counted on. Its consequent is of `items`."""
        is_class = [self.items[item].direction is not None for item in rules.consequents[:, 0].tolist()]
        alone = np.array(is_class, np.bool_) & (n_items(rules.consequents) == 1)
        return self.thresholds.bars(rules.base_count, rules.base_total, alone, rules.n_rows)


def plan_search(cohort: Cohort, study: Study, names: Iterable[str] = ()) -> Plan:
    """The plan of a search over bins and levels.

    `names` are further columns of the table, which goals may name although they are not in `cohort`.
    """
    items, columns = items_of(cohort, study)
    spaces = spaces_of(items, study, [*cohort.columns, *names])
    return plan_of(replace(cohort, columns=columns), study, items, spaces)


def with_grid(plan: Plan, cohort: Cohort) -> Plan:
    """The plan of the short list, in which predictors that are numbers or scales have thresholds in place of bins.

    `cohort` is the one that `plan` was made from. A column keeps its bins or levels where the study speaks of them:
    through `cuts`, `negate` or a goal's `keep`.
    """
    study, by_value = plan.study, columns_kept_by_value(plan.study)
    settings = {name: study.column(name) for name in plan.cohort.columns if name not in by_value}
    free = [cohort[name] for name, own in settings.items() if own.role in (None, "predictor") and not own.negate]
    with column_workers(cohort):
        grid, columns = grid_of(list(filter(can_have_grid, free)), cohort.n_rows)
    if not grid.features:
        return plan
    by_column: dict[str, list[Item]] = {name: [] for name in plan.cohort.columns}
    for item in plan.items:
        by_column[item.condition.feature.name].append(item)
    for column, (feature, cut) in enumerate(zip(grid.features, grid.middles.tolist(), strict=True)):
        known, sides = int(grid.below[column, -1]), [(column, cut, rising) for rising in (False, True)]
        by_column[feature.name] = [
            Item(grid.condition(*side), grid.size(*side), known, n_thresholds=feature.n_states - 1) for side in sides
        ]
    items = [item for own in by_column.values() for item in own]
    cohort, spaces = replace(cohort, columns=plan.cohort.columns | columns), spaces_of(items, study, cohort.columns)
    return replace(plan, cohort=cohort, items=items, spaces=spaces, grid=grid)


def plan_of(cohort: Cohort, study: Study, items: list[Item], spaces: list[Space]) -> Plan:
    longest = max(2, *(len(space.blocks) for space in spaces))
    max_items = min(study.rules.max_items or PAPER_MAX_ITEMS, longest)
    plan = Plan(cohort, study, items, spaces, Thresholds.chosen(study.rules, cohort.n_rows), max_items)
    while study.rules.max_items is None and plan.max_items > 2 and not _is_modest(plan):
        plan = replace(plan, max_items=plan.max_items - 1)
    return plan


def _least_count(plan: Plan) -> int:
    """The fewest patients with which any rule could pass."""
    classes = [(item.size, item.known) for item in plan.items if item.direction is not None]
    count, known = np.array(classes, np.int64).reshape(-1, 2).T
    bars = plan.thresholds.bars(count, known, True, plan.cohort.n_rows)
    return int(bars.patients.min(initial=plan.thresholds.min_count(plan.cohort.n_rows)))


def _is_modest(plan: Plan) -> bool:
    """Whether the search is small enough to be a default: it takes seconds at most, and its rules fit in memory."""
    least, antecedents, consequents, rules = _least_count(plan), 0, 0, 0
    for space in plan.spaces:
        for (left, right), count in count_sides(space, plan.items, plan.max_items, lambda i: i.size >= least).items():
            antecedents += count * (right == 0 and left < plan.max_items)
            consequents += count * (left == 0 and right <= plan.max_consequents)
            rules += count * (left > 0 and 0 < right <= plan.max_consequents)
    words = n_words(plan.cohort.n_rows)
    few = antecedents <= _MOST_ANTECEDENTS and rules <= _MOST_RULES
    return few and antecedents * words <= _MOST_WORDS and consequents * words <= _MOST_CONSEQUENT_WORDS
