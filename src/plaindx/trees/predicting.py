"""A tree's probabilities, a block of rows at a time, from a cohort or straight from arrays of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Number
from plaindx.cohort.feature import Feature
from plaindx.counting.tasks import run
from plaindx.errors import PlaindxError
from plaindx.schema.frames import Frame, Measured
from plaindx.scoring.model import Probabilities
from plaindx.trees._predict_kernels import ABREAST, Patients, Walk, any_outside, predict
from plaindx.trees.layout import FlatTree, Floats

_BLOCK_CELLS = 2**18
_FEWEST_ROWS = 2**10


class _Answers(NamedTuple):
    probabilities: Probabilities
    leaves: NDArray[np.int32]


def predict_cohort(tree: FlatTree, cohort: Cohort) -> Probabilities:
    return _of_cohort(tree, cohort).probabilities


def leaves_reached(tree: FlatTree, cohort: Cohort) -> NDArray[np.int32]:
    """Each row's leaf, or -1 where a value on its way is missing."""
    return _of_cohort(tree, cohort).leaves


def predict_array(tree: FlatTree, array: Any, places: Sequence[int], bounds: Floats) -> Probabilities | None:
    """For a tree of numbers only, whose features are the array's columns at `places`.

    `bounds` has a row per feature, with its lowest and highest plausible value. If any lies outside, returns None.
    """
    read = partial(_block_of_array, array, np.array(places, np.int64))
    return _if_plausible(_for_float32(tree, [array.dtype] * len(places)), read, bounds, *array.shape)


def predict_columns(tree: FlatTree, columns: list[Any], bounds: Floats) -> Probabilities | None:
    """As `predict_array`, from one array of numbers for each feature. The tree must have at least one feature."""
    read, moved = partial(_block_of_columns, tree, columns), _for_float32(tree, [column.dtype for column in columns])
    return _if_plausible(moved, read, bounds, len(columns[0]), len(columns))


def _if_plausible(
    tree: FlatTree, read: Callable[[slice], Patients], bounds: Floats, n_rows: int, width: int
) -> Probabilities | None:
    doubted = []

    def read_and_check(rows: slice) -> Patients:
        patients = read(rows)
        if any_outside(patients, len(range(n_rows)[rows]), bounds):
            doubted.append(rows)
        return patients

    answers = _predict(tree, read_and_check, n_rows, width)
    return None if doubted else answers.probabilities


def _of_cohort(tree: FlatTree, cohort: Cohort) -> _Answers:
    columns = [_values(cohort, feature) for feature in tree.features]
    return _predict(tree, partial(_block_of_columns, tree, columns), cohort.n_rows, len(columns))


def _predict(tree: FlatTree, read: Callable[[slice], Patients], n_rows: int, width: int) -> _Answers:
    answers = _Answers(np.zeros((n_rows, tree.n_classes)), np.zeros(n_rows, np.int32))
    if len(tree.nodes) == 1:
        answers.probabilities[:] = tree.probabilities
        return answers
    arrays = [_read_only(array) for array in (tree.nodes, tree.members, tree.shares, tree.probabilities)]
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // width)
    run(_predict_block, (arrays, read, answers), [slice(at, at + step) for at in range(0, n_rows, step)])
    return answers


def _predict_block(shared: tuple[list[Any], Callable[[slice], Patients], _Answers], rows: slice) -> None:
    (nodes, members, shares, probabilities), read, answers = shared
    room = np.empty(len(nodes), np.int64), np.empty(len(nodes)), np.empty(ABREAST, np.uint32)
    walk = Walk(nodes, members, shares, probabilities, *room)
    predict(walk, read(rows), answers.probabilities[rows], answers.leaves[rows])


def _read_only(array: Any) -> Any:
    """A read-only view, so that the kernel compiles once: arrays that joblib maps from a file are read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _values(cohort: Cohort, feature: Feature) -> Any:
    column = cohort[feature.name]
    if isinstance(column, Number) != (feature.cuts is not None):
        wanted = "categories" if feature.cuts is None else "numbers"
        raise PlaindxError(f"The tree needs {wanted} in column {feature.name!r}. Give that column's kind in the study.")
    return column.numbers if isinstance(column, Number) else column.states(feature)


def _block_of_columns(tree: FlatTree, columns: list[Any], rows: slice) -> Patients:
    block = np.empty((len(columns), len(columns[0][rows])))
    for cells, column, feature in zip(block, columns, tree.features, strict=True):
        cells[:] = column[rows] if feature.cuts is not None else np.where(column[rows], column[rows], np.nan)
    return Patients(_read_only(block.ravel()), 1, np.arange(len(columns)) * block.shape[1])


def _block_of_array(array: Any, places: Any, rows: slice) -> Patients:
    by_column = array.strides[0] < array.strides[1]
    block = np.asarray(array[rows], np.float64, order="F" if by_column else "C")
    cells = _read_only(block.ravel("K"))
    return Patients(cells, 1, places * len(block)) if by_column else Patients(cells, block.shape[1], places)


def _for_float32(tree: FlatTree, dtypes: list[Any]) -> FlatTree:
    """The tree with its thresholds moved for the features whose values come as float32.

    A cohort reads a float32 as the decimal that was typed, such as 1.9 for 1.899999976. Moving the thresholds gives the
    same answers without converting every value.
    """
    if not (narrow := np.array([dtype == np.float32 for dtype in dtypes])).any():
        return tree
    nodes, largest = tree.nodes.copy(), np.finfo(np.float32).max
    nearest = nodes["threshold"].clip(-largest, largest).astype(np.float32)
    as_typed = Frame(nearest[:, None]).column("x0")
    assert isinstance(as_typed, Measured)
    moved = np.where(as_typed.numbers > nodes["threshold"], np.nextafter(nearest, -np.inf), nearest)
    nodes["threshold"] = np.where(narrow[nodes["feature"]], moved, nodes["threshold"])
    return replace(tree, nodes=nodes)
