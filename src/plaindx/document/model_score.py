"""A points score as a ward would use it: the points, the risk of every total, and the zones."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from plaindx.cohort.feature import Feature
from plaindx.conditions.condition import Condition
from plaindx.document.blocks import Block, Paragraph, Row, Table, Text, strong
from plaindx.document.formats import decimal, plural, risk
from plaindx.document.model_shown import MOST_CELLS, Answer, Shown, zone_record, zone_title
from plaindx.prediction.zones import zone_places
from plaindx.scoring.forms import Additive

# The points for unknown findings can alone add up to the high zone.
NOT_WITH_FEW_KNOWN = "Do not use the total if most of the findings are unknown."
_MOST_TOTALS = 200
_SIDE_BY_SIDE = 3  # Pairs of a total and its risk. More would not fit a phone.


def score_blocks(score: Additive, shown: Shown) -> list[Block]:
    """For two classes, the points must count toward `shown.positive`."""
    if not shown.fits(sum(table.size for table in score.tables), MOST_CELLS):
        return [Paragraph("The score is too large to print. It is in the model’s file.")]
    if shown.positive is None:
        return [_points_by_class(score, shown)]
    points = (_card if score.lines else _bands)(score, shown, shown.positive)
    return [points, *_risks(score, shown, shown.positive)]


def _if_unknown(feature: Feature, points: int) -> str:
    """Whether a column was measured is always known."""
    return "" if feature.recorded else decimal(points, 0)


def _unknown_advice(score: Additive) -> str:
    rough = "; the risk is then approximate, and the report’s calculator gives it more exactly" * bool(score.unknown)
    return f"Where a finding is not known, add the points under “If unknown”{rough}. {NOT_WITH_FEW_KNOWN}"


def _card(score: Additive, shown: Shown, positive: int) -> Table:
    """An unknown finding's points are dealt out over its lines, so that a reader treats every line alike."""
    rows = []
    for feature, table in zip(score.features, score.tables, strict=True):
        left = int(table[0, positive])
        for condition, points in (line for line in score.lines if line.condition.feature == feature):
            unknown = min(left, points)
            rows.append(Row([shown.names.condition(condition), strong(str(points)), _if_unknown(feature, unknown)]))
            left -= unknown
    overlap = len({line.condition.feature for line in score.lines}) < len(score.lines)
    advice = f"Add the points of every line that the patient meets{', even several of one finding' * overlap}."
    caption = f"Points toward {shown.classes[positive]}"
    return Table("card", caption, ["Finding", "Points", "If unknown"], rows, f"{advice} {_unknown_advice(score)}")


def _bands(score: Additive, shown: Shown, positive: int) -> Table:
    """A row for each band that gives points. The bands of one finding exclude each other, and stand under its name."""
    rows = []
    for feature, table in zip(score.features, score.tables, strict=True):
        points, unknown = table[1:, positive], _if_unknown(feature, table[0, positive])
        bands: list[list[Text]] = []
        for own in dict.fromkeys(points[points != 0].tolist()):
            band = Condition(feature, tuple(np.flatnonzero(points == own).tolist()))
            bands.append([shown.names.condition(band), strong(decimal(own, 0))])
        if len(bands) == 1:
            rows.append(Row([*bands[0], unknown]))
        else:
            rows.append(Row([shown.names.column(feature.source), "", unknown], "group"))
            rows += [Row(band, "member") for band in bands]
    notes = f"Add the points of every line that the patient meets. {_unknown_advice(score)}"
    return Table("score", f"Points toward {shown.classes[positive]}", ["Finding", "Points", "If unknown"], rows, notes)


def _risks(score: Additive, shown: Shown, positive: int) -> Iterator[Block]:
    """The table from total to risk, the total from which the answer is the disease, and the zones."""
    lowest, highest = (sum(int(end(table[:, positive])) for table in score.tables) for end in (min, max))
    totals = np.arange(lowest, highest + 1)
    answers = list(
        zip(
            totals.tolist(), shown.answers(score.probabilities(np.outer(totals, np.arange(2) == positive))), strict=True
        )
    )
    listed = answers[:: math.ceil(len(answers) / _MOST_TOTALS)]
    height, slope = math.ceil(len(listed) / _SIDE_BY_SIDE), shown.calibration.slope
    start = slope * np.array(score.intercepts) + shown.calibration.offsets
    formula = f"{decimal(start[positive] - start[1 - positive], 4)} + {decimal(slope * score.scale, 5)} × total"
    rows = [Row([_risk_cell(*pair) for pair in listed[first::height]]) for first in range(height)]
    notes = (
        "Not every total is listed. " * (len(listed) < len(answers)) + f"Risk = 1 / (1 + exp(−x)), where x = {formula}."
    )
    disease = shown.classes[positive]
    yield Table(
        "risk-by-total", f"The risk of {disease}, by total", ["Total: risk"] * len(rows[0].cells), rows, notes, ()
    )
    if shown.threshold is not None:
        first = next((total for total, answer in answers if answer.decided == positive), None)
        reached = f"the threshold of {risk(shown.threshold)}"
        if first is None:
            yield Paragraph(f"No total reaches {reached}, so the answer is never {disease}.")
        else:
            at_least = strong(f"{plural(first, 'point')} or more")
            yield Paragraph(
                ["With ", at_least, f", the risk reaches {reached}, and the answer is ", strong(disease), "."]
            )
    if shown.zones:
        places = zone_places(shown.zones, np.array([answer.probability for _, answer in answers]))
        spans = {
            place: [total for total, _ in run]
            for place, run in groupby(zip(totals.tolist(), places.tolist(), strict=True), lambda pair: pair[1])
        }
        yield zones_table(shown, "Total", [_span(spans.get(place, [])) for place in range(len(shown.zones))])


def _risk_cell(total: int, answer: Answer) -> Text:
    """In one cell, so that a risk cannot be read with the total of the next column."""
    return strong(decimal(total, 0)), f": {risk(answer.probability)}"


def _span(totals: list[int]) -> str:
    """`0 to 3`, or `4`."""
    return " to ".join(dict.fromkeys(decimal(total, 0) for total in totals[:1] + totals[-1:])) or "none"


def zones_table(shown: Shown, measure: str, ranges: list[str]) -> Table:
    """A row per zone, with its range of the total or the probability, whichever `measure` names."""
    rows = [Row([zone_title(zone), own, zone_record(zone)]) for zone, own in zip(shown.zones, ranges, strict=True)]
    return Table("zones", "Zones of risk", ["Zone", measure, "Ill, in held-out testing"], rows, text_columns=(0, 1, 2))


def _points_by_class(score: Additive, shown: Shown) -> Table:
    slope = shown.calibration.slope
    starts = (slope * np.array(score.intercepts) + shown.calibration.offsets) / (slope * score.scale)
    rows = [Row(["Every patient", *(decimal(start, 1) for start in starts - starts.min())], "marked")]
    for feature, table in zip(score.features, score.tables, strict=True):
        rows.append(Row([shown.names.column(feature.source)], "group"))
        states = [*enumerate(shown.names.states(feature), start=1), *[(0, "unknown")] * (not feature.recorded)]
        rows += [Row([name, *(decimal(cell, 0) for cell in table[state])], "member") for state, name in states]
    notes = (
        "Add up each column: the class with the highest total is the likeliest. A class’s probability is proportional "
        f"to exp({decimal(slope * score.scale, 5)} × total)."
    ) + " With a finding unknown, that is only approximate." * bool(score.unknown)
    return Table("score", "Points for each class", ["Finding", *shown.classes], rows, notes)
