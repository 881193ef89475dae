"""Fit and score every model that an audit needs, with `pdlib.evaluation`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pdlib._support.errors import InputError
from pdlib._support.notices import Notice, one_warning, sentences_among
from pdlib._support.workers import Progress
from pdlib.audit.analysis import covariates
from pdlib.audit.analysis.candidates import Candidate, ModelChoice, built_in, line_up, requested
from pdlib.audit.analysis.findings import (
    Calibration,
    Confounding,
    Design,
    External,
    Findings,
    Scores,
)
from pdlib.audit.table import Table
from pdlib.evaluation import (
    PermutationResult,
    auc_among_alike,
    brier_score,
    calibration_curve,
    dask_cluster,
    evaluate,
    evaluate_external,
    paired_difference,
    permutation_test,
    sensitivity_at,
    summarize,
)
from pdlib.evaluation.models._labellings import labellings_share_work
from pdlib.evaluation.models.outputs import OutputError
from pdlib.evaluation.people import rows_of_people
from pdlib.evaluation.scores.covariates import NOBODY_ALIKE
from pdlib.evaluation.scores.intervals import Interval
from pdlib.evaluation.scores.roc import is_scored

REPEATS_UP_TO_ROWS = {300: 10, 1000: 5}  # the fewer the people, the more the draw of folds matters
# Only KELM scores all permutations at once. Any other headline model must rerun every repeat for
# each permutation, so it gets fewer of both.
SHUFFLES_AT_ONCE, SHUFFLES_ONE_BY_ONE, REPEATS_ONE_BY_ONE = 999, 39, 2
# The split over recordings is only a comparison, and more repeats would double the time.
MAX_LEAKY_REPEATS = 3


def check_options(models: ModelChoice | None, permutations: int | None, seed: int) -> None:
    requested(models)
    if permutations is not None and not 0 <= permutations <= 10_000:
        raise InputError("--permutations must be from 0 to 10,000.")
    if seed < 0:
        raise InputError("--seed must not be negative.")


@one_warning()
def analyse(
    table: Table,
    models: ModelChoice | None = (),
    permutations: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    *,
    test: Table | None = None,
    verbose: bool = False,
) -> Findings:
    """Cross-validate on `table`. Given a `test` table, also fit on `table` and score on `test`."""
    check_options(models, permutations, seed)
    sizes = covariates.class_sizes(table.y, table.groups)
    candidates = line_up(models, len(table.y), int(sizes["positive"] > sizes["negative"]))
    headline, lead = next(iter(candidates.items()))
    rows = rows_of_people(lead.inputs(table.X), table.y, table.groups)
    at_once = labellings_share_work(lead.model_for(table.X), rows)
    if permutations is None:
        permutations = SHUFFLES_AT_ONCE if at_once else SHUFFLES_ONE_BY_ONE
    repeats = next((n for rows, n in REPEATS_UP_TO_ROWS.items() if len(table.y) <= rows), 1)
    repeats = repeats if at_once else min(repeats, REPEATS_ONE_BY_ONE)
    design = Design(seed, min(5, *sizes.values()), repeats, min(repeats, MAX_LEAKY_REPEATS))
    run = _Run(table, design, jobs or -1, verbose)
    # The model for the covariates is a built-in one, since a user's may need the features' names.
    control = lead if lead.built_in else built_in("logistic")

    predictions, scores, confounding = {}, {}, None
    notices: dict[str, set[Notice]] = {}
    baselines: dict[str, Scores] = {}
    with dask_cluster(scheduler) if scheduler else nullcontext():
        for name, each in candidates.items():
            with _naming(name), one_warning() as notices[name]:
                predictions[name], scores[name] = run.score(each, table.X, each.title)
        if not table.covariates.empty:
            baselines, confounding = run.against_covariates(control, predictions[headline])
        permutation = run.shuffles(lead, permutations) if permutations else None
    elsewhere, external = run.external(candidates, control, test) if test else ({}, None)
    return Findings(
        table=table,
        test=test,
        design=design,
        models=candidates,
        predictions=predictions,
        test_predictions=elsewhere,
        scores=scores,
        baselines=baselines,
        permutation=permutation,
        shuffles_at_once=at_once,
        notices={name: sentences_among(own) for name, own in notices.items()},
        participants=covariates.participants(table),
        confounding=confounding,
        column_auc=covariates.columns_alone(table),
        subgroups=covariates.subgroups(table, predictions[headline]),
        calibration=_calibration(predictions[headline]),
        external=external,
    )


def dots(title: str) -> Progress:
    """Return a progress callback that prints the title, and then twenty dots as work gets done."""
    shown = -1

    def report(done: int, total: int) -> None:
        nonlocal shown
        start, due = f"{title:<49} " if shown < 0 else "", 20 * done // total
        print(start + "." * (due - max(shown, 0)), end="\n" * (done == total), flush=True)
        shown = due

    return report


@contextmanager
def _naming(model: str) -> Iterator[None]:
    try:
        yield
    except OutputError as error:
        raise InputError(f"models[{model!r}]: {error}") from None


def _both_units(predictions: pd.DataFrame) -> Scores:
    return {"subject_wise": summarize(predictions), "per_subject": summarize(predictions, "person")}


def _calibration(predictions: pd.DataFrame) -> Calibration:
    share = predictions.groupby("person")["y"].first().mean()
    strict = pd.Series(Interval()._asdict())
    if is_scored(predictions):
        # Silence the warning about too few people, since the report says so itself.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            strict = sensitivity_at(predictions, 0.9, "person")
    brier, curve = brier_score(predictions, "person"), calibration_curve(predictions, "person")
    return Calibration(brier, share * (1 - share), strict, curve)


@dataclass(frozen=True)
class _Run:
    """Evaluates models on one table, all with the same cross-validation design."""

    table: Table
    design: Design
    jobs: int
    verbose: bool

    def score(
        self, candidate: Candidate, X: pd.DataFrame, title: str
    ) -> tuple[pd.DataFrame, Scores]:
        """Return the predictions split by person, and scores split by person and by recording."""
        data = candidate.model_for(X), candidate.inputs(X), self.table.y, self.table.groups
        honest = leaky = evaluate(*data, **self._options(f"{title}, split by person"))
        if len(set(self.table.groups)) < len(X):
            options = self._options(f"{title}, split over recordings")
            options["repeats"] = self.design.record_wise_repeats
            leaky = evaluate(*data, split="recording", probabilities=False, **options)
        compared = {"record_wise": summarize(leaky), "gap": paired_difference(leaky, honest)}
        return honest, _both_units(honest) | compared

    def against_covariates(
        self, control: Candidate, voice: pd.DataFrame
    ) -> tuple[dict[str, Scores], Confounding]:
        known, baselines = self.table.covariates, {}
        alone, baselines["covariates"] = self.score(control, known, "Covariates alone")
        both, baselines["combined"] = self.score(control, self.table.X.join(known), "Both together")
        lead, added = (paired_difference(each, alone, "person") for each in (voice, both))
        alike = auc_among_alike(voice, known) if is_scored(voice) else NOBODY_ALIKE.copy()
        return baselines, Confounding(control.kind, lead, added, alike)

    def shuffles(self, lead: Candidate, count: int) -> PermutationResult:
        X = self.table.X
        data = lead.model_for(X), lead.inputs(X), self.table.y, self.table.groups
        options = self._options("Permutation test")
        return permutation_test(*data, unit="person", n_permutations=count, **options)

    def external(
        self, candidates: dict[str, Candidate], control: Candidate, test: Table
    ) -> tuple[dict[str, pd.DataFrame], External]:
        """Each model's predictions for the test table, and their scores."""

        def predict(candidate: Candidate, X: pd.DataFrame, X_test: pd.DataFrame) -> pd.DataFrame:
            first, second = (X, self.table.y, self.table.groups), (X_test, test.y, test.groups)
            # Either table may have missing values.
            model = candidate.model_for(pd.concat([X, X_test]))
            return evaluate_external(model, *first, *second, seed=self.design.seed)

        found = {name: predict(each, self.table.X, test.X) for name, each in candidates.items()}
        baselines = {}
        if not test.covariates.empty and test.covariates.notna().any().all():
            alone = predict(control, self.table.covariates, test.covariates)
            baselines["covariates"] = _both_units(alone)
        return found, External(
            n_rows=len(test.y),
            n_subjects=len(set(test.groups)),
            people=covariates.class_sizes(test.y, test.groups),
            models={name: _both_units(each) for name, each in found.items()},
            baselines=baselines,
            calibration=_calibration(next(iter(found.values()))),
        )

    def _options(self, title: str) -> dict[str, Any]:
        seed, n_folds, repeats, _ = self.design
        folds = {"seed": seed, "n_folds": n_folds, "repeats": repeats}
        return folds | {"n_jobs": self.jobs, "progress": dots(title) if self.verbose else None}
