"""A BIF file becomes the nodes, parents and tables of a network."""

import gzip
import math
import zlib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plaindx.bayes.bif.names import original_node
from plaindx.bayes.bif.syntax import BifError, Entry, Parser, Probability, Variable
from plaindx.cohort.columns import MAX_STATES
from plaindx.cohort.feature import Feature
from plaindx.errors import PlaindxError, suggest
from plaindx.text import decode

Table = NDArray[np.float64]
Parts = tuple[tuple[Feature, ...], tuple[tuple[int, ...], ...], tuple[Table, ...]]

MAX_BYTES = 2**28
MAX_CELLS = 2**25  # A `default` entry lets a few bytes ask for a table of any size.
_MOST_PARENTS = 30
_ROUNDING = 0.0101  # How far from 1 a row may sum, so that three probabilities of 0.33 are accepted.


def read_bif(path: Path) -> Parts:
    try:
        data = _unpacked(path)
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        return _parts(*Parser(text).blocks())
    except BifError as error:
        line = text.count("\n", 0, error.position) + 1
        raise PlaindxError(f"{path}, line {line}: {str(error).rstrip('.')}.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise PlaindxError(f"{path} is a damaged gzip file. Copy or download it again.") from None
    except OSError as error:
        raise PlaindxError(f"Cannot read {path}: {error.strerror}.") from None
    except PlaindxError as error:
        raise PlaindxError(f"{path}: {error}") from None


def _unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise PlaindxError(f"it holds more than {MAX_BYTES:,} bytes of text, which is the limit for a BIF file.")
    return data


def _parts(variables: list[Variable], blocks: list[Probability]) -> Parts:
    nodes = _nodes(variables)
    places = {variable.name: place for place, variable in enumerate(variables)}
    by_node = _blocks_by_node(variables, blocks, places)
    parents = tuple(tuple(places[name] for name in block.parents) for block in by_node)
    _check_graph(variables, by_node, parents)
    tables = []
    for place, block in enumerate(by_node):
        family = (*parents[place], place)
        table = _table(block, [variables[member] for member in family])
        tables.append(_normalised(block, table[tuple(slice(nodes[member].n_states) for member in family)]))
    return nodes, parents, tuple(tables)


def _nodes(variables: list[Variable]) -> tuple[Feature, ...]:
    if not variables:
        raise BifError(0, "the file declares no variable")
    nodes: dict[str, Feature] = {}
    declared = set()
    for variable in variables:
        try:
            node = original_node(variable.properties, variable.states) or Feature(variable.name, tuple(variable.states))
        except ValueError:
            reason = f"the plaindx property of {variable.name!r} does not describe its states. Remove that property"
            raise BifError(variable.position, reason) from None
        if variable.name in declared or node.name in nodes:
            raise BifError(variable.position, f"{variable.name!r} is declared twice")
        if node.n_states > MAX_STATES:
            raise BifError(variable.position, f"{variable.name!r} has more than the limit of {MAX_STATES:,} states")
        declared.add(variable.name)
        nodes[node.name] = node
    return tuple(nodes.values())


def _blocks_by_node(variables: list[Variable], blocks: list[Probability], places: dict[str, int]) -> list[Probability]:
    by_name: dict[str, Probability] = {}
    for block in blocks:
        family = [block.name, *block.parents]
        for name in family:
            if name not in places:
                raise BifError(block.position, f"{name!r} is not a declared variable. {suggest(name, places)}")
        if len(set(family)) < len(family):
            raise BifError(block.position, "a variable is named twice here. Name each once")
        if by_name.setdefault(block.name, block) is not block:
            raise BifError(block.position, f"{block.name!r} has a second probability block. Keep one")
    for variable in variables:
        if variable.name not in by_name:
            raise BifError(variable.position, f"{variable.name!r} has no probability block")
    return [by_name[variable.name] for variable in variables]


def _check_graph(variables: list[Variable], blocks: list[Probability], parents: tuple[tuple[int, ...], ...]) -> None:
    cells = 0
    for place, block in enumerate(blocks):
        if len(block.parents) > _MOST_PARENTS:
            raise BifError(block.position, f"{block.name!r} has more than the limit of {_MOST_PARENTS} parents")
        cells += math.prod(len(variables[member].states) for member in (*parents[place], place))
        if cells > MAX_CELLS:
            reason = f"with that of {block.name!r} the tables have {cells:,} cells, and the limit is {MAX_CELLS:,}"
            raise BifError(block.position, reason)
    try:
        TopologicalSorter(dict(enumerate(parents))).prepare()
    except CycleError as error:
        cycle = [blocks[place] for place in error.args[1]]
        reason = f"the arcs form a cycle: {' -> '.join(block.name for block in cycle)}. Remove one of them"
        raise BifError(max(block.position for block in cycle), reason) from None


def _table(block: Probability, family: list[Variable]) -> Table:
    """A node's table, from its block. A `default` entry fills the rows that no other entry gives."""
    table = np.full([len(member.states) for member in family], np.nan)
    default = np.full(table.shape[-1], np.nan)
    places = [{state: place for place, state in enumerate(member.states)} for member in family[:-1]]
    for entry in block.entries:
        target = default if entry.kind == "default" else table if entry.kind == "table" else table[_row(entry, places)]
        if not np.isnan(target).all():
            raise BifError(entry.position, "these probabilities were already given. Give them once")
        target[...] = _values(entry, target.shape)
    np.copyto(table, default, where=np.isnan(table))
    if (absent := np.isnan(table)).any():
        first = np.unravel_index(absent.argmax(), table.shape)
        given = ", ".join(member.states[state] for member, state in zip(family[:-1], first, strict=False))
        raise BifError(block.position, f"{block.name!r} has no probabilities" + (given and f" for ({given})"))
    return table


def _row(entry: Entry, places: list[dict[str, int]]) -> tuple[int, ...]:
    if len(entry.given) != len(places):
        raise BifError(entry.position, f"expected {len(places)} states of parents, but found {len(entry.given)}")
    for state, known in zip(entry.given, places, strict=True):
        if state not in known:
            raise BifError(entry.position, f"{state!r} is not a state of its parent. {suggest(state, known)}")
    return tuple(known[state] for state, known in zip(entry.given, places, strict=True))


def _values(entry: Entry, shape: tuple[int, ...]) -> Table:
    """An entry's probabilities in this shape. In the file the node's state runs slowest, its last parent's fastest."""
    if len(entry.values) != math.prod(shape):
        raise BifError(entry.position, f"expected {math.prod(shape):,} probabilities, but found {len(entry.values):,}")
    if not all(0 <= value <= 1 + _ROUNDING for value in entry.values):
        raise BifError(entry.position, "a probability must lie between 0 and 1")
    rows = np.array(entry.values).reshape(shape[-1], -1).T
    totals = rows.sum(axis=1)
    if abs((worst := totals[np.abs(totals - 1).argmax()]) - 1) > _ROUNDING:
        raise BifError(entry.position, f"the probabilities of the node's states sum to {worst:.6g}, not 1")
    return rows.reshape(shape)


def _normalised(block: Probability, table: Table) -> Table:
    """Rows that were rounded are scaled to sum to 1. Others keep every bit, so that a saved network loads equal."""
    totals = table.sum(axis=-1, keepdims=True)
    if totals.min() < 1 - _ROUNDING:
        raise BifError(block.position, f"the added state of {block.name!r} must keep probability zero")
    return table / np.where(np.abs(totals - 1) > 1e-12, totals, 1)
