import errno
import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from pdlib._support.errors import InputError
from pdlib._support.output import OutputFolder, files_under

RESULTS_MIME = "application/json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "name": "python3"},
    "language_info": {"name": "python"},
}


def contents(folder):
    return {name: path.read_text() for name, path in files_under(folder).items() if name[0] != "."}


@pytest.fixture
def publish(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text)
        OutputFolder(tmp_path / "out", "test").publish({name: tmp_path / name for name in texts})

    return write


def test_only_own_files_are_replaced_or_removed(publish, tmp_path):
    out = tmp_path / "out"
    publish(a="1", b="1", edited="1")
    (out / "mine").write_text("mine")
    (out / "edited").write_text("mine")
    publish(a="2")
    assert contents(out) == {"a": "2", "mine": "mine", "edited": "mine"}
    for name in ("mine", "edited"):
        with pytest.raises(InputError, match=f"{name} is in the way"):
            publish(a="3", **{name: "3"})
    assert contents(out)["a"] == "2"


@pytest.mark.parametrize("moves_before_failing", range(6))
def test_an_interruption_undoes_everything(moves_before_failing, publish, tmp_path, monkeypatch):
    publish(a="1", b="1")
    replace, calls = Path.replace, iter(range(99))

    def interrupted(source, target):
        if next(calls) == moves_before_failing:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(a="2", c="2")
    assert contents(tmp_path / "out") == {"a": "1", "b": "1"}
    assert OutputFolder(tmp_path / "out", "test").own_files() == {"a", "b"}


@pytest.mark.parametrize("moves_before_dying", range(7))
def test_a_run_that_was_killed_does_not_block_the_next(
    moves_before_dying, publish, tmp_path, monkeypatch
):
    publish(a="1", b="1")
    out, replace, calls = tmp_path / "out", Path.replace, iter(range(99))

    def killed(source, target):
        if next(calls) == moves_before_dying:
            shutil.copytree(out, tmp_path / "as it was left")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", killed)
    publish(a="2", b="2", c="2")
    shutil.rmtree(out)
    (tmp_path / "as it was left").rename(out)
    publish(a="3", c="3")
    assert contents(out) == {"a": "3", "c": "3"}
    assert not [path for path in out.iterdir() if path.is_dir() or "pending" in path.name]


def test_a_format_1_listing_is_read_and_cannot_claim_files_outside(tmp_path):
    (tmp_path / "out").mkdir()
    for path in (tmp_path / "out" / "inside", tmp_path / "outside"):
        path.write_text("x")
    files = dict.fromkeys(["inside", "../outside"], hashlib.sha256(b"x").hexdigest())
    (tmp_path / "out" / ".pdlib-test.json").write_text(json.dumps({"format": 1, "files": files}))
    assert OutputFolder(tmp_path / "out", "test").own_files() == {"inside"}


def test_runs_that_overlap_leave_the_files_of_one(tmp_path, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (time.sleep(0.002), replace(*paths))[1])
    folder = OutputFolder(tmp_path / "out", "test")

    def run(number):
        (tmp_path / str(number)).write_text(str(number))
        folder.check("abc")
        folder.publish(dict.fromkeys("abc", tmp_path / str(number)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(12)))
    assert len(set(contents(folder.path).values())) == 1
    assert folder.own_files() == set("abc")


@pytest.mark.parametrize("closed", ["", "out", "out/tables"])
def test_an_unwritable_folder_is_refused_before_the_work(closed, tmp_path, monkeypatch):
    (tmp_path / closed).mkdir(parents=True, exist_ok=True)
    real_open = os.open

    def guarded_open(path, *arguments, **options):  # a folder's mode would not stop root
        if tmp_path / closed in (Path(path), Path(path).parent):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="Permission denied"):
        patch.setattr(os, "open", guarded_open)
        OutputFolder(tmp_path / "out", "test").check(["a", "tables/b"])


def test_the_check_makes_no_folder_and_sees_a_dead_link(tmp_path):
    OutputFolder(tmp_path / "new/out", "test").check(["a"])
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "link").symlink_to(tmp_path / "unplugged/disk")
    with pytest.raises(InputError, match="Cannot write"):
        OutputFolder(tmp_path / "link", "test").check(["a"])


@pytest.fixture
def report(tmp_path):
    results = {"format": 1, "gap": 0.0, "mcc": -0.0, "auc": 0.75, "features": ["é"]}
    cell = new_code_cell("x = 1", outputs=[new_output("display_data", {RESULTS_MIME: results})])
    notebook = new_notebook(cells=[cell], metadata=METADATA)
    (tmp_path / "report.ipynb").write_text(nbformat.writes(notebook), encoding="utf-8")
    (tmp_path / "results.json").write_text(json.dumps(results))
    folder = OutputFolder(tmp_path / "out", "audit")
    folder.publish(files_under(tmp_path))
    return folder


def save_as_jupyterlab_does(path, edit=lambda notebook: None):
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    notebook.metadata.language_info.version = "3.13.1"
    notebook.cells[0].outputs[0].data[RESULTS_MIME].update(gap=0, mcc=0)
    edit(notebook)
    nbformat.write(notebook, path)


def test_a_notebook_that_was_only_opened_is_replaced(report):
    save_as_jupyterlab_does(report.path / "report.ipynb")
    assert report.own_files() == {"report.ipynb", "results.json"}


def test_a_changed_notebook_of_release_0_1_0_is_kept_aside(report, tmp_path):
    listing = report.path / ".pdlib-audit.json"
    listing.write_text(json.dumps({"format": 1, "files": json.loads(listing.read_text())["files"]}))
    save_as_jupyterlab_does(report.path / "report.ipynb")
    saved = (report.path / "report.ipynb").read_bytes()
    report.check(["report.ipynb"])
    report.publish({"report.ipynb": tmp_path / "report.ipynb"})
    assert (report.path / "report.old1.ipynb").read_bytes() == saved
    assert report.own_files() == {"report.ipynb"}


EDITS = {
    "code": lambda notebook: notebook.cells[0].update(source="x = 2"),
    "a note": lambda notebook: notebook.cells.append(new_markdown_cell("Ask about S12.")),
    "a tag": lambda notebook: notebook.cells[0].metadata.update(tags=["mine"]),
    "metadata": lambda notebook: notebook.metadata.update(title="Mine"),
    "a result": lambda notebook: notebook.cells[0].outputs[0].data[RESULTS_MIME].update(auc=0.8),
}


@pytest.mark.parametrize("edit", [*EDITS, "no longer a notebook"])
def test_an_edited_notebook_is_never_replaced(edit, report, tmp_path):
    path = report.path / "report.ipynb"
    save_as_jupyterlab_does(path, EDITS[edit]) if edit in EDITS else path.write_text("[1]")
    edited = path.read_bytes()
    with pytest.raises(InputError, match="report.ipynb is in the way"):
        report.publish({"report.ipynb": tmp_path / "report.ipynb"})
    assert path.read_bytes() == edited
