"""The spare processes of an analysis, which take some of its folds and draw its figures once they are ready.

On the first run on a machine, loading means compiling. Numba compiles one kernel at a time in a process, but
processes share its cache. An analysis compiles the scores and C4.5 first, so a spare process starts from the
other end, on a small simulated cohort.
"""

import threading
from pathlib import Path

from plaindx.counting.processes import collect_seldom, serve, spares
from plaindx.counting.tasks import compiling, thread_count, workers

_BEFORE_RULES, _AFTER_RULES = ("forest", "cb_cdc", "weighted_naive_bayes", "cb"), ("cart", "rules")
_SMALL_FILE = 8_000_000  # Bytes.
_MOST_SPARES = 3  # Each takes some 200 MB.


def start_spares(data: Path | None) -> None:
    """Start them for the table in this file, or for a demo. A large table has use for one only to compile."""

    def when_compiling() -> None:
        compiling.wait()
        spares.start("-m", __name__)

    if data is None or (data.is_file() and data.stat().st_size <= _SMALL_FILE):
        for _ in range(min(thread_count() - 1, _MOST_SPARES)):
            spares.start("-m", __name__)
    elif thread_count() > 1:
        threading.Thread(target=when_compiling, daemon=True).start()


def _get_ready() -> None:
    import numpy as np

    from plaindx import catalogue
    from plaindx.cohort.encode import encode
    from plaindx.simulate.heart import ARTERIES, heart_cohort
    from plaindx.study import Study

    table = heart_cohort(300)
    cohort, y = encode(table.drop(ARTERIES)), (table["LAD"] >= 50).to_numpy().astype(np.int32)
    on = catalogue.training(cohort, y, 2, Study(), positive=1)
    candidates = {candidate.name: candidate for candidate in catalogue.all_candidates(on.study, len(cohort.columns))}

    def fit(names: tuple[str, ...]) -> None:
        for name in names:
            catalogue.fit_all([candidates[name]], on)[name].predict_proba(cohort)

    fit(_BEFORE_RULES)
    if compiling.is_set():  # Otherwise this process has no use for the kernels of the rules' short list.
        from plaindx.rules.found import find_rules

        find_rules(encode(table.drop(ARTERIES[0])), Study().updated(target="LAD"))
    fit(_AFTER_RULES)


if __name__ == "__main__":
    collect_seldom()
    with workers(jobs=1):
        serve(_get_ready)
