"""Compiled kernels on disk, in place of Numba's own cache.

Numba numbers its files and lists them in an index, which it writes first. So a process that is killed between the
two, or two processes that save at once, can leave an index that leads to the machine code of other source or other
types. On Windows its test of a folder that may not be written to also never ends. Here a file is named after
everything that went into it, and there is no index and no test.
"""

import hashlib
import pickle
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import user_cache_dir

from plaindx import __version__
from plaindx.counting.tasks import announce, compiling

_CONFIG: Any = numba.config  # It makes its names from the environment as it loads.
_CLAIM, _CLAIM_SECONDS = ".compiling", 5  # A claim lapses, since its process may have been killed.
_PACKAGE = Path(__file__).parents[1]
_SHARED = (  # Kernels take options and constants from these.
    "counting/jit.py",
    "counting/pipeline.py",
    "counting/tables_constants.py",
    "points/layout.py",
    "trees/layout.py",
    "bayes/inference/records.py",
)


class KernelCache(caching.NullCache):
    """The files of one kernel: one for each signature, version and kind of processor."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._source = function.__qualname__, Path(function.__code__.co_filename)
        self._target: Path | None = None  # Where the signature that is being compiled will be saved.
        # Now, since the files may be replaced while this process runs.
        self._digest = [_digest_of(path) for path in (self._source, *(_PACKAGE / name for name in _SHARED))]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled kernel, or None if it has to be compiled."""
        places = self._places(sig, target_context.codegen())
        for path in places:
            _wait_while_claimed(path)
            with suppress(Exception):  # A file that is cut off raises errors of many types as it is unpickled.
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(path.read_bytes()))
        compiling.set()
        announce("Compiling for this machine. Later runs reuse the result and start at once.")
        for path in places:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.with_suffix(_CLAIM).touch()
                self._target = path
                break
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        """Save it in the first place that could be written to, if there was one."""
        if (path := self._target) is None:
            return
        with suppress(OSError):
            # Code with dynamic globals holds addresses, which are only valid in this process.
            if not compiled.library.has_dynamic_globals:
                (partial := path.with_suffix(f".{secrets.token_hex(4)}")).write_bytes(
                    serialize.dumps(compiled._reduce())
                )
                partial.replace(path)
        with suppress(OSError):
            path.with_suffix(_CLAIM).unlink()

    def _places(self, signature: Any, codegen: Any) -> list[Path]:
        versions = __version__, numba.__version__, sys.version_info[:2], _CONFIG.BOUNDSCHECK
        fields = [getattr(argument, "fields", None) for argument in signature]  # A named tuple's type prints none.
        key = repr((self._digest, self._name, signature, fields, versions, codegen.magic_tuple()))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.kernel"
        if _CONFIG.CACHE_DIR:
            return [Path(_CONFIG.CACHE_DIR, name)]
        return [self._source.parent / "__pycache__" / name, Path(user_cache_dir("plaindx", False), name)]


def _wait_while_claimed(path: Path) -> None:
    """Another process that has begun on this kernel will be done sooner than this one could be."""
    with suppress(OSError):
        while not path.exists() and abs(time.time() - path.with_suffix(_CLAIM).stat().st_mtime) < _CLAIM_SECONDS:
            time.sleep(0.02)


@cache
def _digest_of(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()
