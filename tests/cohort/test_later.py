"""What becomes known only with the outcome is no predictor, and what is known beforehand stays one."""

import numpy as np
import pytest

from plaindx import Study
from plaindx.cohort.audit.entry import doubted_columns
from plaindx.cohort.prepare import prepare
from tests.cohort.tables import audited, is_ill, patients, with_columns

rng = np.random.default_rng(2)
TABLE = patients()
ILL = is_ill(TABLE)
DAYS = rng.exponential(np.where(ILL, 300, 900)).round()
OFTEN = np.where(rng.random(300) < np.where(ILL, 0.7, 0.2), "yes", "no")


def reason(name, values, target="ill"):
    table = with_columns(TABLE, **{name: values}).rename({"ill": target})
    return prepare(table, Study().updated(target=target)).inferred["set_aside"].get(name)


@pytest.mark.parametrize(
    "name",
    [
        *("futime", "fu_months", "OS_months", "time", "follow_up_days", "Follow-up (years)", "d.time", "survtime"),
        *("DFS_m", "survt", "last_contact_day", "takip_suresi"),
        *("timetoevent", "t2death", "obs_time", "person_years", "rfstime", "fu_yrs"),
        *("PFS", "days_to_death", "time to last contact", "Überlebenszeit", "meses de seguimiento", "生存时间"),
    ],
)
def test_follow_up_times(name):
    assert reason(name, DAYS) == "follow-up time"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, DAYS) for name in ("Length_of_Stay", "icu_los", "days in ICU", "Verweildauer", "total charges")),
        *((name, OFTEN) for name in ("Survival Status", "readmitted", "complications", "éxitus", "discharged home")),
        ("status", np.where(OFTEN == "yes", "Dead", "Alive")),
        ("treatment", np.where(ILL & (rng.random(300) < 0.7), "surgical", "conservative")),
    ],
)
def test_later_events(name, values):
    assert reason(name, values) == "later event"


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        *((n, DAYS, "ill") for n in ("symptom duration", "days of fever", "prothrombin time", "time to hospital")),
        *((n, DAYS, "died") for n in ("vital capacity", "dead space", "axial length OS", "predicted mortality", "t")),
        *((n, OFTEN, "ill") for n in ("prior stay", "vaginal discharge", "pain_severity", "steroid therapy")),
        *((n, OFTEN, "ill") for n in ("family history of sudden death", "dolor en los pies", "previous surgery")),
        *((n, OFTEN, "died") for n in ("treatment", "histology")),
        ("length_of_stay", DAYS, "readmitted"),
        ("troponin", rng.lognormal(3 * ILL), "ill"),
    ],
)
def test_strong_findings_stay(name, values, target):
    assert reason(name, values, target) is None


def test_another_measure_of_the_stay_goes_with_it():
    prepared = audited(with_columns(TABLE, stay=DAYS, v7=DAYS * rng.lognormal(5, 0.3, 300)))
    assert set(prepared.inferred["set_aside"]) == {"stay", "v7"}


def test_a_date_of_birth_is_known_by_the_age():
    assert reason("v7", 45_000 - TABLE["age"].to_numpy() * 365 - rng.integers(0, 365, 300)) == "date"


@pytest.mark.parametrize(
    ("settings", "design"), [({"role": "predictor"}, {}), ({"stage": "b"}, {"stages": ["a", "b"]})]
)
def test_a_role_or_a_stage_brings_it_back_as_a_doubt(settings, design):
    first = {"age": {"stage": "a"}} if design else {}
    prepared = audited(with_columns(TABLE, stay=DAYS), {"stay": settings, **first}, **design)
    assert "stay" in prepared.predictors
    assert doubted_columns(prepared.findings, "ill") == ["stay"]


def test_a_date_that_a_formula_reads_gets_no_advice_to_write_one():
    born = (np.datetime64("1950-01-01") + np.arange(300) * 37 % 290 * 30).tolist()
    table = with_columns(TABLE, born=born, seen=[day.replace(2020, day=1) for day in born], left=born)
    prepared = audited(table, {"years": {"formula": "(seen - born) / 365.25"}})
    assert [entry.columns for entry in prepared.findings if entry.kind == "date"] == [("left",)]
    assert not {"born", "seen"} & set(prepared.predictors)


def followed_up(n=600):
    """Patients who die or relapse at times that depend on nothing, and are followed for 2 to 8 years."""
    rng = np.random.default_rng(0)
    death, relapse, end = rng.exponential(2500, n), rng.exponential(3000, n), rng.uniform(730, 2900, n)
    time = np.minimum(death, end).round()
    table = with_columns(patients(n), died=death < end, T2=time).drop("ill")
    return table, np.minimum(relapse.round(), time), rng


def test_times_and_later_events_are_told_by_their_values():
    table, until_relapse, rng = followed_up()
    relapsed, died = until_relapse < table["T2"].to_numpy(), table["died"].to_numpy()
    table = with_columns(
        table,
        v1=until_relapse,
        v2=relapsed,
        v3=np.where(relapsed, until_relapse, np.nan),
        v4=rng.lognormal(5 - died, 0.7).round(),  # These markers are low in those who die.
        v5=rng.normal(80 - 25 * died, 20).round().clip(5),
        v6=(100 * rng.beta(3 - 2 * died, 1.5)).round().clip(0, 100),
    )
    prepared = prepare(table, Study().updated(target="died"))
    assert set(prepared.inferred["set_aside"]) == {"T2", "v1", "v2", "v3"}


@pytest.mark.parametrize("name", ["walking distance", "exercise time", "breastfeeding_weeks"])
def test_a_finding_with_a_name_is_not_judged_by_its_shape(name):
    table = followed_up()[0].rename({"T2": name})
    assert name in prepare(table, Study().updated(target="died")).predictors


@pytest.mark.parametrize("name", ["Anticoagulated", "Procedure", "antibiotics started"])
def test_a_treatment_that_goes_with_the_diagnosis_is_doubted(name):
    assert doubted_columns(audited(with_columns(TABLE, **{name: OFTEN})).findings, "ill") == [name]


def test_a_column_that_nearly_matches_a_rare_outcome_is_doubted():
    ill = np.arange(600) < 90
    drug = ill ^ (np.arange(600) % 18 == 0)  # Given to 94% of the ill, and to 6% of the others.
    assert doubted_columns(audited(with_columns(patients(600), ill=ill, x=drug)).findings, "ill") == ["x"]
