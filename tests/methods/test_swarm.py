import numpy as np
import pytest
from scipy.special import expit

from pdlib._base import Rows
from pdlib._solvers.swarm import SwarmScorer


def test_a_swarm_scores_as_one_pinv_for_each_bat(scaled):
    (X, y), held = scaled, np.arange(195) % 5 == 0
    swarm = np.random.default_rng(0).uniform(-1, 1, (6, 12, 23))
    swarm[1, 1] = swarm[1, 0]  # two equal nodes
    swarm[2] = 1  # every node at the same corner of the box
    rows = Rows(X, y, np.ones(195))
    scores = SwarmScorer(rows.take(~held), rows.take(held), n_classes=2).score(swarm.reshape(6, -1))
    for nodes, accuracy, loss in zip(swarm, *scores, strict=True):
        hidden = expit(X @ nodes[:, :-1].T + nodes[:, -1])
        outputs = hidden[held] @ np.linalg.pinv(hidden[~held], rtol=1e-12) @ (2 * y[~held] - 1)
        assert accuracy == pytest.approx(np.mean((outputs > 0) == y[held]))
        assert loss == pytest.approx(np.mean((np.clip(outputs / 2 + 0.5, 0, 1) - y[held]) ** 2))
