"""Moving an indexed row of 2, 4 or 8 bytes as one element, several of which go each cycle."""

from dataclasses import replace

from veclane.isa.command import Command, MemoryBody
from veclane.isa.ops import Role, Slot, Source
from veclane.isa.types import DType

from .steps import Program, Step, active, with_axes

_WORDS = {2: DType.UINT16, 4: DType.UINT32, 8: DType.UINT64}


def widen(program: Program) -> Program:
    return [
        replace(step, command=_widened(step.command))
        if isinstance(step, Step) and _has_short_rows(step.command)
        else step
        for step in program
    ]


def _has_short_rows(command: Command) -> bool:
    head, body = command.head, command.body
    if head.opcode.role(Slot.AUX) is not Role.SLICE_INDEX or head.dim == head.rank - 1:
        return False
    assert isinstance(body, MemoryBody)
    *outer, row = command.axes
    size = row.size * head.dtype.itemsize
    return (
        size in _WORDS
        and (row.stride, row.start, active(row)) == (1, 0, row.size)
        and body.pointer % size == 0
        and all(axis.stride % row.size == 0 for axis in outer)
        and not head.reduction
        and Source.ELEMENT not in (head.src0_kind, head.src1_kind)
    )


def _widened(command: Command) -> Command:
    head, (*outer, row) = command.head, command.axes
    immediates = {
        slot: int.from_bytes(getattr(head, slot).to_bytes(head.dtype.itemsize) * row.size)
        for slot in ("src0", "src1")
        if getattr(head, f"{slot}_kind") is Source.IMMEDIATE
    }
    head = replace(head, dtype=_WORDS[row.size * head.dtype.itemsize], **immediates)
    axes = [replace(axis, stride=axis.stride // row.size) for axis in outer]
    return with_axes(replace(command, head=head), axes, head.dim)
