"""Bins that are chosen without looking at the outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from plaindx.cohort.blocks import Cuts, by_column, learned_cuts
from plaindx.cohort.columns import Category, Column, Number, Numbers
from plaindx.cohort.feature import Feature


def feature_of(column: Column, n_bins: int) -> Feature:
    """A category's levels; a number's declared cuts, or else up to `n_bins` quantile bins with round edges."""
    if isinstance(column, Category):
        return column.feature
    return Feature(column.name, cuts=column.cuts or quantile_cuts(column, n_bins))


def blind_features(columns: Sequence[Column], n_bins: int) -> list[Feature]:
    """`feature_of` each column, found for many at a time."""
    _quantile_cuts([c for c in columns if isinstance(c, Number) and not c.cuts], n_bins)
    return [feature_of(column, n_bins) for column in columns]


def quantile_cuts(column: Number, n_bins: int) -> Cuts:
    """The rising edges of up to `n_bins` bins of about equal size, none empty. Tied quantiles merge.

    Each edge is the roundest number that moves at most 15% of a bin's patients. A bin holds its lower edge.
    """
    return column.learned[n_bins] if n_bins in column.learned else _quantile_cuts([column], n_bins)[0]


def _quantile_cuts(columns: Sequence[Number], n_bins: int) -> list[Cuts]:
    return learned_cuts(columns, n_bins, partial(_cuts_of_block, n_bins=n_bins))


def _cuts_of_block(block: Numbers, n_bins: int) -> list[Cuts]:
    from plaindx.cohort import _bin_kernels

    cuts = np.full((len(block), n_bins - 1), np.nan)
    _bin_kernels.quantile_cuts(block, np.empty(block.shape[1], np.int64), cuts)
    return by_column(cuts[cuts == cuts], (cuts == cuts).sum(axis=1))


def roundest(low: float, high: float, near: float | None = None) -> float:
    """The number with the fewest digits that is above `low` and at most `high`.

    Of several, it is the one nearest to `near`, which lies in that range too and is `high` if not given.
    """
    from plaindx.cohort import _bin_kernels

    return _bin_kernels.roundest(float(low), float(high), float(high if near is None else near))
