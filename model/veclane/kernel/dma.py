"""``load`` and ``store``: whole tiles between GM and UB."""

from collections.abc import Sequence

from veclane.isa.command import Axis, Command, Head, MemoryBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.types import MAX_RANK, DType

from . import operands
from .integers import Shape
from .recording import Recording
from .tensor import GmTensor, UbTensor


def load(recording: Recording, src: object, dst: object) -> UbTensor:
    src = operands.gm_tensor(recording, "src", src)
    axes = _axes("src", src)
    dst = operands.destination(recording, dst, src.shape, src.dtype)
    head = Head(
        opcode=Opcode.LOAD,
        dtype=DType.of(src.dtype),
        rank=len(axes),
        dst=dst.address,
        src1_kind=Source.IMMEDIATE,
    )
    recording.emit(Command(head, memory_body(recording, src), axes))
    return dst


def store(recording: Recording, dst: object, src: object) -> None:
    dst = operands.gm_tensor(recording, "dst", dst)
    src = operands.ub_tensor(recording, "src", src)
    operands.require_type("src", src, dst.dtype)
    operands.require_shape("src", src, dst.shape)
    axes = _axes("dst", dst)
    head = Head(opcode=Opcode.STORE, dtype=DType.of(dst.dtype), rank=len(axes), src0=src.address)
    recording.emit(Command(head, memory_body(recording, dst), axes))


def memory_body(recording: Recording, tensor: GmTensor, boundary: int = 0) -> MemoryBody:
    # The lane finds hazards by these ranges, so narrower ones let more commands overlap.
    allowed = tensor.extent if recording.rules.within_views and tensor.size else tensor.allocation
    return MemoryBody(
        pointer=tensor.address,
        allocation_start=allowed.start,
        allocation_end=allowed.stop,
        boundary=boundary,
    )


def merge_axes(shape: Shape, strides: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """The fewest axes that walk the same elements in the same order, under each set of strides."""
    sizes: list[int] = []
    merged: list[list[int]] = [[] for _ in strides]
    for axis, size in enumerate(shape):
        if size == 1:
            continue
        pairs = list(zip(merged, strides, strict=True))
        if sizes and all(new[-1] == old[axis] * size for new, old in pairs):
            sizes[-1] *= size
            for new, old in pairs:
                new[-1] = old[axis]
        else:
            sizes.append(size)
            for new, old in pairs:
                new.append(old[axis])
    return tuple(sizes), [tuple(new) for new in merged]


def _axes(name: str, tensor: GmTensor) -> tuple[Axis, ...]:
    if tensor.size <= 1:
        return (Axis(size=tensor.size, stride=1, end=tensor.size),)
    shape, (strides,) = merge_axes(tensor.shape, [tensor.strides])
    if len(shape) > MAX_RANK:
        raise ValueError(
            f"{name}, of shape {tensor.shape} and strides {tensor.strides}, has {len(shape)} axes "
            f"that do not merge, but a command walks at most {MAX_RANK}: copy it in slices"
        )
    return tuple(
        Axis(size=size, stride=stride, end=size)
        for size, stride in zip(shape, strides, strict=True)
    )
