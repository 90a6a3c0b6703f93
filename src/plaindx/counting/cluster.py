"""The task runner's back end on Dask. Each large array reaches a worker once, however many runs share it."""

import io
import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import numpy as np

from plaindx.errors import PlaindxError

_PATIENCE = 5  # Seconds to wait for the scheduler, and again for its first worker.
_RESTART = 30  # Seconds that a run waits after its last worker has gone, since Dask restarts workers that die.
_LARGE = 256  # Bytes. Smaller arrays travel with their task.


@contextmanager
def connect(cluster: Any) -> Iterator["Cluster"]:
    """To a scheduler's address, or through a client that the caller keeps."""
    if not isinstance(cluster, str):
        yield Cluster(cluster)
        return
    try:
        from distributed import Client
    except ImportError:
        raise PlaindxError("A cluster needs Dask. Install the extra: pip install '.[dask]'") from None
    try:
        client = Client(cluster, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise PlaindxError(
            f"No Dask scheduler answers at {cluster}. Check that it runs, at an address like tcp://host:8786."
        ) from None
    with client:
        yield Cluster(client)


class Cluster:
    def __init__(self, client: Any) -> None:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise PlaindxError("The Dask scheduler has no workers. Start some, with plaindx installed.") from None
        self.client = client
        self._parcels: list[Any] = []
        self._sent: dict[int, tuple[np.ndarray, int, int]] = {}  # The array is kept, so that its id stays its own.

    def map(
        self, function: Callable[[Any, Any], Any], shared: Any, tasks: Sequence[Any], meanwhile: Callable[[], object]
    ) -> Iterator[Any]:
        from distributed import KilledWorker

        futures = []
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                outline, parcels = self._send(shared)
                futures += [self.client.submit(_run, function, outline, _Sealed(t), parcels, pure=False) for t in tasks]
            meanwhile()
            yield from map(self._result, futures)
        except KilledWorker:
            raise PlaindxError(
                "Dask's workers keep dying on one task, most likely for lack of memory. Give each worker more."
            ) from None
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise PlaindxError("The Dask scheduler stopped answering. Start it again, and repeat the run.") from None
        finally:
            for future in futures:
                future.release()

    def _result(self, future: Any) -> Any:
        """Dask itself would wait for a new worker for ever."""
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self.client.status != "running" or future.done():
                    return future.result(timeout=_PATIENCE)
            if self.client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _RESTART:
                raise PlaindxError("The Dask scheduler has lost all its workers. Start some, and repeat the run.")

    def _send(self, shared: Any) -> tuple[Any, dict[int, Any]]:
        """`shared` without its large arrays, and the parcels that hold those.

        Both are results of tasks, not scattered data, so the scheduler can make them again when a worker dies.
        """
        fresh: list[np.ndarray] = []
        needed: set[int] = set()

        def place_of(value: Any) -> tuple[int, int] | None:
            if type(value) is not np.ndarray or value.nbytes < _LARGE:
                return None
            if id(value) not in self._sent:
                self._sent[id(value)] = value, len(self._parcels), len(fresh)
                fresh.append(value)
            needed.add(self._sent[id(value)][1])
            return self._sent[id(value)][1:]

        outline = io.BytesIO()
        type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(place_of)})(outline).dump(shared)
        if fresh:
            self._parcels.append(self.client.submit(_parcel, _Sealed(fresh), pure=False))
        return self.client.submit(bytes, outline.getvalue(), pure=False), {n: self._parcels[n] for n in needed}


class _Sealed:
    """Keeps Dask from searching a value for tasks, and from rebuilding its tuples."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _parcel(arrays: _Sealed) -> list[np.ndarray]:
    return arrays.value


def _run(function: Callable[[Any, Any], Any], outline: bytes, task: _Sealed, parcels: dict[int, Any]) -> Any:
    load = staticmethod(lambda place: parcels[place[0]][place[1]])
    shared = type("Unpickler", (pickle.Unpickler,), {"persistent_load": load})(io.BytesIO(outline)).load()
    return function(shared, task.value)
