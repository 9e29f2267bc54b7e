"""The values of an index, on both sides of its boundary."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from .rng import PATTERNS, Rng


@dataclass(frozen=True)
class Indices:
    rng: Rng
    dtype: np.dtype
    boundary: int
    wraps: bool
    """A negative index counts from the boundary."""
    patterns: Sequence[str] = PATTERNS

    def draw(
        self, shape: list[int], active: list[int], itemsize: int, *, in_bounds: bool
    ) -> np.ndarray:
        """An index of which some, none or all values are corner cases.

        With ``in_bounds``, only those past the ``active`` lengths may be out of bounds.
        """
        rng, count = self.rng, prod(shape)
        extent = max(1, min(self.boundary, np.iinfo(self.dtype).max + 1))
        plain = rng.indices(count, extent, itemsize, self.patterns).astype(self.dtype)
        corners = self._corners(plain)
        is_corner = rng.arrays.random(count) < rng.choice([0, 0, 0.05, 0.05, 0.3, 0.3, 1])
        if in_bounds:
            is_active = np.zeros(shape, bool)
            is_active[tuple(map(slice, active))] = True
            is_corner = ~is_active.ravel() | is_corner & self._is_in_bounds(corners)
        return np.where(is_corner, corners, plain).reshape(shape)

    def out_of_bounds(self, count: int) -> np.ndarray:
        """The boundary must be a value of the type."""
        corners = self._corners(self.rng.arrays.integers(0, self.boundary, count, self.dtype))
        return np.where(self._is_in_bounds(corners), self.dtype.type(self.boundary), corners)

    def _corners(self, plain: np.ndarray) -> np.ndarray:
        """Values that are negative, beside a limit, or wrong in one bit."""
        arrays, count, boundary = self.rng.arrays, len(plain), self.boundary
        limits = self.rng.picks([-1, -boundary, -boundary - 1, boundary, boundary - 1], count)
        kinds = [
            (plain.astype(np.int64) - boundary).astype(self.dtype),
            limits.astype(self.dtype),
            plain | self.rng.single_bits(count, self.dtype),
        ]
        return np.choose(arrays.integers(0, len(kinds), count), kinds)

    def _is_in_bounds(self, values: np.ndarray) -> np.ndarray:
        return (values >= (-self.boundary if self.wraps else 0)) & (values < self.boundary)
