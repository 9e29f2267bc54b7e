"""``Compares``, ``Compare`` and the mask register."""

from veclane.isa.command import CmpMode, Form, Head, VectorBody
from veclane.isa.ops import Opcode, Source
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, MASK_BITS, MAX_REPEATS, REPEAT_BYTES, DType
from veclane.launch import Unsupported

from . import operands
from .arguments import Local, MaskWords, Scalar, type_name
from .core import FULL_MASK, Core
from .operands import Operand

_TYPES = tuple(dtype for dtype in DType if dtype is not DType.BOOL)
_MASK_LENGTHS = (2, 4)
_MASK_PLACEHOLDER = 0


def with_count(
    core: Core,
    dst: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    configured: int,
    mode: int,
    count: int,
) -> None:
    side = _scalar_side(src0, src1, configured)
    head = _head(src0, src1, mode)
    _require_whole_repeats(count, head.dtype)
    sources = operands.sources(src0, src1, count, side)
    _emit(core, head, VectorBody(count=count), dst, count, sources)


def of_tensors(core: Core, dst: Local, src0: Local, src1: Local, mode: int, count: int) -> None:
    head = _head(src0, src1, mode)
    _require_whole_repeats(count, head.dtype)
    _emit(core, head, VectorBody(count=count), dst, count, operands.sources(src0, src1, count))


def with_repeats(
    core: Core,
    dst: Local,
    src0: Local | Scalar,
    src1: Local | Scalar,
    configured: int,
    mode: int,
    sets_mask: int,
    mask: int | MaskWords,
    repeats: int,
    block_stride: int,
    repeat_stride: int,
) -> None:
    side = _scalar_side(src0, src1, configured)
    dtype = operands.common_type(src0=src0, src1=src1)
    if dtype.itemsize not in (2, 4):
        raise Unsupported(
            f"the sources have type {type_name(dtype)}, which supports only the form with a count"
        )
    if not 0 <= repeats <= MAX_REPEATS:
        raise Unsupported(f"repeatTime is {repeats}, but it must be from 0 to {MAX_REPEATS}")
    if not sets_mask:
        form, words, active = Form.MASK_REGISTER, 0, _mask_register(core, mask)
    elif isinstance(mask, int):
        form, words, active = Form.MASK_COUNT, mask, _leading_ones(mask, dtype)
    else:
        form, words, active = Form.MASK_BITS, mask.bits, _bit_mask(mask, dtype)
    core.registers.mask = active

    high, low = divmod(words, 1 << WORD_BITS)
    strides = {"block_stride": block_stride, "repeat_stride": repeat_stride}
    body = VectorBody(rows=repeats, mask_low=low, mask_high=high, **strides)
    sources = operands.sources(src0, src1, _reach(body, active, dtype), side)
    _emit(core, _head(src0, src1, mode, form), body, dst, repeats * _per_repeat(dtype), sources)


def set_mask(core: Core, high: Scalar, low: Scalar) -> None:
    _load_mask(core, high.bits << WORD_BITS | low.bits)


def set_mask_count(core: Core, count: int) -> None:
    if not 0 <= count <= MASK_BITS:
        raise Unsupported(f"the mask is {count}, but it must be from 0 to {MASK_BITS}")
    _load_mask(core, (1 << count) - 1)


def reset_mask(core: Core) -> None:
    _load_mask(core, FULL_MASK)


def _load_mask(core: Core, bits: int) -> int:
    high, low = divmod(bits, 1 << WORD_BITS)
    core.emit(Head(opcode=Opcode.SET_MASK), VectorBody(mask_low=low, mask_high=high))
    core.registers.mask = bits
    return bits


def _scalar_side(src0: Local | Scalar, src1: Local | Scalar, configured: int) -> int:
    side = operands.scalar_side(src0, src1, configured)
    if isinstance(scalar := (src0, src1)[side], Local) and scalar.variable_index:
        raise Unsupported(
            f"the scalar src{side} is an element of a LocalTensor, so its index must be a "
            "compile-time constant: declare it constexpr"
        )
    return side


def _head(src0: Local | Scalar, src1: Local | Scalar, mode: int, form: Form = Form.COUNT) -> Head:
    dtype = operands.common_type(src0=src0, src1=src1)
    operands.require_type("src0", dtype, _TYPES)
    if mode not in list(CmpMode):
        raise Unsupported(f"cmpMode is {mode}, which is no CMPMODE")
    if dtype is DType.FLOAT64 and mode != CmpMode.EQ:
        raise Unsupported(f"cmpMode is {CmpMode(mode).name}, but double supports only CMPMODE::EQ")
    return Head(opcode=Opcode.COMPARES, dtype=dtype, mode=CmpMode(mode), form=form)


def _emit(
    core: Core, head: Head, body: VectorBody, dst: Local, bits: int, sources: dict[str, Operand]
) -> None:
    operands.require_type("dst", dst.dtype, [DType.UINT8])
    result = operands.packed_bits("dst", dst, bits)
    overlapping = [name for name, source in sources.items() if result.overlaps(source)]
    if overlapping and any(source.kind is Source.ELEMENT for source in sources.values()):
        raise Unsupported(
            f"dst overlaps {overlapping[0]}, but no source may overlap dst when the scalar is an "
            "element of a LocalTensor"
        )
    src0, src1 = sources.values()
    if len(overlapping) > 1:
        operands.require_apart(result, src1=src1)
    core.compute(head, body, result, core.set_aside(result, src0), core.set_aside(result, src1))


def _require_whole_repeats(count: int, dtype: DType) -> None:
    if (size := operands.require_count(count) * dtype.itemsize) % REPEAT_BYTES:
        raise Unsupported(
            f"count is {count}, which is {size} bytes of {type_name(dtype)}, "
            f"but it must be a multiple of {REPEAT_BYTES} bytes"
        )


def _per_repeat(dtype: DType) -> int:
    return REPEAT_BYTES // dtype.itemsize


def _mask_register(core: Core, given: int | MaskWords) -> int:
    if (given if isinstance(given, int) else given.bits) != _MASK_PLACEHOLDER:
        raise Unsupported("isSetMask is false, so the mask must be MASK_PLACEHOLDER")
    return _load_mask(core, FULL_MASK) if core.registers.mask is None else core.registers.mask


def _leading_ones(count: int, dtype: DType) -> int:
    most = _per_repeat(dtype)
    if not 1 <= count <= most:
        raise Unsupported(f"mask is {count}, but for {type_name(dtype)} it must be 1 to {most}")
    return (1 << count) - 1


def _bit_mask(mask: MaskWords, dtype: DType) -> int:
    if mask.length not in _MASK_LENGTHS:
        raise Unsupported(f"mask is an array of length {mask.length}, but it must be 2 or 4")
    if not mask.bits:
        raise Unsupported("every word of mask is 0, but at least one bit must be set")
    if mask.bits >> (most := _per_repeat(dtype)):
        raise Unsupported(
            f"mask[{(mask.bits.bit_length() - 1) // WORD_BITS}] must be 0, "
            f"because a repeat of {type_name(dtype)} has only {most} elements"
        )
    return mask.bits


def _reach(body: VectorBody, active: int, dtype: DType) -> int:
    """How many elements of a source lie up to the last that is read."""
    per_block = BLOCK_BYTES // dtype.itemsize
    places = (divmod(n, per_block) for n in range(_per_repeat(dtype)) if active >> n & 1)
    ends = [block * body.block_stride * per_block + place + 1 for block, place in places]
    return (body.rows - 1) * body.repeat_stride * per_block + max(ends) if body.rows and ends else 0
