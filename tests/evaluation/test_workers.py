import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from joblib import parallel_config
from sklearn import config_context, get_config
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from pdlib import ELMClassifier
from pdlib._support.workers import run_tasks
from pdlib.evaluation import (
    compare,
    dask_cluster,
    evaluate,
    leak_ladder,
    make_model,
    permutation_test,
)

pytestmark = pytest.mark.cost(65)


def study(oxford, progress=None, **settings):
    data = oxford.X, oxford.y, oxford.groups
    found = evaluate(
        make_model("ba_elm"), *data, repeats=4, probabilities=False, progress=progress, **settings
    )
    test = permutation_test(make_model("kelm"), *data, n_permutations=30, repeats=2, **settings)
    quick = {"repeats": 1, "progress": False, **settings}
    models = {"SVM": SVC(), "ELM": make_pipeline(MinMaxScaler(), ELMClassifier())}
    ladder = leak_ladder(models["ELM"], *data, grid={"elmclassifier__n_hidden": [5, 9]}, **quick)
    return found, pd.Series(test.null).to_frame(), ladder, compare(models, {"a": oxford}, **quick)


@pytest.fixture(scope="module")
def serial(oxford):
    return study(oxford)


@pytest.fixture
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        yield cluster


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_the_number_of_workers_changes_nothing(oxford, serial):
    assert_same(study(oxford, n_jobs=2), serial)


# Python 3.12 and 3.13 warn whenever this backend forks a process that has threads.
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")
def test_multiprocessing_backend_gives_serial_results(oxford, serial):
    with parallel_config(backend="multiprocessing"):
        assert_same(study(oxford, n_jobs=2), serial)


def test_a_task_gets_one_blas_thread():
    with threadpool_limits(2):
        (pools,) = run_tasks([threadpool_info], None)
    assert {pool["num_threads"] for pool in pools} == {1}


def blas_threads(pools):
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


def test_a_task_keeps_its_one_thread_when_an_earlier_task_ends_beside_it():
    first_started, second_started, first_ended = Event(), Event(), Event()

    def first():
        first_started.set()
        assert second_started.wait(30)

    def second():
        second_started.set()
        assert first_ended.wait(30)
        return threadpool_info()

    def set_limit(limit):  # in a thread that then ends, and so has no further say
        with ThreadPoolExecutor(1) as thread:
            thread.submit(threadpool_limits, limit, "blas").result()

    usual = max(blas_threads(threadpool_info()))
    set_limit(2)
    with ThreadPoolExecutor(2) as threads:
        threads.submit(run_tasks, [first], None).add_done_callback(lambda _: first_ended.set())
        assert first_started.wait(30)
        (during,) = threads.submit(run_tasks, [second], None).result()
    after = threadpool_info()
    set_limit(usual)
    assert (blas_threads(during), blas_threads(after)) == ({1}, {2})


def test_tasks_in_threads_get_one_blas_thread():
    with threadpool_limits(2), parallel_config(backend="threading"):
        found = run_tasks([threadpool_info] * 20, 2)
        assert blas_threads(threadpool_info()) == {2}
    assert all(blas_threads(pools) == {1} for pools in found)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_run_tasks_passes_sklearn_config_to_lazily_dispatched_tasks(backend):
    task_count = 50  # joblib dispatches only the first few from the calling thread
    with (
        config_context(transform_output="pandas", enable_metadata_routing=True),
        parallel_config(backend=backend),
    ):
        assert run_tasks([get_config] * task_count, 2) == [get_config()] * task_count


@pytest.mark.slow
def test_dask_gives_the_same_results_on_both_workers(oxford, serial, cluster):
    with dask_cluster(cluster.scheduler_address) as client:
        assert_same(study(oxford), serial)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [count > 0 for count in executed.values()] == [True, True]


@pytest.mark.slow
def test_a_worker_killed_part_way_changes_nothing(oxford, serial, cluster):
    with dask_cluster(cluster.scheduler_address) as client:
        victim = psutil.Process(min(client.run(os.getpid).values()))
        assert_same(study(oxford, lambda done, total: done == 2 and victim.kill()), serial)
    assert not victim.is_running()


@pytest.mark.slow
def test_the_audit_runs_on_a_scheduler(oxford, cluster, tmp_path):
    oxford.X.assign(status=oxford.y, who=oxford.groups).to_csv(tmp_path / "t.csv", index=False)
    command = [sys.executable, "-m", "pdlib", "audit", "t.csv", "--label", "status"]
    command += ["--subject", "who", "--models", "kelm", "--permutations", "9"]
    for out, *options in [["here"], ["there", "--scheduler", cluster.scheduler_address]]:
        subprocess.run([*command, "--out", out, *options], cwd=tmp_path, check=True)
    here, there = (json.loads(p.read_text()) for p in tmp_path.glob("*/results.json"))
    assert here == there
    assert cluster.scheduler.n_tasks > 0
