"""The table of `--test` is read as the first was, and shares nobody with it."""

import numpy as np
import pandas as pd
import pytest

from pdlib.audit import InputError
from pdlib.audit.table import read_tables


@pytest.fixture
def halves(oxford):
    labels = np.where(oxford.y, "PD", "HC")
    names = [f"S{number:02}" for number in oxford.groups]
    table = oxford.X.assign(status=labels, name=names, age=50 + oxford.groups % 7)
    return table[oxford.groups % 2 == 0], table[oxford.groups % 2 == 1]


def read(first, second, **options):
    return read_tables(first, second, "status", "name", positive=["PD"], **options)


def test_columns_are_matched_by_name(halves):
    first, second = halves
    shuffled = second.iloc[:, ::-1].rename(columns=str.upper).assign(extra="1.2.3")
    train, test = read(first.assign(junk=1), shuffled, drop=["junk"])
    np.testing.assert_array_equal(test.X, second[list(train.X)].iloc[test.lines - 2])
    np.testing.assert_array_equal(test.y, second.status.iloc[test.lines - 2] == "PD")
    assert list(test.covariates) == ["age"]
    assert set(train.groups) | set(test.groups) == set(range(32))


def test_one_healthy_recording_is_enough(halves):
    first, second = halves
    _, test = read(first, second[second.status == "HC"][:1].drop(columns="age"))
    assert (test.X.shape, test.y.tolist(), test.positive) == ((1, 22), [0], ["PD"])
    assert test.covariates["age"].isna().all() and "'age'" in test.notes[0]


def test_categories_keep_the_first_tables_spelling(halves):
    first, second = halves
    first = first.assign(sex=np.resize(["F", "M", "F", "M", "m"], len(first)))
    train, test = read(first, second.assign(sex="f"))
    assert (set(train.covariates["sex"]), set(test.covariates["sex"])) == ({"F", "M"}, {"F"})


def test_takes_and_repeats_count_as_in_the_first(halves):
    first, second = (half.assign(take=half.groupby("name").cumcount()) for half in halves)
    _, test = read(first, pd.concat([second, second[:2], second[:1].assign(take=6)]))
    assert (len(test.y), test.n_repeats) == (len(second) + 1, 2)


STOPS = {
    "no column": (lambda a, b: b.drop(columns="HNR"), "--test table: .*no column 'HNR'"),
    "empty column": (lambda a, b: b.assign(HNR=np.nan), "'HNR' is empty"),
    "text": (lambda a, b: b.assign(HNR="high"), "'HNR' .*another kind"),
    "label": (lambda a, b: b.replace({"HC": "MSA"}), "label 'MSA'.*'HC', 'PD'"),
    "id": (lambda a, b: b.replace({"S01": "s-2"}), "both tables: line 2 .*line 2 .*same id"),
    "copy": (
        lambda a, b: pd.concat([a[3:4].round(3).assign(name="new"), b]),
        "both tables: line 5 of the first and line 2 .*same measurements",
    ),
}


@pytest.mark.parametrize("case", STOPS)
def test_it_stops(case, halves):
    change, message = STOPS[case]
    with pytest.raises(InputError, match=message):
        read(halves[0], change(*halves))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            {"recording_measured_rate": 16_000, "recording_measures_version": 2},
            "rates: 8000 and 16000",
        ),
        ({"Recording_Measured_Rate": 16_000}, "rates: 8000 and 16000"),
        ({"recording_measured_rate": 8000}, "versions of the measures: 2 and 1"),
        (
            {"recording_measured_rate": np.resize([8000, 16_000], 60)},
            "rows were measured with diff",
        ),
    ],
)
def test_tables_that_were_measured_differently_are_not_compared(halves, other, message):
    ours = {"recording_measured_rate": 8000, "recording_measures_version": 2}
    first, second = halves[0].assign(**ours), halves[1][:60]
    assert len(read(first, second.assign(**ours))[1].y) == 60
    with pytest.raises(InputError, match=message):
        read(first, second.assign(**other))
