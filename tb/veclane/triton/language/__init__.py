"""``triton.language``, on the lane. docs/triton.md lists what it has."""

# Every name here is public.
# ruff: noqa: F401

from typing import Any

from . import core, extra, math, missing
from .blocks import (
    arange,
    broadcast,
    broadcast_to,
    cat,
    expand_dims,
    flip,
    full,
    interleave,
    join,
    num_programs,
    permute,
    program_id,
    ravel,
    reshape,
    split,
    trans,
    view,
    zeros,
    zeros_like,
)
from .control import (
    assume,
    debug_barrier,
    device_assert,
    device_print,
    max_constancy,
    max_contiguous,
    multiple_of,
    range,
    static_assert,
    static_print,
    static_range,
)
from .core import TRITON_MAX_TENSOR_NUMEL, constexpr, tensor
from .dtypes import (
    bfloat16,
    block_type,
    dtype,
    float8e4b8,
    float8e4b15,
    float8e4nv,
    float8e5,
    float8e5b16,
    float16,
    float32,
    float64,
    int1,
    int8,
    int16,
    int32,
    int64,
    pointer_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .extra.cann.extension import (
    compile_hint,
    extract_slice,
    get_element,
    insert_slice,
    multibuffer,
    parallel,
)
from .memory import advance, atomic_add, atomic_max, atomic_min, load, make_block_ptr, store
from .operators import (
    PropagateNan,
    abs,
    add,
    cast,
    cdiv,
    ceil,
    clamp,
    cos,
    erf,
    exp,
    exp2,
    fdiv,
    floor,
    log,
    log2,
    maximum,
    minimum,
    mul,
    rsqrt,
    sigmoid,
    sin,
    sqrt,
    sub,
    where,
)
from .reductions import argmax, argmin, gather, histogram, max, min, reduce, reduce_or, sum, xor_sum


class const:
    """Marks a pointer parameter that the kernel only reads."""


def __getattr__(name: str) -> Any:
    if name in missing.FUNCTIONS:
        return missing.FUNCTIONS[name]
    raise AttributeError(f"module 'triton.language' has no attribute {name!r}")
