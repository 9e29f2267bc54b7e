"""The vendor's indexed ops, each of which is one command, and its ops on slices of a block."""

from math import prod
from typing import Any

from veclane.isa.command import Axis, MemoryBody
from veclane.isa.ops import Opcode
from veclane.isa.types import MAX_BOUNDARY, MAX_RANK, DType
from veclane.model.state import CommandFault

from ....lowering.commands import result_view
from ....lowering.layout import Layout, Shape, dense_strides
from ....lowering.materialize import dense, operand, patched
from ....lowering.memory import note_write
from ....lowering.pointers import out_of_bounds
from ....lowering.trace import current, refuse
from ... import operators
from ...blocks import arange, flip, reshape
from ...control import range as parallel
from ...core import (
    axis_of,
    block_shape,
    converted,
    integers,
    named,
    stretched,
    strided,
    tensor,
    to_tensor,
)
from ...memory import as_pointer, load
from ...missing import any_function

__all__ = [
    "cast",
    "compile_hint",
    "extract_slice",
    "flip",
    "gather_out_to_ub",
    "get_element",
    "index_put",
    "index_select_simd",
    "insert_slice",
    "multibuffer",
    "parallel",
    "scatter_ub_to_out",
]

_DATA_TYPES = DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32


def _extension(function: Any) -> Any:
    setattr(tensor, function.__name__, wrapped := named(function.__name__)(function))
    return wrapped


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise ValueError(f"{current().origin.op}: {rule}")


def _indexed(
    opcode: Opcode,
    base: tensor,
    index: tensor,
    shape: Shape,
    boundary: Any,
    dim: Any,
    lists: dict[str, Any],
    **data: Any,
) -> tensor:
    """``lists`` has the strides, the ends and the starts, by their names."""
    pointer, (boundary, dim), rank = as_pointer(base), integers(boundary, dim), len(shape)
    argument = pointer.tensor
    _require(not base.shape, f"the pointer must be a scalar, not a {base}")
    _require(
        argument.dtype in _DATA_TYPES,
        f"the pointer is a {base.dtype}, but the data must be float16, bfloat16 or float32",
    )
    _require(index.value.dtype.is_integer, f"index must hold integers, not {index.dtype}")
    _require(1 <= rank <= MAX_RANK, f"the tile has rank {rank}, but it must be 1 to {MAX_RANK}")
    _require(0 <= dim < rank, f"dim={dim} must be from 0 to {rank - 1}")
    _require(0 <= boundary <= MAX_BOUNDARY, f"index_boundary={boundary} must be from 0 to 2^32")
    for name, given in lists.items():
        _require(len(integers(given)) == rank, f"{name} must have an entry for each of {rank} axes")
    axes = [
        Axis(size=size, stride=stride, end=end, start=start)
        for size, stride, end, start in zip(shape, *map(integers, lists.values()), strict=True)
    ]
    address = argument.address + pointer.layout.start * argument.dtype.itemsize
    if not 0 <= address < 1 << current().config.address_bits:
        raise out_of_bounds(argument, pointer.layout.start)
    body = MemoryBody(
        pointer=address,
        allocation_start=argument.extent.start,
        allocation_end=argument.extent.stop,
        boundary=boundary,
    )
    fields = {"dtype": argument.dtype, "aux_dtype": index.value.dtype, "dim": dim, **data}
    try:
        buffer = current().emit(opcode, body, axes, aux=dense(index.value), **fields)
    except CommandFault as fault:
        half = 1 << current().config.address_bits - 1
        distance = (fault.addresses[0] - argument.address + half) % (2 * half) - half
        raise out_of_bounds(argument, distance // argument.dtype.itemsize) from None
    return tensor(result_view(buffer, argument.dtype, prod(shape)), shape)


def _stored(ptr: tensor, value: Any, shape: Shape) -> Any:
    note_write(argument := as_pointer(ptr).tensor)
    if (block := to_tensor(value, argument.dtype)).shape:
        _require(block.shape == shape, f"value is a {block}, but index has the shape {shape}")
        matches = block.value.dtype is argument.dtype
        _require(matches, f"value has the type {block.dtype}, but the pointer is a {ptr.dtype}")
    return operand(stretched(converted(block, argument.dtype), shape).value)


@_extension
def gather_out_to_ub(
    src: tensor,
    index: tensor,
    index_boundary: Any,
    dim: Any,
    src_stride: Any,
    end_offset: Any,
    start_offset: Any,
    other: Any = None,
) -> tensor:
    filler = converted(0 if other is None else other, as_pointer(src).tensor.dtype)
    _require(not filler.shape, f"other must be a scalar, not a {filler}")
    lists = {"src_stride": src_stride, "end_offset": end_offset, "start_offset": start_offset}
    arguments = index.shape, index_boundary, dim, lists
    return _indexed(Opcode.GATHER, src, index, *arguments, src1=filler.value, keep_lines=True)


@_extension
def scatter_ub_to_out(
    ptr: tensor,
    value: Any,
    index: tensor,
    index_boundary: Any,
    dim: Any,
    dst_stride: Any,
    end_offset: Any,
    start_offset: Any,
) -> None:
    lists = {"dst_stride": dst_stride, "end_offset": end_offset, "start_offset": start_offset}
    stored = _stored(ptr, value, index.shape)
    _indexed(Opcode.SCATTER, ptr, index, index.shape, index_boundary, dim, lists, src0=stored)


@_extension
def index_put(
    ptr: tensor,
    index: tensor,
    value: tensor,
    dim: Any,
    index_boundary: Any,
    end_offset: Any,
    start_offset: Any,
    dst_stride: Any,
) -> None:
    shape, [dim] = to_tensor(value).shape, integers(dim)
    _require(len(shape) >= 2, f"value has rank {len(shape)}, but it must be 2 to {MAX_RANK}")
    _require(0 <= dim < len(shape) - 1, f"dim={dim} must be an axis of value, and not the last")
    _require(
        index.numel == shape[dim],
        f"index has {index.numel} elements, but value.shape[{dim}] is {shape[dim]}",
    )
    lists = {"dst_stride": dst_stride, "end_offset": end_offset, "start_offset": start_offset}
    stored = _stored(ptr, value, shape)
    _indexed(Opcode.INDEX_PUT, ptr, index, shape, index_boundary, dim, lists, src0=stored)


@_extension
def index_select_simd(
    src: tensor, dim: Any, index: tensor, src_shape: Any, src_offset: Any, read_shape: Any
) -> tensor:
    """Slices of a dense tensor. Where they reach past ``src_shape`` on another axis, they are 0."""
    sizes, starts, counts = (integers(each) for each in (src_shape, src_offset, read_shape))
    _require(len(sizes) == len(starts) == len(counts), "the three shapes must have one length")
    _require(len(index.shape) == 1, f"index must have rank 1, not the shape {index.shape}")
    dim = axis_of(dim, len(sizes))
    pointers: Any = src
    mask: Any = True
    for axis, stride in enumerate(dense_strides(sizes)):
        along: Any = index if axis == dim else operators.add(arange(0, counts[axis]), starts[axis])
        along = reshape(along, [along.numel if n == axis else 1 for n in range(len(sizes))])
        pointers += operators.mul(converted(along, DType.INT64), stride)
        mask &= axis == dim or along < sizes[axis]
    return load(pointers, mask)


def _slice(block: tensor, offsets: Any, sizes: Any, strides: Any) -> tuple[Shape, list[int], int]:
    """Its shape, its strides and its start, in positions of the block."""
    offsets, shape, steps = integers(offsets), block_shape(sizes), integers(strides)
    ranks = {len(each) for each in (offsets, shape, steps, block.shape)}
    _require(len(ranks) == 1, f"give an entry for each axis of the {block}")
    for offset, size, step, length in zip(offsets, shape, steps, block.shape, strict=True):
        last = offset + (size - 1) * step
        _require(
            offset >= 0 and step >= 0 and last < length,
            f"positions {offset} to {last} are not all inside an axis of length {length}",
        )
    weights = dense_strides(block.shape)
    start = sum(offset * weight for offset, weight in zip(offsets, weights, strict=True))
    return shape, [step * weight for step, weight in zip(steps, weights, strict=True)], start


@_extension
def extract_slice(ful: tensor, offsets: Any, sizes: Any, strides: Any) -> tensor:
    return strided(ful, *_slice(ful, offsets, sizes, strides))


@_extension
def insert_slice(ful: tensor, sub: tensor, offsets: Any, sizes: Any, strides: Any) -> tensor:
    shape, steps, start = _slice(ful, offsets, sizes, strides)
    _require(sub.shape == shape, f"sizes is {shape}, but the slice is a {sub}")
    patch = Layout.of(shape, steps, start), converted(sub, ful.value.dtype).value
    return tensor(patched(ful.value, ful.numel, patch), ful.shape)


@_extension
def get_element(src: tensor, indice: Any) -> tensor:
    ones = [1] * len(src.shape)
    return reshape(extract_slice(src, indice, ones, ones), ())


@named("cast")
def cast(
    input: Any,
    dtype: Any,
    fp_downcast_rounding: str | None = None,
    bitcast: bool = False,
    overflow_mode: str | None = None,
) -> tensor:
    if overflow_mode not in (None, "trunc"):
        refuse(f"overflow_mode={overflow_mode!r} is not supported: the lane keeps the low bits")
    return operators.cast(input, dtype, fp_downcast_rounding, bitcast)


def compile_hint(*args: Any, **kwargs: Any) -> None:
    """A hint for the vendor's compiler."""


multibuffer = compile_hint

__getattr__ = any_function("extension")
