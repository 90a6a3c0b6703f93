import json
from statistics import NormalDist

import numba
import numpy as np
import polars as pl
import pytest

import plaindx as dx
from plaindx.trees import c45
from plaindx.trees._routing_kernels import _leaf_errors
from tests.trees import weka

ANSWERS = json.loads(weka.ANSWERS.read_text())


def j48_figures(path):
    table = dx.read(path)
    table = table.filter(pl.nth(-1).is_not_null())
    X, y = table[:, :-1], table[:, -1]
    for settings in weka.OPTIONS.values():
        model = dx.C45Classifier(**settings).fit(X, y)
        truth = model.predict_proba(X)[np.arange(len(y)), model.classes_.searchsorted(y.to_numpy())]
        yield [model.n_leaves_, model.n_nodes_, int((model.predict(X) == y.to_numpy()).sum()), truth.sum()]


def assert_same_as_j48(path):
    np.testing.assert_allclose(list(j48_figures(path)), ANSWERS[path.stem], rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", weka.PUBLIC_FILES)
def test_public_files_give_the_trees_of_j48(data, name):
    assert_same_as_j48(data / "arff" / f"{name}.arff")


@pytest.mark.parametrize("name", weka.EXAMPLE_FILES)
def test_wekas_examples_give_the_trees_of_j48(name):
    if not (path := weka.EXAMPLES / f"{name}.arff").exists():
        pytest.skip("Weka's examples are not installed; WEKA_EXAMPLES names their folder")
    assert_same_as_j48(path)


@pytest.mark.parametrize("seed", range(weka.N_SIMULATED))
def test_simulated_files_give_the_trees_of_j48(tmp_path, seed):
    assert_same_as_j48(weka.write_simulated(tmp_path / f"simulated-{seed}.arff", seed))


def test_estimated_errors_are_those_of_j48():
    estimate, deviate = numba.njit(lambda *figures: _leaf_errors(*figures)), NormalDist().inv_cdf(0.75)
    for weight, errors, extra in [(6, 0, 1.237797), (16, 1, 1.475715), (10, 0.5, 1.353528), (100, 10, 2.749611)]:
        counts = np.array([[weight - errors, errors]], float)
        assert estimate(counts, 0, 0.25, deviate) == pytest.approx(errors + extra, abs=1e-6)


def test_pruning_that_would_take_too_long_stops_raising_and_says_so(monkeypatch):
    random = np.random.default_rng(0)
    X = pl.DataFrame({name: [f"v{k}" if k < 200 else None for k in random.integers(0, 220, 600)] for name in "abc"})
    y = random.integers(0, 2, 600)
    unpruned, raised = (dx.C45Classifier(binary_splits=True, prune=prune).fit(X, y) for prune in (False, True))
    monkeypatch.setattr(c45, "_STEPS_FOR_ANY_TREE", 0)
    monkeypatch.setattr(c45, "_STEPS_PER_STEP_OF_GROWING", 2)
    with pytest.warns(UserWarning, match="Set max_depth"):
        stopped = dx.C45Classifier(binary_splits=True).fit(X, y)
    assert raised.n_nodes_ != stopped.n_nodes_ < unpruned.n_nodes_
    assert stopped.model_.counts[stopped.model_.nodes["n_children"] == 0].sum() == pytest.approx(600)


def test_a_column_in_tiny_units_is_split_as_in_ordinary_ones():
    random = np.random.default_rng(0)
    X = random.lognormal(3, 0.6, (600, 1))
    y = random.random(600) < np.where(X[:, 0] > 25, 0.9, 0.1)
    plain, tiny = (dx.C45Classifier().fit(X * unit, y).predict_proba(X * unit) for unit in (1, 1e-6))
    np.testing.assert_allclose(tiny, plain)
