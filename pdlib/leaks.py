"""Readings of the papers that look at test labels. They exist for the replication alone.

They are plain functions, so that none fits into a ``Pipeline``. No score that passes through
them says how a model does on new data.
"""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from pdlib.bat_elm import BatELMClassifier
from pdlib.scfw import SCFWTransformer, has_zero_mean


def weight_rows_by_their_own_label(X: ArrayLike, y: ArrayLike, radius: float = 0.5) -> np.ndarray:
    """Class-wise SCFW: each row gets the weights of its class, which writes the label into it."""
    weighted, labels = np.array(X, dtype=float), np.asarray(y)
    for label in np.unique(labels):
        weighted[labels == label] = SCFWTransformer(radius).fit_transform(weighted[labels == label])
    return weighted


def weight_rows_by_their_class_mean(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Multiply each row by its class's mean over the overall mean, or by 1 where that is zero."""
    weighted, labels = np.array(X, dtype=float), np.asarray(y)
    overall = weighted.mean(axis=0)
    usable = ~has_zero_mean(weighted)
    for label in np.unique(labels):
        own = weighted[labels == label].mean(axis=0)
        weights = np.divide(own, overall, out=np.ones_like(own), where=usable)
        weighted[labels == label] *= weights
    return weighted


def search_on_test_labels(
    model: BatELMClassifier,
    X_train: ArrayLike,
    y_train: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
) -> BatELMClassifier:
    """Fit a copy of `model` with the hidden layer that does best on the test rows."""
    return clone(model).fit(X_train, y_train, X_val=X_test, y_val=y_test)
