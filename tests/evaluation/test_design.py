"""A holdout, subgroups, a stated prevalence and an outcome by a horizon."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import plaindx as dx
from plaindx.export.tables import subgroups_table
from plaindx.report.html import render
from plaindx.scoring.intervals import wilson
from tests.cohorts import followed_up, last, quick, ward


def test_the_rows_of_a_holdout_only_test_the_finished_model():
    table = ward(900).with_columns(year=2018 + pl.int_range(900) // 300)
    study = quick(columns={"year": {"role": "ignore"}}, holdout="year >= 2020")
    late = table.filter(year=2020)
    shuffled = pl.concat([table.head(600), late.with_columns(pl.col("ill").shuffle(0))])
    stage, other = (last(dx.analyze(own, study)) for own in (table, shuffled))
    np.testing.assert_array_equal(stage.recommended.predict_proba(table), other.recommended.predict_proba(table))
    assert (stage.metrics, stage.metrics.count, stage.holdout.n_patients) == (other.metrics, 600, 300)
    reached = roc_auc_score(late["ill"] == "yes", stage.recommended.predict_proba(late)[:, 1])
    assert other.holdout.metrics.auc.value < 0.6 < stage.holdout.metrics.auc.value == pytest.approx(reached)
    assert sum(row.patients for row in stage.holdout.card_cutoffs) == 300


def test_a_subgroup_in_which_the_model_fails_is_named():
    table = pl.concat([ward(900).with_columns(sex=pl.lit("m")), ward(400, 1, signal=0).with_columns(sex=pl.lit("f"))])
    results = dx.analyze(table, quick(subgroups="sex"))
    women, men = subgroups_table(results.targets).sort("level").rows(named=True)
    assert (women["patients"], women["cases"]) == (400, len(table.filter(sex="f", ill="yes")))
    assert women["auc"] < 0.6 < 0.8 < men["auc"]
    assert "auc" in women["clearly_worse"]
    assert "auc" not in (men["clearly_worse"] or "")


def test_a_prevalence_moves_probabilities_and_predictive_values():
    population = ward(60_000, base=-4.5)
    ill, prevalence = (population["ill"] == "yes").to_numpy(), (population["ill"] == "yes").mean()
    sample = pl.concat([population.filter(ill=label).head(800) for label in ("yes", "no")]).sample(
        fraction=1, shuffle=True, seed=0
    )
    results = dx.analyze(sample, quick(columns={"ill": {"prevalence": prevalence}}))
    stated, model = last(results).metrics.per_class[1], results.recommended()
    called = model.predict(population) == "yes"
    assert model.predict_proba(population)[:, 1].mean() == pytest.approx(prevalence, rel=0.15)
    assert stated.ppv.low < ill[called].mean() < stated.ppv.high < 0.3
    assert stated.calibration_intercept.low < 0 < stated.calibration_intercept.high
    assert 0 < stated.net_benefit.value < prevalence
    assert last(results).card.cutoffs[0].ppv.value == pytest.approx(prevalence)
    assert results.targets[0].weighting.sample_share == 0.5


def test_an_outcome_by_a_horizon_has_its_true_risk_though_many_are_lost():
    table, truth = followed_up(4000)
    assert ((table["days"] < 1000) & (table["ill"] == "no")).mean() > 0.35
    results = dx.analyze(table, quick(columns={"ill": {"time": "days", "horizon": 1000}}))
    risks, stage = results.recommended().predict_proba(table)[:, 1], last(results)
    assert results.targets[0].weighting.sample_share > truth.mean() + 0.08
    assert risks.mean() == pytest.approx(truth.mean(), abs=0.02)
    assert stage.metrics.auc.value == pytest.approx(roc_auc_score(truth, risks), abs=0.02)
    assert stage.metrics.per_class[1].ppv.value == pytest.approx(truth[risks >= stage.threshold].mean(), abs=0.04)
    assert abs(stage.metrics.per_class[1].calibration_intercept.value) < 0.1


def test_the_share_and_a_scores_auc_by_a_horizon_follow_from_kaplan_meier():
    lifelines = pytest.importorskip("lifelines")
    table, _ = followed_up(600)
    days, ill, marker = table["days"].to_numpy(), (table["ill"] == "yes").to_numpy(), table["marker"].to_numpy()
    well, followed = (lifelines.KaplanMeierFitter().fit(days, ended) for ended in (ill, ~ill))
    columns = {"ill": {"time": "days", "horizon": 1000}, "marker": {"role": "comparator"}}
    results = dx.analyze(table, quick(columns=columns))
    assert results.targets[0].weighting.true_share == pytest.approx(1 - well.predict(1000))
    cases = ill & (days <= 1000)  # The cumulative AUC of Uno and others (2007).
    wins = (np.sign(marker[cases, None] - marker[days > 1000]).mean(axis=1) + 1) / 2
    expected = np.average(wins, weights=1 / followed.predict(days[cases] - 0.5).to_numpy())
    assert last(results).comparators[0].auc.value == pytest.approx(expected, abs=1e-3)


def test_patients_are_counted_once_however_many_rows_they_have():
    table = ward(400).with_columns(patient=pl.int_range(400))
    stage = last(dx.analyze(pl.concat([table, table.head(200)]), quick(patient_id="patient")))
    assert stage.metrics.count == stage.completeness[0].count == stage.sample_size.at_hand == 400
    assert sum(row.patients for row in stage.card.cutoffs) == 400


@pytest.mark.parametrize(("design", "times"), [({"site": "site"}, 2), ({"folds": 5}, 1.25), ({"repeats": 3}, 1)])
def test_an_interval_allows_for_the_rows_that_the_tested_models_went_without(design, times):
    table = ward(400).with_columns(site=pl.int_range(400) % 2, sex=pl.int_range(400) // 200)
    stage = last(results := dx.analyze(table, quick(compare=["card"], subgroups="sex", **design)))
    assert ("variances were multiplied" in render(results)) == (times > 1)
    own, row, zones = stage.metrics.per_class[1], stage.card.cutoffs[3], stage.card.zones
    by_model = own.sensitivity, own.specificity, own.ppv, zones.sensitivity, row.sensitivity, row.specificity
    by_outcome = stage.metrics.majority_accuracy, stage.subgroups[0].groups[0].observed, row.observed
    for shares, factor in ((by_model, times), (by_outcome, 1)):
        for share in shares:
            expected = wilson(share.value, 0, share.total / factor)
            assert (share.low, share.high) == pytest.approx((expected.low, expected.high), abs=5e-4)
