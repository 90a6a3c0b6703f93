"""Minimising a smooth loss by L-BFGS (Nocedal 1980). SciPy's takes longer to import than a small analysis's fits."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.float64]
_History = deque[tuple[Point, Point, float]]  # The last moves, their changes of gradient, and the products of both.

_MEMORY = 8
_MOST_HALVINGS = 20


def minimise(
    loss: Callable[[Point], tuple[float, Point]],
    start: Point,
    curvatures: Point,
    *,
    least_gain: float,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    most_steps: int = 100,
) -> Point:
    """The point within `bounds` where `loss`, which returns its value and gradient, is about lowest.

    `curvatures` guesses the second derivative along each axis, up to a common factor. The search ends when two steps
    in a row lower the loss by less than `least_gain`.
    """
    at, (value, gradient), n_small = start, loss(start), 0
    history: _History = deque(maxlen=_MEMORY)
    for _ in range(most_steps):
        free = ~((at <= bounds[0]) & (gradient > 0) | (at >= bounds[1]) & (gradient < 0))
        step = -_newton_step(gradient * free, history, curvatures) * free
        for _ in range(_MOST_HALVINGS):
            tried = (at + step).clip(*bounds)
            new_value, new_gradient = loss(tried)
            if new_value <= value:
                break
            step /= 2
        else:
            break
        move, change = tried - at, new_gradient - gradient
        if (bend := _dot(move, change)) > 0:
            history.append((move, change, bend))
        n_small = n_small + 1 if value - new_value < least_gain else 0
        at, value, gradient = tried, new_value, new_gradient
        if n_small == 2:
            break
    return at


def _newton_step(gradient: Point, history: _History, curvatures: Point) -> Point:
    """The gradient times an inverse Hessian that explains the last moves and their changes of gradient."""
    step, parts = gradient, []
    for move, change, bend in reversed(history):
        parts.append(_dot(move, step) / bend)
        step = step - parts[-1] * change
    step = step / curvatures
    if history:
        _, change, bend = history[-1]
        step *= bend / _dot(change, change / curvatures)
    for (move, change, bend), part in zip(history, reversed(parts), strict=True):
        step += (part - _dot(change, step) / bend) * move
    return step


def _dot(first: Point, second: Point) -> float:
    """Without BLAS, whose sums vary with the number of threads."""
    return float(np.einsum("i,i", first.ravel(), second.ravel()))
