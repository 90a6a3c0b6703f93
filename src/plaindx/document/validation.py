"""The document of `plaindx validate`: a saved model on another cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from plaindx.document import frame, groups, methods, performance, tested
from plaindx.document.blocks import Block, Bullets, Document, Paragraph, Row, Section, Table, Tag, Text, joined
from plaindx.document.curves import calibration_figures, curve_figures
from plaindx.document.cutoffs import cutoffs_table, zone_sentences, zones_table
from plaindx.document.formats import count_of, decimal, estimate, interval, known, listed, percent, rate, signs, total
from plaindx.document.risks import missing_risk
from plaindx.document.subject import Subject
from plaindx.results.validation import Validation

_MOST_FINDINGS = 100


def validation_document(found: Validation) -> Document:
    """The whole report, and its summary for the terminal."""
    subject, sentences = tested.subject_of(found), validation_verdict(found)
    sound = found.conclusion in ("held", "unclear")
    verdict: list[Block] = [Paragraph(sentences[0], "lead" if sound else "warning")]
    if found.metrics.auc:
        verdict.append(_side_by_side(found))
    evidence = Section("evidence", "Performance", [own for own in _evidence(found, subject) if own.blocks])
    return tested.document(
        found,
        f"A model for {subject.question} on another cohort",
        [*verdict, Bullets(sentences[1:])],
        [evidence, Section("shifts", "How the cohort differs", [_shifts(found, subject)])],
        missing_risk(found.completeness, tested.without_outcome(found)),
        _methods(found, subject),
    )


def validation_verdict(found: Validation, *, for_paper: bool = False) -> list[str]:
    """The whole verdict, as results.json holds it: the conclusion, then what to do unless it is `for_paper`."""
    metrics, subject = found.metrics, replace(tested.subject_of(found), for_paper=for_paper)
    opening = [_conclusion(found, subject), *[_advice(found, subject)] * (not for_paper)]
    if found.conclusion == "reversed":
        return opening
    return [
        *opening,
        *_scope(found, subject),
        *_changed_findings(found, subject),
        *(performance.accuracy_sentences(metrics, subject) if subject.positive is None else ()),
        *performance.threshold_sentences(metrics, subject, f"At its threshold of {_threshold(found)}"),
        *performance.useless_threshold(metrics, subject),
        *zone_sentences(found.zones, subject),
        *performance.calibration_sentences(metrics, subject),
        *_prevalence(found),
        *tested.weighting_sentences(found),
        *groups.comparator_sentences(found.comparators, subject),
        *groups.site_sentences(found.sites),
        *groups.subgroup_sentences(found.subgroups, subject),
        *groups.completeness_sentences(found.completeness),
    ]


def _scope(found: Validation, subject: Subject) -> Iterator[str]:
    if found.inherited:
        yield f"As when the model was built, only patients with {signs(listed(found.inherited))} were included."
    if found.not_inherited:
        yield (
            f"The model was built on patients with {signs(listed(found.not_inherited))}. That condition was not "
            f"applied here{subject.advice(', so check that the model is meant for these patients')}."
        )


def _threshold(found: Validation) -> str:
    return performance.threshold_text(found.threshold or 0)


def _conclusion(found: Validation, subject: Subject) -> str:
    cohort, auc = f"these {frame.cohort_size(found.n_rows, found.n_patients)}", found.metrics.auc
    if not auc:
        cause = "no site holds" if found.sites else "they do not hold"
        return f"No AUC can be given for {cohort}: {cause} more than one class of {subject.names.column(found.target)}."
    opening = {
        "held": "The model held",
        "worse": "The model did not hold, and did clearly worse here",
        "failed": "The model did not hold, and was not reliably better than chance here",
        "unclear": "This cohort was too small to tell whether the model held",
        "reversed": "The outcome seems to be reversed in this table",
    }[found.conclusion]
    within = ", as a mean within sites" * bool(found.sites)
    stated = f", against the {decimal(found.stated_auc)} that was stated when it was built" * bool(found.stated_auc)
    return f"{opening}: on {cohort} it predicted {subject.question} with an AUC of {interval(auc)}{within}{stated}."


def _advice(found: Validation, subject: Subject) -> str:
    faults = performance.calibration_faults(found.metrics, subject)
    adjust = "take the adjusted model, which the app offers and validate saves with --adjust"
    adjust += ", if no minimum cell count is set" * bool(found.min_cell_count)
    if found.conclusion == "reversed":
        return (
            f"Those whom the model calls cases mostly are not. Check how {subject.names.column(found.target)} is coded "
            "here, correct it or give its codes, and validate again. Nothing was adjusted."
        )
    if found.conclusion == "held":
        if faults:
            return f"It ranks patients as well as was stated, but its risks are off. To use it here, {adjust}."
        return "It needs no adjusting for patients like these."
    if found.conclusion == "unclear":
        return "Do not rely on it here yet. About 100 cases and 100 others are needed to tell."
    check = "Check that its findings and its outcome are defined here as they were where it was built."
    if found.conclusion == "failed":
        return f"Do not use it here. {check} If they are, build a model on patients like these."
    mend = f" Its risks can be corrected ({adjust}), but that does not raise the AUC." * bool(faults)
    return f"Quote the figures found here, not the stated ones. {check}{mend}"


def _changed_findings(found: Validation, subject: Subject) -> Iterator[str]:
    if lacking := subject.names.columns([shift.column for shift in found.shifts if shift.went_missing]):
        yield f"Missing far more often here than where it was built: {listed(lacking)}."
    if shifted := subject.names.columns([shift.column for shift in found.shifts if shift.shifted]):
        yield f"The patients here differed markedly in {listed(shifted)}."
    if found.shifts and not (lacking or shifted):
        yield "None of its findings had shifted markedly or gone missing."


def _prevalence(found: Validation) -> Iterator[str]:
    if known(here := found.prevalence) and known(there := found.stated_prevalence):
        yield f"The share of cases was {percent(here, 1)} here; the model was built for {percent(there, 1)}."


def _side_by_side(found: Validation) -> Table:
    metrics, stated = found.metrics, found.stated
    rows = [Row(["AUC", decimal(found.stated_auc), estimate(metrics.auc)], "marked")]
    rates = {"Accuracy": ("accuracy", metrics.accuracy)}
    if found.positive is not None:
        own = metrics.per_class[found.positive]
        rates = {
            "Sensitivity": ("sensitivity", own.sensitivity),
            "Specificity": ("specificity", own.specificity),
            "Positive predictive value": ("ppv", own.ppv),
            "Negative predictive value": ("npv", own.npv),
        }
    rows += [Row([name, percent(stated.get(key)), rate(here)]) for name, (key, here) in rates.items()]
    rows.append(
        Row(["Calibration slope", decimal(stated.get("calibration_slope")), estimate(metrics.calibration_slope)])
    )
    if found.positive is not None:
        rows.append(Row(["Share of cases", percent(found.stated_prevalence, 1), percent(found.prevalence, 1)]))
    notes = performance.INTERVALS + f" The threshold is {_threshold(found)}." * known(found.threshold)
    return Table("stated-and-found", "Stated and found", ["Measure", "Stated", "Found here"], rows, notes)


def _evidence(found: Validation, subject: Subject) -> Iterator[Section]:
    others = [(subject.names.column(own.column), own.curves) for own in found.comparators]
    yield Section("curves", "How well it does", curve_figures(found.curves, subject, others=others), "open")
    if found.zones:
        yield Section("zones", "Its zones of risk", [zones_table(found.zones, subject, "the patients here")], "open")
    if found.cutoffs:
        notes = f"Of the patients who have all its findings. Nothing was fitted to them.{subject.weights_note}"
        yield Section("cutoffs", "Each total", [cutoffs_table(found.cutoffs, "Cut-offs of the score", notes)], "folded")
    yield performance.measures_section(found.metrics, subject, found.threshold)
    yield from groups.group_sections(
        subject,
        "open",
        sites=found.sites,
        subgroups=found.subgroups,
        comparators=found.comparators,
        completeness=found.completeness,
    )
    yield Section("adjusted", "Adjusted to this cohort", list(_adjustment(found, subject)), "open")


def _adjustment(found: Validation, subject: Subject) -> Iterator[Block]:
    if not (after := found.adjustment):
        return
    slope = f" It also multiplied the log-odds by {decimal(after.slope)}, to correct their slope." * (after.slope != 1)
    yield Paragraph(
        f"Adjusting the model moved its mean risks to the shares in this cohort.{slope} The AUC stayed the same. "
        "The adjusted figures come from the patients that they were fitted to."
    )
    both = found.metrics, after.metrics
    rows = [
        Row(["Calibration slope", *(estimate(own.calibration_slope) for own in both)]),
        Row(["Brier score", *(estimate(own.brier, decimal, 3) for own in both)]),
    ]
    if (positive := subject.positive) is not None:
        cases = [own.per_class[positive] for own in both]
        rows += [
            Row(["Calibration intercept", *(estimate(own.calibration_intercept) for own in cases)]),
            Row(["Threshold", *(percent(own, 1) for own in (found.threshold, after.threshold))]),
            Row(["Sensitivity", *(rate(own.sensitivity) for own in cases)]),
            Row(["Specificity", *(rate(own.specificity) for own in cases)]),
        ]
    yield Table(
        "adjustment", "Before and after adjusting", ["Measure", "As saved", "Adjusted"], rows, performance.INTERVALS
    )
    if positive is not None:
        named = [*zip(("As saved", "Adjusted"), (*found.curves, *after.curves), strict=False)]
        yield from (replace(own, title="Calibration before and after adjusting") for own in calibration_figures(named))


def _shifts(found: Validation, subject: Subject) -> Table:
    def rows(name: Text, distance: str, states: Sequence[str], *cohorts: Sequence[Any]) -> Iterator[Row]:
        yield Row([name, "", "", distance], "group")
        for state, counts in zip(states, zip(*cohorts, strict=True), strict=True):
            if set(counts) != {0}:
                yield Row([signs(state), *map(count_of, counts, map(total, cohorts))], "member")

    names = subject.names
    shown = list(rows(names.column(found.target), "", subject.classes, found.training_class_counts, found.class_counts))
    for shift in found.shifts[:_MOST_FINDINGS]:
        tags = [Tag("shifted", "caution")] * shift.shifted + [Tag("often missing", "caution")] * shift.went_missing
        states = [*(names.level(shift.column, state) for state in shift.states), "missing", "not believed, or unknown"]
        name = joined([names.heading(shift.column), *tags])
        shown += rows(name, percent(shift.distance), states, shift.training_counts, shift.counts)
    notes = (
        "Counts, with their share of all patients; values that nobody has are left out. The shift is the share of "
        "recorded patients who would have to change value for the two cohorts to agree."
    ) + " The other findings are in results.json." * (len(found.shifts) > _MOST_FINDINGS)
    return Table("shifts", "The two cohorts", ["Column", "Where it was built", "Here", "Shift"], shown, notes)


def _methods(found: Validation, subject: Subject) -> Text:
    applied = (
        f"We applied a saved model for {subject.question} ({found.model}) without fitting or calibrating it again. "
        "Patients with findings missing were kept, and a value that was implausible or unknown to the model was "
        "treated as missing."
    )
    auc = f"The AUC {'was the mean within sites, and ' * bool(found.sites)}had ", methods.AUC_INTERVAL, "."
    held = (
        "The model was said to hold if its AUC was less than 0.05 below the stated one, and its interval excluded a "
        "fall of 0.10."
    )
    compared = "Existing scores were compared on the patients who had them, by DeLong’s paired difference in AUC."
    limit = (
        "This is an external validation only if none of these patients helped to build the model, which plaindx "
        "cannot check."
    )
    return joined([applied, auc, held, methods.CALIBRATION_AND_BENEFIT, compared * bool(found.comparators), limit])
