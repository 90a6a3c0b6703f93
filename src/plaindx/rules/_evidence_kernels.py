"""Each rule tested against the rules with one antecedent item fewer, and against the base rate.

Each test has a table of four counts for each site. Among the `total` patients that it looks at, `drawn` meet the
antecedent, `marked` have the consequent, and `hits` do both. `known` lists the log factorials of small numbers.
"""

import math
from typing import Any

import numpy as np

from plaindx.counting.jit import inlined, kernel, popcount, subroutine

_NEGLIGIBLE = 1e-13
_HIGHEST_ODDS = 1e9
# A sum of hypergeometric counts is distributed as a sum of independent yes-or-no trials. No value of such a sum has a
# probability above this constant divided by its standard deviation.
_PEAK = 0.4689


@inlined
def _log_factorial(known: Any, n: int) -> float:
    return known[n] if n < len(known) else math.lgamma(n + 1.0)


@subroutine
def _log_chance(known: Any, hits: int, drawn: int, marked: int, total: int) -> float:
    """The hypergeometric probability of `hits`."""
    margins = _log_factorial(known, drawn) + _log_factorial(known, total - drawn) - _log_factorial(known, total)
    margins += _log_factorial(known, marked) + _log_factorial(known, total - marked)
    cells = _log_factorial(known, hits) + _log_factorial(known, drawn - hits) + _log_factorial(known, marked - hits)
    return margins - cells - _log_factorial(known, total - drawn - marked + hits)


@subroutine
def _step(hits: int, drawn: int, marked: int, total: int) -> float:
    """P(hits + 1) / P(hits). It is 0 at the most hits that are possible, and infinite just below the fewest."""
    return (drawn - hits + 0.0) * (marked - hits) / ((hits + 1.0) * (total - drawn - marked + hits + 1))


@subroutine
def _fisher(known: Any, hits: int, drawn: int, marked: int, total: int) -> float:
    """Log of the one-sided p-value, for more hits than expected."""
    term, tail, more = 1.0, 1.0, hits
    while term > _NEGLIGIBLE * tail:
        term *= _step(more, drawn, marked, total)
        tail += term
        more += 1
    return _log_chance(known, hits, drawn, marked, total) + math.log(tail)


@subroutine
def _tilted(known: Any, hits: int, drawn: int, marked: int, total: int, odds: float) -> tuple[float, float]:
    """For hypergeometric X: log E[odds^(X - hits)], and the variance of X when it is weighted by odds^X."""
    mode = hits
    while odds * _step(mode, drawn, marked, total) > 1:
        mode += 1
    while odds * _step(mode - 1, drawn, marked, total) < 1:
        mode -= 1
    mass, first, second = 1.0, 0.0, 0.0
    for side in range(-1, 2, 2):
        term, shift = 1.0, 0
        while term > _NEGLIGIBLE:
            ratio = odds * _step(mode + shift - (side < 0), drawn, marked, total)
            term, shift = term * ratio if side > 0 else term / ratio, shift + side
            mass, first, second = mass + term, first + term * shift, second + term * shift * shift
    log_mean = _log_chance(known, mode, drawn, marked, total) + (mode - hits) * math.log(odds) + math.log(mass)
    return log_mean, second / mass - (first / mass) ** 2


@inlined
def _table(tables: Any, test: int, site: int) -> tuple[int, int, int, int]:
    """Hits, drawn, marked and total. The first two are the same in all of a rule's tests, so only test 0 has them."""
    return tables[0, site, 0], tables[0, site, 1], tables[test, site, 2], tables[test, site, 3]


@subroutine
def _log_p(known: Any, tables: Any, test: int) -> float:
    """The log p-value of one test: Fisher's for one site, and for several an upper bound on that of the summed hits.

    The bound is Chernoff's, with the counts weighted (tilted) by the Mantel-Haenszel odds ratio. `_PEAK` then bounds
    the tail of the weighted sum, which tightens it.
    """
    agree, differ = 0.0, 0.0
    for site in range(tables.shape[1]):
        hits, drawn, marked, total = _table(tables, test, site)
        if tables.shape[1] == 1:
            return _fisher(known, hits, drawn, marked, total) if hits * total > drawn * marked else 0.0
        if total:
            agree += hits * (total - drawn - marked + hits) / total
            differ += (drawn - hits) * (marked - hits) / total
    if agree <= differ:
        return 0.0
    odds, bound, variance = agree / differ if differ else _HIGHEST_ODDS, 0.0, 0.0
    for site in range(tables.shape[1]):
        hits, drawn, marked, total = _table(tables, test, site)
        if 0 < drawn < total and 0 < marked < total:
            log_mean, spread = _tilted(known, hits, drawn, marked, total, odds)
            bound, variance = bound + log_mean, variance + spread
    width = math.sqrt(variance) * (1 - 1 / odds)
    return bound + math.log(_PEAK / width) if width > _PEAK else bound


@inlined
def _meet(bits: Any, antecedents: Any, rule: int, skipped: int, into: Any, row: int) -> None:
    """Write into a row of `into` the patients who have every item of an antecedent but that in place `skipped`."""
    started = False
    for place in range(antecedents.shape[1]):
        item = antecedents[rule, place]
        if item >= 0 and place != skipped:
            kept = np.uint64(0) if started else ~np.uint64(0)
            for word in range(bits.shape[1]):
                into[row, word] = (into[row, word] | kept) & bits[item, word]
            started = True


@inlined
def _count(work: Any, test: int, masks: Any, mask: int, starts: Any, column: int) -> int:
    """Count a test's patients within a mask into a column of its tables, and return the sum over sites."""
    total = 0
    for site in range(len(starts) - 1):
        count = 0
        for word in range(starts[site], starts[site + 1]):
            count += popcount(work.sets[test, word] & masks[mask, word])
        work.tables[test, site, column] = count
        total += count
    return total


@kernel
def log_p_values(sample: Any, antecedents: Any, consequents: Any, work: Any, log_p: Any) -> None:
    """Write into `log_p` each rule's largest log p-value, or infinity if on pooled counts it fails to beat a rival.

    Test 0 is against the base rate, and test t against the rule without its t-th item from the end. Consecutive rules
    with the same antecedent reuse its bitsets in `work.sets`. They also reuse `work.totals`, if their consequents need
    the same columns to be recorded.
    """
    tables, built = work.tables, 0
    for rule in range(len(antecedents)):
        length, outcome = 0, consequents[rule]
        for place in range(antecedents.shape[1]):
            length += antecedents[rule, place] >= 0
            built = built if rule and antecedents[rule, place] == antecedents[rule - 1, place] else 0
        n_tests, needed, count = length + 1 if length > 1 else 1, sample.needs[outcome], 0
        for test in range(n_tests):
            if test == built:
                _meet(sample.bits, antecedents, rule, length - test, work.sets, test)
                built, work.needed[test] = built + 1, -1
            if work.needed[test] != needed:
                work.totals[test] = _count(work, test, sample.recorded, needed, sample.starts, 3 if test else 1)
                work.needed[test] = needed
            marked, total = (
                _count(work, test, sample.outcomes, outcome, sample.starts, 2 if test else 0),
                work.totals[test],
            )
            if test == 0:
                count, marked, total = marked, 0, 0
                for site in range(tables.shape[1]):
                    tables[0, site, 2], tables[0, site, 3] = (
                        sample.base[outcome, site, 0],
                        sample.base[outcome, site, 1],
                    )
                    marked, total = marked + tables[0, site, 2], total + tables[0, site, 3]
            if count * total <= work.totals[0] * marked:
                n_tests = 0
                break
        largest = -np.inf if n_tests else np.inf
        for test in range(n_tests):
            value = _log_p(sample.log_factorials, tables, test)
            largest = value if value > largest else largest
        log_p[rule] = largest
