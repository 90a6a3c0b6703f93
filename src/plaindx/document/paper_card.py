"""The card as one page to print for a ward."""

from collections.abc import Iterator

from plaindx.document import frame
from plaindx.document.blocks import Block, Document, Paragraph, Section, joined
from plaindx.document.card import card_at_a_glance, card_rule, risk_of_each_total
from plaindx.document.formats import count, plural, signs
from plaindx.document.performance import AUC_MEANING, INTERVALS, calibration_sentences, tiles
from plaindx.document.steering import steering_sentences
from plaindx.document.task import Task, analysed
from plaindx.document.verdict import verdict_of, weighting_sentences
from plaindx.errors import in_words
from plaindx.results.analysis import ALL_STAGES
from plaindx.results.card import CardResult


def card_page(task: Task, card: CardResult) -> Document:
    """Its lines, zones and risks, for whom it is meant, how well it did, and that it is for research."""
    results, doubts = task.results, verdict_of(task).doubts
    cohort = analysed(results, task.target)
    if holdout := task.stage.holdout:
        cohort += f", and tested on {count(holdout.n_patients)} others"
    opening = frame.opening(results.provenance, f"Built on {cohort}", results.study.design.min_cell_count)
    blocks: list[Block] = [
        *card_at_a_glance(task, card),
        *risk_of_each_total(task),
        Section("for-whom", "For whom", [Paragraph(joined(_for_whom(task)))]),
        Section("how-well", "How well it did", list(_how_well(task, card))),
    ]
    return Document(
        title=f"A card for {task.heading}",
        opening=[*opening, *(Paragraph(doubt, "warning") for doubt in doubts[:1])],
        sections=[Section("ward-card", "Add the points, then look up the total", blocks)],
        footer=frame.footer(results.provenance),
    )


def _for_whom(task: Task) -> Iterator[str]:
    target, design = task.target, task.results.study.design
    cases = plural(target.class_counts[target.positive or 0], "case")
    yield f"Only for patients like those that it was built on, among whom there were {cases}."
    if design.include:
        yield f"They all met {signs(in_words(design.include))}."
    if design.subset:
        yield f"They were picked by {in_words(task.subject.names.columns(list(design.subset)))}."
    if task.stage.stage != ALL_STAGES:
        yield f"It uses what is known at the stage “{task.stage.stage}”."
    yield from weighting_sentences(task)
    yield f"Setting and complaint, for the study’s author to fill in: {'_' * 40}"


def _how_well(task: Task, card: CardResult) -> Iterator[Block]:
    if metrics := task.card_metrics(task.headline):
        yield tiles(metrics, task.subject, f"On {task.on_whom}, {card_rule(card)}. {INTERVALS} {AUC_MEANING}")
        yield Paragraph(
            joined([*calibration_sentences(metrics, task.subject), "This study tested it on no separate cohort."])
        )
    if steered := list(steering_sentences(task, "The authors’", card_only=True)):
        yield Paragraph(" ".join(steered))
