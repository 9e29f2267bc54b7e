"""Finding index files, and telling their formats apart."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from veclane.io.text import as_text, errors_in, open_bytes, tidy

from . import matrix, npy
from .json_text import read_json
from .table import read_table
from .workload import STREAM_LENGTH, Workload

#: Text is read in pieces of this many characters. JSON has to fit in one, and of a list or a
#: table only the first is read.
PIECE = 1 << 26
_FORMATS = (".npy", ".txt", ".csv", ".tsv", ".dat", ".idx", ".mtx", ".mm", ".json")
_COMPRESSED = (".gz", ".bz2", ".xz")
_HIDDEN = r"\..*|~\$.*|__MACOSX"
_PAPERS = r"(.*[-_.])?(read_?me|licen[cs]es?|copying|notice|changelog)([-_.].*)?"
_NOT_DATA = re.compile(f"{_HIDDEN}|{_PAPERS}", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def find_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The index files under a folder, and the files of unknown type.

    READMEs, licences and hidden files are in neither list.
    """
    paths = [
        path
        for path in sorted(folder.rglob("*"), key=lambda path: str(path).casefold())
        if path.is_file() and not any(map(_NOT_DATA.fullmatch, path.relative_to(folder).parts))
    ]
    known = [path for path in paths if _format(path) in _FORMATS]
    return known, [path for path in paths if _format(path) not in _FORMATS]


def read_workload(path: Path, length: int = STREAM_LENGTH, column: str | None = None) -> Workload:
    """Read a file by what it holds, or failing that by its name."""
    suffix = _format(path)
    with errors_in(path), open_bytes(path) as file:
        start = file.peek(512)
        if start.startswith(npy.MAGIC):
            return npy.read_npy(file, length, column)
        if start.startswith(b"PK\x03\x04") or start[257:262] == b"ustar":
            raise ValueError("this is an archive or a workbook: unpack it, or save it as CSV")
        if suffix == ".npy":
            raise ValueError("this is not a NumPy array file: save one with np.save")

        pieces = _pieces(as_text(file))
        text = next(pieces, "")
        if not text.strip():
            raise ValueError("the file is empty")
        if suffix in (".mtx", ".mm") or matrix.BANNER.search(text, 0, 4096):
            return matrix.read_matrix(chain([text], pieces), length)
        if suffix == ".json" or _JSON.match(text):
            if next(pieces, None):
                raise ValueError(f"a JSON file may have at most {PIECE:,} characters")
            return read_json(text, length, column)
        return read_table(text, length, column, is_csv=suffix in (".csv", ".tsv"))


def _format(path: Path) -> str:
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix


def _pieces(file: TextIO) -> Iterator[str]:
    """Pieces that end with a line, or inside a very long line at least with a number."""
    while piece := file.read(PIECE):
        rest = file.readline(PIECE)
        yield tidy(piece + (rest.rstrip("0123456789.eE+-") if len(rest) == PIECE else rest))
