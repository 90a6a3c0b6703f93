"""Typed text, the study file, and the count of variants, without a server."""

import io
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plaindx.analysis.source import source_of
from plaindx.app.editing import edited
from plaindx.app.failure import Failure
from plaindx.app.fields import FIELDS, text_of, value_of
from plaindx.app.pages.report import saved_models
from plaindx.app.projects import Projects
from plaindx.app.scores import ScoreLine, formula_of
from plaindx.app.wording import beside_its_control, on_screen
from plaindx.cohort.prepare import prepare
from plaindx.errors import PlaindxError
from plaindx.study import Study
from tests.app.launching import patients

LAYOUTS = [
    "# kept\n[columns.a]\nunit = 'x'\n\n[design]\nseed = 1\n\n[columns.b]\nunit = 'y'\n",
    "# kept\r\n[columns]\r\na = { unit = 'x' }\r\nb.unit = 'y'\r\n",
    "# kept\ncolumns.a.unit = 'x'\ndesign.seed = 1",
    "# kept\ncolumns = { a = { unit = 'x' } }\n",
    "# kept\n[columns.a.codes]\n1 = 'male'\n",
    "# kept\n",
]
PLACES = st.tuples(st.just("columns"), st.sampled_from(["a", "b", 'c."\n']), st.sampled_from(["unit", "label"]))


@pytest.mark.parametrize("text", [*LAYOUTS[:2], *(pytest.param(own, marks=pytest.mark.slow) for own in LAYOUTS[2:])])
@given(st.lists(st.tuples(PLACES, st.none() | st.text(max_size=4)), max_size=4))
def test_any_layout_takes_any_change_and_keeps_the_rest(text, changes):
    expected = Study.from_dict(tomllib.loads(text)).model_dump()
    for (section, name, key), value in changes:
        text = edited(text, {(section, name, key): value, ("design", "folds"): 3})
        expected[section].setdefault(name, {})[key] = value
        expected["design"]["folds"] = 3
    found, expected = Study.from_dict(tomllib.loads(text)), Study.from_dict(expected)
    assert "# kept" in text and found.design == expected.design
    assert all(found.column(name) == expected.column(name) for name in (*found.columns, *expected.columns))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("cuts", [-1, 37.5, 1000]),
        ("codes", {"1": "pain, severe", "2": 'a "b"'}),
        ("levels", ["none", "1,5", "007", 2]),
        ("require", True),
        ("prevalence", 0.011),
    ],
)
def test_what_a_control_shows_reads_back_as_its_value(key, value):
    assert value_of("columns", key, text_of(key, value)) == value


@pytest.mark.parametrize(("key", "text"), [("cuts", "37,5"), ("cuts", "nan"), ("prevalence", "2"), ("codes", "male")])
def test_text_that_could_be_misread_is_refused(key, text):
    with pytest.raises(PlaindxError):
        value_of("columns", key, text)


@pytest.mark.parametrize(("text", "share"), [("95%", 0.95), ("0.95", 0.95), ("1.1 %", 0.011), ("100%", 1)])
def test_a_share_may_be_typed_as_a_percentage(text, share):
    assert value_of("columns", "min_sensitivity", text) == share


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"columns": {"a.b": {"role": "target", "prevalence": 0}}}, "0 does not fit."),
        ({"columns": {"ill": {"role": "target", "horizon": 3}}}, "“Length of follow-up” and “Predict by” go together"),
        (
            {"columns": {"ill": {"role": "target", "competing": "a = 1"}}},
            "“Competing event” needs “Length of follow-up”",
        ),
        ({"columns": {"ill": {"role": "target", "threshold": 0.2, "min_sensitivity": 0.9}}}, "Both “Call a case from"),
        ({"design": {"site": "a", "patient_id": "a"}}, "'a' is both"),
    ],
)
def test_a_refused_setting_is_named_as_its_control_is(content, said):
    with pytest.raises(PlaindxError) as refusal:
        Study.from_dict(content)
    assert beside_its_control(str(refusal.value)).startswith(said)
    assert Failure.of(refusal.value).message.startswith(tuple(content))  # As for a study file with this fault.


@pytest.mark.parametrize(
    ("design", "columns", "said"),
    [
        ({"include": ["age > 200"]}, {}, "every condition of “Who is in the study”."),
        ({"holdout": "yeer > 2"}, {}, "“Holdout”: in the formula"),
        ({}, {"twice": {"formula": "agee * 2"}}, "“Formula” of twice: in the formula"),
        ({"stages": ["bedside"]}, {}, "Give columns a stage under Columns."),
        ({}, {"fever": {"levels": ["no", "high"]}}, "Add it to “Levels, lowest first”"),
        ({}, {name: {"role": "ignore"} for name in ("age", "fever")}, "the role “Finding, despite the audit”"),
    ],
)
def test_a_study_that_cannot_run_names_the_control_to_change(design, columns, said):
    study = Study(design=design, columns=columns | {"diagnosis": {"role": "target"}})
    with pytest.raises(PlaindxError) as refusal:
        prepare(patients(60).select("age", "fever", "diagnosis"), study)
    assert said in Failure.of(refusal.value).message


def test_the_readers_notes_point_to_a_control(tmp_path):
    rows = "".join(f"{age},yes,{age},caf\xe9\n" for age in range(20, 50))
    (path := tmp_path / "ward.csv").write_bytes(
        f"age,ill,days,place\n{rows}Total,,{sum(range(20, 50))},\n".encode("cp1252")
    )
    said = " ".join(on_screen(note.text) for note in source_of(path, Study()).notes)
    assert "set “Rows to drop at the end” to 0 under “Change how the file is read”" in said
    assert "with “Encoding” under “Change how the file is read”" in said
    assert "--" not in said and "[data]" not in said


def test_a_table_without_a_header_asks_for_as_many_names_as_it_has_columns(tmp_path):
    (path := tmp_path / "ward.csv").write_text("".join(f"{age},1,0\n" for age in range(20, 50)))
    with pytest.raises(PlaindxError) as question:
        source_of(path, Study())
    assert "Type its 3 column names. If a row" in Failure.of(question.value).message


def test_each_stages_model_is_offered_and_no_card_where_nothing_predicts(tmp_path):
    project = Projects(tmp_path).create("a.csv", io.BytesIO(b"a"))
    for name in ("ill/recommended", "ill/card", "ill/card-early", "ill/recommended-late", "ill/card-late", "toss/card"):
        (path := project.folder / f"results/models/{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert list(saved_models(project).values()) == [
        f"The {model} for ill{stage}" for stage in ("", ", at late") for model in ("recommended model", "report’s card")
    ]


def test_every_control_sets_a_key_of_the_study():
    study = Study.from_dict({})
    for section, fields in FIELDS.items():
        own = study.column("") if section == "columns" else getattr(study, section)
        assert fields.keys() <= type(own).model_fields.keys()


def test_only_a_card_that_was_seen_and_then_changed_counts_as_tried(tmp_path):
    project = Projects(tmp_path).create("a.csv", io.BytesIO(b"a"))
    project.change({("columns", "ill", "role"): "target", ("models", "max_lines"): 9})
    project.saw_card(project.study)
    project.change({("columns", "age", "label"): "Age"})
    assert project.study.design.variants_tried == 0
    for lines in (8, 9, 7):
        project.change({("models", "max_lines"): lines})
    assert project.study.design.variants_tried == 1


def test_a_replaced_study_is_kept(tmp_path):
    project = Projects(tmp_path).create("a.csv", io.BytesIO(b"a"))
    project.replace_study(b"# first")
    project.replace_study(b"# second")
    assert [path.read_bytes() for path in project.folder.glob("earlier/*/study.toml")] == [b"# first"]


def test_a_scores_names_and_values_stay_text_in_its_formula():
    lines = [ScoreLine('a"b', "=", "it's", "-1.5"), ScoreLine(), ScoreLine("age", "*", "", "0.1")]
    assert formula_of(lines) == """(-1.5) * ("a""b" = 'it''s') + (0.1) * "age\""""
