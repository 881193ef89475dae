"""Ordinary scikit-learn, treated as the built-in models are."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import estimator_checks_generator
from spies import FITS, QUESTIONS, OwnSelector, Spy, TimesOne, forget

from pdlib import KELMClassifierCV, SCFWTransformer
from pdlib.evaluation import Model, compare, evaluate, leak_ladder, make_model, summarize
from pdlib.evaluation.models._labellings import labellings_share_work
from pdlib.evaluation.people import rows_to_split

CHECKS = [
    pytest.param(model, check, id=f"{name}-{check.func.__name__}")
    for name in ("kelm", "svm", "knn", "majority", GaussianNB())
    for model, check in estimator_checks_generator(make_model(name))
    if check.func.__name__ != "check_estimators_overwrite_params"  # every Pipeline fits its steps
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def search(estimator=None, cv=3, name="setting"):
    return GridSearchCV(estimator or Spy(), {name: [0, 1]}, cv=cv)


@pytest.fixture
def speakers(oxford, scaled):
    forget()
    return oxford.groups[:, None] + 0.99 * scaled[0][:, :2], oxford.y, oxford.groups


@pytest.mark.parametrize("wrap", [make_model, lambda model: model], ids=["make_model", "bare"])
@pytest.mark.parametrize(
    "model",
    [
        search(),
        search(cv=GroupKFold(3)),
        make_pipeline("passthrough", search(cv=GroupKFold(3))),
        search(make_pipeline(Spy()), name="spy__setting"),
        CalibratedClassifierCV(search()),
    ],
    ids=["plain", "group folds", "in a pipeline", "of a pipeline", "within another's folds"],
)
def test_a_search_never_tunes_across_speakers(model, wrap, speakers):
    evaluate(wrap(model), *speakers, repeats=1, n_folds=3, probabilities=False)
    assert len(QUESTIONS) > 3 * 4
    assert not any(QUESTIONS)


def test_a_search_gets_the_weights_that_balance_the_classes(speakers):
    make_model(search(), aim="balanced_accuracy").fit(*speakers)
    healthy, ill = np.bincount(FITS[-1]["y"], FITS[-1]["weights"])
    assert healthy == pytest.approx(ill)


def test_a_search_may_swap_in_a_classifier_without_weights(oxford):
    grid = {"gaussiannb": [GaussianNB(), KNeighborsClassifier()]}
    model = make_model(GridSearchCV(make_pipeline(GaussianNB()), grid), aim="balanced_accuracy")
    with pytest.warns(UserWarning, match="GaussianNB .* a search swaps whole steps"):
        model.fit(oxford.X, oxford.y, oxford.groups)
    assert np.isfinite(model.search_.best_estimator_.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize(
    "model",
    [
        make_model(make_sampling_pipeline(StandardScaler(), SMOTE(), SVC())),
        make_model(GridSearchCV(make_sampling_pipeline(SMOTE(), SVC()), {"svc__C": [1, 9]})),
        make_model("kelm", after_scaling=SMOTE()),
        make_sampling_pipeline(StandardScaler(), SMOTE(), SVC()),
    ],
    ids=["inside", "in a search", "as a step", "bare"],
)
@pytest.mark.filterwarnings("ignore:.* follows SMOTE", "error:Scoring failed")
def test_oversampling_stays_inside_the_folds(model, oxford):
    found = evaluate(model, oxford.X, oxford.y, oxford.groups, repeats=1)
    assert len(found) == 195
    assert 0.55 < summarize(found).loc["auc", "estimate"] < 0.92


@pytest.mark.filterwarnings("ignore:.* follows SMOTE")
def test_a_pipeline_with_a_sampler_prepares_as_its_steps_do(oxford):
    scaler, sampler = StandardScaler(), SMOTE(random_state=0)
    together = make_model(SVC(), prepare=make_sampling_pipeline(scaler, sampler))
    apart = make_model(SVC(), prepare=scaler, after_scaling=sampler)
    found = [evaluate(m, oxford.X, oxford.y, oxford.groups, repeats=1) for m in (together, apart)]
    np.testing.assert_allclose(found[0]["score"], found[1]["score"])


@pytest.mark.parametrize(
    "use",
    [
        lambda data: make_model("kelm", prepare=OwnSelector()).fit(*data),
        lambda data: evaluate(make_model("kelm", prepare=OwnSelector()), *data, repeats=1),
        lambda data: evaluate(make_pipeline(OwnSelector(), SVC()), *data, repeats=1),
    ],
    ids=["fitted", "evaluated", "bare"],
)
def test_a_step_with_folds_keeps_people_whole(use, speakers):
    use(speakers)
    assert QUESTIONS and not any(QUESTIONS)


class Cautious(LogisticRegression):
    """Its score is a probability, and it calls disease only above 0.8."""

    def decision_function(self, X):
        return expit(super().decision_function(X))

    def predict(self, X):
        return self.classes_[1 * (self.decision_function(X) > 0.8)]


def test_a_model_keeps_its_classifiers_own_threshold(scaled):
    X, y = scaled
    model, bare = make_model(Cautious()).fit(X[::2], y[::2]), Cautious().fit(X[::2], y[::2])
    np.testing.assert_array_equal(model.predict(X), bare.predict(X))
    np.testing.assert_array_equal(model.decision_function(X) > 0, bare.predict(X))
    assert (model.decision_function(X).argsort() == bare.decision_function(X).argsort()).all()
    assert model.predict_proba(X[1:2])[0] == pytest.approx(model.predict_proba(X)[1])


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": Ridge()},
        {"name": make_pipeline(StandardScaler(), Ridge())},
        {"name": KMeans(2)},
        {"name": StandardScaler()},
        {"name": "kelm", "prepare": [StandardScaler()]},
        {"name": "kelm", "after_scaling": np.log1p},
    ],
)
def test_what_is_no_classifier_or_step_is_refused_at_once(wrong):
    with pytest.raises(TypeError, match=f"{list(wrong)[-1]} must be a scikit-learn"):
        make_model(**wrong)


@pytest.mark.parametrize(
    "model",
    [
        make_sampling_pipeline(SMOTE(), GridSearchCV(SVC(), {"C": [1, 9]})),
        make_model(GridSearchCV(SVC(), {"C": [1, 9]}), after_scaling=SMOTE()),
        make_model("kelm", prepare=SMOTE(), after_scaling=RFECV(RidgeClassifier(), step=9)),
    ],
    ids=["bare", "the classifier", "a step"],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_search_of_oversampled_rows_gets_one_warning(model, n_jobs, oxford):
    with pytest.warns(UserWarning, match="(GridSearchCV|RFECV).* follows SMOTE") as caught:
        evaluate(model, oxford.X, oxford.y, oxford.groups, repeats=1, n_jobs=n_jobs)
    assert len(caught) == 1


class QuietSelector(TransformerMixin, BaseEstimator):
    """Reads labels without declaring it."""

    def fit(self, X, y=None):
        self.select_ = SelectKBest(k=10).fit(X, y)
        return self

    def transform(self, X):
        return self.select_.transform(X)


@pytest.mark.parametrize("name", ["kelm", "svm", "logistic"])
@pytest.mark.parametrize("step", [SelectKBest(k=10), QuietSelector()])
def test_selection_on_noise_finds_nothing_in_the_inner_folds(name, step):
    X, y = np.random.default_rng(0).normal(size=(120, 3000)), np.arange(120) % 2
    honest = make_model(name, prepare=step).fit(X, y)
    leaky = make_model(name).fit(step.fit_transform(X, y), y)
    assert np.mean((honest.held_out_ > 0) == y) < 0.65 < np.mean((leaky.held_out_ > 0) == y)
    assert not labellings_share_work(honest, rows_to_split(X, y, range(120)))


def test_a_weighting_survives_only_after_the_scaler(oxford):
    def scores(**steps):
        model = make_model("kelm", **steps).fit(oxford.X, oxford.y, oxford.groups)
        return model.decision_function(oxford.X)

    np.testing.assert_allclose(scores(prepare=SCFWTransformer()), scores(), atol=1e-6)
    assert np.abs(scores(after_scaling=SCFWTransformer()) - scores()).max() > 0.05


def test_a_model_takes_a_plain_classifier_and_columns_by_name(oxford):
    columns = make_column_transformer((StandardScaler(), list(oxford.X)[:3]))
    labels = np.where(oxford.y, "PD", "HC")
    expected = make_pipeline(columns, LogisticRegression()).fit(oxford.X, labels)
    for model in (Model(expected.steps), make_model(expected)):
        fitted = model.fit(oxford.X, labels)
        np.testing.assert_array_equal(fitted.predict(oxford.X), expected.predict(oxford.X))
        assert fitted.predict_proba(oxford.X).shape == (195, 2)


def test_probabilities_equal_scikit_learns_platt_scaling(scaled):
    model = make_model("logistic").fit(*scaled)
    as_given = LogisticRegression().fit([[0, 0], [1, 1]], [0, 1])  # any line through the scores
    theirs = CalibratedClassifierCV(FrozenEstimator(as_given))
    theirs.fit(np.c_[model.held_out_, model.held_out_], scaled[1])
    scores = model.decision_function(scaled[0])
    expected = theirs.predict_proba(np.c_[scores, scores])
    np.testing.assert_allclose(model.predict_proba(scaled[0]), expected, atol=1e-4)


@pytest.mark.parametrize("aim", ["accuracy", "balanced_accuracy"])
@pytest.mark.parametrize("name", ["kelm", "svm", "elm", "logistic"])
def test_a_step_that_multiplies_by_one_changes_no_score(name, aim, oxford):
    def scores(**step):
        model = make_model(name, aim=aim, **step)
        return evaluate(model, oxford.X, oxford.y, oxford.groups, n_folds=3, repeats=1)["score"]

    plain = scores()
    np.testing.assert_allclose(scores(prepare=TimesOne()), plain, atol=1e-7)
    np.testing.assert_allclose(scores(after_scaling=TimesOne()), plain, atol=1e-7)


def test_such_a_step_keeps_the_fast_permutation_test(oxford):
    rows = rows_to_split(oxford.X, oxford.y, oxford.groups)
    assert labellings_share_work(make_model("kelm", prepare=TimesOne()), rows)


@pytest.mark.parametrize(
    "model",
    [
        KELMClassifierCV(Cs=[1, 50], gammas=[0.3, 3]),
        GridSearchCV(SVC(), {"C": [1, 3, 99]}, cv=GroupKFold(3)),
    ],
    ids=["takes groups", "its folds take groups"],
)
def test_a_fold_of_a_bare_search_is_its_own_fit_with_groups(model, scaled, oxford):
    (X, y), ids = scaled, np.array([f"id {-person}" for person in oxford.groups])
    for _, found in evaluate(model, X, y, ids, repeats=1).groupby("fold"):
        test = np.isin(np.arange(len(y)), found["row"])
        fitted = clone(model).fit(X[~test], y[~test], groups=ids[~test])
        np.testing.assert_allclose(found["score"], fitted.decision_function(X[test]))


def test_a_search_may_score_by_a_function_that_takes_no_weights(scaled, oxford):
    scoring = {"own": make_scorer(lambda y, called: np.mean(y == called)), "auc": "roc_auc"}
    model = make_model(GridSearchCV(SVC(), {"C": [0.01, 10]}, scoring=scoring, refit="own"))
    results = model.fit(*scaled, oxford.groups).search_.best_estimator_.cv_results_
    assert np.isfinite([results["mean_test_own"], results["mean_test_auc"]]).all()


@pytest.mark.filterwarnings(
    "ignore:.* ran as written", "ignore:Scoring failed", "ignore:One or more"
)
@pytest.mark.parametrize("last", [SVC(), GridSearchCV(SVC(), {"gamma": [1, 2]}, cv=2)])
def test_a_search_around_a_sampler_scores_every_setting(last, scaled, oxford):
    pipeline = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), last)
    model = make_model(GridSearchCV(pipeline, {"smote__k_neighbors": [1, 3]}, cv=2))
    model.set_params(probability=False).fit(*scaled, oxford.groups)
    assert np.isfinite(model.search_.best_estimator_.cv_results_["mean_test_score"]).all()


def test_weights_that_the_user_turns_down_stay_away(speakers):
    with config_context(enable_metadata_routing=True):
        unweighted = Spy().set_fit_request(sample_weight=False)
    for model in (unweighted, make_pipeline(unweighted)):
        make_model(model).fit(*speakers)
    assert FITS and all(fit["weights"] is None for fit in FITS)


class SplitsByGroups(TimesOne):
    def fit(self, X, y, groups=None):
        cross_val_score(Spy(), X, y, groups=groups, cv=GroupKFold(3))  # which routing forbids
        return self


def test_a_step_may_hand_its_groups_to_cross_val_score(speakers):
    evaluate(make_pipeline(SplitsByGroups(), SVC()), *speakers, repeats=1)
    assert QUESTIONS and not any(QUESTIONS)


@pytest.mark.filterwarnings("error:.* ran as written")
@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, BaggingClassifier])
def test_weights_reach_an_ensemble_in_a_pipeline(ensemble, speakers):
    model = make_model(
        make_pipeline(TimesOne(), ensemble(Spy(), n_estimators=1, random_state=0)),
        aim="balanced_accuracy",
    )
    X, y, people = speakers
    model.fit(np.floor(X) + 0.9 * y[:, None], y, people)
    healthy, ill = np.bincount(FITS[-1]["y"], FITS[-1]["weights"])
    assert healthy == pytest.approx(ill, rel=0.35)  # bagging draws its rows at random


def test_a_frozen_classifier_is_scored_as_it_is(scaled, oxford):
    frozen = FrozenEstimator(SVC().fit(*scaled))
    with pytest.warns(UserWarning, match="FrozenEstimator"):
        ladder = leak_ladder(frozen, *scaled, oxford.groups, repeats=1, progress=False)
    assert ladder["estimate"].tolist() == pytest.approx([frozen.score(*scaled)] * 2)


class CountsItsFolds(Spy):
    def __init__(self, cv=3):
        self.cv = cv

    def fit(self, X, y):
        KFold(self.cv)  # which takes only a number
        return super().fit(X, y)


def test_a_cv_that_must_be_a_number_runs_as_written(speakers):
    with pytest.warns(UserWarning, match="CountsItsFolds ran as written"):
        assert len(evaluate(CountsItsFolds(), *speakers, repeats=1)) == 195


def test_shuffled_inner_folds_are_seeded(scaled):
    model = GridSearchCV(SVC(), {"C": [1, 2, 4, 8, 16]}, cv=KFold(2, shuffle=True))
    first, second = (evaluate(model, *scaled, range(195), repeats=1) for _ in range(2))
    assert first.equals(second)


def test_a_precomputed_kernel_and_sparse_steps_score_as_in_scikit_learn(scaled, oxford):
    X, y = scaled
    bins = KBinsDiscretizer(3, strategy="uniform")
    cases = [
        (SVC(kernel="precomputed"), make_model(SVC(kernel="precomputed")), X @ X.T),
        (make_pipeline(bins, SVC()), make_model(SVC(), prepare=bins), X),
    ]
    for bare, model, table in cases:
        for candidate in (bare, model):
            found = evaluate(candidate, table, y, range(195), repeats=1).sort_values("row")
            expected = cross_val_predict(bare, table, y, cv=PredefinedSplit(found["fold"]))
            np.testing.assert_array_equal(found["predicted"], expected)


class GivesProbabilities(LogisticRegression):
    def predict(self, X):
        return self.predict_proba(X)[:, 1]


class GivesNaN(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) * np.nan

    def predict(self, X):
        return np.ones(len(X))


@pytest.mark.parametrize(
    "use",
    [
        lambda model, data: evaluate(model, *data),
        lambda model, data: evaluate(make_model(model), *data),
        lambda model, data: evaluate(make_model(model, aim="balanced_accuracy"), *data),
        lambda model, data: compare({"mine": model}, {"a": data}, progress=False),
        lambda model, data: leak_ladder(model, *data, grid={"C": [1, 2]}, progress=False),
    ],
    ids=["evaluate", "make_model", "balanced", "compare", "leak_ladder"],
)
@pytest.mark.parametrize("kind", [GivesProbabilities, GivesNaN])
def test_what_is_no_label_or_no_finite_score_is_an_error_that_names_the_model(
    kind, use, scaled, oxford
):
    with pytest.raises(ValueError, match=f"{kind.__name__}.* (predicted 0\\.|gave nan)"):
        use(kind(), (*scaled, oxford.groups))
