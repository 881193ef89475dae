"""The errors that stop one file, or all files, from being measured."""

from importlib.util import find_spec

from pdlib._support.errors import InputError


class UnmeasurableError(InputError):
    """One file cannot be measured. The message, "kind: cause", goes in its ``problem`` column."""


def require_audio_extra() -> None:
    # Do not import them here: only `pdlib.voice.onnx_runtime` may start ONNX Runtime.
    if not all(find_spec(package) for package in ("parselmouth", "av", "swift_f0")):
        raise InputError(
            "Measuring sound needs pdlib's audio extra (praat-parselmouth, av and swift-f0). "
            "In pdlib's folder, run: pip install --only-binary praat-parselmouth '.[audio]'"
        )
