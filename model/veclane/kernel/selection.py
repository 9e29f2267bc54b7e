"""The ops that pick elements inside UB: ``select``, ``select_bits`` and ``compress``."""

from math import prod

import numpy as np

from veclane.isa.command import Command, Head, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.types import BLOCK_BYTES, MASK_ROW_ELEMENTS, DType

from . import operands
from .compare import packed_tensor
from .recording import Recording
from .tensor import UbTensor

_COUNT = np.dtype(np.uint32)


def select(recording: Recording, src0: object, src1: object, mask: object, dst: object) -> UbTensor:
    name, data = next(iter(operands.tensor_and_scalar(recording, src0, src1).items()))
    operands.vendor_types(recording, name, data, DType.FLOAT16, DType.FLOAT32)
    mask = operands.ub_tensor(recording, "mask", mask)
    _check_mask(recording, name, data, mask)
    dst = operands.destination(recording, dst, data.shape, data.dtype)
    operands.require_apart(dst, mask=mask)

    (rows, count), (_, pitch) = _as_rows(data), _as_rows(mask)
    head = operands.elementwise_head(recording, Opcode.SELECT, dst, src0, src1, mask)
    recording.emit(Command(head, VectorBody(rows=rows, count=count, pitch=pitch)))
    return dst


def select_bits(
    recording: Recording, src0: object, src1: object, bits: object, dst: object
) -> UbTensor:
    if tensors := operands.tensors_among(recording, src0=src0, src1=src1):
        data = next(iter(tensors.values()))
    elif dst is not None:
        data = operands.ub_tensor(recording, "dst", dst)
    else:
        raise TypeError(
            f"src0={src0!r} and src1={src1!r} are both scalars, so dst must give the shape and type"
        )
    bits = packed_tensor(recording, "bits", bits, data.size)
    dst = operands.destination(recording, dst, data.shape, data.dtype)
    operands.require_apart(dst, bits=bits)

    head = operands.elementwise_head(recording, Opcode.SELECT_BITS, dst, src0, src1, bits)
    recording.emit(Command(head, VectorBody(count=data.size)))
    return dst


def compress(
    recording: Recording, src: object, bits: object, fill: object, dst: object, count_dst: object
) -> tuple[UbTensor, UbTensor]:
    src = operands.ub_tensor(recording, "src", src)
    bits = packed_tensor(recording, "bits", bits, src.size)
    filler = operands.scalar(recording, "fill", fill, src.dtype)
    dst = operands.destination(recording, dst, (src.size,), src.dtype)
    count = operands.destination(recording, count_dst, (1,), _COUNT, "count_dst")
    for name, result in ("dst", dst), ("count_dst", count):
        operands.require_apart_or_same(result, name, src=src, fill=fill)
        operands.require_apart(result, name, bits=bits)
    operands.require_apart(count, "count_dst", dst=dst)

    head = Head(
        opcode=Opcode.COMPRESS,
        dtype=DType.of(src.dtype),
        dst=dst.address,
        aux=bits.address,
        src0=src.address,
        src1_kind=filler.kind,
        src1=filler.word,
    )
    recording.emit(Command(head, VectorBody(count=src.size, pitch=count.address)))
    return dst, count


def _as_rows(tensor: UbTensor) -> tuple[int, int]:
    """How many rows a tensor has, and how long they are."""
    *front, last = tensor.shape or (1,)
    return prod(front), last


def _check_mask(recording: Recording, name: str, data: UbTensor, mask: UbTensor) -> None:
    if not DType.of(mask.dtype).is_mask:
        raise TypeError(
            f"mask has type {mask.dtype}, but it must be bool or an 8-, 16- or 32-bit integer"
        )
    (rows, count), (mask_rows, pitch) = _as_rows(data), _as_rows(mask)
    shapes = f"mask has shape {mask.shape} and {name} has shape {data.shape}"
    if mask_rows != rows:
        raise ValueError(f"{shapes}, but the axes before the last must have the same product")
    if pitch < count:
        raise ValueError(f"{shapes}, but the mask's last axis must be at least as long")
    operands.vendor_rule(
        recording,
        pitch % MASK_ROW_ELEMENTS == 0,
        f"the last axis of mask has {pitch} elements",
        f"it must be a multiple of {MASK_ROW_ELEMENTS} elements and of {BLOCK_BYTES} bytes",
    )
    for label, length, dtype in (name, count, data.dtype), ("mask", pitch, mask.dtype):
        operands.vendor_rule(
            recording,
            length * dtype.itemsize % BLOCK_BYTES == 0,
            f"the last axis of {label} is {length} elements, or {length * dtype.itemsize} bytes",
            f"it must be a multiple of {BLOCK_BYTES} bytes",
        )
