"""How well a model or a score did, in sentences, tiles and tables. Analyses, validations and checks share these."""

from collections.abc import Iterator

from plaindx.document.blocks import Block, Figure, Row, Section, Table, Text, Tile, Tiles, aside, quiet
from plaindx.document.drawings import Grid, Shaded
from plaindx.document.formats import (
    area,
    count,
    decimal,
    estimate,
    interval,
    known,
    listed,
    percent,
    rate,
    risk,
    value_of,
)
from plaindx.document.subject import Subject
from plaindx.errors import in_words
from plaindx.scoring.intervals import Estimate
from plaindx.scoring.metrics import ClassMetrics, Metrics

INTERVALS = "Ranges are 95% confidence intervals."
AUC_MEANING = (
    "The AUC is the chance that a patient with the condition is given a higher risk than one without: 0.5 is a coin "
    "toss, and 1 is perfect."
)
_MOST_CLASSES = 24
_FEW_CLASSES = 4


def threshold_text(threshold: float | None) -> str:
    """`50%` or `12.5%`."""
    return risk(threshold, 1).replace(".0%", "%")


def tiles(metrics: Metrics, subject: Subject, caption: Text = "") -> Tiles:
    """The headline figures. With two classes, `caption` should give the threshold at which they hold."""
    if subject.positive is None:
        shown = [Tile("Right diagnosis first", rate(metrics.accuracy))]
        if metrics.top3_accuracy and len(subject.levels) > 3:
            shown.append(Tile("Among the top three", rate(metrics.top3_accuracy)))
        shown.append(Tile("Always naming the commonest", rate(metrics.majority_accuracy)))
    else:
        own = metrics.per_class[subject.positive]
        errors = {"Missed cases": own.missed_per_100, "False alarms": own.false_alarms_per_100}
        shown = [Tile("Sensitivity", rate(own.sensitivity)), Tile("Specificity", rate(own.specificity))]
        shown += [
            Tile((name, aside(f"per 100 {subject.unit}")), estimate(found, decimal, 1))
            for name, found in errors.items()
            if found
        ]
    return Tiles([Tile("AUC", estimate(metrics.auc, area)), *shown], caption)


def accuracy_sentences(metrics: Metrics, subject: Subject) -> Iterator[str]:
    """How often it is right, beside always naming the commonest class."""
    if metrics.accuracy and metrics.majority_accuracy:
        yield (
            f"It was right for {percent(metrics.accuracy.value)} of {subject.unit}; always naming the commonest class "
            f"was right for {percent(metrics.majority_accuracy.value)}."
        )
    if subject.positive is not None:
        return
    if metrics.top3_accuracy and len(subject.levels) > 3:
        yield f"The right diagnosis was among its top three for {percent(metrics.top3_accuracy.value)}."
    if metrics.common_accuracy and metrics.rare_accuracy:
        common = listed([subject.classes[label] for label in metrics.common_classes])
        yield (
            f"It found {percent(metrics.common_accuracy.value)} of the common classes ({common}) and "
            f"{percent(metrics.rare_accuracy.value)} of the rest."
        )


def threshold_sentences(metrics: Metrics, subject: Subject, rule: str) -> Iterator[str]:
    """What comes of calling cases by `rule`, such as "At a threshold of 50%". Nothing with many classes."""
    if subject.positive is None:
        return
    own = metrics.per_class[subject.positive]
    rates = {"sensitivity": own.sensitivity, "specificity": own.specificity}
    if stated := [f"{name} was {percent(found.value)}" for name, found in rates.items() if found]:
        errors = ""
        if own.missed_per_100 and own.false_alarms_per_100:
            missed, alarms = decimal(own.missed_per_100.value, 1), decimal(own.false_alarms_per_100.value, 1)
            errors = f": per 100 {subject.unit}, {missed} missed cases and {alarms} false alarms"
        yield f"{rule}, {in_words(stated)}{errors}."


def useless_threshold(metrics: Metrics, subject: Subject) -> Iterator[str]:
    """A warning, if the threshold misses most cases or lets next to nobody go."""
    if subject.positive is None:
        return
    own = metrics.per_class[subject.positive]
    if own.sensitivity and own.sensitivity.value < 0.5:
        advice = subject.advice(", so go by the risk that it gives, not by its yes or no")
        yield f"At its threshold it missed most cases{advice}."
    if own.specificity and own.specificity.value < 0.05:
        yield "At its threshold it called nearly everybody a case, so it ruled out next to nobody."


def calibration_faults(metrics: Metrics, subject: Subject) -> dict[str, str]:
    """Faults of the probabilities that are beyond chance and matter, such as "too extreme", each with its figure."""
    faults = {}
    if (slope := metrics.calibration_slope) and (slope.high < 1 or slope.low > 1) and abs(slope.value - 1) > 0.1:
        faults["too extreme" if slope.value < 1 else "too cautious"] = _slope_text(slope)
    # With many classes the bar is higher, since one of them would often pass the usual one by chance.
    labels, bar = (range(len(subject.levels)), 1.5) if subject.positive is None else ([subject.positive], 1)
    shifts = [
        (label, shift)
        for label in labels
        if (shift := metrics.per_class[label].calibration_intercept)
        and abs(shift.value) > max(0.1, bar * (shift.high - shift.low) / 2)
    ]
    if shifts:
        label, shift = max(shifts, key=lambda pair: abs(pair[1].value))
        whose = f" for {subject.classes[label]}" * (subject.positive is None)
        evidence = f"the calibration intercept was {interval(shift)}, where 0 is ideal"
        faults[f"too {'high' if shift.value < 0 else 'low'} on average{whose}"] = evidence
    return faults


def _slope_text(slope: Estimate) -> str:
    return f"the calibration slope was {interval(slope)}, where 1 is ideal"


def calibration_sentences(metrics: Metrics, subject: Subject) -> Iterator[str]:
    """Whether its probabilities mean what they say."""
    if faults := calibration_faults(metrics, subject):
        yield f"Its probabilities were {in_words(list(faults))}: {'; '.join(faults.values())}."
    elif slope := metrics.calibration_slope:
        narrow = slope.low > 0.6 and slope.high < 1.5
        judged = "agreed with the observed rates" if narrow else "could not be checked closely here"
        yield f"Its probabilities {judged}: {_slope_text(slope)}."


def measures_section(metrics: Metrics, subject: Subject, threshold: float | None, repeats: int = 1) -> Section:
    """Every measure with its meaning, and the confusion matrix, whose counts are means over the `repeats`."""
    rows = [Row([name, figure, quiet(meaning)]) for name, figure, meaning in _measures(metrics, subject)]
    notes = INTERVALS + (f" The threshold is {threshold_text(threshold)}." if known(threshold) else "")
    blocks: list[Block] = [Table("performance", "Performance", ["Measure", "Value", "Meaning"], rows, notes, (0, 2))]
    if subject.positive is None:
        blocks.append(_by_class(metrics, subject))
    if metrics.confusion:
        blocks.append(_confusion(metrics, subject, repeats))
    return Section("measures", "All measures, and the confusion matrix", blocks, "folded")


def _measures(metrics: Metrics, subject: Subject) -> Iterator[tuple[str, Text, str]]:
    yield "AUC", estimate(metrics.auc, decimal, 3), "0.5 is chance, and 1 is perfect"
    yield "Accuracy", rate(metrics.accuracy), "Given the right answer"
    yield "Baseline accuracy", rate(metrics.majority_accuracy), "Always naming the commonest class"
    if subject.positive is not None:
        yield from _of_cases(metrics.per_class[subject.positive], subject.unit)
    elif len(subject.levels) > 3:
        yield "Top-three accuracy", rate(metrics.top3_accuracy), "The right class is among the three likeliest"
    if subject.positive is None and metrics.rare_accuracy:
        common = "Those with at least a tenth of the patients, and their even share"
        yield "Accuracy in common classes", rate(metrics.common_accuracy), common
        yield "Accuracy in rare classes", rate(metrics.rare_accuracy), "The rest"
    yield "Calibration slope", estimate(metrics.calibration_slope), "1 is ideal; below it, risks are too extreme"
    yield "Brier score", estimate(metrics.brier, decimal, 3), "Mean squared error of the risks; lower is better"
    yield "Log loss", estimate(metrics.log_loss, decimal, 3), "Lower is better"


def _of_cases(own: ClassMetrics, unit: str) -> Iterator[tuple[str, Text, str]]:
    yield "Sensitivity", rate(own.sensitivity), "Cases that are found"
    yield "Specificity", rate(own.specificity), "Others who are cleared"
    yield "Positive predictive value", rate(own.ppv), "Alarms that are right"
    yield "Negative predictive value", rate(own.npv), "All-clears that are right"
    yield "Missed cases", estimate(own.missed_per_100, decimal, 1), f"Per 100 {unit}"
    yield "False alarms", estimate(own.false_alarms_per_100, decimal, 1), f"Per 100 {unit}"
    benefit = "Cases found per patient, less false alarms at the threshold’s odds"
    yield "Net benefit", estimate(own.net_benefit, decimal, 3), benefit
    yield "Calibration intercept", estimate(own.calibration_intercept), "0 is ideal; below it, risks are too high"


def _by_class(metrics: Metrics, subject: Subject) -> Table:
    def row(name: str, own: ClassMetrics) -> Row:
        rates = map(rate, (own.sensitivity, own.specificity, own.ppv, own.npv))
        errors = (decimal(value_of(found), 1) for found in (own.missed_per_100, own.false_alarms_per_100))
        return Row([name, count(own.count), estimate(own.auc, area), *rates, *errors])

    columns: list[Text] = ["Class", subject.unit.capitalize(), "AUC", "Sensitivity", "Specificity", "PPV", "NPV"]
    columns += [("Missed", aside("per 100")), ("False alarms", aside("per 100"))]
    rows = list(map(row, subject.classes, metrics.per_class))
    return Table("classes", "Each class against the rest", columns, rows, INTERVALS)


def _confusion(metrics: Metrics, subject: Subject, repeats: int) -> Block:
    """A table for a few classes. For more, a map of the largest, shaded by the share of the row."""
    classes, confusion = subject.classes, metrics.confusion
    notes = f"{subject.unit.capitalize()} by their true class (rows) and the model’s answer (columns)."
    notes += f" Counts are means over the {repeats} repeats." * (repeats > 1) + subject.weights_note
    if len(classes) <= _FEW_CLASSES:
        rows = [Row([name, *map(count, row)]) for name, row in zip(classes, confusion, strict=True)]
        return Table(
            "confusion",
            "Confusion matrix",
            ["True class", *((name, aside("answered")) for name in classes)],
            rows,
            notes,
        )

    def cell(value: float, row: list[float]) -> Shaded:
        if not known(value):
            return Shaded("×")
        return Shaded(count(value), value / sum(filter(None, row))) if value else Shaded()

    kept = sorted(sorted(range(len(classes)), key=lambda c: -(metrics.per_class[c].count or 0))[:_MOST_CLASSES])
    cells, names = (
        [[cell(confusion[true][c], confusion[true]) for c in kept] for true in kept],
        [classes[c] for c in kept],
    )
    notes += f" Only the {_MOST_CLASSES} largest classes are shown." * (len(kept) < len(classes))
    notes += " × is withheld." * any(Shaded("×") in row for row in cells)
    return Figure("confusion", "Confusion matrix", Grid(names, names, cells, "True ↓  Answer →"), notes)
