"""The output weights of ELM, for one hidden layer or a whole swarm of them."""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dpocon, dposv

# Solving the normal equations loses about log10(condition number of HᵀH) of float64's 16 digits,
# after the nodes are scaled alike. At SAFE_CONDITION half of the digits are left. Up to
# MAX_CONDITION, one step of iterative refinement doubles those that are left. Beyond it, the SVD is
# used.
SAFE_CONDITION, MAX_CONDITION = 1e8, 1e11
# The diagonal of HᵀH is raised by this fraction times the number of nodes. That usually exceeds
# the rounding error, so the solver seldom meets a zero pivot.
RIDGE = 1e-15
# A node's squared scale is at least this fraction of the trace. Together with MAX_CONDITION, this
# sends a layer to the SVD if it has singular values under about 1e-12 of the largest, which the
# pseudo-inverse may drop.
SMALLEST_NODE = 1e-13
# The scale of a layer that is all zeros. Its square and the inverse of that still fit in float64.
EMPTY_LAYER = 1e-130


@cache
def _probe(n_nodes: int) -> np.ndarray:
    """Return a fixed vector p for which the size of (HᵀH)⁻¹p estimates the condition number.

    p must not be orthogonal to the weakest direction, which is most often the difference of two
    equal nodes, so all ones would fail. The sines of the squares have no pattern and need no seed.
    The factor `n_nodes` is the trace of the scaled HᵀH, which stands in for its norm.
    """
    return n_nodes * np.sin(np.arange(1, n_nodes + 1) ** 2)


def output_weights(hidden: np.ndarray, targets: np.ndarray, penalty: float = 0.0) -> np.ndarray:
    """Minimise ‖Hβ - T‖² + penalty·‖β‖² for one hidden layer H, or for a stack of them at once.

    `hidden` is ([layers,] rows, nodes), `targets` is (rows, outputs), and the answer is ([layers,]
    nodes, outputs). Without a penalty it is H⁺T, also for a layer that is rank-deficient.
    """
    if hidden.ndim == 2:
        gram = hidden.T @ hidden
        factor, weights, failed = dposv(gram, hidden.T @ targets)
        if penalty or failed or not dpocon(factor, gram.trace())[0] > 1 / SAFE_CONDITION:
            return output_weights(hidden[None], targets, penalty)[0]
        return weights

    transposed, (n_layers, _, n_nodes) = hidden.mT, hidden.shape
    gram = transposed @ hidden
    diagonal = gram.reshape(n_layers, -1)[:, :: n_nodes + 1]
    if penalty:
        diagonal += penalty
    sizes = diagonal.copy()
    sizes += SMALLEST_NODE * sizes.sum(axis=1, keepdims=True) + EMPTY_LAYER
    diagonal += n_nodes * RIDGE * sizes
    scales = np.sqrt(sizes)

    # The probe is one more right-hand side, so the condition numbers cost next to nothing.
    right = np.empty((n_layers, n_nodes, targets.shape[1] + 1))
    right[..., :-1], right[..., -1] = transposed @ targets, scales * _probe(n_nodes)
    try:
        solved = np.linalg.solve(gram, right)
    except np.linalg.LinAlgError:  # the rounding errors of many equal rows can add up past RIDGE
        return np.array([_weights_by_svd(layer, targets, penalty) for layer in hidden])
    weights, condition = solved[..., :-1], np.vecdot(np.abs(solved[..., -1]), scales)

    if not condition.max() < SAFE_CONDITION:
        residual = transposed @ (targets - hidden @ weights) - penalty * weights
        weights += np.linalg.solve(gram, residual)
        for layer in np.flatnonzero(~(condition < MAX_CONDITION)):
            weights[layer] = _weights_by_svd(hidden[layer], targets, penalty)
    return weights


def _weights_by_svd(hidden: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    if penalty:
        n_nodes = hidden.shape[1]
        hidden = np.vstack([hidden, np.sqrt(penalty) * np.eye(n_nodes)])
        targets = np.vstack([targets, np.zeros((n_nodes, targets.shape[1]))])
    return np.linalg.lstsq(hidden, targets)[0]
