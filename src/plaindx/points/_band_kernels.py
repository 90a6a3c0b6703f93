"""Give a finding's effects a plain shape, and join neighbouring bands that differ too little to be worth a line.

Each function takes one finding's known states in their order. `counts` are their patients, by which effects are
averaged, so that the mean effect stays zero. `curvatures` are their sums of p(1 - p): moving an effect by d loses
about curvature × d² / 2 of log likelihood.
"""

from typing import Any

import numpy as np

from plaindx.counting.jit import kernel, subroutine

_CLEAR_TURN = 2.0  # The log likelihood by which a U, or a peak, must beat both a rising and a falling shape.
_ROUNDS = 12  # Bands are joined at a price that doubles so many times, so that the closest are joined first.
_ORIGINAL, _FITTED, _STARTS, _SIZES, _MEANS, N_ROWS = range(6)  # The rows of the working memory of `straighten`.


@subroutine
def _monotone(effects: Any, counts: Any, first: int, end: int, sign: int, work: Any) -> None:
    """Least squares for the states from `first` up to `end`, rising or falling, by pooling adjacent violators."""
    fitted, starts, sizes, means, top = work[_FITTED], work[_STARTS], work[_SIZES], work[_MEANS], -1
    for state in range(first, end):
        top += 1
        starts[top], sizes[top], means[top] = state, counts[state], effects[state]
        while top and sign * (means[top] - means[top - 1]) < 0:
            top -= 1
            sizes[top] += sizes[top + 1]
            means[top] += (means[top + 1] - means[top]) * sizes[top + 1] / sizes[top]
    starts[top + 1] = end
    for band in range(top + 1):
        for state in range(np.int64(starts[band]), np.int64(starts[band + 1])):
            fitted[state] = means[band]


@kernel
def straighten(effects: Any, counts: Any, curvatures: Any, direction: int, signs: Any, work: Any) -> None:
    """Replace each class's row of `effects` by the closest that rises, falls, or clearly turns once.

    A `direction` of 1 or -1 allows only a rise or a fall. `signs[column, state]` becomes 1 where the shape may rise
    from that state to the next, and -1 where it may fall. `work` has a column per state, and one more.
    """
    n_states = len(counts)
    fitted, original = work[_FITTED], work[_ORIGINAL]
    for column in range(len(effects)):
        for state in range(n_states):
            original[state] = effects[column, state]
        least = np.inf
        for shape in range(4):
            sign, turns = 1 - 2 * (shape % 2), shape >= 2
            if direction and (turns or sign != direction):
                continue
            top = 0
            for state in range(n_states):
                if sign * original[state] > sign * original[top]:
                    top = state
            turn = top + 1 if turns else n_states
            _monotone(original, counts, 0, turn, sign, work)
            _monotone(original, counts, turn, n_states, -sign, work)
            lost = _CLEAR_TURN if turns else 0.0
            for state in range(n_states):
                lost += curvatures[column, state] * (fitted[state] - original[state]) ** 2 / 2
            if lost < least:
                least = lost
                for state in range(n_states):
                    effects[column, state] = fitted[state]
                    signs[column, state] = sign if state + 1 < turn else -sign


@kernel
def join(effects: Any, sizes: Any, stiffness: Any, ends: Any, price: float) -> None:
    """Give neighbouring states their mean effect, wherever that loses less log likelihood than `price`.

    Each state begins as a band. `sizes`, `stiffness` and `ends` are the bands' counts, their curvatures and the states
    that follow them, and are overwritten.
    """
    n_columns, n_bands = effects.shape
    for doubling in range(_ROUNDS + 1):
        top = 0
        for band in range(1, n_bands):
            lost = 0.0
            for column in range(n_columns):
                left, right = stiffness[column, top], stiffness[column, band]
                lost += left * right / (left + right) * (effects[column, top] - effects[column, band]) ** 2 / 2
            joins = lost < price / (1 << (_ROUNDS - doubling))
            top += 0 if joins else 1
            size = sizes[band] + (sizes[top] if joins else 0.0)
            for column in range(n_columns):
                if joins:
                    effects[column, top] += (effects[column, band] - effects[column, top]) * sizes[band] / size
                    stiffness[column, top] += stiffness[column, band]
                else:
                    effects[column, top], stiffness[column, top] = effects[column, band], stiffness[column, band]
            sizes[top], ends[top] = size, ends[band]
        n_bands = top + 1
    for band in range(n_bands - 1, -1, -1):
        for state in range(ends[band - 1] if band else 0, ends[band]):
            for column in range(n_columns):
                effects[column, state] = effects[column, band]
