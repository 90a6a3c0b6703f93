"""The arrays that the kernels share.

Every state of every finding has a slot. A finding's slots are adjacent, and the first is for a missing value.
Two classes need one column, the second class's, against odds of 1 for the first. More classes have a column each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Places = NDArray[np.intp]
Points = NDArray[np.int64]

PRIOR_PATIENTS = 0.5  # Spread over the classes, so that a class with no row keeps a probability above zero.

# The two parts of a finding's effect, each with its own penalty: its trend or its levels, and the trend's bends.
MAIN, BENDS = range(2)
# What is summed over a part's coefficients: their squares, degrees of freedom, and log(1 + curvature / penalty).
SQUARES, FREEDOM, OCCAM = range(3)


class Design(NamedTuple):
    """The findings. One with no terms has a free effect per level; another's is a sum of rows of `basis`."""

    states: NDArray[np.uint16]  # finding, patient
    starts: Places  # finding, and the end of the last
    counts: Floats  # slot
    known_shares: Floats  # slot: its share of the patients who have the finding recorded
    n_terms: Places  # finding
    basis: Floats  # term, slot: the constant, the trend, then the bends


class Fit(NamedTuple):
    """A model on its way to the optimum. A patient's probability of a class is `odds` times `shares`."""

    observed: Floats  # slot, column: the sum of the outcomes
    penalties: Floats  # finding, part
    coefficients: Floats  # column, slot
    effects: Floats  # column, slot: log odds, zero for a missing value and on average
    intercepts: Floats  # column
    odds: Floats  # patient, column
    shares: Floats  # patient
    summaries: Floats  # finding, part, measure


class Room(NamedTuple):
    """Working memory for a step on one finding, with as many states as the largest has."""

    sums: Floats  # p or p(1 - p), state, column
    factors: Floats  # state, column
    work: Floats  # measure, state
