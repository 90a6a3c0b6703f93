"""Results as the user holds them: they save themselves, and show themselves in a notebook."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from plaindx.analysis.folder import Writer, write_folder
from plaindx.conditions.table import RuleTable
from plaindx.errors import PlaindxError, suggest
from plaindx.export.files import file_names
from plaindx.export.plain import plain
from plaindx.export.spreadsheet import save_csv
from plaindx.export.tables import (
    comparison_table,
    cutoffs_of_scores,
    cutoffs_table,
    subgroups_of_scores,
    subgroups_table,
    write_all_rules,
)
from plaindx.prediction.predictor import Predictor
from plaindx.results.analysis import NOT_DATA, Results
from plaindx.results.check import Check
from plaindx.results.validation import Validation

FORMAT, FORMAT_VERSION = "plaindx results", 1
REPORT = "report.html"
ALL_RULES, ADJUSTED = "all_rules.parquet", "adjusted.json"
ANALYSIS_FILES = (REPORT, "study.toml", "rules.csv", ALL_RULES)


def _text(content: str) -> Writer:
    return lambda path: path.write_text(content, encoding="utf-8", newline="\n")


def _report(results: Results | Validation | Check) -> Writer:
    from plaindx.report.html import render

    return _text(render(results))


@dataclass(frozen=True, repr=False)
class _Held:
    """`inputs` are the files that the results were made from, which saving never replaces."""

    inputs: tuple[Path, ...] = field(default=(), kw_only=True, compare=False, metadata=NOT_DATA)

    def _write(
        self: Any, folder: str | PathLike[str], writers: dict[str, Writer], models: dict[str, Predictor]
    ) -> None:
        from plaindx.export.model_file import model_text

        content = {"format": FORMAT, "version": FORMAT_VERSION, **plain(self)}
        with ThreadPoolExecutor(1) as beside:  # The report spends much of its time waiting for its figures.
            texts = beside.map(model_text, models.values())
            writers = {REPORT: _report(self), **writers, **dict(zip(models, map(_text, texts), strict=True))}
        write_folder(Path(folder), writers, content, self.inputs)

    def _repr_html_(self: Any) -> str:
        from plaindx.report.notebook import results_html

        return results_html(self)

    def __repr__(self: Any) -> str:
        from plaindx.report.terminal import summary_text

        return summary_text(self)


@dataclass(frozen=True, repr=False)
class Analysis(_Held, Results):
    """What `dx.analyze` returns. Its other fields are those of `Results`, and are the keys of results.json.

    Attributes:
        all_rules: Every rule that passed the thresholds or, after `dx.load_results`, the path of all_rules.parquet.
    """

    all_rules: RuleTable | Path = field(compare=False, kw_only=True, metadata=NOT_DATA)

    @property
    def short_list(self) -> pl.DataFrame:
        """rules.csv: a row for each rule of the short list."""
        return self.rules.table

    @property
    def comparison(self) -> pl.DataFrame:
        """comparison.csv: a row for each target, stage and model."""
        return comparison_table(self.targets)

    def recommended(self, target: str | None = None, stage: str | None = None) -> Predictor | None:
        """The recommended model for a `target` at a `stage`, or None where no model is recommended.

        Both are names. By default they are the first target and the last stage.
        """
        stages = _named({t.name: t for t in self.targets}, target, 0, "target").stages
        return _named({s.stage: s for s in stages}, stage, -1, "stage").recommended

    def save(self, folder: str | PathLike[str], extra: dict[str, Writer] | None = None) -> None:
        """Write the report, tables and models to `folder`. `extra` adds files, each by a function of a path."""
        writers: dict[str, Writer] = {
            "study.toml": _text(self.study.to_toml(self.inferred)),
            "rules.csv": partial(save_csv, self.short_list),
            ALL_RULES: partial(shutil.copyfile, self.all_rules)
            if isinstance(self.all_rules, Path)
            else partial(write_all_rules, self.all_rules, self.study.design.min_cell_count, self.n_rows),
        }
        if self.provenance.command == "analyze":
            writers["comparison.csv"] = partial(save_csv, self.comparison)
        writers |= _tables(cutoffs=cutoffs_table(self.targets), subgroups=subgroups_table(self.targets))
        self._write(folder, writers | (extra or {}), self.model_files())

    def model_files(self) -> dict[str, Predictor]:
        """By path in the output folder. The models of the last stage come first, and earlier ones in subfolders."""
        files: dict[str, Predictor] = {}
        for target, folder in zip(self.targets, file_names(t.name for t in self.targets).values(), strict=True):
            named: dict[str, Predictor | None] = {}
            if target.stages:
                named = {**target.stages[-1].models, "recommended": target.stages[-1].recommended}
            for stage, name in zip(target.stages, file_names(self.study.design.stages).values(), strict=False):
                named[f"recommended-{name}"] = stage.recommended
                named[f"card-{name}"] = stage.card_model
                if stage is not target.stages[-1]:
                    named |= {f"stage-{name}/{own}": model for own, model in stage.models.items()}
            files |= {f"models/{folder}/{name}.json": model for name, model in named.items() if model}
        return files


@dataclass(frozen=True, repr=False)
class Validated(_Held, Validation):
    """What `dx.validate` returns. Its fields are those of `Validation`, and are the keys of results.json."""

    def save(self, folder: str | PathLike[str], *, adjusted: bool = False) -> None:
        """Write the results to `folder`. With `adjusted`, also the model as fitted to this cohort: adjusted.json."""
        writers = _tables(
            cutoffs=cutoffs_of_scores({self.model: self.cutoffs}),
            subgroups=subgroups_of_scores({self.model: self.subgroups}, self.positive),
        )
        models = {}
        if adjusted and self.conclusion != "reversed":  # There the verdict says that nothing was adjusted.
            if self.adjusted is None:
                cause = "a minimum cell count is set" if self.min_cell_count else "the cohort holds only one class"
                raise PlaindxError(f"There is no adjusted model to save, because {cause}. Validate without adjusting.")
            models[ADJUSTED] = self.adjusted
        self._write(folder, writers, models)


@dataclass(frozen=True, repr=False)
class Checked(_Held, Check):
    """What `dx.check` returns. Its fields are those of `Check`, and are the keys of results.json."""

    @property
    def cutoffs(self) -> pl.DataFrame:
        """cutoffs.csv: a row for each score and value."""
        return cutoffs_of_scores({score.name: score.cutoffs for score in self.scores})

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, the study and the tables to `folder`."""
        subgroups = subgroups_of_scores({score.name: score.subgroups for score in self.scores}, 1)
        tables = _tables(cutoffs=self.cutoffs, subgroups=subgroups)
        self._write(folder, {"study.toml": _text(self.study.to_toml()), **tables}, {})


def _tables(**tables: pl.DataFrame) -> dict[str, Writer]:
    """A CSV file for each table that has rows."""
    return {f"{name}.csv": partial(save_csv, table) for name, table in tables.items() if len(table)}


def _named(choices: dict[str, Any], name: str | None, default: int, kind: str) -> Any:
    if name is not None and name not in choices:
        raise PlaindxError(f"These results have no {kind} {name!r}. {suggest(name, choices)}")
    return list(choices.values())[default] if name is None else choices[name]
