"""What a benchmark is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from veclane.isa.config import Config
from veclane.kernel import GmTensor, Kernel, UbTensor
from veclane.workloads.sampling import Sample
from veclane.workloads.workload import ALL_OPS, Op

SUITES = (*ALL_OPS, "rates")


@dataclass(frozen=True)
class Trial:
    """One run, from an empty cache."""

    kernel: Kernel
    output: GmTensor | UbTensor | None
    expected: np.ndarray | None
    """What NumPy gives for ``output``. A user's kernel has only the golden model to check it."""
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


@dataclass(frozen=True, eq=False)
class Case:
    """A workload, as one op. It carries its data, so that any machine can run it."""

    name: str
    trials: Callable[[Config], Iterable[Trial]]
    """The figure is their total work over their total cycles, or that of the slowest variant."""
    digest: str
    """Stands for all that the trials depend on, besides the hardware and veclane's sources."""
    op: Op | None = None
    sample: Sample | None = None
    """The indices that it runs as ``op``, unless it has commands of its own."""
    built_in: bool = True
    unit: Literal["elements", "bytes"] = "elements"
    target: float | None = None
    """The least rate that the default hardware has to reach."""
    latency: int | None = None
    """The memory latency that the case is about, if it is about one."""
    preset: str | None = None
    """Likewise, the hardware."""
    arithmetic: bool = False
    """Whether it is a rate that needs `Config.arithmetic`."""
    origins: str = ""
    """A digest of the place and the text of each call in a user's kernel."""

    @property
    def suite(self) -> str:
        return self.op or "rates"


def ceil_div(amount: int, size: int) -> int:
    return -(-amount // size)
