"""Rows that are declared to be separate people, and are not."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.datasets import load_breast_cancer

from pdlib.audit import InputError
from pdlib.audit.table import read_table
from pdlib.audit.table.independence import check_people_are_separate
from pdlib.datasets import fetch_istanbul, fetch_naranjo, load_oxford

COHORTS = [
    load_oxford,
    pytest.param(fetch_istanbul, marks=pytest.mark.needs("istanbul")),
    pytest.param(fetch_naranjo, marks=pytest.mark.needs("naranjo")),
]


@pytest.mark.parametrize("load", COHORTS)
@pytest.mark.slow
def test_a_cohort_without_its_ids_stops_and_one_take_of_each_person_does_not(load):
    cohort = load()
    table = cohort.X.assign(status=cohort.y)
    with pytest.raises(InputError, match="not look like separate people: .*--distinct-people"):
        read_table(table, "status", one_row_per_subject=True)
    first_takes = table.groupby(cohort.groups).head(1)
    assert len(read_table(first_takes, "status", one_row_per_subject=True).y) == len(first_takes)


def test_shuffled_rows_hide_no_speakers_and_one_option_overrules(oxford):
    table = oxford.X.assign(status=oxford.y).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match="small clumps"):
        read_table(table, "status", one_row_per_subject=True)
    assert read_table(table, "status", one_row_per_subject=True, distinct_people=True).overruled


@pytest.mark.parametrize("kind", ["one id twice", "an id for each visit"])
def test_ids_that_repeat_hide_no_speakers(kind, oxford):
    take = oxford.X.groupby(oxford.groups).cumcount()
    ids = (
        np.maximum(np.arange(195), 1) if kind == "one id twice" else 10 * oxford.groups + take // 3
    )
    table = oxford.X.assign(status=oxford.y, who=ids)
    with pytest.raises(InputError, match="do not look like separate people"):
        read_table(table, "status", "who")
    assert read_table(table, "status", "who", distinct_people=True).overruled


def test_people_made_up_between_others_stop_though_they_have_several_rows():
    X, y = SMOTE(random_state=0).fit_resample(*load_breast_cancer(return_X_y=True, as_frame=True))
    twice = pd.concat([X * 0.99, X * 1.01]).assign(status=y).rename_axis("who")
    with pytest.raises(InputError, match="lie on a straight line between two others"):
        read_table(twice, "status", "who")


def test_honest_cohorts_with_unequal_numbers_of_takes_pass():
    random, stops = np.random.default_rng(0), 0
    for _ in range(50):
        n_people, n_columns = random.choice([24, 40, 100]), random.choice([4, 10, 30])
        person = pd.Series(np.repeat(np.arange(n_people), random.integers(1, 9, n_people)))
        voices = random.standard_t(4, (n_people, n_columns))
        X = pd.DataFrame(voices[person] + random.normal(size=(len(person), n_columns)))
        try:
            check_people_are_separate(X, person % 2, person)
        except InputError:
            stops += 1
    assert stops <= 1


def test_a_patient_who_happens_to_be_average_is_a_person():
    X, y = np.random.default_rng(0).normal(size=(60, 8)), np.arange(60) % 2
    X[1] = X[3::2].mean(axis=0)
    table = pd.DataFrame(X).add_prefix("m").assign(status=y)
    assert len(read_table(table, "status", one_row_per_subject=True).y) == 60


def test_the_stop_for_copies_can_be_overruled(voices):
    table = pd.concat([voices, voices[:3].assign(name="S99")])
    with pytest.raises(InputError, match="same measurements under two people.*--distinct-people"):
        read_table(table, "status", "name")
    assert len(set(read_table(table, "status", "name", distinct_people=True).groups)) == 13


def test_oversampled_rows_stop():
    X, y = SMOTE(random_state=0).fit_resample(*load_breast_cancer(return_X_y=True, as_frame=True))
    with pytest.raises(InputError, match="lie on a straight line between two others"):
        read_table(X.round(5).assign(status=y), "status", one_row_per_subject=True)


def test_honest_cohorts_pass_even_when_sorted():
    random, stops = np.random.default_rng(0), 0
    for number in range(100):
        n, p = random.choice([24, 40, 100, 300]), random.choice([4, 10, 30])
        y, shared = (
            pd.Series(np.arange(n) % 2),
            random.normal(size=(n, 2)) @ random.normal(size=(2, p)),
        )
        X = pd.DataFrame(shared + random.uniform(0.2, 2) * random.standard_t(4, (n, p)))
        order = X.sort_values(0).index if number % 2 else X.index
        try:
            check_people_are_separate(X.add(y, axis=0).loc[order], y[order], order.to_series())
        except InputError:
            stops += 1
    assert stops <= 2


@pytest.mark.parametrize("name", ["patient_id", "Kürzel"])
def test_a_coarser_column_of_ids_stops_even_if_dropped(name, oxford):
    speakers = [f"S{number}" for number in oxford.groups]
    sessions = [f"{speaker}_{row // 2}" for row, speaker in enumerate(speakers)]
    table = oxford.X.assign(status=oxford.y, session=sessions, **{name: speakers})
    for options in ({}, {"drop": [name]}):
        with pytest.raises(InputError, match=f"same '{name}', which makes 32 people"):
            read_table(table, "status", "session", **options)
    assert len(set(read_table(table, "status", name).groups)) == 32


def test_sites_towns_and_days_are_no_ids(oxford):
    shared = {
        "site": [f"clinic {2 * (g % 4) + y}" for g, y in zip(oxford.groups, oxford.y, strict=True)],
        "town": [f"town {group % 8}" for group in oxford.groups],
        "when": [f"{14 + g // 3}-Jan-20" for g in oxford.groups],
    }
    table = oxford.X.assign(status=oxford.y, name=oxford.groups, **shared)
    assert list(read_table(table, "status", "name").covariates) == list(shared)
