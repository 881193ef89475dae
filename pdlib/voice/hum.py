"""Remove mains hum, whose lines are far sharper than the harmonics of any voice."""

import numpy as np

_SHARP = 100  # times the median power within 10 Hz


def without_hum(
    spectrum: np.ndarray, seconds: float, highest: int, pitch: float | None = None
) -> np.ndarray:
    """The spectrum of a sound that lasts `seconds`, with a notch at each sharp line of hum.

    Lines above `highest` Hz are spared, and so are those on a harmonic of `pitch`.
    """
    cleaned = spectrum.copy()
    for line in {*range(50, highest + 1, 50), *range(60, highest + 1, 60)}:
        if pitch and abs(line / (max(1, round(line / pitch)) * pitch) - 1) <= 0.04:
            continue
        near = np.arange(int((line - 10) * seconds) + 1, int((line + 10) * seconds))
        distance, power = np.abs(near / seconds - line), np.abs(spectrum[near]) ** 2
        if power[distance < 0.7].max() > _SHARP * np.median(power):
            cleaned[near] *= np.interp(distance, [3, 8], [0, 1])
    return cleaned
