"""Turn held-out predictions into the weighted lines to score: one per recording or per person."""

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from pdlib._base import check_choice
from pdlib.evaluation.people import person_weights

MOST_ROWS = 2  # a person's recordings together weigh at most this many times the median person's
CANCELLATION_TOLERANCE = 1e-9  # a mean below this fraction of the largest absolute score is zero


def by_person(predictions: pd.DataFrame) -> pd.DataFrame:
    """One decision for each person and repeat, from the mean score of their recordings.

    The model's own threshold applies: a score of zero lies on it, and a person whose recordings
    all got one answer gets that answer. Without scores, the recordings vote, and a tie is healthy.
    """
    averaged = [name for name in ("y", "score", "predicted", "probability") if name in predictions]
    grouped = predictions.groupby(["repeat", "fold", "person"])
    people = grouped[averaged].mean().reset_index()
    if people.duplicated(["repeat", "person"]).any():
        raise ValueError("A decision for each person needs predictions that were split by person.")
    scores = _average_scores(grouped["score"])
    predicted = decide_people(people["predicted"].to_numpy(), scores)
    return people.assign(y=people["y"].astype(int), score=scores, predicted=predicted)


def _average_scores(grouped_scores: SeriesGroupBy) -> np.ndarray:
    """Return each subject's mean score, without the rounding errors that would break a tie.

    Equal scores give exactly that score, and scores that cancel give exactly zero.
    """
    min_scores = grouped_scores.min().to_numpy()
    max_scores = grouped_scores.max().to_numpy()
    means = np.clip(grouped_scores.mean().to_numpy(), min_scores, max_scores)
    is_zero = np.abs(means) <= CANCELLATION_TOLERANCE * np.maximum(-min_scores, max_scores)
    return np.where(is_zero, 0.0, means)


def decide_people(share_called_ill: np.ndarray, mean_score: np.ndarray) -> np.ndarray:
    unanimous = (share_called_ill == 0) | (share_called_ill == 1)
    by_vote = unanimous | np.isnan(mean_score)
    return np.where(by_vote, share_called_ill > 0.5, mean_score > 0).astype(int)


def weights_in_scores(person: np.ndarray) -> np.ndarray:
    return np.minimum(1, MOST_ROWS * person_weights(person))


def scored_lines(predictions: pd.DataFrame, unit: str) -> pd.DataFrame:
    """The recordings or the people to score, each with its ``row`` and ``weight``."""
    check_choice("unit", unit, ("recording", "person"))
    lines = by_person(predictions) if unit == "person" else predictions.reset_index(drop=True)
    if "row" not in lines:
        lines = lines.assign(row=lines.groupby(["repeat", "person"]).cumcount())
    _, first, row = np.unique(lines.groupby(["person", "row"]).ngroup(), True, True)
    return lines.assign(weight=weights_in_scores(lines["person"].to_numpy()[first])[row])


def people_among(lines: pd.DataFrame) -> float:
    """Return Kish's effective number of people, which is their count if all weigh the same."""
    totals = np.bincount(pd.factorize(lines["person"])[0], lines["weight"])
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def people_in_classes(lines: pd.DataFrame) -> np.ndarray:
    """Return the effective number of people in each class: healthy, then patients."""
    return np.array([people_among(lines[lines["y"] == label]) for label in (0, 1)])


def is_cross_validated(lines: pd.DataFrame) -> bool:
    """Whether the lines come from several folds or repeats, and not from a single test set."""
    return lines["repeat"].nunique() > 1 or lines["fold"].nunique() > 1
