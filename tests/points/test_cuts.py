"""The thresholds that a score may use, against a twin that takes one column at a time and counts its patients."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from decimal import Decimal

import numpy as np
from hypothesis import example, given, settings

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.feature import Feature
from plaindx.points.cuts import features_of
from tests.conditions import twins

CLEAR = 4.0


class Twin:
    def __init__(self, numbers, y):
        self.patients = sorted(pair for pair in zip(numbers.tolist(), y.tolist(), strict=True) if pair[0] == pair[0])
        self.values, self.chosen, self.steps = [value for value, _ in self.patients], [-math.inf, math.inf], []

    def classes(self, low, high):
        return [label for _, label in self.patients[bisect_left(self.values, low) : bisect_left(self.values, high)]]

    def band_of(self, cut):
        place = bisect_right(self.chosen, cut)
        return self.chosen[place - 1], self.chosen[place]

    def likelihood(self, low, high):
        classes = self.classes(low, high)
        return sum(count * math.log(count / len(classes)) for count in Counter(classes).values())

    def add_round(self, grid):
        size, finest = len(self.values), math.inf
        band, tail = np.clip(30, 0.04 * size, 0.06 * size), np.clip(15, 0.02 * size, 0.05 * size)
        for cut in sorted(grid, key=lambda cut: (-roundness(cut), abs(bisect_left(self.values, cut) - size / 2))):
            low, high = self.band_of(cut)
            left, right = len(self.classes(low, cut)), len(self.classes(cut, high))
            full = left >= (tail if math.isinf(low) else band) and right >= (tail if math.isinf(high) else band)
            narrow = math.isfinite(high - low) and cut - low < 0.15 * (high - low)
            if full and not narrow and (roundness(cut) >= finest or left + right > 4 * band):
                self.chosen, finest = sorted([*self.chosen, cut]), roundness(cut)

    def add_step(self, grid):
        gains = {}
        for cut in sorted(set(grid) - set(self.chosen)):
            low, high = self.band_of(cut)
            gains[cut] = self.likelihood(low, cut) + self.likelihood(cut, high) - self.likelihood(low, high)
        if gains and gains[best := max(gains, key=gains.get)] >= CLEAR:
            near = [cut for cut in gains if self.band_of(cut) == self.band_of(best) and gains[cut] > gains[best] - 1]
            self.steps.append(max([best, *near], key=roundness))
            self.chosen = sorted([*self.chosen, self.steps[-1]])


def roundness(cut):
    _, digits, power = Decimal(repr(cut)).normalize().as_tuple()
    return 10.0**power * (5 if digits[-1] == 5 else 1) if cut else math.inf


@settings(max_examples=12)
@given(twins.seeds, twins.lengths.filter(bool))
@example(1, 400)
def test_each_column_gets_its_own_round_thresholds_and_steps(seed, n_rows):
    columns, random = {c.name: c for c in twins.awkward_columns(seed, n_rows)}, np.random.default_rng(seed)
    rows = np.sort(random.permutation(n_rows)[: max(1, n_rows * 9 // 10)])
    y = np.where(columns["x0"].numbers[rows] > 13, 2, random.integers(2, size=len(rows))).astype(np.int32)
    features, steps = [], {}
    for name, column in columns.items():
        cuts = twins.grid(twins.ordered(column))
        if len(cuts) > 5:
            twin = Twin(column.numbers[rows], y)
            twin.add_round(cuts)
            for _ in range(3):
                twin.add_step(cuts)
            cuts = tuple(twin.chosen[1:-1])
            steps |= {name: sorted(cuts.index(cut) + 2 for cut in twin.steps)} if twin.steps else {}
        features.append(Feature(name, cuts=cuts))
    assert features_of(Cohort(columns, n_rows), rows, y, CLEAR) == (features, steps)
    assert steps or (seed, n_rows) != (1, 400)
