"""A card by itself, as it is shown while it is being shaped."""

from plaindx.document.blocks import Block, Paragraph
from plaindx.document.card import card_at_a_glance, card_rule
from plaindx.document.formats import area, interval, plural
from plaindx.document.performance import INTERVALS, tiles
from plaindx.document.task import Task
from plaindx.document.verdict import steering_sentences, verdict_of
from plaindx.results.card import CardResult
from plaindx.scoring.metrics import Metrics


def shaped_card(task: Task, card: CardResult, reported: Task | None = None) -> list[Block]:
    """Any doubt, the card's held-out figures, its lines and zones, and what the user's settings cost it.

    `reported` is the task as the report has it, if its card is another one.
    """
    warnings = verdict_of(task).doubts[:1]
    said, before = list(steering_sentences(card, task.subject.names)), []
    if reported and (earlier := reported.stage.card):
        lines = plural(len(earlier.lines), "line")
        before.append(f"The report’s card of {lines} had an AUC of {interval(_stated(reported, earlier).auc, area)}.")
    return [
        *(Paragraph(warning, "warning") for warning in warnings),
        tiles(_stated(task, card), task.subject, f"In cross-validation, {card_rule(card)}. {INTERVALS}"),
        *(Paragraph(" ".join(sentences)) for sentences in (said, before) if sentences),
        *card_at_a_glance(task, card),
    ]


def _stated(task: Task, card: CardResult) -> Metrics:
    """Where the card is the recommended model, the report states figures that also allow for its being chosen."""
    return task.stage.metrics if task.card_is_chosen and task.stage.metrics else card.metrics


def why_no_card(task: Task, card: CardResult | None) -> str | None:
    """Why this card, or the lack of one, should not be shown or printed. None if it may be."""
    if not task.predicts:
        return " ".join(verdict_of(task).lead)
    if card is None:
        return "A card needs two classes. Under Outcome, tick those that count as a case, and run again."
    if not card.metrics.auc or card.metrics.auc.low <= 0.5:
        return f"This card is not reliably better than chance: its AUC is {interval(card.metrics.auc, area)}."
    return None
