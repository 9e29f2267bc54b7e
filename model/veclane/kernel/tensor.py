"""Tensors: names for bytes of GM or UB. They hold no data, and making a view copies none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from numbers import Number
from typing import Any, NoReturn, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike

from veclane.isa.types import BLOCK_BYTES, DType

from .integers import Integer, Integers, Shape, integers, is_integer


class Owner(Protocol):
    """The `Kernel` that made a tensor."""

    @property
    def gather_out_to_ub(self) -> Callable[..., "UbTensor"]: ...


class TensorIndexError(IndexError, ValueError):
    """A bad subscript: an `IndexError` as in NumPy, and a `ValueError` as for any broken rule."""


def element_type(dtype: DTypeLike) -> np.dtype:
    """``dtype`` in this machine's byte order. Raises `TypeError` unless the lane supports it."""
    dtype = np.dtype(dtype)
    if not dtype.isnative:
        dtype = dtype.newbyteorder()
    return DType.of(dtype).numpy


def dense_strides(shape: Shape) -> Shape:
    """The strides of a row-major array, in elements."""
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _Symbolic:
    """Has no value until the kernel runs, so Python's own comparisons would answer wrongly."""

    __hash__ = object.__hash__
    # NumPy then leaves ``np.float32(0) == tensor`` to the methods here.
    __array_ufunc__ = None

    def _refuse_comparison(self, other: object) -> Any:
        if not isinstance(other, Number | np.generic | np.ndarray | list | _Symbolic):
            return NotImplemented
        raise TypeError(
            f"{self} holds no data until the kernel runs, so Python cannot compare it: use "
            "Kernel.compares or ops.compare, or 'is' to ask whether two tensors are the same one"
        )

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse_comparison

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{self} holds no data until the kernel runs, so it is neither true nor false: "
            "use Kernel.compares and select, or test 'is not None'"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Tensor(_Symbolic):
    """What tensors in both memories have in common."""

    owner: Owner
    address: int
    """Byte address of the element whose coordinates are all zero."""
    shape: Shape
    dtype: np.dtype

    # Python would otherwise iterate through `__getitem__`.
    __iter__ = None

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(
            f"{self} is not an array and holds no data: use load or store to copy it, "
            "and result[tensor] to read it after a run"
        )

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def reshape(self, shape: Integer | Integers) -> Self:
        """The same elements in another shape, in which one length may be -1."""
        lengths = integers("shape", (shape,) if is_integer(shape) else shape, least=-1)
        if -1 in lengths or prod(lengths) != self.size:
            # NumPy works the length out, or says what is wrong.
            lengths = np.broadcast_to(False, self.shape).reshape(lengths).shape
        return self._recast(lengths, self.dtype)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another type. A change of item size rescales the last axis."""
        new = element_type(dtype)
        if not np.dtype(dtype).isnative:
            raise TypeError(f"cannot view {self} as {np.dtype(dtype)}: the lane is little-endian")
        if new.itemsize == self.dtype.itemsize:
            return self._recast(self.shape, new)
        if not self.shape:
            raise ValueError(f"cannot view {self} as {new}: it has no axis to rescale")
        row_bytes = self.shape[-1] * self.dtype.itemsize
        if row_bytes % new.itemsize or self.address % new.itemsize:
            raise ValueError(
                f"cannot view {self} as {new}: its start and its rows of {row_bytes} bytes "
                f"must be multiples of {new.itemsize} bytes"
            )
        return self._recast((*self.shape[:-1], row_bytes // new.itemsize), new)

    def _recast(self, shape: Shape, dtype: np.dtype) -> Self:
        return replace(self, shape=shape, dtype=dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype})"


@dataclass(frozen=True, eq=False, repr=False)
class GmTensor(Tensor):
    """A tensor in global memory, or a view of one."""

    strides: Shape
    """Elements from one coordinate to the next, on each axis."""
    allocation: range
    """The bytes of the whole tensor that this one is, or is a view of."""

    @property
    def is_contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return self.size == 0 or all(size == 1 or stride == dense for size, stride, dense in axes)

    @property
    def T(self) -> "GmTensor":
        """A view with the axes reversed."""
        return replace(self, shape=self.shape[::-1], strides=self.strides[::-1])

    @property
    def extent(self) -> range:
        """The bytes from its lowest element to its highest."""
        if not self.size:
            return range(self.address, self.address)
        itemsize = self.dtype.itemsize
        reaches = [(n - 1) * s * itemsize for n, s in zip(self.shape, self.strides, strict=True)]
        below, above = sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0)
        return range(self.address + below, self.address + above + itemsize)

    def __getitem__(self, key: Any) -> "GmTensor":
        """A view, by NumPy's basic indexing: integers, slices, ``None`` and ``...``."""
        offset = 0
        shape, strides = [], []
        axes = iter(enumerate(zip(self.shape, self.strides, strict=True)))
        for part in _expand(key, self.ndim):
            if part is None:
                shape.append(1)
                strides.append(0)
                continue
            axis, (size, stride) = next(axes)
            if isinstance(part, slice):
                taken = range(size)[part]
                offset += taken.start * stride if taken else 0
                shape.append(len(taken))
                strides.append(stride * taken.step if taken else stride)
            else:
                offset += _position(part, axis, size) * stride
        address = self.address + (offset * self.dtype.itemsize if self.size else 0)
        return replace(self, address=address, shape=tuple(shape), strides=tuple(strides))

    def gather_out_to_ub(
        self,
        index: "UbTensor",
        index_boundary: Integer,
        dim: Integer,
        src_stride: Integers | None = None,
        end_offset: Integers | None = None,
        start_offset: Integers | None = None,
        other: "Scalar | None" = None,
        *,
        dst: "UbTensor | None" = None,
    ) -> "UbTensor":
        """`Kernel.gather_out_to_ub`, with this tensor as ``src``."""
        return self.owner.gather_out_to_ub(
            self, index, index_boundary, dim, src_stride, end_offset, start_offset, other, dst=dst
        )

    def _recast(self, shape: Shape, dtype: np.dtype) -> Self:
        if shape == self.shape and dtype.itemsize == self.dtype.itemsize:
            return replace(self, dtype=dtype)
        if not self.is_contiguous:
            raise ValueError(
                f"{self} has strides {self.strides}: only a contiguous tensor "
                "can change its shape or item size"
            )
        return replace(self, shape=shape, dtype=dtype, strides=dense_strides(shape))


@dataclass(frozen=True, eq=False, repr=False)
class UbTensor(Tensor):
    """A dense, row-major tensor in the unified buffer, which starts on a 32-byte boundary."""

    def __getitem__(self, key: Any) -> Any:
        """``t[a:b]`` is a `UbTensor` of some rows, and ``t[i, j]`` is one `UbElement`."""
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) == self.ndim and all(map(is_integer, parts)):
            offset = 0
            for axis, (part, size) in enumerate(zip(parts, self.shape, strict=True)):
                offset = offset * size + _position(part, axis, size)
            return UbElement(self.owner, self.address + offset * self.dtype.itemsize, self.dtype)
        if self.ndim and len(parts) == 1 and isinstance(parts[0], slice):
            return self._rows(parts[0])
        raise TensorIndexError(
            f"{self} takes one slice of its first axis, or one integer for each axis, not {key!r}"
        )

    def _rows(self, part: slice) -> "UbTensor":
        rows = range(self.shape[0])[part]
        if rows.step != 1:
            raise ValueError(f"a slice of a UB tensor must have step 1, not {rows.step}")
        offset = rows.start * prod(self.shape[1:]) * self.dtype.itemsize if rows else 0
        if offset % BLOCK_BYTES:
            raise ValueError(
                f"row {rows.start} of {self} starts at byte {offset}: "
                f"a slice of a UB tensor must start on a {BLOCK_BYTES}-byte boundary"
            )
        return replace(self, address=self.address + offset, shape=(len(rows), *self.shape[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class UbElement(_Symbolic):
    """One element of a UB tensor, as a scalar that the lane reads when a command runs."""

    owner: Owner
    address: int
    dtype: np.dtype

    @property
    def nbytes(self) -> int:
        return self.dtype.itemsize

    def __repr__(self) -> str:
        return f"UbElement(dtype={self.dtype})"


Scalar = int | float | np.generic | UbElement


class Tensors(tuple[GmTensor | UbTensor, ...]):
    """A tuple that finds a tensor by identity, since tensors refuse ``==``."""

    def __contains__(self, value: object) -> bool:
        return any(tensor is value for tensor in self)

    def index(self, value: object, *bounds: Any) -> int:
        return [tensor is value for tensor in self].index(True, *bounds)


def _expand(key: Any, ndim: int) -> list[Any]:
    """The parts of a subscript, with a whole slice for each axis that it leaves out."""
    parts = list(key) if isinstance(key, tuple) else [key]
    for part in parts:
        if not (part is None or part is ... or isinstance(part, slice) or is_integer(part)):
            raise TypeError(
                f"a GM tensor takes integers, slices, None and ..., not {part!r}: "
                "to index by an array, use veclane.ops.take"
            )
    if parts.count(...) > 1:
        raise TensorIndexError("a subscript can have only one ellipsis (...)")
    if ... not in parts:
        parts.append(...)
    indexed = len(parts) - parts.count(None) - 1
    if indexed > ndim:
        raise TensorIndexError(f"{indexed} indices are too many for a tensor of rank {ndim}")
    at = parts.index(...)
    return [*parts[:at], *[slice(None)] * (ndim - indexed), *parts[at + 1 :]]


def _position(index: Integer, axis: int, size: int) -> int:
    if not -size <= int(index) < size:
        raise TensorIndexError(f"index {index} is out of bounds for axis {axis} of length {size}")
    return int(index) % size
