"""Generated Verilog, with a table of its instances, signals and RAMs.

Whatever refers to the inside of the design looks it up here, by the path that it has in waves.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from .symbols import TOP


class Signal(NamedTuple):
    width: int
    reference: str
    """Its hierarchical name in Verilog."""
    expression: str
    """Its value, in terms that are still there under ``VECLANE_NO_PROBES``."""
    direction: Literal["input", "output"] | None = None
    """For a port of the top module."""


class Ram(NamedTuple):
    instance: str
    """Its path below the top module."""
    width: int
    grain: int
    address_bits: int


@dataclass(frozen=True)
class Module:
    """A module, which has one instance."""

    name: str
    text: str
    signals: dict[str, Signal]
    rams: tuple[Ram, ...]


@dataclass(frozen=True)
class Verilog:
    text: str
    modules: dict[str, Module]
    """By the path of the instance below the top module, whose own path is empty."""

    @property
    def rams(self) -> list[Ram]:
        return [ram for module in self.modules.values() for ram in module.rams]

    def find(self, name: str) -> Signal:
        """``name`` is a path of instances, and then a signal. Raises `ValueError` if not one."""
        parts = name.removeprefix(f"{TOP}.").split(".")
        for depth in reversed(range(len(parts))):
            module, local = self.modules.get(".".join(parts[:depth])), ".".join(parts[depth:])
            if module and local in module.signals:
                if len({signal.expression for signal in _namesakes(module, local)}) > 1:
                    raise ValueError(f"the lane has several signals {name}")
                return module.signals[local]
        raise ValueError(f"the lane has no signal {name}")


def _namesakes(module: Module, name: str) -> list[Signal]:
    """A module also holds its instances' ports, and numbers signals of one name in no set order."""
    signal, dot, field = name.partition(".")
    found, number = [module.signals[name]], 2
    while (numbered := f"{signal}${number}") in module.signals:
        if numbered + dot + field in module.signals:
            found.append(module.signals[numbered + dot + field])
        number += 1
    return found
