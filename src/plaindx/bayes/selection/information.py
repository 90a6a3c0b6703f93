"""Forward search by conditional information. A missing value counts as a value here.

With Z the selected findings taken jointly: CIG = I(C; A | Z) in bits, CGR = CIG / H(A | Z), and
CDC = CIG / H(C, A | Z). A ratio of 0 to 0 is 0. Rows are grouped by Z, so memory never depends on Z's possible states.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.columns import Rows
from plaindx.counting.tables import Scores, States, entropy_terms
from plaindx.counting.tasks import run, thread_count

_THREADED_ROWS = 10_000
_FEW_LEVELS, _ROWS_PER_LEVEL = 10, 4
_POSITIVE = 1e-10
_DECIMALS = 12  # Scores that differ by rounding alone are tied, and the first column wins.
_ROWS_PER_GROUP = 10  # With fewer on average, Z is too fine to condition on.


class Pick(NamedTuple):
    node: int
    score: float


class _RowMajor(NamedTuple):
    """Some nodes, with a row per patient. State s of a node has the slot `starts[node] + s`."""

    codes: NDArray[np.uint16]
    starts: NDArray[np.uint64]
    n_slots: int
    classes: NDArray[np.uint16]


class _Groups(NamedTuple):
    """Rows sorted by group and then class, and the group of each."""

    order: Rows
    groups: Rows

    @property
    def n_groups(self) -> int:
        return int(self.groups[-1]) + 1

    def split(self, codes: NDArray[np.uint16]) -> "_Groups":
        shuffle = codes[self.order].argsort(kind="stable")
        order, groups = self.order[shuffle], self.groups[shuffle]
        states = codes[order]
        begins = np.zeros(len(order), np.intp)
        begins[1:] = (states[1:] != states[:-1]) | (groups[1:] != groups[:-1])
        return _Groups(order, begins.cumsum())


def _block(data: States, nodes: slice) -> _RowMajor:
    widths = data.sizes[nodes] + 1
    starts = (widths.cumsum() - widths).astype(np.uint64)
    return _RowMajor(np.ascontiguousarray(data.codes[nodes].T), starts, int(widths.sum()), data.codes[0])


class _Metric:
    def __init__(self, data: States, name: str) -> None:
        self.name = name
        width = data.n_nodes if data.n_rows < _THREADED_ROWS else -(-data.n_nodes // thread_count())
        self.blocks = run(_block, data, [slice(start, start + width) for start in range(0, data.n_nodes, width)])
        self.everyone = _Groups(data.codes[0].argsort(kind="stable"), np.zeros(data.n_rows, np.intp))
        self.terms = entropy_terms(data.n_rows) / data.n_rows

    def _sums(self, z: _Groups, block: _RowMajor) -> Scores:
        from plaindx.bayes._kernels import sum_terms

        sums = np.zeros((2, block.n_slots))
        sum_terms(block, z.order, z.groups, self.terms, sums, np.zeros(sums.shape, np.uint32))
        return np.add.reduceat(sums, block.starts.view(np.int64), axis=1)

    def given(self, z: _Groups) -> Scores:
        sums = np.concatenate(run(self._sums, z, self.blocks), axis=1)
        joint, alone = self.terms[np.bincount(z.groups)].sum() - sums  # H(C, A | Z) and H(A | Z), with C as node 0.
        gains = alone[0] + alone - joint
        if self.name != "cig":
            gains /= np.where(gains > _POSITIVE, joint if self.name == "cdc" else alone, np.inf)
        return gains.round(_DECIMALS)


def _nearly_unique(data: States) -> NDArray[np.bool_]:
    """Like an id, such a column seems to explain the class, and leaves nothing for others to explain."""
    most = max(_FEW_LEVELS, data.n_rows // _ROWS_PER_LEVEL)
    many = data.sizes > most
    many[many] = [np.count_nonzero(np.bincount(codes)) > most for codes in data.codes[many]]
    return many


def information_picks(data: States, name: str, prior: Sequence[int], paper: bool) -> Iterator[Pick]:
    """The prior findings, then the best one each time. The paper's search ends when no score is positive.

    Z soon splits a small cohort into groups so small that every finding seems to explain them. From then on the other
    search scores a finding by its lowest score given each selected finding alone (after Fleuret's CMIM).
    It also passes over a nearly unique column, and does not condition on one that is among the prior findings.
    """
    metric, left = _Metric(data, name), np.arange(data.n_nodes) > 0
    left &= paper or ~_nearly_unique(data)
    scores = metric.given(metric.everyone)
    z: _Groups | None = metric.everyone
    lowest, pending = np.full(data.n_nodes, np.inf), []
    for step in range(data.n_nodes - 1):
        node = prior[step] if step < len(prior) else int(np.where(left, scores, -np.inf).argmax())
        if step >= len(prior) and (not left[node] or scores[node] <= _POSITIVE):
            return
        yield Pick(node, max(0.0, float(scores[node])))
        if not left[node]:
            continue
        left[node] = False
        pending.append(node)
        if z is not None:
            z = z.split(data.codes[node])
            if paper or z.n_groups * _ROWS_PER_GROUP <= data.n_rows:
                scores = metric.given(z)
                if paper or (scores[left] > _POSITIVE).any():
                    continue
        while pending:
            lowest = np.minimum(lowest, metric.given(metric.everyone.split(data.codes[pending.pop()])))
        z, scores = None, lowest
