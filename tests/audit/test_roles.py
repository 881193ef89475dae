"""Only measurements are features. What describes the person or the visit is a covariate."""

import numpy as np
import pandas as pd
import pytest

from pdlib.audit import InputError
from pdlib.audit.table import read_table
from pdlib.audit.table.names import is_usual_covariate

PERSON = np.repeat(np.arange(12), 3)
DAYS = pd.Series(pd.date_range("2020-01-09", periods=36, freq="5D"))
NOISE = np.random.default_rng(1).normal(size=36)


def read(table, **options):
    return read_table(table, "status", "name", **options)


USUAL = (
    "Age|AGE (years)|ageAtOnset|patient_sex|Gender|site|Site ID|centre|motor_UPDRS|UPDRSIII|HY|H&Y"
    "|Hoehn-Yahr|disease stage|stage|disease_duration|Medication|med_state|LEDD|visit_date|Âge"
    "|Weight (kg)"
)


@pytest.mark.parametrize("name", USUAL.split("|"))
def test_usual_names(name):
    assert is_usual_covariate(name)


MEASURES = (
    "average_pitch|percentage_unvoiced|voltage|stage2_energy|multistage|composite|spectral_centre"
    "|center_frequency|peak_height|weighted_jitter|duration|max_phonation_time|voice_onset_time"
    "|median_f0|med_f0|f0_sex_normalised|update_rate|sextile|hypernasality|h1_h2|score"
)


@pytest.mark.parametrize("name", MEASURES.split("|"))
def test_names_of_measures(name):
    assert not is_usual_covariate(name)


COVARIATES = {
    "age": NOISE,
    "recording_level": NOISE,
    "constant": NOISE[PERSON],
    "constant but for a slip": np.where(np.arange(36) == 0, 9, NOISE[PERSON]),
    "written once": np.where(np.arange(36) % 3, np.nan, NOISE),
    "rare": (PERSON == 0) * 1,
    "category": np.where(NOISE > 0, "a", "b"),
    "numbered category": pd.Categorical(np.digitize(NOISE, [-1, 0, 1])),
    "when": DAYS,
    "a rating": np.digitize(NOISE, [-1, 0, 1]),
    "one value for the healthy": np.where(PERSON % 2, 0, NOISE),
    "clock": [f"10:{minute:02}" for minute in range(36)],
}


@pytest.mark.parametrize("name", COVARIATES)
def test_a_covariate_is_no_feature_unless_kept(name, voices):
    table = voices.assign(**{name: COVARIATES[name]})
    found = read(table)
    pd.testing.assert_frame_equal(found.X, read(voices).X)
    assert list(found.covariates) == list(found.covariate_reasons) == ["sex", name]
    assert found.covariates[name].notna().all()
    kept = read(table, keep=[name])
    assert name in kept.X and name not in kept.covariates


def test_prose_and_odd_levels_are_no_reason_to_stop(voices):
    extra = {
        "Notes": ["cough at 1.5 s"] + [""] * 35,
        "medication": ["levodopa 2.5 mg", "none"] * 18,
        "recording_noise_floor": [-99, *(NOISE[1:] - 60)],
    }
    found = read(voices.assign(**extra))
    assert list(found.left_out) == ["Notes"]
    assert list(found.covariates) == ["sex", "medication", "recording_noise_floor"]


def test_a_kept_covariate_is_named(voices):
    (note,) = read(voices, keep=["sex", "jitter"]).notes
    assert note.startswith("'sex' would be a covariate")


def test_a_covariate_on_request(voices):
    found = read(voices.assign(band=["60-69", "70-79"] * 18), covariate=["Jitter", "band"])
    assert list(found.covariates) == ["jitter", "sex", "band"]
    np.testing.assert_array_equal(found.covariates["jitter"], voices["jitter"][found.lines - 2])
    with pytest.raises(InputError, match="only one of"):
        read(voices, covariate=["jitter"], keep=["jitter"])


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%b %d, %Y", "%Y-%m-%dT%H:%MZ"],
)
def test_dates_become_years(form, voices):
    found = read(voices.assign(when=DAYS.dt.strftime(form)))
    expected = 2020 + (DAYS[found.lines - 2].dt.day_of_year - 1) / 366
    np.testing.assert_allclose(found.covariates["when"], expected, rtol=1e-12)
    assert found.notes == []


def test_a_doubtful_date_is_named(voices):
    for dates in (["01/02/2020", "03/04/2020"], ["13/02/2020", "02/13/2020"]):
        with pytest.raises(InputError, match="order of day and month in column 'when' is ambig"):
            read(voices.assign(when=dates * 18))
    with pytest.raises(InputError, match="'when', line 37: 'soon' is not a date"):
        read(voices.assign(when=[*DAYS[:35].astype(str), "soon"]))


def test_a_measure_that_is_mostly_zero_is_a_feature(voices):
    assert "breaks" in read(voices.assign(breaks=np.where(np.arange(36) == 7, 12.3, 0))).X


def test_one_person_with_two_rows_makes_nothing_constant(voices):
    table = voices[::3].assign(answer=[0, 17, 17] * 4)
    assert "answer" in read(pd.concat([table, table[:1].assign(jitter=0.123)])).X


def test_wildcards_choose_columns_and_a_whole_name_outranks_them(voices):
    table = voices.assign(**{f"mfcc_{n}": NOISE**n for n in (1, 2, 3)}, **{"f0 [Hz]": -NOISE})
    found = read(table, drop=["MFCC_*", "*[hz]"], covariate=["?itter", "mfcc_2"], keep=["s*x"])
    assert list(found.left_out) == ["mfcc_1", "mfcc_3", "f0 [Hz]"]
    assert list(found.covariates) == ["jitter", "mfcc_2"] and "sex" in found.X
    with pytest.raises(InputError, match="no column 'lpc_[*]'"):
        read(table, drop=["lpc_*"])


def test_averages_repeated_on_each_row_are_still_features(voices):
    table = voices.iloc[PERSON * 3].assign(take=[1, 2, 3] * 12)
    assert list(read(table).X) == ["jitter", "shimmer", "größe", "pitch"]


def test_ages_in_order_are_no_counter(voices):
    table = voices[::3].assign(age=range(60, 72))
    assert "age" in read(table, one_row_per_subject=True).covariates


def test_a_covariate_that_follows_the_label_is_named(voices):
    found = read(voices.assign(stage=voices.status * 2))
    assert "stage" not in found.X and "'stage' alone separates" in found.notes[0]


def test_covariates_alone_are_no_study(voices):
    with pytest.raises(InputError, match="No column is left.*'sex'.*--keep"):
        read(voices[["name", "sex", "status"]])
