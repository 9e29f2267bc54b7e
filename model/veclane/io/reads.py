"""Finding out which files a user's Python code reads, so that no output replaces one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

_records: list[set[Path]] = []


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Yield a set that gains each file which Python opens for reading within the block."""
    _install_hook()
    _records.append(paths := set())
    try:
        yield paths
    finally:
        _records.pop()


@cache
def _install_hook() -> None:
    """Only once, because an audit hook cannot be removed."""
    sys.addaudithook(_record)


def _record(event: str, arguments: tuple[Any, ...]) -> None:
    if _records and event == "open":
        path, _, flags = arguments
        if not isinstance(path, int) and not flags & os.O_WRONLY:
            with suppress(OSError):  # The current folder may be gone.
                _records[-1].add(Path(os.fsdecode(path)).absolute())
