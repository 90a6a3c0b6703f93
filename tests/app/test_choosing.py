"""Opening files and choosing settings, in a real browser."""

import numpy as np
import polars as pl
import pytest

from tests.app.launching import App, patients
from tests.app.steps import button, drop, enter, go, open_study, open_table, run, saved, settings

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

HOSTILE = "<img src=x onerror=alert(1)>\"'{{7*7}}"
BY_HAND = """\
# Agreed with the statistician.
[columns.diagnosis]
role = 'target'  # by X-ray

[rules]
max_items = 3

[columns.age]
cuts = [ 40, 60 ]
"""


def select(page, *names):
    for name in names:
        page.get_by_label(name, exact=True).check()
    page.locator("#editor:not([inert]) #edit-role").wait_for()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("empty.csv", b"", "empty"), ("scan.csv", b"%PDF-1.4", "Its content is not"), ("cut.xlsx", b"PK\3\4", "damaged")],
)
@pytest.mark.slow
def test_a_bad_file_shows_its_cause(app, open_tab, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    open_table(page := open_tab(), app, tmp_path / name)
    expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.get_by_role("alert")).to_contain_text(cause)


@pytest.mark.slow
def test_an_ambiguous_number_is_a_question_whose_answer_can_be_undone(app, open_tab, tmp_path):
    (tmp_path / "counts.tsv").write_text("cells\till\n" + "".join(f"{n},250\t{n % 2}\n" for n in range(1, 30)))
    folder = open_table(page := open_tab(), app, tmp_path / "counts.tsv")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    button(page, "Comma: 1,5").click()
    expect(page.get_by_role("cell", name="2.25")).to_be_visible()
    assert settings(folder)["data"] == {"decimal": {"cells": ","}}
    button(page, "Undo: Decimal mark").click()
    button(page, "Point: 1.5").click()
    expect(page.get_by_role("cell", name="2250")).to_be_visible()


@pytest.mark.slow
def test_two_sheets_are_a_question(app, open_tab, tmp_path):
    with pytest.importorskip("xlsxwriter").Workbook(tmp_path / "years.xlsx") as book:
        patients(60).write_excel(book, "2023")
        patients(50).write_excel(book, "2024")
    open_table(page := open_tab(), app, tmp_path / "years.xlsx")
    button(page, "2024").click()
    expect(page.locator("main")).to_contain_text("50 rows")


@pytest.mark.slow
def test_a_dropped_file_is_opened(app, open_tab):
    page = open_tab()
    files = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'dropped.csv')); return t; }",
        patients(30).write_csv(),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    expect(page.locator("main")).to_contain_text("dropped.csv: 30 rows")


@pytest.mark.slow
def test_a_demo_is_called_simulated_and_can_be_deleted_with_its_data(app, open_tab):
    button(page := open_tab(), "Heart disease").click()
    expect(page.locator("main")).to_contain_text("simulated-heart.csv: 655 rows")
    page.get_by_role("link", name="plaindx").click()
    button(page, "Delete simulated-heart").click()
    expect(page.get_by_role("link", name="simulated-heart")).to_have_count(0)
    assert not (app.root / "simulated-heart").exists()


@pytest.mark.slow
def test_a_study_written_by_hand_loses_nothing(app, open_tab, table, tmp_path):
    folder = open_table(page := open_tab(), app, table)
    page.get_by_text("Add a study file").click()
    (study := tmp_path / "mine.toml").write_text("[columns.age]\ncutz = 1")
    drop(page, "Study file", study)
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'cuts'?")
    study.write_text(BY_HAND)
    saved(page, lambda: drop(page, "Study file", study))
    go(page, "Columns")
    select(page, "age")
    expect(page.get_by_label("Cuts")).to_have_value("40, 60")
    enter(page, "Unit", "years")
    enter(page, "Cuts", "60, 40")
    expect(page.get_by_role("alert")).to_contain_text("increasing order")
    assert (folder / "study.toml").read_text() == BY_HAND + 'unit = "years"\n'


@pytest.mark.slow
def test_a_redcap_dictionary_gives_labels_and_codes(app, open_tab, tmp_path):
    (tmp_path / "export.csv").write_text("record_id,sex\n" + "".join(f"{n},{1 + n % 2}\n" for n in range(30)))
    fields = ["Variable / Field Name,Form,Section,Type,Label,Choices,Note,Check,Min,Max,Identifier?"]
    fields += ["record_id,a,,text,Record,,,,,,", 'sex,a,,radio,Sex at birth,"1, male | 2, female",,,,,']
    (tmp_path / "fields.csv").write_text("\n".join(fields))
    open_table(page := open_tab(), app, tmp_path / "export.csv")
    page.get_by_text("Add a study file").click()
    saved(page, lambda: drop(page, "A CSV file, for labels", tmp_path / "fields.csv"))
    go(page, "Columns")
    expect(page.get_by_role("row", name="Sex at birth")).to_contain_text("female")


@pytest.mark.slow
def test_a_formula_is_checked_before_it_is_kept(app, open_tab, table):
    folder = open_study(page := open_tab(), app, table)
    go(page, "Columns")
    page.get_by_text("Add a column from a formula").click()
    page.get_by_label("Name of the new column").fill("months")
    enter(page, "Its formula", "agee * 12")
    expect(page.get_by_role("alert")).to_contain_text("'age'")
    assert "months" not in settings(folder)["columns"]
    enter(page, "Its formula", "age * 12")
    expect(page.get_by_role("row", name="months")).to_contain_text("216 to 1,068")


@pytest.mark.slow
def test_two_tabs_and_a_reload_lose_no_setting(app, open_tab, table):
    folder = open_study(first := open_tab(), app, table)
    go(first, "Columns")
    second = open_tab(first.url)
    select(first, "age", "crp")
    select(second, "age")
    enter(first, "Stage", "bedside")
    enter(second, "Unit", "years")
    second.get_by_label("Label", exact=True).fill("Age at admission")
    second.reload()
    second.wait_for_timeout(500)
    second.reload()
    expect(second.get_by_role("row", name="age bedside")).to_contain_text("Age at admission")
    assert settings(folder)["design"]["stages"] == ["bedside"]
    assert settings(folder)["columns"]["age"] == {"stage": "bedside", "unit": "years", "label": "Age at admission"}


@pytest.mark.slow
def test_many_of_5000_columns_are_found_and_set_at_once(app, open_tab, tmp_path):
    wide = pl.DataFrame(np.random.default_rng(0).random((20, 5000)).round(2), [f"gene_{n}" for n in range(5000)])
    wide.write_csv(tmp_path / "wide.csv")
    folder = open_table(page := open_tab(), app, tmp_path / "wide.csv")
    go(page, "Columns")
    expect(page.locator("main")).to_contain_text("1 to 100 of 5,000")
    page.get_by_label("Search").fill("gene_4")
    select(page, "Select all 1,111 columns that match")
    saved(page, lambda: page.get_by_label("Role", exact=True).select_option("ignore"))
    button(page, "Next").click()
    expect(page.get_by_label("Role of gene_499", exact=True)).to_have_value("ignore")
    assert settings(folder)["columns"] == {name: {"role": "ignore"} for name in wide.columns if "gene_4" in name}


@pytest.mark.slow
def test_hostile_names_stay_text_and_every_control_has_a_label(app, open_tab, tmp_path):
    table = patients().rename({"fever": HOSTILE}).with_columns(pl.col("diagnosis") + HOSTILE)
    table.write_csv(path := tmp_path / "a&b #1 %2e 'µ'.csv")
    folder = open_study(page := open_tab(), app, path)
    run(page)
    for step in ("Table", "Outcome", "Columns", "Audit", "Report", "Use", "Card"):
        go(page, step)
        page.locator("main:not(:has(#busy))").wait_for()
        assert page.locator("img").count() == 0
        assert not page.locator("input:not([type=hidden]), select").evaluate_all(
            "all => all.filter(control => !control.labels.length && !control.ariaLabel).map(c => c.outerHTML)"
        )
    saved(page, button(page, f"Drop {HOSTILE}").click)
    assert settings(folder)["columns"][HOSTILE] == {"role": "ignore"}


@pytest.mark.slow
def test_the_keyboard_alone_chooses_an_outcome_and_keeps_its_place(app, open_tab, table):
    folder = open_table(page := open_tab(), app, table)

    def tab_to(name):
        for _ in range(60):
            page.keyboard.press("Tab")
            if (
                page.evaluate("(e => e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText)(document.activeElement)")
                == name
            ):
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("Next: what to predict")
    page.keyboard.press("Enter")
    page.get_by_label("Search").wait_for()
    tab_to("Predict this: diagnosis")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Next")).to_be_focused()
    page.keyboard.press("Enter")
    page.locator("#editor h2").wait_for()
    tab_to("age")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Role", exact=True)).to_be_focused()
    tab_to("Label")
    for key in (*"Age", "Tab", *"years", "Tab"):
        page.keyboard.press(key, delay=60)
    expect(page.get_by_role("row", name="age")).to_contain_text("89 years")
    expect(page.get_by_label("Cuts")).to_be_focused()
    assert settings(folder)["columns"]["age"] == {"label": "Age", "unit": "years"}


@pytest.mark.slow
def test_a_run_can_fail_or_be_cancelled_and_the_next_one_works(app, open_tab, table):
    folder = open_study(page := open_tab(), app, table)
    quick = (folder / "study.toml").read_text()
    (folder / "study.toml").write_text(quick.replace('"points"', '"oracle"'))
    go(page, "Report")
    button(page, "Run the analysis").click()
    expect(page.get_by_role("alert")).to_contain_text("oracle")
    (folder / "study.toml").write_text(quick.replace("repeats = 1", "repeats = 1000"))
    button(page, "Run the analysis").click()
    expect(page.locator("#steps")).to_contain_text("Comparing models")
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    assert not (folder / "results").exists()
    (folder / "study.toml").write_text(quick)
    run(page)


@pytest.mark.slow
def test_a_killed_server_loses_no_setting_and_quit_stops_the_next(open_tab, table, tmp_path, request):
    request.addfinalizer((killed := App(tmp_path / "projects")).kill)
    open_table(page := open_tab(killed.address), killed, table)
    go(page, "Outcome")
    saved(page, button(page, "Predict this: fever").click)
    killed.kill()
    button(page, "Predict this: cough").click()
    expect(page.locator("#offline")).to_be_visible()

    request.addfinalizer((again := App(tmp_path / "projects")).kill)
    page = open_tab(again.address)
    page.get_by_role("link", name="cohort").click()
    go(page, "Outcome")
    expect(page.get_by_role("heading", name="fever")).to_be_visible()
    button(page, "Quit").click()
    expect(page.locator("h1")).to_have_text("plaindx has stopped")
    assert again.process.wait(30) == 0
