"""The design's ports, as integers. An X is an error, and a write happens only on a change."""

from collections.abc import Callable
from typing import Any

from veclane.sim.errors import SimulationError


class Output:
    """A port that the bench reads."""

    def __init__(self, dut: Any, name: str) -> None:
        self._name = name
        # cocotb's own getter wraps this text in an object, which would cost more than the rest.
        self.bits: Callable[[], str] = dut[name]._handle.get_signal_val_binstr

    def read(self) -> int:
        try:
            return int(self.bits(), 2)
        except ValueError:
            raise SimulationError(f"{self._name} is unknown: {self.bits()}") from None


class Input:
    """A port that the bench drives. It starts at 0, and a write shows after the clock edge."""

    def __init__(self, dut: Any, name: str) -> None:
        self.value = 0
        self._set = dut[name].set
        self._set(0)

    def write(self, value: int) -> None:
        if value != self.value:
            self.value = value
            self._set(value)
