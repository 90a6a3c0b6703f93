"""Figures and names as a reader sees them."""

import pytest

import plaindx as dx
from plaindx.cohort.feature import Feature
from plaindx.conditions.condition import Condition
from plaindx.document import formats
from plaindx.document.blocks import plain
from plaindx.document.names import Names
from plaindx.results.withheld import WITHHELD
from plaindx.scoring.intervals import Estimate

NAMES = Names(
    dx.Study.from_dict(
        {
            "columns": {
                "age": {"label": "Age", "unit": "years"},
                "sex": {"codes": {1: "male", 2: "female"}},
                "days": {"unit": "days"},
                "died": {"role": "target", "time": "days", "horizon": 3652, "codes": {1: "yes"}},
            }
        }
    ),
    {"sex": "Sex", "age": "from the file"},
)
AGE, PAIN = Feature("age", cuts=(50.0, 60.0)), Feature("pain", tuple("abcdefg"))


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.percent(0.996), ">99%"),
        (formats.percent(0.001), "<1%"),
        (formats.percent(1.0), "100%"),
        (formats.risk(0.0), "<0.1%"),
        (formats.area(0.9974), "0.997"),
        (formats.signed(-1e-9, 3), "+0.000"),
        (formats.measured(-12345.6), "−12,346"),
        (formats.measured(0.000123456), "0.0001235"),
        (formats.count(1234.0), "1,234"),
        (formats.decimal(float("nan")), "–"),
        (formats.percent(WITHHELD), "withheld"),
        (formats.count_of(0, 40), "0 (0%)"),
        (formats.count_of(30, WITHHELD), "30"),
        (formats.plural(WITHHELD, "class"), "a withheld number of classes"),
        (formats.interval(Estimate(0.8, 0.7, 0.9), formats.percent), "80% (95% CI 70% to 90%)"),
        (plain(formats.estimate(Estimate(0.8, 0.7, 0.9))), "0.80 (0.70 to 0.90)"),
        (formats.signs("1 <= a>=b != x"), "1 ≤ a>=b ≠ x"),
        (formats.listed("abcdefg", 3), "a, b and 5 more"),
    ],
)
def test_formats(shown, expected):
    assert shown == expected


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (NAMES.condition(Condition(AGE, (1, 2))), "Age ≥ 50 years"),
        (NAMES.condition(Condition(AGE, (0, 2))), "Age < 50 or ≥ 60 years"),
        (NAMES.condition(Condition(Feature("sex", (1.0, 2.0)), (1,))), "Sex = female"),
        (Names(labels={"age": "Age in 1982"}).condition(Condition(AGE, (1,))), "Age in 1982: 50 to < 60"),
        (NAMES.condition(Condition(PAIN, (0, 1))), "pain = a or b"),
        (NAMES.condition(Condition(PAIN, (0, 1, 2, 3, 4))), "pain other than f or g"),
        (NAMES.condition(Condition(PAIN, (1, 2, 3, 4, 5, 6))), "pain ≠ a"),
        (NAMES.question("died", [0, 1], 1), "died = yes by 3,652 days"),
        (NAMES.classes("dx", ["2-4-d injury", "rot", "mildew"]), ["2-4-d injury", "rot", "mildew"]),
        (NAMES.classes("x", ["< 1", "1 to < 2", ">= 2"]), ["x < 1", "x = 1 to < 2", "x ≥ 2"]),
    ],
)
def test_labels_units_and_codes_replace_the_tables_own(shown, expected):
    assert shown == expected


def test_a_coarsened_estimate_gets_no_third_place():
    assert formats.interval(Estimate(0.18, 0.12, 0.23), formats.signed, 3) == "+0.18 (95% CI +0.12 to +0.23)"
    assert formats.interval(Estimate(0.18, 0.1213, 0.23), formats.signed, 3) == "+0.180 (95% CI +0.121 to +0.230)"


def test_a_rare_share_keeps_a_digit():
    assert formats.interval(Estimate(0.0032, 0.0021, 0.0049), formats.percent) == "0.3% (95% CI 0.2% to 0.5%)"


def test_a_heading_gives_its_unit_once():
    names = Names(units={"SpO2 (%)": "%", "Weight kg": "kg", "Drug": "g"})
    assert list(map(names.heading, names.units)) == ["SpO2 (%)", "Weight kg", "Drug, g"]
