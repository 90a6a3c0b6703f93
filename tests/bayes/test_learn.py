import json
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.sparse.csgraph import minimum_spanning_tree

import plaindx as dx
from plaindx.bayes.classifier import BayesClassifier
from plaindx.bayes.learn import fit_bayes, learn_network
from plaindx.bayes.parameters import fit_tables
from plaindx.bayes.weights import _Fit
from plaindx.cohort.encode import encode
from plaindx.counting.tables import States
from plaindx.simulate.synthetic import synthetic_network
from tests.bayes import learning_twins as twins

NETWORKS = ["cb", "k2", "tan", "kdb"]
VARIANTS = [
    {},
    {"weighted": True},
    {"bins": "mdl", "select": "cgr"},
    {"select": "cdc", "stop": "paper"},
    {"select": "k2as", "structure": "k2"},
    {"select": "cig", "structure": "cb"},
    {"structure": "cb", "augmented": False},
    *({"structure": structure} for structure in NETWORKS),
]
each_variant = pytest.mark.parametrize("options", VARIANTS, ids=str)
seeds = st.integers(0, 1000)


def _fit(data, **options):
    return fit_bayes(*twins.as_cohort(data), **options)


@given(seeds, st.sampled_from([1, 5, 40]))
def test_naive_bayes_equals_its_definition(seed, n_rows):
    data, new = (twins.random_states(seed + k, n, [3, 2, 4, 3], 0.3) for k, n in enumerate((n_rows, 5)))
    expected = [twins.naive_posterior(data, patient) for patient in new.codes.T]
    np.testing.assert_allclose(_fit(data).predict_proba(twins.as_cohort(new)[0]), expected, atol=1e-12)


@given(seeds, st.sampled_from([0, 0.2]), st.booleans())
def test_k2_equals_the_greedy_search(seed, missing, augmented):
    data, order = twins.random_states(seed, 300, [2, 3, 2, 4, 2, 3], missing), [3, 1, 5, 2, 4]
    network = _fit(data, structure="k2", order=[f"x{node}" for node in order], augmented=augmented).network
    numbers = [0, *(int(name[1:]) for name in network.names[1:])]
    for node, parents in list(zip(numbers, network.parents, strict=True))[1:]:
        expected = twins.k2_parents(data, node, [0] * augmented, [0, *order[: order.index(node)]], 3)
        assert {numbers[parent] for parent in parents} == set(expected)


@given(seeds)
def test_tan_is_the_maximum_spanning_tree_and_kdb_takes_the_best_predecessors(seed):
    data = twins.random_states(seed, 150, [2, 3, 2, 4, 2, 3])
    rows, weights = twins.recorded(data, []), np.zeros((6, 6))
    for first, second in combinations(range(1, 6), 2):
        weights[first, second] = weights[second, first] = twins.information(rows, first, second, [0])
    parents = _fit(data, structure="tan").network.parents
    total = sum(weights[child, own[-1]] for child, own in enumerate(parents) if own)
    assert total == pytest.approx(-minimum_spanning_tree(-weights).sum())
    order = sorted(range(1, 6), key=lambda node: -twins.information(rows, 0, node, []))
    parents = _fit(data, structure="kdb").network.parents
    for place, node in enumerate(order):
        assert set(parents[node]) == {0, *sorted(order[:place], key=lambda parent: -weights[node, parent])[:2]}


def test_cb_finds_a_collider_and_its_child_whatever_the_order_of_the_columns():
    random = np.random.default_rng(0)
    a, b, flips, more_flips = random.random((4, 4000)) < [[0.4], [0.4], [0.1], [0.1]]
    c = (a | b) ^ flips
    table = pl.DataFrame({"d": c ^ more_flips, "c": c, "b": b, "a": a})
    assert set(learn_network(table).arcs) == {("a", "c"), ("b", "c"), ("c", "d")}
    assert set(learn_network(table, structure="k2").arcs) != {("a", "c"), ("b", "c"), ("c", "d")}


def test_cb_recovers_most_of_alarm(data):
    truth = dx.BayesNet.load(data / "networks" / "alarm.bif.gz")
    found = {frozenset(arc) for arc in learn_network(truth.sample(10_000)).arcs}
    edges = set(map(frozenset, truth.arcs))
    assert len(found & edges) >= 43
    assert len(found - edges) <= 14


@pytest.mark.parametrize("structure", NETWORKS)
def test_a_network_beats_naive_bayes_under_strong_dependence(structure):
    network = synthetic_network("strong")
    train, test = network.sample(2000, seed=1), network.sample(2000, seed=2)
    naive, linked = (
        model.fit(train.drop("class"), train["class"]).score(test.drop("class"), test["class"].cast(pl.String))
        for model in (dx.NaiveBayesClassifier(), dx.BayesNetClassifier(structure))
    )
    assert linked > naive + 0.05


@pytest.mark.parametrize("structure", NETWORKS)
def test_arcs_can_be_required_and_forbidden(structure):
    data = twins.random_states(0, 600, [2, 3, 2, 4, 2, 3])
    free = [arc for arc in _fit(data, structure=structure).network.arcs if arc[0] != "class"]
    require = [("x5", "x1"), ("x4", "x5")]
    forbid = [arc for arc in free if arc not in require]
    network = _fit(data, structure=structure, require=require, forbid=forbid).network
    assert forbid
    assert set(require) <= set(network.arcs)
    assert not set(forbid) & set(network.arcs)
    assert max(map(len, network.parents)) <= 3


def test_a_sparse_row_of_a_table_falls_back_on_the_naive_one():
    data = twins.random_states(0, 400, [2, 3, 3])
    data = States(data.codes, np.array([2, 4, 3]))
    naive, linked = _fit(data).network, _fit(data, structure="k2", require=[("x1", "x2")]).network
    np.testing.assert_allclose(linked.tables[2][:, 3], naive.tables[2])
    assert np.abs(linked.tables[2][:, 0] - naive.tables[2]).max() > 0.1


def test_five_required_parents_of_twenty_states_are_refused_and_never_searched():
    data = twins.random_states(0, 300, [2] + [20] * 6)
    with pytest.raises(dx.PlaindxError, match=r"128,000,000 cells.*require"):
        _fit(data, structure="k2", max_parents=6, require=[(f"x{node}", "x6") for node in range(1, 6)])
    assert max(table.size for table in _fit(data, structure="kdb", max_parents=6).network.tables) <= 50_000


@pytest.mark.parametrize("structure", ["cb", "kdb"])
@pytest.mark.parametrize("missing", [0.5, 0.9, 1])
def test_a_learned_network_answers_with_any_findings_missing(structure, missing):
    data = twins.random_states(0, 1500, [3] + [4] * 150)
    network = _fit(data, structure=structure).network
    states = data.codes[:, :5] * (np.random.default_rng(0).random((151, 5)) >= missing)
    assert len(network.arcs) > 320
    np.testing.assert_allclose(network.posterior_of_states(0, states, max_cells=2**23).sum(axis=1), 1)


def test_weights_keep_repeated_findings_calibrated():
    random = np.random.default_rng(0)
    y = (random.random(3000) < 0.2).astype(np.int32)
    signs = random.random((3000, 3)) < np.where(y[:, None], [0.7, 0.6, 0.5], [0.2, 0.3, 0.05])
    once, repeated = encode(signs), encode(signs[:, [0] * 8 + [1] + [2] * 4])
    truth = fit_bayes(once, y, 2).predict_proba(once)
    plain, weighted = (fit_bayes(repeated, y, 2, weighted=flag).predict_proba(repeated) for flag in (False, True))
    assert np.abs(weighted - truth).mean() < 0.02 < 0.1 < np.abs(plain - truth).mean()


@settings(max_examples=8)
@given(seeds, st.sampled_from([6, 40]))
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_weights_follow_the_true_loss_and_gradient(n_classes, seed, n_rows):
    data = twins.random_states(seed, n_rows, [n_classes, 2, 4, 3], 0.2)
    data.codes[0, :n_classes] = range(1, n_classes + 1)
    fit = _Fit(data, fit_tables(data, [(), (0,), (0,), (0,)], 1.0, "cxyz"), 1.0)
    weights, slowly = np.random.default_rng(seed).random(3), partial(twins.weighted_loss, data)
    loss, gradient = fit.loss(weights)
    assert loss == pytest.approx(slowly(weights))
    np.testing.assert_allclose(gradient, approx_fprime(weights, slowly), atol=1e-4)


@each_variant
@pytest.mark.parametrize("n_rows", [1, 2, 80])
def test_awkward_columns_and_classes(options, n_rows):
    random = np.random.default_rng(0)
    y = random.choice([0, 2], n_rows).astype(np.int32)
    columns = {
        "class": pl.Series(np.where(y, "b", "a"), dtype=pl.Enum(["a", "unused", "b"])),
        "no number": pl.Series([None] * n_rows, dtype=pl.Float64),
        "no text": pl.Series([None] * n_rows, dtype=pl.String),
        "no level": pl.Series([None] * n_rows, dtype=pl.Enum(["a", "b"])),
        "wide": pl.Series(random.integers(500, size=n_rows).astype(str), dtype=pl.Enum(list(map(str, range(500))))),
        "number": random.normal(y),
    }
    cohort = encode(pl.DataFrame(columns), infer=False)
    for part, classes in ((cohort, y), (cohort, 0 * y), (cohort.select([]), y), (cohort.select(["class"]), y)):
        model = fit_bayes(part, classes, 3, **options)
        shares = model.predict_proba(cohort)
        np.testing.assert_allclose(shares.sum(axis=1), np.ones(n_rows))
        assert not shares[:, 1].any()
        assert all(f.levels == ("a", "unused", "b") for f in model.features if f.name == "class")
        assert model.form.features == model.features


def test_two_thousand_predictors_give_finite_probabilities():
    X, y = twins.noise(0, 60, 2000, 3)
    np.testing.assert_allclose(dx.NaiveBayesClassifier().fit(X, y).predict_proba(X).sum(axis=1), 1)


@each_variant
def test_threads_and_a_saved_copy_give_the_same_bytes(options):
    data = twins.random_states(0, 20_000, [2, 3, 2, 4, 2, 3, 2, 2, 3, 17], 0.1)
    data.codes[6] = data.codes[4]
    texts = []
    for jobs in (1, 3):
        with dx.workers(jobs=jobs):
            texts.append(json.dumps(_fit(data, **options).to_dict()))
    assert texts[0] == texts[1] == json.dumps(BayesClassifier.from_dict(json.loads(texts[0])).to_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"structure": "tree"}, "structure must be one of"),
        ({"max_parents": 0}, "max_parents must be a whole number"),
        ({"smoothing": float("nan")}, "smoothing must be"),
        ({"select": "cdc", "prior": ["x11"]}, "Did you mean 'x1'"),
        ({"select": "cdc", "prior": [0]}, "column names"),
        ({"select": "cdc", "prior": ["x1", "x2"], "max_attributes": 1}, "max_attributes is 1"),
        ({"max_attributes": 1}, "needs select"),
        ({"structure": "tan", "weighted": True}, "weighted needs"),
        ({"structure": "cb", "require": ("x1", "x2")}, "pairs"),
        ({"structure": "cb", "require": [("x1", "x2"), ("x2", "x1")]}, "cycle"),
        ({"structure": "cb", "require": [("x1", "x2")], "forbid": [["x1", "x2"]]}, "both"),
        ({"structure": "tan", "require": [("x1", "x3"), ("x2", "x3")]}, "room for 1"),
        ({"structure": "k2", "order": ["x1", "x2"], "require": [("x2", "x1")]}, "against order"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(dx.PlaindxError, match=message):
        _fit(twins.random_states(0, 30, [2, 2, 2, 2]), **options)


def test_a_network_over_too_many_columns_is_refused():
    with pytest.raises(dx.PlaindxError, match="6,001 columns"):
        _fit(States(np.ones((6002, 2), np.uint16), np.full(6002, 2)), structure="tan")
