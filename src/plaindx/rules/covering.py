"""The rules of a rule list: mine candidates once, then take them one at a time, each for the patients left."""

import math
from typing import Any

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import code_type
from plaindx.cohort.outcome import Classes
from plaindx.conditions.bits import Patients, condition_bits
from plaindx.conditions.condition import Condition
from plaindx.conditions.table import NO_ITEM, Side
from plaindx.counting.bitsets import grouped_rows
from plaindx.counting.tasks import run
from plaindx.rules.candidates import candidate_plan, n_log_n
from plaindx.rules.search import search

# In log likelihood: the charge per unit of doubt left among a rule's patients, the charge for a rule and for each
# further condition, and what each condition must gain by itself. `best_candidate` explains how they are used.
_DOUBT_PRICE, _RULE_PRICE, _CONDITION_PRICE, _OWN_PRICE = 0.6, 2.0, 5.0, 3.0
_CLASS_PRICE = 0.5  # What any division gains by chance, for each class beyond the second.
_TAUGHT_DISCOUNT = 0.5  # A teacher's answers hold less noise than outcomes do, so a smaller gain can be believed.
_TASK_WORDS = 10**6


def cover(
    cohort: Cohort, labels: Classes, n_classes: int, max_conditions: int, max_rules: int
) -> list[tuple[Condition, ...]]:
    """The rules in order. `labels` has a row per patient: their class, or several that are drawn from a teacher."""
    n_copies, y = labels.shape[1], labels.ravel()
    by_class, weights = np.bincount(y, minlength=n_classes), n_log_n(len(y))
    plan = candidate_plan(cohort, labels, by_class, weights, max_conditions)
    candidates = _distinct(search(plan, label=None).antecedents)
    rows, starts = grouped_rows(y.astype(code_type(n_classes)), by_class, None)
    both = condition_bits([*plan.conditions, *(c.negated() for c in plan.conditions)], Patients(plan.cohort, rows))
    meeting, failing, left = both[: len(plan.items)], both[len(plan.items) : -1], both[-1].copy()
    step = max(1, _TASK_WORDS // len(left))
    parts = [candidates[start : start + step] for start in range(0, len(candidates), step)]
    n_present = max(2, int(np.count_nonzero(by_class)))
    doubt, luck = _DOUBT_PRICE * math.log2(n_present), _CLASS_PRICE * (n_present - 2)
    scale = 1.0 if n_copies == 1 else n_copies * _TAUGHT_DISCOUNT
    least = float(plan.thresholds.min_count(len(y)))
    prices = doubt, scale * (_RULE_PRICE + luck), scale * _CONDITION_PRICE, scale * (_OWN_PRICE + luck), least
    rules: list[tuple[Condition, ...]] = []
    while parts and len(rules) < max_rules:
        found = run(_best_of, ((meeting, failing, starts.astype(np.uint64), left), weights, prices), parts)
        part = max(range(len(parts)), key=lambda place: found[place][1])
        if (best := found[part][0]) < 0:
            break
        items = [item for item in parts[part][best] if item != NO_ITEM]
        rules.append(tuple(plan.conditions[item] for item in items))
        left = left & ~np.bitwise_and.reduce(meeting[items])
    return rules


def _best_of(shared: tuple[Any, ...], candidates: Side) -> tuple[int, float]:
    from plaindx.rules._list_kernels import best_candidate

    return best_candidate(*shared, candidates)


def _distinct(sides: Side) -> Side:
    """The antecedents without repeats. Equal ones must stand next to each other, as the search leaves them."""
    new = np.zeros(len(sides), np.bool_)
    new[:1] = True
    for items in sides.T:
        new[1:] |= items[1:] != items[:-1]
    return sides.compress(new, axis=0)
