"""The document of `plaindx check`: published scores on a cohort."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from plaindx.document import groups, methods, performance, sources, tested
from plaindx.document.blocks import Block, Bullets, Document, Paragraph, Row, Section, Table, Text, Tile, Tiles, joined
from plaindx.document.curves import curve_figures
from plaindx.document.cutoffs import cutoffs_table
from plaindx.document.formats import (
    count,
    decimal,
    estimate,
    interval,
    known,
    listed,
    measured,
    p_value,
    percent,
    plural,
    ratio,
    signed,
)
from plaindx.document.risks import Risk, gaps_risk
from plaindx.document.subject import Subject
from plaindx.evaluation.finishing import RULE_IN, RULE_OUT
from plaindx.results.card import Cutoff
from plaindx.results.check import Check, CheckedScore

_MOST_CUTOFFS = 30
_PICKED = "A cut-off that is picked on these patients looks a little better than it is"


def check_document(found: Check) -> Document:
    """The whole report, and its summary for the terminal."""
    subject, sentences = _subject(found), check_verdict(found)
    tiles = [Tile(f"AUC of {subject.names.column(own.name)}", estimate(own.auc)) for own in found.scores]
    verdict: list[Block] = [
        Paragraph(sentences[0], "lead"),
        Tiles(tiles, performance.AUC_MEANING),
        Bullets(sentences[1:]),
    ]
    names = listed(subject.names.columns([own.name for own in found.scores]))
    return tested.document(
        found,
        f"{names} for {subject.question}",
        verdict,
        [Section("evidence", "Performance", list(_evidence(found, subject)))],
        _missing_risk(found),
        _methods(found, subject),
    )


def check_verdict(found: Check, *, for_paper: bool = False) -> list[str]:
    """The whole verdict, as results.json holds it or, `for_paper`, without its advice."""
    subject = replace(_subject(found), for_paper=for_paper)
    picked = f"{_PICKED}{subject.advice(', so report the published one too')}."
    each = [list(_about(own, found, subject)) for own in found.scores]
    return [
        *(sentences[0] for sentences in each),
        *_differences(found, subject),
        *(sentence for sentences in each for sentence in sentences[1:]),
        *tested.weighting_sentences(found),
        *[picked] * any(own.auc and not (own.is_probability or _is_yes_or_no(own, found)) for own in found.scores),
    ]


def _subject(found: Check) -> Subject:
    """A score's figures have the cases as class 1."""
    subject = tested.subject_of(found)
    return replace(subject, levels=found.classes if found.positive else found.classes[::-1], positive=1)


def _about(score: CheckedScore, found: Check, subject: Subject) -> Iterator[str]:
    name = subject.names.column(score.name)
    whose = f"As for {name}, " * (len(found.scores) > 1)
    who = plural(score.n_patients, "patient") + " who had it" * (score.n_patients != found.n_patients)
    if not score.auc:
        yield f"No AUC can be given for {name}: too few of the {who} were in a second class."
        return
    within = ", as a mean within sites" * bool(score.sites)
    yield f"In the {who}, {name} predicted {subject.question} with an AUC of {interval(score.auc)}{within}."
    if score.auc.high < 0.5:
        yield (
            f"Here a low value of {name} went with {subject.question}, and read that way its AUC was "
            f"{decimal(1 - score.auc.value)}."
        ) + subject.advice(
            " If the score is meant so, check its negative, by a formula. If not, check which class counts as a case."
        )
        return
    if score.auc.low <= 0.5:
        yield f"{name} was not reliably better than chance."
    if score.metrics:
        rule = f"With {name} at a threshold of {performance.threshold_text(score.threshold or 0)}"
        yield from performance.threshold_sentences(score.metrics, subject, rule)
        yield from _led_by(whose, performance.calibration_sentences(score.metrics, subject))
    elif score.auc.low > 0.5:
        yield from _cutoff_sentences(score.cutoffs, name, _is_yes_or_no(score, found))
    yield from _led_by(whose, groups.site_sentences(score.sites))
    yield from _led_by(whose, groups.subgroup_sentences(score.subgroups, subject))


def _is_yes_or_no(score: CheckedScore, found: Check) -> bool:
    """A minimum cell count merges cut-offs, so two of them need not mean two values."""
    return len(score.cutoffs) == 2 and not found.study.design.min_cell_count


def _led_by(words: str, sentences: Iterator[str]) -> Iterator[str]:
    return (words + own[0].lower() + own[1:] if words else own for own in sentences)


def _cutoff_sentences(cutoffs: list[Cutoff], name: str, is_yes_or_no: bool) -> Iterator[str]:
    """The cut-offs that rule out and rule in here, or the only one that a yes-or-no test has."""
    rates = [
        (own.cutoff, own.sensitivity.value, own.specificity.value)
        for own in cutoffs
        if own.sensitivity and own.specificity
    ]
    ruling_out = [own for own in rates if own[1] >= RULE_OUT and own[2] > 0][-1:]
    ruling_in = [own for own in rates if own[2] >= RULE_IN][:1]
    for cutoff, found, cleared in dict.fromkeys(rates[1:] if is_yes_or_no else [*ruling_out, *ruling_in]):
        test = f"A positive result of {name}" if is_yes_or_no else f"{name} ≥ {measured(cutoff)}"
        yield f"{test} found {percent(found)} of cases and cleared {percent(cleared)} of others."


def _differences(found: Check, subject: Subject) -> Iterator[str]:
    """Of the first score against each other one."""
    first = subject.names.column(found.scores[0].name)
    for other in found.scores[0].against:
        if gap := other.difference:
            judged = groups.contrast(first, subject.names.column(other.column), gap)
            yield f"In the {plural(other.count, 'patient')} who had both, {judged}."


def _evidence(found: Check, subject: Subject) -> Iterator[Block]:
    names = subject.names
    curves = [
        (names.column(own.name), own.curves if own.is_probability else replace(own.curves, calibration=[]))
        for own in sorted(found.scores, key=lambda own: not own.is_probability)
        if own.curves
    ]
    if curves:
        (name, first), *others = curves
        yield Section(
            "curves", "How well it does", curve_figures([first], subject, name, others, calibrate_all=True), "open"
        )
    yield Section("scores", "The scores", list(_tables(found, subject)), "open")
    for own in found.scores:
        name, step = names.column(own.name), 1 + (len(own.cutoffs) - 1) // _MOST_CUTOFFS
        notes = f"Nothing was fitted to these patients.{subject.weights_note}"
        # Where rows are skipped, the counts of a row would not reach up to the next.
        uncounted: dict[str, Any] = dict.fromkeys(("patients", "cases", "observed", "predicted") * (step > 1))
        shown = [replace(row, **uncounted) for row in own.cutoffs[::step]]
        notes += f" One in {step} values is shown; cutoffs.csv has them all." * (step > 1)
        blocks: list[Block] = [cutoffs_table(shown, f"Cut-offs of {name}", notes)]
        if own.metrics:
            blocks.append(performance.measures_section(own.metrics, subject, own.threshold))
        blocks += groups.group_sections(subject, "open", sites=own.sites, subgroups=own.subgroups)
        yield Section("score", name, blocks, "open")


def _tables(found: Check, subject: Subject) -> Iterator[Table]:
    column = subject.names.column
    rows = [
        Row([column(own.name), count(own.n_patients), count(own.class_counts[1]), estimate(own.auc, decimal, 3)])
        for own in found.scores
    ]
    yield Table("performance", "Discrimination", ["Score", "Patients", "Cases", "AUC"], rows, performance.INTERVALS)
    pairs = [
        Row(
            [
                f"{column(own.name)} less {column(o.column)}",
                count(o.count),
                estimate(o.difference, signed, 3),
                p_value(o.p_value),
            ]
        )
        for own in found.scores
        for o in own.against
    ]
    if pairs:
        columns = ["Scores", "Patients with both", "Difference in AUC", "p"]
        yield Table("comparators", "The scores against each other", columns, pairs, performance.INTERVALS)


def _missing_risk(found: Check) -> Risk:
    fewest = min((own.n_patients for own in found.scores), key=lambda n: n or 0)
    gaps = {}
    if known(share := ratio(fewest, found.n_patients)):
        who = "No patient lacked" if share == 1 else f"{percent(1 - share)} of patients lacked"
        gaps[f"{who} {'a' if found.scores[1:] else 'the'} score."] = 1 - share
    advice = "Say why. They are left out, which flatters a score if they are the harder cases."
    return gaps_risk(gaps, tested.without_outcome(found), advice)


def _methods(found: Check, subject: Subject) -> Text:
    names, study = subject.names, found.study
    said: list[Text] = [
        f"We applied {listed(names.columns([own.name for own in found.scores]), 30)} without refitting, each to the "
        "patients who had it."
    ]
    said.append(
        (f"The AUC {'was the mean within sites, and ' * bool(study.design.site)}had ", methods.AUC_INTERVAL, ".")
    )
    if len(found.scores) > 1:
        said.append(("Scores were compared by DeLong’s paired test", sources.DELONG, "."))
    said.append("Shares had Wilson intervals, and likelihood ratios had intervals by the log method.")
    if any(own.is_probability for own in found.scores):
        said.append(methods.CALIBRATION_AND_BENEFIT)
    return joined(said)
