"""A deprecation fails the tests, in whichever process it is met."""

import warnings
from functools import partial

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from pdlib._support.errors import RunError
from pdlib._support.notebooks import execute
from pdlib._support.workers import run_tasks


@pytest.mark.parametrize("n_jobs", [1, 2], ids=["here", "in a worker"])
@pytest.mark.parametrize("kind", [DeprecationWarning, PendingDeprecationWarning, FutureWarning])
def test_a_deprecation_is_an_error(kind, n_jobs):
    with pytest.raises(kind, match="planted"):
        run_tasks([partial(warnings.warn, "planted", kind)], n_jobs)


@pytest.mark.slow
def test_so_it_is_in_a_library_that_a_notebook_calls(tmp_path):
    (tmp_path / "library.py").write_text("import warnings; warnings.warn('x', DeprecationWarning)")
    cell = new_code_cell("import sys; sys.path.append('.'); import library")
    with pytest.raises(RunError, match="DeprecationWarning: x"):
        execute(new_notebook(cells=[cell]), "test", {}, tmp_path)
