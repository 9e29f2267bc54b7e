"""Opening a file as people save it: perhaps compressed, and in any of the usual encodings."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO, cast

from charset_normalizer import from_bytes

_COMPRESSIONS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BUFFER_BYTES = 1 << 16
#: What comes along when text is copied from a web page, a terminal or a fixed-width export.
_LITTER = re.compile(r"```\w*$|\x1b\[[\d;]*m|[\0\x1a\u200b\ufeff]", re.MULTILINE)


def read_text(path: Path, limit: int) -> str:
    """The whole of a file that has at most ``limit`` characters."""
    with open_bytes(path) as file, as_text(file) as text:
        return read_all(text, limit)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The file's contents, decompressed. It is read once, forwards, so it may be a pipe."""
    with cast(io.BufferedReader, path.open("rb", _BUFFER_BYTES)) as file:
        start = file.peek()
        opener = next((o for magic, o in _COMPRESSIONS.items() if start.startswith(magic)), None)
        if opener is None:
            yield file
            return
        try:
            with opener(file) as inner:
                yield io.BufferedReader(cast(io.RawIOBase, inner), _BUFFER_BYTES)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"the compressed data is damaged or cut short ({error})") from None


def as_text(file: io.BufferedReader) -> TextIO:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ending."""
    start = file.peek()
    if len(start) == _BUFFER_BYTES:  # Do not end in the middle of a character.
        start = start[: max(range(0, len(start), 4), key=lambda at: (start[at] < 0x80, at))]
    # No text is too messy, and bytes that are valid UTF-8 are not Windows-1252 by chance.
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = max(matches, key=lambda match: match.multi_byte_usage, default=None)
    if match is None or re.search(r"[\x01-\x08]", str(match)):
        raise ValueError("this is a binary file, not text")
    return io.TextIOWrapper(file, match.encoding.replace("utf_8", "utf_8_sig"), errors="replace")


def tidy(text: str) -> str:
    """Drop invisible characters and Markdown's code fences. Lines keep their numbers."""
    return _LITTER.sub("", text).replace("\N{NO-BREAK SPACE}", " ")


def read_all(file: IO[str], limit: int) -> str:
    text = file.read(limit + 1)
    if len(text) > limit:
        raise ValueError(f"the file is longer than the limit of {limit:,} characters")
    return tidy(text)


@contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Start the message of any `ValueError` with the place that it is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    except RecursionError:
        raise ValueError(f"{place}: the contents are nested too deeply") from None
