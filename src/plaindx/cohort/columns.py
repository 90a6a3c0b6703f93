"""One encoded column. Code 0 is missing, and code k is the k-th level, rank or bin."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.feature import Closed, Feature
from plaindx.levels import Level, match_levels
from plaindx.schema.frames import Codes as Codes
from plaindx.schema.frames import Numbers as Numbers
from plaindx.schema.frames import code_type as code_type
from plaindx.schema.frames import count_states as count_states
from plaindx.schema.frames import recode as recode

Rows = NDArray[np.intp]

MAX_STATES = 2**16 - 1
_FEW_CUTS = 16  # Up to here, one comparison per cut is faster than a binary search.
_FEW_COMPARISONS = 2**16  # Up to here, making them all in one call is faster still.


@dataclass(frozen=True, eq=False)
class Category:
    """`levels` may hold some that no row has. `ordered` says that their order means something."""

    name: str
    codes: Codes
    levels: tuple[Level, ...]
    ordered: bool = False
    recorded: str | None = None

    @cached_property
    def feature(self) -> Feature:
        return Feature(self.name, self.levels, recorded=self.recorded)

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.codes != 0

    def counts(self) -> NDArray[np.intp]:
        """Rows per level."""
        return count_states(self.codes, len(self.levels))

    def take(self, rows: Rows) -> Self:
        part = object.__new__(type(self))  # Several times faster than `replace`, and it keeps the feature.
        vars(part).update(vars(self), feature=self.feature, codes=self.codes.take(rows))
        return part

    def states(self, feature: Feature) -> Codes:
        """The codes under the feature's levels. A level that it lacks is missing."""
        if feature.levels is self.levels or list(map(repr, feature.levels)) == list(map(repr, self.levels)):
            return self.codes
        places = match_levels(self.levels, feature.levels)
        return recode(self.codes, [0 if at is None else at + 1 for at in places], feature.n_states)


class Number:
    """Finite numbers, NaN where missing, and the study's `cuts` if it gives any.

    `numbers` may be a function that reads them again on each use, so that a registry need not fit in memory.
    """

    def __init__(self, name: str, numbers: Numbers | Callable[[], Numbers], cuts: tuple[float, ...] | None = None):
        self.name = name
        self.cuts = cuts
        self._numbers = numbers
        self._ranked: tuple[Codes, Numbers] | None = None
        self._binned: tuple[Feature, Codes] | None = None
        self.learned: dict[Any, Any] = {}  # Outcome-blind bins, shared by the models of one fold.

    @property
    def numbers(self) -> Numbers:
        return self._numbers() if callable(self._numbers) else self._numbers

    @property
    def lazy(self) -> bool:
        return callable(self._numbers)

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.numbers)

    def ranked(self) -> tuple[Codes, Numbers]:
        """Each row's rank from 1, and the sorted values that ranks stand for.

        Rows taken from a ranked column keep its ranks, so some values may belong to no row here.
        """
        if self._ranked is None:
            self._ranked = _rank(self.numbers)
        return self._ranked

    def take(self, rows: Rows) -> "Number":
        part = Number(self.name, self.numbers.take(rows), self.cuts)
        if self._ranked is not None:
            part._ranked = self._ranked[0].take(rows), self._ranked[1]
        return part

    def binned(self, choose: Callable[["Number"], Feature]) -> tuple[Feature, "Number"]:
        """The chosen feature, and a copy of this column that remembers its states. The numbers are read once."""
        held = Number(self.name, self.numbers, self.cuts) if self.lazy else self
        feature, copy = choose(held), Number(self.name, self._numbers, self.cuts)
        copy._binned = feature, held.states(feature)
        return feature, copy

    def states(self, feature: Feature) -> Codes:
        if self._binned is not None and self._binned[0] == feature:
            return self._binned[1]
        numbers, cuts = self.numbers, np.array(feature.cuts or ())
        if len(cuts) > _FEW_CUTS and len(numbers) * len(cuts) > _FEW_COMPARISONS:
            bins = np.searchsorted(cuts, numbers, side="right" if feature.closed == "below" else "left")
            return ((bins + 1) * (numbers == numbers)).astype(code_type(feature.n_states))
        return bins_of(numbers, cuts[:, None], feature.closed)


def bins_of(numbers: Numbers, cuts: Numbers, closed: Closed) -> Codes:
    """Each number's bin, from 1, or 0 for NaN. Each row of `cuts` is one cut, shaped to be compared with `numbers`."""
    passes, dtype = np.greater_equal if closed == "below" else np.greater, code_type(len(cuts) + 1)
    codes = (numbers == numbers).view(np.uint8).astype(dtype, copy=False)
    if numbers.size * len(cuts) <= _FEW_COMPARISONS:
        return codes + np.add.reduce(passes(numbers, cuts).view(np.uint8), dtype=dtype)
    for cut in cuts:
        codes += passes(numbers, cut).view(np.uint8)
    return codes


Column = Category | Number


def _rank(numbers: Numbers) -> tuple[Codes, Numbers]:
    if len(numbers) >= 200_000:  # Below this, loading the kernels takes longer than they save.
        from plaindx.cohort.ranks import rank_into

        wide = np.empty(len(numbers), np.uint32)
        values = rank_into(numbers, wide)
        return wide.astype(code_type(len(values)), copy=False), values
    values, places = np.unique(numbers, return_inverse=True)
    n_values = int(np.searchsorted(values, np.inf))  # NaN sorts last.
    ranks = (places + 1) * (places < n_values)
    return ranks.astype(code_type(n_values)), values[:n_values]
