"""The models side by side, and what they say about the findings."""

import math
from collections.abc import Iterator
from itertools import combinations

from plaindx.document.blocks import Block, Bullets, Figure, Paragraph, Row, Section, Table, Text, aside, quiet
from plaindx.document.drawings import Axis, Chart, Grid, Series, Shaded
from plaindx.document.formats import (
    count,
    decimal,
    estimate,
    known,
    p_value,
    percent,
    plural,
    rate,
    risk,
    sentence_case,
    signed,
)
from plaindx.document.performance import INTERVALS
from plaindx.document.task import Task
from plaindx.results.analysis import ModelScore
from plaindx.scoring.learner import REFERENCE

_MOST_FINDINGS, _MOST_PAIRS, _MOST_LEANED_ON = 30, 5, 60


def comparison_section(task: Task) -> Section:
    """Every model's figures on the same folds, and its distance from the best."""
    stage = task.stage
    blocks: list[Block] = [_figures(task), _distances(task)]
    for name, skipped in stage.skipped.items():
        why = (
            f"It runs unasked on at most {count(skipped.limit)} findings."
            if skipped.reason == "too_wide"
            else skipped.error
        )
        blocks.append(Paragraph(f"Not run: {name}. {why or ''}", "note"))
    hint = f"{plural(len(stage.comparison), 'model')} on the same folds"
    return Section("comparison", "The models compared", [*blocks, *_by_size(task)], "folded", hint)


def _row(score: ModelScore, *cells: Text) -> Row:
    role = "reference" if score.family == REFERENCE else "" if score.readable else "too large to read"
    title = sentence_case(score.title), aside("recommended" if score.recommended else role)
    return Row([title, count(score.n_columns), *cells], "marked" if score.recommended else "plain")


def _figures(task: Task) -> Table:
    if task.target.positive is not None:
        rates = {"Sensitivity": "sensitivity", "Specificity": "specificity"}
    else:
        rates = {"Top three": "top3_accuracy", "Common classes": "common_accuracy", "Rare classes": "rare_accuracy"}
    rates = {"Accuracy": "accuracy"} | rates
    rows = [
        _row(
            score,
            count(score.n_lines),
            estimate(score.auc, decimal, 3),
            *(rate(getattr(score, field)) for field in rates.values()),
            decimal(score.brier, 3),
            decimal(score.log_loss, 3),
        )
        for score in task.stage.comparison
    ]
    thresholds = "The chosen model and the card have their stated rates; the others’ thresholds follow the same rule. "
    notes = thresholds * (task.target.positive is not None) + (
        "These figures are held out, but come before calibration, and the best of many tends to be a lucky one. The "
        f"main result allows for that. A line is one condition of a model. {INTERVALS}"
    )
    return Table(
        "comparison",
        "Performance of each model",
        ["Model", "Findings", "Lines", "AUC", *rates, "Brier", "Log loss"],
        rows,
        notes,
    )


def _distances(task: Task) -> Table:
    def row(score: ModelScore) -> Row:
        size = count(score.nodes), count(score.edges)
        if not (found := score.against_best):
            return _row(score, *size)
        chances = (risk(share, 0) for share in (found.p_worse, found.p_equivalent, found.p_better))
        return _row(score, *size, estimate(found.estimate, signed, 3), p_value(found.p_value), *chances)

    design = task.results.study.design
    test = (
        "t-test corrected for overlapping folds"
        if design.test == "corrected"
        else "plain paired t-test, which overstates significance"
    )
    notes = (
        f"The best model’s row is blank. p is from the {test}. The last three columns are the chances that the AUC is "
        f"lower than the best model’s by more than {design.margin}, within that margin, or higher by more. Nodes and "
        "edges are means over the folds; for a rule list they are rules and conditions, and for a score its findings "
        "and their bands."
    )
    columns = ["Model", "Findings", "Nodes", "Edges", "AUC less the best", "p", "Worse", "Equivalent", "Better"]
    return Table("distances", "Size, and distance from the best", columns, list(map(row, task.stage.comparison)), notes)


def _by_size(task: Task) -> Iterator[Figure]:
    points = [point for point in task.stage.by_size if known(point.n_columns) and known(point.auc)]
    if len(points) < 2:
        return
    families, most = dict.fromkeys(point.family for point in points), max(4, *(point.n_columns for point in points))
    series = [
        Series(sorted((p.n_columns, p.auc) for p in points if p.family == family), sentence_case(family), "path")
        for family in families
    ]
    for score in map(task.stage.score, task.stage.against_references):
        if score.auc:
            level = [(0, score.auc.value), (most, score.auc.value)]
            series.append(Series(level, f"{sentence_case(score.title)}, all findings", "guide"))
    aucs = [auc for own in series for _, auc in own.points]
    high = max(0.15, math.ceil(max(aucs) * 20) / 20)
    low = min(math.floor(min(aucs) * 20) / 20, high - 0.15)
    chart = Chart(Axis("Number of findings", 0, most), Axis("AUC", low, high), series)
    yield Figure(
        "auc-by-size", "AUC by number of findings", chart, "Where a line levels off, more findings add little."
    )


def reliance_sections(task: Task) -> Iterator[Section]:
    """What the recommended model loses without each of its findings."""
    stage = task.stage
    if not (task.predicts and stage.reliance and stage.metrics and stage.metrics.auc):
        return
    rows = [
        Row([task.subject.names.column(found.column), decimal(found.auc_without, 3)])
        for found in stage.reliance[:_MOST_LEANED_ON]
    ]
    notes = (
        f"With every finding the AUC is {decimal(stage.metrics.auc.value, 3)}, so the lower the figure, the more the "
        "finding matters. The model is not fitted again, so another finding cannot step in."
    ) + f" The {_MOST_LEANED_ON} that matter most are listed." * (len(rows) < len(stage.reliance))
    ask = "Is each of these known when the decision is made? A finding that follows the diagnosis flatters a model."
    table = Table("reliance", "Findings, the weightiest first", ["Finding", "AUC with it left blank"], rows, notes)
    yield Section("leans-on", "What the model leans on", [Paragraph(ask), table], "folded")


def selection_sections(task: Task) -> Iterator[Section]:
    """The share of folds in which each model that selects its findings used each. One score stands for all sizes."""
    best_first = sorted(
        task.stage.comparison, key=lambda s: (s.model != task.stage.chosen, -(s.auc.value if s.auc else 0))
    )
    by_title = {score.title: score for score in reversed(best_first) if score.selected}
    if not (scores := [score for score in best_first if by_title.get(score.title) is score]):
        return
    shares = {column: [s.selected.get(column, 0.0) for s in scores] for score in scores for column in score.selected}
    columns = sorted(shares, key=lambda column: (-(shares[column][0] or 0), -sum(filter(None, shares[column]))))
    rows = [
        Row([task.subject.names.column(column), *(percent(share) if share != 0 else "" for share in shares[column])])
        for column in columns[:_MOST_FINDINGS]
    ]
    notes = "A finding that comes and goes may owe its place to chance, or have a near twin."
    notes += f" The first {_MOST_FINDINGS} findings are listed." * (len(rows) < len(columns))
    titles = [sentence_case(score.title) for score in scores]
    table = Table(
        "selection", "The share of folds in which each model used a finding", ["Finding", *titles], rows, notes
    )
    yield Section("selected", "How often each finding is selected", [table], "folded")


def dependence_sections(task: Task) -> Iterator[Section]:
    """Which findings repeat each other among the patients of one class."""
    if not (found := task.target.dependence):
        return
    names = task.subject.names.columns(found.names)
    bits = {(a, b): found.information[a][b] for a, b in combinations(range(len(names)), 2)}
    if not (shared := {pair: float(own) for pair, own in bits.items() if known(own) and own > 0}):
        return
    closest = sorted(shared, key=lambda pair: -shared[pair])[:_MOST_PAIRS]
    most = shared[closest[0]]
    places = range(len(names))
    cells = [[Shaded("", shared.get((a, b), 0) / most) if a < b else None for b in places[1:]] for a in places[:-1]]
    caption = (
        f"The information that two findings share within a class, for the {len(names)} findings that say most about "
        f"the outcome: white is none, and the darkest is {decimal(most)} bits. In a small cohort, findings with many "
        "values share some by chance."
    )
    blocks: list[Block] = [
        Paragraph(
            "Among patients of one class, these pairs partly repeat each other. Naive Bayes counts such a pair twice."
        ),
        Bullets([(f"{names[a]} and {names[b]} ", quiet(f"({decimal(shared[a, b])} bits)")) for a, b in closest]),
        Figure("dependence", "Dependence map", Grid(names[:-1], names[1:], cells), caption),
    ]
    yield Section("dependent", "How the findings depend on each other", blocks, "folded")
