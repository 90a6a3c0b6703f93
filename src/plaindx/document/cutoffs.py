"""The tables of a paper about a score: what follows from each cut-off, and the zones of risk."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from plaindx.document.blocks import Row, Table, Text, aside, strong
from plaindx.document.formats import count, decimal, estimate, interval, known, measured, percent, rate, risk
from plaindx.document.performance import INTERVALS, threshold_text
from plaindx.document.subject import Subject
from plaindx.errors import in_words
from plaindx.results.card import Cutoff, ZoneResult, Zones


def cutoffs_table(cutoffs: Sequence[Cutoff], caption: str, notes: str, marked: float | None = None) -> Table:
    """A row for each cut-off. `notes` must say whether the figures are held out. The row of `marked` stands out."""
    has_risks = any(known(own.predicted) for own in cutoffs)
    has_counts = any(own.patients is not None for own in cutoffs)

    def row(own: Cutoff) -> Row:
        here = [count(own.patients), count(own.cases), rate(own.observed)] * has_counts
        here += [risk(own.predicted, 0)] * has_risks
        rates = map(rate, (own.sensitivity, own.specificity, own.ppv, own.npv))
        ratios = estimate(own.lr_positive, ratio_text), estimate(own.lr_negative, ratio_text)
        return Row([measured(own.cutoff), *here, *rates, *ratios], "marked" if own.cutoff == marked else "plain")

    columns = ["Score", *["Patients", "Cases", "Observed risk"] * has_counts, *["Predicted risk"] * has_risks]
    columns += ["Sensitivity", "Specificity", "PPV", "NPV", "LR+", "LR−"]
    reading = "Patients, cases and risks are of those with that score, or from it up to the next row’s. " * has_counts
    reading += (
        "Sensitivity and what follows it are for calling everyone at or above the score a case. PPV and NPV are "
        "predictive values, and LR likelihood ratios."
    )
    reading += " The marked row is the threshold." * any(own.cutoff == marked for own in cutoffs)
    return Table(
        "cutoffs", caption, columns, list(map(row, cutoffs)), f"{notes} {reading} {INTERVALS}", text_columns=()
    )


def ratio_text(value: float) -> str:
    """A likelihood or odds ratio, to the two or three digits that mean anything."""
    return decimal(value, 2 if not known(value) or value < 0.995 else 1 if value < 100 else 0)


def zones_table(zones: Zones, subject: Subject, on_whom: str, caption: str = "Zones of risk") -> Table:
    """Each zone's bounds, its share of patients and how many of them were ill. `on_whom` says whose shares they are."""
    by_total = all(zone.totals for zone in zones.zones)
    rows = [
        Row([strong(zone.name.capitalize()), _bounds(zone, above), rate(zone.patients), rate(zone.ill)])
        for zone, above in zip_longest(zones.zones, zones.zones[1:])
    ]
    columns: list[Text] = [
        "Zone",
        "Total" if by_total else "Predicted risk",
        (subject.unit.capitalize(), aside("in the zone")),
        ("Observed risk", aside("cases among them")),
    ]
    aims = {
        "low": ("cases", zones.rule_out, zones.sensitivity),
        "high": ("others", zones.rule_in, zones.specificity),
    }
    notes = f"Shares are of {on_whom}."
    for name, (whom, aim, met) in aims.items():
        if any(zone.name == name for zone in zones.zones):
            did = f", and it kept out {percent(met.value)}" if met else ""
            notes += f" The {name} zone was meant to keep out {percent(aim)} of the {whom}{did}."
    return Table("zones", caption, columns, rows, notes, text_columns=())


def _bounds(zone: ZoneResult, above: ZoneResult | None) -> str:
    if zone.totals:
        return " to ".join(dict.fromkeys(map(count, zone.totals)))
    if above is None:
        return f"≥ {threshold_text(zone.lowest)}" if zone.lowest != 0 else "any"
    return f"{threshold_text(zone.lowest)} to " * (zone.lowest != 0) + f"< {threshold_text(above.lowest)}"


def zone_sentences(zones: Zones | None, subject: Subject, who: str = "It") -> Iterator[str]:
    """How many fall in each zone, and how many in the low zone are ill all the same."""
    if not zones or not (shares := [(zone, zone.patients) for zone in zones.zones if zone.patients]):
        return
    parts = [
        f"{percent(share.value)}{f' of {subject.unit}' * (place == 0)} at {zone.name} risk"
        for place, (zone, share) in enumerate(shares)
    ]
    low = next((zone for zone in zones.zones if zone.name == "low"), None)
    if low is None:
        ill = "; it had no low-risk zone, so it ruled nobody out"
    else:
        ill = f"; of those at low risk, {interval(low.ill, percent)} were cases" if low.ill else ""
    yield f"{who} put {in_words(parts)}{ill}."
