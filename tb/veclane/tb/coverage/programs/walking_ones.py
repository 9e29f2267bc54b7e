"""Commands that walk a one through each bit of a bound, a length, a stride and a mask.

Random kernels keep their tiles small, and seldom fall just outside a distant allocation.
"""

from collections.abc import Iterator
from itertools import cycle, product
from typing import Any

from veclane.isa.command import Axis, Command
from veclane.isa.config import Config
from veclane.isa.ops import Domain, Opcode, Slot, Source
from veclane.isa.types import BLOCK_BYTES, MAX_RANK, REPEAT_BYTES, DType

from ...rules.cases import (
    PACKED_BITS,
    READERS,
    TABLE,
    TENSORS,
    WRITERS,
    example,
    repeats,
    scalar,
    tile,
    whole_tile,
)

_BYTES: dict[str, Any] = {"dtype": DType.UINT8, "aux_dtype": DType.UINT8}
#: Each element can take a cycle, so this bounds the time on a lane with a large buffer.
_LONGEST_AXIS = 8192
_MASK_BITS = [
    (dtype, bit)
    for dtype in (DType.INT16, DType.INT32)
    for bit in range(REPEAT_BYTES // dtype.itemsize)
]


def walking_ones(config: Config) -> Iterator[tuple[str, Command]]:
    """Each command, after its purpose."""
    for purpose, commands in {
        "each bit of an allocation's bounds": _bounds(config.address_bits),
        "a long axis": _long_axes(min(config.ub_bytes, _LONGEST_AXIS)),
        "each bit of a tensor's length": _overlong_tensors(config.ub_bytes),
        "each bit of a size beside a huge one": _huge_tiles(),
        "a long vector": _long_vectors(min(config.ub_bytes, _LONGEST_AXIS)),
        "each bit of a number of rows": _many_rows(min(config.ub_bytes, _LONGEST_AXIS)),
        "each bit of a repeat's strides": _repeat_strides(config.ub_bytes),
        "each bit of a repeat's mask": _mask_bits(),
        "each element of a repeat, past the end": _blocks_past_the_end(config.ub_bytes),
    }.items():
        yield from ((purpose, command) for command in commands)


def _bounds(address_bits: int) -> Iterator[Command]:
    """One byte is just before the allocation, or just after it."""
    ops = Opcode.LOAD, Opcode.STORE, Opcode.INDEX_SELECT, Opcode.INDEX_PUT
    for bit, op, shift in product(range(address_bits), ops, (-1, 1)):
        start = 1 << bit
        place = {"allocation_start": start, "allocation_end": start + 8, "pointer": start + shift}
        axes = (Axis(size=8, stride=1, end=8),)
        if op.is_indexed:
            # The index is 0. With a stride of 2, the elements are moved one by one.
            place["pointer"] += shift > 0
            axes = (Axis(size=1, stride=1, end=1), Axis(size=4, stride=2, end=4))
        yield tile(op, axes, **_BYTES, **place)


def _long_axes(most_bytes: int) -> Iterator[Command]:
    for op, long in product(READERS + WRITERS, range(MAX_RANK)):
        # A reader's result must not overlap its index.
        size = most_bytes // 2 if op.is_indexed and op in READERS else most_bytes
        place = {"aux": 0, "src0": 0, "dst": most_bytes - size}
        reach = {"allocation_end": TABLE.stop + size, "boundary": 256}
        shape = tuple(size if axis == long else 1 for axis in range(MAX_RANK))
        yield whole_tile(op, shape, dim=(long + 1) % MAX_RANK, **_BYTES, **place, **reach)


def _overlong_tensors(end: int) -> Iterator[Command]:
    """The last element is the first past the buffer's end."""
    for room in _doublings(BLOCK_BYTES, end):
        for op, operands in TENSORS.items():
            for operand in (name for name in operands if name != Slot.COUNT.field):
                fitting = 8 * room if operand in PACKED_BITS[op] else room
                place: dict[str, Any] = {**dict.fromkeys(operands, 0), operand: end - room}
                yield example(op, (fitting + 1,), **_BYTES, **place)


def _huge_tiles() -> Iterator[Command]:
    for size in _doublings(1, 1 << 32):
        yield from (example(Opcode.LOAD, shape) for shape in ((1 << 31, size), (size, 1 << 31)))


def _long_vectors(end: int) -> Iterator[Command]:
    """In place, and over most of the buffer."""
    count = end * 3 // 4
    place: dict[str, Any] = {"src0": 0, "aux": count, "pitch": end - BLOCK_BYTES}
    place |= scalar("src1", Source.IMMEDIATE, 0x80)
    for op in Opcode:
        if op.op.domain in (Domain.COUNT, Domain.COUNT_OR_REPEATS):
            dst = count if "dst" in PACKED_BITS[op] else 0
            yield example(op, (count,), dst=dst, **_BYTES, **place)


def _many_rows(end: int) -> Iterator[Command]:
    """Of one element each, in place. The mask has its rows side by side, or two apart."""
    fields: dict[str, Any] = {"src0": 0, "dst": 0, **scalar("src1", Source.IMMEDIATE, 0x80)}
    for rows, pitch in product(_doublings(2, end // 2), (1, 2)):
        aux = max(2 * rows, BLOCK_BYTES)
        for count in (rows, rows + rows // 2 + 1) if 6 * rows < end else (rows,):
            yield example(Opcode.SELECT, (count, 1), aux=aux, pitch=pitch, **_BYTES, **fields)


def _repeat_strides(end: int) -> Iterator[Command]:
    """Two blocks of one repeat, or one block of two repeats."""
    for stride in _doublings(1, min(end // BLOCK_BYTES, 1 << 16)):
        yield repeats(1, 0xFFFF, block_stride=stride, dst=3 * BLOCK_BYTES)
        yield repeats(2, 0xFF, repeat_stride=stride, dst=3 * BLOCK_BYTES)


def _mask_bits() -> Iterator[Command]:
    for dtype, bit in _MASK_BITS:
        yield repeats(16, 1 << bit, dtype=dtype, block_stride=1, repeat_stride=1)


def _blocks_past_the_end(end: int) -> Iterator[Command]:
    """The one active element of the last repeat is in the first block past the buffer's end."""
    ways = cycle(product(("src0", "src1"), (1, 2)))
    for (dtype, bit), (tensor, rows) in zip(_MASK_BITS, ways, strict=False):
        at = end - (bit * dtype.itemsize // BLOCK_BYTES + rows - 1) * BLOCK_BYTES
        strides = {"block_stride": 1, "repeat_stride": 1}
        yield repeats(rows, 1 << bit, tensor=tensor, at=at, dtype=dtype, **strides)


def _doublings(first: int, stop: int) -> list[int]:
    return [first << n for n in range((stop // first).bit_length() - 1)]
