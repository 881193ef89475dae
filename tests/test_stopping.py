"""However a run is stopped, it leaves no kernel or worker behind."""

import os
import pty
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from pdlib._support.processes import ctrl_c_held_back
from pdlib._support.stopping import stop_like_ctrl_c
from pdlib._support.workers import run_tasks

pytestmark = pytest.mark.cost(10)

PROGRAM = """
import contextlib, fcntl, os, pathlib, sys, tempfile, termios, time
from pdlib._support.stopping import stop_like_ctrl_c

fcntl.ioctl(0, termios.TIOCSCTTY)
with contextlib.suppress(KeyboardInterrupt), stop_like_ctrl_c(), tempfile.TemporaryDirectory():
"""
WORK = {
    "kernel": """
    from nbformat.v4 import new_code_cell, new_notebook
    from pdlib._support.notebooks import execute
    cell = new_code_cell("import time; open('started', 'w').close(); time.sleep(100)")
    execute(new_notebook(cells=[cell]), "test", {}, pathlib.Path.cwd())
    """,
    "workers": """
    import functools, numpy
    from pdlib._support.workers import run_tasks
    def work(shared):
        open("started", "w").close()
        time.sleep(100)
    run_tasks([functools.partial(work, numpy.ones(10**6))] * 2, n_jobs=3)  # one stays idle
    """,
}


def wait_until(condition, seconds):
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(0.01)
    return condition()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def start(tmp_path):
    """Starts work in a terminal of its own, and gives the process and the terminal's window."""
    (temporary := tmp_path / "temporary").mkdir()
    variables = os.environ | dict.fromkeys(["TMPDIR", "JOBLIB_TEMP_FOLDER"], str(temporary))
    window, terminal = pty.openpty()
    processes = []

    def start(work, on_hangup=signal.SIG_DFL, output=terminal):
        def listen():  # under nohup or in the background, the child would inherit ignored signals
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, on_hangup)

        with open(terminal, "wb") as screen:
            process = psutil.Popen(
                [sys.executable, "-c", PROGRAM + WORK[work]],
                cwd=tmp_path,
                env=variables,
                stdin=screen,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=listen,
            )
        processes.append(process)
        return process, keyboard

    with open(window, "wb", buffering=0) as keyboard:
        yield start
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def family_of(process):
    return [process, *process.children(recursive=True)]


def all_end(family):
    return wait_until(lambda: all(map(has_ended, family)), 30)


@pytest.mark.parametrize("work", WORK)
def test_closing_the_terminal_leaves_nothing(work, start, tmp_path):
    process, window = start(work)
    assert wait_until((tmp_path / "started").exists, 120)
    family = family_of(process)
    assert len(family) > 1 and len(list(tmp_path.glob("temporary/*"))) > 1
    window.close()
    os.killpg(process.pid, signal.SIGHUP)  # as the shell does for each of its jobs
    assert all_end(family)
    assert list(tmp_path.glob("temporary/*")) == []


@pytest.mark.parametrize("work", WORK)
def test_no_process_outlives_kill_9(work, start, tmp_path):
    process, _ = start(work, on_hangup=signal.SIG_IGN)  # or the terminal would end the workers
    assert wait_until((tmp_path / "started").exists, 120)
    family = family_of(process)
    assert len(family) > 2
    process.kill()
    assert all_end(family)


def is_worker(process):
    with suppress(psutil.NoSuchProcess):
        return "--process-name" in process.cmdline()


@pytest.mark.parametrize("delay", [0, 0.1, 0.3, 1])
def test_ctrl_c_while_the_workers_start_stops_them_in_silence(delay, start, tmp_path):
    with open(tmp_path / "printed", "wb") as printed:
        process, window = start("workers", output=printed)
    assert wait_until(lambda: any(map(is_worker, process.children())), 120)
    time.sleep(delay)
    family = family_of(process)
    window.write(b"\x03")
    assert all_end(family)
    assert (tmp_path / "printed").read_text() == ""


def test_a_ctrl_c_that_was_held_back_arrives_afterwards():
    before, reached = signal.signal(signal.SIGINT, signal.default_int_handler), False
    try:
        with pytest.raises(KeyboardInterrupt), ctrl_c_held_back():
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.1)
            reached = True
        assert reached and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


def test_ctrl_c_between_two_results_ends_the_workers():
    def interrupt(done, total):
        workers.extend(filter(is_worker, psutil.Process().children()))
        raise KeyboardInterrupt

    workers = []
    with pytest.raises(KeyboardInterrupt) as _kept:  # as a notebook keeps the last traceback
        run_tasks([int, lambda: time.sleep(100)], 2, interrupt)
    assert len(workers) == 2 and all_end(workers)


def test_nohup_is_respected_and_handlers_are_put_back():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN), signal.getsignal(signal.SIGTERM)
    try:
        with stop_like_ctrl_c():
            assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        assert signal.getsignal(signal.SIGTERM) == before[1]
    finally:
        signal.signal(signal.SIGHUP, before[0])
