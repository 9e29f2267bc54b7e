"""The ops that move a tile between UB and GM: the four indexed ops, and DMA, which has no index."""

from math import prod

import numpy as np
from numpy.typing import NDArray

from veclane.isa.command import Axis, Dialect, Head, MemoryBody
from veclane.isa.faults import Fault
from veclane.isa.ops import Role, Slot, Source
from veclane.isa.types import Family

from .arithmetic import accumulate
from .state import Addresses, Buffer, CommandFault, State, raw

Axes = tuple[Axis, ...]


def read_tile(state: State, head: Head, body: MemoryBody, *axes: Axis) -> None:
    """LOAD, GATHER and INDEX_SELECT. An inactive or out-of-bounds element gives ``other``."""
    if size := prod(axis.size for axis in axes):
        dst = state.ub.tensor(head.dst, size, raw(head.dtype))
        other = state.ub.source(head.src1_kind, head.src1, size, head.dtype)
        moves, addresses = moved_elements(state, head, body, axes)
        values = state.gm.read(addresses, dst.dtype)
        dst[:] = other
        dst[moves] = values


def write_tile(state: State, head: Head, body: MemoryBody, *axes: Axis) -> None:
    """STORE, SCATTER and INDEX_PUT. An inactive or out-of-bounds element writes nothing."""
    if size := prod(axis.size for axis in axes):
        # A tile must fit the buffer, but a scalar with an index for each element has no tile.
        has_tile = head.src0_kind is Source.TENSOR or not _indexes_each_element(head)
        if size * (head.dtype.itemsize if has_tile else 1) > state.ub.bytes.size:
            raise CommandFault(Fault.UB_RANGE)
        values = state.ub.source(head.src0_kind, head.src0, size, head.dtype)
        moves, addresses = moved_elements(state, head, body, axes)
        values = values[moves]
        if head.reduction:
            distinct, which = np.unique(addresses, return_inverse=True)
            old = state.gm.fetch(distinct, values.dtype)
            values = accumulate(head.reduce.operation, head.dtype, old, which, values)[which]
        state.gm.write(addresses, values)


def moved_elements(
    state: State, head: Head, body: MemoryBody, axes: Axes
) -> tuple[NDArray[np.bool_], Addresses]:
    """Which elements of the flattened tile are active and in bounds, and the address of each.

    Sums and products wrap at 2^64, which is exact modulo ``2^address_bits``.
    """
    shape = tuple(axis.size for axis in axes)
    active, in_bounds = np.ones(shape, bool), np.ones(shape, bool)
    offsets = np.zeros(shape, np.uint64)
    for d, (axis, p) in enumerate(zip(axes, np.indices(shape, sparse=True), strict=True)):
        active &= p < axis.end - axis.start
        if d == head.dim and head.opcode.is_indexed:
            coordinate = _indices(state.ub, head, body, shape)[_index_positions(head, shape)]
            in_bounds &= coordinate < body.boundary
            if _indexes_each_element(head) and head.dialect is Dialect.DOCUMENTED:
                coordinate += _wrapped(axis.start)
        else:
            coordinate = _wrapped(axis.start) + p.astype(np.uint64)
        offsets += coordinate * _wrapped(axis.stride)

    itemsize, moves = head.dtype.itemsize, active & in_bounds
    addresses = (body.pointer + offsets[moves] * itemsize) % (1 << state.config.address_bits)
    outside = (addresses < body.allocation_start) | (addresses + itemsize > body.allocation_end)
    # Of two causes, that of the earlier element counts.
    bad = np.flatnonzero(active & ~in_bounds & bool(head.check_index))
    if bad.size and not (np.flatnonzero(moves)[outside] < bad[0]).any():
        position = np.broadcast_to(_index_positions(head, shape), shape).flat[bad[0]]
        raise CommandFault(Fault.INDEX_RANGE, [int(position)])
    if outside.any():
        raise CommandFault(Fault.GM_RANGE, addresses[outside].tolist())
    return moves.ravel(), addresses


def _indexes_each_element(head: Head) -> bool:
    return head.opcode.role(Slot.AUX) is Role.ELEMENT_INDEX


def _index_positions(head: Head, shape: tuple[int, ...]) -> np.ndarray:
    """Which index each element of the tile uses, in an array that broadcasts to the tile."""
    if _indexes_each_element(head):
        return np.arange(prod(shape)).reshape(shape)
    return np.indices(shape, sparse=True)[head.dim]


def _indices(ub: Buffer, head: Head, body: MemoryBody, shape: tuple[int, ...]) -> Addresses:
    """The whole index tensor. An index that stays negative comes out above every boundary."""
    count = prod(shape) if _indexes_each_element(head) else shape[head.dim]
    index = ub.tensor(head.aux, count, head.aux_dtype.numpy)
    if head.dialect is Dialect.DEVICE and head.aux_dtype.family is Family.SIGNED:
        index = index.astype(np.int64)
        index[index < 0] += body.boundary
    return index.astype(np.uint64)


def _wrapped(value: int) -> np.uint64:
    return np.uint64(value % (1 << 64))
