"""What the audit concludes from tables whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from pdlib.audit import InputError, audit
from pdlib.audit.analysis import analyse
from pdlib.audit.analysis.candidates import MAX_ROWS_KERNEL, built_in, line_up
from pdlib.audit.report import text as wording
from pdlib.audit.report.methods import methods
from pdlib.audit.sources import read_sources
from pdlib.evaluation import PermutationResult

pytestmark = pytest.mark.cost(30)

BAYES = {"bayes": GaussianNB()}
READING = {"label": "status", "subject": "who", "one_row_per_subject": True}
MEASURES = ["jitter", "shimmer", "pitch", "noise"]


def cohort(negative, positive, effect, years_apart=0, ageing=0, seed=0):
    """One row each. The measures rise with the disease by `effect` SD, and with each 10 years."""
    random, y = np.random.default_rng(seed), np.repeat([0, 1], [negative, positive])
    age = random.normal(55 + years_apart * y, 10)
    centres = effect * y + ageing * (age - 55) / 10
    table = pd.DataFrame(random.normal(centres[:, None], size=(len(y), 4)), columns=MEASURES)
    who = [f"{'ABC'[seed]}{number}" for number in range(len(y))]
    return table.assign(age=age.round(1), sex=random.choice(["f", "m"], len(y)), status=y, who=who)


def findings_of(frame, models=BAYES, permutations=0, test=None):
    table, second = read_sources(frame, test=test, **READING)
    return analyse(table, models, permutations, jobs=1, test=second)


def answer(findings):
    return wording.answer(findings)


def headline(findings):
    return findings.results["models"][findings.results["headline"]]["per_subject"]


def test_a_voice_that_only_tells_age_is_exposed_in_the_first_paragraph():
    frame = cohort(100, 100, effect=0, years_apart=18, ageing=0.5)
    findings = findings_of(frame[[*MEASURES, "sex", "age", "status", "who"]])
    results = findings.results
    assert (results["features"], results["covariates"]) == (MEASURES, ["sex", "age"])
    assert "The covariates alone ('age', 'sex') do" in answer(findings)[0]
    assert headline(findings)["intervals"]["balanced_accuracy"][0] > 0.5
    assert "may reflect them and not the disease" in answer(findings)[0]
    assert results["confounding"]["auc_among_alike"]["low"] < 0.5
    assert "no gain is shown" in wording.added_value(findings.confounding)
    assert results["baselines"]["covariates"].keys() == results["models"]["bayes"].keys()
    assert results["column_auc"][0]["column"] == "age"
    ages = [each["covariates"]["age"]["mean"] for each in results["participants"].values()]
    assert ages == pytest.approx([73, 55], abs=3)


@pytest.mark.slow
def test_a_real_effect_is_credited_and_calibrated():
    findings = findings_of(cohort(100, 100, effect=1), permutations=19)
    assert "do worse" in answer(findings)[0]
    assert "do better than shuffled" in answer(findings)[1] and ", above the" in answer(findings)[1]
    assert "add something" in wording.added_value(findings.confounding)
    # The best possible: balanced accuracy Φ(1), and sensitivity Φ(2 - 1.28) at 90% specificity.
    low, high = headline(findings)["intervals"]["balanced_accuracy"]
    assert low < 0.841 < high
    calibration = findings.results["calibration"]
    strict = calibration["sensitivity_at_90_specificity"]
    assert strict["low"] < 0.764 < strict["high"]
    assert calibration["brier"]["high"] < calibration["brier_of_prevalence"] == 0.25
    assert all(point["low"] < point["predicted"] < point["high"] for point in calibration["curve"])


def test_subgroups_show_for_whom_it_fails_and_name_nobody():
    frame = cohort(80, 80, effect=0).assign(site=["Rare Town"] + ["here", "there", "yonder"] * 53)
    frame.loc[(frame.sex == "f") & (frame.status == 1), MEASURES] += 2
    results = findings_of(frame).results
    groups = {(each["covariate"], each["group"]): each for each in results["subgroups"]}
    women, men = (groups["sex", sex]["intervals"]["sensitivity"] for sex in "fm")
    assert women[0] > men[1]
    assert sum(groups["sex", sex]["people"]["positive"] for sex in "fm") == 80
    assert groups["site", "(rarer values)"]["balanced_accuracy"] is None
    assert "rare town" not in str(results).lower()


def test_covariates_at_chance_are_not_said_to_do_as_well():
    first = answer(findings_of(cohort(12, 12, effect=0.3)))[0]
    assert "not shown to beat guessing" in first and "as well" not in first
    assert "separate person was only asserted" in first


@pytest.mark.parametrize(("shared_days", "anyone_alike"), [(False, False), (True, True)])
def test_nobody_is_alike_unless_some_day_holds_both_classes(shared_days, anyone_alike):
    frame = cohort(40, 40, effect=1).drop(columns=["age", "sex"])
    days = 2 * (frame.index % 6) + (0 if shared_days else frame["status"])
    findings = findings_of(frame.assign(when=[f"2023-01-{day + 1:02}" for day in days]))
    assert bool(findings.confounding.auc_among_alike["people"]) == anyone_alike
    assert ("overlap weights" in methods(findings)) == anyone_alike
    assert "--drop" not in " ".join(answer(findings) + findings.table.notes)


def test_the_methods_claim_only_what_was_done():
    frame = cohort(10, 10, effect=1).drop(columns=["age", "sex"])
    plain = methods(findings_of(frame))
    for claim in ("imputed", "encoded", "scaled", "centring", "took the settings", "left out"):
        assert claim not in plain
    frame.loc[0, "pitch"] = frame.loc[1, MEASURES] = np.nan
    full = methods(findings_of(frame, "kelm"))
    for claim in ("imputed", "scaled", "centring", "left out 1 recording without measurements"):
        assert claim in full
    assert "People lost" not in full


def test_a_rare_class_is_not_ignored():
    scores = headline(
        findings_of(cohort(300, 25, effect=0.7)[[*MEASURES, "status", "who"]], "kelm")
    )
    assert min(scores["sensitivity"], scores["specificity"]) > 0.6
    assert np.ptp(scores["intervals"]["sensitivity"]) > 0.25


@pytest.mark.parametrize(("negative", "positive"), [(8, 8), (8, 9), (12, 5)])
def test_the_majority_class_is_never_worse_than_guessing(negative, positive):
    frame = cohort(negative, positive, effect=0).drop(columns=["age", "sex"])
    scores = headline(findings_of(frame, "majority"))
    assert scores["balanced_accuracy"] == 0.5
    assert scores["accuracy"] == pytest.approx(max(negative, positive) / len(frame))


def test_one_person_with_most_rows_counts_once():
    frame = cohort(20, 20, effect=1.5).drop(columns=["age", "sex"])
    many = cohort(200, 0, effect=0, seed=1)[MEASURES].assign(status=1, who="A39")
    scores = headline(findings_of(pd.concat([frame, many], ignore_index=True), "logistic"))
    assert min(scores["sensitivity"], scores["specificity"]) > 0.75


@pytest.mark.parametrize(
    ("people", "shuffles", "words"),
    [(10, 9, "With 9 shuffles p cannot fall below 0.1"), (3, 39, "With 6 people p cannot fall")],
)
@pytest.mark.slow
def test_too_few_shuffles_or_people_are_named_as_the_cause(people, shuffles, words):
    frame = cohort(people, people, effect=1).drop(columns=["age", "sex"])
    table, _ = read_sources(frame, keep=MEASURES, **READING)
    text = wording.chance(analyse(table, "knn", shuffles, jobs=1))
    assert words in text and "cannot be told" not in text


def test_a_small_p_claims_no_more_than_the_interval():
    findings = findings_of(cohort(10, 10, effect=0).drop(columns=["age", "sex"]))
    lucky = PermutationResult(0.7, np.full(99, 0.5), 0.03, 0.01, "better")
    text = wording.chance(replace(findings, permutation=lucky))
    assert "the evidence is weak" in text and "do better" not in text


@pytest.mark.slow
def test_a_test_table_is_scored_by_name_and_may_hold_one_class(tmp_path):
    first, second = cohort(40, 40, effect=1), cohort(60, 60, effect=1, seed=1)
    findings = findings_of(first, test=second[second.columns[::-1]])
    external = findings.results["external"]
    assert external["models"]["bayes"]["per_subject"]["balanced_accuracy"] > 0.75
    assert external["baselines"]["covariates"]["per_subject"]["balanced_accuracy"] < 0.62
    assert findings.results["models"] == findings_of(first).results["models"]

    patients = second[second.status == 1].drop(columns="age")
    options = {"models": BAYES, "permutations": 0, "jobs": 1, "out": tmp_path}
    scores = audit(first, test=patients, **READING, **options)["external"]["models"]["bayes"]
    both = external["models"]["bayes"]["per_subject"]
    assert scores["per_subject"]["sensitivity"] == both["sensitivity"]
    assert scores["per_subject"]["specificity"] is None
    assert "one class only" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(pd.read_csv(tmp_path / "test_predictions.csv")) == 2 * 60


def test_a_classifier_of_the_user_may_pick_columns_by_name():
    frame = cohort(40, 40, effect=0).drop(columns=["age", "sex"])
    frame["pitch"] += 1.3 * frame["status"]
    frame.loc[3, "pitch"] = np.nan
    models = {
        name: make_pipeline(make_column_transformer(("passthrough", [name])), LogisticRegression())
        for name in ("pitch", "noise")
    }
    scores = findings_of(frame, models).results["models"]
    assert list(scores) == ["pitch", "noise", "majority"]
    assert scores["pitch"]["per_subject"]["auc"] > 0.7 > scores["noise"]["per_subject"]["auc"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": [GaussianNB()]}, "Give each classifier a name"),
        ({"models": GaussianNB()}, "Give each classifier a name"),
        ({"models": {"mine": GaussianNB}}, "is a class"),
        ({"models": {"majority": GaussianNB()}}, "is taken"),
        ({"people": __file__}, "go with a folder"),
        ({"source": "."}, "--people SHEET"),
        ({"source": ".", "people": __file__, "test": __file__}, "two tables, or two folders"),
        ({"source": ".", "people": __file__, "test": "."}, "--test-people"),
    ],
)
def test_options_that_cannot_work_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        audit(**{"source": cohort(5, 5, effect=0)} | READING | options)


@pytest.mark.slow
def test_the_headline_of_a_table_too_large_for_kelm_finds_a_planted_effect():
    status = np.arange(MAX_ROWS_KERNEL + 2) % 2
    # 100 features, each shifted by 0.4 SD: the best possible accuracy is Φ(2), or 97.7%.
    shift = 0.4 * np.outer(status, np.resize([1, -1], 100))
    frame = pd.DataFrame(np.random.default_rng(0).normal(shift))
    first = next(iter(line_up((), len(frame), 0)))
    findings = findings_of(frame.assign(status=status, who=frame.index), first)
    assert headline(findings)["balanced_accuracy"] > 0.95


def test_imputing_and_encoding_learn_from_the_rows_that_are_fitted():
    frame = cohort(20, 20, effect=1)
    frame.loc[0, "pitch"] = np.nan
    X, women = frame[["pitch", "sex"]], frame["sex"] == "f"
    model = built_in("kelm").model_for(X).fit(X[women], frame["status"][women])
    learned = model["prepare"].named_transformers_
    assert learned["numbers"].statistics_[0] == X["pitch"][women].median()
    assert learned["text"].categories_[0].tolist() == ["f"]
    assert len(model.predict(X[~women])) == (~women).sum()


def test_the_methods_name_a_step_that_ran_without_its_people(oxford, tmp_path):
    table = oxford.X.assign(status=oxford.y, who=oxford.groups)
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 0.1]}, cv=2)
    models = {"mine": make_sampling_pipeline(RandomOverSampler(), search), "plain": search}
    options = {"label": "status", "subject": "who", "permutations": 0, "jobs": 1}
    with pytest.warns(UserWarning, match="GridSearchCV .* follows RandomOverSampler") as caught:
        audit(table, models=models, out=tmp_path / "out", **options)
    assert len(caught) == 1
    methods = (tmp_path / "out" / "methods.txt").read_text()
    assert "In your model 'mine', GridSearchCV (gridsearchcv) ran as written" in " ".join(
        methods.split()
    )
    assert "In your model 'plain'" not in methods


class GivesProbabilities(GaussianNB):
    def predict(self, X):
        return self.predict_proba(X)[:, 1]


def test_a_model_that_predicts_no_labels_is_named(oxford):
    table = oxford.X.assign(status=oxford.y, who=oxford.groups)
    with pytest.raises(InputError, match=r"models\['mine'\]: GivesProbabilities\(\) predicted"):
        audit(table, label="status", subject="who", models={"mine": GivesProbabilities()}, jobs=1)
