"""Probability tables for a given structure.

A finding's naive table is P(x | c) = (N_cx + a) / (N_c + a r), for r states and smoothing a. With further parents u,
P(x | c, u) = (N_cux + m P(x | c)) / (N_cu + m), so a sparse row falls back on the naive one. Each table takes the m,
from 1 to 1,024, with the best leave-one-out likelihood. A table counts the rows in which its columns are recorded.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plaindx.bayes.network import check_table_size
from plaindx.counting.tables import Nodes, Scores, States, in_shares, padded

Parents = Sequence[Sequence[int]]

_BLOCK = 4096  # Rows that are counted at a time.


class FlatTables(NamedTuple):
    """The table of `families[i]` is `values[starts[i]:starts[i + 1]]`."""

    families: Nodes
    starts: Nodes
    values: Scores


def estimate(data: States, families: Nodes, smoothing: float) -> FlatTables:
    from plaindx.bayes._kernels import estimate_tables

    starts = np.zeros(len(families) + 1, np.int64)
    sizes = np.where(families < 0, 1, data.sizes[families]).prod(axis=1)
    sizes.cumsum(out=starts[1:])
    tables = FlatTables(families, starts, np.empty(starts[-1]))

    def fill(tasks: Nodes) -> None:
        room = np.empty(_BLOCK, np.int32), np.empty((4, sizes.max(initial=0) + 1), np.int32)
        estimate_tables(data, tables, float(smoothing), tasks, *room)

    in_shares(fill, len(families), len(families) * data.n_rows)
    return tables


def class_prior(data: States, smoothing: float) -> Scores:
    """Smoothed too, but a class with no row gets 0: its flat tables would outbid real classes on a wide table."""
    counts = np.bincount(data.codes[0], minlength=data.sizes[0] + 1)[1:]
    smoothed = counts + smoothing * ((counts > 0) | (data.n_rows == 0))
    return smoothed / smoothed.sum()


def fit_tables(data: States, parents: Parents, smoothing: float, names: Sequence[str]) -> list[Scores]:
    """A table for each node, of shape (*parent sizes, own size). Where the class is a parent, it is the first."""
    sizes = data.sizes.tolist()
    shapes = [[sizes[member] for member in (*own, node)] for node, own in enumerate(parents)]
    largest = max(range(len(shapes)), key=lambda node: math.prod(shapes[node]))
    check_table_size(names[largest], shapes[largest])
    _, starts, values = estimate(data, padded([(node, *own) for node, own in enumerate(parents)]), smoothing)
    bounds = starts.tolist()
    tables = [values[bounds[node] : bounds[node + 1]].reshape(shape) for node, shape in enumerate(shapes)]
    return [class_prior(data, smoothing), *tables[1:]]
