"""What the real server refuses."""

import json
import os
import socket
import stat
import subprocess
import sys
import webbrowser
from pathlib import Path
from urllib.parse import quote

import pytest

from plaindx.app.projects import LARGEST_UPLOAD
from plaindx.app.server import launch
from tests.app.launching import patients

TABLE = patients(40).write_csv().encode()


def create(app, name):
    status, _, body = app.request("POST", f"projects?name={quote(name)}", TABLE)
    assert status == 200
    return json.loads(body)["go"].split("/")[-2]


def shown(app, path):
    while (answer := app.request("GET", path))[0] == 202:
        pass
    return answer[2].decode()


@pytest.mark.parametrize("path", ["/", "/static/app.css", "/projects", "/wrong/", "/%C3%A9/", "//"])
def test_a_request_without_the_key_is_refused(app, path):
    assert [app.request(method, path)[0] for method in ("GET", "POST")] == [403, 403]
    assert app.request("GET", app.prefix[:-2] + "/")[0] == 403


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.test"}, {"Host": "other.test:{port}"}, {"Origin": "http://other.test"}, {"Origin": "null"}],
)
def test_a_foreign_host_or_origin_is_refused_despite_the_key(app, headers):
    headers = {name: value.format(port=app.port) for name, value in headers.items()}
    assert app.request("POST", "projects?name=foreign.csv", TABLE, headers)[0] == 403
    assert app.request("GET", "", headers=headers)[0] == 403
    assert not (app.root / "foreign").exists()


def test_the_apps_own_origin_gets_pages_that_are_not_cached_and_load_nothing_foreign(app):
    status, headers, _ = app.request("GET", "", headers={"Origin": f"http://127.0.0.1:{app.port}"})
    assert (status, headers["Cache-Control"], headers["Referrer-Policy"]) == (200, "no-store", "same-origin")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize("name", ["../../up.csv", "..\\..\\up.csv", "..", "study.toml", "con.csv", "a\0\n.csv", ""])
def test_a_files_name_cannot_leave_its_project(app, name):
    folder = app.root / create(app, name)
    assert [path.parent for path in folder.iterdir() if path.read_bytes() == TABLE] == [folder]
    assert [path.name for path in app.root.parent.iterdir()] == ["projects"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_no_path_leads_out_of_a_project_and_only_its_user_can_enter(app, tmp_path):
    name, other = create(app, "inner.csv"), create(app, "neighbour.csv")
    (outside := tmp_path / "outside.html").write_text("kept outside")
    (app.root / name / "link.html").symlink_to(outside)
    assert app.request("GET", f"projects/{name}/download/inner.csv")[2] == TABLE
    for path in (f"../{other}/neighbour.csv", f"%2e%2e%2f{other}/neighbour.csv", quote(str(outside), ""), "link.html"):
        for route in ("download", "view"):
            status, _, body = app.request("GET", f"projects/{name}/{route}/{path}")
            assert status in (308, 404) and b"kept outside" not in body
    for path in ("projects/%2e%2e/delete", f"projects/{name}/delete?use=../../{other}"):
        assert app.request("POST", path)[0] == 404
    for dictionary in (outside, f"../{other}/neighbour.csv", "link.html"):
        app.request("POST", f"projects/{name}/settings/study", f'[data]\ndictionary = "{dictionary}"'.encode())
        assert "folder has no file" in shown(app, f"projects/{name}/table")
    for path in (app.root, app.root / name, app.root / "open-plaindx.html"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


def test_a_folder_that_is_no_project_is_neither_listed_nor_deleted(app):
    (app.root / "holiday").mkdir()
    assert "holiday" not in shown(app, "")
    assert app.request("POST", "projects/holiday/delete")[0] == 404


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(app):
    assert app.request("POST", "projects?name=huge.csv", headers={"Content-Length": LARGEST_UPLOAD + 1})[0] == 413


def test_a_large_body_without_the_key_is_refused_before_it_is_sent(app):
    for headers in ({"Content-Length": 10**9}, {"Transfer-Encoding": "chunked"}):
        status, answer, _ = app.request("POST", "/wrong/projects?name=large.csv", headers=headers)
        assert (status, answer["Connection"]) == (403, "close")


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "plaindx", "app", "--no-browser", "--port", port, "--projects", tmp_path]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and f"Cannot use port {port}" in done.stderr


def test_a_second_launch_opens_the_running_app_with_no_key_on_a_command_line(app, monkeypatch):
    monkeypatch.setenv("PLAINDX_PROJECTS", str(app.root))
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    launch()
    assert [Path(page).name for page in opened] == ["open-plaindx.html"]
    assert app.address in (app.root / "open-plaindx.html").read_text(encoding="utf-8")
