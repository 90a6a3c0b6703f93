"""Under a minimum cell count, the tests try to get the hidden counts back. The patients are simulated."""

import json
import re
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import get_args, get_type_hints

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog

import plaindx as dx
from plaindx.report.html import render
from plaindx.results.analysis import Results
from plaindx.results.check import Check
from plaindx.results.declared import declared
from plaindx.results.groups import Subgroup
from plaindx.results.publishing import published
from plaindx.results.validation import Validation
from plaindx.results.withheld import WITHHELD
from plaindx.scoring.intervals import Share, wilson
from tests.cohorts import quick, ward

LEAST = 11


def cohort(seed=0):
    """With signs that few of the well have."""
    table, rng = ward(303, seed), np.random.default_rng(seed)
    ill = (table["ill"] == "yes").to_numpy()
    signs = {f"sign{k}": np.where(rng.random(303) < np.where(ill, 0.1 * k, 0.03), "yes", "no") for k in range(1, 6)}
    return table.with_columns(**signs)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    results = dx.analyze(cohort(), quick(min_cell_count=LEAST, subgroups=["pain"]))
    results.save(folder)
    return results, folder


def bounds(count):
    """All that a published count says of the true one."""
    return (0, LEAST - 1) if count is WITHHELD else (max(LEAST, count - LEAST // 2), count + LEAST // 2)


def test_no_hidden_cell_follows_from_table_one_and_the_rules(saved):
    results, table = saved[0], cohort()
    (target,), one = results.targets, results.targets[0].table_one
    columns = [column for column in one.columns if column.levels]
    cells = [(column.name, level.level, c) for column in columns for level in column.levels for c in (0, 1)]
    known = []

    def learn(count, holds):
        row, (low, high) = np.array([holds(*cell) for cell in cells], float), bounds(count)
        known.extend([(row, high), (-row, -low)])

    for column in columns:
        learn(results.n_rows, lambda name, *_, own=column.name: name == own)
        for c in (0, 1):
            learn(target.class_counts[c], lambda name, _, k, own=(column.name, c): (name, k) == own)
            same = np.array([(k == c) * ((name == column.name) - (name == columns[0].name)) for name, _, k in cells])
            known.extend([(same, 0), (-same, 0)])
            for level in column.levels:
                learn(level.counts[c], lambda *cell, own=(column.name, level.level, c): cell == own)
    single = [r for r in results.rules.short_list if len(r.antecedent) == 1 and not r.antecedent[0].feature.cuts]
    for rule in single:
        ((finding,), (outcome,)) = rule.antecedent, rule.consequent
        c = target.classes.index(outcome.feature.levels[outcome.states[0]])
        met = {(finding.column, finding.feature.state_names[state], c) for state in finding.states}
        learn(rule.count, lambda *cell, met=met: cell in met)

    exact = [
        len(table.filter(pl.col(n).cast(pl.String) == lv, pl.col("ill") == target.classes[c])) for n, lv, c in cells
    ]
    hidden = [place for place, count in enumerate(exact) if 0 < count < LEAST]
    assert single
    assert len(hidden) >= 5
    for place in hidden:
        aim = np.eye(len(cells))[place]
        low, high = (side * linprog(side * aim, *zip(*known, strict=True)).fun for side in (1, -1))
        assert low <= exact[place] <= high
        assert high - low >= 3


def test_a_share_tells_no_more_than_its_rounded_counts():
    def share(count, total):
        found = wilson(count / total, 0, total)
        return published(Share(found.value, found.low, found.high, count, total), LEAST)

    assert len({share(hits, hits + misses) for hits in range(61, 72) for misses in range(17, 28)}) == 1
    assert share(61, 88).low < wilson(61 / 88, 0, 88).low
    assert share(71, 88).high > wilson(71 / 88, 0, 88).high
    assert {share(80, 80 + misses) for misses in range(LEAST)} == {WITHHELD}


def test_no_output_holds_a_figure_that_gives_a_fraction_back(saved):
    results, folder = saved
    content = json.loads((folder / "results.json").read_text())
    for target in content["targets"]:
        del target["table_one"]  # Quartiles are measurements.
        for stage in target["stages"]:
            for record in (*stage["comparison"], *stage["by_size"], stage["card"]):  # These count folds, not patients.
                record |= dict.fromkeys(("nodes", "edges", "selected", "n_columns", "returns"))
    page = render(
        replace(
            results, targets=[replace(own, table_one=replace(own.table_one, columns=())) for own in results.targets]
        )
    )
    page = re.sub(r"(?s)<(svg|style).*?</\1>", "", page)
    tables = [(folder / name).read_text() for name in ("rules.csv", "cutoffs.csv", "subgroups.csv")]
    for text in (json.dumps(content["targets"]), json.dumps(content["rules"]), page, *tables):
        assert re.findall(r"\b0\.0*[1-9]\d{3,}", text) == []
    for rules in (pl.read_csv(folder / "rules.csv"), pl.read_parquet(folder / "all_rules.parquet")):
        assert (rules.select("count", "covered").fill_null(0).to_numpy() % LEAST == 0).all()
        assert ((rules["confidence"] - rules["count"] / rules["covered"]).abs() < 6e-4).all()
        assert rules["confidence"].is_null().equals(rules["covered"].is_null())
    assert not (folder / "models").exists()


def test_every_count_is_a_multiple_in_a_check_and_a_validation(tmp_path):
    def counts(value, key=""):
        if isinstance(value, dict | list):
            pairs = value.items() if isinstance(value, dict) else ((key, item) for item in value)
            return [found for name, item in pairs if name != "study" for found in counts(item, name)]
        is_count = key.endswith(("count", "counts", "missing", "confusion", "patients", "cases", "rows", "total"))
        return [value] if is_count and type(value) in (int, float) else []

    model, other = dx.analyze(cohort(), quick()).recommended(), cohort(1)
    options = {"min_cell_count": LEAST, "subgroups": ["pain"]}
    dx.validate(model, other, **options).save(tmp_path / "validate")
    dx.check(other, target="ill", score=["marker", "1 / (1 + EXP(5 - marker))"], **options).save(tmp_path / "check")
    for name in ("validate", "check"):
        found = counts(json.loads((tmp_path / name / "results.json").read_text()))
        assert len(found) > 20
        assert {count % LEAST for count in found} == {0}


def test_a_new_field_is_private_until_it_is_declared():
    @dataclass(frozen=True)
    class Wider(Subgroup):
        oldest: int = 0

    shown = published(Wider("women", True, 100, [40, 60], oldest=97), LEAST)
    assert (shown.name, shown.count, shown.oldest) == ("women", 99, WITHHELD)


def test_each_field_of_the_results_has_been_given_thought():
    undeclared, stale, seen = set(), set(), set()

    def visit(kind):
        for part in get_args(kind):
            visit(part)
        if isinstance(kind, type) and is_dataclass(kind) and kind not in seen:
            own, hints = declared(kind), get_type_hints(kind)
            saved = {field.name for field in fields(kind) if field.metadata.get("data", True)}
            undeclared.update((kind.__name__, name) for name in saved - own.keys())
            stale.update((kind.__name__, name) for name in own.keys() - hints.keys())
            seen.add(kind)
            for name in saved & {name for name in own if own[name] == "part"}:
                visit(hints[name])

    for kind in (Results, Validation, Check):
        visit(kind)
    assert (undeclared, stale) == (set(), set())
