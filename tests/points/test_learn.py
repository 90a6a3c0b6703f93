import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import plaindx as dx
from plaindx.cohort.encode import encode
from plaindx.counting.tasks import run
from plaindx.points.learn import fit_points, fit_points_path
from tests.points.cohorts import clinic, cohort_of, draw


def names(score):
    return {feature.name for feature in score.features}


def text(score):
    return json.dumps(score.to_dict())


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_finds_the_findings_that_matter_and_is_calibrated(n_classes):
    frame, y = clinic(1500, n_classes)
    score = fit_points(encode(frame), y, n_classes)
    assert {feature.name for feature in score.features[:3]} == {"age", "site", "fever"}
    assert score.unknown.importance[:3].sum() > 0.95
    fresh, truth = clinic(20_000, n_classes, seed=1)
    risks = score.predict_proba(encode(fresh))[:, 1]
    for fifth in np.array_split(np.argsort(risks), 5):
        assert risks[fifth].mean() == pytest.approx((truth[fifth] == 1).mean(), abs=0.05)


def test_a_size_on_the_path_is_the_score_of_that_size_alone():
    frame, y = clinic(300)
    cohort, sizes = encode(frame), [3, 0, 50, 1, 3]
    for size, score in zip(sizes, fit_points_path(cohort, y, 2, sizes), strict=True):
        assert min(size, 3) <= len(score.features) <= size
        assert text(score) == text(fit_points(cohort, y, 2, max_findings=size))


def test_a_negative_size_is_refused():
    with pytest.raises(dx.PlaindxError, match="-1 findings"):
        fit_points_path(cohort_of(x=[1.0, 2.0]), np.array([0, 1]), 2, [2, -1])


@pytest.mark.parametrize(("n_rows", "n_columns", "n_classes"), [(200, 10, 2), (300, 120, 2), (300, 30, 5)])
@pytest.mark.slow
def test_pure_noise_nearly_always_gives_no_findings(random, n_rows, n_columns, n_classes):
    cohort = encode(random.normal(size=(n_rows, n_columns)))
    scores = [fit_points(cohort, random.integers(n_classes, size=n_rows), n_classes) for _ in range(80)]
    assert sum(bool(score.features) for score in scores) <= 8


def test_repeat_visits_are_not_taken_for_more_evidence(random):
    patients = np.arange(100).repeat(8)
    cohort, y = encode(random.normal(size=(100, 20))[patients]), random.integers(2, size=100)[patients]
    assert fit_points(cohort, y, 2).features
    assert not fit_points(replace(cohort, patients=patients), y, 2).features


def test_a_few_strong_findings_stand_out_among_more_columns_than_patients(random):
    table = random.normal(size=(400, 1000))
    score = fit_points(encode(table), draw(random, 1.3 * table[:, :3].sum(axis=1)), 2, max_findings=3)
    assert names(score) == {"x0", "x1", "x2"}


def test_being_missing_earns_no_points(random):
    y = random.integers(2, size=1000)
    tested = np.where(random.random(1000) < 0.9 - 0.8 * y, np.nan, random.normal(size=1000))
    cohort = cohort_of(tested=tested)
    risks = fit_points(cohort, y, 2, max_findings=1).predict_proba(cohort)[:, 1]
    assert risks[np.isnan(tested)].mean() == pytest.approx(risks[~np.isnan(tested)].mean(), abs=0.02)


def test_a_large_cohort_earns_a_u_shape_and_a_trend_stays_monotone(random):
    sodium, age = random.normal(size=(2, 5000))
    score = fit_points(cohort_of(sodium=sodium, age=age), draw(random, 0.8 * sodium**2 + age - 1), 2)
    points = {feature.name: table[1:, 1] for feature, table in zip(score.features, score.points, strict=True)}
    assert min(points["sodium"][[0, -1]]) * score.scale > 2
    assert (np.diff(points["age"]) > 0).all()


def test_a_number_never_zigzags_but_a_category_may(random):
    codes = random.integers(4, size=400)
    y = draw(random, np.array([-1, 1, -1, 1])[codes])
    number, category = (fit_points(cohort_of(code=values), y, 2) for values in (codes, codes.astype(str)))
    assert np.count_nonzero(np.diff(np.sign(np.diff(number.points[0][1:, 1])))) <= 1
    assert np.sign(np.diff(category.points[0][1:, 1])).tolist() == [1, -1, 1]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_threshold_in_a_tail_is_found(random, n_classes):
    marker = np.exp(random.normal(0.9, 0.8, 3000)).round(1)
    y = np.where(random.random(3000) < np.where(marker >= 13, 0.9, 0.03), random.integers(1, n_classes, 3000), 0)
    score = fit_points(cohort_of(marker=marker, age=random.normal(size=3000)), y, n_classes)
    steps = np.abs(np.diff(score.points[0][1:], axis=0)).sum(axis=1)
    assert np.mean(marker >= 13) < 0.025
    assert score.features[0].cuts[steps.argmax()] == pytest.approx(13, abs=1)


def test_thresholds_are_round_and_no_band_holds_one_favoured_value(random):
    pressure = random.normal(132, 18, 600)
    pressure = np.where(random.random(600) < 0.7, pressure.round(-1), pressure.round())
    ratio = random.uniform(0.2, 0.9, 600).round(5)
    y = draw(random, (pressure - 132) / 12 + 6 * (ratio - 0.55))
    cuts = {f.name: np.array(f.cuts) for f in fit_points(cohort_of(pressure=pressure, ratio=ratio), y, 2).features}
    assert not (cuts["pressure"] % 5).any()
    np.testing.assert_allclose(cuts["ratio"] * 20, np.rint(cuts["ratio"] * 20))


def test_bands_that_buy_nothing_are_shed(random):
    step = random.uniform(0, 100, 2000).round()
    score = fit_points(cohort_of(step=step), draw(random, 3.0 * (step >= 50) - 1.5), 2)
    assert score.features[0].cuts == (50,)


def test_the_study_s_cuts_are_the_only_edges():
    frame, y = clinic(1000)
    study = dx.Study.from_dict({"columns": {"age": {"cuts": [-5, 47.5, 61.5, 500]}}})
    (age,) = (feature for feature in fit_points(encode(frame, study), y, 2).features if feature.name == "age")
    assert {47.5, 61.5} <= set(age.cuts) <= {-5, 47.5, 61.5, 500}


@pytest.mark.parametrize("n_classes", [1, 2, 4])
@pytest.mark.parametrize("n_rows", [1, 50])
@pytest.mark.parametrize("size", [None, 3])
def test_one_class_present(n_classes, n_rows, size):
    cohort = encode(clinic(n_rows)[0])
    score = fit_points(cohort, np.full(n_rows, n_classes - 1), n_classes, max_findings=size)
    probabilities = score.predict_proba(cohort)
    assert not score.features
    assert (probabilities > 0).all()
    assert (probabilities.argmax(axis=1) == n_classes - 1).all()


def test_a_class_with_no_rows_keeps_its_column():
    frame, y = clinic(300)
    probabilities = fit_points(encode(frame), 2 * y, 3).predict_proba(encode(frame))
    assert 0 < probabilities[:, 1].min() <= probabilities[:, 1].max() < 0.01
    assert roc_auc_score(y, probabilities[:, 2]) > 0.78


def test_a_diagnosis_in_two_percent(random):
    table = random.normal(size=(2000, 10))
    y = draw(random, 1.5 * table[:, 0] - 5)
    score = fit_points(encode(table), y, 2)
    assert score.features[0].name == "x0"
    assert score.predict_proba(encode(table))[:, 1].mean() == pytest.approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_rows", [100, 20_000])
def test_perfect_separation_gives_confident_finite_answers(n_classes, n_rows):
    y = np.arange(n_rows) % n_classes
    cohort = cohort_of(sign=y.astype(str), copy=y.astype(str))
    right = fit_points(cohort, y, n_classes).predict_proba(cohort)[np.arange(n_rows), y]
    assert 0.9 < right.min() <= right.max() < 1


@pytest.mark.parametrize("size", [None, 5])
def test_constant_and_empty_columns_leave_the_base_rate(size):
    y = np.arange(200) % 4 // 3
    cohort = cohort_of(same=np.ones(200), empty=np.full(200, np.nan), word=["a"] * 200, once=["a"] + [None] * 199)
    for columns in (cohort, cohort.select([])):
        score = fit_points(columns, y, 2, max_findings=size)
        assert not score.features
        np.testing.assert_allclose(score.predict_proba(columns)[:, 1], 0.25, atol=0.002)


def test_a_category_of_500_levels(random):
    levels, effects = random.integers(500, size=20_000), random.normal(size=500)
    cohort = cohort_of(ward=levels.astype(str), bed=random.integers(500, size=20_000).astype(str))
    score = fit_points(cohort, draw(random, effects[levels]), 2, max_findings=1)
    assert np.abs(score.predict_proba(cohort)[:, 1] - expit(effects[levels])).mean() < 0.065


def test_threads_give_the_same_bytes():
    frame, y = clinic(400, 3)
    with dx.workers(jobs=1):
        alone = text(fit_points(encode(frame), y, 3))
    with dx.workers(jobs=4):
        assert run(lambda cohort, _: text(fit_points(cohort, y, 3)), encode(frame), range(8)) == [alone] * 8
