"""Weighted naive Bayes, as a proper network: a finding that repeats others gets a flatter table.

With weight w from 0 to 1, P(x | c) becomes proportional to P(x | c)^w × R(x)^(1 − w), where R is the geometric mean of
the classes' tables. The weights maximise the leave-one-out likelihood of the classes under those very tables, with a
penalty that draws them toward their mean.
"""

from itertools import pairwise

import numpy as np

from plaindx.counting.minimise import minimise
from plaindx.counting.tables import Scores, States

_MOST_CELLS = 2_000_000  # Rows × findings that the weights are fitted on.
_LEAST_ROWS = 2_000
_LEAST_GAIN = 0.02  # Of log likelihood.
_PULL, _PULL_PER_WIDTH = 1.0, 10.0  # The second is per finding per row: wide tables leave more to chance.


def tempered(data: States, tables: list[Scores], smoothing: float) -> list[Scores]:
    """`tables` are those of naive Bayes on `data`, the class's first."""
    if data.n_nodes == 1 or np.count_nonzero(tables[0]) < 2:
        return tables
    fit = _Fit(data, tables, smoothing)
    start = np.full(data.n_nodes - 1, 0.3)
    weights = minimise(fit.loss, start, fit.curvatures(), least_gain=_LEAST_GAIN, bounds=(0, 1), most_steps=60)
    shares = np.exp(fit.log_tables(weights)).T
    return [tables[0], *(shares[:, start:end].copy() for start, end in pairwise([*fit.starts.tolist(), None]))]


class _Fit:
    """The states of all findings lie end to end, as the rows of arrays that have a column per class."""

    def __init__(self, data: States, tables: list[Scores], smoothing: float) -> None:
        self.sizes = data.sizes[1:]
        self.starts = self.sizes.cumsum() - self.sizes
        self.shares = np.ascontiguousarray(np.concatenate(tables[1:], axis=1).T)
        logs, self.prior = np.log(self.shares), tables[0]
        self.centre = logs[:, self.prior > 0].mean(axis=1, keepdims=True)
        self.evidence = logs - self.centre
        self.sample = data.thinned(max(_LEAST_ROWS, _MOST_CELLS // data.n_nodes))
        self.own = np.arange(self.sample.n_rows), self.sample.codes[0] - 1  # Each row, and its class.
        self.own_share = self._own_share(data, smoothing)
        self.pull = _PULL + _PULL_PER_WIDTH * len(self.sizes) / self.sample.n_rows

    def _own_share(self, data: States, smoothing: float) -> Scores:
        """How much of each log probability a row of that state and class owes to itself."""
        in_class = (data.codes[1:, data.codes[0] == label] for label in range(1, data.sizes[0] + 1))
        known = np.column_stack([np.count_nonzero(codes, axis=1) for codes in in_class])
        totals = np.repeat(known + smoothing * self.sizes[:, None], self.sizes, axis=0)
        left_out = (self.shares * totals - 1).clip(smoothing) / (totals - 1).clip(smoothing)
        return np.log(self.shares / left_out)

    def curvatures(self) -> Scores:
        """A guess at the loss's second derivative in each weight: stronger findings bend it more."""
        strengths = np.add.reduceat((self.shares * np.square(self.evidence) * self.prior).sum(axis=1), self.starts)
        return self.sample.n_rows * strengths + 2 * self.pull

    def log_tables(self, weights: Scores) -> Scores:
        logs = self.centre + np.repeat(weights, self.sizes)[:, None] * self.evidence
        return logs - np.repeat(np.log(np.add.reduceat(np.exp(logs), self.starts)), self.sizes, axis=0)

    def loss(self, weights: Scores) -> tuple[float, Scores]:
        """The penalised log loss and its gradient."""
        logs = self.log_tables(weights)
        scores = self._scores(logs, -np.repeat(weights, self.sizes)[:, None] * self.own_share)
        scores -= scores.max(axis=1, keepdims=True)
        errors = np.exp(scores)
        totals = errors.sum(axis=1, keepdims=True)
        errors /= totals
        errors[self.own] -= 1
        by_state, own_by_state = self._by_state(errors)
        expected = np.repeat(np.add.reduceat(np.exp(logs) * self.evidence, self.starts), self.sizes, axis=0)
        slopes = by_state * (self.evidence - expected) - own_by_state * self.own_share
        spread = weights - weights.mean()
        loss = np.log(totals).sum() - scores[self.own].sum() + self.pull * (spread**2).sum()
        return loss, np.add.reduceat(slopes.sum(axis=1), self.starts) + 2 * self.pull * spread

    def _scores(self, logs: Scores, own_logs: Scores) -> Scores:
        """Each row's log odds of each class: the prior, its states' `logs`, and in its own class their `own_logs`."""
        from plaindx.bayes._kernels import add_by_row

        if len(self.prior) == 2:  # Only the difference between the two counts, so one sum will do for three.
            logs, own_logs = np.empty((len(logs), 0)), own_logs + logs - logs[:, ::-1]
        scores = np.tile(np.log(self.prior.clip(1e-300)), (self.sample.n_rows, 1))
        add_by_row(self.sample, logs, own_logs, scores, own_scores := np.zeros(len(scores)))
        scores[self.own] += own_scores
        return scores

    def _by_state(self, errors: Scores) -> tuple[Scores, Scores]:
        """For each state and class, the sum of the errors of all its rows, and that of the rows of that class."""
        from plaindx.bayes._kernels import add_by_state

        is_pair = len(self.prior) == 2  # A row's error in the other class is then minus that in its own.
        sums, own_sums = np.zeros((len(self.shares), 0 if is_pair else len(self.prior))), np.zeros(self.shares.shape)
        add_by_state(self.sample, errors, errors[self.own], sums, own_sums)
        return own_sums - own_sums[:, ::-1] if is_pair else sums, own_sums
