"""A model as the data from which the calculator's scripts work out its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from plaindx.cohort.feature import Feature
from plaindx.conditions.condition import Condition
from plaindx.document.model_shown import zone_record, zone_title
from plaindx.document.names import Names
from plaindx.levels import match_levels
from plaindx.prediction.predictor import Predictor
from plaindx.schema.record import ColumnRecord
from plaindx.scoring.forms import Additive, DecisionGraph, Form, Network

_TONES = {"low": "good", "middle": "caution", "high": "bad"}


@dataclass(frozen=True)
class Field:
    """One column of the form, which several models may share.

    Attributes:
        record: It has the levels of all those models, and believes only the numbers that all of them do.
        stage: The place of the stage at which it becomes known.
        is_number: Whether some model needs its value as a number.
        statuses: What a blank and a filled cell are called, if to some model being blank is itself a finding.
        cost: What measuring it costs, if the study says.
    """

    record: ColumnRecord
    stage: int
    is_number: bool
    statuses: tuple[str, ...]
    cost: float | None

    @classmethod
    def of(cls, column: str, models: Sequence[Predictor], stage: int) -> Self:
        """The field for a column that each of these models reads."""
        records = [model.schema[column] for model in models]
        features = [feature for model in models for feature in model.model.features if feature.source == column]
        bounds = [record.plausible for record in records if record.plausible]
        record = replace(
            records[0],
            levels=tuple(dict.fromkeys(level for record in records for level in record.levels)),
            plausible=(max(low for low, _ in bounds), min(high for _, high in bounds)) if bounds else None,
        )
        is_number = any(feature.cuts is not None for feature in features)
        statuses = next((tuple(map(str, feature.levels)) for feature in features if feature.recorded), ())
        return cls(record, stage, is_number, statuses, models[0].study.column(column).cost)


def model_data(predictor: Predictor, fields: Sequence[Field], names: Names) -> dict[str, Any]:
    """All that the scripts need of one model, whose columns are among `fields`."""
    target, places = predictor.target, {field.record.name: place for place, field in enumerate(fields)}
    return {
        "form": _form_data(predictor.form),
        "features": [
            _feature_data(feature, fields[places[feature.source]], names)
            | {"field": places[feature.source], "counts": counts}
            for feature, counts in zip(predictor.model.features, predictor.profile.states, strict=True)
        ],
        "classes": names.classes(target.name, target.classes),
        "calibration": vars(predictor.calibration),
        "positive": target.positive,
        "threshold": predictor.threshold,
        "prevalence": predictor.blank_probabilities.tolist(),
        "blank": predictor.blank_states,
        "points": None if predictor.points is None else [own.tolist() for own in predictor.points],
        "zones": [
            {
                "lowest": zone.lowest,
                "title": zone_title(zone),
                "tone": _TONES[zone.name],
                "record": f"In testing, {zone_record(zone)} in this zone were ill.",
            }
            for zone in predictor.zones
        ],
        "mustNotMiss": list(predictor.must_not_miss.items()),
    }


def _feature_data(feature: Feature, field: Field, names: Names) -> dict[str, Any]:
    return {
        "isStatus": bool(feature.recorded),
        "cuts": feature.cuts,
        "closed": feature.closed,
        "stateOfChoice": [0 if at is None else at + 1 for at in match_levels(field.record.levels, feature.levels)],
        "states": [names.condition(Condition(feature, (state,))) for state in range(feature.n_states)],
    }


def _form_data(form: Form) -> dict[str, Any]:
    match form:
        case Network(is_naive=True):
            return _form_data(form.as_additive())
        case Network():
            sizes, tables = (
                [table.shape[-1] for table in form.tables],
                [table.ravel().tolist() for table in form.tables],
            )
            return {
                "name": "network",
                "sizes": sizes,
                "parents": [list(map(int, own)) for own in form.parents],
                "tables": tables,
            }
        case Additive():
            tables, unknown = [table.tolist() for table in form.tables], form.unknown and form.unknown.to_dict()
            return {
                "name": "additive",
                "tables": tables,
                "intercepts": form.intercepts,
                "scale": form.scale,
                "unknown": unknown,
            }
        case DecisionGraph():
            nodes = [
                {
                    "feature": node.feature,
                    "branches": [branch._asdict() | {"states": list(branch.states)} for branch in node.branches],
                    "probabilities": [] if node.branches else list(node.probabilities),
                }
                for node in form.nodes
            ]
            return {"name": "graph", "nodes": nodes}
