"""`dx.analyze`: the main job."""

import os
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from plaindx.analysis.rules import assemble, audited
from plaindx.analysis.saved import Analysis
from plaindx.analysis.source import source_of, study_of
from plaindx.catalogue import check_names
from plaindx.counting.processes import spares
from plaindx.counting.tasks import workers
from plaindx.document.verdict import verdict_sentences
from plaindx.evaluation.rule_tests import tested_rules
from plaindx.evaluation.target import check_target, evaluate_targets
from plaindx.evaluation.unused import unused_settings
from plaindx.results.analysis import TargetResult
from plaindx.study import Study


def analyze(
    table: Any,
    study: Study | str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> Analysis:
    """Audit a frame or a file, find its rules, compare models on held-out patients, and give a verdict.

    Args:
        table: A Polars or pandas frame, or the path of a file.
        study: A `Study`, or the path of a study file.
        jobs: The number of threads. By default there is one for each core. No result depends on it.
        cluster: A Dask client or a scheduler's address, to run the folds there.
        **options: Additions to the study: `target` and `ignore`, and any key of `[data]` or `[design]`, such as
            `patient_id`, `site` and `seed`.

    Returns:
        The results, which can show and save themselves. Their fields are the keys of results.json.
    """
    study = study_of(study, **options)
    check_names(study)
    with workers(jobs, cluster):
        source = source_of(table, study)
        prepared = audited(source, study)
        source = replace(source, frame=None)  # The cohort holds all that is needed, and a registry's table is large.
        for target in prepared.targets.values():
            check_target(prepared, target, study)
        find_rules = cache(partial(tested_rules, prepared, study))

        def meanwhile() -> None:
            """What would otherwise keep a second core idle, before the folds or after them."""
            find_rules()
            import_module("scipy.special")

        with threadpool_limits(1):  # The folds fill the cores, and BLAS sums in another order with each thread count.
            targets = evaluate_targets(prepared, study, meanwhile, partial(spares.preload, "plaindx.report.figures"))
    rules, beside_trees = find_rules()  # They were found beside the first folds.
    targets = [replace(target, rules_vs_trees=beside_trees[target.name]) for target in targets]
    analysis = assemble("analyze", source, study, prepared, rules, targets, unused_settings(prepared, study, targets))
    return replace(analysis, targets=[_with_verdicts(analysis, target) for target in analysis.targets])


def _with_verdicts(analysis: Analysis, target: TargetResult) -> TargetResult:
    stages = [replace(stage, verdict=verdict_sentences(analysis, target, stage)) for stage in target.stages]
    return replace(target, stages=stages)
