"""The loops of `ranks`. Adding 0.0 turns -0.0 into 0.0, so that equal numbers have equal bits."""

import numpy as np
from numpy.typing import NDArray

from plaindx.counting.jit import kernel

Floats = NDArray[np.float64]
Ranks = NDArray[np.uint32]

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def number_by_first_sight(numbers: Floats, slots: NDArray[np.uint16], distinct: Floats, ranks: Ranks) -> int:
    """Count the distinct values, listing them from place 1. Returns -1 once `distinct` is full."""
    mask, count = np.uint64(len(slots) - 1), 0
    for row in range(len(numbers)):
        number = numbers[row] + 0.0
        if number != number:
            ranks[row] = 0
            continue
        bits = np.float64(number).view(np.uint64)
        slot = (((bits ^ (bits >> np.uint64(32))) * _SCATTER) >> np.uint64(40)) & mask
        while slots[slot] != 0 and distinct[slots[slot]] != number:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] == 0:
            count += 1
            if count == len(distinct):
                return -1
            slots[slot], distinct[count] = count, number
        ranks[row] = slots[slot]
    return count


@kernel
def renumber(order: NDArray[np.intp], spare: NDArray[np.uint16], ranks: Ranks) -> None:
    spare[0] = 0
    for place in range(len(order)):
        spare[order[place] + 1] = place + 1
    for row in range(len(ranks)):
        ranks[row] = spare[ranks[row]]


@kernel
def pack(numbers: Floats, row_mask: int, words: NDArray[np.int64]) -> int:
    """A word per known number, which sorts as the number does and ends in its row."""
    count = 0
    for row in range(len(numbers)):
        bits = np.float64(numbers[row] + 0.0).view(np.int64)
        words[count] = ((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~row_mask) | row
        count += numbers[row] == numbers[row]
    return count


@kernel
def rank_sorted(rows: NDArray[np.int64], values: Floats, ranks: Ranks) -> int:
    """Moves the distinct values to the front, and counts them."""
    count, previous = 0, np.nan
    for place in range(len(rows)):
        count += values[place] != previous
        previous = values[place] + 0.0
        values[count - 1] = previous
        ranks[rows[place]] = count
    return count
