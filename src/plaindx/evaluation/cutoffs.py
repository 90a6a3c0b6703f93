"""What comes of calling everyone a case from each value of a score."""

import numpy as np

from plaindx.cohort.columns import Numbers, Rows
from plaindx.results.card import Cutoff
from plaindx.scoring import intervals
from plaindx.scoring.answers import Answers
from plaindx.scoring.intervals import Estimate, Share

MOST_CUTOFFS = 2000


def cutoff_table(answers: Answers, values: Numbers, held_out: tuple[Answers, Numbers] | None = None) -> list[Cutoff]:
    """A row for each value that patients have, from the lowest. With over 2,000 values, for that many quantiles.

    The intervals take a patient's several rows to tell no more than one.

    Args:
        answers: Each row once, with the cases as class 1.
        values: The total or score of each answer, none missing. A higher one means a higher risk.
        held_out: If the score was built on those rows, other answers and their values. The sensitivity and all that
            follows it then come from these.
    """
    if not len(values):
        return []
    cutoffs = np.unique(values)
    if len(cutoffs) > MOST_CUTOFFS:
        cutoffs = np.unique(np.quantile(values, np.arange(MOST_CUTOFFS) / MOST_CUTOFFS, method="lower"))
    place, n = cutoffs.searchsorted(values, "right") - 1, len(cutoffs)
    at = tested = _sums(answers, place, n)
    if held_out:
        tested = _sums(held_out[0], cutoffs.searchsorted(held_out[1], "right") - 1, n)
    above, below = tested[::-1].cumsum(axis=0)[::-1], np.concatenate((0 * at[:1], tested.cumsum(axis=0)[:-1]))
    weights = 1 if answers.weights is None else answers.weights
    predicted = np.bincount(place, weights * answers.proba[:, 1]) / at[:, :, 2].sum(axis=1)
    ill, ratio = answers.y == 1, answers.weight_ratio(1)
    patients, cases = _patients(place, answers.patients, n), _patients(place[ill], answers.patients[ill], n)
    table = []
    for k, cutoff in enumerate(cutoffs.tolist()):
        (false_alarms, found), (cleared, missed), (well, sick) = above[k].tolist(), below[k].tolist(), at[k].tolist()
        table.append(
            Cutoff(
                cutoff=cutoff,
                patients=patients[k],
                cases=cases[k],
                observed=_share(sick, well, ratio),
                predicted=float(predicted[k]) if answers.scores is None else None,
                sensitivity=_share(found, missed),
                specificity=_share(cleared, false_alarms),
                ppv=_share(found, false_alarms, ratio),
                npv=_share(cleared, missed, 1 / ratio),
                lr_positive=_likelihood_ratio((found, missed), (false_alarms, cleared)),
                lr_negative=_likelihood_ratio((missed, found), (cleared, false_alarms)),
            )
        )
    return table


Sums = list[float]  # Of some answers: the rows, the patients, the weights, and what the weights add to a variance.


def _sums(answers: Answers, place: Rows, n_places: int) -> Numbers:
    """`Sums` by place and then by class. A row that was tested in several repeats counts once."""
    weights = np.ones(len(place)) if answers.weights is None else answers.weights
    answers_each = answers.widening * np.bincount(answers.patients)[answers.patients]
    terms = (np.full(len(place), answers.n_rows / len(place)), 1 / answers_each, weights, weights**2 * answers_each)
    cells = 2 * place + answers.y
    return np.stack([np.bincount(cells, term, 2 * n_places).reshape(n_places, 2) for term in terms], axis=-1)


def _patients(place: Rows, patients: Rows, n_places: int) -> list[int]:
    """How many different patients there are at each place."""
    if intervals.count_patients(patients) < len(patients):
        place = np.unique(patients.astype(np.int64) * n_places + place) % n_places
    return np.bincount(place, minlength=n_places).tolist()


def _value_and_variance(hits: Sums, misses: Sums) -> tuple[float, float]:
    total = hits[2] + misses[2]
    value = hits[2] / total
    return value, (hits[3] * (1 - value) ** 2 + misses[3] * value**2) / total**2


def _share(hits: Sums, misses: Sums, weight_ratio: float = 1.0) -> Share | None:
    if not hits[0] + misses[0]:
        return None
    found = intervals.wilson(*_value_and_variance(hits, misses), hits[1] + misses[1], weight_ratio)
    return Share(found.value, found.low, found.high, round(hits[0]), round(hits[0] + misses[0]))


def _likelihood_ratio(cases: tuple[Sums, Sums], others: tuple[Sums, Sums]) -> Estimate | None:
    """The share of hits among the cases over that among the others, each given as its hits and misses."""
    if (of_cases := _share(*cases)) is None or not others[0][0]:
        return None
    (top, top_variance), (bottom, bottom_variance) = _value_and_variance(*cases), _value_and_variance(*others)
    if not top:
        return Estimate(0.0, 0.0, of_cases.high / bottom)
    return intervals.ratio(top / bottom, top_variance / top**2 + bottom_variance / bottom**2)
