"""Starting the app as a doctor does, by a double click, and what its workers survive."""

import io
import os
import subprocess
import sys
import webbrowser
from pathlib import Path
from urllib.request import url2pathname

import pytest

from plaindx import PlaindxError, cli
from plaindx.app.server import launch
from plaindx.app.workers import Job, Worker
from plaindx.cli import commands, desktop


def test_the_shortcut_is_the_installed_launcher(tmp_path, monkeypatch):
    (record := tmp_path / "site/plaindx-1.dist-info").mkdir(parents=True)
    (record / "RECORD").write_text("../plaindx-app,,\n")
    (tmp_path / "plaindx-app").write_text("launcher")
    (tmp_path / "plaindx-app").chmod(0o755)
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setattr(desktop, "user_desktop_path", lambda: tmp_path / "Bureau")
    assert [desktop.add_shortcut()] == [shortcut := desktop.add_shortcut()] == list((tmp_path / "Bureau").iterdir())
    assert shortcut.read_text() == "launcher" and os.access(shortcut, os.X_OK)
    (tmp_path / "plaindx-app").unlink()
    with pytest.raises(PlaindxError, match="plaindx-app is missing"):
        desktop.add_shortcut()


def test_a_launcher_that_cannot_start_says_why_in_the_browser(tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("PLAINDX_PROJECTS", str(tmp_path / "a file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    with pytest.raises(PlaindxError):
        launch()
    page = Path(url2pathname(opened[0].removeprefix("file://")))
    assert f"Cannot make {tmp_path / 'a file'}" in page.read_text(encoding="utf-8")


@pytest.mark.slow
def test_two_starts_at_once_give_one_app(tmp_path):
    command = [sys.executable, "-m", "plaindx", "app", "--no-browser", "--projects", tmp_path]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        assert sorted(start.stdout.readline().split()[2] for start in both) == ["at", "running"]
    finally:
        for start in both:
            start.kill()
            start.communicate()


def test_a_job_that_cannot_be_sent_fails_and_the_next_one_runs(tmp_path):
    (worker := Worker(int)).start()
    try:
        unsent, sent = (worker.submit(f, Job("A job", tmp_path, f, (-3,))) for f in (lambda number: number, abs))
        assert sent.ended.wait(60) and sent.value == 3
        assert "a fault of its own" in unsent.failure.message
    finally:
        worker.stop()


def test_redirected_output_keeps_every_letter_and_a_name_is_no_pattern(tmp_path, monkeypatch):
    (tmp_path / "größe1.csv").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "collect_seldom", lambda: None)
    monkeypatch.setattr(commands, "_run", lambda _, data, target, **__: sys.stdout.write(f"{data} {target[0]}"))
    monkeypatch.setattr(sys, "argv", ["plaindx", "analyze", "größe[1].csv", "--target", "Δ≥50%%"])
    for name in ("stderr", "stdout"):
        monkeypatch.setattr(sys, name, output := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    with pytest.raises(SystemExit):
        cli.main()
    assert output.buffer.getvalue().decode() == "größe[1].csv Δ≥50%%"
