"""The table of rules. It stores counts and derives its measures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.conditions.condition import Condition

NO_ITEM = -1
AND = " & "
SAMPLE = "sample_"  # Starts the heading of a figure that holds for the rows, and not for their population.
Side = NDArray[np.int32]
_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class RuleTable:
    """Each side is a row of places in `conditions`, padded with `NO_ITEM`.

    All counts are of rows, `n_rows` in all, so a patient with repeat visits counts several times.
    `count` rows match both sides. `covered` match the antecedent and have every consequent column recorded.
    `base_count` of the `base_total` rows with those columns recorded match the consequent.
    `extra` holds further columns, a value per rule. In a frame, one named like a measure takes its place.
    The measures follow from the counts alone. Unless `is_fair_sample`, a frame heads them `sample_lift` and so on.
    `reason` says why a search found no rule.
    Confidence and lift are NaN for a rule that covers nobody, as it may on other patients than its own.
    """

    conditions: tuple[Condition, ...]
    antecedents: Side
    consequents: Side
    count: NDArray[Any]
    covered: NDArray[Any]
    base_count: NDArray[Any]
    base_total: NDArray[Any]
    n_rows: int
    extra: dict[str, Any] = field(default_factory=dict)
    reason: str = ""

    def __len__(self) -> int:
        return len(self.count)

    @property
    def is_fair_sample(self) -> bool:
        """Whether a share of the rows stands for the same share of the population."""
        return True

    def heading(self, measure: str) -> str:
        """The column of `to_polars` that holds this `measure`."""
        return measure if self.is_fair_sample or measure in self.extra else SAMPLE + measure

    @property
    def support(self) -> NDArray[np.float64]:
        """For each rule, `count` over `n_rows`."""
        return _ratio(self.count, self.n_rows)

    @property
    def confidence(self) -> NDArray[np.float64]:
        """For each rule, `count` over `covered`."""
        return _ratio(self.count, self.covered)

    @property
    def lift(self) -> NDArray[np.float64]:
        """For each rule, `confidence` over `base_rate`."""
        return _ratio(self.count * 1.0 * self.base_total, self.covered * 1.0 * self.base_count)

    @property
    def base_rate(self) -> NDArray[np.float64]:
        """For each rule, `base_count` over `base_total`."""
        return _ratio(self.base_count, self.base_total)

    def antecedent(self, rule: int) -> list[Condition]:
        """The conditions on the left of the `rule` at this place."""
        return [self.conditions[item] for item in self.antecedents[rule] if item != NO_ITEM]

    def consequent(self, rule: int) -> list[Condition]:
        """The conditions on the right of the `rule` at this place."""
        return [self.conditions[item] for item in self.consequents[rule] if item != NO_ITEM]

    def take(self, rules: Any) -> Self:
        """A table of only these `rules`, which are places, a mask or a slice."""
        per_rule = ("antecedents", "consequents", "count", "covered", "base_count", "base_total")
        taken = {name: getattr(self, name)[rules] for name in per_rule}
        return replace(self, **taken, extra={name: values[rules] for name, values in self.extra.items()})

    def with_columns(self, **columns: Any) -> Self:
        """The same rules with these further `columns`, each of a value per rule."""
        return replace(self, extra=self.extra | columns)

    def to_polars(self) -> pl.DataFrame:
        """A Polars frame of a row per rule: both sides as text, the counts, the measures and any further columns."""
        texts = pl.Series([*map(str, self.conditions), None], dtype=pl.String)
        sides = {name: _side_text(texts, getattr(self, name)) for name in ("antecedents", "consequents")}
        counts = {name: getattr(self, name).astype(np.int64) for name in ("count", "covered")}
        measures = {self.heading(name): getattr(self, name) for name in ("support", "confidence", "lift")}
        return pl.DataFrame(sides | counts | measures | {name: _series(values) for name, values in self.extra.items()})

    def to_pandas(self) -> Any:
        """`to_polars` as a pandas frame."""
        import pandas as pd

        return pd.DataFrame({column.name: column.to_numpy() for column in self.to_polars()})

    def to_mlxtend(self) -> Any:
        """A pandas frame with the columns of mlxtend's `association_rules`, each side a frozenset of texts.

        Supports are shares of the patients with the consequent recorded, whose own share is `representativity`.
        No measure is weighted, so unless `is_fair_sample` each heading starts with `sample_`.
        """
        import pandas as pd

        texts = [str(condition) for condition in self.conditions]
        sides = {
            name: pd.Series(
                [frozenset(texts[i] for i in side if i != NO_ITEM) for side in sides.tolist()], dtype=object
            )
            for name, sides in (("antecedents", self.antecedents), ("consequents", self.consequents))
        }
        prefix = "" if self.is_fair_sample else SAMPLE
        return pd.DataFrame(sides | {prefix + name: own for name, own in _mlxtend_measures(self).items()})

    def __repr__(self) -> str:
        name = self.heading("lift")
        shown = self.take(slice(_SHOWN)).to_polars().select("antecedents", "consequents", "count", "covered", name)
        where = "" if self.is_fair_sample else " in this sample"
        lines = [f"{a} => {c}  ({n:,} of {of:,}{where}, {name} {lift:.2f})" for a, c, n, of, lift in shown.iter_rows()]
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        with pl.Config(fmt_str_lengths=500, tbl_hide_dataframe_shape=True, float_precision=3):
            return f"<p>{escape(self._title())}</p>{self.take(slice(_SHOWN)).to_polars()._repr_html_()}"

    def _title(self) -> str:
        title = f"{len(self):,} rule{'s' * (len(self) != 1)} on {self.n_rows:,} rows."
        return f"{title} The first {_SHOWN}:" if len(self) > _SHOWN else f"{title} {self.reason}".strip()


def padded(sides: Sequence[Sequence[int]]) -> Side:
    """Sides of unequal length, as one array."""
    array = np.full((len(sides), max([1, *map(len, sides)])), NO_ITEM, np.int32)
    for row, side in zip(array, sides, strict=True):
        row[: len(side)] = side
    return array


def stacked(sides: Sequence[NDArray[Any]]) -> Side:
    """Arrays of sides of unequal width, one below the other."""
    array = np.full((sum(map(len, sides)), max(side.shape[1] for side in sides)), NO_ITEM, np.int32)
    start = 0
    for side in sides:
        array[start : start + len(side), : side.shape[1]] = side
        start += len(side)
    return array


def renumbered(side: Side, first: int = 0) -> tuple[list[int], Side]:
    """The items that `side` uses, in order, and `side` with those numbered from `first`."""
    places = np.zeros(side.max(initial=0) + 2, np.int32)
    places[side] = 1
    items = np.flatnonzero(places[:-1])
    places[items], places[NO_ITEM] = np.arange(first, first + len(items)), NO_ITEM
    return items.tolist(), places.take(side)


def n_items(side: Side) -> Any:
    """How many items each row of `side` holds."""
    return sum((place != NO_ITEM).astype(np.int32) for place in side.T)


def distinct_sides(side: Side) -> tuple[Side, NDArray[np.intp]]:
    """The different rows of `side`, and each row's place among them."""
    places, n_distinct, n_values = np.zeros(len(side), np.intp), 1, int(side.max(initial=0)) + 2
    for items in side.T:
        keys = places * n_values + items + 1
        if n_distinct * n_values <= 4 * len(side):
            places = ((np.bincount(keys) > 0).cumsum() - 1).take(keys)
        else:
            places = np.unique(keys, return_inverse=True)[1]
        n_distinct = int(places.max(initial=-1)) + 1
    example = np.empty(n_distinct, np.intp)
    example[places] = np.arange(len(side))
    return side[example], places


def _side_text(texts: pl.Series, side: Side) -> pl.Series:
    items = [texts.gather(place % len(texts)).alias(str(n)) for n, place in enumerate(side.T)]
    return pl.DataFrame(items).select(pl.concat_str(pl.all(), separator=AND, ignore_nulls=True)).to_series()


def _series(values: Any) -> Any:
    """An array of Python objects holds text or None here, also when it is empty."""
    is_text = isinstance(values, np.ndarray) and values.dtype == object
    return pl.Series(values.tolist(), dtype=pl.String) if is_text else values


def _ratio(top: Any, bottom: Any) -> NDArray[np.float64]:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(top, bottom)


def _mlxtend_measures(rules: RuleTable) -> dict[str, Any]:
    both, left, right = _ratio(rules.count, rules.base_total), _ratio(rules.covered, rules.base_total), rules.base_rate
    confidence, leverage = rules.confidence, both - left * right
    spread = np.maximum(both * (1 - left), left * (right - both))
    return {
        "antecedent support": left,
        "consequent support": right,
        "support": both,
        "confidence": confidence,
        "lift": rules.lift,
        "representativity": _ratio(rules.base_total, rules.n_rows),
        "leverage": leverage,
        "conviction": np.where(confidence == 1, np.inf, _ratio(1 - right, 1 - confidence)),
        "zhangs_metric": np.where(spread == 0, 0.0, _ratio(leverage, spread)),
        "jaccard": _ratio(both, left + right - both),
        "certainty": np.where(right == 1, 0.0, _ratio(confidence - right, 1 - right)),
        "kulczynski": (confidence + _ratio(both, right)) / 2,
    }
