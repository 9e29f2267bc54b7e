"""Strided functions of an element's position, and their algebra."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod

import numpy as np

Shape = tuple[int, ...]


def dense_strides(shape: Sequence[int]) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Layout:
    """Maps position ``i`` to ``start + sum(coordinate * stride)``.

    The coordinates are those of ``i`` in a row-major array of ``sizes``. These need not be the
    block's own axes: ``arange(0, 8) // 4`` has sizes (2, 4) and strides (1, 0). A layout serves as
    the values of an offset, and as the places of a block's elements in a buffer.
    """

    sizes: Shape
    strides: Shape
    start: int = 0

    @staticmethod
    def of(sizes: Iterable[int], strides: Iterable[int], start: int = 0) -> "Layout":
        """With the fewest axes, so that equal functions have equal layouts."""
        axes: list[tuple[int, int]] = []
        for size, stride in zip(sizes, strides, strict=True):
            if size > 1:
                merges = axes and axes[-1][1] == size * stride
                axes.append((size * axes.pop()[0] if merges else size, stride))
        return Layout(tuple(n for n, _ in axes), tuple(s for _, s in axes), start)

    @staticmethod
    def dense(size: int, start: int = 0) -> "Layout":
        return Layout.of([size], [1], start)

    @staticmethod
    def constant(size: int, value: int = 0) -> "Layout":
        return Layout.of([size], [0], value)

    @cached_property
    def size(self) -> int:
        return prod(self.sizes)

    @property
    def is_constant(self) -> bool:
        return not any(self.strides)

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """Its least and its greatest value."""
        reaches = [(n - 1) * s for n, s in zip(self.sizes, self.strides, strict=True)]
        below = sum(reach for reach in reaches if reach < 0)
        return self.start + below, self.start + sum(reaches) - below

    def values(self) -> np.ndarray:
        """At every position, as int64s that wrap."""
        values = np.array([self.start % 2**64], np.uint64)
        for size, stride in zip(self.sizes, self.strides, strict=True):
            steps = np.arange(size, dtype=np.uint64) * np.uint64(stride % 2**64)
            values = np.add.outer(values, steps).ravel()
        return values.view(np.int64)

    def shifted(self, amount: int) -> "Layout":
        return Layout(self.sizes, self.strides, self.start + amount)

    def scaled(self, factor: int) -> "Layout":
        return Layout.of(self.sizes, (s * factor for s in self.strides), self.start * factor)

    def plus(self, other: "Layout") -> "Layout | None":
        """The sum, if that is a layout too."""
        if other.is_constant:
            return self.shifted(other.start)
        if (sizes := common_sizes([self, other])) is None:
            return None
        strides = map(sum, zip(self.strides_over(sizes), other.strides_over(sizes), strict=True))
        return Layout.of(sizes, strides, self.start + other.start)

    def strides_over(self, sizes: Shape) -> Shape:
        """Its strides over axes that `common_sizes` has cut finer than its own."""
        return tuple(map(self._step, dense_strides(sizes)))

    def at(self, positions: "Layout") -> "Layout | None":
        """``self(positions(i))``, if that is a layout too. No two axes of ``positions`` overlap."""
        if len(self.sizes) <= 1:
            return positions.scaled(sum(self.strides)).shifted(self.start)
        axes = list(zip(positions.sizes, positions.strides, strict=True))
        ends = [cut for size, stride in axes if stride for cut in (stride, size * stride)]
        if positions.start or min(ends, default=1) < 0:
            return None
        if (cuts := _chain([*self._cuts, *ends])) is None:
            return None
        sizes, strides = [], []
        for size, stride in axes:
            parts = [(a // b, b) for a, b in pairwise(cuts) if stride <= b < size * stride]
            sizes += [length for length, _ in parts] or [size]
            strides += [self._step(weight) for _, weight in parts] or [0]
        return Layout.of(sizes, strides, self.start)

    def quotient(self, divisor: int) -> "Layout | None":
        """``self(i) // divisor``, rounded down, if that is a layout too."""
        sizes, strides = [], []
        for size, stride in zip(self.sizes, self.strides, strict=True):
            period = divisor // stride if stride > 0 and divisor % stride == 0 else size
            splits = size % period == 0
            sizes += [size // period, period] if splits else [size]
            strides += [stride * period, stride] if splits else [stride]
        rest = [stride * bool(stride % divisor) for stride in strides]
        least, most = Layout.of(sizes, rest, self.start).bounds
        if least // divisor != most // divisor:
            return None
        whole = ((stride - part) // divisor for stride, part in zip(strides, rest, strict=True))
        return Layout.of(sizes, whole, least // divisor)

    @cached_property
    def _cuts(self) -> Shape:
        """The distances in position at which a new axis begins, from `size` down to 1."""
        return self.size, *dense_strides(self.sizes)

    def _step(self, distance: int) -> int:
        """How much the value grows from position 0 to position ``distance``."""
        axes = zip(self.sizes, self.strides, self._cuts[1:], strict=True)
        return sum(distance // weight % size * stride for size, stride, weight in axes)


def common_sizes(layouts: Iterable[Layout]) -> Shape | None:
    """The fewest axes over which all the layouts are strided. Some sets have none."""
    cuts = _chain(cut for layout in layouts for cut in layout._cuts)
    return None if cuts is None else tuple(outer // inner for outer, inner in pairwise(cuts))


def _chain(numbers: Iterable[int]) -> list[int] | None:
    """From the largest down, if each divides the one before."""
    chain = sorted(set(numbers), reverse=True)
    return None if any(outer % inner for outer, inner in pairwise(chain)) else chain
