"""A leak on purpose: give the test rows to a classifier that steers its fit by validation rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from pdlib._base import Rows, checked_weights
from pdlib.evaluation.models.fitting import fit_by_person
from pdlib.evaluation.models.layout import classifier_of, leading_steps
from pdlib.evaluation.models.outputs import has_scores, scores_of
from pdlib.evaluation.models.steps import prepare_fold


def takes_validation_rows(model: Any) -> bool:
    """Whether the classifier's ``fit`` takes ``X_val`` and ``y_val``.

    Gradient boosting refuses them if its early stopping is off.
    """
    classifier = classifier_of(model)
    takes = all(has_fit_parameter(classifier.estimator, name) for name in ("X_val", "y_val"))
    return takes and classifier.parameters.get("early_stopping") is not False


def validated_on_test(model: Any, train: Rows, test: Rows) -> tuple[Any, Rows, Rows]:
    """Return a model that validates on `test`, and the transformed training and test rows."""
    steps, classifier = leading_steps(model), classifier_of(model)
    train, X_test = prepare_fold(steps, train, test.X)
    leaky = WithValidationRows(classifier.estimator, X_test, test.codes)
    if classifier.path:
        leaky = model.set_params(**dict.fromkeys(steps, "passthrough"), **{classifier.path: leaky})
    return leaky, train, test._replace(X=X_test)


class WithValidationRows(ClassifierMixin, BaseEstimator):
    """Wraps `estimator` so that its ``fit`` always gets `X_val` and `y_val`."""

    def __init__(self, estimator: Any, X_val: Any, y_val: np.ndarray) -> None:
        self.estimator = estimator
        self.X_val = X_val
        self.y_val = y_val

    def fit(self, X: Any, y: np.ndarray, groups: Any = None, sample_weight: Any = None) -> Self:
        rows = Rows(X, y, checked_weights(sample_weight, len(y)), groups=groups)
        fitted = fit_by_person(self.estimator, rows, X_val=self.X_val, y_val=self.y_val)
        self.estimator_, self.classes_ = fitted.estimator, np.unique(y)
        return self

    @available_if(lambda self: has_scores(self.estimator_))
    def decision_function(self, X: Any) -> np.ndarray:
        return scores_of(self.estimator_, X)

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X)
