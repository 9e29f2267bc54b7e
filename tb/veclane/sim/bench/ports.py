"""The design's ports, as integers. An X is an error, and a write happens only on a change."""

from collections.abc import Callable
from typing import Any

from cocotb.handle import HierarchyObject


class Violation(Exception):
    """The design did something that the bench cannot go on from."""


def lookup(scope: HierarchyObject, name: str) -> Any:
    try:
        return scope[name]
    except KeyError:
        raise Violation(f"the design has no {scope._path}.{name}") from None


class Output:
    """A port that the design drives."""

    def __init__(self, dut: HierarchyObject, name: str) -> None:
        self._name = name
        # cocotb's own getter wraps this text in an object, which would cost more than the rest.
        self.bits: Callable[[], str] = lookup(dut, name)._handle.get_signal_val_binstr

    def read(self) -> int:
        return self.known(self.bits())

    def known(self, bits: str) -> int:
        try:
            return int(bits, 2)
        except ValueError:
            raise Violation(f"{self._name} is unknown: {bits}") from None


class Input:
    """A port that the bench drives. It starts at 0, and a write shows after the clock edge."""

    def __init__(self, dut: HierarchyObject, name: str) -> None:
        handle = lookup(dut, name)
        self.width = len(handle)
        self.value = 0
        self._set = handle.set
        self._set(0)

    def write(self, value: int) -> None:
        if value != self.value:
            self.value = value
            self._set(value)
