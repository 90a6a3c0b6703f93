"""The report's card under the study's present settings, without the rest of an analysis."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plaindx.app.jobs.table import kept, prepared
from plaindx.app.projects import RESULTS, Project, fingerprint
from plaindx.errors import PlaindxError
from plaindx.study import Study

if TYPE_CHECKING:
    from plaindx.cohort.prepare import Prepared
    from plaindx.document.task import Task
    from plaindx.evaluation.workshop import CardWorkshop

_LIMITS: Any = {"design": {"variants_tried"}, "models": {"max_lines", "max_points", "max_findings"}}
_WISHES = {"require", "direction"}


@dataclass(frozen=True)
class CardFinding:
    """A finding on the card, with the thresholds that the card uses if it is a number."""

    name: str
    label: str
    cuts: tuple[float, ...] | None


@dataclass(frozen=True)
class ShownCard:
    """What the page shows.

    Attributes:
        html: The card and its held-out figures.
        page: The card as a page of its own, to print.
        findings: Those on the card.
        others: The findings that could be on it, and are not.
    """

    html: str
    page: str
    findings: list[CardFinding]
    others: list[str]


def differs_only_in_card(study: Study, reported: Study) -> bool:
    """Whether both ask the same question of the same patients, so that all else in the report still holds."""

    def question(own: Study) -> str:
        free = {name: {*_WISHES, "role", "cuts", "label", "unit"} for name in own.columns if name not in own.targets}
        return fingerprint(own, _LIMITS | {"columns": free})

    return question(study) == question(reported)


def card(study: Study, target: str, stage: str | None, quickly: bool) -> ShownCard | str:
    """The card of this target and stage: the saved one if the results are of this study, and else a new one.

    If it is built `quickly`, it does not say what the settings cost against an unsteered card. In place of a card that
    should not be used, it returns the reason.
    """
    from plaindx.document.paper_card import card_page
    from plaindx.document.shaping import shaped_card, why_no_card
    from plaindx.report.html import render
    from plaindx.report.markup import Page
    from plaindx.results.analysis import CARD

    task, reported, change = _reported(target, stage), None, None
    if task.stage.card and fingerprint(task.results.study) != fingerprint(study):
        task, reported = _reshaped(task, study, stage, quickly), task
        table, workshop = _workshop(study, target, stage)
        if table.n_patients == reported.results.n_patients:  # Dropping a column can regroup visits, and so the folds.
            change = workshop.against(reported.stage.score(CARD).fold_aucs)
    if (reason := why_no_card(task, shown := task.stage.card)) or shown is None:
        return str(reason)
    blocks = shaped_card(task, shown, reported, change)
    features = {line.column: line.test.feature for line in shown.lines}
    return ShownCard(
        str(Page(blocks).blocks(blocks, 3)),
        render(card_page(task, shown)),
        [CardFinding(name, task.subject.names.column(name), feature.cuts) for name, feature in features.items()],
        [name for name in task.stage.columns if name not in features],
    )


def get_ready(study: Study, target: str, stage: str | None) -> None:
    """Do the part of the work that all variants share, while the user is reading the first card."""
    _workshop(study, target, stage)[1].card(study, quickly=True)


def _reported(target: str, stage: str | None) -> "Task":
    from plaindx.analysis.loading import load_results
    from plaindx.document.task import tasks_of

    results: Any = kept("results", Project(Path.cwd()).version, lambda: load_results(RESULTS))
    if tasks := [own for own in tasks_of(results) if own.target.name == target and stage in (None, own.stage.stage)]:
        return tasks[-1]
    raise PlaindxError(f"The report has no model for {target!r}. Run the analysis again.")


def _reshaped(task: "Task", study: Study, stage: str | None, quickly: bool) -> "Task":
    """With a new card in place of all models. The holdout is left for the next run, so that shaping cannot use it."""
    from plaindx.evaluation.doubts import doubts_about
    from plaindx.results.analysis import CARD, Reliance

    table, workshop = _workshop(study, task.target.name, stage)
    new, model = workshop.card(study, quickly=quickly)
    used = [Reliance(name, 0.5) for name in dict.fromkeys(line.column for line in new.lines)]
    own = replace(
        task.stage,
        columns=table.stages[task.stage.stage],
        card=new,
        models={CARD: model},
        holdout=None,
        doubts=doubts_about(task.target.name, new.metrics, used, table.findings),
    )
    if task.card_is_chosen:
        own = replace(own, metrics=new.metrics)
    return replace(task, results=replace(task.results, study=study, labels=table.labels), stage=own)


def _workshop(study: Study, target: str, stage: str | None) -> tuple["Prepared", "CardWorkshop"]:
    """One workshop serves all limits and wishes. Any other change needs the table to be prepared again."""
    from plaindx.evaluation.workshop import CardWorkshop

    def build() -> tuple["Prepared", CardWorkshop]:
        table = prepared(study)
        return table, CardWorkshop(table, study, target, stage)

    unsteered = fingerprint(study, _LIMITS | {"columns": {"__all__": _WISHES}})
    return kept("workshop", (Project(Path.cwd()).version, unsteered, target, stage), build)
