"""The card: its lines and zones for the verdict, and the tables that a paper about it reports."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TypeGuard

from plaindx.document import performance
from plaindx.document.blocks import Block, Paragraph, Row, Section, Table, Text, aside, strong
from plaindx.document.cutoffs import cutoffs_table, ratio_text, zones_table
from plaindx.document.formats import (
    area,
    count,
    estimate,
    interval,
    known,
    listed,
    percent,
    plural,
    signed,
    value_of,
)
from plaindx.document.groups import Fold
from plaindx.document.model import model_blocks
from plaindx.document.model_score import NOT_WITH_FEW_KNOWN
from plaindx.document.performance import INTERVALS, threshold_text
from plaindx.document.task import Task
from plaindx.results.card import CardLine, CardResult

_TOTALS_IN_A_ROW = 8


def card_at_a_glance(task: Task, card: CardResult) -> list[Table]:
    """Its lines and its zones."""
    holdout, subject = task.stage.holdout, task.subject
    zones = holdout.card_zones if holdout and task.headline is holdout else card.zones
    caption = f"The card for {task.heading}"
    lines = [replace(block, caption=caption) for block in _whole(task) if _is_the_lines(block)]
    if not lines and card.lines:
        notes = f"Add the points of every line that the patient meets. {NOT_WITH_FEW_KNOWN}"
        lines = [_points(task, card.lines, "card", caption, notes)]
    return [
        *lines,
        *([zones_table(zones, subject, task.on_whom, "The card’s zones of risk")] if zones and zones.zones else []),
    ]


def risk_of_each_total(task: Task) -> Iterator[Table]:
    """The saved card's table from total to risk, set wide and low for a printed page. Nothing if no card is saved."""
    for block in _whole(task):
        if isinstance(block, Table) and block.name == "risk-by-total":
            cells = [cell for column in zip_longest(*(row.cells for row in block.rows)) for cell in column if cell]
            height = math.ceil(len(cells) / _TOTALS_IN_A_ROW)
            rows = [Row(cells[first::height]) for first in range(height)]
            notes = "These are the card’s own estimates. The zones show what was observed."
            yield replace(block, columns=[block.columns[0]] * len(rows[0].cells), rows=rows, notes=notes)


def _points(task: Task, lines: Sequence[CardLine], name: str, caption: str, notes: str) -> Table:
    rows = [Row([_condition(task, line), strong(count(line.points))]) for line in lines]
    return Table(name, caption, ["Finding", "Points"], rows, notes)


def card_sections(task: Task, card: CardResult, style: Fold) -> Iterator[Section]:
    """Its cut-offs, which have this `style`, and then folded sections on its risks, lines and alternatives."""
    if tables := list(_cutoffs(task, card)):
        yield Section("card-cutoffs", "The card at each cut-off", tables, style)
    if risks := [block for block in _whole(task) if not _is_the_lines(block)]:
        yield Section("card-risks", "The card’s risk for every total", risks, "folded")
    if not task.card_is_chosen:
        caption = f"In cross-validation, {card_rule(card)}. {INTERVALS}"
        said = " ".join(performance.calibration_sentences(card.metrics, task.subject))
        blocks: list[Block] = [performance.tiles(card.metrics, task.subject, caption), Paragraph(said)]
        yield Section("card-performance", "How well the card does", blocks, "folded")
    if card.lines:
        yield Section(
            "card-lines",
            "How far to trust the card’s lines",
            list(_lines(task, card)),
            style,
            "odds ratios",
        )
        yield Section("other-cards", "For a ward that lacks a test", list(_other_cards(task, card)), "folded")


def card_rule(card: CardResult) -> str:
    """`calling a case from 6 points (a risk of 50% or more)`."""
    total = plural(card.threshold_total, "point") if known(card.threshold_total) else "its threshold"
    return f"calling a case from {total} (a risk of {threshold_text(card.threshold)} or more)"


def _whole(task: Task) -> list[Block]:
    """The saved card, if the results have it."""
    return model_blocks(model, task.subject.names, zones=False) if (model := task.stage.card_model) else []


def _is_the_lines(block: Block) -> TypeGuard[Table]:
    return isinstance(block, Table) and block.name == "card"


def _condition(task: Task, line: CardLine) -> str:
    return task.subject.names.condition(line.test)


def _cutoffs(task: Task, card: CardResult) -> Iterator[Table]:
    remarks = task.subject.weights_note
    if any(group.count for group in task.stage.completeness[1:]):
        remarks += " An unknown finding scores its “if unknown” points."
    if (holdout := task.stage.holdout) and holdout.card_cutoffs:
        notes = f"These figures are held out: these patients took no part in building the card.{remarks}"
        yield cutoffs_table(holdout.card_cutoffs, "The card’s totals in the holdout", notes, card.threshold_total)
    if card.cutoffs:
        notes = (
            "Patients, cases and observed risk count those whom the card was built on, and are not held out. "
            f"Sensitivity and what follows it are cross-validated, so those counts do not give them.{remarks}"
        )
        yield cutoffs_table(card.cutoffs, "The card’s totals", notes, card.threshold_total)


def _lines(task: Task, card: CardResult) -> Iterator[Block]:
    def row(line: CardLine) -> Row:
        odds = (estimate(found, ratio_text) for found in (line.crude_odds_ratio, line.adjusted_odds_ratio))
        returns = percent(card.returns.get(line.column, 0.0 if card.returns else None))
        return Row([_condition(task, line), count(line.points), percent(value_of(line.met)), *odds, returns])

    columns: list[Text] = [
        "Line",
        "Points",
        "Met by",
        ("Odds ratio", aside("crude")),
        ("Odds ratio", aside("adjusted")),
    ]
    columns.append(("Finding returns", aside("share of folds")))
    notes = (
        "The adjusted odds ratios are from a logistic regression on all the lines. Neither kind is held out or allows "
        f"for the lines having been selected, so both tend to be too large. {INTERVALS} Each fold built its own card: "
        "a finding that seldom returns may owe its place to chance, or have a near twin."
    )
    yield Table("odds-ratios", "The card’s lines", columns, list(map(row, card.lines)), notes)
    used, names = {line.column for line in card.lines}, task.subject.names
    if often := [column for column, share in card.returns.items() if column not in used and (share or 0) >= 0.5]:
        yield Paragraph(f"Not on this card, but on half or more of the folds’ cards: {listed(names.columns(often))}.")


def _other_cards(task: Task, card: CardResult) -> Iterator[Block]:
    names = task.subject.names
    if not card.others:
        yield Paragraph("No card was found that did as well without one of these findings.")
        return
    yield Paragraph(
        "These cards did about as well. To get one’s risks and zones, leave its missing finding out and run again."
    )
    for other in card.others:
        gap = interval(other.against_card.estimate if other.against_card else None, signed, 3)
        notes = f"Its held-out AUC was {area(value_of(other.auc))}, a difference of {gap}."
        yield _points(task, other.lines, "other-card", f"A card without {names.column(other.without)}", notes)
