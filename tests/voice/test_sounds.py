"""Sounds as people save them, and sounds that are no held vowel."""

import socket
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from scipy import signal

from pdlib.voice import extract
from pdlib.voice.synthetic import synthetic_vowel

RATE = 16_000
VOWEL = synthetic_vowel(140, seconds=3).sound
TIME = np.arange(3 * RATE) / RATE
PAUSE = np.random.default_rng(0).normal(0, 1e-4, RATE)
INSTRUCTION = np.concatenate(  # syllables of changing pitch, with no silence between them
    [
        (sound := synthetic_vowel(pitch, seconds=0.2).sound) * signal.windows.tukey(len(sound), 0.4)
        for pitch in (150, 180, 135, 170, 125, 160, 190, 145)
    ]
)


def encode(path, sound, codec, container=None, **options):
    with av.open(str(path), "w", container, options=options) as file:
        stream = file.add_stream(codec, RATE, layout="mono", bit_rate=96_000)
        frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
        frame.rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def row_of(path, **options):
    return extract(path, **options).iloc[0]


@pytest.mark.parametrize(
    ("name", "codec", "container", "options"),
    [
        ("phone.m4a", "aac", "ipod", {}),
        ("browser.webm", "libopus", "webm", {"live": "1"}),
        ("note.ogg", "libopus", "ogg", {}),
        ("no length.mp3", "libmp3lame", "mp3", {"write_xing": "0"}),
        ("no suffix", "pcm_s16le", "wav", {}),
    ],
)
def test_compressed_sound_is_read_whole_and_without_seams(
    tmp_path, save, name, codec, container, options
):
    long = synthetic_vowel(140, seconds=10).sound  # its middle lies on the edge of a block
    encode(tmp_path / name, long, codec, container, **options)
    row, clean = row_of(tmp_path), row_of(save("clean.wav", long, RATE))
    assert row["recording_duration"] == pytest.approx(10, abs=0.2)
    assert row["shimmer_local"] == pytest.approx(clean["shimmer_local"], rel=0.15)
    assert row["recording_codec"] in codec.replace("libmp3lame", "mp3")
    assert list(row[["recording_start", "recording_end"]]) == pytest.approx([4, 6], abs=0.15)


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x00\x00\x10\x00"])
def test_a_wrong_size_in_a_wavs_header_does_not_matter(save, size):
    path = save("piped.wav", VOWEL, RATE)
    expected, content = row_of(path), bytearray(path.read_bytes())
    content[4:8] = content[40:44] = size
    path.write_bytes(content)
    assert row_of(path).equals(expected)


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff"])
def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path, suffix):
    path = tmp_path / f"tagged.{suffix}"
    with soundfile.SoundFile(path, "w", RATE, channels=1) as file:
        file.title = "Jose"
        file.write(VOWEL)
    expected, content = row_of(path), path.read_bytes()
    assert content.count(b"Jose") == 1 and expected["problem"] == ""
    path.write_bytes(content.replace(b"Jose", "José".encode("latin-1")))
    assert row_of(path).equals(expected)


@pytest.mark.parametrize("codec", ["GSM610", "ULAW", "IMA_ADPCM"])
def test_telephone_codecs_are_read(save, codec):
    assert row_of(save("call.wav", VOWEL[::2], 8000, codec))["f0_mean"] == pytest.approx(140, abs=1)


def test_a_gap_in_the_sound_is_not_measured_across(tmp_path):
    path = encode(tmp_path / "damaged.m4a", VOWEL, "aac")
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 3000] = bytes(3000)
    path.write_bytes(content)
    assert row_of(path)["problem"].startswith("cut off")


@pytest.mark.parametrize("suffix", ["wav", "m3u8", "ffconcat"])
def test_a_playlist_opens_no_other_file_and_no_address(save, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(save("other.wav", VOWEL, RATE).parent)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        for text in ("ffconcat version 1.0\nfile other.wav\n", playlist.format(address)):
            (tmp_path / f"list.{suffix}").write_text(text)
            assert row_of(tmp_path / f"list.{suffix}")["problem"].startswith("unreadable")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("sound", "problem"),
    [
        (0.3 * np.sin(2 * np.pi * 440 * TIME) + 30 * np.tile(PAUSE, 3), "is a tone"),
        (0.3 * np.sin(2 * np.pi * 1000 * TIME), "is a tone"),
        (0.3 * signal.square(2 * np.pi * 250 * TIME + 0.01), "is a tone"),
        (VOWEL * (np.arange(len(VOWEL)) % 4000 < 2700), "syllables"),
        (np.r_[synthetic_vowel(220, seconds=3.5).sound / 2, PAUSE, VOWEL], "two voices"),
        (np.r_[VOWEL, PAUSE, synthetic_vowel(280, seconds=2.5).sound], "two voices"),
        (np.r_[synthetic_vowel(200, seconds=4).sound, VOWEL], "two voices"),
        (np.tile(INSTRUCTION, 2), "syllables"),
        (np.tile(PAUSE, 3) * 100 + 0.1 * np.sin(2 * np.pi * 60 * TIME), "mains hum"),
    ],
    ids=[
        "beep",
        "high beep",
        "buzzer",
        "syllables",
        "examiner",
        "an octave up",
        "no pause",
        "speech",
        "hum",
    ],
)
def test_what_is_not_one_held_vowel_gets_no_numbers(save, sound, problem):
    assert problem in row_of(save("take.wav", sound, RATE))["problem"]


@pytest.mark.parametrize(
    "sound",
    [
        np.r_[synthetic_vowel(120).sound, PAUSE, VOWEL / 10],
        np.r_[synthetic_vowel(200).sound, VOWEL / 30],
        np.r_[VOWEL / 10, PAUSE, synthetic_vowel(200).sound],
        np.r_[synthetic_vowel(180, seconds=2.5).sound, PAUSE[:4000], VOWEL],
        VOWEL * 10 ** (6 / 20 * np.sin(2 * np.pi * 5 * np.arange(len(VOWEL)) / RATE)) / 2,
        np.r_[np.tile(INSTRUCTION, 3), VOWEL / 3],
    ],
    ids=["soft", "softer, no pause", "examiner last", "second try", "tremor", "instruction"],
)
def test_the_longest_held_vowel_is_measured_whatever_its_level(save, sound):
    row = row_of(save("take.wav", sound, RATE, "FLOAT"))
    assert row["f0_mean"] == pytest.approx(140, abs=1)
    assert row["recording_end"] - row["recording_start"] == pytest.approx(2, abs=0.002)


@pytest.mark.parametrize("pitch", [130, 240])
def test_partials_that_come_and_go_between_the_harmonics_do_not_halve_the_pitch(save, pitch):
    made = synthetic_vowel(pitch, seconds=4)
    cycle = np.searchsorted(made.periods.cumsum(), np.arange(len(made.sound)) / RATE)
    in_middle = np.abs(np.arange(len(made.sound)) / RATE - 2) < 1.2
    alternating = made.sound * (1 - 0.5 * in_middle * (cycle % 2))
    assert row_of(save("take.wav", alternating, RATE))["f0_mean"] == pytest.approx(pitch, rel=0.02)


def test_a_vowel_is_found_after_a_longer_beep(save):
    row = row_of(save("take.wav", np.r_[0.3 * np.sin(2700 * TIME), PAUSE, VOWEL[:30_000]], RATE))
    assert row["f0_mean"] == pytest.approx(140, abs=1)
    assert row["recording_start"] > 4


def test_the_microphones_channel_is_found_or_asked_for(save):
    laryngograph = signal.lfilter(
        [1], [1, -0.98], synthetic_vowel(140, seconds=3, formants=[]).sound
    )
    laryngograph *= 0.9 / np.abs(laryngograph).max()
    both = save("egg.wav", np.column_stack([laryngograph, VOWEL]), RATE)
    assert "--channel" in row_of(both)["problem"]
    assert "only 2 channels" in row_of(both, channel=3)["problem"]
    mono = row_of(save("mono.wav", VOWEL, RATE), channel=2)
    hum = 0.5 * np.sin(2 * np.pi * 50 * np.arange(len(VOWEL)) / RATE)
    open_input = save("hum.wav", np.column_stack([hum, VOWEL]), RATE)
    for row in (row_of(both, channel=2), row_of(open_input)):
        assert (row["recording_channel"], row["hnr"]) == (2, mono["hnr"])
