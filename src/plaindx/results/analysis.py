"""What an analysis found, as plain data. A figure is None where it is undefined."""

from dataclasses import dataclass, field
from typing import Any, Literal

from plaindx.cohort.audit.entry import AuditEntry
from plaindx.cohort.flow import Flow
from plaindx.cohort.summary import TableOne
from plaindx.levels import Level
from plaindx.prediction.predictor import Predictor
from plaindx.results.card import CardResult, Cutoff, SteeringCost, Zones
from plaindx.results.groups import Breakdown, Comparator, Subgroup
from plaindx.results.reasons import Choice, Doubt, Rival, SampleSize, Skipped, UnusedSetting
from plaindx.results.rules import RuleResults, RulesAgainstTrees
from plaindx.scoring.curves import Curves
from plaindx.scoring.differences import Difference
from plaindx.scoring.intervals import Estimate, Share
from plaindx.scoring.metrics import Metrics
from plaindx.scoring.thresholds import Policy
from plaindx.study import Study

ALL_STAGES = "all"
CARD = "card"  # The card's name among the models.
NOT_DATA = {"data": False}  # Marks a field that results.json leaves out.


@dataclass(frozen=True)
class Design:
    """How the patients were divided for testing.

    Attributes:
        kind: Random stratified folds, consecutive blocks of rows, or each site in turn.
        folds: The number of folds, blocks or sites.
        repeats: How often the division was drawn afresh.
        by_patient: Whether some patients have several rows, which were kept together.
    """

    kind: Literal["folds", "blocks", "sites"]
    folds: int
    repeats: int
    by_patient: bool


@dataclass(frozen=True)
class ModelScore:
    """One model on the shared folds, before calibration. Its figures are held out, but do not allow for a choice.

    Attributes:
        model: Its name in `models.compare`.
        title: Its name in words.
        family: The family of models that it belongs to.
        readable: Whether it is small enough to be recommended.
        recommended: Whether it is.
        n_columns: The columns that the model of all the patients uses.
        nodes: The mean over the folds, in the terms of its family. None for a reference.
        edges: Likewise.
        auc: The mean within folds.
        accuracy: With two classes, it and the next two are the verdict's for the chosen model, and the card's own
            for the card. For another model, each fold sets a threshold by the verdict's rule.
        sensitivity: With two classes.
        specificity: With two classes.
        common_accuracy: With more classes: among the patients of the common ones.
        rare_accuracy: Among the patients of the rest.
        brier: The mean squared error of its probabilities.
        log_loss: In natural logarithms.
        against_best: Its AUC less the best model's.
        selected: For a model that selects, the share of folds that used each column.
        fold_aucs: By fold. NaN for a fold of one class.
        fold_accuracies: By fold.
        n_lines: The conditions in the model of all the patients. None for a reference.
        top3_accuracy: With more than two classes, the share whose class is among the three likeliest.
    """

    model: str
    title: str
    family: str
    readable: bool
    recommended: bool
    n_columns: int
    nodes: float | None
    edges: float | None
    auc: Estimate | None
    accuracy: Share | None
    sensitivity: Share | None
    specificity: Share | None
    common_accuracy: Share | None
    rare_accuracy: Share | None
    brier: float
    log_loss: float
    against_best: Difference | None
    selected: dict[str, float]
    fold_aucs: list[float]
    fold_accuracies: list[float]
    n_lines: int | None = None
    top3_accuracy: Share | None = None


@dataclass(frozen=True)
class Reliance:
    """The stated AUC when this column is left blank for every patient."""

    column: str
    auc_without: float


@dataclass(frozen=True)
class Circular:
    """The same analysis with the `columns` that went into the outcome's definition: its choice, and its stated AUC."""

    columns: list[str]
    title: str
    auc: Estimate | None


@dataclass(frozen=True)
class SizePoint:
    """The held-out AUC of one family of models at one mean number of findings."""

    family: str
    n_columns: float
    auc: float


@dataclass(frozen=True)
class Alert:
    """A `must_not_miss` diagnosis, which is flagged from its own threshold even when another is likelier.

    Attributes:
        label: The class's place.
        asked: The sensitivity that the threshold is fitted for.
        threshold: The saved model's. It is at most 0.1, unless the study gives `min_sensitivity`.
        sensitivity: The share of its held-out patients who were flagged.
        flagged: The share of all held-out patients who were.
        ppv: The share of those who had it.
    """

    label: int
    asked: float
    threshold: float
    sensitivity: Share | None
    flagged: Share | None
    ppv: Share | None


@dataclass(frozen=True)
class Holdout:
    """The finished models on the rows of `design.holdout`, which took no part in anything else.

    Attributes:
        n_rows: Those rows, if they have an outcome.
        n_patients: Their patients.
        class_counts: Their patients in each class.
        metrics: Of the chosen model as it is saved, as are the next five.
        curves: Its curves.
        completeness: As in `StageResult`.
        subgroups: As in `StageResult`.
        comparators: As in `StageResult`.
        zones: As in `StageResult`.
        card_metrics: Of the card as it is saved, as are the next two.
        card_zones: Its zones.
        card_cutoffs: Its table of totals, all from these rows.
    """

    n_rows: int
    n_patients: int
    class_counts: list[int]
    metrics: Metrics
    curves: list[Curves]
    completeness: list[Subgroup]
    subgroups: list[Breakdown]
    comparators: list[Comparator]
    zones: Zones | None = None
    card_metrics: Metrics | None = None
    card_zones: Zones | None = None
    card_cutoffs: list[Cutoff] = field(default_factory=list)


@dataclass(frozen=True)
class StageResult:
    """One comparison of models, and what came of it.

    The figures from `metrics` on are held out, and describe the whole procedure: choosing a model and calibrating it.
    Rates and zones are at the saved model's thresholds. All but `holdout` come from the folds, which leave out the
    rows of `design.holdout`.

    Attributes:
        stage: Its name, or "all" in a study without stages.
        columns: The findings that the models could use.
        status: "predicts" if a model is recommended. Otherwise nothing beats "chance", the cohort is "too_small" to
            tell, or there are "no_findings".
        comparison: Every model that was compared.
        skipped: Those that were not, by name.
        chosen: The model that is recommended if `status` is "predicts".
        choice: Why that one.
        threshold: The probability from which the saved model calls a patient a case. None with many classes.
        metrics: The figures to publish.
        auc_as_measured: An AUC that is stated only if it beats chance is too high where it does so narrowly, so
            `metrics.auc` is lowered for that. This is the AUC before, where that changes it by 0.005 or more.
        curves: For the positive class, or else for the largest few.
        by_size: AUC against the number of findings.
        against_references: The stated AUC less that of each reference model.
        better: The models that do clearly better than the chosen one, the best first.
        doubts: Reasons not to believe the result.
        reliance: The chosen model's findings, the weightiest first.
        sites: By site.
        completeness: The patients who have all of the chosen model's findings, and then those who do not.
        subgroups: By each column of `design.subgroups`.
        comparators: Existing scores.
        gain: The AUC less that of the stage before.
        circular: The result with the columns of `defined_by`.
        zones: With two classes, the chosen model's zones of risk.
        card: With two classes, whatever the status.
        steering: What the study's steering costs the recommended model, if that is a detailed score.
        never_found: With more classes, the places of those that no held-out patient was rightly given.
        alerts: One for each `must_not_miss` diagnosis.
        sample_size: With two classes.
        holdout: None without `design.holdout`.
        models: The fitted models by name, the card under "card". They are in the model files, not in results.json.
    """

    stage: str
    columns: list[str]
    status: Literal["predicts", "chance", "too_small", "no_findings"]
    verdict: list[str] = field(default_factory=list)
    comparison: list[ModelScore] = field(default_factory=list)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    chosen: str | None = None
    choice: Choice | None = None
    threshold: float | None = None
    metrics: Metrics | None = None
    auc_as_measured: Estimate | None = None
    curves: list[Curves] = field(default_factory=list)
    by_size: list[SizePoint] = field(default_factory=list)
    against_references: dict[str, Difference] = field(default_factory=dict)
    better: list[Rival] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    reliance: list[Reliance] = field(default_factory=list)
    sites: list[Subgroup] = field(default_factory=list)
    completeness: list[Subgroup] = field(default_factory=list)
    subgroups: list[Breakdown] = field(default_factory=list)
    comparators: list[Comparator] = field(default_factory=list)
    gain: Difference | None = None
    circular: Circular | None = None
    zones: Zones | None = None
    card: CardResult | None = None
    steering: SteeringCost | None = None
    never_found: list[int] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    sample_size: SampleSize | None = None
    holdout: Holdout | None = None
    models: dict[str, Predictor] = field(default_factory=dict, metadata=NOT_DATA)

    @property
    def recommended(self) -> Predictor | None:
        """The chosen model, if it is recommended."""
        return self.models.get(self.chosen or "") if self.status == "predicts" else None

    @property
    def card_model(self) -> Predictor | None:
        """The card, whether or not it is recommended."""
        return self.models.get(CARD)

    def score(self, model: str | None) -> ModelScore:
        """The row of `comparison` for the model of this name."""
        return next(score for score in self.comparison if score.model == model)


@dataclass(frozen=True)
class Weighting:
    """The share of cases among the patients with a known outcome is not the true one.

    The models' probabilities are moved to the true share, and every held-out figure is weighted to it. Counts of
    patients are not weighted.

    Attributes:
        sample_share: The share of cases among the rows with a known outcome.
        true_share: The study's `prevalence`, or else the Kaplan-Meier or Aalen-Johansen estimate at the horizon.
        from_prevalence: Whether the study states a prevalence.
        horizon: The time by which the outcome is counted, if there is one.
    """

    sample_share: float
    true_share: float
    from_prevalence: bool
    horizon: float | None = None


@dataclass(frozen=True)
class DependenceMap:
    """How far the strongest findings depend on each other within a class.

    Attributes:
        names: The findings.
        information: A row and a column for each: I(A; B | class) in bits, with numbers in quartiles. None on the
            diagonal, and where no patient has both.
    """

    names: list[str]
    information: list[list[float | None]]


@dataclass(frozen=True)
class TargetResult:
    """All that was found about one target. `plaindx rules` fills only the fields that have no default.

    Attributes:
        name: The target's column.
        classes: Its classes. Figures refer to a class by its place here.
        positive: The place of the class whose patients are the cases. None with more than two classes.
        class_counts: The rows in each class.
        table_one: The findings by class.
        design: None where there are too few patients to test a model.
        policy: How thresholds are set.
        stages: From the earliest.
        rules_vs_trees: How the rules compare with the trees' leaves.
        dependence: How the findings depend on each other within a class.
        weighting: None unless the study gives a prevalence or a horizon.
    """

    name: str
    classes: list[Level]
    positive: int | None
    class_counts: list[int | None]
    table_one: TableOne
    design: Design | None = None
    policy: Policy | None = None
    stages: list[StageResult] = field(default_factory=list)
    rules_vs_trees: RulesAgainstTrees | None = None
    dependence: DependenceMap | None = None
    weighting: Weighting | None = None


@dataclass(frozen=True)
class Provenance:
    """`input` is the file's name without its folder, and None for a frame in memory."""

    command: Literal["rules", "analyze", "validate", "check"]
    versions: dict[str, str]
    seed: int
    input: str | None
    sha256: str
    simulated: bool


@dataclass(frozen=True)
class Results:
    """All that the report shows.

    Attributes:
        provenance: What was run on what.
        study: The settings.
        inferred: What was decided without the study saying so, as study.toml records it under that name.
        n_rows: The rows that the study uses, without those of `design.holdout`.
        n_patients: Their patients.
        predictors: The columns that rules and models could use.
        labels: What the study or the file calls a column.
        audit: The audit's entries, the gravest first.
        rules: The rules.
        targets: The rest, by target.
        unused_settings: The keys of the study that had no effect.
        units: The unit of each column that has one.
        flow: Where every row of the table went.
    """

    provenance: Provenance
    study: Study
    inferred: dict[str, Any]
    n_rows: int
    n_patients: int
    predictors: list[str]
    labels: dict[str, str]
    audit: list[AuditEntry]
    rules: RuleResults
    targets: list[TargetResult]
    unused_settings: list[UnusedSetting] = field(default_factory=list, kw_only=True)
    units: dict[str, str] = field(default_factory=dict, kw_only=True)
    flow: Flow | None = field(default=None, kw_only=True)
