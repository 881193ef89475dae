"""BA-ELM: an extreme learning machine whose hidden layer the bat algorithm chooses."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from pdlib._base import Rows, check_choice, check_count, check_number, checked_weights
from pdlib._solvers.budget import Optimiser, minimize_within_budget
from pdlib._solvers.swarm import SwarmScorer
from pdlib._validation import check_groups, check_index_order
from pdlib.bat import bat_minimize, random_search
from pdlib.elm import HiddenLayerClassifier

# What the search maximises. Olivares' Eq. 9 is the best of k·accuracy + (1 - k)·loss over
# k = 0, 10, ..., 100. It is linear in k, so only the two ends count.
OBJECTIVES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "accuracy_minus_loss": lambda accuracy, loss: accuracy - loss,
    "eq9_percent": lambda accuracy, loss: np.maximum(loss, accuracy),
    "eq9_literal": lambda accuracy, loss: np.maximum(loss, 100 * accuracy - 99 * loss),
}
# Costs are rounded, so that the last bits, which differ from one BLAS to the next, break no tie.
COST_DECIMALS = 9


class BatELMClassifier(HiddenLayerClassifier):
    """Sigmoid ELM whose input weights, in [-1, 1], and biases, in [0, 1], are searched for.

    The search sees only the rows given to ``fit``. Put a scaler in front.

    Parameters
    ----------
    n_hidden : int
        Number of hidden nodes.
    n_bats, n_iter, alpha, gamma, f_min, f_max, walk, decay, order
        As in :func:`bat_minimize`. Its `step_size` is 1 here, as in Olivares' Eq. 10.
    objective : {"accuracy_minus_loss", "eq9_percent", "eq9_literal"}
        What to maximise. The last two are Olivares' Eq. 9, with k read as a percentage or as
        printed. The loss is the mean squared error of outputs mapped to [0, 1].
    validation_fraction : float or None
        Judge candidates on this share of the rows, held out from their output layers. None
        judges them on the rows that they are fitted on. The winner is refitted on all rows.
    search : {"bat", "random"} or callable
        "random" spends the same budget on uniform draws. An optimiser of your own is called as
        ``search(cost, bounds, budget, rng)``, and has to call ``cost`` in the same process.
        ``cost(position)`` gives the number that the bats minimise. It first clips the position to
        `bounds`, an array of ``n_hidden * (n_features + 1)`` pairs. `budget` is
        ``n_bats * (n_iter + 1)``, and a call of ``cost`` beyond it ends the search. `rng` is a
        NumPy ``Generator``. The best position that ``cost`` saw is kept, so the optimiser need
        return nothing. Keep a population far below the budget: the default one of SciPy's
        ``differential_evolution`` would spend it all before the first generation.
    random_state : int, RandomState or None

    Attributes
    ----------
    history_ : ndarray of shape (n_iter + 1,)
        The best cost so far, which is 1 - objective, after every `n_bats` evaluations. It is
        shorter if an optimiser stops early.
    path_ : list of ndarray
        The best position at the same moments.
    n_evaluations_ : int
    input_weights_ : ndarray
    biases_ : ndarray
    output_weights_ : ndarray

    References
    ----------
    Olivares R et al. (2020). An optimized brain-based algorithm for classifying Parkinson's
    disease. Applied Sciences 10(5):1827. doi:10.3390/app10051827.

    See Also
    --------
    ELMClassifier : The same network with a hidden layer drawn once.
    bat_minimize : The search.

    Examples
    --------
    >>> from pdlib import BatELMClassifier
    >>> corners, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = BatELMClassifier(n_hidden=4, n_iter=5, random_state=0).fit(corners, xor)
    >>> model.predict(corners), len(model.history_)
    (array([0, 1, 1, 0]), 6)
    """

    def __init__(
        self,
        n_hidden: int = 12,
        n_bats: int = 20,
        n_iter: int = 100,
        alpha: float = 0.9,
        gamma: float = 0.9,
        f_min: float = 0.75,
        f_max: float = 1.25,
        walk: str = "uniform",
        decay: str = "compound",
        objective: str = "accuracy_minus_loss",
        validation_fraction: float | None = None,
        search: str | Optimiser = "bat",
        random_state: int | np.random.RandomState | None = None,
        order: str = "yang",
    ) -> None:
        self.n_hidden = n_hidden
        self.n_bats = n_bats
        self.n_iter = n_iter
        self.alpha = alpha
        self.gamma = gamma
        self.f_min = f_min
        self.f_max = f_max
        self.walk = walk
        self.decay = decay
        self.objective = objective
        self.validation_fraction = validation_fraction
        self.search = search
        self.random_state = random_state
        self.order = order

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Search for a hidden layer, and fit its output layer to `X` and `y`.

        Parameters
        ----------
        X, y : array-like
        groups : array-like or None
            The split that `validation_fraction` makes keeps each group on one side.
        sample_weight : array-like or None
            A row of weight k counts as k copies of it, in output layers and in the fitness.
        X_val, y_val : array-like or None
            Judge candidates on these rows, in place of any of `X`. The search learns from their
            labels, so a score on them is no test of the model.
        """
        check_index_order(X=X, y=y, groups=groups, sample_weight=sample_weight)
        features, codes = self._training_data(X, y)
        check_consistent_length(codes, groups)
        people = None if groups is None else check_groups(groups)
        rows = Rows(features, codes, checked_weights(sample_weight, len(codes)), people)
        rows = rows.take(rows.weights > 0)  # a row of no weight is left out, also from a split
        if X_val is not None or y_val is not None:
            fitted, scored = rows, self._given_rows(X_val, y_val)
        elif self.validation_fraction is not None:
            fitted, scored = self._split(rows)
        else:
            fitted = scored = rows
        self._search_hidden_layer(fitted, scored)
        self._fit_output_layer(rows.X, rows.codes, rows.weights)
        return self

    def _given_rows(self, X_val: ArrayLike | None, y_val: ArrayLike | None) -> Rows:
        if X_val is None or y_val is None:
            raise ValueError("Give both X_val and y_val, or neither.")
        features, labels = validate_data(self, X_val, y_val, dtype=np.float64, reset=False)
        if not np.isin(labels, self.classes_).all():
            raise ValueError("y_val holds a class that y does not.")
        return Rows(features, np.searchsorted(self.classes_, labels), np.ones(len(labels)))

    def _split(self, rows: Rows) -> tuple[Rows, Rows]:
        check_number("validation_fraction", self.validation_fraction, 0, 1)
        splitter = StratifiedShuffleSplit if rows.person is None else GroupShuffleSplit
        split = splitter(1, test_size=self.validation_fraction, random_state=self.random_state)
        train, held = next(split.split(rows.X, rows.codes, rows.person))
        return rows.take(train), rows.take(held)

    def _search_hidden_layer(self, fitted: Rows, scored: Rows) -> None:
        check_count("n_hidden", self.n_hidden)
        check_choice("objective", self.objective, OBJECTIVES)
        scorer = SwarmScorer(fitted, scored, len(self.classes_))
        node_bounds = [(-1, 1)] * self.n_features_in_ + [(0, 1)]
        found = self._minimize(scorer, np.tile(node_bounds, (self.n_hidden, 1)))
        nodes = found.x.reshape(self.n_hidden, -1)
        self.input_weights_, self.biases_ = nodes[:, :-1].T, nodes[:, -1]
        self.history_, self.path_, self.n_evaluations_ = found.history, found.path, found.nfev

    def _minimize(self, scorer: SwarmScorer, bounds: np.ndarray) -> OptimizeResult:
        objective = OBJECTIVES[self.objective]

        def costs(positions: np.ndarray) -> np.ndarray:
            return (1 - objective(*scorer.score(positions))).round(COST_DECIMALS)

        def cost(position: np.ndarray) -> float:
            return round(1 - float(objective(*scorer.score(position))), COST_DECIMALS)

        check_count("n_bats", self.n_bats)
        check_count("n_iter", self.n_iter, 0)
        rng = check_random_state(self.random_state).randint(2**31 - 1)
        budget: dict[str, Any] = {"n_bats": self.n_bats, "n_iter": self.n_iter, "rng": rng}
        if callable(self.search):
            return minimize_within_budget(self.search, cost, bounds, **budget)
        if self.search == "random":
            return random_search(costs, bounds, vectorized=True, **budget)
        if self.search != "bat":
            raise ValueError(f'search must be "bat", "random" or a function, got {self.search!r}.')
        names = ("alpha", "gamma", "f_min", "f_max", "walk", "decay", "order")
        settings = {name: getattr(self, name) for name in names}
        return bat_minimize(costs, bounds, step_size=1, vectorized=True, **budget, **settings)
