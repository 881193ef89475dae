"""Every meta-estimator and selector of scikit-learn and imbalanced-learn, as a classifier.

Each function takes the classifier to wrap. The suite checks that none is missing.
"""

from imblearn import ensemble as balanced
from imblearn import pipeline as sampling
from imblearn.over_sampling import SMOTE, SVMSMOTE, KMeansSMOTE
from imblearn.under_sampling import ClusterCentroids, InstanceHardnessThreshold
from sklearn import feature_selection as selection
from sklearn import model_selection as search
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LassoCV, Ridge, RidgeClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.semi_supervised import SelfTrainingClassifier

SEEDED = {"random_state": 0}


def before(step):
    return lambda inner: sampling.make_pipeline(step, inner)


def after_selector(kind, **settings):
    return lambda inner: make_pipeline(kind(inner, **settings), inner)


def searched(kind, **settings):
    return lambda inner: kind(
        inner, [{}], cv=2, error_score="raise", return_train_score=False, **settings
    )


#: They have a ``cv``, and ask the inner classifier about the rows of their own folds.
WITH_FOLDS = {
    "GridSearchCV": searched(search.GridSearchCV),
    "RandomizedSearchCV": searched(search.RandomizedSearchCV, n_iter=1, **SEEDED),
    "HalvingGridSearchCV": searched(search.HalvingGridSearchCV, **SEEDED),
    "HalvingRandomSearchCV": searched(
        search.HalvingRandomSearchCV, n_candidates=1, min_resources="exhaust", **SEEDED
    ),
    "CalibratedClassifierCV": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "StackingClassifier": lambda inner: StackingClassifier([("only", inner)], cv=2),
    "TunedThresholdClassifierCV": lambda inner: search.TunedThresholdClassifierCV(inner, cv=2),
    "TunedThresholdClassifierCV, one hold-out": lambda inner: search.TunedThresholdClassifierCV(
        inner, cv=0.3, refit=False, **SEEDED
    ),
    "RFECV": after_selector(selection.RFECV, cv=2, min_features_to_select=2),
    "SequentialFeatureSelector": after_selector(
        selection.SequentialFeatureSelector, cv=2, n_features_to_select=1
    ),
}

#: They hand their rows, and the rows' weights, to the inner classifier.
WITHOUT_FOLDS = {
    "Pipeline": lambda inner: make_pipeline(FunctionTransformer(), inner),
    "VotingClassifier": lambda inner: VotingClassifier([("only", inner)], voting="soft"),
    "FixedThresholdClassifier": lambda inner: search.FixedThresholdClassifier(inner, threshold=0.6),
    "OneVsRestClassifier": OneVsRestClassifier,
    "OneVsOneClassifier": OneVsOneClassifier,
    "RFE": after_selector(selection.RFE, n_features_to_select=2),
    "SelectFromModel": after_selector(selection.SelectFromModel),
    "FeatureUnion": before(make_union(FunctionTransformer(), FunctionTransformer())),
    "ColumnTransformer": before(make_column_transformer(("passthrough", [0, 1, 2]))),
}

#: They draw rows or weights of their own, or hold no classifier that a spy could stand in for.
OTHERS = {
    "SelfTrainingClassifier": SelfTrainingClassifier,
    "OutputCodeClassifier": lambda inner: OutputCodeClassifier(inner, code_size=3, **SEEDED),
    "AdaBoostClassifier": lambda inner: AdaBoostClassifier(inner, n_estimators=2, **SEEDED),
    "BaggingClassifier": lambda inner: BaggingClassifier(inner, 3, max_features=2, **SEEDED),
    "RUSBoostClassifier": lambda inner: balanced.RUSBoostClassifier(
        inner, n_estimators=2, **SEEDED
    ),
    "BalancedBaggingClassifier": lambda inner: balanced.BalancedBaggingClassifier(
        inner, 2, **SEEDED
    ),
    "EasyEnsembleClassifier": lambda inner: balanced.EasyEnsembleClassifier(2, inner, **SEEDED),
    "SMOTE": before(SMOTE(k_neighbors=2, **SEEDED)),
    "SVMSMOTE": before(SVMSMOTE(k_neighbors=2, m_neighbors=20, **SEEDED)),
    "KMeansSMOTE": before(
        KMeansSMOTE(kmeans_estimator=KMeans(1, **SEEDED), cluster_balance_threshold=0.1, **SEEDED)
    ),
    "ClusterCentroids": before(ClusterCentroids(estimator=KMeans(n_init=1, **SEEDED))),
    "InstanceHardnessThreshold": lambda inner: sampling.make_pipeline(
        InstanceHardnessThreshold(estimator=inner, cv=2, **SEEDED), inner
    ),
    "IterativeImputer": before(IterativeImputer(Ridge(), max_iter=1, skip_complete=True)),
    "TargetEncoder": before(make_union(FunctionTransformer(), TargetEncoder())),
    "RidgeClassifierCV": lambda inner: RidgeClassifierCV(),
    "LassoCV": before(selection.SelectFromModel(LassoCV(cv=2), threshold="mean")),
    "SelectKBest": before(selection.SelectKBest(k=2)),
    "SelectPercentile": before(selection.SelectPercentile(percentile=70)),
    "SelectFpr": before(selection.SelectFpr(alpha=0.9)),
    "SelectFdr": before(selection.SelectFdr(alpha=0.9)),
    "SelectFwe": before(selection.SelectFwe(alpha=0.9)),
    "GenericUnivariateSelect": before(selection.GenericUnivariateSelect(param=70)),
    "VarianceThreshold": before(selection.VarianceThreshold()),
}

ALL = WITH_FOLDS | WITHOUT_FOLDS | OTHERS

#: They need several outputs, a continuous target or a fitted estimator.
NO_PLACE_IN_A_CLASSIFIER = {
    *("ClassifierChain", "MultiOutputClassifier", "MultiOutputRegressor", "RegressorChain"),
    *("AdaBoostRegressor", "BaggingRegressor", "StackingRegressor", "VotingRegressor"),
    *("RANSACRegressor", "FrozenEstimator"),
}
