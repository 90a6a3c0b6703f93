"""The verdict of one target and stage, in plain sentences.

What was measured is told in the past tense, so that a manuscript can take the same sentences as the report.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from plaindx.document import groups, performance
from plaindx.document.card import card_rule
from plaindx.document.cutoffs import zone_sentences
from plaindx.document.formats import area, decimal, interval, known, listed, percent, plural, signed, value_of
from plaindx.document.performance import threshold_text
from plaindx.document.risks import ASK_WHEN_KNOWN, CHECK_WHEN_KNOWN, sample_size_sentence
from plaindx.document.steering import steering_sentences
from plaindx.document.task import Task
from plaindx.errors import in_words
from plaindx.results.analysis import CARD, Results, StageResult, TargetResult
from plaindx.scoring.metrics import LEAST_CASES, Metrics
from plaindx.scoring.thresholds import Policy

_MOST_LETTERS = 120  # In the list of a model's findings, which starts with the weightiest.
_WHY_CHOSEN = {
    "card": "of the models that can be read on a page, none did better by more than {margin} of AUC",
    "card_nearly": "of the models that can be read on a page, none gained enough over it on held-out patients",
    "simplest": (
        "of the models that can be read on a page, it had the fewest lines among those within {margin} of the best AUC"
    ),
    "best": "of the models that can be read on a page, it was the simplest that was right about as often as the best",
    "nearest": "of the models that can be read on a page, it came nearest to the best on every measure",
    "none_readable": "though none of them can be read on a page, it was the simplest within {margin} of the best AUC",
}


class Verdict(NamedTuple):
    """Sentences, in the order in which they are read. Only the last two kinds may be folded away.

    Attributes:
        doubts: Why the rest may be wrong.
        lead: What to use, and how well it does.
        card: What the card costs, where it is not the recommended model.
        remarks: What a reader must know besides.
        recap: What a report's tiles, tables and panel of risks also show, such as error rates and sample size.
        details: The rest.
    """

    doubts: list[str]
    lead: list[str]
    card: list[str]
    remarks: list[str]
    recap: list[str]
    details: list[str]


def verdict_sentences(results: Results, target: TargetResult, stage: StageResult) -> list[str]:
    """The whole verdict of one stage, as results.json holds it."""
    return [sentence for part in verdict_of(Task(results, target, stage)) for sentence in part]


def verdict_of(task: Task) -> Verdict:
    """It states only figures that the results hold, so it withholds what they withhold.

    For a paper it gives no advice, and leaves the sample size to the limitations.
    """
    stage, subject, headline = task.stage, task.subject, task.headline
    size = [sample_size_sentence(stage.sample_size)] if stage.sample_size and not task.for_paper else []
    others = [*groups.comparator_sentences(headline.comparators, subject), *groups.site_sentences(stage.sites)]
    if not (task.predicts and (metrics := headline.metrics)):
        return Verdict([], [_nothing(task), *_circular(task)], [], others, size, [])
    calibration = list(performance.calibration_sentences(metrics, subject))
    miscalibrated = bool(performance.calibration_faults(metrics, subject))
    zones = list(zone_sentences(headline.zones, subject, f"The {task.title(stage.chosen)}"))
    is_tabled = task.card_is_chosen and bool(headline.zones and "low" in [own.name for own in headline.zones.zones])
    remarks = [
        *_by_hand(task),
        *zones * (not is_tabled),
        *performance.useless_threshold(metrics, subject),
        *calibration * miscalibrated,
        *_better(task),
        *_never_found(task),
        *_alerts(task),
        *groups.subgroup_sentences(headline.subgroups, subject),
        *weighting_sentences(task),
        *steering_sentences(task, "Our" if task.for_paper else "Your"),
        *_gain(task),
        *others,
    ]
    accuracy = list(performance.accuracy_sentences(metrics, subject))
    calling = f"With the {model_in_use(task)} calling a case {threshold_rule(task)}"
    rates = list(performance.threshold_sentences(metrics, subject, calling))
    details = [
        *accuracy * bool(rates),
        *calibration * (not miscalibrated),
        *_choice(task),
        *_references(task),
        *groups.completeness_sentences(headline.completeness),
    ]
    recap = [
        *(rates or accuracy),
        *zones * is_tabled,
        *size,
        *[CHECK_WHEN_KNOWN] * (not (stage.doubts or task.for_paper)),
    ]
    lead = [_recommendation(task), _discrimination(task, metrics), *_holdout(task), *_circular(task)]
    return Verdict(list(_doubts(task)), lead, list(_card(task)), remarks, recap, details)


def model_in_use(task: Task) -> str:
    """What the stated rates are of: the recommended model, or the card’s calculator if paper gives others."""
    return "card’s calculator" if _differs_by_hand(task) else task.title(task.stage.chosen)


def threshold_rule(task: Task) -> str:
    """`from 5 points (a risk of 50% or more)`, or `from a risk of 12% (the prevalence, since one class is rare)`."""
    card, threshold = task.stage.card, task.stage.threshold
    rule = f"a risk of {threshold_text(threshold)}" if known(threshold) else "its threshold"
    why = _why_that_threshold(task.target.policy)
    if card and task.card_is_chosen and known(card.threshold_total) and not _differs_by_hand(task):
        rule, why = (
            plural(card.threshold_total, "point"),
            ", ".join(filter(None, (f"a risk of {threshold_text(card.threshold)} or more", why))),
        )
    return f"from {rule}" + f" ({why})" * bool(why)


def _differs_by_hand(task: Task) -> bool:
    """Whether the card is the recommended model, and unknown findings give it other printed rates on paper."""
    return task.card_is_chosen and task.card_metrics(task.headline) is not task.headline.metrics


def _by_hand(task: Task) -> Iterator[str]:
    if (card := task.stage.card) and _differs_by_hand(task) and (metrics := task.card_metrics(task.headline)):
        rule = f"Added up by hand, with the “if unknown” points and {card_rule(card)}"
        yield from performance.threshold_sentences(metrics, task.subject, rule)


def _why_that_threshold(policy: Policy | None) -> str:
    if policy and policy.kind == "sensitivity":
        return f"fitted for a sensitivity of {100 * (policy.value or 0):g}%"
    return "the prevalence, since one class is rare" if policy and policy.kind == "prevalence" else ""


def _doubts(task: Task) -> Iterator[str]:
    for doubt in task.stage.doubts:
        columns = listed(task.subject.names.columns(doubt.columns)) or "its findings"
        if doubt.kind == "too_good":
            yield (
                f"This result is too good to believe: the outcome was probably worked out from {columns}, or known "
                "when they were recorded."
            )
        else:
            advice = task.subject.advice(": check before you trust it")
            yield f"This result rests on {columns}, which may give the outcome away{advice}."
    if task.stage.doubts and not task.for_paper:
        yield ASK_WHEN_KNOWN


def _nothing(task: Task) -> str:
    question, stage = task.subject.question, task.stage
    if stage.status == "no_findings":
        return f"No finding was available to predict {question} here, so no model is recommended."
    if not stage.metrics or (auc := stage.metrics.auc) is None:
        return (
            f"The cohort was too small to tell whether anything predicts {question}: testing a model needs at least "
            f"{LEAST_CASES} patients outside the largest class and, with sites, both classes in a site and outside it. "
            "No model is recommended."
        )
    if stage.status == "chance":
        return (
            f"Nothing {'predicted' if task.for_paper else 'predicts'} {question} reliably better than chance: on "
            f"held-out patients the AUC was {interval(auc, area)}. No model is recommended."
        )
    return (
        f"Nothing could be shown to predict {question}, and the cohort was too small to tell. The held-out AUC was "
        f"{interval(auc, area)}, but with so few patients outside the largest class, chance alone gives such a figure "
        "too often. No model is recommended."
    )


def _recommendation(task: Task) -> str:
    stage = task.stage
    names = task.subject.names.columns([found.column for found in stage.reliance])
    fitting = sum(letters <= _MOST_LETTERS for letters in accumulate(len(name) + 2 for name in names))
    findings = listed(names, max(3, fitting) + 1)
    size, between = f"on {plural(stage.score(stage.chosen).n_columns, 'finding')}", ":"
    if stage.card and task.card_is_chosen and stage.card.lines:
        size, between = f"of {plural(len(stage.card.lines), 'line')}", ", on"
    verb = "we chose" if task.for_paper else "use"
    opening = f"To predict {task.subject.question}, {verb} the {task.title(stage.chosen)} {size}"
    return f"{opening}{between} {findings}." if findings else f"{opening}."


def _discrimination(task: Task, metrics: Metrics) -> str:
    auc, stage = interval(metrics.auc, area), task.stage
    if stage.holdout and task.headline is stage.holdout and stage.metrics:
        return (
            f"In the holdout of {plural(stage.holdout.n_patients, 'patient')}, who took no part in building it, its "
            f"AUC was {auc}; cross-validation on the others gave {interval(stage.metrics.auc, area)}."
        )
    if stage.sites:
        return (
            f"With each site held out in turn, the mean AUC within sites was {auc}. Another hospital may fall outside "
            "that interval."
        )
    if task.for_paper:
        return f"In cross-validation, its AUC was {auc}."
    return f"On new patients like these, expect an AUC of {auc}."


def _holdout(task: Task) -> Iterator[str]:
    holdout, folds = task.stage.holdout, task.stage.metrics and task.stage.metrics.auc
    if not holdout:
        return
    if (auc := holdout.metrics.auc) is None:
        yield f"The holdout of {plural(holdout.n_patients, 'patient')} had only one class, so it gave no AUC."
    elif auc and auc.low <= 0.5:
        yield "The holdout did not confirm it: there it was not reliably better than chance."
    elif auc and folds and auc.high < folds.low:
        yield f"It did clearly worse in the holdout{task.subject.advice(', so go by that figure')}."


def _circular(task: Task) -> Iterator[str]:
    """Nothing for the inputs of an outcome's formula, which nobody expects among the findings."""
    if (found := task.stage.circular) and found.auc and task.results.study.column(task.target.name).defined_by:
        yield (
            f"This leaves out {in_words(task.subject.names.columns(found.columns))}, which went into the outcome’s "
            f"definition. With {'it' if len(found.columns) == 1 else 'them'}, the AUC would be "
            f"{interval(found.auc, area)}, partly by circularity."
        )


def _card(task: Task) -> Iterator[str]:
    card, holdout = task.stage.card, task.stage.holdout
    if not card or task.card_is_chosen or not card.metrics.auc:
        return
    size = f"of {plural(len(card.lines), 'line')} " * bool(card.lines)
    gap = card.against_recommended and card.against_recommended.estimate
    reached = f"For use by hand, the card {size}had an AUC of {area(card.metrics.auc.value)}"
    reached += " in cross-validation" * bool(holdout)
    if holdout and holdout.card_metrics and holdout.card_metrics.auc:
        reached += f", and of {area(holdout.card_metrics.auc.value)} in the holdout"
    yield f"{reached}."
    if gap and (own := task.stage.score(task.stage.chosen).auc) and task.stage.metrics:
        places = 2 if task.results.study.design.min_cell_count else 3
        both = f"{decimal(card.metrics.auc.value, places)} against {decimal(own.value, places)}"
        why = " The AUC that is stated for that model also allows for its having been chosen."
        yield (
            f"On the same folds it had {both} for the {task.title(task.stage.chosen)}, a difference of "
            f"{interval(gap, signed, 3)}.{why * (area(own.value) != area(value_of(task.stage.metrics.auc)))}"
        )


def _better(task: Task) -> Iterator[str]:
    """Up to three kinds of model. Of one that was built in several sizes, only the best is named."""
    rivals: dict[str, str] = {}
    for rival in task.stage.better:
        lead = rival.lead and rival.lead.estimate
        by = f"{decimal(lead.value)} of AUC" if lead else ""
        if lead and rival.measure != "auc":
            by = f"{decimal(100 * lead.value, 1)} percentage points of {rival.measure}"
        title = task.stage.score(rival.model).title
        rivals.setdefault(title, f"the {title}" + f", by {by}" * bool(by))
    if rivals:
        yield (
            f"{'One model did' if len(rivals) == 1 else 'Other models did'} clearly better: "
            f"{'; '.join([*rivals.values()][:3])}."
        )


def _never_found(task: Task) -> Iterator[str]:
    if missed := task.stage.never_found:
        classes = task.subject.classes
        yield (
            f"It never put {len(missed)} of the {len(classes)} diagnoses first in a patient who had them: "
            f"{listed([classes[label] for label in missed], 24)}."
        )


def _alerts(task: Task) -> Iterator[str]:
    for alert in task.stage.alerts:
        flagged = (
            f"{task.subject.classes[alert.label]} was flagged from a risk of {threshold_text(alert.threshold)}, even "
            "when it was not first"
        )
        if alert.sensitivity and alert.flagged:
            flagged += (
                f": that found {interval(alert.sensitivity, percent)} of those who had it, and flagged "
                f"{percent(alert.flagged.value)} of all {task.subject.unit}"
            )
        yield f"{flagged}."


def weighting_sentences(task: Task) -> Iterator[str]:
    """Why its risks are not the shares that the counts would give, if they are not."""
    if not (found := task.target.weighting):
        return
    true = percent(found.true_share, 1)
    sample = f" (in this sample it was {percent(found.sample_share, 1)})" * known(found.sample_share)
    if found.from_prevalence:
        yield f"Risks, predictive values and net benefit are for the stated prevalence of {true}{sample}."
    else:
        yield (
            f"Allowing for patients lost before the horizon, as every risk here does, {true} had the outcome by then."
        )


def _gain(task: Task) -> Iterator[str]:
    if (gain := task.stage.gain) and gain.estimate:
        stages = [stage.stage for stage in task.target.stages]
        earlier = stages[stages.index(task.stage.stage) - 1]
        yield f"Over the stage before ({earlier}), the AUC changed by {interval(gain.estimate, signed, 3)}."


def _choice(task: Task) -> Iterator[str]:
    stage = task.stage
    if stage.choice:
        why = _WHY_CHOSEN[stage.choice.reason].format(margin=task.results.study.design.margin)
        yield f"It was chosen from {plural(len(stage.comparison), 'model')} because, {why}."
        for simpler in stage.choice.passed_over:
            if simpler.model == CARD:
                measure = "AUC" if simpler.measure == "auc" else simpler.measure
                yield (
                    f"The card was passed over because its {measure} was {decimal(simpler.shortfall, 3)} below the "
                    "best such model’s."
                )
    if not task.for_paper:  # Its methods say so.
        yield (
            "Picking the best of many models would flatter it, so each patient was tested on a model picked without "
            "them."
        )
    if stage.auc_as_measured:
        yield (
            f"The AUC was measured at {decimal(stage.auc_as_measured.value)}. It is stated lower, because a result "
            "that only narrowly beats chance is usually a lucky one."
        )


def _references(task: Task) -> Iterator[str]:
    scores = map(task.stage.score, task.stage.against_references)
    if reached := [f"{score.title} had an AUC of {area(score.auc.value)}" for score in scores if score.auc]:
        yield f"For comparison, on every finding: {in_words(reached)}."
