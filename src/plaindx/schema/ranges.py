"""Which numbers can be right, and which are usual, judged from a column's training values."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plaindx.schema.extremes import end_of_tail, missing_codes, usual_ends
from plaindx.schema.frames import Numbers
from plaindx.schema.measures import may_be_negative, measure_of
from plaindx.schema.record import Bounds, ColumnRecord

_FEWEST = 20  # Fewer values say too little about the next patient's.
_SAMPLE = 20_000
_HIGH_CODES, _LOW_CODES = (999.0, 9999.0, 99999.0), (-1.0, -9.0, -99.0, -999.0, -9999.0)


def with_ranges(record: ColumnRecord, numbers: Numbers) -> ColumnRecord:
    """A number's record with what its training values say of the next patient's. A declared range stays."""
    body = _body(record.name, numbers)
    plausible, usual = _ranges(record.name, body)
    if record.plausible and usual:
        usual = max(usual[0], record.plausible[0]), min(usual[1], record.plausible[1])
    record = replace(record, usual=usual, typical=_typical(record.name, body) if usual else None)
    if record.plausible or not (plausible and usual):
        return replace(record, plausible=record.plausible or plausible)
    suspect = suspect_codes(record.name, plausible, body[0], body[-1])
    # Zero is no surprise if the lowest values already trail off toward it.
    is_zero_odd = plausible[0] < 0 < body[:10][-1] / 3 < body[0] and not may_be_negative(record.name)
    return replace(record, plausible=plausible, suspect=suspect + (0.0,) * bool(is_zero_odd))


def _typical(name: str, body: Numbers) -> float | None:
    """The geometric mean of a measurement whose common units lie further apart than its patients do."""
    if not (factors := measure_of(name).factors) or body[0] < 0:
        return None
    logs = np.log(body[body > 0])
    return float(f"{np.exp(logs.mean()):.2g}") if 1.5 * logs.std() < math.log(min(factors)) else None


def ranges_of(name: str, numbers: Numbers) -> tuple[Bounds | None, Bounds | None]:
    """The plausible and the usual range of the column `name`. With too few values, only its heading can give the first.

    Wrong values among `numbers` do not move them. Both are rounded outward, so that neither gives a patient's value.
    """
    return _ranges(name, _body(name, numbers))


def suspect_codes(name: str, plausible: Bounds | None, low: float, high: float) -> tuple[float, ...]:
    """The commonest codes for "not known" that a range would let in, although true values run from `low` to `high`."""
    least, most = plausible or (-math.inf, math.inf)
    lowest_true = min(3 * low, -max(high, 3) if may_be_negative(name) or low < 0 else 0)
    codes = [code for code in _HIGH_CODES if code > 2 * high] + [code for code in _LOW_CODES if code < lowest_true]
    return tuple(code for code in codes if least <= code <= most)


def _body(name: str, numbers: Numbers) -> Numbers:
    """The known values in rising order, without the wrong ones if there are enough to tell."""
    ordered = np.sort(_sampled(numbers))
    ordered = ordered[: ordered.searchsorted(np.inf)]
    if len(ordered) < _FEWEST:
        return ordered
    low, high = usual_ends(ordered)
    if high < ordered[-1]:
        high = end_of_tail(ordered[~np.isin(ordered, missing_codes(ordered))], high, is_long=measure_of(name).soars)
    return ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]


def _ranges(name: str, body: Numbers) -> tuple[Bounds | None, Bounds | None]:
    if not len(body):
        return None, None
    low, high, measure = float(body[0]), float(body[-1]), measure_of(name)
    limits = measure.limits_for(float(body[len(body) // 2]), high) if low >= 0 else None
    if len(body) < _FEWEST or low == high or max(-low, high) > 1e100:
        return limits, None
    least, most = _widened(body)
    if limits:
        least, most = 0.0 if "years" in measure.units else least, min(most, limits[1])
    elif low >= 0 and may_be_negative(name):
        least = -most
    elif low >= 0 and measure.soars:
        least, most = min(least, max(0.0, _lowest_near_zero(body))), _two_digits(1000 * high, math.ceil)
    elif low >= 0 and not measure.words:
        least = min(least, _lowest_near_zero(body))
    tail = len(body) // 40
    first, last = _rounded_outward(float(body[tail]), float(body[-1 - tail]), float(high - low))
    return (least, most), (max(first, least), min(last, most))


def _lowest_near_zero(body: Numbers) -> float:
    """How low the next value may be, if these sorted ones come close to zero from above. Else it is infinity.

    A count or a score may reach zero. Other measurements may pass it, unless they have the long tail of a
    concentration.
    """
    positive = body[body.searchsorted(0, "right") :]
    early, middle, late = (float(positive[len(positive) * tenths // 10]) for tenths in (1, 5, 9))
    is_symmetric = late - middle < 2 * (middle - early)
    if body[0] > max(2, 0.7 * early):
        return math.inf
    if not (body % 1).any():
        return 0.0 if body[0] <= 2 else math.inf
    is_close = (early < 0.62 * middle and body[0] < 0.7 * early) if is_symmetric else body[0] < early / 10
    return -_two_digits(middle, math.ceil) if is_close and late < 4 * middle else math.inf


def _sampled(numbers: Numbers) -> Numbers:
    """Of a long column, evenly spaced values and its two ends."""
    if len(numbers) < 2 * _SAMPLE:
        return numbers
    sample = numbers[:: len(numbers) // _SAMPLE | 1]
    if 4 * np.count_nonzero(sample == sample) < _SAMPLE:  # Most are missing.
        return _sampled(numbers[numbers == numbers])
    return np.append(sample, [np.fmin.reduce(numbers), np.fmax.reduce(numbers)])


def _widened(body: Numbers) -> Bounds:
    """Room for a true extreme beyond these sorted values, and little for the same quantity in another unit."""
    low, high = float(body[0]), float(body[-1])
    if low < 0:
        return _rounded_outward(low - 4 * (high - low), high + 4 * (high - low), high - low)
    positive = body[body.searchsorted(0, "right") :]
    early, middle, late = (float(positive[len(positive) * twentieths // 20]) for twentieths in (1, 10, 19))
    # As a ratio: 1.1 for body temperature and sodium, 1.2 for height, and 1.6 for blood pressure.
    spread = min(max(late / early, math.sqrt(high / middle), 1.1), 3) if low else 3
    # The wider a column and the longer its tail, the further the next patient may lie.
    most = high * min(max(late / middle, min(spread, 1.3)), 2.2) ** 3
    # A thirtieth of the median keeps out a fraction where a percentage belongs.
    least = min(low / 2, max(middle / 30, low / spread**6)) if late < 3 * middle else 0.0
    return least and _two_digits(least, math.floor), _two_digits(most, math.ceil)


def _two_digits(value: float, rounding: Callable[[float], int]) -> float:
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{rounding(value / step) * step:.2g}")


def _rounded_outward(low: float, high: float, span: float) -> Bounds:
    """The round numbers next beyond the two, in steps of 1, 2 or 5 times a power of ten. Zero stays zero."""
    rough = ((high - low) or span) / 8
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * max(factor for factor in (1, 2, 5) if factor * power <= rough * 1.000001)
    first, last = (math.ceil(low / step - 1e-9) - 1) * step, (math.floor(high / step + 1e-9) + 1) * step
    return float(f"{max(first, 0) if low >= 0 else first:.12g}"), float(f"{last:.12g}")
