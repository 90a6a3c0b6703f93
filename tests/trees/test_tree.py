import json
import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plaindx as dx
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.encode import encode
from plaindx.cohort.ranks import rank_into
from plaindx.trees import grid
from plaindx.trees.c45 import fit_c45
from plaindx.trees.cart import fit_cart
from plaindx.trees.tree import Tree
from tests.trees.twins import answer_by_hand, cohort_of, mixed_table, text_of

LEARNERS = [fit_c45, partial(fit_c45, binary_splits=True), fit_cart, partial(fit_cart, prune=False)]
each_learner = pytest.mark.parametrize("fit", LEARNERS)
CUTS = dx.Study.from_dict({"columns": {"age": {"cuts": [40, 60]}}})


@given(st.integers(0, 10**6), st.sampled_from(LEARNERS), st.booleans())
def test_the_stored_tree_applied_by_hand_gives_the_models_answers(seed, fit, declared_cuts):
    (frame, y), (new, _) = mixed_table(seed), mixed_table(seed + 1, 70, missing=0.3)
    tree = fit(encode(frame, CUTS, infer=False), y, 3, declared_cuts=declared_cuts)
    stored, cohort = json.loads(json.dumps(tree.to_dict())), encode(new, infer=False)
    expected = [answer_by_hand(stored, patient) for patient in new.iter_rows(named=True)]
    by_states = Cohort.of_states(tree.features, cohort.matrix(tree.features))
    for model, patients in ((tree, cohort), (Tree.from_dict(stored), cohort), (tree, by_states)):
        np.testing.assert_allclose(model.predict_proba(patients), expected, atol=1e-12)


@each_learner
def test_a_printed_threshold_selects_the_models_rows(fit):
    values = np.arange(10, 30) / 10
    tree = fit(cohort_of({"x": values.astype(np.float32)}), (values > 1.9).astype(np.int32), 2)
    printed = float(text_of(tree, "ab").split(":")[0].removeprefix("x <= "))
    assert printed in (1.9, 1.95)
    assert (tree.predict_proba(cohort_of({"x": values}))[:, 0] == (values <= printed)).all()


@each_learner
def test_declared_cuts_and_limits_hold(fit):
    frame, y = mixed_table(0, 1000, missing=0)
    tree = fit(
        encode(frame, CUTS, ["age", "level"], infer=False), y, 3, declared_cuts=True, max_depth=4, min_samples_leaf=15
    )
    assert {str(c) for _, _, c in tree.branches() if c.column == "age"} <= {
        "age < 40",
        "age >= 40",
        "age < 60",
        "age >= 60",
    }
    assert [feature.name for feature in tree.features] == ["age", "level"]
    assert tree.depth <= 4
    assert tree.counts.sum(axis=1).min() >= 15


@each_learner
@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"x": [1.0]}, [1]),
        ({"x": [1.0, 2.0, 3.0, 4.0]}, [1, 1, 1, 1]),
        ({"x": [5.0] * 6, "c": ["a"] * 6}, [0, 1, 1] * 2),
        ({"x": [None] * 6, "c": pl.Series([None] * 6, dtype=pl.Enum([]))}, [0, 1, 1] * 2),
        ({}, [0, 1, 1] * 2),
    ],
)
def test_nothing_to_split_gives_one_leaf(fit, columns, y):
    cohort = cohort_of(columns) if columns else Cohort({}, len(y))
    tree = fit(cohort, np.array(y, np.int32), 3)
    assert (tree.size, tree.features, tree.depth) == ((1, 0), (), 0)
    assert text_of(tree, "abc").startswith("All: b")
    np.testing.assert_allclose(
        Tree.from_dict(tree.to_dict()).predict_proba(cohort)[0], np.bincount(y, minlength=3) / len(y)
    )


@pytest.mark.parametrize(
    ("fit", "x"),
    [
        (partial(fit_cart, prune=False), np.arange(3000)),
        pytest.param(
            partial(fit_c45, binary_splits=True), np.arange(2400).repeat(4).astype(str), marks=pytest.mark.slow
        ),
    ],
)
def test_a_very_deep_tree_is_fitted_stored_and_printed(fit, x):
    cohort, y = cohort_of({"x": x, "constant": np.zeros(len(x))}), x.astype(np.int32) % 2
    tree = fit(cohort, y, 2)
    assert tree.depth > 1000
    for copy in (pickle.loads(pickle.dumps(tree)), Tree.from_dict(json.loads(json.dumps(tree.to_dict())))):
        assert (copy.predict_proba(cohort).argmax(axis=1) == y).all()
    assert max(map(len, text_of(tree, "ab").splitlines())) < 250


def test_a_level_that_no_patient_has_is_kept_and_takes_its_parents_answer():
    levels = pl.Enum(["a", "b", "c"])
    tree = fit_c45(cohort_of({"x": pl.Series(list("aaaaaabbbb"), dtype=levels)}), np.repeat([0, 1], [6, 4]), 2)
    assert tree.predict_proba(cohort_of({"x": ["c", "b", None]})).tolist() == [[0.6, 0.4], [0, 1], [0.6, 0.4]]


@each_learner
def test_threads_do_not_change_the_tree(fit):
    frame, y = mixed_table(3, 40_000)
    stored = []
    for jobs in (1, 3):
        with dx.workers(jobs=jobs):
            stored.append(json.dumps(fit(encode(frame, infer=False), y, 3, max_depth=6).to_dict()))
    assert stored[0] == stored[1]


@each_learner
@pytest.mark.parametrize(("setting", "value"), [("_MOST_CELLS", 1), ("_MOST_COLUMNS", 1)])
def test_grids_and_sorting_give_one_tree(fit, setting, value, monkeypatch):
    frame, y = mixed_table(4, 3000)
    usual = fit(encode(frame, infer=False), y, 3)
    monkeypatch.setattr(grid, setting, value)
    other = fit(encode(frame, infer=False), y, 3)
    assert usual.nodes.tolist() == other.nodes.tolist()
    np.testing.assert_allclose(usual.counts, other.counts)


def test_smoothing_shrinks_toward_the_parent_and_is_never_certain():
    tree = fit_cart(cohort_of({"x": range(8)}), np.repeat([0, 1], [6, 2]), 2, prune=False).smoothed(4)
    root = np.array([8, 4]) / 12
    np.testing.assert_allclose(tree.probabilities, [root, ([6, 0] + 4 * root) / 10, ([0, 2] + 4 * root) / 6], atol=1e-5)
    frame, y = mixed_table(0, 3000)
    deep = fit_cart(encode(frame, infer=False), y, 4, prune=False).smoothed().probabilities
    assert deep.min() > 0 and deep.max() < 1


@each_learner
def test_a_damaged_file_is_refused_or_safe(fit):
    frame, y = mixed_table(0, 120)
    cohort, random, n_refused = encode(frame, infer=False), np.random.default_rng(0), 0
    text = json.dumps(fit(cohort, y, 3).to_dict())
    for _ in range(150):
        stored = json.loads(text)
        lists = [values for values in (*stored["nodes"].values(), stored["members"], stored["shares"]) if values]
        values = lists[random.integers(len(lists))]
        values[random.integers(len(values))] = [-1, 0, 1, 2, 3, 99, 2**40, 0.5, None, float("nan")][random.integers(10)]
        try:
            tree = Tree.from_dict(stored)
        except (ValueError, KeyError, TypeError):
            n_refused += 1
        else:
            np.testing.assert_allclose(tree.predict_proba(cohort).sum(axis=1), 1, atol=1e-4)
    assert n_refused > 75


@pytest.mark.parametrize("n_rows", [0, 1, 700, 40_000])
@pytest.mark.parametrize("digits", [1, 15])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_ranks_are_those_of_a_plain_sort(n_rows, digits, offset):
    random = np.random.default_rng(0)
    numbers = offset + random.normal(size=n_rows).round(digits) * random.choice([1, 1, 1, -0.0, 0.0, np.nan], n_rows)
    ranks, known = np.empty(n_rows, np.uint32), ~np.isnan(numbers)
    values, places = np.unique(numbers[known], return_inverse=True)
    assert rank_into(numbers, ranks).tolist() == values.tolist()
    assert (ranks[known] == places + 1).all() and not ranks[~known].any()
