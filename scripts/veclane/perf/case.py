"""What a benchmark is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from veclane.isa.config import Config
from veclane.kernel import GmTensor, Kernel, UbTensor
from veclane.workloads.sampling import Sample

Unit = Literal["elements", "bytes"]


@dataclass(frozen=True)
class Trial:
    """One run, from an empty cache."""

    kernel: Kernel
    output: GmTensor | UbTensor
    expected: np.ndarray
    """What NumPy gives for ``output``."""
    work: int
    """In the unit of its case."""
    datapath_cycles: int = 0
    """Cycles that the lanes, or the datapath, need for it."""
    bus_words: int = 0
    """Distinct bus words that it reads, or writes."""
    rows: np.ndarray | None = None
    """If given, ``expected`` has only these rows of a large table, in ascending order."""
    variant: str = ""
    weight: float = 1
    """How many times it counts, if it is a sample of a longer trace."""

    def limit(self, latency: int) -> int:
        """The fewest cycles that any design with these lanes and this bus could take."""
        return max(self.datapath_cycles, self.bus_words) + (latency if self.bus_words else 0)


@dataclass(frozen=True)
class Case:
    """One row of the report."""

    name: str
    suite: Literal["gather", "scatter", "rates"]
    trials: Callable[[Config], Iterable[Trial]]
    """The figure is their total work over their total cycles, or that of the slowest variant."""
    unit: Unit = "elements"
    target: float | None = None
    """The least rate that the default hardware has to reach."""
    latency: int | None = None
    """The memory latency that the case is about, if it is about one."""
    preset: str | None = None
    """Likewise, the hardware."""
    sample: Sample | None = None
    """The indices that it runs, unless it is a rate."""
    built_in: bool = True


def ceil_div(amount: int, size: int) -> int:
    return -(-amount // size)
