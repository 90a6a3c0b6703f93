"""The rules' part of the document, and its search in a browser."""

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.analysis.rules import analyze_rules
from plaindx.document.blocks import Paragraph, plain, walk
from plaindx.document.names import Names
from plaindx.document.rules import best_rules
from plaindx.document.rules_methods import rules_methods
from plaindx.report.html import render
from plaindx.rules import short_list
from tests.report.conftest import open_page  # noqa: F401
from tests.report.test_browser import chromium_only

STUDY = dx.Study.from_dict(
    {
        "columns": {
            "DM": {"label": "Diabetes <b>mellitus", "codes": {0: "absent", 1: "present"}},
            "age": {"label": "Age", "unit": "years"},
            "LAD": {"role": "target"},
        }
    }
)


def patients(n_rows=600):
    random = np.random.default_rng(0)
    x = {name: random.integers(0, 2, n_rows) for name in ("DM", "GDM", "smoker", "HTN")}
    x["age"] = random.integers(30, 90, n_rows)
    risk = 0.05 + 0.4 * x["DM"] + 0.25 * (x["age"] >= 60) + 0.25 * x["GDM"]
    return pl.DataFrame(x | {"LAD": np.where(random.random(n_rows) < risk, "Abnormal", "Normal")})


@pytest.fixture(scope="module")
def results():
    return analyze_rules(patients(), STUDY)


@pytest.fixture
def page(results, open_page):  # noqa: F811
    return open_page(render(results))


def ranks(page):
    return [int(text) for text in page.locator("#rule-table tr:visible .rank").all_text_contents()]


def having(results, *conditions):
    sides = results.short_list.select("rank", sides=pl.concat_str("antecedents", "consequents", separator=" & "))
    return [rank for rank, text in sides.rows() if set(conditions) <= set(text.split(" & "))]


def test_rules_csv_has_the_librarys_short_list(results):
    assert results.short_list.drop("rank").equals(short_list(patients(), STUDY).to_polars())


def test_rules_are_worded_with_labels_codes_and_units(results):
    text = " ".join(plain(b.text) for b in walk(best_rules(results, Names(STUDY))) if isinstance(b, Paragraph))
    assert "If Diabetes <b>mellitus = present, then LAD = Abnormal." in text
    assert " years, then" in text


def test_repeat_visits_are_called_rows():
    study = STUDY.updated(patient_id="id")
    found = analyze_rules(patients().with_row_index("id")[np.arange(600).repeat(2)], study)
    records = [plain(b.text) for b in walk(best_rules(found, Names(study))) if isinstance(b, Paragraph)][1::2]
    assert records
    assert all(" rows (" in record for record in records)
    assert "1,200 rows" in repr(found.all_rules)


def test_the_methods_name_their_sources(results):
    text = plain(rules_methods(results, Names(STUDY)))
    assert "Webb’s test" in text
    assert "Genovese, Roeder and Wasserman" in text
    assert "q-value" not in render(results)


def test_a_search_matches_whole_conditions_and_labels(results, page):
    page.get_by_role("button", name="Show all").click()
    with_diabetes = sorted(having(results, "DM = absent") + having(results, "DM = present"))
    for query, expected in {
        "DM = 0": having(results, "DM = absent"),
        "dm=present": having(results, "DM = present"),
        "mellitus = 1": having(results, "DM = present"),
        "LAD = Normal": having(results, "LAD = Normal"),
        "normal": having(results, "LAD = Normal"),
        "diabetes": with_diabetes,
        "if DM = 1 and GDM = 1 then abn": having(results, "DM = present", "GDM = 1", "LAD = Abnormal"),
        "DM == 1 GDM = 1": having(results, "DM = present", "GDM = 1"),
        "age >=": results.short_list.filter(pl.col("antecedents").str.contains("age >="))["rank"].to_list(),
    }.items():
        page.locator("[name=search]").fill(query)
        assert 0 < len(expected) < len(results.short_list), query
        assert ranks(page) == expected, query
    page.locator("[name=search]").fill("DM = 2 (")
    assert ranks(page) == []


def test_believed_rules_can_be_kept_sorted_and_printed(results, page):
    assert ranks(page) == list(range(1, 9))
    page.get_by_role("button", name="Show all").click()
    page.locator("label", has_text="Evidence any").locator("select").select_option(label="confirmed or likely")
    page.locator("[name=sort]").select_option(label="lift")
    believed = results.short_list.filter(pl.col("evidence") != "exploratory")
    page.emulate_media(media="print")
    assert ranks(page) == believed.sort("lift", descending=True, maintain_order=True)["rank"].to_list()
    assert "Evidence: confirmed or likely. Sort by: lift." in page.locator("#rule-status").inner_text()


@chromium_only
def test_after_back_the_table_matches_its_controls(results, page):
    page.locator("[name=search]").fill("DM = 0")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("() => document.getElementById('rule-status').textContent.includes('Search: DM = 0')")
    assert page.locator("[name=search]").input_value() == "DM = 0"
    assert ranks(page) == having(results, "DM = absent")[:8]


@chromium_only
def test_every_rule_shows_without_javascript(results, open_page):  # noqa: F811
    assert len(ranks(open_page(render(results), java_script_enabled=False))) == len(results.short_list)


def test_a_case_control_samples_shares_are_not_given_as_risks():
    study = dx.Study.from_dict({"columns": {"LAD": {"role": "target", "prevalence": 0.02}}})
    blocks = walk(best_rules(analyze_rules(patients(), study), Names(study)))
    records = [plain(block.text) for block in blocks if isinstance(block, Paragraph)][1::2]
    assert records
    assert all("at the true share of cases" in record for record in records)
    assert any("against 2% overall" in record or "against 98% overall" in record for record in records)
