import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss

import plaindx as dx
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.encode import encode
from plaindx.cohort.feature import Feature, status_name
from plaindx.points.learn import fit_points
from plaindx.points.overlap import migrated
from plaindx.points.score import PointsScore
from plaindx.scoring.calibration import Calibration
from plaindx.scoring.unknown import Unknown
from tests.points.cohorts import card_of, clinic
from tests.points.twin import totals_with_unknown


def blank(score):
    return score.predict_proba(Cohort.of_states(score.features, np.zeros((len(score.features), 1), np.uint8)))[0]


def overlapping(n_rows, seed):
    """Six measures of one hidden severity, of which the first three are the best."""
    random = np.random.default_rng(seed)
    y = (random.random(n_rows) < 0.25).astype(np.int32)
    severity = 2 * y + random.normal(size=n_rows)
    return pl.DataFrame({f"x{k}": severity + random.normal(0, 0.7 + 0.15 * k, n_rows) for k in range(6)}), y


@pytest.mark.parametrize(("n_classes", "is_card"), [(2, False), (2, True), (3, False)])
@pytest.mark.parametrize("missing", [0, 0.4])
def test_a_blank_patient_gets_the_prevalence_also_after_calibration(n_classes, is_card, missing):
    frame, y = clinic(500, n_classes, missing=missing)
    score = card_of(encode(frame), y) if is_card else fit_points(encode(frame), y, n_classes)
    calibration = Calibration(0.6, (0.3, -0.5, 0.1)[:n_classes])
    for changed in (score, score.toward(0), score.calibrated(calibration), score.toward(0).calibrated(calibration)):
        np.testing.assert_allclose(blank(changed), np.bincount(y) / len(y), atol=0.001)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_complete_patient_gets_exactly_the_printed_points_and_their_calibration(n_classes):
    frame, y = clinic(500, n_classes)
    score, complete = fit_points(encode(frame), y, n_classes), encode(frame.drop_nulls())
    risks, calibration = score.predict_proba(complete), Calibration(0.6, (0.3, -0.5, 0.1)[:n_classes])
    np.testing.assert_array_equal(risks, score.probabilities(score.totals(complete)))
    np.testing.assert_allclose(
        score.calibrated(calibration).predict_proba(complete), calibration.apply(risks), atol=1e-3
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_printed_points_of_a_blank_patient_add_up_to_the_total_of_the_prevalence(n_classes):
    calibration = Calibration(0.6, (0.3, -0.5, 0.1)[:n_classes])
    for seed in range(10):
        frame, y = overlapping(500, seed) if n_classes == 2 else clinic(500, 3, seed)
        score = card_of(encode(frame), y) if n_classes == 2 else fit_points(encode(frame), y, 3)
        for changed in (score, score.toward(0), score.calibrated(calibration)):
            exact = changed.unknown.neutral.sum(axis=0).clip(0)  # No total is negative.
            assert sum(table[0] for table in changed.points) == pytest.approx(exact, abs=0.5)


@pytest.mark.parametrize(
    ("neutral", "n_statuses", "printed"),
    [
        ([0.6, 0.55, 0.7, 0.58, 0.65], 0, [1, 0, 1, 0, 1]),
        ([0.4, 0.45, 0.3, 0.42, 0.35], 0, [0, 1, 0, 1, 0]),
        ([1.45, 0.3, 0.2], 0, [1, 1, 0]),  # No finding gives more when it is unknown than when it is met.
        ([0.45, 0.4, 0.3], 1, [0, 1, 0]),  # The card prints no such points for whether a test was done.
    ],
)
def test_the_points_nearest_to_a_half_give_way(neutral, n_statuses, printed):
    n, names = len(neutral), [f"x{place}" for place in range(len(neutral))]
    features = [Feature(status_name(name), ("no", "yes"), recorded=name) for name in names[:n_statuses]]
    features += [Feature(name, ("no", "yes")) for name in names[n_statuses:]]
    score = PointsScore(tuple(features), (np.array([[0, 0], [0, 0], [0, 1]]),) * n, (0.0, -sum(neutral)), 1.0)
    unknown = Unknown(np.outer(neutral, (0, 1)), np.zeros((n, n)), np.zeros(n), np.ones(n))
    assert [table[0, 1] for table in score.allowing_for(unknown, np.array([0.5, 0.5])).points] == printed


def test_a_stored_score_keeps_its_points_for_unknown_findings():
    """Rounded jointly, they would add up to 12."""
    model = dx.load_model(Path(__file__).parents[1] / "export/samples/version-1/points_3.json")
    assert [own[0] for own in model.points] == [8, 3, 2]


def test_a_version_1_score_keeps_points_for_unknown_findings_that_are_not_the_neutral_ones():
    content = json.loads((Path(__file__).parents[1] / "export/samples/version-1/points_3.json").read_text())
    content["model"]["points"][0][0][1] = 5
    assert migrated(content["model"], content["profile"])["points"] == content["model"]["points"]


def test_counting_toward_the_other_class_changes_no_probability():
    frame, y = clinic(500, missing=0.3)
    score = fit_points(cohort := encode(frame), y, 2)
    np.testing.assert_allclose(score.toward(0).predict_proba(cohort), score.predict_proba(cohort))


def test_the_known_findings_stand_in_for_unknown_ones_that_they_overlap_with():
    (frame, y), (fresh, truth) = overlapping(2000, 0), overlapping(10_000, 1)
    score, without = (fit_points(encode(part), y, 2, max_findings=6) for part in (frame, frame[:, 3:]))
    fresh = encode(fresh.with_columns(pl.col("x0", "x1", "x2") * np.nan))
    best = log_loss(truth, without.predict_proba(fresh))
    assert log_loss(truth, score.predict_proba(fresh)) < best + 0.01
    assert log_loss(truth, score.probabilities(score.totals(fresh))) > best + 0.02


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(2, 4))
def test_the_totals_follow_the_formula(seed, n_findings, n_classes):
    random = np.random.default_rng(seed)
    neutral, transfers = random.normal(size=(n_findings, n_classes)), random.normal(size=(n_findings, n_findings))
    unknown = Unknown(neutral, transfers, random.random(n_findings) * 0.9 / n_findings, np.ones(n_findings))
    tables, states = random.integers(6, size=(n_findings, 3, n_classes)), random.integers(3, size=(n_findings, 20))
    expected = [totals_with_unknown(unknown, tables, patient) for patient in states.T]
    np.testing.assert_allclose(unknown.totals(tables, states), expected, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_score_of_version_1_keeps_complete_patients_and_gives_a_blank_one_the_prevalence(n_classes):
    frame, y = clinic(500, n_classes)
    score, complete = fit_points(cohort := encode(frame), y, n_classes), encode(frame.drop_nulls())
    old = {key: score.to_dict()[key] for key in ("features", "points", "intercepts", "scale")}
    states = [
        [np.bincount(cohort.states(f)[y == k], minlength=f.n_states + 1).tolist() for k in range(n_classes)]
        for f in score.features
    ]
    new = PointsScore.from_dict(json.loads(json.dumps(migrated(old, {"classes": np.bincount(y), "states": states}))))
    np.testing.assert_array_equal(new.predict_proba(complete), PointsScore.from_dict(old).predict_proba(complete))
    np.testing.assert_allclose(blank(new), np.bincount(y) / len(y), atol=0.001)


@pytest.mark.parametrize("change", [{"damping": [1.0]}, {"neutral": [[0, float("nan")]]}, {"transfers": [[0, 1]]}])
def test_damaged_numbers_are_refused(change):
    sound = {"neutral": [[0, 1.5]], "transfers": [[0]], "damping": [0], "importance": [1]}
    assert Unknown.from_dict(sound, 1, 2).to_dict() == sound
    with pytest.raises(ValueError, match=r"range|shape"):
        Unknown.from_dict(sound | change, 1, 2)
