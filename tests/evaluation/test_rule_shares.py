"""A rule's shares under a prevalence or a horizon, on simulated patients."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.analysis.rules import analyze_rules
from plaindx.cohort.encode import encode
from plaindx.evaluation.rules_vs_trees import rules_against_trees
from plaindx.report.html import render
from plaindx.results.publishing import published
from tests.cohorts import followed_up, quick, ward


def errors_of(results, fresh, ill):
    """For the best rules: stated less true confidence, stated over true lift, and whether the interval holds it."""
    cohort, found = encode(fresh, quick()), []
    for rule in results.rules.short_list[:10]:
        meets = np.logical_and.reduce([condition.holds(cohort) for condition in rule.antecedent])
        outcome = ill == (rule.direction == "ill")
        true = outcome[meets].mean()
        held = rule.confidence_low <= true <= rule.confidence_high
        found.append((rule.confidence - true, rule.lift * outcome.mean() / true, held))
    return np.array(found).T


def test_a_case_control_sample_gives_the_shares_of_its_population():
    population = ward(60_000, base=-4, noise=0)
    ill = (population["ill"] == "yes").to_numpy()
    sample = pl.concat([population.filter(ill).head(1500), population.filter(~ill).head(1500)])
    results = analyze_rules(sample, quick(columns={"ill": {"prevalence": ill.mean()}}))
    errors, lifts, held = errors_of(results, population, ill)
    assert {rule.direction for rule in results.rules.short_list[:10]} == {"ill", "healthy"}
    assert np.abs(errors).max() < 0.05
    assert lifts == pytest.approx(1, abs=0.2)
    assert held.mean() >= 0.7
    exact = {rule.rank: rule for rule in results.rules.short_list}
    shown = [rule for rule in published(results, 5).rules.short_list[:10] if rule.covered]
    assert shown
    for rule in shown:
        assert (rule.confidence, rule.lift) == pytest.approx(
            (exact[rule.rank].confidence, exact[rule.rank].lift), rel=0.1
        )


def test_patients_lost_before_the_horizon_do_not_raise_a_rules_risk():
    results = analyze_rules(followed_up(6000)[0], quick(columns={"ill": {"time": "days", "horizon": 1000}}))
    fresh, ill = followed_up(30_000, 1)
    errors, lifts, held = errors_of(results, fresh, ill)
    rules = results.rules.short_list[:10]
    toward_ill = np.array([1 if rule.direction == "ill" else -1 for rule in rules])
    unweighted = errors + [rule.count / rule.covered - rule.confidence for rule in rules]
    assert abs(np.mean(errors * toward_ill)) < 0.025 < 0.04 < np.mean(unweighted * toward_ill)
    assert np.mean(lifts) == pytest.approx(1, abs=0.06)
    assert held.mean() >= 0.7


@pytest.mark.parametrize("least", [None, 5])
@pytest.mark.parametrize("settings", [{"prevalence": 0.02}, {"time": "days", "horizon": 1000}])
def test_no_table_heads_a_share_of_the_sample_like_one_of_the_population(settings, least, tmp_path):
    table = followed_up(1500)[0] if "time" in settings else ward(1500)
    study, shares = quick(columns={"ill": settings}, min_cell_count=least), {"support", "confidence", "lift", "class"}
    analyze_rules(table, study).save(tmp_path)
    mined, best, written = dx.mine_rules(table, study), dx.short_list(table, study), tmp_path / "all_rules.parquet"
    for rules in (mined.to_polars(), pl.read_parquet(written)):
        assert not shares & set(rules.columns)
        assert (rules["sample_confidence"] - rules["count"] / rules["covered"]).abs().max() < 6e-4
    for rules in (best.to_polars(), pl.read_csv(tmp_path / "rules.csv")):
        assert shares - set(rules.columns) == {"support"}
        assert (rules["confidence"] - rules["count"] / rules["covered"]).abs().max() > 0.05
    for rules in (mined, best):
        assert all(name.startswith("sample_") for name in rules.to_mlxtend().columns[2:])
    compared = [name for name in rules_against_trees(mined, table, study).columns if name.endswith("confidence")]
    assert compared == ["sample_confidence", "sample_held_out_confidence"]
    assert "in this sample, sample_lift" in repr(mined)


@pytest.mark.parametrize("settings", [{}, {"prevalence": 0.02}])
def test_the_report_says_when_the_shares_of_rules_against_trees_are_only_the_samples(settings):
    page = render(dx.analyze(ward(400), quick(compare=["card"], columns={"ill": settings})))
    assert ("not weighted to the true share" in page) == bool(settings)


@pytest.mark.filterwarnings("ignore:.*nearly gives")
def test_a_rule_is_medically_significant_by_its_confidence_in_the_population():
    sign = np.arange(1000) < 300
    ill = np.where(sign ^ (np.arange(1000) % 20 == 0), "yes", "no")
    table = pl.DataFrame({"sign": sign, "ill": ill, "worse": np.where(sign ^ (np.arange(1000) % 50 == 1), "yes", "no")})

    def class_at(**settings):
        study = dx.Study(columns={"ill": {"role": "target", **settings}, "worse": {"role": "target"}})
        rules = dx.short_list(table, study).to_polars()
        return rules.filter(consequents="ill = yes & worse = yes")["class"].item()

    assert class_at() == class_at(prevalence=0.3) == "medically significant"
    assert class_at(prevalence=0.01) == "interesting but not significant"
