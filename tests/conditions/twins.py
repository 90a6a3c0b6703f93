"""Slow, obvious versions of a column's thresholds and bins, on Python lists; and columns to try them on."""

import math
from bisect import bisect_left
from decimal import Decimal
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from plaindx.cohort.columns import Number

seeds, lengths = st.integers(0, 1000), st.sampled_from([0, 1, 2, 12, 90, 400])


def awkward_columns(seed, n_rows):
    """Columns of many shapes, in a random order. Most have gaps, and about half are read again at each use."""
    random = np.random.default_rng(seed)
    shapes = [
        random.normal(0, 40, n_rows).round(),
        random.lognormal(1, 1, n_rows).round(3),
        random.integers(4, size=n_rows) / 10,
        random.uniform(5, 90, n_rows).round(1) * (random.random(n_rows) < 0.6),
        random.normal(100, 30, n_rows).round(2).clip(70, 130),
        random.normal(0, 1e14, n_rows).round(-9),
        np.full(n_rows, 7.0),
        np.full(n_rows, np.nan),
    ]
    columns = []
    for place in random.permutation(len(shapes)):
        numbers = np.where(random.random(n_rows) < random.choice([0, 0.1, 0.7]), np.nan, shapes[place])
        columns.append(Number(f"x{place}", numbers.copy if random.random() < 0.5 else numbers))
    return columns


def ordered(column):
    """The known values, rising. Of 40,000 or more, every second or rarer one."""
    known = [value for value in column.numbers.tolist() if value == value]
    return sorted(known[:: max(1, len(known) // 20_000)])


def multiples(low, high, largest=math.inf):
    """The largest step of ..., 10, 5, 1, 0.5, ... that has multiples above `low` and at most `high`, and those."""
    low, high = Decimal(repr(low)), Decimal(repr(high))
    for power in range(max(abs(low), abs(high)).adjusted(), -20, -1):
        for step in (Decimal(10).scaleb(power), Decimal(5).scaleb(power)):
            if step <= largest and (counts := range(math.floor(low / step) + 1, math.floor(high / step) + 1)):
                return float(step), [float(count * step) for count in counts]
    raise AssertionError("no number lies between them")


def grid(rows):
    values = sorted(set(rows))
    n_cells, edges = min(max(round(1.5 * math.sqrt(len(rows))), 12), 60), set(range(len(values)))
    if len(values) > 2 * n_cells + 1:
        shares = np.sin(np.arange(n_cells + 1) * (np.pi / 2 / n_cells)) ** 2
        ends = [bisect_left(values, rows[round(share * (len(rows) - 1))]) for share in shares]
        edges &= {*ends, *(end + side for end, after in pairwise(ends) if end == after for side in (-1, 1))}
    cuts, fewest = [], min(max(len(rows) // 10, 1), 3)
    for low, high in pairwise(sorted(edges)):
        step, (*_, cut) = multiples(values[low], values[high])
        is_round = high == low + 1 or 2.000001 * step >= values[high] - values[low]
        if is_round and fewest <= bisect_left(rows, cut) <= len(rows) - fewest:
            cuts.append(cut)
    return tuple(cuts)


def quantile_cuts(rows, n_bins):
    starts, size = [place for place in range(1, len(rows)) if rows[place] > rows[place - 1]], len(rows) / n_bins
    cuts = {}
    for step in range(min(n_bins - 1, len(starts))):
        wanted = (step + 1) * size if len(starts) >= n_bins else starts[step]
        nearest = min(starts, key=lambda start: abs(start - wanted))
        reach = max(abs(nearest - wanted), 0.15 * size if len(starts) >= n_bins else 0) + 1e-6
        near = [start for start in starts if abs(start - wanted) < reach]
        low, high = rows[near[0] - 1], rows[near[-1]]
        # Only the number of digits counts here, so 40 is as round as 50.
        _, options = multiples(low, high, Decimal(10) ** Decimal(repr(max(-low, high))).adjusted())
        cut = min(options, key=lambda option: abs(option - rows[nearest]))
        cuts.setdefault(bisect_left(rows, cut), cut)
    return tuple(cuts.values())
