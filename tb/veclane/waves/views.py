"""Writing the viewers' files beside a dump."""

import os
import re
from itertools import count
from pathlib import Path
from zlib import crc32

from veclane.io.atomic import atomic_write
from veclane.isa.ops import Unit

from . import gtkwave, surfer
from .dump import Dump
from .lane import Lane
from .picture import picture

#: The files that a user may have made or edited, each with the start of a comment in it.
_VIEWS = {viewer.SUFFIX: viewer.COMMENT for viewer in (gtkwave, surfer)}


def view_files(dump: Path) -> list[Path]:
    return [dump.with_suffix(suffix) for suffix in _VIEWS]


def require_viewable(dump: Path) -> None:
    """Refuse a path that the viewers' files would replace, cannot name or cannot go beside."""
    if dump.suffix.lower() in (*_VIEWS, gtkwave.TABLES_SUFFIX):
        raise ValueError(f"{dump} is a name for a viewer's file: end it in .fst or .vcd")
    if re.search(r"[\r\n]", os.path.abspath(dump)):
        raise ValueError(f"the path of waves may have no line break in it: {str(dump)!r}")
    mappings = dump.parent / surfer.MAPPINGS
    for folder in (dump.with_suffix(gtkwave.TABLES_SUFFIX), mappings.parent, mappings):
        if os.path.lexists(folder) and not folder.is_dir():
            raise ValueError(f"{folder} is in the way of a folder for the viewers of {dump}")
    for file in filter(Path.is_dir, view_files(dump)):
        raise ValueError(f"{file} is in the way of a file for the viewers of {dump}")


def write_views(
    waves: str | os.PathLike[str],
    *,
    focus: int | None = None,
    scope: str | None = None,
    unit: Unit | None = None,
    signal: str | None = None,
) -> list[str]:
    """Write GTKWave's and Surfer's files, to open on the cycle ``focus`` or on the whole run.

    ``signal`` and the signals of ``unit`` come first, where they are in sight. A view that the user
    had saved there is moved aside, and the result has a warning for each.
    """
    lane, dump = Lane(Dump(Path(waves)), scope), Path(os.path.abspath(waves))
    require_viewable(dump)
    shown, warnings = picture(lane, focus, unit, signal), []
    for path, text in (gtkwave.files(shown, dump) | surfer.files(shown, lane, dump)).items():
        data = os.fsencode(text)
        if comment := _VIEWS.get(path.suffix):
            if path.is_file() and not _is_sealed(path.read_bytes(), comment):
                warnings.append(f"your own {path} is now {_move_aside(path).name}")
            data = _seal(data, comment) + data
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(data)
    return warnings


def _seal(data: bytes, comment: str) -> bytes:
    """A first line that tells whether the rest is still as it was written."""
    return f"{comment} Written by veclane: {crc32(data):08x}\n".encode()


def _is_sealed(data: bytes, comment: str) -> bool:
    return data.startswith(_seal(data.partition(b"\n")[2], comment))


def _move_aside(path: Path) -> Path:
    names = (path.with_suffix(f".saved{n}{path.suffix}") for n in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))
