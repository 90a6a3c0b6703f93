"""A card by itself, as it is shown while it is being shaped."""

from plaindx.document.blocks import Block, Paragraph
from plaindx.document.card import card_at_a_glance, card_rule
from plaindx.document.formats import area, interval, plural, signed
from plaindx.document.performance import INTERVALS, tiles
from plaindx.document.steering import steering_sentences
from plaindx.document.task import Task
from plaindx.document.verdict import verdict_of
from plaindx.results.card import CardResult
from plaindx.scoring.differences import Difference


def shaped_card(
    task: Task, card: CardResult, reported: Task | None = None, change: Difference | None = None
) -> list[Block]:
    """Any doubt, the card's held-out figures, what the user's changes did to them, and its lines and zones.

    `reported` is the task as the report has it, if its card is another one. `change` is then this card's AUC less
    that card's, on the same folds.
    """
    blocks: list[Block] = [Paragraph(doubt, "warning") for doubt in verdict_of(task).doubts[:1]]
    if metrics := task.card_metrics(task.stage):
        blocks.append(tiles(metrics, task.subject, f"In cross-validation, {card_rule(card)}. {INTERVALS}"))
    said = list(steering_sentences(task, card_only=True))
    if reported and reported.stage.card and (before := reported.card_metrics(reported.stage)):
        moved = f" Your changes moved it by {interval(change.estimate, signed, 3)}." if change else ""
        lines = plural(len(reported.stage.card.lines), "line")
        blocks.append(Paragraph(f"The report’s card of {lines} had an AUC of {interval(before.auc, area)}.{moved}"))
    return [*blocks, *[Paragraph(" ".join(said))] * bool(said), *card_at_a_glance(task, card)]


def why_no_card(task: Task, card: CardResult | None) -> str | None:
    """Why this card, or the lack of one, should not be shown or printed. None if it may be."""
    if not task.predicts:
        return " ".join(verdict_of(task).lead)
    if card is None:
        return "A card needs two classes. Under Outcome, tick those that count as a case, and run again."
    if not card.metrics.auc or card.metrics.auc.low <= 0.5:
        return f"This card is not reliably better than chance: its AUC is {interval(card.metrics.auc, area)}."
    return None
