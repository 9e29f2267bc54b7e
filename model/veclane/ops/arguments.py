"""Checking the operands of a whole-array op, and copying those that cannot be used in place."""

from collections.abc import Iterator
from math import gcd
from typing import Any

import numpy as np

from veclane.isa.types import MAX_BOUNDARY
from veclane.kernel import operands
from veclane.kernel.contents import write_array
from veclane.kernel.dlpack import unwrapped
from veclane.kernel.integers import Shape, integer, is_integer, overlap
from veclane.kernel.recording import Recording
from veclane.kernel.scalars import scalar_bits
from veclane.kernel.tensor import GmTensor

from .loop import Buffer, Loop
from .pipeline import run_fastest
from .views import Repeated, arrangements, broadcast, corner, merged, with_axis

#: In most presets, the lanes fill a bus word with elements of this size.
LANE_BYTES = 4
#: Copying a column pays in a job of at least these elements, with rows of at least these.
_LARGE_JOB, _LONG_ROW = 8192, 16


def tensor_or_scalar(recording: Recording, name: str, value: Any, dtype: np.dtype) -> Any:
    """``value``, once it is known to be a GM tensor of type ``dtype`` or a scalar that fits."""
    if operands.is_tensor(value):
        operands.require_type(name, operands.gm_tensor(recording, name, value), dtype)
    else:
        operands.scalar(recording, name, value, dtype)
    return value


def repeated_bits(scalar: Any, dtype: np.dtype, size: int) -> int:
    """The unsigned integer of ``size`` bytes that is ``scalar`` over and over."""
    bits = scalar_bits("a scalar", scalar, dtype).to_bytes(dtype.itemsize)
    return int.from_bytes(bits * (size // dtype.itemsize))


def constant(recording: Recording, array: np.ndarray) -> GmTensor:
    tensor = recording.reserve_gm(array.shape, array.dtype)
    write_array(recording.gm, tensor.address, array)
    return tensor


def index_tensor(recording: Recording, indices: object, name: str = "indices") -> GmTensor:
    """A GM tensor of integers. One integer becomes a tensor of rank 0."""
    if is_integer(unwrapped(indices)):
        return constant(recording, np.array(integer(name, indices), np.int64))
    tensor = operands.gm_tensor(recording, name, indices)
    operands.require_integers(name, tensor)
    return tensor


def indexed_axis(a: GmTensor, axis: object) -> int:
    """The axis of ``a`` that indices count along, from the front."""
    if not a.ndim:
        raise ValueError(f"axis={axis!r} does not exist: a has rank 0")
    axis = integer(f"axis, for rank {a.ndim},", axis, -a.ndim, a.ndim - 1) % a.ndim
    if a.shape[axis] > MAX_BOUNDARY:
        raise ValueError(
            f"axis {axis} of a has {a.shape[axis]} elements, but an index reaches at most "
            f"{MAX_BOUNDARY}: reshape or slice a"
        )
    return axis


def flattened(recording: Recording, tensor: GmTensor) -> GmTensor:
    """The elements on one axis: a view if they are evenly spaced, and otherwise a copy."""
    if tensor.is_contiguous:
        return tensor.reshape(-1)
    (view,) = merged([tensor])
    return view if view.ndim == 1 else _copy_of(recording, tensor).reshape(-1)


def apart_from(recording: Recording, a: GmTensor, tensor: GmTensor) -> GmTensor:
    """``tensor``, or a copy if writing to ``a`` might change it before it has all been read."""
    return _copy_of(recording, tensor) if overlap(a.extent, tensor.extent) else tensor


def assigned(recording: Recording, a: GmTensor, values: Any, shape: Shape) -> Any:
    """What is written into ``a``: a scalar, or a tensor broadcast to ``shape``."""
    values = tensor_or_scalar(recording, "values", values, a.dtype)
    if not isinstance(values, GmTensor):
        return values
    return broadcast("values", apart_from(recording, a, values), shape)


def widened(recording: Recording, view: GmTensor) -> GmTensor:
    """``view``, or a copy that loads faster if it repeats narrow elements along long rows.

    A lane repeats one element a cycle, whatever its size.
    """
    (rows,) = merged([view])
    if rows.ndim < 2 or rows.strides[-1] or rows.shape[-1] < _LONG_ROW or rows.size < _LARGE_JOB:
        return view
    if (times := gcd(rows.shape[-1], -(-LANE_BYTES // view.dtype.itemsize))) == 1:
        return view
    once = corner(
        view, [n if step else 1 for n, step in zip(view.shape, view.strides, strict=True)]
    )
    spread = _copy_of(recording, with_axis(once, once.ndim, times, 0))
    return Repeated(**vars(broadcast("a column", spread[..., 0], view.shape)), times=times)


def copies(dst: GmTensor, src: GmTensor) -> Iterator[Loop]:
    """The ways to copy ``src``."""
    for source, sink in arrangements([src, dst]):
        yield Loop(source.shape, [Buffer(source.dtype, source, sink)], lambda tile, data: None)


def _copy_of(recording: Recording, tensor: GmTensor) -> GmTensor:
    duplicate = recording.reserve_gm(tensor.shape, tensor.dtype)
    run_fastest(recording, copies(duplicate, tensor))
    return duplicate
