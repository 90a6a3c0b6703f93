import numpy as np
import polars as pl
import pytest

from plaindx.cohort.audit.screen import unusable
from plaindx.cohort.encode import encode
from plaindx.study import ColumnSettings
from tests.cohort.tables import audited, patients, with_columns

rng = np.random.default_rng(0)
N = 200
SURNAMES = ["Okafor", "Lindqvist", "Tanaka", "Rossi", "Novak"]


def reason(name, values, **settings):
    cohort = encode(pl.DataFrame([pl.Series(name, values)]))
    return unusable(cohort[name], ColumnSettings(**settings), cohort.n_rows)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("PatientID", rng.integers(1, 10**6, N), "identifier"),
        ("Fallnummer", rng.integers(1, 10**6, N), "identifier"),
        ("subject_id", np.arange(N) % 4, "identifier"),
        ("x", np.arange(N), "identifier"),
        ("index", np.arange(N), "identifier"),
        ("Surgeon", SURNAMES * 40, "name"),
        ("pupil_name", [a + b for a in SURNAMES for b in "abcde"] * 20, "name"),
        ("x", rng.permutation(N) + 1000, "identifier"),
        ("who", np.arange(N) // 3, "identifier"),
        ("x", rng.integers(2 * 10**9, 9 * 10**9, N // 4).repeat(4), "identifier"),
        ("x", [f"P{k % 30:03}" for k in range(N)], "identifier"),
        ("name", SURNAMES, "name"),
        ("Nachname", SURNAMES * 40, "name"),
        ("Prénom", SURNAMES * 40, "name"),
        ("surgeon_name", SURNAMES[:2] * 40, "name"),
        ("x", [f"{given} {family}" for given in ("John", "Ngozi", "Maria") for family in SURNAMES] * 9, "name"),
        ("PLZ", rng.choice([10115, 10117, 80331], N), "address or contact"),
        ("zip_code", rng.integers(10000, 10040, N), "address or contact"),
        ("x", [f"u{k % 8}@example.org" for k in range(N)], "address or contact"),
        ("x", ["2021-03-04", "2021-04-05"] * 50, "date"),
        ("x", ["3 Jan 2020", "14 March 2021"] * 50, "date"),
        ("dob", rng.integers(20000, 30000, N), "date"),
        *((name, np.arange(N) * 37 % 150 + 20000, "date") for name in ("DoB", "D.O.B.")),
        *((name, np.arange(N) * 37 % 150 * 991, "identifier") for name in ("MR#", "Chart #", "File No", "Reg No")),
        ("x", [f"seen on day {k}, feels better" for k in range(N)], "free text"),
        (
            "x",
            [*map(str, range(50)), "haemolysed?!", "see chart", *"abcdefghijklmnopqrstuvwxyz"],
            "numbers mixed with text",
        ),
        ("Resident", [f"{given} {family}" for given in ("Chidi", "Yuki") for family in SURNAMES] * 20, "name"),
        ("Seen_by", SURNAMES[:3] * 60, "name"),
        ("x", SURNAMES * 40, "name"),
        ("x", ["王伟", "李娜", "张敏"] * 60, "name"),
        ("x", ["SMITH, J", "JONES, P", "BROWN, K"] * 60, "name"),
        ("x", ["j.smith", "p.jones", "k.brown"] * 60, "name"),
        ("x", ["Dr Abcx", "Dr Defx", "Prof. Ghix"] * 60, "name"),
        ("x", ["Иванов Иван", "Петрова Анна", "Сидоров Олег", "Смирнов П.А."] * 50, "name"),
        (
            "x",
            ["Παπαδόπουλος Νίκος", "Γεωργίου Μαρία", "Νικολάου Ελένη", "Δημητρίου Κώστας", "Ιωάννου Άννα"] * 40,
            "name",
        ),
        ("x", ["王小明", "李华", "张伟", "刘洋", "陈静"] * 40, "name"),
        ("x", ["佐藤太郎", "鈴木花子", "高橋一郎", "田中美咲", "伊藤健"] * 40, "name"),
        ("x", ["김민준", "이서연", "박지훈", "최수빈", "정우진"] * 40, "name"),
        ("x", ["محمد علي", "فاطمة حسن", "أحمد خالد", "سارة يوسف", "عمر سعيد"] * 40, "name"),
        *((name, ["Zq", "Xw"] * 100, "name") for name in ("ФИО", "患者姓名", "Nazwisko", "Врач")),
        ("x", rng.choice(np.arange(10**6, 10**7), N, replace=False), "identifier"),
        ("x", rng.integers(43_000, 45_000, N), "date"),
        ("Aufnahme", rng.uniform(18_000, 19_000, N), "date"),
        ("Born", rng.integers(9000, 33_000, N), "date"),
        ("biopsy_complete", [0, 2, 2, 1] * 50, "form status"),
        ("Complete?", ["Complete", "Incomplete"] * 50, "form status"),
        ("x", [1.5] * N, "constant"),
        ("x", [None] * 50 + ["a"] * 50, "constant"),
        ("x", [None] * N, "empty"),
    ],
)
def test_set_aside(name, values, expected):
    assert reason(name, values) == expected
    assert reason(name, values, role="predictor") is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Lipid", rng.normal(size=N)),
        ("uric acid", rng.integers(100, 600, N)),
        ("PID", ["yes", "no", "unknown"] * 50),
        ("DNI", rng.random(N)),
        ("drug_name", [a + b for a in SURNAMES for b in "abcde"] * 20),
        ("PT", rng.integers(10, 30, N)),
        ("drug_name", ["aspirin", "heparin", "warfarin", "insulin", "digoxin"] * 40),
        ("platelet number", rng.choice(np.arange(150_000, 450_000), N, replace=False)),
        ("viral_load", np.unique(np.rint(rng.lognormal(14, 2, N)))[::-1]),
        ("number of vessels", rng.integers(0, 9, N)),
        ("age", np.arange(20, 90)),
        *((name, np.arange(N) * 37 % 150) for name in ("PLT#", "# of stents", "cigarettes to date", "dobutamine")),
        ("has_phone", ["yes", "no"] * 50),
        ("up_to_date", ["current", "overdue"] * 50),
        ("patient", ["inpatient", "outpatient"] * 50),
        ("case", ["definite", "probable", "unlikely"] * 50),
        ("admission_type_id", rng.integers(1, 9, N)),
        ("icd", [f"{'EIJK'[k % 4]}{10 + k % 31}" for k in range(2000)]),
        ("band", ["10-19", "20-29", "30-39", "40-49", "50-59"] * 40),
        ("titre", ["1:40", "1:80", "1:160", "1:320", "1:640"] * 40),
        ("heart_block_complete", [0, 1] * 50),
        ("resection", ["Complete", "Incomplete"] * 50),
        ("birth weight", rng.integers(2000, 4500, N)),
        ("admission wbc", rng.integers(40, 200, N) * 100),
        ("platelets on admission", rng.integers(15, 45, N) * 10_000),
        ("income", rng.integers(20_000, 90_000, N)),
        ("Confirmed by", ["Biopsy", "Cytology", "Imaging"] * 50),
        ("Referred by", ["Self", "Cardiology", "Emergency", "GP"] * 50),
        ("Resident", ["Urban", "Rural"] * 50),
        ("x", ["White", "Black", "Asian", "Hispanic", "Other"] * 40),
        ("x", ["Lung Cancer", "Colon Cancer", "Coma", "Cirrhosis", "Crohn Disease", "Renal Failure"] * 40),
        ("x", ["Lung", "Kidney", "Brain", "Colon", "Breast", "Skin", "Bone"] * 40),
        ("x", ["Clark I", "Clark II", "Clark III", "Clark IV"] * 50),
        ("x", ["E. coli", "S. aureus", "K. pneumoniae", "P. mirabilis"] * 50),
        ("x", ["高分化", "中分化", "低分化"] * 60),
        ("x", ["Single", "Married", "Widowed", "Divorced"] * 50),
        ("x", ["Soltero", "Casado", "Viudo", "Divorciado"] * 50),
        ("x", ["高血压", "糖尿病", "冠心病", "肺炎", "哮喘"] * 40),
        ("x", ["Пневмония", "Бронхит", "Астма", "Грипп", "Ангина"] * 40),
        ("late", [None] * 100 + [1.5, 2.5]),
        ("rare", [0] * 199 + [1]),
        ("pain", ["none", "mild", "severe"]),
    ],
)
def test_usable(name, values):
    assert reason(name, values) is None


def test_a_count_that_starts_again_is_a_serial_for_sites_and_a_finding_for_patients():
    assert reason("x", np.arange(600) % 200 + 1) == "identifier"
    assert reason("x", np.arange(600) % 30 + 1) is None


def test_cuts_bring_a_column_back():
    assert reason("x", np.arange(N), cuts=[50]) is None


def test_ordinary_findings_that_resemble_names_contacts_or_events_stay():
    levels = {
        "Fracture": ["Colles", "Smith", "Barton", "Jones"],
        "Religion": ["Christian", "Muslim", "Hindu"],
        "When": ["Winter", "Summer", "Autumn"],
        "street drugs": ["cannabis", "opiates", "cocaine"],
        "nipple discharge on exam": ["yes", "no"],
    }
    rng = np.random.default_rng(0)
    table = with_columns(patients(), **{name: rng.choice(own, 300) for name, own in levels.items()})
    assert audited(table).inferred["set_aside"] == {}
