"""Polars frames, pandas frames and arrays, a column at a time, as numbers or as codes with their values."""

import sys
from collections.abc import Container, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from plaindx.errors import PlaindxError
from plaindx.reading.table import Declared
from plaindx.schema.record import ColumnRecord

Codes = NDArray[np.unsignedinteger[Any]]
Numbers = NDArray[np.float64]

_FEW_STATES = 16  # Up to here, one comparison per state is faster than a general method.
_FEW_TEXTS, _SAMPLE = 6, 500
_SHORT = 1000  # Rows. Up to here, a loop in Python costs less than starting a Polars query.


@dataclass(frozen=True)
class Coded:
    """Code k stands for `values[k - 1]`. `declared` levels come from the frame's own type and are final."""

    codes: Codes
    values: list[Any]
    declared: bool = False
    ordered: bool = False

    def counts(self) -> NDArray[np.intp]:
        """Rows per value."""
        return count_states(self.codes, len(self.values))


@dataclass(frozen=True)
class Measured:
    numbers: Numbers
    integers: bool = False


def code_type(n_states: int) -> np.dtype[Any]:
    """The smallest unsigned type that holds the codes 0 to `n_states`."""
    return np.min_scalar_type(n_states)


def count_states(codes: Codes, n_states: int) -> NDArray[np.intp]:
    """Rows per state, without the missing. In a long column, a few states are counted faster one by one."""
    if n_states > _FEW_STATES or len(codes) < 1000 * n_states:
        return np.bincount(codes, minlength=n_states + 1)[1:]
    return np.array([np.count_nonzero(codes == state + 1) for state in range(n_states)], np.intp)


def recode(codes: Codes, new_codes: Any, n_states: int) -> Codes:
    """Code k becomes `new_codes[k - 1]`, and missing stays missing."""
    table = np.zeros(len(new_codes) + 1, code_type(n_states))
    table[1:] = new_codes
    return table.take(codes)


def as_coded(numbers: Numbers, first: set[float] | None = None) -> Coded:
    """Numbers as codes for their distinct values, in rising order. `first` are those of the first rows, if known."""
    if first is not None and len(first) <= _FEW_STATES:  # Often there are no others, and then nothing is sorted.
        codes, values = np.zeros(len(numbers), np.uint8), sorted(first)
        for code, value in enumerate(values, 1):
            codes += (numbers == value).view(np.uint8) * code
        if np.count_nonzero(codes) == np.count_nonzero(numbers == numbers):
            return Coded(codes, values)
    distinct = np.unique(numbers[numbers == numbers])
    if len(distinct) <= _FEW_STATES:
        return as_coded(numbers, set(distinct.tolist()))
    places = (distinct.searchsorted(numbers) + 1) * (numbers == numbers)
    return Coded(places.astype(code_type(len(distinct))), distinct.tolist())


# For each float32 exponent, the finest power of ten whose grid is no finer than float32's own.
_SCALES = 10.0 ** np.clip(np.floor(-np.log10(np.ldexp(1.0, np.arange(256) - 150))), 0, 22)


def _widen(narrow: Any) -> Numbers:
    """Float32 to the decimal that was typed: 1.9 must not become 1.899999976 and fall below a cut at 1.9."""
    scale = _SCALES.take((narrow.view(np.uint32) >> 23) & 255)
    rounded = np.rint(narrow * scale) / scale
    return np.where(rounded.astype(np.float32) == narrow, rounded, narrow)


class Frame:
    """A table of any supported type, read a column at a time.

    Attributes:
        data: The Polars, pandas or NumPy table. An array's columns are named x0, x1 and so on.
        cleaned: Whether its text was cleaned when its file was read.
        declared: What its file says of each column: label, unit, codes and so on.
        derived: The columns that formulas gave. They are among `names`, and hide a column of the same name.
        inputs: The records, fit to be saved, of the columns that those formulas read.
    """

    def __init__(self, data: Any, *, cleaned: bool = False, declared: Mapping[str, Declared] | None = None):
        self.data, self.cleaned, self.declared = data, cleaned, declared or {}
        self.derived: dict[str, pl.Series] = {}
        self.inputs: dict[str, ColumnRecord] = {}
        self.lazy = isinstance(data, pl.LazyFrame)
        if self.lazy:
            names, self.n_rows = data.collect_schema().names(), data.select(pl.len()).collect().item()
        elif isinstance(data, np.ndarray) and data.ndim == 2:
            names, self.n_rows = [f"x{place}" for place in range(data.shape[1])], len(data)
        elif isinstance(data, pl.DataFrame) or _is_pandas(data):
            names, self.n_rows = [str(name) for name in data.columns], len(data)
        else:
            raise PlaindxError(
                f"Expected a Polars or pandas data frame, not {type(data).__name__}. plaindx.read reads a file."
            )
        self.names: list[str] = names
        self._places = {name: place for place, name in enumerate(names)}
        if len(self._places) < len(names):
            twice = next(name for place, name in enumerate(names) if self._places[name] != place)
            raise PlaindxError(f"Two columns are named {twice!r}. Rename one.")

    @classmethod
    def of(cls, data: Any) -> "Frame":
        """`data` itself if it is a Frame already."""
        return data if isinstance(data, Frame) else cls(data)

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self.derived

    def renamed(self, names: Sequence[str]) -> Self:
        """The same columns, by place, under these names."""
        other = copy(self)
        other.names, other._places = list(names), {name: place for place, name in enumerate(names)}
        return other

    def with_column(self, name: str, values: pl.Series, inputs: Mapping[str, ColumnRecord]) -> Self:
        """With one more derived column, and the records of its formula's inputs."""
        other = copy(self)
        other.inputs = {**self.inputs, **inputs}
        other.names, other.derived = self.names + [name] * (name not in self), self.derived | {name: values}
        return other

    def without(self, names: Container[str]) -> Self:
        """With these columns no longer among its `names`."""
        other = copy(self)
        other.names = [name for name in self.names if name not in names]
        return other

    def head(self, n_rows: int) -> Self:
        """The first rows, in memory."""
        other = copy(self)
        other.data = self.data.head(n_rows).collect() if self.lazy else self.data[:n_rows]
        other.derived = {name: values.head(n_rows) for name, values in self.derived.items()}
        other.lazy, other.n_rows = False, min(n_rows, self.n_rows)
        return other

    def column(self, name: str) -> Coded | Measured | None:
        """None for a type that is neither number nor category: a date, a time, a list."""
        cells = self._cells(name)
        if isinstance(cells, pl.Series):
            return of_polars(cells)
        return _of_array(cells) if isinstance(cells, np.ndarray) else _of_pandas(cells)

    def texts(self, name: str) -> pl.Series | None:
        """The column, if it is Polars text in memory."""
        cells = self._cells(name) if isinstance(self.data, pl.DataFrame) else None
        return cells.alias("") if cells is not None and cells.dtype == pl.String else None

    def series(self, name: str) -> pl.Series:
        """The column as Polars holds it. Cells that have no common type become text."""
        cells = self._cells(name)
        if isinstance(cells, pl.Series):
            return cells
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufMm":
            array = np.asarray(cells)
            is_time = array.dtype.kind in "Mm"
            return pl.Series(array.astype(f"{array.dtype.kind}8[us]") if is_time else array, nan_to_null=True)
        return pl.Series([None if _is_missing(cell) else str(cell) for cell in cells.tolist()], dtype=pl.String)

    def _cells(self, name: str) -> Any:
        if name in self.derived:
            return self.derived[name]
        place = self._places[name]
        if self.lazy:
            return self.data.select(pl.nth(place)).collect().to_series()
        if isinstance(self.data, pl.DataFrame):
            return self.data.to_series(place)
        return self.data[:, place] if isinstance(self.data, np.ndarray) else self.data[self.data.columns[place]]


def _is_pandas(data: Any) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def _from_zero(places: Any, values: list[Any], declared: bool = False, ordered: bool = False) -> Coded:
    """From places that count from 0, with -1 for missing."""
    return Coded(np.add(places, 1, dtype=code_type(len(values)), casting="unsafe"), values, declared, ordered)


def _of_array(array: Any) -> Coded | Measured | None:
    match array.dtype.kind:
        case "b":
            return _from_zero(array, [False, True], declared=True)
        case "i" | "u" | "f":
            numbers = _widen(array) if array.dtype == np.float32 else np.ascontiguousarray(array, np.float64)
            return Measured(numbers, integers=array.dtype.kind != "f")
        case "O" | "U" | "T":
            return _of_objects(array.tolist())
    return None


def _of_objects(cells: list[Any]) -> Coded | Measured | None:
    seen: dict[Any, int] = {}
    return _of_distinct(np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp), list(seen))


def _of_distinct(places: Any, values: list[Any]) -> Coded | Measured | None:
    """A column of Python objects, given as places among its distinct values."""
    values = [None if _is_missing(v) else v.item() if isinstance(v, np.generic) else v for v in values]
    known = [value for value in values if value is not None]
    if known and all(isinstance(value, bool) for value in known):
        truths = np.array([-1 if value is None else value for value in (*values, None)])
        return _from_zero(truths[places], [False, True], declared=True)
    if all(isinstance(value, Real | Decimal) for value in known):
        numbers = np.array([*values, None], np.float64)
        return Measured(numbers[places], integers=all(isinstance(value, int) for value in known))
    if any(isinstance(value, str) for value in known):
        return _from_zero(places, [None if value is None else str(value) for value in values])
    return None


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _of_pandas(series: Any) -> Coded | Measured | None:
    dtype = series.dtype
    if dtype.name == "category":
        return _from_zero(series.array.codes, dtype.categories.tolist(), True, bool(dtype.ordered))
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _of_array(series.to_numpy())
    if dtype.kind in "iuf":
        narrow = dtype.kind == "f" and dtype.itemsize == 4
        array = series.to_numpy(np.float32 if narrow else np.float64, na_value=np.nan)
        return Measured(_widen(array) if narrow else array, integers=dtype.kind != "f")
    places, values = series.array.factorize()
    return _of_distinct(places, values.tolist())


def of_polars(series: pl.Series) -> Coded | Measured | None:
    """As `Frame.column`, for a Polars column on its own."""
    dtype = series.dtype
    if isinstance(dtype, pl.Float64 | pl.Int64):
        return Measured(series.to_numpy().astype(np.float64, copy=False), integers=isinstance(dtype, pl.Int64))
    series = series.alias("")  # Polars would take a name such as ^x$ for a pattern.
    match dtype:
        case pl.Float32():
            return _of_array(series.to_numpy())
        case pl.Enum():
            return _of_texts(series, dtype.categories.to_list(), declared=True)
        case pl.String() if len(series) > _SHORT and (coded := _of_few_texts(series)):
            return coded
        case pl.String() | pl.Categorical():
            return _of_texts(series, None, declared=isinstance(dtype, pl.Categorical))
        case pl.Boolean():
            return _from_zero(_places(series.cast(pl.UInt8)), [False, True], declared=True)
        case pl.Object():
            return _of_objects(series.to_list())
    if dtype.is_numeric() or dtype == pl.Null:
        return Measured(series.cast(pl.Float64).to_numpy(), integers=dtype.is_integer())
    return None


def _of_texts(series: pl.Series, values: list[str] | None, *, declared: bool) -> Coded:
    """Without `values`, the sorted texts that occur."""
    if len(series) <= _SHORT:
        cells = series.to_list()
        values = sorted(set(cells) - {None}) if values is None else values
        code_of = {text: code for code, text in enumerate([None, *values])}
        return Coded(np.fromiter(map(code_of.get, cells), code_type(len(values)), len(cells)), values, declared)
    if values is None:
        distinct = series.unique().drop_nulls().cast(pl.String).sort()
        series, values = series.cast(pl.Enum(distinct)), distinct.to_list()
    return _from_zero(_places(series.to_physical()), values, declared)


def _of_few_texts(series: pl.Series) -> Coded | None:
    """Comparing with each of a few texts is several times faster than hashing. None if a sample missed one."""
    sample = series if len(series) <= 4 * _SAMPLE else series.gather_every(len(series) // _SAMPLE)
    values = sorted(set(sample.to_list()) - {None})
    if len(values) > _FEW_TEXTS:
        return None
    codes, n_missing = np.zeros(len(series), np.uint8), series.null_count()
    for code, value in enumerate(values, 1):
        same = series.eq_missing(value) if n_missing else series == value
        codes += same.to_numpy().view(np.uint8) * code
    return Coded(codes, values) if np.count_nonzero(codes) + n_missing == len(codes) else None


def _places(series: pl.Series) -> Any:
    return (series.cast(pl.Int32).fill_null(-1) if series.has_nulls() else series).to_numpy()
