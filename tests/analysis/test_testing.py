"""`validate` and `check`, on simulated patients."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import plaindx as dx
from plaindx.document.blocks import walk
from plaindx.document.build import document_of
from plaindx.export.model_file import model_text
from plaindx.report.html import render
from tests.cli.test_commands import plaindx
from tests.cohorts import followed_up, last, quick, ward

RISK = "1 / (1 + EXP(5 - marker))"


@pytest.fixture(scope="module")
def model():
    return dx.analyze(ward(1500), quick()).recommended()


def with_outcome(table, risks, seed=0):
    return table.with_columns(ill=np.where(np.random.default_rng(seed).random(len(table)) < risks, "yes", "no"))


def test_a_model_holds_on_like_patients(model):
    found = dx.validate(model, ward(1500, 1))
    assert found.conclusion == "held"
    assert found.verdict[0].startswith("The model held")
    assert found.stated["sensitivity"] == pytest.approx(found.metrics.per_class[1].sensitivity.value, abs=0.1)
    assert not any(shift.shifted or shift.went_missing for shift in found.shifts)


def test_a_fall_is_said_first_and_the_missing_finding_is_named(model):
    other = ward(1500, 1).with_columns(pl.when(pl.int_range(pl.len()) % 4 == 0).then("marker"))
    found = dx.validate(model, other)
    assert found.conclusion == "worse"
    assert found.verdict[0].startswith("The model did not hold")
    assert "Missing far more often here than where it was built: marker." in found.verdict


def test_a_small_cohort_settles_nothing(model):
    assert dx.validate(model, ward(25, 1)).conclusion == "unclear"


def test_a_reversed_outcome_is_named_and_nothing_is_adjusted(model, tmp_path):
    found = dx.validate(model, ward(400, 1).with_columns(pl.col("ill").replace({"yes": "no", "no": "yes"})))
    assert "seems to be reversed" in found.verdict[0]
    found.save(tmp_path, adjusted=True)
    assert not (tmp_path / "adjusted.json").exists()


def test_adjusting_corrects_a_slope(model):
    def other(seed):
        table = ward(4000, seed)
        risks = model.predict_proba(table)[:, 1]
        return with_outcome(table, 1 / (1 + np.exp(1 - 0.5 * np.log(risks / (1 - risks)))), seed + 10)

    found = dx.validate(model, other(1))
    assert found.adjustment.slope == pytest.approx(0.5, abs=0.07)
    again = dx.validate(found.adjusted, other(2)).metrics
    assert again.calibration_slope.value == pytest.approx(1, abs=0.2)
    assert again.per_class[1].calibration_intercept.value == pytest.approx(0, abs=0.15)


def test_validation_takes_comparators_subgroups_and_who_is_included(model):
    other = ward(600, 1).with_columns(old=pl.col("marker").round(), age=pl.int_range(pl.len()) * 7 % 90)
    study = dx.Study(columns={"old": {"role": "comparator"}}, design={"include": "age >= 18", "subgroups": ["pain"]})
    found, adults = dx.validate(model, other, study), other.filter(pl.col("age") >= 18)
    assert found.n_patients == len(adults)
    assert found.auc == pytest.approx(roc_auc_score(adults["ill"] == "yes", model.predict_proba(adults)[:, 1]))
    assert found.comparators[0].auc.value == pytest.approx(roc_auc_score(adults["ill"] == "yes", adults["old"]))
    assert sum(group.count for group in found.subgroups[0].groups) == len(adults)


def test_a_score_is_checked_as_it_stands(tmp_path):
    table = ward(500, missing=0.1).with_columns(score=pl.col("marker").round())
    table.write_csv(tmp_path / "t.csv")
    scores = ["--score", "score", "--score", "2 * (marker > 5) + (pain = 'severe')"]
    output = plaindx("check", tmp_path / "t.csv", "--target", "ill", *scores, "--out", tmp_path / "out")
    assert "who had both" in " ".join(output.split())
    known = table.drop_nulls("score")
    ill, results = known["ill"] == "yes", json.loads((tmp_path / "out/results.json").read_text())
    assert results["auc"] == pytest.approx(roc_auc_score(ill, known["score"]))
    for row in pl.read_csv(tmp_path / "out/cutoffs.csv").filter(score="score").iter_rows(named=True):
        called = known["score"] >= row["cutoff"]
        assert row["sensitivity"] == pytest.approx(called.filter(ill).mean())
        assert row["specificity"] == pytest.approx(1 - called.filter(~ill).mean())
        assert row["patients"] == (known["score"] == row["cutoff"]).sum()
    plaindx("check", tmp_path / "t.csv", "--study", tmp_path / "out/study.toml", "--out", tmp_path / "again")
    assert (tmp_path / "again/cutoffs.csv").read_bytes() == (tmp_path / "out/cutoffs.csv").read_bytes()


def test_a_risk_equation_gets_calibration_in_fractions_or_percentages():
    table = ward(500).with_columns(risk=1 / (1 + (5 - pl.col("marker")).exp()))
    study = dx.Study(columns={"percent": {"formula": f"100 * {RISK}", "unit": "%"}})
    found = dx.check(table, study, target="ill", score=["risk", "percent"])
    for score in found.scores:
        assert score.metrics.brier.value == pytest.approx(brier_score_loss(table["ill"] == "yes", table["risk"]))
        assert score.curves.decision
    assert "Decision curve" in render(found)


def test_a_score_that_falls_with_risk_is_not_turned_round_in_silence():
    found = dx.check(ward(), target="ill", score=["marker", "0 - (marker)"])
    assert found.scores[1].auc.value == pytest.approx(1 - found.auc)
    assert found.scores[0].against[0].difference.value == pytest.approx(2 * found.auc - 1)
    assert any("low value" in sentence for sentence in found.verdict)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "ill"}, "No score is named"),
        ({"target": "ill", "score": "Marker"}, "Did you mean 'marker'"),
        ({"target": "grade", "score": "marker"}, "one diagnosis"),
        ({"target": "ill", "score": "marker + AVG(marker)"}, "its own row alone"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(dx.PlaindxError, match=message):
        dx.check(ward(), **options)


def test_shares_of_cases_allow_for_those_lost_before_the_horizon():
    (table, truth), (other, other_truth) = followed_up(3000), followed_up(3000, 7)
    model = dx.analyze(table, quick(columns={"ill": {"time": "days", "horizon": 1000}})).recommended()
    found = dx.validate(model, other)
    assert found.class_counts[1] / found.n_patients > other_truth.mean() + 0.06
    assert found.prevalence == pytest.approx(other_truth.mean(), abs=0.025)
    assert found.stated_prevalence == pytest.approx(truth.mean(), abs=0.025)
    lost, page = len(other) - found.n_patients, render(found)
    assert f" {found.prevalence:.1%} here" in page
    assert f"{lost:,} more patients lost" in page
    assert f"{lost / len(other):.0%} of patients had no known outcome" in page
    assert "ill = yes by 1,000 days" in found.verdict[0]


def test_risks_that_are_off_on_average_are_backed_by_the_intercept():
    table = ward(2000)
    risks = 1 / (1 + np.exp(5 - table["marker"].to_numpy()))
    found = dx.check(with_outcome(table, risks), target="ill", score="1 / (1 + EXP(4 - marker))")
    (said,) = (sentence for sentence in found.verdict if "probabilities" in sentence)
    assert "too high on average: the calibration intercept" in said and " −" in said


def test_each_risk_equation_is_on_the_calibration_plot():
    found = dx.check(ward(), target="ill", score=[RISK, "age / 100", "marker"])
    (figure,) = (own for own in walk(document_of(found).sections) if getattr(own, "name", "") == "calibration")
    assert [own.name for own in figure.drawing.series if own.style == "dots"] == [RISK, "age / 100"]


def test_a_minus_sign_turns_a_score_round():
    found = dx.check(ward(), target="ill", score=["marker", "-marker"])
    assert found.scores[1].auc.value == pytest.approx(1 - found.auc)


def test_a_composite_outcome_reads_as_yes():
    study = dx.Study(columns={"bad": {"role": "target", "formula": "ill = 'yes' OR grade = 'c'"}})
    assert "predicted bad = yes" in dx.check(ward(), study, score="marker").verdict[0]


def test_a_weak_subgroup_is_set_against_the_sensitivity_of_all_other_cases():
    table = ward(4000).with_columns(
        band=pl.format("band {}", (pl.col("marker") > 3.5).cast(int) + (pl.col("marker") > 5.5))
    )
    found = dx.check(table, target="ill", score=RISK, subgroups=["band"])
    weaknesses = [own for own in found.scores[0].subgroups[0].weaknesses if own.measure == "sensitivity"]
    assert weaknesses
    for weakness in weaknesses:
        others = table.filter(pl.col("ill") == "yes", pl.col("band") != weakness.level)
        assert weakness.expected == pytest.approx((others["marker"] >= 5).mean())


def test_with_many_classes_a_change_in_their_shares_is_noticed():
    model = dx.analyze(ward(1500), quick("grade", compare=("naive_bayes",))).recommended()
    assert "on average" not in " ".join(dx.validate(model, ward(500, 3)).verdict)
    assert "on average for" in " ".join(dx.validate(model, ward(500, 3, base=1)).verdict)


def test_a_yes_or_no_test_gets_its_sensitivity_and_specificity():
    table = ward()
    found = (table.filter(ill="yes")["pain"] == "severe").mean()
    assert f" {found:.0%} of cases" in dx.check(table, target="ill", score="pain = 'severe'").verdict[1]


def test_a_model_keeps_no_condition_that_picks_out_a_patient():
    row = pl.int_range(120)
    table = ward(120).with_columns(
        Nr=row + 1,
        key=row + 7001,
        born=pl.date(1950, 1, 1) + pl.duration(days=row * 31),
        kg=60.25 + row,
        town=pl.when(row == 3).then(pl.lit("Tinyby")).otherwise(pl.lit("Leeds")),
        job=pl.when(row == 4).then(pl.lit("Bishop")).otherwise(pl.lit("Clerk")),
        ward=pl.when(row == 5).then(pl.lit("Suite")).otherwise(pl.lit("General")),
        pregnant=(row == 6).cast(pl.Int8),
    )
    general = ("age >= 21", "pregnant != 1", "pain IN ('none', 'mild', 'severe')")
    personal = ("Nr NOT IN (17, 18)", "born != '1950-02-01'", "age > 20 AND kg <> 99.25", "town != 'Tinyby'")
    personal += ("LOWER(job) != 'bishop'", "NOT withdrew")
    columns = {name: {"role": "ignore"} for name in ("Nr", "key", "kg")}
    columns["withdrew"] = {"formula": "key = 7042", "role": "ignore"}
    study = quick(compare=["card"], columns=columns, include=general + personal, subset={"ward": ["General", "Suite"]})
    model = last(dx.analyze(table, study)).card_model
    assert (model.study.design.include, model.study.design.subset) == (general, {})
    assert not any(value in model_text(model) for value in ("1950-02", "<> 99", "Tinyby", "ishop", "= 7042", "Suite"))


def test_a_model_is_validated_on_the_patients_that_it_was_meant_for(tmp_path):
    def registry(seed, year):
        table = ward(600, seed).with_columns(year=year, patient_id=pl.int_range(600), kg=60 + pl.int_range(600) % 50)
        return table.with_columns(unit=pl.Series(["medical", "surgical", "medical"] * 200))

    include = ["age >= 40", "stone < 16", "year = 2019", "patient_id != 7"]
    columns = {"stone": {"formula": "kg / 6.35", "role": "ignore"}, "kg": {"role": "ignore"}}
    study = quick(compare=["card"], columns=columns, include=include, subset={"unit": "medical"})
    saved = tmp_path / "card.json"
    saved.write_text(model_text(dx.analyze(registry(0, 2019), study).recommended()), "utf-8")
    assert "!= 7" not in saved.read_text()
    later = registry(1, 2024).with_columns(ill=pl.when(pl.col("age") < 40).then(pl.lit("not asked")).otherwise("ill"))
    later.write_csv(tmp_path / "later.csv")
    found = dx.validate(saved, tmp_path / "later.csv")
    assert found.n_rows == len(later.filter(pl.col("age") >= 40, pl.col("kg") < 101.6, unit="medical"))
    assert (found.inherited, found.not_inherited) == ([*include[:2], "unit = medical"], ["year = 2019"])
    assert "year = 2019" in " ".join(found.verdict)
    lacking = dx.validate(saved, later.drop("kg", "unit"))
    assert (lacking.n_rows, lacking.inherited) == (len(later.filter(pl.col("age") >= 40)), ["age >= 40"])
    own = dx.validate(saved, registry(1, 2024), include="age < 40")
    assert (own.n_rows, len(own.not_inherited)) == (len(later.filter(pl.col("age") < 40)), 4)
