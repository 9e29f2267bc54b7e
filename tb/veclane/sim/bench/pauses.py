"""Which channels pause in each cycle. The C++ harness draws the same numbers."""

from collections.abc import Iterator
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

CHANNELS = 5
AR, R, AW, W, B = (1 << channel for channel in range(CHANNELS))

_BLOCK_CYCLES = 1024


def pauses(seed: int, threshold: int) -> Iterator[int]:
    """For each cycle, a mask of the channels whose 32-bit draw is below ``threshold``."""
    if threshold == 0:
        yield from repeat(0)
    draws = _BLOCK_CYCLES * CHANNELS
    for first in count(1, draws):
        numbers = splitmix64(seed, np.arange(first, first + draws, dtype=np.uint64))
        paused = (numbers >> 32 < threshold).reshape(_BLOCK_CYCLES, CHANNELS)
        yield from np.packbits(paused, axis=1, bitorder="little").ravel().tolist()


def splitmix64(seed: int, positions: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The outputs of the SplitMix64 generator at ``positions``, which count from 1."""
    state = np.uint64(seed) + positions * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
    return (state ^ state >> 31).astype(np.uint64)
