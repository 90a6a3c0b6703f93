"""What surrounds every command: progress, a message in place of a traceback, and a prompt stop on Ctrl-C."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from plaindx.counting.tasks import workers
from plaindx.errors import PlaindxError
from plaindx.export.files import abandon
from plaindx.report.safe import printable

T = TypeVar("T")
MISTAKE, INTERRUPTED = 2, 130


def say(text: str, *, error: bool = False) -> None:
    typer.echo(printable(text), err=error)


class _Display:
    """Bars on a terminal; elsewhere, a line for each step."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self.bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._steps: dict[str, TaskID] = {}
        self._said: set[str] = set()
        self._lock = threading.Lock()

    def advance(self, label: str, done: int, total: int) -> None:
        if self.bars.disable:
            self.announce(f"{label} ...")
            return
        with self._lock:
            if label not in self._steps:
                self._steps[label] = self.bars.add_task(printable(label))
        self.bars.update(self._steps[label], completed=done, total=total, visible=done < total)

    def announce(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self.bars.console.print(printable(message), markup=False, highlight=False, emoji=False, soft_wrap=True)

    def __enter__(self) -> "_Display":
        if not self.bars.disable:
            self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bars.disable:
            self.bars.stop()


@contextmanager
def mistakes_reported() -> Iterator[None]:
    """A mistake in the input, the settings or a path ends the command with its message, and no traceback."""
    try:
        yield
    except PlaindxError as error:
        say(f"Error: {error}", error=True)
        raise typer.Exit(MISTAKE) from None
    except OSError as error:
        if error.filename is None:
            raise
        say(f"Error: Cannot use {error.filename}: {error.strerror}.", error=True)
        raise typer.Exit(MISTAKE) from None


def perform(job: Callable[[], T], jobs: int | None = None, cluster: str | None = None) -> T:
    """Run the job on another thread, so that this one can answer Ctrl-C while a kernel is busy."""
    outcome: Future[T] = Future()

    def work(display: _Display) -> None:
        try:
            with workers(jobs, cluster, display):
                result = job()
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    try:
        with _Display() as display:
            threading.Thread(target=work, args=(display,), daemon=True).start()
            while not wait([outcome], timeout=0.2).done:
                pass
        with mistakes_reported():
            return outcome.result()
    except KeyboardInterrupt:
        abandon()
        say("Interrupted. Earlier results are as they were.", error=True)
        sys.stderr.flush()
        os._exit(INTERRUPTED)  # A plain exit would wait for the running kernels.
