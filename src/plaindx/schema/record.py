"""The record of what each column's cells mean. It is plain data, so that SQL and JavaScript can apply it too."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

from plaindx.errors import PlaindxError
from plaindx.levels import Level, answers_among, level_key, level_text
from plaindx.reading.table import Order
from plaindx.schema.formulas import Formula
from plaindx.study import ColumnSettings, Study

Kind = Literal["number", "category", "date"]
Bounds = tuple[float, float]


@dataclass(frozen=True)
class ColumnRecord:
    """How the cells of one column become values.

    Attributes:
        name: The column's heading.
        kind: A date is only ever the input of a formula.
        label: What to call the column in a report.
        unit: The unit of a number. A cell that is written with another one is not believed.
        levels: The values of a category. With none, every cell is taken as it is.
        codes: The name of the level that each code stands for. A cell may hold either.
        missing: Cells that mean "not known", beside blanks and spellings such as NA.
        plausible: The lowest and the highest number that is believed. None believes every number.
        usual: Where about 95% of the training patients lay, rounded outward.
        suspect: Numbers within the plausible range, such as 999, that are likelier a code than a measurement.
        typical: The geometric mean in training, to two digits, of a measurement that has several common units.
        formula: Works out the column from others, where a table has them all.
        dates: How a date such as 01/02/2020 is read.
    """

    name: str
    kind: Kind
    label: str | None = None
    unit: str | None = None
    levels: tuple[Level, ...] = ()
    codes: dict[str, str] = field(default_factory=dict)
    missing: tuple[Level, ...] = ()
    plausible: Bounds | None = None
    usual: Bounds | None = None
    suspect: tuple[float, ...] = ()
    typical: float | None = None
    formula: str | None = None
    dates: Order | None = None

    @cached_property
    def parsed_formula(self) -> Formula | None:
        return None if self.formula is None else Formula(self.formula, f"columns.{self.name}.formula")

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that its formula reads, if it has one."""
        return self.parsed_formula.inputs if self.parsed_formula else ()

    @cached_property
    def spellings(self) -> dict[str, Level]:
        """The level for the `level_key` of every accepted spelling: its own, its codes, and Y or 1 for yes."""
        known = {level_key(level): level for level in reversed(self.levels)}
        sides = answers_among(known)
        known = {word: known[key] for key in known for word in sides if sides[word] == sides[key]} | known
        names = {level_key(code): level_key(name) for code, name in self.codes.items()}
        return known | {code: known[name] for code, name in names.items() if name in known}

    def level_of(self, cell: Level) -> Level | None:
        """The level that a cell stands for, or None. Levels that differ only in case, as AA and Aa, stay apart."""
        text = level_text(cell).strip()
        return self._exact[text] if text in self._exact else self.spellings.get(level_key(cell))

    @cached_property
    def _exact(self) -> dict[str, Level]:
        coded = set(map(level_key, self.codes))
        return {level_text(level): level for level in self.levels if level_key(level) not in coded}

    def with_levels(self, levels: Iterable[Level]) -> Self:
        """With only these levels, and no code that would name another."""
        kept = replace(self, levels=tuple(levels))
        return replace(kept, codes={c: name for c, name in self.codes.items() if level_key(c) in kept.spellings})

    def updated(self, settings: ColumnSettings) -> Self:
        """For a table from elsewhere, whose study may give missing codes, codes, a range, a formula or a unit."""
        change: dict[str, Any] = {"missing": tuple(dict.fromkeys((*self.missing, *settings.missing)))}
        if settings.codes and self.kind == "category":
            change["codes"] = self.codes | {code: self._named(name) for code, name in settings.codes.items()}
        if settings.range and settings.range != self.plausible and self.kind == "number":
            # The user vouches for these patients' values.
            change |= {"plausible": settings.range, "usual": None, "suspect": (), "typical": None}
        return replace(self, formula=settings.formula or self.formula, unit=self.unit or settings.unit, **change)

    def _named(self, name: str) -> str:
        level = self.level_of(name)
        return name if level is None else level_text(level)

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, as JSON holds them."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items() if value}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises ValueError, KeyError or TypeError for anything else."""
        given: dict[str, Any] = {key: tuple(own) if isinstance(own, list) else own for key, own in data.items()}
        record = cls(**given)
        texts = (record.name, record.label or "", record.unit or "", record.formula or "", *dict(record.codes).values())
        ranges = [bounds for bounds in (record.plausible, record.usual) if bounds is not None]
        if not (
            record.kind in ("number", "category", "date")
            and record.dates in (None, "day-first", "month-first")
            and isinstance(record.codes, dict)
            and all(isinstance(text, str) for text in texts)
            and all(isinstance(level, Level) for level in record.levels + record.missing)
            and all(math.isfinite(low) and math.isfinite(high) and low <= high for low, high in ranges)
            and all(map(math.isfinite, record.suspect))
            and (record.typical is None or 0 < record.typical < math.inf)
        ):
            raise ValueError(f"the record of the column {record.name!r} is not valid")
        return record


@dataclass(frozen=True)
class Schema:
    """A record for each column, by its name. Iterating gives the records."""

    records: dict[str, ColumnRecord] = field(default_factory=dict)

    @classmethod
    def of(cls, records: Iterable[ColumnRecord]) -> Self:
        return cls({record.name: record for record in records})

    def __getitem__(self, name: str) -> ColumnRecord:
        return self.records[name]

    def __contains__(self, name: str) -> bool:
        return name in self.records

    def __iter__(self) -> Iterator[ColumnRecord]:
        return iter(self.records.values())

    def select(self, names: Iterable[str]) -> Self:
        """The records of these columns and of all that their formulas read, each after its inputs."""
        chosen: dict[str, ColumnRecord] = {}

        def add(name: str, path: tuple[str, ...]) -> None:
            if name in path:
                raise PlaindxError(f"The formula of {name!r} needs its own result, by way of {path[-1]!r}. Change one.")
            if name not in chosen:
                for other in self[name].inputs:
                    if other != name:
                        add(other, (*path, name))
                chosen[name] = self[name]

        for name in names:
            add(name, ())
        return type(self)(chosen)

    def updated(self, study: Study) -> Self:
        """Each record `updated` by this study's settings. A new formula's inputs are added as plain numbers."""
        records = {record.name: record.updated(study.column(record.name)) for record in self}
        for record in list(records.values()):
            for name in set(record.inputs) - records.keys():
                records[name] = ColumnRecord(name, "number", missing=study.column(name).missing)
        return type(self)(records)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        return {"columns": [record.to_dict() for record in self]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises ValueError, KeyError or TypeError for anything else."""
        schema = cls.of(ColumnRecord.from_dict(dict(record)) for record in data["columns"])
        schema.select(schema.records)  # Refuses a formula that is not allowed, or whose inputs have no record.
        return schema
