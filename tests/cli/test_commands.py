import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import plaindx as dx
from plaindx.cli.commands import app
from tests.cohorts import quick, ward


def plaindx(*arguments, status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def registry(n=300, seed=0):
    ids = pl.Series("mrn", [f"0{77000 + row}" for row in range(n)])
    names = pl.Series("last_name", [f"Quixote{chr(97 + row % 26)}{chr(97 + row // 26 % 26)}" for row in range(n)])
    return ward(n, seed, missing=0.05).with_columns(ids, names)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder with a table, a study, and the results of analysing them."""
    folder = tmp_path_factory.mktemp("run")
    registry().write_csv(folder / "patients.csv")
    quick(compare=None, patient_id="mrn").save(folder / "study.toml")
    output = plaindx("analyze", folder / "patients.csv", "--study", folder / "study.toml", "--out", folder / "results")
    (folder / "terminal.txt").write_text(output)
    return folder


def test_analyze_writes_the_whole_folder_and_no_identifier(run):
    written = files(run / "results")
    expected = "report.html study.toml rules.csv all_rules.parquet comparison.csv results.json models/ill/c45.json"
    assert {*expected.split(), "models/ill/recommended.json"} <= set(written)
    results = json.loads(written["results.json"])
    assert len(pl.read_parquet(written["all_rules.parquet"])) == results["rules"]["n_passing"] > 0
    assert pl.read_csv(written["comparison.csv"])["stage"].unique().to_list() == ["all"]
    for content in (*written.values(), (run / "terminal.txt").read_bytes()):
        assert b"Quixote" not in content
        assert b"077001" not in content


def test_the_written_study_repeats_the_run_in_another_process(run, tmp_path):
    arguments = [
        "analyze",
        run / "patients.csv",
        "--study",
        run / "results/study.toml",
        "--out",
        tmp_path,
        "--jobs",
        "1",
    ]
    subprocess.run([sys.executable, "-m", "plaindx", *arguments], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert files(tmp_path) == files(run / "results")


def test_rules_is_the_librarys_search_and_init_drafts_the_same_run(run, tmp_path):
    data, options = run / "patients.csv", ["--target", "ill", "--ignore", "grade"]
    plaindx("rules", data, *options, "--out", tmp_path / "a")
    plaindx("init", data, *options, "--out", tmp_path / "study.toml")
    plaindx("rules", data, "--study", tmp_path / "study.toml", "--out", tmp_path / "b")
    assert files(tmp_path / "a")["rules.csv"] == files(tmp_path / "b")["rules.csv"]
    mined = dx.mine_rules(dx.read(data), target="ill", ignore="grade").to_polars()
    assert pl.read_parquet(tmp_path / "a/all_rules.parquet").equals(mined)
    assert "exists already" in plaindx("init", data, *options, "--out", tmp_path / "study.toml", status=2)


@pytest.mark.parametrize("with_id", [True, False])
def test_predict_gives_a_row_per_row_with_its_id(run, tmp_path, with_id):
    new, model = registry(50, 1), run / "results/models/ill/recommended.json"
    messy = new.select(reversed(new.columns)).drop("ill").with_columns(pl.col("pain").str.to_titlecase())
    (messy if with_id else messy.drop("mrn")).write_csv(tmp_path / "new.csv", separator=";")
    plaindx("predict", model, tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    np.testing.assert_array_equal(table.select("p_no", "p_yes").cast(float), dx.load_model(model).predict_proba(new))
    assert table.columns[0] == ("mrn" if with_id else "row")
    assert not with_id or table["mrn"].equals(new["mrn"])


def test_predict_names_an_absent_column_and_spares_existing_files(run, tmp_path):
    model, out = run / "results/models/ill/recommended.json", tmp_path / "out.csv"
    registry(5).drop("marker").write_csv(tmp_path / "new.csv")
    out.write_text("earlier")
    assert "'marker'" in plaindx("predict", model, tmp_path / "new.csv", "--out", tmp_path / "other.csv", status=2)
    assert "would be lost" in plaindx("predict", model, run / "patients.csv", "--out", out, status=2)
    assert "overwrite the input" in plaindx("predict", model, out, "--out", out, status=2)
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", "out.csv"}
    assert out.read_text() == "earlier"


def test_validate_scores_another_cohort_and_adjusts_to_its_prevalence(run, tmp_path):
    from sklearn.metrics import roc_auc_score

    other, model = ward(2000, 3, base=-2), run / "results/models/ill/recommended.json"
    other.with_columns(pl.col("ill").str.to_uppercase()).write_csv(tmp_path / "other.csv")
    assert "too high" in plaindx("validate", model, tmp_path / "other.csv", "--out", tmp_path / "out", "--adjust")
    ill, before = other["ill"] == "yes", dx.load_model(model).predict_proba(other)[:, 1]
    assert json.loads((tmp_path / "out/results.json").read_text())["auc"] == pytest.approx(roc_auc_score(ill, before))
    after = dx.load_model(tmp_path / "out/adjusted.json").predict_proba(other)[:, 1]
    assert after.mean() == pytest.approx(ill.mean(), abs=1e-4)


def test_a_name_that_the_disk_cannot_hold_is_a_mistake(tmp_path):
    assert "Error: Cannot" in plaindx("init", "any.csv", "--out", tmp_path / ("a" * 300), status=2)


def test_validate_refuses_another_coding_of_the_outcome(run):
    other = ward().with_columns(pl.col("ill").replace("yes", "sick"))
    with pytest.raises(dx.PlaindxError, match="'no', 'yes'"):
        dx.validate(run / "results/models/ill/recommended.json", other)


@pytest.mark.parametrize(("model", "to"), [("recommended", "sql"), ("cb", "bif"), ("cart", "dot")])
def test_export_writes_a_file(run, tmp_path, model, to):
    command = ["export", run / f"results/models/ill/{model}.json", "--to", to, "--out", tmp_path / "out"]
    for _ in range(2):
        plaindx(*command)
    text = (tmp_path / "out").read_text()
    assert "marker" in text
    (tmp_path / "out").write_text(text.replace("marker", "my own name"))
    assert "would be lost" in plaindx(*command, status=2)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_predictions_replace_only_predictions(run, tmp_path, name):
    command = ["predict", run / "results/models/ill/recommended.json", run / "patients.csv", "--out", tmp_path / name]
    for _ in range(2):
        plaindx(*command)
    noted = dx.read(tmp_path / name).with_columns(seen_by=pl.lit("me"))
    noted.write_csv(tmp_path / name) if name.endswith("csv") else noted.write_parquet(tmp_path / name)
    assert "would be lost" in plaindx(*command, status=2)


@pytest.mark.parametrize("command", [["rules", "--target", "ill"], ["analyze", "--target", "grade"]])
def test_another_question_is_refused_before_any_work(run, command):
    before = files(run / "results")
    output = plaindx(*command, run / "patients.csv", "--out", run / "results", status=2)
    assert output.startswith("Error:")
    assert "would be lost" in output
    assert files(run / "results") == before


def test_names_stay_text_in_paths_spreadsheets_and_the_terminal(tmp_path):
    table = ward().rename({"ill": "../up", "marker": "=1+1", "pain": "\x1b[31m[red]"}).drop("grade")
    table.write_parquet(tmp_path / "t.parquet")
    settings = {"design": {"folds": 3, "repeats": 1}, "models": {"compare": ["points"]}}
    dx.Study.from_dict(settings).save(tmp_path / "s.toml")
    options = ["--target", "../up", "--study", tmp_path / "s.toml", "--out", tmp_path / "out"]
    output = plaindx("analyze", tmp_path / "t.parquet", *options)
    assert "\x1b" not in output
    assert "[red]" in output
    assert len(list((tmp_path / "out/models").glob("*/recommended.json"))) == 1
    assert pl.read_csv(tmp_path / "out/rules.csv")["antecedents"].str.contains("^'=1").any()
    assert pl.read_csv(tmp_path / "out/comparison.csv")["target"][0] == "../up"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "ill", "--ignore", "Ill"], "Did you mean 'ill'"),
        ([], "--target"),
        (["--target", "ill", "--study", "absent.toml"], "absent.toml"),
        (["--target", "ill", "--jobs", "0"], "jobs"),
        (["--target", "ill", "--seed", "-1"], "seed"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_earlier_results(run, arguments, message):
    before = files(run / "results")
    output = plaindx("analyze", run / "patients.csv", *arguments, "--out", run / "results", status=2)
    assert output.count("Error:") == 1
    assert message in output
    assert files(run / "results") == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_run_and_leaves_earlier_results(tmp_path):
    table, out = tmp_path / "patients.csv", tmp_path / "results"
    ward().write_csv(table)
    plaindx("rules", table, "--target", "ill", "--out", out)
    before = files(out)
    ward(100_000).write_csv(table)
    command = [sys.executable, "-m", "plaindx", "analyze", table, "--target", "ill"]
    with subprocess.Popen([*command, "--out", out], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Comparing"))
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert "Traceback" not in process.stderr.read()
    assert files(out) == before


def test_help_loads_no_heavy_library():
    script = "import sys, plaindx.cli; print(*{'numpy', 'polars', 'pydantic', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "\n"


def test_a_declared_level_that_looks_missing_stays_a_level_for_new_patients(tmp_path):
    table = ward().with_columns(pl.col("pain").replace("severe", "Unknown"))
    results = dx.analyze(table.cast({"pain": pl.Categorical}), quick())
    results.save(tmp_path)
    table.write_csv(tmp_path / "new.csv")
    plaindx("predict", tmp_path / "models/ill/recommended.json", tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    for predictions in (pl.read_csv(tmp_path / "out.csv"), results.recommended().predictions(table)):
        assert predictions["n_missing"].sum() == 0
        assert predictions["reasons"].str.contains("pain = Unknown").any()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_predict_keeps_a_patient_with_nothing_recorded_in_place(run, tmp_path, suffix):
    new, path = ward(3), tmp_path / f"new.{suffix}"
    new = pl.concat([new[0], new.clear(1), new[1:]])
    new.write_csv(path) if suffix == "csv" else new.write_excel(path)
    command = ["predict", run / "results/models/ill/recommended.json", path, "--out", tmp_path / "out.csv"]
    plaindx(*command)
    assert (pl.read_csv(tmp_path / "out.csv")["n_missing"] > 0).to_list() == [False, True, False, False]
    assert "'MRN'" in plaindx(*command, "--patient-id", "MRN", status=2)


def test_true_and_one_are_one_level():
    table = ward().with_columns(ill=pl.col("ill") == "yes", marker=pl.col("marker") > 5)
    model, as_digits = dx.analyze(table, quick()).recommended(), table.cast({pl.Boolean: pl.Int8})
    assert dx.validate(model, as_digits).auc == dx.validate(model, table).auc
