"""Any error, in the form in which a page shows it and a worker sends it."""

import traceback

from plaindx.app.wording import on_screen, without_options
from plaindx.errors import PlaindxError
from plaindx.reading.notes import Ambiguity


class Failure(PlaindxError):
    """Why something gave no result.

    Attributes:
        message: The cause and the remedy.
        key: Where a file can be read in several ways, the key of `[data]` that settles which.
        choices: The values that it may take, if they can be listed.
        column: The column that raised that question, if one did.
        trace: For a fault of plaindx itself, where it happened.
    """

    def __init__(self, message: str, question: Ambiguity | None = None, trace: str | None = None) -> None:
        super().__init__(message)
        self.message, self.trace = message, trace
        self.key, self.choices, self.column = (
            (question.key, question.choices, question.column) if question else ("", (), None)
        )

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """What to tell the user of an exception."""
        if isinstance(error, Failure):
            return error
        if isinstance(error, Ambiguity):
            return cls((without_options if error.choices else on_screen)(str(error)), error)
        if isinstance(error, PlaindxError):
            return cls(on_screen(str(error)))
        if isinstance(error, OSError):
            return cls(f"Cannot use {error.filename or 'a file'}: {error.strerror}.")
        message = f"plaindx met a fault of its own ({type(error).__name__}). Your settings are safe."
        return cls(message, trace="".join(traceback.format_exception(error)))
