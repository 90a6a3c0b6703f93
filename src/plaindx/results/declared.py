"""What each field of the results is, so that `publishing` knows what a minimum cell count must do to it.

A field that is not listed here is private: it is withheld. A field that holds records is listed under `parts`, and
each of those records is then treated by its own entry.
"""

from typing import Literal

from plaindx.cohort import flow, summary
from plaindx.cohort.audit.entry import AuditEntry
from plaindx.results import analysis, card, check, groups, reasons, rules, validation
from plaindx.rules.choices import SearchChoices
from plaindx.scoring import curves, metrics
from plaindx.scoring.differences import Difference
from plaindx.scoring.intervals import Estimate, Share

Treatment = Literal["safe", "count", "figure", "part", "private"]


def _fields(
    *, safe: str = "", counts: str = "", figures: str = "", parts: str = "", private: str = ""
) -> dict[str, Treatment]:
    """Each argument lists names, with spaces between them.

    Args:
        safe: Names, settings and choices, which are published as they are.
        counts: Numbers of patients or rows, which are rounded.
        figures: Numbers that are no ratio of two counts, such as an AUC. They lose digits.
        parts: Records.
        private: What would give a count back. `publishing` may work it out again from rounded counts.
    """
    listed: dict[Treatment, str] = {"safe": safe, "count": counts, "figure": figures, "part": parts, "private": private}
    return {name: treatment for treatment, names in listed.items() for name in names.split()}


_RATES = "accuracy sensitivity specificity"
_OF_MODEL = "metrics curves completeness subgroups comparators zones"

DECLARED: dict[type, dict[str, Treatment]] = {
    Estimate: _fields(figures="value low high"),
    Share: _fields(private="value low high count total"),
    Difference: _fields(parts="estimate", figures="p_value p_worse p_equivalent p_better"),
    AuditEntry: _fields(safe="kind level columns quoted target values levels remedies", counts="count patients"),
    flow.Flow: _fields(
        counts="rows patients held_out_rows held_out_patients", parts="exclusions by_target held_out_by_target"
    ),
    flow.Exclusion: _fields(safe="reason condition", counts="rows patients"),
    summary.TableOne: _fields(
        safe="target classes columns_omitted classes_omitted",
        counts="counts missing total rows",
        parts="columns held_out",
    ),
    summary.ColumnSummary: _fields(
        safe="name label kind unit", counts="missing", figures="difference", parts="quartiles overall levels"
    ),
    summary.Quartiles: _fields(safe="lower median upper", counts="count"),
    summary.LevelCounts: _fields(safe="level", counts="counts"),
    metrics.Metrics: _fields(
        safe="common_classes",
        counts="count confusion",
        parts="auc accuracy majority_accuracy brier log_loss calibration_slope per_class common_accuracy "
        "rare_accuracy top3_accuracy",
    ),
    metrics.ClassMetrics: _fields(
        counts="count",
        parts="auc sensitivity specificity ppv npv brier log_loss calibration_slope calibration_intercept",
        private="missed_per_100 false_alarms_per_100 net_benefit",
    ),
    curves.Curves: _fields(safe="label", parts="calibration", private="roc decision"),
    curves.RiskGroup: _fields(counts="count", figures="predicted", parts="observed"),
    rules.RuleResults: _fields(safe="n_passing n_by_evidence tested moved", parts="short_list choices"),
    rules.ListedRule: _fields(
        safe="rank antecedent consequent ranges evidence ordonez_class goal direction stage circular stability "
        "passes_test covered_by",
        private="count covered base_count base_total support confidence lift expected_confidence confidence_low "
        "confidence_high p_value q_value",
    ),
    SearchChoices: _fields(
        safe="max_items min_confidence min_lift rare common searched binned n_possible by_patient by_site has_stages "
        "defining",
        figures="min_support",
        counts="min_count",
    ),
    rules.RulesAgainstTrees: _fields(
        safe="rival answer", counts="n_patients n_shared search_right rival_right", parts="sources"
    ),
    rules.RuleSource: _fields(safe="source n_rules", counts="answered right", figures="right_by_chance"),
    reasons.Choice: _fields(safe="reason best margin", parts="passed_over"),
    reasons.PassedOver: _fields(safe="model measure", figures="shortfall"),
    reasons.Rival: _fields(safe="model measure", parts="lead"),
    reasons.SampleSize: _fields(
        safe="parameters",
        counts="at_hand cases needed",
        figures="r_squared",
        private="for_shrinkage for_optimism for_overall_risk",
    ),
    groups.Subgroup: _fields(
        safe="name scored",
        counts="count class_counts",
        figures="predicted",
        parts=f"auc {_RATES} ppv npv observed calibration_slope calibration_intercept",
    ),
    groups.Breakdown: _fields(safe="column lower_within", figures="auc_within", parts="groups weaknesses"),
    groups.Weakness: _fields(safe="level measure", private="value expected"),
    groups.Comparator: _fields(
        safe="column reversed is_probability",
        counts="count",
        figures="p_value",
        parts="auc model_auc difference curves",
    ),
    card.CardResult: _fields(
        safe="threshold_total returns variants_tried",
        figures="threshold",
        parts="lines cutoffs metrics curves zones against_recommended others steering",
    ),
    card.CardLine: _fields(
        safe="column condition test points", parts="met", private="crude_odds_ratio adjusted_odds_ratio"
    ),
    card.Cutoff: _fields(
        safe="cutoff",
        counts="patients cases",
        figures="predicted",
        parts="observed sensitivity specificity ppv npv",
        private="lr_positive lr_negative",
    ),
    card.Zones: _fields(safe="rule_out rule_in declared", parts="zones sensitivity specificity"),
    card.ZoneResult: _fields(safe="name totals", figures="lowest", parts="patients ill"),
    card.OtherCard: _fields(safe="without", parts="lines auc against_card"),
    card.SteeringCost: _fields(safe="settings", parts="free_auc cost"),
    analysis.ModelScore: _fields(
        safe="model title family readable recommended n_columns n_lines nodes edges selected",
        figures="brier log_loss",
        parts=f"auc {_RATES} common_accuracy rare_accuracy top3_accuracy against_best",
        private="fold_aucs fold_accuracies",
    ),
    analysis.Reliance: _fields(safe="column", figures="auc_without"),
    analysis.Circular: _fields(safe="columns title", parts="auc"),
    analysis.SizePoint: _fields(safe="family n_columns", figures="auc"),
    analysis.Alert: _fields(safe="label asked", figures="threshold", parts="sensitivity flagged ppv"),
    analysis.Holdout: _fields(
        counts="n_rows n_patients class_counts", parts=f"{_OF_MODEL} card_metrics card_zones card_cutoffs"
    ),
    analysis.StageResult: _fields(
        safe="stage columns status skipped chosen doubts never_found",
        figures="threshold",
        parts=f"{_OF_MODEL} comparison choice auc_as_measured by_size against_references better reliance sites gain "
        "circular card steering alerts sample_size holdout",
        private="models verdict",
    ),
    analysis.Weighting: _fields(safe="from_prevalence horizon", figures="true_share", private="sample_share"),
    analysis.TargetResult: _fields(
        safe="name classes positive design policy",
        counts="class_counts",
        parts="table_one stages rules_vs_trees weighting",
        private="dependence",
    ),
    analysis.Results: _fields(
        safe="provenance study inferred predictors labels units unused_settings",
        counts="n_rows n_patients",
        parts="flow audit rules targets",
    ),
    validation.Tested: _fields(
        safe="provenance study labels units target classes positive",
        counts="n_rows n_patients class_counts",
        figures="auc",
        parts="flow table_one audit",
        private="verdict",
    ),
    validation.Shift: _fields(
        safe="column states shifted went_missing", counts="training_counts counts", private="distance"
    ),
    validation.Adjustment: _fields(figures="slope", parts="metrics curves", private="threshold"),
    validation.Validation: _fields(
        safe="model conclusion inherited not_inherited",
        counts="training_class_counts",
        figures="threshold stated_auc",
        parts=f"{_OF_MODEL} sites cutoffs shifts adjustment",
        private="stated stated_prevalence prevalence",
    ),
    check.CheckedScore: _fields(
        safe="name is_probability",
        counts="n_patients class_counts",
        figures="threshold",
        parts="auc metrics curves cutoffs sites subgroups against",
    ),
    check.Check: _fields(parts="scores"),
}


def declared(kind: type) -> dict[str, Treatment]:
    """The fields of a record of this type, those that it inherits included."""
    return {name: own for base in reversed(kind.__mro__) for name, own in DECLARED.get(base, {}).items()}
