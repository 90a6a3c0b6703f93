"""The output folder. A run replaces the files of an earlier run of the same question, and no others.

An index, such as results.json, lists a run's files with their hashes. The new files are first written to a hidden
folder. Renaming that folder is the one step that commits the run: before it nothing has changed, and after it the
files only need to be moved into place, which the next run finishes if this one is killed.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

from filelock import FileLock

from plaindx.counting.tasks import announce
from plaindx.errors import PlaindxError, in_words
from plaindx.export.files import check_writable, file_hash, keep_aside, moving, patiently, scratch
from plaindx.export.plain import to_json

RESULTS = "results.json"
_UNFINISHED, _FINISHED, _LOCK = ".plaindx-part", ".plaindx-new", ".plaindx-lock"

Writer = Callable[[Path], Any]


class Question(NamedTuple):
    """What a run was asked. `about` names the targets, and then the model or the scores that were tested, if any.

    `input` is the table's file name and `sha256` its hash; either may be unknown. `saves_models` is false
    where the run is known to save no model file.
    """

    command: str
    about: tuple[str, ...]
    input: str | None
    sha256: str | None
    simulated: bool = False
    saves_models: bool = True

    @classmethod
    def of(cls, index: Mapping[str, Any]) -> Self:
        """From the content of a folder's index."""
        about = [target["name"] for target in index["targets"]] if "targets" in index else [index["target"]]
        about += [index["model"]] if "model" in index else [score["name"] for score in index.get("scores", ())]
        source = index["provenance"]
        saves_models = "files" not in index or any(name.endswith(".json") for name in index["files"])
        return cls(
            source["command"], tuple(about), source["input"], source["sha256"], source["simulated"], saves_models
        )

    def repeats(self, earlier: "Question", *, same_paths: bool) -> bool:
        """Whether this run answers all that the earlier one did. A demo's results may always go.

        The table is the same if it has the same content, or if it has the same name and was read from the
        `same_paths`, as after a correction. Models share names, so a validation needs the same paths in any case.
        """
        same_job = self.command == earlier.command or (earlier.command, self.command) == ("rules", "analyze")
        same_content = self.sha256 == earlier.sha256 and self.command != "validate"
        same_table = same_content or (same_paths and self.input == earlier.input)
        return earlier.simulated or (same_job and same_table and set(earlier.about) <= set(self.about))

    def __str__(self) -> str:
        table = f" on {self.input}" if self.input else ""
        return f"plaindx {self.command} for {in_words(list(map(repr, self.about)))}{table}"


def check_folder(
    folder: Path, question: Question, names: Iterable[str], inputs: Collection[Path] = (), index: str = RESULTS
) -> None:
    """Refuse a folder in which files of these names, with their index, would replace anything that must be kept."""
    if folder.exists() and not folder.is_dir():
        raise PlaindxError(f"{folder} is a file. Give a folder to write the results to.")
    check_writable(folder / index)
    if inside := [path for path in inputs if folder.resolve().is_relative_to(path.resolve())]:
        raise PlaindxError(f"{folder} is within the input {inside[0]}. Give a folder outside it.")
    if not (folder / _FINISHED).exists():  # Else files are on their way in, and are judged once they have arrived.
        _replaceable(folder, question, [*names, index], inputs, index)


def write_folder(
    folder: Path,
    writers: Mapping[str, Writer],
    content: dict[str, Any],
    inputs: Collection[Path] = (),
    index: str = RESULTS,
) -> None:
    """Write each file, by its path within the folder, and then `content` as the index. `inputs` are left untouched.

    A second run that saves to the same folder waits for the first.
    """
    question = Question.of(content | {"files": writers})
    check_folder(folder, question, (), inputs, index)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        _move_into_place(folder)
        earlier = _replaceable(folder, question, [*writers, index], inputs, index)
        shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
        with scratch(folder / _UNFINISHED, folder) as new:
            new.mkdir()
            for name, write in writers.items():
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                write(new / name)
            listed = content | {"files": {name: file_hash(new / name) for name in writers}}
            (new / index).write_text(to_json(listed), encoding="utf-8", newline="\n")
            (new / _paths_file(index)).write_text(_paths_hash(inputs), encoding="utf-8")
            edited = [name for name, digest in earlier.items() if file_hash(folder / name) not in (digest, None)]
            plan = {
                "index": index,
                "old": [name for name in earlier if name not in edited],
                "new": [*writers, _paths_file(index)],
            }
            (new / _FINISHED).write_text(json.dumps(plan), encoding="utf-8")
            with moving:
                for name in edited:
                    if name in writers:
                        kept = keep_aside(folder / name, "edited")
                        announce(f"{folder / name} had been edited, and is kept as {kept.name}.")
                patiently(new.replace, folder / _FINISHED)
                _move_into_place(folder)


def _replaceable(
    folder: Path, question: Question, names: list[str], inputs: Collection[Path], index: str
) -> dict[str, str]:
    """The earlier run's files with their hashes, without any that this run reads."""
    earlier, files = _read_index(folder / index)
    noted = folder / _paths_file(index)
    same_paths = not noted.exists() or noted.read_text(encoding="utf-8") == _paths_hash(inputs)
    if earlier and not question.repeats(earlier, same_paths=same_paths):
        now = "reads other files" if str(question) == str(earlier) else f"is {question}"
        raise PlaindxError(
            f"{folder} holds the results of {earlier}, which would be lost, since this run {now}. "
            "Give another folder with --out."
        )
    if earlier and earlier.saves_models and not (question.saves_models or earlier.simulated):
        cause = "without --adjust" if question.command == "validate" else "with a minimum cell count"
        raise PlaindxError(
            f"{folder} holds models, which would be lost, since a run {cause} saves none. "
            "Give another folder with --out."
        )
    for name in names:
        path = folder / name
        if _is_among(path, inputs):
            raise PlaindxError(f"{path} is an input of this run, and would be replaced. Give another folder.")
        if os.path.lexists(path) and name not in files and not (earlier and name == index):
            raise PlaindxError(
                f"{path} was not written by plaindx, and would be replaced. Give another folder, or move it."
            )
        check_writable(path)
    return {name: digest for name, digest in files.items() if not _is_among(folder / name, inputs)}


def _paths_file(index: str) -> str:
    """Where the inputs lay is kept out of the index, so that the same table gives the same results from anywhere."""
    return f".plaindx-inputs-{Path(index).stem}"


def _paths_hash(inputs: Collection[Path]) -> str:
    return hashlib.sha256(repr(sorted(str(path.expanduser().resolve()) for path in inputs)).encode()).hexdigest()


def _move_into_place(folder: Path) -> None:
    """Finish a committed run. Each step can be repeated. The index leaves first and arrives last."""
    new = folder / _FINISHED
    if (new / _FINISHED).exists():
        plan = json.loads((new / _FINISHED).read_text(encoding="utf-8"))
        index, old, arriving = plan["index"], set(plan["old"]), plan["new"]
        if not all(map(is_inside, [index, *old, *arriving])):
            raise PlaindxError(f"{new} was not written by plaindx. Remove it, or give another folder.")
        try:
            for name in [index, *sorted(old.difference(arriving))] if (new / index).exists() else ():
                _remove(folder, name)
            for name in [*arriving, index]:
                if (new / name).exists():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    patiently((new / name).replace, folder / name)
        except OSError as error:
            raise PlaindxError(
                f"Cannot write {folder / name}: {error.strerror}. Close any program that has it open, and run again."
            ) from None
    shutil.rmtree(new, ignore_errors=True)


def _remove(folder: Path, name: str) -> None:
    """A file, and the subfolders that it leaves empty."""
    patiently(lambda: (folder / name).unlink(missing_ok=True))
    for part in Path(name).parents[:-1]:
        if (folder / part).is_dir() and not any((folder / part).iterdir()):
            patiently((folder / part).rmdir)


def _read_index(path: Path) -> tuple[Question | None, dict[str, str]]:
    """The question and the files of the run that wrote this index, or nothing if plaindx did not write it."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        if all(map(is_inside, files := dict(content["files"]))):
            return Question.of(content), files
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return None, {}


def is_inside(name: str) -> bool:
    """Whether a path from an index stays within its folder."""
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts and not any(sign in name for sign in "\\:")


def _is_among(path: Path, others: Collection[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
