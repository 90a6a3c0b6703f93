"""Levels and classes that only a few patients have. They may identify somebody, so no model may learn them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from plaindx.cohort.columns import Category, Rows, recode
from plaindx.cohort.outcome import decoded
from plaindx.levels import Level, level_key, level_text, match_levels
from plaindx.study import ColumnSettings

FEWEST_PATIENTS = 5
OTHER_CLASSES = "(other)"
_GRADE = re.compile(r"-?\d\d?(\.\d)?")
_ANSWER = re.compile(r"-?\d{1,3}(\.\d\d?)?|yes|no|y|n|true|false|t|f|m|ja|nein|oui|non|s[ií]|unknown|none|(un)?checked")


def is_answer(level: Level) -> bool:
    """Whether the level is one that any form offers, such as yes, no or a short code, and so describes nobody."""
    return bool(_ANSWER.fullmatch(level_key(level)))


def patients_per_level(column: Category, patients: Rows | None) -> Any:
    """For each level, the patients who have it in any of their rows."""
    if patients is None:
        return column.counts()
    size = len(column.levels) + 1
    return np.bincount(np.unique(patients * size + column.codes) % size, minlength=size)[1:]


def _are_few(counts: Any) -> Any:
    """In a table of under 50 patients fewer will do, since hardly any level would be left. One never does."""
    return counts < min(max(2, int(counts.sum()) // 10), FEWEST_PATIENTS)


def tell_of_few(counts: Any, totals: Any) -> Any:
    """Whether so few of `totals` patients are outside `counts` that a rule about the rest would describe those few."""
    return totals - counts < np.minimum(FEWEST_PATIENTS, totals // 10)


def _named(column: Category, levels: Iterable[Level]) -> Any:
    places = [place for place in match_levels(tuple(levels), column.levels) if place is not None]
    return np.isin(np.arange(len(column.levels)), places)


def rare_levels(whole: Category, studied: Category, patients: Rows | None, settings: ColumnSettings) -> Any:
    """For each level of a column, whether to drop it. `studied` is its development rows, and `patients` theirs.

    The steps of a scale stay, since the worst grade must not count as unknown. So do the levels that the study
    lists, and those that a file declares and no row has.
    """
    rare = _are_few(patients_per_level(studied, patients))
    if not rare.any() or settings.levels or whole.recorded:
        return rare & False
    are_grades = all(_GRADE.fullmatch(level_key(level)) for level in whole.levels)
    is_scale = len(whole.levels) > 2 and (whole.ordered or are_grades)
    return rare & (not is_scale) & ~_named(whole, settings.codes.values()) & (whole.counts() > 0)


def without_levels(column: Category, dropped: Any) -> Category:
    """The column with these levels missing, and gone from its list."""
    levels = tuple(level for level, is_dropped in zip(column.levels, dropped, strict=True) if not is_dropped)
    return replace(column, codes=recode(column.codes, (~dropped).cumsum() * ~dropped, len(levels)), levels=levels)


def without_rare_classes(whole: Category, studied: Rows, patients: Rows | None, settings: ColumnSettings) -> Category:
    """A target whose rare classes are pooled as one, or are missing if even together they are too few.

    The commonest class stays, and so do those that the study names. `patients` belongs to the rows `studied`.
    """
    counts = patients_per_level(whole.take(studied), patients)
    rare = _are_few(counts) & ~_named(whole, decoded((*(settings.positive or ()), *settings.must_not_miss), settings))
    rare[counts.argmax()] = False
    stands_alone = np.count_nonzero(counts[~rare]) < 2  # Without the rare classes, there is nothing to tell apart.
    if settings.positive or (stands_alone and np.count_nonzero(counts) == 2):
        # They are only the other side of the question then, which a plain "yes" or "no" names without describing it.
        rare &= ~np.array(list(map(is_answer, whole.levels)))
    if not rare.any():
        return whole
    common = without_levels(whole, rare)
    if counts[rare].sum() < (1 if settings.positive or stands_alone else FEWEST_PATIENTS):
        return common
    levels = (*map(level_text, common.levels), OTHER_CLASSES)
    codes = recode(whole.codes, np.where(rare, len(levels), (~rare).cumsum()), len(levels))
    return replace(whole, codes=codes, levels=levels, ordered=False)
