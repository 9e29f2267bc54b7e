"""A whole-array op as a loop over tiles: what each tile needs, and what is done with it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES
from veclane.kernel.compare import PACKED, packed_bytes
from veclane.kernel.integers import Shape, round_up
from veclane.kernel.tensor import GmTensor, UbTensor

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

    def of_rows(self, row: int) -> "Buffer":
        """The same but flat, for a loop that lacks its last axis, of length ``row``."""
        return replace(self, length=lambda tile_shape: prod(self.shape((*tile_shape, row))))

    def part(self, tile: Tile) -> GmTensor:
        """What a tile needs of the source."""
        assert self.source is not None
        axes = zip(tile, self.source.shape, strict=False)
        return self.source[tuple(part if size > 1 else slice(None) for part, size in axes)]

    def shape(self, tile_shape: Shape) -> Shape:
        if self.length:
            return (self.length(tile_shape),)
        return tile_shape if self.source is None else tuple(map(min, tile_shape, self.source.shape))

    def space(self, tile_shape: Shape) -> int:
        return round_up(prod(self.shape(tile_shape)) * self.dtype.itemsize, BLOCK_BYTES)


@dataclass(frozen=True)
class Feed:
    """How each tile of one operand reaches UB."""

    buffers: Sequence[Buffer]
    fetch: Callable[..., UbTensor] = lambda tile, loaded: loaded
    """``fetch(tile, *tensors)`` records any commands that follow the loads, and gives the tile."""
    gather: Estimate | None = None
    """The time that they take in the reader."""
    vector: Estimate | None = None
    """The time that they take in the vector unit."""

    @staticmethod
    def of(view: GmTensor) -> "Feed":
        """By a load alone."""
        return Feed([Buffer(view.dtype, view)])


@dataclass(frozen=True)
class Loop:
    """One way to run an op over the positions of ``shape``.

    For each tile, the sources are loaded, ``work(tile, *tensors)`` records its commands with a
    tensor for each buffer, and the sinks are stored. A source that the next tile shares is not
    loaded again, so ``work`` must not change it.
    """

    shape: Shape
    buffers: Sequence[Buffer]
    work: Callable[..., object]
    gather: Estimate | None = None
    """The time that ``work`` takes in the reader."""
    scatter: Estimate | None = None
    """The time that it takes in the writer."""
    vector: Estimate | None = None
    """The time that it takes in the vector unit, if that can be the busiest."""
    gather_hits: bool = False
    """Whether ``gather`` mostly hits the cache, so that a loader can use the bus meanwhile."""
    ordered: Sequence[int] = ()
    """Positions that differ only on these axes must be visited in row-major order."""
    single: Collection[int] = ()
    """On these axes, a tile has length 1."""
    starts_short: bool = False
    """Whether the first tile should be the short one. It pays if ``scatter`` takes longest."""
    ends_short: bool = False
    """Whether the last tile should be short. It pays if loads take much longer than ``work``."""


def in_all(estimates: Iterable[Estimate | None]) -> Estimate:
    known = list(filter(None, estimates))
    return lambda config, tile_shape: sum(each(config, tile_shape) for each in known)


#: Steps that run one after another, each as one of several loops that have the same effect.
Plan = Sequence[Iterable[Loop]]
