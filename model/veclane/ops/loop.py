"""A whole-array op as a loop over tiles: what each tile needs, and what is done with it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES
from veclane.kernel.compare import PACKED, packed_bytes
from veclane.kernel.integers import Shape, round_up
from veclane.kernel.tensor import GmTensor

Tile = tuple[slice, ...]
#: The cycles that something takes for one tile of this shape.
Estimate = Callable[[Config, Shape], float]


@dataclass(frozen=True, eq=False)
class Buffer:
    """A UB tensor that an op needs for each tile. It usually has the tile's shape."""

    dtype: np.dtype
    source: GmTensor | None = None
    """What is loaded into it. On an axis where this has length 1, so has the buffer."""
    sink: GmTensor | None = None
    """Where it is stored. With an axis more than the loop, each element holds a whole row."""
    length: Callable[[Shape], int] | None = None
    """If given, the buffer is flat, and this is its length for a tile's shape."""
    fewest_copies: int = 2
    """With fewer than this, the units that it passes through would have to take turns."""

    @staticmethod
    def of_bits(elements: Callable[[Shape], int] = prod) -> "Buffer":
        """For the packed result of comparing that many ``elements`` of a tile."""
        return Buffer(PACKED, length=lambda tile_shape: packed_bytes(elements(tile_shape)))

    def part(self, tile: Tile) -> GmTensor:
        """What a tile needs of the source."""
        assert self.source is not None
        axes = zip(tile, self.source.shape, strict=True)
        return self.source[tuple(part if size > 1 else slice(None) for part, size in axes)]

    def shape(self, tile_shape: Shape) -> Shape:
        if self.source is not None:
            return tuple(map(min, tile_shape, self.source.shape))
        return (self.length(tile_shape),) if self.length else tile_shape

    def space(self, tile_shape: Shape) -> int:
        return round_up(prod(self.shape(tile_shape)) * self.dtype.itemsize, BLOCK_BYTES)


@dataclass(frozen=True)
class Loop:
    """One way to run an op over the positions of ``shape``.

    For each tile, the sources are loaded, ``work(tile, *tensors)`` records its commands with a
    tensor for each buffer, and the sinks are stored. A source that the next tile shares is not
    loaded again, so ``work`` must not change it.
    """

    shape: Shape
    buffers: Sequence[Buffer]
    work: Callable[..., None]
    gather: Estimate | None = None
    """The time that ``work`` takes in the reader."""
    scatter: Estimate | None = None
    """The time that it takes in the writer."""
    ordered: Sequence[int] = ()
    """Positions that differ only on these axes must be visited in row-major order."""
    single: Collection[int] = ()
    """On these axes, a tile has length 1."""
    starts_short: bool = False
    """Whether the first tile should be the short one. It pays if ``scatter`` takes longest."""
    ends_short: bool = False
    """Whether the last tile should be short. It pays if loads take much longer than ``work``."""


#: Steps that run one after another, each as one of several loops that have the same effect.
Plan = Sequence[Iterable[Loop]]
