"""The ops that stay inside UB.

Each names all its operands before it writes anything, so a UB_RANGE fault changes nothing.
"""

import numpy as np
from numpy.typing import NDArray

from veclane.isa.command import CmpMode, Form, Head, VectorBody
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, REPEAT_BYTES

from .arithmetic import convert, operate, values_of
from .state import Buffer, State, raw

_RELATIONS = {
    CmpMode.LT: np.less,
    CmpMode.GT: np.greater,
    CmpMode.EQ: np.equal,
    CmpMode.LE: np.less_equal,
    CmpMode.GE: np.greater_equal,
    CmpMode.NE: np.not_equal,
}


def set_mask(state: State, head: Head, body: VectorBody) -> None:
    state.mask = _mask_words(body)


def compares(state: State, head: Head, body: VectorBody) -> None:
    """Bit n of ``dst`` is ``src0[n] MODE src1[n]``."""
    if head.form is not Form.COUNT:
        _compare_repeats(state, head, body)
    elif body.count:
        dst = state.ub.tensor(head.dst, (body.count + 7) // 8, np.uint8)
        src0, src1 = _sources(state.ub, head, body.count)
        dst[:] = np.packbits(_relate(head, src0, src1), bitorder="little")


def _compare_repeats(state: State, head: Head, body: VectorBody) -> None:
    """Element e of repeat r gives bit ``r * E + e``, which is 0 if the mask leaves e out."""
    if head.form is Form.MASK_COUNT:
        mask = (1 << body.mask_low) - 1
    elif head.form is Form.MASK_BITS:
        mask = _mask_words(body)
    else:
        mask = state.mask

    if body.rows:
        per_repeat = REPEAT_BYTES // head.dtype.itemsize
        per_block = BLOCK_BYTES // head.dtype.itemsize
        active = np.flatnonzero([mask >> e & 1 for e in range(per_repeat)])
        repeats = np.arange(body.rows)[:, np.newaxis]
        blocks = repeats * body.repeat_stride + active // per_block * body.block_stride
        elements = blocks * per_block + active % per_block

        dst = state.ub.tensor(head.dst, body.rows * per_repeat // 8, np.uint8)
        src0, src1 = _sources(state.ub, head, int(elements.max(initial=0)) + 1)
        bits = np.zeros((body.rows, per_repeat), bool)
        bits[:, active] = _relate(head, src0[elements], src1[elements])
        dst[:] = np.packbits(bits, bitorder="little")
    state.mask = mask


def select(state: State, head: Head, body: VectorBody) -> None:
    """``dst[i, j] = src0[i, j] if mask[i, j] == 0 else src1[i, j]``."""
    if count := body.rows * body.count:
        dst = state.ub.tensor(head.dst, count, raw(head.dtype))
        src0, src1 = _sources(state.ub, head, count)
        wide_mask = state.ub.tensor(head.aux, body.rows * body.pitch, raw(head.aux_dtype))
        mask = wide_mask.reshape(body.rows, body.pitch)[:, : body.count].ravel()
        dst[:] = np.where(mask == 0, src0, src1)


def select_bits(state: State, head: Head, body: VectorBody) -> None:
    """Bit 1 picks ``src0``, and bit 0 picks ``src1``."""
    if body.count:
        dst = state.ub.tensor(head.dst, body.count, raw(head.dtype))
        src0, src1 = _sources(state.ub, head, body.count)
        dst[:] = np.where(state.ub.bits(head.aux, body.count), src0, src1)


def compress(state: State, head: Head, body: VectorBody) -> None:
    """The elements whose bit is 1 come first, in order, and the rest is ``fill``."""
    count_dst = state.ub.tensor(body.pitch, 1, "<u4")
    kept = 0
    if body.count:
        dst = state.ub.tensor(head.dst, body.count, raw(head.dtype))
        src, fill = _sources(state.ub, head, body.count)
        packed = src[state.ub.bits(head.aux, body.count)]
        kept = packed.size
        dst[:] = np.concatenate([packed, fill[kept:]])
    count_dst[0] = kept


def elementwise(state: State, head: Head, body: VectorBody) -> None:
    if body.count:
        dst = state.ub.tensor(head.dst, body.count, raw(head.dtype))
        dst[:] = operate(head.operation, head.dtype, *_sources(state.ub, head, body.count))


def cast(state: State, head: Head, body: VectorBody) -> None:
    if body.count:
        dst = state.ub.tensor(head.dst, body.count, raw(head.aux_dtype))
        src = state.ub.tensor(head.src0, body.count, raw(head.dtype))
        dst[:] = convert(src, head.dtype, head.aux_dtype)


def iota(state: State, head: Head, body: VectorBody) -> None:
    """``dst[i] = start + i * step``, which wraps."""
    if body.count:
        dst = state.ub.tensor(head.dst, body.count, raw(head.dtype))
        start, step = _sources(state.ub, head, body.count)
        dst[:] = start + np.arange(body.count).astype(dst.dtype) * step


def _mask_words(body: VectorBody) -> int:
    return body.mask_high << WORD_BITS | body.mask_low


def _sources(ub: Buffer, head: Head, count: int) -> tuple[np.ndarray, np.ndarray]:
    return (
        ub.source(head.src0_kind, head.src0, count, head.dtype),
        ub.source(head.src1_kind, head.src1, count, head.dtype),
    )


def _relate(head: Head, src0: np.ndarray, src1: np.ndarray) -> NDArray[np.bool_]:
    # A signalling NaN compares like any other, but raises the invalid flag.
    with np.errstate(invalid="ignore"):
        return _RELATIONS[head.mode](values_of(src0, head.dtype), values_of(src1, head.dtype))
