"""A folder of sounds and its sheet of people."""

import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
import soundfile

from pdlib._support.errors import InputError
from pdlib.audit.analysis import analyse
from pdlib.audit.report.methods import methods
from pdlib.audit.sources import read_sources, sounds
from pdlib.audit.sources.people_sheet import describe_files
from pdlib.audit.table.options import Options
from pdlib.voice import MEASURES, sound_files
from pdlib.voice.synthetic import synthetic_vowel

pytestmark = pytest.mark.cost(15)

N_PEOPLE, RATE = 8, 8000


def describe(names, ids, columns=(), **options):
    """The sheet's `mark` is the position of the line, and so tells which line a file was given."""
    sheet = pd.DataFrame({"id": ids, "pd": np.arange(len(ids)) % 2, "mark": np.arange(len(ids))})
    sheet = sheet.assign(mark=sheet["mark"] + 0.5, **dict(columns))
    return describe_files(names, sheet, Options("pd", "id", **options))


@pytest.mark.parametrize(
    ("ids", "names", "pattern"),
    [
        (["S1", "S12"], ["S1.wav", "S12.wav"], None),
        (["S1", "S12"], ["a_s01_take2.wav", "S-12 (3).WAV"], None),
        (["S1", "S12"], ["S1a.wav", "takeB.S12b.flac"], None),
        (["S1", "S12"], ["site/S1/a.wav", "visit of S12/x/S12.wav"], None),
        (["3", "4.0"], ["P003.m4a", "004.mp3"], None),
        (["Ann", "Ann Marie"], ["ann.wav", "ann_marie.wav"], None),
        (["José", "李明"], [unicodedata.normalize("NFD", "JOSÉ_1.wav"), "李明2.wav"], None),
        (["राम", "रीम"], ["राम_1.wav", "रीम_1.wav"], None),
        (["a.wav", "PD/b.wav"], ["HC/a.wav", "PD/b.wav"], None),
        (["1", "2"], ["1_2.wav", "2_1.wav"], r"^\d+"),
        (["HC1", "PD1"], ["HC/01.wav", "PD/01.wav"], r"(\w+)/(\d+)"),
        (["ann", "bob"], ["VAANN49.wav", "VABOB52.wav"], r"VA([a-z]+)"),
    ],
)
def test_a_file_goes_to_its_own_person(ids, names, pattern):
    described = describe(names, ids, subject_pattern=pattern)
    assert described.values["mark"].tolist() == [0.5, 1.5]
    assert described.y.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("ids", "name", "pattern", "message"),
    [
        (["S1", "S2"], "S12.wav", None, "Nobody in the sheet fits 'S12.wav'"),
        (["Ann", "Bob"], "Anna.wav", None, "Nobody"),
        (["S1", "S2"], "S1_S2.wav", None, "Two people fit 'S1_S2.wav'.* lines 2 and 3"),
        (["S1", "S2"], "S1/S2.wav", None, "Two people"),
        (["1", "2"], "P1_take2.wav", None, "Two people.*--subject-pattern"),
        (["S1", "S2"], "S3.wav", r"S\d", "Nobody"),
        (["S1", "S2"], "S1.wav", r"P\d", "does not match 'S1.wav'"),
        (["S1", "S2"], "S1.wav", "(", "not a regular expression"),
        (["S1", "s01"], "S1.wav", None, "both labels, on lines 2 and 3"),
        (["HC1", "PD1"], "PD1.wav", r"\d+", "both labels, on lines 2 and 3"),
    ],
)
def test_a_file_of_nobody_or_of_two_is_refused(ids, name, pattern, message):
    with pytest.raises(InputError, match=message):
        describe([name], ids, subject_pattern=pattern)


def test_the_file_of_a_person_without_a_label_goes_to_nobody_else():
    with pytest.raises(InputError, match="Two people"):
        describe(["3_take1.wav"], ["1", "2", "3"], {"pd": [0, 1, None]})
    described = describe(["1.wav", "3.wav"], ["1", "2", "3"], {"pd": [0, 1, None]})
    assert described.y.to_dict() == {0: 0}


@pytest.mark.parametrize("by_pattern", [False, True])
def test_a_sheet_may_have_a_line_for_each_file(by_pattern):
    names = ["S1_b.wav", "S2_a.wav", "S1_a.wav"]
    listed = ["S1_a", "S2_a", "S1_b"]
    if by_pattern:
        described = describe(names, listed, subject_pattern=r"S\d")
    else:
        described = describe(names, ["S1", "S2", "S1"], {"file": listed}, drop=["file"])
    assert described.values["mark"].tolist() == [2.5, 1.5, 0.5]
    assert described.person[0] == described.person[2] != described.person[1]


def test_lines_of_one_person_that_differ_and_name_no_file_are_refused():
    names, ids = ["S1.wav", "S2.wav"], ["S1", "S2", "S1"]
    with pytest.raises(InputError, match="lines 2 and 4 of the sheet, with different 'mark'"):
        describe(names, ids)
    assert describe(names, ids, drop=["mark"]).y.tolist() == [0, 1]


def write_vowel(path, person, take=0):
    vowel = synthetic_vowel(pitch=100 + 15 * person, seconds=1, rate=RATE, seed=10 * person + take)
    soundfile.write(path, vowel.sound, RATE)


@pytest.fixture
def study(tmp_path):
    """A vowel of each person, whose pitch follows their age, and a sheet with decimal commas."""
    folder = tmp_path / "vowels"
    folder.mkdir()
    lines = ["Our study", "id;name;group;age;score;hnr;problem"]
    for person in range(N_PEOPLE):
        write_vowel(folder / f"S{person}.wav", person)
        group, score = ["HC", "PD"][person % 2], "-99" if person == 3 else f"{person * 3 % 5},5"
        cells = f"Secret {'abcdefgh'[person]};{group};{50 + person},5;{score};{person % 3};"
        lines.append(f"S{person};{cells}{'hoarse' * (person < 2)}")
    (tmp_path / "people.csv").write_text("\n".join(lines) + "\n")
    return folder


def read(folder, **options):
    options = {"label": "group", "subject": "id", "positive": ["PD"], "missing": ["-99"]} | options
    return read_sources(folder, people=folder.parent / "people.csv", **options)[0]


def add_people(folder, *lines):
    with (folder.parent / "people.csv").open("a") as sheet:
        sheet.writelines(f"{line};;;;\n" for line in lines)


def test_measures_are_features_and_the_sheet_gives_covariates(study):
    table = read(study)
    person = np.round((table.X["f0_mean"].to_numpy() - 100) / 15)
    assert list(table.X) == MEASURES
    np.testing.assert_array_equal(table.y, person % 2)
    np.testing.assert_array_equal(table.covariates["age"], 50.5 + person)
    np.testing.assert_array_equal(table.covariates["score"].isna(), person == 3)
    np.testing.assert_array_equal(table.lines, person + 1)
    assert {"hnr (sheet)", "problem (sheet)", "recording_level"} < set(table.covariates)
    assert (table.label, table.positive, table.source_name) == ("group", ["PD"], "vowels")
    assert "name" in table.left_out and "secret" not in repr(table).lower()


def test_a_folder_without_sound_is_named(study):
    for path in study.rglob("*.wav"):
        path.rename(path.with_suffix("")).write_text("notes")
    with pytest.raises(InputError, match="There is no sound file"):
        read(study)


def test_options_reach_the_columns_of_both(study):
    table = read(study, keep=["Age"], drop=["HNR", "score"], covariate=["f0_mean"])
    assert set(table.X) == {*MEASURES, "age"} - {"hnr", "f0_mean"}
    assert {"f0_mean", "hnr (sheet)"} < set(table.covariates)
    assert table.left_out["score"] == table.left_out["hnr"] == "dropped on request"


def test_what_is_lost_is_counted_by_class(study):
    add_people(study, "S8;;PD", "S9;;HC", "S10;;HC", "S11;x;")
    soundfile.write(study / "S8.wav", np.zeros(RATE), RATE)
    (study / "S1_again.m4a").write_text("not sound")
    write_vowel(study / "S11.wav", 11)
    write_vowel(study / "S2_again.wav", 2, take=1)
    soundfile.write(study / "S4_copy.flac", soundfile.read(study / "S4.wav")[0] / 2, RATE)
    table = read(study)
    assert table.notes[:2] == [
        "Files that could not be measured: 2 of 6 positive and 0 of 6 negative (silent: 1, "
        "unreadable: 1). People lost with them: 1 positive and 0 negative.",
        "People in the sheet without a file: 0 positive and 2 negative.",
    ]
    assert (table.n_repeats, table.n_unlabelled) == (1, 1)
    stems = pd.Series([sound_files(study)[line - 1].stem for line in table.lines], table.groups)
    people = sorted(stems.groupby(level=0).agg(sorted))
    assert people == [[f"S{n}", "S2_again"] if n == 2 else [f"S{n}"] for n in range(N_PEOPLE)]


def test_too_few_measured_people_is_blamed_on_the_files(study):
    for name in ("S1.wav", "S3.wav"):
        (study / name).write_text("not sound")
    with pytest.raises(InputError, match="Too few people.*2 of 4 positive.*unreadable: 2"):
        read(study)


def test_a_second_folder_is_measured_at_one_rate_with_the_first(study, tmp_path):
    (second := tmp_path / "second").mkdir()
    (second / "README").write_text("Recorded at home")
    for number in range(2):
        sound = synthetic_vowel(140 + 30 * number, seconds=1, seed=50 + number).sound
        soundfile.write(second / f"T{number}.flac", sound, 16_000)
    sheet = pd.DataFrame({"id": ["T0", "T1"], "group": "PD", "age": [60, 70]})
    options = {"label": "group", "subject": "id", "positive": "PD", "missing": "-99"}
    options |= {"people": tmp_path / "people.csv", "test": second, "test_people": sheet}
    first, test = read_sources(study, **options)
    assert (first.measured_rate, test.measured_rate, test.y.tolist()) == (8000, 8000, [1, 1])
    assert (sorted(test.covariates["age"]), sorted(test.lines)) == ([60, 70], [2, 3])
    assert test.notes[3].startswith("Other files") and "recording_codec" in first.left_out
    assert "Praat 6" in methods(analyse(first, "knn", 0, jobs=1, test=test))
    shutil.copy(study / "S1.wav", second / "T1_again.wav")
    with pytest.raises(InputError, match="same sound under two people"):
        read_sources(study, **options)


def test_a_codec_that_differs_is_a_covariate(study):
    soundfile.write(study / "S1.wav", *soundfile.read(study / "S1.wav"), "ULAW")
    assert set(read(study).covariates["recording_codec"]) == {"pcm_s16le", "pcm_mulaw"}


def test_ids_that_name_files_are_noticed_from_a_column_of_speakers():
    ids = [f"take{number}" for number in range(16)]
    with pytest.raises(InputError, match="same 'speaker', which makes 8 people of these 16"):
        describe([f"{each}.wav" for each in ids], ids, {"speaker": list("abcdefgh") * 2})


@pytest.mark.slow
def test_the_checksum_follows_sounds_names_and_sheet_but_not_the_place(study, tmp_path):
    first = read(study).checksum
    moved = shutil.copytree(study, tmp_path / "moved")
    assert read(moved).checksum == first
    checksums = {first}
    for change in (
        lambda: write_vowel(study / "S0.wav", 0, take=1),
        lambda: (study / "S0.wav").rename(study / "S0_a.wav"),
        lambda: add_people(study, "S9;;HC"),
    ):
        change()
        checksums.add(read(study).checksum)
    assert len(checksums) == 4


def louder_copy_with_silence(folder):
    sound = np.pad(1.5 * soundfile.read(folder / "S0.wav")[0], 1000)
    soundfile.write(folder / "S1_b.flac", sound, RATE)


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (louder_copy_with_silence, {}, "'S0.wav' and 'S1_b.flac' hold the same sound"),
        (lambda folder: (folder / "test.wav").touch(), {}, "Nobody"),
        (lambda folder: [(folder / f"S{n}.wav").unlink() for n in (1, 3)], {}, "Too few"),
        (None, {"positive": []}, "--positive"),
        (None, {"subject": "who"}, "no column 'who'"),
        (None, {"drop": ["jitter"]}, "no column 'jitter'"),
        (None, {"keep": ["age"], "covariate": ["age"]}, "only one of"),
        (None, {"keep": ["group"]}, "only one of"),
        (None, {"missing": []}, "'score', line 6: -99"),
    ],
)
def test_mistakes_are_refused_before_measuring(damage, options, message, study, monkeypatch):
    monkeypatch.setattr(sounds, "extract", lambda *_, **__: pytest.fail("measured"))
    if damage:
        damage(study)
    with pytest.raises(InputError, match=message):
        read(study, **options)


@pytest.mark.sources
def test_the_iyer_folder_is_joined_as_its_subfolders_say(sources):
    folder = sources / "data" / "iyer"
    names = [path.relative_to(folder).as_posix() for path in sound_files(folder)]
    options = Options("Label", "Sample ID", positive=["PwPD"])
    described = describe_files(names, folder / "Demographics_age_sex.xlsx", options)
    assert described.y.tolist() == [name.startswith("PD_AH") for name in names]
    assert (described.person.nunique(), list(described.covariates)) == (81, ["Age", "Sex"])
