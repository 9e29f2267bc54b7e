"""Cutting a loop into tiles that fit a share of UB."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
from math import gcd, prod

from veclane.isa.config import Config, has_loader
from veclane.isa.types import BLOCK_BYTES, MAX_RANK
from veclane.kernel.integers import Shape, round_up
from veclane.kernel.tensor import GmTensor

from .cost import LATENCY, fastest_form
from .loop import Buffer, Loop, Tile
from .views import corner

#: A command keeps one of its axes for the index.
_TILE_AXES = MAX_RANK - 1
#: What a tile costs besides its transfers.
_TILE_CYCLES = 40
#: The units overlap, but for about this share of the second busiest one's time.
_EXPOSED = 0.25
#: Copies of each buffer, which tiles take in turn. A *tight* tiling has fewer, and waits for them.
_COPIES = 3
#: A job that is shorter than this is one tile, if it fits.
_SMALL_JOB_CYCLES = 4 * LATENCY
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
    def fitted(loop: Loop, config: Config, scratch: range) -> "Tiling | None":
        """The fastest tiling that is found by growing a tile, or None if no tile fits.

        The tile starts as one element. It also starts as all the positions that may name the same
        element, because the gain from having those together does not show in a small tile.
        """
        whole = Tiling(loop, loop.shape, config, scratch)
        if not whole._is_tight and whole._is_valid() and whole.cycles < _SMALL_JOB_CYCLES:
            return whole
        column = tuple(size if axis in loop.ordered else 1 for axis, size in enumerate(loop.shape))
        seeds = (replace(whole, shape=s) for s in dict.fromkeys([(1,) * len(column), column]))
        usable = (seed for seed in seeds if seed._fits(seed.shape, tight=True) and seed._is_valid())
        return min((seed._best_growth() for seed in usable), key=_cycles, default=None)

    def places(self) -> dict[Buffer, list[int]]:
        """The address of each copy of each buffer. Small tiles of all calls take the same turns."""
        places: dict[Buffer, list[int]] = {buffer: [] for buffer in self.loop.buffers}
        address, share = self.scratch.start, len(self.scratch) // (_COPIES * BLOCK_BYTES)
        for copy in range(_COPIES):
            address = max(address, self.scratch[copy * share * BLOCK_BYTES])
            for buffer, addresses in places.items():
                if copy < _copies(buffer, tight=self._is_tight):
                    addresses.append(address)
                    address += buffer.space(self.shape)
        return places

    @property
    def count(self) -> int:
        return prod(-(-size // n) for size, n in zip(self.loop.shape, self.shape, strict=True))

    @cached_property
    def cycles(self) -> float:
        """An estimate for the whole loop."""
        loop, config, tiles = self.loop, self.config, prod(self._counts)
        gather, vector, scatter = (
            estimate(config, self.shape) if estimate else 0
            for estimate in (loop.gather, loop.vector, loop.scatter)
        )
        loads, all_loads, by_loader, stores = 0, 0, 0, 0
        for buffer in loop.buffers:
            if buffer.source is not None:
                load, form = self._transfer(buffer.source, store=False)
                loads += load
                all_loads += (repeated := self._loads(buffer.source) * load)
                by_loader += repeated if form.strides == (1,) and has_loader(config) else 0
            if buffer.sink is not None:
                stores += self._transfer(buffer.sink, store=True)[0]
        reader, writer = all_loads + tiles * gather, tiles * (scatter + stores)
        if loop.gather_hits:
            reader -= (1 - _EXPOSED) * min(by_loader, tiles * gather)
        _, second, busiest = sorted([reader, writer, tiles * vector])
        busy = busiest + _EXPOSED * second
        # The slowest stage is idle while the first tile comes to it, and the last one leaves.
        ends = sum(sorted([loads, gather, vector, scatter, stores])[:-1])
        overhead = _TILE_CYCLES + (LATENCY if self._is_tight else 0)
        # Rounding makes ties exact, which the innermost axis then wins.
        return round(busy + overhead * tiles + ends, 3)

    def __iter__(self) -> Iterator[Tile]:
        """Every tile, in row-major order."""
        cuts = list(map(self._cut, self.loop.shape, self.shape))
        if self.loop.ends_short and len(cuts) == 1 and len(cuts[0]) > 1:
            cuts = [self._with_short_end(cuts[0])]
        return product(*cuts)

    def _cut(self, size: int, length: int) -> list[slice]:
        """One axis. A short first tile is rounded up, so that the others start on bus words."""
        first = length
        if self.loop.starts_short and size % length:
            first = round_up(size % length, gcd(length, BLOCK_BYTES))
        return [slice(*ends) for ends in pairwise([0, *range(first, size, length), size])]

    def _with_short_end(self, cuts: list[slice]) -> list[slice]:
        """The last two tiles cut again as two to one, or the last alone if they would not fit.

        A tight tiling pays much for each tile, so it gains none.
        """
        (length,), stop = self.shape, cuts[-1].stop
        for count in (2,) if self._is_tight else (2, 1):
            start = cuts[-count].start
            middle = start + _rounded((stop - start) * 2 // 3)
            if 0 < middle - start <= length and stop - middle <= length:
                return [*cuts[:-count], slice(start, middle), slice(middle, stop)]
        return cuts

    def _fits(self, shape: Shape, *, tight: bool) -> bool:
        spaces = (each.space(shape) * _copies(each, tight=tight) for each in self.loop.buffers)
        return sum(spaces) <= len(self.scratch)

    @property
    def _is_tight(self) -> bool:
        return not self._fits(self.shape, tight=False)

    @property
    def _counts(self) -> list[float]:
        return [size / length for size, length in zip(self.loop.shape, self.shape, strict=True)]

    def _transfer(self, view: GmTensor, *, store: bool) -> tuple[float, GmTensor]:
        return fastest_form(self.config, corner(view, self.shape), store=store)

    def _loads(self, source: GmTensor) -> float:
        """How many tiles need another part of ``source`` than the tile before them."""
        counts = self._counts
        while counts and (counts[-1] == 1 or not source.strides[len(counts) - 1]):
            counts.pop()
        return prod(counts)

    def _best_growth(self) -> "Tiling":
        """Grow until the buffers fill ``scratch``, and take the fastest step.

        Each step doubles the axis that saves most time. So a tile is a run of whole rows, unless an
        operand is transposed or broadcast. Only a scatter gains enough from size to become tight.
        """
        steps: list[Tiling] = [self]
        for tight in False, self._is_tight or self.loop.scatter is not None:
            while grown := list(steps[-1]._grown(tight=tight)):
                steps.append(min(grown, key=_cycles))
        best = min(reversed(steps), key=_cycles)
        return min(best, best._shrunk(), key=_cycles)

    def _grown(self, *, tight: bool) -> Iterator["Tiling"]:
        """The tilings that are up to twice as long on one axis, innermost first."""
        for axis, size in reversed(list(enumerate(self.loop.shape))):

            def longer(length: int, axis: int = axis) -> Shape:
                return (*self.shape[:axis], length, *self.shape[axis + 1 :])

            length = min(2 * self.shape[axis], size)
            if not self._fits(longer(length), tight=tight):
                lengths = range(1, length)
                length = _rounded(
                    bisect_left(lengths, True, key=lambda n: not self._fits(longer(n), tight=tight))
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


def _copies(buffer: Buffer, *, tight: bool) -> int:
    return buffer.fewest_copies if tight else _COPIES


def _cycles(tiling: Tiling) -> float:
    return tiling.cycles


def _rounded(length: int) -> int:
    spare = max(0, length.bit_length() - _LENGTH_BITS)
    return length >> spare << spare
