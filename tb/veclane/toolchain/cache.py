"""The user's cache, which processes can share.

A build is keyed on all that it is made from: sources, configuration, options and tool version.
"""

import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from .disk import checked_space

CACHE_SETTING = "VECLANE_CACHE"

_KEEP_SECONDS = 30 * 24 * 60 * 60
#: In each entry, the checksum of each of its files.
_MANIFEST = ".manifest"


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
    """The folder for ``key``. If it is missing or damaged, one process has ``build`` fill it.

    Its files must not be changed afterwards, for that counts as damage.
    """
    entry = folder("builds") / f"{kind}-{key}"
    if not _is_intact(entry):
        with FileLock(entry.with_suffix(".lock")):
            if not _is_intact(entry):
                _fill(entry, build)
                _drop_unused(entry.parent)
    with suppress(OSError):
        os.utime(entry)
    return entry


def _is_intact(entry: Path) -> bool:
    try:
        manifest = json.loads((entry / _MANIFEST).read_bytes())
        return all(_checksum(entry / name) == checksum for name, checksum in manifest.items())
    except (OSError, ValueError):
        return False


def _checksum(path: Path) -> list[int]:
    data = path.read_bytes()
    return [len(data), zlib.crc32(data), os.access(path, os.X_OK)]


def _fill(entry: Path, build: Callable[[Path], object]) -> None:
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        with checked_space(entry.parent):
            build(partial)
            files = filter(Path.is_file, partial.rglob("*"))
            manifest = {str(path.relative_to(partial)): _checksum(path) for path in files}
            (partial / _MANIFEST).write_text(json.dumps(manifest))
        shutil.rmtree(entry, ignore_errors=True)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _drop_unused(builds: Path) -> None:
    for lock in builds.glob("*.lock"):
        entry = lock.with_suffix("")
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEEP_SECONDS:
                shutil.rmtree(entry)
                lock.unlink()
