"""How a saved model did on another cohort, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from plaindx.cohort.audit.entry import AuditEntry
from plaindx.cohort.flow import Flow
from plaindx.cohort.summary import TableOne
from plaindx.levels import Level
from plaindx.prediction.predictor import Predictor
from plaindx.results.analysis import NOT_DATA, Provenance
from plaindx.results.card import Cutoff, Zones
from plaindx.results.groups import Breakdown, Comparator, Subgroup
from plaindx.scoring.curves import Curves
from plaindx.scoring.metrics import Metrics
from plaindx.study import Study

Conclusion = Literal["held", "worse", "failed", "unclear", "reversed"]


@dataclass(frozen=True)
class Tested:
    """The cohort on which something that exists already was tested: a saved model, or a published score.

    Attributes:
        provenance: What was run, on what.
        study: The settings that bore on the run.
        labels: The labels of columns, where the file or the model gave some.
        units: Their units, likewise.
        target: The outcome's column.
        classes: Its classes. Figures refer to a class by its place here.
        positive: The place of the class whose patients are the cases. None with more than two classes.
        auc: The model's AUC, or the first score's. None if only one class is present.
        n_rows: The rows with an outcome.
        n_patients: Their patients.
        class_counts: The patients in each class.
        flow: Where every row of the table went.
        table_one: The model's findings, or the scores and the subgroups, by class.
        audit: What the audit found.
        verdict: The verdict, in sentences.
    """

    provenance: Provenance
    study: Study
    labels: dict[str, str]
    units: dict[str, str]
    target: str
    classes: list[Level]
    positive: int | None
    auc: float | None
    n_rows: int
    n_patients: int
    class_counts: list[int]
    flow: Flow
    table_one: TableOne
    audit: list[AuditEntry]
    verdict: list[str] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class Shift:
    """One of a model's findings in the training cohort and in this one.

    Attributes:
        column: The finding.
        states: Its levels or bins, as the model has them.
        training_counts: The training rows in each state, then those with no value, then a zero.
        counts: The same here. The last are the rows whose value the model did not know or believe.
        distance: The share of recorded patients who would have to change state for the two cohorts to agree.
        shifted: Whether that is 20% or more, and beyond chance.
        went_missing: Whether the share with no usable value has risen by 20 points or more.
    """

    column: str
    states: list[str]
    training_counts: list[int]
    counts: list[int]
    distance: float | None
    shifted: bool
    went_missing: bool


@dataclass(frozen=True)
class Adjustment:
    """The model with its probabilities fitted to this cohort. Its figures are from that same cohort.

    Attributes:
        slope: The factor on the log-odds. It is 1 unless the calibration slope differs from 1 beyond chance.
        threshold: The adjusted model's.
        metrics: Its figures.
        curves: Its curves.
    """

    slope: float
    threshold: float | None
    metrics: Metrics
    curves: list[Curves]


@dataclass(frozen=True)
class Validation(Tested):
    """A saved model on another cohort. All figures but those of `adjustment` are of the model as it was saved.

    Attributes:
        model: Its name.
        conclusion: The AUC "held"; or is clearly "worse" than was stated; or the model "failed" to beat chance by any
            useful amount; or the cohort is too small to tell, "unclear"; or the outcome seems to be "reversed".
        threshold: The probability from which it calls a patient a case.
        stated_auc: The AUC that was stated when it was built.
        stated: Further figures that were stated then, by their names in `Metrics` and `ClassMetrics`.
        training_class_counts: The rows in each class that it was built on.
        stated_prevalence: The share of cases that its risks are for. None with more than two classes.
        prevalence: The share here. Both allow for a horizon or a stated prevalence, as the counts do not.
        metrics: Its figures here.
        curves: Its curves.
        sites: By site.
        completeness: The patients who have all of its findings, and then those who do not.
        subgroups: By each column of `design.subgroups`.
        comparators: The study's existing scores beside it.
        zones: Its zones of risk, with this cohort's shares.
        cutoffs: For a score, a row for each total that complete patients reach.
        shifts: How each finding differs from training.
        inherited: The conditions of `include` and `subset` that the model was built under, and that applied here too.
        not_inherited: Those that did not: the table cannot tell them, no row meets them, or the study has its own.
        adjustment: None where adjusting makes no sense.
        adjusted: The model that `adjustment` describes. It is in adjusted.json, not in results.json.
    """

    model: str
    conclusion: Conclusion
    threshold: float | None
    stated_auc: float | None
    stated: dict[str, float]
    training_class_counts: list[int]
    stated_prevalence: float | None
    prevalence: float | None
    metrics: Metrics
    curves: list[Curves]
    sites: list[Subgroup]
    completeness: list[Subgroup]
    subgroups: list[Breakdown]
    comparators: list[Comparator]
    zones: Zones | None
    cutoffs: list[Cutoff]
    shifts: list[Shift]
    adjustment: Adjustment | None
    inherited: list[str] = field(default_factory=list)
    not_inherited: list[str] = field(default_factory=list)
    adjusted: Predictor | None = field(default=None, compare=False, metadata=NOT_DATA)

    @property
    def min_cell_count(self) -> int | None:
        """The study's. With one, counts are rounded to its multiples, and smaller ones are withheld."""
        return self.study.design.min_cell_count
