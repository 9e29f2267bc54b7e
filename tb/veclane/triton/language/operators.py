"""The operators of a `tensor`, casts, and the elementwise functions."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from veclane.isa.arithmetic import Operation
from veclane.isa.command import CmpMode
from veclane.isa.types import DType

from ..lowering import arithmetic, division, materialize, pointers
from ..lowering.layout import Layout
from ..lowering.trace import current, refuse
from ..lowering.values import Constant, Pointer, Value
from .core import (
    broadcast_all,
    builtin,
    combine,
    common_type,
    converted,
    is_number,
    lane_type,
    member,
    named,
    tensor,
    to_tensor,
)
from .dtypes import OF_LANE, pointer_type


class PropagateNan(Enum):
    NONE = 0
    ALL = 1


def _is_pointer(given: object) -> bool:
    return isinstance(given, tensor) and isinstance(given.handle, Pointer)


def _advanced(pointer: tensor, offset: Any) -> tensor:
    if _is_pointer(offset) or (offset := to_tensor(offset)).value.dtype.is_float:
        raise TypeError(f"a pointer moves by integers, not by a {offset}")
    if offset.value.dtype is DType.BOOL:
        offset = converted(offset, DType.INT32)
    pointer, offset = broadcast_all(pointer, offset)
    assert isinstance(pointer.handle, Pointer)
    return tensor(pointers.advance(pointer.handle, offset.value), pointer.shape)


@builtin
def add(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    if _is_pointer(x) or _is_pointer(y):
        return _advanced(x, y) if _is_pointer(x) else _advanced(y, x)
    return combine(arithmetic.add, x, y)


@builtin
def sub(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    if _is_pointer(x) and not _is_pointer(y):
        return _advanced(x, sub(0, y))
    return combine(arithmetic.subtract, x, y)


@builtin
def mul(x: Any, y: Any, sanitize_overflow: bool = True) -> tensor:
    return combine(arithmetic.multiply, x, y)


def _on_integers(function: Callable[[Value, Value], Value], x: Any, y: Any) -> tensor:
    if (lane := common_type(x, y)).is_float:
        raise TypeError(f"{current().origin.op} takes integers, not {OF_LANE[lane]}")
    return combine(function, x, y, lane)


def _dividing(function: Callable[[Value, Value], Value], x: Any, y: Any) -> tensor:
    if common_type(x, y) is DType.BOOL:
        x = converted(x, DType.INT32)
    return _on_integers(function, x, y)


@builtin
def fdiv(x: Any, y: Any, ieee_rounding: bool = False) -> tensor:
    lane = DType.FLOAT64 if common_type(x, y) is DType.FLOAT64 else DType.FLOAT32
    return combine(division.divide_floats, x, y, lane)


def _remainder(x: Any, y: Any) -> tensor:
    def of_floats(a: Value, b: Value) -> Value:
        if isinstance(a, Constant) and isinstance(b, Constant):
            return arithmetic.like(a, np.fmod(a.value, b.value))
        refuse("% of a block of floats is not supported: the lane has no divider")

    if common_type(x, y).is_float:
        return combine(of_floats, x, y)
    return _dividing(division.remainder, x, y)


def _compare(mode: CmpMode, x: Any, y: Any) -> Any:
    if not all(isinstance(each, tensor) or is_number(each) for each in (x, y)):
        return NotImplemented
    if _is_pointer(x) or _is_pointer(y):
        x, y = _offsets_in_one_tensor(x, y)
    # A Python number counts with its own type here, so any number can be compared.
    x, y = (
        each if _takes_type(each, other) else to_tensor(each) for each, other in ((x, y), (y, x))
    )
    return combine(partial(arithmetic.compare, mode), x, y)


def _takes_type(number: Any, other: Any) -> bool:
    """Whether a number is exact in the other side's type, so that no cast is needed."""
    if not is_number(number) or not isinstance(other, tensor):
        return False
    return float(Constant.of(number, other.value.dtype).value) == number


def _offsets_in_one_tensor(*blocks: Any) -> list[tensor]:
    if not all(map(_is_pointer, blocks)) or len({each.handle.tensor for each in blocks}) > 1:
        refuse(f"{current().origin.op} of pointers is supported only within one tensor")
    return [tensor(pointers.offsets_of(each.handle), each.shape) for each in blocks]


def _invert(x: tensor) -> tensor:
    ones = tensor(Constant.of(-1, to_tensor(x).value.dtype), ())
    return _on_integers(partial(arithmetic.operate, Operation.XOR), x, ones)


@member
def logical_and(x: Any, y: Any) -> tensor:
    return combine(partial(arithmetic.operate, Operation.AND), x, y, DType.BOOL)


@member
def logical_or(x: Any, y: Any) -> tensor:
    return combine(partial(arithmetic.operate, Operation.OR), x, y, DType.BOOL)


@named("not")
def logical_not(x: tensor) -> tensor:
    """Of a block of integers it is ``~``, as on Ascend. Triton for GPUs refuses that."""
    return _invert(x if x.shape and x.value.dtype.is_integer else converted(x, DType.BOOL))


def _bitwise(operation: Operation) -> Callable[[Any, Any], tensor]:
    return partial(_on_integers, partial(arithmetic.operate, operation))


def _power(x: Any, y: Any) -> tensor:
    refuse("** of a tensor is not supported, as in Triton: multiply instead")


def _matmul(x: Any, y: Any) -> tensor:
    refuse("@ is not supported: the lane has no matrix unit")


_OPERATORS: dict[tuple[str, str], Callable[[Any, Any], Any]] = {
    ("add", "+"): add,
    ("sub", "-"): sub,
    ("mul", "*"): mul,
    ("truediv", "/"): fdiv,
    ("floordiv", "//"): partial(_dividing, division.divide),
    ("mod", "%"): _remainder,
    ("lshift", "<<"): partial(_dividing, division.shift_left),
    ("rshift", ">>"): partial(_dividing, division.shift_right),
    ("and", "&"): _bitwise(Operation.AND),
    ("or", "|"): _bitwise(Operation.OR),
    ("xor", "^"): _bitwise(Operation.XOR),
    ("pow", "**"): _power,
    ("matmul", "@"): _matmul,
}
_RELATIONS = dict(zip(CmpMode, ("<", ">", "==", "<=", ">=", "!="), strict=True))


def _define(name: str, symbol: str, function: Callable[..., Any]) -> None:
    setattr(tensor, f"__{name}__", named(symbol)(function))


for (_name, _symbol), _function in _OPERATORS.items():
    _define(_name, _symbol, _function)
    _define(f"r{_name}", _symbol, lambda y, x, function=_function: function(x, y))
for _mode, _symbol in _RELATIONS.items():
    _define(_mode.name.lower(), _symbol, partial(_compare, _mode))
_define("neg", "-", partial(sub, 0))
_define("pos", "+", to_tensor)
_define("invert", "~", _invert)


@builtin
def where(condition: Any, x: Any, y: Any) -> tensor:
    condition = converted(condition, DType.BOOL)
    if _is_pointer(x) or _is_pointer(y):
        if not condition.shape:
            return broadcast_all(x, y)[not condition]
        offsets = where(condition, *_offsets_in_one_tensor(x, y))
        return _advanced(tensor(pointers.start_of(x.handle.tensor), ()), offsets)
    lane = common_type(x, y)
    condition, x, y = broadcast_all(condition, converted(x, lane), converted(y, lane))
    return tensor(arithmetic.where(condition.value, x.value, y.value), x.shape)


@member
def cast(
    input: Any, dtype: Any, fp_downcast_rounding: str | None = None, bitcast: bool = False
) -> tensor:
    block = to_tensor(input)
    if _is_pointer(block) or isinstance(dtype, pointer_type):
        return _cast_pointer(block, dtype)
    source, lane = block.value.dtype, lane_type(dtype)
    if bitcast:
        if OF_LANE[source].primitive_bitwidth != dtype.primitive_bitwidth:
            raise ValueError(f"a bitcast keeps the size, so {block.dtype} cannot become {dtype}")
        return tensor(arithmetic.bitcast(block.value, lane), block.shape)
    if fp_downcast_rounding not in (None, "rtne"):
        refuse(f"the rounding mode {fp_downcast_rounding!r} is not supported: the lane has 'rtne'")
    return converted(block, lane)


setattr(tensor, "to", named("to")(cast))  # noqa: B010 (the class does not declare it)


def _cast_pointer(block: tensor, target: Any) -> tensor:
    pointer = block.handle
    if not (isinstance(pointer, Pointer) and isinstance(target, pointer_type)):
        refuse("a cast between a pointer and a number is not supported: pass tensors as arguments")
    old, lane = pointer.tensor, target.element_ty.lane
    if lane.itemsize == old.dtype.itemsize:
        return tensor(replace(pointer, tensor=replace(old, dtype=lane)), block.shape)
    address = old.address + pointer.layout.start * old.dtype.itemsize
    if pointer.indices or not pointer.layout.is_constant or address % lane.itemsize:
        refuse("only an aligned scalar pointer can be cast to a type of another size")
    new = replace(old, dtype=lane, address=address)
    return tensor(Pointer(new, Layout.constant(pointer.size)), block.shape)


def _extreme(operation: Operation, x: Any, y: Any, propagate_nan: PropagateNan) -> tensor:
    x, y = (_at_least_float32(to_tensor(each)) for each in (x, y))
    function = arithmetic.operate if propagate_nan is PropagateNan.ALL else arithmetic.ignoring_nan
    return combine(partial(function, operation), x, y)


def _at_least_float32(x: tensor) -> tensor:
    return converted(x, DType.FLOAT32) if x.value.dtype is DType.BFLOAT16 else x


@builtin
def minimum(x: Any, y: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return _extreme(Operation.MIN, x, y, propagate_nan)


@builtin
def maximum(x: Any, y: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return _extreme(Operation.MAX, x, y, propagate_nan)


@builtin
def clamp(x: Any, min: Any, max: Any, propagate_nan: PropagateNan = PropagateNan.NONE) -> tensor:
    return minimum(maximum(x, min, propagate_nan), max, propagate_nan)


@member
def abs(x: Any) -> tensor:
    x = to_tensor(x)
    return tensor(arithmetic.absolute(x.value), x.shape)


@member
def cdiv(x: Any, div: Any) -> Any:
    """Triton's own formula, which is the ceiling only if neither side is negative."""
    return (x + (div - 1)) // div


def _rounded(x: Any, away: CmpMode, step: int) -> tensor:
    """Truncate, and take a step if that went the wrong way. A large float is whole already."""
    x = to_tensor(x)
    if not (lane := x.value.dtype).is_float:
        raise TypeError(f"{current().origin.op} takes floats, not {x.dtype}")
    integer, large = (DType.INT64, 2.0**52) if lane is DType.FLOAT64 else (DType.INT32, 2.0**23)
    whole = converted(converted(x, integer), lane)
    whole = where(_compare(away, whole, x), add(whole, step), whole)
    whole = where(_compare(CmpMode.EQ, whole, 0), mul(x, 0), whole)  # A zero keeps the sign.
    return where(_compare(CmpMode.LT, abs(x), large), whole, x)


@member
def floor(x: Any) -> tensor:
    return _rounded(x, CmpMode.GT, -1)


@member
def ceil(x: Any) -> tensor:
    return _rounded(x, CmpMode.LT, 1)


def on_scalars(name: str, function: Callable[[Any], Any]) -> Callable[[Any], tensor]:
    """A function that the scalar processor has, and the lane has not."""

    def apply(x: Any) -> tensor:
        if (x := to_tensor(x)).shape:
            refuse(f"tl.{name} of a block is not supported: the lane has no such operation")
        value = materialize.scalar(x.value)
        with np.errstate(all="ignore"):
            result = function(np.float64(value.value))
        return to_tensor(float(result), value.dtype if value.dtype.is_float else None)

    apply.__name__ = name
    return member(apply)


exp, exp2 = on_scalars("exp", np.exp), on_scalars("exp2", np.exp2)
log, log2 = on_scalars("log", np.log), on_scalars("log2", np.log2)
sin, cos = on_scalars("sin", np.sin), on_scalars("cos", np.cos)
sqrt, rsqrt = on_scalars("sqrt", np.sqrt), on_scalars("rsqrt", lambda x: 1 / np.sqrt(x))
erf = on_scalars("erf", math.erf)
sigmoid = on_scalars("sigmoid", lambda x: 1 / (1 + np.exp(-x)))
