"""`pdlib extract`: what it writes and says, and what it leaves alone."""

import sys

import numpy as np
import pandas as pd
import pytest

from pdlib._support.errors import InputError
from pdlib.voice import command, extract
from pdlib.voice.command import extract_to_file


@pytest.fixture
def folder(save, vowel):
    return save("sounds/ä.wav", vowel.sound, vowel.rate).parent


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_writes_the_table_of_extract_and_sums_up(folder, save, tmp_path, capsys):
    save("sounds/quiet.wav", np.zeros(16_000), 16_000)
    before, out = contents(folder), tmp_path / "new" / "features.csv"
    extract_to_file(folder, out, None, 1)

    written = pd.read_csv(out).fillna({"problem": ""})
    pd.testing.assert_frame_equal(written, extract(folder), check_dtype=False, rtol=1e-9)
    assert contents(folder) == before
    assert list(out.parent.iterdir()) == [out]
    said = capsys.readouterr()
    assert "Measured 1 of 2 files at 16000 Hz" in said.out
    assert "1 silent: the file holds no sound (quiet.wav)" in said.out
    assert "2/2" in said.err


def test_a_name_never_becomes_a_formula(save, vowel, tmp_path):
    path = save("=1+1.wav", vowel.sound, vowel.rate)
    extract_to_file(tmp_path, tmp_path / "features.csv", None, 1)
    name = pd.read_csv(tmp_path / "features.csv")["file"][0]
    assert name.startswith("./") and tmp_path / name == path


def test_an_earlier_table_is_kept_if_it_differs(folder, tmp_path):
    out, versions = tmp_path / "features.csv", []
    for rate in (8000, 8000, 11_025, 16_000):
        extract_to_file(folder, out, rate, 1)
        versions.append(out.read_bytes())
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")} == {
        "features.old1.csv": versions[0],
        "features.old2.csv": versions[2],
        "features.csv": versions[3],
    }


def test_an_interrupted_run_leaves_the_earlier_table(folder, tmp_path, monkeypatch):
    extract_to_file(folder, tmp_path / "features.csv", 8000, 1)
    before = contents(tmp_path)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pdlib.voice.rows.measure", interrupt)
    with pytest.raises(KeyboardInterrupt):
        extract_to_file(folder, tmp_path / "features.csv", None, 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("people.csv", "is in the way"),
        ("sounds/ä.wav", "must name a .csv file"),
        ("sounds", "must name a .csv file"),
        ("people.csv/features.csv", "Cannot write to"),
    ],
)
def test_a_wrong_target_is_refused_before_measuring(folder, tmp_path, monkeypatch, out, message):
    (tmp_path / "people.csv").write_text("id,label\n")
    before = contents(tmp_path)
    monkeypatch.setattr(command, "extract", lambda *_, **__: pytest.fail("measured"))
    with pytest.raises(InputError, match=message):
        extract_to_file(folder, tmp_path / out, None, 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("package", ["parselmouth", "av", "swift_f0"])
def test_without_the_extra_it_says_what_to_install(folder, tmp_path, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    advice = r"pip install --only-binary praat-parselmouth '\.\[audio\]'"
    with pytest.raises(InputError, match=advice):
        extract_to_file(folder, tmp_path / "features.csv", None, 1)
