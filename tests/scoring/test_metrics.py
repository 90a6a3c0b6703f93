from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression

from plaindx.scoring import intervals
from plaindx.scoring.answers import Answers
from plaindx.scoring.auc import auc
from plaindx.scoring.calibration import Calibration, fit_calibration
from plaindx.scoring.curves import curves_of_main_classes
from plaindx.scoring.differences import compare_folds
from plaindx.scoring.folds import stratified_splits
from plaindx.scoring.metrics import measure
from plaindx.scoring.thresholds import Policy, decide, settled, threshold_for
from plaindx.study import ColumnSettings


def drawn(seed, n=200, n_classes=2, decimals=12):
    random = np.random.default_rng(seed)
    proba = random.dirichlet(np.ones(n_classes), n)
    y = (random.random(n)[:, None] > proba.cumsum(axis=1)).sum(axis=1).astype(np.int32)
    proba = proba.round(decimals) + 1e-3
    return y, proba / proba.sum(axis=1, keepdims=True)


def answers_of(y, proba, copies=1, group=None):
    rows = np.tile(np.arange(len(y)), copies)
    group = np.repeat(np.arange(copies), len(y)) if group is None else group
    return Answers(y[rows], proba[rows], proba.argmax(axis=1)[rows], rows, rows, group)


@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from([1, 12]))
def test_figures_equal_scikit_learn(seed, n_classes, decimals):
    y, proba = drawn(seed, n_classes=n_classes, decimals=decimals)
    found, decided = measure(answers_of(y, proba), None, None), proba.argmax(axis=1)
    scores = proba[:, 1] if n_classes == 2 else proba
    expected = peer.roc_auc_score(y, scores, multi_class="ovr", average="weighted")
    assert found.auc.value == pytest.approx(expected) == auc(y, proba)
    assert found.accuracy.value == pytest.approx(peer.accuracy_score(y, decided))
    assert found.log_loss.value == pytest.approx(peer.log_loss(y, proba))
    assert found.confusion == peer.confusion_matrix(y, decided).tolist()
    assert [c.sensitivity.value for c in found.per_class] == pytest.approx(peer.recall_score(y, decided, average=None))
    assert [c.ppv.value for c in found.per_class] == pytest.approx(peer.precision_score(y, decided, average=None))
    assert found.per_class[1].brier.value == pytest.approx(peer.brier_score_loss(y == 1, proba[:, 1]))


def test_the_variance_of_auc_is_delongs():
    y, proba = drawn(1, decimals=1)
    wins = np.sign(proba[y == 1, 1][:, None] - proba[y == 0, 1]) / 2 + 0.5
    expected = wins.mean(axis=1).var(ddof=1) / wins.shape[0] + wins.mean(axis=0).var(ddof=1) / wins.shape[1]
    answers = answers_of(y, proba)
    assert intervals.variance_of(answers.area.influence, answers.patients) == pytest.approx(expected)


def test_a_share_has_wilsons_interval():
    for hits in (0, 7, 25):
        found = answers_of(*drawn(0, 25), copies=3).share(np.tile(np.arange(25) < hits, 3))
        expected = stats.binomtest(hits, 25).proportion_ci(method="wilson")
        assert (found.low, found.high) == pytest.approx(tuple(expected))
        assert (found.count, found.total) == (hits, 25)


def test_repeats_do_not_narrow_an_interval():
    y, proba = drawn(2)
    once, thrice = (measure(answers_of(y, proba, copies), 1, 0.5) for copies in (1, 3))
    assert thrice.count == once.count
    for name in ("auc", "accuracy", "brier", "calibration_slope"):
        assert vars(getattr(thrice, name)) == pytest.approx(vars(getattr(once, name)))


def test_a_score_that_only_tells_groups_apart_is_at_chance():
    group = np.repeat([0, 1], 100)
    y = (np.arange(200) % 10 < np.where(group, 9, 1)).astype(np.int32)
    proba = np.column_stack((0.9 - 0.8 * group, 0.1 + 0.8 * group))
    assert auc(y, proba) == pytest.approx(0.9)
    assert answers_of(y, proba, group=group).auc().value == 0.5


def test_the_calibration_slope_is_that_of_a_logistic_regression():
    y, proba = drawn(3)
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(np.log(proba[:, 1:] / proba[:, :1]), y).coef_[0, 0]
    assert measure(answers_of(y, proba), 1, 0.5).calibration_slope.value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_calibration_undoes_overconfidence(n_classes):
    y, proba = drawn(4, 20_000, n_classes)
    boastful = Calibration(2.0, tuple(np.arange(n_classes) / 2)).apply(proba)
    assert np.abs(fit_calibration(y, boastful).apply(boastful) - proba).mean() < 0.01


def test_calibration_never_reverses_the_order_of_patients():
    y, proba = drawn(5, 2000)
    assert fit_calibration(1 - y, proba).slope > 0


def test_net_benefit_and_the_decision_curve_agree_with_the_definition():
    y, proba = drawn(6)
    called = proba[:, 1] >= 0.2
    expected = (np.sum(called & (y == 1)) - np.sum(called & (y == 0)) * 0.2 / 0.8) / len(y)
    rows = np.arange(len(y))
    answers = Answers(y, proba, decide(proba, 1, 0.2), rows, rows, 0 * rows)
    (curves,) = curves_of_main_classes(answers, 1)
    assert measure(answers, 1, 0.2).per_class[1].net_benefit.value == pytest.approx(expected)
    assert next(model for at, model, _ in curves.decision if at == 0.2) == pytest.approx(expected)
    assert (curves.roc[0], curves.roc[-1]) == ((0, 0), (1, 1))


def test_the_corrected_test_gives_the_published_figures():
    noise = np.random.default_rng(0).normal(size=100)
    differences = 0.01939 + 0.01583 * (noise - noise.mean()) / noise.std(ddof=1)
    found = compare_folds(differences, 1 / 9, 0.01)
    assert stats.t.isf(found.p_value / 2, 99) == pytest.approx(3.52, abs=0.005)
    assert found.p_better == pytest.approx(0.954, abs=0.0005)
    assert compare_folds(differences, 0, 0.01).p_value == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


def test_a_fitted_threshold_gives_the_sensitivity_on_average():
    random = np.random.default_rng(0)
    reached = [1 - threshold_for(random.random(40), 0.9) for _ in range(2000)]
    assert np.mean(reached) == pytest.approx(0.9, abs=0.005)


def test_a_rare_diagnosis_is_called_at_its_prevalence():
    y = (np.arange(1000) < 20).astype(np.int32)
    assert Policy.of(ColumnSettings(), y, 1).fixed(y) == pytest.approx(0.02, abs=0.001)
    assert Policy.of(ColumnSettings(threshold=0.3), y, 1).fixed(y) == 0.3


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 2)), min_size=1, max_size=40), st.integers(2, 12))
def test_folds_are_never_empty_and_keep_a_patient_on_one_side(rows, n_folds):
    patients, y = np.array(rows).T
    splits = stratified_splits(y, n_folds, 0, patients)
    for train, test in splits:
        assert len(train) and len(test)
        assert not set(patients[train]) & set(patients[test])
    tested = sorted(row for split in splits for row in split.test)
    assert tested == (list(range(len(y))) if len(set(patients)) > 1 else [])


@given(st.integers(0, 999), st.integers(2, 4))
def test_a_whole_weight_is_so_many_copies_of_a_row(seed, n_classes):
    y, proba = drawn(seed, n_classes=n_classes, decimals=1)
    weights = np.random.default_rng(seed).integers(1, 4, len(y))
    weighted = replace(answers_of(y, proba), weights=weights / weights.mean())
    copied = answers_of(y.repeat(weights), proba.repeat(weights, axis=0))
    ours, theirs = (measure(answers, None, None) for answers in (weighted, copied))
    for one, other in ((ours, theirs), *zip(ours.per_class, theirs.per_class, strict=True)):
        for name, figure in vars(one).items():
            if isinstance(figure, intervals.Estimate):
                assert figure.value == pytest.approx(getattr(other, name).value, abs=1e-3), name
    ours, theirs = (curves_of_main_classes(answers, 1)[0] for answers in (weighted, copied))
    np.testing.assert_allclose(ours.decision, theirs.decision, atol=1e-9)


def test_top_three_accuracy_equals_scikit_learn():
    y, proba = drawn(7, n_classes=6)
    assert answers_of(y, proba).top3_accuracy().value == pytest.approx(peer.top_k_accuracy_score(y, proba, k=3))


@pytest.mark.parametrize(("asked", "lowest"), [(0.95, 0.2), (0.92, 0.2), (0.905, 0.3), (0.9, 0.3)])
def test_a_threshold_settles_on_the_better_side_of_a_shared_probability(asked, lowest):
    own = np.repeat([0.1, 0.2, 0.3], [4, 6, 90])
    for held_out in (0.201, 0.25):
        assert own[own >= settled(held_out, own, asked)].min() == lowest


def test_a_weighted_predictive_value_of_one_has_the_interval_of_the_true_prevalence():
    """No false alarm in 100 controls leaves room for many among the 4,900 whom they stand for."""
    y = np.repeat([1, 0], 100).astype(np.int32)
    answers = Answers.of_patients(y, weights=np.where(y == 1, 0.04, 1.96))
    low = intervals.wilson(1.0, 0.0, 20).low
    assert answers.risk(1, np.arange(200) < 20).low == pytest.approx(low / (low + 49 * (1 - low)))


def test_repeats_do_not_narrow_the_interval_of_a_rate():
    rows, hits = np.tile(np.arange(100), 3), np.random.default_rng(0).random(300) < 0.7
    answers = Answers(np.ones(300, np.int32), np.full((300, 2), 0.5), hits.astype(np.int32), rows, rows, rows * 0)
    assert answers.accuracy().low == pytest.approx(intervals.wilson(hits.mean(), 0.0, 100).low)


def test_a_site_of_one_case_counts_for_a_tenth():
    y = np.array([0, 1] * 20 + [0, 1], np.int32)
    risks = np.append(y[:40], [1.0, 0.0])
    rows = np.arange(42)
    answers = Answers(y, np.column_stack((1 - risks, risks)), y, rows, rows, rows // 40, groups_alike=False)
    assert answers.auc().value == pytest.approx(1 / 1.1)
    assert compare_folds(np.array([0.0, 1.1]), 0, 0.01, np.array([1, 0.1])).estimate.value == pytest.approx(0.1)
