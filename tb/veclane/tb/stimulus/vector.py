"""Random commands that stay inside UB."""

from math import prod
from typing import Any

import numpy as np

from veclane.isa.command import VectorBody
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, REPEAT_BYTES, DType
from veclane.kernel import CmpMode, RepeatParams, UbTensor

from .operands import Operands
from .rng import DATA_TYPES, Rng

_LONGEST_STRIDE = VectorBody.layout()["block_stride"].ones
_BYTE = np.dtype(np.uint8)
_REPEAT_TYPES = [dtype for dtype in DATA_TYPES if dtype.itemsize in (2, 4)]
_MASK_TYPES = [dtype.numpy for dtype in DType if dtype.is_mask]


def compares(operands: Operands) -> None:
    if operands.rng.chance(0.45):
        _compare_repeats(operands)
        return
    rng, (shape, dtype) = operands.rng, _elements(operands)
    count = rng.randint(0, prod(shape)) if rng.chance(0.2) else None
    sources = sources_of(operands, shape, dtype)

    size = ((prod(shape) if count is None else count) + 7) // 8
    if all(isinstance(source, UbTensor | np.generic) for source in sources) and rng.chance(0.3):
        dst = operands.result((prod(shape),), _BYTE, *sources)
    else:
        dst = operands.result((size,), _BYTE)
    operands.kernel.compares(*sources, rng.choice(list(CmpMode)), count=count, dst=dst)


def _compare_repeats(operands: Operands) -> None:
    rng, dtype = operands.rng, operands.rng.dtype(_REPEAT_TYPES)
    per_repeat, per_block = REPEAT_BYTES // dtype.itemsize, BLOCK_BYTES // dtype.itemsize
    while True:
        mask, active = _repeat_mask(rng, per_repeat)
        repeats = 0 if rng.chance(0.04) else rng.length(12)
        block_stride = rng.choice([1, 1, 1, 0, 2, 3, rng.randrange(17), _any_stride(rng)])
        repeat_stride = rng.choice([8, 8, 8, 0, 1, 4, rng.randrange(33), _any_stride(rng)])
        within = max(e // per_block * block_stride * per_block + e % per_block for e in active)
        count = max(repeats - 1, 0) * repeat_stride * per_block + within + 1
        if max(count * dtype.itemsize, repeats * per_repeat // 8) <= operands.max_bytes:
            break
    operands.kernel.compares(
        *sources_of(operands, (count,), dtype),
        rng.choice(list(CmpMode)),
        mask=mask,
        repeat_time=repeats,
        repeat_params=RepeatParams(src_blk_stride=block_stride, src_rep_stride=repeat_stride),
        dst=operands.result((repeats * per_repeat // 8,), _BYTE),
    )


def _any_stride(rng: Rng) -> int:
    """A long one fits only where it leads to no active element."""
    return rng.choice([_LONGEST_STRIDE, rng.length(_LONGEST_STRIDE)])


def _repeat_mask(rng: Rng, per_repeat: int) -> tuple[int | list[int] | None, list[int]]:
    """A ``mask`` argument in any of its forms, and the elements that it may make active."""
    form = rng.choice(["count", "bits", "register"])
    if form == "register":
        return None, list(range(per_repeat))
    if form == "count":
        count = rng.choice([per_repeat, rng.randint(1, per_repeat), rng.length(16)])
        return count, list(range(count))
    bits = _mask_bits(rng, rng.choice([per_repeat, per_repeat, rng.length(per_repeat)]))
    high, low = divmod(bits, 1 << WORD_BITS)
    return [low, high], [e for e in range(per_repeat) if bits >> e & 1]


def _mask_bits(rng: Rng, width: int) -> int:
    bits = sum(1 << int(e) for e in np.flatnonzero(rng.flags(width)))
    return bits | 1 << rng.randrange(width)


def set_vector_mask(operands: Operands) -> None:
    if operands.rng.chance(0.2):
        operands.kernel.reset_mask()
    else:
        high, low = divmod(_mask_bits(operands.rng, MASK_BITS), 1 << WORD_BITS)
        operands.kernel.set_vector_mask(high, low)


def select(operands: Operands) -> None:
    rng, dtype = operands.rng, operands.rng.dtype()
    mask_dtype = rng.choice(_MASK_TYPES)
    most = operands.max_bytes // max(dtype.itemsize, mask_dtype.itemsize)
    mask_shape = rng.shape(rng.randint(1, 3), most)
    *front, pitch = mask_shape
    shape = (*front, rng.randint(min(1, pitch), pitch) if rng.chance(0.5) else pitch)

    values = rng.single_bits(prod(mask_shape), mask_dtype)
    values[rng.flags(values.size)] = 0
    mask = operands.source(values.reshape(mask_shape))
    sources = sources_of(operands, shape, dtype)
    operands.kernel.select(*sources, mask, dst=operands.result(shape, dtype, *sources))


def select_bits(operands: Operands) -> None:
    rng, (shape, dtype) = operands.rng, _elements(operands)
    bits = operands.bits(prod(shape))
    if rng.chance(0.15):
        sources = operands.scalar(dtype), operands.scalar(dtype)
    else:
        sources = sources_of(operands, shape, dtype)
    operands.kernel.select_bits(*sources, bits, dst=operands.result(shape, dtype, *sources))


def compress(operands: Operands) -> None:
    shape, dtype = _elements(operands)
    bits = operands.bits(prod(shape))
    src = operands.data(shape, dtype)
    operands.kernel.compress(
        src,
        bits,
        fill=operands.scalar(dtype),
        dst=operands.result((prod(shape),), dtype, src),
        count_dst=operands.result((1,), np.dtype(np.uint32)),
    )


def _elements(operands: Operands) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and the type of an elementwise op."""
    rng, dtype = operands.rng, operands.rng.dtype()
    return rng.shape(rng.randint(1, 2), operands.max_bytes // dtype.itemsize), dtype


def sources_of(operands: Operands, shape: tuple[int, ...], dtype: np.dtype) -> tuple[Any, Any]:
    """Two tensors, or a tensor with a scalar on either side."""
    tensor = operands.data(shape, dtype)
    other = operands.data(shape, dtype) if operands.rng.chance(0.3) else operands.scalar(dtype)
    return (tensor, other) if operands.rng.chance(0.5) else (other, tensor)
