"""Wall time of the commands on every core, beside release 0.2.0 on the same machine."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import markdown
from pdlib.datasets import load_oxford
from pdlib.datasets.downloads import fetch_file
from pdlib.tables.sheet import MAX_CELLS, MAX_ROWS

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / "bin" / "python"
EARLIER = "c72f1a7"  # release 0.2.0
ONE_ROW_EACH = "--label status --one-row-per-subject"
COMMANDS = {  # and the exit code of each
    "--help": 0,
    "audit missing.csv --label status": 2,
    "audit oxford.csv --label status --subject name": 0,
    f"audit 2000_rows.csv {ONE_ROW_EACH}": 0,
}


def save_made_up_table(path: Path, n_rows: int, n_features: int) -> None:
    status = np.arange(n_rows) % 2
    values = np.random.default_rng(0).normal(size=(n_rows, n_features))
    values[:, :22] += 0.25 * status[:, None]
    pd.DataFrame(values.round(4)).add_prefix("x").assign(status=status).to_csv(path, index=False)


def run(command: str, folder: Path, code: Path = ROOT, exit_code: int = 0) -> tuple[float, int]:
    """The seconds that a command takes, and the most bytes that all its processes held."""
    start, peak = time.perf_counter(), 0
    arguments, variables = [str(PYTHON), "-m", "pdlib", *command.split()], {"PYTHONPATH": str(code)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(arguments, cwd=folder, env=os.environ | variables, **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    if process.returncode != exit_code:
        raise RuntimeError(f"`pdlib {command}` ended with code {process.returncode}.")
    return time.perf_counter() - start, peak


def against_the_last_release() -> str:
    oxford, rows = load_oxford(), []
    with TemporaryDirectory() as scratch:
        folder, earlier = Path(scratch), Path(scratch, "earlier")
        subprocess.run(["git", "clone", "-q", ROOT, earlier], check=True)
        subprocess.run(["git", "-C", earlier, "checkout", "-q", EARLIER], check=True)
        table = oxford.X.assign(status=oxford.y, name=oxford.groups)
        table.to_csv(folder / "oxford.csv", index=False)
        save_made_up_table(folder / "2000_rows.csv", 2000, 22)
        for command, exit_code in COMMANDS.items():
            then, now = (run(command, folder, code, exit_code)[0] for code in (earlier, ROOT))
            times = {"seconds": f"{now:.1f}", "in 0.2.0": f"{then:.1f}"}
            rows.append({"command": f"`pdlib {command}`", **times, "× faster": f"{then / now:.1f}"})
    return markdown(rows)


def whole_book() -> str:
    for cohort in ("istanbul", "naranjo", "iyer", "italian"):
        fetch_file(cohort)  # without it, chapters would be left out
    with TemporaryDirectory() as folder:
        return f"`pdlib reproduce` takes {run('reproduce', Path(folder))[0]:.0f} s."


def at_the_limits() -> str:
    n_columns = MAX_CELLS // MAX_ROWS
    with TemporaryDirectory() as folder:
        save_made_up_table(Path(folder, "largest.csv"), MAX_ROWS, n_columns - 1)
        seconds, peak = run(f"audit largest.csv {ONE_ROW_EACH}", Path(folder))
    return (
        f"With the defaults, {MAX_ROWS:,} rows × {n_columns:,} columns take {seconds / 60:.0f} "
        f"minutes and {peak / 1e9:.1f} GB."
    )
