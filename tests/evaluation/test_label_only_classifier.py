"""A classifier with only ``predict`` has no AUC and no ROC curve."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from pdlib.audit import audit
from pdlib.evaluation import (
    auc_among_alike,
    by_person,
    compare,
    evaluate,
    leak_ladder,
    make_model,
    paired_difference,
    roc_curve,
    sensitivity_at,
    summarize,
)

GROUPS = np.arange(30).repeat(3)
Y = GROUPS % 2
X = np.random.default_rng(0).normal(Y[:, None], 1, (90, 3))
DATA = X, Y, GROUPS
FOLDS = {"n_folds": 3, "repeats": 1}
MESSAGE = "neither decision_function nor predict_proba"


class LabelOnlyClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        self.best_estimator_ = LogisticRegression(C=self.C).fit(X, y)
        self.classes_ = self.best_estimator_.classes_
        return self

    def predict(self, X):
        return self.best_estimator_.predict(X)


class LabelOnlyWithValidation(LabelOnlyClassifier):
    def fit(self, X, y, X_val=None, y_val=None):
        return super().fit(X, y)


MODELS = {
    "alone": LabelOnlyClassifier(),
    "pipeline": make_pipeline(LabelOnlyClassifier()),
    "search": GridSearchCV(LabelOnlyClassifier(), {"C": [0.1, 1]}, cv=2),
    "make_model": make_model(LabelOnlyClassifier()),
    "make_model, balanced": make_model(LabelOnlyClassifier(), aim="balanced_accuracy"),
    "make_model in a pipeline": make_pipeline(make_model(LabelOnlyClassifier())),
    "with validation rows": LabelOnlyWithValidation(),
}


@pytest.fixture(scope="module")
def predictions():
    return evaluate(LabelOnlyClassifier(), *DATA, **FOLDS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", ["recording", "person"])
@pytest.mark.parametrize("name", MODELS)
def test_summarize_leaves_only_auc_empty(name, unit):
    scores = summarize(evaluate(MODELS[name], *DATA, **FOLDS), unit)
    assert scores.loc["auc"].isna().all()
    assert scores.drop("auc").notna().all(axis=None)


def test_paired_difference_leaves_only_auc_empty(predictions):
    scored_predictions = evaluate(LogisticRegression(), *DATA, **FOLDS)
    for reference in (predictions, scored_predictions):
        differences = paired_difference(predictions, reference)
        assert differences.loc["auc"].isna().all()
        assert (differences.drop("auc")["estimate"] == 0).all()
        assert (differences.drop("auc")["p_value"] == 1).all()


def test_by_person_takes_majority_vote(predictions):
    vote_counts = predictions.groupby("person")["predicted"].sum()
    assert {1, 2} <= set(vote_counts)
    decisions = by_person(predictions).set_index("person")["predicted"].sort_index()
    assert decisions.tolist() == (vote_counts >= 2).tolist()


@pytest.mark.parametrize("metric", ["auc", ["accuracy", "auc"]])
@pytest.mark.parametrize("name", MODELS)
def test_compare_rejects_auc_and_names_model(name, metric):
    models = {"scored": LogisticRegression(), "mine": MODELS[name]}
    with pytest.raises(ValueError, match=f"'mine'.*{MESSAGE}"):
        compare(models, {"cohort": DATA}, metric=metric, progress=False, **FOLDS)


def test_compare_accepts_label_metrics():
    models = {"scored": LogisticRegression(), "mine": LabelOnlyClassifier()}
    result = compare(models, {"cohort": DATA}, unit="recording", progress=False, **FOLDS)
    assert result["difference"].tolist() == [0, 0]


@pytest.mark.parametrize("name", MODELS)
def test_leak_ladder_rejects_auc_and_accepts_accuracy(name):
    with pytest.raises(ValueError, match=MESSAGE):
        leak_ladder(MODELS[name], *DATA, metric="auc", progress=False, **FOLDS)
    assert (leak_ladder(MODELS[name], *DATA, progress=False, **FOLDS)["estimate"] > 0.5).all()


@pytest.mark.parametrize(
    "function",
    [roc_curve, sensitivity_at, lambda predictions: auc_among_alike(predictions, pd.DataFrame(X))],
)
def test_roc_function_rejects_predictions_without_scores(function, predictions):
    with pytest.raises(ValueError, match=MESSAGE):
        function(predictions)


def test_audit_reports_no_auc_and_states_cause(tmp_path):
    table = pd.DataFrame(X).add_prefix("mfcc_").assign(status=Y, subject=GROUPS, age=50 + GROUPS)
    models = {"mine": LabelOnlyClassifier(), "scored": LogisticRegression()}

    results = audit(
        table, label="status", subject="subject", models=models, permutations=3, out=tmp_path
    )

    assert results["models"]["mine"]["per_subject"]["auc"] is None
    assert results["models"]["scored"]["per_subject"]["auc"] > 0.5
    assert results["confounding"]["auc_among_alike"]["estimate"] is None
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The model mine has neither" in page
    assert "no AUC among people of like covariates" in page
    assert "too few negative people" not in page
    roc_figure = (tmp_path / "figures/roc.svg").read_text(encoding="utf-8")
    assert ">scored<" in roc_figure
    assert ">mine<" not in roc_figure
