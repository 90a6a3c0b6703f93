"""The effects of one finding, in the order in which its states can be cut into bands."""

from typing import NamedTuple

import numpy as np

from plaindx.points import _band_kernels
from plaindx.points.layout import Design, Floats, Places

_TINY = 1e-9  # Stands for the weight of a state that no patient is in.


class Shape(NamedTuple):
    """A finding's effects without zigzags. The arrays of two axes have a row for each column of `layout`.

    Attributes:
        slots: Its known states. A number's stand in their own order, and a category's in the order of their effects.
        effects: For each of those, the log odds.
        signs: For each, 1 where the effects may rise to the next state, and -1 where they may fall.
        counts: For each, the training patients.
        curvatures: For each, the patients' sum of p(1 - p).
    """

    slots: Places
    effects: Floats
    signs: Floats
    counts: Floats
    curvatures: Floats

    @property
    def spread(self) -> float:
        """About the log likelihood that would be lost if all states had one effect."""
        means = (self.effects * self.curvatures).sum(axis=1) / self.curvatures.sum(axis=1)
        return float((self.curvatures * (self.effects - means[:, None]) ** 2).sum() / 2)

    def joined(self, price: float) -> Floats:
        """The effects, made equal in neighbouring states that are not worth `price` in log likelihood to tell apart."""
        effects = self.effects.copy()
        _band_kernels.join(effects, self.counts.copy(), self.curvatures.copy(), np.arange(len(self.slots)) + 1, price)
        return effects

    def n_lines(self, points: Floats) -> int:
        """At least as many as the lines of this finding under `points`, which has a column per slot."""
        return int(np.diff(points[:, self.slots]).any(axis=0).sum())

    def upper_half(self) -> Places:
        """The slots on the riskier side of the threshold that divides the patients most evenly."""
        below = np.cumsum(self.counts)
        cut = int(np.abs(below[:-1] - below[-1] / 2).argmin())
        return self.slots[cut + 1 :] if self.signs[0, cut] > 0 else self.slots[: cut + 1]


def shape_of(design: Design, finding: int, effects: Floats, curvatures: Floats, direction: int) -> Shape:
    """`effects` and `curvatures` have a column per slot. `direction` is 1 or -1 to allow only a rise or a fall."""
    slots = np.arange(design.starts[finding] + 1, design.starts[finding + 1])
    if not design.n_terms[finding]:
        own = effects[:, slots]
        slots = slots[np.argsort(own[np.abs(own).sum(axis=1).argmax()], kind="stable")]
    own, counts = effects.take(slots, axis=1), design.counts[slots] + _TINY
    shape = Shape(slots, own, np.ones(own.shape), counts, curvatures.take(slots, axis=1) + _TINY)
    if design.n_terms[finding]:
        work = np.empty((_band_kernels.N_ROWS, len(slots) + 1))
        _band_kernels.straighten(own, counts, shape.curvatures, direction, shape.signs, work)
    return shape
