"""Telling when veclane's own sources have changed, and cached results with them."""

from importlib.resources import files
from pathlib import Path

from veclane.toolchain import cache


def source_digest(source: str) -> str:
    """Of a package with its data files, or of one file in it."""
    package, _, name = source.partition("/")
    folder = Path(str(files(f"veclane.{package}")))
    paths = [path for path in sorted(folder.rglob(name or "[!.]*.*")) if ".pyc" not in path.name]
    return cache.digest(*(path.read_bytes() for path in paths))
