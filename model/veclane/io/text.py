"""Opening a file as people save it: perhaps compressed, and in any of the usual encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO, cast

_COMPRESSIONS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
#: UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES = 1 << 16
_CONTROL_BYTES = re.compile(rb"[\x01-\x08]|\A\0")
#: What comes along when text is copied from a web page, a terminal or a fixed-width export.
_LITTER = re.compile(r"^```\w*$|\x1b\[[\d;]*m|[\0\x1a\u200b\ufeff]", re.MULTILINE)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The file's contents, decompressed. It is read once, forwards, so it may be a pipe."""
    with path.open("rb") as file:
        start = file.peek(_SAMPLE_BYTES)
        opener = next((o for magic, o in _COMPRESSIONS.items() if start.startswith(magic)), None)
        if opener is None:
            yield file
            return
        try:
            with opener(file) as inner:
                yield io.BufferedReader(cast(io.RawIOBase, inner), _SAMPLE_BYTES)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"the compressed data is damaged or cut short ({error})") from None


def as_text(file: io.BufferedReader) -> TextIO:
    """Decode UTF-8, UTF-16 or UTF-32, or else a Windows code page, with any line ending."""
    start = file.peek(_SAMPLE_BYTES)
    encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if encoding is None and b"\0" in start[:2] and b"\0\0" not in start:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    if encoding is None:
        if _CONTROL_BYTES.search(start):
            raise ValueError("this is a binary file, not text")
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
            encoding = "utf-8-sig"
        except UnicodeDecodeError:
            encoding = "cp1252"
    return io.TextIOWrapper(file, encoding, errors="replace")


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
