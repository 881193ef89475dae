"""A permutation test of the whole nested protocol, which shuffles diagnoses between people."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pdlib._base import Rows, check_choice, check_count, class_means
from pdlib._support.notices import one_warning
from pdlib._support.workers import Progress, run_tasks
from pdlib.evaluation.models._labellings import labellings_share_work, scores_for_labellings
from pdlib.evaluation.models.frozen import warn_if_frozen
from pdlib.evaluation.people import class_sizes, rows_to_split
from pdlib.evaluation.protocol import evaluate
from pdlib.evaluation.scores.lines import decide_people, scored_lines, weights_in_scores
from pdlib.evaluation.scores.metrics import estimates
from pdlib.evaluation.splits import assign_folds, shuffle_between_people, splits_of

SIGNIFICANCE = 0.05
# A cohort under FEW_PEOPLE gets at least FEWEST_DRAWS draws of the folds, or p would be noisy.
FEW_PEOPLE, FEWEST_DRAWS = 50, 20
CELLS_PER_TASK = 2_100_000  # rows × labellings; each holds the outputs of a whole grid


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """The outcome of :func:`permutation_test`.

    Attributes
    ----------
    observed : float
        The balanced accuracy with the true diagnoses, on folds like the shuffles'.
    null : ndarray
        That of each shuffle.
    p_value : float
    smallest_p : float
        The least that these shuffles and these people allow.
    verdict : {"better", "not better", "too few shuffles", "too few people"}
        At the 5% level. The last two mean that no result could have reached it.
    """

    observed: float
    null: np.ndarray
    p_value: float
    smallest_p: float
    verdict: str


@one_warning()
def permutation_test(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike,
    *,
    unit: str = "recording",
    n_permutations: int | None = None,
    n_folds: int = 5,
    repeats: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> PermutationResult:
    """How often shuffled diagnoses score as well as the true ones, for unseen people.

    The statistic is the balanced accuracy over all the repeats. Diagnoses move freely between
    people, and each shuffle is a whole evaluation, with its settings chosen afresh. The true
    diagnoses are scored exactly as the shuffles are, which makes the test exact.

    The two KELM models of :func:`make_model` score all the shuffles at once, on folds that are
    drawn without regard to the diagnoses, at least 20 times if there are under 50 people. Their
    ``observed`` score can therefore lie a few points from that of :func:`evaluate`.
    `n_permutations` is 999 for them by default, and 199 for any other model.

    Examples
    --------
    >>> from pdlib.datasets import load_oxford
    >>> from pdlib.evaluation import make_model, permutation_test
    >>> oxford = load_oxford()
    >>> data = oxford.X, oxford.y, oxford.groups
    >>> test = permutation_test(make_model("kelm"), *data, n_permutations=9, repeats=1)
    >>> test.smallest_p, test.verdict
    (0.1, 'too few shuffles')
    """
    rows, random = rows_to_split(X, y, groups), np.random.default_rng(seed)
    warn_if_frozen(estimator)
    at_once = labellings_share_work(estimator, rows)
    if n_permutations is None:
        n_permutations = 999 if at_once else 199
    check_count("n_permutations", n_permutations)
    check_choice("unit", unit, ("recording", "person"))
    check_count("n_folds", n_folds, 3)
    check_count("repeats", repeats)
    shuffles = [
        shuffle_between_people(rows.codes, rows.person, random) for _ in range(n_permutations)
    ]
    labellings = np.array([rows.codes, *shuffles], dtype=np.int8)

    if at_once:
        draws = max(repeats, FEWEST_DRAWS) if class_sizes(rows).sum() < FEW_PEOPLE else repeats
        scores = _score_at_once(
            estimator, rows, labellings, unit, n_folds, draws, seed, n_jobs, progress
        )
    else:
        design = {"n_folds": n_folds, "repeats": repeats, "seed": seed, "probabilities": False}
        alone = partial(_score_one, estimator, rows, unit, design)
        scores = np.array(run_tasks([partial(alone, y) for y in labellings], n_jobs, progress))

    observed, null = float(scores[0]), scores[1:]
    as_good = np.count_nonzero(null >= observed - 1e-12)  # ties may differ by rounding
    p_value = (1 + as_good) / (1 + n_permutations)
    floors = {"too few people": _floor_of_people(rows), "too few shuffles": 1 / (1 + len(null))}
    obstacles = [name for name, floor in floors.items() if floor > SIGNIFICANCE]
    verdict = next(iter(obstacles), "better" if p_value <= SIGNIFICANCE else "not better")
    smallest = max(floors.values())
    return PermutationResult(observed, null, float(max(p_value, smallest)), smallest, verdict)


def _floor_of_people(rows: Rows) -> float:
    """Return the smallest p-value that the class sizes allow.

    The true labelling always ties with itself and, if the classes are of equal size, its inverse.
    """
    healthy, ill = map(int, class_sizes(rows))
    return (2 if healthy == ill else 1) / comb(healthy + ill, ill)


def _score_one(estimator: Any, rows: Rows, unit: str, design: Any, y: np.ndarray) -> float:
    found = evaluate(estimator, rows.X, y, rows.groups, **design)
    return estimates(scored_lines(found, unit))["balanced_accuracy"]


def _score_at_once(
    model: Any,
    rows: Rows,
    labellings: np.ndarray,
    unit: str,
    n_folds: int,
    draws: int,
    seed: int,
    *workers: Any,
) -> np.ndarray:
    """Return each labelling's balanced accuracy, on shared folds drawn without regard to labels."""
    batches = np.array_split(range(len(labellings)), 1 + labellings.size // CELLS_PER_TASK)
    tasks, places = [], []
    for draw in range(draws):
        folds = assign_folds(np.zeros(len(rows.codes)), rows.person, n_folds, [seed, draw, 1])
        for (fold, split), batch in product(enumerate(splits_of(folds)), batches):
            entropy = [seed, draw, fold, 2]
            tasks.append(
                partial(scores_for_labellings, model, rows, split, labellings[batch], entropy)
            )
            places.append(np.ix_([draw], batch, split[1]))
    scores = np.empty((draws, *labellings.shape))
    for place, found in zip(places, run_tasks(tasks, *workers), strict=True):
        scores[place] = found
    return np.mean([_balanced_accuracy(each, labellings, rows, unit) for each in scores], axis=0)


def _balanced_accuracy(
    scores: np.ndarray, labellings: np.ndarray, rows: Rows, unit: str
) -> np.ndarray:
    y, predicted, weights = labellings, scores > 0, weights_in_scores(rows.person)
    if unit == "person":
        y, called_ill, scores = (
            pd.DataFrame(part.T).groupby(rows.person).mean().to_numpy().T
            for part in (y, predicted, scores)
        )
        predicted, weights = decide_people(called_ill, scores), np.ones(y.shape[1])
    return class_means(predicted == y, y, weights).mean(axis=0)
