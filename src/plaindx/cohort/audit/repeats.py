"""Which rows belong to one patient: by a declared or a well-named id, by their content, or by being copies."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from plaindx.cohort.audit.agreement import Evidence, Witnesses
from plaindx.cohort.audit.copies import RowHashes, copied_rows
from plaindx.cohort.audit.entry import AuditEntry, Kind, Remedy, Severity, Unusable
from plaindx.cohort.audit.headings import Heading, heading_of, is_part_of_a_name, names_a_site, patient_rank, words_of
from plaindx.cohort.audit.screen import looks_like, unusable
from plaindx.cohort.audit.visits import Visits, keys_of, visits_by_content, visits_by_id
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Rows
from plaindx.errors import PlaindxError
from plaindx.schema.extremes import CUSTOMARY_CODES
from plaindx.study import Study

_DIGIT = re.compile("[1-9]")
_MOST_VISITS = 20  # With more rows each, a key that is not named as a patient's is a ward's or a doctor's.
_FEWEST_ROWS, _FIRST_ROWS = 20, 20_000  # The content of a table is judged on its first rows,
_FIRST_COLUMNS, _LAST_COLUMNS = 32, 8  # and in a wide one, on the columns where ids and ages are kept.


class Patients(NamedTuple):
    """Each row's patient from 0, or None if no patient has two rows; the id and its sort; and the entries."""

    of_row: Rows | None = None
    id_column: str | None = None
    id_reason: Unusable = "identifier"
    entries: tuple[AuditEntry, ...] = ()


def find_patients(
    table: Cohort, outcomes: Sequence[Column], set_aside: Mapping[str, Unusable], names: Sequence[str], study: Study
) -> Patients:
    """The patients of a table. Raises UnknownPatients if rows seem to repeat patients in a way that cannot be told.

    `names` are the columns that may be looked at, of which those in `set_aside` are already known to be no findings.
    `outcomes` only serve to confirm that rows which agree otherwise are one patient's.
    """
    if study.design.one_row_each:
        return Patients()
    return _Search(table, outcomes, set_aside, names, study).result()


def numbered(keys: Rows) -> Rows | None:
    """The keys renumbered from 0 without gaps, each negative one on its own. None if no key repeats."""
    known = keys >= 0
    counts = np.bincount(keys[known])
    if counts.max(initial=0) < 2:
        return None
    patients, present = np.empty(len(keys), np.intp), (counts > 0).cumsum()
    patients[known] = present[keys[known]] - 1
    patients[~known] = present[-1] + np.arange(np.count_nonzero(~known))
    return patients


class _Search:
    """`reasons` says of each column why it is no finding, or None. `first_rows` holds each one's first rows."""

    def __init__(
        self,
        table: Cohort,
        outcomes: Sequence[Column],
        set_aside: Mapping[str, Unusable],
        names: Sequence[str],
        study: Study,
    ) -> None:
        self.table, self.outcomes, self.study = table, outcomes, study
        self.reasons: dict[str, Unusable | None] = {}
        self.first_rows: dict[str, Column] = {}
        self.entries: list[AuditEntry] = []
        hashes, findings, first = RowHashes(table.n_rows), [], np.arange(min(table.n_rows, _FIRST_ROWS))
        for name in names:
            column, settings = in_memory(table[name]), study.column(name)
            is_ignored = settings.role == "ignore"
            own = looks_like(column, table.n_rows) if is_ignored else unusable(column, settings, table.n_rows)
            self.reasons[name] = set_aside.get(name, own)
            self.first_rows[name] = column if len(first) == table.n_rows else column.take(first)
            if not (is_ignored or self.reasons[name]):
                hashes.add(column)
                findings.append(table[name])
        self.originals, self.n_equal = copied_rows(hashes, findings)

    def result(self) -> Patients:
        declared = self.study.design.patient_id
        visits = (
            self._by_declared_id(declared)
            if declared
            else self._by_heading() or self._by_first_rows() or self._by_content()
        )
        visits = self._apart_by_site(visits) if visits and visits.by_id else visits
        patients = numbered(visits.keys) if visits else None
        remedies = () if declared else (Remedy("one_row_each", True),)
        if visits and patients is not None:
            level: Severity = "note" if declared else "warning"
            kind: Kind = "repeated ids" if visits.by_id else "repeat visits"
            self.entries.append(AuditEntry(kind, level, visits.columns, remedies=remedies))
        if self.originals is not None:
            joined = _merged(patients, self.originals)
            if patients is None or joined.max() < patients.max():
                self.entries.append(AuditEntry("copied rows", "warning", remedies=remedies))
            patients = joined
        elif self.n_equal and patients is None:
            self.entries.append(AuditEntry("equal rows", "note", count=self.n_equal))
        id_column = visits.columns[0] if visits and visits.by_id else None
        return Patients(patients, id_column, self.reasons.get(id_column or "") or "identifier", tuple(self.entries))

    @cached_property
    def _sample(self) -> Rows:
        rows = np.arange(min(self.table.n_rows, _FIRST_ROWS))
        return rows if self.originals is None else rows[self.originals[rows] == rows]

    @cached_property
    def _witnesses(self) -> Witnesses:
        return self._witnesses_of(self.first_rows, self._sample)

    def _witnesses_of(self, columns: Mapping[str, Column], rows: Rows) -> Witnesses:
        names = [name for name, reason in self.reasons.items() if reason not in ("constant", "empty", "form status")]
        ends = {*names[:_FIRST_COLUMNS], *names[-_LAST_COLUMNS:]}
        chosen = [name for name in names if name in ends or self._is_key(name) or heading_of(name) is Heading.AGE]
        return Witnesses(
            [columns[name].take(rows) for name in chosen[: 2 * _FIRST_COLUMNS]],
            [outcome.take(rows) for outcome in self.outcomes],
            ids=list(filter(self._is_key, chosen)),
        )

    def _is_key(self, name: str) -> bool:
        return self.reasons[name] in ("identifier", "name")

    def _evidence(self, keys: Rows) -> Evidence:
        return Evidence(self._witnesses, keys[self._sample] + 1)

    def _by_declared_id(self, name: str) -> Visits:
        keys = self._keys(name)
        if not keys_of(self.table[name]).any():
            raise PlaindxError(
                f"The patient id {name!r} is the same in every row. Name the column that tells them apart."
            )
        return Visits(keys, (name,), by_id=True)

    def _by_heading(self) -> Visits | None:
        """The identifier most surely named as a patient's, if it repeats. Among equals, the first that does."""
        ranks = {name: patient_rank(name) for name in self.reasons if self._is_key(name) and self._is_named(name)}
        surest = max([1, *ranks.values()])
        found = None
        for name in (name for name, rank in ranks.items() if rank == surest):
            if (patients := numbered(keys := self._keys(name))) is None:
                if words_of(name) == ("id",):  # Beside this, a `case_id` may number matched sets. The content decides.
                    return None
            elif found is None:
                is_small = len(patients) <= _MOST_VISITS * (patients.max() + 1)
                if surest == 3 or (is_small and (surest == 2 or self._could_be_patients(keys, name))):
                    found = Visits(keys, (name,), by_id=True)
        return found

    def _could_be_patients(self, keys: Rows, name: str) -> bool:
        """Whether rows that share a name or some code are neither matched sets nor scattered namesakes."""
        evidence, known = self._evidence(keys), keys[keys >= 0]
        n_values = len(np.unique(known))
        n_returns = 1 + np.count_nonzero(np.diff(known)) - n_values  # How often a value comes back after others.
        are_scattered = n_returns > min(0.2 * n_values, 0.5 * (len(known) - n_values))
        is_guessed = heading_of(name) in (Heading.OTHER, Heading.NUMBERED)
        are_strangers = self._are_strangers(evidence, name, presumed=is_guessed) and not evidence.outcome_confirms
        return not (evidence.are_matched_sets or (are_scattered and are_strangers))

    def _are_strangers(self, evidence: Evidence, name: str, *, presumed: bool = False) -> bool:
        """Whether the rows that share a value of `name` have unrelated ages, and agree in no other finding either.

        If they are `presumed` to be strangers, it is enough that nothing agrees: the table need not have ages.
        """
        witnesses = self._witnesses
        others = ~witnesses.is_outcome & [own != name for own in witnesses.names]
        findings = others & [not self.reasons.get(own) for own in witnesses.names]
        ages = evidence.close.value[witnesses.is_age & (evidence.close.error < (np.inf if presumed else 0.2))]
        # Where each group is sorted by size and then numbered, a row is as close to the next number as to its own.
        are_close = evidence.close.at_least(0.4, errors=4) & (evidence.contrast.value > 0.15)
        agree = (others & evidence.same.at_least(0.4, errors=3)) | (findings & are_close)
        return bool((presumed or len(ages)) and ages.max(initial=0) < 0.3 and not agree.any())

    def _apart_by_site(self, visits: Visits) -> Visits:
        """The same patients, or more if each site, arm or outcome numbered its own from the start."""
        if numbered(visits.keys) is None:
            return visits
        names = [name for name in self.table.columns if name == self.study.design.site or names_a_site(name)]
        for column in (*(self.table[name] for name in names), *self.outcomes):
            if not isinstance(column, Category):
                continue
            keys = np.where(visits.keys >= 0, visits.keys * (len(column.levels) + 1) + column.codes, -1)
            if column.name not in names and numbered(keys) is not None:
                continue  # A patient's outcome may change between visits.
            firsts, one_each = np.unique(keys, return_index=True)[1], np.full(len(keys), -1)
            one_each[firsts] = np.where(column.known, visits.keys, -1)[firsts]
            if numbered(one_each) is not None and self._are_strangers(self._evidence(one_each), visits.columns[0]):
                n_rows = len(firsts) - len(np.unique(visits.keys))
                self.entries.append(AuditEntry("ids reused", "warning", visits.columns, column.name, n_rows))
                return visits._replace(keys=np.where(keys >= 0, np.unique(keys, return_inverse=True)[1], -1))
        return visits

    def _is_named(self, name: str) -> bool:
        """Whether more than its values suggest a patient's id. Names may be the doctors', and a count the wards'."""
        heading = heading_of(name)
        if self.reasons[name] == "name":
            return heading is Heading.NAME
        return heading is not Heading.OTHER or isinstance(self.table[name], Category)

    def _by_first_rows(self) -> Visits | None:
        """An identifier under any heading that is written only in each patient's first row."""
        for name in self.reasons:
            if self.reasons[name] == "identifier" and (keys := self._filled_down(name)) is not None:
                return Visits(keys, (name,), by_id=True)
        return None

    def _by_content(self) -> Visits | None:
        if len(self._sample) < _FEWEST_ROWS:
            return None
        ids = {name: self._is_key(name) for name in self._possible_ids()}
        for name in [name for name in ids if ids[name]] if self.table.n_rows > _FIRST_ROWS else ():
            # In a long table, a patient's other rows may all lie beyond the first ones.
            if (patients := numbered(keys_of(self.table[name]))) is not None:
                rows = np.flatnonzero(patients % (1 + len(patients) // _FIRST_ROWS) == 0)
                if visits := visits_by_id(
                    self._witnesses_of(self.table.columns, rows), self.table.columns, {name: True}
                ):
                    return visits
        return visits_by_content(self._witnesses, self.table.columns, ids)

    def _possible_ids(self) -> Iterator[str]:
        """Text or whole numbers that the study does not use, under a heading that does not name a measurement."""
        for name in self._witnesses.names:
            if name not in self.reasons or self.study.column(name).role not in (None, "ignore"):
                continue
            if is_part_of_a_name(name):  # Namesakes tend to share their sex and their generation.
                continue
            is_measured = self.reasons[name] == "date" or heading_of(name) in (Heading.AGE, Heading.MEASURE)
            if self._is_key(name) or (not is_measured and _is_whole(self.first_rows[name])):
                yield name

    def _keys(self, name: str) -> Rows:
        filled = self._filled_down(name)
        return _without_placeholder(self.table[name]) if filled is None else filled

    def _filled_down(self, name: str) -> Rows | None:
        """The column's keys in all of each patient's rows, if it is written only in the first. Else None."""
        column = self.table[name]
        written = np.flatnonzero(column.known)
        if not 2 < len(written) <= 0.95 * self.table.n_rows or written[0]:
            return None
        if len(np.unique(keys := keys_of(column))) < 0.9 * len(written):
            return None
        filled = keys[written][(keys >= 0).cumsum() - 1]
        evidence, witnesses = self._evidence(filled), self._witnesses
        agrees = evidence.outcome_agrees or evidence.close.at_least(0.6)[witnesses.is_fine].any()
        # Ids that were lost from some rows would leave holes in the count, and those rows would have outcomes.
        counts_on = isinstance(column, Number) and (np.diff(column.numbers[written]) == 1).mean() > 0.95
        no_outcomes = bool(self.outcomes) and np.isnan(evidence.close.value[witnesses.is_outcome]).all()
        by_layout = (counts_on or no_outcomes) and len(written) < 0.7 * len(keys)
        if evidence.ages_agree is False or not (agrees or by_layout):
            return None
        self.entries.append(AuditEntry("ids filled down", "note", (name,), count=len(keys) - len(written)))
        return filled


def in_memory(column: Column) -> Column:
    """The column with its numbers read, so that a lazy one is not read again at each use."""
    return Number(column.name, column.numbers, column.cuts) if isinstance(column, Number) else column


def _without_placeholder(ids: Column) -> Rows:
    """The column's keys, with none for a value such as 0 or "pending" that many rows hold in place of an id."""
    keys = keys_of(ids)
    counts = np.bincount(keys[keys >= 0], minlength=2)
    next_most, most = np.partition(counts, -2)[-2:]
    if most <= 3 * next_most or not next_most:
        return keys
    rows = keys == counts.argmax()
    value = ids.levels[counts.argmax()] if isinstance(ids, Category) else ids.numbers[rows][0]
    if isinstance(value, str):
        assert isinstance(ids, Category)
        is_placeholder = not _DIGIT.search(value) and sum(not _DIGIT.search(str(own)) for own in ids.levels[:50]) < 5
    else:
        is_placeholder = value <= 0 or (value >= 999 and value in CUSTOMARY_CODES)
    return np.where(rows & is_placeholder, -1, keys)


def _is_whole(column: Column) -> bool:
    return isinstance(column, Category) or not (column.numbers > np.floor(column.numbers)).any()


def _merged(first: Rows | None, second: Rows) -> Rows:
    """Rows are one patient if either grouping says so."""
    if first is None:
        return np.unique(second, return_inverse=True)[1]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(first)
    links = coo_array((np.ones(size, bool), (first, second + size)), shape=(2 * size, 2 * size))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]
