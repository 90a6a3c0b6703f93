"""The spare processes of an analysis, which take some of its folds and draw its figures once they are ready.

On the first run on a machine, loading means compiling. Numba compiles one kernel at a time in a process, but
processes share its cache. An analysis needs the rules first, then the trees, and then the other models. So a spare
process compiles C4.5 while the rules are at work, and then starts from the other end, on a small simulated cohort.
"""

import sys
import threading
from pathlib import Path

from plaindx.counting.processes import collect_seldom, serve, spares
from plaindx.counting.tasks import compiling, thread_count, workers

_IN_TURN = ("c45", "forest", "cb_cdc", "weighted_naive_bayes", "cb", "rules", "cart", "points_5", "card")
_FIRST_OF_EACH = ("c45", "card", "cb_cdc")  # What each spare process begins with, so that all compile something else.
_SMALL_FILE = 8_000_000  # Bytes.


def start_spares(data: Path | None) -> None:
    """Start them for the table in this file, or for a small one. A large table has use for one only to compile."""

    def when_compiling() -> None:
        compiling.wait()
        spares.start("-m", __name__, _FIRST_OF_EACH[0])

    if data is None or (data.is_file() and data.stat().st_size <= _SMALL_FILE):
        for first in _FIRST_OF_EACH[: thread_count() - 1]:  # No more than three, since each takes some 200 MB.
            spares.start("-m", __name__, first)
    elif thread_count() > 1:
        threading.Thread(target=when_compiling, daemon=True).start()


def _get_ready(first: str) -> None:
    import numpy as np

    from plaindx import catalogue
    from plaindx.cohort.encode import encode
    from plaindx.simulate.heart import ARTERIES, heart_cohort
    from plaindx.study import Study

    table = heart_cohort(300)
    cohort, y = encode(table.drop(ARTERIES)), (table["LAD"] >= 50).to_numpy().astype(np.int32)
    on = catalogue.training(cohort, y, 2, Study(), positive=1)
    candidates = {candidate.name: candidate for candidate in catalogue.all_candidates(on.study, len(cohort.columns))}
    for name in dict.fromkeys((first, *_IN_TURN)):
        catalogue.fit_all([candidates[name]], on)[name].predict_proba(cohort)


if __name__ == "__main__":
    collect_seldom()
    with workers(jobs=1):
        serve(lambda: _get_ready(sys.argv[1]))
