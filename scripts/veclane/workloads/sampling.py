"""Choosing the windows of a long trace to simulate, in the manner of SimPoint.

The trace is cut into windows, and each gets a signature from a few rough models of a cache. Windows
with like signatures form a cluster. The one nearest to a cluster's mean is simulated, and counts
for all of them. Every window is looked at, so neither a short slow phase nor a period can fall
between the samples. The signatures only group the windows: every figure comes from the RTL.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .method import Method

Stream = NDArray[np.int64]
Signature = NDArray[np.float64]

#: A trace of at most this many windows' worth of indices is simulated in full.
_SHORT_TRACE = 2
_MOST_WINDOWS = 8
#: Clusters that are kept while the trace is read.
_MOST_CLUSTERS = 64
#: Clusters merge until the root-mean-square distance from their means passes this share.
_TOLERANCE = 0.04

#: The models span the designs that a sweep may try: bytes in a line, and lines.
_CACHES = ((8, 2), (32, 16), (32, 128), (32, 512), (128, 512), (32, 4096))
_LANES = 8
_START_CYCLES = 128


@dataclass(frozen=True, eq=False)
class Window:
    """Consecutive indices of a trace, which run from an empty cache."""

    indices: Stream
    weight: float = 1
    """How many times its cycles count."""


@dataclass(frozen=True, eq=False)
class Sample:
    """What is simulated of a source, for one op."""

    windows: list[Window]
    extent: Literal["all", "first", "windows"]

    @property
    def total(self) -> int:
        """The indices that it stands for."""
        return round(sum(len(window.indices) * window.weight for window in self.windows))

    @property
    def is_estimate(self) -> bool:
        return self.extent == "windows"

    @property
    def summary(self) -> str:
        sizes = [len(window.indices) for window in self.windows]
        if self.extent == "all":
            return f"all {self.total:,} indices"
        if self.extent == "first":
            return f"the first {max(sizes):,} indices" + " of each entry" * (len(sizes) > 1)
        windows = f"{len(sizes)} window" + "s" * (len(sizes) > 1)
        return f"an estimate for all {self.total:,} indices, from {sum(sizes):,} in {windows}"


def split(chunks: Iterable[Stream], size: int) -> Iterator[Stream]:
    """The same indices, ``size`` at a time."""
    held: list[Stream] = []
    count = 0
    for chunk in chunks:
        held.append(chunk)
        if (count := count + len(chunk)) >= size:
            joined, end = np.concatenate(held), count - count % size
            yield from (joined[at : at + size].copy() for at in range(0, end, size))
            held, count = [joined[end:]], count - end
    if count:
        yield np.concatenate(held)


def choose_windows(windows: Iterable[Window], method: Method) -> Sample:
    """A few of ``windows``, weighted to stand for them all. The same ones on every run."""
    clusters, given = _Clusters(), 0
    for given, window in enumerate(windows, 1):  # noqa: B007
        clusters.add(window, signature(window.indices, method.row_bytes))
        clusters.merge(_MOST_CLUSTERS, tolerance=0)
    if sum(clusters.sizes) > _SHORT_TRACE * method.window:
        clusters.merge(_MOST_WINDOWS, _TOLERANCE)
    chosen = [
        Window(indices, size / len(indices))
        for (indices, _), size in zip(clusters.samples, clusters.sizes, strict=True)
    ]
    is_all = len(chosen) == given and all(window.weight == 1 for window in chosen)
    return Sample(chosen, "all" if is_all else "windows")


class _Clusters:
    """Ward's clustering, a window at a time. Each cluster keeps one window as its sample."""

    def __init__(self) -> None:
        self.samples: list[tuple[Stream, Signature]] = []
        self.sizes: list[float] = []
        self._means: list[Signature] = []
        self._squared_error: Signature | float = 0

    def add(self, window: Window, signature: Signature) -> None:
        self.samples.append((window.indices, signature))
        self.sizes.append(len(window.indices) * window.weight)
        self._means.append(signature)

    def merge(self, most: int, tolerance: float) -> None:
        """Leave at most ``most`` clusters, and fewer if the error stays within ``tolerance``."""
        while len(self.sizes) > (1 if tolerance else most):
            sizes, means = np.array(self.sizes), np.array(self._means)
            scale = sizes @ means / sizes.sum()
            firsts, seconds = np.triu_indices(len(sizes), 1)
            weights = sizes[firsts] * sizes[seconds] / (sizes[firsts] + sizes[seconds])
            errors = weights[:, None] * (means[firsts] - means[seconds]) ** 2
            pair = (errors / scale**2).max(axis=1).argmin()
            error = self._squared_error + errors[pair]
            if len(sizes) <= most and (np.sqrt(error / sizes.sum()) > tolerance * scale).any():
                return
            self._squared_error = error
            self._join(firsts[pair], seconds[pair], scale)

    def _join(self, first: int, second: int, scale: Signature) -> None:
        sizes = self.sizes[first], self.sizes.pop(second)
        mean = np.average([self._means[first], self._means.pop(second)], axis=0, weights=sizes)
        samples = self.samples[first], self.samples.pop(second)
        self.samples[first] = min(samples, key=lambda sample: abs((sample[1] - mean) / scale).max())
        self.sizes[first], self._means[first] = sum(sizes), mean


def signature(indices: Stream, row_bytes: int) -> Signature:
    """Rough cycles for each index, on several lanes that are each limited by something else."""
    padded = np.pad(indices, (0, -len(indices) % _LANES), "edge")
    cycles = [_bank_conflicts(padded)]
    for line_bytes, lines in _CACHES:
        misses = _misses(padded * min(row_bytes, line_bytes) // line_bytes, lines)
        by_group = misses.reshape(-1, _LANES).sum(axis=1)
        # A lane that hides the latency, and one with few requests in flight.
        cycles += [np.maximum(by_group, 1).sum(), len(by_group) + _LANES * by_group.sum()]
    return (np.array(cycles) + _START_CYCLES) / len(indices)


def _misses(lines: Stream, sets: int) -> NDArray[np.bool_]:
    """Which accesses miss in a direct-mapped cache. Padding touches no memory."""
    order = np.argsort(_folded(lines, sets).astype(np.uint16), kind="stable")
    order = order[lines[order] >= 0]
    misses = np.zeros(len(lines), bool)
    misses[order] = np.diff(lines[order], prepend=-1) != 0
    return misses


def _bank_conflicts(indices: Stream) -> int:
    """The cycles to write a group of lanes at a time, if each bank takes one element a cycle."""
    groups = np.sort(indices.reshape(-1, _LANES))
    slots = np.arange(len(groups))[:, None] * _LANES + _folded(groups, _LANES)
    counts = np.bincount(slots[np.diff(groups, prepend=-1) != 0], minlength=groups.size)
    return int(np.maximum(counts.reshape(-1, _LANES).max(axis=1), 1).sum())


def _folded(numbers: Stream, base: int) -> Stream:
    """The XOR of each number's digits, which is how the lane picks a set and a bank."""
    bits, folded = base.bit_length() - 1, numbers.copy()
    for shift in range(bits, int(numbers.max()).bit_length(), bits):
        folded ^= numbers >> shift
    return folded % base
