"""What the report shows of one target and stage: its verdict, and a section with the evidence."""

from collections.abc import Iterator
from dataclasses import replace

from plaindx.document import comparison
from plaindx.document.blocks import Block, Bullets, Link, Paragraph, Row, Section, Table, aside, joined
from plaindx.document.card import card_at_a_glance, card_sections
from plaindx.document.curves import curve_figures
from plaindx.document.cutoffs import zones_table
from plaindx.document.formats import count, decimal, estimate, listed, p_value, plural, sentence_case, signed
from plaindx.document.groups import Fold, group_sections
from plaindx.document.model import model_blocks, rivals
from plaindx.document.performance import INTERVALS, measures_section, tiles
from plaindx.document.task import Task
from plaindx.document.verdict import model_in_use, threshold_rule, verdict_of
from plaindx.results.analysis import Holdout, StageResult, TargetResult

_FEW_CLASSES = 4


def verdict_section(task: Task, featured: bool) -> Section:
    """Doubts, the recommendation, its figures and the card, which is folded unless the task is `featured`."""
    verdict, card = verdict_of(task), task.stage.card
    glance = card_at_a_glance(task, card) if card and task.predicts else []
    the_card: list[Block] = [*[Paragraph(" ".join(verdict.card), "lead")] * bool(verdict.card), *glance * featured]
    blocks: list[Block] = [Paragraph(" ".join(verdict.doubts), "warning")] if verdict.doubts else []
    blocks += [Paragraph(sentence, "lead") for sentence in verdict.lead]
    blocks += [*the_card, *_tiles(task)] if task.card_is_chosen else [*_tiles(task), *the_card]
    if verdict.remarks:
        blocks.append(Bullets(verdict.remarks))
    if glance and not featured:
        blocks.append(Section(f"card-{task.place}", "The card", glance, "folded"))
    if rest := verdict.recap + verdict.details:
        blocks.append(Section(f"rest-{task.place}", "The rest of the verdict", [Bullets(rest)], "folded"))
    return Section(f"verdict-{task.place}", task.heading, blocks, "box")


def _tiles(task: Task) -> Iterator[Block]:
    if task.predicts and (metrics := task.headline.metrics):
        caption = f"The {model_in_use(task)}, on {task.on_whom}"
        caption += f", calling a case {threshold_rule(task)}" * (task.target.positive is not None)
        model = Link("See the model and its evidence", f"model-{task.place}")
        yield tiles(metrics, task.subject, [f"{caption}. ", model, "."])


def gains_table(target: TargetResult, question: str) -> Table:
    """For a target with several stages: what each adds."""

    def row(stage: StageResult) -> Row:
        used = count(stage.score(stage.chosen).n_columns) if stage.status == "predicts" else "no model"
        gain = [estimate(stage.gain.estimate, signed, 3), p_value(stage.gain.p_value)] if stage.gain else []
        auc = estimate(stage.metrics.auc if stage.metrics else None, decimal, 3)
        return Row([stage.stage, count(len(stage.columns)), used, auc, *gain])

    columns = ["Stage", "Findings known", "Findings used", "AUC", "Gain over the stage before", "p"]
    return Table("stages", f"What each stage adds for {question}", columns, list(map(row, target.stages)), INTERVALS)


def model_section(task: Task, featured: bool) -> Section:
    """The model, how well it does and how it was chosen. Unless it is `featured`, all of that is folded."""
    stage = task.stage
    style: Fold = "open" if featured else "folded"
    blocks = [*_recommended(task, style)]
    if stage.holdout and task.predicts:
        blocks += (replace(own, hint="in the holdout") for own in _performance(task, stage.holdout, style))
        blocks += (replace(own, hint="in cross-validation") for own in _performance(task, stage, "folded"))
    else:
        blocks += _performance(task, stage, style)
    if stage.card and task.predicts:
        blocks += card_sections(task, stage.card, style)
    blocks += [*_circular(task), *comparison.reliance_sections(task), comparison.comparison_section(task)]
    blocks += comparison.selection_sections(task)
    if stage is task.target.stages[-1]:
        blocks += [*comparison.dependence_sections(task), *_rivals(task)]
    title = f"{'Predicting' if task.predicts else 'What was tried for'} {task.heading}"
    return Section(f"model-{task.place}", title, blocks)


def _recommended(task: Task, style: Fold) -> Iterator[Block]:
    stage, subject = task.stage, task.subject
    if not task.predicts:
        yield Paragraph("No model is recommended, so none is shown. The figures below are for the record.")
    elif not (model := stage.recommended):
        yield Paragraph("The fitted model and its calculator are left out, because they would give small counts away.")
    elif task.card_is_chosen:
        yield Paragraph(["The recommended model is ", Link("the card above", f"verdict-{task.place}"), "."])
    else:
        blocks = model_blocks(model, subject.names, zones=False)
        blocks += [zones_table(zones, subject, task.on_whom)] if (zones := task.headline.zones) else []
        hint = f"{task.title(stage.chosen)}, {plural(stage.score(stage.chosen).n_columns, 'finding')}"
        style = style if len(subject.levels) <= _FEW_CLASSES else "folded"
        yield Section("recommended", "The recommended model", blocks, style, hint)


def _performance(task: Task, tested: StageResult | Holdout, style: Fold) -> Iterator[Section]:
    """In cross-validation, or in the holdout."""
    stage, subject, design = task.stage, task.subject, task.target.design
    in_folds = tested is stage
    others = [(subject.names.column(found.column), found.curves) for found in tested.comparators]
    if in_folds and stage.card and task.predicts and not task.card_is_chosen:
        others = [*(("Card", curves) for curves in stage.card.curves), *others]
    name = sentence_case(task.title(stage.chosen)) if task.predicts else "Model"
    if figures := curve_figures(tested.curves, subject, name, others):
        notes = [
            "The stated AUC is a mean within sites, so the area drawn here can differ from it."
            * (in_folds and bool(stage.sites)),
            "An existing score is drawn for the patients who have it." * bool(tested.comparators),
            "Unless it is a probability itself, its decision curve uses risks fitted to them."
            * bool(tested.comparators),
        ]
        blocks: list[Block] = [*figures, *[Paragraph(joined(notes), "note")] * any(notes)]
        yield Section("curves", "How well it does", blocks, style, "in cross-validation")
    if tested.metrics:
        yield measures_section(tested.metrics, subject, stage.threshold, design.repeats if design and in_folds else 1)
    sites = stage.sites if in_folds else []
    yield from group_sections(subject, style, sites=sites, subgroups=tested.subgroups, comparators=tested.comparators)
    if task.predicts:
        yield from group_sections(subject, "folded", completeness=tested.completeness)


def _circular(task: Task) -> Iterator[Section]:
    if found := task.stage.circular:
        columns, metrics = listed(task.subject.names.columns(found.columns)), task.stage.metrics
        rows = [
            Row([f"Without {columns}", estimate(metrics.auc if metrics else None, decimal, 3)], "marked"),
            Row([(f"With {columns}", aside(found.title)), estimate(found.auc, decimal, 3)]),
        ]
        notes = "The second figure is partly circular: that model was shown what the outcome was made from."
        table = Table("circular", "The honest and the circular result", ["Findings", "AUC"], rows, notes)
        yield Section("defining-columns", "With the columns that define the outcome", [table], "folded")


def _rivals(task: Task) -> Iterator[Section]:
    stage = task.stage
    others = rivals(model for model in stage.models.values() if model is not stage.recommended) if task.predicts else []
    sections = [
        Section(
            f"other-{model.name}", sentence_case(stage.score(model.name).title), model_blocks(model, task.subject.names)
        )
        for model in others
    ]
    if sections:
        yield Section("other-models", "Other rules, trees and networks", sections, "folded", "not recommended")
