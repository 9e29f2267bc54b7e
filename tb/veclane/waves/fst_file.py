"""Recovering the FST file of a simulator that was killed.

An FST file is a row of blocks, each a type and a length: a header, blocks of values, and last
the sizes and the names of the signals. Icarus keeps the names in a second file until then.
"""

import os
import shutil
import struct
from collections.abc import Iterator
from mmap import mmap
from pathlib import Path
from typing import NamedTuple

_BLOCK = struct.Struct(">BQ")
_HEADER, _GEOMETRY, _ZIPPED, _UNFINISHED = 0, 3, 254, 255
_VALUES, _HIERARCHY = {1, 5, 8}, {4, 6, 7}
_HEADER_BYTES = 330
#: The header and a block of values both begin with their first time and their last.
_FIRST_TIME, _LAST_TIME, _VALUE_BLOCKS = slice(9, 17), slice(17, 25), slice(65, 73)


class _Block(NamedTuple):
    kind: int
    start: int
    stop: int


def hierarchy_file(dump: Path) -> Path:
    """Where Icarus keeps the names of an FST file's signals until it closes the file."""
    return dump.with_name(f"{dump.name}.hier")


def is_fst(data: mmap) -> bool:
    if _lacks_header(data):
        return any(block.kind in _VALUES for block in _blocks(data))
    return data[: _BLOCK.size] == _BLOCK.pack(_HEADER, _HEADER_BYTES - 1) or _is_zipped(data)


def repair(data: mmap, path: Path, copy: Path) -> bool:
    """Write the whole blocks to ``copy`` if the file was cut short. Returns whether it was."""
    if _is_zipped(data):
        return False
    blocks = list(_blocks(data))
    kinds = {block.kind for block in blocks}
    has_names = _GEOMETRY in kinds and kinds & _HIERARCHY and not _lacks_header(data)
    if has_names and blocks[-1].stop == len(data):
        return False
    if not kinds & _VALUES:
        raise ValueError(
            f"{path} was cut short before its first block of values: "
            "have the bench call $dumpflush now and then, or dump VCD"
        )
    if hierarchy_file(path).is_file():
        shutil.copyfile(hierarchy_file(path), hierarchy_file(copy))
    elif not has_names:
        raise ValueError(
            f"{path} was cut short, and the names of its signals are neither at its end nor in "
            f"{hierarchy_file(path).name}: dump VCD from a run that may be killed"
        )
    os.truncate(shutil.copyfile(path, copy), blocks[-1].stop)
    return True


def restore_names(dump: Path, outline: Path) -> None:
    """Give an FST file that lacks its header and names those of ``outline``, a whole one.

    It is left with an unfinished block at its end, which tells that it was cut short.
    """
    if not dump.stat().st_size or not (names := outline.read_bytes()):
        return
    with dump.open("r+b") as file:
        with mmap(file.fileno(), 0) as data:
            values = [block for block in _blocks(data) if block.kind in _VALUES]
            if not values or not _lacks_header(data):
                return
            header = bytearray(names[:_HEADER_BYTES])
            for time, block in ((_FIRST_TIME, values[0]), (_LAST_TIME, values[-1])):
                header[time] = data[block.start + time.start : block.start + time.stop]
        header[_VALUE_BLOCKS] = len(values).to_bytes(8, "big")
        file.write(header)
        file.seek(values[-1].stop)
        file.writelines(
            names[at.start : at.stop] for at in _blocks(names) if at.kind not in _VALUES
        )
        file.write(_BLOCK.pack(_UNFINISHED, 0))
        file.truncate()


def _lacks_header(data: mmap) -> bool:
    """Verilator leaves room for the header, and fills it last."""
    return not any(data[:_HEADER_BYTES])


def _is_zipped(data: mmap) -> bool:
    return data[: _BLOCK.size] == _BLOCK.pack(_ZIPPED, len(data) - 1)


def _blocks(data: mmap | bytes) -> Iterator[_Block]:
    """The whole blocks that follow the header."""
    start = _HEADER_BYTES
    while start + _BLOCK.size <= len(data):
        kind, length = _BLOCK.unpack_from(data, start)
        stop = start + 1 + length
        if not start + _BLOCK.size <= stop <= len(data):
            return
        yield _Block(kind, start, stop)
        start = stop
