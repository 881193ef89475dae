"""How well held-out scores rank patients above healthy people."""

import warnings

import numpy as np
import pandas as pd
from sklearn import metrics

from pdlib._base import check_number
from pdlib.evaluation.models.outputs import OutputError
from pdlib.evaluation.scores.intervals import Interval, wilson
from pdlib.evaluation.scores.lines import is_cross_validated, people_among, scored_lines


def is_scored(predictions: pd.DataFrame) -> bool:
    """Whether every prediction has a score. Those of a classifier with only ``predict`` lack it."""
    return bool(predictions["score"].notna().all())


def check_scores(scores: np.ndarray | pd.Series) -> None:
    if np.isnan(scores).any():
        raise OutputError(
            "The AUC and the ROC curve need scores, but the classifier has neither "
            "decision_function nor predict_proba. Add one of them, or choose another metric."
        )


def roc_curve(predictions: pd.DataFrame, unit: str = "recording") -> pd.DataFrame:
    """The ``specificity`` and ``sensitivity`` as every fold's threshold moves by the same amount.

    It is scikit-learn's curve of the pooled scores, and :func:`sensitivity_at` reads from it. If
    the model predicts by a threshold on its scores, the curve passes through the point that
    :func:`summarize` reports. Its area can lie below the AUC, which compares scores within a fold.
    """
    check_scores(predictions["score"])
    return _curve(scored_lines(predictions, unit))


def sensitivity_at(
    predictions: pd.DataFrame, specificity: float = 0.9, unit: str = "recording"
) -> pd.Series:
    """The sensitivity where :func:`roc_curve` has this specificity, with a 95% interval.

    The interval includes the doubt about where that threshold lies. A specificity of 90% allows
    one false alarm in ten, so with fewer than ten healthy people this warns and gives NaN.
    """
    check_number("specificity", specificity, 0, 1)
    check_scores(predictions["score"])
    lines = scored_lines(predictions, unit)
    healthy, ill = (lines[lines["y"] == label] for label in (0, 1))
    if ill.empty or healthy["person"].nunique() < healthy_needed(specificity):
        warnings.warn(
            f"A sensitivity at {specificity:.0%} specificity needs patients and at least "
            f"{healthy_needed(specificity)} healthy people, not {healthy['person'].nunique()}.",
            stacklevel=2,
        )
        return pd.Series(Interval()._asdict())

    curve, padded = _curve(lines), is_cross_validated(lines)
    specificities = [specificity, *wilson(specificity, people_among(healthy), padded)[::-1]]
    alarms = np.round(1 - np.array(specificities), 9)
    found, *moved = np.interp(alarms, (1 - curve["specificity"]).round(9), curve["sensitivity"])
    own = wilson(found, people_among(ill), padded)
    below, above = np.hypot(np.array(moved) - found, np.array(own) - found)  # MOVER
    return pd.Series(Interval(found, max(0, found - below), min(1, found + above))._asdict())


def healthy_needed(specificity: float) -> int:
    return int(np.ceil(round(1 / (1 - specificity), 9)))


def placements(lines: pd.DataFrame) -> pd.DataFrame:
    """Return DeLong's placement values, which compare each line with the other class in its fold.

    ``value`` is the share of the line's pairs that are ranked correctly, with a tie as a half, and
    ``weight`` is their total weight. In either class, the weighted mean of the values is the AUC.
    """
    check_scores(lines["score"])
    y, weight = lines["y"].to_numpy(), lines["weight"].to_numpy()
    score, fold = lines["score"].to_numpy(), lines.groupby(["repeat", "fold"]).ngroup().to_numpy()
    rank = np.unique_inverse(score).inverse_indices
    start = fold * len(y)
    place, in_order, others = start + rank, np.zeros(len(y)), np.zeros(len(y))
    for label in (0, 1):
        own, other = y == label, np.flatnonzero(y != label)
        other = other[np.argsort(place[other])]
        edges = np.array([start, place, place + 1, start + len(y)])[:, own]
        first, under, up_to, last = np.r_[0, weight[other].cumsum()][
            place[other].searchsorted(edges)
        ]
        in_order[own] = (under + up_to) / 2 - first if label else last - (under + up_to) / 2
        others[own] = last - first
    pairs = lines.assign(value=in_order / others.clip(1e-300), weight=weight * others)
    return pairs[pairs["weight"] > 0]


def auc_within_folds(lines: pd.DataFrame) -> float:
    """Return the AUC over pairs from the same fold, or NaN if no fold holds both classes."""
    pairs = placements(lines)
    return min(1, np.average(pairs["value"], weights=pairs["weight"])) if len(pairs) else np.nan


def _curve(lines: pd.DataFrame) -> pd.DataFrame:
    alarms, hits, _ = metrics.roc_curve(lines["y"], lines["score"], sample_weight=lines["weight"])
    return pd.DataFrame({"specificity": 1 - alarms, "sensitivity": hits})
