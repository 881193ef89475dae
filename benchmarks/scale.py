"""Time and peak memory as the rows grow. Each measurement has a process of its own."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.preprocessing import minmax_scale

import pdlib
from benchmarks.timing import markdown
from pdlib.datasets import load_oxford
from pdlib.evaluation.models.catalogue import tuned_kelm

SIZES = (195, 1950, 9750)
JOBS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "subtractive clustering": lambda X, y: pdlib.subtractive_clustering(X),
    "SCFW": lambda X, y: pdlib.SCFWTransformer().fit_transform(X),
    "ELM, 500 nodes": lambda X, y: pdlib.ELMClassifier(500, random_state=0).fit(X, y).predict(X),
    "BA-ELM": lambda X, y: pdlib.BatELMClassifier(random_state=0).fit(X, y).predict(X),
    "KELM": lambda X, y: pdlib.KELMClassifier().fit(X, y).predict(X),
    "KELM, one gamma, 8 Cs, 5 folds": lambda X, y: tuned_kelm(gammas=[1]).fit(X, y).predict(X),
    "nothing (Python and the data)": lambda X, y: None,
}


def measure(job: str, n_rows: int) -> str:
    """On Oxford's rows, repeated with a little noise."""
    oxford, rows = load_oxford(), np.arange(n_rows) % 195
    X = minmax_scale(oxford.X)[rows] + np.random.default_rng(0).normal(0, 0.02, (n_rows, 22))
    start = time.perf_counter()
    JOBS[job](X, oxford.y[rows])
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return f"{seconds:.{3 if seconds < 1 else 1}f} s, {megabytes:,.0f} MB"


def _in_new_process(job: str, n_rows: int) -> str:
    command = [sys.executable, "-m", "benchmarks.scale", job, str(n_rows)]
    return subprocess.check_output(command, text=True).strip()


def growth() -> str:
    rows = [{"job": j} | {f"{n:,} rows": _in_new_process(j, n) for n in SIZES} for j in JOBS]
    return f"{markdown(rows)}\n\nKELM on 10,000 rows: {_in_new_process('KELM', 10_000)}."


if __name__ == "__main__":
    print(measure(sys.argv[1], int(sys.argv[2])))
