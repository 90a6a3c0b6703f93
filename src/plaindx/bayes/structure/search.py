"""From settings to each node's parents."""

from collections.abc import Sequence

import numpy as np

from plaindx.bayes.findings import Findings
from plaindx.bayes.settings import Settings
from plaindx.bayes.structure.cb import cb
from plaindx.bayes.structure.constraints import Constraints, constraints_of, parents_first, within_cliques
from plaindx.bayes.structure.information import kdb, tan
from plaindx.bayes.structure.k2 import K2
from plaindx.cohort.feature import Feature
from plaindx.counting.tables import States, Tables
from plaindx.errors import PlaindxError

MAX_FINDINGS = 6_000  # The searches hold several numbers for every pair of findings.


def classifier_parents(findings: Findings, settings: Settings) -> list[tuple[int, ...]]:
    """Each node's parents. The class, node 0, has none, and with `augmented` is a parent of every finding."""
    if settings.structure == "naive":
        return [(), *[(0,)] * (len(findings.nodes) - 1)]
    if settings.augmented:
        return [(), *((0, *own) for own in finding_parents(findings, settings, settings.room)[1:])]
    codes, sizes = findings.data
    pooled = States(np.vstack([np.ones_like(codes[0]), codes]), np.append(1, sizes))
    with_class_as_finding = Findings((Feature("", (0,)), *findings.nodes), pooled)
    parents = finding_parents(with_class_as_finding, settings, settings.max_parents, roots=[1])
    return [tuple(sorted(parent - 1 for parent in own)) for own in parents[1:]]


def finding_parents(findings: Findings, settings: Settings, room: int, roots: Sequence[int] = ()) -> list[list[int]]:
    """Each node's parents among the findings, of which it may have up to `room`. Node 0 is not listed."""
    if len(findings.nodes) - 1 > MAX_FINDINGS:
        raise PlaindxError(
            f"A network over {len(findings.nodes) - 1:,} columns is too large: the limit is {MAX_FINDINGS:,}. "
            'Set select="cdc", or use naive Bayes.'
        )
    constraints = constraints_of(findings, settings.require, settings.forbid, room)
    if room == 0 or len(findings.nodes) < 3:
        return constraints.required
    tables = Tables(findings.data, int(settings.max_cells))
    if settings.structure == "cb":
        graph = cb(tables, constraints, roots)
    elif settings.structure == "k2":
        graph = K2(tables).search(_given_order(findings, settings, constraints, roots), constraints)
    else:
        graph = (tan if settings.structure == "tan" else kdb)(tables, constraints)
    return within_cliques(graph, constraints.required, findings.data.sizes.tolist(), settings.max_cells)


def _given_order(findings: Findings, settings: Settings, constraints: Constraints, roots: Sequence[int]) -> list[int]:
    """The nodes in K2's order: `roots`, the columns that the setting `order` lists, and then the rest."""
    given = findings.places(settings.order)
    order = parents_first(constraints.required, dict.fromkeys([*roots, *given, *range(1, len(findings.nodes))]))
    if list(filter(set(given).__contains__, order)) != given:
        raise PlaindxError("An arc in require runs against order. List each parent in order, before its child.")
    return order
