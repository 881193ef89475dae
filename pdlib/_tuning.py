"""The hyperparameter search that all of pdlib shares. It scores settings on held-out rows.

Outputs have the shape (settings, ..., rows, columns), with one column for two classes. Labels have
the shape (..., rows), so that many label vectors can be tuned at once.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils.validation import check_consistent_length

from pdlib._base import LeastSquaresClassifier, Rows, Split, balancing_weights, decide
from pdlib._validation import check_groups

TIE = 1e-9  # scores this close are equal, so that rounding cannot pick the winner


class Choice(NamedTuple):
    """A search's result: every setting's score, and the best one's index and held-out outputs."""

    scores: np.ndarray
    best: Any
    held_out: np.ndarray


def first_best(scores: np.ndarray) -> Any:
    """Return the index of the first score within `TIE` of the best, along the first axis."""
    return np.argmax(scores >= np.nanmax(scores, axis=0) - TIE, axis=0)


def choose_setting(scores_by_fold: Sequence[np.ndarray]) -> tuple[np.ndarray, Any]:
    """Return each setting's mean score over the folds, and the index of the first best setting."""
    scores = np.mean(scores_by_fold, axis=0)
    return scores, first_best(scores)


def separation(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gap between two classes' mean outputs, in SDs: Cohen's d."""
    shares = np.array([weights * (y == label) for label in (0, 1)])
    shares /= shares.sum(axis=-1, keepdims=True).clip(1e-300)
    means = np.array([np.vecdot(outputs, share) for share in shares])
    squares = np.vecdot(outputs**2, shares.mean(axis=0))
    # The floor prevents a division by rounding error when outputs are equal within each class.
    variance = np.maximum(squares - (means**2).mean(axis=0), 1e-9 * squares)
    return (means[1] - means[0]) / np.sqrt(np.where(variance > 0, variance, 1))


class Search(ClassifierMixin, BaseEstimator):
    """A classifier that tries its settings in folds, and then refits the best.

    Trying, choosing and refitting are separate methods, so that a pipeline which ends in the
    search can fit its earlier steps afresh in each fold.
    """

    cv: Any
    scoring: Any
    classes_: np.ndarray

    def _splits(self, X: Any, codes: np.ndarray, groups: Any) -> list[Split]:
        splitter = check_cv(self.cv, codes, classifier=True)
        if groups is not None:
            check_consistent_length(codes, groups)
            groups = np.unique(check_groups(groups), return_inverse=True)[1]
            if self.cv is None or isinstance(self.cv, Integral):
                splitter = StratifiedGroupKFold(splitter.get_n_splits())
        everyone = np.arange(len(X))
        splits = [(everyone[a], everyone[b]) for a, b in splitter.split(X, codes, groups)]
        if not splits or not all(len(train) and len(test) for train, test in splits):
            raise ValueError("cv leaves a fold empty: use fewer folds.")
        if groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in splits):
            raise ValueError(
                "cv puts rows of one group in both training and test. "
                "Give an integer, or a splitter that respects groups."
            )
        return splits

    def _try_on(self, train: Rows, X_test: Any) -> np.ndarray:
        """Fit every setting on `train` and return its outputs on `X_test`, simplest first."""
        raise NotImplementedError

    def _choose(
        self,
        outputs: Sequence[np.ndarray],
        rows: Rows,
        splits: Sequence[Split],
        held_out: Any = None,
    ) -> Choice:
        """Score every setting from its `outputs` on each split's test rows, and pick the best.

        A caller that already has the same outputs in row order can pass them as `held_out`.
        """
        y, (*leading, _, n_columns) = rows.codes, outputs[0].shape
        if held_out is None:
            held_out = np.full((*leading, y.shape[-1], n_columns), np.nan)
            for (_, test), found in zip(splits, outputs, strict=True):
                held_out[..., test, :] = found

        if self.scoring == "separation":
            if n_columns > 1 or np.isnan(held_out[0]).any():
                raise ValueError("Separation needs two classes, and folds that hold out every row.")
            by_fold = [separation(held_out[..., 0], y, rows.weights)]  # one score for all folds
        else:
            by_fold = []
            for (train, test), fold_outputs in zip(splits, outputs, strict=True):
                test_weights = self._weights_in_fold(rows, train)[test]
                if test_weights.any():  # a fold without weight has no score
                    by_fold.append(self._score_fold(fold_outputs, y[..., test], test_weights))
            if not by_fold:
                raise ValueError("sample_weight is zero on the test rows of every fold of cv.")
        if np.isnan(np.sum(by_fold, axis=0)).all():
            raise ValueError(f"scoring={self.scoring!r} is undefined on one of the folds.")
        scores, best = choose_setting(by_fold)
        return Choice(scores, best, held_out[best, *np.indices(best.shape)].copy())

    def _refit(self, rows: Rows, choice: Choice) -> None:
        raise NotImplementedError

    def _weights_in_fold(self, rows: Rows, train: np.ndarray) -> np.ndarray:
        return rows.weights

    def _score_fold(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.scoring == "balanced_accuracy":
            weights = weights * balancing_weights(y, weights)[y]
        if self.scoring in (None, "accuracy", "balanced_accuracy"):
            return (decide(outputs) == y) @ weights / weights.sum()
        scorer, replay = get_scorer(self.scoring), _ReplayedOutputs()
        replay.classes_ = self.classes_
        weighted = {} if (weights == 1).all() else {"sample_weight": weights}
        return np.array([scorer(replay, out, self.classes_[y], **weighted) for out in outputs])


class _ReplayedOutputs(LeastSquaresClassifier):
    """Lets a scikit-learn scorer read outputs that are already computed."""

    def _checked_outputs(self, X: Any) -> np.ndarray:
        return X
