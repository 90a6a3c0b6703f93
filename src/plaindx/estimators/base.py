"""What the estimators share: raw tables in, the user's own labels out, and scikit-learn's conventions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from plaindx.cohort.cohort import Cohort
from plaindx.cohort.columns import Number, Numbers
from plaindx.cohort.encode import encode, new_patients, schema_for, schema_of_features
from plaindx.cohort.feature import Feature
from plaindx.cohort.outcome import Classes
from plaindx.counting.tasks import workers
from plaindx.errors import PlaindxError
from plaindx.schema.derive import with_formulas
from plaindx.schema.frames import Coded, Frame, Measured
from plaindx.schema.record import ColumnRecord, Schema
from plaindx.scoring.model import Model, Probabilities
from plaindx.study import Study

_LARGE = 20_000  # Rows.
_NO_STUDY = Study.model_construct()  # Making one takes a tenth of the time of a small fit.


class Labels(NamedTuple):
    """`classes` are sorted, as scikit-learn's metrics assume. `n_declared` counts levels that no row has too."""

    y: Classes
    classes: NDArray[Any]
    n_declared: int


class TableEstimator(BaseEstimator):
    """The input half of an estimator. A subclass's `__init__` stores `study` and `n_jobs` beside its own settings.

    `study` gives cuts, kinds, levels and missing codes, and leaves out the columns that it says are no predictors.
    `n_jobs` is the number of threads. None follows `plaindx.workers`, whose default is all cores.
    """

    study: Study | None
    n_jobs: int | None
    _reads_columns_once = False  # If so, a large array is read a column at a time and never copied whole.
    _stays_lazy = False  # If so, a LazyFrame is read a column at a time, so that a registry need not fit in memory.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")

    def _training_data(self, X: Any, y: Any) -> tuple[Cohort, Labels]:
        """Sets `n_features_in_`, `feature_names_in_`, and `columns_`: the name that each column goes by."""
        if y is None:
            raise PlaindxError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if not isinstance(self.study, Study | None):
            raise PlaindxError(f"study must be a Study, not {type(self.study).__name__}. Use plaindx.Study.load.")
        frame, labels = Frame(self._checked(X, reset=True)), _labels_of(y)
        if frame.n_rows != len(labels.y):
            raise PlaindxError(f"X has {frame.n_rows:,} rows and y has {len(labels.y):,}. Give one label per row.")
        self.columns_ = tuple(frame.names)
        if self._reads_columns_once and self.study is None and _is_large_array(frame.data):
            columns: dict[str, Any] = {name: Number(name, partial(_numbers_of, frame, name)) for name in frame.names}
            return Cohort(columns, frame.n_rows), labels
        return _encode_predictors(frame, self.study), labels

    def _new_patients(self, X: Any, features: Sequence[Feature]) -> Cohort:
        """X as training read it. A value that cannot be right is missing, with a warning."""
        frame, settings = self._new_frame(X), self.study.data if self.study else None
        schema = getattr(self, "schema_", None) or schema_of_features(features, self.study)
        cohort, applied = new_patients(frame, schema, features, settings)
        applied.tallies.warn()
        return cohort

    def _new_frame(self, X: Any) -> Frame:
        """X under the column names of training. They go by place, once scikit-learn's check of them has passed."""
        self._require_fit()
        return Frame(self._checked(X, reset=False)).renamed(self.columns_)

    def _learner_options(self) -> dict[str, Any]:
        """The settings, without the two that concern the input and the threads."""
        return {name: value for name, value in self.get_params(deep=False).items() if name not in ("study", "n_jobs")}

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if isinstance(X, pl.LazyFrame):
            head = self._checked((X.head(1) if self._stays_lazy else X).collect(), reset=reset)
            return X if self._stays_lazy else head
        if not _is_frame(X):
            X = _as_array(X)
        elif 0 in X.shape:
            raise PlaindxError(f"X has {X.shape[0]} rows and {X.shape[1]} columns. It needs at least one of each.")
        elif not all(isinstance(name, str) for name in X.columns):
            return self._with_other_names(X, reset=reset)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _with_other_names(self, X: Any, *, reset: bool) -> Any:
        """Scikit-learn refuses a mix of text and other names, and would let shuffled numbers pass as names."""
        names = tuple(map(str, X.columns))
        if not reset and names != self.columns_ and set(names) == set(self.columns_):
            raise PlaindxError(f"The columns of X must be in the same order as in fit: {', '.join(self.columns_)}.")
        validate_data(self, np.empty((1, len(names))), reset=reset, skip_check_array=True)
        return X


class Classifier(ClassifierMixin, TableEstimator):
    """A subclass implements `_learn`."""

    model_: Any
    schema_: Schema

    def _learn(self, cohort: Cohort, y: Classes, n_classes: int) -> Model:
        """`y` holds places in `classes_`, which is already set."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the model, and return the fitted estimator.

        Args:
            X: A pandas or Polars frame or an array, with text and missing values as they come.
            y: The class of each row. None may be missing.
        """
        self.__dict__.pop("model_", None)  # A failed fit must not leave the old model under the new labels.
        with workers(jobs=self.n_jobs):
            cohort, (places, self.classes_, self.n_declared_classes_) = self._training_data(X, y)
            self.target_name_ = name if isinstance(name := getattr(y, "name", None), str) and name else "class"
            self.model_ = self._learn(cohort, places, len(self.classes_))
            self.schema_ = Schema.of(_believing(record, cohort) for record in schema_for(cohort, self.model_.features))
        return self

    def predict_proba(self, X: Any) -> Probabilities:
        """The probability of each class.

        Args:
            X: A pandas or Polars frame or an array, with the columns of training in their order.

        Returns:
            A row per patient, and a column per class in the order of `classes_`.
        """
        self._require_fit()
        with workers(jobs=self.n_jobs):
            return self.model_.predict_proba(self._new_patients(X, self.model_.features))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class for each row of `X`, as one of `classes_`. Of several, it is the first."""
        chances = self.predict_proba(X)
        # On rows as short as two, a comparison is several times faster than argmax.
        places = chances[:, 1] > chances[:, 0] if chances.shape[1] == 2 else chances.argmax(axis=1)
        return self.classes_.take(places)

    def describe(self) -> str:
        """The fitted model as text, as a report shows it."""
        from plaindx.report.terminal import blocks_text

        return blocks_text(self._repr_blocks(whole=True))

    def _repr_blocks(self, *, whole: bool) -> Any:
        from plaindx.document.model import form_blocks
        from plaindx.document.names import Names

        self._require_fit()
        names = Names(self.study or Study())
        classes = [names.level(self.target_name_, label) for label in self.classes_.tolist()]
        return form_blocks(self.model_, classes, names, target=names.column(self.target_name_), whole=whole)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from plaindx.report.notebook import blocks_html

        return {
            "text/plain": f"{self!r}\n\n{self.describe()}",
            "text/html": blocks_html(self._repr_blocks(whole=False)),
        }


def _believing(record: ColumnRecord, cohort: Cohort) -> ColumnRecord:
    """An estimator learns from every number that it is given, so it must not doubt those same numbers later."""
    column = cohort.columns.get(record.name)
    if record.plausible is None or not isinstance(column, Number):
        return record
    (low, high), numbers = record.plausible, column.numbers
    widened = float(np.fmin.reduce(numbers, initial=low)), float(np.fmax.reduce(numbers, initial=high))
    return replace(record, plausible=widened, suspect=())


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def _is_large_array(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.kind in "iuf" and len(data) >= _LARGE


def _numbers_of(frame: Frame, name: str) -> Numbers:
    (column,) = encode(frame, _NO_STUDY, [name], infer=False)
    assert isinstance(column, Number)
    return column.numbers


def _as_array(data: Any) -> NDArray[Any]:
    if type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind in "biuf":
        return data
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float if data.dtype.kind in "iuf" else object), np.nan)
    if isinstance(data, list | tuple) and np.asarray(data).dtype.kind == "U":
        data = np.array(data, object)  # NumPy would turn the numbers beside a text into text.
    return check_array(data, dtype=None, ensure_all_finite=False, input_name="X")


def _encode_predictors(frame: Frame, study: Study | None) -> Cohort:
    names = frame.names
    if study is not None:
        frame = with_formulas(frame, study)
        roles = (None, "predictor", "either")
        names = [name for name in frame.names if study.column(name).role in roles and name not in study.bookkeeping]
    try:
        cohort = encode(frame, study or _NO_STUDY, names, infer=False)
    except TypeError as error:
        raise TypeError(f"Each cell of the X argument must be a string, a number or missing: {error}.") from error
    inputs = {name for record in cohort.schema for name in record.inputs}
    if unusable := [name for name in names if name not in cohort.columns and name not in inputs]:
        raise PlaindxError(
            f"Column {unusable[0]!r} holds dates, times or lists. Leave it out, or turn it into a number or a category."
        )
    if study is None or study.design.patient_id is None or study.design.patient_id not in frame.names:
        return cohort
    (ids,) = encode(frame, _NO_STUDY, [study.design.patient_id], infer=False)
    codes = (ids.ranked()[0] if isinstance(ids, Number) else ids.codes).astype(np.intp)
    codes = np.where(codes == 0, -1 - np.arange(len(codes)), codes)  # A row with no id is a patient of its own.
    return replace(cohort, patients=np.unique(codes, return_inverse=True)[1])


def _labels_of(y: Any) -> Labels:
    if hasattr(y, "to_frame"):
        table = y.to_frame()
    elif _is_frame(y) and y.shape[1] == 1:
        table = y
    else:
        plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"
        if isinstance(y, list | tuple) and any(isinstance(label, str) for label in y):
            y = np.array(y, object)  # NumPy would turn a NaN beside a text into the class "nan".
        y = y if plain else column_or_1d(y, warn=True)
        if y.dtype.kind in "iu":
            return _labels_of_numbers(y)
        table = y[:, None]
    frame = Frame(table)
    match frame.column(frame.names[0]):
        case Coded() as coded:
            return _labels_of_codes(coded)
        case Measured(numbers, integers):
            _refuse_missing(np.count_nonzero(np.isnan(numbers)))
            return _labels_of_numbers(np.asarray(table).ravel().astype(np.int64) if integers else numbers)
    raise PlaindxError("Unknown label type: y must hold text, whole numbers or booleans.")


def _labels_of_numbers(numbers: NDArray[Any]) -> Labels:
    classes = np.unique(numbers)
    if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.rint(classes))).all():
        raise PlaindxError("Unknown label type: y is continuous or holds infinity. Cut it into classes first.")
    return Labels(classes.searchsorted(numbers).astype(np.int32), classes, len(classes))


def _labels_of_codes(coded: Coded) -> Labels:
    counts = np.bincount(coded.codes, minlength=len(coded.values) + 1)
    values = [None, *coded.values]
    _refuse_missing(sum(count for value, count in zip(values, counts, strict=True) if value is None))
    present = {value for value, count in zip(values, counts, strict=True) if count}
    classes: list[Any] = sorted(present, key=lambda value: (isinstance(value, str), value))
    places = {value: place for place, value in enumerate(classes)}
    y = np.array([places.get(value, 0) for value in values], np.int32).take(coded.codes)
    dtype = object if any(isinstance(value, str) for value in classes) else None
    return Labels(y, np.array(classes, dtype), len(coded.values) if coded.declared else len(classes))


def _refuse_missing(count: Any) -> None:
    if count:
        raise PlaindxError(f"y is missing (NaN or None) in {count:,} of its rows. Leave out those rows.")
