from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plaindx import Study
from plaindx.cohort.audit.chance import match_by_cuts, split_evidence
from plaindx.cohort.audit.entry import doubted_columns
from plaindx.cohort.audit.leaks import LeakTest
from plaindx.cohort.columns import Category, Number
from plaindx.cohort.prepare import prepare
from tests.cohort.tables import audited, found, is_ill, patients, with_columns

LEAKS = ("leak", "leak by being recorded")
rng = np.random.default_rng(1)
TABLE, STUDY = patients(), Study().updated(target="ill")
ILL = is_ill(TABLE)
NOISE = rng.random(len(ILL))


@pytest.mark.parametrize(
    "values",
    [
        np.where(ILL, "a", "b"),
        ILL ^ (np.arange(len(ILL)) < 2),
        NOISE + ILL,
        NOISE - ILL,
        rng.integers(0, 6, len(ILL)) * 2 + ILL,
        np.where(NOISE < 0.3, np.nan, ILL),
        np.where(ILL, NOISE, np.nan),
        np.where(ILL, np.nan, NOISE),
        np.where(ILL & (NOISE < 0.8), NOISE, np.nan),
    ],
    ids=["copy", "slips", "high", "low", "codes", "gaps", "recorded", "unrecorded", "mostly recorded"],
)
def test_a_leak_is_set_aside_unless_the_study_keeps_it(values):
    table = with_columns(TABLE, extra=values)
    prepared = audited(table)
    assert prepared.inferred["set_aside"] == {"extra": "leak"}
    assert [(e.level, e.columns) for e in found(prepared, *LEAKS)] == [("set aside", ("extra",))]
    assert doubted_columns(prepared.findings, "ill") == []
    kept = audited(table, {"extra": {"role": "predictor"}})
    assert "extra" in kept.predictors
    assert doubted_columns(kept.findings, "ill") == ["extra"]
    assert "extra" in audited(table, {"ill": {"defined_by": "extra"}}).predictors


def test_a_number_that_gives_away_several_classes():
    classes = rng.integers(0, 4, len(ILL))
    table = with_columns(TABLE, ill=classes, extra=np.array([2, 0, 3, 1])[classes] + NOISE)
    assert audited(table).inferred["set_aside"] == {"extra": "leak"}


def test_a_strong_finding_stays_and_is_pointed_out():
    prepared = audited(with_columns(TABLE, extra=rng.normal(3 * ILL), vessel=ILL | (NOISE < 0.3)))
    assert not prepared.inferred["set_aside"]
    assert [f.columns[0] for f in found(prepared, "near leak")] == ["extra", "vessel"]


LEVEL, ERROR = rng.integers(1, 6, len(ILL)), rng.choice([-1, 0, 0, 1], len(ILL))
HEIGHT, MASS = rng.normal(1.7, 0.1, len(ILL)), rng.normal(80, 14, len(ILL))


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        (LEVEL, ERROR, LEVEL - ERROR),
        (LEVEL > 3, ERROR == 0, (LEVEL > 3) ^ (ERROR == 0)),
        (HEIGHT, MASS, MASS / HEIGHT**2 >= 30),
        (MASS, MASS + 40 * NOISE, NOISE > 0.7),
    ],
    ids=["sum of codes", "either", "ratio", "difference"],
)
def test_two_columns_that_give_the_outcome_away_are_doubted(first, second, outcome):
    prepared = audited(with_columns(TABLE, a=first, b=second, ill=outcome))
    assert doubted_columns(prepared.findings, "ill") == ["a", "b"]
    (entry,) = found(prepared, "joint leak")
    assert not found(
        prepare(with_columns(TABLE, a=first, b=second, ill=outcome), entry.remedies[0].applied(STUDY)), "joint leak"
    )


def test_a_column_that_nearly_gives_the_outcome_away_is_doubted_until_it_has_a_stage():
    table = with_columns(TABLE, extra=ILL ^ (np.arange(len(ILL)) % 30 == 0))
    assert not doubted_columns(audited(table, {"extra": {"stage": "scan"}}, stages=["scan"]).findings, "ill")
    prepared = audited(table)
    assert "extra" in prepared.predictors
    assert doubted_columns(prepared.findings, "ill") == ["extra"]


def test_two_strong_findings_are_no_joint_leak():
    prepared = audited(with_columns(TABLE, a=rng.normal(2 * ILL), b=rng.normal(2 * ILL)))
    assert not found(prepared, "joint leak")


def test_chance_explains_a_tiny_table_many_levels_and_few_patients():
    tiny = patients(8)
    assert "extra" in audited(with_columns(tiny, extra=is_ill(tiny))).predictors
    codes = with_columns(TABLE, extra=[f"k{k}" for k in range(len(ILL))])
    assert not found(audited(codes, {"extra": {"role": "predictor"}}), "leak")
    visits = with_columns(tiny, extra=is_ill(tiny), patient_id=np.arange(8))[np.arange(400) % 8]
    assert "extra" in audited(visits).predictors


@pytest.mark.parametrize("n", [12, 40, 300])
def test_noise_raises_no_alarm(n):
    noise = {f"n{k}": np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(size=n)) for k in range(150)}
    prepared = audited(with_columns(patients(n), **noise))
    assert not [f for f in prepared.findings if f.kind in ("leak", "near leak", "missing by outcome")]


def test_a_rare_outcome_is_judged_on_all_rows_and_not_on_the_sample():
    table = patients(60_000, prevalence=0.002)
    ill = is_ill(table)
    prepared = audited(with_columns(table, copied=ill, good=ill | (rng.random(len(ill)) < 0.0004)))
    assert prepared.inferred["set_aside"] == {"copied": "leak"}


def test_missingness_by_outcome():
    prepared = audited(with_columns(TABLE, extra=np.where(np.where(ILL, 0.1, 0.6) > NOISE, np.nan, NOISE[::-1])))
    assert [f.columns[0] for f in found(prepared, "missing by outcome")] == ["extra"]


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 1)), min_size=2, max_size=25))
def test_the_best_cut_equals_a_search_of_all_cuts(rows):
    ranks, y = np.array([(1, 0), (5, 1), *rows]).T
    rising = ranks[y == 0].mean() <= ranks[y == 1].mean()
    errors = min(((ranks > cut) != (y if rising else 1 - y)).sum() for cut in range(6))
    assert match_by_cuts(ranks, y).share == pytest.approx(1 - errors / np.bincount(y).min())


def test_split_evidence_equals_a_count_of_all_groups():
    groups = [rows for rows in product((0, 1), repeat=9) if sum(rows) == 4]
    share = np.mean([sum(rows[:5]) == 3 for rows in groups])
    assert np.exp(-split_evidence((3, 1), (5, 4))) == pytest.approx(share)


def test_columns_that_are_cleared_together_show_no_sign():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 2, 900)
    values = rng.normal(rng.uniform(0, 5, (200, 1)) ** 2 / 5 * labels)
    values[rng.random(values.shape) < rng.choice([0, 0.05, 0.2], (200, 1)) * (labels == 1)] = np.nan
    columns = [Number("x", numbers.round(rng.integers(3))) for numbers in values]
    columns += [Category("x", np.nan_to_num(1.0 + (x > 0) + x * 0).astype(np.uint8), ("a", "b")) for x in values]
    test = LeakTest("ill", labels, None, len(columns))
    cleared = test.cleared(columns)
    assert len(cleared) > 50
    assert not any(map(test.sign, cleared))


def test_the_best_of_many_strong_findings_is_not_doubted():
    table, rng = patients(600), np.random.default_rng(0)
    best = with_columns(table, best=rng.normal(3.2 * is_ill(table)))
    assert doubted_columns(audited(best).findings, "ill") == ["best"]
    grade = rng.normal(3.1 * is_ill(table), 0.9)
    others = {f"sign{k}": grade + rng.normal(0, 0.7, 600) + rng.choice([-9, 9, *[0] * 40], 600) for k in range(4)}
    assert doubted_columns(audited(with_columns(best, **others)).findings, "ill") == []
