"""Nested cross-validation in which no test row or test person reaches any ``fit``."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pdlib._base import Rows, Split, check_choice, check_count
from pdlib._support.notices import one_warning
from pdlib._support.workers import Progress, run_tasks
from pdlib.evaluation.models.fitting import fit_by_person, seeded_copy, train_and_test
from pdlib.evaluation.models.frozen import warn_if_frozen
from pdlib.evaluation.models.model import Model
from pdlib.evaluation.models.outputs import (
    check_classifier,
    decisions_of,
    has_scores,
    implied_threshold,
    probabilities_of,
    scores_of,
    subtract_threshold,
)
from pdlib.evaluation.people import is_dataframe, rows_of_people, rows_to_split
from pdlib.evaluation.splits import assign_folds


@one_warning()
def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike,
    *,
    split: str = "person",
    n_folds: int = 5,
    repeats: int = 5,
    seed: int = 0,
    probabilities: bool = True,
    n_jobs: int | None = None,
    progress: Progress | bool | None = False,
) -> pd.DataFrame:
    """Predict every row with a copy of `estimator` that was fitted without that person.

    Put everything that learns inside `estimator`. A model from :func:`make_model` is fitted just
    as you would fit it, with ``fit(X, y, groups=)``. In any other classifier, a step that takes
    ``groups`` gets the people, and a ``cv`` that would part someone's rows gives way to
    ``StratifiedGroupKFold``. Where the people cannot reach a step, as after a sampler, it runs as
    written, and one warning names it. Any ``random_state`` left at None is seeded. A
    ``FrozenEstimator`` gets a warning, since it may have been fitted on the test subjects.

    Parameters
    ----------
    estimator : a scikit-learn classifier
    X : array, or DataFrame of pandas or polars
    y : array
        1 for disease, 0 for healthy, the same on all rows of a person.
    groups : array
        The person of each row. Each class needs three people. `X`, `y` and `groups` are matched
        by position, so pandas indexes that differ only in their order are an error.
    split : {"person", "recording"}
        "recording" lets one person's rows fall on both sides, to measure that leak.
    n_folds : int
        Three or more.
    repeats : int
        How many times the folds are drawn afresh.
    seed : int
    probabilities : bool
        False skips them, and with them the inner folds of a model that has nothing to tune.
    n_jobs : int or None
        Workers, as in joblib. The result does not depend on it.
    progress : bool or callable
        True shows a bar. A function is called with (done, total) after each piece of the work.

    Returns
    -------
    DataFrame
        A line for each row and repeat: ``repeat``, ``fold``, ``row``, ``person`` (a number),
        ``y``, ``score`` (above the model's threshold if positive), ``predicted``, and
        ``probability`` of disease (NaN if there is none). ``score`` is NaN if the classifier has
        neither ``decision_function`` nor ``predict_proba``.

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import evaluate, make_model, summarize
    >>> oxford = load_oxford()
    >>> predictions = evaluate(make_model("kelm"), oxford.X, oxford.y, oxford.groups, repeats=2)
    >>> len(predictions), list(summarize(predictions))
    (390, ['estimate', 'low', 'high'])
    """
    check_classifier("estimator", estimator)
    rows = rows_to_split(X, y, groups)
    tasks = fold_tasks(estimator, rows, split, n_folds, repeats, seed, probabilities)
    return pd.concat(run_tasks(tasks, n_jobs, progress), ignore_index=True)


def fold_tasks(
    estimator: Any,
    rows: Rows,
    split: str,
    n_folds: int,
    repeats: int,
    seed: int,
    probabilities: bool = False,
) -> list[Callable[[], pd.DataFrame]]:
    """Return the tasks of :func:`evaluate`: one callable for each fold of each repeat."""
    warn_if_frozen(estimator)
    return [
        partial(predict_fold, estimator, rows, draw, fold, probabilities)
        for draw in draw_folds(rows, split, n_folds, repeats, seed)
        for fold in range(n_folds)
    ]


class FoldDraw(NamedTuple):
    """One repeat's fold for each row, and the `groups` that the folds keep whole."""

    folds: np.ndarray
    groups: np.ndarray
    seed: int
    repeat: int

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    def without(self, held: Sequence[int]) -> Split:
        """The split whose test rows are those of the folds `held`."""
        is_held = np.isin(self.folds, held)
        return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def draw_folds(rows: Rows, split: str, n_folds: int, repeats: int, seed: int) -> list[FoldDraw]:
    check_choice("split", split, ("person", "recording"))
    check_count("n_folds", n_folds, 3)
    check_count("repeats", repeats)
    check_count("seed", seed, 0)
    groups = rows.groups if split == "person" else np.arange(len(rows.codes))
    return [
        FoldDraw(assign_folds(rows.codes, groups, n_folds, [seed, repeat]), groups, seed, repeat)
        for repeat in range(repeats)
    ]


@one_warning()
def evaluate_external(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike,
    X_test: Any,
    y_test: ArrayLike,
    groups_test: ArrayLike,
    *,
    seed: int = 0,
    probabilities: bool = True,
) -> pd.DataFrame:
    """Fit a copy of `estimator` on one cohort, and predict another, which may lack a class.

    The result is that of :func:`evaluate`, as one repeat of one fold. Columns of DataFrames are
    matched by name. Each cohort numbers its own people, so it is for you to see that nobody is
    in both. `seed` goes to any ``random_state`` left at None. A model from :func:`make_model`
    draws its inner folds as it always does, so that it is the very model that you would fit.

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import evaluate_external, make_model, summarize
    >>> oxford = load_oxford()
    >>> data, new = (oxford.X, oxford.y, oxford.groups), oxford.groups <= 4  # four patients
    >>> first, second = [part[~new] for part in data], [part[new] for part in data]
    >>> summarize(evaluate_external(make_model("kelm"), *first, *second)).dropna().index.tolist()
    ['accuracy', 'sensitivity']
    """
    check_classifier("estimator", estimator)
    if is_dataframe(X) and is_dataframe(X_test):
        if absent := [name for name in X.columns if name not in X_test.columns]:
            raise ValueError(f"X_test lacks {len(absent)} of the columns of X: {absent[:10]}.")
        X_test = X_test[list(X.columns)]
    first, second = rows_to_split(X, y, groups), rows_of_people(X_test, y_test, groups_test)
    warn_if_frozen(estimator)

    def fit_and_predict() -> pd.DataFrame:
        model = fit_to_score(seeded_copy(estimator, [seed]), first, probabilities)
        place = {"repeat": 0, "fold": 0, "row": np.arange(len(second.codes))}
        truth = {"person": second.person, "y": second.codes}
        return pd.DataFrame(place | truth | predict(model, second.X, probabilities))

    return run_tasks([fit_and_predict], 1)[0]


def predict_fold(
    estimator: Any, rows: Rows, draw: FoldDraw, fold: int, probabilities: bool = False
) -> pd.DataFrame:
    model, train, test = set_up_fold(estimator, rows, draw, [fold])
    place = {"repeat": draw.repeat, "fold": fold, "row": np.flatnonzero(draw.folds == fold)}
    truth = {"person": test.person, "y": test.codes}
    fitted = fit_to_score(model, train, probabilities)
    return pd.DataFrame(place | truth | predict(fitted, test.X, probabilities))


def set_up_fold(
    estimator: Any, rows: Rows, draw: FoldDraw, held: Sequence[int]
) -> tuple[Any, Rows, Rows]:
    """A seeded copy of `estimator`, its training rows, and the rows of the folds `held`."""
    model = seeded_copy(estimator, [draw.seed, draw.repeat, *held])
    ((train, test),) = train_and_test(
        model, rows._replace(groups=draw.groups), [draw.without(held)]
    )
    return model, train, test


def fit_to_score(model: Any, train: Rows, probabilities: bool = False) -> Any:
    """Fit a copy of `model` without weights. A `Model` works out its own from the people."""
    if isinstance(model, Model) and not probabilities:
        model.probability = False
    return fit_by_person(model, train._replace(weights=np.ones(len(train.codes)))).estimator


def predict(model: Any, X: Any, probabilities: bool = False) -> dict[str, Any]:
    """The columns ``score``, ``predicted`` and ``probability`` of :func:`evaluate`."""
    probability: Any = np.nan
    model_has_scores = has_scores(model)
    has_probability = probabilities and hasattr(model, "predict_proba")
    if isinstance(model, Model):  # one pass over the rows gives all three
        scores, decisions = model._scores_and_decisions(X)
        if has_probability:
            probability = model._probability(scores)
    else:
        decisions = decisions_of(model, X)
        scores = scores_of(model, X) if model_has_scores else decisions
        if has_probability:
            probability = probabilities_of(model, X)
    if model_has_scores:
        scores = subtract_threshold(scores, implied_threshold(scores, decisions))
    else:
        scores = np.full(len(decisions), np.nan)
    return {"score": scores, "predicted": decisions, "probability": probability}
