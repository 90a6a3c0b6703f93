"""Two ways to fill a `Tally`: summing a node's rows in the cells of a `Grid`, or sorting them by their codes."""

from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, popcount, prefetch, subroutine
from plaindx.trees.grid import Grid
from plaindx.trees.layout import Floats, Integers, Pool, Search, Tally

MOST_DIGIT_BITS = 11
_FEW_ROWS = 48
_AHEAD = 12  # How many rows ahead the processor is asked to start loading.
_LOW_HALF = 2**32 - 1
_ONE = np.uint64(1)


@kernel
def tally_grid(grid: Grid, search: Search, pool: Pool, tally: Tally, sums: Floats, marks: Any) -> None:
    """Tally each node of the search on all the grid's columns, in one pass over its rows.

    `sums` is room for a weight per cell, and `marks` for a bit per cell that is in use. Both are all zero between
    calls.
    """
    (cells, keys, owners), rows, weights = grid, pool.rows, pool.weights
    n_columns, n_words, size, pair = cells.shape[1], (len(keys) + 63) // 64, np.uint64(0), _ONE
    tally.starts[0] = 0
    for node in search.nodes:
        start, end = search.places[node]["start"], search.places[node]["end"]
        crowded = (end - start) * n_columns > 2 * len(keys)  # Then it is cheaper to mark the cells afterwards.
        for step in range(start, end):
            prefetch(cells, rows[np.uint32(step + _AHEAD * (step + _AHEAD < len(rows)))] * n_columns)
            row, weight = rows[step], weights[step]
            for column in range(n_columns):
                cell = np.uint64(cells[row, column])
                sums[cell] += weight
                if not crowded:
                    marks[cell >> np.uint64(6)] |= _ONE << (cell & np.uint64(63))
        for filled in range(len(keys) if crowded else 0):
            marks[filled >> 6] |= np.uint64(sums[filled] > 0) << np.uint64(filled & 63)
        for place in range(n_words):
            word, marks[place] = marks[place], 0
            while word:
                cell = np.uint64(64 * place + popcount(~word & (word - _ONE)))
                tally.keys[size], tally.weights[size], sums[cell] = keys[cell], sums[cell], 0
                word, size = word & (word - _ONE), size + _ONE
                tally.starts[pair + owners[cell]] = size
        pair += np.uint64(n_columns)


@kernel
def tally_by_sorting(
    codes: Any, columns: Integers, search: Search, pool: Pool, tally: Tally, spare: Integers, digits: Any
) -> None:
    """Tally each node of the search on these columns, with an entry for each of its rows.

    `spare` is room for the sort. It may share its memory with `tally.weights`, which are written last.
    """
    rows, classes, weights, keys, at, pair = pool.rows, pool.classes, pool.weights, tally.keys, np.uint32(0), 0
    for node in search.nodes:
        start = search.places[node]["start"]
        n_rows = np.uint32(search.places[node]["end"] - start)
        for column in columns:
            tally.starts[pair], all_bits = at, np.int64(0)
            for step in range(n_rows):
                code = np.int64(codes[np.uint32(column), rows[start + step]])
                keys[at + step], all_bits = code << 32 | (start + step), all_bits | code
            if n_rows <= _FEW_ROWS:
                _sort_by_counting_smaller(keys, spare, at, n_rows)
            else:
                _sort_by_digits(keys, spare, at, n_rows, all_bits, digits)
            for step in range(n_rows):
                key = spare[at + step]
                keys[at + step] = (key & ~_LOW_HALF) | classes[key & _LOW_HALF]
                tally.weights[at + step] = weights[key & _LOW_HALF]
            at, pair = np.uint32(at + n_rows), pair + 1
    tally.starts[pair] = at


@subroutine
def _sort_by_counting_smaller(keys: Integers, into: Integers, at: int, n_keys: int) -> None:
    """Sort a few distinct keys by counting those below each. That is quadratic, but runs as vector instructions."""
    for step in range(n_keys):
        key, smaller = keys[at + step], 0
        for other in range(n_keys):
            smaller += keys[at + other] < key
        into[at + smaller] = key


@subroutine
def _sort_by_digits(keys: Integers, into: Integers, at: int, n_keys: int, all_bits: Any, digits: Integers) -> None:
    """A radix sort on the codes, with about as many digit values as there are keys."""
    n_bits, widest = 1, 1
    while all_bits >> n_bits:
        n_bits += 1
    while widest < MOST_DIGIT_BITS and n_keys >> widest:
        widest += 1
    n_passes = (n_bits + widest - 1) // widest
    width = (n_bits + n_passes - 1) // n_passes
    for done in range(n_passes):
        if done % 2 == 0:
            _sort_by_digit(keys, into, at, n_keys, 32 + done * width, width, digits)
        else:
            _sort_by_digit(into, keys, at, n_keys, 32 + done * width, width, digits)
    if n_passes % 2 == 0:
        for step in range(n_keys):
            into[at + step] = keys[at + step]


@subroutine
def _sort_by_digit(
    keys: Integers, into: Integers, at: int, n_keys: int, shift: int, width: int, digits: Integers
) -> None:
    mask = (1 << width) - 1
    for digit in range(mask + 1):
        digits[digit] = 0
    for step in range(n_keys):
        digits[np.uint64(keys[at + step] >> shift & mask)] += 1
    total = np.int64(at)
    for digit in range(mask + 1):
        digits[digit], total = total, total + digits[digit]
    for step in range(n_keys):
        key = keys[at + step]
        slot = np.uint64(key >> shift & mask)
        place = digits[slot]
        digits[slot] = place + 1
        into[place] = key
