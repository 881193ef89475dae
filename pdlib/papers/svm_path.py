"""A support vector machine over a range of C, with no new fit where the last gives the answer."""

import numpy as np
from sklearn.svm import SVC

from pdlib._base import Split


class SVMPath:
    """Test outputs for one kernel matrix and 0/1 labels. Asking for falling Cs saves the most.

    C caps the dual coefficients. While none reaches the cap, the solution does not depend on C.
    Once all of the smaller class's do, a lower C only scales the solution down, towards always
    naming the larger class. Both follow from the conditions for the optimum.
    """

    def __init__(self, matrix: np.ndarray, y: np.ndarray) -> None:
        self.matrix, self.y = matrix, y
        self._last_fits: dict[tuple[bytes, bytes], tuple[float, np.ndarray, np.ndarray]] = {}

    def outputs(self, C: float, split: Split) -> np.ndarray:
        """The decision function on the split's test rows, fitted on its training rows."""
        train, test = split
        key, labels = (train.tobytes(), test.tobytes()), self.y[train]
        if key in self._last_fits:
            last_C, alpha, outputs = self._last_fits[key]
            if alpha.max() < min(C, last_C):
                return outputs
            larger_class = np.sign(labels.mean() - 0.5)  # as ±1, or 0 if neither is larger
            capped = (alpha[labels == (larger_class < 0)] == last_C).all()
            if larger_class and capped and last_C >= C:
                return larger_class + C / last_C * (outputs - larger_class)

        columns = self.matrix.take(train, axis=1)
        svm = SVC(C=C, kernel="precomputed").fit(columns[train], labels)
        coefficients = np.zeros(len(train))
        coefficients[svm.support_] = svm.dual_coef_[0]
        outputs = columns[test] @ coefficients + svm.intercept_[0]
        self._last_fits[key] = C, np.abs(coefficients), outputs
        return outputs
