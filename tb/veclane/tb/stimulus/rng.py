"""Random choices, weighted towards the values at which hardware goes wrong."""

import random
from collections.abc import Sequence
from functools import cache
from math import prod

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veclane.isa.config import PRESETS
from veclane.isa.types import DType

DATA_TYPES = [dtype.numpy for dtype in DType]
INDEX_TYPES = [dtype.numpy for dtype in DType if dtype.is_integer]

PATTERNS = ("uniform", "run", "strided", "few", "revisit", "clusters", "one bit", "collide")
_SET_COUNTS = sorted({c.cache_lines for c in PRESETS.values() if c.cache_lines})


@cache
def special_values(dtype: np.dtype) -> np.ndarray:
    """Zeros, extremes and their neighbours; for floats, subnormals and both kinds of NaN too.

    A bool is true whatever its nonzero byte is, so several such bytes are among them.
    The array is read-only.
    """
    if dtype == np.bool_:
        return np.frombuffer(bytes([0, 1, 2, 0x80, 0xFF]), dtype)
    raw = np.dtype(f"u{dtype.itemsize}")
    sign = 1 << 8 * dtype.itemsize - 1
    if dtype.kind in "iu":
        magnitudes = [0, 1, 1 << 4 * dtype.itemsize, sign >> 1, sign - 2, sign - 1]
    else:
        normal = 1 << ml_dtypes.finfo(dtype).nmant
        infinity, one = sign - normal, int(np.ones((), dtype).view(raw))
        nans = [infinity + 1, infinity + normal // 2, sign - 1]
        magnitudes = [0, 1, normal - 1, normal, one, one + 1, infinity - 1, infinity, *nans]
    values = np.array([bits | top for bits in magnitudes for top in (0, sign)], raw)
    return np.frombuffer(values.tobytes(), dtype)


class Rng(random.Random):
    """One seeded generator for every choice in a kernel. ``arrays`` is its NumPy side."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(self.getrandbits(64))
        self._common_values: dict[np.dtype, np.ndarray] = {}
        self._dtype = self.choice(DATA_TYPES)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def dtype(self, choices: list[np.dtype] = DATA_TYPES) -> np.dtype:
        """Often the type of the previous command, so that its results mean something here."""
        if self._dtype not in choices or self.chance(0.6):
            self._dtype = self.choice(choices)
        return self._dtype

    def length(self, most: int) -> int:
        """From 1 to ``most``: of any magnitude, and often at or beside a power of two."""
        length = round(most ** (self.random() ** 0.6))
        if self.chance(0.3):
            length = (1 << length.bit_length() - 1) + self.choice([-1, 0, 0, 1])
        return max(1, min(most, length))

    def shape(self, rank: int, most: int, *, may_be_empty: bool = True) -> tuple[int, ...]:
        """A shape of at most ``most`` elements."""
        total = self.length(most)
        shape = [self.length(total) if rank > 1 else total]
        while (axes_left := rank - len(shape)) > 0:
            room = max(total // prod(shape), min(3, most // prod(shape)))
            shape.insert(0, self.length(room) if axes_left > 1 else room)
        if self.chance(0.3):
            self.shuffle(shape)
        if may_be_empty and self.chance(0.04):
            shape[self.randrange(rank)] = 0
        return tuple(shape)

    def noise(self, size: int) -> NDArray[np.uint8]:
        return self.arrays.integers(0, 256, size, np.uint8)

    def picks(self, choices: ArrayLike, count: int) -> np.ndarray:
        """As ``arrays.choice``, whose checks take longer than its draw."""
        choices = np.asarray(choices)
        return choices[self.arrays.integers(0, len(choices), count)]

    def flags(self, count: int) -> NDArray[np.bool_]:
        """None, few, half, most or all are set."""
        return self.arrays.random(count) < self.choice([0, 0.05, 0.5, 0.5, 0.5, 0.95, 1])

    def values(self, count: int, dtype: np.dtype) -> np.ndarray:
        """Data in which equal, nearly equal and special values are all common."""
        if dtype == np.bool_:
            true = np.maximum(1, self.values(count, np.dtype(np.uint8)))
            return ((true if self.chance(0.7) else np.uint8(1)) * self.flags(count)).view(dtype)
        raw = np.dtype(f"u{dtype.itemsize}")
        specials = special_values(dtype).view(raw)
        if dtype not in self._common_values:
            ordinary = self.noise(2 * raw.itemsize).view(raw)
            self._common_values[dtype] = np.concatenate([ordinary, self.picks(specials, 2)])
        common = self.picks(self._common_values[dtype], count)
        kinds = [
            common,
            common ^ self.single_bits(count, raw),
            self.picks(specials, count),
            self.noise(count * raw.itemsize).view(raw),
        ]
        if self.chance(0.15):
            kinds = [self.picks(specials, count)]
        return np.choose(self.arrays.integers(0, len(kinds), count), kinds).view(dtype)

    def summands(self, count: int, dtype: np.dtype) -> np.ndarray:
        """Floats of like size, whose sum shows a lost term or a wrong order as a NaN would not."""
        return (self.arrays.normal(size=count) * 2.0 ** self.randint(-8, 8)).astype(dtype)

    def single_bits(self, count: int, dtype: np.dtype) -> np.ndarray:
        """Elements with one bit set, anywhere in their width."""
        shifts = self.arrays.integers(0, 8 * dtype.itemsize, count, np.uint64)
        return (np.uint64(1) << shifts).astype(f"u{dtype.itemsize}").view(dtype)

    def indices(
        self, count: int, extent: int, itemsize: int, patterns: Sequence[str] = PATTERNS
    ) -> NDArray[np.int64]:
        """Indices below ``extent``, in one of the ``patterns`` that caches and combiners meet."""
        draw, steps, base = self.arrays.integers, np.arange(count), self.randrange(extent)
        match self.choice(patterns):
            case "uniform":
                indices = draw(0, extent, count)
            case "run":
                indices = base + steps * self.choice([1, 1, -1]) // self.choice([1, 1, 3])
            case "strided":
                indices = base + steps * self.choice([2, 3, 7, 1 << self.randrange(2, 13)])
            case "few":
                indices = self.picks(draw(0, extent, self.randint(1, 4)), count)
            case "revisit":
                indices = self.picks(draw(0, extent, 1 + count // 3), count)
            case "clusters":
                centres = draw(0, extent, count + 1)[steps // self.randint(2, 12)]
                indices = centres + draw(0, self.randint(2, 16), count)
            case "one bit":
                high = 1 << draw(0, extent.bit_length(), 3)
                indices = base ^ self.picks([0, *high], count) ^ draw(0, 32, count)
            case _:
                indices = base ^ self._colliding(count, itemsize)
        return indices % extent

    def _colliding(self, count: int, itemsize: int) -> NDArray[np.int64]:
        """Offsets of lines that share a set, whether or not the cache XORs its tag into it."""
        per_line = self.choice([c.bus_bytes for c in PRESETS.values() if c.cache_lines]) // itemsize
        tags = self.arrays.integers(0, 4, count)
        lines = tags * self.choice(_SET_COUNTS) ^ tags * self.choice([0, 1, 1])
        return lines * per_line + self.arrays.integers(0, per_line, count)
