"""What is worked out for many columns at a time, against twins that take one column and one value at a time."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from plaindx.cohort.bins import blind_features
from plaindx.cohort.columns import Category, Number
from plaindx.cohort.feature import Feature
from plaindx.conditions.grid import grids_of
from plaindx.counting.tables import tally
from tests.conditions import twins


@settings(max_examples=15)
@given(twins.seeds, twins.lengths)
@example(0, 45_000)
def test_each_column_gets_its_own_grid(seed, n_rows):
    columns = twins.awkward_columns(seed, n_rows)
    grids_of(columns[::3])  # These now remember their grids, and the others are found around them.
    assert grids_of(columns) == [twins.grid(twins.ordered(column)) for column in columns]


@settings(max_examples=15)
@given(twins.seeds, twins.lengths, st.integers(1, 9))
@example(0, 45_000, 3)
def test_each_column_gets_its_own_bins(seed, n_rows, n_bins):
    numbers = twins.awkward_columns(seed, n_rows)
    declared, text = Number("age", np.ones(n_rows), (50.0,)), Category("sex", np.ones(n_rows, np.uint8), ("F", "M"))
    bins = [Feature(c.name, cuts=twins.quantile_cuts(twins.ordered(c), n_bins)) for c in numbers]
    expected = [Feature("age", cuts=(50.0,)), *bins, Feature("sex", ("F", "M"))]
    assert blind_features([declared, *numbers, text], n_bins) == expected


def test_the_largest_and_smallest_numbers_are_cut_apart():
    values = [-1.7e308, -1e150, 0.0, 1e-300, 1e150, 1.7e308]
    column = Number("x", np.repeat(values, 5))
    for cuts in (grids_of([column])[0], blind_features([column], 6)[0].cuts):
        assert [sum(value < cut for value in values) for cut in cuts] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("n_rows", [0, 1, 50])
def test_a_tally_sums_the_rows_of_each_state(n_rows, width):
    random, sizes = np.random.default_rng(0), [3, 1, 300, 2]
    states = np.array([random.integers(size, size=n_rows) for size in sizes], np.uint16)
    values = random.normal(size=(n_rows, width))
    expected = [
        values[own == state].sum(axis=0) for own, size in zip(states, sizes, strict=True) for state in range(size)
    ]
    np.testing.assert_allclose(tally(states, np.cumsum([0, *sizes]), values), expected)
