"""From a column of any type to the state of its feature, by the model's schema.

Every cell is first cast to text, which is all that the types of the three databases have in common. It also keeps a
REAL 0.9 from becoming 0.899999976 and falling below a cut at 0.9.
"""

import re
from collections.abc import Iterable

from plaindx.cohort.feature import Feature
from plaindx.export.sql.syntax import case, double, name, real, text, unchanged
from plaindx.levels import Level, level_key, level_text, match_levels
from plaindx.reading.spellings import SOFTWARE_MISSING
from plaindx.schema.cells import level_in, number_in
from plaindx.schema.infer import numeric_codes
from plaindx.schema.record import ColumnRecord

Stage = dict[str, str]  # A column's part of one step: expressions by name.

NOT_BELIEVED = -1
_LONGEST = 64
_DIGITS = "'0123456789'"
_PADDING = text(" \t\u00a0")
# SQL has no patterns in common, so it is given the usual spellings of "not known". Any other is flagged.
_NOT_KNOWN = ("", *sorted(SOFTWARE_MISSING), "-", "nd", "unknown", "missing", "not known", "not recorded", "not done")


def heading_of(record: ColumnRecord) -> str:
    """The column that the query reads. One that a formula converts must not be mistaken for its raw self."""
    return f"{record.name} (converted)" if record.name in record.inputs else record.name


def cell_of(heading: str) -> str:
    """With the table's name, since SQLite would otherwise read the name of an absent column as text."""
    return f"patients.{name(heading)}"


def read(record: ColumnRecord, feature: Feature | None, place: int) -> list[Stage]:
    """The stages of the column at `place`, whose raw cell later steps know as `c` and that place.

    The last stage gives `v` and that place: the state of `feature` from 1, or 0 for a missing value, or `NOT_BELIEVED`.
    Without a feature, every value has the state 1.
    """
    first = {f"t{place}": f"TRIM(CAST({cell_of(heading_of(record))} AS TEXT), {_PADDING})"}
    return [first, *(_number if record.kind == "number" else _category)(record, feature, place)]


def _any_of(key: str, spellings: Iterable[Level]) -> str:
    """SQLite lowers only ASCII letters, so text with others is listed in each usual case."""
    texts = [own for spelling in spellings for own in (level_key(spelling), level_text(spelling).strip())]
    cases = (
        own
        for plain in texts
        for own in ([plain.lower()] if plain.isascii() else [plain, plain.upper(), plain.capitalize()])
    )
    return (
        f"{key} IN ({', '.join(text(own) if own.isascii() else f'LOWER({text(own)})' for own in dict.fromkeys(cases))})"
    )


def _category(record: ColumnRecord, feature: Feature | None, place: int) -> list[Stage]:
    typed, key = f"t{place}", f"k{place}"
    pointed = f"REPLACE({typed}, ',', '.')"
    is_decimal = f"TRIM(LTRIM({pointed}, '-'), {_DIGITS}) = '.' AND {typed} <> '.' AND {typed} NOT LIKE '%,___'"
    normal = case([(is_decimal, f"RTRIM(RTRIM({pointed}, '0'), '.')")], f"LOWER({typed})")  # 1.00 is the level 1.
    blanks = [word for word in _NOT_KNOWN if level_in(word, record) == (None, None)]
    branches = [(f"{typed} IS NULL OR {_any_of(key, [*blanks, *record.missing])}", 0)]
    places = match_levels(record.levels, feature.levels) if feature else [0] * len(record.levels)
    states = {level: NOT_BELIEVED if at is None else at + 1 for level, at in zip(record.levels, places, strict=True)}
    for level, state in states.items():
        spellings = [spelling for spelling, meant in record.spellings.items() if meant == level]
        if not spellings or level_key(level) in map(level_key, blanks):  # It differs from another in case alone.
            branches.insert(0, (f"{typed} = {text(level_text(level))}", state))
        if spellings:
            branches.append((_any_of(key, [*spellings, *[level] * (level_key(level) in spellings)]), state))
    return [unchanged(typed) | {key: normal}, {f"v{place}": case(branches, NOT_BELIEVED if record.levels else 1)}]


def _number(record: ColumnRecord, feature: Feature | None, place: int) -> list[Stage]:
    """A cell is a bound such as <, then the digits in `head`, then an exponent or a unit in `tail`."""
    typed, head, tail, number = (f"{part}{place}" for part in ("t", "head", "tail", "n"))
    bare = f"LTRIM({typed}, '<>=≤≥ ')"
    rest = f"LTRIM({bare}, '+-.,0123456789')"
    digits = f"SUBSTR({bare}, 1, LENGTH({bare}) - LENGTH({rest}))"
    comma = case([(f"{typed} LIKE '%,___.%'", "''")], "'.'")
    parts = {head: f"REPLACE({digits}, ',', {comma})", tail: f"LOWER(TRIM({rest}))"}
    value = _value(record, head, tail, f"c{place}" if feature and not _may_be_boolean(record, feature) else None)
    stages = [parts, {number: value}, {number: _meant(record, typed, number)}]
    return [*(unchanged(typed) | stage for stage in stages), {f"v{place}": _state(record, feature, typed, number)}]


def _may_be_boolean(record: ColumnRecord, feature: Feature) -> bool:
    """A number that is 0 or 1 may be stored as a boolean, which PostgreSQL will cast to text but not to a number."""
    low, high = record.usual or (0, 1)
    return low == 0 and high <= 1.2 and feature.n_states <= 2 and all(0 <= cut <= 1 for cut in feature.cuts or ())


def _value(record: ColumnRecord, head: str, tail: str, cell: str | None) -> str:
    """The number, or NULL. It is checked before it is cast, since SQLite casts a word to 0 and the others stop."""
    unsigned, before_exponent = f"LTRIM({head}, '+-')", f"RTRIM({tail}, {_DIGITS})"
    is_no_number = (
        f"{unsigned} IN ('', '.') OR TRIM({unsigned}, {_DIGITS}) NOT IN ('', '.') "
        f"OR LENGTH({head}) NOT BETWEEN LENGTH({unsigned}) AND LENGTH({unsigned}) + 1 OR LENGTH({head}) > {_LONGEST}"
    )
    has_exponent = f"{before_exponent} IN ('e', 'e+', 'e-') AND LENGTH({tail}) - LENGTH({before_exponent}) IN (1, 2)"
    branches = [
        (f"{head} = '' AND {tail} IN ('true', 'false')", case([(f"{tail} = 'true'", 1)], 0)),
        (is_no_number, "NULL"),
    ]
    if cell:  # SQLite writes only 15 digits of a float. The cell has the rest, unless it is a REAL of fewer.
        is_whole = f"ABS({double(cell)} - {double(head)}) <= 1e-14 * ABS({double(head)})"
        branches.append((f"CAST({cell} AS TEXT) = {head}", case([(is_whole, double(cell))], double(head))))
    return case(
        [*branches, (_any_of(tail, ["", *_units(record)]), double(head)), (has_exponent, double(f"{head} || {tail}"))]
    )


def _units(record: ColumnRecord) -> list[str]:
    """The usual ways to write the column's own unit after a number."""
    unit, words = (
        record.unit or "",
        re.findall(r"[^\W_][\w/%]*|%", f"{record.name} {record.label or ''}".replace("_", " ")),
    )
    candidates = (unit, re.sub("[µμ]", "u", unit), *words, "years", "yrs", "y")
    return [
        own for own in candidates if own[:1] not in "0123456789" and number_in(f"1 {own}", record, None) == (1, None)
    ]


def _meant(record: ColumnRecord, typed: str, number: str) -> str:
    """As in a file, <5 is half of 5, and 1,234 is whichever of its two readings is nearer the usual values."""
    bounds = record.usual or record.plausible
    has_thousands = f"({typed} LIKE '%,___' OR {typed} LIKE '%,___ %') AND {typed} NOT LIKE '%.%'"
    has_thousands += f" AND ABS({number}) >= 1 AND ABS({number}) < 1000"
    if bounds:
        has_thousands += f" AND ABS({number}) * 30 <= {real(sum(map(abs, bounds)) / 2)}"
    whole = case([(has_thousands, f"ROUND({number} * 1000)")], number)
    below = f"{whole} - {case([(f'{number} = 0', 1)], f'ABS({whole})')} / 2"
    return case([(f"{typed} LIKE '<%' AND {typed} NOT LIKE '<=%'", below)], whole)


def _state(record: ColumnRecord, feature: Feature | None, typed: str, number: str) -> str:
    absent, wrong = (
        f"{typed} IS NULL OR {_any_of(f'LOWER({typed})', [*_NOT_KNOWN, *record.missing])}",
        f"{number} IS NULL",
    )
    if codes := numeric_codes(record.missing):
        absent += f" OR {number} IN ({', '.join(map(real, codes))})"
    if record.plausible:
        wrong += f" OR {number} NOT BETWEEN {real(record.plausible[0])} AND {real(record.plausible[1])}"
    if record.suspect:
        wrong += f" OR {number} IN ({', '.join(map(real, record.suspect))})"
    cuts, sign = (feature.cuts or (), "<" if feature.closed == "below" else "<=") if feature else ((), "")
    bins = [(f"{number} {sign} {real(cut)}", state) for state, cut in enumerate(cuts, start=1)]
    return case([(absent, 0), (wrong, NOT_BELIEVED), *bins], len(cuts) + 1)
