"""`BatELMClassifier(search=function)`."""

import numpy as np
import pytest
from scipy.optimize import differential_evolution
from sklearn.base import clone

from pdlib import BatELMClassifier, bat_minimize

SMALL = BatELMClassifier(n_bats=6, n_iter=4, random_state=0)


def fit(search, data, **more):
    return clone(SMALL).set_params(search=search).fit(*data, **more)


@pytest.mark.parametrize("weights", [None, np.arange(195) % 3 + 1])
def test_the_bats_given_as_a_function_find_what_the_bats_do(weights, scaled):
    def bats(cost, bounds, budget, rng):
        bat_minimize(cost, bounds, n_bats=6, n_iter=budget // 6 - 1, step_size=1, rng=rng)

    ours, theirs = (fit(search, scaled, sample_weight=weights) for search in ("bat", bats))
    assert ours.n_evaluations_ == theirs.n_evaluations_ == 30
    np.testing.assert_allclose(ours.history_, theirs.history_, atol=1e-8)
    np.testing.assert_array_equal(ours.input_weights_, theirs.input_weights_)


def test_the_best_position_within_the_budget_and_the_box_is_kept(scaled):
    seen = []

    def endless(cost, bounds, budget, rng):
        position = np.empty(len(bounds))  # reused, as optimisers do
        while True:
            try:
                position[:] = rng.normal(size=len(bounds))
                seen.append((cost(position), position.clip(*bounds.T)))
            except Exception:
                continue

    model = fit(endless, scaled)
    lowest, position = min(seen, key=lambda pair: pair[0])
    assert len(seen) == 30 and model.history_[-1] == lowest
    np.testing.assert_array_equal(np.c_[model.input_weights_.T, model.biases_].ravel(), position)


def test_differential_evolution_is_stopped_and_seeded(scaled):
    def evolve(cost, bounds, budget, rng):
        differential_evolution(cost, bounds, popsize=1, rng=rng)

    first, second = fit(evolve, scaled), fit(evolve, scaled)
    assert first.n_evaluations_ == 30 and list(first.history_) == list(second.history_)


def test_a_search_may_stop_early_on_a_layer_of_equal_nodes(scaled):
    model = fit(lambda cost, bounds, budget, rng: cost(bounds[:, 1]), scaled)
    outputs = (model.decision_function(scaled[0]) / 2 + 0.5).clip(0, 1)
    cost = 1 - model.score(*scaled) + np.mean((outputs - scaled[1]) ** 2)
    assert (model.n_evaluations_, list(model.history_)) == (1, pytest.approx([cost]))


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("swarm", "or a function"),
        (lambda cost, bounds, budget, rng: bounds[:, 0], "never called cost"),
        (lambda cost, bounds, budget, rng: cost(bounds), "one position of 276 numbers"),
        (lambda cost, bounds, budget, rng: cost(np.nan * bounds[:, 0]), "NaN"),
    ],
)
def test_a_faulty_search_is_named(search, message, scaled):
    with pytest.raises(ValueError, match=message):
        fit(search, scaled)
