"""Columns of few values, laid out so that one pass over a node's rows tallies all of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.outcome import Classes
from plaindx.counting.tasks import run
from plaindx.trees.layout import Integers, Table

_MOST_CELLS = 2**16
_FEW_IN_A_COLUMN, _FEW_IN_ALL = 2**13, 2**21
_MOST_COLUMNS = 32  # One row's cells in so many columns fill a line of the processor's cache.
_BLOCK_ROWS = 2**13


class Grid(NamedTuple):
    """Each column has a cell per code and class, and `cells[row]` lists the ones that the row falls in.

    A cell's entry of `keys` is its key in a `Tally`, and its entry of `owners` is its column's place in the grid.
    """

    cells: NDArray[np.uint16]
    keys: Integers
    owners: NDArray[np.uint8]


def has_few_values(table: Table, n_classes: int) -> NDArray[np.bool_]:
    """Which columns suit a grid. For the others, most cells would be empty, and sorting the rows costs less."""
    n_columns, n_rows = table.codes.shape
    few = min(_FEW_IN_A_COLUMN, _FEW_IN_ALL // max(n_columns, 1))
    return (table.n_codes + 1) * n_classes <= min(max(few, n_rows // 2), _MOST_CELLS)


def grids_of(table: Table, columns: Integers, y: Classes, n_classes: int) -> list[tuple[Integers, Grid]]:
    """Divide these columns among as many grids as they need. Returns each grid after its columns."""
    grids = []
    while len(columns):
        ends = (table.n_codes[columns[:_MOST_COLUMNS]] + 1).cumsum() * n_classes
        n_columns = ends.searchsorted(_MOST_CELLS, "right")
        grids.append((columns[:n_columns], _grid(table, columns[:n_columns], y, n_classes)))
        columns = columns[n_columns:]
    return grids


def _grid(table: Table, columns: Integers, y: Classes, n_classes: int) -> Grid:
    sizes = table.n_codes[columns] + 1
    firsts = sizes.cumsum() - sizes
    codes = np.arange(sizes.sum()) - firsts.repeat(sizes)
    keys = np.add.outer(np.arange(n_classes), codes << 32).ravel("F")
    owners = np.arange(len(columns), dtype=np.uint8).repeat(sizes * n_classes)
    cells = np.empty((len(y), len(columns)), np.uint16)

    def fill(_: None, rows: slice) -> None:
        block = (table.codes[columns, rows] + firsts.astype(np.uint32)[:, None]) * np.uint32(n_classes)
        cells[rows] = (block + y[rows].astype(np.uint32)).T

    run(fill, None, [slice(at, at + _BLOCK_ROWS) for at in range(0, len(y), _BLOCK_ROWS)])
    return Grid(cells, keys, owners)
