from itertools import product

import numpy as np
import pytest
from sklearn.model_selection import KFold

from pdlib._solvers.kelm import dual_coefficients, held_out_outputs
from pdlib.kernels import Kernel


@pytest.mark.parametrize("n_targets", [1, 50])
@pytest.mark.parametrize("weighting", ["shared", "for each split", "some zero"])
@pytest.mark.parametrize(("n_rows", "n_folds"), [(2, 2), (4, 2), (60, 3), (60, 10), (200, 7)])
def test_every_route_equals_a_fit_on_the_training_rows(n_rows, n_folds, weighting, n_targets):
    random = np.random.default_rng(0)
    X, targets = random.random((n_rows + 3, 4)), random.normal(size=(n_rows + 3, n_targets))
    splits = [(a + 3, b + 3) for a, b in KFold(n_folds).split(X[3:])]  # three rows go unused
    weights = random.uniform(0.2, 5, (n_folds, len(X)))
    if weighting == "shared":
        weights[:] = weights[0]
    if weighting == "some zero":
        weights[:, ::5] = 0
    kernel, gammas, Cs = Kernel(), np.array([0.5, 300]), np.array([0.01, 100])
    found = held_out_outputs(X, targets, splits, kernel, gammas, Cs, list(weights))
    for (train, test), weight, outputs in zip(splits, weights, found, strict=True):
        for (gamma, C), output in zip(product(gammas, Cs), outputs, strict=True):
            fit = X[train], targets[train], weight[train], kernel, gamma, C
            expected = kernel(X[test], X[train], gamma) @ dual_coefficients(*fit)
            np.testing.assert_allclose(output, expected, rtol=1e-5)


def test_a_penalty_lost_in_rounding_gives_finite_outputs():
    X = np.repeat(np.random.default_rng(0).random((5, 2)), 8, axis=0)
    splits = list(KFold(2, shuffle=True, random_state=0).split(X))
    grid = np.ones(1), np.array([1e30])
    for outputs in held_out_outputs(X, X[:, :1], splits, Kernel("linear"), *grid):
        assert np.isfinite(outputs).all()
