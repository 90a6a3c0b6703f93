"""A random forest (Breiman 2001): deep Gini trees, each on its own resample and a few random columns per node.

A tree draws each patient a Poisson number of times. That number is computed from the tree's key and the patient's
number, so all of a patient's rows are drawn together, whichever thread grows the tree.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Numbers
from plaindx.cohort.outcome import Classes
from plaindx.counting.tasks import run
from plaindx.references.inputs import Levels, by_kind, number_blocks, quantiles, sampled
from plaindx.scoring.learner import Training
from plaindx.scoring.model import Probabilities

N_TREES = 100
_N_CODES = 256
_ROWS_PER_TREE = 20_000
_MANY_ROWS = 5_000
_LEAF_OF_FEW, _LEAF_OF_MANY = 3, 8  # The fewest draws in a leaf, for up to that many rows and for more.
_MOST_DRAWS = 8  # Of one patient for one tree.
_GROVE_NODES = 2**19
_PRIOR_VOTES = 1e-3  # Cast as the classes are spread, they answer for a row on which no tree votes.

# A row goes to the node at `first` if its code in `column` is from `low` to `high`, and else to the one after it.
# A leaf has the column -1, and `n_votes` votes from `first`.
_NODE = np.dtype([("column", "i4"), ("first", "i4"), ("n_votes", "u2"), ("low", "u1"), ("high", "u1")], align=True)
_VOTE = np.dtype([("label", "u4"), ("share", "f4")], align=True)
_ROW = np.dtype([("row", "u4"), ("label", "u2"), ("times", "u2")], align=True)


class _Sample(NamedTuple):
    codes: NDArray[np.uint8]
    ordered: NDArray[np.bool_]
    y: NDArray[np.uint16]


class _Bags(NamedTuple):
    """A key per tree, and each row's patient. A tree draws a patient once per bound that their random word reaches."""

    keys: NDArray[np.uint64]
    patients: NDArray[np.uint64]
    bounds: NDArray[np.uint64]


class _Grove(NamedTuple):
    """The trees that one task grew."""

    roots: NDArray[np.int64]
    nodes: NDArray[Any]
    votes: NDArray[Any]


class _Work(NamedTuple):
    """A kernel's working memory. Each node has a span of `rows`, and `marks` has a bit per code in use in `counts`."""

    rows: NDArray[Any]
    words: NDArray[np.uint64]
    spans: NDArray[np.int32]
    columns: NDArray[np.int64]
    counts: NDArray[np.int32]
    marks: NDArray[np.uint64]
    totals: NDArray[np.int64]
    lefts: NDArray[np.int64]


class _Coding(NamedTuple):
    """How columns become bytes: the numbers first, by the quantiles in `edges`, and then the categories."""

    numbers: list[str]
    edges: Numbers
    categories: Levels
    ordered: NDArray[np.bool_]

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        numbers, categories = by_kind(cohort)
        edges = np.empty((len(numbers), _N_CODES - 1))
        for places, block in number_blocks(cohort, numbers):
            edges[places] = quantiles(block, np.linspace(0, 1, _N_CODES - 1))
        levels = Levels.of(categories, _N_CODES - 1, keep_order=True)
        return cls(numbers, edges, levels, np.array([True] * len(numbers) + [c.ordered for c in categories], np.bool_))

    def read(self, cohort: Cohort) -> NDArray[np.uint8]:
        from plaindx.references._kernels import find_bins

        codes = np.empty((len(self.ordered), cohort.n_rows), np.uint8)
        for places, block in number_blocks(cohort, self.numbers):
            find_bins(block, self.edges[places], codes[places])
        codes[len(self.numbers) :] = self.categories.read(cohort)
        return codes


@dataclass(frozen=True, eq=False)
class Forest:
    """A fitted forest. Its probabilities are the mean of its trees' leaves, with a row per patient."""

    coding: _Coding
    groves: list[_Grove]
    shares: Numbers

    def predict_proba(self, cohort: Cohort) -> Probabilities:
        from plaindx.references._kernels import vote

        codes, sums = self.coding.read(cohort), np.tile(_PRIOR_VOTES * self.shares, (cohort.n_rows, 1))
        for grove in self.groves:
            vote(codes, grove, sums, *np.empty((2, cohort.n_rows), np.uint32))
        return sums / sums.sum(axis=1, keepdims=True)


def forest_of(on: Training) -> Forest:
    """For `on.once`, so that the reference and the teacher are one forest."""
    return fit_forest(on.cohort, on.y, on.n_classes, on.seed)


def fit_forest(cohort: Cohort, y: Classes, n_classes: int, seed: int, n_trees: int = N_TREES) -> Forest:
    """A forest whose nodes each try the square root of the number of columns.

    It learns from at most 100,000 rows, of which a tree draws about 20,000 at most. `y` holds each row's class, from 0
    and below `n_classes`. The same `seed` gives the same forest on any number of threads.
    """
    part, rows = sampled(cohort, seed)
    coding = _Coding.of(part)
    sample = _Sample(coding.read(part), coding.ordered, y[rows].astype(np.uint16))
    keys = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64).astype(np.uint64)
    patients = (rows if part.patients is None else part.patients).astype(np.uint64)
    bounds = _poisson_bounds(min(1.0, _ROWS_PER_TREE / len(rows)))
    step = max(1, _GROVE_NODES // (2 * len(rows)))
    bags = [_Bags(keys[start : start + step], patients, bounds) for start in range(0, n_trees, step)]
    groves = run(_grown, (sample, n_classes), bags)
    return Forest(coding, groves, np.bincount(y, minlength=n_classes) / len(y))


def _poisson_bounds(mean: float) -> NDArray[np.uint64]:
    """The chance of at most 0, 1, 2 and more draws, on the scale of a random 64-bit word."""
    chances = np.cumsum([math.exp(-mean) * mean**times / math.factorial(times) for times in range(_MOST_DRAWS)])
    return (np.minimum(chances, 1 - 1e-15) * 2.0**64).astype(np.uint64)


def _grown(shared: tuple[_Sample, int], bags: _Bags) -> _Grove:
    from plaindx.references._kernels import grow

    sample, n_classes = shared
    (n_columns, n_rows), n_trees = sample.codes.shape, len(bags.keys)
    room, rows = 2 * n_rows * n_trees, np.empty(n_rows, _ROW)
    grove = _Grove(np.empty(n_trees, np.int64), np.zeros(room, _NODE), np.empty(room // 2, _VOTE))
    tallies = np.zeros((_N_CODES, n_classes), np.int32), np.zeros(_N_CODES // 64, np.uint64)
    spans, columns = np.empty((room, 2), np.int32), np.empty(n_columns, np.int64)
    work = _Work(rows, rows.view(np.uint64), spans, columns, *tallies, *np.empty((2, n_classes), np.int64))
    least = _LEAF_OF_FEW if n_rows <= _MANY_ROWS else _LEAF_OF_MANY
    n_nodes, n_votes = grow(sample, bags, least, math.isqrt(n_columns), grove, work)
    return grove._replace(nodes=grove.nodes[:n_nodes].copy(), votes=grove.votes[:n_votes].copy())
