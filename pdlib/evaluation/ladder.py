"""Measure how much each leak inflates a score. Every rung but the last leaks on purpose."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pdlib._base import check_choice, check_number
from pdlib._support.notices import notify, one_warning
from pdlib._support.workers import Progress, run_tasks
from pdlib.evaluation import rungs
from pdlib.evaluation.grid import SettingsGrid, settings_grid
from pdlib.evaluation.models.frozen import warn_if_frozen
from pdlib.evaluation.models.layout import hidden_steps, leading_steps
from pdlib.evaluation.models.outputs import check_classifier
from pdlib.evaluation.people import rows_to_split
from pdlib.evaluation.protocol import draw_folds
from pdlib.evaluation.scores.drops import ladder_table
from pdlib.evaluation.scores.metrics import METRICS

TOP = "prepared_before_split"


@one_warning()
def leak_ladder(
    pipeline: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike,
    *,
    grid: Any = None,
    each_step: bool = False,
    claimed: float | None = None,
    metric: str = "accuracy",
    n_folds: int = 5,
    repeats: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | bool = True,
) -> pd.DataFrame:
    """Score a pipeline under the usual leaks, and then remove them one at a time.

    Each rung also has the leaks of those below it. One that does not apply is left out.

    ``prepared_before_split``
        The steps before the classifier are fitted on all rows, with their labels, and the rows
        are split afterwards. Rows that a sampler made up are scored too, as a paper would score
        them. Steps inside the classifier, such as a voter's, cannot be moved: a warning names them.
        A sampler also changes the classes' shares, which by itself moves the plain accuracy.
    ``real_rows_only``
        The same fits, scored without the made-up rows, as all lower rungs are.
    ``split_after_<step>``
        With `each_step`, only the steps up to that one see all rows. The drop to this rung is the
        worth of the next step's leak.
    ``tuned_on_test``
        All steps are fitted on training rows, but each repeat reports the setting of `grid` that
        does best on its test folds. A classifier whose ``fit`` takes ``X_val`` and ``y_val`` gets
        the test rows there. A search inside the classifier, as in ``make_model("kelm")``, never
        sees them.
    ``speakers_shared``
        The other folds choose the settings, but a person's recordings still fall on both sides.
    ``new_speaker``
        All folds hold whole people. This is the figure to report.

    Parameters
    ----------
    pipeline : a scikit-learn classifier, or a pipeline of scikit-learn or imbalanced-learn
        A ``GridSearchCV`` or ``RandomizedSearchCV`` stands for its estimator and its settings.
        The ladder's own folds and `metric` then replace its ``cv`` and ``scoring``.
    X, y, groups
        As in :func:`evaluate`. If `groups` differs on every row, no speaker is ever shared.
    grid : dict, list of dicts or None
        The settings to try, as ``GridSearchCV`` takes them. Ties go to the first.
    each_step : bool
        Move the split back one step at a time.
    claimed : float or None
        A paper's figure from a single split, as a fraction. Choose `n_folds` so that a fold is as
        large as its test set. A fold's score is rounded to the decimals of `claimed`, and to at
        least two, before the comparison. So 29 of 30 reaches 0.967.
    metric : str
        As in :func:`compare`. It is scored for each recording, and it also chooses the settings.
    n_folds, repeats, seed, n_jobs, progress
        As in :func:`evaluate`.

    Returns
    -------
    DataFrame
        Indexed by rung, in fractions. :func:`plot_ladder` draws it.

        ``estimate``, ``low``, ``high``
            The score, with its 95% interval. Intervals count people, so made-up rows have none.
        ``drop``
            This rung's estimate minus the next one's.
        ``drop_min``, ``drop_max``
            What is the leak worth *on this table*? The range of the drop over the repeats, if
            there are two or more. It is the one to set against a paper's figure.
        ``drop_low``, ``drop_high``
            What would it be worth *on other people*? The 95% interval, which is far wider.
        ``reached``
            With `claimed`, the share of single folds that score at least that.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import MinMaxScaler
    >>> from pdlib import KELMClassifier
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import leak_ladder
    >>> oxford, grid = load_oxford(), {"kelmclassifier__gamma": [0.1, 1, 10]}
    >>> pipeline = make_pipeline(MinMaxScaler(), KELMClassifier(C=100))
    >>> leak_ladder(pipeline, oxford.X, oxford.y, oxford.groups, grid=grid).index.tolist()
    ['prepared_before_split', 'tuned_on_test', 'speakers_shared', 'new_speaker']
    """
    check_classifier("pipeline", pipeline)
    check_choice("metric", metric, METRICS)
    if claimed is not None:
        check_number("claimed, as a fraction,", claimed, 0, 1, closed=True)
    rows = rows_to_split(X, y, groups)
    rows = rows._replace(weights=np.ones(len(rows.codes)))  # only a `Model` weighs people
    by_recording = draw_folds(rows, "recording", n_folds, repeats, seed)
    by_person = draw_folds(rows, "person", n_folds, repeats, seed)
    search = settings_grid(pipeline, grid, metric, seed)
    for _, model, _ in search.families:
        warn_if_frozen(model)
        notify(
            f"{step} lies inside the classifier, so its leak could not be priced."
            for step in hidden_steps(model)
        )

    tasks = []
    for rung, after_split in _late_splits(search, each_step).items():
        score = partial(rungs.split_late, rung, rungs.preparations_of(search, after_split), rows)
        tasks += [partial(score, draw) for draw in by_recording]
    tasks += [partial(rungs.speakers_shared, search, rows, draw) for draw in by_recording]
    tasks += [partial(rungs.new_speaker, search, rows, draw) for draw in by_person]
    repeats_of_rung: dict[str, list[pd.DataFrame]] = {}
    for found in run_tasks(tasks, n_jobs, progress):
        for rung, predictions in found.items():
            repeats_of_rung.setdefault(rung, []).append(predictions)
    predictions_of_rung = {rung: pd.concat(own) for rung, own in repeats_of_rung.items()}
    return ladder_table(_with_real_rows(predictions_of_rung), metric, claimed)


def _late_splits(search: SettingsGrid, each_step: bool) -> dict[str, list[str]]:
    """Map each rung that fits steps on all rows to the steps that still come after the split."""
    paths = max((list(leading_steps(model)) for _, model, _ in search.families), key=len)
    names = [path.split("__")[-1] for path in paths]
    if len(set(names)) < len(names):
        names = paths
    splits: dict[str, list[str]] = {TOP: []} if paths else {}
    if each_step:
        for last in reversed(range(len(paths) - 1)):
            splits[f"split_after_{names[last]}"] = paths[last + 1 :]
    return splits


def _with_real_rows(predictions: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Drop a sampler's synthetic rows from every rung but the top, and add ``real_rows_only``.

    If the top rung has synthetic rows, its ``person`` becomes NaN, since they belong to nobody.
    """
    scored = {}
    for rung, found in predictions.items():
        is_real = found["row"] != rungs.MADE_UP
        if rung == TOP and not is_real.all():
            scored[TOP] = found.assign(person=np.nan)
            scored["real_rows_only"] = found[is_real]
        else:
            scored[rung] = found[is_real]
    return scored
