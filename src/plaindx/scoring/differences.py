"""Is one model better than another, given their scores on the same folds?"""

import math
from dataclasses import dataclass

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.scoring.intervals import Estimate


@dataclass(frozen=True)
class Difference:
    """The mean difference with its two-sided p-value, and where the posterior puts it beside ± the margin."""

    estimate: Estimate
    p_value: float
    p_worse: float
    p_equivalent: float
    p_better: float


def fold_variance(scores: Numbers, test_to_train: float) -> float:
    """The variance of a mean over J folds: s² (1/J + n_test/n_train) (Nadeau and Bengio 2003).

    Folds share training rows, so they are not independent. A ratio of 0 ignores that: the plain paired test.
    """
    scores = scores[~np.isnan(scores)]
    return float(scores.var(ddof=1)) * (1 / len(scores) + test_to_train) if len(scores) > 1 else 0.0


def compare_folds(
    differences: Numbers, test_to_train: float, margin: float, weights: Numbers | None = None
) -> Difference | None:
    """The t-test and its Bayesian form, a Student posterior of the same scale (Benavoli et al. 2017).

    `weights` say how much each fold counts, as the inverse of its variance. They are above zero where it has a score.
    """
    from scipy.special import stdtr, stdtrit

    scored = ~np.isnan(differences)
    if (freedom := int(scored.sum()) - 1) < 1:
        return None
    differences, weights = differences[scored], np.ones(freedom + 1) if weights is None else weights[scored]
    centre = float(np.average(differences, weights=weights))
    spread = np.average(np.square(differences - centre), weights=weights) * (freedom + 1) / freedom
    scale = max(1e-12, math.sqrt(spread * (1 / (freedom + 1) + test_to_train)))
    reach = float(stdtrit(freedom, 0.975)) * scale
    worse, better = (float(stdtr(freedom, (side * centre - margin) / scale)) for side in (-1, 1))
    p_value = 2 * float(stdtr(freedom, -abs(centre) / scale))
    return Difference(Estimate(centre, centre - reach, centre + reach), p_value, worse, 1 - worse - better, better)
