"""The lines that a card can choose from: every threshold of every finding, each facing the way that raises the risk."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.feature import Feature
from plaindx.conditions.grid import n_digits
from plaindx.counting.tables import tally
from plaindx.points.bands import Shape
from plaindx.points.layout import Design, Floats, Places


class Lines:
    """Candidate lines, numbered from 0.

    A line's value is 1 for a patient who meets it and 0 for one who does not, less its mean. A patient who lacks the
    finding has the value 0, so that being tested says nothing.

    Args:
        features: The findings.
        design: Their states.
        shapes: By finding, those that the card may use.
        states: The design's `states` of the patients on whom to search.

    Attributes:
        findings: For each line, its finding.
        arms: For each line, a number that it shares with the lines of its finding that face the same way.
        extra_digits: For each line, how many more digits its threshold has than the roundest of its finding.
    """

    def __init__(
        self, features: Sequence[Feature], design: Design, shapes: Mapping[int, Shape], states: NDArray[np.uint16]
    ) -> None:
        # A finding's states are renumbered in the order of its shape, so that a line is met by a run of slots.
        sizes = np.array([len(shape.slots) + 1 for shape in shapes.values()])
        self._starts = np.concatenate(([0], np.cumsum(sizes)))
        self._slots = np.concatenate([part for f, s in shapes.items() for part in (design.starts[f : f + 1], s.slots)])
        self._states = states[list(shapes)]
        for place, (finding, shape) in enumerate(shapes.items()):
            if not design.n_terms[finding]:
                self._states[place] = np.append(0, np.argsort(shape.slots) + 1).take(self._states[place])
        places = np.arange(len(sizes)).repeat(sizes - 2)
        cut = np.arange(len(places)) + 2 * places + 2  # The first slot above each threshold.
        rises = np.concatenate([shape.signs[0, :-1] for shape in shapes.values()]) > 0
        known = np.array([self._starts[places] + 1, self._starts[places + 1]])
        met = np.where(rises, [cut, known[1]], [known[0], cut])
        below = np.append(0, np.cumsum(design.counts[self._slots]))
        means = (below[met[1]] - below[met[0]]) / np.maximum(below[known[1]] - below[known[0]], 1)
        useful = (means > 0) & (means < 1)
        self._places, self._means = places[useful], means[useful]
        self._met, self._known = met[:, useful], known[:, useful]
        self.findings: Places = np.array(list(shapes))[self._places]
        self.arms: Places = 2 * self._places + rises[useful]
        self.extra_digits: Floats = np.concatenate([_extra_digits(features[finding]) for finding in shapes])[useful]
        self._values: dict[int, Floats] = {}

    def slots(self, line: int) -> Places:
        """The design's slots of the states that meet this line."""
        return self._slots[self._met[0, line] : self._met[1, line]]

    def values(self, line: int) -> Floats:
        """Each patient's value of this line."""
        if line not in self._values:
            first, end = self._starts[self._places[line] : self._places[line] + 2]
            table = np.full(end - first, -self._means[line])
            table[0] = 0
            table[self._met[0, line] - first : self._met[1, line] - first] += 1
            self._values[line] = table.take(self._states[self._places[line]])
        return self._values[line]

    def products(self, columns: Floats) -> tuple[Floats, Floats]:
        """For every line: the sums over patients of its value times each column, and of its square times the first."""
        below = np.zeros((self._starts[-1] + 1, columns.shape[1]))
        np.cumsum(tally(self._states, self._starts, columns), axis=0, out=below[1:])
        met, known = below[self._met[1]] - below[self._met[0]], below[self._known[1]] - below[self._known[0]]
        means = self._means
        return met - means[:, None] * known, (1 - 2 * means) * met[:, 0] + means**2 * known[:, 0]


def _extra_digits(feature: Feature) -> Floats:
    digits = np.array([max(1, n_digits(cut)) for cut in feature.cuts or ()] or [1.0] * (feature.n_states - 1))
    return digits - digits.min()
