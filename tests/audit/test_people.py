"""One person is never two, two people are never one, and no measurement is invented."""

import numpy as np
import pandas as pd
import pytest

from pdlib.audit import InputError
from pdlib.audit.table import read_table
from pdlib.audit.table.duplicates import find_copies
from pdlib.tables.cells import person_key

MEASURES = ["jitter", "shimmer", "größe", "pitch"]


@pytest.mark.parametrize("other", ["S1", "S-01", "s_001", "S 1", "Ｓ０１"])
def test_spellings_of_one_id_are_merged(other, voices):
    clean = read_table(voices, "status", "name")
    voices.loc[1, "name"] = other
    np.testing.assert_array_equal(read_table(voices, "status", "name").groups, clean.groups)


def test_a_merge_is_reported_without_the_id(voices):
    voices.loc[1, "name"] = "S1"
    (note,) = read_table(voices, "status", "name").notes
    assert "lines 2 and 3" in note and "S1" not in note.upper()


@pytest.mark.parametrize(
    "pair", [("S1-11", "S11-1"), ("S1", "S10"), ("1.1", "1.10"), ("P1", "C1"), ("राम", "रमा")]
)
def test_different_ids_stay_apart(pair):
    assert person_key(pair[0]) != person_key(pair[1])


@pytest.mark.parametrize("answers", [(0, 1), ("no", "yes")])
def test_people_who_answer_alike_all_count(answers):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(answers, (600, 5))).assign(status=[0, 1] * 300)
    found = read_table(table, "status", one_row_per_subject=True)
    assert (found.X.shape, len(set(found.groups)), found.n_repeats) == ((600, 5), 600, 0)
    shuffled = read_table(table.sample(frac=1, random_state=0), "status", one_row_per_subject=True)
    np.testing.assert_array_equal(found.y, shuffled.y)


def test_a_questionnaires_answers_stay_features_though_the_healthy_seldom_say_yes():
    random, status = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame(random.random((200, 4)) < 0.1 + 0.5 * status[:, None]).astype(int)
    assert (
        read_table(table.assign(status=status), "status", one_row_per_subject=True).X.shape[1] == 4
    )


def test_without_ids_a_doubled_file_counts_once(oxford):
    table = oxford.X.assign(status=oxford.y)
    found = read_table(
        pd.concat([table, table]), "status", one_row_per_subject=True, distinct_people=True
    )
    assert (len(found.y), found.n_repeats) == (195, 195)


def test_an_unmentioned_column_of_people_is_noticed(voices):
    table = voices.rename(columns={"name": "Speaker ID"})
    with pytest.raises(InputError, match="Lines 2 and 3 have the same 'Speaker ID'.*--subject"):
        read_table(table, "status", one_row_per_subject=True)


@pytest.mark.parametrize(
    "rounded",
    [
        lambda X: X,
        lambda X: X.round(4),
        lambda X: X.round(2),
        lambda X: X.astype("float32"),
        lambda X: X.map(lambda value: float(f"{value:.3g}")),
    ],
)
def test_rounded_copies_stop_the_run(rounded, oxford):
    table = oxford.X.assign(status=oxford.y, name=oxford.groups, age=60 + oxford.groups % 9)
    copies = rounded(oxford.X[10:15]).assign(status=1, name=99, age=50)
    with pytest.raises(InputError, match="Lines 12 and 197 .* copies of another person's: 5"):
        read_table(pd.concat([table, copies]), "status", "name")


def latent(random, shape, shared):
    common = random.normal(size=(shape[0], 1))
    return np.sqrt(shared) * common + np.sqrt(1 - shared) * random.normal(size=shape)


COARSE = {
    "one decimal": lambda r, shape: latent(r, shape, 0.5).round(1),
    "nearly one column": lambda r, shape: latent(r, shape, 0.99).round(2),
    "five-point scales": lambda r, shape: (2 + 1.3 * latent(r, shape, 0.9)).round().clip(0, 4),
    "a ceiling": lambda r, shape: (60 + 40 * latent(r, shape, 0.9)).round().clip(0, 100),
    "sevenths": lambda r, shape: (3 * latent(r, shape, 0.7)).round() / 7,
    "derived": lambda r, shape: np.sqrt(r.integers(1, 60, (shape[0], 1)) * r.random(shape[1])),
}


@pytest.mark.parametrize("kind", COARSE)
def test_values_that_agree_by_chance_are_no_copies(kind):
    random = np.random.default_rng(0)
    for shape in [(n, p) for n in (6, 20, 400) for p in (3, 6, 22)] * 3:
        X, rows = pd.DataFrame(COARSE[kind](random, shape)), np.arange(shape[0])
        assert find_copies(X, rows) == {}


def test_max_is_a_name(voices):
    assert len(read_table(voices.replace({"S01": "Max"}), "status", "name").y) == 36


@pytest.fixture
def extracted(voices):
    """As `pdlib extract` writes it, with the label and the person added."""
    files = [f"{name}/{row}.wav" for row, name in voices["name"].items()]
    table = pd.DataFrame({"file": files, "problem": ""}).join(voices)
    table["recording_rate"] = [8000, 16000] * 18
    failed = [0, 1, 2, 3, 6]
    table.loc[failed, "problem"] = "shorter than 0.5 s"
    table.loc[failed, [*MEASURES, "recording_rate"]] = np.nan
    return table


def test_rows_with_a_problem_are_counted_and_never_imputed(extracted, tmp_path):
    extracted.to_csv(tmp_path / "features.csv", index=False)
    found = read_table(tmp_path / "features.csv", "status", "name")
    assert (list(found.X), list(found.covariates)) == (MEASURES, ["sex", "recording_rate"])
    assert (len(found.y), len(set(found.groups)), found.n_repeats) == (31, 11, 0)
    (note,) = found.notes
    assert "4 positive and 1 negative. People lost with them: 1 positive and 0 negative" in note
    assert read_table(extracted.drop(columns="problem"), "status", "name").notes == [note]


def test_a_users_own_column_of_problems_loses_no_rows(voices):
    found = read_table(voices.assign(problem=["hoarse", ""] * 18), "status", "name")
    assert len(found.y) == 36 and "problem" in found.covariates
