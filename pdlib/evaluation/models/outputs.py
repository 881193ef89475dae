"""Read a fitted classifier's scores and decisions, and check that they are valid."""

import math
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from pdlib.evaluation.models.parts import parts_of

NUDGE = 1e-9  # moves a score just past a threshold


class OutputError(ValueError):
    """A classifier gave something that is no label, or no finite score."""


def check_classifier(name: str, model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"{name} is a class. Call it, as in {model.__name__}().")
    kind = get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
    acts_as_one = all(hasattr(model, method) for method in ("fit", "predict", "get_params"))
    if kind != "classifier" and not (kind is None and acts_as_one):
        raise TypeError(
            f'{name} must be a scikit-learn classifier, such as SVC() or make_model("kelm"), '
            f"not {model!r}."
        )


def decisions_of(model: Any, X: Any, classes: Any = (0, 1)) -> np.ndarray:
    """1 where the model predicts the second of two classes, and 0 where it predicts the first."""
    predicted = np.ravel(model.predict(X))
    is_second = predicted == classes[1]
    if strays := predicted[~is_second & (predicted != classes[0])].tolist():
        raise OutputError(
            f"{_name(model)} predicted {strays[0]!r}, which is not one of the two labels. "
            "Return labels from predict, and probabilities from predict_proba."
        )
    return is_second.astype(int)


def scores_of(model: Any, X: Any, classes: Any = (0, 1)) -> np.ndarray:
    """Each row's score for the second class.

    It is the decision function, or else the probability minus one half. A classifier that sets
    its own threshold on the probability gives the probability minus that threshold.
    """
    if (threshold := _declared_probability(model)) is not None:
        return subtract_threshold(probabilities_of(model, X), threshold)
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=float)
        return _finite(model, "decision_function", scores.reshape(len(scores), -1)[:, -1])
    if hasattr(model, "predict_proba"):
        return subtract_threshold(probabilities_of(model, X), 0.5)
    return decisions_of(model, X, classes) - 0.5


def subtract_threshold(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Return ``scores - threshold``, with the order and the ties of `scores`.

    In floating point, 1e-30 - 0.5 equals 1e-20 - 0.5, which would change the AUC. Scores that
    would merge in this way become consecutive floats instead.
    """
    unique_scores, inverse_indices = np.unique_inverse(scores)
    shifted = unique_scores - threshold
    if not np.diff(shifted).all():
        for index in range(1, len(shifted)):
            shifted[index] = max(shifted[index], math.nextafter(shifted[index - 1], math.inf))
    return shifted[inverse_indices]


def has_scores(model: Any) -> bool:
    """Whether the fitted model's final classifier gives scores, and not only labels.

    It looks inside pipelines and searches, since a `Model` derives scores even from labels.
    """
    if not (hasattr(model, "decision_function") or hasattr(model, "predict_proba")):
        return False
    if isinstance(model, Pipeline):
        return has_scores(model.steps[-1][1])
    if hasattr(model, "best_estimator_"):
        return has_scores(model.best_estimator_)
    return True


def probabilities_of(model: Any, X: Any) -> np.ndarray:
    """The probability of the second class."""
    probabilities = np.asarray(model.predict_proba(X), dtype=float)
    return _finite(model, "predict_proba", probabilities.reshape(len(probabilities), -1)[:, -1])


def implied_threshold(scores: np.ndarray, decisions: np.ndarray) -> float:
    """Infer the score at which a model's decisions switch class. It is zero if zero fits them."""
    highest_no = scores[decisions == 0].max(initial=-np.inf)
    lowest_yes = scores[decisions == 1].min(initial=np.inf)
    if highest_no <= 0 < lowest_yes or highest_no >= lowest_yes:  # zero fits, or no threshold does
        return 0.0
    if np.isfinite(highest_no) and np.isfinite(lowest_yes):
        return (highest_no + lowest_yes) / 2
    return highest_no if highest_no > 0 else lowest_yes - NUDGE


def _declared_probability(model: Any) -> float | None:
    """The threshold, if the model ends in a classifier that sets one on the probability."""
    for part in parts_of(model):
        last, is_last = part.estimator, part.is_in_pipelines and not part.is_step
        if is_last and isinstance(last, FixedThresholdClassifier | TunedThresholdClassifierCV):
            threshold = getattr(last, "best_threshold_", None) or getattr(last, "threshold", "auto")
            if hasattr(last, "predict_proba") and last.response_method != "decision_function":
                return 0.5 if threshold == "auto" else float(threshold)
    return None


def _finite(model: Any, method: str, values: np.ndarray) -> np.ndarray:
    if strays := values[~np.isfinite(values)].tolist():
        raise OutputError(
            f"{_name(model)} gave {strays[0]} from {method}, and not a finite number."
        )
    return values


def _name(model: Any) -> str:
    return " ".join(repr(model).split())
