"""Folders as people have them: odd names, bad files, mixed rates, long recordings."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
from distributed import LocalCluster
from scipy.signal import resample_poly

from pdlib._support.errors import InputError
from pdlib.evaluation import dask_cluster
from pdlib.voice import (
    MEASURES,
    RECORDING_COLUMNS,
    SOURCE_COLUMNS,
    extract,
    files,
    same_sounds,
    sound_files,
)
from pdlib.voice.reading import inspect
from pdlib.voice.rows import measure_file
from pdlib.voice.synthetic import synthetic_vowel

pytestmark = pytest.mark.cost(10)

SOUND = synthetic_vowel(seconds=1).sound
RATE = 16_000


def kinds(table):
    return dict(zip(table["file"], table["problem"].str.split(":").str[0], strict=True))


def test_sound_files_are_found_under_any_name_and_hidden_ones_are_not(save, tmp_path):
    names = ["A.WAV", "b/c/Ωμέγα 患者.Flac", "d.mp3", "e.ogg"]
    for name in [*names, ".hidden.wav", ".trash/a.wav", "__MACOSX/._A.WAV"]:
        save(name, SOUND, RATE)
    (tmp_path / "people.csv").write_text("id\n")
    (tmp_path / "b" / "circle").symlink_to(tmp_path)
    (tmp_path / os.fsdecode(b"f\xe9.wav")).write_bytes((tmp_path / "A.WAV").read_bytes())

    table = extract(tmp_path)
    assert list(table) == ["file", "problem", *MEASURES, *RECORDING_COLUMNS, *SOURCE_COLUMNS]
    assert kinds(table) == dict.fromkeys([*names, r"f\xe9.wav"], "")
    assert list(table["f0_mean"]) == pytest.approx([120] * 5, rel=0.01)


def test_a_list_keeps_its_order_and_progress_counts_every_file(save, tmp_path):
    paths = [save("z/1.wav", SOUND, RATE), tmp_path / "x.m4a", save("a/2.wav", SOUND, RATE)]
    paths[1].write_bytes(b"no sound")
    steps = []
    table = extract(paths, progress=lambda *step: steps.append(step))
    assert list(table["file"]) == ["z/1.wav", "x.m4a", "a/2.wav"]
    assert steps == [(2, 3), (3, 3)]


def test_each_bad_file_gets_its_problem_and_changes_no_other_row(save, tmp_path):
    alone = extract(save("good.wav", SOUND, RATE))
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    save("zeros.wav", np.zeros(8000), 8000)
    save("offset.wav", np.full(RATE, 0.3), RATE)
    save("no samples.wav", np.zeros(0), RATE)
    save("brief.wav", SOUND[:3000], RATE)
    save("brief in silence.wav", np.pad(SOUND[:5000], RATE), RATE)
    save("noise.wav", noise, RATE)
    save("hum.wav", 0.1 * np.sin(2 * np.pi * 50 * np.arange(2 * RATE) / RATE) + noise / 20, RATE)
    save("nan.wav", np.append(SOUND, np.nan), RATE, "FLOAT")
    save("slow.wav", SOUND[::4], 4000)
    (tmp_path / "phone.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(1000))
    (tmp_path / "samples.raw").write_bytes(SOUND.tobytes())
    (tmp_path / "take.xyz").write_bytes(bytes(1000))
    (tmp_path / "text.wav").write_text("not a sound")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "link.wav").symlink_to(tmp_path / "nowhere")

    table = extract(tmp_path)
    assert kinds(table) == {
        "good.wav": "",
        **dict.fromkeys(["zeros.wav", "offset.wav"], "silent"),
        **dict.fromkeys(["no samples.wav", "brief.wav", "brief in silence.wav"], "too short"),
        **dict.fromkeys(["noise.wav", "hum.wav"], "unvoiced"),
        **dict.fromkeys(["nan.wav", "phone.m4a", "samples.raw", "take.xyz"], "unreadable"),
        **dict.fromkeys(["text.wav", "link.wav"], "unreadable"),
        "empty.wav": "cut off",
        "slow.wav": "rate too low",
    }
    is_good = table["problem"] == ""
    assert table.loc[~is_good, MEASURES].isna().all(axis=None)
    pd.testing.assert_frame_equal(table[is_good].reset_index(drop=True), alone)


@pytest.mark.parametrize("rate", [8000, 16_000])
def test_a_whisper_gets_no_numbers(save, rate):
    whispers = [save(f"{s}.wav", synthetic_vowel(hnr=-40, seed=s).sound, RATE) for s in range(5)]
    assert set(kinds(extract(whispers, rate=rate)).values()) == {"unvoiced"}


def test_a_run_has_one_rate_no_higher_than_its_lowest(save, vowel):
    high = save("high.wav", vowel.sound, vowel.rate)
    low = save("low.wav", resample_poly(vowel.sound, 11_025, vowel.rate), 11_025)
    together = extract([high, low])
    assert list(together["recording_measured_rate"]) == [11_025, 11_025]
    pd.testing.assert_frame_equal(extract(high, rate=11_025), together[:1])
    assert extract(high)["recording_measured_rate"][0] == 16_000
    assert extract(high, rate=48_000)["problem"][0] == ""
    with pytest.raises(InputError, match=r"low\.wav has 11025 Hz.*--rate 11025"):
        extract([high, low], rate=16_000)


@pytest.mark.parametrize("rate", [0, -8000, 16, 8000.5, 96_000])
def test_an_impossible_rate_is_refused(tmp_path, rate):
    with pytest.raises(InputError, match="from 8000 to 48000"):
        extract(tmp_path, rate=rate)


def test_missing_input_is_named(tmp_path):
    for source, message in [
        (tmp_path / "nowhere", "no folder"),
        (tmp_path, "no sound file"),
        ([tmp_path / "a.wav"], "no file"),
        ([], "empty"),
    ]:
        with pytest.raises(InputError, match=message):
            extract(source)


def test_too_long_or_too_many_files_are_refused_before_any_is_measured(save, tmp_path, monkeypatch):
    monkeypatch.setattr("pdlib.voice.rows.measure_file", lambda *_: pytest.fail("measured"))
    save("a.wav", SOUND, RATE)
    save("b.wav", np.zeros(16 * 60 * 100), 100)
    with pytest.raises(InputError, match=r"b\.wav lasts more than 15 minutes"):
        extract(tmp_path)
    monkeypatch.setattr(files, "MAX_FILES", 1)
    for source in (tmp_path, list(tmp_path.iterdir())):
        with pytest.raises(InputError, match="more than 1 sound files"):
            extract(source)


@pytest.mark.slow
def test_a_long_recording_is_never_held_whole(tmp_path, vowel):
    with soundfile.SoundFile(tmp_path / "long.wav", "w", vowel.rate, channels=2) as file:
        for _ in range(100):
            file.write(np.column_stack([vowel.sound, vowel.sound]))
    tracemalloc.start()
    row = extract(tmp_path).iloc[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert row["f0_mean"] == pytest.approx(vowel.pitch, rel=0.01)
    assert peak < 100 * vowel.sound.nbytes / 2  # half of one channel


@pytest.mark.slow
def test_workers_and_dask_give_equal_tables(save, tmp_path):
    for seed in range(6):
        save(f"{seed}.wav", synthetic_vowel(100 + 20 * seed, seconds=0.8, seed=seed).sound, RATE)
    alone = extract(tmp_path)
    pd.testing.assert_frame_equal(extract(tmp_path, n_jobs=2), alone, check_exact=True)
    settings = {"processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=3, protocol="tcp", **settings) as cluster,
        dask_cluster(cluster.scheduler_address),
    ):
        pd.testing.assert_frame_equal(extract(tmp_path), alone, check_exact=True)
        assert cluster.scheduler.n_tasks > 0


def test_a_file_that_a_worker_cannot_see_stops_the_run(save):
    recording = inspect(save("a.wav", SOUND, RATE))
    recording.path.unlink()
    with pytest.raises(InputError, match="a worker cannot see it"):
        measure_file(recording, RATE)


def test_without_the_extra_the_package_imports_and_says_what_to_install(tmp_path):
    program = (
        "import sys; sys.modules.update(parselmouth=None, av=None, swift_f0=None);"
        "import pdlib.voice.command; pdlib.voice.extract('.')"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "InputError" in run.stderr and "'.[audio]'" in run.stderr


def test_the_same_sound_is_recognised_however_it_was_saved(save, tmp_path):
    copies = [
        save("a.wav", SOUND, RATE),
        save("b.flac", -SOUND / 10, RATE, "PCM_24"),
        save("c.wav", resample_poly(SOUND, 44_100, RATE), 44_100, "FLOAT"),
        save("d.wav", resample_poly(SOUND, 1, 2), 8000),
        save("e.wav", np.pad(np.column_stack([SOUND, SOUND]), [(77_777, 50), (0, 0)]), RATE),
        save("f.mp3", SOUND, RATE),
    ]
    assert same_sounds(copies) == [(i, j) for i in range(6) for j in range(i + 1, 6)]


@pytest.mark.parametrize("kept", [slice(None, 37_123), slice(21_001, None)], ids=["start", "end"])
def test_a_copy_that_was_trimmed_at_one_end_is_the_same_sound(save, kept):
    take, other = (synthetic_vowel(seconds=4, seed=seed).sound for seed in (0, 1))
    trimmed = save("b.flac", resample_poly(take[kept], 3, 1) / 2, 3 * RATE)
    assert same_sounds([save("a.wav", take, RATE), trimmed, save("c.wav", other, RATE)]) == [(0, 1)]


def test_one_prompt_before_different_vowels_is_not_the_same_sound(save):
    takes = [np.r_[SOUND, synthetic_vowel(seconds=2, seed=seed).sound] for seed in (1, 2)]
    assert same_sounds([save(f"{n}.wav", take, RATE) for n, take in enumerate(takes)]) == []


def test_other_takes_of_a_voice_and_silent_or_bad_files_are_not_the_same_sound(save, tmp_path):
    for seed in range(3):
        save(f"take {seed}.wav", synthetic_vowel(jitter=0, shimmer=0, seed=seed).sound, RATE)
        save(f"pitch {seed}.wav", synthetic_vowel(150 + seed, seed=0).sound, RATE)
        save(f"silent {seed}.wav", np.zeros(RATE), RATE)
        save(f"offset {seed}.wav", np.full(RATE + 99, 0.1), RATE)
        (tmp_path / f"{seed}.m4a").write_bytes(b"no sound")
    assert same_sounds(sound_files(tmp_path)) == []
    assert same_sounds([]) == []
