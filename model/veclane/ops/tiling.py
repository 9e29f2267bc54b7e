"""Cutting an array into tiles that fit a share of UB."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import gcd, prod

import numpy as np

from veclane.isa.types import BLOCK_BYTES, MAX_RANK
from veclane.kernel.compare import packed_bytes
from veclane.kernel.integers import Shape, round_up

#: A command keeps one of its axes for the index.
TILE_AXES = MAX_RANK - 1
#: Tiles of a multiple of this many elements share no bus word with their neighbours.
_ROUND_ELEMENTS = 128

Tile = tuple[slice, ...]


@dataclass(frozen=True)
class Buffer:
    """A UB tensor that an op needs for each tile."""

    dtype: np.dtype
    axes: slice = field(default_factory=lambda: slice(None))
    """The axes of the tile that it spans."""
    packed: bool = False
    """Whether it holds a bit for each element."""

    def shape(self, tile_shape: Shape) -> Shape:
        shape = tile_shape[self.axes]
        return (packed_bytes(prod(shape)),) if self.packed else shape

    def space(self, tile_shape: Shape) -> int:
        return round_up(prod(self.shape(tile_shape)) * self.dtype.itemsize, BLOCK_BYTES)


def largest_tile(shape: Shape, buffers: Sequence[Buffer], space: int) -> Shape:
    """The longest row-major run of ``shape``, as a box, whose buffers fit ``space`` bytes."""
    tile = [1] * len(shape)
    for axis in reversed(range(len(shape))[-TILE_AXES:]):

        def needs(length: int, axis: int = axis) -> int:
            return sum(
                buffer.space((*tile[:axis], length, *tile[axis + 1 :])) for buffer in buffers
            )

        length = bisect_right(range(1, min(shape[axis], space) + 1), space, key=needs)
        if length < shape[axis]:
            step = _ROUND_ELEMENTS // gcd(_ROUND_ELEMENTS, prod(tile))
            tile[axis] = length - length % step if length >= 4 * step else length
            break
        tile[axis] = length
    return tuple(tile)


def tile_counts(shape: Shape, tile_shape: Shape) -> Shape:
    return tuple(-(-size // length) for size, length in zip(shape, tile_shape, strict=True))


def tiles(shape: Shape, tile_shape: Shape) -> Iterator[Tile]:
    """Every tile, in row-major order, so that of two writes to one place the last still wins."""
    for position in np.ndindex(tile_counts(shape, tile_shape)):
        yield tuple(
            slice(n * length, min((n + 1) * length, size))
            for n, length, size in zip(position, tile_shape, shape, strict=True)
        )
