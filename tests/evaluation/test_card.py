"""The card of an analysis: its tables, zones and steering, and the workshop that reshapes it."""

from dataclasses import astuple, replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import plaindx as dx
from plaindx.cohort.encode import new_patients
from plaindx.cohort.prepare import prepare
from plaindx.evaluation.choice import choose
from plaindx.evaluation.matching import matched
from plaindx.evaluation.workshop import CardWorkshop
from plaindx.export.tables import cutoffs_table
from plaindx.schema.frames import Frame
from tests.cohorts import last, quick, ward

TABLE = ward(1500)


@pytest.fixture(scope="module")
def results():
    return dx.analyze(TABLE, quick(compare=["cart", "points"]))


def lines_met(card, table):
    cohort = prepare(table, quick()).cohort
    return np.column_stack([line.test.holds(cohort) for line in card.lines])


def test_the_card_is_recommended_within_the_margin_and_its_cost_is_stated_beyond(results):
    assert (last(results).chosen, last(results).choice.reason) == ("card", "card")
    assert results.comparison.filter(model="card")["n_lines"].item() <= 10
    random = np.random.default_rng(0)
    signs = random.integers(0, 2, (2000, 20))
    ill = signs.sum(axis=1) + random.logistic(size=2000) > 10
    table = pl.DataFrame(signs).with_columns(ill=ill, grade=0)
    stage = last(dx.analyze(table, quick()))
    assert (stage.choice.reason, stage.choice.passed_over[0].model) == ("simplest", "card")
    assert stage.card.against_recommended.estimate.high < 0
    assert stage.card_model.model.n_lines == 10
    close = [score for score in stage.comparison if score.auc.value >= stage.score(stage.choice.best).auc.value - 0.01]
    assert stage.chosen == min(close, key=lambda score: score.n_lines).model
    assert stage.steering is None
    steered = last(dx.analyze(table, quick(columns={"column_0": {"direction": "falling"}})))
    assert steered.steering.cost.estimate.value < -0.005
    assert steered.steering.free_auc.value == pytest.approx(stage.metrics.auc.value, abs=0.005)


def test_the_table_of_totals_can_be_counted_by_hand(results):
    card, ill = last(results).card, (TABLE["ill"] == "yes").to_numpy()
    totals = lines_met(card, TABLE) @ [line.points for line in card.lines]
    risks = last(results).card_model.predict_proba(TABLE)[:, 1]
    rows = cutoffs_table(results.targets).rows(named=True)
    assert [row["cutoff"] for row in rows] == np.unique(totals).tolist()
    for row in rows:
        at = totals == row["cutoff"]
        assert (row["patients"], row["cases"]) == (at.sum(), ill[at].sum())
        assert row["predicted"] == pytest.approx(risks[at].mean())
    assert ((totals >= card.threshold_total) == (last(results).card_model.predict(TABLE) == "yes")).all()


def on_paper(stage, table):
    """Each patient's total, with the printed points for an unknown finding."""
    model = stage.card_model
    cohort, _ = new_patients(Frame.of(table), model.schema, model.model.features, quick().data)
    return model.model.totals(cohort)[:, 1]


def test_the_rates_at_each_total_hold_on_fresh_patients_and_those_of_its_own_patients_do_not():
    def rates(totals, table, cutoffs):
        ill, called = (table["ill"] == "yes").to_numpy(), totals >= np.array(cutoffs)[:, None]
        return called[:, ill].mean(axis=1) + 1 - called[:, ~ill].mean(axis=1)

    fresh, stated, own = ward(3000, 99, signal=0.5, noise=20), [], []
    for seed in range(8):
        table = ward(250, seed, signal=0.5, noise=20)
        card, model = CardWorkshop(prepare(table, quick()), quick(folds=5)).card()
        rows, stage = card.cutoffs[2:-2], SimpleNamespace(card_model=model)
        cutoffs = [row.cutoff for row in rows]
        truth = rates(on_paper(stage, fresh), fresh, cutoffs)
        stated += list([row.sensitivity.value + row.specificity.value for row in rows] - truth)
        own += list(rates(on_paper(stage, table), table, cutoffs) - truth)
    assert abs(np.mean(stated)) < 0.03 < 0.06 < np.mean(own)


def test_a_card_has_one_set_of_figures_and_they_are_those_of_its_paper_total():
    table = ward(900, missing=0.25).with_columns(late=pl.int_range(900) >= 500)
    study = quick(compare=["card"], columns={"late": {"role": "ignore"}}, holdout="late", repeats=2)
    stage, late = last(dx.analyze(table, study)), table.filter("late")
    card, holdout = stage.card, stage.holdout
    for metrics, cutoffs in ((card.metrics, card.cutoffs), (holdout.card_metrics, holdout.card_cutoffs)):
        (row,) = (row for row in cutoffs if row.cutoff == card.threshold_total)
        for name in ("sensitivity", "specificity", "ppv", "npv"):
            assert astuple(getattr(row, name)) == pytest.approx(astuple(getattr(metrics.per_class[1], name)))
    called, ill = on_paper(stage, late) >= card.threshold_total, (late["ill"] == "yes").to_numpy()
    assert holdout.card_metrics.accuracy.value == pytest.approx(np.mean(called == ill))
    assert holdout.metrics.accuracy.value == pytest.approx(np.mean((stage.recommended.predict(late) == "yes") == ill))


def test_a_fold_is_matched_to_the_saved_model_by_rank():
    trained, saved = np.repeat([0.1, 0.2, 0.9], 100), np.arange(300)[::-1] / 300
    tested = np.repeat([0.9, 0.2, 0.05], 50)
    risks = saved[matched(tested, np.zeros(150, np.int32), trained, saved, 0)].reshape(3, 50)
    assert risks.mean(axis=1) == pytest.approx([5 / 6, 1 / 2, 0], abs=0.01)
    assert trained[matched(tested[:100], np.arange(100) % 2, trained, trained, 1)].tolist() == tested[:100].tolist()


def test_the_card_does_not_lose_to_a_score_that_is_hardly_better():
    def entry(name, auc, n_lines):
        return SimpleNamespace(name=name, aucs=np.full(4, auc), n_lines=n_lines, n_columns=5, readable=True)

    problem = CardWorkshop(prepare(ward(), quick()), quick())._problem
    for card, chosen in ((0.845, ("card", "card")), (0.835, ("card", "card_nearly")), (0.83, ("short", "simplest"))):
        entries = [entry("card", card, 8), entry("short", 0.842, 12), entry("long", 0.85, 30)]
        taken, choice = choose(problem, entries, range(4))
        assert (taken.name, choice.reason) == chosen


def test_a_model_that_beat_the_card_is_stated_to_be_better():
    for seed in (2, 6):  # In the first, a score leads the card in the comparison but not once each fold chooses.
        stage = last(dx.analyze(ward(150, seed, signal=0.7, noise=8), quick(compare=["points", "naive_bayes"])))
        assert stage.choice.reason == "card_nearly" or stage.metrics.auc.value > stage.card.metrics.auc.value


def test_the_odds_ratios_are_those_of_logistic_regressions(results):
    card, ill = last(results).card, TABLE["ill"] == "yes"
    met = lines_met(card, TABLE)

    def ratios(columns):
        return np.exp(LogisticRegression(C=1e9, tol=1e-9, max_iter=999).fit(columns, ill).coef_[0])

    assert [line.adjusted_odds_ratio.value for line in card.lines] == pytest.approx(ratios(met), rel=1e-3)
    assert card.lines[0].crude_odds_ratio.value == pytest.approx(ratios(met[:, :1])[0], rel=1e-3)


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_the_zones_hold_on_fresh_patients(positive):
    stage = last(dx.analyze(ward(3000), quick(columns={"ill": {"rule_out": 0.97, "positive": positive}})))
    fresh, zones, model = ward(20_000, 1), stage.card.zones, stage.card_model
    risks, ill = model.predict_proba(fresh)[:, model.target.positive], (fresh["ill"] == positive).to_numpy()
    low, middle, high = zones.zones
    assert np.mean(risks[ill] >= middle.lowest) == pytest.approx(0.97, abs=0.02)
    assert np.mean(risks[~ill] < high.lowest) == pytest.approx(0.9, abs=0.05)
    assert np.mean(ill[risks < middle.lowest]) == pytest.approx(low.ill.value, abs=0.03)
    assert sum(zone.patients.value for zone in zones.zones) == pytest.approx(1)
    assert (low.totals[1] + 1, middle.totals[1] + 1) == (middle.totals[0], high.totals[0])
    assert [zone.lowest for zone in model.zones] == [0, middle.lowest, high.lowest]


def test_by_default_a_strong_model_puts_nobody_whom_it_calls_a_case_in_the_low_zone():
    stage = last(dx.analyze(ward(2000, signal=6), quick(columns={"ill": {"threshold": 0.1}})))
    assert stage.card.zones.zones[0].totals[1] == stage.card.threshold_total - 1
    cases = ward(5000, 1, signal=6).filter(ill="yes")
    found = np.mean(on_paper(stage, cases) >= stage.card.threshold_total)
    assert stage.card.zones.sensitivity.value == pytest.approx(found, abs=0.015)


def test_steering_is_obeyed_and_priced(results):
    assert last(results).card.steering is None
    card = last(dx.analyze(TABLE, quick(columns={"marker": {"direction": "falling"}}))).card
    assert card.steering.settings == ["columns.marker.direction"]
    assert card.steering.cost.estimate.value < -0.05
    assert card.steering.free_auc.value == pytest.approx(last(results).card.metrics.auc.value, abs=0.01)
    cut = last(dx.analyze(TABLE, quick(columns={"marker": {"cuts": [9]}}))).card
    assert cut.steering.cost.estimate.value < -0.03


def test_only_a_model_that_obeys_the_steering_is_recommended():
    stage = last(
        dx.analyze(TABLE, quick(compare=["points", "naive_bayes"], columns={"marker": {"direction": "falling"}}))
    )
    assert stage.score(stage.chosen).family == "points"
    assert [rival.model for rival in stage.better] == ["naive_bayes"]


def test_constraints_that_contradict_each_other_stop_the_run():
    required = {name: {"require": True} for name in ("age", "pain", "marker")}
    with pytest.raises(dx.PlaindxError, match="max_lines"):
        dx.analyze(TABLE, quick(columns=required, models={"max_lines": 2}))


def test_a_finding_that_another_can_replace_gives_another_card():
    table = TABLE.with_columns(twin=(pl.col("marker") * 10 + np.random.default_rng(0).normal(0, 4, len(TABLE))).round())
    card = last(dx.analyze(table, quick(models={"max_findings": 3}))).card
    (other,) = card.others
    assert {other.without, *(line.column for line in other.lines)} == {"marker", "twin", "pain", "age"}
    assert card.returns["pain"] == 1


def test_the_workshop_gives_the_figures_of_a_full_analysis():
    table = ward(400, missing=0.05)
    workshop = CardWorkshop(prepare(table, quick()), quick())
    steered = quick(columns={"noise1": {"require": True}}, models={"max_lines": 4}, variants_tried=1)
    for study in (quick(), steered, quick()):
        (card, model), stage = workshop.card(study), last(dx.analyze(table, study))
        assert card == replace(stage.card, others=[], against_recommended=None)
        np.testing.assert_array_equal(model.predict_proba(table), stage.card_model.predict_proba(table))
        assert card.variants_tried == (study is steered)


def test_two_zones_show_the_figures_of_the_total_at_which_they_part():
    card = last(dx.analyze(ward(500, signal=8), quick(compare=["card"], columns={"ill": {"rule_in": 0.8}}))).card
    _, high = card.zones.zones
    (row,) = (row for row in card.cutoffs if row.cutoff == high.totals[0])
    assert astuple(high.ill) == pytest.approx(astuple(row.ppv))
