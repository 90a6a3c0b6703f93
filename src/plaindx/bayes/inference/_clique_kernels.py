"""Kernels that sum out one patient's hidden nodes, a connected component at a time.

A component's moral graph is triangulated by eliminating nodes. Each step gives a clique, whose message goes to the
clique of the first of its other nodes to be eliminated. The last message is over the queried node alone.
The message of step s is factor `len(graph.nodes) + s`.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from plaindx.bayes.inference.records import BARREN, HIDDEN, MOST_AXES, SUMMED, Batch, Graph, Scratch
from plaindx.counting.jit import kernel, subroutine

Cells = NDArray[np.float64]

_ONE = np.uint64(1)
_ELIMINATED, _CROWDED = 2**62, 2**61  # Scores of a node that is gone, and of one that is to go last.
_FEW_CELLS = 2000  # Below so many cells per clique, trying another order of elimination costs more than it saves.


@kernel
def sum_hidden(
    graph: Graph, cells: Cells, batch: Batch, scratch: Scratch, free: int, max_cells: float
) -> tuple[int, float, float]:
    """Sum out each patient's hidden nodes, and multiply the result into their row of `batch.joint`.

    Messages are written to `cells[free:]`. The kernel stops at a component whose messages do not fit there, or whose
    cliques have over `max_cells` cells. It returns that patient, the length that `cells` needs, and the cliques' cells,
    and another call goes on from there. The patient is -1 once all is done.
    """
    for patient in range(len(batch.joint)):
        for seed in range(len(graph.nodes)):
            if batch.roles[seed, patient] != HIDDEN:
                continue
            n_members, n_tables = _gather(graph, batch, scratch, patient, seed)
            if n_tables == 0:
                continue
            room, total = _plan(graph, scratch, n_members, n_tables, free)
            fits = total <= max_cells and room <= len(cells)
            for step in range(n_members if fits else 0):
                message = graph.factors[len(graph.nodes) + step]
                _send(graph, cells, scratch, message, _align(graph, scratch, message), batch.in_logs)
            for member in scratch.members[:n_members]:
                graph.nodes[member]["place"] = -1
                batch.roles[member, patient] = SUMMED if fits else HIDDEN
            if not fits:
                return patient, room, total
            last = graph.factors[len(graph.nodes) + n_members - 1]
            for k in range(graph.width):
                value = cells[last["at"] + k * last["wide"]]
                batch.joint[patient, k] = _times(batch.joint[patient, k], value, batch.in_logs)
    return -1, 0.0, 0.0


@subroutine
def _gather(graph: Graph, batch: Batch, scratch: Scratch, patient: int, seed: int) -> tuple[int, int]:
    """List in `scratch` the hidden nodes that tables connect with `seed`, and those tables. Returns both numbers.

    The number of tables is given as 0 if none of them is vital, since the component then changes nothing.
    """
    nodes, members, roles = graph.nodes, scratch.members, batch.roles
    members[0], nodes[seed]["place"] = seed, 0
    done, n_members, n_tables, vital = 0, 1, 0, 0
    while done < n_members:
        roles[members[done], patient] = SUMMED
        for user in range(nodes[members[done]]["first"], nodes[members[done]]["last"]):
            table = graph.users[user]
            if roles[table, patient] == BARREN:
                continue
            factor = graph.factors[table]
            at, listed = factor["start"], False
            for axis in range(factor["first"], factor["last"]):
                other = graph.axes[axis]["node"]
                if batch.states[other, patient]:
                    at += (batch.states[other, patient] - 1) * graph.axes[axis]["stride"]
                elif nodes[other]["place"] < 0:
                    members[n_members], nodes[other]["place"] = other, n_members
                    n_members += 1
                else:
                    listed |= nodes[other]["place"] < done
            if not listed:
                factor["at"], scratch.tables[n_tables] = at, table
                n_tables += 1
                vital |= factor["vital"]
        done += 1
    for place in range(0 if vital else n_members):
        nodes[members[place]]["place"] = -1
    return n_members, n_tables * vital


@subroutine
def _plan(graph: Graph, scratch: Scratch, n_members: int, n_tables: int, free: int) -> tuple[float, float]:
    """Lay out a component's clique tree, and return what `_join` does.

    Nodes are first eliminated by the least weight of their clique. If that tree is large, they are eliminated by the
    fewest links added instead. If that gives a larger tree still, a third attempt builds the first again.
    """
    room = total = by_weight = np.inf
    for attempt in range(3):
        _moralise(graph, scratch, n_members, n_tables)
        room = total = np.inf
        if _triangulate(graph, scratch, n_members, attempt == 1):
            room, total = _join(graph, scratch, n_members, n_tables, free)
        if total <= (by_weight if attempt else _FEW_CELLS * n_members):
            break
        by_weight = total
    return room, total


@subroutine
def _moralise(graph: Graph, scratch: Scratch, n_members: int, n_tables: int) -> None:
    """Link the members that share a table. A member's cost is the weight of itself and its neighbours."""
    links, costs = scratch.links, scratch.costs
    for place in range(n_members):
        costs[place] = 0
        for word in range((n_members + 63) >> 6):
            links[place, word] = 0
    for table in range(n_tables):
        factor = graph.factors[scratch.tables[table]]
        for axis in range(factor["first"], factor["last"]):
            place = graph.nodes[graph.axes[axis]["node"]]["place"]
            for other_axis in range(factor["first"], factor["last"] if place >= 0 else 0):
                other = graph.nodes[graph.axes[other_axis]["node"]]
                if other["place"] >= 0:
                    _link(links, costs, place, other)


@subroutine
def _link(links: NDArray[np.uint64], costs: NDArray[np.int64], place: int, other: Any) -> None:
    word, bit = other["place"] >> 6, _ONE << np.uint64(other["place"] & 63)
    costs[place] += 0 if links[place, word] & bit else other["weight"]
    links[place, word] |= bit


@subroutine
def _triangulate(graph: Graph, scratch: Scratch, n_members: int, by_fill: bool) -> bool:
    """Eliminate the member of least score, again and again. Fails at a clique of too many axes.

    Each message gets its axes, and before them that of the node which it sums out.
    """
    nodes, axes, links, costs = graph.nodes, graph.axes, scratch.links, scratch.costs
    scores, end = scratch.scores, graph.factors[len(nodes) - 1]["last"]
    for place in range(n_members):
        scores[place] = costs[place] + (_fill(graph, scratch, place, n_members) if by_fill else 0)
    for step in range(n_members):
        best: Any = np.int64(0)  # Not a literal, for which Numba may compile `_list_neighbours` again.
        least = _ELIMINATED
        for place in range(n_members):
            if scores[place] < least:
                best, least = place, scores[place]
        count = _list_neighbours(links, best, n_members, scratch.neighbours)
        if count == MOST_AXES:
            return False
        node, message = nodes[scratch.members[best]], graph.factors[len(nodes) + step]
        node["step"], node["head"], scores[best] = step, -1, _ELIMINATED
        axes[end]["node"] = scratch.members[best]
        first, end = end + 1, end + 1 + count
        message["first"], message["last"], message["wide"] = first, end, 0
        for turn in range(count):
            place = scratch.neighbours[turn]
            axes[first + turn]["node"] = scratch.members[place]
            links[place, best >> 6] ^= _ONE << np.uint64(best & 63)
            costs[place] -= node["weight"]
            for other in range(count):
                _link(links, costs, place, nodes[scratch.members[scratch.neighbours[other]]])
        for axis in range(first, end):
            place = nodes[axes[axis]["node"]]["place"]
            scores[place] = costs[place] + (_fill(graph, scratch, place, n_members) if by_fill else 0)
    return True


@subroutine
def _list_neighbours(links: NDArray[np.uint64], place: int, n_members: int, neighbours: NDArray[np.int64]) -> int:
    """Returns how many there are, but stops at `MOST_AXES`."""
    count = 0
    for word in range((n_members + 63) >> 6):
        bits = links[place, word]
        while bits and count < MOST_AXES:
            neighbours[count] = 64 * word + np.int64(trailing_zeros(bits))  # type: ignore[call-arg]
            count += neighbours[count] != place
            bits &= bits - _ONE
    return count


@subroutine
def _fill(graph: Graph, scratch: Scratch, place: int, n_members: int) -> int:
    """Over the links that eliminating a member would add, the sum of size × size, scaled to outrank any cost."""
    count, total = _list_neighbours(scratch.links, place, n_members, scratch.neighbours), 0
    if count == MOST_AXES:
        return _CROWDED
    for turn in range(count):
        a = scratch.neighbours[turn]
        for other in range(turn):
            b = scratch.neighbours[other]
            if not scratch.links[a, b >> 6] >> np.uint64(b & 63) & _ONE:
                total += graph.nodes[scratch.members[a]]["size"] * graph.nodes[scratch.members[b]]["size"]
    return total << 20 if total < 2**40 else _CROWDED


@subroutine
def _join(graph: Graph, scratch: Scratch, n_members: int, n_tables: int, free: int) -> tuple[float, float]:
    """Hand each factor to its clique, and lay out the messages. Returns where they end, and the cliques' cells."""
    nodes, axes, factors = graph.nodes, graph.axes, graph.factors
    room, total = float(free), 0.0
    for turn in range(n_tables + n_members):
        index = scratch.tables[turn] if turn < n_tables else len(nodes) + turn - n_tables
        factor, first, step = factors[index], -1, n_members
        if turn >= n_tables:
            size = float(graph.width if factor["wide"] else 1)
            for axis in range(factor["first"], factor["last"]):
                axes[axis]["stride"] = size
                size *= nodes[axes[axis]["node"]]["size"]
            factor["at"] = room
            room += size
            total += size * nodes[axes[factor["first"] - 1]["node"]]["size"]
        for axis in range(factor["first"], factor["last"]):
            node = nodes[axes[axis]["node"]]
            if node["place"] >= 0 and node["step"] < step:
                first, step = axes[axis]["node"], node["step"]
        if first >= 0:
            factor["next"], nodes[first]["head"] = nodes[first]["head"], index
            factors[len(nodes) + step]["wide"] |= factor["wide"]
    return room, total


@subroutine
def _align(graph: Graph, scratch: Scratch, message: Any) -> tuple[int, int]:
    """Give each factor of a message's clique a cursor, and a stride along each axis of the clique.

    The factors that are not wide come first. Returns their number, and that of all. Two more cursors point at the ones
    that begin `cells`, so that `_send` can treat one or two wide factors as three.
    """
    nodes, axes, first = graph.nodes, graph.axes, message["first"] - 1
    for axis in range(first, message["last"]):
        nodes[axes[axis]["node"]]["axis"] = axis - first
        scratch.digits[axis - first] = 0
    count = n_narrow = 0
    for wide in range(2):
        index, n_narrow = nodes[axes[first]["node"]]["head"], count
        while index >= 0:
            factor = graph.factors[index]
            if factor["wide"] == wide:
                scratch.cursors[count] = factor["at"]
                for axis in range(message["last"] - first):
                    scratch.strides[count, axis] = 0
                for axis in range(factor["first"], factor["last"]):
                    node = nodes[axes[axis]["node"]]
                    if node["place"] >= 0:
                        scratch.strides[count, node["axis"]] = axes[axis]["stride"]
                count += 1
            index = factor["next"]
    scratch.cursors[count] = scratch.cursors[count + 1] = scratch.strides[count, 0] = scratch.strides[count + 1, 0] = 0
    return n_narrow, count


@subroutine
def _send(graph: Graph, cells: Cells, scratch: Scratch, message: Any, counts: tuple[int, int], in_logs: bool) -> None:
    """The product of a clique's factors, summed over its first node. The clique's own table is never stored."""
    cursors, strides, digits, term = scratch.cursors, scratch.strides, scratch.digits, scratch.term
    (n_narrow, count), first, out = counts, message["first"] - 1, np.uint64(message["at"])
    n_axes, n_states = message["last"] - first, graph.nodes[graph.axes[first]["node"]]["size"]
    width = np.uint64(graph.width if message["wide"] else 1)
    zero, one = (-np.inf, 0.0) if in_logs else (0.0, 1.0)
    axis = 0
    while axis < n_axes:
        for k in range(width):
            cells[out + k] = zero
        for state in range(n_states):
            scale = one
            for factor in range(n_narrow):
                scale = _times(scale, cells[_cell(cursors, strides, factor, state)], in_logs)
            if n_narrow == count:
                cells[out] = _plus(cells[out], scale, in_logs)
            elif scale == zero:
                continue
            elif count - n_narrow <= 3 and not in_logs:
                a = _cell(cursors, strides, n_narrow, state)
                b = _cell(cursors, strides, n_narrow + 1, state)
                c = _cell(cursors, strides, n_narrow + 2, state)
                for k in range(width):
                    cells[out + k] += (scale * cells[a + k]) * (cells[b + k] * cells[c + k])
            else:
                for k in range(width):
                    term[k] = scale
                for factor in range(n_narrow, count):
                    a = _cell(cursors, strides, factor, state)
                    for k in range(width):
                        term[k] = _times(term[k], cells[a + k], in_logs)
                for k in range(width):
                    cells[out + k] = _plus(cells[out + k], term[k], in_logs)
        out += width
        axis = 1
        while axis < n_axes:
            size = graph.nodes[graph.axes[first + axis]["node"]]["size"]
            move = 1 if digits[axis] + 1 < size else 1 - size
            digits[axis] += move
            for factor in range(count):
                cursors[factor] += move * strides[factor, axis]
            if move == 1:
                break
            axis += 1


@subroutine
def _cell(cursors: NDArray[np.int64], strides: NDArray[np.int64], factor: int, state: int) -> np.uint64:
    """Where a factor's cell for this state is. The result is unsigned, so Numba does not test for a negative index."""
    return np.uint64(cursors[np.uint64(factor)] + state * strides[np.uint64(factor), 0])


@subroutine
def _times(a: float, b: float, in_logs: bool) -> float:
    return a + b if in_logs else a * b


@subroutine
def _plus(a: float, b: float, in_logs: bool) -> float:
    if not in_logs:
        return a + b
    high, low = (a, b) if a > b else (b, a)
    return high if low == -np.inf else high + math.log1p(math.exp(low - high))
