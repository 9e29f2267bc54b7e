"""The design's ports, as integers. An X is an error, and a write happens only on a change."""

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
        self._get = lookup(dut, name).get

    def bits(self) -> str:
        return str(self._get())

    def read(self) -> int:
        return self.known(str(self._get()))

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
