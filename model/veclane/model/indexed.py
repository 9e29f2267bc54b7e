"""The ops that move a tile between UB and GM: the four indexed ops, and DMA, which has no index."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from veclane.isa.command import Axis, Dialect, Head, MemoryBody, Opcode, Source
from veclane.isa.faults import Fault
from veclane.isa.types import Family

from .state import Addresses, Buffer, CommandFault, State, raw

Axes = tuple[Axis, ...]

#: These have an index for each element of the tile. The other two have one for each slice of it.
_INDEX_EACH_ELEMENT = (Opcode.GATHER, Opcode.SCATTER)
_NO_INDEX = (Opcode.LOAD, Opcode.STORE)


def read_tile(state: State, head: Head, body: MemoryBody, axes: Axes) -> None:
    """LOAD, GATHER and INDEX_SELECT. An inactive or out-of-bounds element gives ``other``."""
    if size := prod(axis.size for axis in axes):
        dst = state.ub.tensor(head.dst, size, raw(head.dtype))
        other = state.ub.source(head.src1_kind, head.src1, size, head.dtype)
        moves, addresses = moved_elements(state, head, body, axes)
        values = state.gm.read(addresses, dst.dtype)
        dst[:] = other
        dst[moves] = values


def write_tile(state: State, head: Head, body: MemoryBody, axes: Axes) -> None:
    """STORE, SCATTER and INDEX_PUT. An inactive or out-of-bounds element writes nothing."""
    if size := prod(axis.size for axis in axes):
        if head.src0_kind is not Source.TENSOR and size * head.dtype.itemsize > state.ub.bytes.size:
            raise CommandFault(Fault.UB_RANGE)
        values = state.ub.source(head.src0_kind, head.src0, size, head.dtype)
        moves, addresses = moved_elements(state, head, body, axes)
        state.gm.write(addresses, values[moves])


def moved_elements(
    state: State, head: Head, body: MemoryBody, axes: Axes
) -> tuple[NDArray[np.bool_], Addresses]:
    """Which elements of the flattened tile are active and in bounds, and the address of each.

    Sums and products wrap at 2^64, which is exact modulo ``2^address_bits``.
    """
    shape = tuple(axis.size for axis in axes)
    moves = np.ones(shape, bool)
    offsets = np.zeros(shape, np.uint64)
    for d, (axis, p) in enumerate(zip(axes, np.indices(shape, sparse=True), strict=True)):
        moves &= p < axis.end - axis.start
        if d == head.dim and head.opcode not in _NO_INDEX:
            coordinate = _index(state.ub, head, body, shape, p)
            moves &= coordinate < body.boundary
            if head.opcode in _INDEX_EACH_ELEMENT and head.dialect is Dialect.DOCUMENTED:
                coordinate += _wrapped(axis.start)
        else:
            coordinate = _wrapped(axis.start) + p.astype(np.uint64)
        offsets += coordinate * _wrapped(axis.stride)

    itemsize = head.dtype.itemsize
    addresses = (body.pointer + offsets[moves] * itemsize) % (1 << state.config.address_bits)
    outside = (addresses < body.allocation_start) | (addresses + itemsize > body.allocation_end)
    if outside.any():
        raise CommandFault(Fault.GM_RANGE, addresses[outside].tolist())
    return moves.ravel(), addresses


def _index(
    ub: Buffer, head: Head, body: MemoryBody, shape: tuple[int, ...], along_dim: np.ndarray
) -> NDArray[np.uint64]:
    """The index of each position. One that stays negative comes out above every boundary."""
    if head.opcode in _INDEX_EACH_ELEMENT:
        index = ub.tensor(head.aux, prod(shape), head.aux_dtype.numpy).reshape(shape)
    else:
        index = ub.tensor(head.aux, shape[head.dim], head.aux_dtype.numpy)[along_dim]
    if head.dialect is Dialect.DEVICE and head.aux_dtype.family is Family.SIGNED:
        index = index.astype(np.int64)
        index[index < 0] += body.boundary
    return index.astype(np.uint64)


def _wrapped(value: int) -> np.uint64:
    return np.uint64(value % (1 << 64))
