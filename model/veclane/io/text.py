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
from typing import TextIO, cast

import chardet

_COMPRESSIONS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_BUFFER_BYTES = 1 << 16
#: What comes along when text is copied from a web page, a terminal or a fixed-width export.
_LITTER = re.compile(r"```\w*$|\x1b\[[\d;]*m|[\0\x1a\u200b\ufeff]", re.MULTILINE)


def read_text(path: Path, limit: int) -> str:
    """The whole of a file that has at most ``limit`` characters."""
    with open_bytes(path) as file, as_text(file) as text:
        if len(whole := text.read(limit + 1)) > limit:
            raise ValueError(f"the file is longer than the limit of {limit:,} characters")
    return tidy(whole)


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
    if not (encoding := chardet.detect(file.peek(), include_encodings=_ENCODINGS)["encoding"]):
        raise ValueError("this is a binary file, or text full of control or colour codes")
    return io.TextIOWrapper(file, encoding, errors="replace")


def tidy(text: str) -> str:
    """Drop invisible characters and Markdown's code fences. Lines keep their numbers."""
    return _LITTER.sub("", text).replace("\N{NO-BREAK SPACE}", " ")


@contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Start the message of any `ValueError` with the place that it is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
    except RecursionError:
        raise ValueError(f"{place}: the contents are nested too deeply") from None
