"""Checks that all ops make on their operands."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from veclane.isa.command import Head
from veclane.isa.ops import Opcode, Source
from veclane.isa.types import DType

from .dlpack import from_dlpack
from .integers import Shape, overlap
from .recording import Recording
from .scalars import scalar_bits
from .tensor import GmTensor, Tensor, UbElement, UbTensor

T = TypeVar("T", GmTensor, UbTensor)
InUb = UbTensor | UbElement


@dataclass(frozen=True)
class Operand:
    """A source, as a command's head holds it."""

    kind: Source
    word: int


def vendor_rule(
    recording: Recording, holds: bool, fact: str, rule: str, error: type[Exception] = ValueError
) -> None:
    """Under ``strict``, enforce a restriction of the vendor's that the lane does not need."""
    if recording.rules.strict and not holds:
        raise error(f"{fact}, but {rule} (Kernel(strict=False) lifts this rule)")


def vendor_types(recording: Recording, name: str, tensor: Tensor, *allowed: DType) -> None:
    if recording.rules.strict:
        *others, last = (member.name.lower() for member in allowed)
        holds = any(tensor.dtype == member.numpy for member in allowed)
        rule = f"it must be {', '.join(others)} or {last}"
        vendor_rule(recording, holds, f"{name} has type {tensor.dtype}", rule, TypeError)


def gm_tensor(recording: Recording, name: str, value: object) -> GmTensor:
    return _tensor(recording, name, value, GmTensor, "a GM tensor, such as gm() makes")


def ub_tensor(recording: Recording, name: str, value: object) -> UbTensor:
    return _tensor(recording, name, value, UbTensor, "a UB tensor, such as ub() or load() makes")


def _tensor(recording: Recording, name: str, value: object, kind: type[T], wanted: str) -> T:
    if not isinstance(value, kind):
        given = repr(value)
        if hasattr(value, "__dlpack__"):
            given = "a NumPy array" if isinstance(value, np.ndarray) else "another library's array"
        raise TypeError(f"{name} must be {wanted}, not {given}")
    _require_own(recording, name, value)
    return value


def _require_own(recording: Recording, name: str, value: Tensor | UbElement) -> None:
    if value.owner is not recording.owner:
        raise ValueError(f"{name} belongs to another kernel")


def require_type(name: str, value: Tensor | UbElement, dtype: np.dtype) -> None:
    if value.dtype != dtype:
        raise TypeError(f"{name} has type {value.dtype}, but it must be {dtype}")


def require_shape(name: str, tensor: Tensor, shape: Shape) -> None:
    if tensor.shape != shape:
        raise ValueError(f"{name} has shape {tensor.shape}, but it must be {shape}")


def require_integers(name: str, tensor: Tensor) -> None:
    if tensor.dtype.kind not in "iu":
        raise TypeError(f"{name} has type {tensor.dtype}, but it must have an integer type")


def is_tensor(value: object) -> bool:
    """Whether a tensor was meant, even if ``value`` is not one that the op can take."""
    if isinstance(value := from_dlpack(value), np.ndarray):
        return value.ndim > 0
    return isinstance(value, Tensor | list | tuple)


def tensors_among(recording: Recording, **sources: object) -> dict[str, UbTensor]:
    """The sources that are not scalars, by name."""
    return {
        name: ub_tensor(recording, name, value)
        for name, value in sources.items()
        if is_tensor(value)
    }


def some_tensors(recording: Recording, src0: object, src1: object) -> dict[str, UbTensor]:
    """The tensors of an op that does not take two scalars."""
    tensors = tensors_among(recording, src0=src0, src1=src1)
    if not tensors:
        raise TypeError(f"src0={src0!r} and src1={src1!r} are both scalars: one must be a tensor")
    return tensors


def tensor_and_scalar(recording: Recording, src0: object, src1: object) -> dict[str, UbTensor]:
    """The tensors of an op that takes a tensor and a scalar, or as an extension two tensors."""
    tensors = some_tensors(recording, src0, src1)
    fact = f"src0={src0!r} and src1={src1!r} are both tensors"
    vendor_rule(recording, len(tensors) == 1, fact, "one must be a scalar", TypeError)
    return tensors


def scalar(recording: Recording, name: str, value: object, dtype: np.dtype) -> Operand:
    if not isinstance(value, UbElement):
        return Operand(Source.IMMEDIATE, scalar_bits(name, value, dtype))
    _require_own(recording, name, value)
    require_type(name, value, dtype)
    return Operand(Source.ELEMENT, value.address)


def source(
    recording: Recording, name: str, value: object, dtype: np.dtype, shape: Shape | None
) -> Operand:
    """A scalar, or a UB tensor whose shape is ``shape`` unless that is None."""
    if not is_tensor(value):
        return scalar(recording, name, value, dtype)
    tensor = ub_tensor(recording, name, value)
    require_type(name, tensor, dtype)
    if shape is not None:
        require_shape(name, tensor, shape)
    return Operand(Source.TENSOR, tensor.address)


def destination(
    recording: Recording, dst: object, shape: Shape, dtype: np.dtype, name: str = "dst"
) -> UbTensor:
    """``dst`` if it has this shape and type, or a new tensor if it is None."""
    if dst is None:
        return recording.new_ub(shape, dtype)
    tensor = ub_tensor(recording, name, dst)
    require_type(name, tensor, dtype)
    require_shape(name, tensor, shape)
    return tensor


def elementwise_head(
    recording: Recording,
    opcode: Opcode,
    dst: UbTensor,
    src0: object,
    src1: object,
    aux: UbTensor | None = None,
) -> Head:
    """The head of an op whose sources are scalars or match ``dst``."""
    left = source(recording, "src0", src0, dst.dtype, dst.shape)
    right = source(recording, "src1", src1, dst.dtype, dst.shape)
    require_apart_or_same(dst, src0=src0, src1=src1)
    head = Head(
        opcode=opcode,
        dtype=DType.of(dst.dtype),
        dst=dst.address,
        src0_kind=left.kind,
        src0=left.word,
        src1_kind=right.kind,
        src1=right.word,
    )
    return head if aux is None else replace(head, aux=aux.address, aux_dtype=DType.of(aux.dtype))


def overlaps(one: InUb, other: InUb) -> bool:
    return overlap(*(range(x.address, x.address + x.nbytes) for x in (one, other)))


def require_apart(dst: UbTensor, dst_name: str = "dst", /, **sources: object) -> None:
    """Refuse any overlap of ``dst`` with a source."""
    for name, value in sources.items():
        if isinstance(value, InUb) and overlaps(dst, value):
            raise ValueError(f"{dst_name} overlaps {name}, which this op does not allow")


def require_apart_or_same(dst: UbTensor, dst_name: str = "dst", /, **sources: object) -> None:
    """Refuse an overlap of ``dst`` with a source, unless it is that source, item for item."""
    for name, value in sources.items():
        if isinstance(value, InUb) and overlaps(dst, value) and _layout(dst) != _layout(value):
            raise ValueError(
                f"{dst_name} overlaps {name}: it must be apart from a source, "
                "or exactly a source of the same item size"
            )


def _layout(value: InUb) -> tuple[int, int, int]:
    return value.address, value.nbytes, value.dtype.itemsize
