"""Held-out answers, put on the scale of the saved model.

Each fold fits its own model, whose totals or leaves are not the saved model's. Cut at a threshold of its own, it may
call far more or fewer patients ill than the saved model does, and its rates would then be those of another decision.
So the two are matched by rank. A held-out patient whom the fold's model puts above 70% of its training rows gets the
saved model's answer for the row that the saved model puts above 70% of them. The patient's place comes from a model
that never met them, and only the shares of patients on each side of a threshold come from the saved one.
"""

import math

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.cohort.outcome import Classes

_GOLDEN = (math.sqrt(5) - 1) / 2  # Its multiples, less their whole parts, cover 0 to 1 evenly however many are taken.


def matched(tested: Numbers, y: Classes, trained: Numbers, saved: Numbers, split: int) -> Rows:
    """For each tested row, the place of the training row that has the same rank under the saved model.

    A tested row that ties with several training rows could have any of their ranks. The tied rows of each class are
    dealt out evenly over those ranks, which is what random draws would do on average.

    Args:
        tested: The probabilities that a fold's model gives to the rows that test it.
        y: The classes of those rows.
        trained: The probabilities that it gives to its training rows.
        saved: Those that the saved model gives to the same training rows.
        split: The fold's number, so that each fold starts dealing at another place.
    """
    ordered, order = np.sort(trained), np.lexsort((tested, y))
    below, up_to = (ordered.searchsorted(tested[order], side) for side in ("left", "right"))
    dealt = (_GOLDEN * np.arange(len(y)) + math.sqrt(2) * (split + 1)) % 1
    ranks = np.empty(len(y), np.intp)
    ranks[order] = below + dealt * (up_to - below)
    return np.argsort(saved, kind="stable").take(ranks, mode="clip")
