"""The short list: productive rules that repeat no other, with a share for every target and direction."""

from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.cohort.rare import tell_of_few
from plaindx.conditions.recount import parts_that_fit, recount
from plaindx.conditions.table import NO_ITEM, distinct_sides, n_items, padded
from plaindx.rules.choices import TOO_FEW, choices_of, why_empty
from plaindx.rules.evidence import EXPLORATORY, Evidence, one_row_each, tiers, weigh
from plaindx.rules.items import ILL, MIXED
from plaindx.rules.mined import SIGNIFICANT, UNINTERESTING, MinedRules
from plaindx.rules.plan import Plan
from plaindx.rules.search import search
from plaindx.rules.tuning import Start, at_best_thresholds, promising_rules, start_of

MAX_LISTED = 200
_MOST_EXPLORATORY = 10  # In each share.
_POOL = 3  # Candidates for each place, since some turn out to be redundant.
_TUNED_POOL = 2
_SLACK = 3.0  # A rule keeps its first thresholds only if the tuned ones raise the logarithm of its q by this much.
_DEEPEST = 10  # An antecedent of k items has 2^k subsets.


class Selection(NamedTuple):
    """`evidence` is that of `listed`. `n_by_tier` counts all productive rules, listed or not."""

    listed: MinedRules
    evidence: Evidence
    n_by_tier: list[int]


def select_from(plan: Plan, rows: Rows | None, mined: MinedRules | None = None) -> Selection:
    """The short list that `rows` alone give, or all rows. The best comes first: the smallest q.

    `mined` saves searching again, where the plan has no grid and has been searched on these rows.
    """
    tested = one_row_each(plan.cohort, plan.study.design.seed, rows)
    start = start_of(plan, rows)
    if mined is None:
        mined = search(start.plan, rows, label="Searching thresholds" if rows is None else None)
    rules, evidence = _productive(mined, weigh(mined, plan, tested))
    if plan.grid.features:
        rules, evidence = _with_thresholds_moved(rules, evidence, start, plan, (rows, tested))
    candidates = _Candidates.of(rules, plan, evidence)
    pool = candidates.best(_POOL)
    pool = pool[_are_new(rules.take(pool), plan, rows)]
    is_any_new = len(pool) > 0
    if rows is None and plan.study.rules.min_support is None:  # A fold's rules are never shown.
        pool = pool[~tell_of_few(rules.base_count[pool], rules.base_total[pool])]
    listed = pool[candidates.take(pool).best(1)]
    listed = listed[_best_first(rules.take(listed), evidence.log_q[listed], plan)]
    n_by_tier = np.bincount(evidence.tier, minlength=EXPLORATORY + 1).tolist()
    reason = ""
    if not len(listed):
        reason = TOO_FEW if is_any_new else why_empty(choices_of(plan), any_passes=len(mined) > 0)
    return Selection(replace(rules.take(listed), reason=reason), evidence.take(listed), n_by_tier)


def _productive(rules: MinedRules, evidence: Evidence) -> tuple[MinedRules, Evidence]:
    productive = np.flatnonzero(evidence.log_q < np.inf)
    return rules.take(productive), evidence.take(productive)


def _with_thresholds_moved(
    rules: MinedRules, evidence: Evidence, start: Start, plan: Plan, on: tuple[Rows | None, Rows | None]
) -> tuple[MinedRules, Evidence]:
    """The best rules and the promising ones are tuned. Each takes the place of its first form, so none is there twice.

    `on` has the rows that are counted, and those that are tested.
    """
    (rows, tested), n_mined = on, len(rules)
    best = _Candidates.of(rules, plan, evidence).best(_TUNED_POOL)
    rules = rules.followed_by(promising_rules(start, rules, rows))
    log_p, log_q = (np.append(logs, np.full(len(rules) - n_mined, np.inf)) for logs in evidence[:2])
    best = best[(plan.on_grid[rules.antecedents[best], 0] >= 0).any(axis=1)]
    tried = np.union1d(best, _first_places(rules, n_mined))
    tuned = at_best_thresholds(rules.take(tried), start.plan, rows)
    parts = [weigh(tuned.take(part), plan, tested) for part in parts_that_fit(tuned.antecedents, tuned.n_rows)]
    # Rounded, so that two rules that read one table from its two sides tie exactly.
    new_p, new_q, _ = (np.concatenate(values).round(8) for values in zip(*parts, strict=True))
    better = plan.bars(tuned).passed_by(tuned.count, tuned.covered) & (new_q < log_q[tried] + _SLACK)
    places = np.arange(len(rules))
    places[tried[better]] = len(rules) + np.flatnonzero(better)
    log_p, log_q = np.append(log_p, new_p)[places], np.append(log_q, new_q)[places]
    return _productive(rules.followed_by(tuned).take(places), Evidence(log_p, log_q, tiers(log_q)))


def _first_places(rules: MinedRules, start: int) -> Rows:
    """For each rule from `start` on, the place of the first rule with the same two sides. All those are short."""
    short = np.flatnonzero(n_items(rules.antecedents) + n_items(rules.consequents) <= 3)
    _, kinds = distinct_sides(np.hstack((np.sort(rules.antecedents[short]), rules.consequents[short])))
    return short[np.unique(kinds, return_index=True)[1]][kinds[short >= start]]


def _best_first(rules: MinedRules, log_q: Numbers, plan: Plan) -> Rows:
    """The two sides of one threshold are often equally strong. The side that means illness then comes first."""
    later = [
        direction_of(rules.consequents[rule].tolist(), plan) != ILL
        and any(condition.feature.name in plan.grid.places for condition in rules.antecedent(rule))
        for rule in range(len(rules))
    ]
    return np.lexsort((np.array(later, np.bool_), log_q))


def direction_of(items: list[int], plan: Plan) -> str:
    """Ill or healthy where all the targets in a consequent agree, and mixed otherwise."""
    directions = {plan.items[item].direction for item in items if item != NO_ITEM} - {None}
    return (directions.pop() if len(directions) == 1 else None) or MIXED


class _Candidates(NamedTuple):
    """Each single consequent item has a share of the list, as have longer consequents by direction and class."""

    share: Any
    score: Any
    tier: Any

    @classmethod
    def of(cls, rules: MinedRules, plan: Plan, evidence: Evidence) -> "_Candidates":
        _, log_q, tier = evidence
        sides, places = distinct_sides(rules.consequents)
        single = n_items(sides) == 1
        keys = [
            str(side[0]) if alone else direction_of(side, plan)
            for side, alone in zip(sides.tolist(), single, strict=True)
        ]
        classes = rules.classes()
        share = 2 * np.unique(keys, return_inverse=True)[1][places] + (classes == SIGNIFICANT)
        return cls(share, np.where(classes == UNINTERESTING, log_q + 1e9, log_q), tier)

    def take(self, places: Rows) -> "_Candidates":
        return _Candidates(*(values[places] for values in self))

    def best(self, times: int) -> Rows:
        """`times` the places on the list: half dealt out to the shares in turn, and the rest by score."""
        order = _stable_order(self.score)
        share = self.share[order].astype(np.min_scalar_type(self.share.max(initial=0)))
        by_share, counts = np.argsort(share, kind="stable"), np.bincount(share)
        rank = np.empty(len(order), np.intp)
        rank[by_share] = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
        eligible = np.flatnonzero((self.tier[order] != EXPLORATORY) | (rank < times * _MOST_EXPLORATORY))
        turns = -(-MAX_LISTED // (2 * max(1, int(np.count_nonzero(counts))))) * times
        dealt_first = eligible[np.argsort(np.minimum(rank[eligible], turns), kind="stable")]
        return order[np.sort(dealt_first[: times * MAX_LISTED])]


def _stable_order(scores: Any) -> Rows:
    """As a stable sort gives, at the speed of an unstable one: ties go by place."""
    order = np.argsort(scores)
    ordered = scores[order]
    runs = np.concatenate(([0], np.cumsum(ordered[1:] != ordered[:-1])))[: len(order)]
    return np.sort(runs * len(order) + order) % max(1, len(order))


def _are_new(rules: MinedRules, plan: Plan, rows: Rows | None) -> Any:
    """Whether each rule beats every rule with fewer of its items, and selects other patients than those before it."""
    tested = plan.cohort.patients is None  # The base rate and the rules one item shorter were beaten on these rows.
    sides = [[item for item in side if item != NO_ITEM] for side in rules.antecedents.tolist()]
    subsets = [(rule, part) for rule, side in enumerate(sides) for part in _parts(side, tested)]
    owner = np.array([rule for rule, _ in subsets], np.intp)
    general = recount(replace(rules.take(owner), antecedents=padded([part for _, part in subsets])), plan.cohort, rows)
    beaten = general.count * rules.covered[owner] >= rules.count[owner] * general.covered
    new = np.bincount(owner[beaten], minlength=len(rules)) == 0
    new[_twins(rules, new, plan, rows)] = False
    return new


def _parts(side: list[int], tested: bool) -> list[tuple[int, ...]]:
    sizes = range(tested, len(side) - tested) if len(side) <= _DEEPEST else (0, 1, 2, len(side) - 1)
    return [part for size in sizes for part in combinations(side, size)]


def _twins(rules: MinedRules, kept: Any, plan: Plan, rows: Rows | None) -> Rows:
    """The rules that say the same of the same patients as an earlier one that is kept."""
    alike: dict[tuple[Any, ...], list[int]] = {}
    for rule in np.flatnonzero(kept).tolist():
        alike.setdefault(
            (*sorted(rules.consequents[rule].tolist()), rules.count[rule], rules.covered[rule]), []
        ).append(rule)
    pairs = np.array([pair for group in alike.values() for pair in combinations(group, 2)], np.intp).reshape(-1, 2)
    joined = np.hstack((rules.antecedents[pairs[:, 0]], rules.antecedents[pairs[:, 1]]))
    both = recount(replace(rules.take(pairs[:, 1]), antecedents=joined), plan.cohort, rows)
    return pairs[both.covered == rules.covered[pairs[:, 1]], 1]
