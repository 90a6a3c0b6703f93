"""A network checked and packed into a few arrays, which is how kernels read it."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import MAX_STATES
from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError

Integers = NDArray[np.int64]
Parents = Sequence[Sequence[int]]
Tables = Sequence[NDArray[np.float64]]

_TOLERANCE = 1e-6


class FlatNetwork(NamedTuple):
    """A network as arrays. `sizes` has each node's number of states.

    Node i's parents, and then i itself, are `families[family_starts[i]:family_starts[i + 1]]`. Its table is
    `cells[cell_starts[i]:cell_starts[i + 1]]`.
    """

    sizes: Integers
    order: Integers  # Parents before their children.
    families: Integers
    family_starts: Integers
    cells: NDArray[np.float64]
    cell_starts: Integers


def flatten(nodes: Sequence[Feature], parents: Parents, tables: Tables) -> FlatNetwork:
    """Pack a network into arrays, or raise an error that says why its parts are not a Bayesian network."""
    if not len(nodes) == len(parents) == len(tables) > 0:
        raise PlaindxError("A network needs at least one node, and for each node its parents and its table.")
    if len({node.name for node in nodes}) < len(nodes):
        twice = Counter(node.name for node in nodes).most_common(1)[0][0]
        raise PlaindxError(f"Two nodes are named {twice!r}. Rename one.")
    families = [(*own, place) for place, own in enumerate(parents)]
    sizes = [node.n_states for node in nodes]
    _check_shapes(nodes, sizes, families, tables)
    flat = FlatNetwork(
        np.array(sizes, np.int64),
        np.array(_parents_first(nodes, parents), np.int64),
        np.fromiter(chain.from_iterable(families), np.int64),
        np.cumsum([0, *map(len, families)], dtype=np.int64),
        np.concatenate(tables, axis=None, dtype=np.float64),
        np.cumsum([0, *(table.size for table in tables)], dtype=np.int64),
    )
    _check_probabilities(nodes, flat)
    return flat


def _check_shapes(nodes: Sequence[Feature], sizes: list[int], families: Parents, tables: Tables) -> None:
    size_of = dict(enumerate(sizes)).get
    for node, size, family, table in zip(nodes, sizes, families, tables, strict=True):
        if not 0 < size <= MAX_STATES:
            raise PlaindxError(f"Node {node.name!r} has {size:,} states. Give it from 1 to {MAX_STATES:,}.")
        if table.shape != tuple(map(size_of, family)) or len(set(family)) < len(family):
            raise PlaindxError(
                f"Node {node.name!r} has the parents {family[:-1]} and a table of shape {table.shape}. Parents must "
                "be places of other nodes, each given once, and the table needs an axis for each, then for the node."
            )


def _parents_first(nodes: Sequence[Feature], parents: Parents) -> Sequence[int]:
    if all(parent < place for place, own in enumerate(parents) for parent in own):
        return range(len(nodes))
    try:
        return list(TopologicalSorter(dict(enumerate(parents))).static_order())
    except CycleError as error:
        cycle = " -> ".join(repr(nodes[place].name) for place in error.args[1])
        raise PlaindxError(f"The arcs form a cycle: {cycle}. Remove one of them.") from None


def _check_probabilities(nodes: Sequence[Feature], flat: FlatNetwork) -> None:
    lengths = np.repeat(flat.sizes, np.diff(flat.cell_starts) // flat.sizes)
    starts = lengths.cumsum() - lengths
    off = ~(np.abs(np.add.reduceat(flat.cells, starts) - 1) <= _TOLERANCE)
    if off.any() or flat.cells.min() < 0:
        cell = starts[off.argmax()] if off.any() else flat.cells.argmin()
        name = nodes[int(np.searchsorted(flat.cell_starts, cell, side="right")) - 1].name
        raise PlaindxError(f"Each row of the table of {name!r} must hold probabilities that sum to 1.")
