from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from sklearn.utils.class_weight import compute_sample_weight

from pdlib import KELMClassifier, KELMClassifierCV
from pdlib._solvers.kelm import held_out_outputs
from pdlib._tuning import first_best
from pdlib.datasets import fetch_istanbul
from pdlib.kelm import POWERS_OF_TWO
from pdlib.kelm_cv import MAX_TOTAL_VARIANCE, MIN_TOTAL_VARIANCE
from pdlib.kernels import Kernel

pytestmark = pytest.mark.cost(25)


def wavelet(x, y):
    return np.cos(1.5 * (x - y).sum()) * np.exp(-0.7 * ((x - y) ** 2).sum())


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5, 1: 0.5}])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "wavelet"])
def test_outputs_equal_kernel_ridge(kernel, class_weight, scaled):
    X, y = scaled[0][::2], scaled[1][::2]
    ours = KELMClassifier(kernel, 8, 0.7, 3, 0.5, 1.5, class_weight).fit(X, y)
    theirs = KernelRidge(1 / 8, kernel=wavelet if kernel == "wavelet" else kernel)
    theirs.set_params(gamma=0.7, degree=3, coef0=0.5)
    theirs.fit(X, 2 * y - 1, compute_sample_weight(class_weight, y))
    new = scaled[0][1::2]
    np.testing.assert_allclose(ours.decision_function(new), theirs.predict(new), atol=1e-8)


@pytest.mark.slow
def test_the_whole_grid_equals_brute_force(scaled):
    X, y = scaled
    splits = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))

    def sign_accuracy(model, X, y):
        return np.mean((model.predict(X) > 0) == (y > 0))

    brute = GridSearchCV(
        KernelRidge(kernel="precomputed"),
        {"alpha": 1 / POWERS_OF_TWO},
        scoring=sign_accuracy,
        cv=splits,
        refit=False,
    )
    expected = [
        brute.fit(rbf_kernel(X, gamma=gamma), 2 * y - 1).cv_results_["mean_test_score"]
        for gamma in POWERS_OF_TWO
    ]
    model = KELMClassifierCV(cv=splits).fit(X, y)
    np.testing.assert_allclose(model.cv_scores_, expected, atol=1e-12)
    assert model.best_score_ == pytest.approx(np.max(expected))


@pytest.mark.parametrize("healthy_weight", [1, 30])
def test_held_out_outputs_keep_their_digits_however_small_they_are(healthy_weight, scaled):
    X, y = scaled
    splits = list(KFold(10, shuffle=True, random_state=0).split(X))
    gammas, Cs, weights = POWERS_OF_TWO[:25:3], POWERS_OF_TWO[::6], np.where(y, 1, healthy_weight)
    targets = 2.0 * y[:, None] - 1
    outputs = held_out_outputs(X, targets, splits, Kernel(), gammas, Cs, [weights] * len(splits))
    for (train, test), of_split in zip(splits, outputs, strict=True):
        for (gamma, C), found in zip(product(gammas, Cs), of_split, strict=True):
            kernel = rbf_kernel(X, X[train], gamma=gamma)
            alpha = np.linalg.solve(kernel[train] + np.diag(1 / C / weights[train]), targets[train])
            np.testing.assert_allclose(found, kernel[test] @ alpha, rtol=1e-4)


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro"])
@pytest.mark.parametrize("cv", [3, ShuffleSplit(3, test_size=0.3, random_state=0)])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "wavelet"])
def test_a_grid_on_three_classes_equals_grid_search(kernel, cv, scoring):
    X, y = load_iris(return_X_y=True)
    gammas, Cs = [0.01, 0.5], [0.01, 1, 100]
    ours = KELMClassifierCV(kernel, Cs, gammas, cv, scoring).fit(X, y)
    grid = {"C": Cs, "gamma": gammas}
    theirs = GridSearchCV(KELMClassifier(kernel), grid, cv=cv, scoring=scoring).fit(X, y)
    expected = theirs.cv_results_["mean_test_score"].reshape(3, 2).T
    np.testing.assert_allclose(ours.cv_scores_, expected, atol=1e-12)
    refitted = KELMClassifier(kernel, ours.C_, ours.gamma_).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), refitted.decision_function(X))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 4, 1: 1}])
def test_class_weights_come_from_each_training_fold(class_weight, scaled):
    shared = {"cv": KFold(4, shuffle=True, random_state=0), "scoring": "balanced_accuracy"}
    ours = KELMClassifierCV(Cs=[1, 50], gammas=[2], class_weight=class_weight, **shared)
    one = KELMClassifier(gamma=2, class_weight=class_weight)
    theirs = GridSearchCV(one, {"C": [1, 50]}, **shared).fit(*scaled)
    expected = theirs.cv_results_["mean_test_score"]
    np.testing.assert_allclose(ours.fit(*scaled).cv_scores_[0], expected)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_an_integer_cv_keeps_groups_whole(scaled, oxford):
    def scores(cv, groups):
        model = KELMClassifierCV(Cs=[1, 100], gammas=[1, 4], cv=cv)
        return model.fit(*scaled, groups=groups).cv_scores_

    by_speaker = list(StratifiedGroupKFold(4).split(*scaled, oxford.groups))
    np.testing.assert_array_equal(scores(4, oxford.groups), scores(by_speaker, None))
    assert scores(LeaveOneGroupOut(), oxford.groups).max() < 0.9
    with pytest.raises(ValueError, match="one group in both"):
        scores(KFold(5, shuffle=True, random_state=0), oxford.groups)


def test_rounding_and_the_order_of_a_grid_cannot_choose_the_winner():
    assert first_best(np.array([0.1, 0.9, 0.9 + 1e-15, np.nan])) == 1
    X, y = [[0], [1], [8], [9]], [0, 0, 1, 1]
    model = KELMClassifierCV(Cs=[100, 10], gammas=[1, 0.1], cv=2).fit(X, y)
    assert (model.cv_scores_ == 1).all()
    assert (model.C_, model.gamma_) == (10, 0.1)


@given(st.integers(0, 10**6), st.floats(-1e6, 1e6), st.floats(0.01, 10))
def test_rbf_outputs_ignore_the_origin_and_the_order_of_rows(seed, shift, gamma):
    random = np.random.default_rng(seed)
    X, y, order = random.random((20, 3)), np.arange(20) % 2, random.permutation(20)
    kernel = np.exp(-gamma * cdist(X, X, "sqeuclidean"))
    expected = kernel @ np.linalg.solve(kernel + np.eye(20), 2 * y - 1)
    model = KELMClassifier(gamma=gamma).fit(X[order] + shift, y[order])
    np.testing.assert_allclose(model.decision_function(X + shift), expected, atol=1e-7)


def test_a_grid_on_many_rows_equals_grid_search():
    X = np.random.default_rng(0).normal(size=(2100, 3))
    y = X[:, 0] * X[:, 1] > X[:, 2]
    ours = KELMClassifierCV(Cs=[0.01, 10], gammas=[1], cv=3).fit(X, y)
    theirs = GridSearchCV(KELMClassifier(gamma=1), {"C": [0.01, 10]}, cv=3).fit(X, y)
    np.testing.assert_allclose(ours.cv_scores_[0], theirs.cv_results_["mean_test_score"])


def test_repeated_rows_with_no_penalty_to_speak_of_still_fit():
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)
    assert KELMClassifier(C=1e20).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_weights_and_held_out_outputs_equal_repeating_rows_and_refitting(class_weight, scaled):
    X, y = scaled
    weights, folds = 1 + np.arange(195) % 3, np.arange(195) % 4
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(4)]
    search = KELMClassifierCV(Cs=[1, 30], gammas=[0.3, 3], cv=splits, class_weight=class_weight)
    search.fit(X, y, sample_weight=weights)
    for train, test in splits:
        repeated = np.repeat(train, weights[train])
        model = KELMClassifier(C=search.C_, gamma=search.gamma_, class_weight=class_weight)
        expected = model.fit(X[repeated], y[repeated]).decision_function(X[test])
        np.testing.assert_allclose(search.held_out_[test], expected, atol=1e-8)


def test_separation_is_the_gap_between_the_held_out_classes_in_sds(scaled):
    X, y = scaled
    search = KELMClassifierCV(Cs=[1, 30], gammas=[0.3, 3], scoring="separation").fit(X, y)
    ill, healthy = search.held_out_[y == 1], search.held_out_[y == 0]
    expected = (ill.mean() - healthy.mean()) / np.sqrt((ill.var() + healthy.var()) / 2)
    assert search.best_score_ == pytest.approx(expected) == search.cv_scores_.max()


def test_centred_targets_are_centred_on_each_folds_own_training_rows(scaled):
    X, y = scaled
    search = KELMClassifierCV(Cs=[0.5], gammas=[0.1], cv=KFold(3), targets="centred").fit(X, y)
    for train, test in KFold(3).split(X):
        signs = 2.0 * y[train] - 1
        ridge = KernelRidge(alpha=2, kernel="rbf", gamma=0.1).fit(X[train], signs - signs.mean())
        np.testing.assert_allclose(search.held_out_[test], ridge.predict(X[test]), atol=1e-9)


@pytest.mark.needs("istanbul")
def test_kelm_cv_rejects_unscaled_istanbul():
    istanbul = fetch_istanbul()
    with pytest.raises(ValueError, match="Scale the features"):
        KELMClassifierCV().fit(istanbul.voice, istanbul.y)


@pytest.mark.parametrize(
    ("accepted_variance", "rejected_variance"),
    [
        (1.1 * MIN_TOTAL_VARIANCE, 0.9 * MIN_TOTAL_VARIANCE),
        (0.9 * MAX_TOTAL_VARIANCE, 1.1 * MAX_TOTAL_VARIANCE),
    ],
)
def test_kelm_cv_learns_up_to_scale_limit_and_raises_beyond(accepted_variance, rejected_variance):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(y[:, None], 1, (200, 20))
    X /= np.sqrt(X.var(axis=0).sum())
    search = KELMClassifierCV().fit(X * np.sqrt(accepted_variance), y)
    assert search.best_score_ > 0.9
    assert search.held_out_.all()
    with pytest.raises(ValueError, match="Scale the features"):
        KELMClassifierCV().fit(X * np.sqrt(rejected_variance), y)
