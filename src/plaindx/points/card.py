"""Search for the lines and whole points that imitate a larger model's probabilities best, within a budget.

The search runs twice: with a free coefficient for each line, and then with whole points on one scale. Each round
estimates, from one pass over the patients, what every change would gain: adding a line, dropping one, or exchanging
one for another. The most promising changes are then fitted exactly, and the first that does gain is kept.
"""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.points import _card_kernels
from plaindx.points.layout import Floats, Places
from plaindx.points.lines import Lines
from plaindx.points.steering import Steering

# The precision of a normal prior on the summed log odds of a finding's lines that face one way. A prior on each line
# would reward splitting one large step in two. Each has a faint one all the same, as two lines may be identical.
RIDGE, LINE_RIDGE = 2.5, 0.02
_TRIED = 3  # How many changes a round fits exactly before it gives up.
_LEAST_GAIN = 0.01
# Cards of up to so many points a line are tried too. Each point off the largest is worth this share of a line's price.
_PLAIN_POINTS, _POINT_PRICE = 3, 0.3
_DIGIT_PRICE = 0.5  # The share of a line's price that each further digit of its threshold adds.
_SCALES = 40  # How many ways to round are tried.
_LEAST_SCALE = 0.01  # Only required findings that count against the data can bring the scale so low.
_TINY = 1e-9


class Draft(NamedTuple):
    """A card during the search.

    Attributes:
        lines: Their numbers.
        points: For each line: its log odds while they are free, and later its whole points.
        scale: The log odds of one point, which is 1 while the points are free.
        intercept: The log odds of a patient whose values are all zero.
        cost: The cross-entropy from the larger model, plus the ridge penalty and the price of the lines.
        values: A row per patient: 1, and then the value of each line.
        chances: Each patient's probability.
    """

    lines: Places
    points: Floats
    scale: float
    intercept: float
    cost: float
    values: Floats
    chances: Floats


class Change(NamedTuple):
    """For every exchange of one of a draft's lines (the row) for a candidate (the column), what it should gain and
    the newcomer's points. A last row is for adding the candidate. `dropping` is the gain with no newcomer.
    """

    gains: Floats
    points: Floats
    dropping: Floats


def _regressed(values: Floats, taught: Floats, ridges: Floats, start: Floats) -> tuple[Floats, float, Floats]:
    """The coefficients, loss and probabilities of a ridge logistic regression of `taught` on the columns."""
    coefficients, chances = start.copy(), np.empty(len(taught))
    room, known = np.zeros((len(start) + 2, len(start))), np.empty((_card_kernels.N_KNOWN, 3))
    loss = _card_kernels.regress(values, taught, ridges, coefficients, chances, room, known)
    return coefficients, loss, chances


class CardSearch:
    """One search.

    Args:
        candidates: The lines to choose from.
        taught: The larger model's probability for each of their patients.
        steering: Its limits on lines and findings are kept.
        required: The findings that must have a line.
        price: The log likelihood that a line must gain to be worth having, and more if its threshold is less round.
    """

    def __init__(
        self, candidates: Lines, taught: Floats, steering: Steering, required: Collection[int], price: float
    ) -> None:
        self.candidates, self.taught, self.steering, self.price = candidates, taught, steering, price
        self.prices = price * (1 + _DIGIT_PRICE * candidates.extra_digits)
        self.required = np.isin(candidates.findings, list(required))

    def plainest(self) -> Draft:
        """The best card that the steering allows, or one with smaller points that is about as good."""
        free = self.with_free_points()
        plainest = self.with_whole_points(free, self.steering.card_points)
        for most in range(_PLAIN_POINTS, 0, -1):
            if (saved := plainest.points.max(initial=0) - most) > 0:
                smaller = self.with_whole_points(free, most)
                if smaller.cost < plainest.cost + saved * _POINT_PRICE * self.price:
                    plainest = smaller
        return plainest

    def with_free_points(self) -> Draft:
        """The best lines, if each may have any log odds above zero."""
        rate, findings = self.taught.mean(), self.candidates.findings
        draft = self._free(np.empty(0, np.intp), np.empty(0), np.log(rate / (1 - rate)))
        for finding in np.unique(findings[self.required]):
            gains = np.where(findings == finding, self._free_changes(draft).gains[-1], -np.inf)
            draft = self._free(np.append(draft.lines, gains.argmax()), np.append(draft.points, 0), draft.intercept)
        return self._improved(draft, self._free_changes, self._free)

    def with_whole_points(self, free: Draft, most: int) -> Draft:
        """The best card with whole points from 1 to `most`, sought from a draft with free points."""
        if not len(free.lines):
            return free
        return self._improved(self._rounded(free, most), partial(self._whole_changes, most=most), self._whole)

    def finished(self, draft: Draft) -> Draft:
        """The card with its largest points first and in lowest terms, on a scale that the penalty does not flatten."""
        order = np.argsort(-draft.points, kind="stable")
        lines, points = draft.lines[order], draft.points[order] // max(1, np.gcd.reduce(draft.points.astype(int)))
        draft = self._whole(lines, points, draft.intercept, penalised=False)
        return draft._replace(scale=max(_LEAST_SCALE, float(f"{draft.scale:.3g}")))

    def _improved(
        self, draft: Draft, changes: Callable[[Draft], Change], fit: Callable[[Places, Floats, float], Draft]
    ) -> Draft:
        while True:
            tried = (fit(lines, points, draft.intercept) for lines, points in self._promising(draft, changes(draft)))
            if (better := next((new for new in tried if new.cost < draft.cost - _LEAST_GAIN), None)) is None:
                return draft
            draft = better

    def _promising(self, draft: Draft, change: Change) -> Iterator[tuple[Places, Floats]]:
        """The lines and points after each of the best changes that the limits allow."""
        gains = np.column_stack((change.gains - self.prices, change.dropping))
        gains[:-1] += self.prices[draft.lines, None]
        gains[~self._allowed(draft.lines)] = -np.inf
        own = np.arange(len(draft.lines))
        kept = own[change.points[own, draft.lines] == draft.points]
        gains[kept, draft.lines[kept]] = -np.inf
        for _ in range(_TRIED):
            out, line = divmod(int(gains.argmax()), gains.shape[1])
            if not gains[out, line] > -self.price:
                return
            gains[out, line] = -np.inf
            lines, points = draft.lines[own != out], draft.points[own != out]
            if line < len(self.required):
                lines, points = np.append(lines, line), np.append(points, change.points[out, line])
            yield lines, points

    def _allowed(self, lines: Places) -> NDArray[np.bool_]:
        """A row for each line that could go and a last for none; a column for each candidate and a last for none."""
        findings, size = self.candidates.findings, len(lines)
        allowed = np.ones((size + 1, len(findings) + 1), np.bool_)
        allowed[:, lines] = np.eye(size + 1, size, dtype=np.bool_)
        allowed[-1] &= size < self.steering.card_lines
        allowed[-1, -1] = False
        if self.steering.max_findings or self.required.any():
            same = findings[lines, None] == np.append(findings, -1)
            is_alone = np.append(same[:, lines].sum(axis=1) == 1, False)
            if len(set(findings[lines])) == self.steering.max_findings:
                allowed[~is_alone, :-1] &= same.any(axis=0)[:-1]
            stays = np.flatnonzero(is_alone[:-1] & self.required[lines])
            allowed[stays] &= same[stays]
        return allowed

    def _values(self, lines: Places) -> Floats:
        values = np.ones((len(self.taught), len(lines) + 1))
        for place, line in enumerate(lines.tolist(), 1):
            values[:, place] = self.candidates.values(line)
        return values

    def _ridges(self, rows: Places, columns: Places) -> Floats:
        arms = self.candidates.arms
        return RIDGE * (arms[rows, None] == arms[columns]) + LINE_RIDGE * (rows[:, None] == columns)

    def _free(self, lines: Places, points: Floats, intercept: float) -> Draft:
        """The best log odds for these lines. One that would count against its direction is dropped, unless required."""
        values, ridges = self._values(lines), np.zeros((len(lines) + 1, len(lines) + 1))
        ridges[1:, 1:] = self._ridges(lines, lines)
        fitted, loss, chances = _regressed(values, self.taught, ridges, np.append(intercept, points))
        keep = fitted[1:] > 0
        for place in np.flatnonzero(~keep & self.required[lines]):
            keep[place] = self.candidates.findings[lines[place]] not in self.candidates.findings[lines[keep]]
        if not keep.all():
            return self._free(lines[keep], fitted[1:][keep], fitted[0])
        return Draft(lines, fitted[1:], 1.0, fitted[0], loss + self.prices[lines].sum(), values, chances)

    def _whole(self, lines: Places, points: Floats, intercept: float, *, penalised: bool = True) -> Draft:
        """The best scale for these points."""
        values = self._values(lines)
        totals = np.column_stack((values[:, 0], np.einsum("nk,k->n", values[:, 1:], points)))
        ridges = np.diag([0, penalised * (self._ridges(lines, lines) * np.outer(points, points)).sum() + _TINY])
        (intercept, scale), loss, chances = _regressed(totals, self.taught, ridges, np.array([intercept, 0.0]))
        cost = loss + self.prices[lines].sum() if scale > 0 else np.inf
        return Draft(lines, points, scale, intercept, cost, values, chances)

    def _quadratic(self, draft: Draft) -> tuple[Floats, Floats, Floats]:
        """The loss near this draft, with the intercept left free, as -pull · b + b · gram · b / 2 in the log odds b.

        Returns, for every candidate: its pull, its row of the gram matrix at the draft's lines, and its diagonal.
        """
        weights = draft.chances * (1 - draft.chances) + _TINY
        sums, squares = self.candidates.products(
            np.column_stack((draft.values * weights[:, None], self.taught - draft.chances))
        )
        means = sums[:, 0] / weights.sum()
        gram = sums[:, 1:-1] - np.outer(means, sums[draft.lines, 0])
        pull = sums[:, -1] + draft.scale * np.einsum("ck,k->c", gram, draft.points)
        gram += self._ridges(np.arange(len(gram)), draft.lines)
        return pull, gram, squares - means * sums[:, 0] + RIDGE + LINE_RIDGE

    def _free_changes(self, draft: Draft) -> Change:
        pull, gram, diagonal = self._quadratic(draft)
        inverse = np.linalg.inv(gram[draft.lines])
        on_lines = np.einsum("kj,cj->kc", inverse, gram)  # Each candidate's regression on the draft's lines.
        freed = np.vstack((on_lines / np.diag(inverse)[:, None], np.zeros(len(pull))))
        points = np.append(draft.points, 0)
        unexplained = pull - np.einsum("ck,k->c", gram, draft.points) + freed * points[:, None]
        variances = diagonal - np.einsum("kc,ck->c", on_lines, gram) + freed * np.vstack((on_lines, freed[-1]))
        newcomers = unexplained / np.maximum(variances, _TINY)
        dropping = -(points**2) / np.append(np.diag(inverse), 1) / 2
        gains = newcomers * np.abs(unexplained) / 2 + dropping[:, None]
        gains[:, draft.lines] = -np.inf
        return Change(gains, newcomers, dropping)

    def _whole_changes(self, draft: Draft, most: int) -> Change:
        """At its best scale, a vector of points z gains (pull · z)² / (z · gram · z) / 2."""
        pull, gram, diagonal = self._quadratic(draft)
        size = len(draft.lines)
        rests = draft.points * (1 - np.eye(size + 1, size))
        cross = np.einsum("ik,ck->ic", rests, gram)
        along, square = (rests * pull[draft.lines]).sum(axis=1), (rests * cross[:, draft.lines]).sum(axis=1)
        dropping = along * np.abs(along) / (square + _TINY) / 2
        along, square = along[:, None], square[:, None]
        ideal = (pull * square - along * cross) / np.maximum(along * diagonal - pull * cross, _TINY)
        points = np.clip(np.rint(ideal), 1, most)
        along = along + points * pull
        gains = along * np.abs(along) / np.maximum(square + 2 * points * cross + points**2 * diagonal, _TINY) / 2
        return Change(gains - dropping[-1], points, dropping - dropping[-1])

    def _rounded(self, draft: Draft, most: int) -> Draft:
        """The best rounding on any of many scales. A large effect may be cut down to the most points allowed."""
        pull, gram, _ = self._quadratic(draft)
        tops = np.linspace(0.6, 2 * most, _SCALES)[:, None]
        options = np.clip(np.rint(tops * draft.points / max(draft.points.max(), _TINY)), 1, most)
        along = (options * pull[draft.lines]).sum(axis=1)
        gains = along * np.abs(along) / np.einsum("sj,jk,sk->s", options, gram[draft.lines], options)
        return self._whole(draft.lines, options[gains.round(9).argmax()], draft.intercept)
