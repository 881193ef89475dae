"""One suite for every meta-estimator and selector, alone and nested, through each entry point."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.utils.testing import all_estimators as all_of_imbalanced_learn
from meta_estimators import ALL, NO_PLACE_IN_A_CLASSIFIER, WITH_FOLDS, WITHOUT_FOLDS
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.discovery import all_estimators
from spies import FITS, QUESTIONS, GroupSpy, GroupStep, Spy, TimesOne, forget

from pdlib.audit.analysis.candidates import requested
from pdlib.evaluation import assign_folds, compare, evaluate, leak_ladder, make_model, summarize

pytestmark = [
    pytest.mark.cost(90),
    pytest.mark.filterwarnings("ignore:y contains no unlabeled samples"),
    pytest.mark.filterwarnings("ignore:.* (ran as written|could not be priced)"),
]

# 18 patients and 12 controls, with two to four rows each, in no order.
RANDOM = np.random.default_rng(0)
PEOPLE = RANDOM.permutation(np.repeat(np.arange(100, 130), 2 + np.arange(30) % 3))
Y = 1 * (PEOPLE % 5 < 3)
X = RANDOM.normal(Y[:, None], 1, (len(Y), 3))
DATA, MARKED = (X, Y, PEOPLE), (PEOPLE[:, None] + expit(X), Y, PEOPLE)  # the second is for spies
QUICK = {"n_folds": 3, "repeats": 1}

NESTINGS = {
    "alone": lambda model: model,
    "in a pipeline in a voter": lambda model: VotingClassifier(
        [("only", make_pipeline(TimesOne(), model))]
    ),
    "in a search": lambda model: GridSearchCV(model, {}, cv=2, error_score="raise"),
}


@pytest.fixture(autouse=True)
def clean_logs():
    forget()


def real(name):
    return ALL[name](LogisticRegression(solver="newton-cholesky"))


def test_the_suite_leaves_out_no_meta_estimator_or_selector():
    expected = set()
    for name, kind in [*all_estimators(), *all_of_imbalanced_learn()]:
        holds = {"estimator", "estimators", "steps", "transformers", "transformer_list"}
        if issubclass(kind, SelectorMixin) or holds & set(inspect.signature(kind).parameters):
            expected.add(name)
    assert expected - NO_PLACE_IN_A_CLASSIFIER <= set(ALL)


@pytest.mark.parametrize("name", ALL)
def test_with_one_row_each_every_entry_point_scores_as_scikit_learn(name):
    model, rows = real(name), np.arange(len(Y))
    folds = PredefinedSplit(assign_folds(Y, rows, 3, [0, 0]))
    fits = cross_validate(model, X, Y, cv=folds, return_estimator=True)["estimator"]
    expected = np.choose(folds.test_fold, [fit.predict(X) for fit in fits])
    for candidate in (model, make_model(model)):
        found = evaluate(candidate, X, Y, rows, **QUICK, probabilities=False)
        np.testing.assert_array_equal(found.sort_values("row")["predicted"], expected)
    ladder = leak_ladder(model, X, Y, rows, **QUICK, progress=False)
    assert ladder["estimate"]["new_speaker"] == pytest.approx(np.mean(expected == Y))

    if name != "OutputCodeClassifier":  # which gives no scores
        auc = cross_validate(model, X, Y, cv=folds, scoring="roc_auc")["test_score"]
        ours = [summarize(fold)["estimate"]["auc"] for _, fold in found.groupby("fold")]
        assert ours == pytest.approx(auc)


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("name", ALL)
def test_a_fold_fits_what_fit_would_and_a_step_that_does_nothing_changes_nothing(name, nesting):
    model = make_model(NESTINGS[nesting](real(name))).set_params(probability=False)
    found = evaluate(model, *DATA, **QUICK).query("fold == 0")
    assert found["predicted"].nunique() == 2
    test = np.isin(np.arange(len(Y)), found["row"])
    padded = make_model(model[-1].estimator, prepare=TimesOne()).set_params(probability=False)
    padded.fit(X[~test], Y[~test], groups=PEOPLE[~test])
    np.testing.assert_array_equal(padded.predict(X[test]), found["predicted"])


def through_ladder(model):
    """Its last rung alone, since the others share speakers on purpose."""
    ends = []
    leak_ladder(
        model, *MARKED, **QUICK, progress=lambda *_: ends.append((len(FITS), len(QUESTIONS)))
    )
    del FITS[: ends[-2][0]], QUESTIONS[: ends[-2][1]]


def through_audit(model):
    """The model that an audit builds, under its split by person. `tests/audit` runs whole ones."""
    (candidate,) = requested({"mine": model}).values()
    voice = pd.DataFrame(MARKED[0], columns=list("abc"))
    evaluate(candidate.model_for(voice), candidate.inputs(voice), Y, PEOPLE, **QUICK)


ENTRY_POINTS = {
    "evaluate": lambda model: evaluate(model, *MARKED, **QUICK),
    "compare": lambda model: compare({"mine": model}, {"a": MARKED}, repeats=1, progress=False),
    "leak_ladder": through_ladder,
    "make_model": lambda model: make_model(model).set_params(probability=False).fit(*MARKED),
    "audit": through_audit,
}


def has_no_route(name, nesting):
    """Stacking routes nothing to its own folds, which matters once a search has taken some rows."""
    return (name, nesting) == ("StackingClassifier", "in a search")


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("name", WITH_FOLDS)
def test_inner_folds_hold_whole_people(name, nesting, entry):
    model = NESTINGS[nesting](WITH_FOLDS[name](Spy()))
    clone(model).fit(*MARKED[:2])
    assert any(QUESTIONS), "as written, its folds must share speakers"
    forget()
    if has_no_route(name, nesting) and entry != "leak_ladder":  # which takes the search apart
        with pytest.warns(UserWarning, match=f"{name} .* ran as written"):
            ENTRY_POINTS[entry](model)
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".* ran as written")
        ENTRY_POINTS[entry](model)
    assert QUESTIONS and not any(QUESTIONS)


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("name", WITH_FOLDS | WITHOUT_FOLDS)
def test_peoples_weights_arrive(name, nesting):
    ENTRY_POINTS["make_model"](NESTINGS[nesting](ALL[name](Spy())))
    n_rows = pd.Series(PEOPLE).value_counts()
    assert FITS
    for fit in FITS:
        np.testing.assert_allclose(fit["weights"], n_rows.median() / n_rows[fit["speakers"]])


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize("name", WITH_FOLDS | WITHOUT_FOLDS)
def test_a_step_that_takes_groups_gets_the_people(name, entry):
    model = ALL[name](GroupSpy())
    if name == "StackingClassifier":  # it would hand them to its final estimator too, and fail
        with pytest.warns(UserWarning, match="GroupSpy .* ran as written"):
            ENTRY_POINTS[entry](model)
        return
    ENTRY_POINTS[entry](make_pipeline(GroupStep(), model))
    assert len(FITS) > 1
    for fit in FITS:
        np.testing.assert_array_equal(fit["groups"], fit["speakers"])


@pytest.mark.parametrize("entry", ENTRY_POINTS)
@pytest.mark.parametrize("name", ["RFECV", "StackingClassifier", "GridSearchCV"])
def test_after_a_sampler_a_step_runs_as_written_and_one_warning_names_it(name, entry):
    after = ALL[name](Spy())
    steps = list(after) if name == "RFECV" else [after]
    model = make_sampling_pipeline(RandomOverSampler(random_state=0), *steps)
    with pytest.warns(UserWarning, match=f"{name} .* follows RandomOverSampler") as caught:
        ENTRY_POINTS[entry](model)
    assert len(caught) == 1
    assert any(QUESTIONS)
    assert all(fit["weights"] is None for fit in FITS)
