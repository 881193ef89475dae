"""A paragraph for a paper, which states what this run did and nothing that it did not."""

from collections.abc import Iterable, Iterator
from importlib import import_module

from pdlib.audit.analysis.candidates import built_in
from pdlib.audit.analysis.findings import Findings, versions
from pdlib.audit.report.text import asserted_people, suspects
from pdlib.tables.cells import listing
from pdlib.tables.columns import is_text

KELMS = {"kelm", "scfw_kelm"}
TUNED = KELMS | {"elm", "svm", "knn", "logistic"}
SCALED = TUNED | {"ba_elm"}


def methods(findings: Findings) -> str:
    parts = _data, _models, _steps_as_written, _scores, _controls
    return " ".join(sentence for part in parts for sentence in part(findings))


def _joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _drawn(repeats: int) -> str:
    return "drawn once" if repeats == 1 else f"drawn {repeats} times"


def _data(findings: Findings) -> Iterator[str]:
    table, (positive, negative) = findings.table, findings.people.values()
    if table.measured_rate:
        praat = import_module("parselmouth").PRAAT_VERSION
        yield (
            "We measured up to 2 s from the middle of each sustained vowel, as SwiftF0 found it, "
            f"at {table.measured_rate} Hz. Pitch, jitter, shimmer, the harmonics-to-noise ratio, "
            "smoothed cepstral peak prominence and mel-frequency cepstral coefficients came from "
            f"Praat {praat}, through Parselmouth. Recurrence period density entropy, detrended "
            "fluctuation analysis and pitch period entropy came from pdlib."
        )
    yield (
        f"We analysed {len(table.y)} recordings of {positive + negative} people ({positive} "
        f"positive, {negative} negative) with {_counted(table.X.shape[1], 'feature')}."
    )
    lost = {
        "that repeated another": table.n_repeats,
        "without a diagnosis": table.n_unlabelled,
        "without measurements": table.n_unmeasured,
    }
    if causes := [f"{_counted(n, 'recording')} {cause}" for cause, n in lost.items() if n]:
        yield f"Before that, we left out {_joined(causes)}."
    if not table.covariates.empty:
        yield f"The covariates ({listing(table.covariates)}) were not features."
    yield from asserted_people(findings) + suspects(table)


def _models(findings: Findings) -> Iterator[str]:
    design, X = findings.design, findings.table.X
    lead, *others = findings.models.values()
    also = f"; we also scored {_joined(each.phrase for each in others)}" if others else ""
    yield f"The primary model was {lead.phrase}{also}."
    whole = "" if findings.one_row_each else ", with all of a person's recordings in one fold"
    yield (
        f"We used {design.n_folds}-fold cross-validation, {_drawn(design.repeats)} (seed "
        f"{design.seed}) and stratified by diagnosis{whole}."
    )
    kind = lead.kind if lead.built_in else ""
    steps = {
        "imputed missing values by their median": X.select_dtypes("number").isna().any(axis=None),
        "encoded the categories": any(is_text(X[name]) for name in X),
        "scaled the features": kind in SCALED,
    }
    if done := [step for step, was_done in steps.items() if was_done]:
        yield f"From its training folds alone, the primary model {_joined(done)}."
    if kind == "majority":
        return
    if kind:
        balanced = "centring the targets" if kind in KELMS else "their weights"
        yield f"Each person weighed the same in training, with classes balanced by {balanced}."
    if kind in TUNED:
        yield "It took the settings that parted the classes by the most SDs in inner folds."
    yield (
        "Its threshold lay halfway between the classes' 20% trimmed mean scores on held-out "
        "training people, which also calibrated its probabilities by Platt's method."
    )


def _steps_as_written(findings: Findings) -> Iterator[str]:
    for name, notices in findings.notices.items():
        yield from (f"In {findings.models[name].phrase}, {notice}" for notice in notices)


def _scores(findings: Findings) -> Iterator[str]:
    if not findings.one_row_each:
        basis = "the mean score of" if findings.headline_has_scores else "a majority vote of"
        yield f"Each person got one decision, from {basis} their recordings."
    yield "The primary outcome was the balanced accuracy for each person."
    yield "The area under the ROC curve (AUC) compared scores within a fold."
    yield (
        "The 95% intervals count people: Wilson's for shares, combined by MOVER for balanced "
        "accuracy, Newcombe's for AUC, and a paired t for differences. They were widened for "
        "cross-validation, and not adjusted for the number of comparisons."
    )
    yield "Calibration was measured by the Brier score and a calibration curve."


def _controls(findings: Findings) -> Iterator[str]:
    if test := findings.permutation:
        yield (
            "A permutation test repeated the cross-validation for "
            f"{_counted(len(test.null), 'shuffle')} of the diagnoses between people."
        )
        if findings.shuffles_at_once:
            yield (
                "For that test, the true and the shuffled diagnoses were scored on the same folds, "
                "which were drawn without regard to either."
            )
    if confounding := findings.confounding:
        alike = ", and with overlap weights that give both classes like covariates"
        yield (
            f"On the main folds we fitted {built_in(confounding.model).phrase} to the covariates, "
            "alone and with the features. We also scored the primary model in subgroups"
            f"{alike if confounding.auc_among_alike.people else ''}."
        )
    if not findings.one_row_each:
        yield (
            f"A split over recordings, {_drawn(findings.design.record_wise_repeats)} without "
            "regard to people, served only for comparison."
        )
    if external := findings.external:
        yield (
            "Each model was then fitted once to all these people, and scored on "
            f"{_counted(external.n_rows, 'recording')} of {external.n_subjects} others, with "
            "intervals that were not widened."
        )
    yield f"The software was {_joined(f'{name} {number}' for name, number in versions().items())}."
