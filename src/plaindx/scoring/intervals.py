"""95% intervals that count a patient once, however many rows or repeats they have."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from plaindx.cohort.columns import Numbers, Rows

Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A figure and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Share(Estimate):
    """A proportion, with the `count` of rows out of the `total` that it comes from.

    A row that was tested in several repeats counts once, so the counts are rounded means over the repeats. They are
    never weighted, though the proportion is where a study gives a prevalence or a horizon.
    """

    count: int = 0
    total: int = 0


def normal(value: float, variance: float, least: float = -math.inf) -> Estimate:
    """The symmetric interval, cut off below at `least`."""
    reach = Z * math.sqrt(variance)
    return Estimate(value, max(least, value - reach), value + reach)


def ratio(value: float, variance_of_log: float) -> Estimate:
    """The interval of a positive ratio, which is symmetric in its logarithm."""
    factor = math.exp(Z * math.sqrt(variance_of_log))
    return Estimate(value, value / factor, value * factor)


def wilson(share: float, variance: float, n_patients: float, weight_ratio: float = 1.0) -> Estimate:
    """Wilson's interval at the sample size that would give this variance; at `n_patients` where there is none.

    A weighted share of 0 or 1 has no variance to show how much one more patient would move it. `weight_ratio` then
    says how many times as much a patient who is counted in the share weighs as one who is not.
    """
    if variance > 1e-15 and 1e-12 < share < 1 - 1e-12:
        n, weight_ratio = share * (1 - share) / variance, 1.0
    else:
        n = n_patients
    centre = share + Z**2 / (2 * n)
    reach = Z * math.sqrt(max(0.0, share * (1 - share)) / n + (Z / (2 * n)) ** 2)
    low, high = (at_odds((centre + side * reach) / (1 + Z**2 / n), weight_ratio) for side in (-1, 1))
    return Estimate(share, min(share, max(0.0, low)), max(share, min(1.0, high)))


def at_odds(share: Any, factor: Any) -> Any:
    """The share whose odds are `factor` times those of `share`. Either may be an array."""
    return share * factor / (1 + share * (factor - 1))


def variance_of(influence: Numbers, patients: Rows) -> float:
    """The sandwich variance, from each row's first-order influence on an estimate and the number of its patient."""
    return float(np.square(np.bincount(patients, influence)).sum())


def count_patients(patients: Rows) -> int:
    """How many different numbers there are among these, which count from 0."""
    seen = np.zeros(patients.max(initial=0) + 1, np.bool_)
    seen[patients] = True
    return int(np.count_nonzero(seen))
