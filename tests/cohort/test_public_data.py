import pytest

import plaindx as dx
from plaindx.cohort.prepare import prepare

FREE_TEXT = {"Lymph_Nodes_Location", "Abscess_Location", "Gynecological_Findings"}


def audit(path, target=None):
    table = dx.read(path)
    return prepare(table, dx.Study().updated(target=target or table.columns[-1]))


@pytest.mark.parametrize(
    ("file", "target", "positive", "set_aside", "pointed_out"),
    [
        ("coronary/z-alizadeh-sani.xlsx", "LAD", "Stenotic", {"Exertional CP"}, {"Cath"}),
        ("coronary/z-alizadeh-sani.xlsx", "RCA", "Stenotic", {"Exertional CP"}, {"Cath"}),
        (
            "appendicitis/app_data_430.csv",
            "DiagnosisByCriteria",
            "appendicitis",
            {"TreatmentGroupBinar", "AppendicitisComplications"},
            {"AppendixDiameter"},
        ),
        (
            "appendicitis/app_data_782.xlsx",
            "Diagnosis",
            "appendicitis",
            {"US_Number", "Length_of_Stay", "Management", *FREE_TEXT},
            {"Severity"},
        ),
        ("arff/breast.w.arff", "Class", "malignant", set(), set()),
        ("arff/chronic_kidney_disease_full.tabs.arff", "class", "ckd", set(), {"sod", "pot"}),
        ("arff/dermatology.arff", "class", None, set(), set()),
        ("arff/hepatitis.arff", "Class", "DIE", set(), set()),
        ("arff/hypothyroid.arff", "Class", None, {"TBG", "TBG measured"}, {"age"}),
        ("formats/NHEFS.xls", "death", "1", {"seqn", "yrdth", "modth", "dadth"}, set()),
        ("formats/electric.sav", "CHD", "1", {"CASEID", "FIRSTCHD", "VITAL10"}, set()),
        (
            "formats/support2.csv",
            "hospdead",
            "1",
            {"death", "slos", "d.time", "charges", "totcst", "totmcst", "surv2m", "surv6m", "dnr", "dnrday", "sfdm2"},
            set(),
        ),
        ("arff/audiology.arff", "class", None, set(), set()),
        ("arff/breast.cancer.arff", "Class", "recurrence-events", set(), set()),
        ("arff/soybean.arff", "class", None, set(), set()),
    ],
)
def test_cohorts(data, file, target, positive, set_aside, pointed_out):
    prepared = audit(data / file, target)
    assert prepared.inferred["positive"].get(target) == positive
    assert {name for name, reason in prepared.inferred["set_aside"].items() if reason != "too rare"} == set_aside
    assert pointed_out <= {name for entry in prepared.findings if entry.level == "warning" for name in entry.columns}
    assert prepared.n_patients == prepared.cohort.n_rows


def test_survival_does_not_predict_recurrence(data):
    prepared = audit(data / "formats" / "redcap-labels.csv", "Recurrence")
    assert {"Survival Status", "Time to Death (days)", "Recurrence Location"} <= set(prepared.inferred["set_aside"])
    assert {"Histology", "Pathological T stage", "Chemotherapy", "Ethnicity"} <= set(prepared.predictors)


@pytest.mark.parametrize("file", ["redcap-identifiers.csv", "redcap-multiline.csv"])
def test_names_and_contacts(data, file):
    prepared = audit(data / "formats" / file, "ethnicity")
    assert {"record_id", "name_first", "name_last", "address", "email", "dob"} <= set(prepared.inferred["set_aside"])
    assert {"height", "weight"} <= set(prepared.predictors)
