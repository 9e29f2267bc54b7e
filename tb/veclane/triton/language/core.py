"""The `tensor`, and what all of the language needs: origins, broadcasts and promotion."""

import functools
import operator
import sys
from collections.abc import Callable, Iterable
from math import prod
from types import FrameType
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from veclane.isa.program import Origin
from veclane.isa.types import DType

from ..lowering import arithmetic, materialize
from ..lowering.layout import Layout, Shape, dense_strides
from ..lowering.pointers import take_pointers
from ..lowering.trace import current, refuse
from ..lowering.values import Constant, Pointer, Value, fits
from .dtypes import OF_LANE, block_type, dtype, kind, pointer_type, promoted, type_of_number

TRITON_MAX_TENSOR_NUMEL = 1 << 20

F = TypeVar("F", bound=Callable[..., Any])
Number = bool | int | float


class constexpr:
    """Marks a parameter that stays a Python value. ``constexpr(x)`` behaves as ``x`` does."""

    def __new__(cls, value: Any) -> Any:
        return _with_value(type(value))(value) if type(value) in (int, float, str) else value


@functools.cache
def _with_value(base: type) -> type:
    return type("constexpr", (base,), {"value": property(base.__str__ if base is str else base)})


class tensor:
    """A block, or with the shape ``()`` a scalar. `member` and `operators` give it its methods."""

    __array_ufunc__ = None

    def __init__(self, handle: Value | Pointer, shape: Shape) -> None:
        assert handle.size == prod(shape)
        if not shape and not isinstance(handle, Constant | Pointer):
            handle = materialize.scalar(handle)
        elif not shape and isinstance(handle, Pointer) and handle.indices:
            offset = sum(materialize.scalar(index).value for index in handle.indices)
            handle = Pointer(handle.tensor, handle.layout.shifted(offset))
        self.handle, self.shape = handle, shape

    @property
    def value(self) -> Value:
        if isinstance(self.handle, Pointer):
            raise TypeError(f"{current().origin.op} takes numbers here, not pointers")
        return self.handle

    @property
    def dtype(self) -> dtype | pointer_type:
        if isinstance(self.handle, Pointer):
            return pointer_type(OF_LANE[self.handle.tensor.dtype])
        return OF_LANE[self.handle.dtype]

    @property
    def type(self) -> Any:
        return block_type(self.dtype, self.shape) if self.shape else self.dtype

    @property
    def numel(self) -> int:
        return self.handle.size

    def __bool__(self) -> bool:
        if isinstance(self.handle, Pointer) and not self.shape:
            return True
        if self.numel > 1:
            raise TypeError(f"a condition must be a scalar, not a {self}: use tl.where")
        return bool(_only_element(self))

    def __index__(self) -> int:
        if self.shape or not isinstance(self.handle, Constant) or self.handle.dtype.is_float:
            raise TypeError(f"expected an integer scalar, not a {self}")
        return int(self.handle.value)

    def __float__(self) -> float:
        if self.shape or not isinstance(self.handle, Constant):
            raise TypeError(f"expected a scalar, not a {self}")
        return float(self.handle.value)

    def __iter__(self) -> NoReturn:
        raise TypeError(f"a {self} cannot be unpacked or looped over")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a Triton tensor has no attribute {name!r}")

    def __repr__(self) -> str:
        if self.shape:
            return f"block of {self.dtype} with shape {self.shape}"
        return f"scalar of {self.dtype}"


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("veclane.")


def caller(op: str) -> Origin:
    """The innermost line that is the user's."""
    frame = sys._getframe(1)
    while frame.f_back and is_ours(frame):
        frame = frame.f_back
    return Origin(op, frame.f_code.co_filename, frame.f_lineno)


def named(op: str) -> Callable[[F], F]:
    """Charge the commands of a function to its caller's line, under the name ``op``."""

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            trace = current()
            if not trace.depth:
                trace.origin = caller(op)
            trace.depth += 1
            try:
                return function(*args, **kwargs)
            finally:
                trace.depth -= 1

        return cast(F, call)

    return decorate


def builtin(function: F) -> F:
    """A function of ``tl``."""
    function.__qualname__ = function.__name__  # For the message of a call with wrong arguments.
    return named(f"tl.{function.__name__}")(function)


def member(function: F) -> F:
    """A function of ``tl`` that is also a method of `tensor`."""
    setattr(tensor, function.__name__, wrapped := builtin(function))
    return wrapped


def unsupported(name: str, reason: str) -> Callable[..., NoReturn]:
    """A function that can be imported, and is refused when it is called."""
    return named(name)(lambda *args, **kwargs: refuse(f"{name} is not supported: {reason}"))


@named("if")
def _only_element(block: tensor) -> Any:
    return materialize.scalar(block.value).value


def is_number(given: object) -> bool:
    return isinstance(given, Number | np.number | np.bool_)


def to_tensor(given: Any, lane: DType | None = None) -> tensor:
    """A Python number becomes a scalar of the type ``lane``, or of its own. A tensor stays."""
    if isinstance(given, tensor):
        return given
    if not is_number(given):
        raise TypeError(f"{current().origin.op} takes a tensor or a number, not {given!r}")
    number = given.item() if isinstance(given, np.generic) else given
    return tensor(Constant.of(number, type_of_number(number) if lane is None else lane), ())


def converted(given: Any, lane: DType) -> tensor:
    block = to_tensor(given, lane)
    return tensor(arithmetic.cast(block.value, lane), block.shape)


def lane_type(given: object) -> DType:
    if not isinstance(given, dtype):
        raise TypeError(f"expected a type such as tl.float32, not {given!r}")
    return given.lane


def integers(*given: Any) -> tuple[int, ...]:
    """Of a sequence, or of the arguments themselves."""
    [items] = given if len(given) == 1 and isinstance(given[0], list | tuple) else [given]
    return tuple(map(operator.index, items))


def block_shape(*given: Any) -> Shape:
    shape = integers(*given)
    if min(shape, default=1) < 1 or prod(shape) > TRITON_MAX_TENSOR_NUMEL:
        raise ValueError(
            f"a block has from 1 to {TRITON_MAX_TENSOR_NUMEL:,} elements, so it cannot have the "
            f"shape {shape}"
        )
    return shape


def axis_of(axis: Any, rank: int) -> int:
    if not -rank <= (number := operator.index(axis)) < rank:
        raise ValueError(f"axis {number} is out of range for a block of rank {rank}")
    return number % rank


def strided(block: tensor, shape: Shape, strides: Iterable[int], start: int = 0) -> tensor:
    """The block's elements in another arrangement. Strides count its positions."""
    positions = Layout.of(shape, strides, start)
    if positions == Layout.dense(block.numel):
        return tensor(block.handle, shape)
    if isinstance(block.handle, Pointer):
        return tensor(take_pointers(block.handle, positions), shape)
    return tensor(materialize.take(block.handle, positions), shape)


def stretched(block: tensor, shape: Shape) -> tensor:
    if block.shape == shape:
        return block
    own = (1,) * (len(shape) - len(block.shape)) + block.shape
    if len(own) > len(shape) or any(n not in (1, m) for n, m in zip(own, shape, strict=True)):
        raise ValueError(f"a block of shape {block.shape} does not broadcast to {shape}")
    strides = (stride * (size > 1) for size, stride in zip(own, dense_strides(own), strict=True))
    return strided(block, shape, strides)


def broadcast_all(*blocks: tensor) -> list[tensor]:
    shapes = {block.shape for block in blocks} - {()}
    try:
        shape = block_shape(np.broadcast_shapes(*shapes)) if len(shapes) > 1 else max({(), *shapes})
    except ValueError as error:
        if "broadcast" not in str(error):
            raise
        listed = " and ".join(str(block.shape) for block in blocks if block.shape)
        raise ValueError(f"blocks of shapes {listed} do not broadcast together") from None
    return [stretched(block, shape) for block in blocks]


def common_type(a: Any, b: Any) -> DType:
    """A Python number takes a tensor's type, unless it is of a higher kind."""
    types = to_tensor(a).value.dtype, to_tensor(b).value.dtype
    for number, own, other in (a, *types), (b, *reversed(types)):
        if is_number(a) != is_number(b) and is_number(number) and kind(own) <= kind(other):
            if other.is_integer and not fits((int(number), int(number)), other):
                raise ValueError(f"the scalar {number} is out of range for {OF_LANE[other]}")
            return other
    return promoted(*types)


def combine(
    function: Callable[[Value, Value], Value], a: Any, b: Any, lane: DType | None = None
) -> tensor:
    """Apply a function of values, after Triton's promotion and broadcast."""
    lane = common_type(a, b) if lane is None else lane
    a, b = broadcast_all(converted(a, lane), converted(b, lane))
    return tensor(function(a.value, b.value), a.shape)
