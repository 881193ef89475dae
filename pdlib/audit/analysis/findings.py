"""The results of an audit, and their conversion to the plain values of results.json."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pdlib.audit.analysis.candidates import Candidate
from pdlib.audit.analysis.covariates import Entry, Subgroup, class_sizes
from pdlib.audit.table import Table
from pdlib.evaluation import METRICS, PermutationResult
from pdlib.evaluation.scores.roc import is_scored

PACKAGES = ("pdlib", "numpy", "scipy", "scikit-learn", "pandas")
DIGITS = 10  # further digits depend on the machine

#: Tables from `summarize` or `paired_difference`, under keys such as "per_subject" and "gap".
Scores = dict[str, pd.DataFrame]


class Design(NamedTuple):
    seed: int
    n_folds: int
    repeats: int
    record_wise_repeats: int


class Confounding(NamedTuple):
    """How the measurements compare with the covariates, and what they add to them."""

    model: str
    lead: pd.DataFrame
    added: pd.DataFrame
    auc_among_alike: pd.Series


class Calibration(NamedTuple):
    brier: pd.Series
    brier_of_prevalence: float
    sensitivity_at_90_specificity: pd.Series
    curve: pd.DataFrame


class External(NamedTuple):
    n_rows: int
    n_subjects: int
    people: dict[str, int]
    models: dict[str, Scores]
    baselines: dict[str, Scores]
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a report shows. The first of the models gives the headline."""

    table: Table
    test: Table | None
    design: Design
    models: dict[str, Candidate]
    predictions: dict[str, pd.DataFrame]  # of each model, split by person
    test_predictions: dict[str, pd.DataFrame]
    scores: dict[str, Scores]
    baselines: dict[str, Scores]
    permutation: PermutationResult | None
    shuffles_at_once: bool  # whether all permutations shared folds drawn without the diagnoses
    notices: dict[str, list[str]]  # for each model, pdlib's warnings about its steps
    participants: Entry
    confounding: Confounding | None
    column_auc: pd.DataFrame
    subgroups: list[Subgroup]
    calibration: Calibration
    external: External | None

    @property
    def headline(self) -> str:
        return next(iter(self.models))

    @property
    def unscored_models(self) -> list[str]:
        """The names of the models that give only labels, and so have no AUC or ROC curve."""
        return [name for name in self.models if not is_scored(self.predictions[name])]

    @property
    def headline_has_scores(self) -> bool:
        return self.headline not in self.unscored_models

    @property
    def people(self) -> dict[str, int]:
        return class_sizes(self.table.y, self.table.groups)

    @property
    def one_row_each(self) -> bool:
        return sum(self.people.values()) == len(self.table.y)

    @cached_property
    def results(self) -> Entry:
        """What results.json holds."""
        table = self.table
        return _plain(
            {
                "format": 1,
                "n_rows": len(table.y),
                "n_subjects": sum(self.people.values()),
                "features": list(table.X),
                "covariates": list(table.covariates),
                "left_out": table.left_out,
                "n_repeated_rows": table.n_repeats,
                "n_unlabelled_rows": table.n_unlabelled,
                "notes": table.notes,
                "headline": self.headline,
                "models": self.scores,
                "permutation": self.permutation,
                "participants": self.participants,
                "baselines": self.baselines,
                "confounding": self.confounding,
                "column_auc": self.column_auc,
                "subgroups": self.subgroups,
                "calibration": self.calibration,
                "external": self.external,
                **self.design._asdict(),
                "versions": versions(),
            }
        )


def versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


def _plain(value: Any) -> Any:
    """Plain Python values, with None for a number that is not defined."""
    match value:
        case Subgroup(covariate, group, people, scores):
            return {"covariate": covariate, "group": group, "people": people} | _plain(scores)
        case PermutationResult():
            fields = ("observed", "p_value", "smallest_p", "verdict")
            return _plain({"n": len(value.null)} | {name: getattr(value, name) for name in fields})
        case Confounding() | Calibration() | External():
            return _plain(value._asdict())
        case pd.DataFrame() if tuple(value.index) == METRICS:
            limits = {"intervals": value[["low", "high"]].T.to_dict("list")}
            tests = {"p_values": value["p_value"]} if "p_value" in value else {}
            return _plain(value["estimate"].to_dict() | limits | tests)
        case pd.DataFrame():
            return _plain(value.to_dict("records"))
        case dict() | pd.Series():
            return {key: _plain(each) for key, each in value.items()}
        case list():
            return [_plain(each) for each in value]
        case float() | np.floating():
            return round(float(value), DIGITS) if np.isfinite(value) else None
    return int(value) if isinstance(value, np.integer) else value
