"""What is chosen, doubted or reported as having had no effect."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from tests.cohorts import last, quick, ward


def test_the_models_compared_use_the_verdicts_threshold():
    stage = last(dx.analyze(ward(800), quick(compare=None, columns={"ill": {"min_sensitivity": 0.95}})))
    for name, stated in {"card": stage.card.metrics, stage.chosen: stage.metrics}.items():
        row, rates = stage.score(name), stated.per_class[1]
        assert (row.sensitivity, row.specificity) == (rates.sensitivity, rates.specificity)
        assert row.accuracy == stated.accuracy
    assert min(score.sensitivity.value for score in stage.comparison) > 0.92


def test_an_auc_that_narrowly_beats_chance_is_lowered_and_a_clear_one_is_not():
    stages = [last(dx.analyze(ward(150, seed, signal=0.45), quick())) for seed in range(6)]
    lowered = [stage for stage in stages if stage.auc_as_measured]
    assert lowered
    for stage in lowered:
        assert stage.status == "predicts"
        assert 0.5 < stage.metrics.auc.value == stage.recommended.auc < stage.auc_as_measured.value
    clear = last(dx.analyze(ward(600), quick()))
    assert clear.auc_as_measured is None
    assert (clear.sample_size.at_hand, clear.sample_size.parameters) == (600, 7)


def test_an_outcome_that_follows_from_two_columns_is_too_good_to_believe():
    table = ward(600).with_columns(ill=(pl.col("pain") == "severe") | (pl.col("noise1") == 1))
    (doubt,) = last(dx.analyze(table, quick(compare=["cart"]))).doubts
    assert (doubt.kind, set(doubt.columns[:2])) == ("too_good", {"pain", "noise1"})
    assert last(dx.analyze(ward(600), quick())).doubts == []


def test_a_leak_that_a_role_keeps_is_doubted():
    table = ward(600).with_columns(treated=(pl.col("ill") == "yes") ^ (pl.int_range(600) % 150 == 0))
    doubts = last(dx.analyze(table, quick(columns={"treated": {"role": "predictor"}}))).doubts
    assert doubts[0].columns[0] == "treated"


def test_a_model_that_does_clearly_better_is_named():
    random = np.random.default_rng(0)
    one, two, three = random.integers(0, 2, (3, 1500))
    ill = 3 * (one ^ two) + 1.5 * three + random.logistic(size=1500) > 2.2
    table = pl.DataFrame({"one": one, "two": two, "three": three, "ill": ill, "grade": 0})
    stage = last(dx.analyze(table, quick(compare=["points", "logistic", "forest"])))
    assert [(rival.model, rival.measure) for rival in stage.better] == [("forest", "auc")]


def with_rare_class(n, seed):
    """One patient in twenty has the class `rare`, which a high age makes likelier but never the likeliest."""
    table = ward(n, seed)
    rare = np.random.default_rng(seed + 99).random(n) < np.where(table["age"] > 75, 0.2, 0.012)
    return table.with_columns(grade=pl.when(pl.Series(rare)).then(pl.lit("rare")).otherwise("grade"))


def test_a_diagnosis_that_is_never_first_is_named_and_can_be_flagged():
    settings = {"grade": {"must_not_miss": "rare", "min_sensitivity": 0.7}}
    results = dx.analyze(with_rare_class(3000, 0), quick("grade", ["points", "naive_bayes_cdc"], settings))
    stage, fresh = last(results), with_rare_class(20_000, 1).filter(grade="rare")
    (alert,) = stage.alerts
    assert (stage.never_found, stage.card, stage.choice.reason) == ([3], None, "best")
    assert stage.recommended.must_not_miss == {3: alert.threshold}
    assert np.mean(stage.recommended.predict_proba(fresh)[:, 3] >= alert.threshold) == pytest.approx(0.7, abs=0.08)
    assert alert.flagged.value < 0.4 < alert.sensitivity.value
    best = results.comparison["accuracy"].max()
    assert results.comparison.filter("recommended")["accuracy"].item() >= best - 0.006
    assert (results.comparison["top3_accuracy"] > best).all()
    with pytest.raises(dx.PlaindxError, match="Did you mean 'rare'"):
        dx.analyze(with_rare_class(300, 0), quick("grade", columns={"grade": {"must_not_miss": "rar"}}))


def test_settings_that_changed_nothing_are_reported():
    columns = {"ill": {"must_not_miss": "yes"}}
    study = quick(compare=["points"], columns=columns, models={"prior": ["age"], "max_lines": 8}, drop_repeats=True)
    assert {(own.key, own.reason) for own in dx.analyze(ward(), study).unused_settings} == {
        ("models.prior", "not_compared"),
        ("columns.ill.must_not_miss", "needs_many_classes"),
        ("design.drop_repeats", "no_repeat_visits"),
    }
    (unused,) = dx.analyze(
        ward(), quick(compare=["naive_bayes_cdc"], models={"prior": ["age"]}, margin=0.2)
    ).unused_settings
    assert (unused.key, unused.reason) == ("models.prior", "not_recommended")
    assert dx.analyze(ward(), quick()).unused_settings == []


def test_a_blank_patient_gets_the_prevalence_from_every_saved_model():
    table = ward(500, base=-1.5, missing=0.05)
    blank = pl.concat([table.clear(1), table.head(9)])
    for target in ("ill", "grade"):
        for name, model in last(dx.analyze(table, quick(target, None))).models.items():
            shares = [np.mean(table[target].to_numpy() == label) for label in model.classes_]
            assert model.predict_proba(blank)[0] == pytest.approx(shares, abs=0.01), name


def test_a_clear_cut_diagnosis_is_flagged_from_a_low_risk():
    table = ward(900).with_columns(grade=pl.when(pl.col("age") >= 80).then(pl.lit("old")).otherwise("grade"))
    columns = {"grade": {"must_not_miss": "old"}, "age": {"role": "predictor"}}
    (alert,) = last(dx.analyze(table, quick("grade", ["c45"], columns))).alerts
    assert alert.threshold == 0.1
