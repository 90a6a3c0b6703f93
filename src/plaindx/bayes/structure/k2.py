"""K2 (Cooper and Herskovits): each node greedily takes the earlier node that raises its score most, while one does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plaindx.bayes.structure.constraints import Arc, Constraints, Graph
from plaindx.counting.tables import Scores, Tables, padded
from plaindx.counting.tables_constants import K2_GAIN

Family = tuple[int, ...]

_LEAST_GAIN = 1e-6  # Above the rounding error of a gain that is exactly zero.


class K2:
    """Remembers the gains that it has computed, since CB asks again under other orders."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._gains: dict[Family, Scores] = {}

    def score_all_pairs(self) -> None:
        """Work out the gain of every first parent in advance, since one count serves both directions of an arc."""
        self._gains.update(((node,), row) for node, row in enumerate(self.tables.pairs(K2_GAIN)))

    def gains(self, families: Sequence[Family], wanted: NDArray[np.bool_]) -> Scores:
        """The gain in K2 score from each new parent, with a row per family: a node, followed by its parents.

        Where `wanted` is False the gain is minus infinity.
        """
        unknown = np.full(wanted.shape[1], np.nan)
        gains = np.array([self._gains.get(family, unknown) for family in families])
        needed = wanted & np.isnan(gains)
        if rows := np.flatnonzero(needed.any(axis=1)).tolist():
            np.copyto(gains, self.tables.additions(padded(families), needed, K2_GAIN), where=needed)
            self._gains.update((families[row], gains[row].copy()) for row in rows)
        gains[~wanted] = -np.inf
        return gains

    def search(self, order: list[int], constraints: Constraints) -> Graph:
        families = [(node, *constraints.required[node]) for node in order]
        return Graph(order, self.grow(families, constraints.among_earlier(order)[order], constraints.max_parents))

    def grow(self, families: Sequence[Family], wanted: NDArray[np.bool_], max_parents: int) -> list[Arc]:
        """The arcs that these families gain, each from its row of `wanted`. Chosen parents are cleared there."""
        arcs = []
        growing = {row: family for row, family in enumerate(families) if len(family) <= max_parents}
        while growing:
            gains = self.gains(list(growing.values()), wanted[list(growing)])
            best = zip(growing.items(), gains.argmax(axis=1).tolist(), gains.max(axis=1).tolist(), strict=True)
            still_growing = {}
            for (row, family), parent, gain in best:
                if gain > _LEAST_GAIN:
                    arcs.append(Arc(parent, family[0], gain))
                    wanted[row, parent] = False
                    if len(family) < max_parents:
                        still_growing[row] = (*family, parent)
            growing = still_growing
        return arcs
