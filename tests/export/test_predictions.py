"""`plaindx predict` on files as users bring them."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.document.predictions import meant_for
from plaindx.export import predictions
from plaindx.export.predictions import holds_predictions, write_predictions


def clinic(n, seed):
    """Simulated patients, in whom every finding matters."""
    random = np.random.default_rng(seed)
    age, creat = random.integers(25, 90, n), random.lognormal(0, 0.3, n).round(2)
    smoker, diabetes = random.integers(0, 2, (2, n))
    risk = (age - 55) / 15 + 3 * (creat - 1) + smoker + diabetes - 1 + random.logistic(size=n)
    findings = {"age": age, "creat": creat, "smoker": smoker, "diabetes": np.where(diabetes, "yes", "no")}
    return pl.DataFrame(
        {"patient_id": [f"P{row}" for row in range(n)], **findings, "ill": np.where(risk > 0, "yes", "no")}
    )


@pytest.fixture(scope="module")
def model():
    design = {"patient_id": "patient_id", "folds": 3, "repeats": 1}
    study = dx.Study(columns={"ill": {"role": "target"}}, design=design, models={"compare": ["naive_bayes"]})
    return dx.analyze(clinic(500, 0), study).targets[0].stages[0].models["naive_bayes"]


@pytest.fixture
def predict(model, tmp_path):
    def run(patients, study=None):
        patients.write_csv(tmp_path / "new.csv")
        written = write_predictions(model.reading_with(study or dx.Study()), tmp_path / "new.csv", tmp_path / "out.csv")
        return pl.read_csv(tmp_path / "out.csv", schema_overrides={"flags": pl.String}), written

    return run


def with_cell(patients, row, column, text):
    return patients.with_columns(patients[column].cast(pl.String).scatter(row, text))


@pytest.mark.parametrize("row", [0, 29])
def test_a_sparse_first_or_last_row_keeps_its_place(model, predict, row):
    patients = clean = clinic(30, 1)
    for column in model.columns:
        patients = with_cell(patients, row, column, "clotted" if column == "creat" else None)
    table, written = predict(patients)
    assert table["row"].to_list() == list(range(1, 31))
    assert (table["prediction"][row], table["flags"][row], written.blank) == (None, "creat", 1)
    expected = model.predict_proba(clean)[:, 1]
    expected[row] = (clinic(500, 0)["ill"] == "yes").mean()
    np.testing.assert_allclose(table["p_yes"], expected)


def test_a_row_has_one_number_in_the_file_and_in_every_table(model, predict):
    patients = with_cell(clinic(5, 1), 2, "age", None)
    table, _ = predict(patients)
    for own in (model.predictions(patients), model.explain(patients), model.differential(patients)):
        assert own["row"].unique(maintain_order=True).equals(table["row"])
    assert model.next_test(patients)["row"].to_list() == table.filter(n_missing=1)["row"].to_list() == [3]


def test_a_row_s_result_depends_on_no_other_row(predict):
    patients = with_cell(with_cell(clinic(20, 1), 3, "age", "36 months"), 4, "creat", "1,25")
    together = predict(patients)[0].drop("row")
    for row in (3, 4):
        assert predict(patients[row])[0].drop("row").row(0) == together.row(row)
    assert together["flags"][3] == "age"


def test_an_impossible_value_is_flagged_and_a_true_extreme_is_used(model, predict):
    extreme = 2 * clinic(500, 0)["creat"].max()
    patients = with_cell(with_cell(clinic(20, 1), 0, "age", "900"), 1, "creat", str(extreme))
    table, written = predict(patients)
    assert (table["flags"][:2].to_list(), table["n_missing"][:2].to_list()) == (["age", ""], [1, 0])
    assert table["p_yes"][0] == predict(with_cell(patients, 0, "age", None))[0]["p_yes"][0]
    assert (written.flagged, [(note.column, note.count) for note in written.notes]) == (1, [("age", 1)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("creat") * 88.4, "'creat'.*unit"),
        (pl.format("{} umol/L", (pl.col("creat") * 88.4).round()), "'creat'.*unit"),
        (pl.col("age") * 12, "'age'.*unit"),
        (pl.col("smoker") + 1, "'smoker'.*codes"),
    ],
)
def test_a_column_that_means_something_else_is_refused_and_nothing_is_written(
    predict, tmp_path, monkeypatch, change, message
):
    monkeypatch.setattr(predictions, "_PART", 2)  # No part alone is enough for a refusal.
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(dx.PlaindxError, match=message):
        predict(clinic(40, 1).with_columns(change))
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "out.csv"}


def test_other_spellings_and_the_remedies_give_the_clean_result(predict):
    clean = clinic(40, 1)
    other = clean.with_columns(
        pl.col("diabetes").str.head(1).str.to_uppercase(), pl.col("smoker") + 1, pl.col("age") * 12
    )
    study = dx.Study(columns={"smoker": {"codes": {1: "0", 2: "1"}}, "age": {"formula": "age / 12"}})
    assert predict(other, study)[0].equals(predict(clean)[0])


def test_headings_in_another_case_are_matched_with_a_note(predict):
    patients = clinic(5, 1)
    table, written = predict(patients.rename({"creat": "CREAT", "patient_id": "Patient_ID"}))
    assert table.equals(predict(patients)[0])
    assert [note.column for note in written.notes] == ["creat", "patient_id"]
    with pytest.raises(dx.PlaindxError, match="'creat'"):
        predict(patients.rename({"creat": "CREAT", "ill": "Creat"}))


def test_an_absent_column_is_named(predict):
    with pytest.raises(dx.PlaindxError, match="'creat'"):
        predict(clinic(5, 1).drop("creat"))


def test_predictions_are_told_from_a_table_of_patients(predict, tmp_path):
    table = predict(clinic(5, 1))[0]
    table.with_columns(note=pl.lit("mine")).write_csv(tmp_path / "noted.csv")
    assert [holds_predictions(tmp_path / name) for name in ("out.csv", "new.csv", "noted.csv")] == [True, False, False]


def test_other_predictions_are_kept_and_the_same_ones_are_not(predict, tmp_path):
    written = []
    for seed in (1, 1, 2, 3):
        predict(clinic(5, seed))
        written.append((tmp_path / "out.csv").read_bytes())
    kept = {path.name: path.read_bytes() for path in tmp_path.glob("out.*.csv")}
    assert kept == {"out.earlier-1.csv": written[0], "out.earlier-2.csv": written[2]}


def test_the_patients_that_a_model_is_for_are_named():
    study = dx.Study(design={"include": "age >= 18", "subset": {"sex": ["female"]}})
    assert meant_for(study) == "The model is only for patients with age ≥ 18 and sex = female."
    assert meant_for(dx.Study()) == ""
