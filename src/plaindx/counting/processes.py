"""The task runner's back end on other processes of this machine.

On a small table most of a task is Python, which the threads of one process cannot run side by side. So a thread may
hand its task to a spare process and wait. No result depends on those: a task that finds none free, or fails there,
runs on its thread.
"""

import atexit
import gc
import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import Any

_OBJECTS_PER_COLLECTION = 2_000_000  # More than a first run makes as it compiles.
_MOST_BYTES = 32_000_000  # With more data, tasks spend their time in kernels, and a copy would only cost memory.


def collect_seldom() -> None:
    """For a process of plaindx's own: look for garbage less often, and not at all on the way out.

    Its libraries alone hold a great many objects, and Python's default would visit them all again and again.
    """
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


class _Spare:
    """One process, with a pipe each way."""

    def __init__(self, arguments: Sequence[str]) -> None:
        command, pipe = [sys.executable, "-P", *arguments], subprocess.PIPE
        # With this process's search path, it finds the same plaindx even where another version is installed.
        settings = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=settings)
        self._work: bytes | None = None

    def answer(self) -> Any:
        return pickle.load(self.process.stdout)

    def ask(self, work: bytes, task: Any) -> Any:
        """`work` is the function and what its tasks share. It is sent only when it has changed."""
        self.process.stdin.write(pickle.dumps((None if work is self._work else work, task)))
        self.process.stdin.flush()
        self._work = work
        return self.answer()

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):  # Part of a task may be left to send.
            self.process.stdin.close()


class Spares:
    """Processes that take tasks once they are ready, and end with this one."""

    def __init__(self) -> None:
        self._any_started = False
        self._free: SimpleQueue[Future[_Spare]] = SimpleQueue()  # Those that no thread has taken, ready or not.

    def start(self, *arguments: str) -> threading.Thread:
        """Run Python with these arguments, for a program that calls `serve`. The thread ends once it is ready."""
        self._any_started = True
        ready: Future[_Spare] = Future()
        self._free.put(ready)

        def launch() -> None:
            try:
                spare = _Spare(arguments)
                spare.answer()
                ready.set_result(spare)
            except Exception as error:  # The system may refuse another process, or the program may fail.
                ready.set_exception(error)

        waiting = threading.Thread(target=launch, daemon=True)
        waiting.start()
        return waiting

    def sharing(
        self, function: Callable[[Any, Any], Any], shared: Any, patience: float = 0
    ) -> Callable[[Any, Any], Any]:
        """A function like this one, for this `shared`, that runs in a spare process whenever one is free.

        It waits up to `patience` seconds for one that is still getting ready.
        """
        if not self._any_started or (work := _pickled((function, shared))) is None:
            return function

        def anywhere(shared: Any, task: Any) -> Any:
            try:
                ready = self._free.get_nowait()
            except Empty:
                return function(shared, task)
            if not wait([ready], patience).done:
                self._free.put(ready)
            elif ready.exception() is None:
                try:
                    result = ready.result().ask(work, task)
                except Exception:  # An error of the task's own is raised again below, with its traceback.
                    ready.result().stop()
                else:
                    self._free.put(ready)
                    return result
            return function(shared, task)

        return anywhere

    def preload(self, module: str) -> None:
        """Have the free processes begin to import a module that later tasks will need. This returns at once."""
        for _ in range(self._free.qsize()):
            self.sharing(_begin_import, None)(None, module)


def _begin_import(_: None, module: str) -> None:
    threading.Thread(target=import_module, args=(module,), daemon=True).start()


spares = Spares()  # Only the command line and the app start any.


class _Limited(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > _MOST_BYTES:
            raise OverflowError
        return super().write(data)


def _pickled(value: Any) -> bytes | None:
    """None if it is too large, or cannot be pickled."""
    try:
        pickle.dump(value, output := _Limited(), protocol=5)
    except Exception:
        return None
    return output.getvalue()


def serve(prepare: Callable[[], Any]) -> None:
    """The life of a spare process: `prepare`, then answer tasks until an error, or until its parent has gone."""
    from threadpoolctl import threadpool_limits

    # The pipes stop being the standard streams. Else a print would get among the answers and, on Windows, loading
    # SciPy would wait for the thread that reads.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    asked: SimpleQueue[tuple[bytes | None, Any]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                asked.put(pickle.load(questions))
        finally:  # The pipe closes however the parent ends, also when it is killed in the midst of a task.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    prepare()
    result = None
    with threadpool_limits(1):  # BLAS sums in another order with each thread count.
        while True:
            answers.write(pickle.dumps(result))
            answers.flush()
            work, task = asked.get()
            if work is not None:
                function, shared = pickle.loads(work)
            result = function(shared, task)
