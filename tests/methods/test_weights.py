import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold

from pdlib import BatELMClassifier, ELMClassifier, KELMClassifierCV

MODELS = [
    ELMClassifier(random_state=0),
    ELMClassifier(C=3, random_state=0),
    BatELMClassifier(n_iter=20, random_state=0),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_an_integer_weight_equals_repeating_the_row(model, scaled):
    X, y = scaled
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = clone(model).fit(X, y, sample_weight=counts).decision_function(X)
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts)).decision_function(X)
    np.testing.assert_allclose(weighted, repeated, atol=1e-6)
    assert not np.allclose(weighted, clone(model).fit(X, y).decision_function(X), atol=0.01)


def test_weights_follow_their_rows_into_a_validation_split(oxford, scaled):
    X, y = scaled
    counts = np.random.default_rng(0).integers(0, 4, len(y)) * (oxford.groups != 3)
    model = BatELMClassifier(n_iter=20, validation_fraction=0.3, random_state=0)
    weighted = clone(model).fit(X, y, groups=oxford.groups, sample_weight=counts)
    rows = np.arange(len(y)).repeat(counts)
    repeated = clone(model).fit(X[rows], y[rows], groups=oxford.groups[rows])
    np.testing.assert_allclose(weighted.history_, repeated.history_, atol=1e-8)


@pytest.mark.parametrize("kind", [ELMClassifier, BatELMClassifier])
@pytest.mark.parametrize(
    "weights", [[1, 1, -1, 1], [0, 0, 0, 0], [1, np.nan, 1, 1], [1, 1], [[1]] * 4, 2]
)
def test_bad_weights_are_refused(kind, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        kind().fit([[0], [1], [2], [3]], [0, 0, 1, 1], sample_weight=weights)


@pytest.mark.parametrize("estimator", [KELMClassifierCV(), BatELMClassifier()], ids=str)
def test_fit_rejects_positional_groups_or_weights(estimator, scaled):
    with pytest.raises(TypeError, match="takes 3 positional arguments"):
        estimator.fit(*scaled, np.ones(195))


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1", "roc_auc"])
def test_kelm_cv_omits_zero_weight_fold_from_mean_score(scoring, scaled):
    X, y = scaled
    splits = list(KFold(4, shuffle=True, random_state=0).split(X))
    _, zero_weight_rows = splits[0]
    weights = np.ones(len(y))
    weights[zero_weight_rows] = 0
    search = KELMClassifierCV(Cs=[1, 100], gammas=[1, 4], scoring=scoring)

    expected = clone(search).set_params(cv=splits[1:]).fit(X, y, sample_weight=weights)
    search.set_params(cv=splits).fit(X, y, sample_weight=weights)

    np.testing.assert_allclose(search.cv_scores_, expected.cv_scores_)
    assert search.best_score_ > 0.8


@pytest.mark.parametrize(
    ("weights", "message"), [([0, 0, 1, 1], "training rows"), ([1, 1, 0, 0], "test rows")]
)
def test_kelm_cv_rejects_split_with_only_zero_weights_on_one_side(weights, message):
    search = KELMClassifierCV(cv=[([0, 1], [2, 3])])
    with pytest.raises(ValueError, match=f"sample_weight is zero on .* {message}"):
        search.fit([[0], [1], [0], [1]], [0, 1, 0, 1], sample_weight=weights)
