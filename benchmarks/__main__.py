"""Print the figures of the manual's performance page, and write them to the file it includes."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

from cpuinfo import get_cpu_info
from threadpoolctl import threadpool_info

from benchmarks import scale, voice

PAGE = Path(__file__).resolve().parents[1] / "chapters" / "manual" / "benchmark_results.md"
PACKAGES = ["numpy", "scikit-learn", "himalaya", "niapy", "intelelm", "hpelm", "scikit-elm"]
PACKAGES += ["praat-parselmouth", "pyrpde"]


def machine() -> str:
    processor = get_cpu_info().get("brand_raw", platform.machine())
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = max(pools, key=lambda pool: "numpy" in pool["filepath"])  # SciPy brings its own
    return (
        f"Measured on {os.cpu_count()} {processor} cores under {platform.system()}, with "
        f"{blas['internal_api']} {blas['version']} ({blas.get('architecture')} kernels), Python "
        f"{platform.python_version()}, {', '.join(f'{p} {version(p)}' for p in PACKAGES)}."
    )


def main() -> None:
    # A child starts with its parent's peak memory, so measure that before the peers load.
    growth, growth_of_vowels = scale.growth(), voice.growth()
    from benchmarks import commands, elms, experiments, grid

    sections = {
        "The commands, on every core": commands.against_the_last_release,
        "The whole book, with its site": commands.whole_book,
        "An audit at the limits": commands.at_the_limits,
        "KELM: the 31 × 31 grid, 10 folds, Oxford": grid.against_peers,
        "A permutation test of nested KELM: 199 shuffles, 20 repeats, Oxford": grid.permutations,
        "The ladder and the comparison: 2 repeats, Oxford": experiments.against_plain_scikit_learn,
        "BA-ELM: 20 bats, 100 iterations, 12 nodes, 156 rows": elms.bat_elm,
        "BA-ELM: the same on Istanbul, 604 rows × 752 features": elms.bat_elm_istanbul,
        "ELM: fit and predict, 100,000 × 50, 500 nodes": elms.large_elm,
        "Time and peak memory at 1, 10 and 50 times Oxford's rows": lambda: growth,
        "Measuring the Iyer folder on one core": voice.against_plain_script,
        "Measuring vowels through joblib and Dask": voice.workers,
        "Measuring vowels: time and peak memory": lambda: growth_of_vowels,
    }
    parts = [machine()]
    for title, measure in sections.items():
        parts.append(f"### {title}\n\n{measure()}")
        print(parts[-1], end="\n\n", flush=True)
    PAGE.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
