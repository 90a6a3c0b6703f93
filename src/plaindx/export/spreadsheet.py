"""CSV that a spreadsheet will not run, and reads in the right encoding."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import polars as pl

# A leading sign starts a formula, unless the cell is a plain number or nothing but signs, such as `++`.
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^\s*([+\-]+|[+\-]\d*\.?\d+([eE][+\-]?\d+)?)$"


def as_text(cell: str) -> str:
    """With the apostrophe that tells a spreadsheet to show a cell as it is, where one is needed."""
    return f"'{cell}" if re.search(_FORMULA, cell) and not re.search(_HARMLESS, cell) else cell


def column_as_text(column: pl.Series) -> pl.Series:
    """`as_text` for each cell of a String column."""
    risky = column.str.contains(_FORMULA)
    if not risky.any():
        return column
    return (
        ("'" + column).zip_with((risky & ~column.str.contains(_HARMLESS)).fill_null(False), column).alias(column.name)
    )


def write_csv(frame: pl.DataFrame, file: IO[Any], *, header: bool = True) -> None:
    """To an open binary file. Enum columns are the caller's to make safe, level by level."""
    columns = [(column_as_text(c) if c.dtype == pl.String else c).alias(as_text(c.name)) for c in frame]
    pl.DataFrame(columns).write_csv(file, include_header=header)


def save_csv(table: pl.DataFrame | Iterable[pl.DataFrame], path: Path) -> None:
    """Write a table, or its batches of rows. Enum columns are the caller's to make safe, level by level.

    Excel takes a file for UTF-8 only if it starts with a byte order mark, which in turn trips simpler readers. So the
    mark is written only where some text is not ASCII.
    """
    path.write_bytes(b"")
    for number, batch in enumerate([table] if isinstance(table, pl.DataFrame) else table):
        with path.open("r+b") as file:  # Closed between batches, so that Windows can remove it after Ctrl-C.
            file.seek(0, os.SEEK_END)
            write_csv(batch, file, header=number == 0)
    with path.open("r+b") as file:
        if all(map(bytes.isascii, iter(lambda: file.read(2**20), b""))):
            return
        with tempfile.TemporaryFile(dir=path.parent) as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            file.seek(0)
            copy.seek(0)
            file.write(codecs.BOM_UTF8)
            shutil.copyfileobj(copy, file)
