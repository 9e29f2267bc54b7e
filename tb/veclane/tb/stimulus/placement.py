"""Where a tile lies in GM: views, strides and offsets under which no in-bounds index faults."""

from dataclasses import dataclass
from math import prod
from operator import mul

import numpy as np

from veclane.kernel import GmTensor

from .operands import Operands
from .rng import Rng

#: Large enough for several lines in each set of a preset's cache.
MAX_TABLE_BYTES = 128 * 1024
#: Well within an index of 32 bits.
_MAX_STEPS = 1 << 30

Ints = tuple[int, ...]


@dataclass(frozen=True)
class Placement:
    """The GM arguments of an indexed op."""

    tensor: GmTensor
    strides: Ints | None


def view(operands: Operands, shape: Ints, dtype: np.dtype) -> GmTensor:
    """A GM tensor whose axes may be cut from longer ones, stepped through or reversed."""
    rng = operands.rng
    parent, slices = list(shape), [slice(None)] * len(shape)
    for d in rng.sample(range(len(shape)), rng.randint(0, min(3, len(shape)))):
        step = rng.choice([1, 1, 1, 1, 2, 3, -1, -2])
        before, after = rng.choice([0, 1, 3]), rng.choice([0, 1, 2, 5])
        parent[d] = before + abs(step) * shape[d] + after
        first = before if step > 0 else parent[d] - 1 - after
        stop = first + step * shape[d]
        slices[d] = slice(first, stop if stop >= 0 else None, step) if shape[d] else slice(0, 0)
    return operands.gm(prod(parent), dtype).reshape(tuple(parent))[tuple(slices)]


def place(operands: Operands, coordinates: list[range], dtype: np.dtype, moving: int) -> Placement:
    """A tensor and strides that keep all of ``coordinates`` inside one allocation.

    Axis ``moving``, if there is one of that number, gets a stride other than 0.
    """
    rng = operands.rng
    if all(0 <= axis.start <= 8 for axis in coordinates) and rng.chance(0.5):
        shape = tuple(max(axis.stop, 1) for axis in coordinates)
        if prod(shape) * dtype.itemsize <= MAX_TABLE_BYTES:
            return Placement(view(operands, shape, dtype), None)

    strides = _strides(rng, [max(len(axis), 1) for axis in coordinates], moving)
    return _around(operands, coordinates, strides, dtype)


def spread(operands: Operands, coordinates: list[range], dtype: np.dtype) -> Placement:
    """Like `place`, with strides of any magnitude that the address space has room for."""
    rng, share = operands.rng, operands.spare_gm // dtype.itemsize // len(coordinates)
    strides = tuple(
        rng.choice([1, -1]) * (rng.length(share // (abs(axis.start) + len(axis) + 1) + 1) - 1)
        for axis in coordinates
    )
    return _around(operands, coordinates, strides, dtype)


def first_outside(placement: Placement, origin: list[int], dim: int) -> tuple[Placement, int]:
    """The fewest steps along ``dim`` from the element at ``origin`` to outside its allocation.

    In a huge allocation, the stride is first made long enough for that number to be an index.
    """
    tensor, itemsize = placement.tensor, placement.tensor.dtype.itemsize
    strides, allocation = list(placement.strides or tensor.strides), tensor.allocation
    if len(allocation) > _MAX_STEPS:
        strides[dim] *= len(allocation) // _MAX_STEPS + 1
        placement = Placement(tensor, tuple(strides))
    address = tensor.address + itemsize * sum(map(mul, origin, strides))
    if address not in allocation:
        return placement, 0
    room = allocation.stop - itemsize - address if strides[dim] > 0 else address - allocation.start
    return placement, room // abs(strides[dim] * itemsize) + 1


def _around(
    operands: Operands, coordinates: list[range], strides: Ints, dtype: np.dtype
) -> Placement:
    reach = [
        (axis[0] * stride, axis[-1] * stride) if axis else (0, 0)
        for axis, stride in zip(coordinates, strides, strict=True)
    ]
    low, high = min(0, sum(map(min, reach))), max(0, sum(map(max, reach)))
    origin = operands.gm(high - low + 1, dtype)[-low : 1 - low]
    return Placement(origin.reshape((1,) * len(strides)), strides)


def _strides(rng: Rng, extents: list[int], moving: int) -> Ints:
    """Mostly dense, in row-major or any other order; else gapped, reversed, overlapping or 0."""
    order = list(reversed(range(len(extents))))
    if rng.chance(0.2):
        rng.shuffle(order)
    strides, dense = [0] * len(extents), 1
    for d in order:
        odd = [-dense, 2 * dense, dense + rng.randint(1, 9), rng.choice([-3, -1, 1, 2])]
        strides[d] = rng.choice(odd if d == moving else [*odd, 0]) if rng.chance(0.35) else dense
        dense = max(dense, abs(strides[d]) * extents[d])
    return tuple(strides)
