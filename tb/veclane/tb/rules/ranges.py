"""Commands whose operands end exactly at the end of the buffer, just past it, and far past it."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from veclane.isa.command import Command, Form
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Role, Slot, Source
from veclane.isa.types import BLOCK_BYTES, DType

from .cases import (
    INDEXED,
    PACKED_BITS,
    READERS,
    SCALARS,
    SIZED_TYPES,
    TENSORS,
    WRITERS,
    Case,
    example,
    repeats,
    scalar,
)


def range_cases(config: Config) -> Iterator[Case]:
    yield from _tensors(config.ub_bytes)
    yield from _scalars(config.ub_bytes)
    yield from _repeats(config.ub_bytes)
    yield from _huge(config.ub_bytes)


def _case(rule: str, command: Command, *, legal: bool = False) -> Case:
    return Case(rule, command, Fault.NONE if legal else Fault.UB_RANGE)


def _tensors(end: int) -> Iterator[Case]:
    last = end - BLOCK_BYTES
    for op, operands in TENSORS.items():
        for operand in operands:
            fields: dict[str, Any] = {operand: last}
            fitting = 8
            if operand in PACKED_BITS[op]:
                fields["dtype"], fitting = DType.UINT8, 8 * BLOCK_BYTES
            for count in fitting, fitting + 1:
                legal = count == fitting or operand == Slot.COUNT.field
                yield _case("end of a tensor", example(op, (count,), **fields), legal=legal)

            far = [end, 2 * end, 2**32 - BLOCK_BYTES]
            for address in [*far, 2**32, 2**63] if operand.startswith("src") else far:
                fields = {operand: address}
                yield _case("start of a tensor", example(op, **fields))
            yield _case("empty op", example(op, (0,), **fields), legal=operand != Slot.COUNT.field)

    for op in (op for op in Opcode if op.role(Slot.DST) is Role.CONVERTED):
        for source, result in permutations(SIZED_TYPES, 2):
            for operand, dtype in ("src0", source), ("dst", result):
                fitting = BLOCK_BYTES // dtype.itemsize
                fields = {operand: last, "dtype": source, "aux_dtype": result}
                for count in fitting, fitting + 1:
                    command = example(op, (count,), **fields)
                    yield _case("end of a cast's tensor", command, legal=count == fitting)

    for pitch in 4, 5:
        command = example(Opcode.SELECT, (2, 1), aux=last, pitch=pitch)
        yield _case("rows of a mask", command, legal=pitch == 4)
    for shape in (0, 8), (8, 0):
        yield _case("empty op", example(Opcode.SELECT, shape, aux=end, pitch=8), legal=True)

    for op in INDEXED:
        for shape in (2, 2, 1), (2, 4, 2), (1, 5, 1):
            command = example(op, shape, aux=last, aux_dtype=DType.INT64, dim=1)
            each_element = op.role(Slot.AUX) is Role.ELEMENT_INDEX
            indices = shape[0] * shape[1] * shape[2] if each_element else shape[1]
            yield _case("length of an index", command, legal=indices <= 4)


def _scalars(end: int) -> Iterator[Case]:
    for op, operands in SCALARS.items():
        for operand in operands:
            for address in end - 4, end, 2**32, 2**64 - 4:
                element = scalar(operand, Source.ELEMENT, address)
                yield _case("element", example(op, **element), legal=address < end)
            yield _case("empty op", example(op, (0,), **element), legal=True)
            immediate = scalar(operand, Source.IMMEDIATE, 2**64 - 1)
            yield _case("element", example(op, **immediate), legal=True)

    for op in WRITERS:
        fields = {"dtype": DType.UINT64, "aux_dtype": DType.UINT8, "aux": 0}
        fields |= scalar("src0", Source.IMMEDIATE, 7)
        for rows in 2, 3:
            command = example(op, (rows, end // 16), **fields)
            yield _case("tile of a scalar", command, legal=rows == 2 or op is Opcode.SCATTER)


def _repeats(end: int) -> Iterator[Case]:
    def near_end(rows: int, blocks_left: int, mask: int, **fields: Any) -> Command:
        fields = {"block_stride": 1, "repeat_stride": 8, **fields}
        return repeats(rows, mask, at=end - blocks_left * BLOCK_BYTES, **fields)

    for command, legal in [
        (near_end(1, 8, 2**64 - 1), True),
        (near_end(1, 7, 2**64 - 1), False),
        (near_end(1, 7, 2**56 - 1), True),
        (near_end(1, 7, 1 << 56), False),
        (near_end(1, 1, 1 << 64 | 1), True),
        (near_end(1, 4, 1 << 64, dtype=DType.INT16), False),
        (near_end(1, 5, 1 << 64, dtype=DType.INT16), True),
        (near_end(1, 2, 16, form=Form.MASK_COUNT), True),
        (near_end(1, 2, 17, form=Form.MASK_COUNT), False),
        (near_end(1, 7, 1, form=Form.MASK_REGISTER), False),
        (near_end(3, 17, 0xFF), True),
        (near_end(3, 16, 0xFF), False),
        (near_end(3, 11, 1 << 16, block_stride=3, repeat_stride=2), True),
        (near_end(3, 10, 1 << 16, block_stride=3, repeat_stride=2), False),
        (near_end(9, 1, 2**64 - 1, block_stride=0, repeat_stride=0), True),
        (near_end(1, 1, 0xFF, block_stride=2**16 - 1, repeat_stride=2**16 - 1), True),
        (near_end(1, 1, 1 << 32, block_stride=2**15), False),
        (near_end(129, 1, 1, repeat_stride=2**15), False),
        (near_end(2, 1, 0), True),
        (near_end(2, 0, 0), False),
        (near_end(0, -1, 1, dst=2 * end), True),
        (near_end(4, 64, 1, dst=end - BLOCK_BYTES), True),
        (near_end(5, 64, 1, dst=end - BLOCK_BYTES), False),
        (near_end(3, 64, 0, dst=end - BLOCK_BYTES, dtype=DType.INT16), False),
    ]:
        yield _case("repeats", command, legal=legal)


def _huge(end: int) -> Iterator[Case]:
    """Sizes that look small once they, or their products, have wrapped around."""
    for op in filter(TENSORS.get, Opcode):
        for count in 2 * end + 1, 2**30, 2**31 + 1, 2**32 - 1:
            yield _case("huge size", example(op, (count,)))
    for op in Opcode.SELECT, Opcode.LOAD, Opcode.SCATTER:
        for shape in (2**16, 2**16), (2**31, 2), (end, end), (2**32 - 1, 2**32 - 1):
            yield _case("huge size", example(op, shape))
    yield _case("huge size", example(Opcode.SELECT, (4, 1), pitch=2**30))
    for op in READERS + WRITERS:
        yield _case("huge size", example(op, (2**13,) * 5))
        yield _case("huge size", example(op, (16,) * 5))
        yield _case("empty op", example(op, (2**32 - 1, 2**31, 0, 2**20)), legal=True)
