"""Whether the verdict's figures hold. The two references take no part in it, so they are left out to save time."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import plaindx as dx
from plaindx.catalogue import candidates_for
from plaindx.scoring.learner import REFERENCE
from plaindx.simulate.abdominal import abdominal_cohort, abdominal_study
from plaindx.simulate.heart import heart_cohort
from plaindx.study import ModelSettings
from tests.cohorts import coin_toss_visits, followed_up, hospitals, last, quick, ward
from tests.tasks import seven_tasks

pytestmark = pytest.mark.statistical
OWN = [c.series or c.name for c in candidates_for(dx.Study(), 1)[0] if c.family != REFERENCE]


def analysed(table, study=None, **options):
    study = (study or dx.Study()).updated(**options).model_copy(update={"models": ModelSettings(compare=OWN)})
    results = dx.analyze(table, study)
    return results, results.targets[0].stages[-1]


def has_confirmed(results):
    return "confirmed" in results.short_list["evidence"]


def test_the_recommended_models_on_seven_public_tasks(data):
    figures = []
    for name, (table, study) in seven_tasks(data).items():
        _, stage = analysed(table, study)
        score = stage.score(stage.chosen)
        figures.append((stage.metrics.auc.value, score.auc.value, score.n_columns / len(stage.columns)))
        print(
            f"\n{name}: {stage.chosen}, {score.n_columns} of {len(stage.columns)} columns, {figures[-1][0]:.3f}", end=""
        )
        assert stage.status == "predicts"
    stated, own, share = np.mean(figures, axis=0)
    print(f"\nMean AUC {stated:.4f} allowing for the choice, {own:.4f} not; on {share:.0%} of the columns")
    assert stated >= 0.869
    assert share <= 0.5


def test_shuffled_outcomes(data):
    tasks, runs = list(seven_tasks(data).values()), []
    for seed in range(200):
        table, study = tasks[seed % len(tasks)]
        results, stage = analysed(table.with_columns(pl.col(study.targets[0]).shuffle(seed)), study)
        runs.append((has_confirmed(results), stage.metrics.auc.value, stage.status == "predicts"))
    confirmed, auc, predicts = np.mean(runs, axis=0)
    print(f"\nShuffled: a confirmed rule in {confirmed:.1%}, mean AUC {auc:.3f}, a recommendation in {predicts:.1%}")
    assert confirmed <= 0.05
    assert auc == pytest.approx(0.5, abs=0.02)
    assert predicts <= 0.03


SIMULATIONS = {
    "weak signal in noise, 200": (lambda n, seed: ward(n, seed, signal=0.5, noise=20), 200, "ill", ["grade"], 40),
    "heart, 655": (heart_cohort, 655, "LAD", ["LM", "LCX", "RCA"], 10),
    "abdominal, 1,270": (abdominal_cohort, 1270, (), (), 3),
}


@pytest.mark.parametrize("name", SIMULATIONS)
def test_the_stated_auc_against_a_fresh_sample(name):
    simulate, n, target, ignored, n_runs = SIMULATIONS[name]
    study = abdominal_study() if simulate is abdominal_cohort else dx.Study()
    if target == "LAD":
        study = dx.Study.from_dict({"columns": {"LAD": {"cuts": [50]}}})
    fresh, errors, slopes = simulate(20_000, 999), [], []
    for seed in range(n_runs):
        _, stage = analysed(simulate(n, seed), study, target=target, ignore=ignored)
        if stage.recommended:  # No AUC is promised otherwise, and those that fail to beat chance are the unlucky ones.
            found = dx.validate(stage.recommended, fresh).metrics
            errors.append(stage.metrics.auc.value - found.auc.value)
            slopes.append(found.calibration_slope.value)
    assert len(errors) >= n_runs / 2
    print(f"\n{name}: stated less fresh AUC {np.mean(errors):+.4f}, median calibration slope {np.median(slopes):.2f}")
    assert abs(np.mean(errors)) <= 0.02
    assert 0.8 <= np.median(slopes) <= 1.25


@pytest.mark.parametrize(("simulate", "options"), [(coin_toss_visits, {}), (hospitals, {"site": "hospital"})])
def test_patients_and_hospitals_alone_predict_nothing(simulate, options):
    runs = [analysed(simulate(seed=seed), target="ill", **options) for seed in range(20)]
    auc = np.mean([stage.metrics.auc.value for _, stage in runs])
    confirmed, predicts = sum(has_confirmed(r) for r, _ in runs), sum(s.status == "predicts" for _, s in runs)
    print(f"\n{simulate.__name__}: mean AUC {auc:.3f}; of 20 runs, {confirmed} confirm a rule, {predicts} recommend")
    assert auc == pytest.approx(0.5, abs=0.03)
    assert max(confirmed, predicts) <= 1


@pytest.mark.parametrize(("n_sites", "n", "signal"), [(3, 150, 0.5), (6, 60, 1)])
def test_the_interval_of_the_auc_within_sites(n_sites, n, signal):
    """The sites differ in their share of cases, in how much the findings tell, and in how they measure the marker."""

    def at_site(site, n, seed):
        place = site / (n_sites - 1) - 0.5
        table = ward(n, seed * n_sites + site, signal=signal * (1 + 0.6 * place), base=2 * place - 0.5, noise=12)
        return table.with_columns(pl.col("marker") + 20 + 2 * place, site=site)

    fresh, errors, covered = [at_site(site, 50_000, 999) for site in range(n_sites)], [], []
    for seed in range(60):
        table = pl.concat(at_site(site, n, seed) for site in range(n_sites))
        stage = last(dx.analyze(table, quick(compare=["card"], site="site")))
        model, stated = stage.models[stage.chosen], stage.metrics.auc
        truth = np.mean([roc_auc_score(own["ill"] == "yes", model.predict_proba(own)[:, 1]) for own in fresh])
        errors.append(stated.value - truth)
        covered.append(stated.low <= truth <= stated.high)
    print(f"\n{n_sites} sites of {n}: bias {np.mean(errors):+.3f}, coverage {np.mean(covered):.0%}")
    assert np.mean(covered) >= 0.9
    assert -0.03 <= np.mean(errors) <= 0.01  # The saved model has learned from one more site than the tested ones.


@pytest.mark.parametrize(("n_sites", "n"), [(2, 400), (3, 300), (None, 1100)])
def test_the_intervals_of_the_saved_cards_rates(n_sites, n):
    """The default designs that test each patient once."""
    study = quick(compare=["card"], folds=None, repeats=None, site=n_sites and "site")
    fresh, covered = ward(30_000, 999, signal=0.6, noise=6), []
    ill = (fresh["ill"] == "yes").to_numpy()
    for seed in range(150):
        table = ward(n, seed, signal=0.6, noise=6)
        stage = last(dx.analyze(table.with_columns(site=pl.int_range(n) % n_sites) if n_sites else table, study))
        stated, called = stage.card.metrics.per_class[1], stage.card_model.predict(fresh) == "yes"
        shares = stated.sensitivity, stated.specificity, stated.ppv, stated.npv
        truths = called[ill], ~called[~ill], ill[called], ~ill[~called]
        covered.append([own.low <= truth.mean() <= own.high for own, truth in zip(shares, truths, strict=True)])
    print(
        f"\n{n} patients, {n_sites} sites: sensitivity, specificity, PPV, NPV cover {np.mean(covered, axis=0).round(2)}"
    )
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize(("n", "asked"), [(300, 0.8), (600, 0.95)])
def test_the_sensitivity_that_was_asked(n, asked):
    """One cohort's result scatters by about 0.04, so this takes many runs, and few models to pay for them."""
    study = quick(compare=["points", "cart"], columns={"ill": {"min_sensitivity": asked}}, folds=None)
    cases, reached, stated = ward(20_000, 999).filter(ill="yes"), [], []
    for seed in range(80):
        results = dx.analyze(ward(n, seed), study)
        stage = last(results)
        reached.append(np.mean(results.recommended().predict(cases) == "yes"))
        stated.append(stage.metrics.per_class[1].sensitivity.value)
    print(f"\nAsked {asked}: {np.mean(reached):.3f} on fresh patients, {np.mean(stated):.3f} stated")
    assert np.mean(reached) == pytest.approx(asked, abs=0.02)


@pytest.mark.parametrize(("n", "asked"), [(200, 0.95), (300, 0.95), (600, 0.98), (3000, 0.9)])
def test_the_rule_out_sensitivity_of_the_card(n, asked):
    cases, reached, stated = ward(20_000, 999).filter(ill="yes"), [], []
    study = quick(compare=["card"], columns={"ill": {"rule_out": asked}}, folds=None)
    for seed in range(30):
        stage = last(dx.analyze(ward(n, seed), study))
        lowest = min(zone.lowest for zone in stage.card.zones.zones if zone.name != "low")
        reached.append(np.mean(stage.card_model.predict_proba(cases)[:, 1] >= lowest))
        stated.append(stage.card.zones.sensitivity.value)
    print(f"\nRule-out {asked}: {np.mean(reached):.3f} ± {np.std(reached):.3f} fresh, {np.mean(stated):.3f} stated")
    assert np.mean(reached) == pytest.approx(asked, abs=0.02)
    assert np.mean(stated) == pytest.approx(np.mean(reached), abs=0.02)


def test_the_rates_of_the_cards_totals():
    study, errors = quick(compare=["card"], folds=None), []
    fresh = ward(10_000, 999, signal=0.5, noise=20)
    ill = (fresh["ill"] == "yes").to_numpy()
    for seed in range(30):
        stage = last(dx.analyze(ward(300, seed, signal=0.5, noise=20), study))
        risks = stage.card_model.predict_proba(fresh)[:, 1]
        for row in stage.card.cutoffs[1:]:
            called = risks >= row.predicted - 1e-9
            errors.append((row.sensitivity.value - called[ill].mean(), row.specificity.value - 1 + called[~ill].mean()))
    print(f"\nStated less fresh sensitivity and specificity of the totals: {np.mean(errors, axis=0).round(3)}")
    assert np.mean(errors, axis=0) == pytest.approx(0, abs=0.02)


def test_small_cohorts_that_get_a_recommendation():
    """150 patients of whom 13% are ill, where only the luckier cohorts beat chance."""
    settings, errors, covered = {"signal": 0.5, "base": -2.2, "noise": 12}, [], []
    fresh = ward(10_000, 999, **settings)
    for seed in range(1000, 1150):
        _, stage = analysed(ward(150, seed, **settings), target="ill", ignore="grade")
        if stage.recommended:
            stated, truth = (
                stage.metrics.auc,
                roc_auc_score(fresh["ill"] == "yes", stage.recommended.predict_proba(fresh)[:, 1]),
            )
            errors.append(stated.value - truth)
            covered.append(stated.low <= truth <= stated.high)
    print(
        f"\nOf 150 small cohorts {len(errors)} recommend: bias {np.mean(errors):+.3f}, coverage {np.mean(covered):.0%}"
    )
    assert len(errors) >= 10
    assert abs(np.mean(errors)) <= 0.03
    assert np.mean(covered) >= 0.9


def test_the_risk_by_a_horizon():
    study, errors = quick(columns={"ill": {"time": "days", "horizon": 1000}}, folds=None), []
    fresh, truth = followed_up(50_000, 999)
    for seed in range(20):
        model = dx.analyze(followed_up(1500, seed)[0], study).recommended()
        errors.append(model.predict_proba(fresh)[:, 1].mean() - truth.mean())
    print(f"\nMean predicted less true risk by the horizon: {np.mean(errors):+.4f} ± {np.std(errors):.4f}")
    assert abs(np.mean(errors)) <= 0.02


def test_the_best_model_wins_among_many_diagnoses():
    results, stage = analysed(abdominal_cohort(), abdominal_study())
    print(f"\nAbdominal: {stage.chosen}, right for {stage.metrics.accuracy.value:.1%}")
    assert stage.metrics.accuracy.value >= results.comparison["accuracy"].max() - 0.01
