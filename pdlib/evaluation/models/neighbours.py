"""A nearest-neighbours classifier that takes ``sample_weight``, unlike scikit-learn's."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.validation import check_is_fitted, validate_data

from pdlib._base import checked_weights, row_blocks

# Equal vote shares can differ in their last bits, depending on the order in which BLAS sums them.
VOTE_DECIMALS = 12


class WeightedNeighbours(ClassifierMixin, BaseEstimator):
    """The nearest rows vote until their weights add up to `n_neighbors`, or the rows run out."""

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self.rows_, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        self.weights_ = checked_weights(sample_weight, len(labels))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        blocks = row_blocks(len(rows), len(self.rows_))
        return np.vstack([self._shares_of_votes(rows[block]) for block in blocks])

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]

    def _shares_of_votes(self, X: np.ndarray) -> np.ndarray:
        nearest = euclidean_distances(X, self.rows_, squared=True).argsort(kind="stable")
        cast = np.minimum(self.weights_[nearest].cumsum(axis=1), self.n_neighbors)
        votes = np.diff(cast, prepend=0) / cast[:, -1:]
        codes = self.codes_[nearest]
        shares = [np.vecdot(votes, codes == code) for code in range(len(self.classes_))]
        return np.column_stack(shares).round(VOTE_DECIMALS)
