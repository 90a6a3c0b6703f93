"""What an analysis did, as paragraphs for a paper. Each sentence stands only if this run did what it says."""

from collections.abc import Iterator, Sequence

from plaindx.document import sources
from plaindx.document.blocks import Text, joined
from plaindx.document.formats import count, listed, percent, plural
from plaindx.document.frame import cohort_size, rounding
from plaindx.document.task import Task, analysed, n_candidates, names_of
from plaindx.errors import in_words
from plaindx.results.analysis import CARD, Design, Results, TargetResult
from plaindx.study import Study
from plaindx.study.design import CARD_LINES, CARD_POINTS

_MOST_NAMED = 30
AUC_INTERVAL: Text = (
    ("a 95% interval in Wilson’s form", sources.WILSON),
    (", at the sample size that matched DeLong’s variance", sources.DELONG),
)
CALIBRATION_AND_BENEFIT: Text = (
    "Calibration was judged by regressing the outcome on the log-odds. Net benefit followed Vickers and Elkin",
    sources.VICKERS,
    ".",
)


def patients_of(results: Results) -> str:
    """`303 patients`, or `303 patients and a holdout of 80`."""
    cohort = cohort_size(results.n_rows, results.n_patients)
    if results.flow and results.study.design.holdout:
        return f"{cohort} and a holdout of {count(results.flow.held_out_patients)}"
    return cohort


def derived_columns(study: Study) -> Iterator[str]:
    """A sentence with each column's formula, if there are any. A score typed in as a formula is its own name."""
    formulas = {name: own.formula for name, own in study.columns.items() if own.formula}
    if said := [f"{name} as {' '.join(text.split())}" for name, text in formulas.items() if text != name]:
        yield f"We worked out {'; '.join(said)}."


def data_methods(results: Results) -> Text:
    """The cohort, the outcomes and the candidate predictors."""
    return joined(_data(results))


def model_methods(tasks: Sequence[Task]) -> list[tuple[str, Text]]:
    """Paragraphs with their titles: the models of these tasks, and how they were tested, chosen and measured."""
    return [
        ("Models", joined(_models(tasks))),
        ("Testing and choice", joined([*_splits(tasks), *_choice(tasks)])),
        ("Performance", joined([*_figures(tasks), *_further(tasks)])),
    ]


def _data(results: Results) -> Iterator[Text]:
    study, design, names = results.study, results.study.design, names_of(results)
    yield (
        f"We studied {'a simulated cohort of ' * results.provenance.simulated}{patients_of(results)} with plaindx "
        f"{results.provenance.versions.get('plaindx', '')} (seed {design.seed})."
    )
    if design.include:
        yield f"Rows were included where {in_words(design.include)}."
    if design.subset:
        yield f"Rows were kept by their value of {listed(names.columns(list(design.subset)))}."
    if design.holdout:
        yield (
            f"Rows where {design.holdout} were held out, and took no part in any choice; no patient was on both sides."
        )
    if guessed := next((entry for entry in results.audit if entry.kind in ("repeat visits", "copied rows")), None):
        by = listed(names.columns(guessed.columns)) if guessed.kind == "repeat visits" else "every finding"
        yield f"Rows that agreed in {by} were taken as one patient’s."
    outcomes = [_outcome(results, target) for target in results.targets]
    yield f"The outcome{' was' if len(outcomes) == 1 else 's were'} {in_words(outcomes)}."
    yield from derived_columns(study)
    candidates = n_candidates(results)
    yield f"There {'was' if candidates == 1 else 'were'} {plural(candidates, 'candidate predictor')}."
    aside = {name: entry.kind for entry in results.audit if entry.level == "set aside" for name in entry.columns}
    if left_out := [*study.with_role("ignore"), *(name for name, kind in aside.items() if kind == "no stage")]:
        yield f"We left out {listed(names.columns(left_out), _MOST_NAMED)}."
    if by_audit := [name for name, kind in aside.items() if kind != "no stage"]:
        yield f"An automatic audit set aside {listed(names.columns(by_audit), _MOST_NAMED)}."
    if design.stages:
        yield (
            f"Predictors became known in stages ({listed(design.stages, _MOST_NAMED)}), and each stage used its own "
            "and the earlier ones."
        )
    if design.min_cell_count:
        yield rounding(design.min_cell_count)


def _outcome(results: Results, target: TargetResult) -> str:
    settings = results.study.column(target.name)
    question = names_of(results).question(target.name, target.classes, target.positive)
    if target.positive is None:
        return f"{question} ({plural(len(target.classes), 'class')})"
    competing = f"; competing event: {settings.competing}" if settings.competing else ""
    return f"{question} ({count(target.class_counts[target.positive])} of {analysed(results, target)}{competing})"


def _models(tasks: Sequence[Task]) -> Iterator[Text]:
    from plaindx.bayes.learner import BAYESIAN
    from plaindx.references.forest import N_TREES
    from plaindx.references.inputs import MOST_ROWS

    results = tasks[0].results
    limits, scores = results.study.models, [score for task in tasks for score in task.stage.comparison]
    models, families = {score.model for score in scores}, {score.family for score in scores}
    yield f"We compared: {'; '.join(dict.fromkeys(score.title for score in scores))}."
    if any(len({own.title for own in task.stage.comparison}) < len(task.stage.comparison) for task in tasks):
        yield "Where a kind of model was built in several sizes, each size counted as a model."
    if CARD in models:
        lines, points = limits.max_lines or CARD_LINES, limits.max_points or CARD_POINTS
        yield f"The card had at most {plural(lines, 'line')} of 1 to {plural(points, 'point')}."
    if "points" in families and limits.max_lines:
        yield f"No score had more than {plural(limits.max_lines, 'line')}."
    if "points" in families and limits.max_points:
        yield f"No line of a score gave more than {plural(limits.max_points, 'point')}."
    if "points" in families:
        yield (
            "Scores were fitted to imitate a penalised additive model of all findings, and had whole points. An "
            "unknown finding was given neutral points, and the known findings that overlapped with it counted for more."
        )
        yield from _steering(results)
    if "tree" in families:
        cited = [source for name, source in (("c45", sources.C45), ("cart", sources.CART)) if name in models]
        yield "Trees", cited, f" had two-way splits and a depth of at most {limits.max_depth}."
    if taught := [title for name, title in (("cart", "the CART tree"), ("rules", "the rule list")) if name in models]:
        yield (
            f"Unless there were several thousand training rows, {in_words(taught)} learned from the mean probabilities "
            "of an additive model and a random forest, not from the outcomes."
        )
    if families & {"tree", "rules"}:
        yield "Trees and rule lists shared a patient with a missing finding among their branches."
    if families & set(BAYESIAN):
        yield "The Bayesian models built on Provan and Singh’s", sources.PROVAN, ", and summed a missing finding out."
        yield (
            "For them, a number without declared cuts was cut by Fayyad and Irani’s method",
            sources.FAYYAD,
            ", or else at quartiles.",
        )
    if any(model.startswith("cb") for model in models):
        yield (
            "CB networks",
            sources.CB,
            f" had at most {plural(limits.max_parents, 'parent')} for each finding, counting the outcome.",
        )
    if "logistic" in models:
        yield (
            "The logistic regression had a ridge penalty, chosen on the training rows by approximate marginal "
            "likelihood."
        )
    if "forest" in models:
        yield "The random forest", sources.FOREST, f" had {N_TREES} trees."
    if "reference" in families:
        rows = f", were trained on at most {count(MOST_ROWS)} rows," * ((results.n_rows or 0) > MOST_ROWS)
        yield (
            f"Reference models took the median or the commonest level for a missing value{rows} and could not be "
            "recommended."
        )
    yield "Patients with findings missing were kept, and rows with no outcome were left out."


def _steering(results: Results) -> Iterator[str]:
    study, names = results.study, names_of(results)
    asked = [f"to use {names.column(name)}" for name, own in study.columns.items() if own.require]
    asked += [
        f"to count {names.column(name)} as {own.direction}" for name, own in study.columns.items() if own.direction
    ]
    asked += [f"to use at most {plural(most, 'finding')}"] if (most := study.models.max_findings) else []
    if asked:
        yield f"In every fold they were required {listed(asked, _MOST_NAMED)}."
    if tried := study.design.variants_tried:
        yield (
            f"These settings were chosen after seeing the results of {plural(tried, 'earlier card')}, for which no "
            "figure allows."
        )


def _splits(tasks: Sequence[Task]) -> Iterator[Text]:
    design = tasks[0].results.study.design
    plans: dict[Design | None, dict[str, None]] = {}
    for task in tasks:
        plans.setdefault(task.target.design, {})[task.subject.names.column(task.target.name)] = None
    for plan, targets in plans.items():
        if plan:
            how = {
                "sites": f"on each of {plan.folds} sites in turn, after training on the others",
                "blocks": (
                    f"on each of {plan.folds} consecutive blocks of up to {count(design.block_size)} rows in turn, "
                    "after training on the other rows"
                ),
                "folds": f"by stratified {plan.folds}-fold cross-validation"
                + f", repeated {plan.repeats} times" * (plan.repeats != 1),
            }[plan.kind]
            who = "All models" if len(plans) == 1 else f"For {listed(list(targets))}, models"
            yield f"{who} were tested {how}{', with no patient on both sides of a split' * plan.by_patient}."
    if design.reserved:
        yield f"The first {plural(design.reserved, 'row')} were used for training only."
    if design.drop_repeats:
        yield "Only each patient’s first row was used for training."
    yield "Cuts of numbers, selection and pruning were learned from the training rows of each split."
    test = ("corrected resampled t-test", sources.NADEAU) if design.test == "corrected" else "plain paired t-test"
    yield "Differences in AUC were tested by the ", test, " and its Bayesian form", sources.BENAVOLI, "."


def _choice(tasks: Sequence[Task]) -> Iterator[Text]:
    margin, two = tasks[0].results.study.design.margin, [task for task in tasks if task.target.positive is not None]
    if two:
        asked = any(task.target.policy and task.target.policy.kind == "sensitivity" for task in two)
        specificity = f" (and whose specificity at the required sensitivity was within {10 * margin:g})" * asked
        yield (
            f"Of the models small enough to read whose AUC was within {margin} of the best of them{specificity}, we "
            "chose the card, or else the one with the fewest lines."
        )
        yield (
            f"The card was kept unless the model chosen in its place led it by more than {margin}, and still led it "
            "when the choice was repeated in each split."
        )
    if len(two) < len(tasks):
        yield (
            "With more than two classes, we chose, of the models small enough to read, the one with the fewest lines "
            f"whose accuracy was within {margin / 2:g} of the best and whose AUC was within {3 * margin:g}."
        )
    study = tasks[0].results.study
    limits = study.models.max_lines, study.models.max_points, study.models.max_findings
    if any(limits) or any(own.require or own.direction for own in study.columns.values()):
        yield "Where any of those models obeyed the study’s constraints on scores, only they could be chosen."
    yield "A model was recommended only if it beat chance, and was recalibrated on held-out probabilities."
    yield from dict.fromkeys(map(_threshold, two))
    if zones := next((task.stage.zones for task in two if task.stage.zones), None):
        yield (
            f"Zones of risk were fitted to keep {percent(zones.rule_out)} of cases out of the "
            f"low zone and {percent(zones.rule_in)} of the others out of the high zone."
        )
    if alerts := [alert for task in tasks for alert in task.stage.alerts]:
        capped = not any(study.column(task.target.name).min_sensitivity for task in tasks if task.stage.alerts)
        yield (
            "Each diagnosis not to be missed had its own threshold, fitted for a sensitivity of "
            f"{percent(alerts[0].asked)}{', and at most 10%' * capped}."
        )


def _threshold(task: Task) -> str:
    policy = task.target.policy
    kind, value = (policy.kind, policy.value or 0) if policy else ("likeliest", 0)
    how = {
        "sensitivity": f"fitted for a sensitivity of {100 * value:g}%",
        "declared": f"set beforehand at {value}",
        "prevalence": "its prevalence",
        "likeliest": "0.5",
    }[kind]
    return f"The threshold for {task.subject.question} was {how}."


def _figures(tasks: Sequence[Task]) -> Iterator[Text]:
    by_site = bool(tasks[0].results.study.design.site)
    yield (
        "The stated performance was that of this whole procedure: for each split, the model was chosen by its results "
        "in the other splits (or was one fixed in advance, if none beat chance there). Its calibration "
        "came from held-out probabilities of that split’s training patients."
    )
    if any(task.target.positive is not None for task in tasks):
        yield (
            "For sensitivity, specificity and zones, each split’s model was cut so as to call the same share of its "
            "training patients as the final model. The card was added up as on paper."
        )
    spread = " or the spread of the splits, whichever was larger"
    if by_site:
        spread = (
            " (at least that of untied scores), widened by a factor of 1.3 for cross-validation. A site with under 10 "
            "patients outside its largest class counted for proportionally less"
        )
    yield f"The AUC was the mean within {'sites' if by_site else 'splits'}, with ", AUC_INTERVAL, f"{spread}."
    if any(task.predicts for task in tasks):
        yield (
            "An AUC that only narrowly beats chance tends to be too high, so a recommended model’s was lowered by the "
            "mean excess of a normal estimate truncated at that bar"
        ) + ("." if any(task.stage.auc_as_measured for task in tasks) else "; here that was under 0.005.")
    if any(task.target.positive is None for task in tasks):
        yield "With more than two classes, each was set against the rest and weighted by its share."
    yield "Shares had Wilson intervals that counted a patient once."
    if any(task.target.design and task.target.design.repeats == 1 for task in tasks):
        yield (
            "Except for the AUC, cross-validated variances were multiplied by one plus the ratio of tested to training "
            "patients."
        )
    yield CALIBRATION_AND_BENEFIT
    yield from dict.fromkeys(sentence for task in tasks for sentence in _weighting(task))


def _weighting(task: Task) -> Iterator[str]:
    if found := task.target.weighting:
        settings, question = task.results.study.column(task.target.name), task.subject.question
        if found.horizon:
            yield (
                f"Models of {question} were fitted to the patients whose outcome at the horizon was known, and "
                "held-out figures were weighted by the inverse chance of still being followed."
            )
        estimate = f"the {'Aalen–Johansen' if settings.competing else 'Kaplan–Meier'} estimate"
        share = f"{'the stated prevalence' if found.from_prevalence else estimate} of {percent(found.true_share, 1)}"
        yield f"Probabilities of {question} were moved, and held-out figures weighted, to {share}."


def _further(tasks: Sequence[Task]) -> Iterator[Text]:
    design, names = tasks[0].results.study.design, tasks[0].subject.names
    yield from dict.fromkeys(
        f"The main result for {task.subject.question} leaves out {listed(names.columns(found.columns))}, which went "
        "into its definition."
        for task in tasks
        if (found := task.stage.circular)
    )
    if any(task.stage.comparators for task in tasks):
        yield "Existing scores were compared on the patients who had them, by DeLong’s paired difference in AUC."
    if any(task.stage.card and task.predicts for task in tasks):
        yield (
            "The card’s odds ratios had Woolf (crude) and Wald (adjusted) intervals, and its likelihood ratios had "
            "intervals by the log method."
        )
    if design.subgroups:
        yield (
            f"Subgroups were formed by {listed(names.columns(design.subgroups), _MOST_NAMED)}. One was called clearly "
            "worse if its AUC was 0.05, or its sensitivity 0.15, below the others’, or the odds of its predicted and "
            "observed risk differed by a factor of 1.5, at p < 0.05 after Bonferroni’s correction."
        )
    if any(task.stage.sample_size for task in tasks):
        assumed = "the R² that the stated AUC implies or, with no model, 15% of the most that is possible"
        yield "The sample size needed was worked out afterwards by Riley’s criteria", sources.RILEY, f", at {assumed}."
    if design.holdout:
        yield (
            "The model that is shown was fitted to all patients outside the holdout, and applied to the holdout "
            "unchanged."
        )
    else:
        kind = "an internal–external" if design.site else "an internal"
        yield (
            f"The model that is shown was fitted to all patients. This was {kind} validation: no separate cohort was "
            "used."
        )
