"""The folder that the workflow uploads, built by the workflow's own command in a copy."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from pypdf import PdfReader

from pdlib._support.output import OutputFolder
from pdlib.book.chapters import PARTS

pytestmark = [pytest.mark.slow, pytest.mark.cost(90), pytest.mark.usefixtures("browser")]


@pytest.fixture(scope="module")
def uploaded(root, tmp_path_factory):
    workflow = yaml.safe_load((root / ".github/workflows/book.yml").read_text())
    steps = workflow["jobs"]["test"]["steps"]
    build, upload = (step for step in steps if step.get("if") == "matrix.site")
    copy = tmp_path_factory.mktemp("checkout")
    for part in (*PARTS, "Makefile"):
        (shutil.copytree if (root / part).is_dir() else shutil.copy)(root / part, copy / part)
    installed = ["--assume-old=install", f"BIN={Path(sys.executable).parent}"]
    subprocess.run([*shlex.split(build["run"]), *installed], cwd=copy, check=True)
    return copy / upload["with"]["path"]


@pytest.fixture(scope="module")
def download(uploaded, serve):
    """Follows a page's link. As on GitHub Pages, the site lies below the server's root."""
    site = f"{serve(uploaded.parent)}{uploaded.name}/"

    def follow(page, ending):
        with urlopen(site + page) as response:
            link = BeautifulSoup(response, "html.parser").select_one(f'a[href$="{ending}"]')
        target = urljoin(site + page, link["href"])
        assert target.startswith(site)
        with urlopen(target) as response:
            return response.read()

    return follow


def test_a_downloaded_notebook_is_the_stored_one(download, root):
    notebook = download("chapters/ma2014/results.html", ".ipynb").decode()
    assert nbformat.reads(notebook, 4) == nbformat.read(root / "chapters/ma2014/results.ipynb", 4)


def test_the_downloaded_results_are_the_stored_ones(download, root):
    stored = (root / "chapters/results.csv").read_bytes()
    assert download("chapters/index.html", "results.csv") == stored


def titles(outline):
    for entry in outline:
        yield from titles(entry) if isinstance(entry, list) else [entry.title]


def test_the_downloaded_pdf_has_a_bookmark_for_each_chapter_that_names_it_once(download):
    bookmarks = list(titles(PdfReader(io.BytesIO(download("chapters/index.html", ".pdf"))).outline))
    assert {"The data", "The ladder", "Glossary"} <= set(bookmarks)
    assert [title for title in bookmarks if re.fullmatch(r"(.+)\s*\1", title)] == []


def test_a_later_run_may_replace_the_front_page_that_links_to_the_pdf(uploaded):
    assert "html/chapters/index.html" in OutputFolder(uploaded.parent, "reproduce").own_files()
