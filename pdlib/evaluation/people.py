"""Validate a cohort, and work out each row's person and weight."""

from typing import Any

import numpy as np
import pandas as pd
from narwhals.dependencies import is_polars_dataframe
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_consistent_length

from pdlib._base import Rows
from pdlib._validation import check_groups, check_index_order, check_vector

MIN_PEOPLE_PER_CLASS = 3  # one to test, one to choose settings on, one to train on


def label_of_each_person(y: ArrayLike, groups: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each row's person, numbered in order of appearance, and each person's label."""
    check_index_order(y=y, groups=groups)
    row_labels = check_vector("y", y)
    person = pd.factorize(check_groups(groups))[0]
    labels = row_labels[np.unique(person, return_index=True)[1]]
    if (labels[person] != row_labels).any():
        raise ValueError("Some person has more than one label in y.")
    return person, labels


def person_weights(person: np.ndarray) -> np.ndarray:
    """Row weights under which every person counts the same, and a typical row counts once."""
    _, person, n_rows = np.unique(person, return_inverse=True, return_counts=True)
    return np.median(n_rows) / n_rows[person]


def is_dataframe(X: object) -> bool:
    return isinstance(X, pd.DataFrame) or is_polars_dataframe(X)


def as_table(X: Any) -> Any:
    if sparse.issparse(X):
        raise TypeError("Sparse input is not supported. Pass X.toarray().")
    return X if is_dataframe(X) else np.asarray(X)


def rows_of_people(X: Any, y: ArrayLike, groups: ArrayLike) -> Rows:
    """Validate a cohort and return it as `Rows`, weighted by person. One class may be absent."""
    if groups is None or isinstance(groups, str):
        raise ValueError("groups must name a person for each row; use range(n) if all differ.")
    check_index_order(X=X, y=y, groups=groups)
    X = as_table(X)
    labels = check_vector("y", y)
    groups = check_groups(groups)
    check_consistent_length(X, labels, groups)
    if not len(labels) or not set(labels.tolist()) <= {0, 1}:
        raise ValueError('y must hold 1 for disease and 0 for healthy, as y == "PD" would.')
    person = label_of_each_person(labels, groups)[0]
    return Rows(X, labels.astype(int), person_weights(person), person, groups)


def rows_to_split(X: Any, y: ArrayLike, groups: ArrayLike) -> Rows:
    """As `rows_of_people`, but require enough people in each class for nested folds."""
    rows = rows_of_people(X, y, groups)
    if (fewest := class_sizes(rows).min()) == 0:
        raise ValueError("y must hold two classes: 1 for disease and 0 for healthy.")
    if fewest < MIN_PEOPLE_PER_CLASS:
        raise ValueError(f"Each class needs {MIN_PEOPLE_PER_CLASS} people; one has {fewest}.")
    return rows


def class_sizes(rows: Rows) -> np.ndarray:
    """The numbers of healthy people and of patients."""
    return np.bincount(label_of_each_person(rows.codes, rows.person)[1], minlength=2)
