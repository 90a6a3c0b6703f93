"""The calculator in a browser, against the library."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.bayes.learn import fit_bayes
from plaindx.cohort.encode import schema_for
from plaindx.cohort.prepare import prepare
from plaindx.document.blocks import Document
from plaindx.document.calculator import calculator_section
from plaindx.document.names import Names
from plaindx.prediction.profile import Profile
from plaindx.report.html import render
from plaindx.scoring.calibration import Calibration
from plaindx.trees.c45 import fit_c45
from tests.cohorts import quick, ward
from tests.report import cohorts
from tests.report.cohorts import FORMULA, LONG, QUOTE, model_named, recommending

FITTED = {
    "dense network": lambda *data: fit_bayes(*data, structure="kdb", max_parents=4),
    "free network": lambda *data: fit_bayes(*data, structure="k2", augmented=False),
    "many-way tree": lambda cohort, *rest: fit_c45(cohort.select([QUOTE, LONG, "chol (status)"]), *rest).smoothed(),
}
MODELS = ["card", "points", "rules", "c45", "cart", "naive_bayes", "weighted_naive_bayes", "cb", *FITTED]

ENTER_EACH = """patients => {
  const form = document.querySelector(".calculator");
  const data = JSON.parse(form.querySelector("script").textContent);
  const inputs = [...form.querySelectorAll("input, select")];
  const [model] = data.targets[0].stages[0].models;
  return patients.map(entries => {
    inputs.forEach((input, at) => (input.value = entries[at]));
    form.dispatchEvent(new Event("input"));
    const values = valuesOf(data, inputs);
    const states = statesOf(model, values);
    const proba = probabilitiesOf(model, states);
    const decided = decisionOf(model, proba);
    return {
      proba, decided,
      shown: form.querySelector(".bar-row b").textContent,
      total: form.querySelector(".total")?.textContent.match(/\\d+/)[0] ?? null,
      zone: form.querySelector(".zone .tag")?.textContent ?? null,
      effects: effectsOf(model, states)[decided].map(found => found.effect),
      tests: nextTestsOf([model], data.fields, values).tests.map(test => [test.name, test.bits]),
    };
  });
}"""


def page_of(results):
    return render(Document("Test", [], [calculator_section(results, Names(results.study))]))


def predictor_of(results, name):
    if name not in FITTED:
        return model_named(results, name)
    like = model_named(results, "c45")
    n_classes = len(like.target.classes)
    prepared = prepare(cohorts.patients(n_classes=n_classes), results.study)
    data = prepared.cohort.select(prepared.predictors), like.target.labels(prepared.cohort[cohorts.TARGET]), n_classes
    model = FITTED[name](*data)
    parts = {"profile": Profile.of(*data, model.features), "schema": schema_for(prepared.cohort, model.features)}
    calibration = Calibration(0.8, tuple(np.linspace(0, 0.4, n_classes).tolist()))
    return replace(like, model=model, study=results.study, calibration=calibration, **parts)


def new_patients(predictor):
    """With many findings missing, one patient with none, and one on each cut."""
    frame = cohorts.patients(40, seed=9, n_classes=len(predictor.target.classes), missing=0.4)
    on_cuts = [pl.DataFrame({f.name: list(f.cuts)}) for f in predictor.model.features if f.cuts]
    return pl.concat([frame, frame.clear(1), *on_cuts], how="diagonal")


def entry(predictor, column, value):
    """What a user would type or choose, with a decimal comma."""
    feature = next((feature for feature in predictor.model.features if feature.name == column), None)
    if feature is None:
        return "0" if value else ""
    if value is None:
        return ""
    return f"{value:.12f}".replace(".", ",") if feature.cuts is not None else str(feature.levels.index(value))


@pytest.mark.parametrize(
    ("fixture", "name"),
    [("analysis", name) for name in MODELS] + [("many_classes", name) for name in ("points", "rules", "c45", "cb")],
)
def test_the_calculator_equals_the_library(request, open_page, fixture, name):
    results = request.getfixturevalue(fixture)
    predictor = predictor_of(results, name)
    frame = new_patients(predictor).with_columns(pl.col(pl.Float64).round(10))
    entries = [[entry(predictor, c, row[c]) for c in predictor.columns] for row in frame.iter_rows(named=True)]
    answers = open_page(page_of(recommending(results, predictor))).evaluate(ENTER_EACH, entries)

    proba, explained, tests = predictor.predict_proba(frame), predictor.explain(frame), predictor.next_test(frame)
    assert np.ptp(proba[:, 0]) > 0.3
    np.testing.assert_allclose([answer["proba"] for answer in answers], proba, rtol=0, atol=1e-9)
    assert [answer["decided"] for answer in answers] == predictor.decide(proba).tolist()
    headline = proba.max(axis=1) if predictor.target.positive is None else proba[:, predictor.target.positive]
    assert [float(answer["shown"].strip("<>%")) for answer in answers] == pytest.approx(100 * headline, abs=0.1)
    labels = {Names(results.study).column(column): column for column in predictor.columns}
    for answer, expected in zip(answers, predictor.predictions(frame).iter_rows(named=True), strict=True):
        assert (answer["total"] and int(answer["total"])) == expected.get("total")
        assert (answer["zone"] and answer["zone"].split()[0].lower()) == expected.get("zone")
        effects = explained.filter(row=expected["row"])["log_odds"]
        assert sorted(answer["effects"]) == pytest.approx(sorted(effects), abs=1e-7)
        bits = dict(tests.filter(row=expected["row"]).select("column", "bits").iter_rows())
        found = {labels[label]: own for label, own in answer["tests"]}
        assert found == pytest.approx(bits, abs=1e-9)
        # Tests that tell nothing tie, and may come in either order.
        assert [c for c in found if bits[c] > 1e-9] == [c for c in bits if bits[c] > 1e-9]


def test_the_models_above_cover_what_is_hard(analysis):
    assert max(map(len, predictor_of(analysis, "dense network").form.parents)) == 4
    assert max(len(node.branches) for node in predictor_of(analysis, "many-way tree").form.nodes) == 3
    assert {"chol", "chol (status)"} <= {feature.name for feature in model_named(analysis, "cb").model.features}


def test_a_number_that_could_be_misread_or_cannot_be_right_gives_no_answer(analysis, open_page):
    page = open_page(page_of(analysis))
    field, answer = page.get_by_label(FORMULA), page.locator(".answer")
    blank = answer.inner_text()
    assert "no diagnosis" in blank
    assert not page.locator(".call, .zone, .total").count()
    field.fill("2.5")
    expected = answer.inner_text()
    assert expected != blank
    for same in ("2,5", " 2,50 ", "25e-1"):
        field.fill(same)
        assert answer.inner_text() == expected
    record = analysis.recommended().schema[FORMULA]
    highest, codes = record.plausible[1], map(str, record.suspect)
    for unclear in ("2,500", "1.234,5", "2 5", "2.5 mg", "0x10", "1e999", "-", str(highest + 0.001), *codes):
        field.fill(unclear)
        assert "%" not in answer.inner_text()
        assert field.get_attribute("aria-invalid") == "true"
    field.fill(str(highest))
    field.press("Enter")
    assert "%" in answer.inner_text()
    page.get_by_role("button", name="Clear").click()
    assert answer.inner_text() == blank


@pytest.fixture(scope="module")
def two_targets():
    columns = {
        "pain": {"stage": "bedside"},
        "age": {"stage": "bedside", "unit": "years", "label": "Age on admission"},
        "marker": {"stage": "laboratory"},
        "grade": {"role": "target", "must_not_miss": ["c"], "min_sensitivity": 0.95},
    }
    return dx.analyze(ward(500), quick("ill", ["naive_bayes"], columns, stages=["bedside", "laboratory"]))


def test_one_form_serves_every_stage_and_target(two_targets, open_page):
    page, patient = open_page(page_of(two_targets)), {"pain": "severe", "age": 30}

    def expected(target, stage):
        return 100 * two_targets.recommended(target, stage).predict_proba(pl.DataFrame(patient))[0]

    def shown(selector):
        return [float(text.strip("<>%")) for text in page.locator(selector).all_text_contents()]

    assert page.locator("input, select").count() == 3
    page.get_by_label("pain").select_option(label="severe")
    page.get_by_label("Age on admission, years").fill("30")
    assert page.locator(".next b").all_text_contents() == ["marker"] * 2
    for stage in ("bedside", "laboratory"):
        assert shown(".gist > .main > b") == pytest.approx(expected("ill", stage)[1:], abs=0.051)
        assert shown(".diagnosis .bar-row > b") == pytest.approx(
            sorted(expected("grade", stage), reverse=True), abs=0.051
        )
        is_flagged = expected("grade", stage)[2] >= 100 * two_targets.recommended("grade", stage).must_not_miss[2]
        assert page.locator(".alert").count() == is_flagged == (stage == "bedside")
        assert page.locator(".diagnosis .for").count()
        assert page.locator(".diagnosis .against").count()
        patient["marker"] = 1.5
        page.get_by_label("marker").fill("1.5")


def test_a_later_model_offers_no_finding_of_an_earlier_stage(open_page):
    columns = {"pain": {"stage": "bedside"}, "age": {"stage": "bedside"}, "marker": {"stage": "laboratory"}}
    results = dx.analyze(ward(500), quick("ill", ["points", "naive_bayes"], columns, stages=["bedside", "laboratory"]))
    stages = results.targets[0].stages
    stages[:] = replace(stages[0], chosen="points_1"), replace(stages[1], chosen="naive_bayes")
    page, (column,) = open_page(page_of(results)), stages[0].recommended.columns
    field = page.get_by_label(column)
    field.fill("30") if column == "age" else field.select_option(label="severe")
    assert page.locator(".next b").all_text_contents() == ["marker"]


def test_on_a_phone_numbers_get_their_keys_and_the_answer_stays_in_view(two_targets, open_page):
    page = open_page(page_of(two_targets), viewport={"width": 390, "height": 400})
    field = page.get_by_label("Age on admission")
    field.fill("30")
    low, high = two_targets.recommended("ill", "bedside").schema["age"].usual
    assert f"Usually {low:g} to {high:g}" in page.locator(".field", has=field).inner_text()
    assert field.get_attribute("inputmode") == "decimal"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("document.querySelector('.brief').getBoundingClientRect().bottom") <= 400
    assert page.locator(".gist > .main > b").inner_text() in page.locator(".brief").inner_text()
