"""An icon on the desktop, so that the app can be started without a terminal."""

import shutil
import sys
from importlib.metadata import files
from pathlib import Path

from platformdirs import user_desktop_path

from plaindx.errors import PlaindxError
from plaindx.export.files import replacing

_SUFFIXES = {"win32": ".exe", "darwin": ".command"}  # Of the programs that a double click starts.


def add_shortcut() -> Path:
    """Copy the program `plaindx-app` to the desktop, and return the copy's path.

    The installer wrote the full path of its Python into that program, so it works from anywhere, and after an upgrade.
    """
    installed = (Path(file.locate()) for file in files("plaindx") or () if file.stem == "plaindx-app")
    if (program := next(filter(Path.is_file, installed), None)) is None:
        raise PlaindxError("The program plaindx-app is missing. Install plaindx again with pip.")
    shortcut = user_desktop_path() / f"Start plaindx{_SUFFIXES.get(sys.platform, '')}"
    with replacing(shortcut) as partial:
        shutil.copy(program, partial)
    return shortcut
