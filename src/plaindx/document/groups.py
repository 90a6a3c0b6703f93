"""How a model did in parts of the cohort, and beside existing scores."""

from collections.abc import Iterator, Sequence
from typing import Literal

from plaindx.document.blocks import Paragraph, Row, Section, Table, Text, aside
from plaindx.document.formats import (
    area,
    count,
    decimal,
    estimate,
    interval,
    known,
    listed,
    p_value,
    percent,
    plural,
    rate,
    risk,
    signed,
)
from plaindx.document.performance import INTERVALS
from plaindx.document.subject import Subject
from plaindx.results.groups import Breakdown, Comparator, Subgroup, Weakness
from plaindx.scoring.intervals import Estimate

Fold = Literal["open", "folded"]
_MOST_WEAKNESSES = 5
_FAULTS = {
    "auc": "Its AUC was clearly worse",
    "sensitivity": "Its sensitivity was clearly worse",
    "calibration": "Its risks were off",
}


def groups_table(
    name: str, caption: str, parts: Sequence[tuple[str | None, Sequence[Subgroup]]], subject: Subject
) -> Table:
    """A row for each group. `parts` pairs the column that makes some groups, or None, with those groups."""
    groups = [group for _, own in parts for group in own]
    cells = {"Patients": lambda g: count(g.count)}
    if (positive := subject.positive) is not None:
        cells["Cases"] = lambda g: count(g.class_counts[positive])
    columns = {
        "AUC": ("auc", lambda auc: estimate(auc, area)),
        "Accuracy": ("accuracy", rate),
        "Sensitivity": ("sensitivity", rate),
        "Specificity": ("specificity", rate),
        "Observed risk": ("observed", rate),
        "Predicted risk": ("predicted", lambda mean: risk(mean, 0)),
        "Calibration slope": ("calibration_slope", estimate),
    }
    if positive is not None:
        del columns["Accuracy"]
    filled = {title: how for title, how in columns.items() if any(getattr(g, how[0]) is not None for g in groups)}
    rows = []
    for column, own in parts:
        rows += [Row([subject.names.heading(column)], "group")] if column else []
        for group in own:
            title = subject.names.level(column, group.name) if column else group.name
            figures = (show(getattr(group, field)) for field, show in filled.values())
            rows.append(
                Row([title, *(cell(group) for cell in cells.values()), *figures], "member" if column else "plain")
            )
    notes = f"{INTERVALS} A group with too few patients in a second class is not scored.{subject.weights_note}"
    return Table(name, caption, ["Group", *cells, *filled], rows, notes)


def group_sections(
    subject: Subject,
    style: Fold,
    *,
    sites: Sequence[Subgroup] = (),
    subgroups: Sequence[Breakdown] = (),
    comparators: Sequence[Comparator] = (),
    completeness: Sequence[Subgroup] = (),
) -> Iterator[Section]:
    """A section for each of these that there is."""
    if sites:
        table = groups_table("sites", "Performance at each site", [(None, sites)], subject)
        yield Section("by-site", "Site by site", [table], style)
    if subgroups:
        table = groups_table(
            "subgroups", "Performance in subgroups", [(b.column, b.groups) for b in subgroups], subject
        )
        said = (
            " ".join(subgroup_sentences(subgroups, subject))
            or "No subgroup was clearly worse, though a small one could hide much."
        )
        yield Section("by-subgroup", "Subgroups", [Paragraph(said), table], style)
    if comparators:
        yield Section("existing-scores", "Against existing scores", [_comparators(comparators, subject)], style)
    if completeness and completeness[-1].count:
        caption = "Performance with all of the model’s findings, and with some missing"
        table = groups_table("completeness", caption, [(None, completeness)], subject)
        yield Section("findings-missing", "Patients with findings missing", [table], style)


def _comparators(comparators: Sequence[Comparator], subject: Subject) -> Table:
    def row(found: Comparator) -> Row:
        name: Text = subject.names.column(found.column), aside("a low score means ill" * found.reversed)
        aucs = (estimate(auc, decimal, 3) for auc in (found.auc, found.model_auc))
        return Row([name, count(found.count), *aucs, estimate(found.difference, signed, 3), p_value(found.p_value)])

    columns = ["Score", "Patients with it", "Its AUC", "The model’s AUC", "Model less score", "p"]
    notes = f"Both are scored on the same patients, all taken together. {INTERVALS}"
    return Table("comparators", "The model and existing scores", columns, list(map(row, comparators)), notes)


def comparator_sentences(comparators: Sequence[Comparator], subject: Subject) -> Iterator[str]:
    """One for each existing score."""
    for found in comparators:
        name = subject.names.column(found.column)
        if not (found.auc and found.difference):
            yield f"{name} was recorded for too few patients to be scored."
            continue
        yield (
            f"{name}{' (a low score meaning ill)' * found.reversed} had an AUC of {area(found.auc.value)} in the "
            f"{plural(found.count, 'patient')} who had it. In them {contrast('the model', name, found.difference)}."
        )


def contrast(one: str, other: str, gap: Estimate) -> str:
    """`A did better than B: the difference in AUC was …`, where `gap` is the AUC of `one` less that of the `other`."""
    judged = f"{one} did not differ clearly from {other}"
    if gap.low > 0 or gap.high < 0:
        judged = f"{one} did {'better' if gap.low > 0 else 'worse'} than {other}"
    return f"{judged}: the difference in AUC was {interval(gap, signed, 3)}"


def site_sentences(sites: Sequence[Subgroup]) -> Iterator[str]:
    """The range of the AUC over the sites, and those that could not be scored."""
    scored = sorted((site.auc.value, site.name) for site in sites if site.auc)
    if len(scored) == sum(site.scored for site in sites) > 1:
        (low, worst), (high, best) = scored[0], scored[-1]
        yield f"By site, the AUC ran from {decimal(low)} ({worst}) to {decimal(high)} ({best})."
    if unscored := [site.name for site in sites if not site.scored]:
        yield f"Not scored, for want of patients in a second class: {listed(unscored, 12)}."


def subgroup_sentences(subgroups: Sequence[Breakdown], subject: Subject) -> Iterator[str]:
    """Where it is clearly worse. Usually there is nothing to say."""
    for own in subgroups:
        if own.lower_within:
            yield (
                f"Within the subgroups by {subject.names.column(own.column)}, the AUC was only "
                f"{decimal(own.auc_within)} on average: the overall figure came partly from telling those groups "
                "apart."
            )
    for measure, fault in _FAULTS.items():
        if places := [
            f"{subject.names.outcome(own.column, weakness.level)}{_figures(weakness)}"
            for own in subgroups
            for weakness in own.weaknesses
            if weakness.measure == measure
        ]:
            yield f"{fault} where {listed(places, _MOST_WEAKNESSES)}."


def _figures(found: Weakness) -> str:
    if not (known(found.value) and known(found.expected)):
        return ""
    if found.measure == "calibration":
        return f" ({percent(found.value)} predicted, {percent(found.expected)} observed)"
    shown = decimal if found.measure == "auc" else percent
    return f" ({shown(found.value)}, against {shown(found.expected)} in the rest)"


def completeness_sentences(groups: Sequence[Subgroup]) -> Iterator[str]:
    """How it did in the patients who lack some of its findings. `groups` are the complete and then the incomplete."""
    if not groups:
        return
    complete, incomplete = groups
    if incomplete.count == 0:
        yield "No patient lacked any of its findings, so how it does with some missing was not tested."
        return
    if not known(incomplete.count):
        yield "Too few patients lacked any of its findings to tell how it does with some missing."
        return
    if not complete.count:
        yield f"{'Every' if complete.count == 0 else 'Nearly every'} patient lacked some of its findings."
        return
    lacking = f"Some of its findings were missing in {plural(incomplete.count, 'patient')}"
    if not incomplete.auc:
        yield f"{lacking}{'' if incomplete.scored else ', too few to score'}."
        return
    against = f", against {area(complete.auc.value)} in the rest" if complete.auc else ""
    calibration = ""
    if incomplete.observed and known(incomplete.predicted):
        predicted, observed = percent(incomplete.predicted), percent(incomplete.observed.value)
        calibration = f"; it gave them a risk of {predicted} on average, and {observed} were cases"
    yield f"{lacking}. Their AUC was {area(incomplete.auc.value)}{against}{calibration}."
