"""A patient's rows are found by their content, and rows of different patients are left apart."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from plaindx import PlaindxError
from tests.cohort import layouts
from tests.cohort.tables import audited, found, patients, with_columns

rng = np.random.default_rng(0)
FIXED = ("age", "sex", "height", "weight")


def same_grouping(prepared, truth):
    pairs = set(zip(prepared.cohort.patients.tolist(), truth.tolist(), strict=True))
    return len(pairs) == prepared.n_patients == len(set(truth))


@pytest.mark.parametrize("order", layouts.ORDERS)
@pytest.mark.parametrize("ids", layouts.IDS)
def test_patients_are_found_in_every_layout(ids, order):
    for seed in range(2):
        table, truth = layouts.visits(seed, ids, order, FIXED, 70)
        prepared = audited(table)
        assert same_grouping(prepared, truth)
        assert found(prepared, "repeated ids", "repeat visits")[0].patients == 70
        assert (table.columns[-1] in prepared.inferred["set_aside"]) == (ids != "none")


@pytest.mark.parametrize("kind", layouts.CLEAN)
def test_a_clean_table_is_left_alone(kind):
    for seed, n in enumerate([60, 150, 400, 1500]):
        assert audited(layouts.clean(seed, kind, n)).cohort.patients is None


def test_a_workbook_with_a_merged_id_and_a_few_tests_in_each_row():
    n_rows = rng.integers(1, 30, 120)
    truth = np.repeat(np.arange(120), n_rows)
    first, n = np.append(True, np.diff(truth) > 0), len(truth)
    table = with_columns(
        patients(120).select("age", "sex", "ill")[truth],
        admitted=[date(2020, 1, 10) + timedelta(int(day)) for day in rng.integers(0, 30, 120)[truth]],
        **{f"test{k}": np.where(rng.random(n) < 0.15, rng.lognormal(size=n).round(2), np.nan) for k in range(60)},
    )
    with_id = with_columns(table, **{"患者编号": np.where(first, truth + 1, np.nan)})
    assert same_grouping(audited(with_id), truth)
    assert same_grouping(audited(with_id, patient_id="患者编号"), truth)
    assert same_grouping(audited(table), truth)


def test_a_long_table_that_lists_all_first_visits_first():
    people = with_columns(patients(25_000), hc=np.arange(25_000))
    prepared = audited(pl.concat([people, people.with_columns(marker=rng.normal(5, 1, 25_000))]))
    assert (prepared.patient_id, prepared.n_patients) == ("hc", 25_000)


def test_ids_that_were_lost_are_not_filled_down():
    ids = np.where(rng.random(300) < 0.5, np.arange(300), np.nan)
    assert audited(with_columns(patients(), patient_id=[0, *ids[1:]]), patient_id="patient_id").cohort.patients is None


def test_an_outcome_that_changes_between_visits_and_an_ignored_id():
    table, truth = layouts.visits(3, "number", "shuffled", FIXED, 70)
    table = with_columns(
        table.rename(dict(zip(table.columns, FIXED, strict=False))), ill=rng.integers(0, 2, len(table))
    )
    assert same_grouping(audited(table), truth)
    assert same_grouping(audited(table[:, :-1]), truth)
    assert audited(table, {table.columns[-1]: {"role": "ignore"}}).patient_id == table.columns[-1]


def test_names_of_doctors_group_nobody():
    doctors = [f"{given} {family}" for given in ("Anna", "Omar", "Wei") for family in ("Rossi", "Novak", "Haddad")]
    prepared = audited(with_columns(patients(90), x=np.repeat(doctors, 10)))
    assert (prepared.inferred["set_aside"], prepared.cohort.patients) == ({"x": "name"}, None)


RECORDINGS = pl.DataFrame(
    {
        **{name: rng.normal(size=40).repeat(6) + rng.normal(0, 0.3, 240) for name in ("jitter", "shimmer", "pitch")},
        "take": np.tile(np.arange(6), 40),
        "ill": rng.integers(0, 2, 40).repeat(6),
    }
)


@pytest.mark.parametrize("table", [RECORDINGS, layouts.visits(1, "none", "shuffled", ("age", "sex"), 70)[0]])
def test_it_stops_where_the_patients_cannot_be_told(table):
    with pytest.raises(PlaindxError, match=r"--patient-id.*one_row_each"):
        audited(table)
    assert audited(table, one_row_each=True).n_patients == len(table)


def test_keeping_one_row_of_each_patient_settles_it():
    assert audited(RECORDINGS, include="take = 0").n_patients == 40


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_visits_in_which_nothing_stays_the_same_are_refused(seed):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.repeat(np.arange(70), random.integers(3, 9, 70)))
    labs = {name: (random.normal(50, 10, 70)[truth] + random.normal(0, 2.5, len(truth))).round(1) for name in "abcd"}
    with pytest.raises(PlaindxError, match="patient_id"):
        audited(pl.DataFrame({**labs, "ill": random.choice(["no", "yes"], 70)[truth]}))


def test_an_outcome_that_changes_sharply_with_the_measurements_is_no_sign_of_visits():
    a, b, c = np.random.default_rng(0).uniform(0, 3, (3, 400)).round(2)
    table = pl.DataFrame({"a": a, "b": b, "c": c, "ill": np.where((a // 1 + b // 1 + c // 1) % 2, "yes", "no")})
    assert audited(table).cohort.patients is None


@pytest.mark.parametrize("seed", [100_024, 100_369, 100_411])
def test_shuffled_visits_that_share_only_age_and_sex_stop_the_run(seed):
    with pytest.raises(PlaindxError, match="visits of one patient"):
        audited(layouts.visits(seed)[0])


def test_ages_that_sicker_people_round_to_fives_are_no_visits():
    rng = np.random.default_rng(1)
    age, guessed = rng.integers(18, 90, 5000), rng.random(5000) < 0.4
    ill = rng.random(5000) < np.where(guessed, 0.5, 0.1)
    table = pl.DataFrame({"age": np.where(guessed, (age / 5).round() * 5, age), "x": rng.random(5000), "ill": ill})
    assert audited(table).cohort.patients is None


@pytest.mark.parametrize(("seed", "kind"), [(100_036, "codes"), (100_029, "children"), (100_008, "coarse")])
def test_a_steep_trend_with_age_or_a_code_with_its_tariff_is_no_patient(seed, kind):
    assert audited(layouts.clean(seed, kind)).cohort.patients is None
