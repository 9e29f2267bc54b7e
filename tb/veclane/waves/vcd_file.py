"""Bringing a VCD file into a layout that pywellen reads correctly.

VCD allows any white space between tokens. pywellen skips whatever follows ``$enddefinitions $end``
on its line, splits declarations only at spaces, and takes ``$dumpall`` for a return to time 0.

A file that was cut at the end of a line cannot be told from a whole one.
"""

import re
from collections import deque
from mmap import mmap
from pathlib import Path

_START = re.compile(rb"\s*\$(?:date|version|timescale|comment|scope|var|enddefinitions|attrbegin)")
_HEADER_END = re.compile(rb"\$enddefinitions\s+\$end")
_LINE_END = re.compile(rb"[ \t\r]*\n")
_SPLIT_DECLARATION = re.compile(rb"\$(?:var|scope|timescale)\s+(?:(?!\$end)[^\t\r\n])*\S[\t\r\n]")
_DUMPALL = re.compile(rb"\$dumpall")
#: The token before a time. After a vector's value, ``#1`` would be an identifier code.
_BEFORE_TIME = re.compile(rb"(?<!\S)[^bBrRsS\s]\S*\s+(?=#\d)")
#: More than the changes of one time take.
_TAIL_BYTES = 1 << 22


def is_vcd(data: mmap) -> bool:
    return bool(_START.match(data))


def repair(data: mmap, path: Path, copy: Path) -> bool:
    """Write ``copy``, if the file cannot be read as it is. Returns whether it was cut short."""
    header = _HEADER_END.search(data)
    is_cut = not data[-64:].rstrip(b" \t").endswith((b"\n", b"\r", b"$end"))
    stop = header and (_last_time(data, header.end()) if is_cut else len(data))
    if not header or not stop:
        raise ValueError(f"{path} ends before its first value: it was cut short, or is no VCD")
    start = header.end()
    dumpalls = [found.start() - start for found in _DUMPALL.finditer(data, start, stop)]
    is_usual = _LINE_END.match(data, start) and not _SPLIT_DECLARATION.search(data, 0, start)
    if is_cut or dumpalls or not is_usual:
        with copy.open("wb") as file, memoryview(data)[start:stop] as body:
            header_bytes = file.write(b" ".join(data[:start].split()) + b"\n")
            file.write(body)
            for offset in dumpalls:
                file.seek(header_bytes + offset)
                file.write(b"$dumpon ")
    return is_cut


def _last_time(data: mmap, start: int) -> int | None:
    """Where the last time begins. Its changes may be incomplete."""
    last = deque(_BEFORE_TIME.finditer(data, max(start, len(data) - _TAIL_BYTES)), maxlen=1)
    return last[0].end() if last else None
