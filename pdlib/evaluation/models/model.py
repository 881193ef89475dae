"""The `Model` pipeline, which is fitted the same way in a fold, for a second cohort and for use."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from pdlib._base import AsksForGroups, Rows, check_choice
from pdlib._support.notices import one_warning
from pdlib._tuning import Choice, Search
from pdlib._validation import check_index_order
from pdlib.evaluation.models.calibration import midpoint, platt_line
from pdlib.evaluation.models.fitting import train_and_test
from pdlib.evaluation.models.outputs import NUDGE, decisions_of, subtract_threshold
from pdlib.evaluation.models.parts import is_sampler
from pdlib.evaluation.models.steps import (
    earlier_steps,
    fit_steps,
    notify_after_sampler,
    prepare_fold,
    transform,
)
from pdlib.evaluation.models.tuned import Tuned
from pdlib.evaluation.people import as_table, rows_of_people


class Model(AsksForGroups, ClassifierMixin, Pipeline):
    """What :func:`make_model` returns: a pipeline for two classes that knows about people.

    Each person counts once, however many rows they have. The inner folds hold whole people.
    They choose the settings, and their held-out scores then calibrate the probabilities.

    Parameters
    ----------
    steps : list of (name, estimator)
        The last is a classifier. All are fitted afresh in each inner fold.
    threshold : {"zero", "midpoint"}
        Follow the classifier's own ``predict``, or call disease above the point halfway between
        the classes' 20% trimmed means of the held-out scores.
    probability : bool
        False leaves out ``predict_proba``, and the inner folds if nothing else needs them.
    column_names : bool
        False says that no step picks columns by name. The inner folds then get an array in place
        of a DataFrame, which is faster.

    Attributes
    ----------
    threshold_ : float
    held_out_ : ndarray
        Each training row's score, before the threshold, from the inner fold that left it out.
    """

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        threshold: str = "zero",
        probability: bool = True,
        column_names: bool = True,
    ) -> None:
        super().__init__(steps)
        self.threshold = threshold
        self.probability = probability
        self.column_names = column_names

    def __getitem__(self, index: Any) -> Any:
        return Pipeline(self.steps)[index]

    @one_warning()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on two classes. `groups` names each row's person; without it, every row is one."""
        check_choice("threshold", self.threshold, ("zero", "midpoint"))
        check_index_order(X=X, y=y, groups=groups)
        classes, codes = _two_classes(y)
        rows = rows_of_people(X, codes, range(len(codes)) if groups is None else groups)
        name, last = self.steps[-1]
        search: Any = clone(last) if isinstance(last, Search) else Tuned(last)
        search.classes_ = classes

        steps, prepared = fit_steps(earlier_steps(self), rows)
        for sampler in filter(is_sampler, steps.values()):
            _notify_classifier(search, sampler, rows)
        choice = None
        has_one_setting = isinstance(search, Tuned) and len(search._candidates(prepared)) == 1
        if self.probability or self.threshold == "midpoint" or not has_one_setting:
            choice = self._run_inner_folds(search, rows)
        search._refit(prepared, choice)
        fitted = {**steps, name: search if isinstance(last, Search) else search.best_estimator_}
        self.steps[:] = clone(Pipeline(self.steps)).set_params(**fitted).steps

        self.search_, self.threshold_ = search, 0.0
        if choice:
            self.held_out_ = choice.held_out[:, 0]
            self.threshold_ = float(self._threshold(self.held_out_, rows))
            if self.probability:
                self.calibration_ = platt_line(self.held_out_ - self.threshold_, rows)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A score that is positive where the second class is predicted."""
        scores, decisions = self._scores_and_decisions(X)
        # If a score's sign disagrees with the classifier's decision, move it just past zero.
        nudged = np.where(decisions, NUDGE, -NUDGE) / (1 + abs(scores))  # keeps the scores' order
        return np.where((scores > 0) == decisions, scores, nudged)

    def predict(self, X: Any) -> np.ndarray:
        """The second class where the score is positive."""
        decisions = self._scores_and_decisions(X)[1]
        return self.classes_[decisions]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, for people drawn as the training people were.

        ``predict`` follows the score, so its threshold need not be a probability of one half.
        """
        second = self._probability(self._scores_and_decisions(X)[0])
        return np.column_stack([1 - second, second])

    @available_if(lambda self: self.probability)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))

    def get_metadata_routing(self) -> Any:
        """Ask for ``groups`` as one estimator, and not step by step as a pipeline does."""
        return BaseEstimator.get_metadata_routing(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        last = get_tags(Tuned(self.steps[-1][1]))
        tags.estimator_type, tags.classifier_tags = "classifier", last.classifier_tags
        tags.classifier_tags.multi_class = tags.classifier_tags.multi_label = False
        tags.input_tags.sparse = tags.target_tags.multi_output = False
        if len(self.steps) == 1:
            tags.input_tags.allow_nan = last.input_tags.allow_nan
            tags.no_validation = last.no_validation
        return tags

    def _run_inner_folds(self, search: Search, rows: Rows) -> Choice:
        if not self.column_names:
            rows = rows._replace(X=check_array(rows.X, ensure_all_finite=False))
        steps, splits = earlier_steps(self), search._splits(rows.X, rows.codes, rows.person)
        outputs = []
        for train, test in train_and_test(self, rows, splits):
            outputs.append(search._try_on(*prepare_fold(steps, train, test.X)))
        return search._choose(outputs, rows, splits)

    def _threshold(self, held_out: np.ndarray, rows: Rows) -> np.ndarray:
        if self.threshold == "midpoint":
            return midpoint(held_out, rows.codes, rows.weights)
        return np.zeros(held_out.shape[:-1])

    def _scores_and_decisions(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the classifier's scores minus the threshold, and the decisions as 0 or 1."""
        check_is_fitted(self, "threshold_")
        prepared = transform(earlier_steps(self), as_table(X))
        scores = subtract_threshold(self.search_.decision_function(prepared), self.threshold_)
        own_decisions = decisions_of(self.search_, prepared, self.classes_)  # also validates them
        return scores, 1 * (scores > 0) if self.threshold == "midpoint" else own_decisions

    def _probability(self, score: np.ndarray) -> np.ndarray:
        slope, intercept = self.calibration_
        return expit(slope * score + intercept)


def _two_classes(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the two class labels, and y coded as 0 and 1."""
    labels = column_or_1d(y, warn=True)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
        raise ValueError(f"Only binary classification is supported, and y holds {found}.")
    return classes, codes


def _notify_classifier(search: Search, sampler: Any, rows: Rows) -> None:
    if isinstance(search, Tuned):
        notify_after_sampler(search.estimator, sampler, rows)
    else:  # this search uses the Model's folds, drawn before any sampler, so it lacks only weights
        notify_after_sampler(search, sampler, rows._replace(groups=None))
