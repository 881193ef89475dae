"""Predictions measured as Ma's tables measure them, and set beside the printed values."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from pdlib.evaluation.scores.roc import placements
from pdlib.papers.ma import KERNELS, LEAKS, READINGS
from pdlib.papers.results import Result, compare

# The measures whose printed values take the healthy class as positive, although Ma's Table 2 does
# not. The appendix on the printed numbers derives this from those values alone.
HEALTHY_IS_POSITIVE = {
    "Table 3": ("sensitivity", "specificity"),
    "Table 5": ("sensitivity", "specificity"),
    "Table 7": ("sensitivity", "specificity"),
    "Table 9": ("sensitivity", "specificity"),
    "Table 10": ("f_measure",),
}
KERNEL_TITLES = {
    "rbf": "RBF",
    "wavelet": f"Wavelet (ω = {KERNELS['wavelet'].frequency:g})",
    "slow_wavelet": f"Wavelet (ω = {KERNELS['slow_wavelet'].frequency:g})",
    "linear": "Linear",
    "poly": "Polynomial",
}


def mean_accuracy(predictions: pd.DataFrame) -> float:
    """The accuracy of each fold, in percent, averaged over the folds and the runs."""
    right = predictions["y"] == predictions["predicted"]
    return 100 * right.groupby([predictions["repeat"], predictions["fold"]]).mean().mean()


def fold_statistics(
    predictions: pd.DataFrame, healthy_is_positive: Collection[str] = ()
) -> dict[tuple[str, str], float]:
    """Each measure's mean, SD, max and min over a run's folds, averaged over the runs.

    Disease is the positive class, except in the measures named.
    """
    y, predicted = predictions["y"].to_numpy(), predictions["predicted"].to_numpy()
    folds = predictions.groupby(["repeat", "fold"]).indices
    counts = np.array([np.bincount(2 * y[f] + predicted[f], minlength=4) for f in folds.values()])
    patients = placements(predictions.assign(weight=1.0)).query("y == 1")
    tn, fp, fn, tp = counts.T
    measures, mirrored = _measures(tn, fp, fn, tp), _measures(tn=tp, fp=fn, fn=fp, tp=tn)
    measures |= {name: mirrored[name] for name in healthy_is_positive}
    measures["auc_from_scores"] = (
        100 * patients.groupby(["repeat", "fold"])["value"].mean().to_numpy()
    )
    by_run = pd.DataFrame(measures).groupby(np.array([run for run, _ in folds]))
    averaged = by_run.agg(["mean", "std", "max", "min"]).mean()
    return averaged.rename({"std": "sd"}, level=1).to_dict()


def _measures(
    tn: np.ndarray, fp: np.ndarray, fn: np.ndarray, tp: np.ndarray
) -> dict[str, np.ndarray]:
    sensitivity, specificity = 100 * tp / (tp + fn), 100 * tn / (tn + fp)
    return {
        "accuracy": 100 * (tp + tn) / (tn + fp + fn + tp),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": (sensitivity + specificity) / 2,  # what AUC comes to on hard labels
        "f_measure": 2 * tp / (2 * tp + fp + fn),
        "kappa": 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
    }


def judge(
    prefix: str, item: str, group: str, predictions: pd.DataFrame, subject: str, reading: str
) -> list[Result]:
    """Compare with a block of one of Ma's tables, under that table's conventions."""
    mirrored = HEALTHY_IS_POSITIVE[item]
    return compare(
        prefix,
        item,
        group,
        fold_statistics(predictions, mirrored),
        subject=subject,
        reading=READINGS[reading],
        leak=LEAKS[reading],
        conventions=dict.fromkeys(mirrored, "healthy is positive") | {"auc": "from hard labels"},
    )


def judge_kernel(
    prefix: str, item: str, kernel: str, predictions: pd.DataFrame, reading: str
) -> list[Result]:
    """Compare with the block of a table that belongs to one of `KERNELS`."""
    return judge(prefix, item, KERNELS[kernel].name, predictions, KERNEL_TITLES[kernel], reading)


def aucs_from_scores(predictions: Mapping[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """The usual AUC in percent: a row for each kernel or model, a column for each reading."""
    aucs = pd.DataFrame().rename_axis("model")
    for (model, reading), found in predictions.items():
        place = KERNEL_TITLES.get(model, model), f"{READINGS[reading]} ({LEAKS[reading]})"
        aucs.loc[place] = fold_statistics(found)["auc_from_scores", "mean"]
    return aucs
