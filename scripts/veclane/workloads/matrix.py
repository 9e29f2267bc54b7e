"""Sparse matrices. Their stream is that of a product with a vector.

NumPy reads the entries of a Matrix Market file, because ``scipy.io.mmread`` silently misreads a
number that it does not expect, such as ``1.5D+03``.
"""

import os
import re
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from veclane.io.text import as_text, errors_in, open_bytes

from .columns import note_unused
from .foreign import refuse_foreign
from .lines import Text
from .method import Method
from .workload import OPS, Workload, from_stream, require_index

BANNER = re.compile(r"^[ \t]*%{1,2}[ \t]*MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)
#: The numbers in each value.
_FIELDS = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "complex": 2}
#: What a value becomes across the diagonal.
_MIRRORS = {"symmetric": np.positive, "skew-symmetric": np.negative, "hermitian": np.conjugate}
#: Fortran writes an exponent with a D.
_TIDY = str.maketrans(",;dD#", "  ee%")


def read_matrix(path: str | os.PathLike[str]) -> scipy.sparse.coo_array:
    """A sparse Matrix Market file, with a symmetric matrix expanded and stored zeros kept.

    It may be compressed. A bad file raises `ValueError`, which names the line.
    """
    with errors_in(path), open_bytes(Path(path)) as file:
        refuse_foreign(file.peek(), Path(path))
        with as_text(file) as text:
            return parse(Text(text), with_values=True)


def parse(text: Text, *, with_values: bool) -> scipy.sparse.coo_array:
    banner = BANNER.search(text.start)
    first = 1 + text.start.count("\n", 0, banner.start() if banner else 0)
    match re.findall(r"[\w-]+", banner[1].lower() if banner else ""):
        case [_, "coordinate", field, symmetry, *_] if field in _FIELDS and (
            symmetry in (*_MIRRORS, "general")
        ):
            width = 2 + _FIELDS[field] * with_values
        case _:
            example = "%%MatrixMarket matrix coordinate real general"
            raise ValueError(f"line {first}: expected a sparse matrix's banner, as in {example!r}")

    shape, entries = _read_entries(text, first, width, exactly=with_values)
    rows, columns = entries[:, :2].T.astype(np.int64) - 1
    values = entries[:, 2] if width > 2 else np.ones(len(entries))
    if width == 4:
        values = values + 1j * entries[:, 3]
    if mirror := _MIRRORS.get(symmetry):
        if shape[0] != shape[1]:
            raise ValueError(f"the banner says {symmetry}, but the matrix has the shape {shape}")
        off = rows != columns
        rows, columns = np.r_[rows, columns[off]], np.r_[columns, rows[off]]
        values = np.r_[values, mirror(values[off])]
    return scipy.sparse.coo_array((values, (rows, columns)), shape)


def _read_entries(
    text: Text, banner: int, width: int, *, exactly: bool
) -> tuple[tuple[int, int], np.ndarray]:
    """The shape, and the first ``width`` numbers of each entry, or ``exactly`` that many."""
    numbers = array("q", [banner])  # Of the lines that were read.

    def lines() -> Iterator[str]:
        for number, line in enumerate(text.lines(), 1):
            if number > banner and (line := line.translate(_TIDY).partition("%")[0].strip()):
                numbers.append(number)
                yield line

    if not (size := re.fullmatch(r"(\d+)\s+(\d+)\s+(\d+)", next(source := lines(), ""))):
        raise ValueError(f"line {numbers[-1]}: expected the numbers of rows, columns and entries")
    shape, count = (int(size[1]), int(size[2])), int(size[3])
    require_index(max(shape) - 1)
    if not (entry := next(source, None)):
        raise ValueError(f"line {numbers[-1]}: no entries follow")
    try:
        layout, used = [("entry", float, width)], None if exactly else range(width)
        entries = np.loadtxt(chain([entry], source), layout, usecols=used, ndmin=1)["entry"]
    except ValueError:
        raise ValueError(f"line {numbers[-1]}: expected a row, a column and their value") from None
    if len(entries) != count:
        raise ValueError(f"line {numbers[-1]}: it ends after {len(entries):,} of {count:,} entries")
    places = entries[:, :2]
    if (wrong := (places != np.clip(np.floor(places), 1, shape)).any(axis=1)).any():
        line = numbers[2 + wrong.argmax()]
        raise ValueError(f"line {line}: rows and columns are whole numbers from 1 up to {shape}")
    return shape, entries


def as_workload(matrix: Any, method: Method, column: str | None, notes: list[str]) -> Workload:
    """The column indices of a SciPy matrix in CSR order. An entry stored twice is taken once."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    require_index(max(matrix.shape) - 1)
    rows, columns = np.array(matrix.tocoo().coords, np.uint64)
    note_unused(column, "a sparse matrix", notes)
    return from_stream(
        [(np.unique(rows << 32 | columns) % 2**32).astype(np.int64)], method, notes, OPS
    )
