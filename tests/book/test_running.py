"""The parameters that a run accepts, the time that it expects, and the record that it keeps."""

import json
import sys

import nbformat
import pytest
from jupyter_server.services.contents.filemanager import FileContentsManager
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from traitlets.config import Config

from pdlib._support.errors import InputError
from pdlib.book import reproduce
from pdlib.book.chapters import Book
from pdlib.book.clock import SITE_SECONDS, Clock
from pdlib.book.collect import CSV, as_csv, gather, record, recorded
from pdlib.book.parameters import checked_parameters
from pdlib.papers.results import as_output, estimate


def write_chapter(book, name, parameters, accuracy, needs=()):
    rows = [] if accuracy is None else [estimate(f"beyond.{name}", "", "accuracy", accuracy)]
    cell = new_code_cell(parameters, outputs=[new_output("display_data", as_output(rows))])
    cell.metadata.tags = ["parameters"]
    notebook = new_notebook(cells=[new_markdown_cell("## Table 1: it"), cell])
    notebook.metadata.pdlib = {"needs": list(needs)}
    nbformat.write(notebook, book.root / f"chapters/{name}.ipynb")


@pytest.fixture
def book(tmp_path):
    (tmp_path / "chapters").mkdir()
    (tmp_path / "_toc.yml").write_text("root: chapters/a\nchapters:\n- file: chapters/b\n")
    book = Book(tmp_path)
    write_chapter(book, "a", "seed = 0\nradius = 0.5\nn_folds = 10", 0.7)
    write_chapter(book, "b", "n_bats = 20", 0.8)
    record(book, book.chapters())
    return book


def test_parameters_take_the_kind_of_their_defaults(book):
    given = {"seed": "0", "radius": "1", "n_folds": "3", "n_bats": "1"}
    values = checked_parameters(given, book.chapters(), book.chapters())
    assert repr(values) == "{'seed': 0, 'radius': 1.0, 'n_folds': 3, 'n_bats': 1}"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        *(("radius", text, "above 0") for text in ("0", "-1", "nan", "inf", "0,25", "")),
        *(("seed", text, "whole number from 0") for text in ("-1", "1.5", "x", "9" * 20)),
        ("n_folds", "2", "whole number from 3"),
        ("n_bats", "5", "These do: b"),
        ("bats", "5", "The chapters take: n_bats, n_folds, radius, seed"),
    ],
)
def test_a_wrong_parameter_is_refused(name, text, message, book):
    with pytest.raises(InputError, match=message):
        checked_parameters({name: text}, book.chapters(), book.select("a"))


@pytest.mark.parametrize("trial", [0.99, None], ids=["other parameters", "cleared outputs"])
def test_a_trial_in_one_chapter_changes_no_recorded_figure(trial, book):
    write_chapter(book, "a", "seed = 1", trial)
    write_chapter(book, "b", "n_bats = 20", 0.85)
    record(book, book.select("b"))
    assert recorded(book)["replicated"].astype(float).to_dict() == {"beyond.a": 70, "beyond.b": 85}
    assert set(recorded(book)["anchor"]) == {"Table-1:-it"}


def test_without_the_audio_extra_a_chapter_on_sound_keeps_its_outputs(book, monkeypatch, capsys):
    write_chapter(book, "b", "seed = 0", 0.8, needs=["iyer"])
    monkeypatch.setattr(reproduce, "fetch_file", lambda cohort: None)
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    ran = []

    def stop_before_running(book, chapters, *others):
        ran.extend(chapter.name for chapter in chapters)
        raise KeyboardInterrupt

    monkeypatch.setattr(reproduce, "run_chapters", stop_before_running)
    monkeypatch.setattr(reproduce, "PARTS", ["_toc.yml", "chapters"])
    with pytest.raises(KeyboardInterrupt):
        reproduce.reproduce(book, book.root / "out", {})
    assert ran == ["a"]
    assert "b keeps its stored outputs: pdlib's extra `audio`" in capsys.readouterr().out


def test_the_books_record_is_what_its_chapters_hold(root):
    book = Book(root)
    assert recorded(book).equals(gather(book)), "Run `pdlib reproduce --update`."
    assert (root / CSV).read_text(encoding="utf-8") == as_csv(gather(book))


def test_the_time_left_follows_the_workers_and_the_machines_pace():
    now = 0
    clock = Clock({"long": 300, "middle": 100, "short": 50}, jobs=2, now=lambda: now)
    assert clock.seconds_left() == 300 + SITE_SECONDS
    clock.start("long")
    clock.start("middle")
    now = 200
    clock.stop("middle")  # twice its cost, so "long" needs 600 seconds in all
    assert clock.seconds_left() == 400 + 2 * SITE_SECONDS
    assert clock.time_left() == "about 7 min left"


def test_jupyterlab_saves_a_chapter_with_the_python_version_that_it_had(
    root, tmp_path, monkeypatch
):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))  # where it signs notebooks
    settings = Config(json.loads((root / "chapters/jupyterlab.json").read_text()))
    files = FileContentsManager(root_dir=str(tmp_path), config=settings)
    for version, text in (("3.11.7", "as stored"), ("3.13.1", "edited")):
        metadata = {"language_info": {"name": "python", "version": version}}
        notebook = new_notebook(cells=[new_markdown_cell(text)], metadata=metadata)
        files.save({"type": "notebook", "content": notebook}, "a.ipynb")
    saved = nbformat.read(tmp_path / "a.ipynb", as_version=4)
    assert (saved.metadata.language_info.version, saved.cells[0].source) == ("3.11.7", "edited")
