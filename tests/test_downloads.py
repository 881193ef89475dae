"""Downloads, from a stand-in for the hosts on loopback."""

import hashlib
import io
import shutil
import struct
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from threading import Thread
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

from pdlib.datasets import DataUnavailableError, downloads, fetch_italian, fetch_iyer
from pdlib.datasets.downloads import IYER_SHEET, SOUNDS, TABLES, RemoteTable, fetch_file

CONTENT = b"id,value\n1,2\n"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A folder served on loopback. `allow()` permits downloads, to the empty folder `cache`.

    The server first answers with each of `error_codes`, and logs the `requested_paths`.
    """
    folder, cache = tmp_path / "served", tmp_path / "cache"
    folder.mkdir()

    def allow():
        monkeypatch.setenv("PDLIB_DATA", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PDLIB_OFFLINE")

    requested_paths = []
    error_codes = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            if error_codes:
                self.send_error(error_codes.pop(0))
            else:
                super().do_GET()

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    handler = partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(
            folder=folder,
            cache=cache,
            url=url,
            allow=allow,
            requested_paths=requested_paths,
            error_codes=error_codes,
        )
        server.shutdown()


@pytest.fixture
def toy(host, monkeypatch):
    """Registers the cohort "toy" at the host's files of these names, and gives their paths."""

    def register(*names, inner_archive=None):
        urls = tuple(f"{host.url}/{name}" for name in names)
        remote = RemoteTable("toy.csv", urls, hashlib.sha256(CONTENT).hexdigest(), inner_archive)
        monkeypatch.setitem(TABLES, "toy", remote)
        host.allow()
        return [host.folder / name for name in names]

    return register


def list_cached_files(host):
    return [path for path in host.cache.glob("*") if path.name != downloads.LOCK_NAME]


def stored_rar(name, content):
    """A RAR 4 archive of one uncompressed file, after RARLAB's note on the format."""

    def block(kind, flags, fields):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    size, unix, time, version, stored, mode = len(content), 3, 0, 20, 0x30, 0o100644
    fields = size, size, unix, zlib.crc32(content), time, version, stored, len(name), mode
    file = block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name.encode()) + content
    return b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6)) + file + block(0x7B, 0x4000, b"")


def test_a_download_shows_progress_and_is_cached(toy, capsys):
    (served,) = toy("toy.csv")
    served.write_bytes(CONTENT)
    assert fetch_file("toy").read_bytes() == CONTENT
    assert "100%" in capsys.readouterr().err
    served.unlink()
    assert fetch_file("toy").read_bytes() == CONTENT


def test_a_table_is_taken_from_a_rar_inside_a_zip(toy):
    (served,) = toy("toy.zip", inner_archive="toy.rar")
    with zipfile.ZipFile(served, "w") as outer:
        outer.writestr("toy.rar", stored_rar("toy.csv", CONTENT))
    assert fetch_file("toy").read_bytes() == CONTENT


@pytest.mark.parametrize("first", ["good", "missing", "an error page", "another table"])
def test_the_second_address_serves_when_the_first_does_not(first, toy):
    current, old = toy("toy.zip", "toy.csv")
    if first != "good":
        old.write_bytes(CONTENT)
    if first == "an error page":
        current.write_text("<html>")
    elif first != "missing":
        with zipfile.ZipFile(current, "w") as archive:
            archive.writestr("toy.csv", CONTENT if first == "good" else b"other")
    assert fetch_file("toy").read_bytes() == CONTENT


def test_fetch_file_retries_after_server_error(toy, host):
    (served,) = toy("toy.csv")
    served.write_bytes(CONTENT)
    host.error_codes.extend([503, 503])
    assert fetch_file("toy").read_bytes() == CONTENT
    assert host.requested_paths == ["/toy.csv"] * 3


def test_remote_table_falls_back_to_second_url_for_any_damaged_zip_byte(tmp_path, monkeypatch):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("toy.csv", CONTENT)
    responses = {"toy.csv": CONTENT}
    monkeypatch.setattr(downloads, "_retrieve", lambda url, path: path.write_bytes(responses[url]))
    remote = RemoteTable("toy.csv", ("toy.zip", "toy.csv"), hashlib.sha256(CONTENT).hexdigest())

    for index, bit_mask in product(range(buffer.tell()), [0x01, 0x04, 0x06, 0xFF]):
        responses["toy.zip"] = bytearray(buffer.getvalue())
        responses["toy.zip"][index] ^= bit_mask
        remote.download(tmp_path / "toy.csv")
        assert (tmp_path / "toy.csv").read_bytes() == CONTENT


@pytest.mark.parametrize("cause", ["404", "checksum", "PDLIB_OFFLINE"])
def test_a_failed_download_says_what_to_do_and_leaves_nothing(cause, toy, host, monkeypatch):
    (served,) = toy("toy.csv")
    if cause != "404":
        served.write_bytes(b"<html>" if cause == "checksum" else CONTENT)
    monkeypatch.setenv("PDLIB_OFFLINE", str(int(cause == "PDLIB_OFFLINE")))
    with pytest.raises(DataUnavailableError, match=cause) as error:
        fetch_file("toy")
    for fact in (f"{host.url}/toy.csv", str(host.cache)):
        assert fact in str(error.value)
    assert list_cached_files(host) == []


def test_a_different_file_of_the_same_name_is_refused_and_kept(toy, host):
    (served,) = toy("toy.csv")
    served.write_bytes(CONTENT)
    host.cache.mkdir()
    (host.cache / "toy.csv").write_text("mine")
    with pytest.raises(DataUnavailableError, match="checksum"):
        fetch_file("toy")
    assert (host.cache / "toy.csv").read_text() == "mine"


@pytest.fixture
def served_iyer(host, monkeypatch):
    """The Iyer cohort, after its three published files have been put on the host."""
    iyer, folder = fetch_iyer(), fetch_file("iyer")
    shutil.copyfile(folder / IYER_SHEET, host.folder / IYER_SHEET)
    for group in ("PD_AH", "HC_AH"):
        with zipfile.ZipFile(host.folder / f"{group}.zip", "w") as archive:
            for path in (folder / group).iterdir():
                archive.write(path, f"{group}/{path.name}")
    parts = {name: f"{host.url}/{name}" for name in SOUNDS["iyer"].parts}
    monkeypatch.setitem(SOUNDS, "iyer", replace(SOUNDS["iyer"], parts=parts))
    host.allow()
    return iyer


@pytest.mark.needs("iyer")
def test_iyer_is_downloaded_and_unpacked(served_iyer, host):
    fetched = fetch_iyer()
    assert {path.name for path in host.cache.glob("iyer/*")} == {IYER_SHEET, "PD_AH", "HC_AH"}
    assert [path.name for path in fetched.files] == [path.name for path in served_iyer.files]
    pd.testing.assert_frame_equal(fetched.covariates, served_iyer.covariates)


@pytest.mark.needs("iyer")
def test_concurrent_first_fetches_download_once(served_iyer, host):
    with ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(fetch_file, ["iyer"] * 3))
    assert paths == [host.cache / "iyer"] * 3
    assert sorted(host.requested_paths) == sorted(f"/{name}" for name in SOUNDS["iyer"].parts)


@pytest.mark.needs("iyer")
@pytest.mark.parametrize("part", [IYER_SHEET, "HC_AH.zip"])
def test_half_of_iyer_is_not_kept(part, served_iyer, host):
    (host.folder / part).write_text("<html>")
    with pytest.raises(DataUnavailableError, match="figshare"):
        fetch_iyer()
    assert list_cached_files(host) == []


def test_italian_is_never_downloaded_but_says_where_to_get_it(host, monkeypatch):
    monkeypatch.setattr(downloads.pooch, "HTTPDownloader", lambda **_: pytest.fail("downloaded"))
    host.allow()
    with pytest.raises(DataUnavailableError, match="10.21227/aw6b-tg17") as error:
        fetch_italian()
    assert str(host.cache / "italian") in str(error.value)
    assert not host.cache.exists()


def test_workflow_saves_cohort_cache_only_after_complete_download(root):
    workflow = yaml.safe_load((root / ".github/workflows/book.yml").read_text())
    steps = workflow["jobs"]["test"]["steps"]
    actions = [step.get("uses", "").partition("@")[0] for step in steps]
    download_index = [step.get("id") for step in steps].index("cohorts")
    save_index = actions.index("actions/cache/save")
    assert "actions/cache" not in actions  # it also saves after a failed download
    assert save_index > download_index
    assert steps[save_index]["if"].startswith("steps.cohorts.outcome == 'success' &&")
