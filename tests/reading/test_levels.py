import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plaindx import PlaindxError
from plaindx.reading.distinct import Distinct, Hints
from plaindx.reading.levels import meanings_of
from plaindx.reading.order import order_levels


def cleaned(*texts, counts=None, hints=None):
    column = Distinct("x", list(texts), lambda: counts or [1] * len(texts), hints or Hints())
    return meanings_of(column), column.notes


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", " 2 ", "3.0"], [1, 2, 3]),
        (["1,5", "2.25", "1e-2", ".5"], [1.5, 2.25, 0.01, 0.5]),
        (["1,234", "12.5"], [1234.0, 12.5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234", "12,5"], [1234.0, 12.5]),
        (["1,234", "1,234,567", "2,50,000"], [1234, 1234567, 250000]),
        (["5,700", "950"], [5700, 950]),
        (["1.020", "1.005"], [1.02, 1.005]),
        (["1\u00a0234,5", "1'234.5", "−3", "１２"], [1234.5, 1234.5, -3.0, 12.0]),
        (["<5", "≤ 5", ">200", "7", "<-2"], [2.5, 5.0, 200.0, 7.0, -3.0]),
        (["45", "90+", "71"], [45, 90, 71]),
        (["81 kg", "64.5kg"], [81.0, 64.5]),
        (["54", "61", "47", "6 months"], [54, 61, 47, None]),
        (["54", "NA", "?", "Not recorded", "-", "n.d.", "#DIV/0!", "inf", ""], [54] + [None] * 8),
        (["~70", "ca. 71", "72?", "73*", "74 ↑", "75 (H)", "76 (haemolysed)", "'77", '="78"'], [*range(70, 79)]),
        (["12.5 H", "3.5 L", "7", "pending"], [12.5, 3.5, 7.0, None]),
        (["60", "70", "80", "90", "71 kg", "75kg", "78 Kg"], [60, 70, 80, 90, 71, 75, 78]),
        (["61y", "54 yrs", "70 years old"], [61, 54, 70]),
        (["37.5°C", "38 C", "36.5°"], [37.5, 38.0, 36.5]),
        (["15/15", "9/15"], [15, 9]),
        (["7.5 x10^9/L", "11 10^9/l"], [7.5, 11.0]),
        (["1·5", "- 2", "٢١"], [1.5, -2.0, 21.0]),
        ([*map(str, range(1, 16)), "neg", "<LOD", "undetectable"], [*range(1, 16), 0, 0, 0]),
        ([*map(str, range(15, 40)), "negative"], [*range(15, 40), None]),  # The cycle thresholds of a PCR.
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers(texts, expected):
    meanings, _ = cleaned(*texts)
    assert meanings == expected
    assert list(map(type, meanings)) == list(map(type, expected))


@pytest.mark.parametrize(
    "texts",
    [
        ["None", "Mild", "Severe", "[masked]"],
        ["-", "+", "++"],
        ["not done", "refused", "normal"],
        ["Na", "K"],
        ["AA", "Aa", "aa"],
        ["007", "012", "100"],
        ["None", "1", "2", "3"],
        ["1", "2", "3", "4a"],
        ["0", "1", "2", ">2"],
        ["<40", ">=40"],
        ["1+", "2+"],
        ["0", "1+", "2+"],
        ["<40", "40-59", "60+"],
        ["N", "no", "S"],
        ["M", "W", "F"],
        ["negative", "1", "2", "3"],
        ["1", "2", "2*", "3"],
        ["60", "70", "80", "90", "150 lb", "160 lb", "170 lb"],
        ["2", "5", "7", "9", "5 months", "6 months", "7 months"],
        ["500 ml", "700 ml", "2 L", "3 L"],
        ["12345678901234567890123", "1"],
    ],
)
def test_levels_that_stay_as_typed(texts):
    assert cleaned(*texts)[0] == texts


def test_variants_take_the_commonest_spelling_and_are_counted():
    meanings, notes = cleaned("Yes", "yes", "yes ", "YES.", "no", "N/A", counts=[4, 3, 2, 1, 9, 7])
    assert meanings == ["yes"] * 4 + ["no", None]
    assert [note.count for note in notes] == [7, 2, 5]


def test_yes_and_no_may_be_shortened():
    assert cleaned("Y", "yes", "N", "no", counts=[1, 5, 1, 5])[0] == ["yes", "yes", "no", "no"]


@pytest.mark.parametrize(
    "spellings", ["yes no 1 0 TRUE FALSE", "male female M F man Woman", "pos neg Positive Negative +ve -ve"]
)
def test_spellings_of_two_answers_are_merged(spellings):
    texts = spellings.split()
    assert cleaned(*texts, counts=[3, 3, 2, 2, 1, 1])[0] == texts[:2] * 3


def test_two_numbers_in_a_cell_get_a_caution():
    (note,) = cleaned(*(f"{120 + n}/{70 + n}" for n in range(12)))[1]
    assert (note.count, note.caution, "120/80" in note.text) == (12, True, True)


def test_stages_are_not_taken_for_genotypes():
    assert cleaned("II", "ii", counts=[2, 1])[0] == ["II", "II"]


def test_a_clean_column_is_not_counted():
    assert meanings_of(Distinct("x", ["no", "yes"], lambda: pytest.fail("counted"), Hints())) == ["no", "yes"]


def test_a_stray_word_is_missing_and_its_note_does_not_quote_it():
    meanings, (note,) = cleaned(*map(str, range(100, 400)), "ask Dr Smith")
    assert meanings == [*range(100, 400), None]
    assert (note.count, note.caution) == (1, True)
    assert "Smith" not in note.text


def test_many_words_among_numbers_keep_text_with_a_caution():
    meanings, (note,) = cleaned(*map(str, range(100, 130)), *"abcdefgh")
    assert meanings[0] == "100"
    assert (note.count, note.caution) == (8, True)


def test_the_study_settles_what_the_cells_cannot():
    assert cleaned("1", "2", "Refused", hints=Hints(missing=frozenset(["refused"])))[0] == [1, 2, None]
    assert cleaned("NA", "EU", hints=Hints(levels=frozenset(["na", "eu"])))[0] == ["NA", "EU"]
    assert cleaned("007", hints=Hints(kind="number"))[0] == [7]
    assert cleaned("1", "2", hints=Hints(kind="category"))[0] == ["1", "2"]
    assert cleaned("1,234", hints=Hints(decimal=","))[0] == [1.234]
    assert cleaned("1,234", hints=Hints(decimal="."))[0] == [1234]
    with pytest.raises(PlaindxError, match=r"'x' holds '1,234'.*decimal = "):
        cleaned("1,234", "2,345")


PIECES = ["1", "0", "25", ".", ",", " ", "<", "-", "e", "kg", "NA", "yes", "Yes", "é", "e\u0301", "\u00a0", "²", "٣"]


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=8, unique=True), st.randoms())
def test_any_texts_give_one_type_in_any_order_and_clean_only_once(texts, rng):
    try:
        meanings, _ = cleaned(*texts)
    except PlaindxError:
        return
    assert len({type(meaning) for meaning in meanings if meaning is not None}) <= 1
    shuffled = rng.sample(texts, len(texts))
    assert dict(zip(shuffled, cleaned(*shuffled)[0], strict=True)) == dict(zip(texts, meanings, strict=True))
    levels = sorted({meaning for meaning in meanings if isinstance(meaning, str)})
    assert cleaned(*levels, counts=[meanings.count(level) for level in levels])[0] == levels
    assert sorted(order_levels(levels)[0]) == levels


@pytest.mark.parametrize(
    ("levels", "ordered"),
    [
        (["None", "Mild", "Moderate", "Severe"], True),
        (["no", "+", "++", "+++"], True),
        (["negative", "trace", "1+", "2+"], True),
        (["low", "normal", "high"], True),
        (["I", "IIa", "IIb", "III", "IV"], True),
        (["Stage I", "Stage IV", "Stage V"], True),
        (["T1a", "T1b", "T2", "T4"], True),
        (["<18", "18-39", "40-59", "100+"], True),
        (["0%", ">0 - 25%", "25 - 50%", "75 - < 100%", "100%"], True),
        (["ward 2", "ward 9", "Ward 10"], False),
        (["1", "2", "10"], False),
        (["asian", "Black", "white"], False),
    ],
)
def test_order(levels, ordered):
    assert order_levels(random.Random(0).sample(levels, len(levels))) == (levels, ordered)
