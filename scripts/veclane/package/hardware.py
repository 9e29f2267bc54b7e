"""The lane's ports and RAMs, as lists."""

import re
from dataclasses import dataclass

from amaranth import Shape
from amaranth.lib.wiring import In

from veclane.hdl.ports import top_signature
from veclane.hdl.symbols import TOP
from veclane.isa.config import Config

_MODULE = re.compile(rf"^module \\?{TOP}((?:\.\S+)?) +\((.*?)^endmodule", re.MULTILINE | re.DOTALL)
_RAM = re.compile(
    rf"{TOP}_ram #\(\.WIDTH\((\d+)\),\s+\.GRAIN\((\d+)\),\s+\.ADDR_BITS\((\d+)\)\)\s+\\?(\S+)"
)


@dataclass(frozen=True)
class Port:
    name: str
    width: int
    is_input: bool

    @property
    def range(self) -> str:
        """What stands before the name in a declaration."""
        return f"[{self.width - 1}:0] " if self.width > 1 else ""


@dataclass(frozen=True)
class Ram:
    instance: str
    """Its path below the top module."""
    width: int
    grain: int
    address_bits: int


def ports(config: Config) -> list[Port]:
    """The clock and the reset, then the other ports channel by channel."""
    members = top_signature(config).members
    return [
        Port("clk", 1, is_input=True),
        Port("rst", 1, is_input=True),
        *(Port(name, Shape.cast(m.shape).width, m.flow is In) for name, m in members.items()),
    ]


def rams(verilog: str) -> list[Ram]:
    """Each RAM of the generated Verilog, in which a module is named after its one instance."""
    return [
        Ram(f"{path}.{instance}".removeprefix("."), *map(int, parameters))
        for path, body in _MODULE.findall(verilog)
        for *parameters, instance in _RAM.findall(body)
    ]
