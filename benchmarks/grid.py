"""Ma's grid on Oxford: against two peers, and in a permutation test."""

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import minmax_scale

from benchmarks.timing import against_pdlib, race
from pdlib import KELMClassifierCV
from pdlib.datasets import load_oxford
from pdlib.evaluation import evaluate, make_model, permutation_test
from pdlib.kelm import POWERS_OF_TWO

OXFORD = load_oxford()
X, y = minmax_scale(OXFORD.X), OXFORD.y
TARGETS = 2.0 * y - 1
SPLITS = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))


def with_pdlib() -> np.ndarray:
    return KELMClassifierCV(cv=SPLITS).fit(X, y).cv_scores_


def with_grid_search() -> np.ndarray:
    def accuracy(model: KernelRidge, rows: np.ndarray, targets: np.ndarray) -> float:
        return np.mean((model.predict(rows) > 0) == (targets > 0))

    grid = {"alpha": 1 / POWERS_OF_TWO, "gamma": POWERS_OF_TWO}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring=accuracy, cv=SPLITS)
    return search.fit(X, TARGETS).cv_results_["mean_test_score"].reshape(31, 31).T


def with_himalaya() -> None:
    for gamma in POWERS_OF_TWO:
        settings = {"kernel": "rbf", "kernel_params": {"gamma": gamma}, "warn": False}
        KernelRidgeCV(1 / POWERS_OF_TWO, cv=SPLITS, **settings).fit(X, TARGETS)


def against_peers() -> str:
    jobs = {
        "pdlib": with_pdlib,
        "GridSearchCV(KernelRidge)": with_grid_search,
        "himalaya KernelRidgeCV": with_himalaya,
    }
    seconds, scores = race(jobs, 3)
    brute = scores["GridSearchCV(KernelRidge)"]
    equal = {
        name: "scores by squared error" if found is None else np.sum(abs(found - brute) < 1e-12)
        for name, found in scores.items()
    }
    return against_pdlib(seconds, cells_equal_to_brute_force=equal)


def permutations() -> str:
    study = make_model("kelm"), OXFORD.X, y, OXFORD.groups
    jobs = {
        "pdlib": lambda: permutation_test(*study, n_permutations=199, repeats=20),
        "200 nested evaluations": lambda: [
            evaluate(*study, repeats=20, probabilities=False) for _ in range(200)
        ],
    }
    return against_pdlib(race(jobs, 1)[0])
