"""The rules that a well-formed command keeps."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from veclane.isa.command import Command, Form, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.footprint import accesses, has_repeats
from veclane.isa.ops import Role, Slot, Source
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, MAX_BOUNDARY, MAX_RANK, MAX_REPEATS

from .state import CommandFault


def accept(packet: bytes, config: Config) -> Command:
    """The command in a packet, or a MALFORMED fault."""
    command = _well_formed(packet)
    if not all(_config_rules(command, config)):
        raise CommandFault(Fault.MALFORMED)
    return command


@lru_cache(maxsize=1024)
def _well_formed(packet: bytes) -> Command:
    """By the rules of every lane. A program is often run more than once."""
    try:
        command = Command.decode(packet)
    except ValueError as error:
        raise CommandFault(Fault.MALFORMED) from error
    if isinstance(command.body, VectorBody):
        rules = _vector_rules(command, command.body)
    else:
        rules = _memory_rules(command.head, command.body)
    if not all(chain(rules, _operand_rules(command), _type_rules(command.head))):
        raise CommandFault(Fault.MALFORMED)
    return command


def _config_rules(command: Command, config: Config) -> Iterator[bool]:
    yield config.arithmetic or not command.head.needs_arithmetic
    if isinstance(body := command.body, MemoryBody):
        highest = max(body.pointer, body.allocation_start, body.allocation_end)
        yield highest < 1 << config.address_bits


def _operand_rules(command: Command) -> Iterator[bool]:
    head = command.head
    alignments = {
        Source.TENSOR: BLOCK_BYTES,
        Source.ELEMENT: head.dtype.itemsize,
        Source.IMMEDIATE: 1,
    }
    for access in accesses(command).values():
        yield access.source in access.operand.sources
        yield access.word % alignments[access.source] == 0
    if head.opcode.op.needs_tensor:
        yield Source.TENSOR in (head.src0_kind, head.src1_kind)


def _type_rules(head: Head) -> Iterator[bool]:
    yield head.dtype in head.supported_types
    if head.opcode.role(Slot.DST) is Role.CONVERTED:
        yield head.aux_dtype in head.supported_types


def _vector_rules(command: Command, body: VectorBody) -> Iterator[bool]:
    head = command.head
    yield head.rank == 0
    if has_repeats(command):
        yield head.dtype.itemsize in (2, 4)
        yield body.rows <= MAX_REPEATS
        yield head.form is not Form.MASK_COUNT or body.mask_low <= MASK_BITS
    if head.opcode.role(Slot.AUX) is Role.MASK:
        yield head.aux_dtype.is_mask
        yield body.pitch >= body.count


def _memory_rules(head: Head, body: MemoryBody) -> Iterator[bool]:
    yield 1 <= head.rank <= MAX_RANK
    yield body.pointer % head.dtype.itemsize == 0
    if head.opcode.is_indexed:
        yield head.aux_dtype.is_integer
        yield head.dim < head.rank
        yield body.boundary <= MAX_BOUNDARY
