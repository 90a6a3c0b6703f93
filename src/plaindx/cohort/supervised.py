"""Bins that are chosen by looking at the outcome. Learn them on training rows alone."""

import numpy as np

from plaindx.cohort.blocks import SAMPLE
from plaindx.cohort.columns import Number, Numbers
from plaindx.cohort.outcome import Classes
from plaindx.counting.tables import entropy_terms

_ROUNDING_BITS = 2.0


class MdlCutter:
    """Fayyad and Irani's bins: cut where the classes are purest, while the bits gained exceed the cut's description.

    For n rows that takes log₂(n − 1) + log₂(3ᵏ − 2) − k H + k₁ H₁ + k₂ H₂ bits, with k classes of entropy H in the
    whole and in each part. A cutter serves all the columns of one cohort, on one thread.

    Parameters:
        y: Each row's class, from 0.
        exact: Each cut is the roundest number between the two values beside the best place, found on all rows.
            Otherwise a cut may lose two bits to stand at a rounder number, and a long column is sampled.
    """

    def __init__(self, y: Classes, *, exact: bool) -> None:
        self._y, self._exact = y.astype(np.uint16), exact
        most = len(y) if exact else min(len(y), 2 * SAMPLE)
        self._terms, self._gains = entropy_terms(most), np.empty(most)
        self._counts = np.empty((2, y.max(initial=0) + 1), np.int64)

    def cuts(self, column: Number) -> tuple[float, ...]:
        """The rising edges of the column's bins, each of which holds its lower edge. Empty if no cut pays."""
        from plaindx.cohort._bin_kernels import mdl_cut

        cuts, slack = [], 0.0 if self._exact else _ROUNDING_BITS
        parts = [self._in_order(column.numbers)]
        while parts:
            values, classes = parts.pop()
            cut, size = mdl_cut(values, classes, self._terms, slack, self._gains, self._counts)
            if size:
                cuts.append(cut)
                parts += [(values[:size], classes[:size]), (values[size:], classes[size:])]
        return tuple(sorted(cuts))

    def _in_order(self, numbers: Numbers) -> tuple[Numbers, np.ndarray]:
        """The known values and their classes. Ties are in no fixed order, but a cut never falls among them."""
        y = self._y
        if len(numbers) > len(self._gains):
            rows = np.flatnonzero(numbers == numbers)
            rows = rows[:: max(1, len(rows) // SAMPLE)]
            numbers, y = numbers.take(rows), y.take(rows)
        order = numbers.argsort()[: np.count_nonzero(numbers == numbers)]
        return numbers.take(order), y.take(order)
