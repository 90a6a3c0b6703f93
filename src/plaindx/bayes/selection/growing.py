"""A classifier that grows by one finding at a time and is scored on held-out rows; and K2-AS, which searches by it."""

from collections.abc import Iterator, Sequence

import numpy as np

from plaindx.bayes.parameters import class_prior, estimate
from plaindx.bayes.selection.information import Pick
from plaindx.bayes.settings import Settings
from plaindx.bayes.structure.k2 import K2
from plaindx.cohort.columns import Rows
from plaindx.counting.tables import Nodes, Scores, States, Tables, padded
from plaindx.scoring.folds import Split, stratified_splits

_WRAPPER_FOLDS = 3
_ENOUGH_ROWS = 3_000  # Further folds are not run once so many rows are held out.
_BATCH_CELLS = 2_000_000


class GrowingClassifier:
    """For a network, each finding takes its K2 parents among the earlier ones. A held-out row that lacks one of those
    parents skips the finding, which is quicker than exact inference and near enough to rank findings by.
    """

    def __init__(self, train: States, test: States, settings: Settings, power: float = 1.0) -> None:
        """Each likelihood is raised to `power`."""
        self.train, self.test, self.power = train, test, power
        self.smoothing, self.room = settings.smoothing, settings.room
        self.k2 = K2(Tables(train, int(settings.max_cells)))
        self.added = np.zeros(train.n_nodes, np.bool_)
        prior = class_prior(train, settings.smoothing)
        self.beliefs = np.repeat(prior[:, None], test.n_rows, axis=1)
        self.first_hits = np.count_nonzero(test.codes[0] - 1 == prior.argmax())
        self.first_losses = 1 + (prior**2).sum() - 2 * prior[test.codes[0] - 1]

    def add(self, nodes: Sequence[int]) -> tuple[Nodes, Scores]:
        """After each of these findings in turn: the right answers, and each row's Brier score."""
        earlier = np.empty((len(nodes), len(self.added)), np.bool_)
        for row, node in zip(earlier, nodes, strict=True):
            row[:] = self.added
            self.added[node] = True
        return self._weigh(nodes, earlier, keep=True)

    def try_each(self, nodes: Sequence[int]) -> Scores:
        """With each of these findings as the next: the right answers, and the sum of the Brier scores."""
        step = max(1, _BATCH_CELLS // max(self.test.n_rows, len(self.added)))
        batches = (nodes[start : start + step] for start in range(0, len(nodes), step))
        results = (self._weigh(batch, np.tile(self.added, (len(batch), 1)), keep=False) for batch in batches)
        return np.hstack([(hits, losses.sum(axis=1)) for hits, losses in results])

    def _weigh(self, nodes: Sequence[int], earlier: np.ndarray, *, keep: bool) -> tuple[Nodes, Scores]:
        from plaindx.bayes._kernels import try_tables

        families = {node: [node, 0] for node in nodes}
        for parent, child, _ in self.k2.grow([(node,) for node in nodes], earlier, self.room):
            families[child].append(parent)
        tables = estimate(self.train, padded(list(families.values())), self.smoothing)
        if self.power != 1:
            np.power(tables.values, self.power, out=tables.values)
        hits, losses = np.zeros(len(nodes), np.int64), np.empty((len(nodes), self.test.n_rows))
        room = np.empty(self.test.n_rows, np.int32), np.empty(len(self.beliefs))
        try_tables(self.test, tables, self.beliefs, keep, hits, losses, *room)
        return hits, losses


def inner_splits(data: States, n_folds: int, seed: int, patients: Rows | None) -> list[Split]:
    splits = stratified_splits(data.codes[0].astype(np.int32), n_folds, seed, patients)
    return splits[: -(-_ENOUGH_ROWS * n_folds // max(1, data.n_rows))]


def wrapper_picks(data: States, patients: Rows | None, prior: Sequence[int], settings: Settings) -> Iterator[Pick]:
    """K2-AS: the finding that most raises held-out accuracy, which is its score. The Brier score settles ties."""
    splits = inner_splits(data, _WRAPPER_FOLDS, settings.seed, patients)
    trials = [GrowingClassifier(data.rows(train), data.rows(test), settings) for train, test in splits]
    if not trials:
        yield from (Pick(node, 0.0) for node in prior)
        return
    right, n_tested = sum(growing.first_hits for growing in trials), sum(growing.test.n_rows for growing in trials)
    left = list(range(1, data.n_nodes))
    for step in range(len(left)):
        candidates = prior[step : step + 1] or left
        hits, losses = np.sum([growing.try_each(candidates) for growing in trials], axis=0)
        best = np.lexsort((losses, -hits))[0]
        if settings.stop == "paper" and step >= len(prior) and hits[best] <= right:
            return
        node = candidates[best]
        yield Pick(node, float(hits[best] - right) / n_tested)
        right = hits[best]
        left.remove(node)
        for growing in trials:
            growing.add([node])
