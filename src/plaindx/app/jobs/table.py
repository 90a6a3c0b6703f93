"""The project's table in a worker, which keeps the last one that it read."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from plaindx.app.projects import NotHere, Project
from plaindx.errors import PlaindxError
from plaindx.study import Study

if TYPE_CHECKING:
    from plaindx.analysis.source import Source
    from plaindx.cohort.prepare import Prepared

T = TypeVar("T")
_READING_KEYS = {"kind", "missing", "levels", "codes"}
_kept: dict[str, tuple[Any, Any]] = {}


def kept(sort: str, key: Any, build: Callable[[], T]) -> T:
    """What `build` returns. The process keeps one thing of each sort, for as long as its key and folder stay equal."""
    key = Path.cwd(), key
    if sort not in _kept or _kept[sort][0] != key:
        _kept.pop(sort, None)
        _kept[sort] = key, build()
    return _kept[sort][1]


def table_path(study: Study) -> str:
    """The table's name in the current folder. Refuses a table or a dictionary that lies outside that folder."""
    project = Project(Path.cwd())
    for name in filter(None, (project.table, study.data.dictionary)):
        try:
            project.file("" if name.startswith("~") else name)
        except NotHere:
            remedy = "Copy it back" if name == project.table else "Add it here as the data dictionary"
            raise PlaindxError(f"The project's folder has no file {name!r}. {remedy}.") from None
    return project.table


def source(study: Study) -> "Source":
    """The table as this study reads it. It is read again only when the file, or a key that bears on that, changes."""
    from plaindx.analysis.source import source_of
    from plaindx.schema.frames import Frame

    table = table_path(study)
    columns = {n: own.model_dump(include=_READING_KEYS, exclude_defaults=True) for n, own in study.columns.items()}
    design = study.design.model_dump(exclude={"stages", "variants_tried"})
    settings = study.data, design, study.with_role("predictor", "either"), {n: own for n, own in columns.items() if own}
    key = Project(Path.cwd()).version, settings
    read = kept("table", key, lambda: source_of(table, study))
    frame = Frame.of(read.frame)
    if all(name in frame or own.formula for name, own in study.columns.items()):
        return read
    return source_of(table, study)  # The names in a study help the reader to find the sheet and the header.


def prepared(study: Study) -> "Prepared":
    """The table, audited for this study."""
    from plaindx.analysis.rules import audited

    return audited(source(study), study)
