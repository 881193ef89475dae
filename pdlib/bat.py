"""The bat algorithm, and the random search that it has to beat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from pdlib._base import check_choice, check_count, check_number

Seed = int | np.random.Generator | None
DEFAULT_STEP_FRACTION = 0.1  # of the width of each bound
WALKS: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "ternary": lambda rng, shape: rng.integers(-1, 2, shape).astype(float),
    "one": lambda rng, shape: np.ones(shape),
}


class _Search:
    """Evaluates candidates, and keeps the best one so far for each iteration."""

    def __init__(self, fun: Callable[..., Any], bounds: Any, vectorized: bool) -> None:
        limits = np.c_[bounds.lb, bounds.ub] if isinstance(bounds, Bounds) else bounds
        limits = np.asarray(limits, dtype=float)
        pairs = limits.ndim == 2 and limits.shape[1] == 2 and limits.size
        if not (pairs and np.isfinite(limits).all() and (limits[:, 0] <= limits[:, 1]).all()):
            raise ValueError("bounds must be finite (low, high) pairs with low <= high.")
        self.low, self.high = limits.T.copy()
        self.fun, self.vectorized = fun, vectorized
        self.n_evaluations = 0
        self.path: list[np.ndarray] = []
        self.history: list[float] = []

    def scatter(self, rng: np.random.Generator, n_points: int) -> np.ndarray:
        points = rng.random((n_points, len(self.low)))
        points *= self.high - self.low
        points += self.low
        return points

    def clip(self, points: np.ndarray) -> None:
        np.minimum(np.maximum(points, self.low, out=points), self.high, out=points)

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        given = points.copy()
        values = np.array(self.fun(given) if self.vectorized else list(map(self.fun, given)), float)
        if values.size != len(points):
            raise ValueError(f"fun must give one number for each of the {len(points)} points.")
        values = np.fmin(values.ravel(), np.inf)  # NaN becomes infinity
        self.n_evaluations += len(points)
        best = values.argmin()
        improved = not self.history or values[best] < self.history[-1]
        self.path.append(points[best].copy() if improved else self.path[-1])
        self.history.append(float(values[best]) if improved else self.history[-1])
        return values

    def result(self) -> OptimizeResult:
        success = self.history[-1] < np.inf
        return OptimizeResult(
            x=self.path[-1],
            fun=self.history[-1],
            nit=len(self.history) - 1,
            nfev=self.n_evaluations,
            history=np.array(self.history),
            path=self.path,
            success=success,
            message="The budget is spent." if success else "fun gave no finite value.",
        )


@dataclass
class _Swarm:
    """The bats, and the moves that both orders share. Equations are numbered as in Olivares.

    Arrays change in place, since a swarm of wide hidden layers runs to megabytes.
    """

    positions: np.ndarray
    costs: np.ndarray
    first_loudness: np.ndarray
    first_rates: np.ndarray
    random: np.random.Generator
    alpha: float
    gamma: float
    f_min: float
    f_max: float
    walk: str
    decay: str
    step_sizes: np.ndarray

    def __post_init__(self) -> None:
        self.velocities, self.scratch = np.zeros_like(self.positions), np.empty_like(self.positions)
        self.loudness, self.rates = self.first_loudness.copy(), self.first_rates.copy()

    def accelerate(self, best: np.ndarray, beta: np.ndarray) -> None:
        """Eqs. 4 and 5: pull each bat's velocity toward the best point."""
        pull = np.subtract(best, self.positions, out=self.scratch)
        pull *= (self.f_min + (self.f_max - self.f_min) * beta)[:, None]
        self.velocities += pull

    def points_near(self, best: np.ndarray, n_points: int) -> np.ndarray:
        """Eq. 10: random steps from the best point, scaled by mean loudness and `step_sizes`."""
        points = WALKS[self.walk](self.random, (n_points, len(best)))
        points *= self.loudness.sum() / len(self.loudness) * self.step_sizes
        points += best
        return points

    def quieten(self, bat: int, iteration: int) -> None:
        """Eqs. 7 and 8: lower one bat's loudness, and set its pulse rate."""
        before = self.loudness if self.decay == "compound" else self.first_loudness
        self.loudness[bat] = self.alpha * before[bat]
        self.rates[bat] = self.first_rates[bat] * (1 - np.exp(-self.gamma * iteration))


def _yang_iteration(swarm: _Swarm, search: _Search, iteration: int) -> None:
    """Each bat proposes a flight or a walk, and may accept it if it is no worse."""
    best = search.path[-1]
    beta, pulse, chance = swarm.random.random((3, len(swarm.positions)))
    swarm.accelerate(best, beta)
    proposals = np.add(swarm.positions, swarm.velocities, out=swarm.scratch)
    (walkers,) = (pulse > swarm.rates).nonzero()
    proposals[walkers] = swarm.points_near(best, len(walkers))
    search.clip(proposals)

    costs = search.evaluate(proposals)
    for bat in ((chance < swarm.loudness) & (costs <= swarm.costs)).nonzero()[0].tolist():
        swarm.positions[bat], swarm.costs[bat] = proposals[bat], costs[bat]
        swarm.quieten(bat, iteration)


def _olivares_iteration(swarm: _Swarm, search: _Search, iteration: int) -> None:
    """Loudness falls on a random draw, some bats walk, and then all fly. No move is refused."""
    best = search.path[-1]
    beta, pulse, chance = swarm.random.random((3, len(swarm.positions)))
    for bat in (chance < swarm.loudness).nonzero()[0].tolist():
        swarm.quieten(bat, iteration)

    (walkers,) = (pulse > swarm.rates).nonzero()
    swarm.positions[walkers] = swarm.points_near(best, len(walkers))
    swarm.accelerate(best, beta)
    swarm.positions += swarm.velocities
    search.clip(swarm.positions)
    swarm.costs = search.evaluate(swarm.positions)


ORDERS = {"yang": _yang_iteration, "olivares": _olivares_iteration}


def bat_minimize(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    n_bats: int = 20,
    n_iter: int = 100,
    alpha: float = 0.9,
    gamma: float = 0.9,
    f_min: float = 0.75,
    f_max: float = 1.25,
    loudness: float | None = None,
    pulse_rate: float | None = None,
    walk: str = "uniform",
    step_size: float | None = None,
    decay: str = "compound",
    order: str = "yang",
    vectorized: bool = False,
    rng: Seed = None,
) -> OptimizeResult:
    """Minimise a function within a box by the bat algorithm.

    All bats move at once in each iteration, so `vectorized` changes only the speed.

    Parameters
    ----------
    fun : callable
        Takes a point and gives a number. NaN counts as the worst value.
    bounds : sequence of (low, high), or scipy.optimize.Bounds
    n_bats, n_iter : int
        `fun` is evaluated at ``n_bats * (n_iter + 1)`` points.
    alpha, gamma : float
        How fast loudness falls and pulse rate recovers. `order` says when they change.
    f_min, f_max : float
        Range of the frequency that pulls a bat toward the best point.
    loudness, pulse_rate : float or None
        Starting values. None draws one for each bat from U(0, 1).
    walk : {"uniform", "ternary", "one"}
        The random factor of each coordinate of a local step: U(-1, 1), one of -1, 0 and 1, or 1.
        It is multiplied by the mean loudness and by the step size.
    step_size : float or None
        The size of a local step, in the units of the bounds. The default, None, is a tenth of the
        width of each bound, so that the units do not change the search. 1 is Eq. 10 as printed.
    decay : {"compound", "once"}
        Loudness becomes alpha times its current value, or alpha times its starting value.
    order : {"yang", "olivares"}
        The steps of an iteration. In Yang's, a bat proposes a flight or a local step. If that is
        no worse, it moves there with a chance equal to its loudness, and only then grows quieter.
        In the order that Olivares' Section 5 describes, a bat first grows quieter with that
        chance, then may take a local step, and then flies. No move is refused.
    vectorized : bool
        `fun` takes an array of shape (n_bats, n_dimensions) and gives a number for each row.
    rng : int, Generator or None

    Returns
    -------
    scipy.optimize.OptimizeResult
        With ``x``, ``fun``, ``nit`` and ``nfev``; ``history`` and ``path``, the best value and
        point at the start and after each iteration; and the final ``loudness`` and
        ``pulse_rate`` of each bat.

    References
    ----------
    Yang X-S (2010). A new metaheuristic bat-inspired algorithm. In: Nature Inspired Cooperative
    Strategies for Optimization, 65-74. doi:10.1007/978-3-642-12538-6_6.

    Olivares R et al. (2020). An optimized brain-based algorithm for classifying Parkinson's
    disease. Applied Sciences 10(5):1827, Eqs. 4-8 and 10. doi:10.3390/app10051827.

    See Also
    --------
    BatELMClassifier : An ELM whose hidden layer this search chooses.

    Examples
    --------
    >>> from pdlib import bat_minimize
    >>> found = bat_minimize(lambda x: ((x - 0.5) ** 2).sum(), [(-1, 1)] * 2, rng=0)
    >>> found.x.round(1), found.nfev
    (array([0.5, 0.5]), 2020)
    """
    check_count("n_bats", n_bats)
    check_count("n_iter", n_iter, 0)
    check_number("alpha", alpha, 0, 1, closed=True)
    check_number("gamma", gamma)
    check_number("f_min", f_min, closed=True)
    check_number("f_max", f_max, f_min, closed=True)
    check_choice("walk", walk, WALKS)
    check_choice("decay", decay, ("compound", "once"))
    check_choice("order", order, ORDERS)
    if step_size is not None:
        check_number("step_size", step_size)
    if loudness is not None:
        check_number("loudness", loudness, closed=True)
    if pulse_rate is not None:
        check_number("pulse_rate", pulse_rate, 0, 1, closed=True)

    search, random = _Search(fun, bounds, vectorized), np.random.default_rng(rng)
    positions = search.scatter(random, n_bats)
    costs = search.evaluate(positions)
    loudnesses = random.random(n_bats) if loudness is None else np.full(n_bats, float(loudness))
    rates = random.random(n_bats) if pulse_rate is None else np.full(n_bats, float(pulse_rate))
    if step_size is None:
        step_sizes = DEFAULT_STEP_FRACTION * (search.high - search.low)
    else:
        step_sizes = np.full(len(search.low), float(step_size))
    swarm = _Swarm(
        positions=positions,
        costs=costs,
        first_loudness=loudnesses,
        first_rates=rates,
        random=random,
        alpha=alpha,
        gamma=gamma,
        f_min=f_min,
        f_max=f_max,
        walk=walk,
        decay=decay,
        step_sizes=step_sizes,
    )
    for iteration in range(1, n_iter + 1):
        ORDERS[order](swarm, search, iteration)
    return OptimizeResult(search.result(), loudness=swarm.loudness, pulse_rate=swarm.rates)


def random_search(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    n_bats: int = 20,
    n_iter: int = 100,
    vectorized: bool = False,
    rng: Seed = None,
) -> OptimizeResult:
    """Uniform draws from the box, with the budget and first points of :func:`bat_minimize`."""
    check_count("n_bats", n_bats)
    check_count("n_iter", n_iter, 0)
    search, random = _Search(fun, bounds, vectorized), np.random.default_rng(rng)
    for _ in range(n_iter + 1):
        search.evaluate(search.scatter(random, n_bats))
    return search.result()
