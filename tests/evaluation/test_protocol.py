import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    PredefinedSplit,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline

from pdlib import KELMClassifier
from pdlib.evaluation import (
    MODELS,
    assign_folds,
    by_person,
    evaluate,
    evaluate_external,
    make_model,
    permutation_test,
    shuffle_between_people,
    summarize,
)


class Spy(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Logs the rows that it is fitted on and asked about. X is (row number, speaker)."""

    log = []

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.seen_, self.classes_ = np.asarray(X), np.unique(y)
        self.log.append((self.seen_, None))
        return self

    def transform(self, X):
        return X

    def predict(self, X):
        self.log.append((self.seen_, np.asarray(X)))
        return np.ones(len(X), dtype=int)


def searched(estimator, name="setting"):
    return GridSearchCV(estimator, {name: [0, 1]}, cv=3)


SPIES = {
    "alone": Spy(),
    "in a search": searched(Spy()),
    "a search in a pipeline": make_pipeline(Spy(), searched(Spy())),
    "a pipeline in a search": searched(make_pipeline(Spy(), Spy()), "spy-2__setting"),
}


@pytest.fixture
def marked(oxford):
    Spy.log.clear()
    return np.c_[np.arange(195), oxford.groups], oxford.y, oxford.groups


def shared_speakers(first, second):
    return set(first[:, 1]) & set(second[:, 1])


@pytest.mark.parametrize("kind", SPIES)
def test_no_test_row_or_speaker_reaches_any_fit(kind, marked):
    X, ends = marked[0], [0]
    progress = lambda done, total: ends.append(len(Spy.log))  # noqa: E731
    predictions = evaluate(SPIES[kind], *marked, repeats=2, progress=progress)
    folds = [rows for _, rows in predictions.groupby(["repeat", "fold"])["row"]]
    assert len(folds) == 10
    for test, start, end in zip(folds, ends[:-1], ends[1:], strict=True):
        assert end > start
        for fitted, asked in Spy.log[start:end]:
            assert not shared_speakers(fitted, X[test])
            assert asked is None or not shared_speakers(fitted, asked)  # inner folds too
    assert (predictions["row"].value_counts() == 2).sum() == 195


def test_the_spy_notices_the_leak_of_a_split_over_recordings(marked):
    evaluate(Spy(), *marked, split="recording", repeats=1)
    pairs = [(fitted, asked) for fitted, asked in Spy.log if asked is not None]
    assert [bool(shared_speakers(*pair)) for pair in pairs] == [True] * 5
    assert not any(set(fitted[:, 0]) & set(asked[:, 0]) for fitted, asked in pairs)


def test_a_permutation_test_keeps_speakers_apart_too(marked):
    permutation_test(SPIES["in a search"], *marked, n_permutations=2, repeats=1)
    pairs = [(fitted, asked) for fitted, asked in Spy.log if asked is not None]
    assert len(pairs) == 3 * 5 * (2 * 3 + 1)
    assert not any(shared_speakers(*pair) for pair in pairs)


@pytest.mark.parametrize("name", MODELS)
def test_a_test_speaker_does_not_change_the_model_that_scores_others(name, oxford):
    def first_fold(X):
        design = {"n_folds": 3, "repeats": 1, "probabilities": name == "kelm"}
        found = evaluate(make_model(name), X, oxford.y, oxford.groups, **design)
        return found.query("fold == 0")

    before = first_fold(oxford.X)
    outlier = before["person"] == before["person"].iloc[0]
    changed = oxford.X.copy()
    changed.iloc[before["row"][outlier]] *= 50
    pd.testing.assert_frame_equal(first_fold(changed)[~outlier], before[~outlier])


def test_predictions_equal_those_of_scikit_learn(scaled, oxford):
    found = evaluate(KELMClassifier(), *scaled, oxford.groups, repeats=1).sort_values("row")
    cv = PredefinedSplit(found["fold"])
    expected = cross_val_predict(KELMClassifier(), *scaled, cv=cv, method="decision_function")
    np.testing.assert_allclose(found["score"], expected)


@pytest.mark.parametrize(("effect", "low", "high"), [(0, 0.4, 0.6), (1.5, 0.85, 1)])
def test_a_planted_effect_is_found_and_none_is_invented(effect, low, high):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(120), 3)
    X = random.normal(size=(120, 8))[groups] + 0.1 * random.normal(size=(360, 8))
    X[:, :4] += effect * (groups[:, None] % 2)
    honest, leaky = (
        summarize(evaluate(make_model("kelm"), X, groups % 2, groups, split=split, repeats=2))
        for split in ("person", "recording")
    )
    assert low < honest.loc["accuracy", "estimate"] < high
    assert leaky.loc["accuracy", "estimate"] > 0.93


@given(st.lists(st.integers(0, 14), min_size=15), st.integers(0, 99))
def test_folds_and_shuffles_keep_people_whole_and_classes_even(extra, seed):
    groups = np.r_[extra, np.arange(15)]
    y = (groups < 5).astype(int)
    folds = assign_folds(y, groups, 5, seed)
    shuffled = shuffle_between_people(y, groups, seed, within=folds)
    rows = pd.DataFrame({"person": groups, "fold": folds, "y": y, "shuffled": shuffled})
    people = rows.drop_duplicates()
    assert len(people) == 15
    assert (people.groupby("fold")[["y", "shuffled"]].sum() == 1).all(axis=None)


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([0, 1] * 4, None, "groups must name a person"),
        ([1, 2] * 4, range(8), "1 for disease"),
        ([0, 1] * 4, [0, 0, 1, 2, 3, 4, 5, 6], "more than one label"),
        ([0, 1] * 4, [0, 1, 0, 3, 4, 5, 4, 7], "needs 3 people"),
        ([0, 1] * 4, [0, 1, 2, 3, 4, 5, 6, None], "missing"),
    ],
)
def test_a_study_that_cannot_be_split_is_refused(y, groups, message):
    with pytest.raises(ValueError, match=message):
        evaluate(KELMClassifier(), np.eye(8), y, groups)


def test_sparse_input_is_refused_with_advice(oxford):
    X = sparse.csr_array(oxford.X)
    with pytest.raises(TypeError, match="toarray"):
        evaluate(make_model("kelm"), X, oxford.y, oxford.groups)
    with pytest.raises(TypeError, match="toarray"):
        make_model("kelm").fit(X, oxford.y)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrap", [lambda m: m, make_pipeline, FixedThresholdClassifier])
def test_people_reach_a_model_inside_a_wrapper(wrap, routing, marked, monkeypatch):
    monkeypatch.setattr(Spy, "predict_proba", lambda s, X: np.eye(2)[s.predict(X)], raising=False)
    with config_context(enable_metadata_routing=routing):
        evaluate(wrap(make_model(Spy())), *marked, repeats=1)
    pairs = [(fitted, asked) for fitted, asked in Spy.log if asked is not None]
    assert len(pairs) >= 5 * (4 + 1)
    assert not any(shared_speakers(*pair) for pair in pairs)


class Strict(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.8).astype(int)

    def decision_function(self, X):
        return expit(super().decision_function(X))

    def predict_proba(self, X):
        return np.c_[1 - self.decision_function(X), self.decision_function(X)]


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
        make_pipeline(FixedThresholdClassifier(LogisticRegression(), threshold=0.8)),
        Strict(),
    ],
)
def test_a_persons_decision_respects_the_models_threshold(model, scaled, oxford):
    found = evaluate(model, *scaled, oxford.groups, repeats=1)
    assert ((found["score"] > 0) == found["predicted"]).all()
    people = by_person(found)
    assert (people["predicted"] == (people["probability"] > 0.8)).all()
    alone = evaluate(model, *scaled, range(195), repeats=1)
    pd.testing.assert_frame_equal(summarize(alone), summarize(alone, "person"))


def test_a_second_cohort_is_scored_by_the_model_that_a_user_fits(oxford):
    new = oxford.groups <= 4  # four patients
    first = oxford.X[~new], oxford.y[~new], oxford.groups[~new]
    second = oxford.X[new].iloc[:, ::-1], oxford.y[new], oxford.groups[new]
    found = evaluate_external(make_model("kelm"), *first, *second)
    expected = make_model("kelm").fit(*first).predict_proba(oxford.X[new])[:, 1]
    np.testing.assert_allclose(found["probability"], expected)
    scores = summarize(found, "person")
    assert scores.dropna().index.tolist() == ["accuracy", "sensitivity"]
    assert scores.loc["sensitivity", "low"] < 0.6
    with pytest.raises(ValueError, match="lacks 1 of the columns"):
        evaluate_external(make_model("kelm"), *first, second[0].iloc[:, 1:], *second[1:])
