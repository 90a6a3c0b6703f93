"""The constraints of one search: which items it keeps, and which of them may not meet in a rule."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError, suggest
from plaindx.levels import Level, level_text, match_levels, number_text
from plaindx.rules.items import Item
from plaindx.study import Study
from plaindx.study.rules import Goal

ONLY_GOAL = "all"
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_INTERVAL = re.compile(rf">={_NUMBER}|(?:{_NUMBER}to)?<{_NUMBER}")


class Space(NamedTuple):
    """A goal's items, in blocks: a rule holds at most one item of a block, which is a group or else a column."""

    name: str
    blocks: list[list[int]]


def spaces_of(items: list[Item], study: Study, names: Iterable[str]) -> list[Space]:
    """The items and blocks of each of the study's goals, or of one goal that keeps everything if it has none.

    A goal may name the columns in `names`, and those that the study names.
    """
    known = dict.fromkeys([*names, *study.columns])
    spaces = []
    for name, goal in (study.rules.goals or {ONLY_GOAL: Goal.model_construct(keep={})}).items():
        try:
            spaces.append(Space(name, _blocks(items, goal, study, known)))
        except PlaindxError as error:
            raise PlaindxError(f"rules.goals.{name}: {error}") from None
    return spaces


def count_sides(
    space: Space, items: list[Item], max_items: int, times: Callable[[Item], int] = lambda _: 1
) -> dict[tuple[int, int], int]:
    """How many rules can be formed, by the lengths of their antecedent and consequent, either of which may be 0.

    These are the coefficients of the product over blocks of (1 + a x + c y), for a block's a antecedent and c
    consequent items. Each item counts `times(item)` times.
    """
    ways = {(0, 0): 1}
    for block in space.blocks:
        members = [items[item] for item in block]
        n_left = sum([times(item) for item in members if item.in_antecedent])
        n_right = sum([times(item) for item in members if item.in_consequent])
        for (left, right), count in list(ways.items()):
            if n_left and left + right < max_items:
                ways[left + 1, right] = ways.get((left + 1, right), 0) + count * n_left
            if n_right and left + right < max_items:
                ways[left, right + 1] = ways.get((left, right + 1), 0) + count * n_right
    return ways


def columns_kept_by_value(study: Study) -> set[str]:
    """The columns of which some goal keeps certain bins or levels, by naming them or their group."""
    named = set()
    for goal in study.rules.goals.values():
        keys = {key for key, values in goal.keep.items() if values}
        named |= keys | {name for name, column in study.columns.items() if str(column.group) in keys}
        named |= {name for group, names in (goal.groups or {}).items() if group in keys for name in names}
    return named


def _blocks(items: list[Item], goal: Goal, study: Study, known: dict[str, None]) -> list[list[int]]:
    declared = {name: str(column.group) for name, column in study.columns.items() if column.group is not None}
    groups = declared if goal.groups is None else _own_groups(goal.groups, known)
    wanted = _wanted(goal, [declared, groups], known)
    kept: dict[str, set[int]] = {}
    blocks: dict[tuple[bool, str], list[int]] = {}
    for place, item in enumerate(items):
        feature, column = item.condition.feature, item.condition.column
        if feature.name in wanted:
            if feature.name not in kept:
                kept[feature.name] = _kept_states(feature, wanted[feature.name])
            if not kept[feature.name].issuperset(item.condition.states):
                continue
        elif wanted.get(column) == ():
            continue
        blocks.setdefault((column in groups, groups.get(column, column)), []).append(place)
    return list(blocks.values())


def _own_groups(groups: dict[str, tuple[str, ...]], known: dict[str, None]) -> dict[str, str]:
    group_of = {name: group for group, names in groups.items() for name in names}
    for name in group_of:
        if name not in known:
            raise PlaindxError(f"groups names {name!r}, which is no column that rules use. {suggest(name, known)}")
    return group_of


def _wanted(goal: Goal, groupings: list[dict[str, str]], known: dict[str, None]) -> dict[str, tuple[Level, ...]]:
    """The bins or levels that the goal keeps, by column. A column's own entry in `keep` wins over its group's."""
    wanted: dict[str, tuple[Level, ...]] = {}
    for key, values in goal.keep.items():
        members = [name for groups in groupings for name, group in groups.items() if group == key]
        if key not in known and not members:
            choices = [*known, *(group for groups in groupings for group in groups.values())]
            raise PlaindxError(
                f"keep names {key!r}, which is no column or group that rules use. {suggest(key, choices)}"
            )
        wanted |= dict.fromkeys(members, values)
    return wanted | {key: values for key, values in goal.keep.items() if key in known}


def _kept_states(feature: Feature, wanted: tuple[Level, ...]) -> set[int]:
    if feature.cuts is not None:
        return {state for value in wanted for state in _bins_within(feature, level_text(value))}
    places = match_levels(wanted, feature.levels)
    if None in places:
        absent = level_text(wanted[places.index(None)])
        hint = suggest(absent, feature.state_names)
        raise PlaindxError(f"keep asks for {absent!r}, which is no level of {feature.name!r}. {hint}")
    return {place for place in places if place is not None}


def _bins_within(feature: Feature, text: str) -> list[int]:
    match, cuts = _INTERVAL.fullmatch(text.replace(" ", "").replace("≥", ">=")), feature.cuts or ()
    if match is None or any(edge and float(edge) not in cuts for edge in match.groups()):
        first = number_text(cuts[0])
        raise PlaindxError(
            f"keep asks for {text!r} in {feature.name!r}, whose cuts are [{', '.join(map(number_text, cuts))}]. "
            f'Write an interval that ends at cuts, such as "< {first}" or ">= {first}", or set the column\'s cuts.'
        )
    low, high = float(match[1] or match[2] or -math.inf), float(match[3] or math.inf)
    return [state for state, (start, end) in enumerate(feature.bins) if low <= start and end <= high]
