"""Many short columns of text cells, cleaned together.

On a short column, a call to Polars costs more than its cells do. So the columns are joined end to end, and read and
counted as one. Each is then judged as `clean` would judge it, and one that is in any doubt goes to `clean` itself.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from plaindx.reading.clean import Cleaned, ValueCleaner, clean, plain_numbers
from plaindx.reading.dates import date_formats
from plaindx.reading.distinct import MISSING_NOTE, Habit, Hints
from plaindx.reading.levels import MOST_MERGED
from plaindx.reading.notes import Note
from plaindx.reading.numeric import COMMAS_NOTE
from plaindx.reading.spellings import PADDING, is_missing_number
from plaindx.reading.table import Declared

MOST_ROWS = 5000
_CELLS_AT_ONCE = 100_000
_NOTHING = Declared()
# A number whose mark cannot separate thousands, since it does not stand before exactly three digits.
_PROVES = r"[.,]([0-9]{1,2}|[0-9]{4,})$"


def clean_together(columns: Sequence[pl.Series], hints: Sequence[Hints]) -> Iterator[Cleaned]:
    """What `clean` gives for each of these columns, which are equally long and come from one file."""
    if not columns:
        return
    step = max(1, _CELLS_AT_ONCE // len(columns[0]))
    for start in range(0, len(columns), step):
        some, their_hints = columns[start : start + step], hints[start : start + step]
        joined = _Joined(some, their_hints[0])
        for place, (cells, own) in enumerate(zip(some, their_hints, strict=True)):
            yield joined.cleaned(place, cells, own) or clean(cells, own)


class _Joined:
    """The bare numbers of some columns, and a count of their other texts. `usual` are the hints of the first."""

    def __init__(self, columns: Sequence[pl.Series], usual: Hints) -> None:
        self._mark = mark = usual.decimal or ("," if usual.habit is Habit.COMMAS else ".")
        self._n_rows, shape = len(columns[0]), (len(columns), -1)
        cells = pl.concat(columns, rechunk=True).alias("")
        numbers = plain_numbers(cells, mark)
        is_plain = numbers.is_not_null() & ~cells.str.contains("^0[0-9]")
        self._numbers = numbers
        values = numbers.to_numpy().reshape(shape)
        self._are_whole = (~(values > np.floor(values))).all(axis=1).tolist()

        def per_column(marked: pl.Series) -> list[int]:
            counts: list[int] = np.count_nonzero((is_plain & marked).to_numpy().reshape(shape), axis=1).tolist()
            return counts

        self._n_plain = per_column(is_plain)
        self._trusts_points = mark == "." and usual.trusts_points
        if not self._trusts_points:
            self._n_marked = per_column(cells.str.contains(mark, literal=True))
            self._n_proofs = per_column(cells.str.contains(_PROVES))
        is_odd = cells.is_not_null() & ~is_plain
        odd = pl.DataFrame({"place": is_odd.arg_true() // self._n_rows, "text": cells.filter(is_odd)})
        self._odd: list[Counter[str]] = [Counter() for _ in columns]
        for place, text, count in odd.group_by("place", "text").len().sort("place", "text").iter_rows():
            self._odd[place][text] = count

    def cleaned(self, place: int, cells: pl.Series, hints: Hints) -> Cleaned | None:
        """The column at this place, whose `cells` are given again. None unless it is plainly numbers or levels."""
        odd, name = self._odd[place], cells.name
        if hints.is_id or len(odd) > MOST_MERGED:
            return None
        if not self._n_plain[place]:
            if any(date_formats(text.strip(PADDING)) for text in odd):
                return None
            cleaner = ValueCleaner(name, hints, odd=odd)
            notes = cleaner.settle() or []
            return cleaner.convert(cells.alias(""), None).alias(name), notes, cleaner.declared
        if hints.kind == "category" or not all(is_missing_number(text.strip(PADDING)) for text in odd):
            return None
        is_trusted = self._trusts_points and hints.trusts_points
        if not is_trusted and (self._trusts_points or (self._n_marked[place] and not self._n_proofs[place])):
            return None
        n_commas = self._n_marked[place] if self._mark == "," else 0
        n_missing = sum(count for text, count in odd.items() if text.strip(PADDING))
        notes = [Note(text, name, n) for text, n in ((COMMAS_NOTE, n_commas), (MISSING_NOTE, n_missing)) if n]
        numbers = self._numbers.slice(place * self._n_rows, self._n_rows).alias(name)
        return numbers.cast(pl.Int64) if self._are_whole[place] else numbers, notes, _NOTHING
