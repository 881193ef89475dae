"""False alarms and power of the pooled line of `compare`. It writes a table of the manual."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import markdown
from pdlib._support.workers import run_tasks
from pdlib.book.simulation import Design
from pdlib.evaluation import evaluate, make_model
from pdlib.evaluation.comparison import comparison_table

PAGE = Path(__file__).resolve().parents[1] / "chapters" / "manual" / "pooled_results.md"
N_STUDIES, REPEATS = 500, 2
STUDIES = {
    "five unequal cohorts": [
        Design(24, 8, 6),
        Design(90, 30, 1),
        Design(40, 40, 3),
        Design(40, 40, 1, effect=0.7),
        Design(25, 22, 2, heavy_tails=True),
    ],
    "two small cohorts": [Design(24, 8, 6), Design(12, 12, 3)],
}
SCORES = {"accuracy": "recording", "balanced_accuracy": "person", "auc": "person"}


def one_study(name: str, number: int) -> pd.DataFrame:
    random, predictions = np.random.default_rng([2, number]), {}
    for place, design in enumerate(STUDIES[name]):
        (X, y, person), _, columns = design.draw(random)
        protocol: dict[str, Any] = {"repeats": REPEATS, "seed": number, "probabilities": False}
        predictions[str(place)] = {
            model: evaluate(make_model("kelm"), X[:, own], y, person, **protocol)
            for model, own in columns.items()
        }
    lines = []
    for metric, unit in SCORES.items():
        table = comparison_table(predictions, "main", metric, unit)
        equal, weaker = (table.xs(model, level="model") for model in ("equal", "weaker"))
        found = weaker["difference_high"] < 0
        lines.append(
            {
                "study": name,
                "metric": metric.replace("_", " ").replace("auc", "AUC"),
                "false alarms": equal.loc["all", ["difference_low", "difference_high"]].prod() > 0,
                "the weaker model's loss": -weaker["difference"]["all"],
                "found by the pooled line": found["all"],
                "found by one cohort": found.drop("all").mean(),
            }
        )
    return pd.DataFrame(lines)


def main() -> None:
    tasks = [partial(one_study, name, number) for name in STUDIES for number in range(N_STUDIES)]
    means = pd.concat(run_tasks(tasks, -1)).groupby(["study", "metric"], sort=False).mean()
    table = markdown((100 * means).round(1).reset_index().to_dict("records"))
    print(table)
    PAGE.write_text(table + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
