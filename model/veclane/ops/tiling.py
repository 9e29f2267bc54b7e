"""Cutting a loop into tiles that fit a share of UB."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil, prod

from veclane.isa.config import Config
from veclane.isa.types import MAX_RANK
from veclane.kernel.integers import Shape
from veclane.kernel.tensor import GmTensor

from .cost import fastest_form
from .loop import Loop, Tile
from .views import corner

#: A command keeps one of its axes for the index.
_TILE_AXES = MAX_RANK - 1
#: What a tile costs besides its transfers.
_TILE_CYCLES = 64
#: The reader and the writer overlap, but for about this share of the less busy one's time.
_EXPOSED = 0.25
#: A tile that is shorter than this no longer hides the memory's latency.
_SHORTEST_CYCLES = 128
#: A job that is shorter than this is one tile, if it fits.
_SMALL_JOB_CYCLES = 4 * _SHORTEST_CYCLES
#: A length keeps this many significant bits, so that long tiles start on bus words.
_LENGTH_BITS = 5


@dataclass(frozen=True)
class Tiling:
    """A loop in tiles of at most ``shape``, on a lane like ``config``."""

    loop: Loop
    shape: Shape
    config: Config

    @staticmethod
    def fitted(loop: Loop, config: Config, space: int) -> "Tiling":
        """Grow a tile from one element until its buffers fill ``space`` bytes.

        Each step doubles the axis that saves most time, and the fastest step is the result. So a
        tile is a run of whole rows, unless an operand is transposed or broadcast.
        """
        whole = Tiling(loop, loop.shape, config)
        is_small = loop.space(loop.shape) <= space and whole._is_valid()
        if is_small and whole.cycles < _SMALL_JOB_CYCLES:
            return whole
        steps = [Tiling(loop, (1,) * len(loop.shape), config)]
        while grown := list(steps[-1]._grown(space)):
            steps.append(min(grown, key=_cycles))
        return min(reversed(steps), key=_cycles)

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
        reader, writer, one_tile = tiles * gather, tiles * scatter, gather + scatter
        for buffer in loop.buffers:
            if buffer.source is not None:
                one_tile += (load := self._transfer(buffer.source))
                reader += self._loads(buffer.source) * load
            if buffer.sink is not None:
                one_tile += (store := self._transfer(buffer.sink))
                writer += tiles * store
        busy = max(reader, writer) + _EXPOSED * min(reader, writer)
        ends = min(one_tile, _SHORTEST_CYCLES) if self._is_tapered else one_tile
        # Rounding makes ties exact, which the innermost axis then wins.
        return round(busy + _TILE_CYCLES * tiles + ends, 3)

    def __iter__(self) -> Iterator[Tile]:
        """Every tile, in row-major order."""
        cuts = [
            [slice(start, min(start + length, size)) for start in range(0, size, length)]
            for size, length in zip(self.loop.shape, self.shape, strict=True)
        ]
        if self._is_tapered:
            cuts[0] = list(self._tapered())
        return product(*cuts)

    @property
    def _is_tapered(self) -> bool:
        """Whether only the first axis is cut. A source that all tiles share needs equal ones."""
        sources = (buffer.source for buffer in self.loop.buffers if buffer.source is not None)
        has_whole_rows = bool(self.shape) and self.shape[1:] == self.loop.shape[1:]
        return has_whole_rows and all(source.strides[0] for source in sources)

    def _tapered(self) -> Iterator[slice]:
        """Cuts of the first axis, which are short at both ends, where no other tile overlaps."""
        start, size, longest = 0, self.loop.shape[0], self.shape[0]
        shortest = _rounded(ceil(_SHORTEST_CYCLES * size / self.cycles))
        while start < size:
            length = min(longest, max(shortest, _rounded(min(start, (size - start) // 2))))
            if size - start <= min(longest, 2 * shortest):
                length = size - start
            yield slice(start, start := start + length)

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
            tiling = Tiling(self.loop, longer(length), self.config)
            if length > self.shape[axis] and tiling._is_valid():
                yield tiling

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
