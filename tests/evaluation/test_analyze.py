from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import plaindx as dx
from plaindx.catalogue import candidates_for
from plaindx.cohort.prepare import prepare
from plaindx.evaluation.contest import Contest, hold_contests
from plaindx.evaluation.finishing import calibrated, sample_of
from plaindx.evaluation.problem import problem_for
from plaindx.export.plain import to_json
from plaindx.points.learner import CARD
from tests.cohorts import coin_toss_visits, hospitals, last, quick, ward


def problem_of(table, study):
    prepared = prepare(table, study)
    return problem_for(prepared, prepared.targets["ill"], study)


def test_the_recommended_model_uses_the_real_findings_and_holds_on_new_patients():
    results = dx.analyze(ward(1000), quick(compare=None))
    stage, fresh = last(results), ward(20_000, seed=1)
    assert {found.column for found in stage.reliance[:3]} == {"marker", "pain", "age"}
    reached = roc_auc_score(fresh["ill"] == "yes", results.recommended().predict_proba(fresh)[:, 1])
    assert stage.metrics.auc.low < reached < stage.metrics.auc.high
    assert stage.reliance[0].column == "marker"
    assert stage.reliance[0].auc_without < stage.metrics.auc.value - 0.05
    assert results.comparison["recommended"].sum() == 1
    assert set(stage.against_references) == {"logistic", "forest"}


def test_noise_gets_no_recommendation():
    results = dx.analyze(ward(600, signal=0), quick(compare=["points", "naive_bayes_cdc", "cart"]))
    assert last(results).status == "chance"
    assert "Nothing predicts" in last(results).verdict[0]
    assert results.recommended() is None
    assert not results.comparison["recommended"].any()


def test_a_tiny_cohort_is_called_too_small():
    results = dx.analyze(ward(9), target="ill", ignore="grade")
    assert "too small" in last(results).verdict[0]
    assert results.comparison.is_empty()


def test_a_rare_diagnosis_is_still_found():
    table = ward(2500, base=-5.3)
    assert 0.01 < (table["ill"] == "yes").mean() < 0.03
    results = dx.analyze(table, quick())
    assert last(results).metrics.per_class[1].sensitivity.value > 0.6
    assert "yes" in results.recommended().predict(table)
    assert "ill = yes" in results.short_list["consequents"]


def test_a_class_of_five_cases_keeps_its_column():
    table = ward().with_columns(grade=pl.when(pl.int_range(pl.len()) % 60 == 7).then(pl.lit("aa")).otherwise("grade"))
    results = dx.analyze(table, quick("grade", None))
    for model in last(results).models.values():
        assert model.classes_.tolist() == ["a", "aa", "b", "c"]
        assert model.predict_proba(table).mean(axis=0).argmin() == 1


def test_rows_without_an_outcome_train_and_test_nothing():
    table = ward().with_columns(pl.when(pl.int_range(pl.len()) >= 40).then("ill"))
    assert last(dx.analyze(table, quick())).metrics.count == 260


def test_a_folds_models_do_not_depend_on_its_own_outcomes():
    study = quick(compare=None)
    problem = problem_of(ward(missing=0.1), study)
    y, test = problem.y.copy(), problem.plan.splits[0].test
    y[test] = 1 - y[test]
    contests = [Contest(version, candidates_for(study, 3)[0]) for version in (problem, replace(problem, y=y))]
    before, after = hold_contests(contests)
    for one, other in zip(before.entries, after.entries, strict=True):
        np.testing.assert_array_equal(one.fits[0].proba, other.fits[0].proba)


@pytest.mark.parametrize("design", [{}, {"site": "site"}])
def test_a_folds_calibration_is_fitted_to_other_patients(design):
    study = quick(columns={"ill": {"min_sensitivity": 0.9}}, **design)
    problem = problem_of(ward().with_columns(site=pl.int_range(300) % 3), study)
    (standings,) = hold_contests([Contest(problem, [CARD], extras=False)])
    y, test = problem.y.copy(), problem.plan.splits[0].test
    y[test] = 1 - y[test]
    one, other = (calibrated(replace(standings.card, problem=own), 0) for own in (problem, replace(problem, y=y)))
    assert one.to_dict() == other.to_dict()


def test_the_papers_design_reserves_rows_and_drops_repeats():
    table = ward(100).with_columns(patient=pl.int_range(100) % 80, sure=pl.int_range(100) % 10 > 0)
    study = quick(patient_id="patient", reserved=20, block_size=30, drop_repeats=True, subset={"sure": True})
    problem = problem_of(table, study)
    rows, patients = problem.cohort.positions, problem.cohort.patients
    tested = [(rows[test].min(), rows[test].max()) for _, test in problem.plan.splits]
    assert tested == [(21, 49), (51, 79), (81, 99)]
    for train, test in problem.plan.splits:
        assert len(set(patients[train])) == len(train)
        assert not set(patients[train]) & set(patients[test])


def test_repeat_visits_are_found_and_teach_nothing():
    table, study = coin_toss_visits(300, 1).with_columns(grade=0), quick(compare=["points", "forest"])
    unrelated = quick(compare=["points", "forest"], one_row_each=True)
    assert last(dx.analyze(table.drop("patient_id"), unrelated)).score("forest").auc.value > 0.85
    results = dx.analyze(table, study)
    assert results.targets[0].design.by_patient
    assert last(results).score("forest").auc.value < 0.6
    assert "confirmed" not in results.short_list["evidence"]


def test_a_finding_that_only_reveals_the_hospital_is_not_believed():
    table = hospitals().with_columns(grade=0)
    assert last(dx.analyze(table.drop("hospital"), quick())).metrics.auc.value > 0.7
    results = dx.analyze(table, quick(site="hospital"))
    assert last(results).status == "chance"
    assert last(results).metrics.auc.value == pytest.approx(np.mean([site.auc.value for site in last(results).sites]))
    assert "confirmed" not in results.short_list["evidence"]


def test_a_site_of_one_class_is_reported_and_not_scored():
    table = ward(400).with_columns(site=pl.int_range(400) % 3).filter((pl.col("site") > 0) | (pl.col("ill") == "no"))
    stage = last(dx.analyze(table, quick(site="site")))
    assert [site.auc is None for site in stage.sites] == [True, False, False]
    assert any(sentence.startswith("Not scored") for sentence in stage.verdict)


def test_stages_add_findings_and_each_has_its_model():
    columns = {"age": {"stage": "bedside"}, "pain": {"stage": "bedside"}, "marker": {"stage": "lab"}}
    results = dx.analyze(ward(600), quick(columns=columns, stages=["bedside", "lab"]))
    bedside, lab = results.targets[0].stages
    assert "marker" not in results.recommended(stage="bedside").columns
    assert set(lab.columns) == {"age", "pain", "marker"}
    assert lab.gain.estimate.value == pytest.approx(lab.metrics.auc.value - bedside.metrics.auc.value, abs=1e-3)
    assert {"models/ill/recommended-bedside.json", "models/ill/recommended-lab.json"} < set(results.model_files())


def test_the_verdict_leads_without_the_columns_that_define_the_outcome():
    results = dx.analyze(ward(600), quick(columns={"ill": {"defined_by": ["marker"]}}))
    stage = last(results)
    assert "marker" not in results.recommended().columns
    assert stage.circular.auc.value > stage.metrics.auc.value + 0.05
    assert results.short_list["circular"].equals(results.short_list["antecedents"].str.contains("marker"))


def test_a_comparator_is_scored_on_those_who_have_it_and_predicts_nothing():
    table = ward(600, missing=0.1).with_columns(score=-pl.col("age"))
    stage = last(dx.analyze(table, quick(columns={"score": {"role": "comparator"}})))
    (found,), known = stage.comparators, table.drop_nulls("score")
    assert "score" not in stage.columns
    assert (found.count, found.reversed) == (len(known), True)
    assert found.auc.value == pytest.approx(roc_auc_score(known["ill"] == "yes", known["age"]))
    assert found.difference.value == pytest.approx(found.model_auc.value - found.auc.value)
    assert found.difference.low > 0


def test_complete_and_incomplete_patients_are_told_apart():
    table = ward(600, missing=0.15)
    results = dx.analyze(table, quick())
    complete, incomplete = last(results).completeness
    assert complete.count == len(table.drop_nulls(results.recommended().columns)) == 600 - incomplete.count


def test_not_measured_can_be_a_value():
    table = ward(600, signal=0).with_columns(
        pl.when((pl.col("ill") == "yes") == (pl.int_range(600) % 5 > 0)).then("marker")
    )
    assert dx.analyze(table, quick()).recommended() is None
    model = dx.analyze(table, quick(columns={"marker": {"missing_as_value": True}})).recommended()
    assert model.predict(table.head(2).with_columns(marker=pl.Series([None, 5.0]))).tolist() == ["no", "yes"]


def test_a_sensitivity_is_met_by_the_saved_threshold():
    model = dx.analyze(ward(1500), quick(columns={"ill": {"min_sensitivity": 0.95}})).recommended()
    ill = ward(20_000, seed=1).filter(ill="yes")
    assert np.mean(model.predict(ill) == "yes") == pytest.approx(0.95, abs=0.03)


def test_threads_change_nothing():
    table, study = ward(missing=0.1), quick(compare=None)
    assert to_json(dx.analyze(table, study, jobs=1)) == to_json(dx.analyze(table, study, jobs=3))


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (quick(compare=["cartt"]), "Did you mean 'cart'"),
        (quick(compare=["forest"]), "no model to recommend"),
        (quick(folds=200), "Set folds to 75"),
        (quick(reserved=300), "reserved"),
        (quick("grade", columns={"grade": {"threshold": 0.2}}), "positive"),
        (quick("grade", columns={"age": {"role": "comparator"}}), "comparator 'age'"),
    ],
)
def test_an_impossible_design_names_its_cause(study, message):
    with pytest.raises(dx.PlaindxError, match=message):
        dx.analyze(ward(), study)


def test_a_coarse_model_states_the_rates_that_it_has():
    random = np.random.default_rng(0)
    ill = random.random(2000) < 0.4
    table = pl.DataFrame({"sign": random.random(2000) < np.where(ill, 0.88, 0.15), "ill": ill, "grade": 0})
    for asked in (0.8, 0.95):
        results = dx.analyze(table, quick(columns={"ill": {"min_sensitivity": asked}}))
        stated, called = last(results).metrics.per_class[1], results.recommended().predict(table)
        assert called[ill].mean() >= asked
        assert stated.specificity.value == pytest.approx(1 - called[~ill].mean(), abs=0.01)
        assert last(results).reliance[0].auc_without == 0.5
    assert any("nearly everybody" in sentence for sentence in last(results).verdict)


@pytest.mark.slow
def test_sites_with_a_single_case_neither_invent_a_signal_nor_hide_one():
    def with_tiny_sites(table):
        large = table.head(360).with_columns(site=pl.int_range(360) % 2)
        cases, controls = (table.slice(360).filter(ill=label) for label in ("yes", "no"))
        tiny = [pl.concat([cases[n], controls[20 * n : 20 * n + 20]]).with_columns(site=n + 2) for n in range(2)]
        return last(dx.analyze(pl.concat([large, *tiny], how="vertical_relaxed"), quick(site="site")))

    noise = [with_tiny_sites(ward(500, seed, signal=0)) for seed in range(8)]
    assert not any(stage.status == "predicts" or stage.metrics.auc.low > 0.5 for stage in noise)
    assert with_tiny_sites(ward(500)).status == "predicts"


def test_a_site_cannot_be_tested_on_a_model_of_one_class():
    table = ward(400).with_columns(site=pl.int_range(400) % 2).filter((pl.col("site") > 0) | (pl.col("ill") == "no"))
    assert "both classes in a site and outside it" in last(dx.analyze(table, quick(site="site"))).verdict[0]


def test_dropped_repeats_do_not_train_the_saved_model():
    table = ward().with_columns(patient=pl.int_range(300) // 2)
    assert sum(dx.analyze(table, quick(patient_id="patient", drop_repeats=True)).recommended().profile.classes) == 150


def test_one_case_gives_a_wide_interval_and_visits_are_not_called_patients():
    model, other = dx.analyze(ward(), quick()).recommended(), ward(120, 1).sort("marker", descending=True)
    one_case = dx.validate(model, pl.concat([other.filter(ill="yes").head(1), other.filter(ill="no")]))
    assert one_case.metrics.auc.low < 0.5
    assert one_case.metrics.calibration_slope is None
    visits = dx.validate(model, other.with_columns(who=pl.int_range(120) % 10), patient_id="who")
    assert "120 rows of 10 patients" in visits.verdict[0]
    assert "sensitivity " in " ".join(dx.validate(model, other.filter(ill="yes")).verdict)


def test_the_sample_that_stands_for_a_large_cohort_does_not_follow_the_order_of_its_rows(monkeypatch):
    monkeypatch.setattr("plaindx.evaluation.finishing._ENOUGH_CASES", 100)
    cases, controls = (ward(500).filter(ill=label).head(150).with_row_index("pair") for label in ("yes", "no"))
    in_pairs = pl.concat([cases, controls]).sort("pair", "ill").drop("pair")
    problem = problem_of(in_pairs, quick())
    assert problem.y[sample_of(problem)].mean() == pytest.approx(0.5, abs=0.1)


def test_a_site_that_the_sample_of_a_large_cohort_misses_still_trains_a_fold(monkeypatch):
    monkeypatch.setattr("plaindx.evaluation.procedure.sample_of", lambda problem: problem.plan.everyone[40:])
    table = ward(200).with_columns(site=pl.int_range(200) < 40)
    assert last(dx.analyze(table, quick(compare=["card"], site="site"))).metrics.accuracy.value > 0.5
