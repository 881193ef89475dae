import pickle

import numpy as np
import pytest
from scipy.stats import trim_mean
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from pdlib.book.simulation import Design
from pdlib.evaluation import MODELS, evaluate, make_model, summarize
from pdlib.evaluation.models.bins import QuantileBins
from pdlib.evaluation.models.calibration import midpoint
from pdlib.evaluation.models.neighbours import WeightedNeighbours
from pdlib.evaluation.models.trees import ExtraTrees
from pdlib.evaluation.models.tuned import TunedSVM
from pdlib.evaluation.splits import splits_of


def quick(name, **options):
    """The model, seeded, with fewer trees and iterations."""
    model = make_model(name, **options)
    small = {"random_state": 0, "n_estimators": 20, "n_iter": 5}
    small |= {"max_iter": 20} if name == "boosting" else {}
    endings = {key: key.split("__")[-1] for key in model.get_params()}
    return model.set_params(**{key: small[end] for key, end in endings.items() if end in small})


def simulated(design, seed=0):
    return design.cohort(np.random.default_rng(seed))


@pytest.mark.parametrize("name", MODELS)
def test_the_scored_model_is_the_one_a_user_fits_whatever_the_labels_and_routing(name, oxford):
    X, y, groups = oxford.X, oxford.y, oxford.groups
    with config_context(enable_metadata_routing=True):
        found = evaluate(quick(name), X, y, groups, n_folds=3, repeats=1).query("fold == 0")
    test = np.isin(np.arange(len(y)), found["row"])
    model = quick(name).fit(X[~test], y[~test] + 1, groups=groups[~test].astype(str))
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.predict(X[test]), found["predicted"] + 1)
    np.testing.assert_allclose(model.predict_proba(X[test])[:, 1], found["probability"])


def test_scikit_learn_routes_people_to_the_model(oxford):
    X, y, groups = oxford.X, oxford.y, oxford.groups
    with config_context(enable_metadata_routing=True):
        routed = cross_val_predict(
            make_model("kelm"), X, y, cv=GroupKFold(2), params={"groups": groups}
        )
    for train, test in GroupKFold(2).split(X, y, groups):
        model = make_model("kelm").fit(X.iloc[train], y[train], groups[train])
        np.testing.assert_array_equal(routed[test], model.predict(X.iloc[test]))


@pytest.mark.parametrize("name", ["kelm", "elm", "knn", "logistic", "majority", GaussianNB()])
def test_copies_of_one_persons_rows_change_nothing(name):
    X, y, person = simulated(Design(10, 14, 2))
    more = np.r_[np.arange(len(y)), [0, 1] * 40]
    plain, swamped = (quick(name).fit(X[r], y[r], person[r]) for r in (slice(None), more))
    np.testing.assert_allclose(swamped.predict_proba(X), plain.predict_proba(X), atol=1e-3)


def test_probabilities_hold_for_new_people_and_not_only_for_known_voices():
    new_X, new_y, _ = simulated(Design(1000, 1000, 1), seed=99)
    for name in ("kelm", "trees"):
        fits = [quick(name).fit(*simulated(Design(30, 30, 4), seed)) for seed in range(5)]
        probability = np.concatenate([fit.predict_proba(new_X)[:, 1] for fit in fits])
        truth = np.tile(new_y, len(fits))
        for chosen in (probability < 0.3, probability > 0.7):
            assert truth[chosen].mean() == pytest.approx(probability[chosen].mean(), abs=0.07)


def test_labels_alone_need_no_inner_folds(oxford):
    model = quick("trees").set_params(probability=False).fit(oxford.X, oxford.y, oxford.groups)
    assert not hasattr(model, "held_out_")
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("name", ["kelm", "logistic", "trees"])
def test_the_balanced_aim_does_not_ignore_a_rare_class(name):
    data = simulated(Design(15, 120, 1, effect=0.7))
    sensitivity = {
        aim: summarize(evaluate(quick(name, aim=aim), *data, repeats=2)).estimate["sensitivity"]
        for aim in ("accuracy", "balanced_accuracy")
    }
    assert sensitivity["accuracy"] < 0.3 < 0.4 < sensitivity["balanced_accuracy"]


@pytest.mark.parametrize("name", [name for name in MODELS if name != "majority"])
def test_one_threshold_rule_serves_every_model(name):
    X, y, person = simulated(Design(20, 10, 2))
    model = quick(name, aim="balanced_accuracy").fit(X, y, person)
    means = [trim_mean(model.held_out_[y == label], 0.2) for label in (0, 1)]
    assert model.threshold_ == pytest.approx(np.mean(means))


def test_in_the_threshold_a_weight_of_two_is_a_repeated_row():
    scores, y, copies = (
        np.random.default_rng(0).normal(size=30),
        np.arange(30) % 2,
        np.arange(30) % 3,
    )
    repeated = midpoint(scores.repeat(copies), y.repeat(copies), np.ones(copies.sum()))
    assert midpoint(scores, y, 1.0 * copies) == pytest.approx(repeated)


def test_with_no_signal_the_threshold_still_lies_among_new_peoples_scores():
    design = Design(20, 20, 3, effect=0)
    new_X = design.cohort(np.random.default_rng(99), copies=10)[0]
    model = make_model("kelm", aim="balanced_accuracy").set_params(probability=False)
    called_ill = [model.fit(*simulated(design, seed)).predict(new_X).mean() for seed in range(40)]
    assert min(called_ill) > 0.2 and max(called_ill) < 0.8


class RelativeSVC(SVC):
    """Its gamma is a multiple of one over the training rows' summed variances."""

    def fit(self, X, y):
        self.gamma /= X.var(axis=0).sum()
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("labels", "kernel"), [((0, 1), "rbf"), ((1, 2), "poly"), ((2, 1), "linear")]
)
def test_the_svm_search_equals_grid_search(labels, kernel, scaled):
    X, y = scaled[0], np.choose(scaled[1], labels)
    splits, Cs = splits_of(np.arange(195) % 3), [0.1, 4, 50]
    ours = TunedSVM(SVC(kernel=kernel), {"C": Cs}, cv=splits).fit(X, y)
    grid = [{"gamma": [multiple], "C": Cs} for multiple in 4.0 ** np.arange(-2, 3)]
    search = GridSearchCV(RelativeSVC(kernel=kernel), grid, cv=splits).fit(X, y)
    assert ours.best_params_["C"] == search.best_params_["C"]
    np.testing.assert_allclose(ours.decision_function(X), search.decision_function(X))


def test_neighbours_equal_scikit_learns_and_leave_their_parameter_alone(scaled):
    X, y = scaled
    ours, theirs = (k(7).fit(X[::2], y[::2]) for k in (WeightedNeighbours, KNeighborsClassifier))
    np.testing.assert_allclose(ours.predict_proba(X[1::2]), theirs.predict_proba(X[1::2]))
    few = clone(ours).fit(X[:4], [0, 1, 1, 1])
    assert few.n_neighbors == 7
    np.testing.assert_allclose(few.predict_proba(X[:1]), [[0.25, 0.75]])


def test_extra_trees_vote_as_scikit_learns_do(scaled):
    (X, y), weights = scaled, np.arange(195) % 3 + 1
    X = np.where(X > 0.97, np.nan, X)
    ours, theirs = (
        forest(500, random_state=0).fit(X[::2], y[::2], weights[::2]).predict_proba(X[1::2])
        for forest in (ExtraTrees, ExtraTreesClassifier)
    )
    assert np.abs(ours - theirs).mean() < 0.025


def test_bins_hold_equal_shares_of_the_training_rows_and_keep_the_order():
    X = np.random.default_rng(0).lognormal(size=(320, 2))
    bins = QuantileBins().fit(X)
    assert bins.transform(np.sort(X, axis=0)).T.tolist() == [np.repeat(range(32), 10).tolist()] * 2
    assert bins.transform([[-5, 1e9]]).tolist() == [[0, 31]]
