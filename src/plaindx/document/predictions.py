"""What is said when a file of patients has been scored."""

from collections.abc import Iterator, Sequence

from plaindx.document.formats import count, plural, signs
from plaindx.errors import in_words
from plaindx.levels import level_text
from plaindx.reading.notes import Note
from plaindx.study import Study


def meant_for(study: Study) -> str:
    """A sentence with the conditions that a model's patients all met, or "" if its `study` has none."""
    subsets = (f"{name} = {' or '.join(map(level_text, levels))}" for name, levels in study.design.subset.items())
    conditions = [*map(signs, study.design.include), *subsets]
    return f"The model is only for patients with {in_words(conditions)}." if conditions else ""


def predictions_summary(rows: int, incomplete: int, blank: int, flagged: int, notes: Sequence[Note]) -> Iterator[str]:
    """A line for each of the reader's `notes`, and then for each count of rows that is not zero."""
    yield from map(str, notes)
    yield f"Scored {plural(rows, 'row')}."
    if incomplete:
        yield f"With a finding missing: {count(incomplete)}."
    if blank:
        yield f"With no finding at all, and so no diagnosis: {count(blank)}."
    if flagged:
        yield f"With a value that was not believed, and not used: {count(flagged)}. The column flags says which."
