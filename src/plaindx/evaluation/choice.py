"""The simplest readable model that is practically as good as the best readable one."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from plaindx.cohort.columns import Numbers
from plaindx.evaluation.chance import chance_bar
from plaindx.evaluation.entry import Entry
from plaindx.evaluation.problem import Problem
from plaindx.evaluation.variants import steering_keys
from plaindx.results.analysis import CARD
from plaindx.results.reasons import Choice, Measure, PassedOver

_USUAL_SIZE = 5


def obedient(problem: Problem, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that obey all of the study's steering, such as a required finding. If none does, all of them."""
    wishes = {f"{key.partition('.')[0]}.{key.rpartition('.')[2]}" for key in steering_keys(problem)} - {"columns.cuts"}
    return [entry for entry in entries if wishes <= set(entry.candidate.heeds)] or list(entries)


def choose_for_each_fold(problem: Problem, entries: Sequence[Entry]) -> list[Entry]:
    """Each split's choice, made on the other folds of its repeat.

    Where no model beats chance on those, it is one that is fixed in advance: the card, or else a model of about five
    findings. A fluke of the whole cohort shows in every fold, so the luckiest model would overstate AUC on noise.
    """
    bar = chance_bar(problem)
    fixed = min(entries, key=lambda entry: (entry.name != CARD, abs(entry.candidate.size - _USUAL_SIZE)))
    picks = []
    for split in range(len(problem.plan.splits)):
        others = problem.plan.others(split)
        beats_chance = max(problem.mean(entry.aucs, others) for entry in entries) > bar
        picks.append(choose(problem, entries, others)[0] if beats_chance else fixed)
    return picks


def choose(problem: Problem, entries: Sequence[Entry], splits: Sequence[int]) -> tuple[Entry, Choice]:
    """The entry to recommend, judged on these splits alone, and why.

    It is the first that falls short of the best by no more than is allowed: the card, and then by fewest lines.
    The card is also taken if it falls short by no more than that of the model that would take its place.
    """
    margin, readable = problem.study.design.margin, [entry for entry in entries if entry.readable]
    pool = sorted(readable or entries, key=lambda entry: (entry.name != CARD, entry.n_lines, entry.n_columns))
    allowed = _margins_allowed(problem)
    measures = list(allowed)
    means = np.array([[problem.mean(_by_split(entry, measure), splits) for measure in measures] for entry in pool])
    behind = means.max(axis=0) - means
    in_margins = behind / list(allowed.values())
    place = int(np.maximum(in_margins.max(axis=1), margin).argmin())
    best = pool[int(means[:, 0].argmax())].name
    if place and pool[0].name == CARD and (in_margins[0] - in_margins[place]).max() <= margin:
        return pool[0], Choice("card_nearly", best, margin)
    passed_over = [
        PassedOver(entry.name, measures[worst], float(behind[number, worst]))
        for number, (entry, worst) in enumerate(zip(pool[:place], in_margins.argmax(axis=1), strict=False))
    ]
    reason: Literal["card", "simplest", "best", "nearest", "none_readable"]
    if not readable:
        reason = "none_readable"
    elif in_margins[place].max() > margin:
        reason = "nearest"
    else:
        reason = "best" if problem.n_classes > 2 else "card" if pool[place].name == CARD else "simplest"
    return pool[place], Choice(reason, best, margin, passed_over)


def _margins_allowed(problem: Problem) -> dict[Measure, float]:
    """How many margins a model may fall short by, on each measure that counts. AUC comes first.

    With many classes nobody adds points by hand, so simplicity is worth little; and AUC comes near 1 long before the
    diagnoses are right, so accuracy decides. A coarse model may reach a sensitivity only by calling everybody ill.
    """
    if problem.n_classes > 2:
        return {"auc": 3, "accuracy": 0.5}
    return {"auc": 1, "specificity": 10} if problem.policy.kind == "sensitivity" else {"auc": 1}


def _by_split(entry: Entry, measure: Measure) -> Numbers:
    return entry.aucs if measure == "auc" else entry.accuracies if measure == "accuracy" else entry.specificities
