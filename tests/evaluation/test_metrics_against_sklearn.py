"""Every metric equals scikit-learn's, on scores of any magnitude."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB

from pdlib import KELMClassifier
from pdlib.evaluation import (
    METRICS,
    brier_score,
    by_person,
    column_aucs,
    evaluate,
    make_model,
    paired_difference,
    roc_curve,
    summarize,
)
from pdlib.evaluation.scores.metrics import fold_scores
from pdlib.papers.ma_tables import fold_statistics

pytestmark = [
    pytest.mark.cost(20),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning"),
]

LABEL_METRICS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "sensitivity": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "mcc": metrics.matthews_corrcoef,
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "kappa": metrics.cohen_kappa_score,
}
SCORES = st.one_of(
    st.builds(
        lambda mantissa, exponent: mantissa * 10.0**exponent,
        st.sampled_from([-2, -1, 1, 3]),
        st.integers(-200, 20),
    ),
    st.sampled_from([-0.5, 0.0, 1.0, 1 + 2**-52]),  # ties, and two consecutive floats
)


@st.composite
def draw_predictions(draw, max_row_count=1):
    """One fold with both classes, and up to `max_row_count` rows for each subject."""
    labels = np.array([0, 0, 1, 1, *draw(st.lists(st.integers(0, 1), max_size=12))])
    row_counts = [draw(st.integers(1, max_row_count)) for _ in labels]
    subjects = np.repeat(np.arange(len(labels)), row_counts)
    scores = np.array([draw(SCORES) for _ in subjects])
    return pd.DataFrame(
        {
            "repeat": 0,
            "fold": 0,
            "person": subjects,
            "y": labels[subjects],
            "score": scores,
            "predicted": (scores > 0).astype(int),
            "probability": [draw(st.floats(0, 1)) for _ in subjects],
        }
    )


def compute_expected(predictions, sample_weight=None):
    y = predictions["y"]
    expected = {
        name: metric(y, predictions["predicted"], sample_weight=sample_weight)
        for name, metric in LABEL_METRICS.items()
    }
    expected["auc"] = metrics.roc_auc_score(y, predictions["score"], sample_weight=sample_weight)
    return expected


def compute_row_weights(predictions):
    """No subject counts for more than twice the median subject's rows."""
    row_counts = predictions["person"].value_counts()
    return np.minimum(1, 2 * row_counts.median() / predictions["person"].map(row_counts))


@given(draw_predictions(max_row_count=6))
def test_summarize_equals_sklearn(predictions):
    expected = compute_expected(predictions, compute_row_weights(predictions))
    assert summarize(predictions)["estimate"].to_dict() == pytest.approx(expected)


@given(draw_predictions(max_row_count=3))
def test_summarize_per_person_equals_sklearn(predictions):
    expected = compute_expected(by_person(predictions))
    assert summarize(predictions, "person")["estimate"].to_dict() == pytest.approx(expected)


@given(draw_predictions())
def test_fold_scores_equal_sklearn(predictions):
    columns = [predictions[name].to_numpy() for name in ("score", "predicted", "y")]
    result = {metric: fold_scores(metric, *columns) for metric in METRICS}
    assert result == pytest.approx(compute_expected(predictions))


@given(draw_predictions(max_row_count=6))
def test_roc_curve_and_brier_score_equal_sklearn(predictions):
    y = predictions["y"]
    weights = compute_row_weights(predictions)
    fpr, tpr, _ = metrics.roc_curve(y, predictions["score"], sample_weight=weights)
    np.testing.assert_allclose(roc_curve(predictions), np.c_[1 - fpr, tpr], atol=1e-12)
    expected = metrics.brier_score_loss(y, predictions["probability"], sample_weight=weights)
    assert brier_score(predictions)["estimate"] == pytest.approx(expected)


@given(draw_predictions())
def test_column_aucs_equal_sklearn(predictions):
    result = column_aucs(predictions[["score"]], predictions["y"], predictions["person"])
    assert result["estimate"].item() == pytest.approx(compute_expected(predictions)["auc"])


@given(draw_predictions(), draw_predictions())
def test_auc_over_folds_equals_mean_of_sklearn_fold_aucs(first_fold, second_fold):
    second_fold = second_fold.assign(fold=1, person=second_fold["person"] + len(first_fold))
    folds = first_fold, second_fold
    predictions = pd.concat(folds, ignore_index=True)
    fold_aucs = [metrics.roc_auc_score(fold["y"], fold["score"]) for fold in folds]
    pair_counts = [fold["y"].value_counts().prod() for fold in folds]

    auc = summarize(predictions).loc["auc", "estimate"]
    assert auc == pytest.approx(np.average(fold_aucs, weights=pair_counts))
    percent_auc = fold_statistics(predictions)["auc_from_scores", "mean"]
    assert percent_auc == pytest.approx(100 * np.mean(fold_aucs))


@given(draw_predictions(), st.randoms())
def test_paired_difference_equals_difference_of_sklearn_metrics(predictions, rng):
    # The reference differs only in the order of its scores between 0 and 1e-12.
    is_tiny = predictions["score"].between(0, 1e-12, inclusive="neither")
    tiny_scores = predictions.loc[is_tiny, "score"].tolist()
    reference = predictions.copy()
    reference.loc[is_tiny, "score"] = rng.sample(tiny_scores, len(tiny_scores))
    expected = pd.Series(compute_expected(predictions)) - pd.Series(compute_expected(reference))
    result = paired_difference(predictions, reference)["estimate"]
    assert result.to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_by_person_decides_by_sign_of_mean_score_at_any_scale(scale):
    scores = scale * np.array([0.3, -0.1, 0.1, -0.3, 0.1, 0.2, -0.3])
    predictions = pd.DataFrame({"repeat": 0, "fold": 0, "person": [0, 0, 1, 1, 2, 2, 2], "y": 1})
    predictions = predictions.assign(score=scores, predicted=(scores > 0).astype(int))
    assert by_person(predictions)["predicted"].tolist() == [1, 0, 0]


def test_by_person_keeps_constant_score_tied_whatever_the_row_count():
    subjects = np.repeat(np.arange(30), 1 + np.arange(30))
    predictions = pd.DataFrame({"repeat": 0, "fold": 0, "person": subjects, "y": subjects % 2})
    assert set(by_person(predictions.assign(score=0.1, predicted=1))["score"]) == {0.1}


@pytest.mark.parametrize("aim", [None, "accuracy", "balanced_accuracy"])
@pytest.mark.parametrize("classifier", [KELMClassifier(gamma=256), GaussianNB()], ids=str)
def test_evaluate_auc_equals_cross_val_score_for_extreme_scores(classifier, aim, scaled):
    """A narrow kernel's outputs, and the probabilities of naive Bayes, lie very close to zero."""
    X, y = scaled[0], 1 - scaled[1]
    if aim == "balanced_accuracy":  # equal classes, so that the model gets no class weights
        rows = np.r_[np.flatnonzero(y == 1), np.flatnonzero(y == 0)[::3][:48]]
        X, y = X[rows], y[rows]
    model = classifier if aim is None else make_model(classifier, aim=aim)

    predictions = evaluate(model, X, y, range(len(y)), n_folds=4, repeats=1).sort_values("row")

    cv = PredefinedSplit(predictions["fold"])
    expected = cross_val_score(classifier, X, y, cv=cv, scoring="roc_auc")
    aucs = [summarize(fold).loc["auc", "estimate"] for _, fold in predictions.groupby("fold")]
    assert aucs == pytest.approx(expected)
