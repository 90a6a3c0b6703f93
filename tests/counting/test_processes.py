"""Spare processes give what a thread gives, and nothing depends on them."""

import operator
import os
import sys

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.counting import processes, tasks
from plaindx.counting.processes import Spares
from plaindx.simulate.heart import heart_cohort

SERVE = "from plaindx.counting.processes import serve; serve(lambda: print('not an answer'))"


def ready(program=SERVE):
    spares = Spares()
    spares.start("-c", program).join()
    return spares


def process_of_task(spares):
    return spares.sharing(eval, code := "__import__('os').getpid()")(code, {})


def test_tasks_run_in_the_spare_process_with_the_data_of_their_own_run():
    spares = ready()
    first, second = (spares.sharing(operator.getitem, shared) for shared in ("abc", "xyz"))
    assert [first("abc", 0), second("xyz", 1), second("xyz", 2), first("abc", 1)] == ["a", "y", "z", "b"]
    assert process_of_task(spares) != os.getpid()


def test_a_task_raises_its_own_error_and_later_ones_still_run():
    spares = ready()
    with pytest.raises(ZeroDivisionError):
        spares.sharing(operator.truediv, 1)(1, 0)
    assert process_of_task(spares) == os.getpid()


def test_a_process_that_never_gets_ready_is_not_missed():
    assert process_of_task(ready("raise SystemExit")) == os.getpid()


def test_a_process_that_cannot_be_started_is_not_missed(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert process_of_task(ready()) == os.getpid()


def test_a_spare_process_imports_from_where_this_one_does(monkeypatch, tmp_path):
    (tmp_path / "only_here.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert process_of_task(ready(f"import only_here; {SERVE}")) != os.getpid()


def test_a_busy_process_ends_when_its_parent_has_gone():
    spare = processes._Spare(["-c", SERVE.replace("print('not an answer')", "__import__('time').sleep(120)")])
    spare.process.stdin.close()  # As the system does when the parent is killed.
    assert spare.process.wait(60) == 0


def test_what_is_large_or_cannot_be_sent_stays_here():
    spares = ready()
    for shared in (np.zeros(5_000_000), [lambda: 0]):
        assert spares.sharing(operator.getitem, shared) is operator.getitem


def test_an_analysis_is_the_same_with_a_spare_process(monkeypatch, tmp_path):
    table = heart_cohort(200).select("AGE", "SEX", "CHOL", "AP", stenosis=pl.col("LAD") >= 50)
    spares, asked, ask = ready(), [], processes._Spare.ask
    monkeypatch.setattr(tasks, "spares", spares)
    monkeypatch.setattr(processes._Spare, "ask", lambda *given: (ask(*given), asked.append(given[2]))[0])
    for jobs in (1, 2):
        dx.analyze(table, target="stenosis", folds=3, repeats=1, jobs=jobs).save(tmp_path / str(jobs))
    assert any(hasattr(task, "split") for task in asked)
    assert (tmp_path / "1/results.json").read_bytes() == (tmp_path / "2/results.json").read_bytes()


def test_only_a_patient_thread_waits_for_a_process_that_is_getting_ready(tmp_path):
    spares, code, signal = Spares(), "__import__('os').getpid()", tmp_path / "go"
    waiting = f"import os, time\nwhile not os.path.exists({str(signal)!r}): time.sleep(0.01)\n{SERVE}"
    spares.start("-c", waiting)
    assert process_of_task(spares) == os.getpid()
    signal.touch()
    assert spares.sharing(eval, code, patience=60)(code, {}) != os.getpid()
