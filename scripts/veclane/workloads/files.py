"""Finding index files, and telling their formats apart."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from numpy.lib.format import MAGIC_PREFIX

from veclane.io.text import as_text, errors_in, open_bytes

from . import arrays, matrix, objects
from .foreign import refuse_foreign, refuse_libsvm
from .lines import Text
from .method import Method
from .numbers import parse_indices
from .printed import read_list
from .table import find_table, read_table
from .workload import Workload, from_stream

_BINARY = (".npy", ".npz", ".parquet")
_MATRIX = (".mtx", ".mm")
_CSV = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
#: The files that are read in a folder.
SUFFIXES = (*_BINARY, ".txt", ".dat", ".idx", *_CSV, *_MATRIX, *_JSON)
_COMPRESSED = (".gz", ".bz2", ".xz")
_HIDDEN = r"\..*|~\$.*|__MACOSX"
_PAPERS = r"(.*[-_.])?(read_?me|licen[cs]es?|copying|notice|changelog)([-_.].*)?"
_NOT_DATA = re.compile(f"{_HIDDEN}|{_PAPERS}", re.IGNORECASE)
_JSON_OBJECTS = re.compile(r'(\[\s*)?\{\s*"')


def find_files(
    folder: Path, skip: Callable[[Path], bool] | None = None
) -> tuple[list[Path], list[Path]]:
    """The index files under a folder, and the files of unknown type.

    READMEs, licences, hidden files and those to ``skip`` are in neither list.
    """
    known, others = [], []
    for path in sorted(folder.rglob("*"), key=lambda path: str(path).casefold()):
        is_data = not any(map(_NOT_DATA.fullmatch, path.relative_to(folder).parts))
        if is_data and path.is_file() and not (skip and skip(path)):
            (known if _suffix(path) in SUFFIXES else others).append(path)
    return known, others


def read_workload(path: Path, method: Method, column: str | None = None) -> Workload:
    """Read a file by what it holds, or failing that by its name."""
    notes: list[str] = []
    with errors_in(path), open_bytes(path) as file:
        refuse_foreign(start := file.peek(), path)
        if start.startswith(MAGIC_PREFIX):
            return from_stream(arrays.read_npy(file, column, notes), method, notes)
        if start.startswith(b"PAR1"):
            return from_stream(arrays.read_parquet(file, column, notes), method, notes)
        if start.startswith(b"PK\x03\x04"):
            return arrays.read_npz(file, method, column, notes)
        if _suffix(path) in _BINARY:
            raise ValueError(f"this is not a {_suffix(path)} file, although it is named as one")
        with as_text(file) as text:
            return _read_text(Text(text), path, method, column, notes)


def _read_text(
    text: Text, path: Path, method: Method, column: str | None, notes: list[str]
) -> Workload:
    if not text.start.strip():
        raise ValueError("the file is empty")
    if _suffix(path) in _MATRIX or matrix.BANNER.search(text.start, 0, 4096):
        return matrix.as_workload(matrix.parse(text, with_values=False), method, column, notes)
    if _JSON_OBJECTS.match(" ".join(islice(text.head.values(), 3))):
        return objects.read_objects(text, method, column, notes)
    if not (column and column.isdecimal()):
        refuse_libsvm(text.head.values(), path)
    table = find_table(text, is_csv=_suffix(path) in _CSV)
    cells = read_table(text, table, column, notes) if table else read_list(text, column, notes)
    return from_stream(parse_indices(cells, method), method, notes)


def _suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix
