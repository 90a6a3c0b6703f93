"""Parquet, as a file or a folder. Its types are declared, so its cells are not cleaned."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import polars as pl

from plaindx.errors import PlaindxError
from plaindx.reading.limits import MOST_LEVELS, check_shape
from plaindx.reading.notes import Note

_PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_BATCH_CELLS = 4_000_000


def _files_in(folder: Path) -> list[Path]:
    """Writers put their own records in files and folders that start with a point or an underscore."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] not in "._"]
        files += [
            Path(parent, name) for name in names if name[0] not in "._" and name.lower().endswith((".parquet", ".pq"))
        ]
    if not files:
        raise PlaindxError("It is a folder with no Parquet files. Pass the table's own file.")
    return sorted(files, key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file.as_posix()))


class Parquet:
    """A table on disk, with its number of `rows` and its columns' `names`. Subfolders named `site=A` give a column."""

    def __init__(self, path: Path) -> None:
        self.files = _files_in(path) if path.is_dir() else [path]
        frame = _scan(path, self.files)
        schema = frame.collect_schema()
        self.rows = frame.select(pl.len()).collect().item()
        check_shape(0, len(schema))
        kept = {place: name for place, name in enumerate(schema) if not _PANDAS_INDEX.fullmatch(name)}
        self.names = list(kept.values())
        self.notes = [Note("the unnamed index that pandas stored was left out")] if len(kept) < len(schema) else []
        self._stored = frame.select(pl.nth(list(kept))) if self.notes else frame

    @cached_property
    def frame(self) -> pl.LazyFrame:
        """The table, still on disk."""
        return _with_levels(self._stored, self.files)

    def collect(self) -> pl.DataFrame:
        """The table, in memory."""
        check_shape(self.rows, len(self.names))
        return _with_levels(self._stored.collect().lazy(), self.files).collect()

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        frame = _with_levels(self._stored.select(pl.nth([self.names.index(name) for name in columns])), self.files)
        size = max(1, _BATCH_CELLS // len(columns))
        return (frame.slice(start, size).collect() for start in range(0, self.rows, size))


def _scan(path: Path, files: Sequence[Path]) -> pl.LazyFrame:
    is_partitioned = path.is_dir() and any("=" in part for part in files[0].relative_to(path).parts[:-1])
    frame = pl.scan_parquet(list(files), glob=False, hive_partitioning=is_partitioned)
    above = [part.partition("=")[0] for part in path.parts if "=" in part] if is_partitioned else []
    if not above:
        return frame
    stored = pl.scan_parquet(files[0], glob=False, hive_partitioning=False).collect_schema()
    return frame.drop([name for name in above if name not in stored])  # Folders above the table are no part of it.


def _with_levels(frame: pl.LazyFrame, files: Sequence[Path]) -> pl.LazyFrame:
    """With each categorical column as an Enum of the levels that the files declare, whose order Polars does not keep.

    Values that only a file's later row groups have come last.
    """
    schema = frame.collect_schema()
    if not (places := {name: place for place, name in enumerate(schema) if schema[name] == pl.Categorical}):
        return frame
    found = frame.select(pl.nth(list(places.values())).unique(maintain_order=True).drop_nulls().implode()).collect()
    lists = [*chain.from_iterable(_first_dictionaries(file, list(places)) for file in files), found.row(0, named=True)]
    levels = {name: list(dict.fromkeys(chain.from_iterable(own[name] for own in lists))) for name in places}
    return frame.with_columns(
        pl.nth(places[name]).cast(pl.Enum(own)) for name, own in levels.items() if len(own) <= MOST_LEVELS
    )


def _first_dictionaries(path: Path, names: list[str]) -> list[dict[str, list[str]]]:
    """The levels that the first row group declares for these columns: a list of one, or of none if there is no row."""
    from arro3.core import dictionary_dictionary
    from arro3.io import read_parquet

    with path.open("rb") as file:
        try:
            # One row brings them all. More could span two groups, whose levels together may make arro3 abort.
            rows = islice(read_parquet(file, batch_size=1), 1)
            return [{name: list(dictionary_dictionary(row.column(name)).to_pylist()) for name in names} for row in rows]
        except Exception as error:  # arro3 has no type of its own for a damaged file.
            raise pl.exceptions.ComputeError(str(error)) from error
