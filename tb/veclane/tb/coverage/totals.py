"""The counts themselves."""

from collections import Counter

import numpy as np

from veclane.isa.config import Config

from .code import CodeCounts
from .points import all_bins


class Totals:
    """``hits`` and ``sampled`` have an entry for each of `all_bins`."""

    def __init__(self) -> None:
        self.runs: Counter[Config] = Counter()
        self.hits = np.zeros(len(all_bins()), np.int64)
        self.sampled = np.zeros(len(all_bins()), np.bool_)
        """Whether some run was of a configuration that has the bin."""
        self.designs: dict[bytes, CodeCounts] = {}

    def add(self, other: "Totals") -> None:
        self.runs.update(other.runs)
        self.hits += other.hits
        self.sampled |= other.sampled
        for counts in list(other.designs.values()):
            self.add_design(counts)

    def add_design(self, counts: CodeCounts) -> None:
        known = self.designs.get(counts.names)
        self.designs[counts.names] = counts if known is None else known + counts
