"""`leak_ladder` against plain scikit-learn, and on data where the answer is known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from pdlib import KELMClassifier
from pdlib._tuning import first_best
from pdlib.evaluation import (
    assign_folds,
    evaluate,
    leak_ladder,
    make_model,
    plot_ladder,
    summarize,
)
from pdlib.evaluation.scores.drops import ladder_table
from pdlib.evaluation.splits import splits_of

QUICK = {"repeats": 1, "progress": False}
SELECTING = make_pipeline(SelectKBest(), SVC())


@pytest.fixture(scope="module")
def data(oxford):
    return oxford.X, oxford.y, oxford.groups


def pick(results):
    return first_best(results["mean_test_score"])


@pytest.mark.parametrize(
    ("classifier", "grid", "metric"),
    [
        (SVC(), {"svc__C": [1, 100], "selectkbest__k": [3, 12]}, "accuracy"),
        (KELMClassifier(), {"kelmclassifier__C": [100, 1], "selectkbest__k": [3, 12]}, "auc"),
        (
            KELMClassifier(C=30, class_weight="balanced"),
            {"kelmclassifier__gamma": [8, "scale", 0.1]},
            "balanced_accuracy",
        ),
    ],
)
def test_the_rungs_are_those_of_grid_search(classifier, grid, metric, data):
    X, y, _ = data
    pipeline = make_pipeline(MinMaxScaler(), SelectKBest(k=8), classifier)
    ladder = leak_ladder(pipeline, *data, grid=grid, metric=metric, **QUICK)["estimate"]

    search = GridSearchCV(pipeline, grid, scoring=metric.replace("auc", "roc_auc"), refit=pick)
    for rung, split in {"speakers_shared": "recording", "new_speaker": "person"}.items():
        units = data[2] if split == "person" else range(len(y))
        found, folds = [], assign_folds(y, units, 5, [0, 0])
        for fold, (train, _) in enumerate(splits_of(folds)):
            search.set_params(cv=splits_of(folds[train])).fit(X.iloc[train], y[train])
            of_best = evaluate(search.best_estimator_, *data, split=split, repeats=1)
            found.append(of_best[of_best["fold"] == fold])
        assert ladder[rung] == pytest.approx(summarize(pd.concat(found))["estimate"][metric])

    search.set_params(cv=splits_of(assign_folds(y, range(len(y)), 5, [0, 0]))).fit(X, y)
    found = evaluate(search.best_estimator_, *data, split="recording", repeats=1)
    assert ladder["tuned_on_test"] == pytest.approx(summarize(found)["estimate"][metric])


def test_the_top_rung_prepares_all_rows_under_each_setting(data):
    X, y, _ = data
    pipeline = make_pipeline(MinMaxScaler(), SelectKBest(), KELMClassifier(C=10, gamma=2))
    ladder = leak_ladder(pipeline, *data, grid={"selectkbest__k": [2, 20, 5]}, **QUICK)
    splits = splits_of(assign_folds(y, range(len(y)), 5, [0, 0]))
    tables = (pipeline[:-1].set_params(selectkbest__k=k).fit_transform(X, y) for k in (2, 20, 5))
    best = max(np.mean(cross_val_predict(pipeline[-1], t, y, cv=splits) == y) for t in tables)
    assert ladder["estimate"]["prepared_before_split"] == pytest.approx(best)


def test_selection_on_pure_noise_is_all_leak():
    X, y = np.random.default_rng(0).normal(size=(60, 3000)), np.arange(60) % 2
    pipeline = make_pipeline(SelectKBest(k=20), LogisticRegression())
    ladder = leak_ladder(pipeline, X, y, range(60), repeats=2, progress=False)
    assert list(ladder.index) == ["prepared_before_split", "speakers_shared", "new_speaker"]
    assert ladder["estimate"].iloc[0] > 0.9 and ladder["drop_low"].iloc[0] > 0.15
    assert ladder["drop"]["speakers_shared"] == 0
    assert ladder["low"]["new_speaker"] < 0.5 < ladder["high"]["new_speaker"]


def test_speakers_with_no_disease_effect_score_only_while_they_are_shared():
    random, people = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    X = random.normal(size=(60, 10))[people] + random.normal(0, 0.2, (240, 10))
    pipeline = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1))
    ladder = leak_ladder(pipeline, X, people % 2, people, **QUICK)
    assert ladder["drop_low"].iloc[0] <= 0 <= ladder["drop_high"].iloc[0]
    assert ladder["estimate"]["speakers_shared"] > 0.95 and ladder["drop_low"].iloc[1] > 0.2
    assert ladder["low"]["new_speaker"] < 0.5 < ladder["high"]["new_speaker"]


def test_oversampling_before_the_split_finds_noise_and_has_no_people():
    X, y = np.random.default_rng(0).normal(size=(120, 30)), 1 * (np.arange(120) < 20)
    pipeline = make_sampling_pipeline(SMOTE(), SVC())
    ladder = leak_ladder(pipeline, X, y, range(120), metric="balanced_accuracy", **QUICK)
    top, real = ladder.loc["prepared_before_split"], ladder.loc["real_rows_only"]
    assert top["estimate"] > 0.9 and top.drop(["estimate", "drop"]).isna().all()
    assert real["low"] > 0.7 and real["drop_low"] > 0.2


@pytest.mark.parametrize("sampler", [SMOTE(), RandomOverSampler(), ADASYN()])
def test_always_ill_gains_nothing_on_the_real_rows(sampler, data):
    always_ill = DummyClassifier(strategy="constant", constant=1)
    ladder = leak_ladder(make_sampling_pipeline(sampler, always_ill), *data, **QUICK)
    assert ladder["estimate"].iloc[0] == pytest.approx(0.5, abs=0.01)
    assert ladder["estimate"]["real_rows_only":].tolist() == pytest.approx([147 / 195] * 3)
    assert ladder.loc["real_rows_only", "drop":"drop_high"].tolist() == [0, 0, 0]


def test_the_real_rows_are_scored_by_the_top_rungs_own_fits(scaled, oxford):
    sampler, classifier = SMOTE(random_state=0), KNeighborsClassifier(3)
    ladder = leak_ladder(
        make_sampling_pipeline(sampler, classifier), *scaled, oxford.groups, **QUICK
    )
    X, y = sampler.fit_resample(*scaled)
    splits = splits_of(assign_folds(y, range(len(y)), 5, [0, 0]))
    right = cross_val_predict(classifier, X, y, cv=splits) == y
    assert ladder["estimate"].iloc[:2].tolist() == pytest.approx([right.mean(), right[:195].mean()])


def test_every_drop_is_the_difference_of_its_rungs_even_where_rows_are_removed(data):
    pipeline = make_sampling_pipeline(MinMaxScaler(), RandomUnderSampler(), SVC())
    ladder = leak_ladder(pipeline, *data, repeats=2, progress=False)
    assert "real_rows_only" not in ladder.index
    np.testing.assert_allclose(ladder["drop"][:-1], -np.diff(ladder["estimate"]))
    np.testing.assert_allclose(ladder[["drop_low", "drop_high"]].mean(axis=1), ladder["drop"])


def test_each_step_blames_the_step_that_leaks():
    X, y = np.random.default_rng(0).normal(size=(80, 3000)), np.arange(80) % 2
    pipeline = make_pipeline(
        MinMaxScaler(), SelectKBest(k=20), StandardScaler(), LogisticRegression()
    )
    ladder = leak_ladder(pipeline, X, y, range(80), each_step=True, repeats=2, progress=False)
    assert list(ladder.index[1:3]) == ["split_after_selectkbest", "split_after_minmaxscaler"]
    scaling_again, selection, scaling = ladder["drop"].iloc[:3]
    assert selection > 0.3 and abs(scaling) < 0.06 and abs(scaling_again) < 0.06
    together = leak_ladder(pipeline, X, y, range(80), repeats=2, progress=False)
    assert ladder["estimate"][together.index].tolist() == together["estimate"].tolist()


def test_on_the_top_rung_a_wrapper_selects_on_folds_that_share_speakers(scaled, oxford):
    X, y = scaled[0][:, ::3], scaled[1]
    neighbour, folds = KNeighborsClassifier(1), StratifiedKFold(3, shuffle=True, random_state=0)
    selector = SequentialFeatureSelector(neighbour, n_features_to_select=2, cv=folds)
    ladder = leak_ladder(make_pipeline(selector, neighbour), X, y, oxford.groups, **QUICK)
    splits = splits_of(assign_folds(y, range(len(y)), 5, [0, 0]))
    plain = cross_val_predict(neighbour, selector.fit_transform(X, y), y, cv=splits)
    assert ladder["estimate"]["prepared_before_split"] == pytest.approx(np.mean(plain == y))


def test_steps_inside_a_voter_are_named_once_as_not_priced(data):
    voter = VotingClassifier([("a", SELECTING), ("b", SVC())])
    with pytest.warns(
        UserWarning, match=r"SelectKBest \(a__selectkbest\).* not be priced"
    ) as caught:
        leak_ladder(make_pipeline(MinMaxScaler(), voter), *data, **QUICK)
    assert len(caught) == 1


@pytest.mark.parametrize("kind", [GridSearchCV, partial(RandomizedSearchCV, n_iter=4)])
def test_a_search_equals_its_pipeline_and_its_grid(kind, data):
    pipeline = make_pipeline(MinMaxScaler(), SelectKBest(), SVC())
    grid = {"selectkbest__k": [3, 12], "svc__C": [1, 100]}
    apart = leak_ladder(pipeline, *data, grid=grid, **QUICK)
    pd.testing.assert_frame_equal(leak_ladder(kind(pipeline, grid), *data, **QUICK), apart)


class Peeker(ClassifierMixin, BaseEstimator):
    """Is right about its validation rows, and calls everyone else ill."""

    def fit(self, X, y, X_val=(), y_val=()):
        self.classes_ = np.unique(y)
        self.answers_ = {row.tobytes(): label for row, label in zip(X_val, y_val, strict=True)}
        return self

    def predict(self, X):
        return np.array([self.answers_.get(row.tobytes(), 1) for row in X])


@pytest.mark.parametrize(
    "model",
    [
        Peeker(),
        make_pipeline(StandardScaler(), Peeker()),
        make_model(Peeker(), prepare=StandardScaler()),
    ],
)
def test_validation_rows_are_the_test_rows_down_to_tuned_on_test_and_no_further(
    model, scaled, oxford
):
    ladder = leak_ladder(model, *scaled, oxford.groups, **QUICK)["estimate"]
    assert (ladder[:"tuned_on_test"] == 1).all()
    assert ladder["speakers_shared":].tolist() == pytest.approx([147 / 195] * 2)


def test_boosting_without_early_stopping_has_nothing_to_tune(data):
    boosting = HistGradientBoostingClassifier(max_iter=2, early_stopping=False)
    assert "tuned_on_test" not in leak_ladder(boosting, *data, **QUICK).index


def test_the_claim_and_the_range_are_those_of_single_folds_and_repeats(scaled, oxford):
    data, design = (*scaled, oxford.groups), {"repeats": 3, "n_folds": 4}
    ladder = leak_ladder(SVC(), *data, claimed=0.85, progress=False, **design)
    by_repeat = []
    for rung, split in {"speakers_shared": "recording", "new_speaker": "person"}.items():
        found = evaluate(SVC(), *data, split=split, **design)
        right = found["predicted"] == found["y"]
        reached = (right.groupby([found["repeat"], found["fold"]]).mean().round(2) >= 0.85).mean()
        assert 0 < reached < 1 and ladder["reached"][rung] == reached
        by_repeat.append(right.groupby(found["repeat"]).mean())
    drops = by_repeat[0] - by_repeat[1]
    assert ladder.iloc[0]["drop_min":"drop_max"].tolist() == pytest.approx([min(drops), max(drops)])

    marks = {line.get_label(): line.get_xdata()[0] for line in plot_ladder(ladder).axes[0].lines}
    assert (marks["claimed"], marks["majority class"]) == pytest.approx((85, 100 * 147 / 195))


def test_a_model_of_pdlib_ends_where_evaluate_does(data):
    ladder = leak_ladder(make_model("kelm"), *data, **QUICK)
    expected = summarize(evaluate(make_model("kelm"), *data, repeats=1)).loc["accuracy"]
    assert ladder.loc["new_speaker", list(expected.index)].tolist() == expected.tolist()
    assert ladder["drop"].sum() == pytest.approx(ladder["estimate"].iloc[0] - expected["estimate"])


def test_a_bare_classifier_has_two_rungs_and_they_are_drawn(data, capsys):
    ladder = leak_ladder(SVC(), *data, repeats=1)
    assert "0/2" in capsys.readouterr().err
    (axes,) = plot_ladder(ladder).axes
    assert [t.get_text() for t in axes.get_yticklabels()] == ["speakers shared", "new speaker"]
    assert [np.nanmax(line.get_xdata()) for line in axes.lines[:2]] == list(
        100 * ladder["estimate"]
    )
    leaks, honest, _ = plot_ladder(ladder.iloc[:1]).axes[0].lines
    assert np.isfinite(leaks.get_xdata()).all() and np.isnan(honest.get_xdata()).all()


@pytest.mark.parametrize(
    "nested",
    [
        make_pipeline(MinMaxScaler(), SELECTING),
        make_pipeline(make_pipeline(MinMaxScaler(), SelectKBest()), SVC()),
        make_model(SELECTING, prepare=MinMaxScaler()),
    ],
)
def test_steps_in_a_second_pipeline_are_priced_as_in_one(nested, data):
    flat = make_pipeline(MinMaxScaler(), SelectKBest(), SVC())
    found, expected = (
        leak_ladder(model, *data[:2], range(195), **QUICK) for model in (nested, flat)
    )
    pd.testing.assert_frame_equal(found, expected)


class Contrary(KELMClassifier):
    def decision_function(self, X):
        return -super().decision_function(X)

    def predict(self, X):
        return 1 - super().predict(X)


def test_a_subclass_of_kelm_is_fitted_as_it_is_written(scaled, oxford):
    ladder = leak_ladder(Contrary(), *scaled, oxford.groups, grid={"C": [1, 9]}, **QUICK)
    assert (ladder["estimate"] < 0.4).all()


def test_a_grid_may_swap_whole_steps(data):
    pipeline = make_pipeline(MinMaxScaler(), SVC())
    grid = {"minmaxscaler": ["passthrough", MinMaxScaler()], "svc": [SVC(), KELMClassifier()]}
    ladder = leak_ladder(pipeline, *data, grid=grid, **QUICK)
    alone = leak_ladder(pipeline, *data, **QUICK)
    assert ladder["estimate"]["tuned_on_test"] >= alone["estimate"]["speakers_shared"]
    pipeline.set_params(minmaxscaler="passthrough")
    pd.testing.assert_frame_equal(ladder, leak_ladder(pipeline, *data, grid=[grid], **QUICK))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"pipeline": "kelm"}, "must be a scikit-learn classifier"),
        ({"pipeline": SVC}, "is a class"),
        ({"pipeline": LinearRegression()}, "must be a scikit-learn classifier"),
        ({"y": ["PD"] * 195}, 'as y == "PD" would'),
        ({"groups": "id"}, "groups must name a person"),
        ({"grid": {"C": [1]}}, "Invalid parameter 'C'"),
        ({"grid": {"svc__C": 1}}, "needs to be a list"),
        ({"metric": "f2"}, "metric must be one of"),
        ({"claimed": 98.0}, "claimed, as a fraction"),
        ({"repeats": 0}, "repeats must be"),
        ({"groups": None}, "groups must name a person"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_work(wrong, message, data):
    pipeline = make_pipeline(FunctionTransformer(pytest.fail), SVC())
    arguments = dict(zip(("X", "y", "groups"), data, strict=True), pipeline=pipeline)
    with pytest.raises((TypeError, ValueError), match=message):
        leak_ladder(**arguments | wrong)


@pytest.mark.parametrize(
    ("claimed", "correct_count", "row_count", "expected"),
    [
        (0.967, 29, 30, 1),
        (96.7 / 100, 29, 30, 1),
        (np.float32(0.967), 29, 30, 1),
        (0.9667, 29, 30, 1),
        (29 / 30, 29, 30, 1),
        (0.97, 29, 30, 1),
        (0.968, 29, 30, 0),
        (0.9668, 29, 30, 0),
        (0.938, 15, 16, 1),
        (0.9, 26, 30, 0),
        (1, 29, 30, 0),
    ],
)
def test_ladder_table_compares_at_precision_of_claim(claimed, correct_count, row_count, expected):
    rows = np.arange(row_count)
    y = rows % 2
    predicted = np.where(rows < correct_count, y, 1 - y)
    predictions = pd.DataFrame({"repeat": 0, "fold": 0, "row": rows, "person": rows, "y": y})
    predictions = predictions.assign(predicted=predicted, score=predicted - 0.5)
    table = ladder_table({"new_speaker": predictions}, claimed=claimed)
    assert table["reached"].item() == expected
