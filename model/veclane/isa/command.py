"""Commands and their encoding.

A command is one packet of little-endian 64-bit words: a `Head`, then a `VectorBody` or a
`MemoryBody`, then, for a memory op, an `Axis` for each axis, outermost first. Each of these
records is four words long, whatever the `Config`.
"""

# `bits` makes a dataclass field.
# ruff: noqa: RUF009

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from .arithmetic import Operation, Reduce
from .ops import Opcode, Source, Unit
from .record import RECORD_BYTES, Record, bits
from .types import DType


class CmpMode(IntEnum):
    """The relation that ``compares`` tests."""

    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class Form(IntEnum):
    """Which elements ``compares`` takes."""

    COUNT = 0
    """The first ``count``."""
    MASK_COUNT = 1
    """Repeats; the mask register is first loaded with ``mask_low`` ones."""
    MASK_BITS = 2
    """Repeats; the mask register is first loaded with ``mask_low`` and ``mask_high``."""
    MASK_REGISTER = 3
    """Repeats, under the mask register as it stands."""


class Dialect(IntEnum):
    """Which reading of the indexed ops applies."""

    DOCUMENTED = 0
    DEVICE = 1


@dataclass(frozen=True, kw_only=True)
class Head(Record):
    """The start of every command."""

    opcode: Opcode = bits(0, 0, 8, "The op.", default=Opcode.COMPARES)
    dtype: DType = bits(0, 8, 4, "Type of the data.", default=DType.UINT8)
    aux_dtype: DType = bits(
        0, 12, 4, "Type of the index, the select mask or a cast's result.", default=DType.UINT8
    )
    src0_kind: Source = bits(0, 16, 2, "What `src0` holds.", default=Source.TENSOR)
    src1_kind: Source = bits(0, 18, 2, "What `src1` holds.", default=Source.TENSOR)
    mode: CmpMode = bits(0, 20, 3, "The relation of `compares`.", default=CmpMode.LT)
    form: Form = bits(0, 24, 2, "The form of `compares`.", default=Form.COUNT)
    operation: Operation = bits(0, 28, 3, "What `elementwise` computes.", default=Operation.ADD)
    rank: int = bits(0, 32, 3, "Number of axis records that follow; 0 for a vector op.")
    dim: int = bits(0, 36, 3, "The indexed axis.")
    dialect: Dialect = bits(0, 40, 1, "Dialect of an indexed op.", default=Dialect.DOCUMENTED)
    check_index: int = bits(0, 41, 1, "An active index out of bounds is an INDEX_RANGE fault.")
    keep_lines: int = bits(0, 42, 1, "A gather may use the lines that the last one cached.")
    reduce: Reduce = bits(0, 44, 2, "How a scatter combines values with GM.", default=Reduce.NONE)
    dst: int = bits(1, 0, 32, "UB address of the result.")
    aux: int = bits(1, 32, 32, "UB address of the index, the select mask or the packed bits.")
    src0: int = bits(2, 0, 64, "First source; the value that a writer op stores.")
    src1: int = bits(3, 0, 64, "Second source; `other` of a reader op; `fill` of `compress`.")

    @property
    def reduction(self) -> Reduce:
        """``reduce``, if the op uses that field."""
        return self.reduce if "reduce" in self.opcode.op.options else Reduce.NONE

    @property
    def needs_arithmetic(self) -> bool:
        return self.opcode.op.arithmetic or self.reduction is not Reduce.NONE

    @property
    def supported_types(self) -> tuple[DType, ...]:
        """What ``dtype`` may be, with the other fields as they are."""
        if "operation" in self.opcode.op.options:
            return self.operation.types
        return self.reduction.types if self.reduction else self.opcode.op.types


@dataclass(frozen=True, kw_only=True)
class VectorBody(Record):
    """The arguments of an op that stays inside UB."""

    count: int = bits(0, 0, 32, "Elements; for `select`, elements in a row.")
    rows: int = bits(0, 32, 32, "Rows of `select`; repeats of `compares`, at most 255.")
    pitch: int = bits(
        1, 0, 32, "Elements in a mask row of `select`; UB address of the count of `compress`."
    )
    block_stride: int = bits(1, 32, 16, "Blocks from one block of a repeat to the next.")
    repeat_stride: int = bits(1, 48, 16, "Blocks from one repeat to the next.")
    mask_low: int = bits(2, 0, 64, "Low word of the mask, or its number of ones.")
    mask_high: int = bits(3, 0, 64, "High word of the mask.")


@dataclass(frozen=True, kw_only=True)
class MemoryBody(Record):
    """Where in GM a reader or writer op works."""

    pointer: int = bits(0, 0, 64, "GM address of the tensor's element at all-zero coordinates.")
    allocation_start: int = bits(1, 0, 64, "First byte that the command may touch.")
    allocation_end: int = bits(2, 0, 64, "One past the last byte that it may touch.")
    boundary: int = bits(3, 0, 33, "`index_boundary`, at most 2^32.")


@dataclass(frozen=True, kw_only=True)
class Axis(Record):
    """One axis of the tile."""

    size: int = bits(0, 0, 32, "Length of the tile on this axis.")
    stride: int = bits(1, 0, 64, "Elements of GM from one coordinate to the next.", signed=True)
    start: int = bits(2, 0, 64, "`start_offset`.", signed=True)
    end: int = bits(3, 0, 64, "`end_offset`.", signed=True)


def body_of(opcode: Opcode) -> type[VectorBody] | type[MemoryBody]:
    return VectorBody if opcode.unit is Unit.VECTOR else MemoryBody


@dataclass(frozen=True)
class Command:
    """One packet on the command stream. It need not be well formed: the lane checks that."""

    head: Head
    body: VectorBody | MemoryBody
    axes: tuple[Axis, ...] = ()

    def encode(self) -> bytes:
        return self._packet

    @cached_property
    def _packet(self) -> bytes:
        return b"".join(record.encode() for record in (self.head, self.body, *self.axes))

    @staticmethod
    def decode(packet: bytes) -> "Command":
        """Raises `ValueError` for a wrong length, an unknown code or a reserved bit."""
        if len(packet) < 2 * RECORD_BYTES or len(packet) % RECORD_BYTES:
            raise ValueError(
                f"a command is two or more records of {RECORD_BYTES} bytes, not {len(packet)} bytes"
            )
        first, second, *rest = (
            packet[at : at + RECORD_BYTES] for at in range(0, len(packet), RECORD_BYTES)
        )
        head = Head.decode(first)
        if len(rest) != head.rank:
            raise ValueError(f"a command of rank {head.rank} has {len(rest)} axes")
        body = body_of(head.opcode).decode(second)
        return Command(head, body, tuple(Axis.decode(axis) for axis in rest))
