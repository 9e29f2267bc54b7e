"""Binary files: NumPy's ``.npy`` and ``.npz``, and Parquet. Nothing is unpickled."""

import io
import shutil
import zlib
from collections.abc import Iterable, Iterator
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np
import scipy.sparse

from veclane.io.names import same_name
from veclane.toolchain.disk import scratch

from . import matrix
from .columns import describe_shape, note_unused, pick_name, pick_number, picks_one, picks_row
from .method import Method
from .sampling import Stream
from .workload import INDEX_RANGE, Workload, from_stream

_CHUNK = 1 << 17
#: What NumPy and SciPy raise for a damaged file, beside `ValueError`.
_DAMAGE = (
    *(SyntaxError, TokenError, TypeError, OverflowError, LookupError, AttributeError),
    *(BadZipFile, zlib.error, EOFError, RuntimeError),
)


def read_npy(file: io.BufferedReader, column: str | None, notes: list[str]) -> Iterator[Stream]:
    """The array is mapped into memory, from a copy if the file is compressed or a pipe."""
    with scratch() as folder:
        is_plain = isinstance(file.raw, io.FileIO) and file.seekable()
        if not is_plain:
            with (folder / "copy").open("wb") as copy:
                shutil.copyfileobj(file, copy)
        try:
            array = np.load(file.name if is_plain else folder / "copy", mmap_mode="r")
        except (ValueError, *_DAMAGE) as error:
            raise ValueError(f"the array is damaged, cut short or pickled ({error})") from None
    return _read_array(array, column, notes)


def read_npz(
    file: io.BufferedReader, method: Method, column: str | None, notes: list[str]
) -> Workload:
    """A sparse matrix, or one array. ``column`` is its name, or a part of it if it is alone."""
    try:
        archive = np.load(file)
        if set(names := archive.files) & set(archive.zip.namelist()):
            raise ValueError("this is an archive or a workbook: unpack it, or save it as CSV")
        if {"format", "shape", "data"} <= set(names):
            file.seek(0)
            return matrix.as_workload(scipy.sparse.load_npz(file), method, column, notes)
        if len(names) == 1 and not same_name(column or names[0], names[0]):
            name = names[0]
        else:
            name, column = pick_name("array", column, names, names), "all"
        array = archive[name]
    except _DAMAGE as error:
        raise ValueError(f"the archive is damaged or cut short ({error})") from None
    notes.append(f"read the array {name!r}")
    return from_stream(_read_array(array, column, notes), method, notes)


def _read_array(array: np.ndarray, column: str | None, notes: list[str]) -> Iterator[Stream]:
    """The elements in C order, or those of one field, column or row."""
    if names := array.dtype.names:
        numeric = [name for name in names if array.dtype[name].base.kind in "iuf"]
        array = array[field := pick_name("field", column, names, numeric)]
        notes.append(f"read the field {field!r}")
    elif array.ndim < 2:
        note_unused(column, "a flat array", notes)
    else:
        notes.append(describe_shape(array.shape, column))
        if column and picks_one(column):
            if array.ndim > 2:
                raise ValueError(f"--column {column}: the shape {array.shape} has no columns")
            parts, kind = (array, "rows") if picks_row(*array.shape) else (array.T, "columns")
            array = parts[pick_number(column, len(parts), kind)]
    return _as_indices(array.flat[at : at + _CHUNK] for at in range(0, array.size, _CHUNK))


def read_parquet(file: io.BufferedReader, column: str | None, notes: list[str]) -> Iterator[Stream]:
    """One column. A cell that holds a list gives all of its numbers."""
    # Imported late, because it is large.
    import pyarrow as pa
    import pyarrow.parquet as pq

    def is_numeric(kind: pa.DataType) -> bool:
        if hasattr(kind, "value_type"):
            return is_numeric(kind.value_type)
        return pa.types.is_integer(kind) or pa.types.is_floating(kind)

    def numbers(cells: pa.Array) -> np.ndarray:
        if cells.null_count:
            raise ValueError("the column has empty cells")
        if pa.types.is_dictionary(cells.type):
            return numbers(cells.dictionary_decode())
        if hasattr(cells.type, "value_type"):
            return numbers(cells.flatten())
        if not (is_numeric(cells.type) or pa.types.is_boolean(cells.type)):
            cells = cells.cast(pa.string()).cast(pa.int64())
        return cells.to_numpy(zero_copy_only=False)

    try:
        table = pq.ParquetFile(file)
        fields = [f for f in table.schema_arrow if not f.name.startswith("__index_level_")]
        names, numeric = [f.name for f in fields], [f.name for f in fields if is_numeric(f.type)]
        name = pick_name("column", column, names, numeric or names)
        notes.append(f"read the column {name!r}")
        batches = table.iter_batches(columns=[name], use_threads=False)
        yield from _as_indices(numbers(batch.column(0)) for batch in batches)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file cannot be read: {error}") from None


def _as_indices(chunks: Iterable[np.ndarray]) -> Iterator[Stream]:
    start = 0
    for chunk in chunks:
        if chunk.dtype.kind not in "iuf":
            hint = "; np.flatnonzero turns a mask into indices" * (chunk.dtype.kind == "b")
            raise ValueError(f"the array's type is {chunk.dtype}, not an integer type{hint}")
        values = chunk.astype(np.float64)
        exact = 2.0 ** (np.finfo(chunk.dtype).nmant + 1) if chunk.dtype.kind == "f" else np.inf
        faults = {
            "is not a whole number": values != np.floor(values),
            "does not fit 32 bits": (values < INDEX_RANGE.start) | (values >= INDEX_RANGE.stop),
            f"may have lost digits as a {chunk.dtype.name}: save integers": abs(values) >= exact,
        }
        for cause, wrong in faults.items():
            if wrong.any():
                first = wrong.argmax()
                raise ValueError(f"element {start + first}: {chunk[first].item()} {cause}")
        yield values.astype(np.int64)
        start += len(chunk)
