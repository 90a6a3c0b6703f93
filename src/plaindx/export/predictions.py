"""`plaindx predict`: a file of patients becomes a file of predictions, a batch at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.export.files import replacing
from plaindx.export.spreadsheet import save_csv
from plaindx.prediction.predictor import Predictor
from plaindx.reading.files import NewRows
from plaindx.reading.layout import headings_for
from plaindx.reading.notes import Note
from plaindx.schema.apply import needed
from plaindx.schema.tally import Tallies

_PART = 32_768  # Rows per task: few enough for their states and effects to stay in the cache.
_OWN_HEADING = re.compile(r"row|prediction|p_.*|total|zone|zone_risk|must_not_miss|reasons|n_missing|n_unseen|flags")


@dataclass
class Written:
    """What `write_predictions` did.

    Attributes:
        rows: The rows that it wrote, one for each row of the input.
        incomplete: Those that lack some of the model's findings.
        blank: Those of them that lack all, and so have the prevalence and no prediction.
        flagged: Those with a value that was not believed.
        notes: How the file was read, and which values were not used.
    """

    rows: int = 0
    incomplete: int = 0
    blank: int = 0
    flagged: int = 0
    notes: list[Note] = field(default_factory=list)


def write_predictions(predictor: Predictor, data: Path, out: Path, *, needs_id: bool = False) -> Written:
    """Write the predictions for the file `data`: as Parquet if `out` ends in .parquet, and else as CSV.

    The patient id comes first where the file has it, which it must with `needs_id`. `row` counts from 1. If a column
    is refused, `out` is left as it was. Other predictions that it held are kept under another name.
    """
    if out.suffix.lower() in (".xlsx", ".xls", ".ods", ".gz"):
        raise PlaindxError(
            f"Predictions are written as CSV or Parquet, not {out.suffix}. End --out in .csv or .parquet."
        )
    written = Written()
    with replacing(out, keep_earlier=True) as partial:
        batches = _predicted(predictor, data, written, needs_id)
        if out.suffix.lower() == ".parquet":
            pl.concat(batches, how="vertical_relaxed").write_parquet(partial)
        else:
            save_csv(batches, partial)
    return written


def holds_predictions(path: Path) -> bool:
    """Whether a file has the columns that some release writes as predictions and, but for a patient id, no other."""
    try:
        is_parquet = path.suffix.lower() == ".parquet"
        table = pl.scan_parquet(path, glob=False) if is_parquet else pl.scan_csv(path, glob=False, infer_schema=False)
        names = table.collect_schema().names()
    except (pl.exceptions.PolarsError, OSError):
        return False
    return {"prediction", "reasons", "n_missing"} <= set(names) and all(map(_OWN_HEADING.fullmatch, names[1:]))


def _predicted(predictor: Predictor, data: Path, written: Written, needs_id: bool) -> Iterator[pl.DataFrame]:
    """A column is judged on the whole file, so a refusal comes after the last batch."""
    patient_id, tallies = predictor.study.design.patient_id, Tallies()
    rows = NewRows(data, predictor.study)
    headings = headings_for(rows.names, [*predictor.schema.records, *filter(None, [patient_id])])
    ids = [patient_id] if patient_id and (needs_id or patient_id in headings) else []
    wanted = {headings.get(name, name): name for name in needed(predictor.schema, predictor.columns, headings) + ids}
    written.notes += [
        Note(f"read from the column {heading!r}", name) for heading, name in wanted.items() if heading != name
    ]
    for cells in rows.batches(list(wanted)):
        batch = cells.rename(wanted)
        parts = run(_predict, predictor, list(batch.iter_slices(_PART)) or [batch])
        tallies = sum((own for _, own in parts), tallies)
        table = pl.concat(part for part, _ in parts).with_columns(row=pl.int_range(len(batch)) + written.rows + 1)
        written.rows += len(table)
        written.incomplete += int((table["n_missing"] + table["n_unseen"] > 0).sum())
        written.blank += table["prediction"].null_count()
        written.flagged += int((table["flags"] != "").sum())
        if patient_id in batch.columns:
            table.insert_column(0, batch[patient_id].alias("patient_id" if patient_id in table.columns else patient_id))
        yield table
    tallies.check()
    written.notes += [*rows.notes, *tallies.notes()]


def _predict(predictor: Predictor, patients: pl.DataFrame) -> tuple[pl.DataFrame, Tallies]:
    cohort, applied = predictor.read(patients)
    return predictor.predictions_of(cohort, applied), applied.tallies
