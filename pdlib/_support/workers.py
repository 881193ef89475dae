"""Run tasks through joblib, with results that do not depend on the backend or the workers."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import LokyBackend, get_active_backend
from sklearn import config_context, get_config
from tqdm import tqdm

from pdlib._support.notices import Notice, gather_notices, notify, one_warning, warnings_as_notices
from pdlib._support.processes import ctrl_c_held_back, end_with
from pdlib._support.threads import one_thread

Result = TypeVar("Result")
Progress = Callable[[int, int], None]


def _run_task(task: Callable[[], Result], config: dict[str, Any]) -> tuple[Result, set[Notice]]:
    """Run a task on one thread with the caller's scikit-learn config. Return result and notices."""
    with one_thread(), config_context(**config), gather_notices() as notices, warnings_as_notices():
        return task(), notices


@one_warning()
@one_thread()  # tasks in other threads could not override a limit that the caller has set
def run_tasks(
    tasks: Sequence[Callable[[], Result]],
    n_jobs: int | None,
    progress: Progress | bool | None = None,
) -> list[Result]:
    """Call each task with one BLAS thread, so that n workers use n cores and round alike.

    `progress` is called with (done, total) after each task. True shows a bar instead.
    """
    config = get_config()  # it is thread-local, and joblib consumes `calls` in another thread
    # The data is bound into the callable. If it were an argument, Dask would scatter it to one
    # worker, and it would be lost if that worker died.
    calls = (delayed(partial(_run_task, task, config))() for task in tasks)
    results = []
    generator = _iter_results(calls, n_jobs)
    try:
        finished = generator
        if progress is True:
            finished = tqdm(generator, total=len(tasks), unit="task", leave=False)
        for result, notices in finished:
            notify(notices)
            results.append(result)
            if callable(progress):
                progress(len(results), len(tasks))
    except BaseException as error:
        generator.throw(error)  # so that joblib stops its workers, which never get Ctrl-C
        raise
    return results


def _iter_results(calls: Iterable[Any], n_jobs: int | None) -> Generator[Any, None, None]:
    """Yield each call's result. The multiprocessing backend yields only after the last call."""
    backend, _ = get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs, return_as=return_as, initializer=end_with, initargs=[os.getpid()])
    _start_processes(parallel)
    yield from parallel(calls)


def _start_processes(parallel: Parallel) -> None:
    """Start local worker processes while Ctrl-C is held back, so that they never receive it.

    joblib starts its workers only when the first task arrives, so this sends an empty task.
    """
    backend, _ = get_active_backend()
    if isinstance(backend, LokyBackend) and effective_n_jobs(parallel.n_jobs) > 1:
        with ctrl_c_held_back():
            list(parallel([delayed(int)()]))


@contextmanager
def dask_cluster(address: str) -> Iterator[Any]:
    """Send the evaluations in a ``with`` block to the Dask scheduler at `address`.

    It needs the ``dask`` extra here and pdlib on every worker. The data goes to the workers.
    """
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("A Dask cluster needs pdlib's dask extra: `.[dask]`.") from None
    with Client(address, timeout=10) as client, parallel_config(backend="dask", n_jobs=-1):
        yield client
