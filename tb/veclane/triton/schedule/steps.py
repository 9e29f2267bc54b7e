"""What a program leaves behind: commands whose buffers have no address yet, and scalar loads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.footprint import Access, accesses
from veclane.isa.ops import Slot
from veclane.isa.program import Origin


class Buffer:
    """A piece of UB. One step writes it, which also gives its size."""


@dataclass(frozen=True, eq=False)
class Step:
    """A command. In each slot of ``buffers``, it holds an offset into that buffer."""

    command: Command
    origin: Origin
    buffers: Mapping[Slot, Buffer]

    @cached_property
    def operands(self) -> dict[Slot, Access]:
        return accesses(self.command)

    def placed(self, addresses: Mapping[Buffer, int]) -> "Step":
        """With UB addresses in place of the buffers."""
        offsets = {slot: addresses[buffer] for slot, buffer in self.buffers.items()}
        return Step(replace(self.command, head=moved(self.command.head, offsets)), self.origin, {})


@dataclass(frozen=True, eq=False)
class ScalarLoad:
    """The host waits for ``value``, which is at an address of GM, or at an offset in a buffer."""

    value: np.generic
    origin: Origin
    address: int
    in_ub: bool = False
    buffer: Buffer | None = None

    def placed(self, addresses: Mapping[Buffer, int]) -> "ScalarLoad":
        if self.buffer is None:
            return self
        return replace(self, address=self.address + addresses[self.buffer], buffer=None)


Program = list[Step | ScalarLoad]


def buffer_sizes(program: Program) -> dict[Buffer, int]:
    return {
        step.buffers[Slot.DST]: len(step.operands[Slot.DST].place)
        for step in program
        if isinstance(step, Step) and Slot.DST in step.buffers
    }


def moved(head: Head, offsets: Mapping[Slot, int]) -> Head:
    words = {slot.field: getattr(head, slot.field) + offset for slot, offset in offsets.items()}
    return replace(head, **words)


def active(axis: Axis) -> int:
    """How many positions of the axis are not masked off. They are the first ones."""
    return max(0, min(axis.size, axis.end - axis.start))


def exact_body(pointer: int, axes: Sequence[Axis], itemsize: int) -> MemoryBody:
    """For a load or a store. The lane finds hazards by the range, so it is as narrow as can be."""
    reaches = [max(active(axis) - 1, 0) * axis.stride * itemsize for axis in axes]
    start = pointer + sum(reach for reach in reaches if reach < 0)
    end = pointer + sum(reach for reach in reaches if reach > 0) + itemsize
    return MemoryBody(pointer=pointer, allocation_start=start, allocation_end=end)


def merged(axes: Sequence[Axis], dim: int | None) -> tuple[tuple[Axis, ...], int]:
    """The fewest axes that walk the same elements, and where the indexed axis ``dim`` then is."""
    kept: list[Axis] = []
    new_dim = None
    for number, axis in enumerate(axes):
        if number == dim:
            new_dim = len(kept)
        elif not axis.start and active(axis) == axis.size:
            if axis.size == 1:
                continue
            outer = kept[-1] if kept and new_dim != len(kept) - 1 else None
            if outer and not outer.start and outer.stride == axis.stride * axis.size:
                end = active(outer) * axis.size
                kept[-1] = replace(axis, size=outer.size * axis.size, end=end)
                continue
        kept.append(axis)
    return tuple(kept) or (Axis(size=1, stride=1, end=1),), new_dim or 0


def with_axes(command: Command, axes: Sequence[Axis], dim: int) -> Command:
    """The command over another tile. ``dim`` counts only if the command is indexed."""
    axes, dim = merged(axes, dim if command.head.opcode.is_indexed else None)
    return Command(replace(command.head, rank=len(axes), dim=dim), command.body, axes)


def overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def gm_range(command: Command) -> range:
    body = command.body
    if isinstance(body, MemoryBody):
        return range(body.allocation_start, body.allocation_end)
    return range(0)
