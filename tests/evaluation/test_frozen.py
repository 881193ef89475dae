"""A FrozenEstimator may have been fitted on the test subjects, so each entry point warns once."""

import warnings

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from pdlib.evaluation import (
    compare,
    evaluate,
    evaluate_external,
    leak_ladder,
    make_model,
    permutation_test,
)

GROUPS = np.arange(12).repeat(3)
Y = GROUPS % 2
X = np.random.default_rng(0).normal(Y[:, None], 1, (36, 2))
DATA = X, Y, GROUPS
FOLDS = {"n_folds": 3, "repeats": 1}
CLASSIFIER = FrozenEstimator(GaussianNB().fit(X, Y))
SCALER = FrozenEstimator(StandardScaler().fit(X))

MODELS = {
    "alone": CLASSIFIER,
    "in a voter": VotingClassifier([("frozen", CLASSIFIER), ("new", GaussianNB())], voting="soft"),
    "in a column transformer": make_pipeline(
        make_column_transformer((SCALER, [0, 1])), GaussianNB()
    ),
    "in a grid": GridSearchCV(
        Pipeline([("classifier", GaussianNB())]), {"classifier": [GaussianNB(), CLASSIFIER]}, cv=2
    ),
    "in make_model": make_model("kelm", prepare=SCALER),
}
ENTRY_POINTS = {
    "evaluate": lambda model: evaluate(model, *DATA, **FOLDS),
    "evaluate_external": lambda model: evaluate_external(model, *DATA, *DATA),
    "compare": lambda model: compare(
        {"a": model, "b": model}, {"c": DATA}, progress=False, **FOLDS
    ),
    "leak_ladder": lambda model: leak_ladder(model, *DATA, progress=False, **FOLDS),
    "permutation_test": lambda model: permutation_test(model, *DATA, n_permutations=2, **FOLDS),
}


def count_frozen_warnings(entry_point, model):
    with warnings.catch_warnings(record=True, action="always") as caught:
        ENTRY_POINTS[entry_point](model)
    return sum(str(warning.message).count("FrozenEstimator is not refitted") for warning in caught)


@pytest.mark.parametrize("nesting", MODELS)
@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_entry_point_warns_once_about_frozen_estimator(entry_point, nesting):
    assert count_frozen_warnings(entry_point, MODELS[nesting]) == 1


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_entry_point_does_not_warn_about_estimator_that_it_refits(entry_point):
    assert count_frozen_warnings(entry_point, GaussianNB().fit(X, Y)) == 0
