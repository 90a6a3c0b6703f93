"""The fitted tree, whichever learner grew it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from plaindx.cohort.cohort import Cohort
from plaindx.conditions.condition import Condition
from plaindx.errors import PlaindxError
from plaindx.scoring.balance import balanced
from plaindx.scoring.calibration import Calibration
from plaindx.scoring.forms import Branch, DecisionGraph, Node
from plaindx.scoring.model import Probabilities, Size
from plaindx.trees.layout import EACH, LEAF, THRESHOLD, FlatTree, Integers
from plaindx.trees.loading import STORED_FIELDS, parts_from_dict

_NEVER_CERTAIN = 1e-6


@dataclass(frozen=True, eq=False)
class Tree(FlatTree):
    """A fitted tree. `FlatTree` describes its arrays; `children` and `conditions` give its structure without them."""

    kind: ClassVar[str] = "tree"

    @property
    def size(self) -> Size:
        return Size(len(self.nodes), len(self.nodes) - 1)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["test"] == LEAF))

    @property
    def n_lines(self) -> int:
        return self.n_leaves - 1

    @property
    def form(self) -> DecisionGraph:
        return DecisionGraph(self.features, tuple(map(self._node_of_form, range(len(self.nodes)))))

    def _node_of_form(self, node: int) -> Node:
        _, test, place, cut, *_ = self.nodes[node].item()
        ways: list[Sequence[int]]
        if test == THRESHOLD:
            ways = [range(cut), range(cut, self.features[place].n_states)]
        else:
            ways = [condition.states for condition in self.conditions(node)]
        children = self.children(node)
        branches = tuple(map(Branch, ways, children, self.shares[children].tolist()))
        return Node(place, branches, self.probabilities[node].tolist(), self.counts[node].tolist())

    @property
    def parents(self) -> Integers:
        """Each node's parent. The root is its own."""
        return np.append(0, np.repeat(np.arange(len(self.nodes)), self.nodes["n_children"]))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        parents, node, depth = self.parents, len(self.nodes) - 1, 0
        while node:
            node, depth = parents[node], depth + 1
        return depth

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["n_children"][node]))

    def conditions(self, node: int) -> list[Condition]:
        """The condition that leads to each child. For a number, its feature has only this node's cut."""
        _, test, place, cut, _, n_children, first_member, n_members = self.nodes[node].item()
        if test == LEAF:
            return []
        feature = self.features[place]
        if test == EACH:
            return [Condition(feature, (state,)) for state in range(n_children)]
        if feature.cuts is not None:
            first = Condition(replace(feature, cuts=(feature.cuts[cut - 1],)), (0,))
        elif test == THRESHOLD:
            first = Condition(feature, tuple(range(cut)))
        else:
            first = Condition(feature, tuple((self.members[first_member : first_member + n_members] - 1).tolist()))
        return [first, first.negated()]

    def branches(self) -> Iterator[tuple[int, int, Condition]]:
        """Every node but the root, depth first, with its depth and the condition that leads to it."""
        waiting: list[Any] = [(0, 0, None)]
        while waiting:
            node, depth, condition = waiting.pop()
            if node:
                yield node, depth, condition
            below = zip(self.children(node), self.conditions(node), strict=True)
            waiting += reversed([(child, depth + 1, leading) for child, leading in below])

    def predict_proba(self, cohort: Cohort) -> Probabilities:
        from plaindx.trees.predicting import predict_cohort

        return predict_cohort(self, cohort)

    def smoothed(self, strength: float = 4.0) -> Self:
        """The same tree with no probability of 0 or 1.

        Each node's counts gain `strength` patients who are spread as its parent's smoothed probabilities are, and the
        root's are spread evenly: an m-estimate (Cestnik 1990) whose prior is the parent.
        """
        from plaindx.trees._shape_kernels import shrink

        if not 0 < strength < math.inf:
            raise PlaindxError(f"strength must be a number above 0, not {strength!r}.")
        probabilities = np.full(self.counts.shape, 1 / self.n_classes)
        shrink(self.parents, np.array(self.counts), float(strength), probabilities)
        probabilities += _NEVER_CERTAIN
        return replace(self, probabilities=probabilities / probabilities.sum(axis=1, keepdims=True))

    def calibrated(self, calibration: Calibration) -> Self:
        """The same tree with calibrated leaves, under which a patient with no findings gets the training prevalence.

        That patient is spread over the leaves as the training patients were. Each class's odds are scaled by one factor
        in all leaves, until the mean over those patients is the prevalence (iterative proportional fitting).
        """
        reached = self.counts.sum(axis=1) * (self.nodes["test"] == LEAF)
        prevalence = self.counts[0] / self.counts[0].sum()
        return replace(self, probabilities=balanced(calibration.apply(self.probabilities), reached, prevalence))

    def toward(self, positive: int | None) -> Self:
        return self

    def to_dict(self) -> dict[str, Any]:
        arrays = {
            name: getattr(self, name).tolist() for name in ("members", "counts", "complete", "shares", "probabilities")
        }
        nodes = {field: self.nodes[field].tolist() for field in STORED_FIELDS}
        return {"features": [feature.to_dict() for feature in self.features], "nodes": nodes, **arrays}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(*parts_from_dict(data))
