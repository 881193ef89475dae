"""The errors that the command line shows as one message, without a traceback."""

import errno
from pathlib import Path


class InputError(ValueError):
    """A file or an option has to change. The message says which, and how."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows these lines in place of the traceback."""
        return [f"pdlib: {self}"]


class RunError(RuntimeError):
    """A notebook or the site failed to build, or its outputs could not be stored."""


def check_exists(path: Path) -> None:
    if not path.exists():
        raise InputError(f"There is no file or folder {str(path)!r}.")


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
