"""Work in other processes, so that it can be cancelled at once and no failure of it reaches the server."""

import multiprocessing
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from plaindx.app.failure import Failure
from plaindx.app.jobs.warming import warm_models, warm_reading
from plaindx.counting.tasks import workers

_MOST_REMEMBERED = 64
_CANCELLED = "This was cancelled. Your settings and earlier results are as they were."
_DIED = "The work stopped without a message. The computer may have run out of memory, or the file may be damaged."


@dataclass(eq=False)
class Job:
    """One call of `function(*arguments)` in `folder`, and how it is getting on.

    Attributes:
        title: What it does, for the page that waits for it.
        steps: For each step so far, the parts that are done and their total.
        remark: What the library last announced, such as that it is compiling.
    """

    title: str
    folder: Path
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    began: float = field(default_factory=time.monotonic)
    steps: dict[str, tuple[int, int]] = field(default_factory=dict)
    remark: str = ""
    value: Any = None
    failure: Failure | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class Worker:
    """One process that does jobs in turn. Each new process first calls `warm_up`, to load and compile the library."""

    def __init__(self, warm_up: Callable[[], None]) -> None:
        self._warm_up = warm_up
        self._waiting: SimpleQueue[Job | None] = SimpleQueue()
        self._jobs: dict[Hashable, Job] = {}
        self._lock = threading.RLock()
        self._current: Job | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        """Start the process, which warms up at once."""
        self._spawn()
        self._thread.start()

    def stop(self) -> None:
        """Cancel every job, and end the process."""
        with self._lock:
            self._waiting.put(None)
            self.cancel(lambda job: True, again=False)
            self._kill()

    def submit(self, key: Hashable, job: Job) -> Job:
        """Queue the job, unless one is remembered under this key. Returns the one that is."""
        with self._lock:
            if key not in self._jobs:
                ended = [old for old, other in self._jobs.items() if other.ended.is_set()]
                for old in ended[:-_MOST_REMEMBERED]:
                    del self._jobs[old]
                self._jobs[key] = job
                self._waiting.put(job)
            return self._jobs[key]

    def get(self, key: Hashable) -> Job | None:
        """The job that is remembered under this key."""
        return self._jobs.get(key)

    def jobs(self) -> list[Job]:
        """All that are remembered."""
        with self._lock:
            return list(self._jobs.values())

    def forget(self, chosen: Callable[[Job], bool]) -> None:
        """Forget the chosen jobs that have ended, so that they are done again when they are next asked for."""
        with self._lock:
            self._jobs = {key: job for key, job in self._jobs.items() if not (job.ended.is_set() and chosen(job))}

    def cancel(self, chosen: Callable[[Job], bool], *, again: bool = True) -> None:
        """End the chosen jobs now. If one is running its process is killed and, with `again`, a new one started."""
        with self._lock:
            for job in self._jobs.values():
                if chosen(job) and not job.ended.is_set():
                    if job is self._current:
                        self._kill()
                        if again:
                            with suppress(OSError):  # The next job tries again, and reports it.
                                self._spawn()
                    job.failure = Failure(_CANCELLED)
                    job.ended.set()

    def ahead_of(self, job: Job) -> Job | None:
        """The running job that this one waits for, if any."""
        return None if (current := self._current) is job else current

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        # As a daemon it cannot hold up the server's exit, whatever has gone wrong.
        process = context.Process(target=_serve, args=(theirs, self._warm_up), name="plaindx worker", daemon=True)
        with theirs:
            process.start()
        self._process = process

    def _kill(self) -> None:
        self._process.kill()
        self._process.join()

    def _work(self) -> None:
        while job := self._waiting.get():
            try:
                with self._lock:
                    if job.ended.is_set():
                        continue
                    if not self._process.is_alive():
                        self._spawn()
                    self._current, pipe = job, self._pipe
                outcome = _follow(job, pipe)
            except Exception as error:  # No new process, or a value that cannot be sent. Later jobs need this thread.
                outcome = None, Failure.of(error)
            with self._lock:
                self._current = None
                if not job.ended.is_set():
                    if outcome is None:
                        self._kill()
                    job.value, job.failure = outcome or (None, Failure(_DIED))
                    job.ended.set()


class Workers:
    """The app's two processes, which run within a `with` block.

    Attributes:
        quick: Reads and audits tables, so that settings can be chosen while the other compiles or runs.
        long: Does whatever fits or tests a model.
    """

    def __init__(self) -> None:
        self.quick, self.long = Worker(warm_reading), Worker(warm_models)
        self.both = self.quick, self.long

    def __enter__(self) -> Self:
        for worker in self.both:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.both:
            worker.stop()


def _follow(job: Job, pipe: Any) -> tuple[Any, Failure | None] | None:
    """Hand over the job and note its progress. Returns its value and failure, or None if the process died."""
    with suppress(EOFError, OSError):
        pipe.send((job.folder, job.function, job.arguments))
        while True:
            match pipe.recv():
                case "step", label, done, total:
                    job.steps, job.remark = job.steps | {label: (done, total)}, ""
                case "remark", text:
                    job.remark = text
                case "end", value, failure:
                    return value, failure
    return None


class _Reporter:
    """The worker's end of the pipe, which takes the library's progress from any thread."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._lock = pipe, threading.Lock()
        self.counts_steps = False

    def send(self, *message: Any) -> None:
        with self._lock:
            self._pipe.send(message)

    def advance(self, label: str, done: int, total: int) -> None:
        if self.counts_steps:
            self.send("step", label, done, total)

    def announce(self, message: str) -> None:
        self.send("remark", message)


def _serve(pipe: Any, warm_up: Callable[[], None]) -> None:
    """The whole life of a worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    reporter = _Reporter(pipe)
    with workers(progress=reporter), suppress(EOFError, ConnectionError):
        with suppress(Exception):  # The user's own job will meet the same fault, and report it.
            warm_up()
        reporter.counts_steps = True
        while True:
            folder, function, arguments = pipe.recv()
            reporter.announce("")
            try:
                with chdir(folder):  # Paths then read as they do on the command line in that folder.
                    value = function(*arguments)
                reporter.send("end", value, None)
            except Exception as error:
                reporter.send("end", None, Failure.of(error))


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
