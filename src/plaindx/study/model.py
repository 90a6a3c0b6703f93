"""The study as a whole, and its TOML file."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from plaindx.errors import PlaindxError, suggest
from plaindx.study import toml
from plaindx.study.columns import ColumnSettings
from plaindx.study.data import DataSettings
from plaindx.study.design import DesignSettings, ModelSettings
from plaindx.study.rules import RuleSettings
from plaindx.study.section import Section

FORMAT_VERSION = 2
_UNDECLARED = ColumnSettings.model_construct()
_SECTIONS: dict[str, type[Section]] = {
    "data": DataSettings,
    "design": DesignSettings,
    "rules": RuleSettings,
    "models": ModelSettings,
}


class Study(Section):
    """What the columns mean and what to run. Its keys are those of the study file, and so are its errors.

    Args:
        **settings: Any of the attributes below, each as a dictionary of that section's keys in docs/study.md.

    Attributes:
        version: The version of the file format.
        data: How to read the table's file.
        design: Who is in the study, and how models are tested.
        rules: The thresholds and goals of the search for rules.
        models: Which models to compare, and their limits.
        columns: By column name, its role and what its values mean.
    """

    version: int = FORMAT_VERSION
    data: DataSettings = DataSettings.model_construct()
    design: DesignSettings = DesignSettings.model_construct()
    rules: RuleSettings = RuleSettings.model_construct()
    models: ModelSettings = ModelSettings.model_construct()
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The study in the TOML file at `path`. Raises PlaindxError if the file cannot be read or has a mistake.

        Its `dictionary` is looked for beside it, and else from the working folder.
        """
        try:
            study = cls.from_dict(toml.parse(Path(path).read_bytes()))
        except OSError as error:
            raise PlaindxError(
                f"Cannot read the study file {path}: {error.strerror}. Check the path, or draft one with plaindx init."
            ) from None
        except PlaindxError as error:
            raise PlaindxError(f"{path}: {error}") from None
        beside = Path(path).parent / (study.data.dictionary or "")
        return study.updated(dictionary=beside.as_posix()) if beside.is_file() else study

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """The study whose sections are the keys of `settings`.

        `[inferred]` is a record of an earlier run. It is dropped, and worked out again from the data.
        """
        return cls(**{str(key): value for key, value in settings.items() if key != "inferred"})

    def updated(self, *, target: str | Sequence[str] = (), ignore: str | Sequence[str] = (), **options: Any) -> Self:
        """A copy of the study with these changes.

        Args:
            target: One or more columns that become targets, beside any that are already.
            ignore: One or more columns to leave out.
            **options: New values for keys of `[data]` or `[design]`. A value of None changes nothing.
        """
        targets, ignored = ([names] if isinstance(names, str) else names for names in (target, ignore))
        options = {key: value for key, value in options.items() if value is not None}
        if not (targets or ignored or options):
            return self
        if both := [name for name in targets if name in ignored]:
            raise PlaindxError(f"{both[0]!r} is both a target and ignored. Name it once.")
        settings = self.model_dump(exclude_defaults=True)
        for names, role in ((targets, "target"), (ignored, "ignore")):
            for name in names:
                settings.setdefault("columns", {}).setdefault(name, {})["role"] = role
        for key, value in options.items():
            settings.setdefault("data" if key in DataSettings.model_fields else "design", {})[key] = value
        return self.from_dict(settings)

    def to_toml(self, inferred: Mapping[str, Any] | None = None) -> str:
        """The text of a study file, which loads as an equal study.

        It has every setting, so that a later change of a default cannot change the run. `inferred` is what a run
        worked out from the data, and is written as `[inferred]`.
        """
        settings = {name: toml.settings_of(getattr(self, name), defaults=True) for name in _SECTIONS}
        settings["columns"] = {name: toml.settings_of(column) for name, column in self.columns.items()}
        settings["inferred"] = {key: value for key, value in (inferred or {}).items() if value not in (None, {})}
        filled = {name: section for name, section in settings.items() if section}
        return "\n\n".join(toml.blocks({"version": self.version, **filled})) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write every setting to a TOML file at `path`, replacing any file there."""
        try:
            Path(path).write_bytes(self.to_toml().encode())
        except OSError as error:
            raise PlaindxError(f"Cannot write the study file {path}: {error.strerror}. Choose another path.") from None

    def column(self, name: str) -> ColumnSettings:
        """The settings of the column with this `name`, or the defaults if the study does not mention it."""
        return self.columns.get(name, _UNDECLARED)

    def with_role(self, *roles: str) -> list[str]:
        """The names of the columns that the study gives one of these `roles`."""
        return [name for name, column in self.columns.items() if column.role in roles]

    @property
    def targets(self) -> list[str]:
        """The names of the columns whose role is "target"."""
        return self.with_role("target")

    @property
    def bookkeeping(self) -> list[str]:
        """The columns that say who, where and whether a row counts. They are never predictors."""
        return [name for name in (self.design.patient_id, self.design.site, *self.design.subset) if name is not None]

    def check_has_target(self) -> None:
        """Raise PlaindxError unless some column is a target."""
        if not self.targets:
            raise PlaindxError('No target is named. Name the diagnosis with --target, or role = "target" in the study.')

    def check_names(self, names: Iterable[str]) -> None:
        """Raise PlaindxError if the study names a column that is not among a table's `names`."""
        present = dict.fromkeys([*names, *(name for name, column in self.columns.items() if column.formula)])
        times = (column.time for column in self.columns.values() if column.time)
        defining = (name for column in self.columns.values() for name in column.defined_by)
        for name in (*self.columns, *self.bookkeeping, *defining, *times, *self.design.subgroups, *self.models.prior):
            if name not in present:
                raise PlaindxError(f"The table has no column {name!r}. {suggest(name, present)}")

    @classmethod
    def _hint(cls, key: str) -> str:
        if key in ("target", "targets", "ignore"):
            return f'Write role = "{key.removesuffix("s")}" under [columns.NAME], or use Study().updated(...).'
        homes = [name for name, section in _SECTIONS.items() if key in section.model_fields]
        return f"Put it under [{homes[0]}]." if homes else super()._hint(key)

    @model_validator(mode="before")
    @classmethod
    def _in_this_version(cls, data: Any) -> Any:
        """Version 2 only added keys, so a study of version 1 needs nothing but its new number."""
        if isinstance(data, Mapping) and data.get("version") == 1:
            return {**data, "version": FORMAT_VERSION}
        if isinstance(data, Mapping) and (version := data.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
            remedy = (
                "Upgrade plaindx" if isinstance(version, int) and version > 0 else f"Write version = {FORMAT_VERSION}"
            )
            raise ValueError(
                f"this study has format version {version!r}, and this plaindx reads version {FORMAT_VERSION}. {remedy}."
            )
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, column in self.columns.items():
            self._check_column(name, column)
        return self

    def _check_column(self, name: str, column: ColumnSettings) -> None:
        stages = self.design.stages
        if column.stage is not None and column.stage not in stages:
            hint = suggest(column.stage, stages) if stages else "List the stages in [design] stages."
            raise ValueError(f"column {name!r} has the unknown stage {column.stage!r}. {hint}")
        if column.role in ("target", "comparator") and name in (self.design.patient_id, self.design.site):
            raise ValueError(f"{name!r} is a {column.role}, so it cannot be the patient id or the site. Name it once.")
        if name in column.defined_by:
            raise ValueError(f"{name!r} is defined_by itself. List the other columns that went into its definition.")
        if column.role in ("predictor", "comparator") and column.target_keys:
            raise ValueError(f'column {name!r} sets {column.target_keys[0]}. Remove that, or set role = "target".')
