import numpy as np
import pytest

from plaindx.cohort.audit.values import odd_values, plain_columns
from plaindx.cohort.columns import Number
from plaindx.schema.extremes import missing_codes, usual_ends
from plaindx.schema.ranges import ranges_of
from tests.cohort.tables import audited, found, patients, with_columns

rng = np.random.default_rng(0)
AGES = rng.integers(20, 98, 400)
CHOLESTEROL = rng.normal(240, 45, 400).round()
PRESSURES = rng.normal(13, 1.7, 5000).round() * 10


def kinds(name, usual, odd):
    return [(entry.kind, entry.count) for entry in odd_values(Number(name, np.append(usual, [np.nan, *odd])))[0]]


@pytest.mark.parametrize(
    ("name", "usual", "odd", "expected"),
    [
        ("age", AGES, [455], [("impossible value", 1)]),
        ("age", AGES, [140, -4], [("impossible value", 2)]),
        ("age", AGES, [999, 999, 455], [("missing code", 2), ("impossible value", 1)]),
        ("x", AGES, [-1] * 5, [("missing code", 5)]),
        ("x", CHOLESTEROL, [0] * 40, [("missing code", 40)]),
        ("x", CHOLESTEROL, [998, 999, 999], [("missing code", 3)]),
        ("x", rng.normal(4.3, 0.5, 400), [39, 47], [("impossible value", 2)]),
        ("x", PRESSURES, rng.uniform(500, 16_020, 50).round(), [("impossible value", 50)]),
        ("x", PRESSURES, PRESSURES[:200] * 10, [("impossible value", 200)]),
        ("x", PRESSURES, [12, 12, 13, 14] * 10, [("outlier", 40)]),
        ("x", AGES[:100], [1_000_000] * 250, [("missing code", 250)]),
        ("x", np.where(rng.random(400) < 0.7, 0.01, rng.lognormal(0, 2, 400)), [], []),
        ("age", AGES, [99, 99], []),
        ("age", rng.gamma(2, 20, 400).round(), [], []),
        ("age", AGES - 48, [], []),
        ("age_months", AGES, [140], []),
        ("x", rng.poisson(8, 400), [0, 0], []),
        ("x", rng.normal(0, 2, 400).round(), [], []),
        ("x", rng.lognormal(0, 2, 400), [], []),
    ],
)
def test_odd_values(name, usual, odd, expected):
    assert kinds(name, usual, odd) == expected


def test_columns_that_are_cleared_together_have_no_odd_value():
    rng = np.random.default_rng(1)
    values = rng.normal(rng.choice([0, 2, 10], (600, 1)), 1, (600, 80))
    values[::3] = np.exp(values[::3] / 2)
    values = values.round(1) * np.where(rng.random(values.shape) < 0.005, rng.choice([0, 0.1, 10], values.shape), 1)
    values[rng.random(values.shape) < 0.002] = 99
    values[rng.random(values.shape) < rng.choice([0, 0.2, 0.99], (600, 1))] = np.nan
    columns = [Number("x", numbers) for numbers in values]
    plain = plain_columns(columns)
    assert len(plain) > 100
    assert not any(odd_values(column)[0] for column in plain)


def test_a_dropped_digit_among_few_values_is_named():
    (entry,) = found(audited(with_columns(patients(), dbp=[8, 60, 100, *[70, 80, 80] * 99])), "outlier")
    assert (entry.values, entry.count) == ((8,), 1)


def test_an_impossible_value_is_missing_unless_a_range_allows_it():
    table = patients().with_columns(patients()["weight"].scatter(0, 7500.0))
    assert np.isnan(audited(table).cohort["weight"].numbers).tolist() == [True] + [False] * 299
    assert audited(table, {"weight": {"range": [1, 8000]}}).cohort["weight"].numbers[0] == 7500


def test_many_zeros_are_pointed_out_and_believed():
    cigarettes = np.sort(np.append(np.zeros(100), rng.integers(20, 41, 200)))
    assert (missing_codes(cigarettes), usual_ends(cigarettes)) == ([0], (0, 40))


@pytest.mark.parametrize(("middle", "spread", "factor"), [(170, 9, 0.01), (37, 0.6, 2.66), (1, 0.2, 88.4)])
def test_a_second_unit_in_a_third_of_the_rows_is_reported(middle, spread, factor):
    numbers = np.random.default_rng(0).normal(middle, spread, 300)
    assert odd_values(Number("x", numbers)) == ([], None)
    numbers[:100] *= factor
    assert [(entry.kind, entry.count) for entry in odd_values(Number("x", numbers))[0]] == [("outlier", 100)]


@pytest.mark.parametrize(
    ("name", "spread", "high"),
    [
        ("x", 1, [50_000] * 12),
        ("x", 1, [100_000] * 3),
        ("x", 0.9, [9_412, 23_870, 31_055]),
        ("hs-cTnT", 0.3, [1_800, 7_400, 50_000]),
    ],
)
def test_the_sickest_patients_values_are_believed_in_a_long_tail(name, spread, high):
    numbers = np.append(high, np.random.default_rng(0).lognormal(3, spread, 300 - len(high)).round())
    prepared = audited(with_columns(patients(), **{name: numbers}))
    assert prepared.cohort[name].numbers.tolist() == numbers.tolist()
    assert [entry.kind for entry in prepared.findings if name in entry.columns] == ["outlier"]
    assert ranges_of(name, numbers)[0][1] > max(high)


def test_a_long_tail_ends_before_a_record_number():
    assert kinds("x", np.random.default_rng(0).lognormal(3, 1, 400), [4_815_162]) == [("impossible value", 1)]


def test_a_marker_may_soar_in_a_new_patient():
    numbers = np.random.default_rng(0).lognormal(2, 0.8, 200)
    assert ranges_of("x", numbers)[0][1] < 25_000 < ranges_of("Troponin (ng/l)", numbers)[0][1]


def test_the_highest_outlier_is_quoted_unless_it_could_be_an_id():
    numbers = np.append(np.random.default_rng(0).lognormal(2, 0.8, 300), [2100, 2200, 2300, 45_123, *[50_000] * 9])
    assert [entry.values for entry in odd_values(Number("x", numbers))[0]] == [(2100, 2200, 50_000)]
