"""Every entry point that takes `groups` validates X, y and groups in the same way."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from pdlib import BatELMClassifier, KELMClassifierCV
from pdlib.datasets import Cohort
from pdlib.evaluation import (
    assign_folds,
    auc_among_alike,
    column_aucs,
    compare,
    evaluate,
    evaluate_external,
    leak_ladder,
    make_model,
    permutation_test,
    shuffle_between_people,
)

GROUPS = pd.Series(np.repeat([f"S{index}" for index in range(12)], 3))
Y = pd.Series(np.repeat([0, 1], 18))
X = pd.DataFrame(np.random.default_rng(0).normal(Y, 1, (3, 36)).T, columns=["a", "b", "c"])
X_POLARS = pl.DataFrame(X.to_dict("list"))
MODEL = make_model("kelm")
FOLDS = {"n_folds": 3, "repeats": 1}

# Each returns numbers that depend on all of its arguments.
ENTRY_POINTS = {
    "evaluate": lambda *data: evaluate(MODEL, *data, **FOLDS),
    "evaluate_external, train": lambda *data: evaluate_external(MODEL, *data, X, Y, GROUPS),
    "evaluate_external, test": lambda *data: evaluate_external(MODEL, X, Y, GROUPS, *data),
    "compare": lambda *data: compare({"KELM": MODEL}, {"cohort": data}, progress=False, **FOLDS),
    "leak_ladder": lambda *data: leak_ladder(MODEL, *data, progress=False, **FOLDS),
    "permutation_test": lambda *data: permutation_test(MODEL, *data, n_permutations=3).null,
    "column_aucs": column_aucs,
    "Model": lambda X, y, groups: make_model("kelm").fit(X, y, groups=groups).held_out_,
    "KELMClassifierCV": lambda X, y, groups: (
        KELMClassifierCV(gammas=[1], cv=3).fit(X, y, groups=groups).held_out_
    ),
    "BatELMClassifier": lambda X, y, groups: (
        BatELMClassifier(n_iter=1, validation_fraction=0.3, random_state=0)
        .fit(X, y, groups=groups)
        .history_
    ),
}
SPLIT_FUNCTIONS = {
    "assign_folds": lambda X, y, groups: assign_folds(y, groups),
    "shuffle_between_people": lambda X, y, groups: shuffle_between_people(y, groups),
}
ALL_FUNCTIONS = ENTRY_POINTS | SPLIT_FUNCTIONS


@pytest.mark.parametrize("position", range(3), ids=["X", "y", "groups"])
@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_entry_point_rejects_permuted_index(name, position):
    data = [X, Y, GROUPS]
    data[position] = data[position].sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="same pandas index in different orders"):
        ENTRY_POINTS[name](*data)


@pytest.mark.parametrize("name", SPLIT_FUNCTIONS)
def test_split_function_rejects_permuted_index(name):
    with pytest.raises(ValueError, match="y and groups have the same pandas index"):
        SPLIT_FUNCTIONS[name](X, Y, GROUPS[::-1])


@pytest.mark.parametrize("name", ALL_FUNCTIONS)
def test_entry_point_matches_unrelated_indexes_by_position(name):
    result = ALL_FUNCTIONS[name](X.set_axis(GROUPS), Y.set_axis(2 * Y.index), GROUPS)
    np.testing.assert_array_equal(result, ALL_FUNCTIONS[name](X, Y, GROUPS))


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
@pytest.mark.parametrize("missing_id", [np.nan, None, pd.NA, "", " "], ids=repr)
@pytest.mark.parametrize("name", ALL_FUNCTIONS)
def test_entry_point_rejects_missing_subject_id(name, missing_id, container):
    groups = container([*GROUPS[:-2], missing_id, missing_id])
    with pytest.raises(ValueError, match="groups has 2 missing values .* first at position 34"):
        ALL_FUNCTIONS[name](X, Y, groups)


@pytest.mark.parametrize(
    "convert",
    [lambda name: ("site", name), lambda name: f"é{name}".encode()],
    ids=["tuple", "bytes"],
)
def test_evaluate_accepts_any_hashable_subject_id(convert):
    result = ENTRY_POINTS["evaluate"](X, Y, GROUPS.map(convert))
    pd.testing.assert_frame_equal(result, ENTRY_POINTS["evaluate"](X, Y, GROUPS))


@pytest.mark.filterwarnings("ignore:A column-vector y was passed")  # scikit-learn's convention
@pytest.mark.parametrize("to_column", [pd.DataFrame, np.vstack], ids=["DataFrame", "array"])
@pytest.mark.parametrize("name", ALL_FUNCTIONS)
def test_entry_point_accepts_column_vectors(name, to_column):
    result = ALL_FUNCTIONS[name](X, to_column(Y.tolist()), to_column(GROUPS.tolist()))
    np.testing.assert_array_equal(result, ALL_FUNCTIONS[name](X, Y, GROUPS))


@pytest.mark.parametrize("name", ALL_FUNCTIONS)
def test_entry_point_rejects_groups_with_two_columns(name):
    with pytest.raises(ValueError, match=r"groups must have shape .* got shape \(36, 2\)"):
        ALL_FUNCTIONS[name](X, Y, np.c_[GROUPS, GROUPS])


@pytest.mark.parametrize("name", ALL_FUNCTIONS)
def test_entry_point_accepts_polars(name):
    result = ALL_FUNCTIONS[name](X_POLARS, pl.Series(Y.tolist()), pl.Series(GROUPS.tolist()))
    np.testing.assert_allclose(result, ALL_FUNCTIONS[name](X, Y, GROUPS))


@pytest.mark.parametrize("wrap", [lambda model: model, make_model], ids=["pipeline", "make_model"])
@pytest.mark.parametrize(
    "selector",
    [
        make_column_transformer((MinMaxScaler(), ["c", "a"])),
        make_pipeline(FunctionTransformer(lambda X: X.select("c", "a")), MinMaxScaler()),
    ],
    ids=["by name", "by polars method"],
)
def test_pipeline_selects_polars_columns(selector, wrap):
    model = wrap(make_pipeline(selector, LogisticRegression()))
    reference = wrap(make_pipeline(MinMaxScaler(), LogisticRegression()))
    pd.testing.assert_frame_equal(
        evaluate(model, X_POLARS, Y, GROUPS, **FOLDS),
        evaluate(reference, X[["c", "a"]], Y, GROUPS, **FOLDS),
    )
    ladder = leak_ladder(model, X_POLARS, Y, GROUPS, progress=False, **FOLDS)
    expected = leak_ladder(reference, X[["c", "a"]], Y, GROUPS, progress=False, **FOLDS)
    pd.testing.assert_frame_equal(ladder, expected)


def test_evaluate_external_matches_polars_columns_by_name():
    result = evaluate_external(MODEL, X_POLARS, Y, GROUPS, X_POLARS["c", "a", "b"], Y, GROUPS)
    pd.testing.assert_frame_equal(result, evaluate_external(MODEL, X, Y, GROUPS, X, Y, GROUPS))


def test_auc_among_alike_accepts_polars_covariates():
    predictions = evaluate(MODEL, X, Y, GROUPS, **FOLDS)
    covariates = {"age": np.repeat([50, 60, 70] * 4, 3), "site": ["A"] * 9 + ["B"] * 18 + ["A"] * 9}
    expected = auc_among_alike(predictions, pd.DataFrame(covariates))
    assert expected["people"] > 0
    pd.testing.assert_series_equal(auc_among_alike(predictions, pl.DataFrame(covariates)), expected)


def test_cohort_voice_drops_sex_from_polars():
    sex = np.arange(36) % 2
    cohort = Cohort(X_POLARS.with_columns(male=sex), Y, GROUPS, sex=sex)
    assert cohort.voice.columns == ["a", "b", "c"]
