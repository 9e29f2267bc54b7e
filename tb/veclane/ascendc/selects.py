"""``Select``, by a mask with an element for each of the result's, and by packed bits."""

from enum import IntEnum

from veclane.isa.command import Head, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.types import BLOCK_BYTES, MASK_ROW_ELEMENTS, REPEAT_BYTES, DType
from veclane.launch import Unsupported

from . import operands
from .arguments import Local, Scalar, type_name
from .core import Core

_DATA_TYPES = (DType.FLOAT16, DType.FLOAT32)
_MASK_TYPES = tuple(dtype for dtype in DType if dtype.is_mask)
_BITS_TYPES = tuple(dtype for dtype in DType if dtype.is_integer)


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    """Two tensors, and every repeat uses the bits of the first."""
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


def by_mask(
    core: Core,
    dst: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    mask: Local,
    scratch: Local,
    rows: int,
    count: int,
    pitch: int,
) -> None:
    """The lane skips the excess of each row of the mask, so it needs no ``scratch``."""
    operands.require_type("dst", dst.dtype, _DATA_TYPES)
    operands.require_type("mask", mask.dtype, _MASK_TYPES)
    _check_shape(dst.dtype, mask.dtype, rows, count, pitch)
    if scratch.address >= 0:
        operands.tensor("sharedTmpBuffer", scratch, 0)
    result = operands.tensor("dst", dst, rows * count)
    sources = operands.sources(src0, src1, rows * count)
    conditions = operands.tensor("mask", mask, rows * pitch)
    operands.require_apart_or_same(result, **sources)
    operands.require_apart(result, mask=conditions)
    head = Head(opcode=Opcode.SELECT, dtype=dst.dtype, aux_dtype=mask.dtype)
    body = VectorBody(rows=rows, count=count, pitch=pitch)
    core.compute(head, body, result, sources["src0"], sources["src1"], conditions)


def by_bits(
    core: Core,
    dst: Local,
    mask: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    configured: int,
    mode: int,
    count: int,
) -> None:
    dtype = operands.common_type(dst=dst, src0=src0, src1=src1)
    operands.require_type("selMask", mask.dtype, _BITS_TYPES)
    if mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
        side = operands.scalar_side(src0, src1, configured)
    elif isinstance(src0, Local) and isinstance(src1, Local):
        side = None
    else:
        raise Unsupported("a source is a scalar, so selMode must be VSEL_TENSOR_SCALAR_MODE")
    result, sources = operands.tensor("dst", dst, count), operands.sources(src0, src1, count, side)
    step = min(REPEAT_BYTES, result.size) if mode == SelMode.VSEL_CMPMASK_SPR else result.size
    bits = operands.packed_bits("selMask", mask, step // dtype.itemsize)
    operands.require_apart_or_same(result, **sources)
    operands.require_apart(result, selMask=bits)
    for start in range(0, result.size, step or 1):
        size = min(step, result.size - start)
        parts = (source.part(start, size) for source in sources.values())
        core.select_bits(result.part(start, size), dtype, bits, *parts)


def _check_shape(data: DType, mask: DType, rows: int, count: int, pitch: int) -> None:
    if not (rows or count or pitch):
        raise Unsupported("info is empty: set its firstAxis, srcLastAxis and maskLastAxis")
    if pitch < count:
        raise Unsupported(f"maskLastAxis is {pitch}, but it must be at least srcLastAxis, {count}")
    if pitch % MASK_ROW_ELEMENTS:
        raise Unsupported(
            f"maskLastAxis is {pitch}, but it must be a multiple of {MASK_ROW_ELEMENTS} elements"
        )
    for name, length, dtype in ("srcLastAxis", count, data), ("maskLastAxis", pitch, mask):
        if (size := length * dtype.itemsize) % BLOCK_BYTES:
            raise Unsupported(
                f"{name} is {length}, which is {size} bytes of {type_name(dtype)}, "
                f"but it must be a multiple of {BLOCK_BYTES} bytes"
            )
