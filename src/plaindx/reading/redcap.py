"""REDCap: what its data dictionary says of each field, and a longitudinal export as one row per patient."""

import re
from html import unescape

import polars as pl

from plaindx.errors import PlaindxError, in_words
from plaindx.reading.notes import Note
from plaindx.reading.numerals import parse_numeral
from plaindx.reading.rows import as_rows, keys
from plaindx.reading.spellings import is_missing
from plaindx.reading.table import Declared
from plaindx.study import Study

# The dictionary's columns that are read, as the website and the API head them.
_HEADINGS = ("field.name", "^(field.)?type", "^(field.)?label", "choices", "^(field.)?note", "^identifier")
_FIXED_CHOICES = {"yesno": "0, no | 1, yes", "truefalse": "0, false | 1, true"}
_MOST_GRADES = 5
_EVENTS = ("redcap_event_name", "Event Name", "redcap_repeat_instrument", "Repeat Instrument")
_INSTANCES = ("redcap_repeat_instance", "Repeat Instance")
_FORM_STATUS = re.compile(r".*_complete|Complete\?( \(\d+\))?")


def declared_in(dictionary: pl.DataFrame) -> dict[str, Declared]:
    """Each field's label, codes and unit, from the cells of a data dictionary. A checkbox gives a column per choice."""
    places = [
        next((place for place, name in enumerate(dictionary.columns) if re.search(heading, name, re.IGNORECASE)), -1)
        for heading in _HEADINGS
    ]
    if -1 in places:
        raise PlaindxError(
            "It is not a whole REDCap data dictionary, which has the columns Variable / Field Name, Field Type, Field "
            "Label, Choices, Field Note and Identifier. Download it again."
        )
    declared: dict[str, Declared] = {}
    rows = (row for row in as_rows(dictionary[:, places]) if row[0] and row[1])
    for place, (name, kind, label, choices, note, identifier) in enumerate(rows):
        label = _plain(label)
        listed = _FIXED_CHOICES.get(kind, choices if kind in ("radio", "dropdown", "checkbox") else "")
        pairs = (choice.partition(",") for choice in listed.split("|"))
        codes = {code.strip(): _plain(text) for code, _, text in pairs if _plain(text)}
        is_scale = kind != "checkbox" and all(
            text.startswith(code) and code.isdecimal() for code, text in codes.items()
        )
        codes = {} if is_scale and len(codes) > _MOST_GRADES else codes  # Pain from 0 to 10 stays a number.
        identifies = place > 0 and identifier.lower() == "y"  # The first field is the record's own number.
        if kind != "checkbox":
            unknown = tuple(code for code, text in codes.items() if is_missing(text))
            known = {code: text for code, text in codes.items() if code not in unknown}
            declared[name] = Declared(label or None, _unit(label, _plain(note)), known, unknown, None, identifies)
        for code, text in codes.items() if kind == "checkbox" else ():
            column = f"{name}___{re.sub('[^a-z0-9]', '_', code.lower())}"
            declared[column] = Declared(
                f"{label.rstrip(':?')}: {text}", None, {"0": "no", "1": "yes"}, identifies=identifies
            )
    return declared


def _plain(html: str) -> str:
    return " ".join(unescape(re.sub("</?[a-zA-Z][^<>]*>", " ", html)).split())


def _unit(label: str, note: str) -> str | None:
    """The field's note, or the brackets that end its label, if they hold a unit."""
    for text in (note.strip("()[]").removeprefix("in "), *re.findall(r"[(\[]([^()]+)[)\]]:?$", label)):
        if (numeral := parse_numeral(f"1 {text}")) and numeral.unit and numeral.digits == "1":
            return text
    return None


def is_longitudinal(names: list[str], study: Study) -> bool:
    """Whether the export has a row per event, and the study does not itself say how to use the events."""
    design = study.design
    spoken_for = f"{design.include} {design.holdout} {list(design.subset)} {study.with_role('predictor', 'either')}"
    events = [name for name in _EVENTS if name in names[1:]]
    return bool(events) and not any(name in spoken_for for name in events)


def joined(frame: pl.DataFrame, study: Study) -> tuple[pl.DataFrame, list[Note], list[str]]:
    """A row per record, if no record has two values for one field. Otherwise the rows stay, and a note says why.

    Also gives the columns that the first event never fills.
    """
    names = frame.columns
    cells = frame.rename(dict(zip(names, keys(len(names)), strict=True)))
    record = pl.col("0")
    if cells["0"].has_nulls() or cells["0"].is_unique().all():
        return frame, [], []
    cells = cells.with_columns(pl.col(pl.String).replace("", None))
    fields = {name: pl.nth(p).drop_nulls() for p, name in enumerate(names) if p and name not in _EVENTS + _INSTANCES}
    most = cells.group_by(record).agg(values.n_unique() for values in fields.values()).drop("0").max().row(0)
    twice = [name for name, n in zip(fields, most, strict=True) if n > 1 and not _FORM_STATUS.fullmatch(name)]
    if twice := [name for name in twice if study.column(name).role != "ignore"]:
        listed = in_words([*map(repr, twice[:5]), *["others"] * (len(twice) > 5)])
        text = (
            f"the events of a record were not joined, as it has several values for {listed}. To join them, ignore those"
        )
        return frame, [Note(text, caution=True)], []
    table = cells.group_by(record, maintain_order=True).agg(values.first() for values in fields.values())
    table.columns = [names[0], *fields]
    events = [frame[name] for name in _EVENTS[:2] if name in names]
    at_first = frame.filter(events[0] == events[0][0]) if events else frame
    later = [name for name in fields if (at_first[name].cast(pl.String) == "").all()]
    return table, [Note("the rows of a record's events were joined into one", count=frame.height)], later
