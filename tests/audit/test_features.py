"""Where a table mixes the voice with clinical columns, the user says which are which."""

import numpy as np
import pandas as pd
import pytest

from pdlib.audit import InputError, audit
from pdlib.audit.table import read_table
from pdlib.cli import main
from pdlib.voice import MEASURES

RANDOM, STATUS = np.random.default_rng(0), np.arange(60) % 2
VOICE = pd.DataFrame(RANDOM.normal(size=(60, 4))).add_prefix("voice_").assign(status=STATUS)
BASIC = {
    "age": RANDOM.normal(60, 9, 60),
    "Sex": RANDOM.choice(["f", "m"], 60),
    "site": RANDOM.choice(["north", "south"], 60),
    "seen": pd.date_range("2020-01-13", periods=60)[RANDOM.permutation(60)],
}
CLINICAL = {
    "UPDRS": RANDOM.normal(20, 5, 60),
    "age_at_onset": RANDOM.normal(55, 9, 60),
    "gait": RANDOM.integers(0, 5, 60),
    "years": STATUS * RANDOM.uniform(1, 9, 60),
    "falls": RANDOM.choice(["often", "never"], 60),
}
UNLISTED = RANDOM.normal(STATUS, 1)


def read(table, **options):
    return read_table(table, "status", one_row_per_subject=True, **options)


def test_age_sex_site_and_dates_ask_for_nothing():
    assert list(read(VOICE.assign(**BASIC)).covariates) == list(BASIC)


@pytest.mark.parametrize("name", CLINICAL)
def test_a_clinical_column_stops_once_and_the_message_lists_the_others(name):
    table = VOICE.assign(**BASIC, **{name: CLINICAL[name]}, rasagiline=UNLISTED)
    with pytest.raises(InputError, match=f"columns \\('{name}'\\).*--features.*'rasagiline'"):
        read(table)
    found = read(table, features=["VOICE_*"])
    assert list(found.X) == list(VOICE)[:4]
    assert list(found.covariates) == [*BASIC, name, "rasagiline"]


@pytest.mark.parametrize("option", ["drop", "covariate"])
def test_setting_the_known_column_aside_settles_nothing(option):
    with pytest.raises(InputError, match="--features"):
        read(VOICE.assign(UPDRS=CLINICAL["UPDRS"], rasagiline=UNLISTED), **{option: "UPDRS"})


def test_one_person_with_two_rows_does_not_silence_the_question():
    table = VOICE.assign(UPDRS=CLINICAL["UPDRS"], who=[2, *range(1, 60)])
    with pytest.raises(InputError, match="--features"):
        read_table(table, "status", "who")


def test_declared_features_are_never_demoted_but_may_not_give_the_label_away():
    table = VOICE.assign(age=BASIC["age"], grade=CLINICAL["gait"], peak=RANDOM.permutation(60))
    declared = ["age", "grade", "peak", "voice_0"]
    assert set(read(table, features=declared).X) == set(declared)
    leaky = VOICE.assign(voice_years=CLINICAL["years"] + 9 * STATUS)
    with pytest.raises(InputError, match="'voice_years' alone separates"):
        read(leaky, features="voice_*")
    assert read(leaky, features="voice_*", keep="voice_years").suspects == ["voice_years"]


def test_other_options_narrow_a_wildcard_and_a_misspelt_one_is_refused():
    found = read(VOICE, features="voice_*", drop="*_1", covariate="voice_2")
    assert (list(found.X), list(found.covariates)) == (["voice_0", "voice_3"], ["voice_2"])
    with pytest.raises(InputError, match="no column 'vioce_[*]'"):
        read(VOICE, features="vioce_*")
    with pytest.raises(InputError, match="only one of"):
        read(VOICE, features="voice_1", drop="voice_1")


def test_a_table_of_extract_declares_its_own_measures():
    measures = pd.DataFrame(RANDOM.normal(size=(60, len(MEASURES))), columns=MEASURES)
    added = {"status": STATUS, "UPDRS": CLINICAL["UPDRS"], "rasagiline": UNLISTED}
    found = read(measures.assign(recording_measured_rate=8000, **added))
    assert (list(found.X), list(found.covariates)) == (MEASURES, ["UPDRS", "rasagiline"])


def test_roles_do_not_depend_on_the_order_of_the_rows():
    pulses = np.sort(RANDOM.choice(400, 60, replace=False))
    table = VOICE.assign(pulses=pulses, counter=np.arange(60), in_class=np.arange(60) // 2)
    for rows in (table, table.sample(frac=1, random_state=0)):
        found = read(rows)
        assert (list(found.X)[-1], list(found.left_out)) == ("pulses", ["counter", "in_class"])


def test_the_first_paragraph_names_the_strongest_features_and_counts_who_was_lost(tmp_path, capsys):
    table = VOICE.assign(rasagiline=3 * UNLISTED + STATUS, UPDRS=CLINICAL["UPDRS"])
    table.loc[[0, 1, 3], ["voice_0", "voice_1", "rasagiline"]] = np.nan
    table.to_csv(tmp_path / "t.csv", index=False)
    command = ["audit", str(tmp_path / "t.csv"), "--label", "status", "--one-row-per-subject"]
    command += ["--features", "voice_0", "--features", "ras*"]
    command += ["--models", "logistic", "--permutations", "0", "--jobs", "1"]
    assert main([*command, "--out", str(tmp_path / "report")]) == 0
    first = next(line for line in capsys.readouterr().out.splitlines() if "not seen" in line)
    assert "tell most on their own: 'rasagiline', 'voice_0'." in first
    assert "leaves out 2 positive and 1 negative people" in first


def test_features_are_an_option_in_python_too():
    quick = {"models": "majority", "permutations": 0, "jobs": 1}
    results = audit(VOICE, label="status", one_row_per_subject=True, features="*_2", **quick)
    assert results["features"] == ["voice_2"]
