"""Giving each buffer an address in UB, from its first step to its last."""

from collections.abc import Iterator

from veclane.isa.footprint import element_count
from veclane.isa.ops import Role, Slot, Source, Unit
from veclane.isa.program import Origin
from veclane.launch import Unsupported, whole_blocks

from .steps import Buffer, Program, ScalarLoad, Step, buffer_sizes

#: When space is short, a buffer below this fraction of UB goes to the top, out of the way.
_SMALL = 32


def out_of_ub(origin: Origin, needed: int, available: int) -> Unsupported:
    return Unsupported.at(
        origin,
        f"the blocks that are live at {origin.op} need {needed:,} bytes of UB, and the lane has "
        f"room for {available:,}: use smaller blocks, or a configuration with more ub_bytes",
    )


class Allocator:
    """Goes round UB as a ring, so that a step seldom waits for the last user of its space."""

    def __init__(self, ub_bytes: int) -> None:
        self._ub_bytes = ub_bytes
        self._cursor = 0

    def place(self, program: Program) -> Program:
        try:
            addresses = self._addresses(program, tight=False)
        except Unsupported:
            addresses = self._addresses(program, tight=True)
        return [step.placed(addresses) for step in program]

    def _addresses(self, program: Program, *, tight: bool) -> dict[Buffer, int]:
        """``tight`` gives up the ring, and lets a result replace a source that is then dead."""
        sizes = buffer_sizes(program)
        last_step = {buffer: step for step in program for buffer in _buffers(step)}
        addresses: dict[Buffer, int] = {}
        live: dict[Buffer, range] = {}
        for step in program:
            dying = {buffer for buffer in _buffers(step) if last_step[buffer] is step}
            if isinstance(step, Step) and (result := step.buffers.get(Slot.DST)):
                size = whole_blocks(sizes[result])
                sources = dying.intersection(_replaceable(step)) if tight else ()
                address = min((addresses[source] for source in sources), default=None)
                if address is None:
                    address = self._free_address(list(live.values()), size, tight)
                if address is None:
                    needed = size + sum(map(len, live.values()))
                    raise out_of_ub(step.origin, needed, self._ub_bytes)
                addresses[result], live[result] = address, range(address, address + size)
                self._cursor = address + size
            elif isinstance(step, Step):
                self._require_tile_fits(step)
            for buffer in dying:
                del live[buffer]
        return addresses

    def _free_address(self, taken: list[range], size: int, tight: bool) -> int | None:
        taken.sort(key=lambda place: place.start)
        starts = [0, *(place.stop for place in taken)]
        stops = [*(place.start for place in taken), self._ub_bytes]
        gaps = [(a, b) for a, b in zip(starts, stops, strict=True) if b - a >= size]
        if not gaps:
            return None
        if tight:
            return gaps[-1][1] - size if size < self._ub_bytes // _SMALL else gaps[0][0]
        ahead = (max(start, self._cursor) for start, stop in gaps if stop - size >= self._cursor)
        return next(ahead, gaps[0][0])

    def _require_tile_fits(self, step: Step) -> None:
        """The lane asks that even of a store that repeats one scalar."""
        size = element_count(step.command) * step.command.head.dtype.itemsize
        if size > self._ub_bytes:
            raise out_of_ub(step.origin, size, self._ub_bytes)


def _buffers(step: Step | ScalarLoad) -> list[Buffer]:
    if isinstance(step, Step):
        return list(step.buffers.values())
    return [step.buffer] if step.buffer else []


def _replaceable(step: Step) -> Iterator[Buffer]:
    """The sources that a vector op reads item for item as it writes, and in no other way."""
    result = step.operands[Slot.DST]
    if step.command.head.opcode.unit is not Unit.VECTOR or result.operand.role is Role.BITS:
        return
    for buffer in set(step.buffers.values()) - {step.buffers[Slot.DST]}:
        uses = [step.operands[slot] for slot, used in step.buffers.items() if used is buffer]
        if all(
            use.source is Source.TENSOR
            and use.operand.role is Role.DATA
            and use.place == result.place
            for use in uses
        ):
            yield buffer
