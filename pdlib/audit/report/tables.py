"""The report's tables as DataFrames, which the page and the CSV files both show.

A column `x` that has an interval comes with `x_low` and `x_high`. Shares are fractions.
"""

import csv
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from pdlib.audit.analysis.covariates import CLASSES, MISSING, Entry
from pdlib.audit.analysis.findings import Confounding, External, Findings
from pdlib.audit.table import Table
from pdlib.evaluation import by_person

METRICS = ("balanced_accuracy", "sensitivity", "specificity", "accuracy", "mcc", "auc")
MAIN_METRICS = ("balanced_accuracy", "sensitivity", "specificity", "auc")
GAP_METRICS = ("balanced_accuracy", "accuracy", "auc")
LIMITS = {"estimate": "", "low": "_low", "high": "_high"}
FORMULA_STARTS = ("=", "+", "-", "@")


def scores(findings: Findings, key: str, metrics: Sequence[str] = ()) -> pd.DataFrame:
    rows = [(each.title, findings.scores[name][key]) for name, each in findings.models.items()]
    return _score_rows("model", rows, metrics or (GAP_METRICS if key == "gap" else METRICS))


def external(findings: Findings, found: External) -> pd.DataFrame:
    rows = [(each.title, found.models[name]) for name, each in findings.models.items()]
    rows += [("Covariates alone", each) for each in found.baselines.values()]
    return _score_rows("model", [(title, each["per_subject"]) for title, each in rows], METRICS)


def participants(findings: Findings) -> pd.DataFrame:
    classes = {}
    for name, entry in findings.participants.items():
        cells = {"People": str(entry["people"]), "Recordings": str(entry["rows"])}
        for covariate, summary in entry["covariates"].items():
            cells |= _described(covariate, summary, entry["people"])
        classes[name] = cells
    table = pd.DataFrame(classes)
    return table[(table != "0").any(axis=1)].rename_axis("participants").reset_index()


def baselines(findings: Findings, confounding: Confounding) -> pd.DataFrame:
    rows = [
        ("Measurements alone", findings.scores[findings.headline]["per_subject"]),
        ("Covariates alone", findings.baselines["covariates"]["per_subject"]),
        ("Both together", findings.baselines["combined"]["per_subject"]),
        ("Both minus covariates alone", confounding.added),
    ]
    return _score_rows("inputs", rows, MAIN_METRICS)


def column_auc(findings: Findings) -> pd.DataFrame:
    table = findings.column_auc[["column", "role", *LIMITS]]
    return table.rename(columns=_with_limits("auc")).reset_index(drop=True)


def subgroups(findings: Findings) -> pd.DataFrame:
    rows = [(f"{each.covariate}: {each.group}", each.scores) for each in findings.subgroups]
    table = _score_rows("subgroup", rows, MAIN_METRICS)
    for position, name in enumerate(CLASSES, 1):
        table.insert(position, name, [each.people[name] for each in findings.subgroups])
    return table


def calibration(findings: Findings) -> pd.DataFrame:
    curve = findings.calibration.curve[["predicted", "people", *LIMITS]]
    return curve.rename(columns=_with_limits("observed"))


def confusion(findings: Findings) -> pd.DataFrame:
    people = by_person(findings.predictions[findings.headline])
    counts = confusion_matrix(people["y"], people["predicted"], labels=list(CLASSES.values()))
    truth, called = pd.Index([*CLASSES], name="truth"), [f"called_{name}" for name in CLASSES]
    return pd.DataFrame(counts / findings.design.repeats, truth, called).reset_index()


def predictions(table: Table, models: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return all held-out predictions, each with its line in the source.

    People are numbered from 1, in an order that reveals nothing of their ids.
    """
    found = pd.concat(models, names=["model"]).reset_index("model")
    rows = found["row"].to_numpy()
    found = found.assign(line=table.lines[rows], person=table.groups[rows] + 1)
    found[["repeat", "fold"]] += 1
    order = np.lexsort([found["line"], found["repeat"], pd.factorize(found["model"])[0]])
    place = ["model", "repeat", "fold", "line", "person"]
    return found.iloc[order][[*place, "y", "score", "predicted", "probability"]]


def as_csv(table: pd.DataFrame) -> str:
    """Return the table as CSV, with an apostrophe before text that a spreadsheet would execute.

    Numbers are rounded, except for ``score``, whose order decides the AUC.
    """

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
        return f"'{cell}" if risky else cell

    text = table.select_dtypes(exclude="number")
    decimals = {name: 10 for name in table if name != "score"}
    safe = table.round(decimals).assign(**{name: text[name].map(inert) for name in text})
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _with_limits(name: str) -> dict[str, str]:
    return {key: name + ending for key, ending in LIMITS.items()}


def _score_rows(
    heading: str, rows: Sequence[tuple[str, pd.DataFrame]], metrics: Sequence[str]
) -> pd.DataFrame:
    cells = [(metric, *pair) for metric in metrics for pair in _with_limits(metric).items()]
    columns = {name: [scores.at[metric, key] for _, scores in rows] for metric, key, name in cells}
    return pd.DataFrame({heading: [title for title, _ in rows]} | columns)


def _described(covariate: str, summary: Entry, n_people: int) -> dict[str, str]:
    if "counts" in summary:
        counts = summary["counts"].items()
        return {f"{covariate}: {name}": f"{n} ({n / n_people:.0%})" for name, n in counts}
    mean, sd = summary["mean"], summary["sd"]
    if sd > 0:  # enough decimals to give the SD two digits
        decimals = max(1, 1 - int(np.floor(np.log10(sd))))
        text = f"{mean:z.{decimals}f} ({sd:.{decimals}f})"
    else:
        text = "" if np.isnan(mean) else f"{mean:.6g}"
    return {f"{covariate}, mean (SD)": text, f"{covariate}: {MISSING}": str(summary["missing"])}
