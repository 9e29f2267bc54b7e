"""What a simulator does before a kernel's first command, as commands that a real lane can run."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from veclane.isa.command import Axis, Command, Form, Head, MemoryBody
from veclane.isa.footprint import accesses, element_count, has_repeats
from veclane.isa.ops import Opcode, Role, Source
from veclane.isa.program import Image, Origin, Program
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.sim.driver import RESET_MASK

_ORIGIN = Origin("set-up", "", 0)
_WORD = DType.UINT64


def self_contained(program: Program) -> Program:
    """The same work, whatever UB and the mask register hold when it starts.

    UB's initial data moves to GM, after the last tensor.
    """
    ub = np.frombuffer(program.image.ub + bytes(-len(program.image.ub) % BLOCK_BYTES), np.uint8)
    gm, end = program.image.gm.copy(), (program.gm_end // PAGE_BYTES + 2) * PAGE_BYTES
    added = [RESET_MASK] if any(map(_uses_mask_register, program.commands)) else []
    for place in _read_before_written(program.commands, ub.size):
        data = _without_zero_blocks(ub, place)
        if data != place:
            added.append(_load(place, range(0)))
        if data:
            source = range(end, end := end + len(data))
            gm.write(source.start, ub[data.start : data.stop])
            added.append(_load(data, source))
    return replace(
        program,
        commands=(*added, *program.commands),
        origins=(*[_ORIGIN] * len(added), *program.origins),
        image=Image(b"", gm),
        gm_end=end,
    )


def _uses_mask_register(command: Command) -> bool:
    return has_repeats(command) and command.head.form is Form.MASK_REGISTER


def _read_before_written(commands: tuple[Command, ...], ub_bytes: int) -> Iterator[range]:
    """Runs of whole blocks. Packed bits count as read, since a compare may leave some alone."""
    written, needed = np.zeros(ub_bytes, bool), np.zeros(ub_bytes, bool)
    for command in commands:
        operands = sorted(accesses(command).values(), key=lambda access: access.slot.is_written)
        for access in operands:
            role, place = access.operand.role, slice(access.place.start, access.place.stop)
            if access.slot.is_written and role is not Role.BITS:
                written[place] = True
            elif element_count(command):
                needed[place] |= ~written[place]
    blocks = needed.reshape(-1, BLOCK_BYTES).any(axis=1)
    edges = np.flatnonzero(np.diff(blocks, prepend=False, append=False)) * BLOCK_BYTES
    return (range(start, stop) for start, stop in edges.reshape(-1, 2).tolist())


def _without_zero_blocks(ub: np.ndarray, place: range) -> range:
    """``place``, without those at either end."""
    blocks = np.flatnonzero(ub[place.start : place.stop].reshape(-1, BLOCK_BYTES).any(axis=1))
    if not blocks.size:
        return range(0)
    return place[blocks[0] * BLOCK_BYTES : (blocks[-1] + 1) * BLOCK_BYTES]


def _load(place: range, source: range) -> Command:
    """With an empty ``source``, no element is active, so it gives zeros."""
    head = Head(
        opcode=Opcode.LOAD, dtype=_WORD, rank=1, dst=place.start, src1_kind=Source.IMMEDIATE
    )
    body = MemoryBody(
        pointer=source.start, allocation_start=source.start, allocation_end=source.stop
    )
    axis = Axis(size=len(place) // _WORD.itemsize, stride=1, end=len(source) // _WORD.itemsize)
    return Command(head, body, (axis,))
