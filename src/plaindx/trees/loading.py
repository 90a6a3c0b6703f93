"""A tree from JSON data. Kernels check no bounds, so everything that they index by is checked or derived here."""

import math
from typing import Any

import numpy as np

from plaindx.cohort.feature import Feature
from plaindx.trees.layout import EACH, LEAF, NODE, SUBSET, THRESHOLD, Floats, Records, lay_out, threshold_of

STORED_FIELDS = ("test", "feature", "cut", "n_children", "n_members")


def parts_from_dict(data: dict[str, Any]) -> tuple[Any, ...]:
    """The fields of a `Tree`, in order."""
    features = tuple(map(Feature.from_dict, data["features"]))
    _require(all(math.isfinite(cut) for feature in features for cut in feature.cuts or ()), "cuts")
    nodes = _nodes(data["nodes"])
    members = _whole_numbers(data["members"], 2**16).astype(np.uint16)
    _require(nodes["n_members"].sum() == len(members), "members")
    for node in np.flatnonzero(nodes["test"] != LEAF):
        _check_test(nodes[node], features, members)
    weights = [np.array(data[name], np.float64) for name in ("counts", "complete", "shares", "probabilities")]
    _check_weights(nodes, *weights)
    return features, nodes, members, *weights


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"the tree's {what} are not valid")


def _whole_numbers(values: Any, limit: int) -> Any:
    _require(isinstance(values, list) and all(type(v) is int and 0 <= v < limit for v in values), "whole numbers")
    return np.array(values, np.int64)


def _nodes(stored: dict[str, Any]) -> Records:
    nodes = np.zeros(len(stored["test"]), NODE)
    for field in STORED_FIELDS:
        _require(len(stored[field]) == len(nodes), "nodes")
        nodes[field] = _whole_numbers(stored[field], 2**31)
    _require(nodes["n_children"].sum() == len(nodes) - 1, "branches")
    lay_out(nodes)
    leaves = nodes["test"] == LEAF
    _require(not any(nodes[field][leaves].any() for field in STORED_FIELDS), "leaves")
    _require((leaves | (nodes["first_child"] > np.arange(len(nodes)))).all(), "branches")
    return nodes


def _check_test(node: Any, features: tuple[Feature, ...], members: Records) -> None:
    """Check an inner node's test against its feature, and set its threshold, which files do not store."""
    _, test, place, cut, _, n_children, first_member, n_members = node.item()
    _require(place < len(features), "features")
    feature = features[place]
    if test == THRESHOLD:
        _require(n_children == 2 and 0 < cut < feature.n_states, "thresholds")
        node["threshold"] = threshold_of(feature, cut)
    elif test == SUBSET:
        own = members[first_member : first_member + n_members]
        _require(feature.cuts is None and n_children == 2 and 0 < n_members < feature.n_states, "subsets")
        _require(own[0] > 0 and own[-1] <= feature.n_states and (own[1:] > own[:-1]).all(), "subsets")
    else:
        _require(test == EACH and feature.cuts is None and n_children == feature.n_states, "tests")


def _check_weights(nodes: Records, counts: Floats, complete: Floats, shares: Floats, probabilities: Floats) -> None:
    _require(counts.ndim == 2 and len(counts) == len(nodes) and (np.isfinite(counts) & (counts >= 0)).all(), "counts")
    _require(complete.shape == counts.shape and ((complete >= 0) & (complete < 2**53)).all(), "counts")
    _require(probabilities.shape == counts.shape and (probabilities >= 0).all(), "probabilities")
    _require(np.allclose(probabilities.sum(axis=1), 1), "probabilities")
    _require(shares.shape == nodes.shape and (np.isfinite(shares) & (shares >= 0)).all(), "shares")
    _require(np.allclose(np.add.reduceat(shares, nodes["first_child"][nodes["test"] != LEAF]), 1), "shares")
