"""The formula of "How many people?" against the test that it plans for."""

import numpy as np
import pandas as pd
import pytest

from pdlib.book.chapters import Book
from pdlib.evaluation import paired_difference, summarize


@pytest.fixture(scope="module")
def plan(root):
    (chapter,) = Book(root).select("beyond/advice")
    variables = {}
    exec(next(c.source for c in chapter.notebook.cells if "findable =" in c.source), variables)
    return variables


def lines(right):
    row = np.arange(len(right))
    predicted = np.where(right, row % 2, 1 - row % 2)
    place = {"repeat": 0, "fold": row % 5, "row": row, "person": row, "y": row % 2}
    return pd.DataFrame(place).assign(score=predicted - 0.5, predicted=predicted)


def test_the_width_is_that_of_summarize(plan):
    score = summarize(lines(np.arange(20) < 16)).loc["accuracy"]
    assert score["high"] - score["low"] == pytest.approx(plan["high"][0] - plan["low"][0])


@pytest.mark.slow
def test_the_findable_difference_is_found_about_four_times_in_five(plan):
    n, random = 200, np.random.default_rng(0)
    gain, differ = np.interp(n, plan["people"], plan["findable"]), plan["disagreement"]
    found = []
    for _ in range(150):
        kind = random.choice(3, n, p=[(differ + gain) / 2, (differ - gain) / 2, 1 - differ])
        difference = paired_difference(lines(kind != 1), lines(kind != 0), n_resamples=10)
        found.append(difference["low"]["accuracy"] > 0)
    assert 0.75 < np.mean(found) < 0.92
