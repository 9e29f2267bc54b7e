"""Writing the viewers' files beside a dump."""

import os
import re
from itertools import count
from pathlib import Path
from zlib import crc32

from veclane.io.atomic import atomic_write
from veclane.isa.ops import Unit

from . import gtkwave, surfer
from .lane import Lane
from .wave_config import WaveConfig

_SUFFIXES = (gtkwave.SUFFIX, surfer.SUFFIX)


def view_files(dump: Path) -> list[Path]:
    return [dump.with_suffix(suffix) for suffix in _SUFFIXES]


def require_viewable(dump: Path) -> None:
    """Refuse a path that the viewers' files would replace, cannot name or cannot go beside."""
    if dump.suffix.lower() in (*_SUFFIXES, gtkwave.TABLES_SUFFIX):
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
    lane: Lane,
    dump: Path,
    *,
    focus: int | None = None,
    unit: Unit | None = None,
    signal: str | None = None,
) -> list[str]:
    """Write GTKWave's and Surfer's files, to open ``dump`` on the cycle ``focus`` or on all.

    ``signal`` and the signals of ``unit`` come first, where they are in view. A file that the user
    made or edited is moved aside, unless the new one has all of its lines. The result has a warning
    for each.
    """
    dump = Path(os.path.abspath(dump))
    require_viewable(dump)
    config, warnings = WaveConfig(lane, focus, unit, signal), []
    for path, text in (gtkwave.files(config, dump) | surfer.files(config, dump)).items():
        data = _with_checksum(path, os.fsencode(text))
        old = path.read_bytes() if path.is_file() else b""
        if old == data:
            continue
        is_unedited = old == _with_checksum(path, old.partition(b"\n")[2])
        if not is_unedited and not set(old.splitlines()) <= set(data.splitlines()[1:]):
            warnings.append(f"your own {path} is now {_move_aside(path).name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(data)
    return warnings


def _with_checksum(path: Path, data: bytes) -> bytes:
    """With a first line that tells whether the rest is still as it was written."""
    comment = "[*]" if path.suffix == gtkwave.SUFFIX else "#"
    return f"{comment} Written by veclane: {crc32(data):08x}\n".encode() + data


def _move_aside(path: Path) -> Path:
    names = (path.with_suffix(f".saved{n}{path.suffix}") for n in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))
