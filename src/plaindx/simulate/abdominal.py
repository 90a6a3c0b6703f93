"""A simulated cohort shaped like the acute abdominal pain database in Provan and Singh (1996).

The names are clinical and the probabilities are random: nothing here is medical knowledge.
"""

from functools import cache
from numbers import Integral

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.bayes.network import BayesNet
from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError
from plaindx.simulate.abdominal_findings import DIAGNOSES, HISTORY, KEY_FINDINGS, MINOR_GROUPS
from plaindx.study import Study

TARGET, PATIENT_ID, CERTAINTY = "diagnosis", "patient", "certainty"
_CASES, _PRESUMED, _REPEATED = 1270, 375, 97
_PRESUMED_REDRAWN = 0.3
_KEY_EFFECT, _MINOR_EFFECT = 0.95, 0.1  # Spread of the log odds between diagnoses.
_KEY_LINK, _MINOR_LINK = 1.0, 0.8  # Likewise, between the values of a parent finding.


def abdominal_cohort(n_cases: int = _CASES, seed: int = 0) -> pl.DataFrame:
    """`n_cases` admissions: `patient`, 169 findings, `certainty` and `diagnosis`. `seed` draws only the patients.

    Of every 1,270 cases 375 have a presumed diagnosis, and 97 patients come twice, with the same history.
    """
    if not isinstance(n_cases, Integral) or n_cases < 1:
        raise PlaindxError(f"n_cases must be a whole number, 1 or more, not {n_cases!r}.")
    network, random = abdominal_network(), np.random.default_rng(seed)
    states = network.sample_states(n_cases, random)
    first, second = _repeat_visits(states[0], random)
    history = slice(1, 1 + len(HISTORY))
    states[history, second] = states[history, first]
    patients = np.arange(n_cases)
    patients[second] = first
    presumed = random.permutation(n_cases) < round(n_cases * _PRESUMED / _CASES)
    redrawn = np.flatnonzero(presumed & (random.random(n_cases) < _PRESUMED_REDRAWN))
    states[0, redrawn] = 1 + random.choice(len(DIAGNOSES), len(redrawn), p=network.tables[0])
    certainties = pl.Series(CERTAINTY, ["definite", "presumed"], pl.Enum(["definite", "presumed"]))
    return network.frame_of_states(states).select(
        pl.Series(PATIENT_ID, np.unique(patients, return_inverse=True)[1] + 1),
        pl.exclude(TARGET),
        certainties.gather(presumed.astype(np.uint32)),
        TARGET,
    )


def abdominal_study() -> Study:
    """Ordinary folds, with each patient's admissions kept together."""
    return Study.from_dict({}).updated(target=TARGET, ignore=CERTAINTY, patient_id=PATIENT_ID)


@cache
def abdominal_network() -> BayesNet:
    """The network that the patients are drawn from. Node 0 is the true diagnosis, which no history depends on."""
    random = np.random.RandomState(1996)  # NumPy never changes this generator's stream.
    shares = np.array(list(DIAGNOSES.values()))
    nodes, tables = [Feature(TARGET, tuple(DIAGNOSES))], [shares / shares.sum()]
    parents: list[tuple[int, ...]] = [()]
    groups = [(HISTORY, 0.0, _MINOR_LINK), (KEY_FINDINGS, _KEY_EFFECT, _KEY_LINK)]
    for findings, effect, link in groups + [(group, _MINOR_EFFECT, _MINOR_LINK) for group in MINOR_GROUPS]:
        for place, (name, levels) in enumerate(findings.items()):
            linked = place % 3 > 0  # Findings come in chains of three.
            logs = _log_odds(random, len(levels), nodes[-1].n_states if linked else 1, effect, link)
            odds = np.exp(logs[slice(None) if effect else 0, slice(None) if linked else 0])
            parents.append((0,) * bool(effect) + (len(nodes) - 1,) * linked)
            nodes.append(Feature(name, levels))
            tables.append(odds / odds.sum(axis=-1, keepdims=True))
    return BayesNet(tuple(nodes), tuple(parents), tuple(tables))


def _log_odds(
    random: np.random.RandomState, size: int, n_above: int, effect: float, link: float
) -> NDArray[np.float64]:
    """A finding's random log odds, by diagnosis, its parent's value and its own value.

    Part of the parent's effect is the same under every diagnosis, and part differs between them.
    """
    usual = 0.4 * random.normal(size=size) - np.linspace(0, 1.2, size)
    of_diagnosis = effect * random.normal(size=(len(DIAGNOSES), 1, size))
    of_parent = link * (
        random.normal(size=(n_above, size)) + effect * random.normal(size=(len(DIAGNOSES), n_above, size))
    )
    return usual + of_diagnosis + of_parent - of_parent.mean(axis=1, keepdims=True)


def _repeat_visits(diagnoses: NDArray[np.uint16], random: np.random.Generator) -> NDArray[np.intp]:
    """The earlier rows and the later rows of the returning patients. Half are paired by diagnosis, as relapses."""
    n_pairs = round(len(diagnoses) * _REPEATED / _CASES)
    rows = random.choice(len(diagnoses), 2 * n_pairs, replace=False)
    relapses = rows[: n_pairs // 2 * 2]
    relapses[:] = relapses[diagnoses[relapses].argsort(kind="stable")]
    return np.sort(rows.reshape(-1, 2), axis=1).T
