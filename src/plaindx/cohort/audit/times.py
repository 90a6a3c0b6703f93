"""Follow-up times and later events under headings that say nothing, told by their values."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from plaindx.cohort.audit.chance import match_by_level
from plaindx.cohort.columns import Category, Column, Numbers

_FEWEST = 15
_SAME_MEASURE = 0.8  # The rank correlation from which a number is taken for another measure of a time.
_SCALE_TOPS = (1, 100)  # Probabilities and percentages end here, and are shaped like a follow-up time too.


def is_shaped_like_follow_up(numbers: Numbers, is_case: Any, is_other: Any, ages: Sequence[Numbers]) -> bool:
    """Whether these could be the times until each case's event, and until the others' follow-up ended.

    Events happen from the first day on, and all through the study. The others are followed for longer, up to the
    study's end, whatever their age. A marker that is low in cases seldom comes so near zero, and its high values
    thin out.
    """
    known = numbers == numbers
    if not np.fmin.reduce(numbers) >= 0 or known.mean() < 0.95:
        return False
    cases, others = np.sort(numbers[is_case & known]), np.sort(numbers[is_other & known])
    if min(len(cases), len(others)) < _FEWEST or cases[len(cases) // 2] > 0.75 * others[len(others) // 2]:
        return False
    if any(0.97 * top <= others[-1] <= top for top in _SCALE_TOPS) or len(np.unique(cases)) < min(20, 0.6 * len(cases)):
        return False
    end = float(np.quantile(others, 0.99))
    (early, typical, last), (middle, late) = np.quantile(cases, (0.1, 0.5, 1)), np.quantile(others, (0.5, 0.9))
    from_the_start = early <= 0.2 * end and early <= 0.5 * typical and last >= 0.5 * end
    to_the_end = middle >= 0.25 * end and late >= 0.68 * end
    of_others = np.where(is_other, numbers, np.nan)
    by_chance = 2 / np.sqrt(len(others))
    return bool(from_the_start and to_the_end) and all(
        abs(rank_correlation(of_others, age)) < 0.2 + by_chance for age in ages
    )


def follows_times(column: Column, times: Sequence[Numbers]) -> bool:
    """Whether the column is tied to these follow-up times or stays as only something that happened during them is."""
    if not isinstance(column, Category):
        numbers = column.numbers
        return any(rank_correlation(numbers, time) >= _SAME_MEASURE or _lies_within(numbers, time) for time in times)
    if len(column.levels) != 2:
        return False
    # A flag of a second event says whether the time until that event is the shorter one.
    for first, second in permutations(times[:6], 2):
        known = column.known & ~np.isnan(first + second)
        is_shorter = (first < second)[known]
        if is_shorter.sum() >= _FEWEST and (first == second)[known].mean() >= 0.2:
            match = match_by_level(column.codes[known], is_shorter.astype(np.int32))
            if match.share >= 0.8 and match.evidence > _FEWEST:
                return True
    return False


def _lies_within(numbers: Numbers, time: Numbers) -> bool:
    """Whether the number never exceeds its own patient's time, although it often exceeds those of others.

    The time of an event is missing without one, or else equals the whole time. That of a visit is neither.
    """
    known = ~np.isnan(numbers + time)
    own, whole = numbers[known], time[known]
    if len(own) < _FEWEST or (own > whole).any() or not (known.mean() < 0.9 or (own == whole).mean() >= 0.2):
        return False
    # The number of patients who would exceed their time, if the times were shuffled among them.
    return bool(np.sort(whole).searchsorted(own).sum() / len(own) >= 10)


def rank_correlation(first: Numbers, second: Numbers) -> float:
    """Spearman's, over the rows that have both. 0 if they are too few to tell."""
    known = ~np.isnan(first + second)
    ranks: list[Any] = []
    for numbers in (first[known], second[known]):
        ordered = np.sort(numbers)
        if len(ordered) < 30 or ordered[0] == ordered[-1]:
            return 0.0
        ranks.append(ordered.searchsorted(numbers) + ordered.searchsorted(numbers, "right"))
    return float(np.corrcoef(ranks)[0, 1])
