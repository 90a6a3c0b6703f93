"""On a real cluster of separate processes, on loopback."""

import os
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import plaindx as dx
from plaindx.counting import cluster, tasks
from plaindx.export.model_file import model_text
from plaindx.export.plain import to_json
from tests.cohorts import quick, ward

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as local, distributed.Client(local, set_as_default=False) as client:
        yield client


def everything(results):
    models = [model_text(model) for model in results.model_files().values()]
    return to_json(results), models, results.all_rules.to_polars().write_csv()


def test_results_equal_the_local_ones_even_if_a_worker_dies(client):
    class KillOne:
        killed = None

        def advance(self, label, done, total):
            if label.startswith("Comparing") and done == 2 and self.killed is None:
                self.killed = min(client.run(os.getpid).values())
                os.kill(self.killed, 9)

        def announce(self, message):
            pass

    table, study, killer = ward(400, missing=0.1), quick(compare=None), KillOne()
    with dx.workers(cluster=client.scheduler.address, progress=killer):
        remote = dx.analyze(table, study)
    assert killer.killed not in (None, *client.run(os.getpid).values())
    assert everything(remote) == everything(dx.analyze(table, study))


def test_an_array_is_sent_once_however_many_runs_share_it(client):
    array = np.arange(1000)
    with dx.workers(cluster=client):
        for shared in ({"codes": array}, {"codes": array, "more": 1}):
            assert tasks.run(lambda s, n: s["codes"][n], shared, range(4), remote=True) == [0, 1, 2, 3]
        assert len(tasks._current.get().cluster._parcels) == 1


def test_a_mistake_found_on_a_worker_reaches_the_user(client):
    with dx.workers(cluster=client), pytest.raises(dx.PlaindxError, match="absent"):
        tasks.run(lambda _, path: dx.Study.load(path), None, ["absent.toml"], remote=True)


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(dx.PlaindxError, match="No Dask scheduler answers"):
            dx.analyze(ward(), quick(), cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


@pytest.mark.slow
@pytest.mark.parametrize(("dies", "message"), [("scheduler", "stopped answering"), ("worker", "lost all its workers")])
def test_losing_the_cluster_is_a_clear_error(tmp_path, monkeypatch, dies, message):
    monkeypatch.setattr(cluster, "_RESTART", 1)
    file = tmp_path / "scheduler.json"
    options = {"scheduler": ["--port", "0", "--dashboard-address", "127.0.0.1:0"], "worker": ["--no-nanny"]}
    started = {
        part: subprocess.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                part,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--scheduler-file",
                file,
                *own,
            ]
        )
        for part, own in options.items()
    }
    try:
        with distributed.Client(scheduler_file=str(file), set_as_default=False, timeout=60) as own:
            own.wait_for_workers(1)
            address = own.scheduler.address
        with pytest.raises(dx.PlaindxError, match=message), dx.workers(cluster=address):
            threading.Timer(1, started[dies].kill).start()
            tasks.run(lambda _, seconds: time.sleep(seconds), None, [60], remote=True)
    finally:
        for process in started.values():
            process.kill()
            process.wait()
