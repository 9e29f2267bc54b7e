"""NumPy's ``.npy`` files. Only the start of a long array is read, and nothing is unpickled."""

import math
from io import BufferedReader
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from veclane.inputs.names import choose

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

    columns = shape[1] if len(shape) == 2 and column and column.isdecimal() else 1
    count = math.prod(shape)
    if fortran:
        array = _elements(file, dtype, count).reshape(shape, order="F").ravel()
    else:
        array = _elements(file, dtype, min(count, length * columns))
    if dtype.names:
        if column is None:
            raise ValueError(f"choose a field with --column: {', '.join(dtype.names)}")
        array = array[choose("field", column, dtype.names)].ravel()
    elif columns > 1 and column:
        if not 1 <= int(column) <= columns:
            raise ValueError(f"--column {column}: the array has columns 1 to {columns}")
        array = array[int(column) - 1 :: columns]
    return index_list(whole_numbers(array[:length].tolist()))


def _elements(file: BufferedReader, dtype: np.dtype, count: int) -> np.ndarray:
    # In pieces, so that a damaged header cannot ask for more memory than the file holds.
    data = bytearray()
    while missing := count * dtype.itemsize - len(data):
        if not (piece := file.read(min(missing, _CHUNK_BYTES))):
            raise ValueError(f"the file ends early, at element {len(data) // dtype.itemsize:,}")
        data += piece
    return np.frombuffer(data, dtype)
