"""The encoded table that every learner and model reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.blocks import shares_of
from plaindx.cohort.columns import MAX_STATES, Category, Codes, Column, Number, Rows, bins_of
from plaindx.cohort.feature import Closed, Feature
from plaindx.errors import PlaindxError
from plaindx.reading.notes import Note
from plaindx.schema.record import Schema

_FEW_CELLS = 20_000  # Rows × bins. Up to here, a call to NumPy costs more than the work that it does.


@dataclass(frozen=True, eq=False)
class Cohort:
    """Columns by name. `patients` numbers each row's patient from 0 where a patient has several rows.

    `positions` are the rows' places in the user's table, where the study leaves some out.
    `schema` says how each column was read. `schema_for` makes of it the one that a model saves.
    """

    columns: dict[str, Column]
    n_rows: int
    patients: Rows | None = None
    sites: Category | None = None
    notes: tuple[Note, ...] = ()
    positions: Rows | None = None
    schema: Schema = field(default_factory=Schema)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns.values())

    def source(self, name: str) -> str:
        """The column of the user's table that this one is read from."""
        column = self.columns[name]
        return (isinstance(column, Category) and column.recorded) or name

    def select(self, names: Iterable[str]) -> Self:
        return replace(self, columns={name: self.columns[name] for name in names})

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            columns={column.name: column.take(rows) for column in self},
            n_rows=len(rows),
            patients=None if self.patients is None else self.patients.take(rows),
            sites=None if self.sites is None else self.sites.take(rows),
            positions=None if self.positions is None else self.positions.take(rows),
        )

    def states(self, feature: Feature) -> Codes:
        """Each row's state of the feature, from 1; 0 where it is missing or unseen."""
        return self.columns[feature.name].states(feature)

    def matrix(self, features: Sequence[Feature]) -> NDArray[np.uint16]:
        """`states` for several features: a row per feature, a column per patient."""
        matrix = np.empty((len(features), self.n_rows), np.uint16)
        alike: dict[tuple[int, Closed], list[int]] = defaultdict(list)  # Short numbers with equally many cuts.
        for place, feature in enumerate(features):
            if (n_states := feature.n_states) > MAX_STATES:
                raise PlaindxError(
                    f"Column {feature.name!r} has {n_states:,} levels, and the limit is {MAX_STATES:,}. "
                    "Leave it out, or merge its levels."
                )
            if self.n_rows * n_states <= _FEW_CELLS and isinstance(self.columns[feature.name], Number):
                alike[n_states, feature.closed].append(place)
            else:
                matrix[place] = self.states(feature)
        for (_, closed), everyone in alike.items():
            for places in (everyone[share] for share in shares_of(len(everyone), self.n_rows)):
                numbers = np.array([cast(Number, self.columns[features[place].name]).numbers for place in places])
                cuts = np.array([features[place].cuts or () for place in places])
                matrix[places] = bins_of(numbers, cuts.T[..., None], closed)
        return matrix

    @classmethod
    def of_states(cls, features: Sequence[Feature], matrix: Codes) -> Self:
        """Patients with these states, the inverse of `matrix`. A bin is stood for by a number inside it."""
        columns = {f.name: _column_of_states(f, codes) for f, codes in zip(features, matrix, strict=True)}
        return cls(columns, matrix.shape[1])


def _column_of_states(feature: Feature, codes: Codes) -> Column:
    if feature.cuts is None:
        return Category(feature.name, codes, feature.levels, recorded=feature.recorded)
    cuts = feature.cuts or (0.0,)
    if feature.closed == "below":
        inside = (np.nextafter(cuts[0], -np.inf), *cuts)
    else:
        inside = (*cuts, np.nextafter(cuts[-1], np.inf))
    return Number(feature.name, np.array((np.nan, *inside)).take(codes))
