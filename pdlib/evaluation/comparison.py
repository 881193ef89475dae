"""Several models on the same folds of several cohorts, with a line that pools the cohorts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from pdlib._base import Rows, check_choice
from pdlib._support.notices import one_warning
from pdlib._support.workers import Progress, run_tasks
from pdlib.datasets import Cohort
from pdlib.evaluation.models.outputs import OutputError, check_classifier
from pdlib.evaluation.people import rows_to_split
from pdlib.evaluation.protocol import fold_tasks
from pdlib.evaluation.scores.differences import (
    NO_DIFFERENCE,
    difference_and_error,
    t_interval,
    welch_satterthwaite,
)
from pdlib.evaluation.scores.metrics import METRICS, summarize
from pdlib.evaluation.scores.roc import check_scores

POOLED = "all"
DIFFERENCE = {"estimate": "difference", "low": "difference_low", "high": "difference_high"}

Lines = dict[tuple[str, str], Any]  # a Series for each cohort and model


@one_warning()
def compare(
    models: Mapping[str, Any],
    cohorts: Mapping[str, Any],
    *,
    reference: str | None = None,
    metric: str | Sequence[str] = "balanced_accuracy",
    unit: str = "person",
    n_folds: int = 5,
    repeats: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | bool = True,
) -> pd.DataFrame:
    """Score models on unseen people of each cohort, and set each against a reference.

    All models get the same folds of a cohort, as :func:`evaluate` draws them. The scores are
    those of :func:`summarize`, and the differences those of :func:`paired_difference`.

    With two cohorts or more, "all" is their mean, weighted by their numbers of people. Its score's
    interval is by MOVER, and its difference is a stratified paired t with Satterthwaite's degrees
    of freedom. It speaks for new people of these cohorts, and not for another clinic. The same
    rows under two names are refused. Beyond that, it is for you to see that nobody is in two.

    Parameters
    ----------
    models : {name: classifier}
        Put every step that learns, such as a scaler, inside the model.
    cohorts : {name: Cohort or (X, y, groups)}
        For a ``Cohort``, the models get ``cohort.voice``, which leaves out the speaker's sex.
    reference : str or None
        The name of the model that the others are set against. The default is the first.
    metric : str or list of str
        "accuracy", "balanced_accuracy", "sensitivity", "specificity", "mcc", "auc", "precision",
        "f1" or "kappa". A list is scored from the same fits. Choose the one that decides before
        you see any result, since no p-value allows for the number of metrics. "auc" raises an error
        if a model has neither ``decision_function`` nor ``predict_proba``.
    unit : {"person", "recording"}
        Score one decision for each person, or each recording.
    n_folds, repeats, seed, n_jobs, progress
        As in :func:`evaluate`.

    Returns
    -------
    DataFrame
        Indexed by (cohort, model), in fractions: ``estimate`` with its 95% interval from ``low``
        to ``high``; ``difference``, which is the model minus the reference, from
        ``difference_low`` to ``difference_high``; and ``p_value``, adjusted by Holm's method for
        the models of that cohort. The intervals are not adjusted. A list of metrics adds the first
        level ``metric``. :func:`plot_comparison` draws it, and :func:`format_comparison` writes it.

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import compare, make_model
    >>> models = {"KELM": make_model("kelm"), "KNN": make_model("knn")}
    >>> table = compare(models, {"Oxford": load_oxford()}, repeats=1)
    >>> table.index.tolist()
    [('Oxford', 'KELM'), ('Oxford', 'KNN')]
    """
    for name, given in (("models", models), ("cohorts", cohorts)):
        if not isinstance(given, Mapping) or not given:
            raise TypeError(f"{name} must be a dict with a name for each, and at least one.")
    for name, model in models.items():
        check_classifier(f"The model {name!r}", model)
    if reference is None:
        reference = next(iter(models))
    if reference not in models:
        raise ValueError(f"reference must be one of {list(models)}, got {reference!r}.")
    _check_metrics(metric)
    check_choice("unit", unit, ("person", "recording"))
    checked = {name: _checked_cohort(name, cohort) for name, cohort in cohorts.items()}
    _check_cohorts_differ(checked)

    folds = {
        (cohort, name): fold_tasks(model, rows, "person", n_folds, repeats, seed)
        for cohort, rows in checked.items()
        for name, model in models.items()
    }
    needs_scores = "auc" in np.atleast_1d(metric)
    # Order the tasks by fold, so that a model which cannot fit a cohort fails early.
    tasks = [
        partial(_run_fold, own[number], *pair, needs_scores=needs_scores)
        for number in range(repeats * n_folds)
        for pair, own in folds.items()
    ]
    found = run_tasks(tasks, n_jobs, progress)
    predictions: dict[str, dict[str, pd.DataFrame]] = {cohort: {} for cohort in cohorts}
    for first, (cohort, name) in enumerate(folds):
        predictions[cohort][name] = pd.concat(found[first :: len(folds)], ignore_index=True)
    return comparison_table(predictions, reference, metric, unit)


def comparison_table(
    predictions: Mapping[str, Mapping[str, pd.DataFrame]],
    reference: str,
    metric: str | Sequence[str],
    unit: str,
) -> pd.DataFrame:
    """The result of :func:`compare`, from each cohort's predictions by each model."""
    scores, differences, people = {}, {}, {}
    for cohort, by_model in predictions.items():
        people[cohort] = by_model[reference]["person"].nunique()
        for name, found in by_model.items():
            scores[cohort, name] = summarize(found, unit)
            differences[cohort, name] = pd.DataFrame(NO_DIFFERENCE, METRICS)
            if name != reference:
                differences[cohort, name] = difference_and_error(found, by_model[reference], unit)

    def table_of(name: str) -> pd.DataFrame:
        own_scores = {key: table.loc[name] for key, table in scores.items()}
        own_differences = {key: table.loc[name] for key, table in differences.items()}
        return _one_metric(name, own_scores, own_differences, people, reference)

    if isinstance(metric, str):
        table = table_of(metric)
    else:
        table = pd.concat({name: table_of(name) for name in metric}, names=["metric"])
    table.attrs = {"metric": metric, "reference": reference}
    return table


def _one_metric(
    metric: str, scores: Lines, differences: Lines, people: Mapping[str, int], reference: str
) -> pd.DataFrame:
    if len(people) > 1:
        shares = np.array(list(people.values())) / sum(people.values())
        for name in dict.fromkeys(name for _, name in scores):
            scores[POOLED, name] = _pool_scores([scores[c, name] for c in people], shares)
            parts = [differences[cohort, name] for cohort in people]
            differences[POOLED, name] = _pool_differences(parts, shares)

    table = pd.DataFrame(scores).T.rename_axis(["cohort", "model"])
    tested = t_interval(pd.DataFrame(differences.values(), [metric] * len(table)))
    table = table.join(tested.set_axis(table.index).rename(columns=DIFFERENCE))
    rivals = table["p_value"].drop(reference, level="model")
    table["p_value"] = rivals.groupby("cohort").transform(holm)
    return table


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's adjustment: the smallest of n is multiplied by n, the next by n - 1, and so on."""
    ordered = p_values.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)[p_values.index]


def _run_fold(
    task: Callable[[], pd.DataFrame], cohort: str, model: str, *, needs_scores: bool
) -> pd.DataFrame:
    """Return the predictions of `task`. Any error names the model and the cohort."""
    try:
        predictions = task()
        if needs_scores:
            check_scores(predictions["score"])
        return predictions
    except OutputError as error:
        raise OutputError(f"The model {model!r} on the cohort {cohort!r}: {error}") from None
    except Exception as error:
        error.add_note(f"This happened to the model {model!r} on the cohort {cohort!r}.")
        raise


def _pool_scores(scores: list[pd.Series], shares: np.ndarray) -> pd.Series:
    estimate, low, high = shares * np.transpose(scores)
    below, above = np.linalg.norm(estimate - low), np.linalg.norm(high - estimate)
    return estimate.sum() + pd.Series({"estimate": 0, "low": -below, "high": above})


def _pool_differences(differences: list[pd.Series], shares: np.ndarray) -> pd.Series:
    estimate, error, freedom = np.transpose(differences)
    pooled = welch_satterthwaite((shares * error) ** 2, freedom)
    return pd.Series({"estimate": shares @ estimate} | pooled)


def _checked_cohort(name: str, cohort: Any) -> Rows:
    if name == POOLED:
        raise ValueError(
            f"Rename the cohort {POOLED!r}, since that is the name of the pooled line."
        )
    data = (cohort.voice, cohort.y, cohort.groups) if isinstance(cohort, Cohort) else cohort
    if not isinstance(data, tuple | list) or len(data) != 3:
        raise TypeError(
            f"The cohort {name!r} must be a Cohort or (X, y, groups). "
            "Measure sounds first, with pdlib.voice.extract."
        )
    try:
        return rows_to_split(*data)
    except ValueError as error:
        raise ValueError(f"In the cohort {name!r}: {error}") from None


def _check_metrics(metric: Any) -> None:
    for name in metric if isinstance(metric, list | tuple) and metric else [metric]:
        check_choice("metric", name, METRICS)


def _check_cohorts_differ(cohorts: Mapping[str, Rows]) -> None:
    """Refuse two cohorts with the same rows, in any order and under any ids.

    Pooling them would count their people twice.
    """
    names: dict[str, str] = {}
    for name, rows in cohorts.items():
        table = pd.DataFrame(np.asarray(rows.X).reshape(len(rows.codes), -1))
        lines = np.sort(pd.util.hash_pandas_object(table, index=False))
        if (first := names.setdefault(joblib.hash(lines), name)) != name:
            raise ValueError(
                f"The cohorts {first!r} and {name!r} hold the same rows, so the pooled line would "
                "count their people twice. Give one of them."
            )
