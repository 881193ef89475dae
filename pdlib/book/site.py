"""Build the site. This module is also the book's Sphinx extension."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import nbformat

from pdlib._support.errors import RunError
from pdlib._support.notebooks import python_command
from pdlib._support.output import OutputFolder, files_under
from pdlib.book.chapters import Book
from pdlib.book.collect import CSV
from pdlib.book.glossary import link_terms
from pdlib.book.lab import attach_captions
from pdlib.book.search import SearchWithNumbers, index_items


def build_site(book: Book, output: Path) -> Path:
    """Build from the stored outputs, with warnings as errors, and return the site's folder."""
    command = [*python_command("from jupyter_book.cli.main import main; main()"), "build"]
    command += [str(book.root), "--path-output", str(output), "-W", "-n", "--keep-going", "-q"]
    environment = os.environ | {"NO_COLOR": "1", "PYTHONUTF8": "1"}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        raise RunError(
            f"The site did not build:\n{done.stderr.partition('Traceback')[0] or done.stderr}"
        )
    return output / "_build" / "html"


def _include_only_toc_files(app: Any, config: Any) -> None:
    """Build only the pages that _toc.yml lists.

    Jupyter Book's ``only_build_toc_files`` fails if the book's path holds a glob character.
    """
    config.include_patterns = [f"{page}.*" for page in config.external_site_map]


def _drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Remove Thebe's unused script. Jupyter Book adds it twice, an error on every page."""
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}"]


def _caption_figures(app: Any, page: str, source: list[str]) -> None:
    if str(app.env.doc2path(page)).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], as_version=4)
        attach_captions(notebook)
        source[0] = nbformat.writes(notebook)


def _ask_doi_registry(app: Any, address: str) -> str:
    """Publishers turn link checkers away, so check that a DOI exists and do not follow it."""
    return address.replace("https://doi.org/", "https://doi.org/api/handles/")


def _skip_routing(app: Any, kind: str, name: str, *others: Any) -> bool | None:
    """Hide scikit-learn's generated ``set_*_request`` methods, whose links would be dead."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def setup(app: Any) -> dict[str, bool]:
    """Register the hooks, and list the files built so that `pdlib reproduce` may replace them."""
    site = Path(app.outdir)
    folder = OutputFolder(site.parent, "reproduce")

    def stamps() -> set[tuple[str, int]]:
        return {(f"{site.name}/{n}", p.stat().st_ctime_ns) for n, p in files_under(site).items()}

    before, own = stamps(), folder.own_files()

    def finish(app: Any, error: Exception | None) -> None:
        if app.builder.format != "html":
            return
        if error is None:
            shutil.copyfile(Path(app.srcdir, CSV), site / "results.csv")
        written = own | {name for name, _ in stamps() - before}
        folder.claim(name for name in written if (folder.path / name).is_file())

    app.add_search_language(SearchWithNumbers)
    app.connect("config-inited", _include_only_toc_files, priority=999)  # after the ToC is read
    app.connect("autodoc-skip-member", _skip_routing)
    app.connect("linkcheck-process-uri", _ask_doi_registry)
    app.connect("source-read", _caption_figures)
    app.connect("doctree-resolved", link_terms)
    app.connect("doctree-resolved", index_items)
    app.connect("build-finished", finish, priority=999)
    app.connect("html-page-context", _drop_thebe, priority=999)
    return {"parallel_read_safe": True}
