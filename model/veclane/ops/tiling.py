"""Cutting a loop into tiles that fit a share of UB."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod

from veclane.isa.config import Config
from veclane.isa.types import BLOCK_BYTES, MAX_RANK
from veclane.kernel.integers import Shape
from veclane.kernel.tensor import GmTensor

from .cost import fastest_form
from .loop import Loop, Tile
from .views import corner

#: A command keeps one of its axes for the index.
_TILE_AXES = MAX_RANK - 1
#: What a tile costs besides its transfers.
_TILE_CYCLES = 40
#: The reader and the writer overlap, but for about this share of the less busy one's time.
_EXPOSED = 0.25
#: Sets of buffers, which tiles take in turn. With three, a load never waits for its buffer.
_SLOTS = 3
#: With two, a tile may be larger, but it waits for the memory about this long.
_WAIT_CYCLES = 128
#: A job that is shorter than this is one tile, if it fits.
_SMALL_JOB_CYCLES = 512
#: A length keeps this many significant bits, so that long tiles start on bus words.
_LENGTH_BITS = 5


@dataclass(frozen=True)
class Tiling:
    """A loop in tiles of at most ``shape``, through ``scratch`` on a lane like ``config``."""

    loop: Loop
    shape: Shape
    config: Config
    scratch: range

    @staticmethod
    def fitted(loop: Loop, config: Config, scratch: range) -> "Tiling":
        """Grow a tile from one element until its buffers fill a third of ``scratch``, then half.

        Each step doubles the axis that saves most time, and the result is at or near the fastest
        step. So a tile is a run of whole rows, unless an operand is transposed or broadcast.
        """
        whole = Tiling(loop, loop.shape, config, scratch)
        if whole._fits(_SLOTS) and whole._is_valid() and whole.cycles < _SMALL_JOB_CYCLES:
            return whole
        steps = [replace(whole, shape=(1,) * len(loop.shape))]
        for slots in _SLOTS, _SLOTS - 1:
            while grown := list(steps[-1]._grown(whole._slot_bytes(slots))):
                steps.append(min(grown, key=_cycles))
        best = min(reversed(steps), key=_cycles)
        return min(best, best._shrunk(), key=_cycles)

    @property
    def slots(self) -> range:
        """The address of each set of buffers."""
        count = _SLOTS if self._fits(_SLOTS) else _SLOTS - 1
        return self.scratch[:: self._slot_bytes(count)][:count]

    @property
    def count(self) -> int:
        return prod(-(-size // n) for size, n in zip(self.loop.shape, self.shape, strict=True))

    @cached_property
    def cycles(self) -> float:
        """An estimate for the whole loop."""
        loop, config, tiles = self.loop, self.config, prod(self._counts)
        gather, scatter = (
            estimate(config, self.shape) if estimate else 0
            for estimate in (loop.gather, loop.scatter)
        )
        loads, all_loads, stores = 0, 0, 0
        for buffer in loop.buffers:
            if buffer.source is not None:
                loads += (load := self._transfer(buffer.source))
                all_loads += self._loads(buffer.source) * load
            if buffer.sink is not None:
                stores += self._transfer(buffer.sink)
        reader, writer = all_loads + tiles * gather, tiles * (scatter + stores)
        busy = max(reader, writer) + _EXPOSED * min(reader, writer)
        # The slowest stage is idle while the first tile comes to it, and the last one leaves.
        ends = sum(sorted([loads, gather, scatter, stores])[:-1])
        overhead = _TILE_CYCLES + (0 if self._fits(_SLOTS) else _WAIT_CYCLES)
        # Rounding makes ties exact, which the innermost axis then wins.
        return round(busy + overhead * tiles + ends, 3)

    def __iter__(self) -> Iterator[Tile]:
        """Every tile, in row-major order."""
        cuts = [
            [slice(start, min(start + length, size)) for start in range(0, size, length)]
            for size, length in zip(self.loop.shape, self.shape, strict=True)
        ]
        return product(*cuts)

    def _slot_bytes(self, slots: int) -> int:
        return len(self.scratch) // (slots * BLOCK_BYTES) * BLOCK_BYTES

    def _fits(self, slots: int) -> bool:
        return self.loop.space(self.shape) <= self._slot_bytes(slots)

    @property
    def _counts(self) -> list[float]:
        return [size / length for size, length in zip(self.loop.shape, self.shape, strict=True)]

    def _transfer(self, view: GmTensor) -> float:
        return fastest_form(self.config, corner(view, self.shape))[0]

    def _loads(self, source: GmTensor) -> float:
        """How many tiles need another part of ``source`` than the tile before them."""
        counts = self._counts
        while counts and (counts[-1] == 1 or not source.strides[len(counts) - 1]):
            counts.pop()
        return prod(counts)

    def _grown(self, space: int) -> Iterator["Tiling"]:
        """The tilings that are up to twice as long on one axis, innermost first."""
        for axis, size in reversed(list(enumerate(self.loop.shape))):

            def longer(length: int, axis: int = axis) -> Shape:
                return (*self.shape[:axis], length, *self.shape[axis + 1 :])

            length = min(2 * self.shape[axis], size)
            if self.loop.space(longer(length)) > space:
                lengths = range(1, length)
                length = _rounded(
                    bisect_right(lengths, space, key=lambda n: self.loop.space(longer(n)))
                )
            tiling = replace(self, shape=longer(length))
            if length > self.shape[axis] and tiling._is_valid():
                yield tiling

    def _shrunk(self) -> "Tiling":
        """A quarter shorter on the outermost axis that is longer than 1."""
        axis = next((axis for axis, length in enumerate(self.shape) if length > 1), None)
        if axis is None:
            return self
        length = _rounded(self.shape[axis] * 3 // 4)
        return replace(self, shape=(*self.shape[:axis], length, *self.shape[axis + 1 :]))

    def _is_valid(self) -> bool:
        long = [axis for axis, length in enumerate(self.shape) if length > 1]
        if len(long) > _TILE_AXES or any(axis in self.loop.single for axis in long):
            return False
        # On the ordered axes, the tile must be one row-major run.
        first = next((axis for axis in self.loop.ordered if axis in long), len(self.shape))
        return all(self.shape[n] == self.loop.shape[n] for n in self.loop.ordered if n > first)


def _cycles(tiling: Tiling) -> float:
    return tiling.cycles


def _rounded(length: int) -> int:
    spare = max(0, length.bit_length() - _LENGTH_BITS)
    return length >> spare << spare
