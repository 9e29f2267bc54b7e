"""Finding index files, and telling their formats apart."""

import re
import zipfile
from io import BufferedReader
from pathlib import Path

import scipy.sparse
from numpy.lib.format import MAGIC_PREFIX

from veclane.io.text import as_text, errors_in, open_bytes

from . import arrays, matrix, objects
from .columns import note_unused
from .foreign import refuse_foreign_bytes, refuse_libsvm
from .layout import find_layout
from .lines import COMMENT, Text
from .method import Method
from .printed import read_list
from .spatter import read_spatter
from .table import read_table
from .workload import OPS, Workload, from_stream

_BINARY = {".npy": "NumPy array", ".npz": "NumPy archive", ".parquet": "Parquet"}
_MATRIX = (".mtx", ".mm")
_CSV = (".csv", ".tsv")
#: The files that are read in a folder.
SUFFIXES = (*_BINARY, ".txt", ".dat", ".idx", *_CSV, *_MATRIX, ".json", ".jsonl", ".ndjson")
_COMPRESSED = (".gz", ".bz2", ".xz")
_HIDDEN = r"\..*|~\$.*|__MACOSX"
_PAPERS = r"(.*[-_.])?(read_?me|licen[cs]es?|copying|notice|changelog)([-_.].*)?"
_NOT_DATA = re.compile(f"{_HIDDEN}|{_PAPERS}", re.IGNORECASE)
_JSON_OBJECTS = re.compile(r'(\[\s*)?\{\s*"')


def find_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The index files under a folder, and the files of unknown type.

    READMEs, licences and hidden files are in neither list.
    """
    paths = [
        path
        for path in sorted(folder.rglob("*"), key=lambda path: str(path).casefold())
        if path.is_file() and not any(map(_NOT_DATA.fullmatch, path.relative_to(folder).parts))
    ]
    known = [path for path in paths if _suffix(path) in SUFFIXES]
    return known, [path for path in paths if _suffix(path) not in SUFFIXES]


def read_workload(path: Path, method: Method, column: str | None = None) -> Workload:
    """Read a file by what it holds, or failing that by its name."""
    notes: list[str] = []
    with errors_in(path), open_bytes(path) as file:
        start = file.peek()
        refuse_foreign_bytes(start, path)
        if start.startswith(MAGIC_PREFIX):
            return from_stream(arrays.read_npy(file, column, notes), method, notes)
        if start.startswith(b"PAR1"):
            return from_stream(arrays.read_parquet(file, column, notes), method, notes)
        if start.startswith(b"PK\x03\x04"):
            return _read_archive(file, method, column, notes)
        if kind := _BINARY.get(_suffix(path)):
            raise ValueError(f"this is not a {kind} file, although it is named as one")
        with as_text(file) as text:
            return _read_text(Text(text), path, method, column, notes)


def _read_archive(
    file: BufferedReader, method: Method, column: str | None, notes: list[str]
) -> Workload:
    try:
        archive = zipfile.ZipFile(file)
        names = archive.namelist()
        if not all(name.endswith(".npy") for name in names):
            raise ValueError("this is an archive or a workbook: unpack it, or save it as CSV")
        if {"format.npy", "shape.npy", "data.npy"} <= set(names):
            file.seek(0)
            return _of_matrix(matrix.load_saved_matrix(file), method, column, notes)
        return from_stream(arrays.read_npz(archive, column, notes), method, notes)
    except arrays.ZIP_ERRORS as error:
        raise ValueError(f"the archive is damaged or cut short ({error})") from None


def _read_text(
    text: Text, path: Path, method: Method, column: str | None, notes: list[str]
) -> Workload:
    if not text.start.strip():
        raise ValueError("the file is empty")
    if _suffix(path) in _MATRIX or matrix.BANNER.search(text.start, 0, 4096):
        return _of_matrix(matrix.parse_matrix(text, with_values=False), method, column, notes)
    lines = list(filter(None, (COMMENT.sub("", line).strip() for line in text.head)))
    if not _JSON_OBJECTS.match(" ".join(lines[:3])):
        if not (column and column.isdecimal()):
            refuse_libsvm(lines, path)
        if layout := find_layout(text.head, is_csv=_suffix(path) in _CSV):
            return from_stream(read_table(text, layout, column, notes), method, notes)
        return from_stream(read_list(text, column, notes), method, notes)
    if objects.is_json_lines(text):
        chunks = objects.read_key(objects.read_lines(text), "line", column, notes)
        return from_stream(chunks, method, notes)

    entries = objects.read_document(text)
    is_spatter = objects.has_key(entries, "pattern") or objects.has_key(entries, "kernel")
    if is_spatter and not (column and objects.has_key(entries, column)):
        note_unused(column, "a Spatter file", notes)
        with errors_in("read as Spatter patterns"):
            return read_spatter(entries, method, notes)
    chunks = objects.read_key(enumerate(entries, 1), "entry", column, notes)
    return from_stream(chunks, method, notes)


def _of_matrix(
    found: scipy.sparse.coo_array, method: Method, column: str | None, notes: list[str]
) -> Workload:
    note_unused(column, "a sparse matrix", notes)
    return from_stream([matrix.column_indices(found)], method, notes, OPS)


def _suffix(path: Path) -> str:
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix
