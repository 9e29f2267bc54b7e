"""How many elements a command has, and which bytes of UB it reads and writes.

This is for the tools that describe and diagnose commands. The golden model and the RTL each work
their addresses out for themselves.
"""

from dataclasses import dataclass
from math import prod

from .command import Command, Form, VectorBody
from .ops import Domain, Operand, Role, Slot, Source
from .types import BLOCK_BYTES, REPEAT_BLOCKS, REPEAT_BYTES, DType


@dataclass(frozen=True)
class Access:
    """An operand of one command. A scalar has the shape ``()``."""

    slot: Slot
    operand: Operand
    source: Source
    word: int
    """Its UB address, or an immediate's bits."""
    shape: tuple[int, ...]
    dtype: DType

    @property
    def place(self) -> range:
        """Its bytes of UB."""
        if self.source is Source.IMMEDIATE:
            return range(0)
        return range(self.word, self.word + prod(self.shape) * self.dtype.itemsize)


def has_repeats(command: Command) -> bool:
    """Whether the command is in one of the repeat forms."""
    head = command.head
    return head.opcode.op.domain is Domain.COUNT_OR_REPEATS and head.form is not Form.COUNT


def shape_of(command: Command) -> tuple[int, ...]:
    """The shape of the op's elements."""
    head, body = command.head, command.body
    if not isinstance(body, VectorBody):
        return tuple(axis.size for axis in command.axes)
    if has_repeats(command):
        return body.rows, REPEAT_BYTES // head.dtype.itemsize
    if head.opcode.op.domain is Domain.ROWS:
        return body.rows, body.count
    return (0,) if head.opcode.op.domain is Domain.NONE else (body.count,)


def element_count(command: Command) -> int:
    return prod(shape_of(command))


def accesses(command: Command) -> dict[Slot, Access]:
    """Each operand of a well-formed command.

    A command with no elements touches only its count, whatever the others' places say. A tensor
    in a repeat form is all the blocks from its first to its last, active or not.
    """
    head, found = command.head, {}
    for slot, operand in head.opcode.operands.items():
        source = getattr(head, f"{slot.field}_kind") if slot.has_kind else Source.TENSOR
        word = getattr(command.body if slot is Slot.COUNT else head, slot.field)
        shape, dtype = _tensor(command, operand.role)
        shape = shape if source is Source.TENSOR else ()
        found[slot] = Access(slot, operand, source, word, shape, dtype)
    return found


def _tensor(command: Command, role: Role) -> tuple[tuple[int, ...], DType]:
    head, body, shape = command.head, command.body, shape_of(command)
    match role:
        case Role.DATA if isinstance(body, VectorBody) and has_repeats(command) and body.rows:
            last = (body.rows - 1) * body.repeat_stride + (REPEAT_BLOCKS - 1) * body.block_stride
            return ((last + 1) * BLOCK_BYTES // head.dtype.itemsize,), head.dtype
        case Role.DATA:
            return shape, head.dtype
        case Role.BITS:
            return (-(-prod(shape) // 8),), DType.UINT8
        case Role.MASK:
            assert isinstance(body, VectorBody)
            return (body.rows, body.pitch), head.aux_dtype
        case Role.ELEMENT_INDEX | Role.CONVERTED:
            return shape, head.aux_dtype
        case Role.SLICE_INDEX:
            return shape[head.dim : head.dim + 1], head.aux_dtype
        case Role.COUNT:
            return (1,), DType.UINT32
