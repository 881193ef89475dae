import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pdlib.evaluation import assign_folds
from pdlib.evaluation.scores.covariates import auc_among_alike, column_aucs


def held_out(y, score):
    people = np.arange(len(y))
    place = {"repeat": 0, "fold": assign_folds(y, people), "row": people, "person": people}
    return pd.DataFrame(place | {"y": y, "score": score, "predicted": (score > 0).astype(int)})


@pytest.mark.parametrize(
    ("people", "years_apart", "spread_of_patients"),
    [((40, 40), 15, 10), ((40, 40), 13, 5), ((200, 200), 35, 10), ((150, 30), 15, 10)],
)
def test_a_score_that_only_tracks_age_is_near_chance(people, years_apart, spread_of_patients):
    random, y, found = np.random.default_rng(0), np.repeat([0, 1], people), []
    for _ in range(20):
        age = random.normal(50 + years_apart * y, np.where(y, spread_of_patients, 10))
        assert roc_auc_score(y, age) > 0.7
        found.append(auc_among_alike(held_out(y, age - 60), pd.DataFrame({"age": age})))
    found = pd.DataFrame(found)
    assert found["estimate"].mean() == pytest.approx(0.5, abs=0.05)
    assert (found["low"] < 0.5).mean() >= 0.95


def test_a_real_effect_survives_and_classes_with_nobody_alike_get_no_score():
    random, y = np.random.default_rng(0), np.repeat([0, 1], 150)
    found = []
    for _ in range(40):
        predictions = held_out(y, random.normal(1.5 * y))  # the true AUC is Φ(1.5 / √2) = 0.856
        ages = pd.DataFrame({"age": random.normal(50 + 15 * y, 10)})
        found.append(auc_among_alike(predictions, ages))
    found = pd.DataFrame(found)
    assert ((found["low"] < 0.856) & (found["high"] > 0.856)).mean() >= 0.9
    assert found["low"].min() > 0.6 and found["people"].max() < 250

    apart = auc_among_alike(predictions, pd.DataFrame({"site": np.where(y, "ward", "home")}))
    assert apart["people"] == 0 and apart[["estimate", "low", "high"]].isna().all()


def test_days_of_one_class_each_leave_nobody_alike_but_ages_that_overlap_do():
    random, y = np.random.default_rng(0), np.repeat([0, 1], 40)
    predictions = held_out(y, random.normal(y))
    days = pd.DataFrame({"day": 7 * random.integers(8, size=80) + 2 * y})  # Mondays and Wednesdays
    assert auc_among_alike(predictions, days)["people"] == 0
    # Few patients share a control's exact age, which is all that a trend leads one to expect.
    ages = pd.DataFrame({"age": np.r_[np.arange(40) // 2 + 44, np.arange(40) // 2 + 61]})
    assert auc_among_alike(predictions, ages)["people"] > 10


def test_a_column_is_scored_by_the_mean_of_each_person_who_has_it():
    random, person = np.random.default_rng(0), np.repeat(np.arange(20), np.arange(1, 21))
    X = pd.DataFrame({"pitch": random.normal(size=210), "sex": np.where(person < 5, "f", "m")})
    X.loc[person == 3, "pitch"] = np.nan
    found = column_aucs(X, person % 2, person)
    means = X["pitch"].groupby(person).mean().dropna()
    assert list(found.index) == ["pitch", "sex = m"]
    assert found.loc["pitch", "estimate"] == pytest.approx(roc_auc_score(means.index % 2, means))
    assert (found["low"] < found["estimate"]).all() and (found["estimate"] < found["high"]).all()
