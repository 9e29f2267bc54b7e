"""Sparse matrices. Their stream is that of a product with a vector."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import scipy.io
import scipy.sparse

from veclane.io.text import as_text, errors_in, open_bytes
from veclane.isa.types import MAX_BOUNDARY
from veclane.toolchain.disk import scratch

from .foreign import refuse_foreign_bytes
from .lines import Text
from .sampling import Stream

BANNER = re.compile(r"^[ \t]*%{1,2}[ \t]*MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)
_FIELDS = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "complex": 2}
"""The numbers in each value."""
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_IGNORED = re.compile(r"[%#].*|(?<!\S)\+")
_VALUE = r"[ \t]*+-?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan)(?!\S)"
#: Fortran writes an exponent with a D.
_TIDY = str.maketrans(",;d", "  e")


def read_matrix(path: str | os.PathLike[str]) -> scipy.sparse.coo_array:
    """A Matrix Market file, with a symmetric matrix expanded and stored zeros kept.

    It may be compressed. A bad file raises `ValueError`, which names the line.
    """
    with errors_in(path), open_bytes(Path(path)) as file:
        refuse_foreign_bytes(file.peek(), Path(path))
        with as_text(file) as text:
            return parse_matrix(Text(text), with_values=True)


def parse_matrix(text: Text, *, with_values: bool) -> scipy.sparse.coo_array:
    """SciPy misreads what it does not expect, so it gets a checked copy with the same lines."""
    if not (banner := BANNER.search(text.start)):
        raise ValueError("line 1: a Matrix Market file starts with %%MatrixMarket")
    line = 1 + text.start.count("\n", 0, banner.start())
    match re.findall(r"[\w-]+", banner[1].lower()):
        case [_, "array", *_] if not with_values:
            raise ValueError(f"line {line}: this is a dense array, which has no indices")
        case [_, "coordinate" | "array" as storage, field, symmetry, *_] if (
            symmetry in _SYMMETRIES and (field in _FIELDS or not with_values)
        ):
            values = _FIELDS[field] if with_values else 0
        case _:
            example = "%%MatrixMarket matrix coordinate real general"
            raise ValueError(f"line {line}: expected a banner such as {example!r}")

    position = r"[ \t]*+\d++[ \t]++\d++(?!\S)" * (storage == "coordinate")
    entry = position + (_VALUE * values + r"[ \t]*$" if with_values else "")
    pieces = text.pieces()
    body = chain([next(pieces)[banner.end() :]], pieces)
    field = ("pattern", "real", "complex")[values]
    symmetry = symmetry if values or symmetry == "general" else "symmetric"
    with scratch() as folder:
        copy = folder / "matrix.mtx"
        with copy.open("w", encoding="ascii", errors="replace", newline="\n") as file:
            file.write(f"%%MatrixMarket matrix {storage} {field} {symmetry}" + "\n" * (line - 1))
            file.writelines(_checked(body, line, entry, is_sparse=bool(position)))
            file.write("\n")
        try:
            return _load(copy)
        except (ValueError, OverflowError) as error:
            message = re.sub(r"^Line ", "line ", str(error))
            if "out of bounds" in message:
                message += " (rows and columns count from 1, up to the declared size)"
            elif position and re.search("Truncated|too short|Premature EOF", message):
                message = _cut_short(copy)
            raise ValueError(message) from None


def load_saved_matrix(file: IO[bytes]) -> scipy.sparse.coo_array:
    """What ``scipy.sparse.save_npz`` wrote."""
    try:
        matrix = scipy.sparse.load_npz(file)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        return scipy.sparse.coo_array(matrix)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"the sparse matrix is damaged ({error})") from None


def column_indices(matrix: scipy.sparse.coo_array) -> Stream:
    """In CSR order, with an entry that is stored twice taken once."""
    if matrix.shape is None or max(matrix.shape) > MAX_BOUNDARY:
        raise ValueError(f"the matrix has the shape {matrix.shape}: its indices do not fit 32 bits")
    places = np.unique(matrix.row.astype(np.uint64) << 32 | matrix.col.astype(np.uint64))
    return (places % MAX_BOUNDARY).astype(np.int64)


def _checked(pieces: Iterable[str], line: int, entry: str, *, is_sparse: bool) -> Iterator[str]:
    """The text without its comments, once its size and each of its entries look right."""
    not_an_entry, is_sized = re.compile(rf"^(?!{entry}).*\S", re.MULTILINE), False
    for piece in pieces:
        text, start = _IGNORED.sub("", piece).lower().translate(_TIDY), 0
        if not is_sized and (size := re.search(r"\S.*", text)):
            is_sized, start = True, size.end()
            if not re.fullmatch(r"\d+\s+\d+" + r"\s+\d+" * is_sparse, size[0].strip()):
                raise _unexpected("the numbers of rows, columns and entries", size, piece, line)
        if wrong := not_an_entry.search(text, start):
            wanted = "a row and a column, as whole numbers, and then the banner's kind of value"
            raise _unexpected(wanted if is_sparse else "a value", wrong, piece, line)
        line += text.count("\n")
        yield "\n".join(map(str.strip, text.split("\n")))


def _unexpected(wanted: str, found: re.Match[str], piece: str, first_line: int) -> ValueError:
    offset = found.string.count("\n", 0, found.start())
    shown = piece.split("\n")[offset][:40]
    return ValueError(f"line {first_line + offset}: expected {wanted}, not {shown!r}")


def _cut_short(path: Path) -> str:
    with path.open(encoding="ascii") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        last, _ = next(lines)
        if not (size := next(lines, None)):
            return f"line {last}: the file ends after its banner"
        count, (last, _) = max(enumerate(chain([size], lines)))
    return f"line {last}: the file ends after {count:,} of its {int(size[1].split()[2]):,} entries"


def _load(path: Path) -> scipy.sparse.coo_array:
    rows, columns, entries, _, _, symmetry = scipy.io.mminfo(path)
    if max(rows, columns) > MAX_BOUNDARY:
        raise ValueError(f"the matrix is {rows} by {columns}, so its indices do not fit 32 bits")
    if symmetry != "general" and rows != columns:
        raise ValueError(f"the banner says {symmetry}, but the matrix is {rows} by {columns}")
    if not entries:
        raise ValueError("the matrix has no entries")
    if entries > 2 * path.stat().st_size:
        raise ValueError(f"the file is too short for the {entries:,} entries that it declares")
    return scipy.sparse.coo_array(scipy.io.mmread(path))
