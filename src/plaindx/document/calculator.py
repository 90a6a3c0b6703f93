"""The calculator: one form for every target and stage, and all that it says."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from plaindx.document.blocks import Interactive, Paragraph, Section, Text, code
from plaindx.document.calculator_data import Field, model_data
from plaindx.document.formats import signs
from plaindx.document.names import Names
from plaindx.document.predictions import meant_for
from plaindx.levels import level_key, number_text
from plaindx.prediction.predictor import Predictor
from plaindx.results.analysis import Results, TargetResult
from plaindx.schema.record import Bounds

_MOST_FIELDS, _MOST_BYTES = 100, 500_000
_SCRIPTS = ("inference.js", "effects.js", "calculator.answer.js", "calculator.js")

# The scripts fill in what stands in braces.
_WORDS = {
    "advice": "Enter what is known, and leave the rest blank. Nothing leaves this page. For research only.",
    "needsScript": "The calculator needs JavaScript. All else in this report can be read without it.",
    "clear": "Clear",
    "notANumber": "Enter a number, without its unit.",
    "twoReadings": "Write {whole} or {decimal}.",
    "missingCode": "The study’s code for missing.",
    "suspect": "This looks like a code for “not known”. Leave the field blank.",
    "correct": "Correct the marked entry to see an answer.",
    "tooLarge": "The network is too large to work out here with so much left blank.",
    "probability": "Probability of {name}",
    "nothingEntered": "Nothing that this model uses is entered, so this is only how common it is. It is no diagnosis.",
    "stage": "From the model of the stage “{stage}”.",
    "reached": "At or above the threshold of {threshold}: the model calls this {name}.",
    "notReached": "Below the threshold of {threshold}.",
    "total": "Total points: {total}",
    "roughTotal": "Total points: about {total} (some findings are unknown)",
    "card": "By the card",
    "mustNotMiss": "Do not miss",
    "flagged": "Do not miss {name}: its probability of {probability} reaches the threshold of {threshold}.",
    "for": "For: ",
    "against": "Against: ",
    "moved": "What moved the odds of {name}",
    "next": "What would tell most next",
    "nextByCost": "What would tell most next, for its cost",
    "noChange": "No single missing finding would change the probability.",
    "doubt": "On average it would remove {share} of the remaining doubt.",
    "range": "Its result would put the probability between {lowest} and {highest}.",
    "statusOnly": "The model counts only whether it was measured, and not its result.",
    "cost": "It costs {cost}.",
}


class Entry(NamedTuple):
    """A field as the form shows it.

    Attributes:
        place: Its place among the fields that the scripts know.
        label: Its name, with its unit.
        hints: Small print, such as its usual range.
        choices: What a list offers after `blank`, or None if a number is typed.
        blank: What a list calls having no value.
        may_be_negative: A phone's number keys may lack a minus sign, so such a field gets the whole keyboard.
    """

    place: int
    label: str
    hints: list[str]
    choices: list[str] | None
    blank: str
    may_be_negative: bool


def calculator_section(results: Results, names: Names) -> Section | None:
    """The calculator of every recommended model and its card, or None if there are none."""
    asked = [(target, stages) for target in results.targets if (stages := _stages(target))]
    models = [model for _, stages in asked for own in stages for model in own]
    if not models:
        return None
    stage_names = [stage.stage for stage in results.targets[0].stages]
    fields = sorted(_fields(results, models), key=lambda field: field.stage)
    if len(fields) <= _MOST_FIELDS:
        data = {
            "words": _WORDS,
            "fields": [_field_data(field, names) for field in fields],
            "targets": [_target_data(target, stages, stage_names, fields, names) for target, stages in asked],
        }
        if len(json.dumps(data)) <= _MOST_BYTES:
            groups: dict[str, list[Entry]] = {}
            for place, field in enumerate(fields):
                groups.setdefault(stage_names[field.stage] * (len(stage_names) > 1), []).append(
                    _entry(place, field, names)
                )
            words = _WORDS | {"advice": f"{meant_for(models[0].study)} {_WORDS['advice']}".lstrip()}
            form = Interactive("calculator", {"groups": groups, "words": words, "data": data}, _SCRIPTS)
            return Section("calculator", "Calculator", [form])
    advice: Text = ["These models are too large for a calculator. Use ", code("plaindx predict"), " with their files."]
    return Section("calculator", "Calculator", [Paragraph(advice)])


def _stages(target: TargetResult) -> list[list[Predictor]]:
    """For each stage that recommends a model: that model, and then the card if it is another."""
    pairs = ((stage.recommended, stage.card_model) for stage in target.stages if stage.recommended)
    return [[own for own in dict.fromkeys(pair) if own is not None] for pair in pairs]


def _fields(results: Results, models: Sequence[Predictor]) -> Iterator[Field]:
    stages = [(place, stage.columns) for target in results.targets for place, stage in enumerate(target.stages)]
    for column in dict.fromkeys(column for model in models for column in model.columns):
        stage = min((place for place, columns in stages if column in columns), default=0)
        yield Field.of(column, [model for model in models if column in model.columns], stage)


def _target_data(
    target: TargetResult, stages: list[list[Predictor]], stage_names: list[str], fields: list[Field], names: Names
) -> dict[str, Any]:
    return {
        "title": names.question(target.name, target.classes, target.positive),
        "stages": [
            {
                "name": own[0].stage if len(stage_names) > 1 else None,
                "place": stage_names.index(own[0].stage),
                "models": [model_data(model, fields, names) for model in own],
            }
            for own in stages
        ],
    }


def _span(bounds: Bounds, unit: str = "") -> str:
    return f"{number_text(bounds[0])} to {number_text(bounds[1])} {unit}".rstrip().replace("-", "−")


def _field_data(field: Field, names: Names) -> dict[str, Any]:
    record, unit = field.record, names.unit(field.record.name) or field.record.unit or ""
    return {
        "name": names.column(record.name),
        "stage": field.stage,
        "cost": field.cost,
        "missing": list(map(level_key, record.missing)),
        "plausible": record.plausible,
        "usual": record.usual,
        "suspect": record.suspect,
        "implausible": record.plausible
        and f"This cannot be right: the model takes {_span(record.plausible, unit)}. Check the unit.",
        "unusual": "Outside the usual range. Check the unit.",
    }


def _entry(place: int, field: Field, names: Names) -> Entry:
    record, choices = field.record, None
    unit, hints = names.unit(record.name) or record.unit, []
    if not field.is_number:
        choices = [names.level(record.name, level) for level in record.levels] or list(field.statuses[1:])
    elif record.usual:
        hints.append(f"Usually {_span(record.usual)}")
    if record.formula:
        parts = [f"{own} in {its}" for own in record.inputs if own != record.name and (its := names.unit(own))]
        hints.append(f"Work it out first: {signs(record.formula)}" + f", with {', '.join(parts)}" * bool(parts))
    if field.statuses and field.is_number:
        hints.append("Blank counts as not measured")
    label = names.heading(record.name, unit) if field.is_number else names.column(record.name)
    may_be_negative = (record.usual or record.plausible or (0,))[0] < 0
    return Entry(place, label, hints, choices, field.statuses[0] if field.statuses else "not known", may_be_negative)
