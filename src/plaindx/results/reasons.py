"""Why a model was chosen, left out or doubted."""

from dataclasses import dataclass, field
from typing import Literal

from plaindx.scoring.differences import Difference

Measure = Literal["auc", "accuracy", "specificity"]


@dataclass(frozen=True)
class PassedOver:
    """A readable model that would have been preferred for its simplicity, had it done as well.

    Attributes:
        model: Its name.
        measure: The figure on which it fell short. "specificity" is at the sensitivity that was asked for.
        shortfall: By how much it fell short of the best readable model.
    """

    model: str
    measure: Measure
    shortfall: float


@dataclass(frozen=True)
class Choice:
    """Why one model was taken from those compared, or from those that obey the study's steering if it has any.

    Attributes:
        reason: "card": the card is within the margin of the best readable model.
            "card_nearly": it is not, but the model that would take its place leads it by no more than the margin, or
            that lead vanishes once each fold makes its own choice.
            "simplest": of the readable models within the margin, it has the fewest lines.
            "best": with more than two classes, no readable model is right more often, by half the margin or more.
            "nearest": no model is within the margin on every measure, and it comes nearest.
            "none_readable": no model is readable, so the same choice was made among all.
        best: The model of the highest AUC among those that could be chosen.
        margin: The loss of AUC that counts as none.
        passed_over: The simpler models, the simplest first.
    """

    reason: Literal["card", "card_nearly", "simplest", "best", "nearest", "none_readable"]
    best: str
    margin: float
    passed_over: list[PassedOver] = field(default_factory=list)


@dataclass(frozen=True)
class Skipped:
    """Why a model took no part in a comparison.

    Attributes:
        reason: "too_wide": the table has more columns than `limit`. "failed": fitting it raised `error`.
        limit: The most columns on which it is run unasked.
        error: The error's message.
    """

    reason: Literal["too_wide", "failed"]
    limit: int | None = None
    error: str | None = None


@dataclass(frozen=True)
class Rival:
    """A model, readable or not, that does clearly better than the recommended one on the same folds.

    Attributes:
        model: Its name.
        measure: AUC or, with more than two classes, accuracy.
        lead: Its figure less the stated one. It is probably, at 90% or more, above the margin.
    """

    model: str
    measure: Measure
    lead: Difference


@dataclass(frozen=True)
class Doubt:
    """A reason not to believe a verdict, which belongs in its first sentence.

    Attributes:
        kind: "doubted_columns": the model uses columns that the audit warned of.
            "too_good": it is so nearly always right that the outcome was probably worked out from its findings.
        columns: The columns to check, the weightiest first.
    """

    kind: Literal["doubted_columns", "too_good"]
    columns: list[str]


@dataclass(frozen=True)
class SampleSize:
    """The patients that a two-class model needs, by the criteria of Riley and others (2019), and those at hand.

    Attributes:
        at_hand: The patients with an outcome that the model was built on.
        cases: Those of them in the smaller class.
        needed: The largest of the three sizes below.
        parameters: The candidate parameters: one for a number, and one fewer than its levels for a category.
        r_squared: The Cox-Snell R² that is assumed. It follows from the stated AUC where a model is recommended, and
            is otherwise 15% of the most that the prevalence allows.
        for_shrinkage: For coefficients that need shrinking by at most 10%.
        for_optimism: For an R² that is at most 0.05 too high, on Nagelkerke's scale.
        for_overall_risk: For the overall risk to be known within 0.05.
    """

    at_hand: int
    cases: int
    needed: int
    parameters: int
    r_squared: float
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int


@dataclass(frozen=True)
class UnusedSetting:
    """A key of the study that had no effect.

    Attributes:
        key: As "models.prior" or "columns.age.require".
        reason: "not_compared": none of the models that it steers was compared.
            "not_recommended": it steers only `models`, and another model is recommended.
            "needs_two_classes" and "needs_many_classes": no target has the number of classes that it is for.
            "column_unused": its column is no predictor.
            "other_design": sites or blocks set the folds.
            "no_repeat_visits": no patient has two rows.
        models: The models that it steers, for the first two reasons.
    """

    key: str
    reason: Literal[
        "not_compared",
        "not_recommended",
        "needs_two_classes",
        "needs_many_classes",
        "column_unused",
        "other_design",
        "no_repeat_visits",
    ]
    models: list[str] = field(default_factory=list)
