"""The page in a browser. `open_page` fails a test on any console message or network request."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import plaindx as dx
from plaindx.document.blocks import Document, Link, Paragraph, Row, Section, Table
from plaindx.document.paper_card import card_page
from plaindx.document.task import tasks_of
from plaindx.report.html import render
from plaindx.report.notebook import model_html, results_html
from plaindx.results.reasons import Doubt
from tests.conftest import BROWSER
from tests.report.cohorts import DOLLARS, FORMULA, ILL, QUOTE, SCRIPT, TARGET, model_named

chromium_only = pytest.mark.skipif(
    "firefox" in BROWSER, reason="Firefox's driver cannot print, download or stop scripts"
)
UNFOLD = "document.querySelectorAll('details').forEach(section => (section.open = true))"

pytestmark = pytest.mark.slow


def test_every_report_loads_cleanly_and_fits_a_phone(any_results, open_page):
    page = open_page(render(any_results), viewport={"width": 390, "height": 800})
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert TARGET in page.locator("h1").inner_text()
    assert page.locator("img").count() == 0
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_the_policy_forbids_requests_and_other_scripts(rules_only, open_page):
    page = open_page(render(rules_only))
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    allowed = {source for directive in policy.split(";") for source in directive.split()[1:]}
    assert policy.startswith("default-src 'none'")
    assert {source for source in allowed if "sha256-" not in source} == {"'none'", "'unsafe-inline'", "data:"}
    assert "script-src 'sha256-" in policy


@chromium_only
def test_a_figure_is_saved_as_a_file_that_stands_alone(analysis, open_page):
    page = open_page(render(analysis))
    page.evaluate(UNFOLD)
    with page.expect_download() as download:
        page.locator("button[data-file='dependence.svg']").click()
    root = ElementTree.parse(download.value.path()).getroot()
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert SCRIPT in set(root.itertext())


@pytest.mark.parametrize("fixture", ["analysis", "many_classes"])
def test_no_label_is_cut_off(request, fixture, open_page):
    page = open_page(render(request.getfixturevalue(fixture)))
    page.evaluate(UNFOLD)
    outside = """[...document.querySelectorAll("svg text")].filter(text => {
      const [own, all] = [text, text.ownerSVGElement].map(element => element.getBoundingClientRect());
      const margins = [own.left - all.left, all.right - own.right, own.top - all.top, all.bottom - own.bottom];
      return own.width && Math.min(...margins) < -1;
    }).map(text => text.textContent)"""
    assert page.evaluate(outside) == []


def test_a_notebook_keeps_its_own_styles(analysis, open_page):
    own = "<!DOCTYPE html><meta charset=utf-8><table id=own><tr><th>a<td class='note'><small>b</small></table>"
    styles = """[document.body, ...document.querySelectorAll("#own, #own *")].map(element => {
      const style = getComputedStyle(element);
      return [style.color, style.font, style.padding, style.border, style.textAlign, style.display];
    })"""
    before, predictor = open_page(own).evaluate(styles), model_named(analysis, "points")
    page = open_page(own + model_html(predictor.model, predictor.target.classes) + results_html(analysis))
    assert page.evaluate(styles) == before
    assert page.locator(".plaindx .row").first.evaluate("row => getComputedStyle(row).display") == "flex"
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Methods").click()
    assert frame.get_by_text("For you to add").is_visible()


def test_names_stay_text(analysis, open_page):
    page = open_page(render(analysis))
    names = page.locator("#table-1 tbody th").all_text_contents()
    drawn = page.locator("svg text").all_text_contents()
    for name in (SCRIPT, FORMULA, QUOTE, DOLLARS):
        assert name in names
        assert name in drawn
    assert f"{TARGET} = {ILL}" in page.locator("#verdict h3").first.inner_text()


@chromium_only
def test_all_can_be_read_without_javascript(analysis, open_page):
    page = open_page(render(analysis), java_script_enabled=False)
    assert page.locator("#card").is_visible()
    assert page.locator("#roc svg").is_visible()
    assert page.locator("button:visible, form:visible").count() == 0


def test_a_link_unfolds_what_it_leads_to(open_page):
    hidden = Section("outer", "Outer", [Section("inner", "Inner", [Paragraph("Found")], "folded")], "folded")
    page = open_page(render(Document("Title", [], [Section("all", "All", [Paragraph(Link("Go", "inner")), hidden])])))
    assert not page.get_by_text("Found").is_visible()
    page.get_by_role("link", name="Go").click()
    assert page.get_by_text("Found").is_visible()


def test_a_phone_shows_levels_with_their_figures_and_drawings_unshrunk(analysis, open_page):
    page = open_page(render(analysis), viewport={"width": 390, "height": 800})
    page.evaluate(UNFOLD)
    level, *figures = (cell.bounding_box() for cell in page.locator("#table-1 .member").first.locator("> *").all())
    assert level["x"] >= 0
    assert figures[0]["x"] + figures[0]["width"] <= 390
    sizes = """[...document.querySelectorAll("svg text")].map(text => {
      const scale = text.getScreenCTM();
      return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
    })"""
    assert min(page.evaluate(sizes)) >= 11


def printed(page):
    """The text of each sheet of A4."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    done = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(format="A4"), capture_output=True, check=True)
    return done.stdout.decode().split("\f")[:-1]


@chromium_only
def test_print_has_what_is_open(analysis, open_page):
    page = open_page(render(analysis))
    assert "The models compared" not in "".join(printed(page))
    page.locator("#comparison > summary").click()
    assert "Performance of each model" in "".join(printed(page))


@chromium_only
def test_a_continued_table_repeats_its_headings(open_page):
    table = Table("long", "Long", ["Heading"], [Row([str(number)]) for number in range(150)])
    sheets = printed(open_page(render(Document("Title", [], [Section("all", "All", [table])]))))
    assert len(sheets) > 1
    assert all("Heading" in sheet for sheet in sheets)


@chromium_only
def test_the_coronary_report_takes_at_most_eight_pages(data, open_page):
    results = dx.analyze(data / "coronary/z-alizadeh-sani.xlsx", target="Cath", ignore=["LAD", "LCX", "RCA"])
    assert len(printed(open_page(render(results)))) <= 8


@chromium_only
def test_the_ward_card_prints_on_one_page(staged, open_page):
    study = staged.study.model_copy(update={"design": staged.study.design.model_copy(update={"variants_tried": 3})})
    task = tasks_of(replace(staged, study=study))[-1]
    task = replace(task, stage=replace(task.stage, doubts=[Doubt("doubted_columns", task.stage.columns[:2])]))
    (sheet,) = printed(open_page(render(card_page(task, task.stage.card))))
    for words in (
        "3 earlier cards",
        "by total",
        "unknown",
        "zones of risk",
        "“laboratory”",
        "Sensitivity",
        "not a medical device",
    ):
        assert words in sheet
