"""BA-ELM and ELM against their peers."""

from contextlib import redirect_stdout
from functools import partial

import hpelm
import numpy as np
import skelm
from intelelm import MhaElmClassifier
from niapy.algorithms.basic import BatAlgorithm
from niapy.problems import Problem
from niapy.task import Task
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.preprocessing import minmax_scale

from benchmarks.timing import Job, against_pdlib, race
from pdlib import BatELMClassifier, ELMClassifier
from pdlib._solvers.budget import Cost
from pdlib.datasets import Cohort, DataUnavailableError, fetch_istanbul, load_oxford

N_HIDDEN, N_BATS, N_ITER = 12, 20, 100


def training_rows(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Four fifths of the voice measures, scaled, with each row contiguous for every rival."""
    kept = np.arange(len(cohort.y)) % 5 > 0
    return np.ascontiguousarray(minmax_scale(cohort.voice[kept])), cohort.y[kept]


class HiddenLayer(Problem):
    """pdlib's cost, with one pseudo-inverse for each bat."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        lower = np.tile([-1] * X.shape[1] + [0], N_HIDDEN)
        super().__init__(len(lower), lower, 1)
        self.X, self.y = X, y

    def outputs(self, position: np.ndarray) -> np.ndarray:
        nodes = position.reshape(N_HIDDEN, -1)
        hidden = expit(self.X @ nodes[:, :-1].T + nodes[:, -1])
        return hidden @ (np.linalg.pinv(hidden) @ (2 * self.y - 1))

    def _evaluate(self, position: np.ndarray) -> float:
        outputs = np.clip(self.outputs(position) / 2 + 0.5, 0, 1)
        return np.mean((outputs > 0.5) != self.y) + np.mean((outputs - self.y) ** 2)


def with_pdlib(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return BatELMClassifier(N_HIDDEN, N_BATS, N_ITER, random_state=0).fit(X, y).predict(X)


def with_niapy(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    problem = HiddenLayer(X, y)
    bats = BatAlgorithm(
        N_BATS, alpha=0.9, gamma=0.9, min_frequency=0.75, max_frequency=1.25, seed=0
    )
    return problem.outputs(bats.run(Task(problem, max_iters=N_ITER))[0]) > 0


def with_intelelm(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    search = {"optim": "OriginalBA", "optim_params": {"epoch": N_ITER, "pop_size": N_BATS}}
    return MhaElmClassifier((N_HIDDEN,), "sigmoid", "AS", seed=0, **search).fit(X, y).predict(X)


def pinv_loop(X: np.ndarray, y: np.ndarray) -> Job:
    """As many costs as a search needs, each by a pseudo-inverse, with no search around them."""
    problem, random = HiddenLayer(X, y), np.random.default_rng(0)
    positions = random.uniform(problem.lower, problem.upper, (N_BATS, problem.dimension))

    def loop() -> None:
        for _ in range(N_ITER + 1):
            for position in positions:
                problem._evaluate(position)

    return loop


def with_own_search(X: np.ndarray, y: np.ndarray) -> None:
    def search(cost: Cost, bounds: np.ndarray, budget: int, rng: np.random.Generator) -> None:
        positions = rng.uniform(bounds[:, 0], bounds[:, 1], (N_BATS, len(bounds)))
        for _ in range(N_ITER + 1):
            for position in positions:
                cost(position)

    BatELMClassifier(N_HIDDEN, N_BATS, N_ITER, search=search, random_state=0).fit(X, y)


def bare_products(X: np.ndarray) -> Job:
    """Every swarm times the rows, and nothing else: a floor under any search."""
    inputs = np.ascontiguousarray(X.T)
    swarm = np.random.default_rng(0).random((N_BATS * N_HIDDEN, len(inputs)))

    def multiply() -> None:
        for _ in range(N_ITER + 1):
            np.matmul(swarm, inputs)

    return multiply


def bat_elm_race(cohort: Cohort, rounds: int) -> str:
    X, y = training_rows(cohort)
    jobs: dict[str, Job] = {
        "pdlib": partial(with_pdlib, X, y),
        "NiaPy with a pinv fitness": partial(with_niapy, X, y),
        "IntelELM": partial(with_intelelm, X, y),
        "a bare loop of pinv fitnesses": pinv_loop(X, y),
        "the same loop with the `cost` that an optimiser gets": partial(with_own_search, X, y),
        "the swarms times the rows, alone": bare_products(X),
    }
    seconds, predicted = race(jobs, rounds)
    fit = {name: "" if p is None else f"{np.mean(p == y):.1%}" for name, p in predicted.items()}
    return against_pdlib(seconds, training_accuracy=fit)


def bat_elm() -> str:
    return bat_elm_race(load_oxford(), rounds=20)


def bat_elm_istanbul() -> str:
    try:
        istanbul = fetch_istanbul()
    except DataUnavailableError:
        return "Not measured, since the Istanbul cohort could not be downloaded."
    return bat_elm_race(istanbul, rounds=3)


def large_elm() -> str:
    rows, labels = make_classification(100_000, 50, n_informative=20, random_state=0)
    rows /= rows.std(axis=0) * np.sqrt(50)

    def with_hpelm() -> np.ndarray:
        np.random.seed(0)  # noqa: NPY002 (hpelm draws from the global generator)
        with redirect_stdout(None):
            model = hpelm.ELM(50, 1)
            model.add_neurons(500, "sigm")
            model.train(rows, 2.0 * labels[:, None] - 1)
        return model.predict(rows)[:, 0] > 0

    theirs = skelm.ELMClassifier(n_neurons=500, ufunc="sigm", random_state=0)
    jobs = {
        "pdlib": lambda: ELMClassifier(500, random_state=0).fit(rows, labels).predict(rows),
        "hpelm": with_hpelm,
        "scikit-elm": lambda: theirs.fit(rows, labels).predict(rows),
    }
    seconds, predicted = race(jobs, 3)
    fit = {name: f"{np.mean(found == labels):.1%}" for name, found in predicted.items()}
    return against_pdlib(seconds, training_accuracy=fit)
