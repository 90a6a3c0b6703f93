"""A path becomes a table: the format is told from the file's first bytes, and its reader is loaded on need."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import polars as pl

from plaindx.counting.tasks import run, workers
from plaindx.errors import PlaindxError, suggest
from plaindx.reading.clean import clean, clean_batches
from plaindx.reading.delimited import read_delimited
from plaindx.reading.layout import headings_for
from plaindx.reading.notes import Note, ReadingWarning
from plaindx.reading.parquet import Parquet
from plaindx.reading.redcap import declared_in, is_longitudinal, joined
from plaindx.reading.table import Cells, Declared, Keep, Table
from plaindx.reading.together import MOST_ROWS, clean_together
from plaindx.study import DataSettings, Study

Place = str | PathLike[str]

_SIGNATURES = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "arff": rb"(?i)(?:\s|%.*+)*+@relation\s",
    "foreign": rb"%PDF|\x89PNG|\xff\xd8\xff|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|SQLite format|ARROW1",
}
_BINARY_SUFFIXES = {".parquet", ".xlsx", ".xlsm", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"}
_FORMATS = "CSV, TSV, xlsx, xls, ods, SPSS, Stata, SAS, ARFF or Parquet"
_MOST_WARNED = 10
_THREADED_ROWS = 20_000


def read(path: Place, *, study: Study | None = None, **options: Any) -> pl.DataFrame:
    """Read a table of patients from a file, as it was exported or kept by hand.

    A `ReadingWarning` says where content was left out or a guess was made. `read_table` gives every note.

    Args:
        path: A CSV, Excel, SPSS, Stata, SAS, ARFF or Parquet file, or a folder of Parquet files.
        study: Its `[data]` says how to read the file, and its columns' kinds, levels and missing codes are obeyed.
        **options: Keys of `[data]`, such as `sheet` and `encoding`. They override the study's.

    Returns:
        A Polars frame with every named column, and nulls for missing values.
    """
    table = read_table(path, study, **options)
    if cautions := [str(note) for note in table.notes if note.caution]:
        more = ["plaindx.reading.read_table lists the rest"] if len(cautions) > _MOST_WARNED else []
        warnings.warn("\n  ".join([f"{table.name}:", *cautions[:_MOST_WARNED], *more]), ReadingWarning, stacklevel=2)
    return table.frame


@overload
def read_table(
    path: Place, study: Study | None = None, *, lazy: Literal[False] = False, **options: Any
) -> Table[pl.DataFrame]: ...
@overload
def read_table(
    path: Place, study: Study | None = None, *, lazy: bool, **options: Any
) -> Table[pl.DataFrame | pl.LazyFrame]: ...
def read_table(path: Place, study: Study | None = None, *, lazy: bool = False, **options: Any) -> Table[Any]:
    """Read a file as `read` does, and keep the notes on how it was read.

    Args:
        path: A CSV, Excel, SPSS, Stata, SAS, ARFF or Parquet file, or a folder of Parquet files.
        study: Its `[data]` says how to read the file, and its columns' kinds, levels and missing codes are obeyed.
        lazy: Whether Parquet stays a LazyFrame.
        **options: Keys of `[data]`, such as `sheet` and `encoding`. They override the study's.

    Returns:
        A table with the `frame`, the `notes`, the file's variable `labels`, and its `name` and `sha256`.
    """
    return table_of(path, _with_options(study, options), lazy=lazy)


def table_of(path: Place, study: Study, *, lazy: bool = False, raw: Collection[str] = ()) -> Table[Any]:
    """As `read_table`, but the columns in `raw` stay the text that was typed, for a saved schema to read.

    Their headings may differ in case and spacing.
    """
    with _reading(path) as file:
        files, declared = [file], dict[str, Declared]()
        if _format(file) == "parquet":
            parquet = Parquet(file)
            _check_has_rows(parquet.rows)
            frame, notes, files = parquet.frame if lazy else parquet.collect(), parquet.notes, parquet.files
        else:
            frame, notes, declared = _cleaned(_cells(file, study, Keep.PATIENTS), study, raw)
        found = frame.collect_schema().names() if raw else []
        renamed = {heading: name for name, heading in headings_for(found, raw).items() if heading != name}
        frame = frame.rename(renamed) if renamed else frame
        notes = [*notes, *(Note(f"read from the column {heading!r}", name) for heading, name in renamed.items())]
    for name, said in dictionary_of(study).items():
        shown = declared.get(name, said)
        declared[name] = replace(said, unit=shown.unit or said.unit, dates=shown.dates, is_later=shown.is_later)
    return Table(frame, tuple(notes), declared, file.name, tuple(files))


def _cleaned(cells: Cells, study: Study, raw: Collection[str]) -> tuple[pl.DataFrame, list[Note], dict[str, Declared]]:
    (frame,) = cells.pieces(cells.names)
    _check_has_rows(frame.height)
    frame, notes, later = joined(frame, study) if is_longitudinal(cells.names, study) else (frame, [], [])
    columns, declared = {column.name: column for column in frame}, dict(cells.declared)
    kept = {heading for name, heading in headings_for(frame.columns, raw).items() if name in raw} if raw else ()
    names = [name for name in columns if name in cells.texts and name not in kept]
    if frame.height <= MOST_ROWS:
        cleaned = list(clean_together([columns[name] for name in names], [cells.texts[name] for name in names]))
    else:
        with workers(jobs=1 if frame.height < _THREADED_ROWS else None):
            cleaned = run(lambda texts, name: clean(columns[name], texts[name]), cells.texts, names)
    for name, (columns[name], more, shown) in zip(names, cleaned, strict=True):
        notes += more
        if shown.unit or shown.dates:
            declared[name] = shown
    declared |= {name: replace(declared.get(name, Declared()), is_later=True) for name in later}
    return pl.DataFrame(list(columns.values())), cells.notes + notes, declared


def dictionary_of(study: Study) -> dict[str, Declared]:
    """What the study's data dictionary, if it names one, says of each column."""
    if study.data.dictionary is None:
        return {}
    with _reading(study.data.dictionary) as file:
        cells = _cells(file, _with_options(None, {}), Keep.EVERY_ROW)
        return declared_in(pl.concat(cells.pieces(cells.names)))


def read_batches(
    path: Place, study: Study | None, columns: Sequence[str], *, optional: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """These `columns` of the file at `path`, as `read_table` gives them under the `study`, in batches of rows.

    Only text files and Parquet are streamed. `optional` columns come too if the file has them. A frame with no column
    has no rows to count, so if none is asked for, the batches hold the file's first.
    """
    with _reading(path) as file:
        cells = _cells(file, _with_options(study, {}), Keep.EMPTY_TOO)
        names = _wanted(cells, [*columns, *(name for name in optional if name in cells.names)])
        texts = {name: cells.texts[name] for name in names if name in cells.texts}
        yield from _some_rows(clean_batches(lambda: cells.pieces(names), texts))


class NewRows:
    """A file of new patients: every row under its header, as it was typed, for a saved schema to read.

    Attributes:
        names: Its columns.
        notes: On how it was read. They are complete once its batches have been gone through.
    """

    def __init__(self, path: Place, study: Study | None = None) -> None:
        self._path = path
        with _reading(path) as file:
            self._cells = _cells(file, _with_options(study, {}), Keep.EVERY_ROW)
        self.names, self.notes = self._cells.names, self._cells.notes

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """These columns, or the first if none is named, in batches of rows."""
        with _reading(self._path):
            yield from _some_rows(self._cells.pieces(_wanted(self._cells, columns)))


def _wanted(cells: Cells, columns: Sequence[str]) -> list[str]:
    for name in columns:
        if name not in cells.names:
            raise PlaindxError(f"It has no column {name!r}. {suggest(name, cells.names)}")
    return list(dict.fromkeys(columns)) or cells.names[:1]


def _some_rows(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    rows = 0
    for batch in batches:
        if batch.height:
            rows += batch.height
            yield batch
    _check_has_rows(rows)


def _with_options(study: Study | None, options: dict[str, Any]) -> Study:
    for key in options.keys() - DataSettings.model_fields.keys():
        raise PlaindxError(f"There is no reading option {key!r}. {suggest(key, DataSettings.model_fields)}")
    return (Study.model_construct() if study is None else study).updated(**options)


def _check_has_rows(rows: int) -> None:
    if not rows:
        raise PlaindxError("It has no rows of data. Check the export.")


@contextmanager
def _reading(path: Place) -> Iterator[Path]:
    """An absolute path, which no library takes for a URL. Whatever goes wrong within is told with its name."""
    try:
        yield Path(path).expanduser().absolute()
    except PlaindxError as error:
        error.args = (f"Cannot read {path}. {error}",)
        raise
    except OSError as error:
        raise PlaindxError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise PlaindxError(f"Cannot read {path}. {_damaged(error)}") from error


def _damaged(error: BaseException) -> str:
    cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return f"It is damaged, cut off or protected by a password, or its parts do not match ({cause}). Export it again."


def _format(path: Path) -> str:
    if path.is_dir():
        return "parquet"
    if path.exists() and not path.is_file():
        raise PlaindxError("It is a pipe or a device. Save the table to a file first.")
    with path.open("rb") as file:
        start = file.read(2**16)
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None)
    if kind == "foreign" or (kind is None and start and path.suffix.lower() in _BINARY_SUFFIXES):
        expected = _FORMATS if kind else f"a {path.suffix} file, as its name says"
        raise PlaindxError(f"Its content is not {expected}. Export the table again, or correct the file's name.")
    return kind or ("arff" if path.name.lower().endswith((".arff", ".arff.gz")) else "text")


def _cells(path: Path, study: Study, keep: Keep) -> Cells:
    kind = _format(path)
    if kind == "parquet":
        parquet = Parquet(path)
        return Cells(parquet.names, parquet.batches, parquet.notes)
    if kind == "text":
        return read_delimited(path, study, keep)
    if kind == "arff":
        from plaindx.reading.arff import read_arff

        return read_arff(path, study)
    try:
        if kind == "workbook":
            from plaindx.reading.workbook import read_workbook

            return read_workbook(path, study, keep)
        from plaindx.reading.labelled import read_labelled

        return read_labelled(path, study, kind)
    except (PlaindxError, ImportError):
        raise
    except Exception as error:  # On a damaged file, these libraries raise errors of a dozen unrelated types.
        raise PlaindxError(_damaged(error)) from error
