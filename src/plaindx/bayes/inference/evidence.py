"""A table of patients becomes the states of a network's nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.cohort.columns import Codes, Number, recode
from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError, suggest
from plaindx.levels import level_key, level_text, match_levels
from plaindx.schema.frames import Coded, Frame, Measured


def evidence_states(nodes: Sequence[Feature], query: int, patients: Any) -> NDArray[np.uint16]:
    """The patients' states from 1, with a row per node. Nulls, absent columns and the queried node get 0."""
    if isinstance(patients, np.ndarray):
        raise PlaindxError("An array has no column names. Pass the patients as a Polars or pandas data frame.")
    frame = Frame(patients)
    present = set(frame.names)
    unused = {level_key(name): name for name in sorted(present - {node.name for node in nodes})}
    states = np.zeros((len(nodes), frame.n_rows), np.uint16)
    findings = {place: node for place, node in enumerate(nodes) if place != query}
    exact = _exactly_spelt(findings, patients) if isinstance(patients, pl.DataFrame) else {}
    for place, node in findings.items():
        if place in exact:
            states[place] = exact[place]
        elif node.name in present:
            states[place] = _column_states(node, frame.column(node.name))
        elif (near := unused.get(level_key(node.name))) is not None:
            raise PlaindxError(f"Column {near!r} is spelt almost like the node {node.name!r}. Rename or drop it.")
    return states


def _exactly_spelt(findings: dict[int, Feature], patients: pl.DataFrame) -> dict[int, Codes]:
    """The states, by node, of the text columns whose values are all exact names of states.

    They are converted in one Polars query, since a query for each column would take longer than the inference.
    """
    columns, cast = {column.name: column for column in patients}, {}
    for place, node in findings.items():
        column, names = columns.get(node.name), node.state_names
        if (
            column is not None
            and column.dtype in (pl.Enum, pl.String, pl.Categorical)
            and len(set(names)) == len(names)
        ):
            states = column.cast(pl.Enum(names), strict=False)
            if states.null_count() == column.null_count():
                cast[str(place)] = states
    codes = pl.DataFrame(cast).select((pl.all().to_physical().cast(pl.UInt16) + 1).fill_null(0))
    return {int(column.name): column.to_numpy() for column in codes}


def _column_states(node: Feature, column: Coded | Measured | None) -> Codes:
    if column is None:
        raise PlaindxError(f"Column {node.name!r} holds dates, times or lists. Give it the states of its node.")
    if isinstance(column, Coded):
        return _matched(node, column.codes, column.values)
    number = Number(node.name, column.numbers)
    if np.isinf(column.numbers).any():
        raise PlaindxError(f"Column {node.name!r} holds infinity. Use a null for a missing finding.")
    if node.cuts is not None:
        return number.states(node)
    ranks, values = number.ranked()
    return _matched(node, ranks, values.tolist())


def _matched(node: Feature, codes: Codes, values: list[Any]) -> Codes:
    """A column's codes as the node's states. A value that is no state is an error, unless it is blank or unused."""
    texts = tuple("" if value is None else level_text(value) for value in values)
    places = match_levels(texts, tuple(node.state_names))
    places = [None if value is None else place for value, place in zip(values, places, strict=True)]
    unknown = [at is None and bool(text.strip()) for text, at in zip(texts, places, strict=True)]
    if any(unknown) and len(rows := np.flatnonzero(recode(codes, unknown, 1))):
        text = texts[codes[rows[0]] - 1]
        raise PlaindxError(
            f"Column {node.name!r} holds {text!r}, which is not a state of that node. "
            f"{suggest(text, node.state_names)} Use a null for a missing finding."
        )
    return recode(codes, [0 if at is None else at + 1 for at in places], node.n_states)
