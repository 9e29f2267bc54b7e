"""Telling when veclane's own sources have changed, and with them all that was made from them."""

from importlib.resources import files
from pathlib import Path

from . import cache


def source_digest(*packages: str) -> str:
    """Of the names and the contents of all files of these packages, such as ``"hdl"``.

    ``"sweep/work.py"`` stands for that one file.
    """
    parts: list[object] = []
    for package, _, name in (each.partition("/") for each in packages):
        folder = Path(str(files(f"veclane.{package}")))
        for path in sorted(folder.rglob(name or "[!.]*.*")):
            if "__pycache__" not in path.parts:
                parts += [path.relative_to(folder).as_posix(), path.read_bytes()]
    return cache.digest(*parts)
