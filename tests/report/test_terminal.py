import io
import pickle
import subprocess
import sys
from dataclasses import replace

from plaindx.document.blocks import Figure, Paragraph, Row, Table, aside
from plaindx.document.drawings import TreeDrawing, TreeNode
from plaindx.report.safe import printable
from plaindx.report.terminal import blocks_text, print_summary, summary_text
from tests.report.cohorts import MARKUP


def unwrapped(results):
    return " ".join(summary_text(results).split())


def test_a_summary_is_short_and_fits_80_columns(any_results):
    lines = summary_text(any_results).split("\n")
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 70
    assert all(line == line.rstrip() and line.isprintable() for line in lines)


def test_a_pipe_that_takes_only_ascii_gets_the_summary(rules_only, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    print_summary(replace(rules_only, provenance=replace(rules_only.provenance, input="Größe.csv")))
    assert b"from Gr??e.csv" in sys.stdout.buffer.getvalue()


def test_a_report_of_rules_loads_no_chart_library(rules_only, tmp_path):
    (tmp_path / "results").write_bytes(pickle.dumps(rules_only))
    code = (
        "import pickle, sys; from plaindx.report import html, terminal; results = pickle.load(open('results', 'rb'));"
        "html.render(results); terminal.summary_text(results); print({'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"


def test_it_ends_with_the_card_and_the_verdict(analysis):
    card, _, verdict = unwrapped(analysis).partition("The card for")[2].partition(" Verdict - ")
    stage = analysis.targets[0].stages[0]
    assert all(printable(line.column) in card for line in stage.card.lines if line.column != "chol")
    assert stage.verdict[1] in verdict
    assert "Riley’s criteria asked for" in verdict


def test_names_are_neither_markup_nor_escape_codes():
    assert blocks_text([Paragraph(f"{MARKUP} :smile:")]) == "[bold red]pain\ufffd[31m :smile:"


def test_a_wide_table_is_aligned_and_never_cut():
    rows = [Row(["患者", ("1", aside("0 to 2"))]), Row(["x" * 90, "10"])]
    lines = blocks_text([Table("wide", "Wide", ["Name", "n"], rows)]).split("\n")
    assert lines == ["Wide", f"  {'Name':90}  {'n':>10}", f"  {'患者':88}  1 (0 to 2)", f"  {'x' * 90}  {'10':>10}"]


def test_a_tree_is_told_in_lines():
    nodes = [
        TreeNode(0, "All"),
        TreeNode(1, "a ≥ 1"),
        TreeNode(2, "b = 0", ["well", "9 of 10"]),
        TreeNode(1, "a < 1", ["ill"]),
    ]
    assert blocks_text([Figure("tree", "Tree", TreeDrawing(nodes))]) == "a >= 1\n|   b = 0: well (9 of 10)\na < 1: ill"
