"""Starting and stopping the local server."""

import logging
import mimetypes
import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack, suppress
from html import escape
from pathlib import Path

from filelock import FileLock, Timeout
from waitress import create_server

from plaindx.app.failure import Failure
from plaindx.app.guard import guarded, keyed_channel
from plaindx.app.projects import LARGEST_UPLOAD, Projects
from plaindx.app.site import create_site
from plaindx.app.workers import Workers
from plaindx.errors import PlaindxError
from plaindx.export.files import replacing

_ENTRANCE, _RUNNING = "open-plaindx.html", ".running"
_LAST_ANSWER = 0.3  # Seconds in which the page that says goodbye reaches the browser.
# Python takes these from Windows' registry, where other programs change them. A browser refuses a file of another type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def serve(port: int = 0, open_browser: bool = True, projects: Path | None = None) -> None:
    """Print the app's address, and serve it to this computer alone until Quit or Ctrl-C.

    If an app is running on these projects already, or is just starting, that one is opened instead.

    Args:
        port: The port on 127.0.0.1, or 0 for any that is free.
        open_browser: Whether to open the first page.
        projects: The folder that holds the projects. By default PLAINDX_PROJECTS, or else `plaindx` in the home folder.
    """
    kept = Projects(projects)
    entrance, running = kept.root / _ENTRANCE, FileLock(kept.root / _RUNNING, timeout=0.2)
    while True:
        try:
            held = running.acquire()
            break
        except Timeout:
            if entrance.exists():
                print(f"plaindx is running already. To reach it, open {entrance}")  # noqa: T201
                if open_browser:
                    _show(entrance)
                return
    with held:
        entrance.unlink(missing_ok=True)  # An app that was killed has left its own.
        _serve(kept, port, entrance, open_browser)


def _serve(kept: Projects, port: int, entrance: Path, open_browser: bool) -> None:
    key, stop, workers = secrets.token_urlsafe(24), threading.Event(), Workers()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    try:
        listening = socket.create_server(("127.0.0.1", port))  # On Windows, Waitress's own would share a port in use.
    except OSError as error:
        raise PlaindxError(f"Cannot use port {port}: {error.strerror}. Give another, or omit --port.") from None
    server = create_server(
        guarded(create_site(kept, workers, stop.set), key),
        sockets=[listening],
        threads=12,
        max_request_body_size=LARGEST_UPLOAD + 1,
        ident="plaindx",
    )
    server.channel_class = keyed_channel(key)
    address = f"http://127.0.0.1:{server.effective_port}/{key}/"
    with workers, ExitStack() as stack, suppress(KeyboardInterrupt):
        threading.Thread(target=server.run, daemon=True).start()
        _write_entrance(entrance, address)
        stack.callback(entrance.unlink, missing_ok=True)
        lines = f"plaindx is at {address}", f"Projects are kept in {kept.root}", "To stop, press Quit there or Ctrl-C."
        print(*lines, sep="\n", flush=True)  # noqa: T201
        if open_browser:
            threading.Thread(target=_show, args=(entrance,), daemon=True).start()
        while not stop.wait(0.5):  # On Windows, only a wait that ends can be interrupted.
            pass
        threading.Event().wait(_LAST_ANSWER)


def launch() -> None:
    """The program `plaindx-app`. It has no console, so it tells the browser if it cannot start."""
    if sys.stderr is None:  # Windows gives a program without a console no streams.
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    try:
        serve()
    except Exception as error:
        failure, page = Failure.of(error), Path(tempfile.mkdtemp(), "plaindx.html")
        said = f"<p>{escape(failure.message)}</p><pre>{escape(failure.trace or '')}</pre>"
        page.write_text(f'<!DOCTYPE html><meta charset="utf-8"><h1>plaindx could not start</h1>{said}', "utf-8")
        _show(page)
        raise


def _show(page: Path) -> None:
    """Windows opens a file by its path, which then needs no escapes for the accents in a user's name."""
    webbrowser.open(str(page) if sys.platform == "win32" else page.as_uri())


def _write_entrance(path: Path, address: str) -> None:
    """A private page that leads to the app. On a browser's command line, other users could read the key."""
    with replacing(path) as page:
        page.touch(0o600)
        page.write_text(
            f'<!DOCTYPE html><title>plaindx</title><meta http-equiv="refresh" content="0; url={address}">'
            f'<a href="{address}">Open plaindx</a>',
            encoding="utf-8",
        )
