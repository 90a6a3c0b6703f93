"""Columns that are cleaned together get what each would get alone."""

import random

import polars as pl
import pytest

from plaindx.reading.clean import clean
from plaindx.reading.distinct import Habit, Hints
from plaindx.reading.notes import Ambiguity
from plaindx.reading.together import clean_together

USUAL = [
    ["0", "1"],
    ["12", "-7", "950", "+3"],
    ["0.5", "-1.25", "3", "-0.0", "1e3"],
    ["2.0", "3.0"],
    ["1.234", "5.700", "950"],
    ["0,5", "12,25", "3"],
    ["1,234", "5,700", "950"],
    ["yes", "no", "Yes "],
    ["01.02.2020", "2020-03-04"],
    ["007", "012", "120"],
    ["<5", "70 kg"],
    [None],
]
STRAYS = [None, "", " ", "NA", "-", "nan", "inf", "05", "1,5", "1.5", "x", " 7", "9007199254740993"]


def outcome(cleaning):
    try:
        return [(values.name, values.dtype, values.to_list(), notes, shown) for values, notes, shown in cleaning()]
    except Ambiguity as question:
        return str(question)


@pytest.mark.parametrize("habit", Habit)
def test_each_column_gets_what_it_would_get_alone(habit):
    rng = random.Random(habit.value)
    for _ in range(6):
        marks = rng.choice([[None], [None], [","], ["."], [None, ","]])
        texts = [rng.choice(USUAL) * 3 + rng.sample(STRAYS, rng.choice([0, 0, 1, 2])) for _ in range(5)]
        columns = [pl.Series(f"^{i}$", rng.choices(own, k=20), pl.String) for i, own in enumerate(texts)]
        kinds = rng.choices([None, "number", "category"], [8, 1, 1], k=len(columns))
        hints = [Hints(kind, decimal=rng.choice(marks), habit=habit) for kind in kinds]
        alone = outcome(lambda: map(clean, columns, hints))  # noqa: B023
        assert outcome(lambda: clean_together(columns, hints)) == alone  # noqa: B023
