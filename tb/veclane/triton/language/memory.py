"""``tl.load``, ``tl.store``, the atomics, and block pointers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan
from typing import Any

from veclane.isa.arithmetic import Reduce
from veclane.isa.types import DType

from ..lowering import memory
from ..lowering.layout import Shape
from ..lowering.trace import current
from ..lowering.values import Pointer, Value
from .blocks import arange, reshape
from .core import (
    block_shape,
    broadcast_all,
    builtin,
    converted,
    integers,
    member,
    named,
    stretched,
    tensor,
    to_tensor,
)
from .operators import add, logical_and, mul


@dataclass(frozen=True)
class block_pointer:
    """What `make_block_ptr` returns."""

    base: tensor
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offsets: tuple[int, ...]
    block_shape: Shape

    @property
    def dtype(self) -> Any:
        return self.base.dtype

    @property
    def type(self) -> Any:
        return self.base.dtype

    def advance(self, offsets: Any) -> "block_pointer":
        return advance(self, offsets)

    def load(self, *args: Any, **kwargs: Any) -> tensor:
        return load(self, *args, **kwargs)

    def store(self, *args: Any, **kwargs: Any) -> None:
        store(self, *args, **kwargs)


@builtin
def make_block_ptr(
    base: tensor, shape: Any, strides: Any, offsets: Any, block_shape: Any, order: Any
) -> block_pointer:
    lists = [integers(each) for each in (shape, strides, offsets, block_shape)]
    if len(set(map(len, lists))) > 1:
        raise ValueError("shape, strides, offsets and block_shape must have the same length")
    return block_pointer(base, *lists)


@builtin
def advance(base: block_pointer, offsets: Any) -> block_pointer:
    moved = map(sum, zip(base.offsets, integers(offsets), strict=True))
    return replace(base, offsets=tuple(moved))


def _pointers_and_mask(block: block_pointer, checked: Any) -> tuple[tensor, Any]:
    pointers, mask, shape = block.base, True, block_shape(block.block_shape)
    for axis, size in enumerate(shape):
        along = reshape(arange(0, size), [size if n == axis else 1 for n in range(len(shape))])
        along = add(converted(along, DType.INT64), block.offsets[axis])
        pointers = add(pointers, mul(along, block.strides[axis]))
        if axis in integers(checked or ()):
            positions: Any = along
            mask = logical_and(mask, logical_and(positions >= 0, positions < block.shape[axis]))
    return pointers, mask


def as_pointer(given: object) -> Pointer:
    if not isinstance(given, tensor) or not isinstance(given.handle, Pointer):
        shown = f"a {given}" if isinstance(given, tensor) else repr(given)
        raise TypeError(f"{current().origin.op} takes a pointer, not {shown}")
    return given.handle


def _operands(pointer: Any, mask: Any, data: Any) -> tuple[Pointer, Value, Value, Shape]:
    """The pointers, the mask, and the data in the tensor's type, all of one shape."""
    lane = as_pointer(pointer).tensor.dtype
    mask = to_tensor(True if mask is None else mask)
    if mask.value.dtype is not DType.BOOL:
        raise TypeError(f"a mask must have the type int1, not {mask.dtype}: compare it with 0")
    if pointer.shape:
        pointer, mask = broadcast_all(pointer, mask)
    mask, data = stretched(mask, pointer.shape), stretched(converted(data, lane), pointer.shape)
    return as_pointer(pointer), mask.value, data.value, pointer.shape


@builtin
def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    boundary_check: Any = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
    care_padding: bool = True,
) -> tensor:
    """A masked-off element is ``other``, or 0."""
    if isinstance(pointer, block_pointer):
        pointer, mask = _pointers_and_mask(pointer, boundary_check)
        other = nan if padding_option == "nan" else 0
    operands = _operands(pointer, mask, 0 if other is None else other)
    return tensor(memory.load(*operands), operands[-1])


@member
def store(
    pointer: Any,
    value: Any,
    mask: Any = None,
    boundary_check: Any = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    if isinstance(pointer, block_pointer):
        pointer, mask = _pointers_and_mask(pointer, boundary_check)
    memory.store(*_operands(pointer, mask, value))


def _atomic(reduce: Reduce) -> Callable[..., tensor]:
    def atomic(pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None) -> Any:
        operands = _operands(pointer, mask, val)
        return tensor(memory.fetch_and_reduce(*operands, reduce), operands[-1])

    def update(
        pointer: Any, val: Any, mask: Any = None, sem: Any = None, scope: Any = None
    ) -> None:
        memory.store(*_operands(pointer, mask, val), reduce)

    atomic.__name__ = name = f"atomic_{reduce.name.lower()}"
    WITHOUT_RESULT[function := member(atomic)] = named(f"tl.{name}")(update)
    return function


#: A cheaper form of each function, for a call whose result is not used.
WITHOUT_RESULT: dict[Callable[..., Any], Callable[..., None]] = {}

atomic_add, atomic_min, atomic_max = _atomic(Reduce.ADD), _atomic(Reduce.MIN), _atomic(Reduce.MAX)
