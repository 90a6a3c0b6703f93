"""Compilation as users meet it: in a read-only install, several at once, and after an upgrade."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import plaindx
from plaindx.counting.compiled import _wait_while_claimed

QUERY = """
import polars as pl, plaindx as dx
from plaindx.simulate.synthetic import synthetic_network

class Progress:
    announce = print

network = synthetic_network("none")
with dx.workers(progress=Progress()):
    print(network.posterior("class", network.sample(1))[0, 0])
"""


def start(**environment):
    kept = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    changed = {name: str(value) for name, value in environment.items()}
    return subprocess.Popen([sys.executable, "-c", QUERY], env=kept | changed, stdout=subprocess.PIPE, text=True)


def lines(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return output.splitlines()


@pytest.mark.slow
def test_first_runs_at_once_agree_say_why_they_wait_and_leave_a_cache(tmp_path):
    cold = list(map(lines, [start(NUMBA_CACHE_DIR=tmp_path) for _ in range(3)]))
    (answer,) = lines(start(NUMBA_CACHE_DIR=tmp_path))
    assert {own[-1] for own in cold} == {answer}
    assert any(own[0].startswith("Compiling") for own in cold)

    for file in tmp_path.iterdir():  # As after a power cut.
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    warning, *_, again = lines(start(NUMBA_CACHE_DIR=tmp_path))
    assert warning.startswith("Compiling") and again == answer


def test_nothing_needs_to_be_writable(tmp_path):
    package = shutil.copytree(Path(plaindx.__file__).parent, tmp_path / "plaindx", ignore=lambda *_: ["__pycache__"])
    for marker in package.rglob("__init__.py"):  # A file in the folder's place stops even root.
        marker.with_name("__pycache__").touch()
    nowhere = package / "__pycache__"
    assert 0 < float(lines(start(PYTHONPATH=tmp_path, HOME=nowhere, XDG_CACHE_HOME=nowhere))[-1]) < 1
    assert not list(tmp_path.rglob("*.kernel"))


def test_a_kernel_that_another_process_has_claimed_is_waited_for_unless_the_claim_is_old(tmp_path):
    kernel = tmp_path / "sum.kernel"
    (claim := kernel.with_suffix(".compiling")).touch()
    threading.Timer(0.1, kernel.touch).start()
    _wait_while_claimed(kernel)
    assert kernel.exists()

    kernel.unlink()
    os.utime(claim, (0, 0))  # Its process was killed long ago.
    _wait_while_claimed(kernel)
    assert not kernel.exists()
