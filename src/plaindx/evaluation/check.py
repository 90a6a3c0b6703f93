"""Published scores and risk equations on a cohort, exactly as they are."""

from dataclasses import replace

import numpy as np

from plaindx.cohort.columns import Number, Numbers
from plaindx.cohort.outcome import Target
from plaindx.cohort.participants import Participants
from plaindx.errors import PlaindxError
from plaindx.evaluation.comparators import against_score, values_of
from plaindx.evaluation.cutoffs import cutoff_table
from plaindx.evaluation.holdout import subgroups_of
from plaindx.evaluation.problem import outcomes_of
from plaindx.evaluation.subgroups import by_site
from plaindx.results.check import CheckedScore
from plaindx.scoring.answers import Answers
from plaindx.scoring.curves import curves_of
from plaindx.scoring.metrics import measure
from plaindx.scoring.thresholds import Policy
from plaindx.study import Study


def check_scores(
    who: Participants, target: Target, names: list[str], study: Study
) -> tuple[Answers, list[CheckedScore]]:
    """The participants with an outcome, the cases as class 1, and each score's figures on those who have it."""
    if target.positive is None:
        raise PlaindxError(
            f"A score is about one diagnosis, and {target.name!r} has {len(target.classes)} classes. Name the class "
            "that it detects with positive, under the target in a study file."
        )
    rows, y, weights = outcomes_of(who, target, study)
    cohort = who.cohort.take(rows)
    everyone = Answers.of_patients((y == target.positive).astype(np.int32), cohort.patients, cohort.sites, weights)
    threshold = Policy.of(study.column(target.name), everyone.y, 1, weights).fixed(everyone.y, weights) or 0.5
    scores = {name: values_of(cohort[name]) for name in names}
    risks = [Number(name, _as_fraction(values, name, study)) for name, values in scores.items()]
    checked = []
    for place, (name, values) in enumerate(scores.items()):
        if not (known := ~np.isnan(values)).any():
            raise PlaindxError(f"No patient has both the score {name!r} and an outcome. Check its missing values.")
        answers = everyone.where(known).of_score(risks[place].numbers[known], threshold)
        is_risk, has_both = answers.scores is None, answers.area is not None
        curves = curves_of(answers, target.positive) if has_both else None
        checked.append(
            CheckedScore(
                name=name,
                n_patients=answers.n_patients,
                class_counts=answers.class_counts,
                auc=answers.auc(),
                is_probability=is_risk,
                threshold=threshold if is_risk else None,
                metrics=measure(answers, 1, threshold) if is_risk else None,
                curves=curves if is_risk or not curves else replace(curves, decision=[]),
                cutoffs=cutoff_table(answers, values[known]),
                sites=by_site(answers, cohort.sites, 1) if cohort.sites else [],
                subgroups=subgroups_of(who, rows, answers, 1),
                against=[against_score(answers, later, 1, may_reverse=False) for later in risks[place + 1 :]],
            )
        )
    return everyone, checked


def _as_fraction(values: Numbers, name: str, study: Study) -> Numbers:
    return values / 100 if study.column(name).unit == "%" else values
