"""Slow, obvious versions of the scores, on lists of states in which 0 is missing; and tables to try them on."""

import math
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.feature import Feature
from plaindx.counting.tables import States


def random_states(seed, n_rows, sizes, missing=0.0):
    """Node 0 is the class. Each finding often follows an earlier node, and every other one has gaps."""
    random = np.random.default_rng(seed)
    codes = np.array([random.integers(size, size=n_rows) for size in sizes])
    for node in range(1, len(sizes)):
        for source in random.integers(node, size=2):
            codes[node] = np.where(random.random(n_rows) < 0.4, codes[source] % sizes[node], codes[node])
    codes += 1
    codes[1::2] *= random.random(codes[1::2].shape) >= missing
    return States(codes.astype(np.uint16), np.array(sizes, np.int64))


def as_cohort(data):
    """(cohort, y, n_classes), in which node k is the column `xk`."""
    features = [Feature(f"x{node}", tuple(range(data.sizes[node]))) for node in range(1, data.n_nodes)]
    return Cohort.of_states(features, data.codes[1:]), data.codes[0].astype(np.int32) - 1, int(data.sizes[0])


def noise(seed, n_rows, n_columns, n_classes):
    random = np.random.default_rng(seed)
    X = random.integers(0, random.integers(2, 6, n_columns), (n_rows, n_columns))
    return pl.DataFrame(X, orient="row"), random.integers(n_classes, size=n_rows)


def recorded(data, nodes):
    return [row for row in data.codes.T.tolist() if all(row[node] for node in nodes)]


def tally(rows, nodes):
    return Counter(tuple(row[node] for node in nodes) for row in rows)


def entropy(rows, nodes):
    return -sum(count / len(rows) * math.log2(count / len(rows)) for count in tally(rows, nodes).values())


def information(rows, first, second, given):
    apart = entropy(rows, [first, *given]) + entropy(rows, [second, *given])
    return apart - entropy(rows, [first, second, *given]) - entropy(rows, given)


def k2_score(rows, child, parents, size):
    cells = sum(math.lgamma(count + 1) for count in tally(rows, [child, *parents]).values())
    return cells + sum(math.lgamma(size) - math.lgamma(count + size) for count in tally(rows, parents).values())


def k2_gain(data, child, parents, candidate):
    rows, size = recorded(data, [child, *parents, candidate]), data.sizes[child]
    return k2_score(rows, child, [*parents, candidate], size) - k2_score(rows, child, parents, size)


def k2_parents(data, child, parents, candidates, max_parents):
    parents = list(parents)
    while len(parents) < max_parents:
        gains = {node: k2_gain(data, child, parents, node) for node in candidates if node not in parents}
        if not gains or max(gains.values()) <= 1e-6:
            break
        parents.append(max(gains, key=gains.get))
    return parents


def chi_square(rows, first, second, given):
    """The statistic, with N - 1 for N in each stratum, and its degrees of freedom."""
    strata = defaultdict(list)
    for row in rows:
        strata[tuple(row[node] for node in given)].append(row)
    statistic = freedom = 0
    for part in strata.values():
        cells, left, right = tally(part, [first, second]), tally(part, [first]), tally(part, [second])
        expected = {a + b: left[a] * right[b] / len(part) for a in left for b in right}
        statistic += sum((cells[cell] - mean) ** 2 / mean for cell, mean in expected.items()) * (1 - 1 / len(part))
        freedom += (len(left) - 1) * (len(right) - 1)
    return statistic, freedom


def selection_score(rows, metric, node, given):
    gain = information(rows, 0, node, given)
    scale = {"cig": None, "cgr": [node], "cdc": [0, node]}[metric]
    if scale is None or gain < 1e-10:
        return gain
    return gain / (entropy(rows, [*scale, *given]) - entropy(rows, given))


def naive_posterior(data, patient):
    """Laplace smoothing, with missing values skipped."""
    rows, joint = data.codes.T.tolist(), []
    for label in range(1, data.sizes[0] + 1):
        own = [row for row in rows if row[0] == label]
        share = len(own) + 1 if own else 0
        for node in range(1, data.n_nodes):
            seen = [row[node] for row in own if row[node]]
            share *= (seen.count(patient[node]) + 1) / (len(seen) + data.sizes[node]) if patient[node] else 1
        joint.append(share)
    return np.array(joint) / sum(joint)


def mdl_sides(rows):
    """The (value below, value above) of each cut of sorted (value, class) rows."""
    places = [at for at in range(1, len(rows)) if rows[at][0] != rows[at - 1][0]]
    if not places:
        return []
    left_over = {at: at * entropy(rows[:at], [1]) + (len(rows) - at) * entropy(rows[at:], [1]) for at in places}
    at = min(places, key=lambda place: round(left_over[place], 7))
    whole, below, above = (len(tally(part, [1])) * entropy(part, [1]) for part in (rows, rows[:at], rows[at:]))
    cost = math.log2(len(rows) - 1) + math.log2(3 ** len(tally(rows, [1])) - 2) - whole + below + above
    if len(rows) * entropy(rows, [1]) - left_over[at] <= cost + 1e-7:
        return []
    return [*mdl_sides(rows[:at]), (rows[at - 1][0], rows[at][0]), *mdl_sides(rows[at:])]


def weighted_loss(data, weights):
    """The penalised log loss of weighted naive Bayes with smoothing 1, each row left out of its own counts."""
    classes = range(1, data.sizes[0] + 1)
    in_class = Counter(data.codes[0].tolist())
    scores = [{label: math.log(in_class[label] + 1) for label in classes} for _ in range(data.n_rows)]
    for node, weight in enumerate(weights, 1):
        counts, states = tally(recorded(data, [node]), [0, node]), range(1, data.sizes[node] + 1)
        totals = {label: sum(counts[label, state] + 1 for state in states) for label in classes}
        plain = {(label, state): (counts[label, state] + 1) / totals[label] for label in classes for state in states}
        mean = {state: math.prod(plain[label, state] for label in classes) ** (1 / len(classes)) for state in states}
        for label in classes:
            scale = sum(plain[label, state] ** weight * mean[state] ** (1 - weight) for state in states)
            for score, (own, state) in zip(scores, data.codes[[0, node]].T.tolist(), strict=True):
                if state:
                    chance = (counts[label, state] + 1 - (own == label)) / (totals[label] - (own == label))
                    score[label] += math.log(chance**weight * mean[state] ** (1 - weight) / scale)
    loss = sum(
        math.log(sum(map(math.exp, score.values()))) - score[own]
        for score, own in zip(scores, data.codes[0].tolist(), strict=True)
    )
    return loss + (1 + 10 * len(weights) / data.n_rows) * len(weights) * np.var(weights)
