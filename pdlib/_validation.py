"""Checks that `groups` identifies a subject for every row, in the row order of X and y."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def check_vector(name: str, values: ArrayLike) -> np.ndarray:
    """Return `values`, of shape (n,) or (n, 1), as an array of shape (n,)."""
    array = np.asarray(values)
    if array.ndim == 0 or array.size != len(array):
        raise ValueError(f"{name} must have shape (n,) or (n, 1), got shape {array.shape}.")
    return array.ravel()


def check_groups(groups: ArrayLike) -> np.ndarray:
    """Return `groups` as an array of shape (n,). Raise ValueError if an id is missing or blank."""
    subject_ids = check_vector("groups", groups)
    is_missing = pd.isna(subject_ids)
    if not pd.api.types.is_numeric_dtype(subject_ids):
        # NumPy converts a NaN in a list of strings to "nan".
        is_missing |= [str(value).strip() in ("", "nan") for value in subject_ids.tolist()]
    if is_missing.any():
        raise ValueError(
            f"groups has {is_missing.sum()} missing values (NaN or blank), first at position "
            f"{is_missing.argmax()}. Every row needs a subject id."
        )
    return subject_ids


def check_index_order(**arrays: object) -> None:
    """Raise ValueError if two pandas objects have the same index labels in different orders."""
    indexes = {
        name: array.index
        for name, array in arrays.items()
        if isinstance(array, pd.DataFrame | pd.Series)
    }
    for (name, index), (other_name, other_index) in combinations(indexes.items(), 2):
        is_reordered = len(index) == len(other_index) and not index.equals(other_index)
        if is_reordered and set(index) == set(other_index):
            raise ValueError(
                f"{name} and {other_name} have the same pandas index in different orders, but "
                f"rows are matched by position. Pass {other_name}.loc[{name}.index], or, if the "
                "positions already match, reset both indexes."
            )
