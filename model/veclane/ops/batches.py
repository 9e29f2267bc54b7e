"""Slices from many batches, named by one list.

A command has one list of rows, so each batch would need a command of its own. Instead, the lane
numbers the slices of all batches, and looks each index up among those numbers. That checks the
index and counts it from the end if it is negative, and it takes no arithmetic.
"""

from dataclasses import dataclass, replace
from math import gcd

import numpy as np

from veclane.isa.types import MAX_BOUNDARY
from veclane.kernel import arithmetic
from veclane.kernel.recording import Recording
from veclane.kernel.tensor import GmTensor, UbTensor

from .loop import Buffer, Loop, Tile
from .views import broadcast, corner, still_axes
from .walk import Walk

#: With more numbers than this for each element that moves, writing them costs more than it saves.
_MOST_NUMBERS = 4


@dataclass(frozen=True)
class Numbering:
    """A walk in three steps."""

    count: Loop
    """Writes the number of every slice."""
    lookup: Walk
    """Names the number for each index. It is to be read into the indices of ``flat``."""
    flat: Walk
    """Names the same elements as the whole walk, and has no batches."""

    @property
    def numbers(self) -> GmTensor:
        """Where ``lookup`` is read to. An index out of range must read ``flat.boundary``."""
        return corner(self.flat.indices, self.lookup.base.shape)


def numbering(recording: Recording, walk: Walk) -> Numbering | None:
    """None unless ``walk`` has batches, and each index names several elements."""
    base, within = walk.base, still_axes(walk.indices)
    firsts = corner(base, [1 if axis in within else n for axis, n in enumerate(base.shape)])
    steps = [0 if axis in within else stride for axis, stride in enumerate(base.strides)]
    if not any(steps) or firsts.size == base.size:
        return None
    pitch = gcd(walk.stride, *steps)
    starts = walk.table(firsts).extent[:: pitch * base.dtype.itemsize]
    if len(starts) > min(_MOST_NUMBERS * base.size, MAX_BOUNDARY - 1):
        return None
    every = recording.reserve_gm((len(starts),), dtype := np.min_scalar_type(len(starts)))
    numbers = recording.reserve_gm(firsts.shape, dtype)

    def count(tile: Tile, dst: UbTensor) -> None:
        arithmetic.iota(recording, dst.size, dtype, tile[0].start, 1, dst)

    of_firsts = replace(
        every[starts.index(base.address)],
        shape=firsts.shape,
        strides=tuple(step // pitch for step in steps),
    )
    strides = tuple(stride - step for stride, step in zip(base.strides, steps, strict=True))
    lowest = replace(base, address=starts[0], strides=strides)
    indices = corner(walk.indices, firsts.shape)
    return Numbering(
        Loop(every.shape, [Buffer(dtype, sink=every)], count),
        replace(walk, base=of_firsts, indices=indices, stride=walk.stride // pitch),
        Walk(walk.given, lowest, broadcast("numbers", numbers, base.shape), len(starts), pitch),
    )
