"""The forms that a block can have while a program is traced."""

from dataclasses import dataclass, field, replace
from functools import cache
from math import isnan
from typing import Any

import numpy as np

from veclane.isa.program import Origin
from veclane.isa.types import BLOCK_BYTES, DType, Family

from ..schedule.steps import Buffer
from .layout import Layout

Bounds = tuple[int, int]


@cache
def limits(dtype: DType) -> Bounds:
    """The least and the greatest value of an integer type, or of bool."""
    if dtype is DType.BOOL:
        return 0, 1
    info = np.iinfo(dtype.numpy)
    return int(info.min), int(info.max)


def fits(bounds: Bounds, dtype: DType) -> bool:
    least, most = limits(dtype)
    return least <= bounds[0] and bounds[1] <= most


def wrapped(number: int, dtype: DType) -> int:
    least, most = limits(dtype)
    return (number - least) % (most - least + 1) + least


def unsigned(dtype: DType) -> DType:
    """The unsigned integer type of the same size."""
    return DType(dtype & 0b11)


def signed(dtype: DType) -> DType:
    return DType(Family.SIGNED << 2 | unsigned(dtype))


@dataclass(frozen=True)
class Constant:
    """One value that the host has, ``size`` times. A float is a NumPy scalar, to keep its bits."""

    dtype: DType
    value: Any
    size: int = 1

    @staticmethod
    def of(number: Any, dtype: DType, size: int = 1) -> "Constant":
        """Convert as the lane's ``cast`` does."""
        if dtype is DType.BOOL:
            return Constant(dtype, bool(number), size)
        if dtype.is_float:
            with np.errstate(all="ignore"):
                return Constant(dtype, np.asarray(number).astype(dtype.numpy)[()], size)
        if isinstance(number, int | np.integer | np.bool_):
            return Constant(dtype, wrapped(int(number), dtype), size)
        least, most = limits(dtype)
        clipped = 0 if isnan(number) else int(max(least, min(most, float(number))))
        return Constant(dtype, clipped, size)

    @property
    def bits(self) -> int:
        if self.dtype.is_float:
            return int.from_bytes(self.value.tobytes(), "little")
        return wrapped(int(self.value), unsigned(self.dtype))


@dataclass(frozen=True)
class View:
    """Elements of a buffer in UB. ``layout`` gives their places, so a broadcast moves nothing."""

    buffer: Buffer
    dtype: DType
    layout: Layout
    packed: bool = False
    """The buffer holds a bit for each bool."""
    bounds: Bounds | None = None
    """What is known of an integer's values without looking at them."""

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def offset(self) -> int:
        """Bytes from the start of the buffer to its first element."""
        return self.layout.start // 8 if self.packed else self.layout.start * self.dtype.itemsize

    @property
    def is_dense(self) -> bool:
        """Whether a command can take it as a tensor."""
        bits = self.layout.start * (1 if self.packed else 8 * self.dtype.itemsize)
        return self.layout.strides in ((), (1,)) and bits % (8 * BLOCK_BYTES) == 0

    def as_type(self, dtype: DType) -> "View":
        """The same bits, as a type of the same size."""
        keeps = self.bounds and dtype.is_integer and fits(self.bounds, dtype)
        return replace(self, dtype=dtype, bounds=self.bounds if keeps else None)


@dataclass(frozen=True)
class Linear:
    """The integers ``layout + step * index``, wrapped to ``dtype`` and not yet computed.

    One without an ``index`` never wraps.
    """

    dtype: DType
    layout: Layout
    index: View | None = None
    step: int = 0
    origin: Origin | None = field(default=None, compare=False)
    """The line to charge, if it does have to be computed."""

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def unwrapped_bounds(self) -> Bounds:
        ends = [self.step * end for end in bounds_of(self.index)] if self.index else [0]
        return self.layout.bounds[0] + min(ends), self.layout.bounds[1] + max(ends)


@dataclass(frozen=True)
class Mask:
    """True where each of the layouts is negative, and each of the predicates is true."""

    size: int
    negatives: tuple[Layout, ...] = ()
    predicates: tuple[View, ...] = ()
    dtype = DType.BOOL


@dataclass(frozen=True)
class Patched:
    """Values that are written in turn, each to some positions of a block."""

    dtype: DType
    size: int
    patches: tuple[tuple[Layout, View | Constant], ...]


Value = Constant | View | Linear | Mask | Patched


def bounds_of(value: Value) -> Bounds:
    """Of an integer or a bool. They follow from the program's text and scalars, not from data."""
    match value:
        case Constant():
            return int(value.value), int(value.value)
        case View(bounds=(least, most)):
            return least, most
        case Linear() if fits(bounds := value.unwrapped_bounds, value.dtype):
            return bounds
        case _:
            return limits(value.dtype)


def product_bounds(one: Bounds, other: Bounds) -> Bounds:
    corners = [a * b for a in one for b in other]
    return min(corners), max(corners)


def bounded(view: View, bounds: Bounds) -> View:
    """With the bounds of an exact result, unless the result may have wrapped."""
    return replace(view, bounds=bounds) if fits(bounds, view.dtype) else view


@dataclass(frozen=True)
class Argument:
    """A tensor that was passed to the kernel, as it lies in GM."""

    name: str
    dtype: DType
    address: int
    """Of the element that the pointer argument points to."""
    extent: range
    """The bytes from its lowest element to its highest."""
    writable: bool = True

    @property
    def offsets(self) -> range:
        """The offsets from the pointer that lie inside it."""
        itemsize = self.dtype.itemsize
        below, above = self.address - self.extent.start, self.extent.stop - self.address
        return range(-(below // itemsize), above // itemsize)


@dataclass(frozen=True)
class Pointer:
    """Offsets into a tensor: ``layout`` plus each of ``indices``, which wrap on their own."""

    tensor: Argument
    layout: Layout
    indices: tuple[Linear, ...] = ()

    @property
    def size(self) -> int:
        return self.layout.size
