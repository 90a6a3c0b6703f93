"""What the verdict and the panel of risks say. Each test changes one part of real results."""

import dataclasses
import random
import re
from dataclasses import replace

import polars as pl
import pytest

from plaindx.analysis.rules import analyze_rules
from plaindx.cohort.audit.entry import AuditEntry, Remedy
from plaindx.document.blocks import Interactive, Paragraph, Section, Table, Tiles, plain, walk
from plaindx.document.build import document_of
from plaindx.document.paper_card import card_page
from plaindx.document.task import tasks_of
from plaindx.document.verdict import verdict_sentences
from plaindx.report.html import render
from plaindx.report.terminal import summary_text
from plaindx.results.analysis import Alert, Holdout, Weighting
from plaindx.results.groups import Breakdown, Weakness
from plaindx.results.reasons import Doubt, Rival, UnusedSetting
from plaindx.results.withheld import WITHHELD
from plaindx.scoring.differences import Difference
from plaindx.scoring.intervals import Estimate
from tests.report import cohorts

LEAD = Difference(Estimate(0.039, 0.01, 0.07), 0.01, 0.0, 0.03, 0.97)


def last(results):
    return results.targets[0].stages[-1]


def changed(results, **fields):
    (target,) = results.targets
    stages = [*target.stages[:-1], replace(last(results), **fields)]
    return replace(results, targets=[replace(target, stages=stages)])


def sentences(results):
    return verdict_sentences(results, results.targets[0], last(results))


def said(results):
    return " ".join(sentences(results))


def terminal(results):
    return " ".join(summary_text(results).split())


def first(results, kind, name=None):
    blocks = walk(document_of(results).sections)
    return next(block for block in blocks if isinstance(block, kind) and (name is None or block.name == name))


def risks(results):
    return {name: plain(text) for name, text in first(results, Section, "risks").blocks[0].items}


@pytest.mark.parametrize(
    ("kind", "words"), [("too_good", "too good to believe"), ("doubted_columns", "check before you trust it")]
)
@pytest.mark.parametrize("fixture", ["analysis", "staged"])
def test_a_doubt_opens_the_verdict_everywhere(request, fixture, kind, words):
    sound = request.getfixturevalue(fixture)
    doubted = changed(sound, doubts=[Doubt(kind, ["chol"])])
    assert words in sentences(doubted)[0]
    assert "Cholesterol" in sentences(doubted)[0]
    assert sentences(doubted)[0] in terminal(doubted)
    opening = first(doubted, Section, f"verdict-1-{len(sound.targets[0].stages)}").blocks[0]
    assert opening.style == "warning"
    assert risks(doubted)["Doubted columns"].startswith("high concern")
    assert not risks(sound)["Doubted columns"].startswith("high concern")


def test_the_card_and_its_zones_stand_in_the_verdict(analysis):
    card, box = last(analysis).card, first(analysis, Section, "verdict-1-1")
    lines, zones = (block for block in box.blocks if isinstance(block, Table))
    assert sorted(int(plain(row.cells[1])) for row in lines.rows) == sorted(line.points for line in card.lines)
    assert [plain(row.cells[3])[:3].strip() for row in zones.rows] == [
        f"{z.ill.value:.0%}"[:3] for z in card.zones.zones
    ]
    assert f"95% of the cases, and it kept out {card.zones.sensitivity.value:.0%}." in zones.notes


def test_a_card_that_is_not_recommended_states_its_cost(analysis):
    card = replace(last(analysis).card, against_recommended=replace(LEAD, estimate=Estimate(-0.021, -0.04, -0.002)))
    text = said(changed(analysis, chosen="naive_bayes", card=card))
    assert "use the naive Bayes model" in text
    assert f"card of {len(card.lines)} lines had an AUC of {card.metrics.auc.value:.2f}." in text
    own = last(analysis).score("naive_bayes").auc.value
    assert f"it had {card.metrics.auc.value:.3f} against {own:.3f} for the" in text
    assert "a difference of −0.021" in text
    assert "For use by hand" not in said(changed(analysis, chosen="card"))


def test_tiles_give_their_threshold(analysis):
    by_points = changed(analysis, chosen="card", metrics=last(analysis).card.metrics)
    by_risk = changed(analysis, chosen="naive_bayes", threshold=0.125)
    assert f"from {last(analysis).card.threshold_total} points" in plain(first(by_points, Tiles).caption)
    assert "from a risk of 12.5%" in plain(first(by_risk, Tiles).caption)


def test_a_card_that_does_otherwise_on_paper_gives_both_and_prints_the_papers(analysis):
    card, place = last(analysis).card, analysis.targets[0].positive
    per_class = [replace(own, sensitivity=replace(own.sensitivity, value=0.11)) for own in card.metrics.per_class]
    results = changed(analysis, chosen="card", metrics=replace(card.metrics, per_class=per_class))
    on_paper = f"{card.metrics.per_class[place].sensitivity.value:.0%}"
    assert "points" not in plain(first(results, Tiles).caption)
    assert re.search(rf"by hand, .* from {card.threshold_total} points .*?, sensitivity was {on_paper}", said(results))
    printed = next(own for own in walk(card_page(tasks_of(results)[0], card).sections) if isinstance(own, Tiles))
    assert plain(printed.tiles[1].value).startswith(on_paper)


def test_the_cutoffs_are_the_results_and_say_that_they_are_not_held_out(analysis):
    table, cutoffs = first(analysis, Table, "cutoffs"), last(analysis).card.cutoffs
    assert [row.cells[:3] for row in table.rows] == [[f"{c.cutoff:g}", str(c.patients), str(c.cases)] for c in cutoffs]
    assert "not held out" in table.notes


@pytest.mark.parametrize(
    ("auc", "words"),
    [(Estimate(0.55, 0.45, 0.65), "did not confirm"), (Estimate(0.6, 0.55, 0.65), "clearly worse in the holdout")],
)
def test_a_holdout_leads_and_may_overrule(analysis, auc, words):
    stage = last(analysis)
    holdout = Holdout(80, 80, [40, 40], replace(stage.metrics, auc=auc), stage.curves, [], [], [])
    results = changed(analysis, holdout=holdout)
    assert sentences(results)[1].startswith("In the holdout of 80 patients")
    assert words in sentences(results)[2]
    assert plain(first(results, Tiles).tiles[0].value).startswith(f"{auc.value:.2f}")


def test_a_differential_names_what_it_misses_and_what_does_better(many_classes):
    share = last(many_classes).metrics.accuracy
    more = {"never_found": [1, 3], "better": [Rival("forest", "accuracy", LEAD)]}
    results = changed(many_classes, alerts=[Alert(2, 0.9, 0.04, share, share, share)], **more)
    for words in (
        "never put 2 of the 4 diagnoses first in a patient who had them: illness 1 and illness 3.",
        "clearly better: the random forest, by 3.9 percentage points of accuracy.",
        "illness 2 was flagged from a risk of 4%",
        "among its top three",
    ):
        assert words in terminal(results)


def test_a_weak_subgroup_is_named(analysis):
    groups = [replace(group, name=name) for group, name in zip(last(analysis).completeness, "ab", strict=True)]
    results = changed(analysis, subgroups=[Breakdown("chol", groups, 0.71, True, [Weakness("a", "auc", 0.62, 0.84)])])
    assert "subgroups by Cholesterol, the AUC was only 0.71" in terminal(results)
    assert "AUC was clearly worse where Cholesterol = a (0.62, against 0.84 in the rest)" in terminal(results)
    assert len(first(results, Table, "subgroups").rows) == 3


def test_a_stated_prevalence_earlier_variants_and_idle_settings_are_reported(analysis):
    study = analysis.study.model_copy(update={"design": analysis.study.design.model_copy(update={"variants_tried": 3})})
    target = replace(analysis.targets[0], weighting=Weighting(0.5, 0.02, True))
    idle = [UnusedSetting("models.prior", "not_compared", ["cb"])]
    results = replace(analysis, study=study, targets=[target], unused_settings=idle)
    for words in (
        "stated prevalence of 2.0% (in this sample it was 50.0%)",
        "3 earlier cards",
        "models.prior had no effect",
    ):
        assert words in terminal(results)
        assert words in render(results)


@pytest.mark.parametrize(("needed", "concern"), [(400, "low"), (900, "some"), (2000, "high")])
def test_the_sample_size_is_set_beside_rileys(analysis, needed, concern):
    results = changed(analysis, sample_size=replace(last(analysis).sample_size, needed=needed))
    assert risks(results)["Sample size"].startswith(f"{concern} concern")
    assert f"asked for {needed:,} patients; there were 500" in said(results)


def test_the_flow_counts_each_exclusion_and_the_holdout():
    frame = cohorts.patients(200).with_row_index("n")
    frame = frame.with_columns(pl.when(pl.col("n") % 10 > 0).then(cohorts.TARGET))
    study = cohorts.study(columns={"n": {"role": "ignore"}}, include=["n >= 20", "n >= 30"], holdout="n >= 150")
    results = analyze_rules(frame, study)
    assert [row.cells for row in first(results, Table, "participants").rows] == [
        ["In the table", "200"],
        ["Did not meet n >= 20", "20"],
        ["Did not meet n >= 30", "10"],
        ["In the study", "170"],
        ["Held out, to test only", "50"],
        ["For development", "120"],
        [f"{cohorts.TARGET} not recorded", "12"],
        ["Analysed", "108"],
    ]
    assert "120 patients and a holdout of 50" in terminal(results)


def test_table_one_has_an_overall_column_and_differences(rules_only):
    frame, table = cohorts.patients(), first(rules_only, Table, "table-1")
    place = next(place for place, row in enumerate(table.rows) if row.cells[0] == cohorts.SCRIPT)
    n_yes, n_known = (frame[cohorts.SCRIPT] == "yes").sum(), frame[cohorts.SCRIPT].count()
    assert plain(table.columns[3]) == "Overall (n = 500)"
    assert float(table.rows[place].cells[4]) > 0.5
    assert [row.cells[3] for row in table.rows[place : place + 3] if row.cells[0] == "yes"] == [
        f"{n_yes} ({n_yes / n_known:.0%})"
    ]


def test_a_minimum_cell_count_is_announced(withheld):
    assert "counts are rounded to a multiple of 11" in terminal(withheld)
    assert "rounded to a multiple of 11" in render(withheld).partition("</header>")[0]


_STRUCTURE = {"study", "provenance", "inferred", "rules", "rules_vs_trees", "audit", "models", "dependence", "test"}
_STRUCTURE |= {"design", "policy", "classes", "positive", "label", "common_classes", "never_found", "totals"}


def blanked(value, draw):
    """With each count, figure or estimate withheld where `draw()` is true."""
    if isinstance(value, Estimate) or type(value) in (int, float):
        return WITHHELD if draw() else value
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name not in _STRUCTURE]
        return replace(value, **{name: blanked(getattr(value, name), draw) for name in names})
    if isinstance(value, dict):
        return {key: blanked(own, draw) for key, own in value.items()}
    return type(value)(blanked(own, draw) for own in value) if type(value) in (list, tuple) else value


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 1])
@pytest.mark.parametrize("fixture", ["analysis", "many_classes", "staged", "nothing"])
def test_any_count_or_figure_may_be_withheld(request, fixture, share):
    results, draws = request.getfixturevalue(fixture), random.Random(share)
    for _ in range(5):
        targets = blanked(results.targets, lambda: draws.random() < share)
        document = document_of(replace(results, targets=targets))
        words = " ".join(plain(block.text) for block in walk(document.sections) if isinstance(block, Paragraph))
        assert "WITHHELD" not in words
    assert "withheld" in render(document)


def test_a_case_control_sample_gives_no_figure_that_reads_as_a_risk():
    results = analyze_rules(cohorts.patients(), cohorts.study(columns={cohorts.TARGET: {"prevalence": 0.02}}))
    search = first(results, Interactive)
    assert all("in this sample" in plain(row["cells"][3]) for row in search.data["rows"])


def test_a_zero_that_may_mean_not_measured_is_a_risk_until_a_range_allows_it(analysis):
    doubted = replace(analysis, audit=[AuditEntry("missing code", "warning", ("chol",), count=40, values=(0.0,))])
    assert "may mean “not measured”: 0 in Cholesterol." in risks(doubted)["Missing data"]
    assert not risks(doubted)["Missing data"].startswith("low concern")
    settled = replace(doubted, study=Remedy("range", (0, 900), ("chol",)).applied(analysis.study))
    assert risks(settled)["Missing data"] == risks(analysis)["Missing data"]


def test_a_better_model_of_several_sizes_is_named_once(analysis):
    sizes = [score.model for score in last(analysis).comparison if score.title == "points score"]
    assert len(sizes) > 1
    text = said(changed(analysis, better=[Rival(size, "auc", LEAD) for size in sizes]))
    assert "One model did clearly better: the points score, by 0.04 of AUC." in text
