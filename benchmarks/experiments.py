"""`leak_ladder` and `compare` beside the same experiments in plain scikit-learn, on Oxford."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    StratifiedGroupKFold,
    cross_val_predict,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from benchmarks.timing import Job, markdown, race
from pdlib import KELMClassifier, KELMClassifierCV
from pdlib._tuning import first_best
from pdlib.datasets import load_oxford
from pdlib.evaluation import assign_folds, compare, leak_ladder

OXFORD = load_oxford()
X, y, PEOPLE = OXFORD.X.to_numpy(), OXFORD.y, OXFORD.groups
REPEATS = 2
GAMMAS, CS = 4.0 ** np.arange(-2, 3), 2.0 ** np.arange(-3, 12, 2)
BY_RECORDING, BY_PERSON = (
    [assign_folds(y, units, 5, [0, repeat]) for repeat in range(REPEATS)]
    for units in (range(len(y)), PEOPLE)
)


class PlainKELM(ClassifierMixin, KernelRidge):
    def fit(self, X: np.ndarray, y: np.ndarray) -> "PlainKELM":
        self.classes_ = np.unique(y)
        return super().fit(X, 2 * y - 1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (super().predict(X) > 0).astype(int)


def scaled(model: Any) -> Pipeline:
    return Pipeline([("scale", MinMaxScaler()), ("model", model)])


def search(model: Any, grid: Any, **settings: Any) -> GridSearchCV:
    """With pdlib's rule for scores that differ only by rounding."""
    return GridSearchCV(model, grid, refit=lambda r: first_best(r["mean_test_score"]), **settings)


def held_out(model: Any, rows: np.ndarray, folds: np.ndarray) -> float:
    return np.mean(cross_val_predict(model, rows, y, cv=PredefinedSplit(folds)) == y)


def tuned_on_test(model: Any, grid: Any, rows: np.ndarray, folds: np.ndarray) -> float:
    if grid:
        model = search(model, grid, cv=PredefinedSplit(folds)).fit(rows, y).best_estimator_
    return held_out(model, rows, folds)


def nested(model: Any, cv: str, folds: np.ndarray) -> float:
    """`cv` names the parameter that gets the inner folds, if there is a search."""
    if not cv:
        return held_out(model, X, folds)
    right = 0
    for train, test in PredefinedSplit(folds).split():
        fitted = clone(model).set_params(**{cv: PredefinedSplit(folds[train])})
        right += np.sum(fitted.fit(X[train], y[train]).predict(X[test]) == y[test])
    return right / len(y)


def plain_ladder(pipeline: Pipeline, grid: Any) -> list[float]:
    prepared = clone(pipeline[:-1]).fit_transform(X, y)
    rungs = [[tuned_on_test(pipeline[-1:], grid, prepared, folds) for folds in BY_RECORDING]]
    if grid:
        rungs.append([tuned_on_test(pipeline, grid, X, folds) for folds in BY_RECORDING])
    model, cv = (search(pipeline, grid), "cv") if grid else (pipeline, "")
    rungs += [[nested(model, cv, folds) for folds in draws] for draws in (BY_RECORDING, BY_PERSON)]
    return list(np.mean(rungs, axis=1))


def our_ladder(pipeline: Pipeline, grid: Any) -> list[float]:
    ladder = leak_ladder(pipeline, X, y, PEOPLE, grid=grid, repeats=REPEATS, progress=False)
    return list(ladder["estimate"])


def plain_comparison(models: list[Pipeline]) -> list[float]:
    """A search gets the inner folds that `compare` gives it."""

    def accuracy(model: Pipeline, folds: np.ndarray) -> float:
        right = 0
        for train, test in PredefinedSplit(folds).split():
            fitted = clone(model)
            if "model__cv" in model.get_params():
                inner = StratifiedGroupKFold().split(X[train], y[train], PEOPLE[train])
                fitted.set_params(model__cv=list(inner))
            right += np.sum(fitted.fit(X[train], y[train]).predict(X[test]) == y[test])
        return right / len(y)

    return [float(np.mean([accuracy(model, folds) for folds in BY_PERSON])) for model in models]


def our_comparison(models: list[Pipeline]) -> list[float]:
    named = {str(number): model for number, model in enumerate(models)}
    design: dict[str, Any] = {"metric": "accuracy", "unit": "recording", "repeats": REPEATS}
    table = compare(named, {"Oxford": (X, y, PEOPLE)}, **design, progress=False)
    return list(table["estimate"]["Oxford"])


def against_plain_scikit_learn() -> str:
    grid = {"model__C": CS, "model__gamma": GAMMAS}
    ridge_grid = {"model__alpha": 1 / CS, "model__gamma": GAMMAS}
    ridge_cells = [{"gamma": [gamma], "alpha": 1 / CS} for gamma in GAMMAS]
    kernels = ("rbf", "linear")
    kelms = [scaled(KELMClassifierCV(kernel, CS, GAMMAS)) for kernel in kernels]
    ridges = [scaled(search(PlainKELM(kernel=kernel), ridge_cells)) for kernel in kernels]
    svms = [scaled(search(SVC(kernel=kernel), {"C": CS[:5]})) for kernel in kernels]
    forests = [scaled(RandomForestClassifier(max_depth=d, random_state=0)) for d in (None, 3)]
    fixed = [scaled(SVC(kernel=kernel)) for kernel in kernels]

    pairs: dict[str, tuple[Job, Job]] = {
        "`leak_ladder`: KELM, 40 settings": (
            partial(our_ladder, scaled(KELMClassifier()), grid),
            partial(plain_ladder, scaled(PlainKELM(kernel="rbf")), ridge_grid),
        ),
        "`compare`: two tuned KELMs": (
            partial(our_comparison, kelms),
            partial(plain_comparison, ridges),
        ),
    }
    ladders = {"SVM, 40 settings": (fixed[0], grid), "a forest": (forests[0], None)}
    for name, arguments in (ladders | {"an untuned SVM": (fixed[0], None)}).items():
        jobs = partial(our_ladder, *arguments), partial(plain_ladder, *arguments)
        pairs[f"`leak_ladder`: {name}"] = jobs
    for name, models in {"tuned SVMs": svms, "forests": forests, "untuned SVMs": fixed}.items():
        jobs = partial(our_comparison, models), partial(plain_comparison, models)
        pairs[f"`compare`: two {name}"] = jobs

    rows = []
    for name, (ours, theirs) in sorted(pairs.items()):
        seconds, found = race({"pdlib": ours, "scikit-learn": theirs}, 2)
        faster = f"{seconds['scikit-learn'] / seconds['pdlib']:.1f}"
        equal = "yes" if np.allclose(*found.values()) else "no"
        times = {f"{program} (s)": f"{time:.3g}" for program, time in seconds.items()}
        rows.append({"experiment": name, **times, "× faster": faster, "equal scores": equal})
    return markdown(rows)
