"""Who is in a study: its rows and patients, which of them are held out, and their outcomes. No predictor is needed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from plaindx.cohort.audit.classes import about_target
from plaindx.cohort.audit.entry import AuditEntry
from plaindx.cohort.audit.repeats import Patients, find_patients, in_memory
from plaindx.cohort.audit.visits import UnknownPatients
from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Category, Column, Number, Rows
from plaindx.cohort.flow import Exclusion, Flow, Step, count_patients, exclusions
from plaindx.cohort.horizon import FollowUp, by_horizon, check_horizon, follow_up_of, refuse_censored_cut
from plaindx.cohort.intake import intake
from plaindx.cohort.outcome import Target
from plaindx.cohort.rare import without_rare_classes
from plaindx.cohort.roles import as_score, as_subgroups, checked_target, is_candidate
from plaindx.cohort.selection import check_sites, held_out_rows, rows_of, selection_steps, staying
from plaindx.errors import PlaindxError
from plaindx.levels import level_text
from plaindx.study import Study

Outcomes = Mapping[str, tuple[Target, Column]]


@dataclass(frozen=True, eq=False)
class Participants:
    """The rows that a study develops its answers on. Those that only test are apart, in `held_out`.

    Attributes:
        cohort: The targets, and the comparators as numbers, with `patients`, `sites` and `positions`. A target with a
            horizon holds the outcome by that time.
        targets: What is predicted, by column.
        comparators: The columns that hold existing scores.
        subgroups: The study's subgroups as categories, with a value for each row of `cohort`.
        follow_up: For each target with a horizon, the follow-up of each row of `cohort`.
        patient_id: The column that tells patients apart, if one was declared or found to repeat.
        flow: Where every row of the table went.
        findings: The audit's entries, the gravest first.
        held_out: The same for the rows of the study's holdout, if it has one. No patient is in both.
    """

    cohort: Cohort
    targets: dict[str, Target]
    comparators: list[str]
    subgroups: dict[str, Category]
    follow_up: dict[str, FollowUp]
    patient_id: str | None
    flow: Flow
    findings: list[AuditEntry]
    held_out: Self | None

    @property
    def n_patients(self) -> int:
        """The patients of `cohort`, each of whom may have several rows."""
        return count_patients(self.cohort.patients, np.ones(self.cohort.n_rows, bool))


def participants(data: Any, study: Study, outcomes: Outcomes | None = None) -> Participants:
    """The participants of a table, for a job that builds no model. `data` is a Polars, pandas or lazy frame.

    `outcomes` replaces the study's targets with those of a saved model, each with its column for all rows of `data`.
    """
    return Enrolment(data, study, outcomes).participants()


class Enrolment:
    """Settles, for each row of a table, whose it is, whether it counts, and what its outcomes are.

    Attributes:
        frame: The table, with the columns that the study's formulas add.
        table: All its rows, encoded, with their patients. Its targets are as `Participants` describes them.
        development: The rows that models may learn from.
        targets: What is predicted, settled on those rows.
        set_aside: Columns that were not encoded in full, and a patient id that was found, each with the reason.
    """

    def __init__(self, data: Any, study: Study, outcomes: Outcomes | None = None) -> None:
        if not outcomes:
            study.check_has_target()
        self.frame, self.table, self.set_aside, study, self._codes = intake(data, study)
        self._study = study
        self._steps = selection_steps(self.table, self.frame, study)
        kept = staying(self._steps, self.table.n_rows)
        held = held_out_rows(self.frame, study, kept)
        columns = [column for _, column in outcomes.values()] if outcomes else [self.table[n] for n in study.targets]
        self._patients = self._find_patients([_blanked(column, held) for column in columns], kept)
        self.table = replace(self.table, patients=self._patients.of_row)
        if self._patients.id_column is not None:
            self.set_aside.setdefault(self._patients.id_column, self._patients.id_reason)
        self._developing, self._held = kept & ~held, self._new_patients(held, kept & ~held)
        self.development = np.flatnonzero(self._developing)
        self.targets: dict[str, Target] = {}
        self._follow_up: dict[str, FollowUp] = {}
        self._outcome_steps: dict[str, list[Step]] = {}
        for column in columns:
            self._settle(column, outcomes[column.name][0] if outcomes else None)

    def participants(self, predictors: Mapping[str, Column] | None = None) -> Participants:
        """The participants, whose cohorts also hold these columns of the whole table."""
        study, table, rows = self._study, self.table, self.development
        scores = {name: as_score(table[name], study, table.n_rows) for name in study.with_role("comparator")}
        chosen = {**(predictors or {}), **{name: table[name] for name in self.targets}, **scores}
        whole = replace(table, columns={name: chosen[name] for name in table.columns if name in chosen})
        subgroups = {name: as_subgroups(table, name, rows, study) for name in study.design.subgroups}
        flow = self._flow()

        def of(rows: Rows, entries: list[AuditEntry], held_out: Participants | None) -> Participants:
            return Participants(
                cohort=rows_of(whole, rows),
                targets=self.targets,
                comparators=list(scores),
                subgroups={name: column.take(rows) for name, column in subgroups.items()},
                follow_up={name: own.take(rows) for name, own in self._follow_up.items()},
                patient_id=self._patients.id_column,
                flow=flow,
                findings=entries,
                held_out=held_out,
            )

        found = of(rows, [], of(np.flatnonzero(self._held), [], None) if self._held.any() else None)
        check_sites(found.cohort.sites)
        entries = [*self._about_rows(flow), *self._about_patients()]
        read = {*subgroups, *whole.columns, *(study.column(name).time for name in self.targets)}
        read.update(name for record in table.schema for name in record.inputs)
        entries += (entry for entry in self._codes if entry.columns[0] in read)
        for name, target in self.targets.items():
            entries += about_target(target, found.cohort, flow.by_target[name], study.column(name))
        return replace(found, findings=sorted(entries, key=AuditEntry.gravity))

    def _find_patients(self, outcomes: list[Column], kept: Any) -> Patients:
        study, table = self._study, self.table
        spoken_for = {study.design.patient_id, *(outcome.name for outcome in outcomes)}
        names = [name for name in table.columns if name == table.source(name) and name not in spoken_for]
        names = [name for name in names if is_candidate(name, study) or study.column(name).role == "ignore"]
        try:
            return find_patients(table, outcomes, self.set_aside, names, study)
        except UnknownPatients:
            if kept.all():
                raise
        # The study may itself keep one row of each patient, such as the first visit.
        rows = np.flatnonzero(kept)
        found = find_patients(
            rows_of(table, rows), [column.take(rows) for column in outcomes], self.set_aside, names, study
        )
        if found.of_row is None:
            return found
        of_row = (~kept).cumsum() + found.of_row.max()
        of_row[rows] = found.of_row
        return found._replace(of_row=of_row)

    def _new_patients(self, held: Any, developing: Any) -> Any:
        """The held-out rows of patients who have no development row.

        Taking returning patients out of the development rows instead would leave too few survivors there.
        """
        if (patients := self.table.patients) is None or not held.any():
            return held
        if (returning := held & np.isin(patients, patients[developing])).any():
            self._steps.append(Step("on both sides", str(self._study.design.holdout), ~returning))
        if not (held & ~returning).any():
            raise PlaindxError(
                "Every patient in the holdout also has rows outside it, so nobody new is left to test on. Choose a "
                "holdout that keeps each patient's rows together, such as by the date of the first visit."
            )
        return held & ~returning

    def _settle(self, column: Column, target: Target | None) -> None:
        """Make the column a target, unless one is given, and put the outcomes that models may see in the table."""
        name, study, rows, unread = column.name, self._study, self.development, column
        column = in_memory(column)
        settings, steps = study.column(name), [Step("no outcome", name, column.known)]
        if target is None:
            target = checked_target(column.take(rows), study, len(rows))
            if isinstance(column, Category):
                patients = None if self.table.patients is None else self.table.patients[rows]
                column = without_rare_classes(column, rows, patients, settings)
                target = checked_target(column.take(rows), study, len(rows))
            refuse_censored_cut(target, rows, self.frame, study)
        labels = target.labels(column)
        steps.append(Step("rare class", name, labels >= 0))
        if settings.time is not None:
            follow_up = follow_up_of(target, labels, self.table[settings.time], self.frame, study)
            check_horizon(name, follow_up.take(rows))
            steps += [
                Step("no outcome", settings.time, ~np.isnan(follow_up.times)),
                Step("lost", name, ~follow_up.lost),
            ]
            column, self._follow_up[name] = by_horizon(target, column, follow_up), follow_up
        self.targets[name], self._outcome_steps[name] = target, steps
        self.table = replace(
            self.table, columns=self.table.columns | {name: column if isinstance(column, Category) else unread}
        )

    def _flow(self) -> Flow:
        patients, every = self.table.patients, np.ones(self.table.n_rows, bool)

        def by_target(start: Any) -> dict[str, tuple[Exclusion, ...]]:
            counted = {name: exclusions(steps, start, patients) for name, steps in self._outcome_steps.items()}
            return {name: tuple(step for step in steps if step.rows) for name, steps in counted.items()}

        return Flow(
            rows=self.table.n_rows,
            patients=count_patients(patients, every),
            exclusions=exclusions(self._steps, every, patients),
            held_out_rows=int(self._held.sum()),
            held_out_patients=count_patients(patients, self._held),
            by_target=by_target(self._developing),
            held_out_by_target=by_target(self._held) if self._held.any() else {},
        )

    def _about_rows(self, flow: Flow) -> Iterator[AuditEntry]:
        design = self._study.design
        for step in flow.exclusions:
            if step.reason == "subset":
                levels = tuple(map(level_text, design.subset[step.condition]))
                yield AuditEntry("subset", "note", (step.condition,), count=step.rows, levels=levels)
            elif step.reason == "no site":
                yield AuditEntry("no site", "warning", (step.condition,), count=step.rows)
            elif step.reason in ("include", "on both sides"):
                yield AuditEntry(step.reason, "note", quoted=step.condition, count=step.rows)
        if design.holdout is not None:
            yield AuditEntry("holdout", "note", quoted=design.holdout, count=flow.held_out_rows)

    def _about_patients(self) -> Iterator[AuditEntry]:
        """How patients were told apart, with counts among the rows that the study keeps."""
        patients, studied, name = self.table.patients, self._developing | self._held, self._patients.id_column
        n_patients = count_patients(patients, studied)
        n_repeats = int(studied.sum()) - n_patients
        for entry in self._patients.entries:
            if entry.count is not None:
                yield entry
            elif n_repeats:
                yield replace(entry, count=n_repeats, patients=n_patients)
        if patients is not None and name is not None and self.table.sites is not None:
            own, sites = patients[studied], self.table.sites.codes[studied]
            one_site = np.empty(len(patients), sites.dtype)
            one_site[own] = sites
            if len(moved := own[one_site[own] != sites]):
                yield AuditEntry("ids at several sites", "warning", (name,), count=int(np.isin(own, moved).sum()))


def _blanked(column: Column, rows: Any) -> Column:
    """The column with no value where `rows` is true."""
    if not rows.any():
        return column
    if isinstance(column, Category):
        return replace(column, codes=column.codes * ~rows)
    return Number(column.name, np.where(rows, np.nan, column.numbers))
