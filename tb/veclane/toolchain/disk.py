"""Temporary folders, and telling a full disk from any other failure.

Simulators and compilers seldom check their writes. On a full disk they leave a file cut short,
or fail with a message about something else.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from veclane.io.atomic import is_disk_full

#: A disk that cannot take this much more counts as full.
_HEADROOM = 1 << 18


def is_plain(path: str | Path) -> bool:
    """Whether a path survives make, and tools that paste it unquoted into a shell command."""
    return re.fullmatch(r"[\w./+-]+", str(path), re.ASCII) is not None


def temporary_root() -> Path:
    """``TMPDIR`` if it can be written and `is_plain`, or else the system's own folder."""
    folder = os.path.realpath(tempfile.gettempdir())
    return Path(folder if is_plain(folder) else "/tmp")


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder whose path `is_plain`, under `checked_space`."""
    root = temporary_root()
    with tempfile.TemporaryDirectory(prefix="veclane-", dir=root) as name, checked_space(root):
        yield Path(name)


@contextmanager
def checked_space(folder: Path) -> Iterator[None]:
    """Raise `OSError` if the block ends with ``folder``'s disk full, even if nothing failed."""
    try:
        yield
    except Exception as error:
        if not is_disk_full(error):
            require_space(folder)
        elif error.filename is None:
            error.filename = str(folder)
        raise
    require_space(folder)


def require_space(folder: Path) -> None:
    """Raise an `OSError` that names ``folder`` if its disk is full, or the user's quota there."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            # Random, so that a file system cannot compress it away.
            probe.write(os.urandom(_HEADROOM))
    except OSError as error:
        if is_disk_full(error):
            raise OSError(error.errno, error.strerror, str(folder)) from None
