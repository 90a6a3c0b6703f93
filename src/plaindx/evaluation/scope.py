"""Whom a model is meant for: the `include` and `subset` of its study, which it keeps and takes into a validation."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from plaindx.cohort.encode import encode
from plaindx.cohort.selection import selection_steps, staying
from plaindx.errors import PlaindxError
from plaindx.levels import level_text
from plaindx.schema.derive import with_formulas
from plaindx.schema.formulas import Formula
from plaindx.schema.frames import Frame
from plaindx.study import Study

_HOW_TO_READ = {"formula", "missing", "codes"}


class Scope(NamedTuple):
    """A study with a model's conditions added, and in words those that were `applied` and those `left` out."""

    study: Study
    applied: list[str]
    left: list[str]


def scope_to_save(study: Study, personal: set[str]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The keys of `[design]` that a model keeps, and by column the settings that those conditions need.

    A condition that reads one of the `personal` columns, even through a formula, is not kept.
    """

    def is_general(columns: Iterable[str]) -> bool:
        return personal.isdisjoint(_with_inputs(columns, study))

    include = [text for text in study.design.include if is_general(_inputs(text))]
    subset = {name: levels for name, levels in study.design.subset.items() if is_general([name])}
    needed = _with_inputs([*subset, *(name for text in include for name in _inputs(text))], study)
    columns = {name: study.column(name).model_dump(include=_HOW_TO_READ) for name in needed}
    return {"include": include, "subset": subset}, columns


def within_scope(saved: Study, study: Study, frame: Frame) -> Scope:
    """`study` with each condition of a model's `saved` study that some of the table's rows meet.

    One that the table cannot tell, or that no row meets, was about the first cohort alone, such as its hospital or its
    years. A study that has conditions of its own takes none of the model's.
    """
    conditions: list[tuple[str, tuple[str, ...], dict[str, Any]]]
    conditions = [(text, _inputs(text), {"include": [text]}) for text in saved.design.include]
    conditions += [
        (f"{name} = {' or '.join(map(level_text, levels))}", (name,), {"subset": {name: levels}})
        for name, levels in saved.design.subset.items()
    ]
    has_own, applied, left = bool(study.design.include or study.design.subset), [], []
    for words, columns, design in conditions:
        if not has_own and _keeps_some(narrower := _narrowed(study, design, saved, columns, frame), frame):
            study = narrower
            applied.append(words)
        elif words not in study.design.include and not _has_subset(study, design):
            left.append(words)
    return Scope(study, applied, left)


def rows_in_scope(study: Study, frame: Frame) -> Any:
    """Whether each row meets the study's `include` and `subset`."""
    frame = with_formulas(frame, study)
    study.check_names(frame.names)
    return staying(selection_steps(encode(frame, study, list(study.design.subset)), frame, study), frame.n_rows)


def _has_subset(study: Study, design: dict[str, Any]) -> bool:
    return any(study.design.subset.get(name) == levels for name, levels in design.get("subset", {}).items())


def _narrowed(study: Study, design: dict[str, Any], saved: Study, columns: Iterable[str], frame: Frame) -> Study:
    """With one more condition, and the saved settings of the `columns` that it reads. The study's own come first."""
    settings = study.model_dump(exclude_defaults=True)
    settings["design"] = settings.get("design", {}) | {
        "include": [*study.design.include, *design.get("include", ())],
        "subset": study.design.subset | design.get("subset", {}),
    }
    given = settings.setdefault("columns", {})
    for name in _with_inputs(columns, saved):
        known = saved.column(name).model_dump(include=_HOW_TO_READ, exclude_defaults=True)
        if known and (name in frame or "formula" in known):
            given[name] = known | given.get(name, {})
    return Study.from_dict(settings)


def _keeps_some(study: Study, frame: Frame) -> bool:
    try:
        return bool(rows_in_scope(study, frame).any())
    except PlaindxError:
        return False


def _inputs(formula: str | None) -> tuple[str, ...]:
    return Formula(formula, "design.include").inputs if formula else ()


def _with_inputs(columns: Iterable[str], study: Study) -> list[str]:
    """These columns, and all that their formulas read in turn."""
    found = list(dict.fromkeys(columns))
    for name in found:
        found += [other for other in _inputs(study.column(name).formula) if other not in found]
    return found
