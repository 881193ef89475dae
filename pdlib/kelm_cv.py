"""Kernel extreme learning machine that chooses C and gamma on a cross-validated grid."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, validate_data

from pdlib._base import (
    AsksForGroups,
    Rows,
    Split,
    check_choice,
    check_number,
    checked_weights,
    signed_targets,
)
from pdlib._solvers.kelm import held_out_outputs
from pdlib._tuning import Choice, Search
from pdlib._validation import check_index_order
from pdlib.kelm import POWERS_OF_TWO, SCALE_MULTIPLES, KernelClassifier
from pdlib.kernels import scale_gamma

# The summed feature variances that the default gammas can serve. Above this range the RBF kernel
# underflows to 0 for every gamma, and below it the kernel is almost 1 for every pair of rows.
MIN_TOTAL_VARIANCE = 1e-10
MAX_TOTAL_VARIANCE = 4e6


class KELMClassifierCV(AsksForGroups, KernelClassifier, Search):
    """Kernel ELM that chooses C and gamma by cross-validation, then refits on all rows.

    The scores equal those of ``GridSearchCV`` over :class:`KELMClassifier`, but one factorisation
    for each gamma serves every C, and with many folds every fold too. Ties go to the smallest
    gamma, then the smallest C. ``best_score_`` is the best of many tries, so it is optimistic:
    :func:`pdlib.evaluation.evaluate` gives the estimate to report.

    Parameters
    ----------
    kernel, degree, coef0, frequency
        As in :class:`KELMClassifier`.
    class_weight : dict, "balanced" or None
        Weighs the classes in the fit and in the score, or the search would undo the weights.
    Cs : sequence of float or None
        None is the 31 powers of two from 2⁻¹⁵ to 2¹⁵.
    gammas : sequence of float, "scale" or None
        None is the same 31 powers, and raises an error if the features' scale is far outside
        their range. "scale" is 1/16, 1/4, 1, 4 and 16 times the "scale" of :class:`KELMClassifier`.
    cv : int, splitter or list of (train, test)
        An integer gives stratified folds, which keep groups whole when ``fit`` gets groups.
        Other splits are refused if they would part a group.
    scoring : str or callable
        A scikit-learn scorer that needs no probabilities, or "separation": how many SDs lie
        between two classes' held-out outputs. That is steadier than a count of few people.
    targets : {"signs", "centred"}
        "centred" subtracts the training mean from the ±1 targets. A row then goes to the class
        that is more likely for it than for the average row, so a rare class is not ignored.

    Attributes
    ----------
    C_ : float
    gamma_ : float
    best_score_ : float
    Cs_ : ndarray
    gammas_ : ndarray
    cv_scores_ : ndarray of shape (n_gammas, n_Cs)
        The mean score over the folds.
    held_out_ : ndarray
        Each training row's decision function under the chosen settings, from the last fold that
        held it out. NaN if none did.

    See Also
    --------
    KELMClassifier : The model, with its references.

    Examples
    --------
    >>> from pdlib import KELMClassifierCV
    >>> X, y, people = [[0], [1], [2], [7], [8], [9]], [0, 0, 0, 1, 1, 1], list("aabcdd")
    >>> model = KELMClassifierCV(Cs=[1, 10], gammas=[0.1, 1, 10], cv=2).fit(X, y, groups=people)
    >>> model.cv_scores_.shape, model.gamma_, model.C_
    ((3, 2), 0.1, 1.0)
    """

    def __init__(
        self,
        kernel: str = "rbf",
        Cs: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        cv: Any = 5,
        scoring: Any = "accuracy",
        degree: int = 2,
        coef0: float = 1.0,
        frequency: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        targets: str = "signs",
    ) -> None:
        self.kernel = kernel
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.scoring = scoring
        self.degree = degree
        self.coef0 = coef0
        self.frequency = frequency
        self.class_weight = class_weight
        self.targets = targets

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Score the grid and refit its best cell. Rows of one group stay in one fold.

        `sample_weight` counts in the fits and in the scores. A fold whose test rows all have
        weight zero is left out of the mean score.
        """
        check_index_order(X=X, y=y, groups=groups, sample_weight=sample_weight)
        features, codes = self._training_data(X, y)
        rows = Rows(features, codes, checked_weights(sample_weight, len(codes)))
        splits = self._splits(features, codes, groups)
        if not all(rows.weights[train].any() for train, _ in splits):
            raise ValueError("sample_weight is zero on all training rows of a fold of cv.")
        choice = self._choose(self._try_settings(rows, splits), rows, splits)
        self._refit(rows._replace(X=X), choice)  # the original X, which has the column names
        return self

    def grid(
        self, X: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gammas and Cs that ``fit`` would try on these rows."""
        if self.gammas is None and self.kernel != "linear":
            _check_feature_scale(X, weights)
        scaled = isinstance(self.gammas, str) and self.gammas == "scale"
        gammas = scale_gamma(X, weights) * SCALE_MULTIPLES if scaled else self.gammas
        return _grid_axis("gammas", gammas), _grid_axis("Cs", self.Cs)

    def _try_on(self, train: Rows, X_test: Any, targets: np.ndarray | None = None) -> np.ndarray:
        """Fit every setting on `train` and return its outputs on `X_test`.

        If `targets` is given, with a row for each training row, it replaces the ±1 labels.
        """
        X = check_array(np.vstack([train.X, X_test]), dtype=np.float64)
        n_train, blank = len(train.codes), np.zeros(len(X) - len(train.codes), dtype=int)
        both = Rows(X, np.r_[train.codes, blank], np.r_[train.weights, blank])
        if targets is not None:
            targets = np.vstack([targets, np.zeros((len(blank), targets.shape[1]))])
        split = np.arange(n_train), np.arange(n_train, len(X))
        return self._try_settings(both, [split], targets)[0]

    def _try_settings(
        self, rows: Rows, splits: Sequence[Split], targets: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """For each split, every setting's outputs on its test rows. The splits share their work."""
        check_choice("targets", self.targets, ("signs", "centred"))
        X = rows.X
        gammas, Cs = map(np.unique, self.grid(X, rows.weights))
        weights = [self._weights_in_fold(rows, train) for train, _ in splits]
        if targets is None:
            targets = signed_targets(rows.codes, len(self.classes_))
        if self.targets == "signs":
            return held_out_outputs(X, targets, splits, self._kernel(), gammas, Cs, weights)

        # Outputs are linear in the targets, so centring the targets subtracts their mean times the
        # output for a column of ones.
        with_ones = np.column_stack([targets, np.ones(len(X))])
        outputs = held_out_outputs(X, with_ones, splits, self._kernel(), gammas, Cs, weights)
        for found, (train, _), weight in zip(outputs, splits, weights, strict=True):
            found[..., :-1] -= np.average(targets[train], 0, weight[train]) * found[..., -1:]
        return [found[..., :-1] for found in outputs]

    def _refit(self, rows: Rows, choice: Choice) -> None:
        X = validate_data(self, rows.X, dtype=np.float64)
        self.gammas_, self.Cs_ = self.grid(X, rows.weights)
        gammas, gamma_ranks = np.unique(self.gammas_, return_inverse=True)
        Cs, C_ranks = np.unique(self.Cs_, return_inverse=True)
        self.cv_scores_ = choice.scores.reshape(len(gammas), -1)[np.ix_(gamma_ranks, C_ranks)]
        i_gamma, i_C = divmod(choice.best, len(Cs))
        self.best_score_, self.C_ = float(choice.scores[choice.best]), float(Cs[i_C])
        self.held_out_ = choice.held_out[:, 0] if len(self.classes_) == 2 else choice.held_out

        weights = self._weights_in_fold(rows, np.arange(len(X)))
        targets = signed_targets(rows.codes, len(self.classes_))
        if self.targets == "centred":
            targets -= np.average(targets, 0, weights)
        self._solve(X, targets, weights, float(gammas[i_gamma]), self.C_)

    def _weights_in_fold(self, rows: Rows, train: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return rows.weights
        by_class = self._class_weights(rows.codes[train], rows.weights[train])
        return rows.weights * by_class[rows.codes]


def _check_feature_scale(X: np.ndarray, weights: np.ndarray | None) -> None:
    total_variance = 1 / scale_gamma(X, weights)
    if not MIN_TOTAL_VARIANCE <= total_variance <= MAX_TOTAL_VARIANCE:
        raise ValueError(
            f"The variances of the features sum to {total_variance:.3g}, but the default gammas "
            f"need a sum from {MIN_TOTAL_VARIANCE:g} to {MAX_TOTAL_VARIANCE:g}. Scale the features "
            "first, for example with make_pipeline(MinMaxScaler(), KELMClassifierCV())."
        )


def _grid_axis(name: str, values: ArrayLike | None) -> np.ndarray:
    axis = np.asarray(POWERS_OF_TWO if values is None else values)
    if axis.ndim != 1 or not axis.size:
        raise ValueError(f"{name} must be a sequence of positive numbers, got {values!r}.")
    for value in axis.tolist():
        check_number(f"each of {name}", value)
    return axis.astype(float)
