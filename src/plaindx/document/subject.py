"""What a set of figures is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from plaindx.document.names import Names
from plaindx.levels import Level


@dataclass(frozen=True)
class Subject:
    """One target, as the parts on performance need to speak of it.

    Attributes:
        names: What to call columns and levels.
        target: The target's column.
        levels: Its classes.
        positive: The place of the class whose patients are the cases, or None with many classes.
        visits: Whether some patients have several rows, so that a share of rows is no share of patients.
        weighted: Whether shares are weighted for a horizon or a stated prevalence, and so differ from the counts.
        for_paper: Whether the sentences are for a manuscript, which tells its reader what was found and not what to do.
    """

    names: Names
    target: str
    levels: Sequence[Level]
    positive: int | None
    visits: bool = False
    weighted: bool = False
    for_paper: bool = False

    def advice(self, words: str) -> str:
        """Words that tell the user what to do, or "" in a manuscript."""
        return "" if self.for_paper else words

    @property
    def question(self) -> str:
        """What is predicted: `Diagnosis = flu`, or with many classes `Diagnosis`."""
        return self.names.question(self.target, self.levels, self.positive)

    @property
    def classes(self) -> list[str]:
        """A name for each class."""
        return self.names.classes(self.target, self.levels)

    @property
    def weights_note(self) -> str:
        """For a table that has both counts and shares. It is empty, or starts with a space."""
        return " Shares are weighted to the true share of cases, and counts are not." * self.weighted

    @property
    def unit(self) -> str:
        """What the held-out figures count: "patients" or "rows"."""
        return "rows" if self.visits else "patients"
