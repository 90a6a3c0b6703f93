"""From a file to a printed card and its use, in a real browser."""

import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest

import plaindx as dx
from tests.app.launching import QUICK, patients
from tests.app.steps import button, drop, enter, go, open_study, open_table, run, saved, settings

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.slow


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path()


def test_a_workbook_becomes_a_printed_card_and_the_command_repeats_it(app, open_tab, tmp_path):
    patients().write_excel(tmp_path / "ward 4.xlsx")
    page = open_tab()
    folder = open_table(page, app, tmp_path / "ward 4.xlsx")
    expect(page.locator("main")).to_contain_text("400 rows and 6 columns")
    (folder / "study.toml").write_text(QUICK)
    page.get_by_role("link", name="Next").click()
    button(page, "Predict this: diagnosis").click()
    expect(page.get_by_role("radio", name="pneumonia 161 rows")).to_be_checked()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_label("Role of antibiotics").locator(":checked")).to_have_text("Set aside")
    expect(page.get_by_label("Role of age").locator(":checked")).to_have_text("Finding")
    saved(page, lambda: page.get_by_label("Role of cough").select_option(label="Left out"))
    page.get_by_role("link", name="Next").click()
    expect(page.locator("main")).to_contain_text("'antibiotics' gives 'diagnosis' away")
    button(page, "Run the analysis").click()
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("diagnosis")
    assert downloaded(page, "Download the report").read_bytes() == (folder / "results/report.html").read_bytes()

    command = ["analyze", "ward 4.xlsx", "--study", "study.toml", "--out", str(tmp_path / "again")]
    subprocess.run([sys.executable, "-m", "plaindx", *command], cwd=folder, check=True, capture_output=True)
    assert contents(tmp_path / "again") == contents(folder / "results")

    page.get_by_role("link", name="Next").click()
    page.context.add_init_script("window.print = () => (top.printed = document.body.innerText)")
    button(page, "Print the card").click()
    expect(page.frame_locator("#printed").locator("h1")).to_contain_text("A card for diagnosis = pneumonia")
    printed = page.evaluate("top.printed")
    assert all(words in printed for words in ("age ≥", "crp ≥", "fever = yes", "For research only"))


def test_a_shaped_card_is_the_next_reports_and_its_variants_are_counted(app, open_tab, table):
    page = open_tab()
    folder = open_study(page, app, table)
    run(page)
    go(page, "Card")
    card = page.locator("#card-shown")
    button(page, "Drop fever").click()
    expect(card).to_contain_text("results of 1 earlier card")
    expect(card).not_to_contain_text("fever")
    page.get_by_role("group", name="age").get_by_label("Thresholds").fill("65")
    page.keyboard.press("Enter")
    expect(card).to_contain_text("age ≥ 65")
    page.get_by_label("Finding to require").fill("cough")
    button(page, "Require it").click()
    expect(card).to_contain_text("cough =")
    page.get_by_role("group", name="cough").get_by_label("Direction").select_option("falling")
    expect(card).to_contain_text("4 earlier cards")
    expect(card).to_contain_text("cough = no")
    button(page, "Undo: fever dropped").click()
    expect(card).to_contain_text("5 earlier cards")
    enter(page, "Most lines", "3")
    expect(card).to_contain_text("6 earlier cards")
    expect(card).to_contain_text("Your changes moved it by −0.")
    shaped = card.locator("table").all_inner_texts()

    go(page, "Use")
    expect(page.locator("main")).to_contain_text("The settings or the data have changed")
    go(page, "Card")
    button(page, "Update the report").click()
    expect(page.frame_locator("iframe").locator("main")).to_contain_text("after seeing the results of 6 earlier cards")
    assert len(dx.load_results(folder / "results").targets[0].stages[0].card.lines) == 3
    go(page, "Card")
    expect(card).not_to_contain_text("The report’s card")
    assert card.locator("table").all_inner_texts() == shaped
    assert settings(folder)["design"]["variants_tried"] == 6


def test_a_card_that_rests_on_a_leak_or_on_chance_says_so(app, open_tab, table):
    page = open_tab()
    folder = open_study(page, app, table)
    run(page)
    go(page, "Audit")
    saved(page, button(page, "Use 'antibiotics' as a finding").click)
    go(page, "Card")
    expect(page.locator("#card-shown .warning")).to_contain_text("antibiotics")
    assert 'class="warning"' in downloaded(page, "Download").read_text(encoding="utf-8")

    go(page, "Columns")
    for name in ("antibiotics", "age", "crp", "fever"):
        saved(page, lambda name=name: page.get_by_label(f"Role of {name}").select_option("ignore"))
    go(page, "Card")
    expect(page.get_by_role("alert")).to_contain_text("not reliably better than chance")
    expect(button(page, "Print the card")).to_have_count(0)
    tried = settings(folder)["design"]["variants_tried"]
    for name in ("age", "crp", "fever"):
        saved(page, button(page, f"Undo: {name} dropped").click)
    expect(page.locator("#card-shown")).to_contain_text("fever = yes")
    assert settings(folder)["design"]["variants_tried"] == tried + 3  # The card that was refused counts too.


def test_another_outcome_keeps_the_earlier_results(app, open_tab, table):
    page = open_tab()
    folder = open_study(page, app, table)
    run(page)
    first = contents(folder / "results")
    go(page, "Outcome")
    saved(page, button(page, "Leave it out: diagnosis").click)
    saved(page, button(page, "Predict this: fever").click)
    go(page, "Card")
    expect(page.get_by_role("alert")).to_contain_text("Update the report first")
    run(page)
    assert dx.load_results(folder / "results").targets[0].name == "fever"
    assert contents(folder / "earlier/results") == first


def test_a_model_is_taken_away_and_used(app, open_tab, table, tmp_path):
    (new := patients(200, seed=1)).write_csv(other := tmp_path / "other.csv")
    page = open_tab()
    folder = open_study(page, app, table)
    run(page)
    page.get_by_text("Model and more").click()
    model = downloaded(page, "The recommended model")
    assert "results/results.json" in zipfile.ZipFile(downloaded(page, "All results")).namelist()
    page.get_by_role("link", name="Manuscript").click()
    assert "word/document.xml" in zipfile.ZipFile(downloaded(page, "Download for Word")).namelist()

    go(page, "Use")
    drop(page, "Add a model file", other)
    expect(page.get_by_role("alert")).to_contain_text("other.csv")
    (tmp_path / "theirs.json").write_bytes(model.read_bytes())
    drop(page, "Add a model file", tmp_path / "theirs.json")
    page.wait_for_url("**/use?model=**")
    drop(page, "Score new patients", other)
    scored = pl.read_csv(downloaded(page, "Download the predictions"))
    assert scored["prediction"].to_list() == dx.load_model(model).predict(new).tolist()

    go(page, "Use")
    coded = new.with_columns(lungs=(pl.col("diagnosis") == "pneumonia").cast(int)).drop("diagnosis")
    coded.rename({"age": "years"}).write_csv(other)
    drop(page, "Validate on another cohort", other)
    expect(page.get_by_role("alert")).not_to_contain_text("study")
    for name, theirs, codes in (("diagnosis", "lungs", "1 = pneumonia, 0 = no pneumonia"), ("age", "years", "")):
        expect(page.get_by_role("alert")).to_contain_text(f"'{name}'")
        for label, text in (("The model’s column", name), ("Its name in", theirs), ("Its codes in", codes)):
            page.get_by_label(label).fill(text)
        button(page, "Match them").click()
    expect(page.frame_locator("iframe").locator("main")).to_contain_text("AUC")
    assert dx.load_results(folder / "uses/validate-other/results").auc == dx.validate(model, new).auc
    adjusted = dx.load_model(downloaded(page, "Download the adjusted model"))
    assert adjusted.calibration == dx.validate(model, new).adjusted.calibration
    page.get_by_role("link", name="Use the adjusted model").click()
    expect(page.get_by_label("Model", exact=True).locator(":checked")).to_contain_text("adjusted to other.csv")
    button(page, "Delete predict-other").click()
    expect(page.get_by_role("link", name="Predictions for")).to_have_count(0)
    assert [path.name for path in (folder / "uses").iterdir()] == ["validate-other"]


def test_a_published_score_is_entered_line_by_line(app, open_tab, table):
    page = open_tab()
    folder = open_study(page, app, table)
    go(page, "Use")
    page.get_by_role("link", name="Enter a score").click()
    for place, (column, test, value, points) in enumerate([("age", "≥", "65", "2"), ("fever", "is", "yes", "x")]):
        line = page.locator("#lines tr").nth(place)
        line.get_by_label("Test").select_option(label=test)
        for label, text in (("Finding", column), ("Value", value), ("Points", points)):
            line.get_by_label(label).fill(text)
    button(page, "Check the score").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 2: 'x' is not a number")
    page.reload()
    page.get_by_label("Points").nth(1).fill("1")
    button(page, "Check the score").click()
    expect(page.frame_locator("iframe").locator("main")).to_contain_text("Published score")
    by_hand = patients().with_columns(total=2 * (pl.col("age") >= 65) + (pl.col("fever") == "yes"))
    (index,) = folder.glob("checks/*/results.json")
    assert json.loads(index.read_bytes())["auc"] == dx.check(by_hand, target="diagnosis", score="total").auc
