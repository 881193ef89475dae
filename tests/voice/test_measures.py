"""The measures against the truth of synthetic vowels and against Praat, however they are saved."""

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call
from scipy.signal import resample, resample_poly

from pdlib.datasets import fetch_iyer
from pdlib.voice import MEASURES, extract
from pdlib.voice.synthetic import synthetic_vowel

pytestmark = pytest.mark.cost(15)


@pytest.fixture
def measured(save):
    def measure(samples, rate=16_000):
        row = extract(save("vowel.wav", samples, rate, "FLOAT")).iloc[0]
        assert row["problem"] == ""
        return row

    return measure


@pytest.mark.parametrize("pitch", [55, 70, 90, 220, 365, 500])
@pytest.mark.parametrize("rate", [8000, 44_100])
def test_low_and_high_rough_voices_get_no_octave_error(measured, pitch, rate):
    made = synthetic_vowel(pitch, jitter=0.015, shimmer=0.08, hnr=15, seconds=1, rate=rate)
    row = measured(made.sound, rate)
    assert row["f0_mean"] == pytest.approx(made.pitch, rel=0.01)
    assert row["f0_sd"] < 0.03 * pitch  # one frame in the wrong octave would give 0.05


@pytest.mark.parametrize("pitch", [70, 120, 160])
def test_a_very_hoarse_voice_is_measured_at_its_pitch_and_not_its_formant(measured, pitch):
    made = synthetic_vowel(pitch, jitter=0.02, shimmer=0.1, hnr=5)
    assert measured(made.sound)["f0_mean"] == pytest.approx(made.pitch, rel=0.02)


@pytest.mark.parametrize("hum", [50, 60, 75])
def test_a_hum_below_the_voice_does_not_lower_its_pitch(measured, hum):
    sound = synthetic_vowel(225, jitter=0.002).sound
    tone = 0.25 * sound.std() * np.sin(2 * np.pi * hum * np.arange(len(sound)) / 16_000)
    assert measured(sound + tone)["f0_mean"] == pytest.approx(225, rel=0.01)


def test_a_voice_without_its_first_harmonics_keeps_its_pitch(measured):
    spectrum = np.fft.rfft(synthetic_vowel(90, seconds=1).sound, 16_000)
    spectrum[:300] = 0  # as on the telephone
    assert measured(np.fft.irfft(spectrum))["f0_mean"] == pytest.approx(90, rel=0.01)


@pytest.mark.parametrize(("jitter", "shimmer"), [(0.005, 0), (0.02, 0), (0, 0.03), (0, 0.1)])
def test_jitter_and_shimmer_are_those_put_in(measured, jitter, shimmer):
    made = synthetic_vowel(100, jitter, shimmer, hnr=60, seconds=2.2)
    row = measured(made.sound)
    # Each cycle rings on into the next, which blurs both; the chapter shows how much.
    assert row["jitter_local"] == pytest.approx(made.jitter, rel=0.15, abs=2e-4)
    if not jitter:  # which would change the cycles' overlap, and so their sizes
        assert row["shimmer_local"] == pytest.approx(made.shimmer, rel=0.15)


def test_hnr_is_that_put_in_and_the_noise_measures_follow_it(measured):
    made = [synthetic_vowel(jitter=0, shimmer=0, hnr=hnr) for hnr in (30, 20, 10)]
    clean, middling, noisy = rows = [measured(vowel.sound) for vowel in made]
    # Praat takes each frame's best lag, which flatters by about 1 dB.
    assert [row["hnr"] for row in rows] == pytest.approx([v.hnr for v in made], abs=1.5)
    assert clean["cpps"] > middling["cpps"] > noisy["cpps"]
    assert clean["rpde"] < middling["rpde"] < noisy["rpde"]


@pytest.mark.parametrize("harmonic", [1, 2, 3, 4])
@pytest.mark.parametrize("pitch", [100, 125, 180, 250])
def test_a_formant_on_a_low_harmonic_is_not_taken_for_the_pitch(measured, pitch, harmonic):
    formants = [(pitch * harmonic, 50), (2200, 100), (2900, 170)]
    made = synthetic_vowel(pitch, formants=formants, seconds=0.9, rate=8000)
    row = measured(made.sound, 8000)
    assert row["f0_mean"] == pytest.approx(made.pitch, rel=0.01)
    assert row["f0_sd"] < 0.03 * pitch


@pytest.mark.sources
@pytest.mark.parametrize("name", ["other_vowels", "rough_vowels"])
def test_real_i_o_and_u_are_measured_at_their_pitch(name, sources):
    folder = sources / "data" / name
    expected = pd.read_csv(folder / "pitch.csv")["pitch_hz"]
    assert list(extract(folder)["f0_mean"]) == pytest.approx(list(expected), rel=0.03)


@pytest.mark.parametrize("lines", [[50], [60], [100, 200, 300], [50, 150, 250]], ids=str)
def test_a_long_hum_neither_hides_a_vowel_nor_changes_it(measured, lines):
    sound = np.pad(synthetic_vowel(135, seconds=2.5).sound, (8000, 100_000))
    hum = np.sin(2 * np.pi * np.outer(lines, np.arange(len(sound))) / 16_000).sum(axis=0)
    clean, row = measured(sound), measured(sound + sound[8000:48_000].std() / 4 * hum / hum.std())
    assert row["f0_mean"] == pytest.approx(clean["f0_mean"], rel=0.005)
    assert row["hnr"] == pytest.approx(clean["hnr"], abs=1.5)


def test_the_measures_are_those_of_praat_called_directly(measured):
    samples = synthetic_vowel(130, jitter=0.01, shimmer=0.06, hnr=20, seconds=2.2).sound
    # Praat is given no band here, so the hiss stays within pdlib's.
    hiss = np.random.default_rng(1).normal(0, 0.002, len(samples) * 4 // 5)
    samples = samples + resample(hiss, len(samples))
    row = measured(samples)

    start, end = (round(16_000 * row[f"recording_{edge}"]) for edge in ("start", "end"))
    assert (start, end) == pytest.approx((1600, len(samples) - 1600), abs=800)  # 50 ms
    sound = parselmouth.Sound(samples[start:end], 16_000)
    pitch = sound.to_pitch()
    pulses = call([sound, pitch], "To PointProcess (cc)")
    periods = (0, 0, 0.0001, 0.02, 1.3)
    cepstra = call(sound, "To PowerCepstrogram", 60, 0.01, 5000, 50)
    cpps = (False, 0.02, 0.0005, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Least squares")
    expected = {
        "f0_mean": call(pitch, "Get mean", 0, 0, "Hertz"),
        "jitter_absolute": call(pulses, "Get jitter (local, absolute)", *periods),
        "shimmer_db": call([sound, pulses], "Get shimmer (local_dB)", *periods, 1.6),
        "hnr": call(sound.to_harmonicity_cc(minimum_pitch=130 / 1.6), "Get mean", 0, 0),
        "cpps": call(cepstra, "Get CPPS", *cpps),
    }
    for kind in ("local", "rap", "ppq5", "ddp"):
        expected[f"jitter_{kind}"] = call(pulses, f"Get jitter ({kind})", *periods)
    for kind in ("local", "apq3", "apq5", "apq11", "dda"):
        expected[f"shimmer_{kind}"] = call([sound, pulses], f"Get shimmer ({kind})", *periods, 1.6)
    # The pitch range, the band and the frames' places differ a little.
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=0.03)

    mfcc = sound.to_mfcc(time_step=0.01, maximum_frequency=2673).to_array()[1:]  # mel: 6800 Hz
    assert list(row.filter(regex=r"mfcc_\d+_mean")) == pytest.approx(mfcc.mean(axis=1), abs=2)
    assert list(row.filter(regex=r"mfcc_\d+_sd")) == pytest.approx(mfcc.std(axis=1), rel=0.15)


def saved_in_many_ways(save, sound, rate):
    hiss = np.random.default_rng(0).normal(0, 3e-4, len(sound))
    click = np.zeros(rate)
    click[rate // 2] = 20
    return [
        save("original.wav", sound, rate, "DOUBLE"),
        save("16-bit.wav", sound, rate, "PCM_16"),
        save("24-bit.flac", sound, rate, "PCM_24"),
        save("aiff.aiff", sound, rate),
        save("soft.wav", sound / 100, rate, "FLOAT"),
        save("loud.wav", sound * 30_000, rate, "FLOAT"),
        save("inverted with an offset.wav", 0.2 - sound, rate, "FLOAT"),
        save("stereo.wav", np.column_stack([sound, sound]), rate),
        save("opposed.wav", np.column_stack([sound, -sound]), rate),
        save("right only.wav", np.column_stack([hiss, sound]), rate),
        save("silence.wav", np.pad(sound, (round(4.321 * rate), rate // 3)), rate),
        save("hiss.wav", np.concatenate([hiss, sound, hiss[:777]]), rate),
        save("click.wav", np.concatenate([click, sound]), rate, "FLOAT"),
        *(
            save(f"{other}.wav", resample_poly(sound, other, rate), other, "FLOAT")
            for other in (8000, 11_025, 44_100, 96_000)
        ),
    ]


def assert_all_like_the_first(table):
    assert set(table["problem"]) == {""}
    for column in MEASURES:
        # MFCC pass through 0, and differ between people by 10 to 40.
        margin = {"abs": 0.6} if column.startswith("mfcc") else {"rel": 0.03}
        found = dict(zip(table["file"], table[column], strict=True))
        assert found == pytest.approx(dict.fromkeys(found, table[column][0]), **margin), column


def test_no_measure_tells_how_a_synthetic_vowel_was_saved(save, vowel):
    sound = vowel.sound + np.random.default_rng(1).normal(0, 0.003, len(vowel.sound))
    assert_all_like_the_first(extract(saved_in_many_ways(save, sound, vowel.rate)))


@pytest.mark.needs("iyer")
def test_no_measure_tells_how_a_real_vowel_was_saved(save):
    sound, rate = soundfile.read(fetch_iyer().files[0])
    assert_all_like_the_first(extract(saved_in_many_ways(save, sound / 2, rate)))


def test_the_longest_vowel_is_measured_and_not_the_noise_or_the_word_before_it(measured):
    word, vowel = synthetic_vowel(200, seconds=0.6).sound, synthetic_vowel(110).sound
    noise = np.random.default_rng(0).normal(0, vowel.std(), 48_000)
    row = measured(np.concatenate([word, noise, vowel]))
    assert row["f0_mean"] == pytest.approx(110, rel=0.01)
    assert row["hnr"] == pytest.approx(measured(vowel)["hnr"], abs=0.5)


def test_the_recording_columns_describe_the_file(measured):
    seconds = np.arange(22_050) / 22_050
    tone = 0.5 * np.sin(2 * np.pi * 201.3 * seconds + np.sin(30 * seconds))  # with a vibrato
    hiss = np.random.default_rng(0).normal(0, 0.001, 22_050)
    row = measured(np.concatenate([hiss, tone]), 22_050)
    assert (row["recording_rate"], row["recording_measured_rate"]) == (22_050, 16_000)
    assert (row["recording_duration"], row["recording_clipping"]) == (2, 0)
    assert row["recording_level"] == pytest.approx(10 * np.log10(0.5**2 / 2 / 2), abs=0.1)
    assert row["recording_noise_floor"] == pytest.approx(-60, abs=1)

    clipped = measured(tone.clip(-0.25, 0.25), 22_050)  # a sine is above half for 2/3 of the time
    assert clipped["recording_clipping"] == pytest.approx(2 / 3, abs=0.03)
