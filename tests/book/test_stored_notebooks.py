"""nbval and jupyter-book pass some stale or broken notebooks in silence. These tests do not."""

import base64
import re
import subprocess
import sys
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from ipykernel.ipkernel import IPythonKernel
from nbformat.v4 import new_output

from pdlib._support.checksum import seal
from pdlib._support.notebooks import KERNELSPEC
from pdlib.book.chapters import UNCHECKED_TAG, Book
from pdlib.book.lab import attach_captions, is_caption

BOOK = Book(Path(__file__).resolve().parents[2])
CHAPTERS = {chapter.name: chapter for chapter in BOOK.chapters()}
LOOSENING = re.compile(r"nbval|raises.exception|skip.execution", re.IGNORECASE)
TRUNCATED = re.compile(r"rows [x×] \d+ columns|(?m:^\.\.+\s)|, \.\.\.,|<td>\.\.\.</td>|Length: \d+")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def faults(notebook):
    cells = code_cells(notebook)
    if [cell.execution_count for cell in cells] != list(range(1, len(cells) + 1)):
        yield "not executed from top to bottom"
    captioned = {cell.id for cell, after in pairwise(notebook.cells) if is_caption(after)}
    for cell in cells:
        tags = set(cell.metadata.get("tags", [])) - {UNCHECKED_TAG}
        if LOOSENING.search(" ".join(tags) + cell.source):
            yield "exempt from nbval"
        if "papermill" in cell.metadata or "injected-parameters" in tags:
            yield "papermill's leftovers"
        for output in cell.outputs:
            data = output.get("data", {})
            if output.output_type in ("error", "stream"):
                yield "an error, a warning or a print"
            if TRUNCATED.search(data.get("text/plain", "") + data.get("text/html", "")):
                yield "rows hidden by truncation"
            if "image/png" in data:
                stored_seal = output.metadata.get("pdlib", {}).get("seal")
                if stored_seal != seal(data["image/png"], data["text/plain"]):
                    yield "a picture that nbval does not check"
                alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt")
                if not alt or cell.id not in captioned:
                    yield "no caption or alt text"


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_stored_chapter_is_sound(name):
    nbformat.validate(CHAPTERS[name].notebook)
    assert list(faults(CHAPTERS[name].notebook)) == []


def test_every_notebook_is_in_the_book_and_only_times_and_versions_go_unchecked():
    stored = {path for path in BOOK.root.glob("chapters/**/*.ipynb") if "/." not in str(path)}
    assert stored <= {chapter.path for chapter in CHAPTERS.values()}
    unchecked = [
        name
        for name, chapter in CHAPTERS.items()
        for cell in chapter.notebook.cells
        if UNCHECKED_TAG in cell.metadata.get("tags", [])
    ]
    assert unchecked == ["ma2014/classifiers", "appendix/versions"]


def test_a_figure_whose_caption_jupyterlab_cannot_show_is_a_fault():
    notebook = deepcopy(CHAPTERS["foundations/elm"].notebook)
    attach_captions(notebook)
    assert set(faults(notebook)) == {"no caption or alt text"}


@pytest.mark.parametrize("name", CHAPTERS)
def test_opening_a_chapter_in_jupyterlab_has_nothing_to_add(name):
    metadata = CHAPTERS[name].notebook.metadata
    assert metadata.kernelspec == KERNELSPEC
    assert metadata.language_info.keys() == IPythonKernel.language_info.keys()


def test_nbval_is_strict(pytestconfig):
    assert pytestconfig.option.nbval
    assert not pytestconfig.option.nbval_lax
    assert not pytestconfig.option.nbval_sanitize_with


BLANK = base64.b64encode(b"another picture").decode()
HIDDEN = {"text/plain": "    a\n0   1\n..  ..\n\n[195 rows x 1 columns]"}
DAMAGE = {
    "not executed": lambda cell: cell.update(execution_count=None, outputs=[]),
    "exempt": lambda cell: cell.metadata.update(tags=["nbval-skip"]),
    "an error": lambda cell: cell.outputs.append(
        new_output("error", ename="E", evalue="", traceback=[])
    ),
    "rows hidden": lambda cell: cell.outputs.append(new_output("display_data", HIDDEN)),
    "a picture": lambda cell: cell.outputs[0].data.update({"image/png": BLANK}),
    "no caption": lambda cell: cell.metadata.pop("mystnb"),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_each_guard_can_fail(fault):
    notebook = deepcopy(CHAPTERS["foundations/elm"].notebook)
    DAMAGE[fault](next(cell for cell in notebook.cells if "mystnb" in cell.metadata))
    (found,) = faults(notebook)
    assert found.startswith(fault)


@pytest.mark.slow
def test_a_changed_digit_in_a_stored_table_fails_nbval(tmp_path):
    notebook = deepcopy(CHAPTERS["foundations/data"].notebook)
    outputs = (output["data"] for cell in code_cells(notebook) for output in cell.outputs)
    table = next(data for data in outputs if "| 147 |" in data.get("text/markdown", ""))
    table["text/markdown"] = table["text/markdown"].replace("| 147 |", "| 148 |", 1)
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "-c", BOOK.root / "pyproject.toml", "changed.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"1 failed, {len(code_cells(notebook)) - 1} passed" in done.stdout
    assert "| 148 |" in done.stdout
