"""A schema is inferred from simulated patients, saved, and applied to new ones."""

import json
import random
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx import PlaindxError, Study
from plaindx.analysis.source import source_of
from plaindx.cohort.columns import Number
from plaindx.cohort.encode import encode, new_patients, schema_for, schema_of_features
from plaindx.cohort.feature import Feature
from plaindx.reading.notes import Ambiguity, ReadingWarning
from plaindx.schema.apply import apply, needed
from plaindx.schema.derive import evaluate
from plaindx.schema.formulas import Formula
from plaindx.schema.frames import Coded
from plaindx.schema.record import Schema
from plaindx.schema.tally import Tallies


def patients(n=300, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "age": rng.integers(18, 91, n),
            "creat": rng.lognormal(0, 0.35, n).round(2),
            "crp": rng.lognormal(2.5, 1.2, n).round(1),
            "ef": rng.normal(52, 11, n).clip(12, 80).round(),
            "temp": rng.normal(37.3, 0.8, n).round(1),
            "chol": rng.normal(240, 45, n).round(),
            "smoker": rng.integers(0, 2, n),
            "diab": rng.choice(["no", "yes"], n),
        }
    )


def saved(table, **columns):
    """The schema of a model that reads every column, after its way through a model file."""
    cohort = encode(table, Study.from_dict({"columns": columns}))
    features = [Feature(c.name, cuts=(1.0,)) if isinstance(c, Number) else c.feature for c in cohort]
    schema = schema_for(cohort, features)
    assert Schema.from_dict(json.loads(json.dumps(schema.to_dict()))) == schema
    return schema


def read(schema, name, cells, **others):
    applied = apply(schema, pl.DataFrame({name: cells} if cells else others), [name])
    values = applied.values[name]
    plain = [[None, *values.values][code] for code in values.codes] if isinstance(values, Coded) else values.numbers
    return [value if value == value else None for value in plain], applied.flags().to_list()


SCHEMA = saved(patients())


@pytest.mark.parametrize(
    ("name", "cell"),
    [("age", 900), ("age", -4), ("age", "36 months"), ("ef", 0.65), ("temp", 97.5), ("creat", 88), ("crp", "clotted")],
)
def test_a_value_that_cannot_be_right_is_flagged_and_refuses_nothing(name, cell):
    assert read(SCHEMA, name, [cell]) == ([None], [name])
    apply(SCHEMA, pl.DataFrame({name: [cell]}), [name]).tallies.check()


@pytest.mark.parametrize("seed", range(10))
def test_true_extremes_are_used_and_no_bound_is_one(seed):
    table = patients(60 + 100 * seed, seed)
    schema = saved(table)
    for name in ("crp", "creat", "chol"):
        assert read(schema, name, [2 * table[name].max()])[1] == [""]
        assert {*schema[name].plausible}.isdisjoint(table[name])
    assert read(schema, "age", [104])[1] == read(schema, "temp", [28.0])[1] == [""]


def test_wrong_training_values_do_not_widen_the_range():
    table = patients(2000)
    table = table.with_columns(table["age"].scatter(range(0, 2000, 10), 999), table["temp"].scatter(range(20), 375))
    schema = saved(table)
    assert (read(schema, "age", [900])[1], read(schema, "temp", [97.5])[1]) == (["age"], ["temp"])


@pytest.mark.parametrize(
    ("name", "change", "remedy"),
    [
        ("creat", pl.col("creat") * 88.4, "unit"),
        ("creat", pl.format("{} umol/L", "creat"), "unit"),
        ("age", pl.col("age") * 365, "unit"),
        ("ef", pl.col("ef") / 100, "unit"),
        ("temp", pl.col("temp") * 1.8 + 32, "unit"),
        ("chol", pl.col("chol") / 38.67, "unit"),
        ("smoker", pl.col("smoker") + 1, "codes"),
        ("smoker", 1 + (pl.col("age") > 85), "codes"),
        ("smoker", pl.when(pl.col("age") > 87).then(9).otherwise(pl.col("smoker") + 1), "codes"),
        ("diab", pl.col("smoker") + 1, "codes"),
    ],
)
def test_another_unit_or_coding_is_refused_however_the_file_is_batched(name, change, remedy):
    table = patients(seed=1).select(change.alias(name))
    for size in (7, 300):
        total = sum((apply(SCHEMA, part, [name]).tallies for part in table.iter_slices(size)), Tallies())
        with pytest.raises(PlaindxError, match=f"{name!r}.*{remedy}"):
            total.check()


def test_a_shift_between_hospitals_and_zero_for_not_measured_pass():
    table = patients(seed=1).with_columns(pl.col("age") // 2 + 50, pl.col("crp") * 3, pl.col("creat") * 1.6, chol=0)
    applied = apply(SCHEMA, table, table.columns)
    applied.tallies.check()
    assert set(applied.flags()) == {"chol"}


@pytest.mark.parametrize(
    ("name", "middle", "spread", "factor"),
    [
        ("Weight", 78, 0.2, 2.2046),
        ("weight_lb", 172, 0.2, 1 / 2.2046),
        ("Gewicht des Kindes", 40, 0.42, 2.2046),
        ("Total bilirubin", 14, 1.0, 1 / 17.1),
        ("Hb", 13.5, 0.12, 1 / 1.611),
    ],
)
def test_another_unit_inside_a_wide_range_is_refused_with_its_formula(name, middle, spread, factor):
    rng = np.random.default_rng(0)
    old, new = (pl.DataFrame({name: (middle * rng.lognormal(0, spread, n)).round(1)}) for n in (400, 30))
    schema = saved(old)
    for shift in (0.8, 1, 1.25):
        apply(schema, new * shift, [name]).tallies.check()
    (refusal,) = sum(
        (apply(schema, part, [name]).tallies for part in (new * factor).iter_slices(7)), Tallies()
    ).refusals()
    assert "unit" in refusal
    if "formula" in refusal:
        mended = schema.updated(Study.from_dict({"columns": {name: {"formula": refusal.split("'")[-2]}}}))
        assert read(mended, name, (new[name] * factor).to_list())[0] == pytest.approx(new[name].to_list())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("weight", (78, 0.2), (35, 0.5)),  # Children.
        ("weight", (78, 0.2), (120, 0.17)),  # Before bariatric surgery.
        ("tumour size (cm)", (2, 0.4), (5, 0.4)),
        ("heparin mg/kg", (1, 0.3), (2.2, 0.3)),
        ("peak systolic velocity", (110, 0.3), (220, 0.3)),
    ],
)
def test_a_cohort_that_truly_differs_is_used(name, old, new):
    rng = np.random.default_rng(0)
    old, new = (pl.DataFrame({name: (middle * rng.lognormal(0, sd, 200)).round(1)}) for middle, sd in (old, new))
    tallies = apply(saved(old), new, [name]).tallies
    assert tallies.refusals() == []


def test_a_true_negative_is_used_and_a_code_is_not():
    rng = np.random.default_rng(0)
    columns = {
        "BaseExcess": rng.integers(0, 9, 80),
        "x": np.abs(rng.normal(2.3, 1, 80)),
        "score": rng.integers(1, 11, 80),
        "y": np.linspace(0.5, 3, 80),
    }
    schema = saved(pl.DataFrame(columns))
    assert read(schema, "BaseExcess", [-1, -7, -99])[0] == [-1, -7, None]
    assert read(schema, "x", [-0.4, 0, -1, -9]) == ([-0.4, 0, None, None], ["", "", "x", "x"])
    assert read(schema, "y", [0.4, 0])[0] == [0.4, None]
    assert read(schema, "score", [0, -1])[0] == [0, None]
    assert read(SCHEMA, "crp", [-5, 998, 999])[0] == [None, 998, None]


def test_more_grades_than_training_saw_are_flagged_and_pass():
    schema = saved(pl.DataFrame({"vessels": [1, 2] * 5}))
    for cells in ([0] * 9 + [1, 2, 3], [0] * 3 + [None] * 200):
        applied = apply(schema, pl.DataFrame({"vessels": cells}), ["vessels"])
        assert (applied.tallies.refusals(), applied.flags()[0]) == ([], "vessels")


def test_the_study_of_the_new_table_gives_the_remedy():
    columns = {"smoker": {"codes": {1: "0", 2: "1"}}, "creat": {"formula": "creat / 88.4"}, "ef": {"range": [0, 1]}}
    schema = SCHEMA.updated(Study.from_dict({"columns": columns}))
    assert read(schema, "smoker", [1, 2])[0] == [0, 1]
    assert read(schema, "creat", [88.4])[0] == [1]
    assert read(schema, "ef", [0.5, 55.0])[0] == [0.5, None]


def test_spellings():
    assert read(SCHEMA, "diab", ["Y", " n", "ＹＥＳ.", "true", "NA", "maybe"]) == (
        ["yes", "no", "yes", "yes", None, None],
        [""] * 5 + ["diab"],
    )
    assert read(SCHEMA, "creat", ["1,2", "1,234", "<0.4", " 1.5 ", "-", "nan"])[0] == [1.2, 1.234, 0.2, 1.5, None, None]
    assert read(SCHEMA, "crp", ["120 H", "~8", "undetectable"])[0] == [120, 8, 0]
    assert read(saved(patients(), crp={"unit": "ml"}), "crp", ["2 L"])[0] == [None]
    assert read(saved(pl.DataFrame({"sex": ["male", "female"]})), "sex", ["F", "m"])[0] == ["female", "male"]
    assert read(SCHEMA, "age", ["54 years", "90+"])[0] == [54, 90]
    assert read(saved(patients(), creat={"unit": "mg/dL"}), "creat", ["1 mg/dl", "1 mg/l"])[0] == [1, None]


def test_a_row_is_read_alone_as_among_others():
    rng = random.Random(0)
    cells = ["54", "1,234", "1.234", "36 months", "900", "0", "1", "2", "", None, "Y", "NA", "1,5", "007", "<5", "inf"]
    for name in SCHEMA.records:
        column = [*rng.choices(cells, k=20), "1"]
        alone = [read(SCHEMA, name, [cell, None]) for cell in column]
        assert read(SCHEMA, name, column) == ([one[0] for one, _ in alone], [flag[0] for _, flag in alone])


def test_a_declared_range_holds_in_training_too():
    cohort = encode(pl.DataFrame({"x": [1.5, 20, 300]}), Study.from_dict({"columns": {"x": {"range": [2, 99]}}}))
    assert (cohort["x"].known.tolist(), cohort.notes[0].count) == ([False, True, False], 2)
    assert read(saved(patients(), crp={"range": [0, 90]}), "crp", [90, 91]) == ([90, None], ["", "crp"])


def test_codes_name_levels_and_new_patients_may_bring_either():
    schema = saved(patients(), smoker={"codes": {1: "current", 0: "never"}})
    assert schema["smoker"].levels == ("current", "never")
    assert read(schema, "smoker", ["0", "1.0", "Never"])[0] == ["never", "current", "never"]


def test_a_level_that_the_model_lacks_is_not_saved():
    study = Study.from_dict({"columns": {"ward": {"codes": {1: "east", 2: "west", 3: "Dr Rare"}}}})
    cohort = encode(pl.DataFrame({"ward": [1, 2] * 9 + [3]}), study)
    assert "Rare" not in json.dumps(schema_for(cohort, [Feature("ward", ("east", "west"))]).to_dict())


def test_formulas_take_raw_columns_or_the_ready_one():
    formulas = {"risk": {"formula": "old + 2 * smoker"}, "old": {"formula": "age / 10"}}
    schema = saved(patients(), **formulas, smoker={"codes": {0: "never", 1: "current"}})
    raw = {"age": [50, 900], "smoker": ["current", "0"]}
    assert read(schema, "risk", None, **raw) == ([7, None], ["", "age"])
    assert read(schema, "risk", [7.5])[0] == [7.5]
    assert needed(schema, ["risk"], ["old", "smoker", "risk"]) == ["old", "smoker"]
    with pytest.raises(PlaindxError, match=r"'risk'.*formula"):
        needed(schema, ["risk"], ["age"])
    with pytest.raises(PlaindxError, match="its own result"):
        saved(patients(), a={"formula": "b + 1"}, b={"formula": "a + 1"})


def test_dates_in_formulas(tmp_path):
    born = [date(1950, 1, 1) + timedelta(97 * n) for n in range(100)]
    table = pl.DataFrame({"born": [day.strftime("%d/%m/%Y") for day in born], "seen": date(2020, 1, 1)})
    table.write_csv(tmp_path / "a.csv")
    for data in (table, table.to_pandas(), source_of(tmp_path / "a.csv", Study()).frame):
        schema = saved(data, days={"formula": "seen - born"})
        found = read(schema, "days", None, born=["01/02/2000", "soon"], seen=["2020-02-01"] * 2)
        assert found == ([7305, None], ["", "born"])
        assert evaluate(Formula("born < '1951-01-01'", "include"), data, Study(), condition=True).sum() == 4
    with pytest.raises(Ambiguity, match="day and month"):
        read(schema, "days", None, born=["02/25/2000"], seen=["2020-02-01"])
    with pytest.raises(Ambiguity, match="day and month"):
        saved(pl.DataFrame({"born": ["01/02/2000"]}), year={"formula": "EXTRACT(YEAR FROM born)"})


def test_a_heading_gives_limits_where_training_gives_none():
    cuts = {"Age": 55.0, "temp": 38.0, "EF": 40.0, "crp": 20.0}
    schema = schema_of_features([Feature(name, cuts=(cut,)) for name, cut in cuts.items()])
    assert read(schema, "Age", [900, 104])[0] == read(saved(patients(12)), "age", [900, 104])[0] == [None, 104]
    assert read(schema, "temp", ["98.6", "39 °C"])[0] == [None, 39]
    assert read(schema, "EF", ["0.65", "65%"])[0] == [None, 65]
    assert read(schema, "crp", [999, 650, -99])[0] == [None, 650, None]


def test_a_model_with_no_schema_believes_other_numbers():
    features = [Feature("x", cuts=(1.0,)), Feature("y", ("No", "Yes")), Feature("z (status)", (0, 1), recorded="z")]
    table = pl.DataFrame({"x": [1e9, 0], "y": ["yes", "perhaps"], "z": ["high", "NA"]})
    cohort, applied = new_patients(table, schema_of_features(features), features)
    assert (cohort.matrix(features[:2]).tolist(), applied.flags().to_list()) == ([[2, 1], [2, 0]], ["", "y"])
    assert cohort["z (status)"].codes.tolist() == [2, 1]
    assert read(schema_of_features([Feature("kg", cuts=(80.0,))]), "kg", ["81 kg"])[0] == [81]
    assert read(schema_of_features([Feature("ef", cuts=(0.4,))]), "ef", ["52%", "0.52"])[0] == [None, 0.52]


@pytest.mark.parametrize("change", [{"kind": "list"}, {"plausible": [2, 1]}, {"formula": "SUM(x)"}, {"levels": [[1]]}])
def test_a_damaged_record_is_refused(change):
    with pytest.raises((ValueError, KeyError, TypeError)):
        Schema.from_dict({"columns": [{"name": "x", "kind": "number"} | change]})


def test_estimators_warn_and_leave_the_value_out():
    table = patients().select("age", "diab")
    model = dx.NaiveBayesClassifier().fit(table, table["age"] > 60)
    with pytest.warns(ReadingWarning, match="age: numbers outside"):
        chances = model.predict_proba(pl.DataFrame({"age": [900, None, 80], "diab": "no"}))
    assert chances[0, 1] == chances[1, 1] < chances[2, 1]


def test_a_narrow_column_has_a_narrow_range():
    schema = saved(patients().with_columns(patients()["temp"].scatter(0, 27.0)))
    assert read(schema, "temp", [3.7, 73, 22, 44])[0] == [None, None, 22, 44]
    assert read(schema, "ef", [5, 90, 101])[0] == [5, 90, None]


def test_an_empty_column_gets_a_note():
    (note,) = apply(SCHEMA, patients().with_columns(crp=pl.lit("NA")), ["crp", "age"]).tallies.notes()
    assert (str(note), note.caution) == ("crp: no row has a value", True)


def test_a_validation_finds_its_columns_in_any_case(tmp_path):
    (tmp_path / "a.csv").write_text("AGE,Diab\n36 months,Y\n54,no\n")
    frame = source_of(tmp_path / "a.csv", Study(), raw=SCHEMA.records).frame
    assert frame.data.to_dict(as_series=False) == {"age": ["36 months", "54"], "diab": ["Y", "no"]}


@pytest.mark.parametrize(("tick", "written"), [("x", ["x", "Yes", "no", "-", None]), (1, [1, 1, 0, 0, None])])
def test_a_written_no_is_no_tick(tick, written):
    rng = np.random.default_rng(0)
    ticked = rng.random(300) < 0.3
    table = pl.DataFrame(
        {"cough": [tick if own else None for own in ticked], "y": rng.logistic(size=300) < 3 * ticked - 1}
    )
    study = dx.Study(
        columns={"cough": {"missing_as_value": True}}, design={"folds": 3, "repeats": 1}, models={"compare": ["card"]}
    )
    model = dx.analyze(table, study, target="y").recommended()
    assert "cough = yes" in model.describe()
    risks = model.predict_proba(pl.DataFrame({"cough": written}))[:, 1]
    assert risks[0] == risks[1] > risks[2] == risks[3] == risks[4]
