"""Where the book is, and what each of its notebooks declares."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode

from pdlib._support.errors import InputError
from pdlib._support.notebooks import read_notebook

PARTS = ("_config.yml", "_toc.yml", "_static", "chapters")
PACKED = Path(__file__).resolve().parent / "packed"
START_SECONDS = 5  # what a chapter takes that only starts a kernel and draws
SHARED_FOLDER = "PDLIB_SHARED_FOLDER"  # a variable: where the chapters of one run share their work
UNCHECKED_TAG = "nbval-ignore-output"


@dataclass(frozen=True)
class Chapter:
    """A notebook of the book, named as in ``ma2014/results``."""

    name: str
    path: Path

    @cached_property
    def notebook(self) -> NotebookNode:
        return read_notebook(self.path)

    @property
    def settings(self) -> dict[str, Any]:
        """``needs``: cohorts to download. ``summary``: reads other chapters. ``cost``: seconds."""
        defaults = {"needs": [], "summary": False, "cost": START_SECONDS}
        return defaults | self.notebook.metadata.get("pdlib", {})

    @property
    def parameters(self) -> dict[str, Any]:
        values = {}
        for cell in self.notebook.cells:
            if {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", [])):
                for line in ast.parse(cell.source).body:
                    if isinstance(line, ast.Assign):
                        values[ast.unparse(line.targets[0])] = ast.literal_eval(line.value)
        return values


@dataclass(frozen=True)
class Book:
    root: Path

    @classmethod
    def find(cls) -> "Book":
        """The checkout that we stand in, else the one pdlib runs from, else the packed book."""
        for folder in (Path.cwd(), *Path.cwd().parents, PACKED.parents[2]):
            if (folder / "_toc.yml").is_file() and (folder / "pdlib" / "book").is_dir():
                return cls(folder)
        return cls(PACKED)

    @classmethod
    def around(cls, start: Path) -> "Book":
        for folder in (start, *start.parents):
            if (folder / "_toc.yml").is_file():
                return cls(folder)
        return cls.find()

    def chapters(self) -> list[Chapter]:
        """The notebooks, in reading order."""
        contents = yaml.safe_load((self.root / "_toc.yml").read_text(encoding="utf-8"))
        paths = {page: self.root / f"{page}.ipynb" for page in _pages(contents)}
        return [Chapter(p.removeprefix("chapters/"), f) for p, f in paths.items() if f.is_file()]

    def select(self, wanted: str) -> list[Chapter]:
        """The chapters that a name, a path or a part of the book stands for."""
        name = Path(wanted).as_posix().rpartition("chapters/")[2].removesuffix(".ipynb")
        chapters = self.chapters()
        found = [c for c in chapters if name == c.name or name in c.name.split("/")]
        if not found:
            names = ", ".join(chapter.name for chapter in chapters)
            raise InputError(f"There is no chapter {wanted!r}. The chapters are: {names}.")
        return found


def _pages(entry: Any) -> Iterator[str]:
    if isinstance(entry, dict):
        yield from (entry[key] for key in ("root", "file") if key in entry)
        entry = list(entry.values())
    if isinstance(entry, list):
        for child in entry:
            yield from _pages(child)


def checked_outputs(notebook: NotebookNode) -> dict[str, list[Any]]:
    """The outputs that hold numbers, by cell: all but pictures, warnings and exempt cells."""
    return {
        cell.id: [
            output.get("text")
            or {k: v for k, v in output.get("data", {}).items() if k != "image/png"}
            for output in cell.outputs
            if output.get("name") != "stderr"
        ]
        for cell in notebook.cells
        if cell.get("outputs") and UNCHECKED_TAG not in cell.metadata.get("tags", [])
    }
