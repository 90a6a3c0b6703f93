"""Entries as data: each has words, and each remedy settles its entry."""

from typing import get_args

import numpy as np
import pytest

from plaindx import Study
from plaindx.cohort.audit.entry import AuditEntry, Kind, Remedy
from plaindx.cohort.prepare import prepare
from plaindx.document.audit import advice_on_screen, advice_text, audit_summary, found_text, remedy_label
from plaindx.document.blocks import plain
from plaindx.document.names import Names
from tests.cohort import layouts
from tests.cohort.tables import is_ill, patients, with_columns

TABLE, STUDY = patients(), Study().updated(target="ill")


@pytest.mark.parametrize("kind", [kind for kind in get_args(Kind) if kind != "reading"])
def test_every_kind_has_words_and_advice_names_the_study(kind):
    entry = AuditEntry(
        kind, "warning", ("a{0}",), "x > 1", 7, 7, "ill", (1,), ("b", "c"), (Remedy("role", "ignore", ("a{0}",)),)
    )
    assert found_text(entry).endswith(".") and "7" not in entry.text and "None" not in entry.text
    assert ("study.toml" in advice_text(entry)) <= ("run again" in advice_text(entry))
    assert "study.toml" not in advice_on_screen(entry) and "run again" not in advice_on_screen(entry)


@pytest.mark.parametrize(
    "table",
    [
        with_columns(TABLE, surname=[f"Zq{k % 9}" for k in range(300)], leak=is_ill(TABLE), futime=np.arange(300) % 77),
        with_columns(TABLE, smoker=["yes", None] * 150, sbp=[999, 999, 12, *np.arange(297) % 60 + 100]),
        layouts.visits(0, "none", "by patient", layouts.FIXED[1], 70)[0],
    ],
)
def test_a_remedy_settles_its_entry(table):
    entries = [entry for entry in prepare(table, STUDY).findings if entry.remedies]
    assert len(entries) > 1
    for entry in entries:
        assert remedy_label(entry.remedies[0])
        after = prepare(table, entry.remedies[0].applied(STUDY)).findings
        assert not [
            e
            for e in after
            if (e.kind, e.level, e.columns, e.levels) == (entry.kind, entry.level, entry.columns, entry.levels)
        ]


def test_a_remedy_adds_to_the_missing_codes():
    study = Remedy("missing", (999.0,), ("a",)).applied(Study(columns={"a": {"missing": [-1], "label": "A"}}))
    assert (study.column("a").missing, study.column("a").label) == ((-1, 999), "A")


def test_the_terminal_never_folds_a_doubt():
    later = [AuditEntry("later event", "set aside", (f"later{k}",), target="ill") for k in range(12)]
    others = [AuditEntry("no stage", "set aside", (f"other{k}",), target=str(k)) for k in range(12)]
    (section,) = audit_summary(others + later, Names())
    text = " ".join(map(plain, section.blocks[0].items))
    assert all(f"'later{k}'" in text for k in range(12))
    assert "8 more are in the report" in text
