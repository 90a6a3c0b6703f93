"""A list of rules as a scikit-learn classifier."""

from typing import Any

from plaindx.catalogue import training
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.outcome import Classes
from plaindx.estimators.base import Classifier
from plaindx.rules.learner import taught_rule_list
from plaindx.rules.rule_list import RuleList, fit_rule_list
from plaindx.study import Study


class RuleClassifier(Classifier):
    """A short ordered list of mined rules, with a default. `describe()` prints it.

    A patient gets the probabilities of the first rule that they meet. With a finding missing, they get the mean of
    the answers that they could get. Numbers are cut at the study's cuts, or else at round values found in the data.

    Parameters:
        max_conditions: The most conditions in one rule.
        max_rules: The most rules: by default 10, and two more for each class beyond the second.
        teacher: Whether, on up to 2,000 rows, the rules are chosen to imitate a larger model. That takes longer,
            and does better on new patients.
        study: Says what the columns mean, such as their `cuts` and `missing` codes.
        n_jobs: How many threads to use. By default, all cores.

    Attributes:
        model_: The fitted `RuleList`.
        classes_: The labels, in the order of the columns of `predict_proba`.
        n_declared_classes_: Their number, counting the levels of a categorical y that no row has.
        schema_: How each column that the model uses is read, and which of its values are believed.
        target_name_: The name of y, or "class".
        columns_: The name that each column of X goes by. An array's are x0, x1 and so on.
        n_features_in_: The number of columns of X.
        feature_names_in_: Their names, if X is a frame whose names are all text.
    """

    model_: RuleList

    def __init__(
        self,
        *,
        max_conditions: int = 2,
        max_rules: int | None = None,
        teacher: bool = True,
        study: Study | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.teacher = teacher
        self.study = study
        self.n_jobs = n_jobs

    def _learn(self, cohort: Cohort, y: Classes, n_classes: int) -> RuleList:
        limits: dict[str, Any] = {"max_conditions": self.max_conditions, "max_rules": self.max_rules}
        if self.teacher and n_classes > 1:
            return taught_rule_list(training(cohort, y, n_classes, self.study or Study()), **limits)
        return fit_rule_list(cohort, y, n_classes, **limits)
