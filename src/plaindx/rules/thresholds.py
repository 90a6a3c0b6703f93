"""What a rule must reach, as whole numbers, so that a count exactly on a threshold passes."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.rare import FEWEST_PATIENTS
from plaindx.study import RuleSettings

PAPER_SUPPORT, PAPER_PATIENTS, PAPER_CONFIDENCE, PAPER_LIFT = 0.01, 7, 0.7, 1.2
RARE_SHARE = 0.25
RARE_LIFT = 2
_RARE_PATIENTS, _RARE_PARTS = 3, 5
_TINY_SUPPORT = 0.15
_FINEST = 10**9  # A denominator times a number of rows must fit in 64 bits.
_HIGHEST_LIFT = 2**31


class Bars(NamedTuple):
    """What a rule must reach, with an entry per consequent.

    It needs so many `patients`, and its confidence must reach two fractions, each given as top and bottom: the least
    confidence, and the confidence at which it has the least lift.
    """

    patients: NDArray[np.int64]
    confidence_top: NDArray[np.int64]
    confidence_bottom: NDArray[np.int64]
    lift_top: NDArray[np.int64]
    lift_bottom: NDArray[np.int64]

    def passed_by(self, count: Any, covered: Any) -> NDArray[np.bool_]:
        count, covered = count.astype(object), covered.astype(object)
        confident = count * self.confidence_bottom >= covered * self.confidence_top
        return (count >= self.patients) & confident & (count * self.lift_bottom >= covered * self.lift_top)


class Thresholds(NamedTuple):
    """The study's thresholds or, where it sets none, Ordonez's, lowered for classes whose rules could not reach them.

    - For a class of under a quarter of the patients, a rule needs a confidence of twice the base rate. Its support
      falls to a fifth of the class, but at least 3 patients, if that is below the usual support. Support is not
      lowered for a class so small that a rule would identify its members.
    - For a class so common that lift 1.2 is all but out of reach, a rule must halve the share of patients without it.
    """

    given: RuleSettings
    support: float

    @classmethod
    def chosen(cls, given: RuleSettings, n_rows: int) -> Self:
        """Support is 1% and 7 patients, as in the paper, but no more than 15% of a tiny table."""
        for_seven = 1000 * PAPER_PATIENTS // n_rows / 1000
        return cls(given, given.min_support or min(_TINY_SUPPORT, max(PAPER_SUPPORT, for_seven)))

    def min_count(self, n_rows: int) -> int:
        return max(1, math.ceil(exact(self.support) * n_rows))

    def bars(self, base_count: Any, base_total: Any, is_class: Any, n_rows: int) -> Bars:
        """The bars for consequents that `base_count` of `base_total` patients have.

        `is_class` marks those that are a single item of a target. Only their thresholds are ever lowered.
        """
        rare = is_class & (base_count < RARE_SHARE * base_total)
        count = np.full(len(base_count), self.min_count(n_rows), np.int64)
        if self.given.min_support is None:
            eased = rare & (base_count >= FEWEST_PATIENTS)
            count = np.where(eased, np.minimum(count, np.maximum(_RARE_PATIENTS, -(-base_count // _RARE_PARTS))), count)
        return Bars(
            count, *self._confidence(base_count, base_total, rare), *self._lift(base_count, base_total, is_class)
        )

    def _confidence(self, base_count: Any, base_total: Any, rare: Any) -> tuple[Any, Any]:
        given = self.given.min_confidence
        least, lowered = exact(PAPER_CONFIDENCE if given is None else given), rare & (given is None)
        return np.where(lowered, RARE_LIFT * base_count, least.numerator), np.where(
            lowered, base_total, least.denominator
        )

    def _lift(self, base_count: Any, base_total: Any, is_class: Any) -> tuple[Any, Any]:
        given = self.given.min_lift
        least = exact(PAPER_LIFT if given is None else min(given, _HIGHEST_LIFT))
        top, bottom = least.numerator * base_count, least.denominator * base_total
        if given is not None:
            return top, bottom
        common = is_class & is_common(base_count, base_total) & (base_count < base_total)
        return np.where(common, base_total + base_count, top), np.where(common, 2 * base_total, bottom)


def is_common(base_count: Any, base_total: Any) -> Any:
    """Whether a class has over 5 in 7 patients. Halving the share without it then asks for less than lift 1.2 does."""
    return 7 * base_count > 5 * base_total


@lru_cache(maxsize=256)
def exact(value: float) -> Fraction:
    """The fraction that was meant: 7/25 for 0.28, and 7/655 for 7 / 655."""
    return Fraction(value).limit_denominator(max(1, int(_FINEST / max(1.0, value))))
