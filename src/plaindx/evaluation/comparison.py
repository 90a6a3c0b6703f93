"""The table of the models compared, and those that do better than the chosen one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plaindx.evaluation.chance import least_variance
from plaindx.evaluation.entry import Entry, accuracy_by_split
from plaindx.evaluation.procedure import Tested
from plaindx.results.analysis import ModelScore
from plaindx.results.reasons import Measure, Rival
from plaindx.scoring.differences import Difference
from plaindx.scoring.metrics import common_classes
from plaindx.scoring.model import columns_of

_CLEARLY = 0.9


def score_of(entry: Entry, best: Entry, stated: Tested | None, *, recommended: bool) -> ModelScore:
    """An entry's row of the comparison.

    Args:
        entry: The model.
        best: The entry of the highest AUC.
        stated: If the model's rates are stated elsewhere too, what they come from. The row then has the same.
        recommended: Whether it is.
    """
    problem, candidate, answers = entry.problem, entry.candidate, entry.answers()
    if stated and problem.n_classes == 2:
        answers = replace(answers, decided=stated.answers.decided)
    positive, selected, (nodes, edges) = problem.target.positive, entry.selected(), entry.size or (None, None)
    ill = answers.y == positive
    common = np.isin(answers.y, common_classes(answers.y, problem.n_classes, answers.weights))
    return ModelScore(
        model=candidate.name,
        title=candidate.title,
        family=candidate.family,
        readable=entry.readable,
        recommended=recommended,
        n_columns=len(columns_of(entry.final)) if entry.final else len(selected),
        nodes=nodes,
        edges=edges,
        auc=answers.auc(least_variance(problem, entry.aucs, answers)),
        accuracy=answers.accuracy(),
        sensitivity=None if positive is None else answers.accuracy(ill),
        specificity=None if positive is None else answers.accuracy(~ill),
        common_accuracy=answers.accuracy(common) if positive is None else None,
        rare_accuracy=answers.accuracy(~common) if positive is None else None,
        brier=answers.average(answers.squared_errors()),
        log_loss=answers.average(answers.surprises()),
        against_best=None if entry is best else problem.difference(entry.aucs, best.aucs),
        selected=selected if entry.n_columns < len(problem.cohort.columns) and entry.final else {},
        fold_aucs=entry.aucs.tolist(),
        fold_accuracies=accuracy_by_split(answers).tolist(),
        n_lines=entry.final.n_lines if entry.final else None,
        top3_accuracy=answers.top3_accuracy(),
    )


def rivals_of(tested: Tested, others: Sequence[Entry]) -> list[Rival]:
    """Those of the `others` that clearly beat the tested procedure, the best first.

    With two classes that is by AUC. With more it is by accuracy, or failing that by AUC.
    """
    problem, accuracies, rivals = tested.problem, accuracy_by_split(tested.answers), []
    for entry in others:
        leads: dict[Measure, Difference | None] = {}
        if problem.n_classes > 2:
            leads["accuracy"] = problem.difference(entry.accuracies, accuracies)
        leads["auc"] = problem.difference(entry.aucs, tested.aucs)
        rivals += [Rival(entry.name, by, lead) for by, lead in leads.items() if lead and lead.p_better >= _CLEARLY][:1]
    return sorted(rivals, key=lambda rival: (rival.measure, -rival.lead.estimate.value))
