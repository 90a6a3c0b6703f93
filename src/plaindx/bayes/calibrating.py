"""A calibration moved into a classifier's tables, so that any tool which loads the network gives calibrated answers.

Raising every table to the calibration's slope gives a complete patient the calibrated odds, but rows that no longer
sum to 1. Each row is divided by its sum, and the sums are multiplied into the parents' tables, which changes no odds.
What arrives at the class would be its new prior. That must stay the prevalence, since it is the answer for a patient
with no findings. Multiplying a finding's state by one factor in all classes changes no complete patient's odds either,
but does move that prior. So the smallest such factors are sought that bring it back.

This is exact where a finding has at most one parent beside the class, and there are enough findings to move the prior.
Elsewhere the prior is kept, and the calibration is approximate.
"""

from collections.abc import Sequence

import numpy as np

from plaindx.bayes.network import BayesNet
from plaindx.counting.tables import Scores
from plaindx.scoring.calibration import Calibration, logs

_MOST_STEPS, _CLOSE_ENOUGH = 50, 1e-6
_LONGEST_STEP = 0.5  # In the logarithm of a factor.
_STIFFNESS = 1e-3  # Where findings barely tell two classes apart, it stops huge factors from being tried.


def calibrated_tables(network: BayesNet, calibration: Calibration) -> tuple[Scores, ...]:
    """New tables for a network whose node 0 is the class. The class's own table stays as it is."""
    prior = network.tables[0]
    present = prior > 0
    if calibration.changes_nothing or len(network.nodes) == 1 or present.sum() < 2:
        return network.tables
    raised = [calibration.slope * logs(prior) + calibration.offsets]
    raised += [_raised(network, node, calibration.slope) for node in range(1, len(network.nodes))]
    starts = np.cumsum([node.n_states for node in network.nodes[1:]])
    factors, best, least = np.zeros(starts[-1]), network.tables, np.inf
    for _ in range(_MOST_STEPS):
        tables, arrived = _normalised(network, raised, np.split(factors, starts[:-1]))
        gap = _centred((logs(prior) - arrived)[present], prior[present])
        if (size := np.square(gap).sum() + _STIFFNESS * np.square(factors).sum()) > least - _CLOSE_ENOUGH:
            break
        best, least = tuple(tables), size
        # A state's factor raises a class's log prior in proportion to how often the class has that state.
        effects = _centred(np.hstack(_states_by_class(network, tables)[1:])[present], prior[present])
        system = np.einsum("cs,ds->cd", effects, effects) + _STIFFNESS * np.eye(len(gap))
        step = np.linalg.solve(system, gap + effects @ factors) @ effects - factors
        factors = factors + step / max(1, np.abs(step).max() / _LONGEST_STEP)
    return best


def _centred(by_class: Scores, prior: Scores) -> Scores:
    """Differences from the mean over the classes, scaled so that a sum of squares weighs each by its share."""
    return ((by_class - prior @ by_class).T * np.sqrt(len(prior) * prior)).T


def _raised(network: BayesNet, node: int, slope: float) -> Scores:
    """The logarithm of the node's table, with each class's departure from the mean table scaled by `slope`."""
    table, parents = network.tables[node], network.parents[node]
    if 0 not in parents:
        return logs(table)
    axis = parents.index(0)
    mean = (table * network.tables[0].reshape(-1, *[1] * (len(parents) - axis))).sum(axis, keepdims=True)
    return slope * logs(table) + (1 - slope) * logs(mean)


def _normalised(network: BayesNet, raised: list[Scores], factors: Sequence[Scores]) -> tuple[list[Scores], Scores]:
    """Tables whose rows sum to 1, and the log prior under which they give the odds of `raised`."""
    families = [(*parents, node) for node, parents in enumerate(network.parents)]
    parts = [raised[0], *(table + factor for table, factor in zip(raised[1:], factors, strict=True))]
    turn = {node: place for place, node in enumerate(network.order)}
    tables = list(network.tables)
    for node in filter(None, reversed(network.order)):
        sums = np.logaddexp.reduce(parts[node], axis=-1)
        tables[node] = np.exp(parts[node] - sums[..., None])
        if (parents := network.parents[node]) == (0,):  # The usual case, which needs none of what follows.
            parts[0] = parts[0] + sums
            continue
        for parent in sorted(parents, key=lambda parent: (parent == 0, -turn[parent])):
            # A parent takes the part of the sums that depends only on the nodes of its own table.
            shared = [other for other in families[parent] if other in parents]
            taken = sums.mean(axis=tuple(at for at, other in enumerate(parents) if other not in shared), keepdims=True)
            sums = sums - taken
            in_order = np.einsum(taken, list(range(len(parents))), list(map(parents.index, shared)))
            lacking = tuple(at for at, other in enumerate(families[parent]) if other not in shared)
            parts[parent] = parts[parent] + np.expand_dims(in_order, lacking)
    return tables, parts[0]


def _states_by_class(network: BayesNet, tables: Sequence[Scores]) -> list[Scores]:
    """For each node, P(state | class) with a row per class, as if its parents were independent within a class."""
    shares = [np.eye(len(tables[0]))] * len(tables)
    for node in filter(None, network.order):
        if network.parents[node] == (0,):
            shares[node] = tables[node]
            continue
        remaining = np.broadcast_to(tables[node], (len(tables[0]), *tables[node].shape))
        for parent in network.parents[node]:
            remaining = np.einsum("cp,cp...->c...", shares[parent], remaining)
        shares[node] = remaining
    return shares
