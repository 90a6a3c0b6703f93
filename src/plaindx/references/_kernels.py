"""The forest's kernels. A forest looks at a few random columns per node, so each tree grows whole in one call."""

from typing import Any

import numpy as np

from plaindx.counting.jit import inlined, kernel, popcount, subroutine

_ONE = np.uint64(1)


@kernel
def find_bins(numbers: Any, edges: Any, codes: Any) -> None:
    """Each number's code is how many of its column's 255 sorted edges lie below it. NaN counts as the middle edge."""
    for column in range(len(numbers)):
        for row in range(numbers.shape[1]):
            value, code = numbers[column, row], np.uint64(0)
            value = value if value == value else edges[column, 127]
            for bit in range(7, -1, -1):
                step = _ONE << np.uint64(bit)
                code += step * np.uint64(edges[column, code + step - _ONE] < value)
            codes[column, row] = code


@inlined
def _scrambled(word: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood): neighbouring words give unrelated random ones."""
    word = (word + _ONE) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@kernel
def grow(sample: Any, bags: Any, least: int, n_tried: int, grove: Any, work: Any) -> tuple[int, int]:
    """Fill the grove with a tree for each of the bags' keys. Returns how many nodes and votes that took."""
    nodes, votes, rows, totals = grove.nodes, grove.votes, work.rows, work.totals
    n_nodes = n_votes = 0
    for tree in range(len(bags.keys)):
        n_rows = 0
        for row in range(len(sample.y)):
            draw, times = _scrambled(bags.keys[tree] + bags.patients[row]), 0
            for bound in bags.bounds:
                times += draw >= bound
            rows[n_rows]["row"], rows[n_rows]["label"], rows[n_rows]["times"] = row, sample.y[row], times
            n_rows += times > 0
        for column in range(len(work.columns)):
            work.columns[column] = column
        at = grove.roots[tree] = n_nodes
        work.spans[at, 0], work.spans[at, 1], n_nodes = 0, n_rows, n_nodes + 1
        while at < n_nodes:
            node, start, end = nodes[at], work.spans[at, 0], work.spans[at, 1]
            own, weight, n_present = rows[start:end], 0, 0
            for label in range(len(totals)):
                totals[label] = 0
            for entry in own:
                n_present += totals[entry["label"]] == 0
                totals[entry["label"]] += entry["times"]
                weight += entry["times"]
            node["column"], node["n_votes"], best = -1, 0, 0.0
            key = _scrambled(~bags.keys[tree] + np.uint64(at - grove.roots[tree]))
            for step in range(len(work.columns) if n_present > 1 and weight >= 2 * least else 0):
                if step >= n_tried and best > 0:
                    break
                other = step + np.int64(_scrambled(key + np.uint64(step)) % np.uint64(len(work.columns) - step))
                work.columns[step], work.columns[other] = work.columns[other], work.columns[step]
                best = _try_column(sample, work.columns[step], own, weight, least, work, best, node)
            if best > 0:
                middle = start + _partition(sample.codes[node["column"]], work.words[start:end], own, node)
                work.spans[n_nodes, 0], work.spans[n_nodes, 1] = start, middle
                work.spans[n_nodes + 1, 0], work.spans[n_nodes + 1, 1] = middle, end
                node["first"], n_nodes = n_nodes, n_nodes + 2
            else:
                node["first"], node["n_votes"] = n_votes, n_present
                for label in range(len(totals)):
                    if totals[label]:
                        votes[n_votes]["label"], votes[n_votes]["share"] = label, totals[label] / weight
                        n_votes += 1
            at += 1
    return n_nodes, n_votes


@subroutine
def _try_column(
    sample: Any, column: int, rows: Any, weight: int, least: int, work: Any, best: float, node: Any
) -> float:
    """Make the column's best split the node's, if its Gini gain is above `best`. Returns the higher gain.

    An ordered column is cut between two codes. An unordered one has one level set against the rest.
    """
    codes, counts, marks, totals, lefts = sample.codes[column], work.counts, work.marks, work.totals, work.lefts
    for entry in rows:
        code = np.uint64(codes[entry["row"]])
        counts[code, entry["label"]] += entry["times"]
        marks[code >> np.uint64(6)] |= _ONE << (code & np.uint64(63))
    for label in range(len(totals)):
        lefts[label] = 0
    ordered, improved = np.int64(sample.ordered[column]), False
    for place in range(len(marks)):
        word, marks[place] = marks[place], 0
        while word:
            code = np.uint64(64 * place + popcount(~word & (word - _ONE)))
            word &= word - _ONE
            if improved and ordered:
                node["high"] = (node["high"] + code) // 2  # Halfway to the next value that a row here has.
            left = left_squares = right_squares = 0
            for label in range(len(totals)):
                here = lefts[label] = ordered * lefts[label] + counts[code, label]
                counts[code, label], there = 0, totals[label] - here
                left, left_squares, right_squares = (
                    left + here,
                    left_squares + here * here,
                    right_squares + there * there,
                )
            right = weight - left
            scaled = np.float64(left_squares * right + right_squares * left)
            improved = bool(scaled > best * (left * right)) and min(left, right) >= least
            if improved:
                best = scaled / (left * right)
                node["column"], node["low"], node["high"] = column, 0 if ordered else np.int64(code), code
    return best


@subroutine
def _partition(codes: Any, words: Any, rows: Any, node: Any) -> np.int64:
    """Move the rows that go to the node's first child to the front, and count them. `words` is a view of `rows`."""
    count, low, high = np.uint64(0), node["low"], node["high"]
    for step in range(len(rows)):
        code = codes[rows[step]["row"]]
        words[step], words[count] = words[count], words[step]
        count += np.uint64((low <= code) & (code <= high))
    return np.int64(count)


@kernel
def vote(codes: Any, grove: Any, sums: Any, at: Any, moving: Any) -> None:
    """Add each tree's leaf to each row's sums. `at` and `moving` are room for a number per row.

    All rows take one step before any takes the next, so that the processor can work on several at once.
    """
    nodes, votes = grove.nodes, grove.votes
    for root in grove.roots:
        for row in range(len(sums)):
            at[row], moving[row] = root, row
        n_moving = len(sums) if nodes[root]["column"] >= 0 else 0
        while n_moving:
            rows, n_moving = moving[:n_moving], 0
            for row in rows:
                node = nodes[at[row]]
                code = codes[np.uint32(node["column"]), row]
                at[row] = node["first"] + ((code < node["low"]) | (code > node["high"]))
                moving[n_moving] = row
                n_moving += nodes[at[row]]["column"] >= 0
        for row in range(len(sums)):
            leaf = nodes[at[row]]
            for place in range(leaf["first"], leaf["first"] + leaf["n_votes"]):
                sums[row, votes[place]["label"]] += votes[place]["share"]
