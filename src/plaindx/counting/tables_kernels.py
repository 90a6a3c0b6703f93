"""Kernels of `tables`. A table's axes are: stratum (class, then parents), child's state, candidate's state."""

from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, popcount, subroutine
from plaindx.counting.tables_constants import BIT_STATES, CHI_SQUARE, INDEPENDENT, INFORMATION

_ROWS_PER_WORD = 0.45  # What one word of a bitset costs, in rows counted one by one.
_ROWS_PER_RANGE = 4.0  # The same for starting on the words of one class.


@kernel
def tally(states: Any, starts: Any, values: Any, sums: Any) -> None:
    """Add each patient's row of `values` into the slot of their state, for every finding.

    One column and two have loops of their own, since so short an inner loop would take half of the time.
    """
    for finding in range(len(states)):
        own, table = states[finding], sums[starts[finding] :]
        if values.shape[1] == 1:
            for row in range(len(own)):
                table[own[row], 0] += values[row, 0]
        elif values.shape[1] == 2:
            for row in range(len(own)):
                table[own[row], 0] += values[row, 0]
                table[own[row], 1] += values[row, 1]
        else:
            for row in range(len(own)):
                state = own[row]
                for column in range(values.shape[1]):
                    table[state, column] += values[row, column]


@kernel
def fill_index(data: Any, order: Any, in_class: Any, index: Any, nodes: Any, word: Any) -> None:
    """The bitsets of `nodes`. `order` lists the rows by class. `word` is room for a word per state."""
    for node in nodes:
        codes, first, size = data.codes[node], index.starts[node], data.sizes[node]
        if size > BIT_STATES:
            continue
        start = known = 0
        for label in range(len(in_class)):
            stop = start + in_class[label]
            for at in range(index.words[label], index.words[label + 1]):
                for state in range(size + 1):
                    word[state] = 0
                for bit in range(64 if stop - start > 64 else stop - start):
                    word[codes[np.uint64(order[np.uint64(start + bit)])]] |= np.uint64(1) << np.uint64(bit)
                for state in range(size):
                    index.bits[first + state, at] = word[state + 1]
                    index.by_class[first + state, label] += popcount(word[state + 1])
                    known += popcount(word[state + 1])
                start += 64
            start = stop
        index.complete[node] = known == len(codes)


@subroutine
def _set_keys(data: Any, family: Any, n_keys: int, keys: Any) -> None:
    """Each row's class and family states as one number. Rows that lack one of them share a key past the last."""
    classes = data.codes[0]
    unused = np.uint32(data.sizes[0] * n_keys)
    for row in range(len(keys)):
        keys[row] = classes[row] - 1
    for place in range(len(family) - 1, -1, -1):
        if family[place] >= 0:
            codes, size = data.codes[family[place]], np.uint32(data.sizes[family[place]])
            for row in range(len(keys)):
                key = np.uint32(keys[row] * size + codes[row] - np.uint32(1))
                keys[row] = unused if (codes[row] == 0) | (keys[row] == unused) else key


@subroutine
def _count_rows(keys: Any, codes: Any, width: int, n_cells: int, table: Any) -> None:
    for cell in range(n_cells + width):
        table[cell] = 0
    for row in range(len(keys)):
        table[np.uint64(keys[row]) * np.uint64(width) + np.uint64(codes[row])] += 1


@subroutine
def _set_masks(data: Any, index: Any, family: Any, masks: Any, totals: Any) -> None:
    """A bitset for each joint state of the family, and its rows in each class."""
    for key in range(len(masks)):
        mask, rest = masks[key], key
        for word in range(len(mask)):
            mask[word] = ~np.uint64(0)
        for node in family:
            if node >= 0:
                bits = index.bits[index.starts[node] + rest % data.sizes[node]]
                rest //= data.sizes[node]
                for word in range(len(mask)):
                    mask[word] &= bits[word]
        for label in range(data.sizes[0]):
            count = 0
            for at in range(index.words[label], index.words[label + 1]):
                count += popcount(mask[at])
            totals[label * len(masks) + key] = count


@subroutine
def _count_bits(index: Any, masks: Any, totals: Any, node: int, family_complete: bool, table: Any) -> None:
    """Where nothing is missing, the last state on that side follows by subtraction."""
    bits, words, first = index.bits, index.words, index.starts[node]
    size, n_keys = index.starts[node + 1] - first, len(masks)
    counted_states, counted_keys = size - index.complete[node], n_keys - family_complete
    for label in range(len(words) - 1):
        for state in range(counted_states):
            left = index.by_class[first + state, label]
            for key in range(counted_keys):
                count = 0
                if left and totals[label * n_keys + key]:
                    for at in range(words[label], words[label + 1]):
                        count += popcount(masks[np.uint64(key), at] & bits[np.uint64(first + state), at])
                table[(label * n_keys + key) * (size + 1) + state + 1] = count
                left -= count
            if family_complete:
                table[(label * n_keys + counted_keys) * (size + 1) + state + 1] = left
    if index.complete[node]:
        for key in range((len(words) - 1) * n_keys):
            left = totals[key]
            for state in range(1, size):
                left -= table[key * (size + 1) + state]
            table[key * (size + 1) + size] = left


@subroutine
def _chi_square(table: Any, n_strata: int, height: int, size: int, sums: Any) -> float:
    """Pearson's statistic as a normal deviate (Wilson and Hilferty). Empty rows and columns add no freedom."""
    statistic, freedom = 0.0, 0
    for stratum in range(n_strata):
        start, total, n_rows, n_columns, ratio = stratum * height * (size + 1), 0, 0, 0, 0.0
        for state in range(1, size + 1):
            count = 0
            for row in range(height):
                count += table[np.uint64(start + row * (size + 1) + state)]
            sums[state] = count
            total += count
            n_columns += count > 0
        if n_columns < 2:
            continue
        for row in range(height):
            in_row, squares = 0, 0.0
            for state in range(1, size + 1):
                count = table[np.uint64(start + row * (size + 1) + state)]
                in_row += count
                squares += float(count) * count / (sums[state] + (sums[state] == 0))
            if in_row:
                n_rows += 1
                ratio += squares / in_row
        statistic += (total - 1) * (ratio - 1)  # With N - 1 for N, small strata have the right mean.
        freedom += (n_rows - 1) * (n_columns - 1)
    if freedom == 0 or statistic <= 0:
        return -np.inf
    variance = 2 / (9 * freedom)
    return ((statistic / freedom) ** (1 / 3) - 1 + variance) / np.sqrt(variance)


@subroutine
def _log_score(table: Any, shape: Any, terms: Any, measure: int, sums: Any) -> tuple[float, float]:
    """What the candidate tells of the child, and the reverse. `terms` holds n log n, or log n! for K2."""
    n_strata, height, size = shape
    child_shift, shift = (0, 0) if measure == INFORMATION else (height - 1, size - 1)
    forward = backward = 0.0
    for stratum in range(n_strata):
        total, cells, rows, shifted_rows, columns, shifted_columns = 0, 0.0, 0.0, 0.0, 0.0, 0.0
        for row in range(stratum * height, (stratum + 1) * height):
            in_row = 0
            for state in range(1, size + 1):
                count = table[np.uint64(row * (size + 1) + state)]
                in_row += count
                sums[np.uint64(state)] += count
                cells += terms[np.uint64(count)]
            total += in_row
            rows += terms[np.uint64(in_row)]
            shifted_rows += terms[np.uint64(in_row + shift)] - terms[np.uint64(shift)]
        if total == 0:
            continue
        for state in range(1, size + 1):
            count = sums[np.uint64(state)]
            sums[np.uint64(state)] = 0
            columns += terms[np.uint64(count)]
            shifted_columns += terms[np.uint64(count + child_shift)] - terms[np.uint64(child_shift)]
        forward += cells - shifted_columns - rows + terms[total + child_shift] - terms[child_shift]
        backward += cells - shifted_rows - columns + terms[total + shift] - terms[shift]
    return forward, backward


@kernel
def score_additions(data: Any, index: Any, question: Any, tasks: Any, work: Any) -> None:
    """For each family in `tasks`, score each wanted candidate whose table fits, by bitsets where that is cheaper."""
    n_classes, n_rows = data.sizes[0], len(work.keys)
    cost = _ROWS_PER_WORD * index.bits.shape[1] + _ROWS_PER_RANGE * n_classes
    for task in tasks:
        family, n_keys, complete, indexed = question.families[task], np.int64(1), np.bool_(True), True
        for node in family:
            if node >= 0 and n_keys <= question.max_cells:
                n_keys *= data.sizes[node]
                complete &= index.complete[node]
                indexed &= data.sizes[node] <= BIT_STATES
        indexed &= bool(n_keys <= len(work.masks))
        masks, has_masks, has_keys = work.masks[:n_keys], False, False
        for node in range(1, len(data.sizes)):
            size = data.sizes[node]
            if not question.wanted[task, node] or n_classes * n_keys > question.max_cells // size:
                continue
            if indexed and size <= BIT_STATES and (n_keys - complete) * (size - index.complete[node]) * cost < n_rows:
                if not has_masks:
                    _set_masks(data, index, family, masks, work.totals)
                    has_masks = True
                _count_bits(index, masks, work.totals, node, complete, work.table)
            else:
                if not has_keys:
                    _set_keys(data, family, n_keys, work.keys)
                    has_keys = True
                _count_rows(work.keys, data.codes[node], size + 1, n_classes * n_keys * (size + 1), work.table)
            height = data.sizes[family[0]]
            n_strata = n_classes * n_keys // height
            if question.measure == CHI_SQUARE:
                forward = backward = _chi_square(work.table, n_strata, height, size, work.sums)
            else:
                shape = (n_strata, height, size)
                forward, backward = _log_score(work.table, shape, question.terms, question.measure, work.sums)
            question.scores[task, node] = forward
            if question.mirrored:
                question.scores[node, task] = backward


@kernel
def find_separators(data: Any, tests: Any, tasks: Any, work: Any, family: Any) -> None:
    """For each pair in `tasks`, note the first subset of its pool given which the two are independent.

    `family` is room for a subset and one node more.
    """
    for task in tasks:
        family[0], other = tests.pairs[task, 0], tests.pairs[task, 1]
        height, size = data.sizes[family[0]], data.sizes[other]
        for subset in range(len(tests.subsets)):
            n_keys = height
            for place in range(1, len(family)):
                family[place] = tests.pools[task, tests.subsets[subset, place - 1]]
                n_keys *= data.sizes[family[place]] if family[place] >= 0 and n_keys <= tests.max_cells else 0
            n_cells = data.sizes[0] * n_keys
            if n_keys == 0 or n_cells > tests.max_cells // size:
                continue
            _set_keys(data, family, n_keys, work.keys)
            _count_rows(work.keys, data.codes[other], size + 1, n_cells * (size + 1), work.table)
            if _chi_square(work.table, n_cells // height, height, size, work.sums) <= INDEPENDENT:
                tests.found[task] = subset
                break
