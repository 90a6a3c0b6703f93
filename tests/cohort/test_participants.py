"""Who is in the study, who is held out, and where every row goes."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from plaindx import PlaindxError, Study
from plaindx.cohort.flow import Exclusion
from plaindx.cohort.participants import participants
from plaindx.cohort.prepare import prepare
from plaindx.cohort.summary import table_one
from tests.cohort.tables import audited, is_ill, patients, with_columns

rng = np.random.default_rng(0)
TABLE = with_columns(patients(600), year=rng.integers(2015, 2023, 600))
LATE = (TABLE["year"] >= 2021).to_numpy()


def test_every_row_is_accounted_for():
    row = pl.int_range(600)
    table = TABLE.with_columns(
        patient_id=row // 2,
        site=pl.when(row % 11 > 0).then(row // 200),
        age=pl.when(row % 13 > 0).then("age"),
        ill=pl.when(row % 7 > 0).then("ill"),
    )
    prepared = audited(
        table, include=["age >= 40", "weight < 90"], subset={"sex": "male"}, site="site", holdout="year >= 2021"
    )
    left, expected = table, []
    for reason, condition, stays in [
        ("include", "age >= 40", pl.col("age") >= 40),
        ("include", "weight < 90", pl.col("weight") < 90),
        ("subset", "sex", pl.col("sex") == "male"),
        ("no site", "site", pl.col("site").is_not_null()),
        ("on both sides", "year >= 2021", (pl.col("year") < 2021) | (pl.col("year").min().over("patient_id") >= 2021)),
    ]:
        before, left = left, left.filter(stays)
        n_patients = before["patient_id"].n_unique() - left["patient_id"].n_unique()
        expected.append(Exclusion(reason, condition, len(before) - len(left), n_patients))
    flow, early, late = prepared.flow, left.filter(pl.col("year") < 2021), left.filter(pl.col("year") >= 2021)
    assert (flow.rows, flow.patients, list(flow.exclusions)) == (600, 300, expected)
    assert (flow.held_out_rows, flow.held_out_patients) == (len(late), late["patient_id"].n_unique())
    assert (prepared.cohort.n_rows, prepared.n_patients) == (len(early), early["patient_id"].n_unique())
    assert [step.rows for step in flow.by_target["ill"]] == [early["ill"].null_count()]
    assert [step.rows for step in flow.held_out_by_target["ill"]] == [late["ill"].null_count()]
    assert table[prepared.held_out.cohort.positions].equals(late)


@pytest.mark.parametrize("form", [lambda table: table, pl.DataFrame.lazy, pl.DataFrame.to_pandas])
def test_held_out_rows_take_no_part_in_any_choice(form):
    table = with_columns(
        TABLE,
        ill=TABLE["marker"].to_numpy() + 5 * LATE,
        marker=rng.normal(size=600),
        leak=np.where(LATE, rng.normal(5, 1, 600), TABLE["marker"]),
        job=np.where(LATE, "pilot", rng.choice(["clerk", "farmer"], 600)),
    )
    whole, alone = (
        audited(form(table), holdout="year >= 2021", subgroups="age"),
        audited(table.filter(~LATE), subgroups="age"),
    )
    assert whole.inferred == alone.inferred
    assert whole.inferred["set_aside"] == {"year": "calendar year", "leak": "leak"}
    assert (whole.targets, table_one(whole, "ill").columns) == (alone.targets, table_one(alone, "ill").columns)
    assert whole.held_out.subgroups["age"].levels == alone.subgroups["age"].levels
    assert whole.held_out.cohort["age"].numbers.tolist() == table.filter(LATE)["age"].to_list()


def test_a_holdout_by_date():
    table = with_columns(TABLE, seen=[date(2020, 1, 1) + timedelta(day) for day in range(600)])
    assert audited(table, holdout="seen >= '2021-01-01'").cohort.n_rows == 366


def test_subgroups_are_categories_although_they_are_no_predictors():
    prepared = audited(
        TABLE, {"sex": {"role": "ignore"}, "age": {"cuts": [65]}}, subgroups=["sex", "age"], include="weight > 70"
    )
    kept = TABLE.filter(pl.col("weight") > 70)
    assert "sex" not in prepared.cohort.columns
    assert prepared.subgroups["sex"].counts().tolist() == [(kept["sex"] == sex).sum() for sex in ("female", "male")]
    assert prepared.subgroups["age"].levels == ("< 65", ">= 65")
    assert prepared.subgroups["age"].codes.tolist() == [1 + (age >= 65) for age in kept["age"]]


def test_what_a_targets_formula_reads_defines_it():
    columns = {
        "high": {"formula": "marker > 5.5"},
        "ill": {"formula": "high OR age > 85"},
        "double": {"formula": "2 * marker"},
    }
    assert set(audited(TABLE.drop("ill"), columns).defined_by["ill"]) == {"high", "marker", "age", "double"}


def test_participants_need_no_predictor():
    table = with_columns(TABLE.select("ill", "marker", "year"), mrn=np.arange(600) // 3)
    study = Study(
        columns={"ill": {"role": "target"}, "marker": {"role": "comparator"}}, design={"include": "mrn < 100"}
    )
    found = participants(table, study)
    assert (found.n_patients, found.patient_id, list(found.cohort.columns)) == (100, "mrn", ["ill", "marker"])
    assert found.targets["ill"].labels(found.cohort["ill"]).tolist() == is_ill(table)[:300].tolist()


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"include": "age > 200"}, "No row meets every condition of .design. include"),
        ({"include": "agee > 20"}, "design.include.*Did you mean 'age'"),
        ({"holdout": "year > 2030"}, "true of no row"),
        ({"holdout": "year > 2000"}, "true of every row"),
        ({"holdout": "ill = 'yes'"}, "rows that holdout leave.*constant"),
        ({"holdout": "visit = 1"}, "nobody new is left"),
    ],
)
def test_mistakes_are_named(design, message):
    with pytest.raises(PlaindxError, match=message):
        audited(with_columns(TABLE, patient_id=np.arange(600) // 2, visit=np.arange(600) % 2), **design)


@pytest.mark.parametrize(
    ("name", "first", "n_values", "is_finding"),
    [
        ("year", 2015, 8, False),
        ("Year of diagnosis", 2019, 2, False),
        ("Año", 1990, 30, False),
        ("birth_year", 1940, 50, True),
        ("visits per year", 0, 12, True),
        ("urine volume", 1950, 100, True),
    ],
)
def test_a_calendar_year_is_no_finding_unless_the_study_says_so(name, first, n_values, is_finding):
    table = with_columns(patients(600), **{name: first + np.random.default_rng(1).integers(0, n_values, 600)})
    assert (name in audited(table).predictors) == is_finding
    study = Study.from_dict({"columns": {name: {"role": "predictor"}}})
    assert name in prepare(table, study.updated(target="ill")).predictors
