"""What every estimator promises."""

import pickle
import pkgutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import pdlib
from pdlib import BatELMClassifier, ELMClassifier, KELMClassifier, KELMClassifierCV, SCFWTransformer
from pdlib.evaluation import MODELS, make_model
from pdlib.evaluation.models.bins import QuantileBins
from pdlib.evaluation.models.neighbours import WeightedNeighbours
from pdlib.evaluation.models.trees import ExtraTrees

CLASSIFIERS = [
    ELMClassifier(random_state=0),
    KELMClassifier(),
    KELMClassifierCV(Cs=[0.1, 10, 1000], gammas="scale"),
    BatELMClassifier(n_iter=3, random_state=0),
]
each_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda m: type(m).__name__)


@parametrize_with_checks(
    [
        ELMClassifier(),
        KELMClassifier(),
        KELMClassifierCV(),
        BatELMClassifier(),
        SCFWTransformer(),
    ]
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [*CLASSIFIERS, SCFWTransformer(), QuantileBins(), WeightedNeighbours(), ExtraTrees(5)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimator_passes_column_name_check(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "majority"])
def test_make_model_passes_column_name_check(name):
    """The majority class reads no column."""
    check_dataframe_column_names_consistency(name, make_model(name))


@each_classifier
def test_frames_integers_and_three_string_classes_in_a_pickled_search(model):
    iris = load_iris(as_frame=True)
    X, y = (10 * iris.data).astype(int), iris.target_names[iris.target]
    pipeline = make_pipeline(SCFWTransformer(), MinMaxScaler(), model)
    search = GridSearchCV(pipeline, {"scfwtransformer__radius": [0.3, 0.5]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.9
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.decision_function(X), search.decision_function(X))
    assert set(restored.predict(X)) == set(iris.target_names)


@pytest.mark.parametrize("model", [ELMClassifier(), BatELMClassifier(n_iter=5)])
def test_the_seed_alone_decides_the_fit(model, scaled):
    first, again, other = (
        clone(model).set_params(random_state=seed).fit(*scaled).decision_function(scaled[0])
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@each_classifier
def test_bad_data_is_named(model, scaled):
    X, y = scaled
    with pytest.raises(ValueError, match="NaN"):
        clone(model).fit(pd.DataFrame(X).mask(X == 1), y)
    with pytest.raises(ValueError, match="one class"):
        clone(model).fit(X, np.ones(len(y)))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (ELMClassifier, "n_hidden", 0),
        (ELMClassifier, "activation", "step"),
        (ELMClassifier, "C", -1),
        (KELMClassifier, "kernel", "laplace"),
        (KELMClassifier, "C", 0),
        (KELMClassifier, "gamma", float("nan")),
        (KELMClassifier, "degree", 1.5),
        (KELMClassifier, "class_weight", {0: -1}),
        (KELMClassifierCV, "Cs", []),
        (KELMClassifierCV, "gammas", [1, -1]),
        (SCFWTransformer, "radius", 0),
        (SCFWTransformer, "center", "median"),
        (BatELMClassifier, "n_bats", 0),
        (BatELMClassifier, "alpha", 2),
        (BatELMClassifier, "objective", "auc"),
        (BatELMClassifier, "validation_fraction", 1),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value, scaled):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(*scaled)


def test_importing_the_methods_loads_no_notebook_or_plotting_code():
    code = "import sys, pdlib, pdlib.evaluation; print(*{m.split('.')[0] for m in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "sklearn" in loaded
    assert not loaded & {"matplotlib", "IPython", "nbformat", "papermill", "jupyter_book"}


def test_the_methods_import_none_of_the_public_subpackages():
    code = (
        "import sys, pdlib; [getattr(pdlib, name) for name in pdlib.__all__]; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    modules = set(loaded.stdout.split())
    public = {
        f"pdlib.{m.name}"
        for m in pkgutil.iter_modules(pdlib.__path__)
        if m.ispkg and m.name[0] != "_"
    }
    assert "pdlib.kelm" in modules and "pdlib.evaluation" in public
    assert not public & modules
