"""A well-formed command of each op, and ways to vary one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.program import Image, Origin, Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import DType

SRC0, SRC1, AUX, DST, COUNT, SPARE = range(0, 3072, 512)
TABLE = range(PAGE_BYTES, 2 * PAGE_BYTES)

READERS = [op for op in Opcode if op.unit is Unit.READER]
WRITERS = [op for op in Opcode if op.unit is Unit.WRITER]
INDEXED = [op for op in READERS + WRITERS if op not in (Opcode.LOAD, Opcode.STORE)]
#: The tensor operands of each op's `example`.
TENSORS = {
    Opcode.COMPARES: ("dst", "src0", "src1"),
    Opcode.SELECT: ("dst", "src0", "src1", "aux"),
    Opcode.SELECT_BITS: ("dst", "src0", "src1", "aux"),
    Opcode.COMPRESS: ("dst", "src0", "aux", "pitch"),
    **{op: ("dst", "aux") if op in INDEXED else ("dst",) for op in READERS},
    **{op: ("src0", "aux") if op in INDEXED else ("src0",) for op in WRITERS},
}
#: The operands that may be scalars.
SCALARS = {
    **dict.fromkeys([Opcode.COMPARES, Opcode.SELECT, Opcode.SELECT_BITS], ("src0", "src1")),
    **dict.fromkeys([Opcode.COMPRESS, *READERS], ("src1",)),
    **dict.fromkeys(WRITERS, ("src0",)),
}


@dataclass(frozen=True)
class Case:
    """A command, the rule that it probes, and the fault that it must give, if any."""

    rule: str
    command: Command
    fault: Fault = Fault.NONE


@dataclass(frozen=True)
class Packet(Command):
    """Any bytes at all, sent as a command."""

    data: bytes = b""

    @staticmethod
    def of(data: bytes) -> "Packet":
        return Packet(Head(), VectorBody(), data=data)

    def encode(self) -> bytes:
        return self.data


def example(op: Opcode, shape: tuple[int, ...] = (8,), **fields: Any) -> Command:
    """A command on ``shape`` 32-bit elements, but for the head and body ``fields`` given."""
    head = Head(opcode=op, dtype=DType.FLOAT32, aux_dtype=DType.INT32)
    head = replace(head, dst=DST, aux=AUX, src0=SRC0, src1=SRC1)
    if op is Opcode.COMPRESS or op in READERS:
        head = replace(head, src1_kind=Source.IMMEDIATE)
    if op.unit is Unit.VECTOR:
        count, rows = shape[-1], shape[0] if len(shape) > 1 else 1
        body = VectorBody(count=count, rows=rows, pitch=COUNT if op is Opcode.COMPRESS else count)
        axes = ()
    else:
        head = replace(head, rank=len(shape))
        body = MemoryBody(
            pointer=TABLE.start, allocation_start=TABLE.start, allocation_end=TABLE.stop, boundary=9
        )
        axes = tuple(Axis(size=size, stride=1, end=min(size, 16)) for size in shape)
    in_head = {name: fields.pop(name) for name in Head.layout() if name in fields}
    return Command(replace(head, **in_head), replace(body, **fields), axes)


def scalar(operand: str, kind: Source, word: int) -> dict[str, Any]:
    """The fields that make ``src0`` or ``src1`` a scalar."""
    return {f"{operand}_kind": kind, operand: word}


def program_around(command: Command, config: Config) -> Program:
    """``command`` as number 2, after two that are still running and before one more store."""
    rng = np.random.default_rng(0)
    ub = rng.integers(0, 2**32, config.ub_bytes // 4, np.uint32)
    ub[AUX // 4 : DST // 4] = np.arange((DST - AUX) // 4) * 7 % 10
    gm = SparseMemory()
    gm.write(TABLE.start, rng.integers(1, 256, len(TABLE), np.uint8))
    commands = (
        example(Opcode.STORE, src0=SPARE, pointer=TABLE.stop - 64),
        example(Opcode.LOAD, dst=SPARE + 32, pointer=TABLE.stop - 128),
        command,
        example(Opcode.STORE, src0=SPARE + 64, pointer=TABLE.stop - 192),
    )
    origins = (Origin("a hand-made command", __name__, 0),) * len(commands)
    return Program(commands, origins, Image(ub.tobytes(), gm))


def program_of(config: Config, *commands: Command) -> Program:
    """Just these commands, on the memories of `program_around`."""
    program = program_around(commands[0], config)
    return replace(program, commands=commands, origins=program.origins[:1] * len(commands))
