"""A near copy of the label is no feature. Luck and good measurements stay features."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from pdlib.audit import InputError
from pdlib.audit.table import read_table
from pdlib.audit.table.leakage import separating_columns

LEAKS = {
    "a stage": lambda y, random: y * random.integers(1, 5, len(y)),
    "a score": lambda y, random: random.uniform(0, 6, len(y)) + y * random.uniform(9, 50, len(y)),
    "a code in the middle": lambda y, random: np.where(y, random.choice([1, 3], len(y)), 2),
    "for patients only": lambda y, random: np.where(y, random.normal(size=len(y)), np.nan),
    "with gaps": lambda y, r: np.where(r.random(len(y)) < 0.2, np.nan, y + r.random(len(y))),
    "years of disease": lambda y, random: y * random.uniform(0.5, 12, len(y)),
}


def features(table, **options):
    """None where the column z stops the run."""
    with suppress(InputError):
        return list(read_table(table, "status", "name", **options).X)
    with pytest.raises(InputError, match="'z' alone separates.*--covariate.*--keep"):
        read_table(table, "status", "name", **options)


@pytest.mark.parametrize("odd", [[], [0], [31], [0, 31, 90, 170]])
@pytest.mark.parametrize("kind", LEAKS)
def test_odd_cells_hide_nothing(kind, odd, oxford):
    y = oxford.y ^ np.isin(np.arange(195), odd)
    table = oxford.X.assign(status=oxford.y, name=oxford.groups)
    table["z"] = LEAKS[kind](y, np.random.default_rng(0))
    if kind == "with gaps" and len(odd) > 1:  # a measurement could do that, so it is only named
        assert read_table(table, "status", "name").suspects == ["z"]
    else:
        assert features(table) in (None, list(oxford.X))


def test_nor_does_an_odd_person_in_a_score_of_whole_numbers(oxford):
    y = oxford.y | (oxford.groups == oxford.groups[oxford.y == 0][0])
    score = LEAKS["a score"](y, np.random.default_rng(0)).round()
    table = oxford.X.assign(status=oxford.y, name=oxford.groups, z=score)
    assert features(table) is None
    assert read_table(table, "status", "name", keep=["z"]).suspects == ["z"]


@pytest.mark.parametrize("n_each", [3, 5, 12])
@pytest.mark.parametrize("kind", ["a stage", "for patients only", "years of disease"])
def test_nor_does_a_small_cohort(kind, n_each):
    random, y = np.random.default_rng(0), np.repeat([0, 1], n_each)
    table = pd.DataFrame(random.normal(size=(len(y), 3)), columns=list("abc"))
    table = table.assign(status=y, name=range(len(y)), z=LEAKS[kind](y, random))
    with pytest.raises(InputError, match=r"clinical columns \('z'\)"):
        read_table(table, "status", "name", one_row_per_subject=True)


def test_wdbc_has_strong_measurements_and_runs():
    table = load_breast_cancer(as_frame=True).frame
    found = read_table(table, "target", one_row_per_subject=True)
    assert (found.X.shape, found.suspects) == ((569, 30), [])


@pytest.mark.parametrize("shift", [0, 2, 2.9])  # the last is an AUC of 0.98
@pytest.mark.parametrize("sizes", [(3, 3), (5, 5), (8, 24), (20, 20), (50, 50), (150, 150)])
def test_noise_and_one_strong_measurement_seldom_stop(sizes, shift):
    random = np.random.default_rng(0)
    y = pd.Series(np.repeat([0, 1], sizes))
    stops = 0
    for _ in range(40):
        X = pd.DataFrame(random.normal(size=(len(y), 4)))
        X[0] += shift * y
        stops += any(separating_columns(X, y, y.index.to_series()).values())
    assert stops <= 4
