"""Files appear whole or not at all, and users' text stays text in a path or a spreadsheet."""

import hashlib
import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from plaindx.counting.tasks import announce
from plaindx.errors import PlaindxError

Result = TypeVar("Result")

# Held while finished files move into place, so that an interrupt waits for that instant to pass.
moving = threading.RLock()
_unfinished: set[Path] = set()
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_NAME = 50
_ATTEMPTS = 20
_LARGEST_EXPORT = 2**28
_SIGNATURE = "Written by plaindx. SHA-256 without this line: "


@contextmanager
def scratch(path: Path, final: Path) -> Iterator[Path]:
    """A temporary file or folder on the way to `final`. It is removed afterwards, whatever happens."""
    _unfinished.add(path)
    try:
        yield path
    except Exception as error:
        # Polars reports a full disk in the text of an error of its own.
        if isinstance(error, PlaindxError) or not (isinstance(error, OSError) or "(os error " in str(error)):
            raise
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise PlaindxError(f"Cannot write {final}: {cause}. What was there is unchanged.") from None
    finally:
        _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        with suppress(OSError):  # Windows cannot remove a file that is still open.
            patiently(path.unlink)
    _unfinished.discard(path)


def abandon() -> None:
    """Remove what is half written and let nothing more move into place. For a process about to exit."""
    moving.acquire()
    for path in list(_unfinished):
        _remove(path)


@contextmanager
def replacing(path: Path, *, keep_earlier: bool = False) -> Iterator[Path]:
    """Write to the path that this yields. It takes the place of `path` only if the block succeeds.

    With `keep_earlier`, a file that was there and holds anything else gets another name first.
    """
    with scratch(path.parent / f".plaindx-{secrets.token_hex(4)}.part", path) as partial:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        differs = keep_earlier and path.exists() and path.stat().st_size and file_hash(path) != file_hash(partial)
        with moving:
            if differs:
                announce(f"What {path} held before is kept as {keep_aside(path, 'earlier').name}.")
            patiently(partial.replace, path)


def keep_aside(path: Path, word: str) -> Path:
    """Move a file to the first free name such as study.WORD-1.toml, and return its new path."""
    names = (path.with_name(f"{path.stem}.{word}-{number}{path.suffix}") for number in count(1))
    return patiently(path.replace, next(name for name in names if not os.path.lexists(name)))


def file_hash(path: Path) -> str | None:
    """SHA-256, or None for what is not a file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: Path) -> None:
    """Refuse a file that cannot be made or replaced, such as one that Excel holds open. Nothing is left behind.

    It really tries, since Windows does not say beforehand whether a folder may be written to.
    """
    try:
        if path.exists():
            patiently(lambda: path.open("ab").close())
            return
        nearest = next(filter(os.path.lexists, path.absolute().parents), Path(path.absolute().anchor))
        if not nearest.is_dir():
            raise PlaindxError(f"Cannot write {path}: {nearest} is not a folder that you may write to. Give another.")
        # In a folder of its own, so that another run which is making the same path does not see it come and go.
        trial = nearest / f".plaindx-{secrets.token_hex(4)}.part"
        try:
            parts = (own for own in path.absolute().relative_to(nearest).parts if own != "..")
            trial.joinpath(*parts).mkdir(parents=True)
        finally:
            shutil.rmtree(trial, ignore_errors=True)
    except OSError as error:
        raise PlaindxError(
            f"Cannot write {path}: {error.strerror}. Close any program that has it open, or give another place."
        ) from None


def patiently(step: Callable[..., Result], *arguments: Any) -> Result:
    """Call a step that moves, removes or opens a file, and try again for two seconds if it is not permitted.

    On Windows, a virus scanner or a sync client holds each new file for a moment.
    """
    for _ in range(_ATTEMPTS if os.name == "nt" else 0):
        try:
            return step(*arguments)
        except PermissionError:
            time.sleep(0.1)
    return step(*arguments)


def check_replaceable(path: Path, kind: str, is_ours: Callable[[Path], bool]) -> None:
    """Refuse to write over a file unless `is_ours` knows it as an earlier output of this `kind`."""
    if path.is_dir():
        raise PlaindxError(f"{path} is a folder. Give --out the name of a file.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_ours(path))):
        raise PlaindxError(
            f"{path} exists, and does not hold {kind} as plaindx wrote them. It would be lost: give another file "
            "with --out."
        )
    check_writable(path)


def signed(text: str, comment: str) -> str:
    """With a comment that holds the text's hash, by which `is_signed` knows a file that nobody has edited since.

    It joins the opening comment if there is one, and else comes last.
    """
    line = f"{comment} {_SIGNATURE}{hashlib.sha256(text.encode()).hexdigest()}\n"
    return line + text if text.startswith(comment) else text + line


def is_signed(path: Path) -> bool:
    if path.stat().st_size > _LARGEST_EXPORT:
        return False
    parts = re.split(rb"\S\S " + re.escape(_SIGNATURE).encode() + rb"(\w+)\n", path.read_bytes())
    return len(parts) == 3 and hashlib.sha256(parts[0] + parts[2]).hexdigest().encode() == parts[1]


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that is safe and distinct on every file system. An ordinary name stays as it is."""
    safe: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^\w .()+,-]", "_", name)[:_LONGEST_NAME].strip(" .")
        if (
            plain != name
            or not plain
            or _DEVICE.fullmatch(plain)
            or plain.casefold() in map(str.casefold, safe.values())
        ):
            plain = f"{plain.replace('.', '_')}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
        safe[name] = plain
    return safe
