"""What the user's settings cost a score, and how many cards were tried before it."""

from collections.abc import Iterator

from plaindx.document.formats import interval, listed, plural, signed
from plaindx.document.names import Names
from plaindx.document.task import Task

_STEERING = {
    "max_lines": "a limit on lines",
    "max_points": "a limit on points",
    "max_findings": "a limit on findings",
    "require": "requiring",
    "direction": "a fixed direction for",
    "cuts": "given thresholds for",
}


def steering_sentences(task: Task, whose: str = "Your", *, card_only: bool = False) -> Iterator[str]:
    """About the card and, unless `card_only`, a recommended detailed score. `whose` starts each cost's sentence."""
    stage, names = task.stage, task.subject.names
    costs = {"card": stage.card.steering if stage.card else None, "points score": None if card_only else stage.steering}
    for score, found in costs.items():
        if found and found.cost and (gap := found.cost.estimate):
            cost = f"changed its AUC by {interval(gap, signed, 3)}" if gap.low or gap.high else "cost it nothing"
            yield f"{whose} settings for the {score} ({_settings(names, found.settings)}) {cost}."
    if tried := names.study.design.variants_tried:
        yield (
            f"These settings were chosen after seeing the results of {plural(tried, 'earlier card')}. Choices made "
            "after seeing results flatter them, and no figure here allows for that."
        )


def _settings(names: Names, keys: list[str]) -> str:
    """`a limit on lines; requiring Age; given thresholds for 11 columns`, from keys such as "columns.age.require"."""
    columns: dict[str, list[str]] = {}
    for key in keys:
        section, _, setting = key.rpartition(".")
        columns.setdefault(setting, []).extend(names.columns(section.split(".", 1)[1:]))
    whose = {setting: plural(len(own), "column") if len(own) > 2 else listed(own) for setting, own in columns.items()}
    return "; ".join(f"{_STEERING[setting]} {own}".rstrip() for setting, own in whose.items())
