"""The arguments of a call, as the program sends them: a kind, a text and five words."""

from dataclasses import dataclass
from typing import NamedTuple

from veclane.isa.record import WORD_BITS
from veclane.isa.types import DType
from veclane.launch import Unsupported

_FLOAT_NAMES = {DType.FLOAT16: "half", DType.FLOAT32: "float", DType.FLOAT64: "double"}


@dataclass(frozen=True)
class Local:
    """A ``LocalTensor``: the bytes of UB from ``address`` to ``end``."""

    dtype: DType
    address: int
    """Negative if the tensor has no buffer."""
    end: int
    variable_index: bool = False
    """It is written ``t[i]``, and ``i`` is not a compile-time constant."""


@dataclass(frozen=True)
class Global:
    """A ``GlobalTensor``: the pointer and bytes of ``SetGlobalBuffer``, and the bytes skipped."""

    dtype: DType
    pointer: int
    offset: int
    size: int
    """0 if none was given."""


@dataclass(frozen=True)
class Scalar:
    dtype: DType
    bits: int


class Rows(NamedTuple):
    """``DataCopyParams``. The unit of each length depends on the call."""

    number: int
    length: int
    src_gap: int
    dst_gap: int


class Padding(NamedTuple):
    """``DataCopyPadParams``. The lengths count elements."""

    has_value: int
    left: int
    right: int
    bits: int


class MaskWords(NamedTuple):
    """An array of ``length`` words. ``bits`` holds the first four, the first being the lowest."""

    length: int
    bits: int


def decode(kind: str, text: str, words: list[int]) -> object:
    first, *rest = words
    match kind:
        case "integer":
            return first
        case "text":
            return text
        case "scalar":
            return Scalar(_dtype(text), _unsigned(first))
        case "local":
            return Local(_dtype(text), first, rest[0], bool(rest[1]))
        case "global":
            return Global(_dtype(text), *words[:3])
        case "rows":
            return Rows(*words[:4])
        case "padding":
            return Padding(first, rest[0], rest[1], _unsigned(rest[2]))
        case _:
            assert kind == "mask"
            return MaskWords(first, sum(_unsigned(w) << n * WORD_BITS for n, w in enumerate(rest)))


def type_name(dtype: DType) -> str:
    """What Ascend C calls a type."""
    return _FLOAT_NAMES.get(dtype) or dtype.name.lower() + "_t" * (dtype is not DType.BOOL)


def _dtype(name: str) -> DType:
    if not name:
        names = ", ".join(map(type_name, DType))
        raise Unsupported(f"an operand has a type that the lane lacks: it has {names}")
    return DType[name.upper()]


def _unsigned(word: int) -> int:
    return word % (1 << WORD_BITS)
