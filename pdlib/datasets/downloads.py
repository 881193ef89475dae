"""Find, download and verify the files of the cohorts that are not shipped."""

import hashlib
import os
import shutil
import subprocess
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

with warnings.catch_warnings():
    # In a notebook without widgets, pooch's progress bar warns before it falls back to text.
    warnings.filterwarnings("ignore", "IProgress not found")
    import pooch

LOCK_NAME = ".download.lock"
RETRY_COUNT = 3  # for each URL; pooch waits 1, 2 and 3 seconds before them
FAILURES = (OSError, ValueError)
# Damage to a header can also read as a missing member, encryption or an unknown compression.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError)


class DataUnavailableError(OSError):
    """A cohort's files are missing or damaged. The message says how to get them."""


@dataclass(frozen=True)
class RemoteTable:
    """A file to download. The URLs are tried in turn, and a .zip URL is an archive with it."""

    name: str
    urls: tuple[str, ...]
    sha256: str
    inner_archive: str | None = None  # a RAR archive between the zip and the file

    def verify(self, path: Path) -> None:
        _check_file(path, self.sha256)

    def download(self, path: Path) -> None:
        failures = []
        for url in self.urls:
            try:
                self._download_from(url, path)
                return self.verify(path)
            except FAILURES as error:
                failures.append(str(error))
        raise OSError("; ".join(failures))

    def _download_from(self, url: str, path: Path) -> None:
        _retrieve(url, path)
        if url.endswith(".zip"):
            with _open_zip(path) as archive:
                content = archive.read(self.inner_archive or self.name)
            path.write_bytes(content)
        if self.inner_archive:
            path.write_bytes(_read_from_rar(path, self.name))

    def instructions(self, path: Path) -> str:
        inside = f" (it is inside {self.inner_archive} there)" if self.inner_archive else ""
        return (
            f"Get {self.name} from {' or '.join(self.urls)}{inside}\nand put it in {path.parent}, "
            "or set PDLIB_DATA to a folder that holds it."
        )


@dataclass(frozen=True)
class RemoteSounds:
    """A folder of recordings. Without `parts`, the user has to fetch it."""

    name: str
    source: str  # what to get, and where
    patterns: tuple[str, ...]  # of the recordings that we use, at any depth
    n_sounds: int
    digest: str  # SHA-256 of the recordings' SHA-256s, sorted and joined by newlines
    parts: Mapping[str, str] = field(default_factory=dict)  # file → address; zips are unpacked
    sheets: Mapping[str, str] = field(default_factory=dict)  # file → SHA-256

    def sounds(self, folder: Path) -> dict[Path, str]:
        """Map each recording to its SHA-256, sorted by hash so that names do not set the order."""
        paths = [path for pattern in self.patterns for path in folder.rglob(pattern)]
        try:
            hashes = {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
        except OSError as error:  # its text has the path, which may hold a person's name
            raise OSError(f"a recording cannot be opened ({error.strerror})") from None
        return dict(sorted(hashes.items(), key=lambda item: item[1]))

    def verify(self, folder: Path) -> None:
        hashes = self.sounds(folder).values()
        if len(hashes) != self.n_sounds:
            raise ValueError(f"its folder holds {len(hashes)} of its vowels, not {self.n_sounds}")
        if hashlib.sha256("\n".join(hashes).encode()).hexdigest() != self.digest:
            raise ValueError("the checksum of its recordings is not that of the published ones")
        for name, sha256 in self.sheets.items():
            _check_file(folder / name, sha256)

    def download(self, folder: Path) -> None:
        folder.mkdir()
        for name, url in self.parts.items():
            _retrieve(url, folder / name)
            if name.endswith(".zip"):
                with _open_zip(folder / name) as archive:
                    archive.extractall(folder)
                (folder / name).unlink()
        self.verify(folder)

    def instructions(self, folder: Path) -> str:
        return (
            f"Get {self.source}\nand unpack every archive in {folder}, "
            f"or set PDLIB_DATA to a folder that holds them under {self.name}/."
        )


UCI = "https://archive.ics.uci.edu"
FIGSHARE = "https://ndownloader.figshare.com/files"
IYER_SHEET = "Demographics_age_sex.xlsx"
ITALIAN_PATIENTS = "28 People with Parkinson*"  # the apostrophe does not survive every unpacker
ITALIAN_CONTROLS = "22 Elderly Healthy Control"

TABLES = {
    "istanbul": RemoteTable(
        "pd_speech_features.csv",
        (f"{UCI}/static/public/470/parkinson+s+disease+classification.zip",),
        "9495d1100beaa24005ea951d4b6588186091de4c21cc45009b027f38f699b8ab",
        inner_archive="pd_speech_features.rar",
    ),
    "naranjo": RemoteTable(
        "ReplicatedAcousticFeatures-ParkinsonDatabase.csv",
        (
            f"{UCI}/static/public/489/parkinson+dataset+with+replicated+acoustic+features.zip",
            f"{UCI}/ml/machine-learning-databases/00489/"
            "ReplicatedAcousticFeatures-ParkinsonDatabase.csv",
        ),
        "78e41352e0dcab340d5ab3f45ce6b40b805de4c6105ecbecce35b082ef800f91",
    ),
}
SOUNDS = {
    "iyer": RemoteSounds(
        "iyer",
        f"{IYER_SHEET}, PD_AH.zip and HC_AH.zip from https://doi.org/10.6084/m9.figshare.23849127",
        patterns=("AH_*.wav",),
        n_sounds=81,
        digest="8fc2ef97537e07433a873b18f04eff084e8b6aeb82b5617c8dffc387f980ce62",
        parts={
            IYER_SHEET: f"{FIGSHARE}/41836707",
            "PD_AH.zip": f"{FIGSHARE}/41836710",
            "HC_AH.zip": f"{FIGSHARE}/41836713",
        },
        sheets={IYER_SHEET: "af622ccbd8b8051f19326688ad4138c4c72983f4b21aaae3ca58f6e1566a7305"},
    ),
    "italian": RemoteSounds(
        "italian",
        "the archive (about 600 MB, after a free login) from https://doi.org/10.21227/aw6b-tg17",
        patterns=tuple(
            f"{group}/**/VA[12]*.[wW][aA][vV]" for group in (ITALIAN_PATIENTS, ITALIAN_CONTROLS)
        ),
        n_sounds=99,
        digest="d6191edf52afbb00b9ffc3d002ac01bd494d770b5b2a255d72c02b16c4ca8877",
    ),
}


def data_folder() -> Path:
    return Path(os.environ.get("PDLIB_DATA") or pooch.os_cache("pdlib")).expanduser().resolve()


def fetch_file(cohort: str) -> Path:
    """Return the path of a cohort's verified file or folder. Download it only if it is missing."""
    remote = SOUNDS[cohort] if cohort in SOUNDS else TABLES[cohort]
    path = data_folder() / remote.name
    try:
        if path.exists():
            remote.verify(path)
        elif isinstance(remote, RemoteSounds) and not remote.parts:
            raise OSError("it is missing, and pdlib does not download it")
        elif os.environ.get("PDLIB_OFFLINE", "") not in ("", "0"):
            raise OSError("it is missing, and PDLIB_OFFLINE forbids downloads")
        else:
            _download_once(remote, path)
    except FAILURES as error:
        raise DataUnavailableError(
            f"Cannot read the {cohort.title()} cohort: {error}.\n{remote.instructions(path)}"
        ) from None
    return path


def _download_once(remote: RemoteTable | RemoteSounds, path: Path) -> None:
    """Download to `path`, unless another process does so while this one waits for the lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / LOCK_NAME):
        if path.exists():
            remote.verify(path)
            return
        with TemporaryDirectory(dir=path.parent) as temporary_directory:
            temporary_path = Path(temporary_directory, remote.name)
            remote.download(temporary_path)
            temporary_path.replace(path)


def _retrieve(url: str, path: Path) -> None:
    path.unlink(missing_ok=True)  # or pooch would keep the damaged file from an earlier URL
    fetcher = pooch.create(
        path.parent,
        base_url="",
        registry={path.name: None},  # the caller verifies the unpacked content
        urls={path.name: url},
        retry_if_failed=RETRY_COUNT,
    )
    fetcher.fetch(path.name, downloader=pooch.HTTPDownloader(progressbar=True, timeout=30))


@contextmanager
def _open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive, and report any damage that the block meets as a ValueError."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except ZIP_ERRORS as error:
        raise ValueError(f"the downloaded zip archive is damaged ({error})") from error


def _check_file(path: Path, sha256: str) -> None:
    if pooch.file_hash(str(path)) != sha256:
        raise ValueError(f"the checksum of {path.name} is not that of the published file")


def _read_from_rar(archive: Path, member: str) -> bytes:
    tar = shutil.which("bsdtar") or shutil.which("tar")  # tar is bsdtar on macOS and Windows
    done = tar and subprocess.run([tar, "-xOf", archive, member], capture_output=True)
    if not done or done.returncode:
        raise OSError("its RAR archive needs bsdtar (on Debian and Ubuntu: libarchive-tools)")
    return done.stdout
