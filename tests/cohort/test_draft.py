import re
import tomllib

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from plaindx import Study
from plaindx.cohort.draft import draft_study
from plaindx.cohort.prepare import prepare
from tests.cohort.tables import is_ill, patients, with_columns

TABLE = patients(100)
CHOICES = {"max_items": 4, "min_support": 0.05}


def loaded(text):
    return Study.from_dict(tomllib.loads(text))


def test_a_draft_changes_nothing_and_shows_no_name():
    table = with_columns(TABLE, surname=[f"Zq{k}" for k in range(100)], leak=is_ill(TABLE), mrn=[*range(50)] * 2)
    study = Study().updated(target=["ill", "sex"], ignore="weight", seed=3)
    before = prepare(table, study)
    text = draft_study(before, study, CHOICES)
    draft = loaded(text)
    after = prepare(table, draft)
    assert (after.findings, after.inferred, list(after.targets)) == (before.findings, before.inferred, ["ill", "sex"])
    assert (draft.design, draft.rules, set(draft.columns)) == (study.design, study.rules, set(table.columns))
    assert all(draft.column(name) == study.column(name) for name in table.columns)
    assert "Zq" not in text


def test_suggestions_can_be_taken_up():
    table, study = with_columns(TABLE, leak=is_ill(TABLE)), Study().updated(target="ill")
    text = draft_study(prepare(table, study), study, CHOICES)
    taken = loaded(
        re.sub(
            r"^# (cuts|role|positive|max_items|min_lift|seed|max_depth|min_sensitivity|stages) ",
            r"\1 ",
            text,
            flags=re.M,
        )
    )
    assert (len(taken.column("age").cuts), taken.rules.max_items) == (2, 4)
    assert (taken.column("leak").role, taken.column("ill").positive) == ("predictor", ("yes",))


def test_the_table_calls_for_keys_that_run():
    rng = np.random.default_rng(0)
    table = with_columns(
        patients(),
        height=rng.normal(170, 8, 300).round(),
        smoker=rng.integers(0, 2, 300),
        year=rng.integers(2010, 2022, 300),
        futime=rng.integers(1, 900, 300),
    )
    study, keys = Study().updated(target="ill"), r"include|holdout|subgroups|time|horizon|codes|formula|unit"
    assert not re.search("^# (holdout|time|codes|formula) ", draft_study(prepare(TABLE, study), study, {}), re.M)
    text = draft_study(prepare(table, study), study, CHOICES)
    taken = prepare(table, loaded(re.sub(rf"^# (({keys}) |\[)", r"\1", text, flags=re.M)))
    assert taken.cohort["smoker"].levels == ("no", "yes")
    assert 20 < np.median(taken.cohort["BMI"].numbers) < 30
    assert (list(taken.subgroups), list(taken.follow_up)) == (["sex"], ["ill"])
    years = table["year"].to_numpy()
    assert years[taken.held_out.cohort.positions].min() > years[taken.cohort.positions].max()


@given(st.text(min_size=1).map("x{}".format) | st.sampled_from(['a"b', "a\nb = 1", "a.b", "µ\u2028#", "\x7f", "]\\"]))
def test_odd_names_and_levels_stay_text(text):
    table = pl.DataFrame([*TABLE.select("ill", "age"), pl.Series(text, [f"a{text}\nb", "c"] * 50)])
    study = Study().updated(target="ill")
    draft = draft_study(prepare(table, study, labels={text: text}), study, CHOICES)
    assert list(loaded(draft).columns) == table.columns
