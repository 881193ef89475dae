"""The only module that imports SwiftF0 and ONNX Runtime. It disables the runtime's telemetry."""

import os

# Unless this variable is set, importing onnxruntime stores a device id and queues usage events.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from swift_f0 import FRAME_PERIOD, SAMPLE_RATE, SwiftF0

# The variable has no effect on Windows' event tracing, or if the caller imported onnxruntime first.
onnxruntime.disable_telemetry_events()

__all__ = ["FRAME_PERIOD", "SAMPLE_RATE", "SwiftF0"]
