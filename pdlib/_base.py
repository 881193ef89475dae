"""What the estimators share: parameter checks, weighted rows and the ±1 coding of classes."""

from collections.abc import Collection, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

BLOCK_CELLS = 2**18  # 2 MB of float64

Split = tuple[np.ndarray, np.ndarray]  # the numbers of the training rows and of the test rows


class Rows(NamedTuple):
    """A table of features, with each row's class number and weight.

    If the rows belong to people, `person` holds each row's person as a number. `groups` is passed
    to estimators: it holds the user's ids, or the row numbers if people are ignored on purpose.
    """

    X: Any
    codes: Any
    weights: np.ndarray
    person: Any = None
    groups: Any = None

    @property
    def people_repeat(self) -> bool:
        return self.groups is not None and len(set(self.groups.tolist())) < len(self.groups)

    def take(self, index: np.ndarray) -> "Rows":
        X = getattr(self.X, "iloc", self.X)[index]
        person = None if self.person is None else self.person[index]
        groups = None if self.groups is None else self.groups[index]
        return Rows(X, self.codes[index], self.weights[index], person, groups)


class AsksForGroups:
    """A mixin that requests ``groups`` for ``fit`` by default, under metadata routing."""

    __metadata_request__fit = {"groups": True}


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Cut the rows of a matrix into blocks small enough to stay in the processor's cache."""
    step = max(32, BLOCK_CELLS // n_columns)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def check_number(
    name: str, value: object, low: float = 0, high: float = np.inf, *, closed: bool = False
) -> None:
    """Refuse all but a finite number in (low, high), or in [low, high] if `closed`."""
    if isinstance(value, Real) and np.isfinite(number := float(value)):
        inside = low <= number <= high if closed else low < number < high
        if inside:
            return
    interval = f"[{low}, {high}]" if closed else f"({low}, {high})"
    raise ValueError(f"{name} must be a finite number in {interval}, got {value!r}.")


def check_count(name: str, value: object, low: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise ValueError(f"{name} must be an integer of at least {low}, got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """A new array with one weight for each row, or ones for None."""
    if sample_weight is None:
        return np.ones(n_rows)
    shape = np.asarray(sample_weight).shape
    if shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), one for each row: {shape}.")
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative.")
    if not weights.any():
        raise ValueError("sample_weight must not be all zero.")
    return weights


def balancing_weights(codes: np.ndarray, weights: np.ndarray, n_classes: int = 2) -> np.ndarray:
    """For each class, the factor that gives it as much weight as the others."""
    totals = np.bincount(codes, weights, n_classes)
    equal_share = totals.sum() / max(1, int(np.count_nonzero(totals)))
    return np.divide(equal_share, totals, out=np.ones(len(totals)), where=totals > 0)


def class_means(values: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted means of class 0 and class 1 along the last axis; zero for an absent class."""
    shares = [weights * (y == label) for label in (0, 1)]
    return np.array([np.vecdot(values, s) / s.sum(axis=-1).clip(1e-300) for s in shares])


def signed_targets(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a ±1 target column for each class, or only the second class's if there are two."""
    if n_classes == 2:
        return 2.0 * codes[:, None] - 1
    return np.where(codes[:, None] == np.arange(n_classes), 1.0, -1.0)


def decide(outputs: np.ndarray) -> np.ndarray:
    """Return the class with the largest output along the last axis. Ties go to the first class."""
    return (outputs[..., 0] > 0).astype(int) if outputs.shape[-1] == 1 else outputs.argmax(-1)


def find_first_equal_rows(X: np.ndarray) -> np.ndarray:
    """Return, for each row of X, the index of the first row that equals it.

    BLAS rounds a row's products differently depending on the row's position. Indexing the outputs
    by this result gives equal rows equal scores, so that rounding cannot rank them in an AUC.
    """
    if len(np.unique(X.sum(axis=1))) == len(X):  # a fast check that all rows differ
        return np.arange(len(X))
    row_bytes = np.ascontiguousarray(X).view(f"V{X.itemsize * X.shape[1]}").ravel()
    unique_rows = np.unique_all(row_bytes)
    return unique_rows.indices[unique_rows.inverse_indices]


class LeastSquaresClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that regresses on ±1 targets and picks the class with the largest output."""

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Validate, set `classes_`, and return the rows with each one's class number."""
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y holds only one class ({self.classes_[0]}); two are needed.")
        return rows, codes

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _checked_outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self._outputs(rows)[find_first_equal_rows(rows)]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The output for each class. For two classes it is one number, positive for the second."""
        outputs = self._checked_outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest output."""
        codes = decide(self._checked_outputs(X))
        return self.classes_[codes]
