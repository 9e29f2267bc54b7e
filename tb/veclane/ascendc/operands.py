"""The rules that every op's operands in UB keep.

Breaking one of the vendor's rules is bad input, so it raises `Unsupported`.
"""

from collections.abc import Collection
from typing import NamedTuple

from veclane.isa.ops import Source
from veclane.isa.types import BLOCK_BYTES, DType
from veclane.launch import OutOfBounds, ProgramError, Unsupported

from .arguments import Local, Scalar, type_name


class Operand(NamedTuple):
    """What a command holds for an operand, and the bytes of UB that this stands for."""

    kind: Source
    word: int
    size: int = 0

    def overlaps(self, other: "Operand") -> bool:
        return max(self.word, other.word) < min(self.word + self.size, other.word + other.size)

    def part(self, offset: int, size: int) -> "Operand":
        """Some of a tensor's bytes."""
        return Operand(self.kind, self.word + offset, size)


def immediate(bits: int) -> Operand:
    return Operand(Source.IMMEDIATE, bits)


def tensor(name: str, local: Local, count: int) -> Operand:
    """The first ``count`` elements."""
    return tensor_bytes(name, local, require_count(count) * local.dtype.itemsize)


def tensor_bytes(name: str, local: Local, size: int) -> Operand:
    _require_buffer(name, local)
    if past := local.address % BLOCK_BYTES:
        raise Unsupported(
            f"{name} starts {past} bytes past a {BLOCK_BYTES}-byte boundary, "
            f"but it must be {BLOCK_BYTES}-byte aligned"
        )
    if size:
        element(name, local, (size - 1) // local.dtype.itemsize)
    return Operand(Source.TENSOR, local.address, size)


def packed_bits(name: str, local: Local, count: int) -> Operand:
    return tensor_bytes(name, local, -(-count // 8))


def element(name: str, local: Local, index: int = 0) -> Operand:
    _require_buffer(name, local)
    size = local.dtype.itemsize
    length = max(0, (local.end - local.address) // size)
    if not 0 <= index < length:
        raise OutOfBounds(f"element {index} is outside {name}, which has {length} elements")
    if local.address % size:
        raise Unsupported(f"{name} is not aligned to its {size}-byte elements")
    return Operand(Source.ELEMENT, local.address + index * size, size)


def scalar(name: str, value: Local | Scalar) -> Operand:
    """An immediate, or a tensor's first element."""
    return immediate(value.bits) if isinstance(value, Scalar) else element(name, value)


def scalar_side(src0: Local | Scalar, src1: Local | Scalar, configured: int) -> int:
    """Which source is the scalar: the immediate, or else the one that ``BinaryConfig`` names."""
    if isinstance(src0, Scalar) and isinstance(src1, Scalar):
        raise Unsupported("src0 and src1 are both scalars, but one must be a vector")
    if isinstance(src0, Scalar) or isinstance(src1, Scalar):
        return int(isinstance(src1, Scalar))
    if configured not in (0, 1):
        raise Unsupported(f"scalarTensorIndex is {configured}, but it must be 0 or 1")
    return configured


def sources(
    src0: Local | Scalar, src1: Local | Scalar, count: int, side: int | None = None
) -> dict[str, Operand]:
    """Both sources by name. Each has ``count`` elements, unless it is the scalar on ``side``."""
    return {
        name: tensor(name, value, count)
        if isinstance(value, Local) and number != side
        else scalar(name, value)
        for number, (name, value) in enumerate({"src0": src0, "src1": src1}.items())
    }


def require_count(count: int) -> int:
    if count < 0:
        raise Unsupported(f"the count is {count}, but it must not be negative")
    return count


def common_type(**values: Local | Scalar) -> DType:
    (first, dtype), *others = ((name, value.dtype) for name, value in values.items())
    for name, other in others:
        if other is not dtype:
            raise Unsupported(
                f"{first} has type {type_name(dtype)} and {name} has type {type_name(other)}, "
                "but they must have the same type"
            )
    return dtype


def require_type(name: str, dtype: DType, allowed: Collection[DType]) -> None:
    if dtype not in allowed:
        names = "one of " * (len(allowed) > 1) + ", ".join(map(type_name, allowed))
        raise Unsupported(f"{name} has type {type_name(dtype)}, but it must be {names}")


def require_apart(dst: Operand, **others: Operand) -> None:
    for name, other in others.items():
        if dst.overlaps(other):
            raise Unsupported(f"dst overlaps {name}, but they must be apart")


def require_apart_or_same(dst: Operand, **others: Operand) -> None:
    for name, other in others.items():
        if dst.overlaps(other) and dst != other:
            raise Unsupported(f"dst overlaps {name} in part, but must be the same tensor or apart")


def _require_buffer(name: str, local: Local) -> None:
    if local.address < 0:
        raise ProgramError(f"{name} has no buffer: get it from AllocTensor, DeQue or Get")
