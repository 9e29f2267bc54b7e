"""The timing of the memory behind the AXI4 port. Its rules are in ``harness/memory.sv``."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from veclane.isa.config import Config

_INTEGER_BITS = {"latency": 32, "seed": 64}


@dataclass(frozen=True)
class Memory:
    """One beat a cycle each way, with no limit on outstanding requests.

    A write becomes visible to reads only when its response is sent.
    """

    latency: int = 64
    """Cycles from a read's address to its first beat, and from a write's last beat to its
    response. AXI allows no answer within the same cycle, so 0 acts as 1."""
    stall: float = 0.0
    """The chance that a channel pauses in a given cycle."""
    seed: int = 0
    """Chooses the pauses, and the garbage that RAMs start with."""

    def __post_init__(self) -> None:
        for name, bits in _INTEGER_BITS.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Integral):
                raise TypeError(f"{name} must be an integer, not {value!r}")
            if not 0 <= int(value) < 1 << bits:
                raise ValueError(f"{name} must be from 0 to 2^{bits} - 1, not {value}")
            object.__setattr__(self, name, int(value))
        if isinstance(self.stall, bool) or not isinstance(self.stall, Real):
            raise TypeError(f"stall must be a number, not {self.stall!r}")
        if not 0 <= float(self.stall) < 1:
            raise ValueError(f"stall is a chance, at least 0 and below 1, not {self.stall}")
        object.__setattr__(self, "stall", float(self.stall))

    def garbage(self, config: Config) -> bytes:
        """What UB holds wherever no tensor is."""
        return np.random.default_rng(self.seed).bytes(config.ub_bytes)
