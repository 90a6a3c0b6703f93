"""What the workers do in a project, without a server or a browser."""

import io
import os
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.app.jobs import looking, running, shaping
from plaindx.app.jobs.table import prepared
from plaindx.app.projects import Projects
from plaindx.app.scores import ScoreLine, formula_of
from plaindx.evaluation.workshop import CardWorkshop
from plaindx.points.learn import ScoreFitter
from tests.app.launching import QUICK, patients


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Projects(tmp_path).create("cohort.csv", io.BytesIO(patients().write_csv().encode()))
    project.replace_study(f'{QUICK}\n[columns.diagnosis]\nrole = "target"\n'.encode())
    monkeypatch.chdir(project.folder)
    return project


def test_a_shaped_card_and_its_change_are_those_of_full_analyses(project):
    def analysed():
        stage = dx.analyze(project.table, project.study).targets[0].stages[0]
        return replace(stage.card, others=[], against_recommended=None), np.array(stage.score("card").fold_aucs)

    _, before = analysed()
    project.change(
        {("models", "max_lines"): 2, ("columns", "age", "cuts"): [45], ("columns", "fever", "role"): "ignore"}
    )
    workshop, (full, after) = CardWorkshop(prepared(project.study), project.study), analysed()
    assert workshop.card(quickly=True)[0] == replace(full, steering=None)
    assert workshop.against(before).estimate.value == pytest.approx((after - before).mean())
    assert workshop.card()[0] == full


def test_each_change_to_the_card_is_shown_after_one_search_in_each_fold(project, monkeypatch):
    running.analyze(project.study)
    shaping.get_ready(project.study, "diagnosis", None)
    searches, search = [], ScoreFitter.card
    monkeypatch.setattr(ScoreFitter, "card", lambda *given: searches.append(1) or search(*given))
    for name, key, value in (("age", "cuts", [45]), ("age", "require", True), ("fever", "role", "ignore")):
        project.change({("columns", name, key): value})
        assert "Your changes moved it by −0." in shaping.card(project.study, "diagnosis", None, True).html
    assert len(searches) == 3 * 4  # Three folds, and all the patients.
    assert "requiring age; given thresholds for age" in shaping.card(project.study, "diagnosis", None, False).page
    assert len(searches) == 4 * 4


def test_results_are_out_of_date_once_the_table_is_saved_again(project):
    running.analyze(project.study)
    assert not project.data_are_newer
    os.utime("results/study.toml", (1, 1))
    assert project.data_are_newer
    os.utime(project.table, (2**32, 2**32))  # From a computer whose clock is wrong.
    assert not project.data_are_newer


def test_a_project_whose_study_was_deleted_starts_again(project):
    (project.folder / "study.toml").unlink()
    assert not project.study.targets
    project.change({("columns", "fever", "role"): "target"})
    assert list(project.study.targets) == ["fever"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (("feve", "=", "yes"), "no column 'feve'. Did you mean 'fever'"),
        (("fever", "=", "yess"), "'fever', which holds no, yes"),
        (("fever", ">=", "1"), "Choose “is”"),
        (("age", "=", "old"), "'age', which holds 18 to 89"),
    ],
)
def test_a_line_that_does_not_fit_is_named_in_the_forms_words(project, line, cause):
    lines = [ScoreLine("age", ">=", "60"), ScoreLine(*line)]
    with pytest.raises(dx.PlaindxError, match=f"^Line 2: .*{cause}"):
        formula_of(lines, partial(looking.check_line, project.study))


def test_scoring_a_workbook_names_no_option_of_the_command_line(project):
    running.analyze(project.study)
    with pytest.importorskip("xlsxwriter").Workbook("new.xlsx") as book:
        patients(50).write_excel(book, "Ward")
        pl.DataFrame({"note": ["none"]}).write_excel(book, "Notes")
    project.remember(table="new.xlsx")
    said = running.predict(dx.Study(), "results/models/diagnosis/card.json")
    assert "The sheet 'Ward' was read. To read another, set “Sheet” under “Change how the file is read”" in said
