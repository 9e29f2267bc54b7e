"""A well-formed command of each op, and ways to vary one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from veclane.isa.command import Axis, Command, Form, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Operand, Role, Slot, Source, Unit
from veclane.isa.program import Image, Origin, Program
from veclane.isa.record import WORD_BITS
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import DType

SRC0, SRC1, AUX, DST, COUNT, SPARE = range(0, 3072, 512)
TABLE = range(PAGE_BYTES, 2 * PAGE_BYTES)
_HEAD = Head(dtype=DType.FLOAT32, aux_dtype=DType.INT32, dst=DST, aux=AUX, src0=SRC0, src1=SRC1)

READERS = [op for op in Opcode if op.unit is Unit.READER]
WRITERS = [op for op in Opcode if op.unit is Unit.WRITER]
INDEXED = [op for op in Opcode if op.is_indexed]


def opcodes_of(config: Config) -> list[Opcode]:
    """The ops that a lane has."""
    return [op for op in Opcode if config.arithmetic or not op.op.arithmetic]


def _fields(is_wanted: Callable[[Operand], object]) -> dict[Opcode, list[str]]:
    return {
        op: [slot.field for slot, operand in op.operands.items() if is_wanted(operand)]
        for op in Opcode
    }


#: For each op, the fields of the command that hold an operand of some kind.
TENSORS = _fields(lambda operand: Source.TENSOR in operand.sources)
SCALARS = _fields(lambda operand: Source.ELEMENT in operand.sources)
PACKED_BITS = _fields(lambda operand: operand.role is Role.BITS)
#: The operands that the commands of each unit can have.
UNIT_SLOTS = {
    unit: sorted({slot for op in Opcode if op.unit is unit for slot in op.operands})
    for unit in Unit
}
#: A type of each size, which every op takes.
SIZED_TYPES = (DType.UINT8, DType.INT16, DType.INT32, DType.UINT64)


@dataclass(frozen=True)
class Case:
    """A command, the rule that it probes, and the fault that it must give, if any."""

    rule: str
    command: Command
    fault: Fault = Fault.NONE


@dataclass(frozen=True)
class Packet(Command):
    """Bytes that do not decode, sent as a command. Its other fields mean nothing."""

    data: bytes = b""

    @staticmethod
    def of(data: bytes) -> "Packet":
        return Packet(Head(), VectorBody(), data=data)

    def encode(self) -> bytes:
        return self.data


def example(op: Opcode, shape: tuple[int, ...] = (8,), **fields: Any) -> Command:
    """A command on ``shape`` 32-bit elements, but for the head and body ``fields`` given."""
    head = replace(
        _HEAD, opcode=op, dtype=_HEAD.dtype if _HEAD.dtype in op.op.types else DType.INT32
    )
    kinds = {f"{field}_kind": Source.IMMEDIATE for field in SCALARS[op] if field not in TENSORS[op]}
    if op.unit is Unit.VECTOR:
        count, rows = shape[-1], shape[0] if len(shape) > 1 else 1
        body = VectorBody(count=count, rows=rows, pitch=COUNT if op.role(Slot.COUNT) else count)
        axes = ()
    else:
        head = replace(head, rank=len(shape))
        body = MemoryBody(
            pointer=TABLE.start, allocation_start=TABLE.start, allocation_end=TABLE.stop, boundary=9
        )
        axes = tuple(Axis(size=size, stride=1, end=min(size, 16)) for size in shape)
    return changed(Command(head, body, axes), **kinds | fields)


def changed(command: Command, **fields: Any) -> Command:
    """The command with other values in some fields of its head or its body."""
    in_head = {name: fields.pop(name) for name in Head.layout() if name in fields}
    return Command(replace(command.head, **in_head), replace(command.body, **fields), command.axes)


def tile(op: Opcode, axes: Sequence[Axis], **fields: Any) -> Command:
    """Like `example`, with these ``axes``."""
    return replace(example(op, (1,) * len(axes), **fields), axes=tuple(axes))


def whole_tile(op: Opcode, shape: tuple[int, ...], **fields: Any) -> Command:
    """Like `example`, with every element active."""
    return tile(op, [Axis(size=size, stride=1, end=size) for size in shape], **fields)


def repeats(rows: int, mask: int, *, tensor: str = "src0", at: int = 0, **fields: Any) -> Command:
    """A repeat form, which compares with 0 the elements of ``tensor`` that ``mask`` picks."""
    high, low = divmod(mask, 1 << WORD_BITS)
    zero = scalar("src1" if tensor == "src0" else "src0", Source.IMMEDIATE, 0)
    fields = {"form": Form.MASK_BITS, tensor: at, **zero, **fields}
    return example(Opcode.COMPARES, (rows, 0), mask_low=low, mask_high=high, **fields)


def scalar(operand: str, kind: Source, word: int) -> dict[str, Any]:
    """The fields that make ``src0`` or ``src1`` a scalar."""
    return {f"{operand}_kind": kind, operand: word}


def program_of(config: Config, *commands: Command) -> Program:
    """The commands, on memories that hold noise, but for small indices at `AUX`."""
    ub, gm = _noise(config.ub_bytes)
    origins = (Origin("a hand-made command", __name__, 0),) * len(commands)
    return Program(commands, origins, Image(ub, gm.copy()))


@lru_cache(maxsize=1)
def _noise(ub_bytes: int) -> tuple[bytes, SparseMemory]:
    rng = np.random.default_rng(0)
    ub = rng.integers(0, 2**32, ub_bytes // 4, np.uint32)
    ub[AUX // 4 : DST // 4] = np.arange((DST - AUX) // 4) * 7 % 10
    gm = SparseMemory()
    gm.write(TABLE.start, rng.integers(1, 256, len(TABLE), np.uint8))
    return ub.tobytes(), gm


def program_around(command: Command, config: Config) -> Program:
    """``command`` as number 2, after two that are still running and before one more store."""
    store = example(Opcode.STORE, src0=SPARE, pointer=TABLE.stop - 64)
    load = example(Opcode.LOAD, dst=SPARE + 32, pointer=TABLE.stop - 128)
    last = example(Opcode.STORE, src0=SPARE + 64, pointer=TABLE.stop - 192)
    return program_of(config, store, load, command, last)


def with_aux(program: Program, values: np.ndarray) -> Program:
    """The program, with ``values`` where an `example` has its ``aux``."""
    ub = program.image.ub
    ub = ub[:AUX] + values.tobytes() + ub[AUX + values.nbytes :]
    return replace(program, image=replace(program.image, ub=ub))
