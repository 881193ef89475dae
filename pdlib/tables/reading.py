"""Find the table in a file or a DataFrame."""

import zipfile
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pdlib._support.errors import InputError, check_exists
from pdlib.tables.frame import FrameGrid
from pdlib.tables.grid import Grid
from pdlib.tables.header import locate
from pdlib.tables.sheet import Sheet, check_bytes
from pdlib.tables.text import read_text
from pdlib.tables.workbook import read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".ods")
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"  # many programs give plain text the ending .xls

Source: TypeAlias = str | Path | pd.DataFrame


def read_grid(source: Source, label: str, subject: str | None, no_header: bool) -> Grid:
    if isinstance(source, pd.DataFrame):
        return FrameGrid(source, no_header)
    return locate(read_sheets(Path(source)), label, subject, no_header)


def read_sheets(source: Path) -> list[Sheet]:
    check_exists(source)
    check_bytes(source.stat().st_size)
    try:
        with source.open("rb") as file:
            is_xls = file.read(4) == XLS_SIGNATURE
        if is_xls or source.suffix.lower() in WORKBOOKS or zipfile.is_zipfile(source):
            return read_workbook(source)
        return [read_text(source)]
    except OSError as error:
        raise InputError(f"Cannot read {source.name!r}: {error.strerror}.") from None
