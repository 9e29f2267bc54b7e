"""The timing of the memory behind the AXI4 port. ``harness/memory.sv`` and `dram` simulate it."""

import os
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from veclane.isa.config import Config

from .dram import DEVICES, Device, find_device

_INTEGER_BITS = {"latency": 32, "seed": 64}
_LEAST_MHZ, _MOST_MHZ = 1, 100_000


@dataclass(frozen=True)
class Memory:
    """One beat a cycle each way, with no limit on outstanding requests.

    A write becomes visible to reads only when its response is sent.
    """

    latency: int = 64
    """Cycles from a read's address to its first beat, and from a write's last beat to its
    response. AXI allows no answer within the same cycle, so 0 acts as 1. With a DRAM, this is
    what the interconnect adds to the DRAM's own latency."""
    stall: float = 0.0
    """The chance that a channel pauses in a given cycle."""
    seed: int = 0
    """Chooses the pauses, and the garbage that RAMs start with."""
    dram: str | os.PathLike[str] | None = None
    """A built-in device, or the path of a DRAMsim3 ``.ini`` file. None is the ideal memory."""
    clock_mhz: float = 800
    """The lane's clock, which matters only beside a DRAM's."""

    def __post_init__(self) -> None:
        for name, bits in _INTEGER_BITS.items():
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Integral):
                raise TypeError(f"{name} must be an integer, not {value!r}")
            if not 0 <= int(value) < 1 << bits:
                raise ValueError(f"{name} must be from 0 to 2^{bits} - 1, not {value}")
            object.__setattr__(self, name, int(value))
        for name in ("stall", "clock_mhz"):
            if isinstance(value := getattr(self, name), bool) or not isinstance(value, Real):
                raise TypeError(f"{name} must be a number, not {value!r}")
        if not 0 <= float(self.stall) < 1:
            raise ValueError(f"stall is a chance, at least 0 and below 1, not {self.stall}")
        object.__setattr__(self, "stall", float(self.stall))
        if not _LEAST_MHZ <= (mhz := float(self.clock_mhz)) <= _MOST_MHZ:
            raise ValueError(f"clock_mhz must be from {_LEAST_MHZ} to {_MOST_MHZ:,}, not {mhz:g}")
        object.__setattr__(self, "clock_mhz", int(mhz) if mhz.is_integer() else mhz)
        if self.dram is not None:
            if not isinstance(self.dram, str | os.PathLike):
                raise TypeError(f"dram must be a name or a path, not {self.dram!r}")
            name, device = find_device(os.fspath(self.dram))
            vars(self).update(dram=name, _device=device)

    @property
    def device(self) -> Device | None:
        """A file is read once, and goes with the memory to other processes."""
        return vars(self).get("_device")

    @property
    def file(self) -> Path | None:
        return None if self.dram is None or self.dram in DEVICES else Path(self.dram)

    def retimed(self, **changes: Any) -> "Memory":
        """The same device, with other fields changed. `replace` would read its file again."""
        other = replace(self, dram=None, **changes)
        vars(other).update(dram=self.dram, _device=self.device)
        return other

    def describe(self) -> str:
        if self.dram is None:
            return f"at memory latency {self.latency}"
        return f"at {self.clock_mhz} MHz with {self.dram} and interconnect latency {self.latency}"

    def garbage(self, config: Config) -> bytes:
        """What UB holds wherever no tensor is."""
        return np.random.default_rng(self.seed).bytes(config.ub_bytes)
