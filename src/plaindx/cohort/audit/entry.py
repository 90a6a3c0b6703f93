"""One thing that the audit found, as data. `plaindx.document.audit` puts it into words."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Literal, Self

from plaindx.levels import Level
from plaindx.reading.notes import Note
from plaindx.study import Study

Severity = Literal["set aside", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("set aside", "warning", "note")

# Why a column is no predictor, whatever the outcome is.
Unusable = Literal[
    "identifier",
    "name",
    "address or contact",
    "date",
    "free text",
    "numbers mixed with text",
    "two numbers in a cell",
    "constant",
    "empty",
    "form status",
    "too rare",
]
Kind = Literal[
    Unusable,
    "calendar year",
    "no stage",
    # A column and an outcome.
    "leak",
    "leak by being recorded",
    "follow-up time",
    "later event",
    "near leak",
    "joint leak",
    "missing by outcome",
    "not a target",
    # Values.
    "read as missing",
    "missing code",
    "outlier",
    "impossible value",
    "rare levels",
    "reading",
    # Patients with several rows.
    "repeated ids",
    "ids filled down",
    "ids at several sites",
    "ids reused",
    "repeat visits",
    "copied rows",
    "equal rows",
    # Rows that leave.
    "include",
    "subset",
    "no site",
    "holdout",
    "on both sides",
    "no outcome",
    "unknown outcome",
    "rare class",
    "lost",
    # The target.
    "classes",
    "positive class",
    "median split",
    "pooled classes",
    "tiny class",
    "few events",
]

_DOUBTS = ("leak", "leak by being recorded", "follow-up time", "later event", "joint leak")


@dataclass(frozen=True)
class Remedy:
    """A change to the study that settles an entry.

    It sets `key` to `value` for each of `columns`, or under `[design]` if there are none.
    """

    key: str
    value: Level | tuple[Level, ...]
    columns: tuple[str, ...] = ()

    def applied(self, study: Study) -> Study:
        """A copy of `study` with this change. The lists `missing` and `defined_by` keep what they already hold."""
        settings = study.model_dump(exclude_defaults=True)
        sections = [settings.setdefault("columns", {}).setdefault(name, {}) for name in self.columns]
        for section in sections or [settings.setdefault("design", {})]:
            if self.key in ("missing", "defined_by") and isinstance(self.value, tuple):
                section[self.key] = tuple(dict.fromkeys((*section.get(self.key, ()), *self.value)))
            else:
                section[self.key] = self.value
        return Study.from_dict(settings)


@dataclass(frozen=True)
class AuditEntry:
    """One thing that the audit found. No field holds a name, an identifier or a rare level.

    Attributes:
        kind: What was found.
        level: "set aside" if the columns are not used, "warning" if something may be wrong, else "note".
        columns: The columns concerned. An entry about whole rows may have none.
        quoted: Text from elsewhere: a note of the file's reader, a formula of the study, or a heading.
        count: The rows concerned.
        patients: The patients of a small class; or all patients, in an entry about those with several rows.
        target: The outcome that `columns` were tested against.
        values: Codes for "missing", a few short numbers that seem mistyped, a horizon, or the calendar year from
            which the last quarter of the rows come.
        levels: Names of classes, the positive one first; the levels of a subset; or words that mean "missing".
        remedies: Changes to the study, any one of which settles the entry.
    """

    kind: Kind
    level: Severity
    columns: tuple[str, ...] = ()
    quoted: str | None = None
    count: int | None = None
    patients: int | None = None
    target: str | None = None
    values: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def of_note(cls, note: Note) -> Self:
        """The entry for something that the file's reader reinterpreted."""
        columns = () if note.column is None else (note.column,)
        return cls("reading", "warning" if note.caution else "note", columns, note.text, note.count)

    def gravity(self) -> int:
        """A key that sorts the gravest entries first."""
        return SEVERITIES.index(self.level)

    @property
    def text(self) -> str:
        """The entry in whole sentences, with what to do about it."""
        from plaindx.document.audit import entry_text

        return entry_text(self)


def doubted_columns(entries: Iterable[AuditEntry], target: str) -> list[str]:
    """The predictors that are in use although they seem to give `target` away, alone or together.

    A verdict whose model uses one of them cannot be taken at face value. Where many columns nearly give it
    away, that describes the cohort, and none of them is doubted.
    """
    warnings = (e for e in entries if e.level == "warning" and e.target == target)
    doubts = (e for e in warnings if e.kind in _DOUBTS or (e.kind == "near leak" and len(e.columns) == 1))
    return list(dict.fromkeys(name for entry in doubts for name in entry.columns))


def with_notes(entries: Iterable[AuditEntry], notes: Iterable[Note], used: Container[str]) -> list[AuditEntry]:
    """These entries and one for each of the reader's notes, gravest first. Notes on unused columns are left out."""
    own = (AuditEntry.of_note(note) for note in dict.fromkeys(notes) if note.column is None or note.column in used)
    return sorted([*entries, *own], key=AuditEntry.gravity)
