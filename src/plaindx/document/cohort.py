"""Table 1: the cohort by outcome."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from plaindx.cohort.summary import ColumnSummary, Quartiles, TableOne
from plaindx.document.blocks import Row, Section, Table, Text, aside, quiet
from plaindx.document.formats import count, count_of, decimal, known, listed, measured, plural, total
from plaindx.document.names import Names

_MOST_CELLS = 15_000
_FEW_CLASSES, _FEW_ROWS = 4, 30


def table_one_section(table: TableOne, names: Names, *, alone: bool) -> Section:
    """With a second table for any holdout. It starts unfolded if it is short, and `alone` in its document."""
    shown, classes = table_one(table, names), [names.level(table.target, name) for name in table.classes]
    hint = "; ".join(f"{name}: {count(n)}" for name, n in zip(classes, table.counts, strict=True))
    few = len(classes) <= _FEW_CLASSES
    is_open = alone and few and len(shown.rows) <= _FEW_ROWS
    title = f"Table 1 by {names.column(table.target)}"
    tables = [shown, table_one(table.held_out, names, is_holdout=True)] if table.held_out else [shown]
    return Section(
        "by-outcome", title, tables, "open" if is_open else "folded", hint if few else plural(len(classes), "class")
    )


def table_one(table: TableOne, names: Names, *, is_holdout: bool = False) -> Table:
    """The first findings that fit: by class, overall, and for two classes their standardised difference."""
    groups = [list(_rows(column, table, names)) for column in table.columns]
    sizes = accumulate(len(rows) * len(table.classes) for rows in groups)
    shown = [rows for rows, size in zip(groups, sizes, strict=True) if size <= _MOST_CELLS]
    classes = zip([*names.classes(table.target, table.classes), "Overall"], _and_all(table.counts), strict=True)
    columns: list[Text] = ["Finding", *((name, aside(f"n = {count(n)}")) for name, n in classes)]
    columns += ["Standardised difference"] * (len(table.classes) == 2)
    notes = " ".join(_notes(table, names, (table.columns_omitted or 0) + len(groups) - len(shown)))
    which = " of the holdout," if is_holdout else " that the models were built on," if table.held_out else ""
    caption = f"The patients{which} by {names.column(table.target)}"
    return Table("table-1", caption, columns, [row for rows in shown for row in rows], notes)


def _notes(table: TableOne, names: Names, n_omitted: int) -> Iterator[str]:
    yield "Numbers are given as median (quartiles), and categories as count (share of those recorded)."
    if known(table.rows) and table.rows != table.total:
        yield "A patient with several rows counts once, in the rarest of their classes, with their first values in it."
    if table.missing:
        yield f"It leaves out {plural(table.missing, 'patient')} whose outcome is not known."
    if small := [names.level(table.target, name) for name in table.classes_omitted]:
        yield f"Classes too small to describe are left out: {listed(small)}."
    if n_omitted:
        yield f"Findings left out for space: {count(n_omitted)}."


def _rows(column: ColumnSummary, table: TableOne, names: Names) -> Iterator[Row]:
    middles = [*map(_quartiles, (*column.quartiles, column.overall))] if column.quartiles else []
    if len(table.classes) == 2:
        middles = [*(middles or ["", "", ""]), decimal(column.difference)]
    yield Row([names.heading(column.name), *middles], "group")
    by_level = [_and_all(level.counts) for level in column.levels]
    recorded = list(map(total, zip(*by_level, strict=True)))
    for level, counts in zip(column.levels, by_level, strict=True):
        yield Row([names.level(column.name, level.level), *map(count_of, counts, recorded)], "member")
    if any(column.missing):
        yield Row([quiet("missing"), *map(count_of, _and_all(column.missing), _and_all(table.counts))], "member")


def _and_all(counts: Sequence[int]) -> list[Any]:
    return [*counts, total(counts)]


def _quartiles(part: Quartiles | None) -> Text:
    if not (part and known(part.median)):
        return measured(part and part.median)
    if not (known(part.lower) and known(part.upper)):
        return measured(part.median)
    # One decimal will do, unless the quartiles lie so close that two digits of their distance take more.
    places = max(1, 1 - math.floor(math.log10(part.upper - part.lower))) if part.upper > part.lower else 9
    median, lower, upper = (measured(round(own, places)) for own in (part.median, part.lower, part.upper))
    return median, aside(f"{lower} to {upper}")
