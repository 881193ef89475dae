import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from pdlib.evaluation import (
    evaluate,
    make_model,
    permutation_test,
    shuffle_between_people,
    summarize,
)
from pdlib.evaluation.models._labellings import labellings_share_work, scores_for_labellings
from pdlib.evaluation.people import rows_to_split
from pdlib.evaluation.scores import permutation
from pdlib.evaluation.splits import assign_folds, splits_of

pytestmark = pytest.mark.cost(25)

AIMS_AND_UNITS = [("accuracy", "recording"), ("balanced_accuracy", "person")]


def cohort(n_patients, n_controls, effect=0.0, seed=0):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_patients + n_controls), 2)
    y = (groups < n_patients).astype(int)
    X = random.normal(size=(groups.max() + 1, 3))[groups] + 0.1 * random.normal(size=(len(y), 3))
    return X + effect * y[:, None], y, groups


@pytest.mark.parametrize("aim", ["accuracy", "balanced_accuracy"])
@pytest.mark.parametrize("n_shuffles", [5, 30], ids=["fewer than people", "more"])
def test_labellings_at_once_get_the_scores_of_fitting_each(aim, n_shuffles, oxford):
    X, y, groups = oxford.X, oxford.y, oxford.groups
    train, test = np.flatnonzero(groups > 5), np.flatnonzero(groups <= 5)
    labellings = np.array([y, *(shuffle_between_people(y, groups, s) for s in range(n_shuffles))])
    model = make_model("kelm", aim=aim)
    shared = scores_for_labellings(
        model, rows_to_split(X, y, groups), (train, test), labellings, [7]
    )
    inner = splits_of(assign_folds(np.zeros(len(train)), groups[train], 4, 7))
    model.set_params(kelmclassifiercv__cv=inner)
    for labels, scores in zip(labellings, shared, strict=True):
        model.fit(X.iloc[train], labels[train], groups[train])
        np.testing.assert_allclose(scores, model.decision_function(X.iloc[test]), atol=1e-7)


def test_class_weights_share_nothing():
    model = make_model("kelm").set_params(kelmclassifiercv__class_weight="balanced")
    assert not labellings_share_work(model, rows_to_split(*cohort(5, 5)))


@pytest.mark.parametrize("unit", ["recording", "person"])
def test_one_by_one_the_reported_figure_is_the_one_tested(unit):
    data, design = cohort(8, 12, effect=1), {"repeats": 2, "seed": 3}
    test = permutation_test(GaussianNB(), *data, unit=unit, n_permutations=5, **design)
    reported = summarize(evaluate(GaussianNB(), *data, **design), unit)
    assert test.observed == reported.loc["balanced_accuracy", "estimate"]
    assert test.p_value == (1 + np.sum(test.null >= test.observed - 1e-9)) / 6


@pytest.mark.parametrize(("aim", "unit"), AIMS_AND_UNITS)
def test_a_voice_to_recognise_is_no_finding(aim, unit, monkeypatch):
    monkeypatch.setattr(permutation, "FEWEST_DRAWS", 1)
    model, design = make_model("kelm", aim=aim), {"unit": unit, "repeats": 2, "n_folds": 3}
    tests = [
        permutation_test(model, *cohort(6, 14, seed=seed), n_permutations=39, seed=seed, **design)
        for seed in range(60)
    ]
    p_values = np.array([test.p_value for test in tests])
    assert np.mean(p_values <= 0.05) <= 0.1
    assert np.mean(p_values <= 0.2) <= 0.3
    assert 0.4 < p_values.mean() < 0.85


@pytest.mark.slow
def test_oxfords_shuffles_score_chance_and_its_p_value_hardly_depends_on_the_seed(oxford):
    data = oxford.X, oxford.y, oxford.groups
    tests = [permutation_test(make_model("kelm"), *data, seed=seed) for seed in range(3)]
    assert np.ptp([test.p_value for test in tests]) < 0.015
    assert [test.null.mean() for test in tests] == pytest.approx([0.5] * 3, abs=0.015)


@pytest.mark.parametrize(
    ("n_each", "n_permutations", "verdict"),
    [
        (5, 199, "better"),
        (5, 9, "too few shuffles"),
        (4, 199, "better"),
        (3, 199, "too few people"),
    ],
)
def test_a_perfect_score_is_never_called_chance(n_each, n_permutations, verdict):
    data = cohort(n_each, n_each, effect=8)
    test = permutation_test(
        make_model("kelm"), *data, n_folds=n_each, n_permutations=n_permutations
    )
    assert test.verdict == verdict
