"""The exported query on real databases, against `predictions`."""

import sqlite3
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import plaindx as dx
from plaindx.export.formats import export_model
from plaindx.scoring.calibration import Calibration
from tests.cohorts import quick
from tests.export.databases import DATABASES, answers

each_database = pytest.mark.parametrize("database", DATABASES)


def assert_agrees(database, models, patients, types=None):
    found = answers(database, [export_model(model, "sql") for model in models], patients, types)
    for model, own in zip(models, found, strict=True):
        expected = model.predictions_of(*model.read(patients)).drop("row", "reasons", "n_missing", "n_unseen")
        assert_frame_equal(own.select(expected.columns).cast(expected.schema), expected, rel_tol=0, abs_tol=1e-12)
    return found


@each_database
def test_every_model_agrees_on_complete_incomplete_and_blank_patients(models, patients, database):
    own = [model for name, model in models.items() if name != "tan"]
    change = Calibration(0.7, tuple(np.arange(len(own[0].classes_)) / 2))
    adjusted = [replace(model, calibration=change) for model in own]
    patients = pl.concat([patients.head(80), patients.clear(1)]).with_columns(pl.col("</script>").str.to_uppercase())
    for found in assert_agrees(database, own + adjusted, patients):
        assert found["patient_id"].to_list() == patients["patient_id"].to_list()
        assert found["prediction"][-1] is None


@pytest.fixture(scope="module")
def typed():
    """A cohort with a cut at 0.9, codes, yes and no, and levels outside ASCII; and models that use all its columns."""
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "creat": random.integers(5, 15, 400) / 10,
            "platelets": random.integers(500, 3000, 400),
            "grade": random.integers(0, 3, 400),
            "smoker": random.choice(["no", "yes"], 400),
            "sex": random.integers(1, 3, 400),
            "Übel": random.choice(["Ärger", "übel"], 400),
        }
    )
    risk = table.select((pl.col("creat") >= 0.9) + pl.col("grade") + (pl.col("smoker") == "yes")).to_series()
    table = table.with_columns(ill=risk + random.normal(size=400) > 2, grade=pl.col("grade"))
    columns = {
        "creat": {"cuts": [0.8, 0.9, 1.2], "unit": "mg/dL", "missing": [-1]},
        "platelets": {"cuts": [1200]},
        "grade": {"role": "predictor", "kind": "category"},
        "sex": {"codes": {1: "male", 2: "female"}},
    }
    models = dx.analyze(table, quick("ill", ["naive_bayes", "c45", "rules"], columns)).targets[0].stages[0].models
    assert len(models["naive_bayes"].columns) == 6
    return table.head(60).drop("ill"), list(models.values())


@each_database
@pytest.mark.parametrize("kind", ["REAL", "NUMERIC(10, 2)", "TEXT", "VARCHAR(20)"])
def test_the_type_of_a_column_changes_nothing(typed, database, kind):
    patients, models = typed
    patients = patients.with_columns(pl.col("smoker") == "yes")
    found = assert_agrees(database, models, patients, dict.fromkeys(["creat", "platelets", "grade", "sex"], kind))
    assert all((own["flags"] == "").all() for own in found)


@each_database
def test_a_float_just_below_a_cut_stays_below_it(typed, database):
    patients, models = typed
    assert_agrees(database, models, patients.head(3).with_columns(creat=pl.Series([0.1 + 0.7, 0.8, 0.9 - 1e-16])))


@each_database
def test_text_is_read_and_flagged_as_in_a_file(typed, database):
    patients, models = typed
    numbers = [
        " 0.9 ",
        "0,9",
        "0,900",
        "+.9",
        "1.",
        "9e-1",
        "<0.9",
        "<=0.9",
        "> 1.2",
        "0.9 mg/dl",
        "0.9MG/DL",
        "80 umol/L",
    ]
    numbers += [
        "900",
        "-1",
        "-1.0",
        "-2",
        "",
        "NA",
        "n/a",
        "-",
        "high",
        "1.2.3",
        "1-2",
        "--1",
        "e5",
        "1e",
        "1e99",
        "'; --",
    ]
    cells = {
        "creat": numbers,
        "platelets": ["1,250", "1,150", "1,250.5", "1250,5", "<2,000", "0", "1.25e3", "9999"],
        "grade": ["1.00", "1,0", "2", "0.0", "1.", "3", "1.5", "unknown", "."],
        "smoker": ["Y", "n", "TRUE", "0", " Yes", "1.0", "sometimes", "?"],
        "sex": ["1", "2.0", "Female", "0"],
        "Übel": ["ÄRGER", "ärger", "Übel", "gut"],
    }
    patients = pl.DataFrame({name: np.resize(own, len(numbers)) for name, own in cells.items()})
    flags = assert_agrees(database, models, patients)[0]["flags"]
    assert flags.str.contains("creat").sum() == 11


def test_an_absent_column_is_an_error(models, patients):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        answers("sqlite", [export_model(models["naive_bayes"], "sql")], patients.drop("</script>"))
