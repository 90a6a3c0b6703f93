"""A cohort as the one matrix that the Bayesian learners count: the class, then a node for each finding."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plaindx.bayes.settings import Settings
from plaindx.cohort.bins import blind_features
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.cohort.supervised import MdlCutter
from plaindx.counting.tables import States

Searches = dict[Hashable, Any] | None

_MOST_KEPT_CELLS = 2_000_000  # Each search holds copies of the table, which a large one cannot afford to keep.


class Findings(NamedTuple):
    """`nodes[0]` is the class, with the class numbers as levels. The `supervised` columns' bins saw the class.

    `searches` keeps the orders that selection has found, for other models of the same findings.
    """

    nodes: tuple[Feature, ...]
    data: States
    supervised: frozenset[str] = frozenset()
    searches: Searches = None

    @property
    def names(self) -> list[str]:
        return [node.name for node in self.nodes]

    def places(self, names: Collection[str]) -> list[int]:
        """The nodes of those names that have one."""
        wanted = set(names)
        places = {node.name: place for place, node in enumerate(self.nodes if wanted else ()) if node.name in wanted}
        return [places[name] for name in names if name in places]

    def keeping(self, places: Sequence[int]) -> "Findings":
        """The class and these findings."""
        kept = [0, *places]
        return Findings(tuple(self.nodes[place] for place in kept), self.data.nodes(kept), self.supervised)


def features_of(cohort: Cohort, y: Classes, settings: Settings) -> tuple[list[Feature], frozenset[str]]:
    """A feature for each column, and the names of those whose bins were chosen by looking at the class."""
    supervised = {}
    if settings.bins != "quantile":
        cutter = MdlCutter(y, exact=settings.bins == "mdl")
        supervised = {c.name: cutter.cuts(c) for c in cohort if isinstance(c, Number) and not c.cuts}
    if settings.bins == "auto":
        supervised = {name: cuts for name, cuts in supervised.items() if cuts}
    blind = iter(blind_features([c for c in cohort if c.name not in supervised], settings.n_bins))
    features = [Feature(name, cuts=supervised[name]) if name in supervised else next(blind) for name in cohort.columns]
    return features, frozenset(supervised)


def findings_of(cohort: Cohort, y: Classes, n_classes: int, settings: Settings) -> Findings:
    """A column of fewer than two states can change no answer, and gets no node."""
    settings.check_names(cohort.columns)
    features, supervised = features_of(cohort, y, settings)
    name = "class"
    while name in cohort.columns:
        name += "_"
    nodes = (Feature(name, tuple(range(n_classes))), *(feature for feature in features if feature.n_states > 1))
    data = states_of(cohort, nodes, y)
    return Findings(nodes, data, supervised, {} if data.codes.size <= _MOST_KEPT_CELLS else None)


def states_of(cohort: Cohort, nodes: Sequence[Feature], y: Classes | None = None) -> States:
    """Without `y`, the class is missing."""
    codes = np.zeros(cohort.n_rows, np.uint16) if y is None else np.add(y, 1, dtype=np.uint16, casting="unsafe")
    columns: dict[str, Column] = {**cohort.columns, nodes[0].name: Category(nodes[0].name, codes, nodes[0].levels)}
    return States(Cohort(columns, cohort.n_rows).matrix(nodes), np.array([node.n_states for node in nodes], np.int64))
