"""The task runner: the same ordered results from one thread, many threads or a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol, TypeVar

from plaindx.counting.processes import spares
from plaindx.errors import PlaindxError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Seconds that a thread waits for a spare process to get ready. Working beside this one would gain it little, and on
# the first run both processes would compile the same kernels.
_PATIENCE = 60


class Progress(Protocol):
    def advance(self, label: str, done: int, total: int) -> None: ...
    def announce(self, message: str) -> None: ...


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    cluster: Any = None
    progress: Progress | None = None


compiling = threading.Event()  # Set once this process has had to compile a kernel.
_current = ContextVar("workers", default=_Workers())  # noqa: B039 (it is frozen)


@contextmanager
def workers(jobs: int | None = None, cluster: Any = None, progress: Progress | None = None) -> Iterator[None]:
    """Say where the work inside a `with` block runs. No result depends on it, and what is not given stays as it was.

    Args:
        jobs: The number of threads, or -1 for all cores.
        cluster: A Dask client, or a scheduler's address.
        progress: Is told how far each step has come.

    Returns:
        A context manager, which puts the earlier settings back when the block ends.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise PlaindxError(f"jobs must be 1 or more, or -1 for all cores, not {jobs}.")
    with ExitStack() as stack:
        if cluster is not None:
            from plaindx.counting.cluster import connect

            cluster = stack.enter_context(connect(cluster))
        given: dict[str, Any] = {"jobs": jobs, "cluster": cluster, "progress": progress}
        token = _current.set(replace(_current.get(), **{k: v for k, v in given.items() if v is not None}))
        stack.callback(_current.reset, token)
        yield


def thread_count() -> int:
    """How many tasks would run at once from here: 1 inside a task."""
    jobs = _current.get().jobs
    if jobs is not None and jobs > 0:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def announce(message: str) -> None:
    if (progress := _current.get().progress) is not None:
        progress.announce(message)


def nothing() -> None:
    """What there is to do meanwhile, by default."""


def run(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    label: str | None = None,
    remote: bool = False,
    meanwhile: Callable[[], object] = nothing,
) -> list[Result]:
    """`function(shared, task)` for each task, in order. Tasks that a task starts run in its own thread.

    `remote` says that the tasks may go to a cluster or a spare process: they are coarse, can be pickled, and write to
    nothing shared. This thread calls `meanwhile` first, while any other workers begin on the tasks.
    """
    now = _current.get()
    if remote and now.cluster is not None:
        stream = now.cluster.map(partial(run_alone, function), shared, tasks, meanwhile)
    elif len(tasks) + (meanwhile is not nothing) < 2 or thread_count() == 1:
        meanwhile()
        stream = (function(shared, task) for task in tasks)
    else:
        inner = _Workers(jobs=1, progress=now.progress)
        elsewhere = spares.sharing(function, shared, _PATIENCE) if remote else function
        ours, theirs = (partial(run_alone, own, shared, within=inner) for own in (function, elsewhere))
        stream = _on_threads(ours, theirs, tasks, meanwhile)
    if label is None or now.progress is None:
        return list(stream)
    results = []
    now.progress.advance(label, 0, len(tasks))
    for result in stream:
        results.append(result)
        now.progress.advance(label, len(results), len(tasks))
    return results


def run_alone(
    function: Callable[[Shared, Task], Result], shared: Shared, task: Task, within: _Workers | None = None
) -> Result:
    """One task, on this thread alone."""
    token = _current.set(within or _Workers(jobs=1))
    try:
        return function(shared, task)
    finally:
        _current.reset(token)


def _on_threads(
    ours: Callable[[Task], Result],
    theirs: Callable[[Task], Result],
    tasks: Sequence[Task],
    meanwhile: Callable[[], object],
) -> Iterator[Result]:
    """The results in order. Other threads call `theirs`, and this one calls `ours` on each task that none has begun.

    Memory that a thread has freed tends to stay with that thread, so one that only waited would raise the peak later.
    """
    pool = _pool(thread_count() - 1, os.getpid())
    offered = [pool.submit(theirs, task) for task in tasks]
    begun: deque[Future[Result]] = deque()
    try:
        meanwhile()
        for future, task in zip(offered, tasks, strict=True):
            begun.append(_done_here(ours, task) if future.cancel() else future)
            while begun and begun[0].done():
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
    finally:
        for future in offered:
            future.cancel()


def _done_here(work: Callable[[Task], Result], task: Task) -> Future[Result]:
    """An error waits for its turn, so that the first task to fail is reported whichever thread ran it."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(task))
    except Exception as error:
        future.set_exception(error)
    return future


@cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """Kept per process, because a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="plaindx")
