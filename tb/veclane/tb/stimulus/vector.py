"""Random commands that stay inside UB."""

from math import prod
from typing import Any

import numpy as np

from veclane.isa.command import VectorBody
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, REPEAT_BYTES
from veclane.kernel import CmpMode, RepeatParams, UbTensor

from .dice import DATA_TYPES, INDEX_TYPES, Dice
from .operands import Operands

_LONGEST_STRIDE = VectorBody.layout()["block_stride"].ones
_BYTE = np.dtype(np.uint8)
_REPEAT_TYPES = [dtype for dtype in DATA_TYPES if dtype.itemsize in (2, 4)]
_MASK_TYPES = [np.dtype(bool), *(dtype for dtype in INDEX_TYPES if dtype.itemsize < 8)]


def compares(operands: Operands) -> None:
    if operands.dice.chance(0.45):
        _compare_repeats(operands)
        return
    dice, dtype = operands.dice, operands.dice.dtype()
    shape = dice.shape(dice.randint(1, 2), operands.most_bytes // dtype.itemsize)
    count = dice.randint(0, prod(shape)) if dice.chance(0.2) else None
    sources = _sources(operands, shape, dtype)

    size = ((prod(shape) if count is None else count) + 7) // 8
    if all(isinstance(source, UbTensor | np.generic) for source in sources) and dice.chance(0.3):
        dst = operands.result((prod(shape),), _BYTE, *sources)
    else:
        dst = operands.result((size,), _BYTE)
    operands.kernel.compares(*sources, dice.choice(list(CmpMode)), count=count, dst=dst)


def _compare_repeats(operands: Operands) -> None:
    dice, dtype = operands.dice, operands.dice.dtype(_REPEAT_TYPES)
    per_repeat, per_block = REPEAT_BYTES // dtype.itemsize, BLOCK_BYTES // dtype.itemsize
    while True:
        mask, active = _repeat_mask(dice, per_repeat)
        repeats = 0 if dice.chance(0.04) else dice.length(12)
        block_stride = dice.choice([1, 1, 1, 0, 2, 3, dice.randrange(17), _any_stride(dice)])
        repeat_stride = dice.choice([8, 8, 8, 0, 1, 4, dice.randrange(33), _any_stride(dice)])
        within = max(e // per_block * block_stride * per_block + e % per_block for e in active)
        count = max(repeats - 1, 0) * repeat_stride * per_block + within + 1
        if max(count * dtype.itemsize, repeats * per_repeat // 8) <= operands.most_bytes:
            break
    operands.kernel.compares(
        *_sources(operands, (count,), dtype),
        dice.choice(list(CmpMode)),
        mask=mask,
        repeat_time=repeats,
        repeat_params=RepeatParams(src_blk_stride=block_stride, src_rep_stride=repeat_stride),
        dst=operands.result((repeats * per_repeat // 8,), _BYTE),
    )


def _any_stride(dice: Dice) -> int:
    """A long one fits only where it leads to no active element."""
    return dice.choice([_LONGEST_STRIDE, dice.length(_LONGEST_STRIDE)])


def _repeat_mask(dice: Dice, per_repeat: int) -> tuple[int | list[int] | None, list[int]]:
    """A ``mask`` argument in any of its forms, and the elements that it may make active."""
    form = dice.choice(["count", "bits", "register"])
    if form == "register":
        return None, list(range(per_repeat))
    if form == "count":
        count = dice.choice([per_repeat, dice.randint(1, per_repeat), dice.length(16)])
        return count, list(range(count))
    bits = _mask_bits(dice, dice.choice([per_repeat, per_repeat, dice.length(per_repeat)]))
    high, low = divmod(bits, 1 << WORD_BITS)
    return [low, high], [e for e in range(per_repeat) if bits >> e & 1]


def _mask_bits(dice: Dice, width: int) -> int:
    bits = sum(1 << int(e) for e in np.flatnonzero(dice.flags(width)))
    return bits | 1 << dice.randrange(width)


def set_vector_mask(operands: Operands) -> None:
    if operands.dice.chance(0.2):
        operands.kernel.reset_mask()
    else:
        high, low = divmod(_mask_bits(operands.dice, MASK_BITS), 1 << WORD_BITS)
        operands.kernel.set_vector_mask(high, low)


def select(operands: Operands) -> None:
    dice, dtype = operands.dice, operands.dice.dtype()
    mask_dtype = dice.choice(_MASK_TYPES)
    most = operands.most_bytes // max(dtype.itemsize, mask_dtype.itemsize)
    mask_shape = dice.shape(dice.randint(1, 3), most)
    *front, pitch = mask_shape
    shape = (*front, dice.randint(min(1, pitch), pitch) if dice.chance(0.5) else pitch)

    nonzero = dice.single_bits(prod(mask_shape), mask_dtype)
    mask = operands.source((nonzero * dice.flags(nonzero.size)).reshape(mask_shape))
    sources = _sources(operands, shape, dtype)
    operands.kernel.select(*sources, mask, dst=operands.result(shape, dtype, *sources))


def select_bits(operands: Operands) -> None:
    dice, dtype = operands.dice, operands.dice.dtype()
    shape = dice.shape(dice.randint(1, 2), operands.most_bytes // dtype.itemsize)
    bits = operands.bits(prod(shape))
    if dice.chance(0.15):
        sources = operands.scalar(dtype), operands.scalar(dtype)
    else:
        sources = _sources(operands, shape, dtype)
    operands.kernel.select_bits(*sources, bits, dst=operands.result(shape, dtype, *sources))


def compress(operands: Operands) -> None:
    dice, dtype = operands.dice, operands.dice.dtype()
    shape = dice.shape(dice.randint(1, 2), operands.most_bytes // dtype.itemsize)
    bits = operands.bits(prod(shape))
    src = operands.data(shape, dtype)
    operands.kernel.compress(
        src,
        bits,
        fill=operands.scalar(dtype),
        dst=operands.result((prod(shape),), dtype, src),
        count_dst=operands.result((1,), np.dtype(np.uint32)),
    )


def _sources(operands: Operands, shape: tuple[int, ...], dtype: np.dtype) -> tuple[Any, Any]:
    """Two tensors, or a tensor with a scalar on either side."""
    tensor = operands.data(shape, dtype)
    other = operands.data(shape, dtype) if operands.dice.chance(0.3) else operands.scalar(dtype)
    return (tensor, other) if operands.dice.chance(0.5) else (other, tensor)
