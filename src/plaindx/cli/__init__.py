"""The command line: a thin shell over the library."""

import io
import os
import sys

from plaindx.cli.commands import app
from plaindx.counting.processes import collect_seldom


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file in a code page, which lacks most letters that a column's name can have.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    # The folds fill the cores. BLAS would start threads of its own as it loads, which spin while they wait for work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    if arguments[:1] != ["app"]:  # That one runs for hours.
        collect_seldom()
    if sys.platform == "win32":
        # Its shells leave `~` to the program. Typer would also expand patterns, and read `a1.csv` for `a[1].csv`.
        arguments = list(map(os.path.expanduser, arguments))
    app(arguments, prog_name="plaindx")
