"""Cutting long commands into pieces, so that a block's store can start before its load ends."""

from collections.abc import Iterator
from dataclasses import replace
from math import gcd, lcm, prod

from veclane.isa.command import Command, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.footprint import Access, shape_of
from veclane.isa.ops import Opcode, Role, Source
from veclane.isa.types import BLOCK_BYTES

from .steps import Program, Step, active, exact_body, moved

#: Long enough for the ten cycles that start a command not to matter.
_PIECE_WORDS = 256


def split(program: Program, config: Config) -> Program:
    """The steps have their addresses."""
    pieces: Program = []
    for step in program:
        if isinstance(step, Step) and _can_split(step.command):
            pieces += _pieces(step, _PIECE_WORDS * config.bus_bytes)
        else:
            pieces.append(step)
    return pieces


def _can_split(command: Command) -> bool:
    """A scatter that reduces waits for the one before, and each piece would start empty."""
    head = command.head
    has_gaps = bool(command.axes) and active(command.axes[0]) < command.axes[0].size
    return not (head.reduction or head.opcode is Opcode.IOTA or has_gaps)


def _pieces(step: Step, piece_bytes: int) -> Iterator[Step]:
    command = step.command
    rows, *inner = shape_of(command)
    count = round(rows * prod(inner) * command.head.dtype.itemsize / piece_bytes)
    if count < 2:
        yield step
        return
    row_bits = {
        slot: _row_bits(operand, command, prod(inner))
        for slot, operand in step.operands.items()
        if operand.source is Source.TENSOR
    }
    # Every operand of every piece starts on a block of UB.
    multiple = lcm(*(8 * BLOCK_BYTES // gcd(8 * BLOCK_BYTES, bits) for bits in row_bits.values()))
    length = -(-rows // (count * multiple)) * multiple
    for first in range(0, rows, length):
        head = moved(command.head, {slot: first * bits // 8 for slot, bits in row_bits.items()})
        piece = _rows(replace(command, head=head), first, min(length, rows - first))
        yield replace(step, command=piece)


def _row_bits(operand: Access, command: Command, row: int) -> int:
    """How far an operand moves on for each position of the outermost axis."""
    match operand.operand.role:
        case Role.BITS:
            return row
        case Role.SLICE_INDEX:
            return 0 if command.head.dim else 8 * operand.dtype.itemsize
        case _:
            return 8 * operand.dtype.itemsize * row


def _rows(command: Command, first: int, count: int) -> Command:
    head, body = command.head, command.body
    if not isinstance(body, MemoryBody):
        return replace(command, body=VectorBody(count=count))
    outer, *inner = command.axes
    start = outer.start + first * (head.opcode.is_indexed and head.dim != 0)
    axes = (replace(outer, size=count, start=start, end=start + count), *inner)
    if not head.opcode.is_indexed:
        itemsize = head.dtype.itemsize
        body = exact_body(body.pointer + first * outer.stride * itemsize, axes, itemsize)
    return Command(head, body, axes)
