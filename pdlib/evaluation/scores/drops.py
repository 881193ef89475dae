"""The ladder's table: each rung's score, and how far it drops to the next."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from pdlib._tuning import TIE
from pdlib.evaluation.scores.differences import difference_and_error, t_interval
from pdlib.evaluation.scores.lines import scored_lines
from pdlib.evaluation.scores.metrics import estimate_of, fold_scores, summarize

SCORE = ["estimate", "low", "high"]
DROP = ["drop", "drop_low", "drop_high", "drop_min", "drop_max"]


def ladder_table(
    rungs: Mapping[str, pd.DataFrame], metric: str = "accuracy", claimed: float | None = None
) -> pd.DataFrame:
    """The result of :func:`leak_ladder`, from each rung's predictions. A person may be NaN."""
    table = pd.DataFrame(np.nan, pd.Index(list(rungs), name="rung"), SCORE + DROP)
    by_repeat = {}
    for rung, found in rungs.items():
        if _has_people(found):
            table.loc[rung, SCORE] = summarize(found).loc[metric]
            lines = scored_lines(found, "recording")
        else:
            lines = found.reset_index(drop=True).assign(weight=1.0)
            table.loc[rung, "estimate"] = estimate_of(lines, metric)
        by_repeat[rung] = np.array([estimate_of(own, metric) for _, own in lines.groupby("repeat")])

    for higher, lower in pairwise(rungs):
        drop = table["estimate"][higher] - table["estimate"][lower]
        table.loc[higher, "drop"] = drop
        if _has_people(rungs[higher]) and _has_people(rungs[lower]):
            limits = _interval(drop, rungs[higher], rungs[lower], metric)
            table.loc[higher, ["drop_low", "drop_high"]] = limits
        if len(drops := by_repeat[higher] - by_repeat[lower]) > 1:
            table.loc[higher, ["drop_min", "drop_max"]] = drops.min(), drops.max()

    if claimed is not None:
        table["reached"] = [_share_reaching(claimed, found, metric) for found in rungs.values()]
    table.attrs = {"metric": metric, "claimed": claimed, "majority": _majority(lines, metric)}
    return table


def _has_people(predictions: pd.DataFrame) -> bool:
    return bool(predictions["person"].notna().all())


def _interval(drop: float, higher: pd.DataFrame, lower: pd.DataFrame, metric: str) -> list[float]:
    """Return the 95% limits of the drop between two rungs.

    The standard error uses only the people on both rungs, since a sampler may have removed some.
    """
    both = np.intersect1d(higher["person"], lower["person"])
    higher, lower = (found[found["person"].isin(both)] for found in (higher, lower))
    paired = difference_and_error(higher, lower, "recording").loc[[metric]].assign(estimate=drop)
    return t_interval(paired).loc[metric, ["low", "high"]].tolist()


def _share_reaching(claimed: float, predictions: pd.DataFrame, metric: str) -> float:
    """Return the share of folds whose score, rounded as `claimed` is, is at least `claimed`.

    Folds on which the metric is undefined are left out.
    """
    scores = pd.Series(
        fold_scores(metric, *(fold[column].to_numpy() for column in ("score", "predicted", "y")))
        for _, fold in predictions.groupby(["repeat", "fold"])
    )
    rounding_margin = 0.5 * 10.0 ** -_count_decimals(claimed)
    return float((scores.dropna() >= claimed - rounding_margin - TIE).mean())


def _count_decimals(claimed: float) -> int:
    """Return the number of decimals of `claimed`. The minimum is 2, since 0.9 stands for 90%."""
    decimals = f"{claimed:.7f}".partition(".")[2]  # omits the float error of, say, 96.7 / 100
    return max(2, len(decimals.rstrip("0")))


def _majority(lines: pd.DataFrame, metric: str) -> float:
    """The score of always answering with the larger class."""
    larger = int(np.average(lines["y"], weights=lines["weight"]) >= 0.5)
    return estimate_of(lines.assign(predicted=larger, score=larger - 0.5), metric)
