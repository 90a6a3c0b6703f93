"""The panel beside the verdict: what could make the figures wrong, and what to do about it. It follows PROBAST."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plaindx.cohort.audit.entry import AuditEntry, doubted_columns
from plaindx.document import sources
from plaindx.document.audit import advice_text
from plaindx.document.blocks import Link, Paragraph, Section, Tag, Terms, Text, Tone, joined, quiet
from plaindx.document.formats import count, known, listed, measured, percent, plural, ratio
from plaindx.document.frame import cohort_size
from plaindx.document.names import Names
from plaindx.results.groups import Subgroup
from plaindx.results.reasons import Doubt, SampleSize

_RATINGS: dict[Tone, str] = {
    "good": "low concern",
    "caution": "some concern",
    "bad": "high concern",
    "plain": "unclear",
}
_SET_ASIDE = ("leak", "leak by being recorded", "later event", "follow-up time")
_FEW_MISSING, _MANY_MISSING = 0.05, 0.5
CHECK_WHEN_KNOWN = "Check that each finding is known when the decision is made."
ASK_WHEN_KNOWN = (
    "If one is not known when the decision is made, leave it out (under Columns in the app, or by "
    'role = "ignore" in study.toml), and run again.'
)


class Risk(NamedTuple):
    """One line of the panel: how much concern there is, what was found, and what to do."""

    name: str
    concern: Tone
    found: str
    advice: str = ""


def risks_section(risks: Iterable[Risk], audit: Sequence[AuditEntry]) -> Section:
    """The panel, which also points to the audit if that has warnings."""
    lines = [
        (risk.name, joined([Tag(_RATINGS[risk.concern], risk.concern), risk.found, _advice(risk)])) for risk in risks
    ]
    limit: Text = "After PROBAST", sources.PROBAST, ". How patients were chosen and measured is for you to judge."
    return Section("risks", "Risks of bias", [Terms(lines), *audit_warning(audit), Paragraph(limit, "note")])


def _advice(risk: Risk) -> Text:
    return risk.advice and quiet(risk.advice)


def audit_warning(audit: Sequence[AuditEntry]) -> list[Paragraph]:
    """A pointer to the audit, if that has warnings."""
    if not (n_warnings := sum(entry.level == "warning" for entry in audit)):
        return []
    read = f"Read {'it' if n_warnings == 1 else 'them'} before relying on these figures."
    text: Text = ["The ", Link("audit of the data", "audit"), f" has {plural(n_warnings, 'warning')}. {read}"]
    return [Paragraph(text, "warning")]


def sample_size_sentence(size: SampleSize) -> str:
    """The patients that Riley's criteria ask for, beside those at hand."""
    return (
        f"To choose among these findings ({plural(size.parameters, 'parameter')}), Riley’s criteria asked for "
        f"{plural(size.needed, 'patient')}; there were {count(size.at_hand)}, with {count(size.cases)} in the smaller "
        "class."
    )


def sample_size_risk(size: SampleSize, about: str = "") -> Risk:
    """Of high concern with under half the patients that are needed. `about` names the model where there are several."""
    share = ratio(size.at_hand, size.needed)
    found = sample_size_sentence(size) + f" That is for {about}." * bool(about)
    if not known(share):
        return Risk("Sample size", "plain", found)
    if share >= 1:
        return Risk("Sample size", "good", found)
    advice = "Another sample may give another model. Add patients, or start from fewer findings."
    return Risk("Sample size", "caution" if share >= 0.5 else "bad", found, advice)


def smallest_class_risk(class_counts: Sequence[int | None], enough: int, advice: str) -> Risk:
    """Where Riley's criteria do not apply: of high concern if a class has under half of `enough` patients."""
    smallest = min(class_counts, key=lambda n: n or 0)
    found = f"The smallest class had {plural(smallest, 'patient')}."
    if (smallest or 0) >= enough:
        return Risk("Sample size", "good", found)
    return Risk("Sample size", "caution" if (smallest or 0) >= enough / 2 else "bad", found, advice)


def visits_risk(audit: Sequence[AuditEntry], n_rows: int, n_patients: int) -> Risk:
    """Of some concern where patients were told apart by their rows' content, with no id to go by."""
    name, kept = "Repeat visits", f"{cohort_size(n_rows, n_patients)}, and a patient’s rows were kept together."
    if guessed := next((entry for entry in audit if entry.kind in ("repeat visits", "copied rows")), None):
        return Risk(name, "caution", f"Going by their content, there were {kept}", advice_text(guessed))
    return Risk(
        name,
        "good",
        f"There were {kept}" if n_rows != n_patients else "There was no sign of any: each row was one patient.",
    )


def doubt_risk(audit: Sequence[AuditEntry], targets: Sequence[str], doubts: Sequence[Doubt], names: Names) -> Risk:
    """Whether a column may give the outcome away: of high concern if a verdict rests on one."""
    name = "Doubted columns"
    if doubts:
        columns = listed(names.columns(list(dict.fromkeys(column for doubt in doubts for column in doubt.columns))))
        found = f"The result rested on {columns or 'findings'}, which may give the outcome away."
        return Risk(name, "bad", found, ASK_WHEN_KNOWN)
    strong = [column for entry in audit if entry.kind == "near leak" for column in entry.columns]
    if suspects := list(dict.fromkeys([*(c for target in targets for c in doubted_columns(audit, target)), *strong])):
        return Risk(
            name, "caution", f"Very closely tied to the outcome: {listed(names.columns(suspects))}.", ASK_WHEN_KNOWN
        )
    aside = [column for e in audit if e.kind in _SET_ASIDE and e.level == "set aside" for column in e.columns]
    found = "No column in use seemed to give the outcome away."
    found += f" Set aside: {listed(names.columns(list(dict.fromkeys(aside))))}." * bool(aside)
    return Risk(name, "good", found, CHECK_WHEN_KNOWN)


def missing_risk(completeness: Sequence[Subgroup], without_outcome: float | None) -> Risk:
    """By the share of patients who lack one of the model's findings, or who lack the outcome."""
    gaps = {}
    if completeness:
        complete, incomplete = (group.count for group in completeness)
        if complete or incomplete:
            share = (incomplete or 0) / ((complete or 0) + (incomplete or 0))
            who = f"{percent(share)} of patients lacked some"
            if not (complete and incomplete):  # The other count is zero, or withheld.
                who = f"{'Few or none' if complete else 'All or nearly all'} lacked some"
            gaps[f"{'No patient lacked any' if incomplete == 0 else who} of the model’s findings."] = share
    advice = "Say why they are missing. The model may do worse where they are missing for other reasons."
    return gaps_risk(gaps, without_outcome, advice)


def with_suspect_codes(missing: Risk, audit: Sequence[AuditEntry], names: Names) -> Risk:
    """The risk from missing data, raised where a value that may mean "not measured" was counted as a true one.

    A `range` for the column settles that it is true.
    """
    aside = {column for entry in audit if entry.level == "set aside" for column in entry.columns}
    codes = [
        f"{listed(list(map(measured, entry.values)))} in {names.column(column)}"
        for entry in audit
        if entry.kind == "missing code"
        and not ((column := entry.columns[0]) in aside or names.study.column(column).range)
    ]
    if not codes:
        return missing
    found = f"Some values were counted as true, but may mean “not measured”: {listed(codes)}."
    advice = "Have them read as missing, or give the column a range that includes them."
    concern: Tone = "bad" if missing.concern == "bad" else "caution"
    return Risk(missing.name, concern, f"{missing.found} {found}", f"{missing.advice} {advice}".strip())


def gaps_risk(gaps: dict[str, float], without_outcome: float | None, advice: str) -> Risk:
    """By the largest share of patients who lack something. `gaps` has a sentence about each share but the outcome's."""
    if without_outcome:
        if without_outcome > max(gaps.values(), default=0):
            advice = "Say why. The figures are biased if those without an outcome differ from the rest."
        gaps = gaps | {f"{percent(without_outcome)} of patients had no known outcome.": without_outcome}
    if not gaps:
        return Risk("Missing data", "plain", "Not judged here.", "See Table 1 for each finding’s missing values.")
    if (largest := max(gaps.values())) < _FEW_MISSING:
        return Risk("Missing data", "good", " ".join(gaps))
    return Risk("Missing data", "caution" if largest < _MANY_MISSING else "bad", " ".join(gaps), advice)
