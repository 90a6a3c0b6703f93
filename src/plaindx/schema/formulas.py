"""Formulas: SQL expressions that work out one value from the other cells of the same row.

Polars parses and computes them. Formulas travel inside model files, so they may hold only the words and signs that are
listed here, none of which can reach another row, a file or code. Where SQL would surprise a clinician, the text is
changed first: `1 / 2` is a half, a date is a number of days, and a level matches however it is spelled.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import polars as pl

from plaindx.errors import PlaindxError, suggest
from plaindx.levels import Level, level_key, level_text

Spellings = Mapping[str, Mapping[str, Level]]

FUNCTIONS = (
    *("ABS", "CEIL", "CEILING", "EXP", "FLOOR", "LN", "LOG10", "LOG2", "MOD", "POW", "POWER", "ROUND", "SIGN", "SQRT"),
    *("CAST", "COALESCE", "GREATEST", "IF", "IFNULL", "LEAST", "NULLIF", "DATE_PART", "EXTRACT"),
    *("LEFT", "LENGTH", "LOWER", "RIGHT", "STARTS_WITH", "SUBSTR", "TRIM", "UPPER"),
)
_KEYWORDS = {
    *("AND", "OR", "NOT", "IN", "IS", "NULL", "TRUE", "FALSE", "BETWEEN", "LIKE", "ILIKE"),
    *("CASE", "WHEN", "THEN", "ELSE", "END", "AS", "FROM", "DISTINCT"),
}
_HIDE_GAPS = {"CASE", "IF", "GREATEST", "LEAST"}  # In SQL these give an answer although an input is missing.
_FILL_GAPS = {"COALESCE", "IFNULL"}
_HINTS = {"^": "Write POWER(x, 2).", "LOG": "Write LN, LOG10 or LOG2.", "&": "Write AND.", "|": "Write OR."}
_HINTS |= {"MIN": "Write LEAST(a, b).", "MAX": "Write GREATEST(a, b)."}
_EQUALITIES = ("=", "==", "<>", "!=")
_COMPARISONS = (*_EQUALITIES, "<", "<=", ">", ">=")
_ANY_TEST = (*_COMPARISONS, "BETWEEN")
_DATES = (pl.Date, pl.Datetime)
_NEW_CLAUSE = ("AND", "OR", "WHEN", "THEN", "ELSE", "END", ",")
_VALUES = ("column", "number", "text")
_ONE = "1.0e0"  # With an exponent a number is a float. Without, it is a decimal of few places.
# In floats 37.3 - 37 falls just short of 0.3. So a result keeps 12 digits, and one this near a limit counts as on it.
_DIGITS = 12
_WITH_SLACK = {">=": "+ 1.0e-10 >=", "<": "+ 1.0e-10 <", ">": "- 1.0e-10 >", "<=": "- 1.0e-10 <="}
_TEXTS = (pl.String, pl.Categorical, pl.Enum)
_LONGEST = 5000
_PIECE = re.compile(
    r"""\s*(?:(?P<text>'(?:[^'\\]|'')*')|(?P<name>"(?:[^"]|"")+")|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|(?P<word>[^\W\d]\w*)|(?P<sign><=|>=|<>|!=|==|[-+*/%=<>(),])|(?P<other>\S))"
)
_AS_TYPED = str.maketrans(dict(zip("‘’“”−×≥≤≠", ("'", "'", '"', '"', "-", "*", ">=", "<=", "!="), strict=True)))
_EPOCH = date(1970, 1, 1)
_DAY_MS = 86_400_000


class _Piece(NamedTuple):
    """A word, sign, number, 'text' or column. `text` has no quotes, and `inside` names the calls around it."""

    kind: str
    text: str
    start: int
    inside: tuple[str, ...]

    def is_one_of(self, *texts: str) -> bool:
        """Whether it is one of these signs or words of SQL, and no column or text that is spelled like one."""
        return self.kind in ("sign", "word") and self.text in texts


@dataclass(frozen=True)
class Formula:
    """`text` as the user wrote it. `place` names its setting in messages, such as `columns.BMI.formula`."""

    text: str
    place: str

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The columns that it reads, in order. Raises PlaindxError for a formula that is not allowed."""
        return tuple(dict.fromkeys(piece.text for piece in self._pieces if piece.kind == "column"))

    def named_values(self) -> Iterator[tuple[str, Level]]:
        """Each value that it looks for or leaves out, with its column. A limit, as in `age >= 18`, is none.

        Text that is not set against a lone column, as in `LOWER(town) = 'ely'`, comes once with each of the inputs.
        """
        for at, piece in enumerate(self._pieces):
            if piece.kind in ("text", "number") and (column := self._compared_with(at, _EQUALITIES)):
                yield column, piece.text if piece.kind == "text" else float(piece.text)
            elif piece.kind == "text" and not self._compared_with(at, _ANY_TEST):
                yield from ((name, piece.text) for name in self.inputs)

    def values(self, table: pl.DataFrame, spellings: Spellings | None = None) -> pl.Series:
        """A value per row: Float64, Boolean or String, and null where an input is missing or the result is infinite.

        `spellings` gives, for each category among the inputs, what `table` holds for each `level_key` that a formula
        may compare it with. Any other is a mistake.
        """
        self.check_inputs(table.columns)
        # Columns go by their places, so that no name can be taken for a pattern or a keyword.
        names = {name: f"c{place}" for place, name in enumerate(self.inputs)}
        columns = {short: _as_input(table[name]) for name, short in names.items()}
        try:
            result = pl.sql_expr(" ".join(self._sql(names, table.schema, spellings or {})))
            if guarded := [pl.col(names[name]).is_not_null() for name in self._needed()]:
                result = pl.when(pl.all_horizontal(guarded)).then(result)
            found = pl.DataFrame(columns).select(result).to_series()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self._fault(_explained(str(error), names)) from None
        if found.dtype.is_numeric() or found.dtype == pl.Null:
            found = found.cast(pl.Float64)
            return pl.select(pl.when(found.is_finite()).then(found.round_sig_figs(_DIGITS))).to_series()
        if found.dtype not in (pl.Boolean, pl.String):
            raise self._fault("It must give a number, text, or true or false.")
        return found

    def holds(self, table: pl.DataFrame, spellings: Spellings | None = None) -> pl.Series:
        """For a condition: true, false, or null where the row does not tell. A result of 1 or 0 counts as one."""
        found = self.values(table, spellings)
        if found.dtype == pl.String or (found.dtype == pl.Float64 and not found.is_in([0.0, 1.0]).all()):
            raise self._fault("It must be true or false for each row, as `age >= 18` is.")
        return found.cast(pl.Boolean)

    def check_inputs(self, names: list[str]) -> None:
        """Refuse a formula that reads a column which is not among `names`."""
        for piece in self._pieces:
            if piece.kind == "column" and piece.text not in names:
                advice = "Put a name with spaces or signs in \"double quotes\", and text in 'single quotes'."
                raise self._fault(f"There is no column {piece.text!r}. {suggest(piece.text, names)} {advice}", piece)

    def _fault(self, reason: str, piece: _Piece | None = None) -> PlaindxError:
        where = "" if piece is None else f", at character {piece.start + 1}"
        return PlaindxError(f"{self.place}: in the formula `{self.text[:300]}`{where}: {reason}")

    @cached_property
    def _pieces(self) -> list[_Piece]:
        if len(self.text) > _LONGEST:
            raise self._fault(f"It is longer than {_LONGEST:,} characters. Give its parts columns of their own.")
        matches = list(_PIECE.finditer(self.text.translate(_AS_TYPED)))
        texts = ["", *(match[0].strip() for match in matches), ""]
        pieces: list[_Piece] = []
        calls: list[_Piece] = []
        for match, before, text, after in zip(matches, texts, texts[1:], texts[2:], strict=False):
            kind = _kind(str(match.lastgroup), before.upper(), text.upper(), after.upper())
            text = text[1:-1].replace(text[0] * 2, text[0]) if match.lastgroup in ("text", "name") else text
            inside = tuple(call.text for call in calls)
            piece = _Piece(kind, text.upper() if kind == "word" else text, match.start(match.lastindex or 0), inside)
            self._check(piece, pieces[-1] if pieces else None)
            if piece.is_one_of(*_COMPARISONS) and any(own.is_one_of(*_COMPARISONS) for own in _clause(piece, pieces)):
                advice = "Write `age >= 18 AND age < 65` for a range, and `(age > 60) + (crp > 10)` for a sum."
                raise self._fault(f"Two comparisons run into each other. {advice}", piece)
            if piece[:2] == ("sign", "("):
                calls.append(piece._replace(text=before.upper()))
            elif piece[:2] == ("sign", ")"):
                if not calls:
                    raise self._fault("This bracket was never opened.", piece)
                calls.pop()
            pieces.append(piece)
        if calls:
            raise self._fault("This bracket is never closed.", calls[-1])
        if not any(piece.kind == "column" for piece in pieces):
            raise self._fault("It uses no column, so it would be the same for every patient.")
        if _wants_more(pieces[-1]):
            raise self._fault("Something is missing after this.", pieces[-1])
        return pieces

    def _check(self, piece: _Piece, before: _Piece | None) -> None:
        if piece.kind == "other":
            unclosed = "This quotation mark is never closed." if piece.text in "'\"" else None
            raise self._fault(unclosed or f"A formula cannot hold {piece.text}. {_HINTS.get(piece.text, '')}", piece)
        if piece.kind == "refused":
            hint = _HINTS.get(piece.text.upper()) or f"The functions are {', '.join(sorted(FUNCTIONS))}."
            raise self._fault(f"{piece.text} is not allowed: a formula sees its own row alone. {hint}", piece)
        if piece[:2] == ("sign", ",") and piece.inside[-1:] not in [(name,) for name in (*FUNCTIONS, "IN")]:
            raise self._fault("A comma only parts the inputs of a function. Write decimals with a point.", piece)
        if piece[:2] == ("word", "AS") and piece.inside[-1:] != ("CAST",):
            raise self._fault("AS belongs in CAST(x AS INT). The column's heading names the result.", piece)
        if before is not None and before[:2] == ("word", "IN") and piece[:2] != ("sign", "("):
            raise self._fault("IN takes a list in brackets, as in IN (1, 2).", piece)
        if piece.kind in _VALUES and _ends_a_value(before):
            raise self._fault('A sign is missing before this. Put a name with spaces in "double quotes".', piece)
        needs_value = piece.kind == "sign" and piece.text not in ("(", "-", "+")
        if needs_value and (before is None or _wants_more(before)):
            raise self._fault("A value is missing before this.", piece)

    def _needed(self) -> list[str]:
        """The inputs whose absence SQL would pass over, unless the formula itself says what to do without them."""
        pieces = self._pieces
        if not any(piece.kind == "word" and piece.text in _HIDE_GAPS for piece in pieces):
            return []
        handled = {
            piece.text
            for piece, after in zip(pieces, [*pieces[1:], pieces[-1]], strict=True)
            if piece.kind == "column" and (after[:2] == ("word", "IS") or _FILL_GAPS.intersection(piece.inside))
        }
        return [name for name in self.inputs if name not in handled]

    def _sql(self, names: dict[str, str], types: pl.Schema, spellings: Spellings) -> Iterator[str]:
        has_dates = any(types[name].is_temporal() for name in names)
        has_sums = any(piece.kind == "sign" and piece.text in "+-*/" for piece in self._pieces)
        for at, piece in enumerate(self._pieces):
            if piece.kind == "column":
                wants_date = piece.inside[-1:] in (("EXTRACT",), ("DATE_PART",))
                if wants_date and not types[piece.text].is_temporal():
                    raise self._fault(f"{piece.text!r} holds no dates. Subtract two dates to get days.", piece)
                yield f"CAST(CAST(FLOOR({names[piece.text]}) AS INT) AS DATE)" if wants_date else names[piece.text]
            elif piece.kind in ("text", "number") and (column := self._compared_with(at, _EQUALITIES)) in spellings:
                yield _literal(self._level(piece, str(column), spellings))
            elif piece.kind == "number" and types.get(self._compared_with(at, _ANY_TEST) or "") in _DATES:
                advice = "Write a date in quotes, as '2020-01-31', or use EXTRACT(YEAR FROM the_date)."
                raise self._fault(f"A date is compared with a number. {advice}", piece)
            elif piece.kind == "text":
                is_date = has_dates and re.fullmatch(r"\d+[-/.]\d+[-/.]\d+", piece.text)
                yield self._days(piece) if is_date else _literal(piece.text)
            elif piece.kind == "number":
                yield piece.text if piece.text.isdecimal() else _literal(float(piece.text))
            elif piece.kind == "sign" and piece.text in _WITH_SLACK and has_sums and not self._is_text(at, types):
                yield _WITH_SLACK[piece.text]
            elif piece.kind == "sign":
                yield _as_on_paper(piece, self._pieces[at - 1] if at else None)
            elif piece.kind != "date mark":
                yield piece.text

    def _is_text(self, at: int, types: pl.Schema) -> bool:
        """Whether text stands on either side of this comparison."""
        sides = self._pieces[at - 1], self._pieces[at + 1]
        return any(s.kind == "text" or (s.kind == "column" and types[s.text] in _TEXTS) for s in sides)

    def _compared_with(self, at: int, tests: tuple[str, ...]) -> str | None:
        """The column that the value at this place is set against: by one of the `tests`, by IN, or by CASE."""
        piece, earlier, later = self._pieces[at], self._pieces[:at], self._pieces[at + 1 :]
        if later and later[0].is_one_of(*tests):  # The value stands first, as in `'male' = sex`.
            is_alone = not (earlier and earlier[-1].is_one_of(*"+-*/%"))
            return _lone_column(later[:0:-1]) if is_alone else None
        if piece.inside[-1:] == ("IN",):
            earlier = earlier[: max(n for n, other in enumerate(earlier) if other[:2] == ("word", "IN"))]
            earlier = earlier[:-1] if earlier[-1:] and earlier[-1][:2] == ("word", "NOT") else earlier
        elif earlier and earlier[-1].is_one_of(*tests):
            earlier = earlier[:-1]
        elif earlier and earlier[-1].is_one_of("WHEN"):
            earlier = earlier[: _start_of_case(earlier) + 2]
        else:
            return None
        return _lone_column(earlier)

    def _level(self, piece: _Piece, column: str, spellings: Spellings) -> Level:
        if (level := spellings[column].get(level_key(piece.text))) is None:
            hint = suggest(piece.text, map(level_text, spellings[column].values()))
            raise self._fault(f"{column!r} has no level {piece.text!r}. {hint}", piece)
        return level

    def _days(self, piece: _Piece) -> str:
        try:
            return f"({(date.fromisoformat(piece.text) - _EPOCH).days}.0e0)"
        except ValueError:
            raise self._fault("Write a date as '2020-01-31': year, month, day.", piece) from None


def equality(column: str, value: Level) -> str:
    """The formula that is true where a column has this value."""
    quoted = column.replace('"', '""')
    return f'"{quoted}" = {_literal(value)}'


def _kind(matched: str, before: str, text: str, after: str) -> str:
    """Tells a bare word that names a column from one that is SQL's own, by the pieces before and after it."""
    if matched != "word":
        return "column" if matched == "name" else matched
    if text == "DATE" and after.startswith("'"):
        return "date mark"
    if text == "SELECT":
        return "refused"
    is_a_type, is_part_of_a_date = (before, after) == ("AS", ")"), (before, after) == ("(", "FROM")
    if text in _KEYWORDS or is_a_type or is_part_of_a_date:
        return "word"
    return "column" if after != "(" else "word" if text in FUNCTIONS else "refused"


def _clause(piece: _Piece, earlier: list[_Piece]) -> Iterator[_Piece]:
    """The `earlier` pieces, backwards, that no bracket, comma or word such as AND parts from this one."""
    for other in reversed(earlier):
        depth = len(other.inside) - len(piece.inside)
        if depth < 0 or (depth == 0 and other.is_one_of(*_NEW_CLAUSE)):
            return
        if depth == 0:
            yield other


def _lone_column(pieces: list[_Piece]) -> str | None:
    """The last of the pieces, if it is a column that is no part of a sum."""
    is_a_sum = len(pieces) > 1 and pieces[-2].is_one_of(*"+-*/%")
    return pieces[-1].text if pieces and pieces[-1].kind == "column" and not is_a_sum else None


def _start_of_case(pieces: list[_Piece]) -> int:
    """The place of the last CASE that has not ended, or -2 if there is none."""
    open_cases = [-2]
    for place, piece in enumerate(pieces):
        if piece.is_one_of("CASE"):
            open_cases.append(place)
        elif piece.is_one_of("END") and open_cases[1:]:
            open_cases.pop()
    return open_cases[-1]


def _as_on_paper(sign: _Piece, before: _Piece | None) -> str:
    """Arithmetic is done in floats, since whole numbers would be divided without a rest, and counts of true
    conditions would wrap around below zero. ROUND takes a half away from zero, and not to the even neighbour.
    """
    if sign.text in ("+", "-", "*", "/") and _ends_a_value(before):
        return f"* {_ONE} {sign.text}"
    if sign.text == "(" and before is not None and before.kind == "word":
        return {"POW": f"({_ONE} *", "POWER": f"({_ONE} *", "ROUND": "(1.0000000000001e0 * ("}.get(before.text, "(")
    if sign.text in (",", ")") and sign.inside[-1] == "ROUND":
        return "), (" if sign.text == "," else "))"
    return "=" if sign.text == "==" else sign.text


def _ends_a_value(piece: _Piece | None) -> bool:
    return piece is not None and (piece.kind in _VALUES or piece[:2] in (("sign", ")"), ("word", "END")))


def _wants_more(piece: _Piece) -> bool:
    return piece.kind == "sign" and piece.text != ")"


def _explained(error: str, names: dict[str, str]) -> str:
    """Polars' message, with the user's own names for the columns."""
    own = {short: name for name, short in names.items()}
    cause = re.sub(r"\bc\d+\b", lambda short: own.get(short[0], short[0]), error.strip().partition("\n")[0])
    advice = "Compare numbers with numbers, and text with 'text'. AND and OR join conditions, as in `a = 1 OR b = 1`."
    return f"It cannot be worked out ({cause[:200]}). {advice}"


def _as_input(column: pl.Series) -> pl.Series:
    """Numbers as floats, dates and durations as days, and categories as text."""
    if column.dtype == pl.Duration:
        return column.dt.total_milliseconds() / _DAY_MS
    if column.dtype in (pl.Date, pl.Datetime):
        return column.dt.epoch("ms") / _DAY_MS
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64).fill_nan(None)
    return column if column.dtype == pl.Boolean else column.cast(pl.String)


def _literal(level: Level) -> str:
    if isinstance(level, float):
        return f"{level:.17e}"
    return "'" + level.replace("'", "''") + "'" if isinstance(level, str) else str(level)
