"""Dropping the masked-off part of blocks in which nothing looks at it.

A block of 128 columns may hold rows of 80. Filling the other 48 takes the lane as long as loading
them would. If the loads and stores that share data all have the same mask, and only elementwise ops
lie between them, they can all work on rows of 80.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import prod

from veclane.isa.command import Command, VectorBody
from veclane.isa.ops import Opcode, Role, Source

from .steps import Buffer, Program, Step, active, buffer_sizes, with_axes

#: The size of each axis, and how much of it is active.
Box = tuple[tuple[int, int], ...]


def trim(program: Program) -> Program:
    steps = [step for step in program if isinstance(step, Step)]
    if all(active(axis) == axis.size for step in steps for axis in step.command.axes):
        return program

    sizes = buffer_sizes(program)
    pinned = {step.buffer for step in program if not isinstance(step, Step)}
    shares: dict[Step, list[Buffer]] = {step: [] for step in steps}
    for step in steps:
        for slot, buffer in step.buffers.items():
            operand = step.operands[slot]
            if operand.source is Source.ELEMENT or operand.operand.role is Role.SLICE_INDEX:
                pinned.add(buffer)
                continue
            shares[step].append(buffer)
            if operand.place != range(sizes[buffer]):
                pinned.add(buffer)

    trimmed: dict[object, Step] = {}
    for group in _connected(shares):
        boxes = {_box(step.command) for step in group if step.command.axes}
        if len(boxes) == 1 and not any(pinned.intersection(shares[step]) for step in group):
            [box] = boxes
            if all(_can_trim(step.command, box) for step in group):
                trimmed |= {s: replace(s, command=_trimmed(s.command, box)) for s in group}
    return [trimmed.get(step, step) for step in program]


def _connected(shares: dict[Step, list[Buffer]]) -> Iterator[list[Step]]:
    """The sets of steps that buffers join."""
    users = defaultdict(list)
    for step, buffers in shares.items():
        for buffer in buffers:
            users[buffer].append(step)
    seen = set()
    for first in shares:
        if first in seen:
            continue
        seen.add(first)
        group = [first]
        for step in group:
            found = {user for buffer in shares[step] for user in users.pop(buffer, ())} - seen
            seen |= found
            group += found
        yield group


def _box(command: Command) -> Box:
    """The active elements, in a form that does not depend on which axes have merged."""
    box = [(1, 1)]
    for axis in command.axes:
        if active(axis) == axis.size or box[-1] == (1, 1):
            size, count = box.pop()
            box.append((size * axis.size, count * active(axis)))
        else:
            box.append((axis.size, active(axis)))
    return tuple(box)


def _can_trim(command: Command, box: Box) -> bool:
    head, body = command.head, command.body
    if not isinstance(body, VectorBody):
        return all(count for _, count in box)
    depends_on_position = head.opcode is Opcode.IOTA and head.src1 and len(box) > 1
    return body.count == prod(size for size, _ in box) and not depends_on_position


def _trimmed(command: Command, box: Box) -> Command:
    if isinstance(command.body, VectorBody):
        return replace(command, body=VectorBody(count=prod(count for _, count in box)))
    axes = [replace(axis, size=active(axis)) for axis in command.axes]
    return with_axes(command, axes, command.head.dim)
