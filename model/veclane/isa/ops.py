"""The table of ops: one row for each, with its opcode and its operands.

The decoder's checks, the hazard ranges, the wave decoder, the C header and the manual's tables
all derive from these rows. CONTRIBUTING.md lists what else a new op needs.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import Any, Self

from .arithmetic import ALL_TYPES, CAST_TYPES, INTEGERS
from .types import DType


class Unit(IntEnum):
    """A part of the lane that runs commands in order, beside the other two."""

    VECTOR = 1
    READER = 2
    WRITER = 3


class Source(IntEnum):
    """What a source operand's word holds."""

    TENSOR = 0
    """The UB address of a tensor."""
    IMMEDIATE = 1
    """A scalar's bits, in the low end of the word."""
    ELEMENT = 2
    """The UB address of a scalar, which is read when the command runs."""


class Slot(IntEnum):
    """A place in a command for an operand."""

    DST = 0
    COUNT = 1
    SRC0 = 2
    SRC1 = 3
    AUX = 4

    @property
    def field(self) -> str:
        """The field of the command that holds the operand's word."""
        return "pitch" if self is Slot.COUNT else self.name.lower()

    @property
    def is_written(self) -> bool:
        return self in (Slot.DST, Slot.COUNT)

    @property
    def has_kind(self) -> bool:
        """Whether the command says which `Source` the operand comes from."""
        return self in (Slot.SRC0, Slot.SRC1)


class Role(Enum):
    """What an operand holds, which gives its type and its size."""

    DATA = auto()
    """A ``dtype`` for each element of the op."""
    CONVERTED = auto()
    """An ``aux_dtype`` for each element, as a result."""
    BITS = auto()
    """One packed bit for each element."""
    MASK = auto()
    """``rows * pitch`` of ``aux_dtype``."""
    ELEMENT_INDEX = auto()
    """An ``aux_dtype`` for each element."""
    SLICE_INDEX = auto()
    """An ``aux_dtype`` for each position on axis ``dim``."""
    COUNT = auto()
    """One ``uint32``, which is written even if the op has no elements."""


class Domain(Enum):
    """Which fields of a command say how many elements the op has."""

    NONE = auto()
    COUNT = auto()
    """``count``."""
    ROWS = auto()
    """``rows`` of ``count``."""
    COUNT_OR_REPEATS = auto()
    """``count``, or ``rows`` repeats, as ``form`` says."""
    TILE = auto()
    """The sizes of the axes."""


TENSOR = frozenset({Source.TENSOR})
SCALAR = frozenset(Source) - TENSOR
EITHER = TENSOR | SCALAR


@dataclass(frozen=True)
class Operand:
    name: str
    """What the `Kernel` method calls it."""
    role: Role = Role.DATA
    sources: frozenset[Source] = TENSOR


@dataclass(frozen=True)
class Op:
    """A row of the table. It has an attribute for each `Slot`."""

    code: int
    method: str
    """The method of `Kernel` that records it."""
    domain: Domain
    dst: Operand | None = None
    count: Operand | None = None
    src0: Operand | None = None
    src1: Operand | None = None
    aux: Operand | None = None
    needs_tensor: bool = False
    """``src0`` and ``src1`` may not both be scalars."""
    options: tuple[str, ...] = ()
    """The fields of the command that it uses besides those of its domain and its operands."""
    types: tuple[DType, ...] = ALL_TYPES
    """What ``dtype`` and a converted result may be. ``operation`` or ``reduce`` narrows them."""
    arithmetic: bool = False
    """Only a lane with `Config.arithmetic` has it."""


_DST = Operand("dst")
_SRC0, _SRC1 = Operand("src0", sources=EITHER), Operand("src1", sources=EITHER)
_VALUE, _OTHER = Operand("value", sources=EITHER), Operand("other", sources=SCALAR)
_BITS = Operand("bits", Role.BITS)
_ELEMENT_INDEX = Operand("index", Role.ELEMENT_INDEX)
_SLICE_INDEX = Operand("index", Role.SLICE_INDEX)
_INDEXING = ("dim", "boundary", "dialect", "check_index")
_GATHERING = (*_INDEXING, "keep_lines")
_SCATTERING = (*_INDEXING, "reduce")


class Opcode(IntEnum):
    """What a command does. The high four bits name the `Unit` that runs it."""

    op: Op

    COMPARES = Op(
        0x10,
        "compares",
        Domain.COUNT_OR_REPEATS,
        dst=Operand("dst", Role.BITS),
        src0=_SRC0,
        src1=_SRC1,
        needs_tensor=True,
        options=("mode",),
    )
    SELECT = Op(
        0x11,
        "select",
        Domain.ROWS,
        dst=_DST,
        src0=_SRC0,
        src1=_SRC1,
        aux=Operand("mask", Role.MASK),
        needs_tensor=True,
    )
    SELECT_BITS = Op(0x12, "select_bits", Domain.COUNT, dst=_DST, src0=_SRC0, src1=_SRC1, aux=_BITS)
    COMPRESS = Op(
        0x13,
        "compress",
        Domain.COUNT,
        dst=_DST,
        count=Operand("count_dst", Role.COUNT),
        src0=Operand("src"),
        src1=Operand("fill", sources=SCALAR),
        aux=_BITS,
    )
    SET_MASK = Op(0x14, "set_vector_mask", Domain.NONE, options=("mask_low", "mask_high"))
    ELEMENTWISE = Op(
        0x15,
        "elementwise",
        Domain.COUNT,
        dst=_DST,
        src0=_SRC0,
        src1=_SRC1,
        needs_tensor=True,
        options=("operation",),
        arithmetic=True,
    )
    CAST = Op(
        0x16,
        "cast",
        Domain.COUNT,
        dst=Operand("dst", Role.CONVERTED),
        src0=Operand("src"),
        types=CAST_TYPES,
        arithmetic=True,
    )
    IOTA = Op(
        0x17,
        "iota",
        Domain.COUNT,
        dst=_DST,
        src0=Operand("start", sources=SCALAR),
        src1=Operand("step", sources=SCALAR),
        types=INTEGERS,
    )

    LOAD = Op(0x20, "load", Domain.TILE, dst=_DST, src1=_OTHER)
    GATHER = Op(
        0x21,
        "gather_out_to_ub",
        Domain.TILE,
        dst=_DST,
        src1=_OTHER,
        aux=_ELEMENT_INDEX,
        options=_GATHERING,
    )
    INDEX_SELECT = Op(
        0x22,
        "index_select",
        Domain.TILE,
        dst=_DST,
        src1=_OTHER,
        aux=_SLICE_INDEX,
        options=_GATHERING,
    )

    STORE = Op(0x30, "store", Domain.TILE, src0=Operand("src", sources=EITHER))
    SCATTER = Op(
        0x31, "scatter_ub_to_out", Domain.TILE, src0=_VALUE, aux=_ELEMENT_INDEX, options=_SCATTERING
    )
    INDEX_PUT = Op(
        0x32, "index_put", Domain.TILE, src0=_VALUE, aux=_SLICE_INDEX, options=_SCATTERING
    )

    def __new__(cls, op: Any) -> Self:
        member = int.__new__(cls, op.code)
        member._value_, member.op = op.code, op
        return member

    @property
    def unit(self) -> Unit:
        return Unit(self >> 4)

    @cached_property
    def operands(self) -> dict[Slot, Operand]:
        """The operands that it has."""
        slots = {slot: getattr(self.op, slot.name.lower()) for slot in Slot}
        return {slot: operand for slot, operand in slots.items() if operand}

    def role(self, slot: Slot) -> Role | None:
        return self.operands[slot].role if slot in self.operands else None

    @property
    def is_indexed(self) -> bool:
        return self.role(Slot.AUX) in (Role.ELEMENT_INDEX, Role.SLICE_INDEX)
