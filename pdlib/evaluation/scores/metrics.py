"""Scores of held-out predictions, with intervals that count people."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from pdlib._base import check_count, class_means
from pdlib.evaluation.scores.confusion import FROM_RATES, SIGNED
from pdlib.evaluation.scores.intervals import Interval, auc_interval, share_interval, wilson
from pdlib.evaluation.scores.lines import (
    is_cross_validated,
    people_among,
    people_in_classes,
    scored_lines,
)
from pdlib.evaluation.scores.roc import auc_within_folds, check_scores, is_scored

METRICS = (
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "mcc",
    "auc",
    "precision",
    "f1",
    "kappa",
)
LABELS = {"balanced_accuracy": "balanced accuracy", "mcc": "MCC", "auc": "AUC", "f1": "F1"}
NO_PAIRS = (
    "AUC is undefined, since no fold holds both classes, as when one person is left out at a time. "
    "Pooling such folds would bias it low: use fewer folds."
)


def summarize(
    predictions: pd.DataFrame, unit: str = "recording", *, n_resamples: int = 2000, seed: int = 0
) -> pd.DataFrame:
    """The usual metrics of held-out predictions, with 95% intervals.

    They are ``accuracy``, ``balanced_accuracy``, ``sensitivity``, ``specificity``, ``mcc``,
    ``auc``, ``precision``, ``f1`` and Cohen's ``kappa``. Disease is the positive class.

    Counts are pooled over the repeats, and nobody's recordings count for more than twice the
    median person's. AUC compares scores only within a fold, since pooling the scores of
    different models biases it low. What needs a class that is absent is NaN, and so is the AUC
    of a classifier that has neither ``decision_function`` nor ``predict_proba``.

    An interval is for the score, on new people, of the model fitted to the whole cohort. It is
    Wilson's on the number of people, so that neither recordings nor repeats can shrink it. For
    balanced accuracy two such intervals are combined by MOVER, and AUC has Newcombe's. They are
    widened for cross-validation, but not for a test set. A constant score has an AUC of exactly
    0.5.

    Parameters
    ----------
    predictions : DataFrame
        From :func:`evaluate`, or the lines of some of its people.
    unit : {"recording", "person"}
        Score each recording, or one decision for each person.
    n_resamples, seed : int
        Of the draws that carry the intervals of sensitivity and specificity over to MCC,
        precision, F1 and kappa. Those four hold for the cohort's own share of patients.

    Returns
    -------
    DataFrame
        A row for each metric, with ``estimate``, ``low`` and ``high`` as fractions.
    """
    check_count("n_resamples", n_resamples)
    lines = scored_lines(predictions, unit)
    score, padded, people = estimates(lines), is_cross_validated(lines), people_in_classes(lines)
    rates = score[["specificity", "sensitivity"]].to_numpy()

    found = dict.fromkeys(METRICS, Interval())
    found["accuracy"] = share_interval(score["accuracy"], people_among(lines), padded)
    found["specificity"] = share_interval(rates[0], people[0], padded)
    found["sensitivity"] = share_interval(rates[1], people[1], padded)
    if people.all():
        margins = np.array(wilson(rates, people, padded)) - rates
        below, above = np.hypot(*margins.T) / 2
        found["balanced_accuracy"] = Interval(*(rates.mean() + np.array([0, -below, above])))

        deviates = np.random.default_rng(seed).normal(size=(n_resamples, 2))
        share_ill = np.average(lines["y"], weights=lines["weight"])
        drawn_rates = wilson(rates, people, padded, deviates)[1].T
        for name, metric in FROM_RATES.items():
            low, high = np.quantile(metric(drawn_rates, share_ill), [0.025, 0.975])
            found[name] = Interval(score[name], min(low, score[name]), max(high, score[name]))

        found["auc"] = auc_interval(score["auc"], people[1], people[0], padded)
        is_constant = lines.groupby(["repeat", "fold"])["score"].nunique(dropna=False).max() == 1
        if is_constant and not np.isnan(score["auc"]):
            found["auc"] = Interval(0.5, 0.5, 0.5)
        if is_constant and lines["predicted"].nunique() == 1:
            found["balanced_accuracy"] = Interval(0.5, 0.5, 0.5)
            found |= dict.fromkeys(SIGNED, Interval(0, 0, 0))
    return pd.DataFrame(found.values(), METRICS, dtype=float)


def estimates(lines: pd.DataFrame) -> pd.Series:
    """Return the point estimate of each of `METRICS`, from the result of `scored_lines`."""
    y, weights = lines["y"].to_numpy(), lines["weight"].to_numpy()
    found = decision_metrics(lines["predicted"].to_numpy(), y, weights)
    if is_scored(lines):
        found["auc"] = auc_within_folds(lines)
        if np.isnan(found["auc"]) and np.ptp(y):
            warnings.warn(NO_PAIRS, stacklevel=3)
    return pd.Series(found, METRICS, dtype=float, name="estimate")


def estimate_of(lines: pd.DataFrame, metric: str) -> float:
    """Return the point estimate of one metric, without the cost of computing them all."""
    if metric == "auc":
        return auc_within_folds(lines)
    columns = (lines[name].to_numpy() for name in ("predicted", "y", "weight"))
    return float(decision_metrics(*columns)[metric])


def title_of(metric: str) -> str:
    """Return a metric's name, capitalised for a column heading or an axis label."""
    label = LABELS.get(metric, metric)
    return label[0].upper() + label[1:]


def fold_scores(metric: str, scores: np.ndarray, predicted: np.ndarray, y: np.ndarray) -> Any:
    """The metric on one fold, along the last axis. NaN if it needs a class that the fold lacks."""
    if metric != "auc":
        return decision_metrics(predicted, y, np.ones(len(y)))[metric]
    check_scores(scores)
    if not np.ptp(y):
        return np.full(scores.shape[:-1], np.nan)
    ranks = rankdata(scores, axis=-1)
    return (ranks[..., y == 1].mean(axis=-1) - ranks[..., y == 0].mean(axis=-1)) / len(y) + 0.5


def decision_metrics(predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """The metrics that need no scores, for each row of `predicted`. NaN if a class is absent."""
    rates = class_means(predicted == y, y, weights)
    rates[np.bincount(y, minlength=2) == 0] = np.nan
    share_ill = np.average(y, weights=weights)
    return {
        "accuracy": np.average(predicted == y, -1, weights),
        "balanced_accuracy": rates.mean(axis=0),
        "sensitivity": rates[1],
        "specificity": rates[0],
        **{name: metric(rates, share_ill) for name, metric in FROM_RATES.items()},
    }
