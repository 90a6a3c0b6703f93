import errno
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

from plaindx.analysis.folder import write_folder
from plaindx.errors import PlaindxError
from plaindx.export.files import file_hash, file_names


def save(folder, text, names=("report.html", "models/a/m.json"), inputs=(), targets=("a",), more=None, **source):
    writers = {name: lambda path: path.write_text(text) for name in names}
    source = {"command": "analyze", "input": "t.csv", "sha256": "1", "simulated": False} | source
    content = {"provenance": source, "targets": [{"name": name} for name in targets], "run": text}
    write_folder(folder, writers | (more or {}), content, inputs)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".plaindx" not in str(path.relative_to(folder))]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_run_replaces_the_last_and_leaves_other_files(tmp_path):
    save(tmp_path, "first", ["report.html", "models/a/m.json", "models/b/m.json"])
    (tmp_path / "models/a/notes.txt").write_text("mine")
    save(tmp_path, "second", ["report.html", "models/a/n.json"])
    assert set(contents(tmp_path)) == {"report.html", "results.json", "models/a/notes.txt", "models/a/n.json"}
    assert contents(tmp_path)["report.html"] == "second"
    assert not (tmp_path / "models/b").exists()


@pytest.mark.parametrize(("command", "model"), [("analyze", "models/a/m.json"), ("validate", "adjusted.json")])
def test_a_run_that_saves_no_model_does_not_remove_them(tmp_path, command, model):
    save(tmp_path, "first", ["report.html"], command=command)
    save(tmp_path, "second", ["report.html", model], command=command)
    with pytest.raises(PlaindxError, match="holds models, which would be lost"):
        save(tmp_path, "third", ["report.html"], command=command)
    assert contents(tmp_path)[model] == contents(tmp_path)["report.html"] == "second"


def test_somebody_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(PlaindxError, match="not written by plaindx"):
        save(tmp_path, "first")
    assert contents(tmp_path) == {"report.html": "mine"}


def test_an_edited_file_is_kept(tmp_path):
    save(tmp_path, "first", ["study.toml"])
    (tmp_path / "study.toml").write_text("edited")
    save(tmp_path, "second", ["study.toml"])
    assert contents(tmp_path)["study.edited-1.toml"] == "edited"


@pytest.mark.parametrize(
    "other",
    [{"command": "rules"}, {"command": "validate"}, {"targets": ["b"]}, {"input": "other.csv", "sha256": "2"}],
    ids=str,
)
def test_another_question_does_not_replace_the_results(tmp_path, other):
    save(tmp_path, "first")
    before = contents(tmp_path)
    with pytest.raises(PlaindxError, match=r"plaindx analyze for 'a' on t\.csv"):
        save(tmp_path, "second", **other)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("change", [{"sha256": "2"}, {"input": "renamed.csv"}, {"targets": ["b", "a"]}], ids=str)
@pytest.mark.parametrize("first", ["rules", "analyze"])
def test_a_run_that_answers_the_same_question_replaces_them(tmp_path, first, change):
    save(tmp_path, "first", command=first)
    save(tmp_path, "second", **change)
    assert contents(tmp_path)["report.html"] == "second"


def test_an_input_is_neither_removed_nor_replaced(tmp_path):
    save(tmp_path, "first", ["report.html", "t.csv"])
    with pytest.raises(PlaindxError, match="is an input"):
        save(tmp_path, "second", ["t.csv"], inputs=[tmp_path / "t.csv"])
    save(tmp_path, "second", inputs=[tmp_path / "t.csv"])
    assert contents(tmp_path)["t.csv"] == "first"
    with pytest.raises(PlaindxError, match="within the input"):
        save(tmp_path / "out", "third", inputs=[tmp_path])


def test_a_listed_file_outside_the_folder_is_never_removed(tmp_path):
    (tmp_path / "outside").write_text("mine")
    (tmp_path / "out").mkdir()
    save(tmp_path / "out", "first")
    listing = json.loads((tmp_path / "out/results.json").read_text())
    listing["files"]["../outside"] = file_hash(tmp_path / "outside")
    (tmp_path / "out/results.json").write_text(json.dumps(listing))
    with pytest.raises(PlaindxError):
        save(tmp_path / "out", "first")
    assert (tmp_path / "outside").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs the device that is always full")
@pytest.mark.parametrize("write", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_a_full_disk_leaves_the_earlier_results(tmp_path, write):
    def full(_):
        with Path("/dev/full").open("wb") as file:
            write(pl.DataFrame({"row": range(10_000)}), file)

    save(tmp_path, "first")
    before = contents(tmp_path)
    with pytest.raises(PlaindxError, match="No space left"):
        save(tmp_path, "second", more={"big": full})
    assert contents(tmp_path) == before
    assert not (tmp_path / ".plaindx-part").exists()


@pytest.mark.parametrize("renames", range(4))
def test_after_a_failed_rename_the_next_run_succeeds(tmp_path, monkeypatch, renames):
    save(tmp_path, "first")
    replace, calls = Path.replace, iter(range(99))

    def failing(source, destination):
        if next(calls) == renames:
            raise OSError(errno.EBUSY, "In use by another program")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(PlaindxError, match="In use"):
        save(tmp_path, "second")
    save(tmp_path, "third")
    assert contents(tmp_path)["report.html"] == contents(tmp_path)["models/a/m.json"] == "third"


KILLED = """
import os, pathlib, sys
from tests.analysis.test_folder import save
calls, replace = iter(range(99)), pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(9) if next(calls) == int(sys.argv[2]) else replace(a, b)
save(pathlib.Path(sys.argv[1]), "second")
"""


@pytest.mark.parametrize("renames", range(5))
def test_a_kill_leaves_nothing_that_looks_finished_and_the_next_run_recovers(tmp_path, renames):
    save(tmp_path, "first")
    before, root = contents(tmp_path), Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(renames)], cwd=root).returncode == 9
    assert contents(tmp_path) == before or "results.json" not in contents(tmp_path)
    with pytest.raises(ZeroDivisionError):
        save(tmp_path, "third", more={"broken": lambda path: 1 / 0})
    found = contents(tmp_path)
    run = json.loads(found.pop("results.json"))["run"]
    assert found == {"report.html": run, "models/a/m.json": run}


def test_runs_aimed_at_one_folder_do_not_mix(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: save(tmp_path, str(n), ["report.html", f"models/{n}/m.json"]), range(16)))
    found = contents(tmp_path)
    run = json.loads(found.pop("results.json"))["run"]
    assert found == {"report.html": run, f"models/{run}/m.json": run}


def test_names_become_safe_and_distinct_file_names():
    names = ["LAD", "lad", "../up", "a/b", "a_b", "CON", "", "..", "x" * 300, "EGFR mutation status"]
    safe = file_names(names)
    assert (safe["LAD"], safe["EGFR mutation status"]) == ("LAD", "EGFR mutation status")
    assert len({name.casefold() for name in safe.values()}) == len(names)
    assert all(name == Path(name).name and name[0] != "." and len(name) < 64 for name in safe.values())


@pytest.mark.parametrize(("command", "sha256"), [("analyze", "2"), ("validate", "1")])
def test_a_file_of_the_same_name_from_elsewhere_is_another_question(tmp_path, command, sha256):
    save(tmp_path / "out", "first", inputs=[tmp_path / "north/file"], command=command)
    with pytest.raises(PlaindxError, match="reads other files"):
        save(tmp_path / "out", "second", inputs=[tmp_path / "south/file"], command=command, sha256=sha256)
    save(tmp_path / "out", "corrected", inputs=[tmp_path / "north/file"], command=command, sha256="3")
    assert contents(tmp_path / "out")["report.html"] == "corrected"
