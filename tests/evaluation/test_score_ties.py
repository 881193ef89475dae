"""The AUC does not round scores, so the models must return exact ties under any BLAS."""

import numpy as np
import pandas as pd
import pytest

from pdlib import KELMClassifier
from pdlib.evaluation import MODELS, evaluate, leak_ladder, make_model
from pdlib.evaluation.models.neighbours import WeightedNeighbours

Y = np.repeat([0, 1], [64, 189])
X = np.random.default_rng(0).integers(0, 2, (len(Y), 2)).astype(float)  # four distinct rows
GROUPS = np.arange(len(Y))


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_equal_rows_equal_scores(name):
    predictions = evaluate(make_model(name), X, Y, GROUPS, repeats=1, probabilities=False)
    features = pd.DataFrame(X[predictions["row"]])
    score_counts = predictions.groupby(["fold", features[0], features[1]])["score"].nunique()
    assert score_counts.max() == 1


def test_kelm_grid_scores_constant_feature_as_chance():
    options = {"grid": {"C": [1, 10]}, "metric": "auc", "repeats": 1, "progress": False}
    ladder = leak_ladder(KELMClassifier(), np.ones((len(Y), 1)), Y, GROUPS, **options)
    assert ladder["estimate"].tolist() == [0.5] * 3


def test_weighted_neighbours_returns_one_value_for_each_vote_count():
    rng = np.random.default_rng(0)
    model = WeightedNeighbours(n_neighbors=3)
    model.fit(rng.normal(size=(len(Y), 2)), Y, sample_weight=np.full(len(Y), 0.3))
    probabilities = np.unique(model.predict_proba(rng.normal(size=(500, 2)))[:, 1])
    assert len(probabilities) == len(np.unique(probabilities.round(6))) > 3
