"""The card, a score of a few lines, and the tables that a paper about a score reports."""

from dataclasses import dataclass, field
from typing import Literal

from plaindx.conditions.condition import Condition
from plaindx.scoring.curves import Curves
from plaindx.scoring.differences import Difference
from plaindx.scoring.intervals import Estimate, Share
from plaindx.scoring.metrics import Metrics


@dataclass(frozen=True)
class CardLine:
    """One condition of a card. Its figures are from the patients that the card was built on: they are not held out.

    Attributes:
        column: The finding that it tests.
        condition: The whole condition, which holds the column's name: "Age >= 60", "pain in {mild, severe}".
        test: The same condition as data.
        points: What a patient who meets it scores.
        met: The share who meet it, of those who have the finding.
        crude_odds_ratio: Of being a case, for those who meet it against those who do not.
        adjusted_odds_ratio: The same from a logistic regression on all the lines, or None where it has no finite
            value. Neither odds ratio allows for the line having been selected, so both tend to be too large.
    """

    column: str
    condition: str
    test: Condition
    points: int
    met: Share | None = None
    crude_odds_ratio: Estimate | None = None
    adjusted_odds_ratio: Estimate | None = None


@dataclass(frozen=True)
class Cutoff:
    """One total of a card or value of a score, and what comes of calling everyone at or above it a case.

    Attributes:
        cutoff: The total or value.
        patients: Those who have exactly this value. Where a score has too many values to list, those from this
            cut-off up to the next.
        cases: How many of them are cases.
        observed: The share of cases among them.
        predicted: Their mean predicted risk, or None for a score that gives no risk.
        sensitivity: The share of cases at or above the cut-off.
        specificity: The share of the others below it.
        ppv: The share of cases among those at or above it.
        npv: The share of others among those below it. None at the lowest cut-off.
        lr_positive: Sensitivity over 1 - specificity. None where that divides by zero.
        lr_negative: 1 - sensitivity over specificity, likewise.
    """

    cutoff: float
    patients: int
    cases: int
    observed: Share | None
    predicted: float | None
    sensitivity: Share | None
    specificity: Share | None
    ppv: Share | None
    npv: Share | None
    lr_positive: Estimate | None
    lr_negative: Estimate | None


@dataclass(frozen=True)
class ZoneResult:
    """One zone of risk. Its bounds are the saved model's, and its shares are held out.

    Attributes:
        name: Which zone this is.
        lowest: The probability at which it starts.
        totals: For a card, its lowest and highest total.
        patients: The share of patients who fell in it.
        ill: The share of those who were cases.
    """

    name: Literal["low", "middle", "high"]
    lowest: float
    totals: tuple[int, int] | None
    patients: Share | None
    ill: Share | None


@dataclass(frozen=True)
class Zones:
    """Low, middle and high risk.

    Attributes:
        rule_out: The share of cases that should lie above the low zone.
        rule_in: The share of the others that should lie below the high zone.
        declared: Whether the study gave either. Otherwise both are defaults.
        zones: From low to high. One that the saved model does not reach is joined to the next.
        sensitivity: The share of held-out cases that did lie above the low zone.
        specificity: The share of the held-out others that did lie below the high zone.
    """

    rule_out: float
    rule_in: float
    declared: bool
    zones: list[ZoneResult]
    sensitivity: Share | None
    specificity: Share | None


@dataclass(frozen=True)
class OtherCard:
    """A card for a ward that lacks one test, which does about as well as the main card.

    Attributes:
        without: The main card's finding that it does without.
        lines: Its lines, without odds ratios.
        auc: The main card's held-out AUC, moved by the difference below.
        against_card: Its AUC less the main card's, on the same folds.
    """

    without: str
    lines: list[CardLine]
    auc: Estimate | None
    against_card: Difference | None


@dataclass(frozen=True)
class SteeringCost:
    """What the user's constraints cost a score.

    Attributes:
        settings: The keys of the study that steered it, such as "models.max_lines" or "columns.age.require".
        free_auc: The held-out AUC of the score that is built without them.
        cost: The steered score's AUC less that one's, on the same folds. Below zero, steering loses.
    """

    settings: list[str]
    free_auc: Estimate | None
    cost: Difference | None


@dataclass(frozen=True)
class CardResult:
    """The card of one stage, as it is added up by hand: an unknown finding scores its printed points.

    The held-out figures are those of the way the card is built: each fold builds its own from its training rows. A
    cut-off is carried over to a fold's card as the share of patients who reach it.

    Attributes:
        lines: The card of all the patients.
        cutoffs: A row for each total that those patients reach. `patients`, `cases` and `observed` count them;
            the sensitivity and all that follows it are held out.
        threshold: The probability from which it calls a patient a case.
        threshold_total: The lowest total that reaches that probability, or None if none does.
        metrics: Held out, at the threshold.
        curves: Held out.
        zones: Low, middle and high risk.
        returns: For each finding, the share of the folds whose card used it, the commonest first.
        against_recommended: The card's AUC less the chosen model's on the same folds. None if they are one.
        others: Up to three cards that do as well without one of its findings.
        steering: None if the study sets no constraint.
        variants_tried: The earlier cards whose results the user saw before settling on these settings.
    """

    lines: list[CardLine]
    cutoffs: list[Cutoff]
    threshold: float
    threshold_total: int | None
    metrics: Metrics
    curves: list[Curves]
    zones: Zones
    returns: dict[str, float]
    against_recommended: Difference | None = None
    others: list[OtherCard] = field(default_factory=list)
    steering: SteeringCost | None = None
    variants_tried: int = 0
