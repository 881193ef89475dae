import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Ridge

from pdlib import ELMClassifier
from pdlib._solvers.least_squares import output_weights


@pytest.mark.parametrize("n_hidden", [1, 12, 50, 300])
def test_outputs_equal_the_pseudo_inverse_solution(n_hidden, scaled):
    X, y = scaled
    model = ELMClassifier(n_hidden, random_state=0).fit(X, y)
    hidden = expit(X @ model.input_weights_ + model.biases_)
    expected = hidden @ np.linalg.pinv(hidden) @ (2 * y - 1)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-7)


def test_a_penalty_gives_ridge_regression(scaled):
    X, y = scaled
    model = ELMClassifier(30, "tanh", C=4, random_state=0).fit(X, y)
    hidden = np.tanh(X @ model.input_weights_ + model.biases_)
    ridge = Ridge(1 / 4, fit_intercept=False).fit(hidden, 2 * y - 1)
    np.testing.assert_allclose(model.output_weights_[:, 0], ridge.coef_, atol=1e-9)


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(2, 12))
def test_a_stack_with_rank_deficient_layers_equals_pinv(seed, n_rows, n_nodes):
    random = np.random.default_rng(seed)
    hidden, targets = random.random((5, n_rows, n_nodes)), random.normal(size=(n_rows, 2))
    hidden[1, :, 1] = hidden[1, :, 0]
    hidden[2, :, 0] = 0
    hidden[3] = 1
    hidden[4] = 0
    expected = np.linalg.pinv(hidden, rtol=1e-12) @ targets
    np.testing.assert_allclose(output_weights(hidden, targets), expected, rtol=1e-6, atol=1e-7)
