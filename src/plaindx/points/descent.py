"""A ridge-penalised additive logistic fit, to outcomes that may be probabilities."""

import numpy as np

from plaindx.counting.tables import tally
from plaindx.points import _kernels
from plaindx.points.layout import Design, Fit, Floats, Places, Room

# A fit has settled when a sweep gains less than so much log likelihood, plus this share of its gain so far.
_NEGLIGIBLE, _NEGLIGIBLE_SHARE = 0.02, 0.001


class Descent:
    """Starts from the model of no findings. `outcomes` has a row per patient, and the columns of `layout`."""

    def __init__(self, design: Design, outcomes: Floats, penalties: Floats) -> None:
        self.design, self._totals = design, outcomes.sum(axis=0)
        rates = self._totals / len(outcomes)
        share = 1 - rates[0] if len(rates) == 1 else 1.0
        self.fit = Fit(
            observed=tally(design.states, design.starts, outcomes),
            penalties=penalties,
            coefficients=np.zeros((len(rates), len(design.counts))),
            effects=np.zeros((len(rates), len(design.counts))),
            intercepts=np.log(rates / share),
            odds=np.tile(rates / share, (len(outcomes), 1)),
            shares=np.full(len(outcomes), share),
            summaries=np.zeros((len(penalties), 2, 3)),
        )
        most = int(np.diff(design.starts).max(initial=0))
        self._room = Room(np.empty((2, most, len(rates))), np.empty((most, len(rates))), np.empty((4, most)))
        self._baseline = self._log_likelihood()

    def promise(self, findings: Places) -> Floats:
        """What one Newton step on each of these findings alone should gain in penalised log likelihood."""
        return self._sweep(findings, accept=False)

    def improve(self, findings: Places) -> bool:
        """Take a step on each of these findings in turn. Whether that still gained something worth having."""
        return bool(self._sweep(findings, accept=True).sum() > _NEGLIGIBLE + _NEGLIGIBLE_SHARE * self.gain())

    def probabilities(self) -> Floats:
        return self.fit.odds * self.fit.shares[:, None]

    def gain(self) -> float:
        """The log likelihood, above that of no findings."""
        return self._log_likelihood() - self._baseline

    def _sweep(self, findings: Places, *, accept: bool) -> Floats:
        gains = np.zeros(len(findings))
        self.fit.summaries[findings] = 0
        _kernels.sweep(self.design, self.fit, findings, accept, gains, self._room)
        return gains

    def _log_likelihood(self) -> float:
        fit = self.fit
        of_intercepts = fit.intercepts * self._totals
        return float(of_intercepts.sum() + (fit.effects * fit.observed.T).sum() + np.log(fit.shares).sum())
