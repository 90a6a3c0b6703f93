"""The tables of the output folder."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from plaindx.conditions.table import RuleTable
from plaindx.results.analysis import CARD, ModelScore, StageResult, TargetResult
from plaindx.results.card import Cutoff
from plaindx.results.groups import Breakdown
from plaindx.results.publishing import published_rules
from plaindx.results.withheld import WITHHELD
from plaindx.scoring.intervals import Estimate

_RULES_AT_ONCE = 500_000  # A rule's text takes many times the memory of its items.


def _figures(*names: str) -> dict[str, Any]:
    """The columns of figures that have an interval."""
    return {name + end: pl.Float64 for name in names for end in ("", "_low", "_high")}


_RATES = ("sensitivity", "specificity", "ppv", "npv")
_COMPARISON = {
    **dict.fromkeys(("target", "stage", "model"), pl.String),
    **dict.fromkeys(("readable", "recommended"), pl.Boolean),
    **dict.fromkeys(("n_columns", "n_lines"), pl.Int64),
    **_figures("auc", "accuracy", "top3_accuracy", "sensitivity", "specificity", "common_accuracy", "rare_accuracy"),
    **dict.fromkeys(("majority_accuracy", "auc_after_choice", "holdout_auc", "nodes", "edges", "brier"), pl.Float64),
    **dict.fromkeys(("log_loss", "auc_less_best", "p_value", "p_worse", "p_equivalent", "p_better"), pl.Float64),
}
_CUTOFFS = {
    "cutoff": pl.Float64,
    **dict.fromkeys(("patients", "cases"), pl.Int64),
    **_figures("observed"),
    "predicted": pl.Float64,
    **_figures(*_RATES, "lr_positive", "lr_negative"),
}
_SUBGROUPS = {
    **dict.fromkeys(("column", "level"), pl.String),
    **dict.fromkeys(("patients", "cases"), pl.Int64),
    **_figures("auc", "accuracy", *_RATES, "observed"),
    "predicted": pl.Float64,
    **_figures("calibration_slope", "calibration_intercept"),
    "clearly_worse": pl.String,
}
_OF_STAGE = {"target": pl.String, "stage": pl.String, "holdout": pl.Boolean}
Row = dict[str, Any]


def write_all_rules(rules: RuleTable, least: int | None, n_rows: int, path: Path) -> None:
    """all_rules.parquet, under the minimum cell count `least`, for a cohort whose published size is `n_rows`."""

    def parts(*_: Any) -> Iterator[pl.DataFrame]:
        for start in range(0, max(1, len(rules)), _RULES_AT_ONCE):
            part = rules.take(slice(start, start + _RULES_AT_ONCE))
            yield published_rules(part, least, n_rows)

    with path.open("wb") as file:
        if len(rules) <= _RULES_AT_ONCE:
            next(parts()).write_parquet(file)
        else:
            pl.io.plugins.register_io_source(parts, schema=rules.take(slice(1)).to_polars().schema).sink_parquet(file)


def comparison_table(targets: list[TargetResult]) -> pl.DataFrame:
    """comparison.csv: a row per target, stage and model."""
    rows = (
        {"target": target.name, "stage": stage.stage} | _score_row(stage, score)
        for target in targets
        for stage in target.stages
        for score in stage.comparison
    )
    return _table(rows, _COMPARISON)


def cutoffs_table(targets: list[TargetResult]) -> pl.DataFrame:
    """cutoffs.csv: a row per total of each target's last card, the one in card.json.

    The rows of `design.holdout` follow in a table of their own, marked `holdout`. The rates of both are held out.
    """
    rows: list[Row] = []
    for target in targets:
        for stage in target.stages[-1:]:
            own, tested = stage.card.cutoffs if stage.card else [], stage.holdout.card_cutoffs if stage.holdout else []
            for holdout, cutoffs in ((False, own), (True, tested)):
                rows += _cutoff_rows(cutoffs, target=target.name, stage=stage.stage, holdout=holdout)
    return _table(rows, _OF_STAGE | _CUTOFFS)


def subgroups_table(targets: list[TargetResult]) -> pl.DataFrame:
    """subgroups.csv: a row per target, stage and subgroup, from the folds and then from the rows of the holdout."""
    rows: list[Row] = []
    for target in targets:
        for stage in target.stages:
            for holdout, own in ((False, stage.subgroups), (True, stage.holdout.subgroups if stage.holdout else [])):
                rows += _subgroup_rows(own, target.positive, target=target.name, stage=stage.stage, holdout=holdout)
    return _table(rows, _OF_STAGE | _SUBGROUPS)


def cutoffs_of_scores(cutoffs: Mapping[str, list[Cutoff]]) -> pl.DataFrame:
    """cutoffs.csv for existing scores, given by name."""
    rows = (row for name, own in cutoffs.items() for row in _cutoff_rows(own, score=name))
    return _table(rows, {"score": pl.String} | _CUTOFFS)


def subgroups_of_scores(subgroups: Mapping[str, list[Breakdown]], positive: int | None) -> pl.DataFrame:
    """subgroups.csv for existing scores or saved models, given by name. `positive` is the class of the cases."""
    rows = (row for name, own in subgroups.items() for row in _subgroup_rows(own, positive, score=name))
    return _table(rows, {"score": pl.String} | _SUBGROUPS)


def _cutoff_rows(cutoffs: list[Cutoff], **shared: Any) -> Iterator[Row]:
    return (shared | _flat(cutoff) for cutoff in cutoffs)


def _subgroup_rows(breakdowns: list[Breakdown], positive: int | None, **shared: Any) -> Iterator[Row]:
    for breakdown in breakdowns:
        for group in breakdown.groups:
            worse = " ".join(found.measure for found in breakdown.weaknesses if found.level == group.name)
            cases = group.class_counts[positive] if positive is not None and group.class_counts else None
            own = {"column": breakdown.column, "level": group.name, "patients": group.count, "cases": cases}
            yield shared | own | _flat(group) | {"clearly_worse": worse or None}


def _score_row(stage: StageResult, score: ModelScore) -> Row:
    row = _flat(score) | {"majority_accuracy": _value(stage.metrics and stage.metrics.majority_accuracy)}
    if score.recommended and stage.metrics:
        row["auc_after_choice"] = _value(stage.metrics.auc)
    if (holdout := stage.holdout) and score.model in (stage.chosen, CARD):
        metrics = holdout.metrics if score.model == stage.chosen else holdout.card_metrics
        row["holdout_auc"] = _value(metrics and metrics.auc)
    if score.against_best:
        row |= vars(score.against_best) | {"auc_less_best": _value(score.against_best.estimate)}
    return row


def _value(figure: Any) -> float | None:
    return figure.value if isinstance(figure, Estimate) else None


def _flat(record: Any) -> Row:
    """A record's fields, with each figure that has an interval as three."""
    row = dict(vars(record))
    for name, own in vars(record).items():
        if isinstance(own, Estimate):
            row |= {name: own.value, f"{name}_low": own.low, f"{name}_high": own.high}
    return row


def _table(rows: Iterable[Row], schema: dict[str, Any]) -> pl.DataFrame:
    """A cell is empty where its row lacks it, or where it is withheld."""
    cells = [[None if (cell := row.get(name)) is WITHHELD else cell for name in schema] for row in rows]
    return pl.DataFrame(cells, schema, orient="row")
