"""The honest protocol: nested cross-validation by person, with intervals and controls."""

from pdlib._support.workers import dask_cluster
from pdlib.evaluation.comparison import compare
from pdlib.evaluation.formatting import format_comparison
from pdlib.evaluation.ladder import leak_ladder
from pdlib.evaluation.models.catalogue import MODELS, make_model
from pdlib.evaluation.models.model import Model
from pdlib.evaluation.plots import plot_comparison, plot_ladder
from pdlib.evaluation.protocol import evaluate, evaluate_external
from pdlib.evaluation.scores.calibration import brier_score, calibration_curve
from pdlib.evaluation.scores.covariates import auc_among_alike, column_aucs
from pdlib.evaluation.scores.differences import paired_difference
from pdlib.evaluation.scores.lines import by_person
from pdlib.evaluation.scores.metrics import METRICS, summarize
from pdlib.evaluation.scores.permutation import PermutationResult, permutation_test
from pdlib.evaluation.scores.roc import roc_curve, sensitivity_at
from pdlib.evaluation.splits import assign_folds, shuffle_between_people

__all__ = [
    "METRICS",
    "MODELS",
    "Model",
    "PermutationResult",
    "assign_folds",
    "auc_among_alike",
    "brier_score",
    "by_person",
    "calibration_curve",
    "column_aucs",
    "compare",
    "dask_cluster",
    "evaluate",
    "evaluate_external",
    "format_comparison",
    "leak_ladder",
    "make_model",
    "paired_difference",
    "permutation_test",
    "plot_comparison",
    "plot_ladder",
    "roc_curve",
    "sensitivity_at",
    "shuffle_between_people",
    "summarize",
]
