"""Binary files: NumPy's ``.npy`` and ``.npz``, and Parquet. Nothing is unpickled."""

import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from veclane.io.names import same_name
from veclane.io.text import errors_in

from .columns import describe_shape, note_unused, pick_name, pick_number, picks_one, picks_row
from .sampling import Stream
from .workload import INDEX_RANGE

_CHUNK_BYTES = 1 << 20
#: What a damaged archive raises.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


def read_npy(file: IO[bytes], column: str | None, notes: list[str]) -> Iterator[Stream]:
    """The elements in C order, or those of one field, column or row."""
    try:
        version = npy.read_magic(file)
        read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
    except (ValueError, SyntaxError, TokenError, TypeError) as error:
        raise ValueError(f"the array's header is damaged ({error})") from None
    if dtype.hasobject or not dtype.names:
        _require_numbers(dtype)
    if min(shape, default=1) < 1:
        return iter(())

    chunks = _elements(file, dtype, math.prod(shape))
    if is_fortran:
        chunks = iter([np.concatenate(list(chunks)).reshape(shape, order="F").ravel()])
    if dtype.names:
        numeric = [name for name in dtype.names if dtype[name].base.kind in "iuf"]
        field = pick_name("field", column, dtype.names, numeric, notes)
        return as_indices(chunk[field].ravel() for chunk in chunks)
    if len(shape) < 2:
        note_unused(column, "a flat array", notes)
        return as_indices(chunks)
    notes.append(describe_shape(shape, column))
    return as_indices(_part(chunks, shape, column) if column and picks_one(column) else chunks)


def _elements(file: IO[bytes], dtype: np.dtype, count: int) -> Iterator[np.ndarray]:
    step = max(_CHUNK_BYTES // dtype.itemsize, 1)
    for start in range(0, count, step):
        size = min(step, count - start) * dtype.itemsize
        if len(data := file.read(size)) < size:
            end = start + len(data) // dtype.itemsize
            raise ValueError(f"the file ends early, at element {end:,}")
        yield np.frombuffer(data, dtype)


def _part(
    chunks: Iterable[np.ndarray], shape: tuple[int, ...], column: str
) -> Iterator[np.ndarray]:
    if len(shape) != 2:
        raise ValueError(f"--column {column}: an array of shape {shape} has no columns")
    axis = 0 if picks_row(*shape) else 1
    wanted, start = pick_number(column, shape[axis], ("rows", "columns")[axis]), 0
    for chunk in chunks:
        yield chunk[np.divmod(np.arange(start, start + len(chunk)), shape[1])[axis] == wanted]
        start += len(chunk)


def read_npz(archive: zipfile.ZipFile, column: str | None, notes: list[str]) -> Iterator[Stream]:
    """One array. ``column`` is its name, or a part of it if it is the only one."""
    names = [name.removesuffix(".npy") for name in archive.namelist()]
    if len(names) == 1 and not same_name(column or names[0], names[0]):
        name = names[0]
    else:
        name, column = pick_name("array", column, names, names, notes), None
    with errors_in(f"array {name!r}"), archive.open(f"{name}.npy") as file:
        found: list[str] = []
        chunks = read_npy(file, column, found)
        # Beside other arrays, --column is taken up by the name.
        notes += [note.partition("; --column")[0] if len(names) > 1 else note for note in found]
        yield from chunks


def read_parquet(file: IO[bytes], column: str | None, notes: list[str]) -> Iterator[Stream]:
    """One column. A cell that holds a list gives all of its numbers."""
    # Imported late, because it is large.
    import pyarrow as pa
    import pyarrow.parquet as pq

    def element_type(kind: pa.DataType) -> pa.DataType:
        return element_type(kind.value_type) if hasattr(kind, "value_type") else kind

    def holds_numbers(field: pa.Field) -> bool:
        kind = element_type(field.type)
        is_row_number = field.name.startswith("__index_level_")
        return (pa.types.is_integer(kind) or pa.types.is_floating(kind)) and not is_row_number

    def numbers(cells: pa.Array) -> np.ndarray:
        if cells.null_count:
            raise ValueError("it has empty cells")
        if pa.types.is_dictionary(cells.type):
            return numbers(cells.dictionary_decode())
        if hasattr(cells.type, "value_type"):
            return numbers(cells.flatten())
        is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
        is_exact = is_text or pa.types.is_decimal(cells.type)
        return (cells.cast(pa.int64()) if is_exact else cells).to_numpy(zero_copy_only=False)

    try:
        table = pq.ParquetFile(file)
        schema = table.schema_arrow
        numeric = [field.name for field in schema if holds_numbers(field)] or schema.names
        name = pick_name("column", column, schema.names, numeric, notes)
        batches = table.iter_batches(columns=[name], use_threads=False)
        with errors_in(f"column {name!r}"):
            yield from as_indices(numbers(batch.column(0)) for batch in batches)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file cannot be read: {error}") from None


def as_indices(chunks: Iterable[np.ndarray]) -> Iterator[Stream]:
    """Check that each element is an index. Those before an error are yielded before it."""
    start = 0
    for chunk in chunks:
        _require_numbers(chunk.dtype)
        values = chunk.astype(np.float64)
        exact = 2.0 ** (np.finfo(chunk.dtype).nmant + 1) if chunk.dtype.kind == "f" else np.inf
        faults = {
            "is not a whole number": values != np.floor(values),
            "does not fit 32 bits": (values < INDEX_RANGE.start) | (values >= INDEX_RANGE.stop),
            f"may have lost digits as a {chunk.dtype.name}: save integers": abs(values) > exact,
        }
        wrong = np.flatnonzero(np.logical_or.reduce(list(faults.values())))
        yield values[: wrong[0] if wrong.size else None].astype(np.int64)
        if wrong.size:
            cause = next(cause for cause, where in faults.items() if where[wrong[0]])
            raise ValueError(f"element {start + wrong[0]}: {chunk[wrong[0]].item()} {cause}")
        start += len(chunk)


def _require_numbers(dtype: np.dtype) -> None:
    if dtype.kind not in "iuf":
        hint = "; np.flatnonzero turns a mask into indices" * (dtype.kind == "b")
        raise ValueError(f"the array's type is {dtype}, not an integer type{hint}")
