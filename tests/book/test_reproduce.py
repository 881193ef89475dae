"""`pdlib reproduce` on a small book with the real configuration."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pypdf import PdfReader

from pdlib._support.output import files_under
from pdlib.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.cost(60)]

COMMAND = [sys.executable, "-P", "-m", "pdlib", "reproduce"]
DIRECTORY_NAME = "book [v2]"  # also a glob pattern, which does not match itself
DEFAULTS = "seed = 0\nradius = 0.5\nn_folds = 10"
SOURCE = """
import os, pathlib, sys, time
assert sys.prefix == os.environ["EXPECTED_PREFIX"]
if os.environ.get("TROUBLE") == "error":
    raise ValueError("planted")
if os.environ.get("FILE_TO_EDIT"):
    with open(os.environ["FILE_TO_EDIT"], "a") as file:
        file.write(" ")
if os.environ.get("TROUBLE"):
    pathlib.Path(os.environ["TROUBLE"]).write_text(str(os.getpid()))
    time.sleep(100)
1000 + seed + radius
"""


def write_chapter(path, text, source, **settings):
    cells = [new_markdown_cell(text), new_code_cell(DEFAULTS), new_code_cell(source.strip())]
    cells[1].metadata.tags = ["parameters"]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    language = {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"}
    metadata = {"kernelspec": kernel, "language_info": language, "pdlib": settings}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), path)


def environment(folder, **variables):
    usual = {"EXPECTED_PREFIX": sys.prefix, "PDLIB_DATA": str(folder / "no data")}
    return os.environ | usual | {"JUPYTER_PATH": str(folder / "jupyter")} | variables


def reproduce(folder, *options, **variables):
    settings = {"cwd": folder, "env": environment(folder, **variables), "text": True}
    return subprocess.run([*COMMAND, *options], capture_output=True, **settings)


def snapshot(folder):
    return {name: path.read_bytes() for name, path in files_under(folder).items()}


@pytest.fixture(scope="module")
def built(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / DIRECTORY_NAME
    for part in ("chapters", "pdlib/book", "jupyter/kernels/python3"):
        (folder / part).mkdir(parents=True)
    foreign_kernel = {"argv": ["false"], "display_name": "Other", "language": "python"}
    (folder / "jupyter/kernels/python3/kernel.json").write_text(json.dumps(foreign_kernel))
    shutil.copy(root / "_config.yml", folder)
    shutil.copytree(root / "_static", folder / "_static")
    (folder / "_toc.yml").write_text(
        "format: jb-book\nroot: chapters/index\n"
        "parts:\n- caption: Part\n  chapters:\n  - file: chapters/remote\n"
    )
    write_chapter(folder / "chapters/index.ipynb", "# Front", SOURCE)
    write_chapter(folder / "chapters/remote.ipynb", "# Remote", "1 / 0", needs=["naranjo"])
    return folder, reproduce(folder, "--update")


@pytest.fixture
def book(built, tmp_path):
    return shutil.copytree(built[0], tmp_path / DIRECTORY_NAME)


def test_a_first_run_stores_outputs_and_keeps_a_chapter_that_lacks_its_cohort(built):
    folder, done = built
    assert done.returncode == 0, done.stderr
    assert str(folder / "_build/html/index.html") in done.stdout
    assert "at a time: under a minute left" in done.stdout
    assert "differ from the stored ones in: index" in done.stdout
    assert "remote keeps its stored outputs: the Naranjo cohort" in done.stdout
    assert "Naranjo cohort was not" in (folder / "_build/html/chapters/remote.html").read_text()
    assert '"1000.5"' in (folder / "chapters/index.ipynb").read_text()
    assert "Stored outputs" not in (folder / "chapters/remote.ipynb").read_text()


def test_a_second_run_is_identical_and_leaves_other_files(book):
    before = snapshot(book / "chapters")
    (book / "_build/html/mine.txt").write_text("mine")
    assert "equal the stored ones" in reproduce(book, "--update").stdout
    assert snapshot(book / "chapters") == before
    assert (book / "_build/html/mine.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("edited_name", "updated_name"),
    [("index.ipynb", "results.csv"), ("results.csv", "index.ipynb")],
)
def test_update_preserves_and_reports_file_edited_during_run(edited_name, updated_name, book):
    write_chapter(book / "chapters/index.ipynb", "# Front", SOURCE)  # without outputs
    (book / "chapters/results.csv").write_text("outdated")
    before = snapshot(book / "chapters")

    process = reproduce(book, "--update", FILE_TO_EDIT=str(book / "chapters" / edited_name))

    after = snapshot(book / "chapters")
    assert process.returncode == 1
    assert f"did not overwrite chapters/{edited_name}:" in process.stderr
    assert after[edited_name] == before[edited_name] + b" "
    assert after[updated_name] != before[updated_name]


def test_a_parameter_reaches_the_site_and_not_the_stored_notebook(book):
    before = snapshot(book / "chapters")
    options = ["-p", "seed", "234", "-p", "radius", "0.25", "--only", "index"]
    assert "differ" in reproduce(book, *options).stdout
    page = (book / "_build/html/chapters/index.html").read_text()
    assert "1234.25" in page and "A trial run" in page
    assert snapshot(book / "chapters") == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-p sead 1", "Unknown parameter 'sead'"),
        ("-p seed 1 --update", "no -p"),
        ("--only nowhere", "no chapter 'nowhere'"),
        ("--out theirs", "results.csv is in the way"),
    ],
)
def test_a_mistake_is_refused(options, message, book, monkeypatch, capsys):
    (book / "theirs").mkdir()
    (book / "theirs/results.csv").write_text("mine")
    monkeypatch.chdir(book)
    before, exit_code = snapshot(book), main(["reproduce", *options.split()])
    assert (exit_code, snapshot(book)) == (2, before)
    assert message in capsys.readouterr().err


def test_a_failing_cell_is_named_and_changes_nothing(book):
    before, done = snapshot(book), reproduce(book, "--update", TROUBLE="error")
    assert (done.returncode, snapshot(book)) == (1, before)
    assert "index failed in cell 3" in done.stderr
    assert "ValueError: planted" in done.stderr


def test_a_warning_of_the_site_fails_and_changes_nothing(book):
    write_chapter(book / "chapters/index.ipynb", "# Front\n\n[gone](gone.md)", "seed")
    before, done = snapshot(book), reproduce(book, "--update")
    assert (done.returncode, snapshot(book)) == (1, before)
    assert "gone" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_or_a_closed_terminal_stops_the_kernels_and_leaves_nothing(stop, book, tmp_path):
    before, started = snapshot(book), tmp_path / "pid"
    (temporary := tmp_path / "temporary").mkdir()
    variables = environment(book, TROUBLE=str(started), TMPDIR=str(temporary))
    # A test run in the background would pass on its deafness to the signal.
    listen = partial(signal.signal, stop, signal.SIG_DFL)
    command = [*COMMAND, "--update"]
    with subprocess.Popen(command, cwd=book, env=variables, preexec_fn=listen) as process:
        while process.poll() is None and not (started.exists() and started.read_text()):
            time.sleep(0.1)
        kernel = psutil.Process(int(started.read_text()))
        process.send_signal(stop)
        assert process.wait(30) == 130
    _, alive = psutil.wait_procs([kernel], timeout=3)
    assert all(survivor.status() == psutil.STATUS_ZOMBIE for survivor in alive)
    assert snapshot(book) == before
    assert list(temporary.iterdir()) == []


def test_make_html_builds_the_stored_outputs_in_a_checkout(book, root):
    shutil.rmtree(book / "_build")
    for stray in ("README.md", ".venv/README.md", "tests/README.md", "chapters/draft.md"):
        (book / stray).parent.mkdir(exist_ok=True)
        (book / stray).write_text("No title, and a [dead link](gone.md)")
    tools = f"BIN={Path(sys.executable).parent}"
    command = ["make", "-f", root / "Makefile", "--assume-old=install", "html", tools]
    subprocess.run(command, cwd=book, check=True)
    assert "1000.5" in (book / "_build/html/chapters/index.html").read_text()
    assert (book / "_build/html/results.csv").is_file()


@pytest.mark.usefixtures("browser")
def test_the_site_is_printed_as_a_pdf(book):
    subprocess.run([sys.executable, "-P", "-m", "pdlib.book.pdf"], cwd=book, check=True)
    pages = [page.extract_text() for page in PdfReader(book / "_build/book.pdf").pages]
    assert (book / "_build/html/book.pdf").read_bytes() == (book / "_build/book.pdf").read_bytes()
    assert pages[2].startswith("Remote") and re.search(r"Part\s+Remote\s*3", pages[1])


def test_the_pdf_command_gives_help(tmp_path):
    command = [sys.executable, "-P", "-m", "pdlib.book.pdf", "--help"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed.startswith("usage: python -m pdlib.book.pdf [-h] [FOLDER]")


def test_the_link_check_tells_a_dead_link_from_a_live_one(book):
    handler = partial(SimpleHTTPRequestHandler, directory=book)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}"
        text = f"# Front\n\n[here]({host}/_toc.yml) and [gone]({host}/gone)"
        write_chapter(book / "chapters/index.ipynb", text, "seed")
        program = Path(sys.executable).with_name("jupyter-book")
        builder = ["--builder", "custom", "--custom-builder", "linkcheck"]
        done = subprocess.run([program, "build", book, *builder])
        server.shutdown()
    (broken,) = (book / "_build/linkcheck/output.txt").read_text().splitlines()
    assert done.returncode == 1 and f"[broken] {host}/gone" in broken
