"""What only a few patients have reaches no output."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.cohort.encode import encode
from plaindx.rules.found import find_rules
from plaindx.rules.plan import plan_search
from plaindx.rules.search import search
from tests.cohort.tables import audited, found, patients, with_columns

TABLE = patients()
JOBS = ["Mayor of Zq"] + ["Zq keeper"] * 4 + ["clerk", "farmer", "nurse", "pilot", "welder"] * 59


def classes(values, **settings):
    prepared = audited(with_columns(TABLE, ill=values), {"ill": settings})
    target = prepared.targets["ill"]
    assert "Zq" not in repr((prepared.targets, prepared.findings, prepared.schema, prepared.cohort["ill"]))
    return target.classes, np.bincount(target.labels(prepared.cohort["ill"]) + 1).tolist()


def test_rare_levels_are_missing_unless_the_study_lists_them():
    prepared = audited(with_columns(TABLE, job=JOBS))
    assert prepared.cohort["job"].levels == prepared.schema["job"].levels == tuple(sorted(set(JOBS[5:])))
    assert found(prepared, "rare levels")[0].count == (~prepared.cohort["job"].known).sum() == 5
    assert audited(with_columns(TABLE, job=JOBS), {"job": {"levels": sorted(set(JOBS))}}).cohort["job"].known.all()


def test_one_patients_many_visits_do_not_make_a_level_common():
    table = with_columns(TABLE, patient_id=np.arange(300) // 6, job=["Zq"] * 6 + ["clerk", "farmer"] * 147)
    assert audited(table).cohort["job"].levels == ("clerk", "farmer")


def test_of_rare_values_only_the_steps_of_a_scale_stay():
    table = with_columns(
        TABLE,
        chf=["Y"] + ["N"] * 299,
        pain=["severe"] + ["none", "mild", "moderate"] * 99 + ["none"] * 2,
        icd=[42, *[250, 401, 428] * 99, 250, 250],
        note=["Zq"] + ["clerk"] * 299,
    )
    prepared = audited(table, {"icd": {"kind": "category"}})
    assert prepared.cohort["pain"].known.all()
    assert prepared.cohort["icd"].levels == (250, 401, 428)
    assert prepared.inferred["set_aside"] == {"chf": "too rare", "note": "too rare"}
    assert audited(table, {"chf": {"require": True}}).cohort["chf"].known.all()


def test_rare_classes():
    common = ["flu", "cold"] * 147
    assert classes([*common, "Zq", *["flu"] * 5]) == (("cold", "flu"), [1, 147, 152])
    assert classes([*common, *["Zq a", "Zq b"] * 3]) == (("cold", "flu", "(other)"), [0, 147, 147, 6])
    assert classes([*common, "Zq", *["flu"] * 5], positive="flu") == (("cold or (other)", "flu"), [0, 148, 152])
    assert classes(["Zq"] * 3 + ["flu"] * 297) == (("flu", "(other)"), [0, 297, 3])
    assert classes(["yes"] * 3 + ["no"] * 297) == (("no", "yes"), [0, 297, 3])


@pytest.mark.parametrize("n_rare", [1, 6])
def test_nothing_that_identifies_is_in_any_file(tmp_path, n_rare):
    table = with_columns(
        TABLE,
        job=JOBS,
        Seen_by=["Okafor", "Lindqvist", "Tanaka"] * 100,
        weight=[4857773456.0, *TABLE["weight"][1:]],
        ill=[*TABLE["ill"][n_rare:], *(f"Zq disease {k}" for k in range(n_rare))],
    )
    study = dx.Study(design={"folds": 3, "repeats": 1}, models={"compare": ["c45", "naive_bayes"]})
    dx.analyze(table, study=study, target="ill").save(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any("models" in path.parts for path in files)
    for path in files:
        text = path.read_bytes().decode(errors="replace")
        assert not [word for word in ("Zq ", "of Zq", "Lindqvist", "485777", "4.85777") if word in text], path.name


def test_no_saved_rule_is_about_an_answer_that_nearly_everyone_gives():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"a": rng.random(300) < 0.5, "b": rng.random(300) < 0.5, "ill": np.arange(300) >= 3})
    study = dx.Study().updated(target="ill")
    assert len(search(plan_search(encode(table, study), study))) > 0
    assert len(find_rules(encode(table, study), study).all) == 0


def test_a_site_of_a_few_patients_is_left_out_or_pooled():
    def sites(*small):
        prepared = audited(with_columns(TABLE, site=[*small, *["a", "b"] * 150][:300]), site="site")
        return prepared.cohort.sites.levels, prepared.cohort.n_rows

    assert sites("Zq", "Zq") == (("a", "b"), 298)
    assert sites(*["Zq", "Zr"] * 3) == (("a", "b", "(other)"), 300)
