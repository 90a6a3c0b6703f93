"""How often the audit errs on simulated tables: it must find what is there, and leave clean tables alone."""

from collections import Counter

import numpy as np
import pytest

import plaindx as dx
from plaindx.cohort.audit.values import odd_values
from plaindx.cohort.audit.visits import UnknownPatients
from plaindx.cohort.columns import Number
from plaindx.cohort.participants import participants
from tests.cohort import layouts
from tests.cohort.tables import audited, is_ill, patients, with_columns

pytestmark = pytest.mark.statistical
STUDY = dx.Study().updated(target="ill")
SEEDS = 100_000  # The audit's constants were set on smaller seeds.


def outcome_of(table, n_patients):
    try:
        found = participants(table, STUDY).n_patients
    except UnknownPatients:
        return "stopped"
    return "exact" if found == n_patients else "within 10%" if abs(found / n_patients - 1) <= 0.1 else "wrong"


def test_patients_are_counted_in_tables_of_visits():
    tables = (layouts.visits(4 * SEEDS + seed) for seed in range(1000))
    outcomes = Counter(outcome_of(table, len(set(truth))) for table, truth in tables)
    print(f"\nOf 1,000 tables of visits: {dict(outcomes)}")
    assert outcomes["wrong"] <= 10
    assert outcomes["stopped"] + outcomes["wrong"] <= 90


def test_clean_tables_are_left_alone():
    errors = Counter()
    for kind in layouts.CLEAN:
        tables = (layouts.clean(4 * SEEDS + seed, kind) for seed in range(100))
        errors[kind] = sum(outcome_of(table, len(table)) != "exact" for table in tables)
    print(f"\nOf 100 clean tables of each kind, grouped or stopped: {dict(errors)}")
    assert errors.total() <= 4
    assert errors["plain"] + errors["sorted"] + errors["coarse"] <= 1


def test_a_coin_toss_per_patient_gets_no_model():
    study = dx.Study(design={"folds": 5, "repeats": 1}, models={"compare": ["points", "cart", "naive_bayes"]})
    runs = Counter()
    for seed in range(300):
        try:
            results = dx.analyze(layouts.visits(SEEDS + seed)[0], study, target="ill")
        except UnknownPatients:
            runs["stopped"] += 1
            continue
        runs["model"] += results.targets[0].stages[-1].status == "predicts"
        runs["confirmed rule"] += "confirmed" in results.short_list["evidence"]
    print(f"\nOf 300 tables of visits: {dict(runs)}")
    assert max(runs["model"], runs["confirmed rule"]) <= 15


def test_strong_findings_are_kept_and_seldom_doubted():
    """Three markers, each with an AUC of about 0.85 to 0.95."""
    lost = doubted = 0
    for seed in range(SEEDS, SEEDS + 500):
        rng = np.random.default_rng(seed)
        table = patients(rng.choice([60, 150, 500, 2000]), seed, rng.choice([0.1, 0.3, 0.5]))
        markers = {name: rng.lognormal(rng.uniform(1.5, 2.3) * is_ill(table)).round(2) for name in "abc"}
        prepared = audited(with_columns(table, **markers))
        lost += bool(prepared.inferred["set_aside"])
        doubted += any(entry.kind == "joint leak" for entry in prepared.findings)
    print(f"\nOf 500 tables with strong findings, {lost} lose one and {doubted} have a pair doubted")
    assert lost <= 2
    assert doubted <= 15


def pressures(rng, n):
    return rng.normal(13, 1.8, n).round() * 10


TRUE_TAILS = [
    pressures,
    lambda rng, n: rng.lognormal(2, 1.5, n).round(1),
    lambda rng, n: np.where(rng.random(n) < 0.7, 0.01, rng.lognormal(0, 2, n).round(2)),
    lambda rng, n: np.where(rng.random(n) < 0.8, 0, rng.gamma(1, 20, n).round()),
    lambda rng, n: (rng.lognormal(0, 0.25, n) + (rng.random(n) < 0.15) * rng.exponential(2, n)).round(1),
    lambda rng, n: (100 - rng.exponential(3, n)).round(),
    lambda rng, n: rng.standard_t(4, n),
]
SLIPS = [
    lambda rng, n: rng.uniform(300, 16_020, n).round(),
    lambda rng, n: np.exp(rng.uniform(np.log(300), np.log(16_020), n)).round(),
    lambda rng, n: pressures(rng, n) * 10,
    lambda rng, n: pressures(rng, n) / 10,
]


def test_wrong_values_are_found_and_true_tails_are_not():
    rng, sizes = np.random.default_rng(SEEDS), [100, 300, 3000, 20_000] * 25
    clean = [odd_values(Number("x", draw(rng, n))) for draw in TRUE_TAILS for n in sizes]
    warned, blanked = sum(bool(entries) for entries, _ in clean), sum(bool(bounds) for _, bounds in clean)
    spoilt = (
        np.append(pressures(rng, n), slip(rng, int(n * rng.uniform(0.01, 0.05)))) for slip in SLIPS for n in sizes
    )
    missed = sum(not odd_values(Number("x", numbers))[0] for numbers in spoilt)
    print(f"\nOf 700 clean columns, {warned} get a warning and {blanked} lose a value; of 400 spoilt, {missed} pass")
    assert (warned <= 21, blanked <= 3, missed <= 12) == (True, True, True)


def test_the_share_by_a_horizon_with_40_percent_lost():
    errors, lost = [], []
    for seed in range(SEEDS, SEEDS + 200):
        ends = np.random.default_rng(seed).exponential([[13], [20], [40]], (3, 1000))
        table = with_columns(patients(1000), t=ends.min(axis=0), ill=ends.argmin(axis=0))
        follow_up = audited(
            table, {"ill": {"time": "t", "horizon": 10, "competing": "ill = 2", "positive": 1}}
        ).follow_up["ill"]
        errors.append(follow_up.share - 2 / 3 * (1 - np.exp(-0.75)))
        lost.append(follow_up.lost.mean())
    print(f"\nWith {np.mean(lost):.0%} lost, the share is off by {np.mean(errors):+.4f} on average")
    assert abs(np.mean(errors)) < 0.005
