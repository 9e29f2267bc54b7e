"""Joining neighbouring programs that do the same to different data.

A command costs about ten cycles to start, so a grid of small blocks would mostly wait. A batch of
programs has one command for each of theirs, and each of its buffers is theirs end to end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import cast

from veclane.isa.command import Axis, Command, MemoryBody, VectorBody
from veclane.isa.ops import Opcode, Role, Slot, Source, Unit
from veclane.isa.types import MAX_RANK

from .steps import Program, Step, active, buffer_sizes, gm_range, overlap, with_axes

#: A batch's buffers take at most this fraction of UB, so that several batches can overlap.
_UB_SHARE = 8


def batch(programs: Iterable[Program], ub_bytes: int) -> Iterator[Program]:
    current: _Batch | None = None
    for program in filter(None, programs):
        if current and current.add(program):
            continue
        if current:
            yield current.joined()
        current = _Batch(program, ub_bytes // _UB_SHARE)
    if current:
        yield current.joined()


class _Batch:
    def __init__(self, first: Program, space: int) -> None:
        self._first = first
        self._count = 1
        self._form = _form(first)
        self._most = space // max(1, sum(buffer_sizes(first).values()))
        #: For each step, the bytes from one program's pointer to the next one's.
        self._distances: list[int] = []
        self._ranges: list[range] = []

    def add(self, program: Program) -> bool:
        """Take the next program in, if that changes no result."""
        if self._form is None or self._count >= self._most or _form(program) != self._form:
            return False
        firsts, commands = _commands(self._first), _commands(program)
        moves = [_pointer(new) - _pointer(old) for old, new in zip(firsts, commands, strict=True)]
        distances = self._distances or moves
        if moves != [distance * self._count for distance in distances]:
            return False
        if not all(map(_can_repeat, firsts, distances)):
            return False
        ranges = list(map(_hull, self._ranges or map(gm_range, firsts), map(gm_range, commands)))
        in_gm = [(c.head.opcode.unit, r) for c, r in zip(firsts, ranges, strict=True) if r]
        for (unit, one), (_, other) in permutations(in_gm, 2):
            if unit is Unit.WRITER and overlap(one, other):
                return False
        self._count, self._distances, self._ranges = self._count + 1, distances, ranges
        return True

    def joined(self) -> Program:
        if self._count == 1:
            return self._first
        steps = zip(cast(list[Step], self._first), self._distances, self._ranges, strict=True)
        return [
            replace(step, command=_repeated(step.command, self._count, distance, place))
            for step, distance, place in steps
        ]


def _commands(program: Program) -> list[Command]:
    return [step.command for step in program if isinstance(step, Step)]


def _form(program: Program) -> list[object] | None:
    """All of a program but its places in GM, or None if it cannot be part of a batch."""
    sizes = buffer_sizes(program)
    numbers = {buffer: number for number, buffer in enumerate(sizes)}
    form: list[object] = []
    for step in program:
        if not isinstance(step, Step):
            return None
        for slot, buffer in step.buffers.items():
            operand = step.operands[slot]
            if operand.source is Source.ELEMENT or operand.place != range(sizes[buffer]):
                return None
        head, body, axes = step.command.head, step.command.body, step.command.axes
        length = body.count if isinstance(body, VectorBody) else body.boundary
        has_bits = Role.BITS in (head.opcode.role(Slot.DST), head.opcode.role(Slot.AUX))
        if (has_bits and length % 8) or (head.opcode is Opcode.IOTA and head.src1):
            return None
        form.append((head, length, axes, step.origin, [numbers[b] for b in step.buffers.values()]))
    return form


def _pointer(command: Command) -> int:
    return command.body.pointer if isinstance(command.body, MemoryBody) else 0


def _hull(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))


def _takes_more_indices(command: Command, distance: int) -> bool:
    """Whether the programs' tiles can follow each other along the indexed axis."""
    head = command.head
    if not head.opcode.is_indexed or head.dim or distance:
        return False
    return active(command.axes[0]) == command.axes[0].size


def _can_repeat(command: Command, distance: int) -> bool:
    if _takes_more_indices(command, distance):
        return True
    head = command.head
    is_whole = distance % head.dtype.itemsize == 0
    return is_whole and head.rank < MAX_RANK and head.opcode.role(Slot.AUX) is not Role.SLICE_INDEX


def _repeated(command: Command, count: int, distance: int, place: range) -> Command:
    head, body = command.head, command.body
    if isinstance(body, VectorBody):
        return replace(command, body=VectorBody(count=body.count * count))
    command = replace(
        command, body=replace(body, allocation_start=place.start, allocation_end=place.stop)
    )
    if _takes_more_indices(command, distance):
        outer, *inner = command.axes
        size = outer.size * count
        return with_axes(command, [replace(outer, size=size, end=outer.start + size), *inner], 0)
    programs = Axis(size=count, stride=distance // head.dtype.itemsize, end=count)
    return with_axes(command, [programs, *command.axes], head.dim + 1)
