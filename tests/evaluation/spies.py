"""Estimators that log what reaches them. In every column of X, the whole part is the speaker."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.model_selection import cross_val_score

FITS, QUESTIONS = [], []


def forget():
    FITS.clear()
    QUESTIONS.clear()


def speakers_of(X):
    return np.floor(np.asarray(X)[:, 0])


class Spy(ClassifierMixin, BaseEstimator):
    """Logs its fits, and whether it is asked about people that it knows."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.known_ = np.unique(y), set(speakers_of(X))
        self.n_features_in_ = np.shape(X)[1]
        self.coef_ = np.arange(self.n_features_in_)[None] + 1.0  # for the selectors
        FITS.append({"speakers": speakers_of(X), "y": np.asarray(y), "weights": sample_weight})
        return self

    def decision_function(self, X):
        QUESTIONS.append(bool(self.known_ & set(speakers_of(X))))
        return np.asarray(X)[:, -1] % 1 - 0.6

    def predict_proba(self, X):
        second = expit(self.decision_function(X))
        return np.c_[1 - second, second]

    def predict(self, X):
        return self.classes_[1 * (self.decision_function(X) > 0)]


class GroupSpy(Spy):
    def fit(self, X, y, groups=None):
        super().fit(X, y)
        FITS[-1]["groups"] = groups
        return self


class GroupStep(TransformerMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        FITS.append({"speakers": speakers_of(X), "groups": groups})
        return self

    def transform(self, X):
        return X


class OwnSelector(BaseEstimator):
    """Has folds of its own, but no routing and no ``fit_transform``."""

    def __init__(self, cv=3):
        self.cv = cv

    def fit(self, X, y):
        cross_val_score(Spy(), X, y, cv=self.cv, error_score="raise")
        return self

    def transform(self, X):
        return X


class TimesOne(TransformerMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X * 1
