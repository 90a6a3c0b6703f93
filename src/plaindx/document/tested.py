"""What the documents of `plaindx validate` and `plaindx check` share."""

from collections.abc import Iterator, Sequence

from plaindx.document import frame, risks
from plaindx.document.audit import audit_section, audit_summary
from plaindx.document.blocks import Block, Bullets, Document, Section, Text, joined
from plaindx.document.cohort import table_one_section
from plaindx.document.flow import flow_sections
from plaindx.document.formats import percent, plural, ratio, total
from plaindx.document.methods import derived_columns
from plaindx.document.names import Names
from plaindx.document.subject import Subject
from plaindx.errors import in_words
from plaindx.results.validation import Tested

_ENOUGH_IN_A_CLASS = 100


def subject_of(found: Tested) -> Subject:
    """The outcome, and what to call the columns."""
    names = Names(found.study, found.labels, found.units)
    outcome, visits = found.study.column(found.target), found.n_rows != found.n_patients
    return Subject(
        names, found.target, found.classes, found.positive, visits, bool(outcome.horizon or outcome.prevalence)
    )


def without_outcome(found: Tested) -> float | None:
    """The share of the patients in the study whose outcome is not known, and who are left out of every count."""
    missing = _left_out(found, "lost") + _left_out(found, "no outcome")
    return ratio(missing, total((missing, found.n_patients))) or None


def _left_out(found: Tested, reason: str) -> int:
    """A withheld count is a small one, and is taken for none."""
    return sum(own.patients or 0 for own in found.flow.by_target.get(found.target, ()) if own.reason == reason)


def weighting_sentences(found: Tested) -> Iterator[str]:
    """Why shares differ from what the counts would give, if they do."""
    outcome = found.study.column(found.target)
    if lost := _left_out(found, "lost"):
        yield f"Every share and AUC was weighted to allow for {plural(lost, 'more patient')} lost before the horizon."
    if outcome.prevalence:
        yield f"Predictive values and net benefit are for the stated prevalence of {percent(outcome.prevalence, 1)}."


def document(
    found: Tested, title: str, verdict: Sequence[Block], evidence: Sequence[Section], missing: risks.Risk, methods: Text
) -> Document:
    """The verdict and the evidence, with the risks of bias, the cohort and the methods around them."""
    names = subject_of(found).names
    advice = f"About {_ENOUGH_IN_A_CLASS} patients in each class are needed for steady figures. Add patients."
    panel = [
        risks.smallest_class_risk(found.class_counts, _ENOUGH_IN_A_CLASS, advice),
        risks.visits_risk(found.audit, found.n_rows, found.n_patients),
        missing,
    ]
    cohort = [
        *flow_sections(found.flow, [found.target], names),
        table_one_section(found.table_one, names, alone=True),
        audit_section(found.audit, names),
    ]
    size = frame.cohort_size(found.n_rows, found.n_patients)
    return Document(
        title=title,
        opening=frame.opening(found.provenance, size, found.study.design.min_cell_count),
        sections=[
            Section("verdict", "Verdict", verdict),
            risks.risks_section(panel, found.audit),
            *evidence,
            Section("cohort", "The cohort", cohort),
            frame.methods_section(found.provenance, [("Data", joined(_data(found))), ("Evaluation", methods)]),
        ],
        summary=[*audit_summary(found.audit, names), Section("verdict", "Verdict", [Bullets(found.verdict)])],
        footer=frame.footer(found.provenance),
    )


def _data(found: Tested) -> Iterator[str]:
    subject, design, outcome = subject_of(found), found.study.design, found.study.column(found.target)
    version = found.provenance.versions.get("plaindx", "")
    size = frame.cohort_size(found.n_rows, found.n_patients)
    yield f"We analysed {size} whose outcome was known, with plaindx {version}."
    if design.include:
        yield f"Rows were included where {in_words(design.include)}."
    cases = "" if found.positive is None else f" ({plural(found.class_counts[found.positive], 'patient')})"
    yield f"The outcome was {subject.question}{cases}."
    yield from derived_columns(found.study)
    if outcome.horizon:
        competing = f", with {outcome.competing} as a competing event" * bool(outcome.competing)
        yield f"Figures were weighted by the inverse chance of still being followed{competing}."
    if outcome.prevalence:
        yield f"Figures were weighted to the stated prevalence of {percent(outcome.prevalence, 1)}."
    if design.min_cell_count:
        yield frame.rounding(design.min_cell_count)
