"""Choosing the windows of a long trace to simulate, in the manner of SimPoint.

The trace is cut into windows, and each gets a signature of its locality, which assumes nothing
about the design. Windows with like signatures form a group, and a typical one counts for all of
them. Every window is looked at, so neither a short slow phase nor a period can fall between the
samples. The signatures only group the windows: every figure comes from the RTL.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .method import Method

Stream = NDArray[np.int64]

#: A trace of at most this many windows' worth of indices is simulated in full.
_SHORT_TRACE = 2
_MOST_WINDOWS = 12
#: Groups are split until windows differ from their group's mean by this share, root mean square.
_TOLERANCE = 0.04
#: The working set is measured over so many indices, in blocks of so many bytes.
_SPANS = (8, 64, 512, 4096, 32_768)
_BLOCKS = (4, 32, 128)
_LOW_BITS = 12
#: What a window costs at least, in blocks: to start, and for each index.
_START_COST, _INDEX_COST = 32, 1 / 64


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


def choose_windows(windows: Callable[[], Iterable[Window]], method: Method) -> Sample:
    """A few of ``windows()``, weighted to stand for them all. The same ones on every run.

    They are gone through twice, so that a long trace needs little memory. With a length, each
    window is the start of a stream, and all of them are kept.
    """
    if method.length:
        starts = list(windows())
        is_cut = any(len(window.indices) == method.length for window in starts)
        return Sample(starts, "first" if is_cut else "all")
    sizes, signatures = [], []
    for window in windows():
        sizes.append(len(window.indices) * window.weight)
        signatures.append(_signature(window.indices, method.row_bytes))
    shares = dict(enumerate(sizes))
    if sum(sizes) > _SHORT_TRACE * method.window:
        shares = _representatives(np.array(signatures), np.array(sizes))
    kept = ((window.indices, shares[n]) for n, window in enumerate(windows()) if n in shares)
    chosen = [Window(indices, share / len(indices)) for indices, share in kept]
    return Sample(chosen, "all" if all(window.weight == 1 for window in chosen) else "windows")


def _signature(indices: Stream, row_bytes: int) -> NDArray[np.float64]:
    """For each index, the distinct blocks that are touched, and the changes of each low bit.

    The first decide how any cache does. The second tell strides apart, on which conflicts depend.
    """
    counts = []
    for span in _SPANS:
        spans = np.sort(np.pad(indices, (0, -len(indices) % span), "edge").reshape(-1, span))
        addresses = spans.clip(-1) * row_bytes  # Padding touches no memory.
        counts += [np.count_nonzero(np.diff(addresses // size, prepend=-1) > 0) for size in _BLOCKS]
    changed = indices[1:] ^ indices[:-1]
    changes = np.array([np.count_nonzero(changed & 1 << bit) for bit in range(_LOW_BITS)])
    working_sets = (np.array(counts) + _START_COST) / len(indices) + _INDEX_COST
    return np.r_[working_sets, 1 + changes / len(indices)]


def _representatives(signatures: np.ndarray, sizes: np.ndarray) -> dict[int, float]:
    """One window of each group, by its number, and the indices that it stands for."""
    points = signatures / np.average(signatures, 0, sizes)

    def deviations(group: np.ndarray) -> np.ndarray:
        return points[group] - np.average(points[group], 0, sizes[group])

    groups = [np.arange(len(points))]
    while len(groups) < _MOST_WINDOWS:
        variances = np.array([sizes[group] @ deviations(group) ** 2 for group in groups])
        if variances.sum(axis=0).max() <= sizes.sum() * _TOLERANCE**2:
            break
        # Split the group that varies most at its mean, in the feature in which it does.
        worst, feature = np.unravel_index(variances.argmax(), variances.shape)
        group = groups.pop(worst)
        is_above = deviations(group)[:, feature] > 0
        groups += [group[is_above], group[~is_above]]

    # Each choice makes up for the error of those before it.
    shares, error = {}, 0
    for group in sorted(groups, key=len):
        errors = error + deviations(group) * sizes[group].sum()
        best = (errors**2).sum(axis=1).argmin()
        shares[group[best]], error = float(sizes[group].sum()), errors[best]
    return shares
