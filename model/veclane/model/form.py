"""The rules that a well-formed command keeps."""

from collections.abc import Iterator

from veclane.isa.command import Command, Form, Head, MemoryBody, Opcode, Source, Unit, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, MAX_BOUNDARY, MAX_RANK, MAX_REPEATS

from .state import CommandFault


def accept(packet: bytes, config: Config) -> Command:
    """The command in a packet, or a MALFORMED fault."""
    try:
        command = Command.decode(packet)
    except ValueError as error:
        raise CommandFault(Fault.MALFORMED) from error
    if isinstance(command.body, VectorBody):
        rules = _vector_rules(command.head, command.body)
    else:
        rules = _memory_rules(command.head, command.body, config)
    if not all(rules):
        raise CommandFault(Fault.MALFORMED)
    return command


def _vector_rules(head: Head, body: VectorBody) -> Iterator[bool]:
    yield head.rank == 0
    if head.opcode is Opcode.SET_MASK:
        return
    yield _starts_block(head.dst)
    yield _is_aligned(head.src0_kind, head.src0, head)
    yield _is_aligned(head.src1_kind, head.src1, head)

    if head.opcode is Opcode.COMPARES:
        yield Source.TENSOR in (head.src0_kind, head.src1_kind)
        if head.form is not Form.COUNT:
            yield head.dtype.itemsize in (2, 4)
            yield body.rows <= MAX_REPEATS
        if head.form is Form.MASK_COUNT:
            yield body.mask_low <= MASK_BITS
        return

    yield _starts_block(head.aux)
    if head.opcode is Opcode.SELECT:
        yield Source.TENSOR in (head.src0_kind, head.src1_kind)
        yield head.aux_dtype.is_integer and head.aux_dtype.itemsize < 8
        yield body.pitch >= body.count
    if head.opcode is Opcode.COMPRESS:
        yield head.src0_kind is Source.TENSOR
        yield head.src1_kind is not Source.TENSOR
        yield _starts_block(body.pitch)


def _memory_rules(head: Head, body: MemoryBody, config: Config) -> Iterator[bool]:
    yield 1 <= head.rank <= MAX_RANK
    yield body.pointer % head.dtype.itemsize == 0
    yield max(body.pointer, body.allocation_start, body.allocation_end) < 1 << config.address_bits

    if head.opcode.unit is Unit.READER:
        yield _starts_block(head.dst)
        yield head.src1_kind is not Source.TENSOR
        yield _is_aligned(head.src1_kind, head.src1, head)
    else:
        yield _is_aligned(head.src0_kind, head.src0, head)

    if head.opcode not in (Opcode.LOAD, Opcode.STORE):
        yield _starts_block(head.aux)
        yield head.aux_dtype.is_integer
        yield head.dim < head.rank
        yield body.boundary <= MAX_BOUNDARY


def _starts_block(address: int) -> bool:
    return address % BLOCK_BYTES == 0


def _is_aligned(kind: Source, word: int, head: Head) -> bool:
    if kind is Source.TENSOR:
        return _starts_block(word)
    return kind is Source.IMMEDIATE or word % head.dtype.itemsize == 0
