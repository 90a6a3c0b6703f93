"""One target at one stage, with all that the parts of a document ask about it."""

from dataclasses import dataclass, replace
from functools import cached_property

from plaindx.document.formats import percent, total, value_of
from plaindx.document.frame import cohort_size
from plaindx.document.names import Names
from plaindx.document.subject import Subject
from plaindx.results.analysis import ALL_STAGES, CARD, Holdout, Results, StageResult, TargetResult
from plaindx.scoring.metrics import Metrics


def n_candidates(results: Results) -> int:
    """The findings that a model could use, which leaves out those that went into the outcome's definition."""
    offered = {column for target in results.targets for stage in target.stages for column in stage.columns}
    return len(offered or results.predictors)


def names_of(results: Results) -> Names:
    """What these results call their columns and levels."""
    return Names(results.study, results.labels, results.units)


def analysed(results: Results, target: TargetResult) -> str:
    """`780 patients` or `900 rows of 780 patients`: those outside any holdout whose outcome is known."""
    patients = results.n_patients and results.n_patients - (target.table_one.missing or 0)
    return cohort_size(patients if results.n_rows == results.n_patients else total(target.class_counts), patients)


@dataclass(frozen=True, eq=False)
class Task:
    """Predicting one target from the findings of one stage. Each task has a verdict.

    `for_paper` is that of its `Subject`.
    """

    results: Results
    target: TargetResult
    stage: StageResult
    for_paper: bool = False

    @cached_property
    def subject(self) -> Subject:
        """What its figures are about."""
        target, visits = self.target, bool(self.target.design and self.target.design.by_patient)
        names, weighted = names_of(self.results), bool(target.weighting)
        return Subject(names, target.name, target.classes, target.positive, visits, weighted, self.for_paper)

    @property
    def heading(self) -> str:
        """`LAD ≥ 50`, or `LAD ≥ 50, at bedside`."""
        return self.subject.question + ("" if self.stage.stage == ALL_STAGES else f", at {self.stage.stage}")

    @property
    def place(self) -> str:
        """`1-2` for the first target's second stage. It makes the names of the task's sections unique."""
        targets, stages = [t.name for t in self.results.targets], [s.stage for s in self.target.stages]
        return f"{targets.index(self.target.name) + 1}-{stages.index(self.stage.stage) + 1}"

    @property
    def predicts(self) -> bool:
        """Whether a model is recommended."""
        return self.stage.status == "predicts" and bool(self.stage.metrics)

    @property
    def card_is_chosen(self) -> bool:
        """Whether the card is that model."""
        return self.stage.chosen == CARD

    @property
    def headline(self) -> Holdout | StageResult:
        """The figures to state first: the holdout's, where the study has one with more than one class."""
        holdout = self.stage.holdout
        return holdout if holdout and holdout.metrics.auc else self.stage

    def card_metrics(self, tested: Holdout | StageResult) -> Metrics | None:
        """The card's figures when it is added up by hand, in the holdout or in cross-validation.

        Where it is the recommended model it has that model's stated AUC, which also allows for its being chosen. If
        unknown findings then move neither rate by a printed percent, it has just `tested.metrics`, so that all agree.
        """
        own = tested.card_metrics if isinstance(tested, Holdout) else tested.card.metrics if tested.card else None
        if not (own and (stated := tested.metrics) and self.card_is_chosen):
            return own
        return stated if _printed_rates(own) == _printed_rates(stated) else replace(own, auc=stated.auc)

    @property
    def on_whom(self) -> str:
        """Whose figures the `headline` holds."""
        return f"held-out {self.subject.unit}" if self.headline is self.stage else "the holdout"

    def title(self, model: str | None) -> str:
        """What a sentence calls a model that was compared."""
        return self.stage.score(model).title.replace(" on all findings", "")


def _printed_rates(metrics: Metrics) -> list[str]:
    """With two classes, one's sensitivity is the other's specificity."""
    return [percent(value_of(own.sensitivity)) for own in metrics.per_class]


def tasks_of(results: Results) -> list[Task]:
    """By target, and then by stage."""
    return [Task(results, target, stage) for target in results.targets for stage in target.stages]


def featured(tasks: list[Task]) -> Task | None:
    """The one that starts unfolded: the last stage with a model, of the first target that has any."""
    found = [task for task in tasks if task.predicts]
    return next((task for task in reversed(found) if task.target is found[0].target), None)
