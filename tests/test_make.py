"""`make` sets up the book on the Pythons that the README names, and never compiles unasked."""

import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
import yaml


@pytest.fixture
def named(root):
    """The minor versions of Python 3 that the README names."""
    first, last = re.search(
        r"Python 3\.(\d+) to 3\.(\d+)", (root / "README.md").read_text()
    ).groups()
    return range(int(first), int(last) + 1)


@pytest.fixture
def clone(root, tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(root / name, tmp_path)
    return tmp_path


def stand_in(path, minor):
    """A Python that claims to be 3.minor. It notes each module that it is asked to run."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!/bin/sh
        case $1 in
            -c) exec "{sys.executable}" -c "import sys; sys.version_info = (3, {minor}, 0); $2";;
            -m) echo $2 >> ran;;
        esac
        if [ "$2" = venv ]; then mkdir -p $3/bin && cp $0 $3/bin/python && touch $3/bin/pip; fi
    """)
    path.chmod(0o755)
    path.with_name("pip").touch()
    return path


def make(clone, *arguments, **variables):
    """Run make in a bare environment, so that an outer `make test` hands down no settings."""
    variables = {"PATH": os.environ["PATH"], **variables}
    command = ["make", *arguments]
    return subprocess.run(command, cwd=clone, env=variables, capture_output=True, text=True)


def test_each_python_of_the_readme_is_set_up(named, clone):
    for minor in named:
        python = stand_in(clone / "python", minor)
        assert make(clone, "install", f"PYTHON={python}", f"VENV=3.{minor}").returncode == 0
    assert (clone / "ran").read_text().split() == ["venv", "pip", "pip"] * len(named)


@pytest.mark.parametrize("path", ["python", ".venv/bin/python"], ids=["new", "left behind"])
def test_another_python_is_told_at_once_which_to_use(path, named, clone):
    for minor in (named[0] - 1, named[-1] + 1):
        done = make(clone, "book", f"PYTHON={stand_in(clone / path, minor)}")
        assert done.returncode != 0 and not (clone / "ran").exists()
        assert f"Python 3.{named[0]} to 3.{named[-1]}" in done.stderr
        assert f"make book PYTHON=python3.{named[-1]}" in done.stderr


def test_an_environment_keeps_its_python_when_the_pins_change(named, clone):
    stand_in(clone / ".venv/bin/python", named[-1])
    too_new = stand_in(clone / "python", named[-1] + 1)
    assert make(clone, "install", f"PYTHON={too_new}").returncode == 0
    assert (clone / "ran").read_text().split() == ["pip", "pip"]


def test_an_environment_that_got_no_pip_is_made_again(named, clone):
    """As on Debian and Ubuntu, until the package python3-venv is installed."""
    stand_in(clone / ".venv/bin/python", named[0]).with_name("pip").unlink()
    assert make(clone, "install", f"PYTHON={stand_in(clone / 'python', named[0])}").returncode == 0
    assert (clone / "ran").read_text().split() == ["venv", "pip", "pip"]


@pytest.mark.slow
def test_praat_is_compiled_only_when_asked_for(clone):
    lines = [line for line in (clone / "requirements.txt").open() if "praat" in line]
    (clone / "requirements.txt").write_text("".join(lines))
    source = clone / lines[-1].strip().replace("-", "_").replace("==", "-")
    source.mkdir()
    backend = '[build-system]\nrequires = []\nbuild-backend = "compiler"\nbackend-path = ["."]'
    (source / "pyproject.toml").write_text(backend)
    (source / "compiler.py").write_text(f"open({str(clone / 'compiling')!r}, 'w')")
    with tarfile.open(f"{source}.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    only_source = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(clone), "PYTHON": sys.executable}

    assert "`make praat` compiles it" in make(clone, "book", **only_source).stderr
    assert not (clone / "compiling").exists()
    make(clone, "praat", **only_source)
    assert (clone / "compiling").exists()


def test_the_oldest_and_the_newest_python_hold_back_publishing(named, root):
    jobs = yaml.safe_load((root / ".github/workflows/book.yml").read_text())["jobs"]
    runs = jobs[jobs["publish"]["needs"]]["strategy"]["matrix"]["include"]
    assert {run["python"] for run in runs} >= {f"3.{named[0]}", f"3.{named[-1]}"}
