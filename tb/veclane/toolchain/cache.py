"""The user's cache: builds keyed on their content, and shared safely between processes."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

CACHE_SETTING = "VECLANE_CACHE"

_KEEP_SECONDS = 30 * 24 * 60 * 60


def root() -> Path:
    chosen = os.environ.get(CACHE_SETTING) or platformdirs.user_cache_dir("veclane")
    return Path(chosen).expanduser().absolute()


def folder(name: str) -> Path:
    """A folder of the cache, made if need be."""
    path = root() / name
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        advice = f"{error.strerror} (set {CACHE_SETTING} to a folder that can be written)"
        raise OSError(error.errno, advice, str(path)) from None
    return path


def digest(*parts: object) -> str:
    """A key for bytes, and for values whose ``repr`` says all about them."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:24]


def cached(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder for ``key``. If there is none, one process has ``build`` fill an empty one."""
    entry = folder("builds") / f"{kind}-{key}"
    if not entry.is_dir():
        with FileLock(entry.with_suffix(".lock")):
            if not entry.is_dir():
                _fill(entry, build)
                _drop_unused(entry.parent)
    with suppress(OSError):
        os.utime(entry)
    return entry


def _fill(entry: Path, build: Callable[[Path], object]) -> None:
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _drop_unused(builds: Path) -> None:
    for lock in builds.glob("*.lock"):
        entry = lock.with_suffix("")
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEEP_SECONDS:
                # Renamed first, so that no process finds half an entry.
                shutil.rmtree(entry.rename(entry.with_suffix(".unused")))
                lock.unlink()


def is_plain(path: str | Path) -> bool:
    """Whether a path survives make, and tools that paste it unquoted into a shell command."""
    return re.fullmatch(r"[\w./+-]+", str(path), re.ASCII) is not None


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder whose path `is_plain`."""
    parent = os.path.realpath(tempfile.gettempdir())
    with tempfile.TemporaryDirectory(
        prefix="veclane-", dir=parent if is_plain(parent) else "/tmp"
    ) as name:
        yield Path(name)
