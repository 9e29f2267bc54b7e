"""Reductions along an axis, ``tl.histogram`` and ``tl.gather``."""

import operator
from math import prod
from typing import Any

from veclane.isa.arithmetic import Reduce
from veclane.isa.command import CmpMode
from veclane.isa.types import DType, Family
from veclane.launch import OutOfBounds

from ..lowering import arithmetic, pointers
from ..lowering.layout import Layout, Shape, dense_strides
from ..lowering.reductions import identity, reduce_axis, spilled
from ..lowering.trace import current
from .blocks import arange, ravel, reshape, zeros_like
from .core import axis_of, builtin, converted, lane_type, member, strided, tensor, to_tensor
from .memory import WITHOUT_RESULT, as_pointer, atomic_add, load
from .operators import add, mul, where


def _widened(block: tensor, unsigned: DType = DType.INT32) -> tensor:
    """Triton reduces in at least 32 bits. Only a sum keeps a narrow type unsigned."""
    lane = block.value.dtype
    if lane.itemsize >= 4:
        return block
    if lane.is_float:
        return converted(block, DType.FLOAT32)
    return converted(block, unsigned if lane.family is Family.UNSIGNED else DType.INT32)


def _around(shape: Shape, axis: Any, keep_dims: bool) -> tuple[int, int, int, Shape]:
    """The elements before the axis, along it and after it; and the shape of the result."""
    first = 0 if axis is None else axis_of(axis, len(shape))
    stop = len(shape) if axis is None else first + 1
    kept = (1,) * (stop - first) if keep_dims else ()
    result = *shape[:first], *kept, *shape[stop:]
    return prod(shape[:first]), prod(shape[first:stop]), prod(shape[stop:]), result


def _reduced(reduce: Reduce, block: tensor, axis: Any, keep_dims: bool) -> tensor:
    before, length, after, shape = _around(block.shape, axis, keep_dims)
    return tensor(reduce_axis(reduce, block.value, before, length, after), shape)


@member
def sum(input: Any, axis: Any = None, keep_dims: bool = False, dtype: Any = None) -> tensor:
    """A 16-bit float is summed in float32, and rounded once."""
    block = to_tensor(input) if dtype is None else converted(input, lane_type(dtype))
    total = _reduced(Reduce.ADD, _widened(block, DType.UINT32), axis, keep_dims)
    keeps_type = dtype is not None or block.value.dtype.is_float
    return converted(total, block.value.dtype) if keeps_type else total


def _extreme(reduce: Reduce, input: Any, axis: Any, keep_dims: bool) -> tensor:
    value = (block := _widened(to_tensor(input))).value
    if value.dtype.is_float:
        is_number = arithmetic.compare(CmpMode.EQ, value, value)
        value = arithmetic.where(is_number, value, identity(reduce, value))
    return _reduced(reduce, tensor(value, block.shape), axis, keep_dims)


def _position(reduce: Reduce, input: tensor, axis: Any, keep_dims: bool) -> tensor:
    """Of the first element that equals the extreme."""
    block: Any = ravel(input) if axis is None else input
    along = 0 if axis is None else axis_of(axis, len(block.shape))
    length = block.shape[along]
    positions = reshape(arange(0, length), length, *[1] * (len(block.shape) - along - 1))
    found = where(block == _extreme(reduce, block, along, True), positions, length - 1)
    return _reduced(Reduce.MIN, reshape(found, input.shape), axis, keep_dims)


def _extreme_function(reduce: Reduce) -> tuple[Any, Any]:
    def extreme(
        input: Any,
        axis: Any = None,
        return_indices: bool = False,
        return_indices_tie_break_left: bool = True,
        keep_dims: bool = False,
    ) -> Any:
        found = _extreme(reduce, input, axis, keep_dims)
        return (found, _position(reduce, input, axis, keep_dims)) if return_indices else found

    def position(
        input: Any, axis: Any, tie_break_left: bool = True, keep_dims: bool = False
    ) -> tensor:
        return _position(reduce, input, axis, keep_dims)

    extreme.__name__, position.__name__ = reduce.name.lower(), f"arg{reduce.name.lower()}"
    return member(extreme), member(position)


min, argmin = _extreme_function(Reduce.MIN)
max, argmax = _extreme_function(Reduce.MAX)


@builtin
def reduce(input: Any, axis: Any, combine_fn: Any, keep_dims: bool = False) -> Any:
    """Combines neighbours, as a tree. ``input`` is a block, or a tuple of blocks of one shape."""
    blocks = list(input) if isinstance(input, tuple) else [input]
    before, length, after, shape = _around(blocks[0].shape, axis, keep_dims)

    def rows(count: int, first: int) -> list[tensor]:
        """Every second one, from ``first``."""
        strides = length * after, 2 * after, 1
        return [strided(each, (before, count, after), strides, first * after) for each in blocks]

    def combined(left: list[tensor], right: list[tensor]) -> list[tensor]:
        with current().in_user_code():
            result = combine_fn(*left, *right)
        return list(result) if isinstance(result, tuple) else [result]

    leftovers = []
    while length > 1:
        leftovers += [rows(1, length - 1)] * (length % 2)
        blocks, length = combined(rows(length // 2, 0), rows(length // 2, 1)), length // 2
    for leftover in reversed(leftovers):
        blocks = combined(blocks, leftover)
    results = tuple(reshape(block, shape) for block in blocks)
    return results if isinstance(input, tuple) else results[0]


@member
def xor_sum(input: tensor, axis: Any = None, keep_dims: bool = False) -> tensor:
    return reduce(input, axis, operator.xor, keep_dims)


@member
def reduce_or(input: tensor, axis: Any, keep_dims: bool = False) -> tensor:
    return reduce(input, axis, operator.or_, keep_dims)


@member
def histogram(input: tensor, num_bins: Any, mask: Any = None) -> tensor:
    """A value that has no bin is not counted."""
    if len(input.shape) != 1 or not input.value.dtype.is_integer:
        raise TypeError(f"tl.histogram takes a row of integers, not a {input}")
    values: Any = _widened(input)
    bins = arange(0, num_bins)
    counted = (values >= 0) & (values < num_bins) & (True if mask is None else mask)
    counts = tensor(spilled(zeros_like(bins).value, "the histogram"), ())
    WITHOUT_RESULT[atomic_add](add(counts, values), 1, counted)
    return load(add(counts, bins))


@member
def gather(src: tensor, index: tensor, axis: Any) -> tensor:
    axis = axis_of(axis, len(src.shape))
    if not index.value.dtype.is_integer or index.shape != (
        *src.shape[:axis],
        *index.shape[axis : axis + 1],
        *src.shape[axis + 1 :],
    ):
        raise ValueError(f"a {index} is no index for axis {axis} of a {src}")
    for position in pointers.peek_integers(arithmetic.as_linear(index.value)).tolist():
        if not 0 <= position < src.shape[axis]:
            cause = f"tl.gather is out of bounds: index {position} on axis {axis} of a {src}"
            raise OutOfBounds.at(current().origin, cause)
    strides = list(dense_strides(src.shape))
    step, strides[axis] = strides[axis], 0
    others = arithmetic.linear(DType.INT32, Layout.of(index.shape, strides))
    places = add(tensor(spilled(src.value, "the source block"), ()), mul(_widened(index), step))
    return load(tensor(pointers.advance(as_pointer(places), others), index.shape))
