"""Codes for "not known" give the result of a table with blanks in their place. True values that resemble them stay."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.cohort.audit.codes import codes_in
from plaindx.cohort.columns import Number
from tests.cohort.tables import audited, found, patients, with_columns

rng = np.random.default_rng(0)
TABLE = patients()
GONE = np.arange(300) % 10 == 0


def normal(middle, spread, n=400):
    return rng.normal(middle, spread, n).round()


@pytest.mark.parametrize(
    ("name", "true", "codes"),
    [
        ("x", normal(60, 9), [999]),
        ("x", np.arange(400) % 2 + 1, [7, 9, 9]),
        ("x", np.arange(400) % 7, [9] * 10),
        ("x", rng.integers(20, 93, 400), [99] * 45),
        ("x", normal(85, 18), [99] * 45),
        ("x", rng.lognormal(5, 1, 400).round(), [999] * 12),
        ("x", rng.integers(1, 6, 400), [-1] * 9),
        ("x", rng.integers(0, 60, 400), [-1] * 30),
        ("age", normal(62, 12).clip(0, 97), [99] * 20),
        ("x", normal(0, 3), [-99, -99, 999]),
        ("glucose", normal(110, 15), [-9, 0, 0]),
        ("Cholesterol (mg/dL)", normal(240, 40), [0] * 150),
        ("Kreatinin", normal(90, 15), [0] * 40),
        ("age at menopause", normal(50, 4), [0] * 150),
    ],
)
def test_codes_are_found(name, true, codes):
    entries = codes_in([Number(name, np.append(true, [np.nan, *codes]))])
    assert [entry.values for entry in entries] == [tuple(sorted(set(codes)))]


@pytest.mark.parametrize(
    ("name", "true"),
    [
        ("spo2", (100 - rng.exponential(2, 400)).round().clip(0, 99)),
        ("percentile", normal(85, 25).clip(1, 99)),
        ("pulse", normal(95, 4)),
        ("dose", [*normal(60, 4), 0, 0]),
        ("x", [*normal(90, 15), *[0] * 100]),
        ("weight loss", [*normal(20, 4), *[0] * 100]),
        ("SBP", [*normal(120, 18), *[0] * 6]),
        ("colonies", rng.choice([0, 1000, 10_000, 100_000], 400)),
        ("agreement", rng.choice([-2, -1, 1, 2], 400)),
        ("change", normal(4, 2).clip(-1)),
        ("d_dimer", rng.lognormal(7.5, 1, 400).round().clip(0, 9999)),
        ("stenosis", rng.choice([0, 20, 30, 40, 50, 60, 70, 75, 80, 85, 90, *[99] * 8], 400)),
        ("act", normal(650, 220).clip(100, 999)),
        ("walking distance", [*normal(380, 60), 0, 0, 0]),
        ("tg", [*rng.lognormal(0, 1.5, 400).round(1), *[0] * 100]),
        ("rass", rng.choice([-1, 0, 0, 0, 1, 2, 3], 400)),
        ("wait", [*rng.integers(1, 20, 400), 77]),
        ("births", [*rng.integers(0, 6, 400), 9, 9]),
    ],
)
def test_true_values_stay(name, true):
    assert codes_in([Number(name, np.array(true, float))]) == []


def test_zeros_that_come_with_another_columns_are_codes_too():
    skin, insulin = (np.where(GONE, 0, normal(middle, middle / 4, 300)) for middle in (30, 150))
    entries = codes_in([Number("SkinThickness", skin), Number("Insulin", insulin), Number("dose", insulin)])
    assert [entry.columns for entry in entries] == [("SkinThickness",), ("Insulin",)]


def test_the_zeros_of_cardiac_arrest_are_true():
    vitals = {"sbp": 125, "dbp": 75, "heart_rate": 90, "etco2": 36}
    columns = [Number(name, np.where(GONE, 0, normal(middle, middle / 6, 300))) for name, middle in vitals.items()]
    assert codes_in(columns) == []


@pytest.mark.parametrize(
    ("classes", "n_kept"),
    [
        (["TBC", "Pneumonie", "Karzinom"], 3),
        (["live birth", "lost", "terminated"], 3),
        (["cured", "failed", "died", "lost to follow-up"], 4),
        (["alive", "dead", "LTFU"], 2),
        (["benign", "malignant", "awaiting", "histology pending"], 2),
        (["home", "died", "awaiting transplant"], 3),
        (["PE", "no PE", "non-diagnostic"], 2),
    ],
)
def test_only_an_unknown_outcome_is_dropped(classes, n_kept):
    assert len(audited(with_columns(TABLE, ill=rng.choice(classes, 300))).targets["ill"].classes) == n_kept


def test_a_table_with_codes_equals_one_with_blanks():
    table = with_columns(TABLE, smoker=rng.integers(0, 2, 300), ill=(TABLE["ill"] == "yes").cast(int))
    codes = {"weight": 999, "smoker": 9, "ill": 9}

    def written(**cells):
        changed = (pl.when(pl.Series(np.roll(GONE, len(n)))).then(cells.get(n)).otherwise(n).alias(n) for n in codes)
        return audited(table.with_columns(changed), {"half": {"formula": "weight / 2"}})

    coded, blank = written(**codes), written()
    assert coded.targets == blank.targets
    assert coded.cohort["smoker"].levels == (0, 1)
    for name in ("weight", "half"):
        np.testing.assert_array_equal(coded.cohort[name].numbers, blank.cohort[name].numbers)
    assert {e.columns[0]: (*e.values, e.count) for e in found(coded, "read as missing")} == {
        name: (code, 30) for name, code in codes.items()
    }


def test_a_range_keeps_a_code_and_a_warning_stays():
    prepared = audited(with_columns(TABLE, smoker=rng.choice([0, 1, 9], 300)), {"smoker": {"range": [0, 9]}})
    assert prepared.cohort["smoker"].levels == (0, 1, 9)
    assert "missing = [9]" in found(prepared, "missing code")[0].text


def test_a_model_reads_a_new_patients_code_as_missing():
    table = with_columns(TABLE, marker=np.where(GONE, 99, TABLE["marker"] * 10))
    study = dx.Study(design={"folds": 3, "repeats": 1}, models={"compare": ["naive_bayes"]})
    model = dx.analyze(table, study, target="ill").recommended()
    coded, blank, high = model.predict_proba(with_columns(table[[0, 0, 0]], marker=[99.0, None, 80.0]))
    assert coded.tolist() == blank.tolist() != high.tolist()


def test_an_outcome_that_is_pending_is_no_class():
    table = with_columns(TABLE, ill=np.where(GONE, "Pending", TABLE["ill"].to_list()))
    assert audited(table).targets["ill"].classes == ("no", "yes")
    assert found(audited(table, {"ill": {"positive": "yes"}}), "no outcome")[0].count == 30
    assert len(audited(table, {"ill": {"levels": ["no", "Pending", "yes"]}}).targets["ill"].classes) == 3
