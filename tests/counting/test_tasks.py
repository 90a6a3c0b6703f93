import os
import threading

import pytest

from plaindx.counting.tasks import run, thread_count, workers
from plaindx.errors import PlaindxError


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_come_in_order_with_progress(jobs):
    class Record(list):
        def advance(self, *step):
            self.append(step)

    with workers(jobs, progress=(record := Record())):
        assert run(lambda base, n: base + n, 10, range(4), label="adding") == [10, 11, 12, 13]
    assert record == [("adding", done, 4) for done in range(5)]


def test_tasks_of_a_task_stay_on_its_thread():
    def outer(_, __):
        return thread_count(), set(run(lambda *_: threading.get_ident(), None, range(4))) == {threading.get_ident()}

    with workers(2):
        assert run(outer, None, range(4)) == [(1, True)] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_its_own_threads():
    with workers(2):
        run(pow, 2, range(4))
        if (child := os.fork()) == 0:
            os._exit(sum(run(pow, 2, range(4))))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 15


def test_no_threads_is_an_error():
    with pytest.raises(PlaindxError, match="jobs"), workers(0):
        pass


def test_another_thread_begins_on_the_tasks_while_this_one_does_something_else():
    begun, seen = threading.Event(), []
    with workers(jobs=2):
        results = run(lambda _, task: begun.set() or task, None, [7], meanwhile=lambda: seen.append(begun.wait(10)))
    assert (results, seen) == ([7], [True])


@pytest.mark.parametrize(("jobs", "tasks"), [(1, [1, 2]), (2, []), (2, [1, 2])])
def test_an_error_meanwhile_is_raised_whatever_the_threads_and_tasks(jobs, tasks):
    with workers(jobs=jobs), pytest.raises(ZeroDivisionError):
        run(lambda _, task: task, None, tasks, meanwhile=lambda: 1 / 0)
