"""Warn about a ``FrozenEstimator``, which cross-validation cannot refit."""

from typing import Any

from sklearn.frozen import FrozenEstimator

from pdlib._support.notices import notify
from pdlib.evaluation.models.parts import parts_of

FROZEN_WARNING = (
    "FrozenEstimator is not refitted, and pdlib cannot know its training data. If that data "
    "includes any of the scored subjects, the scores are too high and do not hold for new subjects."
)


def warn_if_frozen(estimator: Any) -> None:
    """Warn if `estimator`, or any estimator nested in it, is a ``FrozenEstimator``."""
    if any(isinstance(part.estimator, FrozenEstimator) for part in parts_of(estimator)):
        notify([FROZEN_WARNING])
