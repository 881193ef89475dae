"""Rules for the threshold under the balanced aim, judged on new people of simulated cohorts."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_curve

from benchmarks.timing import markdown
from pdlib._support.workers import run_tasks
from pdlib.book.simulation import DESIGNS, Design
from pdlib.evaluation import MODELS, make_model

PAGE = Path(__file__).resolve().parents[1] / "chapters" / "manual" / "threshold_results.md"
NAMES = ("kelm", "elm", "svm", "knn", "logistic", "trees", "boosting")
N_COHORTS = 150


def scores_of_rules(name: str, design: Design, cohort: int) -> dict[str, float | str]:
    random = np.random.default_rng([1, cohort])
    (X, y, person), (X_new, y_new, _) = design.cohort(random), design.cohort(random, copies=20)
    model = make_model(name, aim="balanced_accuracy")
    seeds = {key: cohort for key in model.get_params() if key.endswith("random_state")}
    held_out = model.set_params(**seeds).fit(X, y, person).held_out_
    alarms, hits, cuts = roc_curve(y, held_out)
    thresholds = {
        "between the trimmed means": model.threshold_,
        "between the means": (held_out[y == 0].mean() + held_out[y == 1].mean()) / 2,
        "between the medians": (np.median(held_out[y == 0]) + np.median(held_out[y == 1])) / 2,
        "best on the inner folds (Youden)": cuts[np.argmax(hits - alarms)],
        "zero": 0,
    }
    new = model.decision_function(X_new) + model.threshold_
    scores = {rule: balanced_accuracy_score(y_new, new > cut) for rule, cut in thresholds.items()}
    return {"model": MODELS[name]} | scores


def main() -> None:
    tasks = [
        partial(scores_of_rules, name, design, cohort)
        for name in NAMES
        for design in DESIGNS[:4]
        for cohort in range(N_COHORTS)
    ]
    means = pd.DataFrame(run_tasks(tasks, -1)).groupby("model", sort=False).mean()
    means.loc["all"] = means.mean()
    table = markdown((100 * means).round(1).reset_index().to_dict("records"))
    print(table)
    PAGE.write_text(table + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
