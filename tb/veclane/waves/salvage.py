"""Getting at what a simulator had written when it was killed.

An FST file is a row of blocks, each a type and a length: a header, blocks of values, and last
the sizes and the names of the signals. Icarus keeps the names in a second file until then.
"""

import mmap
import re
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

_BLOCK = struct.Struct(">BQ")
_HEADER, _GEOMETRY, _ZIPPED, _UNFINISHED = 0, 3, 254, 255
_VALUES, _HIERARCHY = (1, 5, 8), (4, 6, 7)
_HEADER_BYTES = 330
#: The header and a block of values both begin with their first time and their last.
_TIME = struct.Struct(">Q")
_FIRST_TIME, _LAST_TIME, _VALUE_BLOCKS = 9, 17, 65
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ": "xz"}


class UnreadableDump(ValueError):
    """A file holds no waveform, or none of a lane."""


class _Block(NamedTuple):
    kind: int
    start: int
    stop: int


def hierarchy_file(dump: Path) -> Path:
    """Where a simulator keeps the names of an FST file's signals until it closes the file."""
    return dump.with_name(f"{dump.name}.hier")


def is_dump(path: Path) -> bool:
    """Whether a file starts as FST or VCD does."""
    with _mapped(path) as data:
        return _is_vcd(data) or _is_fst(data)


def _is_vcd(data: mmap.mmap) -> bool:
    return bool(re.match(rb"\s*\$(date|version|timescale|comment|scope|var|enddef|attr)", data))


def _is_fst(data: mmap.mmap) -> bool:
    starts = (_BLOCK.pack(_HEADER, _HEADER_BYTES - 1), _BLOCK.pack(_ZIPPED, len(data) - 1))
    is_blank = not any(data[:_HEADER_BYTES]) and any(b.kind in _VALUES for b in _blocks(data))
    return data[: _BLOCK.size] in starts or is_blank


@contextmanager
def whole_part(path: Path) -> Iterator[tuple[Path, bool]]:
    """Yield a path for the reader, and whether it is a copy that stops where the writer had."""
    if path.exists() and not path.is_file():
        raise UnreadableDump(f"{path} is not a file: give an FST or a VCD file")
    with _mapped(path) as data:
        for start, tool in _COMPRESSORS.items():
            if data[: len(start)] == start:
                raise UnreadableDump(f"{path} is compressed: unpack it with {tool} -d")
        is_text = data[:4096].lstrip().startswith(b"$")
        size = _whole_vcd(data, path) if is_text else _whole_fst(data, path)
    # The reader takes only a path that is UTF-8.
    if size is None and str(path).isprintable():
        yield path, False
        return
    with TemporaryDirectory(prefix="veclane-") as folder:
        copy = Path(folder, "whole.fst")  # The reader looks for names beside no other ending.
        if size is None:
            copy.symlink_to(path.absolute())
            yield copy, False
            return
        shutil.copyfile(path, copy)
        with copy.open("r+b") as file:
            file.truncate(size)
        if hierarchy_file(path).is_file():
            shutil.copyfile(hierarchy_file(path), hierarchy_file(copy))
        yield copy, True


def lend_names(outline: Path, dump: Path) -> None:
    """Complete an FST file that lacks its header and names, from one of the same signals.

    It is left with an unfinished block at its end, which tells that it was cut short.
    """
    with _mapped(dump) as data:
        values = [block for block in _blocks(data) if block.kind in _VALUES]
        if not values or any(data[:_HEADER_BYTES]):
            return
        (first,) = _TIME.unpack_from(data, values[0].start + _FIRST_TIME)
        (last,) = _TIME.unpack_from(data, values[-1].start + _LAST_TIME)
    with _mapped(outline) as names, dump.open("r+b") as file:
        file.write(names[:_HEADER_BYTES])
        for place, number in (
            (_FIRST_TIME, first),
            (_LAST_TIME, last),
            (_VALUE_BLOCKS, len(values)),
        ):
            file.seek(place)
            file.write(_TIME.pack(number))
        file.seek(values[-1].stop)
        for block in _blocks(names):
            if block.kind not in _VALUES:
                file.write(names[block.start : block.stop])
        file.write(_BLOCK.pack(_UNFINISHED, 0))
        file.truncate()


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file:
        if not path.stat().st_size:
            raise UnreadableDump(f"{path} is empty")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


def _blocks(data: mmap.mmap) -> Iterator[_Block]:
    """The whole blocks that follow the header."""
    start = _HEADER_BYTES
    while start + _BLOCK.size <= len(data):
        kind, length = _BLOCK.unpack_from(data, start)
        stop = start + 1 + length
        if not start + _BLOCK.size <= stop <= len(data):
            return
        yield _Block(kind, start, stop)
        start = stop


def _whole_vcd(data: mmap.mmap, path: Path) -> int | None:
    """The bytes before the last time, unless the last line is whole."""
    body = data.find(b"$enddefinitions")
    if body >= 0 and data[-16:].rstrip(b" \t").endswith((b"\n", b"$end")):
        return None
    if body < 0 or (last_time := data.rfind(b"\n#", body)) < 0:
        raise UnreadableDump(f"{path} ends before its first value: it was cut short, or is no VCD")
    return last_time + 1


def _whole_fst(data: mmap.mmap, path: Path) -> int | None:
    """The bytes of the whole blocks, unless the file was closed."""
    start = data[: _BLOCK.size]
    if start == _BLOCK.pack(_ZIPPED, len(data) - 1):
        return None
    blocks = list(_blocks(data))
    kinds = {block.kind for block in blocks}
    # Verilator leaves room for the header, and fills it last.
    is_blank = not any(data[:_HEADER_BYTES]) and kinds & {*_VALUES}
    if start != _BLOCK.pack(_HEADER, _HEADER_BYTES - 1) and not is_blank:
        raise UnreadableDump(f"{path} is not a waveform: it is neither FST nor VCD")
    has_names = _GEOMETRY in kinds and kinds & {*_HIERARCHY} and not is_blank
    if has_names and blocks[-1].stop == len(data):
        return None
    if not kinds & {*_VALUES}:
        raise UnreadableDump(
            f"{path} was cut short before its first block of values: "
            "have the bench call $dumpflush now and then, or dump VCD"
        )
    if not has_names and not hierarchy_file(path).is_file():
        raise UnreadableDump(
            f"{path} was cut short, and the names of its signals are neither at its end nor in "
            f"{hierarchy_file(path).name}: dump VCD from a run that may be killed"
        )
    return blocks[-1].stop
