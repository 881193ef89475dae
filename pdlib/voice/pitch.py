"""Track voicing and rough pitch with SwiftF0, in a scan: a whole channel at a low sample rate."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, signal

from pdlib.voice.errors import UnmeasurableError
from pdlib.voice.hum import without_hum
from pdlib.voice.limits import MIN_RATE
from pdlib.voice.onnx_runtime import FRAME_PERIOD, SAMPLE_RATE, SwiftF0
from pdlib.voice.reading import QUIETEST

SCAN_RATE = MIN_RATE  # so that every file is scanned in the same band
PITCH_RANGE = (50, 600)  # Hz
FRAME = round(FRAME_PERIOD * SCAN_RATE)  # samples of the scan from one frame to the next: 16 ms
_BLOCK, _CONTEXT = 1500, 16  # frames. The tracker needs 11 frames of context on either side.
_HIGHEST_HUM = 300  # Hz; higher lines cannot pass for a pitch
_TRACKED_LEVEL = -15  # dB. The loud parts are brought to it, so that a file's gain changes nothing.


class Track(NamedTuple):
    """A value for each frame. Frame i lies at sample ``i * FRAME`` of the scan."""

    pitch: np.ndarray  # Hz
    is_voiced: np.ndarray
    level: np.ndarray  # dB, where the loud parts have 0


def track(scan: np.ndarray) -> Track:
    sound = _without_background_hum(scan)
    level = np.minimum(_level(sound), _level(scan))  # a notch rings on into a pause
    if (loud := _loud_level(level)) <= QUIETEST:
        raise UnmeasurableError("silent: the file holds no sound")
    gain, pitch, confidence = 10 ** ((_TRACKED_LEVEL - loud) / 20), [], []
    for first in range(0, len(level), _BLOCK):  # so that a long file costs little memory
        before = min(first, _CONTEXT)
        block = gain * sound[(first - before) * FRAME : (first + _BLOCK + _CONTEXT) * FRAME]
        block = signal.resample_poly(block, SAMPLE_RATE, SCAN_RATE)
        found = _tracker().detect(block, SAMPLE_RATE, *PITCH_RANGE)
        pitch.append(found.pitch_hz[before:][:_BLOCK])
        confidence.append(found.confidence[before:][:_BLOCK])
    return Track(np.concatenate(pitch), np.concatenate(confidence) >= 0.5, level - loud)


def power(scan: np.ndarray) -> np.ndarray:
    """Return the mean power in the 20 ms around each sample: one cycle of the lowest voice."""
    squares, window = scan**2, SCAN_RATE // PITCH_RANGE[0]
    return ndimage.uniform_filter1d(squares, window, output=squares, mode="constant")


def _without_background_hum(scan: np.ndarray) -> np.ndarray:
    """Remove mains hum, which the tracker would take for a pitch.

    The scan is returned unchanged if the hum makes up most of its loud parts.
    """
    seconds = len(scan) // SCAN_RATE + 2  # padded, so that the end does not ring into the start
    spectrum = without_hum(fft.rfft(scan, seconds * SCAN_RATE), seconds, _HIGHEST_HUM)
    cleaned = fft.irfft(spectrum, seconds * SCAN_RATE)[: len(scan)]
    return cleaned if _loud_level(_level(cleaned)) > _loud_level(_level(scan)) - 3 else scan


def _level(scan: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power(scan)[: len(scan) // FRAME * FRAME : FRAME].clip(1e-20))


def _loud_level(level: np.ndarray) -> float:
    return float(ndimage.median_filter(level, 15).max())  # the median filter ignores clicks


@cache
def _tracker() -> SwiftF0:
    return SwiftF0(threads=1, spin=False)  # each worker has one core
