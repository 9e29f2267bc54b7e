"""Built-in streams. Each is the same on every run."""

from collections.abc import Callable

import numpy as np

from .method import PATTERN_LENGTH, Method
from .sampling import Sample, Stream, Window
from .workload import OPS, Workload

TABLE_ELEMENTS = 1 << 20
_STRIDE = 4
_RUN = 16


def generator() -> np.random.RandomState:
    """NumPy promises that this generator's output never changes."""
    return np.random.RandomState(0)


def _random(length: int) -> Stream:
    """Uniformly random in 2^20 elements."""
    return generator().randint(TABLE_ELEMENTS, size=length, dtype=np.int64)


def _consecutive(length: int) -> Stream:
    """0, 1, 2 and so on."""
    return np.arange(length, dtype=np.int64)


def _strided(length: int) -> Stream:
    """Every fourth element."""
    return _consecutive(length) * _STRIDE


def _runs(length: int) -> Stream:
    """Runs of 16 consecutive elements, from random starts."""
    starts = _random(-(-length // _RUN))
    return (starts[:, None] + np.arange(_RUN)).ravel()[:length]


def _skewed(length: int) -> Stream:
    """Zipf's law in 2^20 elements: element n is drawn in proportion to 1 / (n + 1)."""
    weights = 1 / np.arange(1, TABLE_ELEMENTS + 1)
    return generator().choice(TABLE_ELEMENTS, length, p=weights / weights.sum()).astype(np.int64)


PATTERNS: dict[str, Callable[[int], Stream]] = {
    "random": _random,
    "consecutive": _consecutive,
    "strided": _strided,
    "runs": _runs,
    "skewed": _skewed,
}


def pattern(name: str, method: Method) -> Workload:
    indices = PATTERNS[name](method.length or PATTERN_LENGTH)
    return Workload(dict.fromkeys(OPS, Sample([Window(indices)], "all")))
