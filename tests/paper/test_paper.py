import csv
import io
import json
import re
import shutil
import subprocess
import zipfile

import docx
import polars as pl
import pytest
from PIL import Image

import plaindx as dx
from plaindx.analysis.paper import paper
from plaindx.document.blocks import Document, Row, Section, Table, plain, walk
from plaindx.document.manuscript import manuscript as draft
from plaindx.document.task import tasks_of
from plaindx.document.tripod import ITEMS
from plaindx.errors import PlaindxError
from plaindx.report.word import word_file
from tests.cohorts import quick, ward
from tests.report.cohorts import FORMULA, MARKUP, SCRIPT


def manuscript(folder):
    return docx.Document(folder / "paper/manuscript.docx")


def text_of(folder):
    return "\n".join(paragraph.text for paragraph in manuscript(folder).paragraphs)


def tables_of(folder):
    """Each native table's cells, by its caption."""
    file = manuscript(folder)
    captions = [own.text for own in file.paragraphs if own.style.name == "Caption"]
    cells = ([[cell.text.replace("\n", " ") for cell in row.cells] for row in table.rows] for table in file.tables)
    return dict(zip(captions, cells, strict=True))


def table_named(folder, words):
    return next(rows for caption, rows in tables_of(folder).items() if words in caption)


def test_every_table_and_figure_is_numbered_and_has_its_files(any_folder):
    out, text = any_folder / "paper", text_of(any_folder)
    for caption, cells in tables_of(any_folder).items():
        (path,) = (out / "tables").glob(f"table-{caption.split()[1].rstrip('.').lower()}-*.csv")
        saved = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
        assert [[cell.removeprefix("'").replace("\x1b", "\ufffd") for cell in row] for row in saved[1:]] == cells[1:]
    numbers = re.findall(r"^Figure (S?\d+)\. ", text, re.M)
    assert len(numbers) == len(manuscript(any_folder).inline_shapes) == len(list(out.glob("figures/*.svg"))) > 0
    for number in numbers:
        (path,) = (out / "figures").glob(f"figure-{number.lower()}-*.png")
        assert round(Image.open(path).info["dpi"][0]) == 300
    assert next(iter(tables_of(any_folder))).startswith("Table 1. The patients by")


def test_the_main_text_has_few_tables_and_figures_and_cites_every_one_in_order(any_folder):
    text = text_of(any_folder)
    caption = r"^(Table|Figure) (S?\d+)\. .*"
    main = text.partition("\nSupplement\n")[0]
    assert 3 <= len(re.findall(caption, main, re.M)) <= 6
    cited = []
    for kind, s, first, last in re.findall(
        r"(Table|Figure)s? (S?)(\d+)(?: (?:to|and) S?(\d+))?", re.sub(caption, "", main, flags=re.M)
    ):
        cited += [(kind, f"{s}{number}") for number in range(int(first), int(last or first) + 1)]

    def by_series(labels):
        return sorted(labels, key=lambda own: (own[0], own[1].startswith("S")))

    assert by_series(cited) == by_series(re.findall(caption, text, re.M))


@pytest.mark.slow
def test_a_long_table_of_patients_keeps_age_and_the_models_findings_and_stands_whole_in_the_supplement():
    table = ward(300)
    spare = {f"spare{at}": pl.Series(["a", "b", "c"] * 100).shuffle(at) for at in range(12)}
    results = dx.analyze(table.with_columns(**spare, Gender=spare["spare0"].shuffle(99)), quick("ill"))
    (task,) = tasks_of(results)
    tables = [own for own in walk(draft(results).sections) if isinstance(own, Table) and own.name.endswith("patients")]
    short, whole = ({plain(row.cells[0]) for row in own.rows if row.style == "group"} for own in tables)
    assert [own.name for own in tables] == ["table-1-patients", "table-s1-patients"]
    assert {"Gender", *(own.column for own in task.stage.reliance)} <= short < whole
    assert set(spare) <= whole


def test_every_card_warns_against_a_total_of_mostly_unknown_findings(written):
    for run in ("analysis", "withheld"):
        for page in ("results/report.html", "paper/card.html"):
            assert "Do not use the total if most" in (written(run) / page).read_text(encoding="utf-8")


def test_citations_and_references_match(any_folder):
    text = text_of(any_folder)
    listed = re.findall(r"^(\d+)\. ", text.partition("\nReferences\n")[2], re.M)
    assert list(dict.fromkeys(re.findall(r"\xa0\[(\d+)\]", text))) == listed == [str(n + 1) for n in range(len(listed))]


def test_the_checklist_points_to_what_is_there_and_each_open_item_has_a_marked_gap(any_folder):
    rows, text = table_named(any_folder, "TRIPOD+AI")[1:], text_of(any_folder)
    marked = " ".join(
        run.text for own in manuscript(any_folder).paragraphs for run in own.runs if run.font.highlight_color
    )
    assert len(rows) == len(ITEMS) == 52
    assert {number for number, _, where in rows if "[to " in where} == set(re.findall(r"TRIPOD\+AI (\w+)\)", marked))
    for _, _, where in rows:
        for place in where.partition(" [")[0].split("; ") if where != "Does not apply" else ():
            assert place == "Title" or re.search(rf"^{place}(\. |$)", text, re.M)


def test_its_numbers_are_those_of_results_json(written):
    folder = written("analysis")
    (target,) = json.loads((folder / "results/results.json").read_text(encoding="utf-8"))["targets"]
    (stage,) = target["stages"]
    auc, cases = stage["metrics"]["auc"], stage["metrics"]["per_class"][target["positive"]]
    abstract = text_of(folder).partition("\nIntroduction\n")[0]
    assert f"Of 300 patients, {(n := target['class_counts'][target['positive']])} ({n / 300:.0%}) had" in abstract
    assert "AUC was {value:.2f} (95% CI {low:.2f} to {high:.2f})".format(**auc) in abstract
    measures = {name: value for name, value, _ in table_named(folder, ". Performance")}
    assert measures["AUC"] == "{value:.3f} ({low:.3f} to {high:.3f})".format(**auc)
    for name in ("sensitivity", "specificity"):
        assert measures[name.capitalize()] == "{value:.0%} ({low:.0%} to {high:.0%})".format(**cases[name])
    cutoffs = [[f"{own[key]:g}" for key in ("cutoff", "patients", "cases")] for own in stage["card"]["cutoffs"]]
    assert [row[:3] for row in table_named(folder, "The card’s totals")[1:]] == cutoffs
    points = sorted(int(row[1]) for row in table_named(folder, "The card for")[1:])
    assert points == sorted(line["points"] for line in stage["card"]["lines"])


def test_the_results_tell_what_was_found_and_give_no_advice(any_folder):
    text = text_of(any_folder)
    prose = text.partition("\nIntroduction\n")[0] + text.partition("\nResults\n")[2].partition("\nDiscussion\n")[0]
    prose = re.sub(r"\[.*?\]", "", prose)
    assert not re.findall(
        r"study\.toml|\.parquet|--\w+|run again|, use the|expect an|(?:AUC|sensitivity|slope) is \d", prose
    )
    assert re.search(r"described below \((Figure 1; )?Table 1\)\.", prose)


def test_the_printed_card_gives_the_saved_cards_risk_for_every_total(written):
    folder = written("analysis")
    (task,) = tasks_of(dx.load_results(folder / "results"))
    printed = re.findall(r"<b>(\d+)</b>: (?:&\w+;)?([\d.]+)%", (folder / "paper/card.html").read_text("utf-8"))
    saved = re.findall(r"(\d+): [<>]?([\d.]+)%", str(task.stage.card_model))
    assert sorted(printed) == sorted(saved)
    assert len(printed) == 1 + sum(line.points for line in task.stage.card.lines)


def test_users_text_stays_text(written):
    folder = written("analysis")
    findings = [row[0] for row in table_named(folder, "Table 1.")]
    assert {SCRIPT, FORMULA, MARKUP.replace("\x1b", "\ufffd")} <= set(findings)
    body = zipfile.ZipFile(folder / "paper/manuscript.docx").read("word/document.xml").decode()
    assert not re.search("<w:(fld|instrText|hyperlink)|<img", body)
    assert f"\n'{FORMULA}," in (folder / "paper/tables/table-1-patients.csv").read_text(encoding="utf-8")


def test_a_minimum_cell_count_holds_here_too(written):
    folder = written("withheld")
    counts = [cell for row in table_named(folder, "The card’s totals")[1:] for cell in row[1:3]]
    assert "withheld" in counts
    assert all(cell == "withheld" or int(cell) % 11 == 0 for cell in counts)
    assert "rounded to a multiple of 11" in text_of(folder)
    assert "rounded to a multiple of 11" in (folder / "paper/card.html").read_text(encoding="utf-8")


def test_only_a_model_with_a_card_gets_a_page_for_it(any_folder):
    targets = getattr(dx.load_results(any_folder / "results"), "targets", ())
    assert (any_folder / "paper/card.html").exists() == any(stage.card for own in targets for stage in own.stages)


def test_results_in_memory_give_the_same_bytes_and_an_edited_manuscript_is_kept(written, tmp_path):
    folder = written("check")
    shutil.copytree(folder / "paper", tmp_path, dirs_exist_ok=True)
    (tmp_path / "manuscript.docx").write_bytes(b"a week of work")
    paper(dx.load_results(folder / "results"), tmp_path)
    assert (tmp_path / "paper.json").read_bytes() == (folder / "paper/paper.json").read_bytes()  # It holds the hashes.
    assert (tmp_path / "manuscript.edited-1.docx").read_bytes() == b"a week of work"
    assert {entry.date_time[0] for entry in zipfile.ZipFile(tmp_path / "manuscript.docx").infolist()} == {1980}


def test_another_papers_folder_and_a_users_own_file_are_refused(written, tmp_path):
    with pytest.raises(PlaindxError, match="would be lost"):
        paper(written("check") / "results", written("analysis") / "paper")
    (tmp_path / "manuscript.docx").write_bytes(b"mine")
    with pytest.raises(PlaindxError, match="was not written by plaindx"):
        paper(written("check") / "results", tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_libreoffice_opens_it(written, tmp_path):
    profile, source = (
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        written("check") / "paper/manuscript.docx",
    )
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "txt:Text", "--outdir", tmp_path, source], check=True
    )
    assert "Table 1. The patients by" in (tmp_path / "manuscript.txt").read_text(encoding="utf-8")


def test_a_table_too_wide_for_any_page_continues_without_loss():
    cells = ["Age", *(f"{number},000 (100%)" for number in range(25))]
    table = Table("wide", "Wide", ["Finding", *map(str, range(25))], [Row(cells), Row(["Sex"], "group")])
    file = docx.Document(io.BytesIO(word_file(Document("Title", [], [Section("all", "All", [table])]), {})))
    parts = [[cell.text for cell in own.rows[1].cells] for own in file.tables]
    assert len(parts) > 1
    assert {part[0] for part in parts} == {"Age"}
    assert [cell for part in parts for cell in part[1:]] == cells[1:]
    assert all(sum(column.width.mm for column in own.columns) < 259 for own in file.tables)


def test_the_abstract_and_the_card_tell_the_holdout_from_the_patients_who_built_the_model(tmp_path):
    row = pl.int_range(pl.len())
    table = ward(600).with_columns(year=2015 + row % 4, noise0=pl.when(row > 1).then("noise0"))
    table = table.with_columns(ill=pl.when(row > 1).then("ill"))
    cases = table.filter(year=2018).select(((pl.col("ill") == "yes") | (pl.col("noise0") > 2)).sum()).item()
    columns = {"year": {"role": "ignore"}, "bad": {"formula": "ill = 'yes' OR noise0 > 2"}}
    paper(
        dx.analyze(
            table, quick("bad", columns=columns | {"grade": {"role": "ignore"}, "ill": {}}, holdout="year = 2018")
        ),
        tmp_path / "paper",
    )
    text = text_of(tmp_path)
    assert "Of 448 patients" in text and "not known for 2 more patients" in text and " of 448 patients)" in text
    assert f"We held out 150 other patients for testing, of whom {cases} (" in text
    assert "Overall (n = 448)" in table_named(tmp_path, "Table 1. The patients that the models were built on")[0]
    assert "Overall (n = 150)" in table_named(tmp_path, "The patients of the holdout")[0]
    assert "on 5 candidate predictors" in text and "There were 5 candidate predictors" in text
    assert "Built on 448 patients, and tested on 150 others" in (tmp_path / "paper/card.html").read_text("utf-8")
