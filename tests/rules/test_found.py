from itertools import combinations

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.cohort.encode import encode
from plaindx.cohort.prepare import prepare
from plaindx.rules import short_list
from plaindx.rules.choices import choices_of
from plaindx.rules.found import find_rules
from plaindx.rules.holdout import covering_rules
from plaindx.rules.mine import AuditWarning
from plaindx.rules.selection import select_from
from plaindx.simulate.heart import ARTERIES, heart_cohort, heart_study


@pytest.fixture(scope="module")
def heart():
    cohort = encode(heart_cohort(), heart_study())
    return cohort, find_rules(cohort, heart_study())


def findings(frame, study=None, **options):
    study = dx.Study.from_dict(study or {}).updated(target="y", **options)
    return find_rules(encode(frame, study), study)


def table(n_rows=400, risks=(0.2, 0.85), share=0.5, seed=0):
    random = np.random.default_rng(seed)
    x = {name: (random.random(n_rows) < share).astype(int) for name in "abcd"}
    return pl.DataFrame(x | {"y": np.where(random.random(n_rows) < np.take(risks, x["a"]), "cancer", "not cancer")})


def test_the_list_is_short_ordered_and_shared(heart):
    listed = heart[1].short_list.to_polars()
    assert 100 < len(listed) <= 200
    assert listed["q_value"].is_sorted()
    assert {(a, d) for a in ARTERIES[1:] for d in ("ill", "healthy")} <= set(listed["targets", "direction"].rows())
    assert set(listed["goal", "direction"].rows()) == {("healthy", "healthy"), ("diseased", "ill")}
    assert "medically significant" in listed["class"]
    assert (listed["expected_confidence"] <= listed["confidence"]).all()
    assert listed.select(pl.col("confidence").is_between("confidence_low", "confidence_high").all()).item()


def test_each_listed_rule_beats_all_its_shorter_forms(heart):
    cohort, rules = heart[0], heart[1].short_list
    for rule in range(len(rules)):
        left = [condition.holds(cohort) for condition in rules.antecedent(rule)]
        hit = np.all([condition.holds(cohort) for condition in rules.consequent(rule)], axis=0)
        for part in (part for size in range(len(left)) for part in combinations(left, size)):
            assert hit[np.all([hit | True, *part], axis=0)].mean() < rules.confidence[rule]


def test_a_longer_rule_with_its_parents_confidence_and_a_copied_column_are_redundant():
    half = table(200).select("a", "y")
    frame = pl.concat([half.with_columns(b=0), half.with_columns(b=1)]).with_columns(copy=pl.col("a"))
    found = findings(frame)
    assert "a = 1 & b = 1" in found.all.to_polars()["antecedents"]
    listed = found.short_list.to_polars()["antecedents", "consequents", "direction"]
    assert sorted(listed.rows()) == [("a = 0", "y = not cancer", "healthy"), ("a = 1", "y = cancer", "ill")]


def test_a_diagnosis_in_two_percent_has_rules_on_both_sides():
    found = findings(table(3000, risks=(0.002, 0.09), share=0.2))
    confirmed = found.short_list.to_polars().filter(evidence="confirmed")
    assert {("a = 1", "y = cancer"), ("a = 0", "y = not cancer")} <= set(confirmed["antecedents", "consequents"].rows())
    assert list(map(str, choices_of(found.plan).rare)) == ["y = cancer"]


def test_thresholds_that_the_study_sets_never_give_way():
    found = findings(table(3000, risks=(0.002, 0.09), share=0.2), {"rules": {"min_confidence": 0.7, "min_lift": 1.2}})
    assert not len(found.all)
    assert "lower min_support, min_confidence or min_lift" in found.short_list.reason


def test_an_empty_list_keeps_its_columns_and_gives_the_reason(heart):
    frame = pl.DataFrame({"a": [0, 0, 1, 1] * 10, "y": [0, 1] * 20})
    empty = findings(frame).short_list
    assert empty.to_polars().schema == heart[1].short_list.to_polars().schema
    assert "No rule of up to 2 items" in repr(empty)
    assert "No rule can be formed" in dx.mine_rules(frame.select("y"), target="y").reason
    assert len(empty.to_mlxtend()) == len(empty.to_pandas()) == 0


def test_what_was_inferred_is_recorded():
    found = findings(table(303).with_columns(age=np.arange(303) % 60 + 20))
    assert found.chosen == {"max_items": 4, "min_support": 0.023, "cuts": {"age": [40, 60]}}
    assert (choices_of(found.plan).min_count, choices_of(found.plan).searched) == (7, ("age",))
    assert findings(table(), {"rules": {"max_items": 2, "min_support": 0.1}}).chosen == {}


def test_a_rule_has_its_latest_stage_and_a_predictor_without_one_is_out():
    columns = {"a": {"stage": "scan"}, "b": {"stage": "bed"}, "c": {"stage": "bed"}}
    found = findings(
        table(),
        {"design": {"stages": ["bed", "scan"]}, "columns": columns, "rules": {"min_lift": 1, "min_confidence": 0}},
    )
    listed = found.short_list.to_polars()
    assert listed["stage"].to_list() == ["scan" if "a =" in text else "bed" for text in listed["antecedents"]]
    assert set(listed["stage"]) == {"bed", "scan"}
    assert not found.all.to_polars()["antecedents"].str.contains("d =").any()


def test_being_measured_is_a_finding_that_shares_its_column():
    frame = table().with_columns(a=pl.when(pl.col("a") == 1).then(pl.col("b")))
    texts = findings(frame, {"columns": {"a": {"missing_as_value": True}}}).all.to_polars()["antecedents"]
    assert "a = not measured" in texts
    assert texts.str.count_matches("a =").max() == 1


def test_identifiers_comparators_and_rows_outside_the_subset_are_left_out():
    frame = table().with_columns(email=pl.format("p{}@example.org", pl.int_range(400) // 40), score=pl.col("a"))
    settings = {"columns": {"score": {"role": "comparator"}}, "design": {"subset": {"b": 1}}}
    rules = dx.mine_rules(frame, dx.Study.from_dict(settings), target="y")
    assert {condition.column for condition in rules.conditions} == {"a", "c", "d", "y"}
    assert rules.n_rows == frame["b"].sum()


@pytest.mark.parametrize("find", [dx.mine_rules, short_list])
def test_rows_that_are_excluded_or_held_out_take_no_part(find):
    frame = table().with_columns(age=np.arange(400) % 53 + 20)
    design = {"include": "b = 1 OR c = 1", "holdout": "age >= 60"}
    studied = frame.filter((pl.col("b") == 1) | (pl.col("c") == 1), pl.col("age") < 60)
    rules = find(frame, dx.Study.from_dict({"design": design}), target="y")
    assert rules.to_polars().equals(find(studied, target="y").to_polars())


def test_under_a_horizon_expected_confidence_allows_for_those_lost():
    random = np.random.default_rng(0)
    sign = random.integers(0, 2, 6000)
    event, lost = random.exponential(np.where(sign, 9.0, 60.0)), random.exponential(12.0, 6000)
    frame = pl.DataFrame({"sign": sign, "days": np.minimum(event, lost).round(2), "died": (event < lost).astype(int)})
    study = dx.Study.from_dict({"columns": {"died": {"role": "target", "time": "days", "horizon": 10}}})
    rule = short_list(frame, study).to_polars().filter(antecedents="sign = 1").row(0, named=True)
    assert rule["count"] / rule["covered"] > 0.74  # Among those whose outcome is known.
    assert rule["confidence"] == pytest.approx(1 - np.exp(-10 / 9), abs=0.03)
    assert rule["expected_confidence"] == pytest.approx(1 - np.exp(-10 / 9), abs=0.03)
    assert dx.mine_rules(frame, study).to_polars().filter(antecedents="sign = 1")["count"].item() == rule["count"]


def test_no_rule_describes_a_class_of_four():
    frame = table().with_columns(y=pl.int_range(400) < 4, a=pl.int_range(400) < 6)
    listed = findings(frame).short_list
    assert not len(listed)
    assert "too few patients" in listed.reason
    assert len(findings(frame, {"rules": {"min_support": 0.01}}).short_list)


def test_the_short_list_counts_a_repeat_patient_once_and_says_so():
    once = table(120)
    visits = once.with_columns(patient_id=pl.format("P{}", pl.int_range(1000, 1120)))[np.arange(120).repeat(4)]
    with pytest.warns(AuditWarning, match="same 'patient_id'"):
        repeated = short_list(visits, target="y")
    plain = findings(once).short_list
    assert (repeated.count[0], repeated.extra["p_value"][0]) == (4 * plain.count[0], plain.extra["p_value"][0])


def test_levels_named_positive_are_one_consequent():
    frame = table().with_columns(y=pl.when(pl.col("y") == "cancer").then(1 + pl.col("b")).otherwise(0))
    listed = findings(frame, {"columns": {"y": {"positive": [1, 2]}}}).short_list.to_polars()
    assert set(listed["consequents", "direction"].rows()) == {("y != 0", "ill"), ("y = 0", "healthy")}


@pytest.mark.parametrize("n_rows", [2, 3, 9])
def test_tiny_tables_give_a_list(n_rows):
    frame = pl.DataFrame({"a": np.arange(n_rows) % 2, "y": np.arange(n_rows) % 2})
    assert findings(frame).short_list.extra["evidence"].tolist() == ["exploratory" if n_rows < 9 else "confirmed"] * 2


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (table().with_columns(y=1), {}, "'y' is constant"),
        (table().with_columns(y=1.5), {}, "'y' is constant"),
        (table().head(1), {}, "'y' is constant"),
        (table(), {"columns": {"y": {"role": "ignore"}}}, "No target"),
        (table().head(0), {}, "empty"),
        (table().rename({"y": "Y"}), {}, "Did you mean 'Y'"),
        (table(), {"rules": {"goals": {"g": {"keep": {"aa": 1}}}}}, r"rules.goals.g: keep names 'aa'.*'a'"),
        (table(), {"rules": {"goals": {"g": {"keep": {"y": "cancr"}}}}}, "Did you mean 'cancer'"),
        (table(), {"rules": {"goals": {"g": {"groups": {"x": ["a", "bb"]}}}}}, "groups names 'bb'"),
        (table(), {"rules": {"goals": {"g": {"groups": {"x": "a", "z": "a"}}}}}, "'a' twice"),
        (heart_cohort(50).with_columns(y="HTA"), {"rules": {"goals": {"g": {"keep": {"AGE": "< 33"}}}}}, "whose cuts"),
    ],
)
def test_mistakes_are_named(frame, settings, message):
    with pytest.raises(dx.PlaindxError, match=message):
        dx.mine_rules(frame, dx.Study.from_dict({"columns": {"y": {"role": "target"}}} | settings))


def test_a_folds_rules_owe_nothing_to_its_held_out_outcomes():
    frame = heart_cohort(400).select("AGE", "AS", "AP", "DIAB", y=pl.col("LAD") >= 50)
    found = findings(frame)
    (train, test), selection, held_out = found.folds[0]
    flipped = frame.with_columns(y=pl.col("y") ^ pl.int_range(400).is_in(test.tolist()))
    again = select_from(findings(flipped).plan, train).listed
    assert again.to_polars().equals(selection.listed.to_polars())
    for rule in range(len(again)):
        met = np.all([condition.holds(encode(frame[test])) for condition in again.antecedent(rule)], axis=0)
        assert held_out.covered[rule] == met.sum()


def test_a_real_rule_is_stable_passes_the_test_and_covers_its_extensions():
    frame, study = table(risks=(0.1, 0.9)), dx.Study().updated(target="y")
    found = find_rules(encode(frame, study), study, tested=True)
    listed = found.short_list.to_polars()
    assert listed.head(2)["stability", "passes_test"].rows() == [(1.0, True)] * 2
    assert listed["stability"].min() < 1
    covers = covering_rules(found.short_list, found.plan)
    assert covers[:2] == [None, None]
    assert [listed["consequents"][cover] for cover in covers[2:]] == listed["consequents"][2:].to_list()


def test_rules_of_noise_fail_the_test():
    frame, study = heart_cohort(300).with_columns(y=(pl.col("LAD") >= 50).shuffle(0)), dx.Study().updated(target="y")
    assert find_rules(encode(frame, study), study, tested=True).short_list.extra["passes_test"].mean() < 0.6


def test_a_stated_prevalence_moves_expected_confidence_by_bayes_rule():
    frame = table(4000, risks=(0.2, 0.8))
    plain, moved = (findings(frame, {"columns": {"y": own}}) for own in ({}, {"prevalence": 0.02}))
    ill = frame["y"] == "cancer"
    sensitivity, false_alarms = frame["a"].filter(ill).mean(), frame["a"].filter(~ill).mean()
    rule = moved.short_list.to_polars().filter(antecedents="a = 1")
    assert rule["expected_confidence"].item() == pytest.approx(1 / (1 + 49 * false_alarms / sensitivity), abs=0.005)
    assert (moved.moved, moved.short_list.count.tolist()) == (("y",), plain.short_list.count.tolist())


def test_typical_chest_pain_is_confirmed_on_real_patients(data):
    study = dx.Study().updated(target=["LAD", "LCX", "RCA"], ignore="Cath")
    cohort = prepare(dx.read(data / "coronary" / "z-alizadeh-sani.xlsx"), study).cohort
    best = find_rules(cohort, study).short_list.to_polars()["antecedents", "consequents", "evidence"].row(0)
    assert best == ("Typical Chest Pain = 1", "LAD = Stenotic", "confirmed")
