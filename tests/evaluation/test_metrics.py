import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest, norm, t, ttest_rel
from sklearn import metrics
from sklearn.dummy import DummyClassifier

from pdlib.evaluation import (
    brier_score,
    by_person,
    calibration_curve,
    evaluate,
    make_model,
    paired_difference,
    roc_curve,
    sensitivity_at,
    summarize,
)


def predictions(score, y, person=None, fold=0):
    columns = {"person": range(len(y)) if person is None else person, "y": y, "score": score}
    table = pd.DataFrame({"repeat": 0, "fold": fold} | columns)
    return table.assign(predicted=(table["score"] > 0).astype(int))


@pytest.fixture
def noisy():
    y = (np.arange(200) % 4 > 0).astype(int)
    return predictions((y - 0.5 + np.random.default_rng(0).normal(size=200)).round(1), y)


def test_estimates_equal_those_of_scikit_learn(noisy):
    y, predicted = noisy["y"], noisy["predicted"]
    assert summarize(noisy)["estimate"].to_dict() == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "sensitivity": metrics.recall_score(y, predicted),
            "specificity": metrics.recall_score(y, predicted, pos_label=0),
            "mcc": metrics.matthews_corrcoef(y, predicted),
            "auc": metrics.roc_auc_score(y, noisy["score"]),
            "precision": metrics.precision_score(y, predicted),
            "f1": metrics.f1_score(y, predicted),
            "kappa": metrics.cohen_kappa_score(y, predicted),
        }
    )


@pytest.mark.parametrize("metric", ["precision", "f1", "kappa"])
def test_on_test_sets_the_intervals_that_follow_from_the_rates_cover(metric):
    random, y = np.random.default_rng(0), np.repeat([1, 0], [30, 20])

    def drawn(y, gap):
        return predictions(gap * (y - 0.5) + random.normal(size=len(y)), y)

    truth = [summarize(drawn(y.repeat(400), gap))["estimate"][metric] for gap in (2, 1)]
    covered = []
    for _ in range(40):
        better, worse = drawn(y, 2), drawn(y, 1)
        score, gain = summarize(better).loc[metric], paired_difference(better, worse).loc[metric]
        covered.append(
            [score.low < truth[0] < score.high, gain.low < truth[0] - truth[1] < gain.high]
        )
        assert score.high - score.low < 0.6 and gain.high - gain.low < 1
    assert (np.mean(covered, axis=0) >= 0.875).all()


def test_neither_recordings_nor_repeats_narrow_an_interval(noisy):
    folds = noisy.assign(fold=np.arange(200) // 40)
    pd.testing.assert_frame_equal(summarize(pd.concat([folds] * 6)), summarize(folds))
    repeated = pd.concat([folds.assign(repeat=repeat) for repeat in range(6)])
    pd.testing.assert_frame_equal(summarize(repeated), summarize(folds))


def test_a_test_set_gets_wilsons_interval_and_cross_validation_a_wider_one(noisy):
    rate, *limits = summarize(noisy).loc["sensitivity"]
    assert limits == pytest.approx(binomtest(round(150 * rate), 150).proportion_ci(method="wilson"))
    _, *padded = summarize(noisy.assign(fold=np.arange(200) // 40)).loc["sensitivity"]
    assert np.ptp(padded) == pytest.approx(1.25 * np.ptp(limits))


@pytest.mark.parametrize("score", [[-1, 1] * 12, [1, -1] * 12])
def test_a_perfect_score_still_has_a_margin(score):
    found = predictions(np.array(score, dtype=float), np.arange(24) % 2)
    found["probability"] = (found["score"] > 0).astype(float)
    table = pd.concat([summarize(found), pd.DataFrame([brier_score(found), sensitivity_at(found)])])
    assert (table["high"] - table["low"] > 0.1).all()
    assert table["estimate"].between(table["low"], table["high"]).all()


def test_a_constant_predictor_is_exactly_chance(oxford):
    scores = summarize(evaluate(DummyClassifier(), oxford.X, oxford.y, oxford.groups))
    assert scores.loc[["auc", "balanced_accuracy", "mcc"]].T.values.tolist() == [[0.5, 0.5, 0]] * 3


def test_leaving_one_person_out_says_why_there_is_no_auc(noisy):
    with pytest.warns(UserWarning, match="no fold holds both classes"):
        scores = summarize(noisy.assign(fold=noisy["person"]))
    assert scores.index[scores["estimate"].isna()].tolist() == ["auc"]


def test_one_roc_curve_holds_the_reported_point_and_the_stricter_one(noisy):
    folds = pd.concat([noisy.assign(repeat=r, fold=(np.arange(200) + r) // 7) for r in range(3)])
    curve, reported = roc_curve(folds), summarize(folds)["estimate"]
    assert np.isclose(curve, reported[list(curve)]).all(axis=1).any()
    for specificity in (reported["specificity"], 0.9):
        drawn = np.interp(1 - specificity + 1e-9, 1 - curve["specificity"], curve["sensitivity"])
        assert sensitivity_at(folds, specificity)["estimate"] == pytest.approx(drawn)


def test_a_perfect_classifier_is_perfect_at_90_percent_or_has_too_few_controls():
    y = np.repeat([1, 0], [20, 10])
    perfect = predictions(y - 0.5 + np.arange(30) / 100, y)
    assert sensitivity_at(perfect)["estimate"] == 1
    with pytest.warns(UserWarning, match="at least 10 healthy people, not 4"):
        assert sensitivity_at(perfect[:24]).isna().all()


def test_one_persons_many_rows_do_not_decide_a_score(noisy):
    wrong = noisy[noisy["y"] != noisy["predicted"]].iloc[[0] * 500]
    swamped = summarize(pd.concat([noisy, wrong]))
    np.testing.assert_allclose(swamped, summarize(noisy), atol=0.03)


def test_brier_curve_and_roc_point_on_probabilities_that_are_right():
    random = np.random.default_rng(0)
    y = np.arange(20_000) % 2
    score = random.normal(y - 0.5)  # and so the log-odds
    found = predictions(score, y).assign(probability=expit(score))
    assert brier_score(found)["estimate"] == pytest.approx(
        metrics.brier_score_loss(y, expit(score))
    )
    curve = calibration_curve(found)
    np.testing.assert_allclose(curve["estimate"], curve["predicted"], atol=0.02)
    assert curve["people"].sum() == pytest.approx(len(y))
    point = sensitivity_at(found, 0.9)
    assert point["low"] < norm.cdf(1 - norm.ppf(0.9)) < point["high"] < point["low"] + 0.05
    with pytest.raises(ValueError, match="no probabilities"):
        brier_score(found.assign(probability=np.nan))


def test_auc_is_not_biased_by_pooling_folds(oxford):
    found = evaluate(DummyClassifier(), oxford.X, oxford.y, oxford.groups, n_folds=7, repeats=1)
    assert metrics.roc_auc_score(found["y"], found["score"]) < 0.47
    assert summarize(found).loc["auc", "estimate"] == 0.5


def test_a_person_is_decided_by_their_mean_score():
    found = predictions([0.1, 0.1, -0.9, 0.5], [0, 0, 0, 1], person=[0, 0, 0, 1])
    assert by_person(found)["predicted"].tolist() == [0, 1]
    assert [summarize(found, unit).iloc[0, 0] for unit in ("recording", "person")] == [0.5, 1]
    with pytest.raises(ValueError, match="split by person"):
        by_person(found.assign(fold=[0, 1, 0, 1]))


def test_a_model_minus_itself_is_exactly_zero(noisy):
    same = paired_difference(noisy, noisy.sample(frac=1, random_state=0))
    assert same.values.tolist() == [[0, 0, 0, 1]] * 9
    with pytest.raises(ValueError, match="same people"):
        paired_difference(noisy, noisy[1:])


def test_on_a_test_set_a_difference_is_a_paired_t_and_delongs_test(noisy):
    y = noisy["y"]
    other = predictions(noisy["score"] + np.random.default_rng(1).normal(size=200), y)
    found = paired_difference(noisy, other)
    test = ttest_rel(noisy["predicted"][y == 1], other["predicted"][y == 1])
    expected = [*test.confidence_interval(), test.pvalue]
    assert found.loc["sensitivity", "low":].tolist() == pytest.approx(expected)

    ordered = [
        np.sign(np.subtract.outer(*(each["score"][y == c].to_numpy() for c in (1, 0)))) / 2
        for each in (noisy, other)
    ]
    pairs = ordered[0] - ordered[1]
    error = np.sqrt(pairs.mean(1).var(ddof=1) / 150 + pairs.mean(0).var(ddof=1) / 50)
    assert found.loc["auc", "high"] - pairs.mean() == pytest.approx(1.98 * error, rel=0.01)


def test_few_people_who_all_agree_still_leave_a_margin():
    y = np.repeat([0, 1], 8)
    found = paired_difference(predictions(y - 0.5, y), predictions(2 * y - 1.0, y))
    margin = t.ppf(0.975, 14) * np.sqrt(2 * 0.5 / 8 / 7)  # half a person of eight, in two classes
    assert found.loc[["balanced_accuracy", "auc"], "high"].tolist() == pytest.approx(
        [margin / 2] * 2
    )


@pytest.mark.parametrize("noise", [0.01, 0.6, 1, 1.5, 3])
def test_the_p_value_agrees_with_the_interval(noisy, noise):
    y, folds = noisy["y"], np.arange(200) // 40
    other = predictions(
        noisy["score"] + np.random.default_rng(2).normal(0, noise, 200), y, fold=folds
    )
    found = paired_difference(noisy.assign(fold=folds), other)
    assert ((found["p_value"] < 0.05) == (found["low"] * found["high"] > 0)).all()
    assert (found["high"] > found["low"]).all()


def test_a_model_that_favours_one_class_widens_only_what_follows_its_threshold():
    y = np.arange(200) % 2
    scores = y + np.random.default_rng(0).normal(size=(2, 200))
    tested = [predictions(score + 0.5, y) for score in scores]
    lean = sum(
        np.ptp(summarize(p)["estimate"][["sensitivity", "specificity"]]) ** 2 for p in tested
    )
    repeated = [pd.concat([p, p.assign(repeat=1)]) for p in tested]
    widths = [paired_difference(*pair).eval("high - low") for pair in (repeated, tested)]
    growth = (widths[0] / widths[1]) ** 2
    assert lean > 0.5
    assert growth[["accuracy", "auc"]].tolist() == pytest.approx([1.25, 1.25])
    assert growth["balanced_accuracy"] == pytest.approx(1.25 + lean)


def test_knowing_oxfords_speakers_is_a_difference_that_can_be_shown(oxford):
    data = make_model("kelm"), oxford.X, oxford.y, oxford.groups
    gap = paired_difference(evaluate(*data, split="recording", repeats=3), evaluate(*data))
    assert gap.loc["accuracy", "low"] > 0
