"""Where a kernel's commands and private data lie in the buffer that firmware gives it.

The commands come first, in parts that each fit the largest ring. Then come the constants, and then
the scratch space. Each address in a command is relative to a tensor, or to the buffer.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from veclane.isa.command import Command, MemoryBody
from veclane.isa.ops import Unit
from veclane.isa.program import Origin, Program, TensorInfo
from veclane.isa.registers import MAX_RING_BYTES, MIN_RING_BYTES

#: Private data keeps its place within a word of the widest bus.
_ALIGNMENT = 128


@dataclass(frozen=True)
class Placed:
    offset: int
    command: Command
    origin: Origin
    base: int | None
    """The tensor that its addresses count from, or one past the last for the buffer itself."""


@dataclass(frozen=True)
class Layout:
    tensors: list[TensorInfo]
    """Those in GM, whose addresses the firmware gives."""
    commands: list[Placed]
    ring_bytes: int
    """Part ``n`` starts at ``n * ring_bytes``."""
    part_bytes: list[int]
    constants: dict[int, bytes]
    """By offset."""
    buffer_bytes: int


def lay_out(program: Program) -> Layout:
    """``program`` must not depend on what UB holds at its start."""
    tensors = [tensor for tensor in program.tensors if tensor.memory == "gm"]
    ring_bytes, offsets, part_bytes = _parts([len(c.encode()) for c in program.commands])
    listed = _Places(tensor.place for tensor in tensors)
    private = [c for c in program.commands if _allocation(c) and listed.holding(c) is None]
    regions = _Places(_merged(map(_allocation, private)))
    written = {regions.holding(c) for c in private if c.head.opcode.unit is Unit.WRITER}

    end, starts, constants = (len(part_bytes) - 1) * ring_bytes + part_bytes[-1], {}, {}
    for number in sorted(range(len(regions.places)), key=written.__contains__):
        region = regions.places[number]
        starts[number] = start = end + -end % _ALIGNMENT
        end = start + len(region)
        if number not in written:
            constants[start] = program.image.gm.read(region.start, len(region)).tobytes()

    def relative(command: Command) -> tuple[Command, int | None]:
        if not (allocation := _allocation(command)):
            return _moved(command, -allocation.start), None
        if (number := listed.holding(command)) is not None:
            return _moved(command, -tensors[number].address), number
        number = regions.holding(command)
        assert number is not None
        return _moved(command, starts[number] - regions.places[number].start), len(tensors)

    rows = zip(offsets, map(relative, program.commands), program.origins, strict=True)
    commands = [Placed(offset, command, origin, base) for offset, (command, base), origin in rows]
    return Layout(tensors, commands, ring_bytes, part_bytes, constants, end)


class _Places:
    """Ranges of GM that do not overlap, in order."""

    def __init__(self, places: Iterable[range]) -> None:
        self.places = list(places)

    def holding(self, command: Command) -> int | None:
        allocation = _allocation(command)
        number = bisect_right(self.places, allocation.start, key=lambda place: place.start) - 1
        return number if number >= 0 and allocation.stop <= self.places[number].stop else None


def _parts(sizes: Sequence[int]) -> tuple[int, list[int], list[int]]:
    """The ring's size, each command's offset, and each part's length."""
    ring_bytes = min(max(1 << (sum(sizes) - 1).bit_length(), MIN_RING_BYTES), MAX_RING_BYTES)
    offsets, part_bytes = [], [0]
    for size in sizes:
        if part_bytes[-1] + size > ring_bytes:
            part_bytes.append(0)
        offsets.append((len(part_bytes) - 1) * ring_bytes + part_bytes[-1])
        part_bytes[-1] += size
    return ring_bytes, offsets, part_bytes


def _allocation(command: Command) -> range:
    body = command.body
    if not isinstance(body, MemoryBody):
        return range(0)
    return range(body.allocation_start, body.allocation_end)


def _merged(places: Iterable[range]) -> list[range]:
    """Each is first widened to whole units of `_ALIGNMENT`."""
    merged: list[range] = []
    for place in sorted(places, key=lambda place: place.start):
        start, stop = place.start - place.start % _ALIGNMENT, place.stop + -place.stop % _ALIGNMENT
        if merged and start <= merged[-1].stop:
            start, stop = merged[-1].start, max(stop, merged.pop().stop)
        merged.append(range(start, stop))
    return merged


def _moved(command: Command, by: int) -> Command:
    if not isinstance(body := command.body, MemoryBody):
        return command
    moved = replace(
        body,
        pointer=(body.pointer + by) % (1 << MemoryBody.layout()["pointer"].width),
        allocation_start=body.allocation_start + by,
        allocation_end=body.allocation_end + by,
    )
    return replace(command, body=moved)
