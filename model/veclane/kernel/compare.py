"""``compares``, and the mask register that its repeat forms use."""

from dataclasses import dataclass, fields

import numpy as np

from veclane.isa.command import CmpMode, Command, Form, Head, VectorBody
from veclane.isa.ops import Opcode
from veclane.isa.record import WORD_BITS
from veclane.isa.types import BLOCK_BYTES, MAX_REPEATS, REPEAT_BLOCKS, REPEAT_BYTES, DType

from . import operands
from .integers import UINT64_MAX, integer, integers, is_integer
from .recording import Recording
from .tensor import UbElement, UbTensor

PACKED = np.dtype(np.uint8)
_MAX_STRIDE = VectorBody.layout()["block_stride"].ones


@dataclass(frozen=True)
class RepeatParams:
    """Strides of the repeat forms of ``compares``, in 32-byte blocks.

    The two ``dst`` strides have no effect: the result is always packed densely.
    """

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = REPEAT_BLOCKS
    src_rep_stride: int = REPEAT_BLOCKS

    def __post_init__(self) -> None:
        for field in fields(self):
            stride = integer(field.name, getattr(self, field.name), 0, _MAX_STRIDE)
            object.__setattr__(self, field.name, stride)


def comparison_mode(mode: object) -> CmpMode:
    if isinstance(mode, CmpMode):
        return mode
    if isinstance(mode, str) and mode.upper() in CmpMode.__members__:
        return CmpMode[mode.upper()]
    error = ValueError if isinstance(mode, str) else TypeError
    raise error(f"mode must be a CmpMode or one of {', '.join(CmpMode.__members__)}, not {mode!r}")


def packed_bytes(bits: int) -> int:
    return -(-bits // 8)


def packed_tensor(recording: Recording, name: str, value: object, bits: int) -> UbTensor:
    """A ``uint8`` tensor that is long enough for ``bits`` bits."""
    tensor = operands.ub_tensor(recording, name, value)
    if tensor.dtype == np.bool_:
        raise TypeError(
            f"{name} has type bool, with a byte for each element, but it must be uint8, with a "
            'bit for each: compares(mask, False, "NE") packs a mask, under Kernel(strict=False)'
        )
    operands.require_type(name, tensor, PACKED)
    if tensor.size < packed_bytes(bits):
        raise ValueError(
            f"{name} has {tensor.size} bytes, but {bits} bits need {packed_bytes(bits)}"
        )
    return tensor


def compares(
    recording: Recording,
    src0: object,
    src1: object,
    mode: object,
    count: object,
    mask: object,
    repeat_time: object,
    repeat_params: object,
    dst: object,
) -> UbTensor:
    mode = comparison_mode(mode)
    tensors = operands.tensor_and_scalar(recording, src0, src1)
    name, first = next(iter(tensors.items()))
    _check_type(recording, name, first, mode)
    shape = first.shape if count is None and repeat_time is None else None
    left = operands.source(recording, "src0", src0, first.dtype, shape)
    right = operands.source(recording, "src1", src1, first.dtype, shape)

    if repeat_time is None:
        for name, value in ("mask", mask), ("repeat_params", repeat_params):
            if value is not None:
                raise ValueError(f"{name}={value!r} needs repeat_time, which chooses a repeat form")
        form, body = Form.COUNT, _count_form(recording, tensors, count)
        bits = body.count
    elif count is not None:
        raise ValueError(f"give count={count!r} or repeat_time={repeat_time!r}, but not both")
    else:
        form, body = _repeat_form(recording, tensors, mask, repeat_time, repeat_params)
        bits = body.rows * REPEAT_BYTES // first.dtype.itemsize

    if dst is None:
        dst = recording.new_ub((packed_bytes(bits),), PACKED)
    dst = packed_tensor(recording, "dst", dst, bits)
    _check_overlap(dst, src0=src0, src1=src1)
    head = Head(
        opcode=Opcode.COMPARES,
        dtype=DType.of(first.dtype),
        mode=mode,
        form=form,
        dst=dst.address,
        src0_kind=left.kind,
        src0=left.word,
        src1_kind=right.kind,
        src1=right.word,
    )
    recording.emit(Command(head, body))
    return dst


def set_vector_mask(recording: Recording, high: object, low: object) -> None:
    high, low = integer("high", high, 0, UINT64_MAX), integer("low", low, 0, UINT64_MAX)
    recording.progress.mask = high << WORD_BITS | low
    recording.emit(Command(Head(opcode=Opcode.SET_MASK), VectorBody(mask_low=low, mask_high=high)))


def _check_type(recording: Recording, name: str, tensor: UbTensor, mode: CmpMode) -> None:
    operands.vendor_types(recording, name, tensor, *(t for t in DType if t is not DType.BOOL))
    operands.vendor_rule(
        recording,
        tensor.dtype != np.float64 or mode is CmpMode.EQ,
        f"mode is {mode.name} and {name} has type float64",
        "float64 supports only EQ",
    )


def _check_overlap(dst: UbTensor, **sources: object) -> None:
    if not any(isinstance(value, UbElement) for value in sources.values()):
        operands.require_apart_or_same(dst, **sources)
        return
    for name, value in sources.items():
        if isinstance(value, operands.InUb) and operands.overlaps(dst, value):
            raise ValueError(
                f"dst overlaps {name}: no source may overlap dst when the scalar is a UB element"
            )


def _count_form(recording: Recording, tensors: dict[str, UbTensor], count: object) -> VectorBody:
    name, shortest = min(tensors.items(), key=lambda item: item[1].size)
    count = shortest.size if count is None else integer("count", count, least=0)
    if count > shortest.size:
        raise ValueError(f"count={count} is more than the {shortest.size} elements of {name}")
    size = count * shortest.dtype.itemsize
    operands.vendor_rule(
        recording,
        size % REPEAT_BYTES == 0,
        f"count={count} elements of {shortest.dtype} are {size} bytes",
        f"they must be a multiple of {REPEAT_BYTES} bytes",
    )
    return VectorBody(count=count)


def _repeat_form(
    recording: Recording,
    tensors: dict[str, UbTensor],
    mask: object,
    repeat_time: object,
    params: object,
) -> tuple[Form, VectorBody]:
    name, first = next(iter(tensors.items()))
    if first.dtype.itemsize not in (2, 4):
        raise TypeError(
            f"{name} has type {first.dtype}, but repeat_time needs a 16- or 32-bit type: use count"
        )
    repeats = integer("repeat_time", repeat_time, 0, MAX_REPEATS)
    params = RepeatParams() if params is None else params
    if not isinstance(params, RepeatParams):
        raise TypeError(f"repeat_params must be a RepeatParams, not {params!r}")

    elements = REPEAT_BYTES // first.dtype.itemsize
    if mask is None:
        form, words = Form.MASK_REGISTER, 0
    elif is_integer(mask):
        form, words = Form.MASK_COUNT, integer(f"mask, for {first.dtype},", mask, 1, elements)
        recording.progress.mask = (1 << words) - 1
    else:
        form, words = Form.MASK_BITS, _bit_mask(mask, first.dtype, elements)
        recording.progress.mask = words

    for name, tensor in tensors.items():
        _check_reach(name, tensor, recording.progress.mask, repeats, params)
    body = VectorBody(
        rows=repeats,
        block_stride=params.src_blk_stride,
        repeat_stride=params.src_rep_stride,
        mask_low=words & UINT64_MAX,
        mask_high=words >> WORD_BITS,
    )
    return form, body


def _bit_mask(mask: object, dtype: np.dtype, elements: int) -> int:
    if not operands.is_tensor(mask):
        raise TypeError(f"mask must be an integer or a list of 64-bit words, not {mask!r}")
    words = list(integers("mask", mask, 0, UINT64_MAX))
    if len(words) not in (2, 4):
        raise ValueError(f"mask={words} must have 2 or 4 words, not {len(words)}")
    bits = sum(word << n * WORD_BITS for n, word in enumerate(words))
    if not bits:
        raise ValueError(f"mask={words} must not be all zero")
    if bits >> elements:
        raise ValueError(
            f"mask={words} sets bit {bits.bit_length() - 1}, "
            f"but a repeat of {dtype} has only {elements} elements"
        )
    return bits


def _check_reach(
    name: str, tensor: UbTensor, mask: int, repeats: int, params: RepeatParams
) -> None:
    """No stride is negative, so the last repeat reaches furthest."""
    per_block = BLOCK_BYTES // tensor.dtype.itemsize
    offsets = [
        element // per_block * params.src_blk_stride * per_block + element % per_block
        for element in range(REPEAT_BLOCKS * per_block)
        if mask >> element & 1
    ]
    if repeats and offsets:
        furthest = (repeats - 1) * params.src_rep_stride * per_block + max(offsets)
        if furthest >= tensor.size:
            raise ValueError(
                f"repeat_time={repeats} with src_blk_stride={params.src_blk_stride} and "
                f"src_rep_stride={params.src_rep_stride} reads element {furthest} of {name}, "
                f"which has only {tensor.size}"
            )
