"""Measuring audio writes nothing to the home directory and opens no HTTP connection."""

import os
import select
import socket
import subprocess
import sys

import pytest

ENTRY_POINTS = {
    "command with workers": ["-m", "pdlib", "extract", "audio", "--jobs", "2"],
    "library": ["-c", "from pdlib.voice import extract; extract('audio')"],
    "module that a Dask worker imports": ["-c", "import pdlib.voice.rows"],
}


@pytest.fixture
def proxy():
    """A listening socket that replaces the network. It never accepts a connection."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_measuring_audio_starts_no_telemetry(entry_point, proxy, save, vowel, tmp_path):
    for name in ("first", "second"):
        save(f"audio/{name}.wav", vowel.sound, vowel.rate)
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    # Inherit as little as possible: ONNX Runtime also disables its telemetry if CI is set.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        environment[name] = str(home_directory)
    for name in ("http_proxy", "https_proxy"):
        environment[name] = f"http://127.0.0.1:{proxy.getsockname()[1]}"

    command = [sys.executable, *ENTRY_POINTS[entry_point]]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    pending_connections, _, _ = select.select([proxy], [], [], 0)
    assert list(home_directory.rglob("*")) == []
    assert pending_connections == []
