"""Rules for the whole test run: the chapters, the doctests and tests/."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

os.environ["PDLIB_OFFLINE"] = "1"  # tests never contact the cohorts' hosts
for pool in ("OPENBLAS", "OMP"):
    os.environ.setdefault(f"{pool}_NUM_THREADS", "1")  # xdist already uses every core
os.environ["SCIPY_ARRAY_API"] = "1"  # or one of scikit-learn's estimator checks skips
if "PYTEST_XDIST_WORKER" not in os.environ:  # the workers' chapters share one run's vowels
    shared = TemporaryDirectory(prefix="pdlib-")
    os.environ["PDLIB_SHARED_FOLDER"] = shared.name

collect_ignore_glob = ["pdlib/__main__.py", "*/conftest.py"]
if os.name == "nt":  # these use make, or the terminals and signals of POSIX
    collect_ignore = [
        "tests/test_make.py",
        "tests/test_stopping.py",
        "tests/book/test_reproduce.py",
    ]


def pytest_configure(config):
    """A deprecation is also an error in the commands, workers and kernels that the tests start."""
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


@cache
def why_unavailable(cohort):
    from pdlib.datasets.downloads import DataUnavailableError, fetch_file

    try:
        fetch_file(cohort)
    except DataUnavailableError as error:
        return str(error)


def cost(item):
    mark = item.get_closest_marker("cost")
    return mark.args[0] if mark else 0


@pytest.hookimpl(tryfirst=True)  # before -m reads the markers
def pytest_collection_modifyitems(items):
    from pdlib.book.chapters import Book

    settings = {c.path: c.settings for c in Book(Path(__file__).resolve().parent).chapters()}
    for item in items:
        if item.path in settings:
            item.add_marker(pytest.mark.slow)
            item.add_marker(pytest.mark.cost(settings[item.path]["cost"]))
            for cohort in settings[item.path]["needs"]:
                item.add_marker(pytest.mark.needs(cohort))
        needs = [cohort for mark in item.iter_markers("needs") for cohort in mark.args]
        if "italian" in needs:  # its download needs a login
            item.add_marker(pytest.mark.sources)
        for reason in filter(None, map(why_unavailable, needs)):
            item.add_marker(pytest.mark.skip(reason))
    items.sort(key=cost, reverse=True)  # so that no worker is left with a long file at the end


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report
