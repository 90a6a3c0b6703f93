"""What a verdict leans on, and the reasons not to believe it."""

from collections.abc import Sequence

from plaindx.cohort.audit.entry import AuditEntry, doubted_columns
from plaindx.evaluation.procedure import Tested
from plaindx.results.analysis import Reliance
from plaindx.results.reasons import Doubt
from plaindx.scoring.metrics import Metrics

_TOO_GOOD_AUC, _TOO_GOOD_ACCURACY = 0.995, 0.98
_MOST_NAMED = 3


def reliance_of(tested: Tested, stated: float) -> list[Reliance]:
    """For each column that was left blank: the `stated` AUC less the mean loss in the folds that use the column.

    The lowest comes first. Without its only finding, a model guesses.
    """
    found = []
    for column, aucs in tested.aucs_without.items():
        without = stated - (tested.problem.stated_mean(tested.aucs - aucs) or 0)
        found.append(Reliance(column, 0.5 if len(tested.aucs_without) == 1 else min(1.0, without)))
    return sorted(found, key=lambda reliance: reliance.auc_without)


def doubts_about(target: str, metrics: Metrics, reliance: list[Reliance], audit: Sequence[AuditEntry]) -> list[Doubt]:
    """The doubts about a recommended model of this target, which has these `metrics` and this `reliance`.

    It is too good to believe if it uses a column of those that the audit found to give the target away together, or
    if it is almost never wrong.
    """
    used = [own.column for own in reliance]
    together = doubted_columns([entry for entry in audit if entry.kind == "joint leak"], target)
    doubted = [name for name in used if name in doubted_columns(audit, target) and name not in together]
    doubts = [Doubt("doubted_columns", doubted)] if doubted else []
    if set(together) & set(used):
        doubts.append(Doubt("too_good", together))
    elif _is_too_good(metrics):
        doubts.append(Doubt("too_good", used[:_MOST_NAMED]))
    return doubts


def _is_too_good(metrics: Metrics) -> bool:
    auc, accuracy = metrics.auc, metrics.accuracy
    return bool(auc and accuracy and auc.value >= _TOO_GOOD_AUC and accuracy.value >= _TOO_GOOD_ACCURACY)
