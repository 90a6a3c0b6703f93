"""The table that a job starts from, and the record of where it came from."""

import hashlib
import os
import platform
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import polars as pl

from plaindx import __version__
from plaindx.errors import in_words
from plaindx.reading.files import dictionary_of, table_of
from plaindx.reading.notes import Note
from plaindx.results.analysis import Provenance
from plaindx.schema.frames import Coded, Frame
from plaindx.study import Study

_LIBRARIES = ("numpy", "numba", "polars", "scipy")


@dataclass(frozen=True)
class Source:
    frame: Any
    sha256: str
    name: str | None = None
    notes: tuple[Note, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    simulated: bool = False
    files: tuple[Path, ...] = ()

    def provenance(self, command: Literal["rules", "analyze", "validate", "check"], study: Study) -> Provenance:
        versions = {"plaindx": __version__, "python": platform.python_version()}
        versions |= {library: version(library) for library in _LIBRARIES}
        return Provenance(command, versions, study.design.seed, self.name, self.sha256, self.simulated)


def source_of(data: Any, study: Study, *, lazy: bool = False, raw: Collection[str] = ()) -> Source:
    """From a path or a frame. REDCap's identifiers and later events are left out, unless the study names them.

    With `lazy`, a Parquet table stays on disk and is read a column at a time. A file's columns in `raw` stay the
    text that was typed, for a saved schema to read.
    """
    if isinstance(data, Source):
        return data
    paths = [study.data.dictionary] if study.data.dictionary else []
    if isinstance(data, str | os.PathLike):
        table = table_of(data, study, lazy=lazy, raw=raw)
        is_typed = isinstance(table.frame, pl.LazyFrame) or table.files[0].suffix.lower() in (".parquet", ".pq")
        frame = Frame(table.frame, cleaned=not (is_typed or raw), declared=table.declared)
        sha256, name, notes, paths = table.sha256, table.name, table.notes, [os.fspath(data), *paths]
    else:
        frame = Frame(
            data.collect() if isinstance(data, pl.LazyFrame) and not lazy else data, declared=dictionary_of(study)
        )
        sha256, name, notes = _hash_of_cells(frame), None, ()
    frame, left_out = (frame, ()) if raw else _without_doubtful(frame, study)
    notes += left_out
    labels = {own: said.label for own, said in frame.declared.items() if said.label}
    return Source(frame, sha256, name, notes, labels, files=tuple(Path(p).expanduser().absolute() for p in paths))


def _without_doubtful(frame: Frame, study: Study) -> tuple[Frame, tuple[Note, ...]]:
    reasons = {
        "identifies": "the data dictionary marks them as identifying",
        "is_later": "they were recorded only at a later event",
    }
    notes = []
    for mark, reason in reasons.items():
        marked = [name for name, own in frame.declared.items() if getattr(own, mark) and name in frame.names]
        settings = study.to_toml() if marked else ""
        if gone := [name for name in marked if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", settings)]:
            frame = frame.without(gone)
            text = f"these columns were left out, as {reason}: {in_words(gone)}. To use one, give it a role"
            notes.append(Note(text, caution=True))
    return frame, tuple(notes)


def study_of(study: Study | str | os.PathLike[str] | None, **options: Any) -> Study:
    """From a study, its file or nothing, with the options of `Study.updated` on top."""
    if not isinstance(study, Study):
        study = Study.from_dict({}) if study is None else Study.load(study)
    return study.updated(**options)


def _hash_of_cells(frame: Frame) -> str:
    digest = hashlib.sha256(repr(frame.names).encode())
    for name in frame.names:
        if isinstance(column := frame.column(name), Coded):
            digest.update(repr(column.values).encode() + column.codes.tobytes())
        elif column is not None:
            digest.update(column.numbers.tobytes())
    return digest.hexdigest()
