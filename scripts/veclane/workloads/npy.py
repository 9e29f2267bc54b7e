"""NumPy's ``.npy`` files. Only the start of a long array is read, and nothing is unpickled."""

import math
from io import BufferedReader
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from veclane.io.names import choose

from .nested import is_one_column
from .workload import Workload, index_list, whole_numbers

MAGIC = npy.MAGIC_PREFIX
_CHUNK_BYTES = 1 << 24


def read_npy(file: BufferedReader, length: int, column: str | None) -> Workload:
    """The elements in C order, or those of one column or field."""
    try:
        version = npy.read_magic(file)
        read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
    except (ValueError, SyntaxError, TokenError, TypeError) as error:
        raise ValueError(f"the array's header is damaged ({error})") from None
    if dtype.hasobject or not (dtype.names or dtype.kind in "iuf"):
        hint = "; np.flatnonzero turns a mask into indices" if dtype.kind == "b" else ""
        raise ValueError(f"the array's type is {dtype}, not an integer type{hint}")
    if min(shape, default=1) < 1:
        return index_list([])

    picked = slice(None) if dtype.names else _column(shape, column)
    count = math.prod(shape)
    if fortran:
        array = _elements(file, dtype, count).reshape(shape, order="F").ravel()
    else:
        array = _elements(file, dtype, min(count, length * (picked.step or 1)))
    if dtype.names:
        if column is None:
            raise ValueError(f"choose a field with --column: {', '.join(dtype.names)}")
        array = array[choose("field", column, dtype.names)].ravel()
    return index_list(whole_numbers(array[picked][:length].tolist()))


def _column(shape: tuple[int, ...], column: str | None) -> slice:
    """Where a column lies in the flattened array. A plain list needs none picked."""
    if not column or not is_one_column(column) or len(shape) < 2:
        return slice(None)
    if len(shape) > 2:
        raise ValueError(f"--column {column}: an array of shape {shape} has no columns")
    if not (column.isdecimal() and 1 <= int(column) <= shape[1]):
        raise ValueError(f"--column {column}: the array's columns are numbered 1 to {shape[1]}")
    return slice(int(column) - 1, None, shape[1])


def _elements(file: BufferedReader, dtype: np.dtype, count: int) -> np.ndarray:
    # In pieces, so that a damaged header cannot ask for more memory than the file holds.
    data = bytearray()
    while missing := count * dtype.itemsize - len(data):
        if not (piece := file.read(min(missing, _CHUNK_BYTES))):
            raise ValueError(f"the file ends early, at element {len(data) // dtype.itemsize:,}")
        data += piece
    return np.frombuffer(data, dtype)
