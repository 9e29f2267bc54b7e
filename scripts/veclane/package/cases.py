"""The cases of the self-checking bench. They fit the smallest buffer that a lane may have."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

from veclane.isa.command import CmpMode, Form, Head
from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.ops import Opcode, Role, Slot
from veclane.isa.program import Image, Program
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.model import execute

from .programs import ProgramBuilder

_SLVERR, _DECERR = 2, 3
_BLOCK = range(BLOCK_BYTES)


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable[[ProgramBuilder], None]
    pushed: bool = False
    """Whether the commands go through the registers, and not on the stream."""
    response: int = 0
    """What GM answers to every access."""


def cases(config: Config) -> Iterator[Case]:
    yield Case("each RAM of the buffer", partial(_fill_buffer, config))
    yield Case("each address bit of the buffer", partial(_walk_buffer, config))
    for opcode in Opcode:
        yield Case(opcode.op.method, partial(_op, config, opcode))
    yield Case("compares in each type", _compare_types)
    yield Case("compares under the mask register", _compare_repeats)
    yield Case("a load with a negative stride", _reversed_load)
    # Each fault has one right outcome, whatever the timing.
    yield Case("a malformed command", _malformed)
    yield Case("a tile past the end of UB", lambda p: p.load(_block_at(config.ub_bytes)))
    yield Case("an element outside its allocation", partial(_edited_load, cut=1))
    yield Case("an error response to a read", lambda p: p.load(_BLOCK), response=_SLVERR)
    yield Case("an error response to a write", lambda p: p.store(_BLOCK), response=_DECERR)
    yield Case("an index out of range", partial(_gather, check_index=1))
    yield Case("a gather pushed through the registers", _gather, pushed=True)


def _block_at(start: int) -> range:
    return range(start, start + BLOCK_BYTES)


def _fill_buffer(config: Config, program: ProgramBuilder) -> None:
    place = range(max(ram_count(config) * ram_bytes(config), 1024))
    program.load(place)
    program.store(place)


def _walk_buffer(config: Config, program: ProgramBuilder) -> None:
    """Write a block at 0, at each power of two and at the end, and then read them all."""
    powers = range(BLOCK_BYTES.bit_length() - 1, config.ub_bytes.bit_length() - 1)
    starts = [0, *(1 << power for power in powers), config.ub_bytes - BLOCK_BYTES]
    for move in (program.load, program.store):
        for start in starts:
            move(_block_at(start))


def _op(config: Config, opcode: Opcode, program: ProgramBuilder) -> None:
    """Twice, in two of the types that the op takes. The second has a scalar and five axes."""
    has_mask = opcode.role(Slot.AUX) is Role.MASK
    first, second = (DType.BOOL, DType.INT32) if has_mask else (DType.INT16, DType.INT64)
    heads = [Head(opcode=opcode, dtype=dtype, aux_dtype=first) for dtype in DType]
    taken = [head for head in heads if _is_accepted(head, config)] or heads
    program.run(taken[len(taken) // 2], (3, 13))
    program.run(replace(taken[-1], aux_dtype=second), (2, 1, 4, 2, 3), scalar=True)


def _is_accepted(head: Head, config: Config) -> bool:
    probe = ProgramBuilder(0)
    probe.run(head, (2,))
    return execute(Program(tuple(probe.commands), (), Image(b"", probe.gm)), config)[1] is None


def _compare_types(program: ProgramBuilder) -> None:
    for dtype, mode in zip(DType, cycle(CmpMode)):
        program.run(Head(opcode=Opcode.COMPARES, dtype=dtype, mode=mode), (15,))


def _compare_repeats(program: ProgramBuilder) -> None:
    program.run(Head(opcode=Opcode.SET_MASK), (1,))
    head = Head(opcode=Opcode.COMPARES, dtype=DType.FLOAT16, form=Form.MASK_REGISTER)
    program.run(head, (2, 1), scalar=True)


def _gather(program: ProgramBuilder, check_index: int = 0) -> None:
    head = Head(opcode=Opcode.GATHER, dtype=DType.FLOAT32, aux_dtype=DType.INT8)
    program.run(replace(head, check_index=check_index), (48,))
    if check_index:
        # A command after a fault may or may not run.
        del program.commands[-1]


def _edited_load(program: ProgramBuilder, *, stride: int = 1, cut: int = 0) -> None:
    """Load a block, in either direction, from an allocation that lacks its last ``cut`` bytes."""
    program.load(_BLOCK)
    [load], span = program.commands, program.span
    body = replace(load.body, pointer=span[::stride][0], allocation_end=span.stop - cut)
    program.commands[0] = replace(load, body=body, axes=(replace(load.axes[0], stride=stride),))


def _reversed_load(program: ProgramBuilder) -> None:
    _edited_load(program, stride=-1)
    program.store(_BLOCK)


def _malformed(program: ProgramBuilder) -> None:
    program.load(_BLOCK)
    program.commands.append(replace(program.commands[0], axes=()))
    program.store(_BLOCK)
