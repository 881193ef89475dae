"""Kernel extreme learning machine with fixed settings, and the base class of its grid search."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import validate_data

from pdlib._base import (
    LeastSquaresClassifier,
    balancing_weights,
    check_number,
    checked_weights,
    find_first_equal_rows,
    row_blocks,
    signed_targets,
)
from pdlib._solvers.kelm import dual_coefficients, held_out_outputs
from pdlib.kernels import Kernel, scale_gamma

POWERS_OF_TWO = 2.0 ** np.arange(-15, 16)
SCALE_MULTIPLES = 4.0 ** np.arange(-2, 3)


class KernelClassifier(LeastSquaresClassifier):
    """Base class for kernel ridge regression on class targets, with fixed or tuned settings."""

    kernel: str
    degree: int
    coef0: float
    frequency: float
    class_weight: dict[Any, float] | str | None

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.degree, self.coef0, self.frequency)

    def _class_weights(self, codes: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """A weight for each class, from the class numbers and weights of the training rows."""
        if self.class_weight == "balanced":
            return balancing_weights(codes, row_weights, len(self.classes_))
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        for weight in weights:
            check_number("class_weight", weight, closed=True)
        return weights

    def _solve(
        self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, gamma: float, C: float
    ) -> None:
        self.dual_coef_ = dual_coefficients(X, targets, weights, self._kernel(), gamma, C)
        self.X_fit_, self.gamma_ = X.copy(), gamma

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        kernel = self._kernel()
        # Wide rows get longer blocks, to spread the cost of centring the training rows.
        blocks = row_blocks(len(X), max(1, len(self.X_fit_) // (1 + X.shape[1] // 16)))
        return np.vstack(
            [kernel(X[block], self.X_fit_, self.gamma_) @ self.dual_coef_ for block in blocks]
        )


class KELMClassifier(KernelClassifier):
    """Kernel extreme learning machine: kernel ridge regression on ±1 targets, with no bias.

    Fitting holds one matrix of rows × rows, and raises MemoryError first if it cannot fit.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "wavelet"}
        ``exp(-gamma d²)``, ``x·y``, ``(gamma x·y + coef0) ** degree`` or
        ``cos(frequency · sum(x - y)) exp(-gamma d²)``, where d is the distance from x to y.
    C : float
        The penalty is 1/C.
    gamma : float or "scale"
        "scale" is one over the summed variances of the training features.
    degree : int
        Degree of the polynomial kernel.
    coef0 : float
        Offset of the polynomial kernel, zero or more.
    frequency : float
        Frequency of the wavelet kernel.
    class_weight : dict, "balanced" or None
        Weight of each class's squared errors.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (n_rows, n_classes), one column for two classes
    gamma_ : float

    See Also
    --------
    KELMClassifierCV : Chooses C and gamma.
    ELMClassifier : A random hidden layer in place of the kernel, for many rows.

    References
    ----------
    Huang, Zhou, Ding and Zhang (2012). Extreme learning machine for regression and multiclass
    classification. The kernels are those of Ma, Ouyang, Chen and Zhao (2014),
    doi:10.1155/2014/985789.

    Examples
    --------
    >>> from pdlib import KELMClassifier
    >>> model = KELMClassifier(C=10, gamma=1).fit([[0], [1], [2]], ["low", "mid", "high"])
    >>> model.predict([[0.1], [1.9]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        gamma: float | str = "scale",
        degree: int = 2,
        coef0: float = 1.0,
        frequency: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.frequency = frequency
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve for the dual coefficients. A weight of two is the same as a repeated row."""
        check_number("C", self.C)
        rows, codes = self._training_data(X, y)
        weights = checked_weights(sample_weight, len(rows))
        gamma = scale_gamma(rows, weights) if self.gamma == "scale" else self.gamma
        check_number("gamma", gamma)
        weights = weights * self._class_weights(codes, weights)[codes]
        self._solve(rows, signed_targets(codes, len(self.classes_)), weights, float(gamma), self.C)
        return self

    @property
    def _solves_many_settings(self) -> bool:
        """Whether `_scores_for_settings` applies. It does not in a subclass, which may differ."""
        return type(self) is KELMClassifier

    def _scores_for_settings(
        self, X: Any, y: ArrayLike, X_test: Any, gammas: Sequence[Any], Cs: Sequence[float]
    ) -> np.ndarray:
        """Return the decision function on `X_test` for each pair ``gammas[i]``, ``Cs[i]``.

        It handles two classes only. All the Cs of one gamma share one factorisation.
        """
        train, codes = self._training_data(X, y)
        both = np.vstack([train, validate_data(self, X_test, dtype=np.float64, reset=False)])
        scale = scale_gamma(train)
        gammas = [scale if gamma == "scale" else gamma for gamma in gammas]
        for name, values in {"gamma": gammas, "C": Cs}.items():
            for value in set(values):
                check_number(name, value)
        widths, width_of = np.unique_inverse(np.array(gammas, dtype=float))
        penalties, penalty_of = np.unique_inverse(np.array(Cs, dtype=float))

        split = np.arange(len(train)), np.arange(len(train), len(both))
        targets, weights = np.zeros((len(both), 1)), np.zeros(len(both))
        targets[split[0]] = signed_targets(codes, 2)
        weights[split[0]] = self._class_weights(codes, np.ones(len(codes)))[codes]
        (outputs,) = held_out_outputs(
            both, targets, [split], self._kernel(), widths, penalties, [weights]
        )
        scores = outputs[width_of * len(penalties) + penalty_of, :, 0]
        return scores[:, find_first_equal_rows(both[len(train) :])]
