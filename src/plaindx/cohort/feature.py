"""How a model sees one column: as a few states."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

from plaindx.levels import Level, level_text, number_text

Closed = Literal["below", "above"]


@dataclass(frozen=True)
class Feature:
    """The levels of a category, or the bins that `cuts` make of a number.

    Bins are closed below (`50 <= x < 70`), or above (`50 < x <= 70`) as C4.5 has them.
    `recorded` names another column: the feature then says whether that column was measured.
    """

    name: str
    levels: tuple[Level, ...] = ()
    cuts: tuple[float, ...] | None = None
    closed: Closed = "below"
    recorded: str | None = None

    @property
    def source(self) -> str:
        """The column of the user's table that this is read from."""
        return self.recorded or self.name

    @property
    def n_states(self) -> int:
        return len(self.levels) if self.cuts is None else len(self.cuts) + 1

    @property
    def bins(self) -> list[tuple[float, float]]:
        return list(pairwise((-math.inf, *(self.cuts or ()), math.inf)))

    @property
    def state_names(self) -> list[str]:
        if self.cuts is None:
            return [level_text(level) for level in self.levels]
        return [interval_text(low, high, self.closed) for low, high in self.bins]

    def to_dict(self) -> dict[str, Any]:
        if self.cuts is not None:
            return {"name": self.name, "cuts": list(self.cuts), "closed": self.closed}
        return {"name": self.name, "levels": list(self.levels), "recorded": self.recorded}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        if "cuts" not in data:
            name, levels, recorded = str(data["name"]), tuple(data["levels"]), data["recorded"]
            if not all(isinstance(level, Level) for level in levels):
                raise ValueError(f"a level of {name!r} is neither text nor a number")
            if recorded is not None and (name != status_name(recorded) or len(levels) != 2):
                raise ValueError(f"{name!r} is not the status of {recorded!r}")
            return cls(name, levels, recorded=recorded)
        cuts = tuple(map(float, data["cuts"]))
        if data["closed"] not in ("below", "above") or not all(a < b for a, b in pairwise(cuts)):
            raise ValueError(f"the cuts of {data['name']!r} are out of order")
        return cls(str(data["name"]), cuts=cuts, closed=data["closed"])


def status_name(column: str) -> str:
    """The name of the feature that says whether this column was measured."""
    return f"{column} (status)"


def interval_text(low: float, high: float, closed: Closed = "below") -> str:
    """`< 50`, `50 to < 70` or `>= 70`."""
    over, under = (">=", "<") if closed == "below" else (">", "<=")
    if low == -math.inf:
        return "any" if high == math.inf else f"{under} {number_text(high)}"
    if high == math.inf:
        return f"{over} {number_text(low)}"
    if closed == "below":
        return f"{number_text(low)} to < {number_text(high)}"
    return f"> {number_text(low)} to {number_text(high)}"
