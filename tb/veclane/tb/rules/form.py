"""Commands that break one rule of form each, and their nearest legal neighbours."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from veclane.isa.arithmetic import Operation, Reduce
from veclane.isa.command import Axis, Command, Form, Head
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Domain, Opcode, Role, Slot, Source
from veclane.isa.record import RECORD_BYTES
from veclane.isa.types import DType

from .cases import (
    INDEXED,
    SCALARS,
    SIZED_TYPES,
    SPARE,
    TABLE,
    TENSORS,
    Case,
    Packet,
    changed,
    example,
    scalar,
)

_REDUCING = [op for op in Opcode if "reduce" in op.op.options]


def form_cases(config: Config) -> Iterator[Case]:
    yield from _encoding()
    yield from _operands()
    yield from _vector_arguments()
    yield from _memory_arguments(config)
    yield from _types()


def arithmetic_cases(config: Config) -> Iterator[Case]:
    """Commands that only a lane with arithmetic takes, even when they are empty."""
    commands = [example(op, (0,)) for op in Opcode if op.op.arithmetic]
    commands += [example(op, (0,), reduce=r) for op in _REDUCING for r in Reduce if r]
    for command in commands:
        yield _case("arithmetic", command, legal=config.arithmetic)


def _case(rule: str, command: Command, *, legal: bool = False) -> Case:
    return Case(rule, command, Fault.NONE if legal else Fault.MALFORMED)


def _encoding() -> Iterator[Case]:
    for command in example(Opcode.SELECT), example(Opcode.GATHER, (2, 2)):
        data = command.encode()
        for records in range(1, 11):
            resized = (data + Axis().encode() * 8)[: records * RECORD_BYTES]
            legal = resized == data
            yield _case("length", command if legal else Packet.of(resized), legal=legal)
    yield _case("length", Packet.of(example(Opcode.SET_MASK).encode() * 9))

    command = example(Opcode.SCATTER, (2, 1, 2))
    for number, record in enumerate((command.head, command.body, *command.axes)):
        reserved = [bit for bit in range(8 * RECORD_BYTES) if record.reserved() >> bit & 1]
        for bit in reserved if number < 3 else (reserved[0], reserved[-1]):
            data = bytearray(command.encode())
            data[number * RECORD_BYTES + bit // 8] |= 1 << bit % 8
            yield _case("reserved bit", Packet.of(bytes(data)))

    for command in example(Opcode.SET_MASK), example(Opcode.STORE):
        for name, place in Head.layout().items():
            if place.enum:
                codes = range(place.ones + 1) if name != "opcode" else _near_opcodes(command)
                for code in sorted(set(codes) - set(place.enum.__members__.values())):
                    packet = changed(command, **{name: code}).encode()
                    yield _case("unknown code", Packet.of(packet))

    for rank in range(8):
        yield _case("rank", example(Opcode.LOAD, (1,) * rank), legal=1 <= rank <= 5)
        yield _case("rank", example(Opcode.SCATTER, (1,) * rank), legal=1 <= rank <= 5)
        ranked = replace(example(Opcode.SET_MASK, rank=rank), axes=(Axis(),) * rank)
        yield _case("rank", ranked, legal=rank == 0)


def _near_opcodes(command: Command) -> list[int]:
    opcode = command.head.opcode
    return [0, 0xFF, opcode + 1, opcode + 3, *(opcode ^ 1 << bit for bit in range(8))]


def _operands() -> Iterator[Case]:
    for op in Opcode:
        sources = {s.field: operand.sources for s, operand in op.operands.items() if s.has_kind}
        for kinds in product(Source, repeat=len(sources)) if sources else ():
            given = dict(zip(sources, kinds, strict=True))
            legal = all(given[field] in sources[field] for field in sources)
            legal &= Source.TENSOR in kinds or not op.op.needs_tensor
            fields: dict[str, Any] = {f"{field}_kind": kind for field, kind in given.items()}
            yield _case("kind of source", example(op, **fields), legal=legal)
        yield _case("unused fields", example(op, **_unused_fields(op)), legal=True)

    for op, operands in TENSORS.items():
        for operand in operands:
            for shape, offset in ((8,), 16), ((8,), 1), ((0,), 4):
                fields = {operand: SPARE + 128 + offset}
                yield _case("tensor alignment", example(op, shape, **fields))

    for op, dtype in product(Opcode, SIZED_TYPES):
        for operand, offset in product(SCALARS[op], (dtype.itemsize, dtype.itemsize // 2 or 3)):
            element = scalar(operand, Source.ELEMENT, SPARE + 128 + offset)
            command = example(op, dtype=dtype, **element)
            yield _case("element alignment", command, legal=offset % dtype.itemsize == 0)


def _unused_fields(op: Opcode) -> dict[str, Any]:
    """Values that an op which does use these fields would refuse, or fault at."""
    wild, domain = 2**32 - 1, op.op.domain
    fields: dict[str, Any] = {}
    for slot in set(Slot) - {Slot.COUNT, *op.operands}:
        fields |= scalar(slot.field, Source.ELEMENT, wild) if slot.has_kind else {slot.field: wild}
    roles = {operand.role for operand in op.operands.values()}
    if not roles & {Role.MASK, Role.CONVERTED} and not op.is_indexed:
        fields["aux_dtype"] = DType.FLOAT64
    if "reduce" not in op.op.options:
        fields["reduce"] = Reduce.MAX
    if not op.is_indexed:
        fields |= {"dim": 7, "check_index": 1}
        fields |= {"boundary": 2**33 - 1} if domain is Domain.TILE else {}
    if domain is not Domain.COUNT_OR_REPEATS:
        fields |= {"form": Form.MASK_COUNT, "dtype": DType.INT8}
    if domain in (Domain.COUNT, Domain.COUNT_OR_REPEATS):
        fields |= {"rows": wild, "mask_low": wild, "block_stride": 999}
    return fields


def _types() -> Iterator[Case]:
    for op, dtype in product(Opcode, DType):
        if "operation" in op.op.options:
            for operation in Operation:
                command = example(op, (0,), dtype=dtype, operation=operation)
                yield _case("type of an operation", command, legal=dtype in operation.types)
        elif op in _REDUCING:
            for reduce in filter(None, Reduce):
                command = example(op, (0,), dtype=dtype, reduce=reduce)
                yield _case("type of a reduction", command, legal=dtype in reduce.types)
        elif len(op.op.types) < len(DType):
            legal = dtype in op.op.types
            yield _case("type of an op", example(op, (0,), dtype=dtype), legal=legal)
            if op.role(Slot.DST) is Role.CONVERTED:
                yield _case("type of an op", example(op, (0,), aux_dtype=dtype), legal=legal)


def _vector_arguments() -> Iterator[Case]:
    for dtype in DType:
        legal = dtype is DType.BOOL or (dtype.is_integer and dtype.itemsize < 8)
        yield _case("type of mask", example(Opcode.SELECT, aux_dtype=dtype), legal=legal)
    for count, pitch in (8, 7), (8, 8), (8, 9), (1, 0), (2**31, 8), (2**24 + 8, 2**24):
        command = example(Opcode.SELECT, (count,), pitch=pitch)
        yield _case("pitch", command, legal=pitch >= count)

    for form in (form for form in Form if form is not Form.COUNT):
        for dtype in DType:
            command = example(Opcode.COMPARES, form=form, dtype=dtype, mask_low=5)
            yield _case("type of repeats", command, legal=dtype.itemsize in (2, 4))
        for rows in 255, 256, 2**16, 2**31 + 1:
            command = example(Opcode.COMPARES, (rows, 8), form=form, mask_low=5, dst=4096)
            yield _case("number of repeats", command, legal=rows <= 255)
    for ones in 0, 65, 128, 129, 256, 2**32, 2**63:
        command = example(Opcode.COMPARES, form=Form.MASK_COUNT, mask_low=ones, block_stride=1)
        yield _case("mask count", command, legal=ones <= 128)


def _memory_arguments(config: Config) -> Iterator[Case]:
    for op in INDEXED:
        for dtype in DType:
            yield _case("type of index", example(op, aux_dtype=dtype), legal=dtype.is_integer)
        for rank, dim in (1, 1), (2, 1), (2, 2), (5, 4), (5, 5), (3, 7):
            yield _case("dim", example(op, (2,) * rank, dim=dim), legal=dim < rank)
        for boundary in 2**32, 2**32 + 1, 2**33 - 1:
            yield _case("boundary", example(op, boundary=boundary), legal=boundary <= 2**32)

    top = 1 << config.address_bits
    for op in Opcode.GATHER, Opcode.STORE:
        for dtype, offset in (DType.INT16, 1), (DType.INT16, 2), (DType.INT32, 2), (DType.INT64, 4):
            command = example(op, dtype=dtype, pointer=TABLE.start + offset)
            yield _case("pointer alignment", command, legal=offset % dtype.itemsize == 0)
        for name in "pointer", "allocation_start", "allocation_end":
            for address in top - 4, top, 2**63 + TABLE.start:
                fields: dict[str, Any] = {name: address}
                yield _case("address width", example(op, (0,), **fields), legal=address < top)
