import numpy as np
import polars as pl
import pytest

from tests.cohort.tables import audited, found, patients, with_columns

TABLE = patients()
PAIRS = np.arange(300) // 2


def groups(prepared):
    members = {}
    for row, patient in enumerate(prepared.cohort.patients.tolist()):
        members.setdefault(patient, []).append(row)
    assert sorted(members) == list(range(len(members)))
    return sorted(rows for rows in members.values() if len(rows) > 1)


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient_id", PAIRS * 7),
        ("mrn", PAIRS + 2**60),
        ("key", [f"P{k:03}" for k in PAIRS]),
        ("Ref", [f"{k}/21" for k in PAIRS]),
        ("full_name", [f"Person {k}" for k in PAIRS]),
    ],
)
def test_a_repeating_id_is_detected(name, ids):
    prepared = audited(with_columns(TABLE, **{name: ids}))
    assert prepared.patient_id == prepared.inferred["patient_id"] == name
    assert groups(prepared) == [[row, row + 1] for row in range(0, 300, 2)]
    assert found(prepared, "repeated ids")[0].count == 150


def test_an_ignored_id_still_groups_rows():
    assert audited(with_columns(TABLE, patient_id=PAIRS), {"patient_id": {"role": "ignore"}}).patient_id == "patient_id"


def test_the_patients_id_wins_over_other_keys():
    assert audited(with_columns(TABLE, record_id=np.arange(300), mrn=PAIRS)).patient_id == "mrn"
    assert audited(with_columns(TABLE, doctor_id=PAIRS, first_name=[f"N{k}" for k in PAIRS])).patient_id is None
    assert audited(with_columns(TABLE, patient_id=np.arange(300), household_id=PAIRS)).cohort.patients is None


def test_a_missing_id_is_a_patient_of_its_own():
    prepared = audited(with_columns(TABLE, who=["a", "a", *[None] * 298]), patient_id="who")
    assert groups(prepared) == [[0, 1]]
    assert "who" not in prepared.cohort.columns


def test_copies_are_one_patient_and_join_the_ids():
    table = pl.concat([TABLE, TABLE[:3]])
    assert groups(audited(table)) == [[0, 300], [1, 301], [2, 302]]
    assert found(audited(table), "copied rows")[0].count == 3
    assert groups(audited(with_columns(table, patient_id=[0, 1, 0, *range(3, 303)]))) == [[0, 2, 300, 302], [1, 301]]


def test_a_lone_twin_and_matched_controls_stay_apart():
    assert audited(pl.concat([TABLE, TABLE[:1]])).cohort.patients is None
    sets, rng = np.arange(300) // 3, np.random.default_rng(0)
    matched = with_columns(TABLE[sets], ill=np.arange(300) % 3 == 0, smoker=rng.random(300) < 0.4)
    assert audited(matched.with_columns(set=sets + 1)).cohort.patients is None


def test_coincidences_stay_apart():
    prepared = audited(TABLE.drop("marker", "weight"))
    assert prepared.cohort.patients is None
    assert found(prepared, "equal rows")[0].level == "note"


def test_the_all_normal_row_of_a_wide_table_is_no_copy():
    rng = np.random.default_rng(0)
    signs = {f"sign{k}": (rng.random(300) < 0.3) & (np.arange(300) >= 100) for k in range(200)}
    assert audited(with_columns(TABLE.select("ill"), **signs)).cohort.patients is None


@pytest.mark.parametrize("form", [pl.DataFrame.lazy, pl.DataFrame.to_pandas])
def test_text_ids_in_a_large_table(form):
    row = pl.int_range(pl.len())
    ids = pl.when(row >= 4).then(pl.format("P{}", row // 2))
    prepared = audited(form(patients(100_000).with_columns(patient_id=ids, surname=pl.format("Name{}", row))))
    assert prepared.inferred["set_aside"] == {"patient_id": "identifier", "surname": "name"}
    assert found(prepared, "repeated ids")[0].count == 49_998


@pytest.mark.parametrize("design", [{}, {"site": "hospital", "patient_id": "patient_id"}])
def test_hospitals_that_each_number_their_patients(design):
    table = with_columns(TABLE, hospital=np.repeat(["a", "b", "c"], 100), patient_id=np.arange(300) % 100)
    assert audited(table, **design).n_patients == 300
    twice = with_columns(table[np.arange(600) // 2], marker=patients(600)["marker"])
    assert audited(twice, **design).n_patients == 300
    moved = with_columns(twice, patient_id=np.arange(600) // 2, hospital=["a", "b"] * 300)
    assert audited(moved, **design).n_patients == 300


def test_cases_and_controls_that_are_each_numbered():
    table = TABLE.sort("ill").with_columns(ID=pl.int_range(pl.len()).over("ill"))
    assert audited(table).n_patients == 300
    assert audited(table.rename({"ID": "No"})).inferred["set_aside"] == {"No": "identifier"}


def test_namesakes_and_placeholders_are_different_patients():
    rng = np.random.default_rng(0)
    assert audited(with_columns(TABLE, name=[f"Person {k}" for k in rng.integers(0, 120, 300)])).n_patients == 300
    for mrn in ([0] * 30 + [*range(500, 770)], ["pending"] * 30 + [f"H{k}" for k in range(500, 770)]):
        assert audited(with_columns(TABLE, mrn=rng.permutation(mrn))).n_patients == 300


def test_namesakes_are_different_patients_although_they_share_their_sex_and_generation():
    rng = np.random.default_rng(0)
    name = rng.integers(0, 150, 300)
    age = (rng.uniform(30, 80, 150)[name] + rng.normal(0, 8, 300)).round()
    table = with_columns(TABLE, first_name=[f"Name {k}" for k in name], age=age, ill=name % 2)
    assert audited(table).n_patients == 300


def test_two_patients_with_one_surname_keep_their_own_visits():
    who = np.arange(300) // 3
    surnames = [f"Name {k % 90}" for k in who]
    assert audited(with_columns(TABLE[who].drop("weight"), surname=surnames, marker=TABLE["marker"])).n_patients == 100


@pytest.mark.parametrize("form", ["{}/{}", "{}:{}"])
def test_patients_with_the_same_blood_pressure_are_not_one(form):
    rng = np.random.default_rng(0)
    cells = [form.format(*pair) for pair in rng.integers((95, 40), (170, 60), (300, 2))]
    prepared = audited(with_columns(TABLE, BP=cells))
    assert (prepared.n_patients, prepared.inferred["set_aside"]) == (300, {"BP": "two numbers in a cell"})


@pytest.mark.parametrize(("name", "unknown"), [("name", []), ("kit", []), ("kit", ["age"])])
def test_a_few_scattered_repeats_are_one_patients_only_if_the_rows_agree(name, unknown):
    who = np.random.default_rng(0).permutation([*range(270), *range(30)])
    codes = {name: [f"{'ABC'[k % 3]}{k}x" for k in who]}
    assert audited(with_columns(TABLE.drop(unknown), **codes)).n_patients == 300
    visits = with_columns(TABLE[who].drop(unknown), marker=TABLE["marker"], **codes)
    assert audited(visits).n_patients == 270


def test_groups_that_are_each_sorted_by_size_and_numbered():
    rng = np.random.default_rng(0)
    size = np.sort(rng.normal(30, 7, (4, 50))).ravel()
    lengths = {name: (size * rng.normal(1, 0.02, 200)).round(1) for name in ("femur", "tibia", "humerus")}
    table = pl.DataFrame({"index": np.tile(np.arange(1, 51), 4), **lengths, "ill": np.repeat([0, 1], 100)})
    assert audited(table).n_patients == 200
