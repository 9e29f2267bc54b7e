"""Elementwise operations. Both operands have one type and one size."""

from dataclasses import replace
from functools import partial
from math import gcd

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from . import commands, scalars
from .layout import Layout
from .materialize import dense, in_ub, logical, on_lane, select
from .multiply import multiply as multiply_on_lane
from .trace import current
from .values import (
    Constant,
    Linear,
    Mask,
    Value,
    View,
    bounded,
    bounds_of,
    fits,
    limits,
    signed,
    unsigned,
    wrapped,
)


def like(value: Value, number: float) -> Constant:
    return Constant.of(number, value.dtype, value.size)


def as_linear(value: Value) -> Linear:
    if isinstance(value, Linear):
        return value
    if isinstance(value, Constant):
        return Linear(value.dtype, Layout.constant(value.size, value.value))
    return Linear(value.dtype, Layout.constant(value.size), in_ub(value), 1)


def linear(dtype: DType, layout: Layout, index: View | None = None, step: int = 0) -> Value:
    """``layout + step * index`` in its simplest form."""
    strides = (wrapped(stride, signed(dtype)) for stride in layout.strides)
    layout = Layout.of(layout.sizes, strides, wrapped(layout.start, signed(dtype)))
    step, origin = wrapped(step, signed(dtype)), current().origin
    if index and step:
        is_index = step == 1 and index.dtype is dtype and layout == Layout.constant(layout.size)
        return index if is_index else Linear(dtype, layout, index, step, origin)
    if layout.is_constant:
        return Constant.of(layout.start, dtype, layout.size)
    least = layout.bounds[0]
    value = Linear(dtype, layout.shifted(wrapped(least, dtype) - least), origin=origin)
    return value if fits(value.layout.bounds, dtype) else in_ub(value)


def narrowed(*values: Value) -> list[Value]:
    """64-bit integers as int32, if all are known to fit. The lane takes twice as many a cycle."""
    dtype = values[0].dtype
    is_wide = dtype.is_integer and dtype.itemsize == 8
    if is_wide and all(fits(bounds_of(value), DType.INT32) for value in values):
        return [cast(value, DType.INT32) for value in values]
    return list(values)


def operate(operation: Operation, a: Value, b: Value) -> Value:
    if isinstance(a, Constant) and isinstance(b, Constant):
        return scalars.operate(operation, a, b)
    if a.dtype is DType.BOOL:
        return _logical(operation, a, b)
    if a.dtype.is_integer:
        match operation:
            case Operation.ADD:
                return _add(as_linear(a), as_linear(b))
            case Operation.SUB:
                return _add(as_linear(a), _scaled(as_linear(b), -1))
            case Operation.MUL:
                return _multiply(a, b)
            case Operation.MIN | Operation.MAX:
                return _extreme(operation, a, b)
            case Operation.AND:
                return _bitwise_and(a, b)
    return _elementwise(operation, a, b)


add = partial(operate, Operation.ADD)
subtract = partial(operate, Operation.SUB)
multiply = partial(operate, Operation.MUL)


def _elementwise(operation: Operation, a: Value, b: Value) -> View:
    return on_lane(partial(commands.elementwise, operation), a, b)


def _scaled(value: Linear, factor: int) -> Linear:
    return replace(value, layout=value.layout.scaled(factor), step=value.step * factor)


def _add(a: Linear, b: Linear) -> Value:
    if (layout := a.layout.plus(b.layout)) is None:
        b = as_linear(dense(b))
        layout = a.layout
    if not (a.index and b.index) or a.index == b.index:
        return linear(a.dtype, layout, a.index or b.index, a.step + b.step)

    # Two indices become one on the lane. What their steps share stays symbolic.
    common = gcd(a.step, b.step) * (-1 if a.step < 0 else 1)
    zero, ratio = Layout.constant(a.size), b.step // common
    left = Linear(a.dtype, zero, a.index, a.step // common)
    right = Linear(a.dtype, zero, b.index, abs(ratio))
    ends = [end * (-1 if ratio < 0 else 1) for end in right.unwrapped_bounds]
    bounds = left.unwrapped_bounds[0] + min(ends), left.unwrapped_bounds[1] + max(ends)
    dtype = DType.INT32 if a.dtype.itemsize == 8 and fits(bounds, DType.INT32) else a.dtype
    operation = Operation.SUB if ratio < 0 else Operation.ADD
    index = _elementwise(operation, replace(left, dtype=dtype), replace(right, dtype=dtype))
    return linear(a.dtype, layout, bounded(index, bounds), common)


def _multiply(a: Value, b: Value) -> Value:
    if isinstance(a, Constant):
        a, b = b, a
    if isinstance(b, Constant):
        product = _scaled(as_linear(a), b.value)
        return linear(a.dtype, product.layout, product.index, product.step)
    return on_lane(partial(multiply_on_lane, dtype=a.dtype), *narrowed(a, b))


def _extreme(operation: Operation, a: Value, b: Value) -> Value:
    if bounds_of(a) > bounds_of(b):
        a, b = b, a
    pick = min if operation is Operation.MIN else max
    (a_least, a_most), (b_least, b_most) = bounds_of(a), bounds_of(b)
    if a_most <= b_least:
        return a if operation is Operation.MIN else b
    result = _elementwise(operation, *narrowed(a, b))
    return cast(bounded(result, (pick(a_least, b_least), pick(a_most, b_most))), a.dtype)


def _bitwise_and(a: Value, b: Value) -> Value:
    if isinstance(a, Constant):
        a, b = b, a
    keeps_low_bits = isinstance(b, Constant) and b.value >= 0 and not b.value & (b.value + 1)
    if keeps_low_bits and isinstance(a, Linear) and not a.index:
        modulus = bounds_of(b)[1] + 1
        quotient = a.layout.quotient(modulus)
        if quotient and (rest := a.layout.plus(quotient.scaled(-modulus))):
            return linear(a.dtype, rest)
    result = _elementwise(Operation.AND, *narrowed(a, b))
    tops = [most for least, most in map(bounds_of, (a, b)) if least >= 0]
    return cast(bounded(result, (0, min(tops))) if tops else result, a.dtype)


def as_mask(value: Value) -> Mask:
    """Of bools. The mask that is always false has the layout 0."""
    if isinstance(value, Mask):
        return value
    if isinstance(value, Constant):
        return Mask(value.size, () if value.value else (Layout.constant(value.size),))
    return Mask(value.size, predicates=(in_ub(value),))


def _logical(operation: Operation, a: Value, b: Value) -> Value:
    if isinstance(a, Constant):
        a, b = b, a
    if operation in (Operation.AND, Operation.MUL, Operation.MIN):
        if isinstance(b, Constant):
            return a if b.value else b
        a, b = as_mask(a), as_mask(b)
        negatives = tuple(dict.fromkeys(a.negatives + b.negatives))
        return Mask(a.size, negatives, tuple(dict.fromkeys(a.predicates + b.predicates)))
    if operation in (Operation.OR, Operation.MAX):
        if isinstance(b, Constant):
            return b if b.value else a
        return logical(Operation.OR, a, b)
    if isinstance(b, Constant):
        return _negated(a) if b.value else a
    return logical(Operation.XOR, a, b)


def _negated(value: Value) -> Value:
    if isinstance(value, Mask) and len(value.negatives) == 1 and not value.predicates:
        return Mask(value.size, (value.negatives[0].scaled(-1).shifted(-1),))
    return on_lane(partial(commands.compare, CmpMode.EQ), value, like(value, False))


def compare(mode: CmpMode, a: Value, b: Value) -> Value:
    if isinstance(a, Constant) and isinstance(b, Constant):
        return scalars.compare(mode, a, b)
    if a.dtype.is_integer and mode not in (CmpMode.EQ, CmpMode.NE):
        low, high = (a, b) if mode in (CmpMode.LT, CmpMode.LE) else (b, a)
        if known := _below(low, high, slack=mode in (CmpMode.LE, CmpMode.GE)):
            return known
    return on_lane(partial(commands.compare, mode), *narrowed(a, b))


def _below(low: Value, high: Value, slack: int) -> Value | None:
    """``low < high + slack``, if that needs no command."""
    if bounds_of(low)[1] < bounds_of(high)[0] + slack:
        return Constant(DType.BOOL, True, low.size)
    if bounds_of(low)[0] >= bounds_of(high)[1] + slack:
        return Constant(DType.BOOL, False, low.size)
    low, high = as_linear(low), as_linear(high)
    if low.index or high.index:
        return None
    difference = low.layout.plus(high.layout.scaled(-1).shifted(-slack))
    if difference is None or not fits(difference.bounds, DType.INT64):
        return None
    return Mask(low.size, (difference,))


def where(condition: Value, if_true: Value, if_false: Value) -> Value:
    if isinstance(condition, Constant):
        return if_true if condition.value else if_false
    result = select(condition, *narrowed(if_true, if_false))
    if not result.dtype.is_integer:
        return result
    ends = *bounds_of(if_true), *bounds_of(if_false)
    return cast(bounded(result, (min(ends), max(ends))), if_true.dtype)


def cast(value: Value, dtype: DType) -> Value:
    if value.dtype is dtype:
        return value
    if isinstance(value, Constant):
        return Constant.of(value.value, dtype, value.size)
    if dtype is DType.BOOL:
        return compare(CmpMode.NE, value, like(value, 0))
    if value.dtype is DType.BOOL:
        return where(value, Constant.of(1, dtype, value.size), Constant.of(0, dtype, value.size))
    if not (value.dtype.is_integer and dtype.is_integer):
        return on_lane(lambda each: commands.cast(each, dtype), *narrowed(value))
    value = as_linear(value)
    if dtype.itemsize > value.dtype.itemsize and not fits(value.unwrapped_bounds, value.dtype):
        value = as_linear(in_ub(value))  # It must wrap before it widens.
    return linear(dtype, value.layout, value.index, value.step)


def bitcast(value: Value, dtype: DType) -> Value:
    """To a type of the same size."""
    if isinstance(value, Constant):
        return scalars.bitcast(value, dtype)
    if value.dtype.is_integer and dtype.is_integer:
        return cast(value, dtype)
    view = in_ub(value)
    return (dense(view) if view.packed else view).as_type(dtype)


def absolute(value: Value) -> Value:
    if value.dtype.is_float:
        raw = bitcast(value, unsigned(value.dtype))
        magnitude = like(raw, limits(signed(value.dtype))[1])
        return bitcast(operate(Operation.AND, raw, magnitude), value.dtype)
    if bounds_of(value)[0] >= 0:
        return value
    return operate(Operation.MAX, value, subtract(like(value, 0), value))


def ignoring_nan(operation: Operation, a: Value, b: Value) -> Value:
    """Triton's minimum or maximum: of a NaN and a number, the number. The lane's gives the NaN."""
    if a.dtype.is_float:
        a = where(compare(CmpMode.EQ, a, a), a, b)
        b = where(compare(CmpMode.EQ, b, b), b, a)
    return operate(operation, a, b)
