import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from pdlib import KELMClassifierCV
from pdlib._tuning import first_best
from pdlib.evaluation.splits import splits_of
from pdlib.papers import ma, ma_tables
from pdlib.papers.race import Race
from pdlib.papers.svm_path import SVMPath


@pytest.mark.parametrize("n_folds", [2, 5, 10])
def test_folds_are_stratified_and_each_run_of_each_seed_has_its_own(n_folds, oxford):
    runs = [run for seed in (0, 1) for run in ma.deal_folds(oxford.y, 3, seed, n_folds)]
    assert len({run.tobytes() for run in runs}) == 6
    counts = pd.crosstab(runs[0], oxford.y)
    assert len(counts) == n_folds
    assert (counts.max() - counts.min()).max() <= 1


def test_folds_that_would_lack_a_class_are_refused(oxford):
    with pytest.raises(ValueError, match="smaller class has 48 rows"):
        ma.deal_folds(oxford.y, repeats=1, seed=0, n_folds=49)


def test_only_the_readings_that_say_so_depend_on_the_labels(oxford):
    true, other = (ma.leaky_readings(oxford.X, y) for y in (oxford.y, oxford.y[::-1]))
    changed = {name for name in true if not np.allclose(true[name], other[name])}
    assert changed == {name for name, leak in ma.LEAKS.items() if leak.startswith("weighted")}
    narrow = ma.leaky_readings(oxford.X, oxford.y, radius=0.15)
    assert not np.allclose(narrow["classwise"], true["classwise"])


@pytest.mark.parametrize(("reading", "n_folds"), [("plain", 5), ("class_means", 10)])
@pytest.mark.parametrize("name", ma.KERNELS)
def test_the_kelm_search_finds_the_best_cell_of_the_full_grid(name, reading, n_folds, oxford):
    X, y, kernel = ma.leaky_readings(oxford.X, oxford.y)[reading], oxford.y, ma.KERNELS[name]
    runs = ma.deal_folds(y, repeats=2, seed=1, n_folds=n_folds)
    gammas, Cs = 4.0 ** np.arange(-4, 2), 8.0 ** np.arange(-2, 5)
    found = ma.kelm_tuned_on_test_labels(X, y, runs, kernel, gammas, Cs)
    for run, folds in enumerate(runs):
        full = KELMClassifierCV(kernel.name, Cs, gammas, splits_of(folds))
        full.set_params(frequency=kernel.frequency).fit(X, y)
        assert found.settings[run] == (full.gamma_, full.C_)
        assert found.accuracy[run] == pytest.approx(full.best_score_)
        ridge, matrix = KernelRidge(1 / full.C_, kernel="precomputed"), kernel(X, X, full.gamma_)
        scores = cross_val_predict(ridge, matrix, 2 * y - 1, cv=splits_of(folds))
        np.testing.assert_allclose(found.predictions.query("repeat == @run").score, scores, 1e-5)
    assert ma_tables.mean_accuracy(found.predictions) == pytest.approx(100 * found.accuracy.mean())


def test_the_svm_search_finds_the_best_cell_of_the_full_grid(scaled):
    X, y = scaled
    runs, gammas, Cs = ma.deal_folds(y, 1, 0, n_folds=4), [0.01, 1, 4], 8.0 ** np.arange(-2, 5)
    found = ma.svm_tuned_on_test_labels(X, y, runs, gammas, Cs)
    full = GridSearchCV(SVC(), {"C": Cs, "gamma": gammas}, cv=splits_of(runs[0])).fit(X, y)
    i_gamma, i_C = divmod(
        first_best(full.cv_results_["mean_test_score"].reshape(len(Cs), -1).T.ravel()), len(Cs)
    )
    assert found.settings == [(gammas[i_gamma], Cs[i_C])]
    assert found.accuracy == pytest.approx([full.best_score_])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("flipped", [False, True])
def test_the_svm_path_equals_a_fit_for_each_C(flipped, order, scaled):
    X, y = scaled[0], scaled[1] ^ flipped
    train, test = split = splits_of(ma.deal_folds(y, 1, 0)[0])[0]
    path = SVMPath(rbf_kernel(X, gamma=2), y)
    for C in 2.0 ** np.arange(-9, 12)[::order]:
        expected = SVC(C=C, gamma=2).fit(X[train], y[train]).decision_function(X[test])
        np.testing.assert_allclose(path.outputs(C, split), expected, atol=5e-3)  # libsvm's tol


@pytest.mark.parametrize("seed", range(5))
def test_a_race_has_one_winner_in_any_order_and_skips_folds(seed):
    random, y = np.random.default_rng(seed), np.arange(12) % 2
    splits = splits_of(np.arange(12) // 3)
    scores = (2 * y - 1) * random.choice([1, -1], (40, 12), p=[0.7, 0.3])
    race, asked = Race(y, splits), []
    for entrant in random.permutation(40):

        def outputs(split, which, entrant=entrant):
            asked.append(entrant)
            return scores[[entrant]][:, split[1]]

        race.enter([(entrant, 1)], outputs)
    first_best = ((scores > 0) == y).sum(axis=1).argmax()
    assert race.setting == (first_best, 1)
    np.testing.assert_array_equal(race.scores, scores[first_best])
    assert len(asked) < 40 * len(splits)


@pytest.fixture(scope="module")
def predictions(scaled):
    runs = ma.deal_folds(scaled[1], repeats=2, seed=0, n_folds=5)
    return ma.cross_predict(KNeighborsClassifier(5), *scaled, runs)


def test_cross_predict_equals_scikit_learn(predictions, scaled):
    last = predictions.query("repeat == 1")
    expected = cross_val_predict(KNeighborsClassifier(5), *scaled, cv=splits_of(last.fold))
    np.testing.assert_array_equal(last.predicted, expected)


@pytest.mark.parametrize("positive", [1, 0])
def test_fold_statistics_equal_scikit_learn(positive, predictions):
    def measured(fold):
        pair = fold.y, fold.predicted
        return {
            "accuracy": 100 * metrics.accuracy_score(*pair),
            "sensitivity": 100 * metrics.recall_score(*pair, pos_label=positive),
            "specificity": 100 * metrics.recall_score(*pair, pos_label=1 - positive),
            "auc": 100 * metrics.roc_auc_score(*pair),
            "auc_from_scores": 100 * metrics.roc_auc_score(fold.y, fold.score),
            "f_measure": metrics.f1_score(*pair, pos_label=positive),
            "kappa": metrics.cohen_kappa_score(*pair),
        }

    folds = pd.DataFrame(measured(fold) for _, fold in predictions.groupby(["repeat", "fold"]))
    ours = ma_tables.fold_statistics(
        predictions, () if positive else folds.columns.drop("auc_from_scores")
    )
    for name, values in folds.items():
        by_run = values.to_numpy().reshape(2, 5)
        assert ours[name, "mean"] == pytest.approx(by_run.mean())
        assert ours[name, "sd"] == pytest.approx(by_run.std(axis=1, ddof=1).mean())
        assert ours[name, "min"] == pytest.approx(by_run.min(axis=1).mean())
        assert ours[name, "max"] == pytest.approx(by_run.max(axis=1).mean())


def test_each_table_is_judged_under_its_own_convention(predictions):
    recall = 100 * (predictions.y == predictions.predicted).groupby(predictions.y).mean()
    for item, counted, note in [("Table 3", 0, "healthy is positive"), ("Table 10", 1, "")]:
        rows = ma_tables.judge_kernel("ma.x", item, "rbf", predictions, "plain")
        (row,) = (row for row in rows if row.id == "ma.x.sensitivity")
        assert float(row.replicated) == pytest.approx(
            recall[counted], abs=0.5
        )  # folds differ in size
        assert row.note == note
