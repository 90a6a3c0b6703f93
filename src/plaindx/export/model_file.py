"""Model files: versioned JSON that holds all that prediction needs. Loading one runs no code from it."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from plaindx import __version__
from plaindx.catalogue import model_class
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Target
from plaindx.errors import PlaindxError
from plaindx.export.migration import from_version_1
from plaindx.export.plain import plain, typed
from plaindx.prediction.predictor import Predictor
from plaindx.prediction.profile import Profile
from plaindx.prediction.zones import Zone
from plaindx.schema.record import Schema
from plaindx.scoring.calibration import Calibration
from plaindx.scoring.thresholds import Policy
from plaindx.study import Study

FORMAT, FORMAT_VERSION = "plaindx model", 2
_MOST_BYTES = 2**30


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def _whole_as_integers(text: str) -> float | int:
    return int(number) if (number := float(text)).is_integer() else number


def _checksum(text: str) -> str:
    """Of the content of this JSON, so that other line ends, indents or `1` for `1.0` change nothing."""
    canonical = _compact(json.loads(text, parse_float=_whole_as_integers))
    return hashlib.sha256(canonical.encode()).hexdigest()


def model_text(predictor: Predictor) -> str:
    """The text of its file, with a line for each key."""
    content = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": f"plaindx {__version__}", **_parts(predictor)}
    lines = "{\n" + ",\n".join(f' "{key}": {_compact(value)}' for key, value in content.items())
    checksum = _checksum(lines + "}")
    return lines + f',\n "checksum": "{checksum}"\n}}\n'


def _parts(predictor: Predictor) -> dict[str, Any]:
    target = predictor.target
    return {
        "name": predictor.name,
        "stage": predictor.stage,
        "auc": predictor.auc,
        "stated": plain(predictor.stated),
        "target": plain(target) | {"feature": target.feature.to_dict()},
        "policy": plain(predictor.policy),
        "threshold": predictor.threshold,
        "zones": plain(predictor.zones),
        "must_not_miss": plain(predictor.must_not_miss),
        "prevalence": plain(predictor.prevalence),
        "slope": predictor.calibration.slope,
        "offsets": predictor.calibration.offsets,
        "study": plain(predictor.study),
        "schema": predictor.schema.to_dict(),
        "kind": predictor.model.kind,
        "model": predictor.model.to_dict(),
        "profile": plain(predictor.profile),
        "later": [_parts(replace(own, later=())) for own in predictor.later],
    }


def load_model(path: str | PathLike[str]) -> Predictor:
    """Open a model file that any release of plaindx wrote. Loading runs no code.

    Args:
        path: A file such as results/models/TARGET/recommended.json.

    Returns:
        The model, with `predict`, `predict_proba`, `predictions`, `explain`, `differential` and `next_test`.

    Raises:
        PlaindxError: If the file is damaged, edited, or of a later format.
    """
    content = _read(Path(path))
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise PlaindxError(
            f"{path} is not a plaindx model. Give a file such as results/models/TARGET/recommended.json."
        )
    if isinstance(version := content.get("version"), int) and version > FORMAT_VERSION:
        raise PlaindxError(
            f"{path} has format version {version}, which is newer than this plaindx reads ({FORMAT_VERSION}). "
            "Upgrade plaindx."
        )
    try:
        if content.pop("checksum") != _checksum(_compact(content)):
            raise ValueError("its checksum does not match")
        return _predictor(from_version_1(content) if version == 1 else content)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise PlaindxError(f"{path} is damaged or was edited: {cause}. Use the file as plaindx wrote it.") from None


def _read(path: Path) -> Any:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise PlaindxError(f"{path} is larger than any model file. Give a file that plaindx analyze wrote.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise PlaindxError(f"Cannot read the model file {path}: {error.strerror}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        raise PlaindxError(f"{path} is not a model file, or is damaged: it is not whole JSON. Copy it again.") from None


def _predictor(parts: dict[str, Any]) -> Predictor:
    target = parts["target"]
    feature = Feature.from_dict(target["feature"])
    predictor = Predictor(
        name=str(parts["name"]),
        model=model_class(parts["kind"]).from_dict(parts["model"]),
        target=Target(feature, tuple(target["class_of_state"]), tuple(target["classes"]), target["positive"]),
        calibration=typed(Calibration, {key: parts[key] for key in ("slope", "offsets")}),
        policy=Policy(**parts["policy"]),
        threshold=parts["threshold"],
        profile=typed(Profile, parts["profile"]),
        study=Study.from_dict(parts["study"]),
        stage=str(parts["stage"]),
        auc=typed(float | None, parts["auc"]),
        stated=typed(dict[str, float], parts["stated"]),
        schema=Schema.from_dict(parts["schema"]),
        prevalence=tuple(map(float, parts["prevalence"])),
        zones=typed(tuple[Zone, ...], parts["zones"]),
        must_not_miss=typed(dict[int, float], parts["must_not_miss"]),
        later=tuple(_predictor(own | {"later": []}) for own in parts["later"]),
    )
    if fault := next(_faults(predictor), None):
        raise ValueError(fault)
    return predictor


def _faults(predictor: Predictor) -> Iterator[str]:
    """Where parts that are each valid do not fit together."""
    target, calibration, profile = predictor.target, predictor.calibration, predictor.profile
    n_classes, features = predictor.model.n_classes, predictor.model.features
    per_class = (target.classes, calibration.offsets, profile.classes, predictor.prevalence or target.classes)
    if (
        set(map(len, per_class)) != {n_classes}
        or len(target.class_of_state) != target.feature.n_states
        or set(target.class_of_state) != set(range(n_classes))
        or target.positive not in ((0, 1) if n_classes == 2 else (None,))
        or not set(predictor.must_not_miss) <= set(range(n_classes))
    ):
        yield "its parts disagree on the classes"
    if not (calibration.slope > 0 and all(map(math.isfinite, (calibration.slope, *calibration.offsets)))):
        yield "its slope or its offsets are out of range"
    bounds = [zone.lowest for zone in predictor.zones]
    shares = (predictor.threshold or 0, *bounds, *predictor.must_not_miss.values(), *predictor.prevalence)
    if not all(0 <= share <= 1 for share in shares) or bounds != sorted(bounds):
        yield "a threshold is no probability, or is out of order"
    if min(profile.classes) < 0 or not any(profile.classes) or abs(sum(predictor.prevalence or [1]) - 1) > 1e-6:
        yield "its prevalence is not valid"
    if [np.shape(table) for table in profile.states] != [(n_classes, feature.n_states + 1) for feature in features]:
        yield "its profile does not fit its findings"
    kinds = {record.name: record.kind for record in predictor.schema}
    for feature in features:
        wanted = ("number", "category") if feature.recorded else ("category" if feature.cuts is None else "number",)
        if kinds.get(feature.source) not in wanted:
            yield f"its schema does not fit the column {feature.source!r}"
