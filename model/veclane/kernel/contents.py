"""Copying arrays into sparse memory and out of it, at no cost in memory for pages of zeros."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike

from veclane.isa.sparse import PAGE_BYTES, Bytes, SparseMemory

from .dlpack import from_dlpack
from .tensor import GmTensor

#: The most memory that a broadcast array, which takes next to none itself, may expand to.
MAX_BROADCAST_BYTES = 4 << 30
#: The most that is copied at once.
_CHUNK_BYTES = 4 << 20
#: A larger array is split into this many parts.
_PARTS = 16


def as_array(given: ArrayLike) -> np.ndarray:
    """``given`` as an array, unless that would lose a mask or could never be stored."""
    if _has_masked(given):
        raise ValueError(
            "the array has masked elements, but a tensor has no mask: pass array.filled(value)"
        )
    array = np.asarray(from_dlpack(given))
    distinct = _distinct(array)
    if array.nbytes > max(distinct.nbytes, MAX_BROADCAST_BYTES) and not array.dtype.hasobject:
        nonzero = int(np.count_nonzero(distinct.view(f"V{array.itemsize}")))
        pages = nonzero * (array.size // distinct.size)
        if (stored := min(array.nbytes, pages * PAGE_BYTES)) > MAX_BROADCAST_BYTES:
            raise ValueError(
                f"the array of shape {array.shape} repeats values that are not zero over "
                f"{stored:,} bytes, and the limit is {MAX_BROADCAST_BYTES:,}: only zeros are free"
            )
    return array


def _has_masked(given: object) -> bool:
    """NumPy drops the masks of the arrays in a list too."""
    if not isinstance(given, list | tuple):
        return bool(np.ma.is_masked(given))
    nests = any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, given)))
    return nests and any(map(_has_masked, given))


def write_array(memory: SparseMemory, address: int, array: np.ndarray) -> None:
    """Put ``array``, in row-major order and little-endian, into memory that is still zero."""
    bits = array.view(f"u{array.itemsize}")
    if not array.dtype.isnative:
        bits = bits.view(bits.dtype.newbyteorder())
    _write_bits(memory, address, bits)


def _write_bits(memory: SparseMemory, address: int, bits: np.ndarray) -> None:
    is_small = bits.nbytes <= _CHUNK_BYTES
    if (is_small or not bits.flags.c_contiguous) and _is_zero(bits):
        return
    if is_small:
        dense = np.ascontiguousarray(bits, f"<u{bits.itemsize}")
        _write_pages(memory, address, dense.reshape(-1).view(np.uint8))
        return
    bits = bits.squeeze()
    for part in np.array_split(bits, min(_PARTS, len(bits))):
        _write_bits(memory, address, part)
        address += part.nbytes


def _is_zero(bits: np.ndarray) -> bool:
    return not _distinct(bits).max(initial=0)


def _distinct(array: np.ndarray) -> np.ndarray:
    """Each element only once, however often broadcasting repeats it."""
    return array[*(slice(None if stride else 1) for stride in array.strides), ...]


def _write_pages(memory: SparseMemory, address: int, data: Bytes) -> None:
    edges = np.arange(-(address % PAGE_BYTES), data.size + PAGE_BYTES, PAGE_BYTES)
    edges = edges.clip(0, data.size)
    for page in np.flatnonzero(np.maximum.reduceat(data, edges[:-1])):
        start, stop = int(edges[page]), int(edges[page + 1])
        memory.write(address + start, data[start:stop])


def read_array(memory: SparseMemory, tensor: GmTensor) -> np.ndarray:
    """A row-major copy of the elements of ``tensor``."""
    if tensor.is_contiguous:
        data = _read_bytes(memory, tensor.address, tensor.nbytes)
        return data.view(tensor.dtype).reshape(tensor.shape)
    array = np.zeros(tensor.shape, tensor.dtype)
    _read_view(memory, tensor, array.view(f"u{array.itemsize}"))
    return array


def _read_view(memory: SparseMemory, view: GmTensor, bits: np.ndarray) -> None:
    """Fill ``bits``, halving the view until the bytes that it spans are few enough to copy."""
    strides = [
        stride * bits.itemsize if size > 1 else 0
        for size, stride in zip(view.shape, view.strides, strict=True)
    ]
    reaches = [(size - 1) * stride for size, stride in zip(view.shape, strides, strict=True)]
    span = sum(map(abs, reaches)) + bits.itemsize
    if span > _CHUNK_BYTES:
        axis = int(np.argmax(np.abs(reaches)))
        middle = view.shape[axis] // 2
        for half in slice(middle), slice(middle, None):
            key = (*[slice(None)] * axis, half)
            _read_view(memory, view[key], bits[key])
        return
    below = -sum(reach for reach in reaches if reach < 0)
    if _stored_pages(memory, view.address - below, span):
        data = _read_bytes(memory, view.address - below, span)
        bits[...] = as_strided(data[below:].view(bits.dtype), view.shape, strides)


def _read_bytes(memory: SparseMemory, address: int, size: int) -> Bytes:
    data = np.zeros(size, np.uint8)
    for number in _stored_pages(memory, address, size):
        page_start = number * PAGE_BYTES
        start, stop = max(page_start, address), min(page_start + PAGE_BYTES, address + size)
        page = np.frombuffer(memory.pages[number], np.uint8)
        data[start - address : stop - address] = page[start - page_start : stop - page_start]
    return data


def _stored_pages(memory: SparseMemory, address: int, size: int) -> list[int]:
    """The pages that exist among those of a range, found by walking the shorter of the two."""
    wanted = range(address // PAGE_BYTES, -(-(address + size) // PAGE_BYTES))
    if len(wanted) < len(memory.pages):
        return [number for number in wanted if number in memory.pages]
    return [number for number in memory.pages if number in wanted]
