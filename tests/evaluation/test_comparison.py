"""`compare` against its parts. `make bench` measures the pooled line's false alarms and power."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pdlib.book.simulation import Design
from pdlib.datasets import Cohort
from pdlib.evaluation import (
    compare,
    evaluate,
    format_comparison,
    paired_difference,
    plot_comparison,
    summarize,
)
from pdlib.evaluation.comparison import comparison_table, holm
from pdlib.evaluation.scores.differences import welch_satterthwaite

MODELS = {"Bayes": GaussianNB(), "1_NN & $co": KNeighborsClassifier(1), "twin": GaussianNB()}
RIVAL = list(MODELS)[1]
QUICK = {"repeats": 2, "progress": False}


@pytest.fixture(scope="module")
def cohorts():
    random = np.random.default_rng(0)
    return {"small": Design(10, 10, 3).cohort(random), "large": Design(40, 20, 1).cohort(random)}


@pytest.fixture(scope="module")
def table(cohorts):
    return compare(MODELS, cohorts, **QUICK)


def test_a_line_is_that_of_summarize_and_paired_difference(table, cohorts):
    ours, theirs = (evaluate(MODELS[m], *cohorts["small"], repeats=2) for m in (RIVAL, "Bayes"))
    score = summarize(ours, "person").loc["balanced_accuracy"]
    *difference, p = paired_difference(ours, theirs, "person").loc["balanced_accuracy"]
    assert list(table.loc["small", RIVAL]) == pytest.approx([*score, *difference, min(1, 2 * p)])
    assert table.xs("twin", level="model").iloc[:, 3:].to_numpy().tolist() == [[0, 0, 0, 1]] * 3
    assert table.xs("Bayes", level="model")["p_value"].isna().all()


def test_the_pooled_line_weighs_people_and_is_narrower(table):
    lines = table.xs(RIVAL, level="model")
    for middle, high in [("estimate", "high"), ("difference", "difference_high")]:
        assert lines[middle]["all"] == pytest.approx(lines[middle][:2] @ [0.25, 0.75])
        assert (lines[high] - lines[middle]).idxmin() == "all"


def test_one_cohort_has_no_pooled_line_and_the_reference_can_be_chosen(cohorts, table):
    alone = compare(MODELS, {"small": cohorts["small"]}, reference=RIVAL, **QUICK)
    assert alone.index.unique("cohort").tolist() == ["small"]
    assert alone["difference"]["small", "Bayes"] == -table["difference"]["small", RIVAL]


def test_holm_on_a_worked_example():
    adjusted = holm(pd.Series([0.04, 0.01, 0.03, 0.005, 0.9], list("abcde")))
    assert adjusted.to_dict() == pytest.approx(
        {"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.025, "e": 0.9}
    )


def test_the_degrees_of_freedom_are_those_of_welch():
    first, second = np.arange(5.0), np.arange(12.0) ** 2
    variances = np.array([stats.sem(first), stats.sem(second)]) ** 2
    found = welch_satterthwaite(variances, np.array([4, 11]))["freedom"]
    assert found == pytest.approx(stats.ttest_ind(first, second, equal_var=False).df)


def test_pooling_finds_what_each_cohort_is_too_small_for():
    def lines(wrong):
        y, right = np.arange(40) % 2, ~np.isin(np.arange(40), wrong)
        predicted = np.where(right, y, 1 - y)
        place = {"repeat": 0, "fold": 0, "row": range(40), "person": range(40), "y": y}
        return pd.DataFrame(place).assign(score=predicted - 0.5, predicted=predicted)

    pair = {"old": lines(range(8)), "new": lines(range(6, 10))}
    p = comparison_table(dict.fromkeys("abcde", pair), "old", "accuracy", "person")["p_value"]
    assert p["a", "new"] > 0.1 and p["all", "new"] < 0.01


def test_a_cohort_gives_the_voice_and_not_the_sex(cohorts):
    X, y, people = cohorts["large"]
    with_sex = Cohort(pd.DataFrame(X).add_prefix("x").assign(gender=y), y, people)
    first, second = (
        compare({"Bayes": GaussianNB()}, {"a": cohort}, **QUICK)["estimate"].item()
        for cohort in (with_sex, (X, y, people))
    )
    assert first == second < 1


def test_one_cohort_under_two_names_is_refused(cohorts):
    X, y, people = cohorts["small"]
    again = pd.DataFrame(X[::-1]), y[::-1], people[::-1] + 50
    with pytest.raises(ValueError, match="'small' and 'again' hold the same rows"):
        compare(MODELS, cohorts | {"again": again})


def test_a_list_of_metrics_costs_no_further_fit_and_equals_each_alone(cohorts):
    calls, metrics = [], ["kappa", "auc", "precision"]
    design = {"n_folds": 3, "repeats": 1}
    table = compare(MODELS, cohorts, metric=metrics, progress=lambda *c: calls.append(c), **design)
    assert len(calls) == len(MODELS) * len(cohorts) * 3
    assert table.index.unique("metric").tolist() == metrics
    for metric in metrics:
        alone = compare(MODELS, cohorts, metric=metric, progress=False, **design)
        pd.testing.assert_frame_equal(table.loc[metric], alone)

    text = format_comparison(table)["Percent"]
    assert text["score"].iloc[::10].tolist() == ["Kappa", "AUC", "Precision"]
    assert text.iloc[11:20].equals(format_comparison(table.loc[["auc"]])["AUC (%)"])
    with pytest.raises(ValueError, match="Pick rows by a list"):
        format_comparison(table.loc["auc"])
    labels = plot_comparison(table).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels[2:4]] == ["Kappa, all", "AUC, small"]


def test_the_text_is_in_percent_with_no_row_of_zeros_and_no_p_of_zero(table):
    lines = table.iloc[:2].copy()
    lines.iloc[1] = [0.7049, 0.5, 0.91, -0.0001, -0.2, 0.1996, 1e-7]
    text = format_comparison(lines)["Balanced accuracy (%)"]
    assert list(text) == ["score", "minus Bayes", "p"]
    assert text.iloc[0].tolist()[1:] == ["", ""]
    assert text.iloc[1].tolist() == ["70.5 (50.0, 91.0)", "0.0 (-20.0, 20.0)", "<0.001"]


def test_the_table_goes_to_latex_and_to_a_figure_with_names_as_text(table, tmp_path):
    latex = format_comparison(table).to_latex(escape=True)
    assert r"1\_NN \& \$co" in latex and f"{100 * table.iloc[0, 0]:.1f} (" in latex
    assert r"Balanced accuracy (\%)" in latex
    figure = plot_comparison(table)
    figure.savefig(tmp_path / "figure.png")
    assert figure.axes[0].get_title() == f"{RIVAL} minus Bayes"
    drawn = figure.axes[0].lines[1].get_xdata()
    assert list(drawn) == list(100 * table["difference"].xs(RIVAL, level="model"))


def test_a_model_that_cannot_fit_a_cohort_is_named_in_the_first_round(cohorts):
    X, y, people = cohorts["large"]
    with_gaps, calls = cohorts | {"gaps": (X * np.nan, y, people)}, []
    with pytest.raises(ValueError, match="the model 'Bayes' on the cohort 'gaps'"):
        compare(MODELS, with_gaps, progress=lambda *call: calls.append(call))
    assert len(calls) == len(MODELS) * len(cohorts)


def test_progress_counts_every_fold(cohorts):
    calls = []
    compare({"Bayes": GaussianNB()}, cohorts, repeats=1, progress=lambda *call: calls.append(call))
    assert calls == [(done, 10) for done in range(1, 11)]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"models": [GaussianNB()]}, "models must be a dict"),
        ({"models": {"KELM": "kelm"}}, "The model 'KELM' must be a scikit-learn classifier"),
        ({"cohorts": {}}, "cohorts must be a dict"),
        ({"cohorts": {"a": ([[1]], [1])}}, r"'a' must be a Cohort or \(X, y, groups\)"),
        ({"cohorts": {"all": None}}, "Rename the cohort 'all'"),
        ({"cohorts": {"a": ([[1]] * 4, [0, 1] * 2, range(4))}}, "cohort 'a': Each class needs 3"),
        ({"reference": "SVM"}, "reference must be one of"),
        ({"metric": "f2"}, "metric must be one of"),
        ({"metric": ["f1", "f2"]}, "metric must be one of"),
        ({"metric": []}, "metric must be one of"),
        ({"n_folds": 2}, "n_folds must be"),
        ({"unit": "speaker"}, "unit must be one of"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_work(wrong, message, cohorts):
    models = {"spy": make_pipeline(FunctionTransformer(pytest.fail), GaussianNB())}
    with pytest.raises((TypeError, ValueError), match=message):
        compare(**{"models": models, "cohorts": cohorts} | wrong)
