"""A discrete Bayesian network as flat data."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.bayes.inference.evidence import evidence_states
from plaindx.bayes.inference.flat import FlatNetwork, flatten
from plaindx.bayes.inference.posterior import MAX_CLIQUE_CELLS, posteriors
from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError, suggest

MAX_TABLE_CELLS = 2**24

Impossible = Literal["raise", "nan"]


def check_table_size(name: str, sizes: Iterable[int], setting: str = "max_parents") -> None:
    """Refuse the table of node `name` before it is allocated. `sizes` are its parents' and its own."""
    if (cells := math.prod(map(int, sizes))) > MAX_TABLE_CELLS:
        raise PlaindxError(
            f"The table of {name!r} would have {cells:,} cells, and the limit is {MAX_TABLE_CELLS:,}. "
            f"Lower {setting}, or merge levels."
        )


@dataclass(frozen=True, eq=False, repr=False)
class BayesNet:
    """A discrete Bayesian network, from `BayesNet.load`, a classifier's `network_`, or its three parts.

    The tables are checked and copied for inference once: do not change them later.

    Attributes:
        nodes: A `Feature` for each node, with its name and states. They may come in any order.
        parents: For each node, the places in `nodes` of its parents.
        tables: For each node, P(node | parents), with an axis for each of its parents and a last for the node.
    """

    nodes: tuple[Feature, ...]
    parents: tuple[tuple[int, ...], ...]
    tables: tuple[NDArray[np.float64], ...]
    _flat: FlatNetwork = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_flat", flatten(self.nodes, self.parents, self.tables))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self.nodes, self.parents, self._flat)

    def __repr__(self) -> str:
        shown = ", ".join(self.names[:8]) + (", ..." if len(self.nodes) > 8 else "")
        free = sum(table.size - table.size // table.shape[-1] for table in self.tables)
        return f"BayesNet(nodes={len(self.nodes):,}, arcs={len(self.arcs):,}, parameters={free:,}: {shown})"

    @property
    def names(self) -> list[str]:
        """The nodes' names, in their order."""
        return [node.name for node in self.nodes]

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """(parent, child) by name."""
        names = self.names
        return [(names[parent], name) for name, parents in zip(names, self.parents, strict=True) for parent in parents]

    @property
    def order(self) -> list[int]:
        """The places of all nodes, with parents before their children."""
        return self._flat.order.tolist()

    def index(self, node: str) -> int:
        """The place in `nodes` of the `node` with this name."""
        if node not in (names := self.names):
            raise PlaindxError(f"The network has no node {node!r}. {suggest(str(node), names)}")
        return names.index(node)

    def states(self, node: str) -> list[str]:
        """The states of the `node` with this name, in declared order, which is that of the columns of `posterior`."""
        return self.nodes[self.index(node)].state_names

    def posterior(
        self, node: str, patients: Any, *, impossible: Impossible = "raise", max_cells: int = MAX_CLIQUE_CELLS
    ) -> NDArray[np.float64]:
        """P(node | findings), exactly: a row per patient of a Polars or pandas frame, a column per state.

        Parameters:
            node: The name of the node to ask about. The columns of the result are its `states`.
            patients: A column per finding. Nulls and absent columns are missing, and the node's own is ignored.
            impossible: For findings of probability zero, "raise" an error or give a row of "nan".
            max_cells: A patient whose missing findings need a clique tree of more cells is refused.
        """
        place = self.index(node)
        states = evidence_states(self.nodes, place, patients)
        return self.posterior_of_states(place, states, impossible=impossible, max_cells=max_cells)

    def posterior_of_states(
        self,
        node: int,
        states: NDArray[np.uint16],
        *,
        impossible: Impossible = "raise",
        max_cells: int = MAX_CLIQUE_CELLS,
    ) -> NDArray[np.float64]:
        """`posterior` for patients who are encoded already, with the same `impossible` and `max_cells`.

        `node` is a place in `nodes`. `states` has a row per node and a column per patient; a state counts from 1, and
        0 is missing.
        """
        if impossible not in ("raise", "nan"):
            raise PlaindxError(f'impossible must be "raise" or "nan", not {impossible!r}.')
        result = posteriors(self._flat, node, states, max_cells)
        if impossible == "raise" and len(rows := np.flatnonzero(np.isnan(result[:, 0]))):
            others = f" So are those of {len(rows) - 1:,} more." if len(rows) > 1 else ""
            raise PlaindxError(
                f"The findings of row {rows[0]} (counting from 0) are impossible: the network gives them probability "
                f'zero.{others} Correct them, or pass impossible="nan" to get NaN for such rows.'
            )
        return result

    def sample(self, n: int, seed: int = 0) -> pl.DataFrame:
        """`n` simulated patients, with an Enum column per node. The same `seed` draws the same ones."""
        if not isinstance(n, Integral) or n < 0:
            raise PlaindxError(f"n must be a whole number of patients, 0 or more, not {n!r}.")
        return self.frame_of_states(self.sample_states(n, np.random.default_rng(seed)))

    def sample_states(self, n: int, random: np.random.Generator) -> NDArray[np.uint16]:
        """`n` patients drawn with the generator `random`, as the matrix that `posterior_of_states` takes."""
        states = np.ones((len(self.nodes), n), np.uint16)
        for node in self.order:
            table, rows = self.tables[node], np.zeros(n, np.intp)
            for parent, size in zip(self.parents[node], table.shape, strict=False):
                rows = rows * size + states[parent] - 1
            bounds = table.reshape(-1, table.shape[-1]).cumsum(axis=1)
            draws = random.random(n)
            for bound in (bounds / bounds[:, -1:]).T[:-1]:
                states[node] += draws >= bound.take(rows)
        return states

    def frame_of_states(self, states: NDArray[np.uint16]) -> pl.DataFrame:
        """The matrix `states` as a frame, with an Enum column per node and nulls for state 0."""
        labels = (pl.Series(node.name, [None, *node.state_names], pl.Enum(node.state_names)) for node in self.nodes)
        return pl.DataFrame({names.name: names.gather(row) for names, row in zip(labels, states, strict=True)})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The network in the BIF file at `path`, which may be gzipped. A fault is reported with its line."""
        from plaindx.bayes.bif.reader import read_bif

        return cls(*read_bif(Path(path)))

    def to_bif(self) -> str:
        """The text of a BIF file, with names that other tools accept and a property that keeps the originals."""
        from plaindx.bayes.bif.writer import bif_text

        return bif_text(self.nodes, self.parents, self.tables)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a BIF file at `path`, gzipped if its name ends in `.gz`."""
        from plaindx.bayes.bif.writer import write_bif

        write_bif(self.to_bif(), Path(path))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data. Each table is one list, in which the last axis runs fastest."""
        return {
            "nodes": [node.to_dict() for node in self.nodes],
            "parents": [list(map(int, parents)) for parents in self.parents],
            "tables": [table.ravel().tolist() for table in self.tables],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The network whose `to_dict` gave `data`. Raises ValueError, KeyError or TypeError if it is not valid."""
        parents = tuple(map(tuple, data["parents"]))
        try:
            nodes = tuple(map(Feature.from_dict, data["nodes"]))
            sizes = {place: node.n_states for place, node in enumerate(nodes)}
            shapes = ([sizes[member] for member in (*own, place)] for place, own in enumerate(parents))
            tables = [
                np.array(cells, float).reshape(shape) for cells, shape in zip(data["tables"], shapes, strict=True)
            ]
        except OverflowError:
            raise ValueError("a number is too large") from None
        return cls(nodes, parents, tuple(tables))


def _unpacked(nodes: tuple[Feature, ...], parents: tuple[tuple[int, ...], ...], flat: FlatNetwork) -> BayesNet:
    """A network from its pickle, which holds all the tables as one array. They were checked when it was first made."""
    sizes, spans = flat.sizes.tolist(), pairwise(flat.cell_starts.tolist())
    shapes = ([sizes[member] for member in (*own, place)] for place, own in enumerate(parents))
    tables = tuple(flat.cells[start:end].reshape(shape) for (start, end), shape in zip(spans, shapes, strict=True))
    network = object.__new__(BayesNet)
    vars(network).update(nodes=nodes, parents=parents, tables=tables, _flat=flat)
    return network
