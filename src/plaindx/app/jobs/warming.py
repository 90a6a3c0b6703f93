"""The first job of each worker: the real work on a small simulated table, while the user is still choosing."""

import gc
from typing import Any


def _simulated() -> tuple[Any, Any]:
    from plaindx.simulate.heart import heart_cohort
    from plaindx.study import Study

    table = heart_cohort(300).select("AGE", "SEX", "CHOL", "SMOKE", "AP", "AS", "SA", "LAD")
    table = table.with_columns(table["AS"].scatter(range(0, 300, 7), None))  # Gaps have kernels of their own.
    columns = {"LAD": {"role": "target", "cuts": [50]}}
    return table, Study.from_dict({"design": {"folds": 3, "repeats": 1}, "columns": columns})


def warm_reading() -> None:
    """Load what reads a table and audits it."""
    import plaindx.cohort.prepare
    import plaindx.reading.files  # noqa: F401


def warm_models() -> None:
    """Start the spare processes, compile the kernels, and load what writes a report."""
    from plaindx.analysis.warming import start_spares

    start_spares(None)
    gc.disable()  # Libraries and the compiler make over a million objects, which each collection would visit again.
    try:
        from plaindx.analysis.models import analyze
        from plaindx.report.html import render

        render(analyze(*_simulated()))
    finally:
        gc.enable()
