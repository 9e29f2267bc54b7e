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
#: Fewer windows are simulated as long as `_spread` stays below this.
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
    clusters: list[_Cluster] = []
    for window in windows:
        own = signature(window.indices, method.row_bytes)
        size = len(window.indices) * window.weight
        clusters.append(_Cluster(size, own, np.zeros_like(own), [(window.indices, own)]))
        if len(clusters) > _MOST_CLUSTERS:
            clusters = _merged(clusters)
            clusters[-1].members = [clusters[-1].nearest(clusters[-1].mean, _mean(clusters))]
    if sum(cluster.size for cluster in clusters) > _SHORT_TRACE * method.window:
        while len(clusters) > 1:
            fewer = _merged(clusters)
            if len(clusters) <= _MOST_WINDOWS and _spread(fewer) > _TOLERANCE:
                break
            clusters = fewer

    # Each choice makes up for the error of those before it.
    chosen, error = [], 0
    for cluster in sorted(clusters, key=lambda cluster: len(cluster.members)):
        indices, own = cluster.nearest(cluster.mean - error / cluster.size, _mean(clusters))
        error += (own - cluster.mean) * cluster.size
        chosen.append(Window(indices, cluster.size / len(indices)))
    return Sample(chosen, "all" if all(window.weight == 1 for window in chosen) else "windows")


@dataclass
class _Cluster:
    size: float
    """The indices that it stands for."""
    mean: Signature
    squared_error: Signature
    members: list[tuple[Stream, Signature]]
    """Those of its windows that are still held."""

    def nearest(self, target: Signature, scale: Signature) -> tuple[Stream, Signature]:
        return min(self.members, key=lambda member: (((member[1] - target) / scale) ** 2).sum())


def _merged(clusters: list[_Cluster]) -> list[_Cluster]:
    """One step of Ward's method: join the two whose union adds least error. It comes last."""
    sizes, means = np.array([c.size for c in clusters]), np.array([c.mean for c in clusters])
    firsts, seconds = np.triu_indices(len(clusters), 1)
    weights = sizes[firsts] * sizes[seconds] / (sizes[firsts] + sizes[seconds])
    errors = weights[:, None] * (means[firsts] - means[seconds]) ** 2
    pair = (errors / _mean(clusters) ** 2).max(axis=1).argmin()
    one, other = clusters[firsts[pair]], clusters[seconds[pair]]
    error = one.squared_error + other.squared_error + errors[pair]
    union = _Cluster(one.size + other.size, _mean([one, other]), error, one.members + other.members)
    return [*(c for c in clusters if c is not one and c is not other), union]


def _mean(clusters: list[_Cluster]) -> Signature:
    return np.average([c.mean for c in clusters], axis=0, weights=[c.size for c in clusters])


def _spread(clusters: list[_Cluster]) -> float:
    """The root-mean-square distance of a window from its cluster's mean, as a share."""
    variance = sum(c.squared_error for c in clusters) / sum(c.size for c in clusters)
    return float((np.sqrt(variance) / _mean(clusters)).max())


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
