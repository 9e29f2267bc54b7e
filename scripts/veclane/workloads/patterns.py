"""Built-in streams. Each is the same on every run."""

from collections.abc import Callable

import numpy as np

from .method import PATTERN_LENGTH, Method
from .sampling import Sample, Stream, Window
from .workload import OPS, Workload

TABLE_ELEMENTS = 1 << 20
_RUN = 16


def generator() -> np.random.RandomState:
    """NumPy promises that this generator's output never changes."""
    return np.random.RandomState(0)


def _runs(length: int) -> Stream:
    """Runs of consecutive elements, from random starts."""
    starts = PATTERNS["random"](-(-length // _RUN))
    return (starts[:, None] + np.arange(_RUN)).ravel()[:length]


def _skewed(length: int) -> Stream:
    """Zipf's law: element n is drawn in proportion to 1 / (n + 1)."""
    weights = 1 / np.arange(1, TABLE_ELEMENTS + 1)
    return generator().choice(TABLE_ELEMENTS, length, p=weights / weights.sum()).astype(np.int64)


PATTERNS: dict[str, Callable[[int], Stream]] = {
    "random": lambda length: generator().randint(TABLE_ELEMENTS, size=length, dtype=np.int64),
    "consecutive": lambda length: np.arange(length),
    "strided": lambda length: np.arange(length) * 4,
    "runs": _runs,
    "skewed": _skewed,
}


def pattern(name: str, method: Method) -> Workload:
    indices = PATTERNS[name](method.length or PATTERN_LENGTH)
    return Workload(dict.fromkeys(OPS, Sample([Window(indices)], "all")))
