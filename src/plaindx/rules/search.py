"""A plan becomes the table of every rule that passes its thresholds."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from plaindx.cohort.columns import Rows
from plaindx.conditions.bits import Patients, condition_bits
from plaindx.conditions.table import Side
from plaindx.counting.tasks import run, workers
from plaindx.rules.branches import Branch, Search, branches_of, refuse_rules, search_branch
from plaindx.rules.choices import choices_of, why_empty
from plaindx.rules.layout import Outcomes, antecedents_of, layout_of, outcomes_of
from plaindx.rules.mined import MinedRules
from plaindx.rules.plan import Plan

_THREADED_RULES = 50_000


class _Goal(NamedTuple):
    place: int
    search: Search
    items: Side
    outcomes: Outcomes


def search(plan: Plan, rows: Rows | None = None, label: str | None = "Searching rules") -> MinedRules:
    """The rules of `rows`, or of all rows: by goal, then antecedent in dictionary order, then consequent."""
    n_rows = Patients(plan.cohort, rows).n_rows
    goals = _goals(plan, rows, n_rows)
    tasks = [(place, branch) for place, goal in enumerate(goals) for branch in branches_of(goal.search)]
    results = run(_search_task, [goal.search for goal in goals], tasks, label=label, remote=rows is None)
    pieces = [(goals[place], piece) for (place, _), found in zip(tasks, results, strict=True) for piece in found]
    n_rules = sum(len(piece) for _, piece in pieces)
    refuse_rules(n_rules)
    del results
    rules = _table(plan, pieces, n_rows, "" if n_rules else why_empty(choices_of(plan), any_passes=False))
    return _without_repeats(rules) if _share_consequents(goals) else rules


def _search_task(searches: list[Search], task: tuple[int, Branch]) -> list[Any]:
    return search_branch(searches[task[0]], task[1])


def _goals(plan: Plan, rows: Rows | None, n_rows: int) -> list[_Goal]:
    """The plan's goals made ready to search, without those that have no usable item for one side of a rule."""
    layout = layout_of(plan, rows)
    outcomes = [outcomes_of(plan, space, layout, n_rows) for space in plan.spaces]
    least = min(int(outcome.bars.patients.min(initial=n_rows + 1)) for outcome in outcomes)
    tried = [place for place, item in enumerate(plan.items) if item.in_antecedent and item.size >= least]
    bits = condition_bits([plan.conditions[item] for item in tried], layout.patients)
    row_of = {item: row for row, item in enumerate(tried)}
    goals = []
    for place, (space, outcome) in enumerate(zip(plan.spaces, outcomes, strict=True)):
        antecedents, items = antecedents_of(plan, space, bits, row_of, layout)
        if len(antecedents.bits) and len(outcome.sides):
            goals.append(
                _Goal(place, Search(antecedents, outcome.tree, outcome.bars, plan.max_items, least), items, outcome)
            )
    return goals


def _table(plan: Plan, pieces: list[tuple[_Goal, Any]], n_rows: int, reason: str) -> MinedRules:
    lengths = np.array([len(piece) for _, piece in pieces], np.intp)
    n_rules, width = lengths.sum(), max([1, *(goal.outcomes.sides.shape[1] for goal, _ in pieces)])
    left, right = np.empty((n_rules, plan.max_items - 1), np.int32), np.empty((n_rules, width), np.int32)
    count, covered, base_count, base_total = counts = np.empty((4, n_rules), np.int64)
    goal_of = np.array([goal.place for goal, _ in pieces], np.min_scalar_type(len(plan.spaces))).repeat(lengths)
    with workers(jobs=1 if n_rules < _THREADED_RULES else None):
        run(_unpack, (pieces, (left, right, counts)), list(enumerate((lengths.cumsum() - lengths).tolist())))
    arrays = left, right, count, covered, base_count, base_total
    return MinedRules(plan.conditions, *arrays, n_rows, reason=reason, goal=goal_of, study=plan.study)


def _unpack(shared: tuple[list[Any], Any], task: tuple[int, int]) -> None:
    """Copy one piece of the kernel's output into the table and drop the piece, so that no rule is held twice."""
    from plaindx.rules._kernels import unpack

    (pieces, table), (place, start) = shared, task
    (goal, piece), pieces[place] = pieces[place], None
    unpack(piece, goal.items, (goal.outcomes.sides, goal.outcomes.base_count, goal.outcomes.base_total), table, start)


def _share_consequents(goals: list[_Goal]) -> bool:
    singles = [item for goal in goals for item in goal.outcomes.sides[: goal.search.tree.children[0], 0].tolist()]
    return len(set(singles)) < len(singles)


def _without_repeats(rules: MinedRules) -> MinedRules:
    """Keep a rule that several goals found only under the first of them."""
    sides = pl.DataFrame(np.hstack((np.sort(rules.antecedents), np.sort(rules.consequents))), orient="row")
    return rules.take(sides.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy())
