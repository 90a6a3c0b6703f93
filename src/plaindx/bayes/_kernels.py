"""Kernels for probability tables and for selection.

A family is a row of node numbers: a child, then its parents, padded with -1. Its flat table has the parents' axes in
that order and the child's last.
"""

from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine

_DOUBLINGS = 10


@subroutine
def _find_cells(data: Any, family: Any, first_row: int, cells: Any) -> None:
    """The cell of each row from `first_row`, and a negative number where part of the family is missing."""
    for row in range(len(cells)):
        cells[row] = 0
    for place in range(1, len(family) + 1):
        node = family[place % len(family)]
        if node >= 0:
            codes, size = data.codes[node][first_row:], np.int32(data.sizes[node])
            for row in range(len(cells)):
                cell = np.int32(cells[row] * size + codes[row] - 1)
                cells[row] = np.int32(-1) if (codes[row] == 0) | (cells[row] < 0) else cell


@subroutine
def _count(data: Any, family: Any, cells: Any, counts: Any, totals: Any) -> None:
    """Fill the family's table of `counts`, and the `totals` of its rows. A first count is for those who lack a part."""
    for cell in range(len(counts)):
        counts[cell] = 0
    n_rows, size = data.codes.shape[1], data.sizes[family[0]]
    for first in range(0, n_rows, len(cells)):
        block = cells[: n_rows - first]
        _find_cells(data, family, first, block)
        for row in range(len(block)):
            counts[np.uint32(block[row] + 1)] += 1
    for row in range(len(totals)):
        totals[row] = 0
        for state in range(size):
            totals[row] += counts[1 + row * size + state]


@subroutine
def _best_strength(counts: Any, totals: Any, base: Any, base_totals: Any, smoothing: float) -> float:
    """The prior strength under which each row is likeliest when it is left out of both tables."""
    size, per_base = len(counts) // len(totals), len(totals) // len(base_totals)
    best, best_score = 0.0, -np.inf
    for step in range(_DOUBLINGS + 1):
        strength, score = float(1 << step), 0.0
        for row in range(len(totals)):
            for state in range(size if totals[row] > 1 else 0):
                count = counts[row * size + state]
                if count > 0:
                    at = row // per_base
                    toward = (base[at * size + state] - 1 + smoothing) / (base_totals[at] - 1 + smoothing * size)
                    score += count * np.log((count - 1 + strength * toward) / (totals[row] - 1 + strength))
        if score < best_score:
            break
        best, best_score = strength, score
    return best


@kernel
def estimate_tables(data: Any, tables: Any, smoothing: float, tasks: Any, cells: Any, room: Any) -> None:
    """Fill the table of each family in `tasks`, as `parameters` describes.

    `cells` is room for a block of rows. `room` has four rows, each one longer than the largest table.
    """
    for task in tasks:
        family, table = tables.families[task], tables.values[tables.starts[task] : tables.starts[task + 1]]
        size, n_base = data.sizes[family[0]], 2 if len(family) > 1 and family[1] == 0 else 1
        base_totals = room[1, : data.sizes[0] if n_base == 2 else 1]
        _count(data, family[:n_base], cells, room[0, : size * len(base_totals) + 1], base_totals)
        base = room[0, 1 : size * len(base_totals) + 1]
        counts, totals, strength, share = base, base_totals, 1.0, 0.0
        if len(table) > len(base):
            counts, totals, share = room[2, 1 : len(table) + 1], room[3, : len(table) // size], 1.0
            _count(data, family, cells, room[2, : len(table) + 1], totals)
            strength = _best_strength(counts, totals, base, base_totals, smoothing)
        per_base = len(table) // len(base)
        for row in range(len(totals)):
            at = row // per_base
            for state in range(size):
                toward = (base[at * size + state] + smoothing) / (base_totals[at] + smoothing * size)
                cell = row * size + state
                table[cell] = (share * counts[cell] + strength * toward) / (share * totals[row] + strength)


@kernel
def try_tables(
    data: Any, tables: Any, beliefs: Any, keep: bool, hits: Any, losses: Any, cells: Any, weighed: Any
) -> None:
    """Weigh `beliefs` (classes × rows) by each table, whose first parent is the class; with `keep`, one after another.

    Notes each table's right answers, and each row's Brier score. A row that lacks part of the family is not changed.
    `cells` is room for a number per row, and `weighed` for one per class.
    """
    n_classes, n_rows = beliefs.shape
    for task in range(len(tables.families)):
        table = tables.values[tables.starts[task] : tables.starts[task + 1]]
        stride = len(table) // n_classes
        _find_cells(data, tables.families[task], 0, cells)
        for row in range(n_rows):
            truth, total, squares, best, highest = data.codes[0, row] - 1, 0.0, 0.0, 0, -1.0
            for label in range(n_classes):
                belief = beliefs[label, row]
                if cells[row] >= 0:
                    belief *= table[np.uint64(cells[row] + (label - truth) * stride)]
                weighed[label] = belief
                total += belief
                squares += belief * belief
                if belief > highest:
                    best, highest = label, belief
            hits[task] += best == truth
            losses[task, row] = 1 + (squares / total - 2 * weighed[truth]) / total
            for label in range(n_classes if keep else 0):
                beliefs[label, row] = weighed[label] / total


@subroutine
def _tally(rows: Any, members: Any, counts: Any) -> None:
    starts = rows.starts
    for member in members:
        codes = rows.codes[member]
        for node in range(len(codes)):
            counts[starts[node] + codes[node]] += 1


@subroutine
def _drain(rows: Any, members: Any, counts: Any, terms: Any, sums: Any) -> None:
    """Add the term of each count that these rows made to its sum, and zero the count."""
    if len(members) * len(rows.starts) < len(counts):
        for member in members:
            for node in range(len(rows.starts)):
                slot = rows.starts[node] + rows.codes[member, node]
                sums[slot] += terms[counts[slot]]
                counts[slot] = 0
    else:
        for at in range(len(counts)):
            sums[at] += terms[counts[at]]
            counts[at] = 0


@kernel
def sum_terms(rows: Any, order: Any, groups: Any, terms: Any, sums: Any, counts: Any) -> None:
    """Σ n log n over the counts of each state: by group and class in `sums[0]`, and by group in `sums[1]`.

    `order` lists the rows by group and then class, and `groups` is in that order.
    A count of 1 adds nothing, so a row that is alone is passed over. `counts` is like `sums`, and all zero.
    """
    in_class, in_group = counts[0], counts[1]
    class_start = group_start = 0
    for stop in range(1, len(order) + 1):
        group_ends = stop == len(order) or groups[stop] != groups[stop - 1]
        if not group_ends and rows.classes[order[stop]] == rows.classes[order[stop - 1]]:
            continue
        members, alone = order[class_start:stop], group_ends and stop - group_start == 1
        if len(members) > 1:
            _tally(rows, members, in_class)
            if len(members) * len(rows.starts) < len(in_class) // 8:
                _tally(rows, members, in_group)
            else:
                for at in range(len(in_class)):
                    in_group[at] += in_class[at]
            _drain(rows, members, in_class, terms, sums[0])
        elif not alone:
            _tally(rows, members, in_group)
        if group_ends and not alone:
            _drain(rows, order[group_start:stop], in_group, terms, sums[1])
        class_start, group_start = stop, stop if group_ends else group_start


@kernel
def add_by_row(data: Any, logs: Any, own_logs: Any, scores: Any, own_scores: Any) -> None:
    """Add to each row's `scores` the `logs` of its known findings, and to `own_scores` their `own_logs` in its class.

    The states of all findings lie end to end, as the rows of `logs` and `own_logs`. Those have a column per class,
    though `logs` may have none.
    """
    first, classes = -1, data.codes[0]
    for node in range(1, len(data.sizes)):
        codes = data.codes[node]
        for row in range(len(codes)):
            if codes[row]:
                own_scores[row] += own_logs[np.uint64(first + codes[row]), np.uint64(classes[row] - 1)]
        for row in range(len(codes) if logs.shape[1] else 0):
            for label in range(logs.shape[1] if codes[row] else 0):
                scores[row, label] += logs[np.uint64(first + codes[row]), label]
        first += data.sizes[node]


@kernel
def add_by_state(data: Any, errors: Any, own_errors: Any, sums: Any, own_sums: Any) -> None:
    """The reverse of `add_by_row`: sum the rows' `errors` by state, and their `own_errors` by state and class."""
    first, classes = -1, data.codes[0]
    for node in range(1, len(data.sizes)):
        codes = data.codes[node]
        for row in range(len(codes)):
            if codes[row]:
                own_sums[np.uint64(first + codes[row]), np.uint64(classes[row] - 1)] += own_errors[row]
        for row in range(len(codes) if sums.shape[1] else 0):
            for label in range(sums.shape[1] if codes[row] else 0):
                sums[np.uint64(first + codes[row]), label] += errors[row, label]
        first += data.sizes[node]
